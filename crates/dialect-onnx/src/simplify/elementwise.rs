//! Elementwise operations that change nothing, or that undo each other.

use ir_core::{DType, Value};
use ir_rewrite::{Match, Pattern, any, one_of, var};

use super::constants::{scalar, splat};
use super::facts::{Facts, fusible, operator};
use super::views::view;
use super::{Rules, any_of, fusion, onnx, rule};

/// Operators that work on each element of their first operand alone.
#[rustfmt::skip]
pub(super) const UNARY: &[&str] = &[
    "Abs", "Cast", "Ceil", "Clip", "Cos", "Elu", "Erf", "Exp", "Floor", "Gelu", "HardSigmoid", "HardSwish", "LeakyRelu",
    "Log", "Mish", "Neg", "Not", "Reciprocal", "Relu", "Round", "Selu", "Sigmoid", "Sign", "Sin", "Softplus", "Sqrt",
    "Tanh",
];

/// Operators that broadcast all their operands against each other.
#[rustfmt::skip]
pub(super) const BROADCASTING: &[&str] = &[
    "Add", "And", "Div", "Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Max", "Min", "Mod", "Mul", "Or",
    "Pow", "Sub", "Where", "Xor",
];

pub(super) fn rules() -> Rules {
    let twice = |name| onnx(name, [onnx(name, [var("x")]).named("once")]);
    let negated = |name| onnx(name, [var("y")]).used_once();
    let one = || var("one").such_that(|value, _| scalar(value) == Some(1.0));
    // `x * (1 / y)` and `x / y` round differently, which a later Floor can show. Normalisations divide by a root.
    let root = || onnx("Sqrt", [any()]).named("y");
    let inverse = one_of([onnx("Reciprocal", [root()]), onnx("Div", [one(), root()])]).named("inverse");
    vec![
        rule("remove-neutral", any_of(&["Add", "Sub", "Mul", "Div", "Pow", "And", "Or", "Xor"]), remove_neutral),
        rule("remove-repeat", one_of(["Neg", "Not"].map(twice)), |_| Some(var("x"))),
        rule("remove-repeat", one_of(["Relu", "Abs", "Ceil", "Floor", "Round"].map(twice)), |_| Some(var("once"))),
        rule("remove-lone-operand", one_of(["Sum", "Mean", "Min", "Max"].map(|it| onnx(it, [var("x")]))), |_| {
            Some(var("x"))
        }),
        rule("decide-where", onnx("Where", [var("condition"), var("x"), var("y")]), |found| {
            let chosen = if splat(found.value("condition")?)? == 0.0 { "y" } else { "x" };
            broadcast_alone(found, found.value(chosen)?)
        }),
        fusion("absorb-negation", onnx("Where", [negated("Not"), var("a"), var("b")]), |_| {
            Some(onnx("Where", [var("y"), var("b"), var("a")]))
        }),
        fusion("absorb-negation", onnx("Add", [var("x"), negated("Neg")]), |_| Some(onnx("Sub", [var("x"), var("y")]))),
        fusion("absorb-reciprocal", onnx("Mul", [var("x"), inverse]), |found| {
            let (inverse, y) = (found.value("inverse")?, found.value("y")?);
            let keeps_rank = found.sizes_of(inverse)?.len() == found.sizes_of(y)?.len();
            let is_precise = matches!(found.dtype_of(y)?, DType::F32 | DType::F64);
            (keeps_rank && is_precise && fusible(inverse).is_some()).then(|| onnx("Div", [var("x"), var("y")]))
        }),
    ]
}

/// `x` in the place of the root, if broadcasting gave it at most some leading axes of 1.
fn broadcast_alone(found: &Match<'_>, x: Value<'_>) -> Option<Pattern> {
    let (own, result) = (found.sizes_of(x)?, found.result_sizes()?);
    let (added, rest) = result.split_at(result.len().checked_sub(own.len())?);
    (added.iter().all(|size| *size == 1) && found.all_equal(own, rest)).then(|| view(found, x, result))?
}

fn remove_neutral(found: &Match<'_>) -> Option<Pattern> {
    let root = found.root();
    let neutral = if matches!(operator(root), "Mul" | "Div" | "Pow" | "And") { 1.0 } else { 0.0 };
    let sides = if matches!(operator(root), "Sub" | "Div" | "Pow") { 1..2 } else { 0..2 };
    sides.into_iter().find_map(|side| {
        let (other, x) = (root.operand(side)?, root.operand(1 - side)?);
        match splat(other)? == neutral {
            true if found.sizes_of(other)?.is_empty() => Some(x.into()),
            true => broadcast_alone(found, x),
            false => None,
        }
    })
}
