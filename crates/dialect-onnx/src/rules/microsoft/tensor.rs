//! Operators that rearrange, reduce or transform a tensor.

use ir_core::{DType, Dim, TensorShape};
use shape_infer::common::{self, elements};
use shape_infer::{About, Contents, NodeContext, ShapeError};

use super::operands::{ANY, count_attr, expect, is_set, rows_and_width, with_width};
use crate::rules::attributes::dtype_attr;
use crate::rules::operands::{dims_of_rank_at_least, list, scalar, set_rank, set_tensor};

pub(super) fn expand_dims(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let from = cx.dims(0)?;
    let Some(axis) = scalar(cx, 1)?.as_constant() else { return set_rank(cx, from.len() + 1) };
    let dims = common::unsqueeze(&from, &[axis])?;
    let contents = elements::reshaped(cx.fact(0), &dims);
    set_tensor(cx, dims, contents)
}

pub(super) fn reduce(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (dims, axes) = (cx.dims(0)?, cx.attr::<Vec<i64>>("axes")?);
    let positions = if axes.is_empty() { (0..dims.len()).collect() } else { common::axes(&axes, dims.len())? };
    cx.set_shape(0, common::reduce(&dims, &positions, is_set(cx, "keepdims")?))
}

pub(super) fn reduce_sum_integer(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.set_dtype(0, cx.dtype(0).map(|narrow| if narrow == DType::U8 { DType::U32 } else { DType::I32 }))?;
    reduce(cx)
}

pub(super) fn unfold_tensor(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let mut dims = cx.dims(0)?.to_vec();
    let (axis, size) = (common::axis(cx.attr("dim")?, dims.len())?, count_attr(cx, "size")?);
    cx.require_at_least(&dims[axis], &size).about("the unfolded axis and `size`")?;
    dims[axis] = (&dims[axis] - &size) / count_attr(cx, "step")? + 1;
    cx.set_shape(0, with_width(&dims, &size))
}

pub(super) fn unique(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let ([all], distinct) = (cx.operand_dims(0)?, cx.fresh_size(0, 0));
    cx.set_shape(0, [&distinct])?;
    cx.set_shape(1, [all])?;
    cx.set_shape(2, [distinct])
}

pub(super) fn dynamic_time_warping(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    match cx.shape(0)?.rank() {
        None | Some(2) => {}
        Some(_) => expect(cx, 0, [&Dim::ONE, ANY, ANY])?,
    }
    cx.set_shape(0, [&2.into(), ANY])
}

pub(super) fn rfft(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (rows, samples) = rows_and_width(cx, 0)?;
    let bins = if is_set(cx, "onesided")? { samples / 2 + 1 } else { samples };
    cx.set_shape(0, with_width(&with_width(&rows, &bins), &2.into()))
}

pub(super) fn irfft(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let dims = dims_of_rank_at_least(cx, 0, 2)?;
    let (rows, bins) = (&dims[..dims.len() - 2], &dims[dims.len() - 2]);
    cx.require_equal(&dims[dims.len() - 1], &2.into()).about("the real and the imaginary part")?;
    let samples = if is_set(cx, "onesided")? { 2 * (bins - 1) } else { bins.clone() };
    cx.set_shape(0, with_width(rows, &samples))
}

pub(super) fn dequantize_with_order(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.set_dtype(0, dtype_attr(cx, "to")?)?;
    cx.same_shape(0, 0)
}

pub(super) fn quantize_bfp(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let shape = cx.shape(0)?;
    cx.set_shape(0, TensorShape::of_rank(1))?;
    (1..3).try_for_each(|result| cx.set_shape(result, [shape.rank().map_or(Dim::unknown(), Dim::from)]))?;
    cx.set_contents(1, shape.into_dims().map(Contents::Ints));
    Ok(())
}

pub(super) fn dequantize_bfp(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.set_dtype(0, dtype_attr(cx, "dtype")?)?;
    let dims = list(cx, 1)?;
    cx.set_shape(0, dims)
}
