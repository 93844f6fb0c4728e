//! Matrix products with transposed operands or other element types, and more linear algebra.

use ir_core::{DType, Dim};
use shape_infer::{About, NodeContext, ShapeError, common};

use super::operands::{ANY, expect, expect_count, is_set, wrong_rank};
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
    if is_set(cx, "transBatchA")? || is_set(cx, "transBatchB")? {
        cx.operand_of_rank(1, left.len())?;
    }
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
