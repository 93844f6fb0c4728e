//! Operators that resample images.

use ir_core::{AttrKind, Dim, OpDecl};
use shape_infer::{About, NodeContext, RuleTable, ShapeError};

use super::declare::{Declare, operator};
use super::layout::Layout;
use super::relation::{Outcome, keeping_dtype, scaled, with_dtype_from, wrong_length};
use super::window::SPATIAL_AXES;

/// The attribute that scales each spatial axis.
const SCALES: [(u8, &str); 3] = [(b'D', "scale_d"), (b'H', "scale_h"), (b'W', "scale_w")];

pub(super) fn add(mut table: RuleTable) -> RuleTable {
    for spatial in SPATIAL_AXES {
        let decl = declare_resize(operator(&format!("image.resize{}d", spatial.len()), 1), spatial);
        table = table.op(decl, with_dtype_from("out_dtype", move |cx: &mut NodeContext<'_>| resize(cx, spatial)));
    }
    let upsampling = |name, layout| {
        let decl = operator(name, 1).with("layout", layout).with("method", "nearest_neighbor");
        decl.attr("scale_h", AttrKind::Float).attr("scale_w", AttrKind::Float)
    };
    let upsampling2d = upsampling("nn.upsampling", "NCHW").with("align_corners", false);
    let upsampling3d = upsampling("nn.upsampling3d", "NCDHW").attr("scale_d", AttrKind::Float);
    let upsampling3d = upsampling3d.with("coordinate_transformation_mode", "half_pixel");
    let sampling = operator("image.grid_sample", 2).with("layout", "NCHW").with("method", "bilinear");
    table
        .op(upsampling2d, keeping_dtype(|cx: &mut NodeContext<'_>| upsample(cx, "HW")))
        .op(upsampling3d, keeping_dtype(|cx: &mut NodeContext<'_>| upsample(cx, "DHW")))
        .op(sampling.with("padding_mode", "zeros").with("align_corners", true), keeping_dtype(grid_sample))
        .op(operator("image.affine_grid", 1).attr("target_shape", AttrKind::DIMS), keeping_dtype(affine_grid))
}

/// Adds the attributes of an operator that resizes these axes.
pub(super) fn declare_resize(decl: OpDecl, spatial: &str) -> OpDecl {
    decl.with("layout", format!("NC{spatial}"))
        .with("method", "linear")
        .optional_attr("size", AttrKind::DIMS)
        .optional_attr("roi", AttrKind::FLOATS)
        .with("coordinate_transformation_mode", "half_pixel")
        .with("rounding_method", "round")
        .with("cubic_alpha", -0.5)
        .with("cubic_exclude", 0)
        .with("extrapolation_value", 0.0)
        .with_dtype("out_dtype")
}

fn upsample(cx: &mut NodeContext<'_>, spatial: &str) -> Outcome<Vec<Dim>> {
    let layout = Layout::arranging(cx, "layout", &["NC", spatial])?;
    let data = layout.view(cx, 0)?;
    layout.shape(|letter| match SCALES.iter().find(|(scaled, _)| *scaled == letter) {
        Some((_, name)) => rounded_product(cx, &data.size(letter), name),
        None => Ok(data.size(letter)),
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

/// The letter of each spatial axis, with its size in the named attribute.
pub(super) fn image_size(cx: &NodeContext<'_>, name: &str, spatial: &str) -> Outcome<Vec<(u8, Dim)>> {
    let sizes: Vec<Dim> = cx.attr(name)?;
    if sizes.len() != spatial.len() {
        return Err(wrong_length(name, spatial.len(), sizes.len()));
    }
    Ok(spatial.bytes().zip(sizes).collect())
}

fn resize(cx: &mut NodeContext<'_>, spatial: &str) -> Outcome<Vec<Dim>> {
    let sizes = image_size(cx, "size", spatial)?;
    Layout::arranging(cx, "layout", &["NC", spatial])?.view(cx, 0)?.resized(&sizes)
}

/// The grid has the batch, the coordinates and then the spatial axes of the result, whatever the data's layout.
fn grid_sample(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let spatial = if cx.attr::<&str>("layout")?.contains('D') { "DHW" } else { "HW" };
    let layout = Layout::arranging(cx, "layout", &["NC", spatial])?;
    let (data, grid) = (layout.view(cx, 0)?, cx.operand_of_rank(1, 2 + spatial.len())?);
    data.resized(&spatial.bytes().zip(grid[2..].iter().cloned()).collect::<Vec<_>>())
}

/// Gives a grid for `image.grid_sample` from each matrix of a batch.
fn affine_grid(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    cx.require_shape(0, [Dim::unknown(), 2.into(), 3.into()]).about("the matrices")?;
    let ([batch, coordinates, _], sizes) = (cx.operand_dims(0)?, image_size(cx, "target_shape", "HW")?);
    Ok([batch, coordinates].into_iter().chain(sizes.into_iter().map(|(_, size)| size)).collect())
}
