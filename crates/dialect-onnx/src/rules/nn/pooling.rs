//! Pooling and unpooling.

use ir_core::Dim;
use shape_infer::common::Rounding;
use shape_infer::{About, NodeContext, ShapeError};

use super::windows::{ImageDims, Layout, PerAxis, Windows, per_axis};
use crate::rules::attributes::{is_one, list_attr};
use crate::rules::operands::{dims_of_rank_at_least, expect, vector};

/// The input's sizes and `kernel_shape`, which decides its rank.
fn input_and_kernel(cx: &mut NodeContext<'_>, layout: Layout) -> Result<(ImageDims, PerAxis), ShapeError> {
    let axes = list_attr(cx, "kernel_shape")?.len();
    if axes == 0 {
        return Err(ShapeError::Attribute { name: "kernel_shape".into() });
    }
    let input = cx.operand_of_rank(0, axes + 2).about("`kernel_shape` must have one size for each spatial axis")?;
    Ok((layout.read(input).iter().cloned().collect(), per_axis(cx, "kernel_shape", axes, 1)?))
}

/// MaxPool, AveragePool and LpPool.
pub(super) fn pool(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    pool_in(cx, Layout::ChannelsFirst)
}

pub(crate) fn pool_in(cx: &mut NodeContext<'_>, layout: Layout) -> Result<(), ShapeError> {
    let (mut dims, kernel) = input_and_kernel(cx, layout)?;
    let windows = Windows::of(cx, kernel.len())?;
    let rounding = if is_one(cx, "ceil_mode")? { Rounding::CeilInside } else { Rounding::TowardZero };
    for (axis, (size, &kernel)) in dims[2..].iter_mut().zip(&kernel).enumerate() {
        let window = if windows.is_same && windows.dilations[axis] > 1 {
            // onnxruntime pads for the window as it is before dilation.
            let stride = windows.strides[axis];
            *size = (size.div_ceil(stride) - 1) * stride + kernel;
            windows.explicit(axis, kernel)
        } else {
            windows.on(axis, kernel)
        };
        *size = window.rounding(rounding).may_be_empty().slide(cx, size)?;
    }
    let dims = layout.arrange(dims);
    (0..cx.result_count()).try_for_each(|result| cx.set_shape(result, &*dims))
}

pub(super) fn global_pool(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    global_pool_in(cx, Layout::ChannelsFirst)
}

pub(crate) fn global_pool_in(cx: &mut NodeContext<'_>, layout: Layout) -> Result<(), ShapeError> {
    let mut dims: ImageDims = layout.read(dims_of_rank_at_least(cx, 0, 3)?).iter().cloned().collect();
    dims[2..].fill(Dim::ONE);
    cx.set_shape(0, &*layout.arrange(dims))
}

pub(super) fn max_unpool(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (mut dims, kernel) = input_and_kernel(cx, Layout::ChannelsFirst)?;
    expect(cx, 1, "the indices", &dims)?;
    if cx.has_operand(2) {
        expect(cx, 2, "`output_shape`", &[dims.len().into()])?;
        let stated = vector(cx, 2)?;
        for (stated, size) in stated.iter().zip(&dims[..2]) {
            cx.require_equal(stated, size).about("the batch and the channels of `output_shape` and of the input")?;
        }
        return cx.set_shape(0, stated);
    }
    let windows = Windows::of(cx, kernel.len())?;
    for (axis, (size, kernel)) in dims[2..].iter_mut().zip(kernel).enumerate() {
        *size = windows.on(axis, kernel).spread(cx, size)?;
    }
    cx.set_shape(0, &*dims)
}
