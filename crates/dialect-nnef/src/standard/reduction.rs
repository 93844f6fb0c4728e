//! Operations that sum or search along axes. A reduced axis stays, with size 1.

use ir_core::{DType, Dim};
use shape_infer::{NodeContext, ShapeError, common};

use super::attributes::{PerAxis, axes, forward_axes};
use super::dtype;
use crate::family::Inferred;
use crate::leniency::{has_tract_meaning, is_lenient};

fn reduce_to(cx: &mut NodeContext<'_>, dtype: Option<DType>) -> Inferred {
    (0..cx.result_count()).try_for_each(|result| cx.set_dtype(result, dtype))?;
    let dims = cx.dims(0)?;
    let reduced = common::reduce(&dims, &axes(cx, dims.len())?, true);
    (0..cx.result_count()).try_for_each(|result| cx.set_shape(result, &reduced[..]))
}

pub(crate) fn reduce(cx: &mut NodeContext<'_>) -> Inferred {
    reduce_to(cx, cx.dtype(0))
}

pub(crate) fn arg_reduce(cx: &mut NodeContext<'_>) -> Inferred {
    reduce_to(cx, Some(DType::I64))
}

/// tract takes numbers too, and still gives logicals.
pub(super) fn logical_reduce(cx: &mut NodeContext<'_>) -> Inferred {
    reduce_to(cx, Some(DType::Bool))
}

/// Divides by something reduced over `axes`.
pub(super) fn normalize(cx: &mut NodeContext<'_>) -> Inferred {
    cx.same_type(0, 0)?;
    axes(cx, cx.dims(0)?.len()).map(drop)
}

/// The standard refuses an axis past the rank. tract runs the model without it, so there it earns a warning.
pub(crate) fn softmax(cx: &mut NodeContext<'_>) -> Inferred {
    if !is_lenient(cx) && !has_tract_meaning(cx) {
        return normalize(cx);
    }
    cx.same_type(0, 0)?;
    let rank = cx.dims(0)?.len();
    if let Some(fault) = forward_axes(cx)?.iter().find_map(|&axis| common::axis(axis, rank).err()) {
        cx.warn(format_args!("{fault}: tract ignores it, and the standard forbids it"));
    }
    Ok(())
}

/// The shape of the product of operands 0 and 1, which have one rank.
fn product(cx: &mut NodeContext<'_>, transposes: [bool; 2]) -> Result<Vec<Dim>, ShapeError> {
    let dtype = dtype::accumulated(cx, 0..2)?;
    cx.set_dtype(0, dtype)?;
    let rank = cx.dims(0).or_else(|_| cx.dims(1))?.len();
    if rank < 2 {
        return Err(ShapeError::invalid(format!("a matrix has at least 2 axes, but this has {rank}")));
    }
    let mut matrix = |operand: usize| {
        let mut dims: PerAxis<Dim> = cx.operand_of_rank(operand, rank)?.iter().cloned().collect();
        if transposes[operand] {
            dims.swap(rank - 2, rank - 1);
        }
        Ok::<_, ShapeError>(dims)
    };
    let (left, right) = (matrix(0)?, matrix(1)?);
    common::matmul(cx, &left, &right)
}

pub(super) fn matmul(cx: &mut NodeContext<'_>) -> Inferred {
    let dims = product(cx, [cx.attr("transposeA")?, cx.attr("transposeB")?])?;
    cx.set_shape(0, dims)
}

pub(super) fn linear(cx: &mut NodeContext<'_>) -> Inferred {
    let mut dims = product(cx, [false, true])?;
    if cx.has_operand(2) {
        dims = common::broadcast_leading(cx, &dims, &cx.dims(2)?)?;
    }
    cx.set_shape(0, dims)
}
