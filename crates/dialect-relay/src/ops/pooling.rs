//! Pooling: over a sliding window, to a given size, or over the whole image.

use ir_core::{AttrKind, Dim, OpDecl};
use shape_infer::common::Rounding;
use shape_infer::{About, NodeContext, RuleTable, ShapeError};

use super::declare::{Declare, operator};
use super::layout::Layout;
use super::relation::{Outcome, keeping_dtype, wrong_length};
use super::window::{PerAxis, SPATIAL_AXES, Windows};

pub(super) fn add(mut table: RuleTable) -> RuleTable {
    for kind in ["avg", "max"] {
        for spatial in SPATIAL_AXES {
            let rank = spatial.len();
            let windowed = declare_windowed_pool(operator(&format!("nn.{kind}_pool{rank}d"), 1), spatial);
            let windowed = if kind == "avg" { windowed.with("count_include_pad", false) } else { windowed };
            let adaptive = declare_pool(operator(&format!("nn.adaptive_{kind}_pool{rank}d"), 1), spatial);
            let adaptive = adaptive.attr_or("output_size", AttrKind::DIMS, Vec::<Dim>::new());
            table = table
                .op(windowed, keeping_dtype(move |cx: &mut NodeContext<'_>| windowed_pool(cx, spatial)))
                .op(adaptive, keeping_dtype(move |cx: &mut NodeContext<'_>| adaptive_pool(cx, spatial)));
        }
        let global = declare_pool(operator(&format!("nn.global_{kind}_pool2d"), 1), "HW");
        table = table.op(global, keeping_dtype(global_pool));
    }
    table
}

/// TVM's relations ignore `out_layout`.
fn declare_pool(decl: OpDecl, spatial: &str) -> OpDecl {
    decl.with("layout", format!("NC{spatial}")).with("out_layout", "")
}

/// Adds the attributes of an operator that slides a window along these axes.
pub(super) fn declare_windowed_pool(decl: OpDecl, spatial: &str) -> OpDecl {
    declare_pool(decl, spatial)
        .attr("pool_size", AttrKind::DIMS)
        .with("strides", vec![1; spatial.len()])
        .with("dilation", vec![1; spatial.len()])
        .with("padding", vec![0; spatial.len()])
        .with("ceil_mode", false)
}

/// The data's shape, with a new size for each spatial axis from its number and its old size.
fn pooled(
    cx: &mut NodeContext<'_>,
    spatial: &str,
    new_size: impl Fn(&mut NodeContext<'_>, usize, &Dim) -> Outcome<Dim>,
) -> Outcome<Vec<Dim>> {
    let layout = Layout::read(cx, "layout")?;
    let mut dims = cx.dims(0)?.to_vec();
    let found = dims.len();
    for (axis, letter) in spatial.bytes().enumerate() {
        let too_few = || ShapeError::Rank { expected: layout.letters().count(), found }.about(layout.to_string());
        let size = dims.get_mut(layout.whole_axis(letter)?).ok_or_else(too_few)?;
        *size = new_size(cx, axis, size)?;
    }
    Ok(dims)
}

pub(super) fn windowed_pool(cx: &mut NodeContext<'_>, spatial: &str) -> Outcome<Vec<Dim>> {
    let (windows, sizes) = (Windows::read(cx, spatial.len())?, PerAxis::read(cx, "pool_size", spatial.len())?);
    let rounding = if cx.attr("ceil_mode")? { Rounding::Ceil } else { Rounding::Floor };
    pooled(cx, spatial, |cx, axis, size| windows.on(axis, sizes.get(axis)?)?.rounding(rounding).slide(cx, size))
}

fn adaptive_pool(cx: &mut NodeContext<'_>, spatial: &str) -> Outcome<Vec<Dim>> {
    let sizes = cx.attr::<Option<Vec<Dim>>>("output_size")?.unwrap_or_default();
    if sizes.len() > 1 && sizes.len() != spatial.len() {
        return Err(wrong_length("output_size", spatial.len(), sizes.len()));
    }
    // One size serves every axis, and none leaves them as they are.
    pooled(cx, spatial, |_, axis, size| Ok(sizes.get(axis).or(sizes.first()).unwrap_or(size).clone()))
}

fn global_pool(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    pooled(cx, "HW", |_, _, _| Ok(Dim::ONE))
}
