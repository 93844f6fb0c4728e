//! Activations, gates and dropout.

use ir_core::{DType, Dim};
use shape_infer::common::broadcast_operands;
use shape_infer::{About, NodeContext, ShapeError};

use super::operands::{expect, expect_like, is_set, rows_and_width, with_width};

/// An operator whose result is as large as these operands broadcast together.
pub(super) fn broadcast(cx: &mut NodeContext<'_>, operands: &[usize]) -> Result<(), ShapeError> {
    let shape = broadcast_operands(cx, operands.iter().copied())?;
    cx.set_shape(0, shape)
}

/// BiasGelu and FastGelu, which add a vector to each row.
pub(super) fn with_bias(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(0, 0)?;
    let (_, width) = rows_and_width(cx, 0)?;
    expect(cx, 1, [&width])
}

pub(super) fn bias_add(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    expect_like(cx, 2, 0)?;
    with_bias(cx)
}

/// States that one half of each row gates the other.
fn halve(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (rows, both) = rows_and_width(cx, 0)?;
    let half = cx.div_exact(&both, &2.into()).about("the last axis")?;
    cx.set_shape(0, with_width(&rows, &half))
}

pub(super) fn bias_split_gelu(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [_, _, width] = cx.operand_dims(0)?;
    expect(cx, 1, [&width])?;
    halve(cx)
}

pub(super) fn swi_glu(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    if !cx.has_operand(1) {
        return halve(cx);
    }
    expect_like(cx, 1, 0)?;
    cx.same_shape(0, 0)
}

pub(super) fn gated_add(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(0, 0)?;
    expect_like(cx, 1, 0)?;
    let (rows, _) = rows_and_width(cx, 0)?;
    let width = if cx.has_operand(3) { cx.operand_dims::<2>(3)?[0].clone() } else { Dim::ONE };
    expect(cx, 2, &with_width(&rows, &width))
}

pub(super) fn bias_dropout(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    expect_like(cx, 2, 0)?;
    (0..2).try_for_each(|result| cx.same_shape(0, result))
}

/// BitmaskDropout and BitmaskBiasDropout, whose mask has a bit for each element.
pub(super) fn bitmask_dropout(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(0, 0)?;
    cx.set_shape(1, [cx.shape(0)?.element_count().div_ceil(i64::from(u32::BITS))])
}

pub(super) fn murmur_hash3(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.set_dtype(0, if is_set(cx, "positive")? { DType::U32 } else { DType::I32 })?;
    cx.same_shape(0, 0)
}
