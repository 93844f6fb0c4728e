//! Operators that find the greatest or least elements. They decline a NaN, which has no place in the order.

use std::cmp::Ordering;

use ir_core::{DType, Tensor};
use ir_eval::{Evaluator, Number, sizes};
use shape_infer::FoldContext;

use super::Fold;
use super::normalization::along_softmax_axis;
use super::operands::{axis, data, flag, ints, list, naturals};
use super::reduction::drop_unless_kept;

pub(super) const FOLDS: &[(&str, Fold)] = &[
    ("ArgMax", |cx| arg_extreme(cx, true)),
    ("ArgMin", |cx| arg_extreme(cx, false)),
    ("Hardmax", |cx| along_softmax_axis(cx, hardmax)),
];

#[derive(Clone, Copy)]
struct Ranking {
    is_descending: bool,
    /// Whether the later of two equal elements ranks first.
    prefers_last: bool,
}

impl Ranking {
    /// The positions of the first `count` elements of a lane, in order.
    fn first<N: Number>(self, lane: &[N], count: usize) -> Option<Vec<usize>> {
        lane.iter().try_for_each(|x| x.partial_cmp(x).map(drop))?;
        let order = |&a: &usize, &b: &usize| {
            let by_value = lane[a].partial_cmp(&lane[b]).unwrap_or(Ordering::Equal);
            let by_position = if self.prefers_last { b.cmp(&a) } else { a.cmp(&b) };
            if self.is_descending { by_value.reverse() } else { by_value }.then(by_position)
        };
        if count == 1 {
            return (0..lane.len()).min_by(order).map(|best| vec![best]);
        }
        let mut positions: Vec<usize> = (0..lane.len()).collect();
        positions.sort_by(order);
        positions.truncate(count);
        Some(positions)
    }

    /// The same for each lane along `axis`.
    fn positions(self, eval: &Evaluator, x: &Tensor, axis: usize, count: usize) -> Option<Tensor> {
        let size = *x.sizes()?.get(axis).filter(|&&size| size >= count)?;
        if count > 1 {
            eval.spend(x.element_count()?.checked_mul(size.ilog2() as usize)?)?;
        }
        let fill = |positions: Vec<usize>, results: &mut [i128]| {
            results.iter_mut().zip(positions).for_each(|(result, at)| *result = at as i128);
        };
        let result = (DType::I64, count);
        match x.dtype().is_float() {
            true => eval.map_lanes(x, axis, result, &|lane: &[f64], to| self.first(lane, count).map(|it| fill(it, to))),
            false => {
                eval.map_lanes(x, axis, result, &|lane: &[i128], to| self.first(lane, count).map(|it| fill(it, to)))
            }
        }
    }
}

fn arg_extreme(cx: &FoldContext<'_>, is_descending: bool) -> Option<Tensor> {
    let (x, from) = data(cx)?;
    let (axis, prefers_last) = (axis(cx, from.len())?, flag(cx, "select_last_index")?);
    drop_unless_kept(cx, Ranking { is_descending, prefers_last }.positions(cx.eval(), x, axis, 1)?, &[axis])
}

fn hardmax(eval: &Evaluator, x: &Tensor, axis: usize) -> Option<Tensor> {
    eval.map_lanes(x, axis, (x.dtype(), *x.sizes()?.get(axis)?), &|lane: &[f64], results: &mut [f64]| {
        results.fill(0.0);
        Ranking { is_descending: true, prefers_last: false }.first(lane, 1).map(|best| results[best[0]] = 1.0)
    })
}

pub(super) fn top_k(cx: &FoldContext<'_>) -> Option<Vec<Tensor>> {
    let (x, from) = data(cx)?;
    let given = cx.attr("k").map(|k| vec![k]).or_else(|| naturals(&list(cx, "K", 1)?))?;
    let (axis, &[count]) = (axis(cx, from.len())?, &given[..]) else { return None };
    let is_on = |name| cx.attr::<Option<i64>>(name)?.map_or(Some(true), |_| flag(cx, name));
    // Unsorted results come in an order of the runtime's choosing.
    if !is_on("sorted")? && count > 1 {
        return None;
    }
    let to = sizes::with_size(&from, axis, count)?;
    let left_for_indices = cx.eval().result_bytes().checked_sub(x.dtype().bytes_for(sizes::count(&to)?)?)?;
    let ranking = Ranking { is_descending: is_on("largest")?, prefers_last: false };
    let indices = ranking.positions(&cx.eval().with_result_bytes(left_for_indices), x, axis, count)?;
    let mut chosen = naturals(&ints(&indices)?)?.into_iter();
    let values = cx.eval().pick(&[x], &to, &mut |index| {
        Some((0, sizes::offset(&from, sizes::with_size(index, axis, chosen.next()?)?)?))
    })?;
    Some(vec![values, indices])
}
