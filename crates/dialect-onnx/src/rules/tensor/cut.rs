//! Operators that cut pieces out of a tensor.

use ir_core::Dim;
use shape_infer::common::{self, Slice, elements};
use shape_infer::{About, NodeContext, ShapeError};
use smallvec::SmallVec;

use crate::rules::numbers::precision::assume_within;
use crate::rules::operands::{constants, parameter, require_length, require_vectors, set_rank, set_tensor, with_size};
use crate::rules::opset;

pub(crate) fn slice(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    require_vectors(cx, 1..5)?;
    let from = match (cx.shape(0)?.into_dims(), cx.result(0).dims()) {
        (Some(dims), _) => dims,
        (None, Some(result)) => cx.operand_of_rank(0, result.len())?,
        (None, None) => return Ok(()),
    };
    let lists = [("starts", 1), ("ends", 2), ("axes", 3), ("steps", 4)].map(|(name, at)| parameter(cx, name, at));
    let [Ok(Some(starts)), Ok(Some(ends)), Ok(axes), Ok(steps)] = lists else { return set_rank(cx, from.len()) };
    for (name, list) in [("ends", Some(&ends)), ("axes", axes.as_ref()), ("steps", steps.as_ref())] {
        list.map_or(Ok(()), |list| require_length(name, list, starts.len()).about("one for each of `starts`"))?;
    }
    let Some(axes) = axes.map_or_else(|| Some((0..).take(starts.len()).collect()), |axes| constants(&axes)) else {
        return set_rank(cx, from.len());
    };

    let mut dims = from.to_vec();
    let mut cuts: SmallVec<[(usize, Slice); 2]> = SmallVec::new();
    for (at, axis) in common::axes(&axes, from.len())?.into_iter().enumerate() {
        let cut = match steps.as_ref().map_or(Some(1), |steps| steps[at].as_constant()) {
            Some(step) => slice_axis(cx, &from[axis], &starts[at], &ends[at], step)?,
            None => Slice::consecutive(Dim::unknown(), Dim::unknown()),
        };
        dims[axis] = cut.length.clone();
        cuts.push((axis, cut));
    }
    let contents = elements::sliced(cx.fact(0), &cuts, &dims);
    set_tensor(cx, dims, contents)
}

fn slice_axis(cx: &mut NodeContext<'_>, size: &Dim, start: &Dim, end: &Dim, step: i64) -> Result<Slice, ShapeError> {
    // Execution reads the greatest integer of either width as "to the end", whichever way the slice runs.
    let is_open = *end == i64::MAX || *end == i64::from(i32::MAX);
    let is_open = is_open || (step < 0 && *end == i64::from(i32::MIN) && assume_within(cx, size, i32::BITS - 1));
    let end = (!is_open).then_some(end);
    if step > 0 || *start == -1 || cx.is_non_negative(start) {
        return common::slice(cx, size, Some(start), end, step);
    }
    // Unlike Python, a backward slice that starts before the axis still takes its first element.
    let start = if cx.is_non_negative(&(-1 - start)) { (start + size).max(0) } else { start.max(-size) };
    common::slice(cx, size, Some(&start), end, step)
}

pub(super) fn split(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let from = cx.dims(0)?;
    let axis = common::axis(cx.attr::<Option<i64>>("axis")?.unwrap_or(0), from.len())?;
    let mut start = Dim::ZERO;
    for (result, length) in split_lengths(cx, &from[axis])?.into_iter().enumerate() {
        let dims = with_size(&from, axis, &length);
        if cx.contents(0).is_some() {
            let cut = (axis, Slice::consecutive(start.clone(), length.clone()));
            cx.set_contents(result, elements::sliced(cx.fact(0), &[cut], &dims));
            start += length;
        }
        cx.set_shape(result, dims)?;
    }
    Ok(())
}

/// The first opset in which a Split must say how it splits.
const COUNTED_SPLIT: u32 = 18;

/// The length of each result of a Split along an axis of `size`.
fn split_lengths(cx: &mut NodeContext<'_>, size: &Dim) -> Result<Vec<Dim>, ShapeError> {
    let (count, parts) = (cx.result_count(), Dim::from(cx.result_count()));
    if opset(cx) > 1 {
        require_vectors(cx, [1])?;
    }
    let given = match parameter(cx, "split", 1) {
        Err(ShapeError::NotYetKnown) => return Ok(vec![Dim::unknown(); count]),
        given => given?.filter(|lengths| !lengths.is_empty()),
    };
    match (given, cx.attr::<Option<i64>>("num_outputs")?) {
        (Some(_), Some(_)) => Err(ShapeError::invalid("`split` and `num_outputs` must not both be given")),
        (Some(lengths), None) => {
            require_length("split", &lengths, count).about("one for each result")?;
            cx.require_equal(&lengths.iter().sum(), size).about("the sum of the parts")?;
            Ok(lengths.to_vec())
        }
        (None, Some(asked)) => {
            cx.require_equal(&asked.into(), &parts).about("`num_outputs` and the number of results")?;
            let chunk = size.div_ceil(&parts);
            let last = size - &chunk * (parts - 1);
            Ok(std::iter::repeat_n(chunk, count.saturating_sub(1)).chain([last]).collect())
        }
        // onnxruntime refuses this on loading if it knows the size, and otherwise splits equally.
        (None, None) if opset(cx) >= COUNTED_SPLIT && !cx.has_operand(1) && size.as_constant().is_some() => {
            Err(ShapeError::invalid(format!("from opset {COUNTED_SPLIT}, `split` or `num_outputs` must be given")))
        }
        (None, None) => Ok(vec![cx.div_exact(size, &parts).about("the split axis")?; count]),
    }
}
