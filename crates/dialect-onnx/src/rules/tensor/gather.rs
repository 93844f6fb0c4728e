//! Operators that read a tensor at the positions that another one lists.

use std::sync::Arc;

use ir_core::Dim;
use shape_infer::common::{self, elements};
use shape_infer::{About, NodeContext, ShapeError};

use crate::rules::operands::{dims_of_rank_at_least, set_tensor};

pub(super) fn gather(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let data = cx.dims(0)?;
    let axis = common::axis(cx.attr("axis")?, data.len())?;
    let indices = cx.dims(1)?;
    elements::require_indices(cx, 1, &data[axis])?;
    let dims = common::gather(&data, axis, &indices);
    let contents = elements::gathered(cx.fact(0), axis, cx.fact(1), &dims);
    set_tensor(cx, dims, contents)
}

pub(super) fn gather_elements(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(1, 0)?;
    let indices = require_element_indices(cx)?;
    if indices.len() == 1 {
        cx.set_contents(0, elements::gathered(cx.fact(0), 0, cx.fact(1), &indices));
    }
    Ok(())
}

/// Requires operand 1 to hold, for positions within operand 0, an index along `axis`. Gives its sizes.
pub(super) fn require_element_indices(cx: &mut NodeContext<'_>) -> Result<Arc<[Dim]>, ShapeError> {
    let rank = cx.dims(0).or_else(|_| cx.dims(1))?.len();
    let (data, indices) = (cx.operand_of_rank(0, rank)?, cx.operand_of_rank(1, rank)?);
    let axis = common::axis(cx.attr("axis")?, rank)?;
    for other in (0..rank).filter(|&other| other != axis) {
        let within = cx.require_at_most(&indices[other], &data[other]);
        within.map_err(|error| error.about(format!("axis {other} of the indices")))?;
    }
    elements::require_indices(cx, 1, &data[axis]).map(|()| indices)
}

pub(crate) fn gather_nd(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let batch_dims = cx.attr::<Option<i64>>("batch_dims")?.unwrap_or(0);
    let batch_dims =
        usize::try_from(batch_dims).map_err(|_| ShapeError::invalid("`batch_dims` must not be negative"))?;
    let dims = addressed_shape(cx, batch_dims)?;
    let contents = match cx.operand(0).dims() {
        Some([_]) if cx.dims(1)?.last() == Some(&Dim::ONE) => elements::gathered(cx.fact(0), 0, cx.fact(1), &dims),
        _ => None,
    };
    set_tensor(cx, dims, contents)
}

/// The shape of the slices of operand 0 that the coordinates in operand 1 address, after `batch_dims` shared axes.
pub(super) fn addressed_shape(cx: &mut NodeContext<'_>, batch_dims: usize) -> Result<Arc<[Dim]>, ShapeError> {
    let data = dims_of_rank_at_least(cx, 0, batch_dims + 1)?;
    let indices = dims_of_rank_at_least(cx, 1, batch_dims + 1)?;
    let (lists, depth) = (&indices[..indices.len() - 1], &indices[indices.len() - 1]);
    // The specification wants equal batch axes, but execution deals the tuples out to the batches however they stand.
    // It checks neither this nor the coordinates if the result is empty.
    let mut sizes = data.iter().chain(lists);
    if data[..batch_dims] != lists[..batch_dims] && !sizes.clone().any(|size| *size == 0) {
        sizes.try_for_each(|size| cx.assume_positive(size))?;
        cx.div_exact(&lists.iter().product(), &data[..batch_dims].iter().product())
            .about("the number of index tuples")?;
    }
    let addressable = &data[batch_dims..];
    let dims = common::gather_nd(cx, addressable, lists, depth)?;
    let (addressed, slice) = addressable.split_at(addressable.len() - (dims.len() - lists.len()));
    if cx.contents(1).is_some() && !slice.contains(&Dim::ZERO) {
        slice.iter().try_for_each(|size| cx.assume_positive(size))?;
        elements::require_coordinates(cx, 1, addressed)?;
    }
    Ok(dims.into())
}
