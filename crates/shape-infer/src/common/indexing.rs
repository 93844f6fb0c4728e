//! Reading a tensor at the positions that another one lists, and counting the positions in a range.

use ir_core::{Constraint, Dim};

use crate::{About, NodeContext, ShapeError};

/// The shape of `data` read at `indices` along the axis at `position`, whose place the indices' axes take.
pub fn gather(data: &[Dim], position: usize, indices: &[Dim]) -> Vec<Dim> {
    let (before, rest) = data.split_at(position.min(data.len()));
    before.iter().chain(indices).chain(rest.iter().skip(1)).cloned().collect()
}

/// The shape of the slices of `data` that tuples of `depth` coordinates address. The tuples are laid out as `tuples`.
///
/// The depth decides the rank, so until it is a constant this is [`ShapeError::NotYetKnown`].
pub fn gather_nd(cx: &mut NodeContext<'_>, data: &[Dim], tuples: &[Dim], depth: &Dim) -> Result<Vec<Dim>, ShapeError> {
    cx.require_at_most(depth, data.len()).about("the length of an index tuple")?;
    let slice = depth.as_constant().and_then(|depth| data.get(usize::try_from(depth).ok()?..));
    Ok([tuples, slice.ok_or(ShapeError::NotYetKnown)?].concat())
}

/// How many of `start`, `start + step` and so on come before `end`. It is unknown while the step's sign is.
pub fn range_length(cx: &mut NodeContext<'_>, start: &Dim, end: &Dim, step: &Dim) -> Result<Dim, ShapeError> {
    if *step != 1 {
        cx.require_or(Constraint::not_equal(step, 0), || ShapeError::invalid("the step of a range must not be 0"))?;
    }
    let length = match (cx.is_non_negative(step), cx.is_non_negative(&-step)) {
        (true, _) => (end - start).max(0).div_ceil(step),
        (_, true) => (start - end).max(0).div_ceil(-step),
        _ => Dim::unknown(),
    };
    Ok(cx.simplify(&length))
}
