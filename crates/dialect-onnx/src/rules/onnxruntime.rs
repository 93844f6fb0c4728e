//! The operators that onnxruntime adds to the default domain: old experimental ones, and TensorRT's plug-ins.
//!
//! It also runs three standard operators before their first opset. Those share the standard ones' rules.

use ir_core::Dim;
use shape_infer::{About, NodeContext, ShapeError};

use super::Rule;
use super::attributes::list_attr;
use super::nn::normalization::layer_normalization;
use super::nn::windows::per_axis;
use super::operands::{dims_of_rank_at_least, same_shape};
use super::tensor::cut::slice;

pub(super) const RULES: &[(&str, Rule)] = &[
    ("Affine", same_shape),
    ("Crop", crop),
    ("DisentangledAttention_TRT", same_shape),
    ("DynamicSlice", slice),
    ("EfficientNMS_TRT", efficient_nms),
    ("ImageScaler", image_scaler),
    ("MemcpyFromHost", |cx| cx.same_type(0, 0)),
    ("MemcpyToHost", |cx| cx.same_type(0, 0)),
    ("MultilevelCropAndResize_TRT", pyramid_roi_align),
    ("ParametricSoftplus", same_shape),
    ("PyramidROIAlign_TRT", pyramid_roi_align),
    ("Scale", same_shape),
    ("ScaledTanh", same_shape),
    ("SimplifiedLayerNormalization", layer_normalization),
];

fn crop(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [batch, channels, height, width] = cx.operand_dims(0)?;
    // Left, top, right and bottom.
    let border = per_axis(cx, "border", 4, 0)?;
    let extent = if list_attr(cx, "scale")?.is_empty() { None } else { Some(per_axis(cx, "scale", 2, 0)?) };
    let mut dims = vec![batch, channels];
    for (axis, (size, before, after)) in
        [(height, border[1], border[3]), (width, border[0], border[2])].into_iter().enumerate()
    {
        let inside = &size - before - after;
        cx.require_at_least(&inside, 0).about("what is left inside the border")?;
        let kept = extent.as_ref().map_or(inside, |extent| extent[axis].into());
        cx.require_at_most(&kept, size - before).about("`scale` and the image")?;
        dims.push(kept);
    }
    cx.set_shape(0, dims)
}

fn image_scaler(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let dims = dims_of_rank_at_least(cx, 0, 4)?;
    cx.set_shape(0, &dims[..4])?;
    match list_attr(cx, "bias")?.len() {
        0 => Ok(()),
        biases => cx.require_equal(&dims[1], &biases.into()).about("the channels and `bias`").map(drop),
    }
}

fn efficient_nms(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let batch = dims_of_rank_at_least(cx, 0, 3)?[0].clone();
    let boxes = Dim::from(cx.positive_attr("max_output_boxes")?);
    cx.set_shape(0, [&batch, &Dim::ONE])?;
    cx.set_shape(1, [&batch, &boxes, &4.into()])?;
    (2..4).try_for_each(|result| cx.set_shape(result, [&batch, &boxes]))
}

fn pyramid_roi_align(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [batch, boxes, _] = cx.operand_dims(0)?;
    let [_, channels, _, _] = cx.operand_dims(1)?;
    let side = Dim::from(cx.positive_attr("pooled_size")?);
    cx.set_shape(0, [batch, boxes, channels, side.clone(), side])
}
