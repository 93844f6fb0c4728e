//! Functions of one float, and the activations.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

use ir_core::Tensor;
use shape_infer::FoldContext;

use super::Fold;
use super::operands::{float, opset, zero};

pub(super) const FOLDS: &[(&str, Fold)] = &[
    ("Acos", |cx| function(cx, libm::acos)),
    ("Acosh", |cx| function(cx, libm::acosh)),
    ("Asin", |cx| function(cx, libm::asin)),
    ("Asinh", |cx| function(cx, libm::asinh)),
    ("Atan", |cx| function(cx, libm::atan)),
    ("Atanh", |cx| function(cx, libm::atanh)),
    ("Ceil", |cx| function(cx, f64::ceil)),
    ("Cos", |cx| function(cx, libm::cos)),
    ("Cosh", |cx| function(cx, libm::cosh)),
    ("Erf", |cx| function(cx, libm::erf)),
    ("Exp", |cx| function(cx, libm::exp)),
    ("Expm1", |cx| function(cx, libm::expm1)),
    ("Floor", |cx| function(cx, f64::floor)),
    ("Log", |cx| function(cx, libm::log)),
    ("Log1p", |cx| function(cx, libm::log1p)),
    ("Reciprocal", |cx| function(cx, f64::recip)),
    ("Round", |cx| function(cx, f64::round_ties_even)),
    ("Sin", |cx| function(cx, libm::sin)),
    ("Sinh", |cx| function(cx, libm::sinh)),
    ("Sqrt", |cx| function(cx, f64::sqrt)),
    ("Tan", |cx| function(cx, libm::tan)),
    ("Tanh", |cx| function(cx, libm::tanh)),
    ("Celu", |cx| {
        let alpha = float(cx, "alpha").filter(|&alpha| alpha > 0.0)?;
        activation(cx, &|x| if x > 0.0 { x } else { alpha * libm::expm1(x / alpha) })
    }),
    ("Clip", clip),
    ("Elu", |cx| with_alpha(cx, |x, alpha| if x >= 0.0 { x } else { alpha * libm::expm1(x) })),
    ("Gelu", |cx| match cx.attr("approximate")? {
        "none" => activation(cx, &|x| x * 0.5 * (1.0 + libm::erf(x * FRAC_1_SQRT_2))),
        "tanh" => activation(cx, &|x| x * 0.5 * (1.0 + libm::tanh(FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3))))),
        _ => None,
    }),
    ("HardSigmoid", |cx| {
        let (alpha, beta) = (float(cx, "alpha")?, float(cx, "beta")?);
        activation(cx, &|x| (alpha * x + beta).clamp(0.0, 1.0))
    }),
    ("HardSwish", |cx| activation(cx, &|x| x * (x / 6.0 + 0.5).clamp(0.0, 1.0))),
    ("LeakyRelu", |cx| with_alpha(cx, leaky)),
    ("Mish", |cx| activation(cx, &|x| x * libm::tanh(softplus(x)))),
    ("PRelu", prelu),
    ("Relu", |cx| cx.eval().clamp(cx.operand(0)?, Some(&zero(cx.operand(0)?.dtype())?), None)),
    ("Selu", |cx| {
        let (alpha, gamma) = (float(cx, "alpha")?, float(cx, "gamma")?);
        activation(cx, &|x| gamma * if x > 0.0 { x } else { alpha * libm::expm1(x) })
    }),
    ("Shrink", |cx| {
        let (bias, limit) = (float(cx, "bias")?, float(cx, "lambd").filter(|&limit| limit >= 0.0)?);
        activation(cx, &|x| if x.abs() > limit { x - bias * x.signum() } else { 0.0 })
    }),
    ("Sigmoid", |cx| function(cx, sigmoid)),
    ("Softplus", |cx| activation(cx, &softplus)),
    ("Softsign", |cx| activation(cx, &|x| x / (1.0 + x.abs()))),
    ("Swish", |cx| with_alpha(cx, |x, alpha| x * sigmoid(alpha * x))),
    ("ThresholdedRelu", |cx| with_alpha(cx, |x, alpha| if x > alpha { x } else { 0.0 })),
];

/// A function that is defined for infinities and NaN too.
fn function(cx: &FoldContext<'_>, function: fn(f64) -> f64) -> Option<Tensor> {
    cx.eval().map_floats(cx.operand(0)?, function)
}

/// A function of finite numbers. What it gives for others depends on how a runtime has written the formula.
fn activation(cx: &FoldContext<'_>, function: &dyn Fn(f64) -> f64) -> Option<Tensor> {
    let x = cx.operand(0).filter(|x| x.dtype().is_float())?;
    cx.eval().map([x], x.dtype(), |[x]: [f64; 1]| x.is_finite().then(|| function(x)))
}

fn with_alpha(cx: &FoldContext<'_>, function: fn(f64, f64) -> f64) -> Option<Tensor> {
    let alpha = float(cx, "alpha")?;
    activation(cx, &|x| function(x, alpha))
}

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-x))
}

fn softplus(x: f64) -> f64 {
    x.max(0.0) + libm::log1p(libm::exp(-x.abs()))
}

fn leaky(x: f64, slope: f64) -> f64 {
    if x > 0.0 { x } else { slope * x }
}

fn prelu(cx: &FoldContext<'_>) -> Option<Tensor> {
    let (x, slope) = (cx.operand(0)?, cx.operand(1)?);
    // The first opsets do not say which axis a list of slopes runs along.
    let is_listed = opset(cx) >= 7 || slope.shape() == x.shape();
    let slope = &if is_listed { slope.clone() } else { cx.eval().reshape(slope, &[])? };
    let floats = |[x, slope]: [f64; 2]| (x.is_finite() && slope.is_finite()).then(|| leaky(x, slope));
    cx.eval().map_either([x, slope], floats, |[x, slope]| Some(if x > 0 { x } else { x.wrapping_mul(slope) }))
}

fn clip(cx: &FoldContext<'_>) -> Option<Tensor> {
    let (x, eval) = (cx.operand(0)?, cx.scratch());
    // Bounds that cross are an error while they are attributes. As operands, the upper one wins.
    if float(cx, "min").zip(float(cx, "max")).is_some_and(|(low, high)| low > high) {
        return None;
    }
    let has_infinity = |x: &Tensor| x.floats().is_ok_and(|mut floats| floats.any(f64::is_infinite));
    let bound = |name, operand| match (cx.operand(operand), float(cx, name)) {
        (Some(bound), _) => eval.reshape(bound, &[]).map(Some),
        (None, Some(bound)) => eval.tensor(x.dtype(), &[], &[bound]).map(Some),
        // A bound that is left out is the last finite number by the specification, and none in some runtimes.
        (None, None) if cx.operands().any(has_infinity) => None,
        (None, None) => Some(None),
    };
    cx.eval().clamp(x, bound("min", 1)?.as_ref(), bound("max", 2)?.as_ref())
}
