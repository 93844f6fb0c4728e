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
        let (start, end) = (bound(start, &lowest)?.max(&lowest), bound(end, &highest)?.min(&highest));
        (start.clone(), end - start)
    } else {
        let (start, end) = (bound(start, &highest)?.min(&highest), bound(end, &lowest)?.max(&lowest));
        (start.clone(), start - end)
    };
    let length = cx.simplify(&cx.simplify(&span).max(0)).div_ceil(stride);
    // The axis itself keeps its origin.
    Ok(Slice { start, length: if length == *size { size.clone() } else { length }, step })
}

/// No tensor that fits in a 64-bit address space has an axis this long.
const FAR: i64 = 1 << 62;

/// The index counted from the start of the axis, before clamping.
fn from_start(cx: &mut NodeContext<'_>, index: &Dim, size: &Dim) -> Result<Dim, ShapeError> {
    if cx.is_non_negative(index) {
        return Ok(index.clone());
    }
    // `x[-k:]` and `x[:n - 1]` change their meaning only where that size is 0.
    if cx.is_non_negative(&-index) {
        return cx.assume_positive(&-index).map(|()| index + size);
    }
    if cx.is_non_negative(&(index + 1)) && index.is_symbolic() {
        return cx.assume_positive(&(index + 1)).map(|()| index.clone());
    }
    Ok(index + size * (-index).max(0).min(1))
}
