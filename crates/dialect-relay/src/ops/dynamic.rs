//! The `dyn` operators that take as an argument what their static form has as an attribute.
//!
//! TVM gives a `?` for each size that the argument decides. Here the size is exact if the argument's elements are
//! known. `dyn.reshape`, `dyn.broadcast_to` and `dyn.strided_slice` stand beside their static forms.

use ir_core::{AttrKind, Dim};
use shape_infer::{About, NodeContext, RuleTable, ShapeError, common};

use super::declare::{Declare, PAIRS, operator};
use super::layout::Layout;
use super::reduction::{declare_top_k, top_k};
use super::relation::{Outcome, axis_values, keeping_dtype, require_scalar, state, with_dtype_from};
use super::reshaping::{in_order, tiled, with_new_axes};
use super::vision::declare_resize;

pub(super) fn add(table: RuleTable) -> RuleTable {
    let shaped = |name, arguments| operator(name, arguments).optional_attr("shape", AttrKind::DIMS).with_dtype("dtype");
    let padding = operator("dyn.nn.pad", 3).optional_attr("pad_width", PAIRS).with("pad_mode", "constant");
    let encoding = operator("dyn.one_hot", 4).with("depth", 1).with("axis", -1).with_dtype("dtype");
    let upsampling = operator("dyn.nn.upsampling", 3).with("scale_h", 1.0).with("scale_w", 1.0).with("layout", "NCHW");
    let upsampling = upsampling.with("method", "nearest_neighbor").with("align_corners", false);
    let given_shape = |cx: &mut NodeContext<'_>| axis_values(cx, 0);
    table
        .op(shaped("dyn.zeros", 1), move |cx| given_shape_and_dtype(cx, given_shape))
        .op(shaped("dyn.ones", 1), move |cx| given_shape_and_dtype(cx, given_shape))
        .op(shaped("dyn.full", 2), with_dtype_from("dtype", full))
        .op(encoding, |cx| given_shape_and_dtype(cx, one_hot))
        .op(operator("dyn.tile", 2).optional_attr("reps", AttrKind::INTS), keeping_dtype(tile))
        .op(operator("dyn.expand_dims", 2).with("num_newaxis", 1), in_order(expand_dims))
        .op(operator("dyn.squeeze", 2).optional_attr("axis", AttrKind::INTS), in_order(squeeze))
        .op(declare_top_k(operator("dyn.topk", 2).optional_attr("k", AttrKind::Int)), |cx| top_k(cx, constant(cx, 1)))
        .op(padding, keeping_dtype(pad))
        .op(declare_resize(operator("dyn.image.resize2d", 3), "HW"), with_dtype_from("out_dtype", resize))
        .op(upsampling, keeping_dtype(|cx: &mut NodeContext<'_>| with_image_size(cx, &[])))
}

/// The result has this shape, and the element type that `dtype` names.
fn given_shape_and_dtype(cx: &mut NodeContext<'_>, shape: fn(&mut NodeContext<'_>) -> Outcome<Vec<Dim>>) -> Outcome {
    let dims = shape(cx);
    state(cx, cx.attr("dtype")?, dims)
}

/// One element of an integer argument, which may be unknown.
fn element(cx: &NodeContext<'_>, operand: usize, index: usize) -> Dim {
    cx.ints(operand).and_then(|elements| elements.get(index).cloned()).unwrap_or(Dim::unknown())
}

fn constant(cx: &NodeContext<'_>, operand: usize) -> Option<i64> {
    element(cx, operand, 0).as_constant()
}

fn full(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    require_scalar(cx, 0, "the fill value")?;
    axis_values(cx, 1)
}

fn one_hot(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    common::insert_axis(&cx.dims(0)?, cx.attr("axis")?, element(cx, 3, 0))
}

fn tile(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let counts = axis_values(cx, 1)?;
    tiled(&cx.dims(0)?, &counts, |size, count| Ok(size * count))
}

fn expand_dims(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    require_scalar(cx, 1, "the axis")?;
    match constant(cx, 1) {
        Some(axis) => with_new_axes(cx, axis),
        None => Ok(vec![Dim::unknown(); with_new_axes(cx, 0)?.len()]),
    }
}

fn squeeze(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let (axes, dims) = (axis_values(cx, 1)?, cx.dims(0)?);
    let too_many = || ShapeError::invalid(format!("cannot squeeze {} of {} axes", axes.len(), dims.len()));
    let rank = dims.len().checked_sub(axes.len()).ok_or_else(too_many)?;
    match axes.iter().map(Dim::as_constant).collect::<Option<Vec<_>>>() {
        Some(axes) => common::squeeze(cx, &dims, &axes),
        None => Ok(vec![Dim::unknown(); rank]),
    }
}

/// The second argument has a row `[before, after]` for each axis.
fn pad(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let dims = cx.dims(0)?;
    cx.require_shape(1, [dims.len(), 2]).about("the widths")?;
    let padded = |(axis, size)| size + element(cx, 1, 2 * axis) + element(cx, 1, 2 * axis + 1);
    Ok(dims.iter().cloned().enumerate().map(padded).collect())
}

fn resize(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let size = cx.ints(1).unwrap_or_default();
    with_image_size(cx, &size)
}

/// The data's shape with a new height and width, which are unknown unless `size` is the two.
fn with_image_size(cx: &mut NodeContext<'_>, size: &[Dim]) -> Outcome<Vec<Dim>> {
    let [height, width] = <&[Dim; 2]>::try_from(size).cloned().unwrap_or([Dim::unknown(), Dim::unknown()]);
    Layout::arranging(cx, "layout", &["NCHW"])?.view(cx, 0)?.resized(&[(b'H', height), (b'W', width)])
}
