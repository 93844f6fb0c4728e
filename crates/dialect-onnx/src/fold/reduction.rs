//! Reductions, and running sums and products.

use ir_core::{DType, Tensor};
use ir_eval::{Number, log_sum_exp, mean};
use shape_infer::FoldContext;

use super::Fold;
use super::operands::{data, flag, is_exact, list, only_int, position, positions};

pub(super) const FOLDS: &[(&str, Fold)] = &[
    ("ReduceSum", |cx| reduce(cx, |lane| Some(sum(lane, |x| x)), |lane, dtype| exact_sum(lane, dtype, Some))),
    ("ReduceL1", |cx| {
        reduce(cx, |lane| Some(sum(lane, f64::abs)), |lane, dtype| exact_sum(lane, dtype, i128::checked_abs))
    }),
    ("ReduceSumSquare", |cx| {
        reduce(cx, |lane| Some(sum(lane, |x| x * x)), |lane, dtype| exact_sum(lane, dtype, |x| x.checked_mul(x)))
    }),
    ("ReduceMean", |cx| {
        let ints = |lane: &[i128], dtype| exact_sum(lane, dtype, Some)?.checked_div(lane.len() as i128);
        reduce(cx, |lane| (!lane.is_empty()).then(|| mean(lane)), ints)
    }),
    ("ReduceProd", |cx| reduce(cx, |lane| Some(lane.iter().product()), exact_product)),
    ("ReduceMax", |cx| {
        reduce(cx, |lane| extreme(lane, f64::NEG_INFINITY, f64::max), |lane, _| lane.iter().copied().max())
    }),
    ("ReduceMin", |cx| reduce(cx, |lane| extreme(lane, f64::INFINITY, f64::min), |lane, _| lane.iter().copied().min())),
    ("ReduceL2", |cx| reduce(cx, |lane| Some(sum(lane, |x| x * x).sqrt()), |_, _| None)),
    ("ReduceLogSum", |cx| reduce(cx, |lane| Some(libm::log(sum(lane, |x| x))), |_, _| None)),
    ("ReduceLogSumExp", |cx| reduce(cx, |lane| are_finite(lane).then(|| log_sum_exp(lane)), |_, _| None)),
    ("CumSum", |cx| match cx.operand(0)?.dtype().is_float() {
        true => running(cx, 0.0, |a: f64, b| a + b),
        false => running(cx, 0, i128::wrapping_add),
    }),
    ("CumProd", |cx| match cx.operand(0)?.dtype().is_float() {
        true => running(cx, 1.0, |a: f64, b| a * b),
        false => running(cx, 1, i128::wrapping_mul),
    }),
];

pub(super) fn are_finite(lane: &[f64]) -> bool {
    lane.iter().all(|x| x.is_finite())
}

pub(super) fn sum(lane: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    lane.iter().fold(0.0, |sum, &x| sum + term(x))
}

/// Whether a NaN wins depends on where it stands in a runtime's vectors.
fn extreme(lane: &[f64], of_none: f64, pick: fn(f64, f64) -> f64) -> Option<f64> {
    lane.iter().try_fold(of_none, |best, &x| (!x.is_nan()).then(|| pick(best, x)))
}

/// The sum of the terms, if it is exact in any order. Runtimes differ on whether an overflow wraps or saturates.
fn exact_sum(lane: &[i128], dtype: DType, term: fn(i128) -> Option<i128>) -> Option<i128> {
    let bound = lane.iter().try_fold(0_i128, |bound, &x| bound.checked_add(term(x)?.abs()))?;
    is_exact(dtype, bound).then(|| lane.iter().filter_map(|&x| term(x)).sum())
}

fn exact_product(lane: &[i128], dtype: DType) -> Option<i128> {
    lane.iter().try_fold(1_i128, |product, &x| product.checked_mul(x).filter(|&product| is_exact(dtype, product)))
}

fn reduce(
    cx: &FoldContext<'_>,
    floats: fn(&[f64]) -> Option<f64>,
    ints: fn(&[i128], DType) -> Option<i128>,
) -> Option<Tensor> {
    let (x, from) = data(cx)?;
    let mut axes = positions(&list(cx, "axes", 1)?, from.len())?;
    if axes.is_empty() && !flag(cx, "noop_with_empty_axes")? {
        axes.extend(0..from.len());
    }
    axes.sort_unstable();
    axes.dedup();
    let reduced = match x.dtype() {
        dtype if dtype.is_float() => cx.eval().reduce(x, &axes, dtype, &floats),
        dtype => cx.eval().reduce(x, &axes, dtype, &|lane| ints(lane, dtype)),
    };
    drop_unless_kept(cx, reduced?, &axes)
}

/// Removes the reduced axes, unless `keepdims` is set.
pub(super) fn drop_unless_kept(cx: &FoldContext<'_>, reduced: Tensor, axes: &[usize]) -> Option<Tensor> {
    let keeps_all = flag(cx, "keepdims")?;
    let kept = reduced.sizes()?.into_iter().enumerate().filter(|(axis, _)| keeps_all || !axes.contains(axis));
    cx.eval().reshape(&reduced, &kept.map(|(_, size)| size).collect::<Vec<_>>())
}

fn running<N: Number>(cx: &FoldContext<'_>, neutral: N, combine: fn(N, N) -> N) -> Option<Tensor> {
    let ((x, from), is_exclusive, is_reversed) = (data(cx)?, flag(cx, "exclusive")?, flag(cx, "reverse")?);
    let axis = position(only_int(cx.operand(1)?)?, from.len())?;
    cx.eval().map_lanes(x, axis, (x.dtype(), from[axis]), &|lane: &[N], results: &mut [N]| {
        let mut so_far = neutral;
        for step in 0..lane.len() {
            let at = if is_reversed { lane.len() - 1 - step } else { step };
            let next = combine(so_far, lane[at]);
            (results[at], so_far) = (if is_exclusive { so_far } else { next }, next);
        }
        Some(())
    })
}
