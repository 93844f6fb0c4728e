//! Resize and Upsample.
//!
//! Execution multiplies a size by its scale in single precision and truncates, so 10 times 0.7 is 7 although
//! that scale is a little under 0.7. A symbolic size follows only scales for which a fraction does the same.

use std::sync::Arc;

use ir_core::{DType, Dim, TensorShape};
use shape_infer::{About, Contents, NodeContext, Real, ShapeError, common};

use crate::rules::attributes::list_attr;
use crate::rules::numbers::precision::{GUARD_BITS, assume_exact, assume_within};
use crate::rules::operands::list;
use crate::rules::opset;

/// A larger one would leave too few bits of single precision for the size.
const LARGEST_NUMERATOR: i32 = 256;

/// The fraction by which multiplying and rounding down does what `scale` does, if there is a simple one.
fn as_fraction(scale: f32) -> Option<(i64, i64)> {
    let exact = f64::from(scale);
    if scale.fract() == 0.0 {
        return (scale < i32::MAX as f32).then_some((scale as i64, 1));
    }
    let (numerator, denominator) = (1..=LARGEST_NUMERATOR)
        .map(|numerator| (f64::from(numerator), (f64::from(numerator) / exact).round()))
        .find(|(numerator, denominator)| (numerator / denominator) as f32 == scale)?;
    // A product that should be whole rounds back up only if the scale is short by under a quarter of an epsilon.
    let shortfall = 1.0 - exact * denominator / numerator;
    (shortfall < f64::from(f32::EPSILON) / 4.0).then_some((numerator as i64, denominator as i64))
}

/// A size after scaling.
fn scaled(cx: &mut NodeContext<'_>, size: &Dim, scale: &Real) -> Result<Dim, ShapeError> {
    // A scale such as `2*h / h` is the same number at every size.
    if let Real::Ratio(above, below) = scale
        && below.is_symbolic()
        && let (above, below) = above.without_common_factors(below)
        && let Some((above, below)) = above.as_constant().zip(below.as_constant())
        && assume_exact(cx, scale, DType::F32)
    {
        return scaled(cx, size, &Real::Constant((above as f32 / below as f32).into()));
    }
    let mut times = |above: &Dim, below: i64| {
        // An axis that is not scaled keeps its origin.
        let product = if *above == 1 { size.clone() } else { size * above };
        let is_exact = assume_exact(cx, &Real::Ratio(product.clone(), below.into()), DType::F32);
        match below {
            _ if !is_exact => Dim::unknown(),
            1 => product,
            _ => product / below,
        }
    };
    let scale = match scale {
        Real::Constant(scale) => *scale as f32,
        Real::Ratio(above, below) => match (above.as_constant(), below.as_constant()) {
            (Some(above), Some(below)) => above as f32 / below as f32,
            (None, Some(below)) if below.count_ones() == 1 => return Ok(times(above, below)),
            _ => return Ok(Dim::unknown()),
        },
        _ => return Ok(Dim::unknown()),
    };
    if !(scale.is_finite() && scale > 0.0) {
        return Err(ShapeError::invalid(format!("a scale is {scale}, but must be a positive number")));
    }
    Ok(match size.as_constant() {
        Some(size) => {
            Some(size as f32 * scale).filter(|&it| it < i64::MAX as f32).map_or(Dim::unknown(), |it| (it as i64).into())
        }
        // Runtimes round a very long axis even so, which a report should say. An edit may follow the specification.
        None if scale == 1.0 => Some(times(&Dim::ONE, 1)).filter(|same| !same.is_unknown()).unwrap_or(size.clone()),
        None => as_fraction(scale).map_or(Dim::unknown(), |(above, below)| times(&above.into(), below)),
    })
}

/// The input's sizes and the positions of the axes to resize, for each of which `operand` has one element.
fn resized_axes(
    cx: &mut NodeContext<'_>,
    operand: usize,
    subject: &'static str,
) -> Result<(Vec<Dim>, Vec<usize>), ShapeError> {
    let listed = cx.attr::<Option<Vec<i64>>>("axes")?.filter(|listed| !listed.is_empty());
    let dims = match cx.dims(0) {
        Err(ShapeError::NotYetKnown) if listed.is_none() => {
            let length = cx.shape(operand)?.element_count();
            let rank = length.as_constant().and_then(|rank| rank.try_into().ok()).ok_or(ShapeError::NotYetKnown)?;
            cx.operand_of_rank(0, rank)?
        }
        dims => dims?,
    };
    let positions = listed.map_or_else(|| Ok((0..dims.len()).collect()), |listed| common::axes(&listed, dims.len()))?;
    // Execution reads them in order, whatever their rank.
    cx.require_equal(&cx.shape(operand)?.element_count(), &positions.len().into()).about(subject)?;
    Ok((dims.to_vec(), positions))
}

