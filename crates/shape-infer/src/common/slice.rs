//! Slicing one axis. A slice clamps, so `x[:n]` of 512 rows has `min(n, 512)` of them.

use ir_core::Dim;

use crate::{NodeContext, ShapeError};

/// The part of an axis that a slice takes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Slice {
    /// The first index taken, if any is.
    pub start: Dim,
    /// The number of indices taken.
    pub length: Dim,
    /// The distance from each index taken to the next.
    pub step: i64,
}

impl Slice {
    /// The `length` consecutive indices from `start` on.
    pub fn consecutive(start: Dim, length: Dim) -> Self {
        Self { start, length, step: 1 }
    }
}

/// Slices an axis of `size` as Python does. A negative index counts from the end, and `None` is no bound.
pub fn slice(
    cx: &mut NodeContext<'_>,
    size: &Dim,
    start: Option<&Dim>,
    end: Option<&Dim>,
    step: i64,
) -> Result<Slice, ShapeError> {
    let stride = step.checked_abs().unwrap_or(i64::MAX);
    if stride == 0 {
        return Err(ShapeError::invalid("the step of a slice must not be 0"));
    }
    let (lowest, highest) = if step > 0 { (Dim::ZERO, size.clone()) } else { (Dim::constant(-1), size - 1) };
    let mut bound = |index: Option<&Dim>, open: &Dim| match index {
        None => Ok(open.clone()),
        // Formats write the extremes for "no bound"; they must not reach any arithmetic.
        Some(index) if index.as_constant().is_some_and(|index| index >= FAR) => Ok(highest.clone()),
        Some(index) if index.as_constant().is_some_and(|index| index <= -FAR) => Ok(lowest.clone()),
        Some(index) => from_start(cx, index, size),
    };
    let (start, span) = if step > 0 {
        let (start, end) = (bound(start, &lowest)?, bound(end, &highest)?);
        (start.max(&lowest), overlap(cx, [&start, &end], [&lowest, &highest]))
    } else {
        let (start, end) = (bound(start, &highest)?, bound(end, &lowest)?);
        (start.min(&highest), overlap(cx, [&end, &start], [&lowest, &highest]))
    };
    let length = if cx.is_non_negative(&span) { span } else { cx.simplify(&span.max(0)) };
    let length = if stride == 1 { length } else { length.div_ceil(stride) };
    // The axis itself keeps its origin.
    Ok(Slice { start, length: if length == *size { size.clone() } else { length }, step })
}

/// The length of the part of one range that is inside another, which is negative if they are apart.
///
/// It is one flat minimum, so that `x[-8:]` reads `min(n, 8)`.
fn overlap(cx: &NodeContext<'_>, [from, to]: [&Dim; 2], [lowest, highest]: [&Dim; 2]) -> Dim {
    let starts_inside = cx.is_non_negative(&(from - lowest));
    let up_to = |end: &Dim| if starts_inside { end - from } else { (end - from).min(end - lowest) };
    cx.simplify(&if cx.is_non_negative(&(highest - to)) { up_to(to) } else { up_to(to).min(up_to(highest)) })
}

/// No tensor that fits in a 64-bit address space has an axis this long.
const FAR: i64 = 1 << 62;

/// The index counted from the start of the axis, before clamping.
fn from_start(cx: &mut NodeContext<'_>, index: &Dim, size: &Dim) -> Result<Dim, ShapeError> {
    if cx.is_non_negative(index) {
        return Ok(index.clone());
    }
    if cx.is_non_negative(&(-1 - index)) {
        return Ok(index + size);
    }
    // `x[-k:]` and `x[:n - 1]` change their meaning only for an empty input.
    let unless_empty = cx.simplify(index).substitute(|symbol| Some(Dim::from(symbol.clone()) + 1)).bounds();
    if unless_empty.max().is_some_and(|most| most < 0) && cx.is_non_negative(&-index) {
        return cx.assume_positive(&-index).map(|()| index + size);
    }
    if unless_empty.min() >= Some(0) && cx.is_non_negative(&(index + 1)) {
        return cx.assume_positive(&(index + 1)).map(|()| index.clone());
    }
    Ok(index + size * (-index).max(0).min(1))
}
