//! Operators on quantised tensors, each of which comes with a scale and a zero point.

use ir_core::{DType, Dim};
use shape_infer::{NodeContext, ShapeError};

use super::operands::{expect_count, expect_one_of};
use super::{elementwise, linear};
use crate::rules::nn::linear::gemm_of;
use crate::rules::tensor::join::joined_shape;

/// Requires each of these scales and zero points to be one number for its whole tensor.
pub(super) fn per_tensor(
    cx: &mut NodeContext<'_>,
    operands: impl IntoIterator<Item = usize>,
) -> Result<(), ShapeError> {
    operands.into_iter().try_for_each(|operand| expect_count(cx, operand, &Dim::ONE))
}

/// Requires each of these that is a vector to have one number, or one for each channel.
pub(super) fn per_channel(cx: &mut NodeContext<'_>, operands: [usize; 2], channels: &Dim) -> Result<(), ShapeError> {
    operands.into_iter().try_for_each(|operand| match cx.shape(operand)?.dims() {
        Some([length]) => expect_one_of(cx, operand, length, &[channels, &Dim::ONE]),
        _ => Ok(()),
    })
}

/// The same, for the columns of the product that is the first result.
fn per_column(cx: &mut NodeContext<'_>, operands: [usize; 2], matrix: usize) -> Result<(), ShapeError> {
    match (cx.operand(matrix).dims(), cx.result(0).dims()) {
        (Some([_, _, ..]), Some([.., columns])) => per_channel(cx, operands, &columns.clone()),
        _ => Ok(()),
    }
}

/// QLinearSigmoid and QLinearLeakyRelu.
pub(super) fn unary(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    per_tensor(cx, 1..5)?;
    cx.same_shape(0, 0)
}

/// QLinearAdd and QLinearMul.
pub(super) fn binary(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    per_tensor(cx, [1, 2, 4, 5, 6, 7])?;
    elementwise::broadcast(cx, &[0, 3])
}

pub(super) fn q_linear_where(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    per_tensor(cx, [2, 3, 5, 6, 7, 8])?;
    elementwise::broadcast(cx, &[0, 1, 4])
}

pub(super) fn q_linear_concat(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    // The result's scale and zero point come first, then each tensor with its own.
    if cx.operand_count() % 3 != 2 {
        return Err(ShapeError::invalid("each tensor must be followed by its scale and its zero point"));
    }
    per_tensor(cx, (0..cx.operand_count()).filter(|operand| operand % 3 != 2))?;
    let tensors = (2..cx.operand_count()).step_by(3);
    let rank = tensors.clone().find_map(|at| cx.operand(at).dims()).ok_or(ShapeError::NotYetKnown)?.len();
    let shapes = tensors.map(|at| cx.operand_of_rank(at, rank)).collect::<Result<Vec<_>, _>>()?;
    let dims = joined_shape(cx, &shapes, cx.attr("axis")?)?;
    cx.set_shape(0, dims)
}

pub(super) fn q_gemm(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.set_dtype(0, if cx.has_operand(8) { cx.dtype(8) } else { Some(DType::F32) })?;
    per_tensor(cx, [1, 2, 7, 8])?;
    gemm_of(cx, 3, 6)?;
    per_column(cx, [4, 5], 3)
}

pub(super) fn dynamic_quantize_mat_mul(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    linear::mat_mul_with_bias(cx, 4)?;
    per_column(cx, [2, 3], 1)
}

pub(super) fn mat_mul_integer_to_float(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    linear::mat_mul_with_bias(cx, 6)?;
    per_column(cx, [3, 5], 1)
}