fn by_scales(cx: &mut NodeContext<'_>, operand: usize) -> Result<(), ShapeError> {
    let (mut dims, positions) = resized_axes(cx, operand, "there must be one scale for each axis")?;
    let scales = if let Some(Contents::Reals(scales)) = cx.contents(operand) { scales.clone() } else { Arc::default() };
    for (index, position) in positions.into_iter().enumerate() {
        dims[position] = scaled(cx, &dims[position], scales.get(index).unwrap_or(&Real::unknown()))?;
    }
    cx.set_shape(0, dims)
}

fn by_sizes(cx: &mut NodeContext<'_>, operand: usize) -> Result<(), ShapeError> {
    let (mut dims, positions) = resized_axes(cx, operand, "there must be one size for each axis")?;
    let mut sizes = list(cx, operand).unwrap_or_else(|_| vec![Dim::unknown(); positions.len()].into());
    if opset(cx) >= 18 {
        let policies = [("stretch", None), ("not_larger", Some(Fit::Inside)), ("not_smaller", Some(Fit::Around))];
        if let Some(fit) = cx.choice_attr("keep_aspect_ratio_policy", &policies)? {
            // onnxruntime leaves a negative axis as it is here, and the specification does not: neither is certain.
            let is_disputed = list_attr(cx, "axes")?.iter().any(|axis| axis.get() < Some(0_i64));
            let old = |&position: &usize| if is_disputed { Dim::unknown() } else { dims[position].clone() };
            sizes = fit.apply(cx, &positions.iter().map(old).collect::<Vec<_>>(), &sizes);
        }
    }
    for (position, size) in positions.into_iter().zip(&*sizes) {
        dims[position] = size.clone();
    }
    cx.set_shape(0, dims)
}

/// How an image that keeps its aspect ratio meets the sizes asked for.
#[derive(Clone, Copy)]
enum Fit {
    Inside,
    Around,
}

impl Fit {
    /// Scales every size by the least or the greatest of the ratios, and rounds to the nearest.
    fn apply(self, cx: &mut NodeContext<'_>, sizes: &[Dim], targets: &[Dim]) -> Arc<[Dim]> {
        let constant = |size: &Dim| size.as_constant().filter(|&size| size > 0).map(|size| size as f32);
        let ratios = sizes.iter().zip(targets).map(|(size, target)| Some(constant(target)? / constant(size)?));
        // Dividing by a size and multiplying by it again rounds twice.
        let survives = |cx: &mut NodeContext<'_>, target| assume_within(cx, target, f32::MANTISSA_DIGITS - GUARD_BITS);
        let pick = match self {
            Self::Inside => f32::min,
            Self::Around => f32::max,
        };
        match ratios.collect::<Option<Vec<_>>>().and_then(|ratios| ratios.into_iter().reduce(pick)) {
            Some(scale) => {
                sizes.iter().filter_map(constant).map(|size| Dim::from((size * scale).round() as i64)).collect()
            }
            None if matches!((sizes, targets), ([size], [target]) if !size.is_unknown() && survives(cx, target)) => {
                targets.into()
            }
            None => sizes.iter().map(|_| Dim::unknown()).collect(),
        }
    }
}

pub(super) fn resize(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    if opset(cx) < 11 {
        return by_scales(cx, 1);
    }
    // An empty operand stands for an absent one.
    let is_given = |operand| match cx.has_operand(operand) {
        true => Ok(cx.shape(operand)?.element_count().as_constant().map(|count| count > 0)),
        false => Ok::<_, ShapeError>(Some(false)),
    };
    match (is_given(2)?, is_given(3)?) {
        (Some(true), Some(true)) | (Some(false), Some(false)) => {
            Err(ShapeError::invalid("exactly one of `scales` and `sizes` must be given"))
        }
        (Some(true), _) | (_, Some(false)) => by_scales(cx, 2),
        (_, Some(true)) | (Some(false), _) => by_sizes(cx, 3),
        (None, None) => cx.set_shape(0, TensorShape::of_rank(cx.dims(0)?.len())),
    }
}

pub(super) fn upsample(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let scales: Vec<f64> = match opset(cx) {
        ..7 => vec![1.0, 1.0, cx.attr("height_scale")?, cx.attr("width_scale")?],
        7..9 => cx.attr("scales")?,
        9.. => return by_scales(cx, 1),
    };
    let dims = cx.operand_of_rank(0, scales.len()).about("there must be one scale for each axis")?;
    let dims = dims.iter().zip(scales).map(|(size, scale)| scaled(cx, size, &Real::Constant(scale)));
    let shape = dims.collect::<Result<TensorShape, _>>()?;
    cx.set_shape(0, shape)
}
