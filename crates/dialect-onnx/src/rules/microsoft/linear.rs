//! Matrix products with transposed or quantised operands, and mixtures of experts.

use ir_core::{DType, Dim};
use shape_infer::{About, NodeContext, ShapeError, common};

use super::operands::{ANY, count_attr, expect, expect_count, is_set, rows_and_width, with_width, wrong_rank};
use crate::rules::attributes::dtype_attr;
use crate::rules::nn::linear::{gemm_of, mat_mul};
use crate::rules::operands::vector;

/// The sizes of a factor after the transpositions that two attributes ask for. A vector has none.
fn factor(cx: &NodeContext<'_>, operand: usize, [matrix, batch]: [&str; 2]) -> Result<Vec<Dim>, ShapeError> {
    let mut dims = cx.dims(operand)?.to_vec();
    let rank = dims.len();
    if is_set(cx, batch)? {
        if rank < 3 {
            return Err(wrong_rank(cx, operand, "at least 3"));
        }
        // The first axis moves behind the batch axes.
        dims[..rank - 1].rotate_left(1);
    }
    if is_set(cx, matrix)? && rank >= 2 {
        dims.swap(rank - 2, rank - 1);
    }
    Ok(dims)
}

pub(super) fn fused_mat_mul(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (left, right) = (factor(cx, 0, ["transA", "transBatchA"])?, factor(cx, 1, ["transB", "transBatchB"])?);
    let dims = common::matmul(cx, &left, &right)?;
    cx.set_shape(0, dims)
}

/// A product of the first two operands, with a bias for each column at another.
pub(super) fn mat_mul_with_bias(cx: &mut NodeContext<'_>, bias: usize) -> Result<(), ShapeError> {
    mat_mul(cx)?;
    match &*cx.dims(1)? {
        [.., _, columns] => expect_count(cx, bias, columns),
        _ => Ok(()),
    }
}

pub(super) fn mat_mul_integer16(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let dtype = match (cx.dtype(0), cx.dtype(1)) {
        (Some(DType::U16), Some(DType::U16)) => Some(DType::U32),
        (Some(DType::I16), _) | (_, Some(DType::I16)) => Some(DType::I32),
        _ => None,
    };
    cx.set_dtype(0, dtype)?;
    mat_mul(cx)
}

pub(super) fn mat_mul_fp_q4(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (left, right) = (cx.dims(0)?, vector(cx, 2)?);
    let dims = common::matmul(cx, &left, &right)?;
    cx.set_shape(0, dims)
}

pub(super) fn q_gemm(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.set_dtype(0, if cx.has_operand(8) { cx.dtype(8) } else { Some(DType::F32) })?;
    gemm_of(cx, 3, 6)
}

pub(super) fn gemm_float8(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.set_dtype(0, dtype_attr(cx, "dtype")?)?;
    gemm_of(cx, 1, 2)
}

pub(super) fn c_dist(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [left, features] = cx.operand_dims(0)?;
    expect(cx, 1, [ANY, &features])?;
    let [right, _] = cx.operand_dims(1)?;
    cx.set_shape(0, [left, right])
}

pub(super) fn inverse(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(0, 0)?;
    let [.., rows, columns] = &*cx.dims(0)? else { return Err(wrong_rank(cx, 0, "at least 2")) };
    cx.require_equal(rows, columns).about("the matrix must be square").map(drop)
}

pub(super) fn router_gate_up_proj(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let ((rows, features), experts) = (rows_and_width(cx, 0)?, count_attr(cx, "router_size")?);
    expect(cx, 1, [&features, ANY])?;
    let [_, all] = cx.operand_dims(1)?;
    let inner = cx.div_exact(&(all - &experts), &2.into()).about("the columns of the gate and the up projection")?;
    cx.set_shape(0, with_width(&rows, &experts))?;
    cx.set_shape(1, with_width(&rows, &inner))
}

/// A mixture of experts, with a matrix for each expert at each of the operands `weights`.
pub(super) fn mixture(cx: &mut NodeContext<'_>, weights: [usize; 3]) -> Result<(), ShapeError> {
    cx.same_shape(0, 0)?;
    let (rows, _) = rows_and_width(cx, 0)?;
    expect(cx, 1, [&rows.iter().product(), ANY])?;
    let [_, experts] = cx.operand_dims(1)?;
    weights.into_iter().try_for_each(|operand| expect(cx, operand, [&experts, ANY, ANY]))
}

pub(super) fn moe_group_router(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let ((rows, width), experts) = (rows_and_width(cx, 0)?, cx.shape(1)?.element_count());
    expect(cx, 2, [&experts, &width])?;
    if !cx.has_operand(2) {
        expect_count(cx, 1, &width)?;
    }
    (0..3).try_for_each(|result| cx.set_shape(result, [&rows.iter().product(), &experts]))
}
