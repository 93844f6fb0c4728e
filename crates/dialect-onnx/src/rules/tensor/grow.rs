//! Operators that repeat and pad tensors.

use ir_core::{Constraint, Dim, Limit};
use shape_infer::common::{self, elements};
use shape_infer::{About, Contents, NodeContext, ShapeError};

use crate::rules::operands::{
    constants, list, parameter, require_length, require_scalar, require_vectors, scalar, set_rank, set_tensor,
};
use crate::rules::opset;

pub(super) fn expand(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    require_vectors(cx, [1])?;
    let (from, asked) = (cx.dims(0)?, list(cx, 1)?);
    cx.limits().check(Limit::Rank, asked.len())?;
    for size in &*asked {
        cx.require_at_least(size, 0).about("a size to expand to")?;
    }
    let dims = common::broadcast(cx, &from, &asked)?;
    let contents = elements::expanded(cx.fact(0), &dims);
    set_tensor(cx, dims, contents)
}

/// The first opset in which Tile takes a count for every axis, not one count and its axis.
const TILE_ALL_AXES: u32 = 6;

pub(super) fn tile(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    if opset(cx) < TILE_ALL_AXES {
        let mut dims = cx.dims(0)?.to_vec();
        let Some(axis) = scalar(cx, 2)?.as_constant() else { return set_rank(cx, dims.len()) };
        let axis = common::axis(axis, dims.len())?;
        dims[axis] *= scalar(cx, 1)?;
        return cx.set_shape(0, dims);
    }
    require_vectors(cx, [1])?;
    let Ok(repeats) = list(cx, 1) else { return set_rank(cx, cx.dims(0)?.len()) };
    let from = cx.dims(0).or_else(|_| cx.operand_of_rank(0, repeats.len()))?;
    require_length("repeats", &repeats, from.len()).about("one for each axis")?;
    let dims: Vec<Dim> = from.iter().zip(&*repeats).map(|(size, times)| size * times).collect();
    let contents = elements::tiled(cx.fact(0), &dims);
    set_tensor(cx, dims, contents)
}

/// The positions that an `axes` parameter lists, or all of them if it is left out. `None` if they are not known.
fn chosen_axes(cx: &mut NodeContext<'_>, operand: usize, rank: usize) -> Result<Option<Vec<usize>>, ShapeError> {
    match parameter(cx, "axes", operand) {
        Ok(None) => Ok(Some((0..rank).collect())),
        Ok(Some(axes)) => constants(&axes).map(|axes| common::axes(&axes, rank)).transpose(),
        Err(_) => Ok(None),
    }
}

/// What Pad adds.
#[derive(Clone, Copy, PartialEq)]
enum Filling {
    Constant,
    Reflection,
    Copies,
}

pub(crate) fn pad(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    use Filling::{Constant, Copies, Reflection};
    let mode =
        cx.choice_attr("mode", &[("constant", Constant), ("reflect", Reflection), ("edge", Copies), ("wrap", Copies)])?;
    if mode == Constant {
        require_scalar(cx, 2)?;
    }
    let from = cx.dims(0)?;
    let Some(axes) = chosen_axes(cx, 3, from.len())? else { return set_rank(cx, from.len()) };
    let attribute = if opset(cx) == 1 { "paddings" } else { "pads" };
    let pads = match parameter(cx, attribute, 1) {
        Ok(Some(pads)) => pads,
        _ => vec![Dim::unknown(); 2 * axes.len()].into(),
    };
    require_length("pads", &pads, 2 * axes.len()).about("two for each axis")?;

    let mut dims = from.to_vec();
    for ((&axis, before), after) in axes.iter().zip(&*pads).zip(&pads[axes.len()..]) {
        if *before != 0 || *after != 0 {
            dims[axis] = &from[axis] + (before + after);
            if mode == Reflection {
                require_reflection(cx, &from, axis, [before, after])?;
            }
        }
    }
    let contents = if mode == Constant { padded_list(cx, &pads, &dims) } else { None };
    set_tensor(cx, dims, contents)
}

/// Requires an axis to be long enough to mirror. Execution reflects only once, where NumPy would go on.
fn require_reflection(cx: &mut NodeContext<'_>, dims: &[Dim], axis: usize, pads: [&Dim; 2]) -> Result<(), ShapeError> {
    if dims.contains(&Dim::ZERO) {
        return Ok(());
    }
    let size = &dims[axis] + pads[0].min(0) + pads[1].min(0);
    for pad in pads.into_iter().filter(|pad| !pad.is_unknown() && !size.is_unknown()) {
        let fits = Constraint::at_least(&size, pad + 1).or(Constraint::at_most(pad, 0));
        // Nor is anything reflected into an empty result.
        let fits = fits.or(Constraint::equal(&dims[axis] + pads[0] + pads[1], 0));
        if cx.proves(&fits) != Some(true) {
            // An empty tensor has nothing to reflect, so it is never refused.
            let others = dims.iter().enumerate().filter(|&(at, _)| at != axis).map(|(_, size)| size);
            let fits = elements::unless_empty(cx, fits, others)?;
            cx.require_or(fits, || {
                ShapeError::invalid(format!("cannot reflect {pad} elements of axis {axis}, which has {size}"))
            })?;
        }
    }
    Ok(())
}

/// The contents of a padded list of integers, such as a shape.
fn padded_list(cx: &mut NodeContext<'_>, pads: &[Dim], dims: &[Dim]) -> Option<Contents> {
    let (values, [before, _]) = (cx.ints(0).filter(|_| dims.len() == 1)?, pads) else { return None };
    let before = isize::try_from(before.as_constant()?).ok()?.checked_neg()?;
    let filler = if cx.has_operand(2) { scalar(cx, 2).ok()? } else { Dim::ZERO };
    let element = |at: usize| at.checked_add_signed(before).and_then(|at| values.get(at)).unwrap_or(&filler).clone();
    Some(Contents::Ints((0..elements::count(dims)?).map(element).collect()))
}

pub(super) fn center_crop_pad(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let mut dims = cx.dims(0)?.to_vec();
    let axes = chosen_axes(cx, 2, dims.len())?.unwrap_or_default();
    let sizes = list(cx, 1).unwrap_or_else(|_| vec![Dim::unknown(); axes.len()].into());
    require_length("shape", &sizes, axes.len()).about("one for each axis")?;
    for (axis, size) in axes.into_iter().zip(&*sizes) {
        dims[axis] = size.clone();
    }
    cx.set_shape(0, dims)
}
