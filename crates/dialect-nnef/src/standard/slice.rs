//! `slice`. In the standard, a negative bound counts from the end, and bounds are clamped to the axis.

use ir_core::Dim;
use shape_infer::common::{self, Slice, elements};
use shape_infer::{About, NodeContext, ShapeError};

use super::attributes::{axes, check_length, list};
use super::layout::{input_dims, set_rearranged};
use crate::family::Inferred;
use crate::leniency::has_tract_meaning;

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
    let (has_tract_meaning, mut cuts) = (has_tract_meaning(cx), Vec::new());
    for (at, &axis) in axes.iter().enumerate() {
        let (size, begin, end, stride) = (&dims[axis], &begins[at], &ends[at], strides.get(at).copied().unwrap_or(1));
        let cut = match begin.as_constant().zip(end.as_constant()) {
            // tract takes the range forwards, and reverses it afterwards if the stride is negative.
            Some((0.., 1..)) if has_tract_meaning && size.is_symbolic() => {
                unclamped(cx, size, begin, end, stride.saturating_abs())?
            }
            Some((begin, end)) if has_tract_meaning => {
                clamped(cx, size, begin, (end != 0).then_some(end), stride.saturating_abs())?
            }
            Some((begin, end)) => clamped(cx, size, begin, (end != 0 || !zero_is_the_end).then_some(end), stride)?,
            None if has_tract_meaning => unclamped(cx, size, begin, end, stride.saturating_abs())?,
            None => {
                // An end of 0 has a meaning of its own, which no closed form covers.
                if zero_is_the_end && end.is_symbolic() && cx.bounds(end).contains(0) {
                    cx.assume_positive(&if cx.is_non_negative(&-end) { -end } else { end.clone() })?;
                }
                common::slice(cx, size, Some(begin), Some(end).filter(|&end| *end != 0 || !zero_is_the_end), stride)?
            }
        };
        dims[axis] = cut.length.clone();
        cuts.push((axis, cut));
    }
    let is_reversed_afterwards = has_tract_meaning && strides.iter().any(|&stride| stride < 0);
    set_rearranged(cx, &dims, |fact, to| elements::sliced(fact, &cuts, to).filter(|_| !is_reversed_afterwards))
}

/// The part of an axis that tract takes. It fails where the standard would clamp.
fn unclamped(cx: &mut NodeContext<'_>, size: &Dim, begin: &Dim, end: &Dim, stride: i64) -> Result<Slice, ShapeError> {
    let mut taken = common::slice(cx, size, None, None, stride)?;
    // An end of 0 means the whole size, so tract ends an empty slice at minus the size, even a symbolic one.
    let counts_from_end = |bound: &Dim| matches!(bound.as_constant(), Some(..0)) || bound + size == 0;
    let from_start = |bound: &Dim| if counts_from_end(bound) { bound + size } else { bound.clone() };
    let (start, end) = (from_start(begin), if *end == 0 { size.clone() } else { from_start(end) });
    (taken.length, taken.start) = (between(cx, size, &start, &end)?.div_ceil(stride), start);
    Ok(taken)
}

/// The length from `start` to `end`, which must lie in that order within `size`.
pub(crate) fn between(cx: &mut NodeContext<'_>, size: &Dim, start: &Dim, end: &Dim) -> Result<Dim, ShapeError> {
    cx.require_at_least(start, 0).about("the beginning")?;
    cx.require_at_least(end, start).about("the end, against the beginning")?;
    cx.require_at_most(end, size).about("the end, against the axis")?;
    Ok(end - start)
}

/// The part of an axis that the standard takes. Unlike in Python, a range that runs against its stride is a fault.
fn clamped(
    cx: &mut NodeContext<'_>,
    size: &Dim,
    begin: i64,
    end: Option<i64>,
    stride: i64,
) -> Result<Slice, ShapeError> {
    let taken = common::slice(cx, size, Some(&begin.into()), end.map(Dim::from).as_ref(), stride)?;
    if let Some(end) = end {
        let (first, last) = if stride > 0 { (begin, end) } else { (end, begin) };
        let position = |index: i64| if index < 0 { (size + index).max(-1) } else { size.min(index) };
        let is_plainly_ordered = first == 0 && last >= 0 || (first < 0) == (last < 0) && first <= last;
        if !is_plainly_ordered {
            cx.require_at_least(&position(last), position(first)).about("the range runs against its stride")?;
        }
    }
    Ok(taken)
}
