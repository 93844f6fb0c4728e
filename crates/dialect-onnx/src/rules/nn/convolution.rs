//! Convolutions, and Col2Im, which sums windows back into an image.

use std::convert::identity;
use std::sync::Arc;

use ir_core::Dim;
use shape_infer::common::{Rounding, Window};
use shape_infer::{About, NodeContext, ShapeError};
use smallvec::smallvec;

use super::windows::{ImageDims, Layout, Windows, per_axis};
use crate::rules::attributes::list_attr;
use crate::rules::operands::{dims_of_rank_at_least, expect, vector};

/// The layouts of the input and of the filter in every standard convolution.
const STANDARD: [Layout; 2] = [Layout::ChannelsFirst; 2];

/// The sizes of the input and of the filter at `operand`. They have one rank, and the filter has `kernel_shape`.
fn input_and_filter(
    cx: &mut NodeContext<'_>,
    operand: usize,
    layouts: [Layout; 2],
) -> Result<[Arc<[Dim]>; 2], ShapeError> {
    let stated_axes = list_attr(cx, "kernel_shape")?.len();
    let rank = match [0, operand].into_iter().find(|&at| cx.operand(at).dims().is_some()) {
        Some(known) => dims_of_rank_at_least(cx, known, 3)?.len(),
        None if stated_axes > 0 => stated_axes + 2,
        None => return Err(ShapeError::NotYetKnown),
    };
    let input = layouts[0].read(cx.operand_of_rank(0, rank)?);
    let filter = layouts[1].read(cx.operand_of_rank(operand, rank).about("the filter must have the input's rank")?);
    if stated_axes > 0 {
        for (&stated, size) in per_axis(cx, "kernel_shape", rank - 2, 1)?.iter().zip(&filter[2..]) {
            cx.require_equal(&stated.into(), size).about("`kernel_shape` and the filter")?;
        }
    }
    Ok([input, filter])
}

/// The result's sizes for a convolution with its filter, and perhaps a bias, at these operands.
pub(crate) fn convolve(
    cx: &mut NodeContext<'_>,
    filter: usize,
    bias: Option<usize>,
    layouts: [Layout; 2],
    adjust: impl Fn(Window) -> Window,
) -> Result<ImageDims, ShapeError> {
    let [input, filter] = input_and_filter(cx, filter, layouts)?;
    let groups = Dim::from(cx.positive_attr("group")?);
    cx.require_equal(&input[1], &(&filter[1] * &groups)).about("the channels of the input and of the filter")?;
    if groups != 1 {
        cx.div_exact(&filter[0], &groups).about("the filters and their groups")?;
    }
    if let Some(bias) = bias {
        expect(cx, bias, "the bias", &filter[..1])?;
    }
    let windows = Windows::of(cx, input.len() - 2)?;
    let mut dims: ImageDims = smallvec![input[0].clone(), filter[0].clone()];
    for (axis, (size, kernel)) in input[2..].iter().zip(&filter[2..]).enumerate() {
        if kernel.is_symbolic() {
            // Some convolutions run with an empty filter.
            cx.assume_positive(kernel)?;
        }
        dims.push(adjust(windows.on(axis, kernel)).slide(cx, size)?);
    }
    Ok(layouts[0].arrange(dims))
}

pub(super) fn conv(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let dims = convolve(cx, 1, Some(2), STANDARD, identity)?;
    cx.set_shape(0, &*dims)
}

pub(super) fn conv_integer(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let dims = convolve(cx, 1, None, STANDARD, identity)?;
    cx.set_shape(0, &*dims)
}

pub(super) fn q_linear_conv(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let dims = convolve(cx, 3, Some(8), STANDARD, identity)?;
    cx.set_shape(0, &*dims)
}

pub(super) fn deform_conv(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    // Execution counts these windows as it does a pool's.
    let dims = convolve(cx, 1, Some(3), STANDARD, |window| window.rounding(Rounding::TowardZero).may_be_empty())?;
    let (input, filter, groups) = (cx.dims(0)?, cx.dims(1)?, Dim::from(cx.positive_attr("offset_group")?));
    cx.div_exact(&input[1], &groups).about("the input channels and their offset groups")?;
    let samples = groups * filter[2..].iter().product::<Dim>();
    let mut for_each_window = dims.clone();
    for_each_window[1] = &samples * Dim::from(dims.len() - 2);
    expect(cx, 2, "the offsets", &for_each_window)?;
    for_each_window[1] = samples;
    expect(cx, 4, "the mask", &for_each_window)?;
    cx.set_shape(0, &*dims)
}

