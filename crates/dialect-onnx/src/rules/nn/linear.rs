//! Linear algebra.

use std::sync::Arc;

use ir_core::Dim;
use shape_infer::common::{self, broadcast_to};
use shape_infer::{About, NodeContext, ShapeError};
use smallvec::{SmallVec, smallvec};

use crate::rules::operands::{dims_of_rank_at_least, expect};
use crate::rules::opset;

/// A product of the first operand and the one at `right`.
pub(crate) fn multiply(cx: &mut NodeContext<'_>, right: usize) -> Result<(), ShapeError> {
    let (left, right) = (cx.dims(0)?, cx.dims(right)?);
    let dims = common::matmul(cx, &left, &right)?;
    cx.set_shape(0, dims)
}

/// MatMul and MatMulInteger.
pub(crate) fn mat_mul(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    multiply(cx, 1)
}

pub(super) fn q_linear_mat_mul(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    multiply(cx, 3)
}

/// The sizes of a matrix, exchanged if the attribute `flag` is set.
fn transposed_if(cx: &NodeContext<'_>, flag: &str, [rows, columns]: [Dim; 2]) -> Result<[Dim; 2], ShapeError> {
    Ok(if cx.attr(flag)? { [columns, rows] } else { [rows, columns] })
}

/// The first opset in which Gemm's first operand may have any rank.
const BATCHED_GEMM: u32 = 29;

/// The sizes of Gemm's first operand, of which there is at least one.
fn gemm_input(cx: &mut NodeContext<'_>) -> Result<SmallVec<[Dim; 4]>, ShapeError> {
    if opset(cx) >= BATCHED_GEMM {
        return Ok(dims_of_rank_at_least(cx, 0, 1)?.iter().cloned().collect());
    }
    // Execution takes a vector as one row, which is what a Squeeze leaves of a batch of one.
    Ok(match cx.operand(0).dims() {
        None => smallvec![Dim::unknown(); 2],
        Some([length]) => smallvec![Dim::ONE, length.clone()],
        Some(_) => cx.operand_dims(0).map(|[rows, columns]| smallvec![rows, columns])?,
    })
}

pub(crate) fn gemm(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    gemm_of(cx, 1, 2)
}

/// A Gemm that has its second matrix and its bias at these operands.
pub(crate) fn gemm_of(cx: &mut NodeContext<'_>, right: usize, bias: usize) -> Result<(), ShapeError> {
    let mut dims = gemm_input(cx)?;
    let right = cx.operand_dims(right)?;
    let [inner, columns] = transposed_if(cx, "transB", right)?;
    let last = dims.len() - 1;
    if cx.attr("transA")? {
        dims.swap(last.saturating_sub(1), last);
    }
    cx.require_equal(&dims[last], &inner).about("the inner sizes")?;
    dims[last] = columns;
    if let Some(bias) = cx.shape(bias)?.dims() {
        broadcast_to(cx, bias, &dims).about("the bias")?;
    }
    cx.set_shape(0, &*dims)
}

pub(super) fn grouped_mat_mul(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [tokens, left_inner] = cx.operand_dims(0)?;
    let [groups, rows, columns] = cx.operand_dims(1)?;
    let [right_inner, columns] = transposed_if(cx, "transB", [rows, columns])?;
    let [routed, selections] = cx.operand_dims(2)?;
    cx.require_equal(&left_inner, &right_inner).about("the inner sizes")?;
    cx.require_equal(&tokens, &routed).about("the rows of the input and of the group indices")?;
    expect(cx, 3, "the bias", &[groups, columns.clone()])?;
    cx.set_shape(0, [tokens, selections, columns])
}

pub(super) fn einsum(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let equation: &str = cx.attr("equation")?;
    let shapes = (0..cx.operand_count()).map(|operand| cx.dims(operand)).collect::<Result<Vec<_>, _>>()?;
    let dims = common::einsum(cx, equation, &shapes)?;
    require_like_ellipses(equation, &shapes)?;
    cx.set_shape(0, dims)
}

/// Requires the ellipses that stand for any axes to stand for as many, where NumPy would broadcast them.
fn require_like_ellipses(equation: &str, shapes: &[Arc<[Dim]>]) -> Result<(), ShapeError> {
    let terms = equation.split([',', '-']).map(|term| term.chars().filter(|label| label.is_alphabetic()).count());
    let mut ranks = terms.zip(shapes).map(|(labels, dims)| dims.len().saturating_sub(labels)).filter(|&rank| rank > 0);
    match ranks.next().and_then(|first| Some((first, ranks.find(|&rank| rank != first)?))) {
        Some((expected, found)) => Err(ShapeError::Rank { expected, found }.about("the ellipsis")),
        None => Ok(()),
    }
}

pub(super) fn det(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let dims = dims_of_rank_at_least(cx, 0, 2)?;
    let (batch, matrix) = dims.split_at(dims.len() - 2);
    cx.require_equal(&matrix[0], &matrix[1]).about("the matrix must be square")?;
    cx.set_shape(0, batch)
}
