//! `slice`. In the standard, a negative bound counts from the end, and bounds are clamped to the axis.

use ir_core::Dim;
use shape_infer::{About, Contents, NodeContext, ShapeError, common};

use super::attributes::{axes, check_length, is_tract, list};
use super::layout::input_dims;
use crate::catalog::Inferred;
use crate::tract::CORE_NAME;

pub(super) fn slice(cx: &mut NodeContext<'_>) -> Inferred {
    let mut dims = input_dims(cx)?.to_vec();
    let (axes, begins, ends) = (axes(cx, dims.len())?, list::<Dim>(cx, "begin")?, list::<Dim>(cx, "end")?);
    let strides = list::<i64>(cx, "stride")?;
    check_length("begin", begins.len(), axes.len())?;
    check_length("end", ends.len(), axes.len())?;
    if !strides.is_empty() {
        check_length("stride", strides.len(), axes.len())?;
    }
    let zero_is_the_end = strides.iter().all(|&stride| stride == 1);
    let mut contents = None;
    for (at, &axis) in axes.iter().enumerate() {
        let (size, begin, end, stride) = (&dims[axis], &begins[at], &ends[at], strides.get(at).copied().unwrap_or(1));
        let (start, length) = match begin.as_constant().zip(end.as_constant()) {
            // tract takes the range forwards, and reverses it afterwards if the stride is negative.
            Some((0, 0)) if is_tract(cx) => (Dim::ZERO, Dim::ZERO),
            Some((0.., 1..)) if is_tract(cx) && size.is_symbolic() => {
                unclamped(cx, size, begin, end, stride.saturating_abs())?
            }
            Some((begin, end)) if is_tract(cx) => {
                clamped(cx, size, begin, (end != 0).then_some(end), stride.saturating_abs())?
            }
            Some((begin, end)) => clamped(cx, size, begin, (end != 0 || !zero_is_the_end).then_some(end), stride)?,
            None => unclamped(cx, size, begin, end, stride.saturating_abs())?,
        };
        if dims.len() == 1 && stride > 0 {
            contents = taken_items(cx, &start, &length, stride);
        }
        dims[axis] = length;
    }
    cx.set_result(0, cx.dtype(0), dims)?;
    cx.set_contents(0, contents);
    Ok(())
}

/// The first index and the length as tract finds them. It fails where the standard would clamp.
fn unclamped(
    cx: &mut NodeContext<'_>,
    size: &Dim,
    begin: &Dim,
    end: &Dim,
    stride: i64,
) -> Result<(Dim, Dim), ShapeError> {
    cx.require_at_least(&stride.into(), 1).about("the stride")?;
    let from_start = |bound: &Dim| if matches!(bound.as_constant(), Some(..0)) { bound + size } else { bound.clone() };
    let (start, end) = (from_start(begin), if *end == 0 { size.clone() } else { from_start(end) });
    let length = between(cx, size, &start, &end)?.div_ceil(stride);
    Ok((start, length))
}

/// The length from `start` to `end`, which must lie in that order within `size`.
pub(crate) fn between(cx: &mut NodeContext<'_>, size: &Dim, start: &Dim, end: &Dim) -> Result<Dim, ShapeError> {
    cx.require_at_least(start, 0).about("the beginning")?;
    cx.require_at_least(end, start).about("the end, against the beginning")?;
    cx.require_at_most(end, size).about("the end, against the axis")?;
    Ok(end - start)
}

/// The first index and the length. Unlike in Python, a range that runs against its stride is a fault.
fn clamped(
    cx: &mut NodeContext<'_>,
    size: &Dim,
    begin: i64,
    end: Option<i64>,
    stride: i64,
) -> Result<(Dim, Dim), ShapeError> {
    let taken = common::slice(cx, size, Some(&begin.into()), end.map(Dim::from).as_ref(), stride)?;
    if let Some(end) = end {
        let (first, last) = if stride > 0 { (begin, end) } else { (end, begin) };
        let position = |index: i64| if index < 0 { (size + index).max(-1) } else { size.min(index) };
        let is_plainly_ordered = first == 0 && last >= 0 || (first < 0) == (last < 0) && first <= last;
        if !is_plainly_ordered {
            cx.require_at_least(&position(last), position(first)).about("the range runs against its stride")?;
        }
    }
    Ok((taken.start, taken.length))
}

/// The items that a slice takes of a vector, if they are few and known.
fn taken_items(cx: &NodeContext<'_>, start: &Dim, length: &Dim, stride: i64) -> Option<Contents> {
    let length =
        usize::try_from(cx.simplify(length).as_constant()?).ok().filter(|&length| length <= Contents::MOST_ELEMENTS)?;
    match cx.contents(0)? {
        Contents::Ints(items) => {
            let (start, stride) = (usize::try_from(start.as_constant()?).ok()?, usize::try_from(stride).ok()?);
            Some(Contents::ints(items.iter().skip(start).step_by(stride).take(length)))
        }
        // A range has extremes only if it counts up by one.
        Contents::Extremes(ends) => {
            let op = cx.node().operand(0)?.producer()?.op();
            let item = |step: usize| &ends[0] + start + Dim::from(step) * stride;
            (op.dialect() == CORE_NAME && op.name() == "range").then(|| Contents::ints((0..length).map(item)))
        }
        _ => None,
    }
}
