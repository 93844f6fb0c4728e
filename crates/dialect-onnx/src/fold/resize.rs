//! Resize and Upsample, an axis at a time. Coordinates are computed in single precision, as onnxruntime does.
//!
//! Antialiasing, cropping and keeping the aspect ratio do not fold.

use ir_core::{DType, Tensor};
use ir_eval::sizes;
use shape_infer::FoldContext;

use super::Fold;
use super::operands::{axes_or_first, data, flag, float, ints, naturals, opset};
use super::reduction::are_finite;

pub(super) const FOLDS: &[(&str, Fold)] = &[("Resize", resize), ("Upsample", resize)];

/// What becomes of one axis.
#[derive(Clone, Copy)]
struct Stretch {
    from: usize,
    to: usize,
    scale: f32,
}

fn stretches(cx: &FoldContext<'_>, from: &[usize]) -> Option<Vec<Stretch>> {
    let given = |at| cx.operand(at).filter(|operand| operand.element_count() != Some(0));
    let scales = given(if opset(cx) >= 11 { 2 } else { 1 }).and_then(|scales| Some(scales.floats().ok()?.collect()));
    let axes = axes_or_first(cx, 4, from.len(), from.len())?;
    sizes::listed(&axes, from.len())?;
    let mut stretches: Vec<_> = from.iter().map(|&size| Stretch { from: size, to: size, scale: 1.0 }).collect();
    match (scales.or(cx.attr::<Vec<f64>>("scales")), given(3)) {
        (Some(scales), None) if scales.len() == axes.len() => {
            for (&axis, scale) in axes.iter().zip(scales.into_iter().map(|scale| scale as f32)) {
                (stretches[axis].to, stretches[axis].scale) = ((from[axis] as f32 * scale) as usize, scale);
            }
        }
        (None, Some(sizes)) if sizes.element_count() == Some(axes.len()) => {
            for (&axis, to) in axes.iter().zip(naturals(&ints(sizes)?)?) {
                (stretches[axis].to, stretches[axis].scale) = (to, to as f32 / from[axis] as f32);
            }
        }
        _ => return None,
    }
    // Runtimes differ on whether an axis that is scaled and keeps its size is sampled.
    let is_plain = |it: &Stretch| it.from > 0 && it.to > 0 && (it.from == it.to) == (it.scale == 1.0);
    let may_shrink = cx.node().op().name() == "Resize";
    stretches.iter().all(|it| is_plain(it) && (may_shrink || it.scale >= 1.0)).then_some(stretches)
}

/// Where on the operand's axis each entry of the result lies.
fn coordinates(cx: &FoldContext<'_>, stretch: Stretch) -> Option<Vec<f32>> {
    let (from, to, scale) = (stretch.from as f32, stretch.to as f32, stretch.scale);
    let half_pixel = |at: f32| (at + 0.5) / scale - 0.5;
    let mode = cx.attr::<Option<&str>>("coordinate_transformation_mode")?.unwrap_or("asymmetric");
    let coordinate = |at: f32| match mode {
        "asymmetric" => Some(at / scale),
        "pytorch_half_pixel" | "align_corners" if stretch.to == 1 => Some(0.0),
        "half_pixel" | "pytorch_half_pixel" => Some(half_pixel(at)),
        "align_corners" => Some(at * (from - 1.0) / (to - 1.0)),
        _ => None,
    };
    (0..stretch.to).map(|at| coordinate(at as f32)).collect()
}

fn nearest(cx: &FoldContext<'_>, stretch: Stretch, at: f32) -> Option<usize> {
    let of_early_opsets = if stretch.scale < 1.0 { "ceil" } else { "floor" };
    let (round, edge): (fn(f32) -> f32, f32) = match cx.attr::<Option<&str>>("nearest_mode")?.unwrap_or(of_early_opsets)
    {
        "floor" => (f32::floor, at),
        "ceil" => (f32::ceil, at),
        "round_prefer_floor" => (f32::ceil, at - 0.5),
        "round_prefer_ceil" => (f32::floor, at + 0.5),
        _ => return None,
    };
    // A coordinate that only rounding has kept from an edge may fall on either side of it.
    let distance = (edge - edge.round()).abs();
    (distance == 0.0 || distance > 1e-5).then(|| (round(edge) as usize).min(stretch.from - 1))
}

/// The entries that are blended for the coordinate `at`, each with its weight.
fn taps(cx: &FoldContext<'_>, size: usize, at: f64) -> Option<Vec<(usize, f64)>> {
    let last = (size - 1) as f64;
    if cx.attr("mode") == Some("linear") {
        let at = at.clamp(0.0, last);
        return Some(vec![(at as usize, 1.0 - at.fract()), (at.ceil() as usize, at.fract())]);
    }
    let (a, excludes_outside) = (float(cx, "cubic_coeff_a")?, flag(cx, "exclude_outside")?);
    let cubic = |distance: f64| match distance {
        ..=1.0 => ((a + 2.0) * distance - (a + 3.0)) * distance * distance + 1.0,
        _ => (((distance - 5.0) * distance + 8.0) * distance - 4.0) * a,
    };
    let entries = [-1.0, 0.0, 1.0, 2.0].map(|step| at.floor() + step).into_iter();
    let counted = entries.filter(|entry| !excludes_outside || (0.0..=last).contains(entry));
    let total: f64 = counted.clone().map(|entry| cubic((entry - at).abs())).sum();
    Some(counted.map(|entry| (entry.clamp(0.0, last) as usize, cubic((entry - at).abs()) / total)).collect())
}

fn resize(cx: &FoldContext<'_>) -> Option<Tensor> {
    let ((x, from), scratch) = (data(cx)?, cx.scratch());
    let is_nearest = match cx.attr("mode")? {
        "nearest" => true,
        "linear" | "cubic" if x.dtype().is_float() => false,
        _ => return None,
    };
    let keeps_ratio = cx.attr("keep_aspect_ratio_policy").is_some_and(|policy: &str| policy != "stretch");
    if keeps_ratio || flag(cx, "antialias")? || (flag(cx, "exclude_outside")? && cx.attr("mode") != Some("cubic")) {
        return None;
    }
    let stretches = stretches(cx, &from)?;
    cx.eval().reserve(x.dtype(), &stretches.iter().map(|stretch| stretch.to).collect::<Vec<_>>())?;
    let mut resized = x.clone();
    for (axis, stretch) in stretches.into_iter().enumerate().filter(|(_, stretch)| stretch.from != stretch.to) {
        let coordinates = coordinates(cx, stretch)?.into_iter();
        resized = if is_nearest {
            scratch.take(
                &resized,
                axis,
                &coordinates.map(|at| nearest(cx, stretch, at)).collect::<Option<Vec<_>>>()?,
            )?
        } else {
            let taps: Vec<_> = coordinates.map(|at| taps(cx, stretch.from, at.into())).collect::<Option<_>>()?;
            scratch.map_lanes(&resized, axis, (DType::F64, stretch.to), &|lane: &[f64], results: &mut [f64]| {
                for (result, taps) in results.iter_mut().zip(&taps) {
                    *result = taps.iter().map(|&(entry, weight)| lane[entry] * weight).sum();
                }
                are_finite(lane).then_some(())
            })?
        };
    }
    cx.eval().cast(&resized, x.dtype())
}
