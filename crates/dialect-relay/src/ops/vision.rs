//! Operators that resample images, and those that filter detected boxes.

use ir_core::{AttrKind, DType, Dim, Type};
use shape_infer::{NodeContext, RuleTable, ShapeError};

use super::declare::{Declare, operator};
use super::layout::Layout;
use super::relation::{Outcome, keeping_dtype, scaled, with_dtype_from, wrong_length};

pub(super) fn add(table: RuleTable) -> RuleTable {
    let image = |name, arguments, method| operator(name, arguments).with("layout", "NCHW").with("method", method);
    let upsampling = image("nn.upsampling", 1, "nearest_neighbor")
        .attr("scale_h", AttrKind::Float)
        .attr("scale_w", AttrKind::Float)
        .with("align_corners", false);
    let resizing = image("image.resize2d", 1, "linear")
        .optional_attr("size", AttrKind::DIMS)
        .optional_attr("roi", AttrKind::FLOATS)
        .with("coordinate_transformation_mode", "half_pixel")
        .with("rounding_method", "round")
        .with("cubic_alpha", -0.5)
        .with("cubic_exclude", 0)
        .with("extrapolation_value", 0.0)
        .with_dtype("out_dtype");
    let cropping = image("image.crop_and_resize", 3, "bilinear")
        .optional_attr("crop_size", AttrKind::DIMS)
        .with("extrapolation_value", 0.0)
        .with_dtype("out_dtype");
    let sampling = image("image.grid_sample", 2, "bilinear").with("padding_mode", "zeros").with("align_corners", true);
    let aligning = operator("vision.roi_align", 2)
        .attr("pooled_size", AttrKind::DIMS)
        .attr("spatial_scale", AttrKind::Float)
        .with("sample_ratio", -1)
        .with("layout", "NCHW")
        .with("mode", "avg");
    let boxes = |name, arguments| operator(name, arguments).with("id_index", 0).with("score_index", 1);
    let suppression = boxes("vision.non_max_suppression", 5)
        .with("force_suppress", false)
        .with("top_k", -1)
        .with("coord_start", 2)
        .with("return_indices", true)
        .with("invalid_to_bottom", false);
    table
        .op(upsampling, keeping_dtype(upsample))
        .op(resizing, with_dtype_from("out_dtype", resize))
        .op(cropping, with_dtype_from("out_dtype", |cx: &mut NodeContext<'_>| regions(cx, "crop_size")))
        .op(aligning, keeping_dtype(|cx: &mut NodeContext<'_>| regions(cx, "pooled_size")))
        .op(sampling, keeping_dtype(grid_sample))
        .op(boxes("vision.get_valid_counts", 2).optional_attr("score_threshold", AttrKind::Any), valid_counts)
        .op(suppression, non_max_suppression)
}

fn upsample(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let layout = Layout::arranging(cx, "layout", &["NCHW"])?;
    let data = layout.view(cx, 0)?;
    layout.shape(|letter| match letter {
        b'H' => rounded_product(cx, &data.size(letter), "scale_h"),
        b'W' => rounded_product(cx, &data.size(letter), "scale_w"),
        _ => Ok(data.size(letter)),
    })
}

/// A size times the scale in the named attribute, rounded to the nearest integer and on a tie to the even one.
fn rounded_product(cx: &NodeContext<'_>, size: &Dim, name: &str) -> Outcome<Dim> {
    const DENOMINATORS: [i64; 5] = [1, 2, 4, 8, 16];
    let scale: f64 = cx.attr(name)?;
    let product = size.as_constant().map(|size| (size as f64 * scale).round_ties_even());
    if scale.is_nan() || scale <= 0.0 || product.unwrap_or(0.0).max(scale) >= i64::MAX as f64 {
        return Err(ShapeError::invalid(format!("`{name}` cannot be {scale:?}")));
    }
    if let Some(product) = product {
        return Ok((product as i64).into());
    }
    // Only a scale that is a short binary fraction multiplies without a rounding error.
    let Some(denominator) = DENOMINATORS.into_iter().find(|&part| (scale * part as f64).fract() == 0.0) else {
        return Ok(Dim::unknown());
    };
    let numerator = scaled(size, [(scale * denominator as f64) as i64])?;
    if denominator == 1 {
        return Ok(numerator);
    }
    let is_odd = &numerator / denominator % 2;
    Ok((numerator + (denominator / 2 - 1) + is_odd) / denominator)
}

/// The height and the width in the named attribute.
fn image_size(cx: &NodeContext<'_>, name: &str) -> Outcome<[Dim; 2]> {
    cx.attr::<Vec<Dim>>(name)?.try_into().map_err(|sizes: Vec<Dim>| wrong_length(name, 2, sizes.len()))
}

fn resize(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let [height, width] = image_size(cx, "size")?;
    Layout::arranging(cx, "layout", &["NCHW"])?.view(cx, 0)?.resized(&[(b'H', height), (b'W', width)])
}

/// One image of the named size for each row of the second argument.
fn regions(cx: &mut NodeContext<'_>, size_name: &str) -> Outcome<Vec<Dim>> {
    let ([height, width], [count, _]) = (image_size(cx, size_name)?, cx.operand_dims(1)?);
    Layout::arranging(cx, "layout", &["NCHW"])?.view(cx, 0)?.resized(&[(b'N', count), (b'H', height), (b'W', width)])
}

/// The grid has the batch, the coordinates and then the spatial axes of the result, whatever the data's layout.
fn grid_sample(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let spatial = if cx.attr::<&str>("layout")?.contains('D') { "DHW" } else { "HW" };
    let layout = Layout::arranging(cx, "layout", &["NC", spatial])?;
    let (data, grid) = (layout.view(cx, 0)?, cx.operand_of_rank(1, 2 + spatial.len())?);
    data.resized(&spatial.bytes().zip(grid[2..].iter().cloned()).collect::<Vec<_>>())
}

/// Gives the number of valid boxes of each image, the boxes, and their old indices.
fn valid_counts(cx: &mut NodeContext<'_>) -> Outcome {
    let [batch, boxes, _] = cx.operand_dims(0)?;
    let (counts, indices) = (Type::tensor(DType::I32, [&batch]), Type::tensor(DType::I32, [batch, boxes]));
    cx.set_type(0, Type::tuple([counts, cx.operand(0).clone(), indices]))
}

/// Gives either the boxes, or the indices of those that are kept and their number.
fn non_max_suppression(cx: &mut NodeContext<'_>) -> Outcome {
    let ([batch, boxes, _], [_]) = (cx.operand_dims(0)?, cx.operand_dims(1)?);
    if !cx.attr::<bool>("return_indices")? {
        return cx.same_type(0, 0);
    }
    cx.set_type(0, Type::tuple([boxes, Dim::ONE].map(|length| Type::tensor(DType::I32, [batch.clone(), length]))))
}