pub(super) fn conv_transpose(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    conv_transpose_of(cx, 2, None)
}

/// A ConvTranspose that has its bias at this operand, and perhaps its `pads` at another.
pub(crate) fn conv_transpose_of(cx: &mut NodeContext<'_>, bias: usize, pads: Option<usize>) -> Result<(), ShapeError> {
    let [input, filter] = input_and_filter(cx, 1, STANDARD)?;
    let (groups, axes) = (Dim::from(cx.positive_attr("group")?), input.len() - 2);
    let channels = cx.require_equal(&input[1], &filter[0]).about("the channels of the input and of the filter")?;
    cx.div_exact(&channels, &groups).about("the input channels and their groups")?;
    let mut dims: ImageDims = smallvec![input[0].clone(), &filter[1] * groups];
    expect(cx, bias, "the bias", &dims[1..])?;
    let pads = pads
        .map(|pads| expect(cx, pads, "`pads`", &[(2 * axes).into()]).and_then(|()| vector(cx, pads)))
        .transpose()?;

    let (windows, extra) = (Windows::of(cx, axes)?, per_axis(cx, "output_padding", axes, 0)?);
    // Some exporters put the batch and the channels into `output_shape` too.
    let skipped = if list_attr(cx, "output_shape")?.len() == input.len() { 2 } else { 0 };
    let stated = per_axis(cx, "output_shape", skipped + axes, 0)?;
    for (axis, (count, kernel)) in input[2..].iter().zip(&filter[2..]).enumerate() {
        let (window, stride) = (windows.explicit(axis, kernel), windows.strides[axis]);
        cx.require_at_most(&extra[axis].into(), stride.max(windows.dilations[axis]) - 1)
            .about("`output_padding` must be less than the stride or the dilation")?;
        let (last_start, reach) = ((count - 1) * stride, window.extent(cx)? + extra[axis]);
        let size = match stated[skipped + axis] {
            // Padding only ever trims, so a window narrower than its stride leaves the last stride short.
            0 if windows.is_same => last_start + reach.min(stride),
            0 => {
                window.spread(cx, count)? + extra[axis]
                    - pads.as_ref().map_or(Dim::ZERO, |pads| &pads[axis] + &pads[axes + axis])
            }
            stated => {
                cx.require_at_most(&stated.into(), last_start + reach + (stride - 1))
                    .about("`output_shape` has room for more windows than the input has")?;
                stated.into()
            }
        };
        cx.require_at_least(&size, 1).about("the result's size after padding")?;
        dims.push(size);
    }
    cx.set_shape(0, &*dims)
}

pub(super) fn causal_conv_with_state(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [batch, channels, _] = cx.operand_dims(0)?;
    let [.., kernel] = cx.operand_dims::<3>(1)?;
    expect(cx, 1, "the filter", &[channels.clone(), Dim::ONE, kernel.clone()])?;
    expect(cx, 2, "the bias", std::slice::from_ref(&channels))?;
    let window = Window::new(kernel).dilation(cx.attr::<Option<i64>>("dilation")?.unwrap_or(1));
    let state = [batch, channels, window.extent(cx)? - 1];
    expect(cx, 3, "the past state", &state)?;
    cx.same_shape(0, 0)?;
    cx.set_shape(1, state)
}

pub(super) fn col2im(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [batch, cells, blocks] = cx.operand_dims(0)?;
    let image = vector(cx, 1)?;
    expect(cx, 2, "the block's shape", &[image.len().into()])?;
    let (block, windows) = (vector(cx, 2)?, Windows::of(cx, image.len())?);
    let mut count = Dim::ONE;
    for (axis, (size, block)) in image.iter().zip(&*block).enumerate() {
        count *= windows.on(axis, block).slide(cx, size)?;
    }
    cx.require_equal(&blocks, &count).about("the blocks given and those in the image")?;
    let channels = cx.div_exact(&cells, &block.iter().product()).about("the columns and the block's cells")?;
    cx.set_shape(0, [batch, channels].into_iter().chain(image.iter().cloned()).collect::<Vec<_>>())
}
