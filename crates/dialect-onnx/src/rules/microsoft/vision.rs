//! Convolutions and pools that are fused, quantised or have their channels last.

use std::convert::identity;

use shape_infer::{About, NodeContext, ShapeError};

use super::operands::{ANY, expect, is_set};
use super::quantized::{per_channel, per_tensor};
use crate::rules::nn::convolution::{conv_transpose_of, convolve};
use crate::rules::nn::windows::Layout::{self, ChannelsFirst, ChannelsLast};
use crate::rules::nn::{pooling, vision};
use crate::rules::operands::vector;

fn layout(cx: &NodeContext<'_>) -> Result<Layout, ShapeError> {
    Ok(if is_set(cx, "channels_last")? { ChannelsLast } else { ChannelsFirst })
}

/// A convolution whose input and filter have these layouts, and to whose result operand 3 is added.
pub(super) fn fused_conv(cx: &mut NodeContext<'_>, layouts: [Layout; 2]) -> Result<(), ShapeError> {
    let dims = convolve(cx, 1, Some(2), layouts, identity)?;
    expect(cx, 3, &dims)?;
    cx.set_shape(0, &*dims)
}

pub(super) fn q_linear_conv(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let dims = convolve(cx, 3, Some(8), [layout(cx)?, ChannelsFirst], identity)?;
    per_tensor(cx, [1, 2, 6, 7])?;
    per_channel(cx, [4, 5], &cx.dims(3)?[0])?;
    cx.set_shape(0, &*dims)
}

pub(super) fn conv_transpose_with_dynamic_pads(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let is_padded = cx.has_operand(2) && cx.attr::<&str>("auto_pad")? != "VALID";
    conv_transpose_of(cx, 3, is_padded.then_some(2))
}

pub(super) fn q_linear_average_pool(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    per_tensor(cx, 1..5)?;
    pooling::pool_in(cx, layout(cx)?)
}

pub(super) fn q_linear_global_average_pool(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    per_tensor(cx, 1..5)?;
    pooling::global_pool_in(cx, layout(cx)?)
}

pub(super) fn crop_and_resize(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    expect(cx, 1, [ANY, &4.into()])?;
    let ([_, channels, _, _], [regions, _]) = (cx.operand_dims(0)?, cx.operand_dims(1)?);
    expect(cx, 2, [&regions])?;
    expect(cx, 3, [&2.into()])?;
    let patch = vector(cx, 3).about("`crop_size`")?;
    cx.set_shape(0, [&regions, &channels].into_iter().chain(&*patch).cloned().collect::<Vec<_>>())
}

pub(super) fn grid_sample(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.set_dtype(0, cx.dtype(0))?;
    vision::grid_sample(cx)
}
