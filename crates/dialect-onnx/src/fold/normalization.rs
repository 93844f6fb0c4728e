//! Softmax and the normalisations. Statistics are kept in `f64`, so each result is rounded once.

use ir_core::{DType, Tensor};
use ir_eval::{Evaluator, mean, sizes};
use shape_infer::FoldContext;

use super::Fold;
use super::operands::{axis, data, dtype, flag, float, opset};
use super::reduction::{are_finite, sum};

pub(super) const FOLDS: &[(&str, Fold)] = &[
    ("BatchNormalization", batch),
    ("GroupNormalization", |cx| by_groups(cx, cx.attr("num_groups").filter(|_| opset(cx) >= 21)?)),
    ("InstanceNormalization", |cx| by_groups(cx, *data(cx)?.1.get(1)?)),
    ("LogSoftmax", |cx| along_softmax_axis(cx, Evaluator::log_softmax)),
    ("LpNormalization", lp),
    ("RMSNormalization", root_mean_square),
    ("Softmax", |cx| along_softmax_axis(cx, Evaluator::softmax)),
];

/// Applies `function` along `axis`. Before opset 13, that axis and all later ones count as one.
pub(super) fn along_softmax_axis(
    cx: &FoldContext<'_>,
    function: fn(&Evaluator, &Tensor, usize) -> Option<Tensor>,
) -> Option<Tensor> {
    let ((x, from), eval) = (data(cx)?, cx.eval());
    let axis = axis(cx, from.len())?;
    if opset(cx) >= 13 {
        return function(eval, x, axis);
    }
    let matrix = eval.reshape(x, &[sizes::count(&from[..axis])?, sizes::count(&from[axis..])?])?;
    eval.reshape(&function(eval, &matrix, 1)?, &from)
}

/// A number for each lane along `axes`. A lane that is empty or not finite has none.
fn statistic(cx: &FoldContext<'_>, x: &Tensor, axes: &[usize], of: &dyn Fn(&[f64]) -> f64) -> Option<Tensor> {
    cx.scratch().reduce(x, axes, DType::F64, &|lane| (!lane.is_empty() && are_finite(lane)).then(|| of(lane)))
}

/// The mean of each lane, and the reciprocal of its standard deviation.
fn moments(cx: &FoldContext<'_>, x: &Tensor, axes: &[usize]) -> Option<[Tensor; 2]> {
    let epsilon = float(cx, "epsilon")?;
    let inverse_deviation = |lane: &[f64]| {
        let center = mean(lane);
        inverse_root_mean(lane, |x| (x - center).powi(2), epsilon)
    };
    Some([statistic(cx, x, axes, &mean)?, statistic(cx, x, axes, &inverse_deviation)?])
}

fn inverse_root_mean(lane: &[f64], square: impl Fn(f64) -> f64, epsilon: f64) -> f64 {
    (sum(lane, square) / lane.len() as f64 + epsilon).sqrt().recip()
}

/// `(x - center) * factor * scale + shift`, if that is finite and has the sizes of `x`.
fn affine(cx: &FoldContext<'_>, operands: [&Tensor; 5], dtype: DType) -> Option<Tensor> {
    let result = cx.eval().map(operands, dtype, |[x, center, factor, scale, shift]: [f64; 5]| {
        Some((x - center) * factor * scale + shift).filter(|result| result.is_finite())
    });
    result.filter(|result| result.shape() == operands[0].shape())
}

/// An operand with an element for each channel.
fn per_channel<'a>(cx: &FoldContext<'a>, operand: usize) -> Option<&'a Tensor> {
    let channels = *data(cx)?.1.get(1)?;
    cx.operand(operand).filter(|vector| vector.sizes() == Some(vec![channels]))
}

fn batch(cx: &FoldContext<'_>) -> Option<Tensor> {
    let ((x, from), epsilon, eval) = (data(cx)?, float(cx, "epsilon")?, cx.scratch());
    let is_training = flag(cx, "training_mode")? || cx.attr("is_test") == Some(0_i64);
    if is_training || cx.attr("spatial").is_some_and(|spatial: i64| spatial != 1) {
        return None;
    }
    let [scale, shift, center, variance] = [1, 2, 3, 4].map(|at| eval.along_axis(per_channel(cx, at)?, 1, from.len()));
    let factor =
        eval.map([&variance?], DType::F64, |[variance]: [f64; 1]| Some((variance + epsilon).sqrt().recip()))?;
    affine(cx, [x, &center?, &factor, &scale?, &shift?], x.dtype())
}

fn by_groups(cx: &FoldContext<'_>, groups: usize) -> Option<Tensor> {
    let ((x, from), eval) = (data(cx).filter(|(_, from)| from.len() >= 3)?, cx.eval());
    let members = from[1].checked_div(groups)?;
    let grouped = eval.reshape(x, &[from[0], groups, members, sizes::count(&from[2..])?])?;
    let [scale, shift] = [1, 2].map(|at| eval.reshape(per_channel(cx, at)?, &[groups, members, 1]));
    let [center, factor] = moments(cx, &grouped, &[2, 3])?;
    eval.reshape(&affine(cx, [&grouped, &center, &factor, &scale?, &shift?], x.dtype())?, &from)
}

/// The first operand, and its axes from `axis` on.
fn trailing_axes<'a>(cx: &FoldContext<'a>) -> Option<(&'a Tensor, Vec<usize>)> {
    let (x, from) = data(cx)?;
    Some((x, (axis(cx, from.len())?..from.len()).collect()))
}

pub(super) fn layer(cx: &FoldContext<'_>) -> Option<Vec<Tensor>> {
    let ((x, axes), zero) = (trailing_axes(cx)?, Tensor::scalar(0.0));
    let [center, factor] = moments(cx, x, &axes)?;
    let result = affine(cx, [x, &center, &factor, cx.operand(1)?, cx.operand(2).unwrap_or(&zero)], x.dtype());
    let stashed = [center, factor].into_iter().map(|statistic| cx.eval().cast(&statistic, dtype(cx, "stash_type")?));
    std::iter::once(result).chain(stashed).take(cx.node().results().len()).collect()
}

fn root_mean_square(cx: &FoldContext<'_>) -> Option<Tensor> {
    let ((x, axes), scale, epsilon) = (trailing_axes(cx)?, cx.operand(1)?, float(cx, "epsilon")?);
    let factor = statistic(cx, x, &axes, &|lane| inverse_root_mean(lane, |x| x * x, epsilon))?;
    let zero = Tensor::scalar(0.0);
    affine(cx, [x, &zero, &factor, scale, &zero], scale.dtype())
}

fn lp(cx: &FoldContext<'_>) -> Option<Tensor> {
    let ((x, from), p) = (data(cx)?, cx.attr::<i64>("p").filter(|p| matches!(p, 1 | 2))?);
    let norm = |lane: &[f64]| if p == 1 { sum(lane, f64::abs) } else { sum(lane, |x| x * x).sqrt() };
    let norms = statistic(cx, x, &[axis(cx, from.len())?], &norm)?;
    cx.eval().map([x, &norms], x.dtype(), |[x, norm]: [f64; 2]| Some(if norm == 0.0 { 0.0 } else { x / norm }))
}
