//! Operators that overwrite parts of a tensor.

use ir_core::Dim;
use shape_infer::common::{self, elements};
use shape_infer::{About, Contents, NodeContext, ShapeError};

use super::gather::{addressed_shape, require_element_indices};
use crate::rules::operands::dims_of_rank_at_least;

pub(super) fn scatter_elements(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(0, 0)?;
    let indices = require_element_indices(cx)?;
    cx.require_shape(2, indices).about("`updates`")?;
    set_updated_list(cx)
}

pub(super) fn scatter_nd(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(0, 0)?;
    let updates = addressed_shape(cx, 0)?;
    cx.require_shape(2, updates).about("`updates`")?;
    set_updated_list(cx)
}

/// States the contents of a list of integers, such as a shape, after some are overwritten.
fn set_updated_list(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    if cx.attr::<Option<&str>>("reduction")?.is_none_or(|reduction| reduction == "none") {
        cx.set_contents(0, updated_list(cx));
    }
    Ok(())
}

fn updated_list(cx: &NodeContext<'_>) -> Option<Contents> {
    let mut values = cx.ints(0).filter(|_| matches!(cx.operand(0).dims(), Some([_])))?.to_vec();
    let indices = common::axes(&cx.constant_ints(1)?, values.len()).ok()?;
    let updates = elements::ints(cx.fact(2)).filter(|updates| updates.len() == indices.len())?;
    for (index, update) in indices.into_iter().zip(&*updates) {
        values[index] = update.clone();
    }
    Some(Contents::ints(values))
}

pub(super) fn tensor_scatter(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(0, 0)?;
    let cache = dims_of_rank_at_least(cx, 0, 2)?;
    let axis = common::axis(cx.attr("axis")?, cache.len())?;
    if axis == 0 {
        return Err(ShapeError::invalid("`axis` must not be the batch axis"));
    }
    let mut expected = cache.to_vec();
    expected[axis] = Dim::unknown();
    cx.require_shape(1, expected).about("`update`")?;
    cx.require_at_most(&cx.dims(1)?[axis], &cache[axis]).about("the length of `update`")?;
    cx.require_shape(2, [&cache[0]]).about("`write_indices`")
}
