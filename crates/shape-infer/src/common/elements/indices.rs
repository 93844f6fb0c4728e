//! Requires the known elements of an index tensor to be in range, which is how a table limits a sequence length.

use ir_core::{Constraint, Dim};

use super::extremes;
use crate::{Contents, NodeContext, ShapeError};

/// Requires each element of an operand to be an index into an axis of `size`. A negative one counts from the end.
#[inline]
pub fn require_indices(cx: &mut NodeContext<'_>, operand: usize, size: &Dim) -> Result<(), ShapeError> {
    if cx.contents(operand).is_none() {
        return Ok(());
    }
    require_coordinates(cx, operand, std::slice::from_ref(size))
}

/// Requires an operand to hold, along its last axis, coordinates into axes of `sizes`.
pub fn require_coordinates(cx: &mut NodeContext<'_>, operand: usize, sizes: &[Dim]) -> Result<(), ShapeError> {
    match (cx.contents(operand).cloned(), sizes) {
        (Some(Contents::Ints(elements)), _) => {
            let mut indices = elements.iter().zip(sizes.iter().cycle());
            indices.try_for_each(|(index, size)| require_between(cx, operand, [index, index], size))
        }
        (Some(Contents::ColumnExtremes(columns)), _) => {
            let mut columns = columns.iter().zip(sizes.iter().cycle());
            columns.try_for_each(|(ends, size)| require_between(cx, operand, ends.each_ref(), size))
        }
        (_, [size]) => {
            extremes(cx.fact(operand)).map_or(Ok(()), |ends| require_between(cx, operand, ends.each_ref(), size))
        }
        _ => Ok(()),
    }
}

#[inline]
fn require_between(
    cx: &mut NodeContext<'_>,
    operand: usize,
    [least, greatest]: [&Dim; 2],
    size: &Dim,
) -> Result<(), ShapeError> {
    for (index, room) in [(greatest, size - greatest - 1), (least, size + least)] {
        if room.as_constant() < Some(0) && !room.is_unknown() && !cx.is_non_negative(&room) {
            let Some(dims) = cx.shape(operand)?.into_dims() else { return Ok(()) };
            let fits = unless_empty(cx, Constraint::at_least(room, 0), &*dims)?;
            cx.require_or(fits, || {
                ShapeError::invalid(format!("index {index} is out of range for an axis of size {size}"))
            })?;
        }
    }
    Ok(())
}

/// Weakens a constraint that a tensor escapes if one of `dims` is 0, or assumes that such a size is not.
pub fn unless_empty<'d>(
    cx: &mut NodeContext<'_>,
    mut constraint: Constraint,
    dims: impl IntoIterator<Item = &'d Dim>,
) -> Result<Constraint, ShapeError> {
    for size in dims.into_iter().filter(|size| size.as_constant().is_none_or(|size| size == 0)) {
        let size = cx.simplify(size);
        // `seq <= 512` reads better than `seq <= 512 or batch == 0`.
        if size.broadcast_arguments().iter().all(|size| size.as_symbol().is_some_and(|symbol| !symbol.is_fresh())) {
            cx.assume_positive(&size)?;
        } else {
            constraint = constraint.or(Constraint::equal(size, 0));
        }
    }
    Ok(constraint)
}
