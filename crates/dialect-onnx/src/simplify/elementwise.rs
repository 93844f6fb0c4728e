//! Elementwise operations that change nothing, or that undo each other.

use ir_core::{DType, Node, Tensor, TensorShape, Value};
use ir_rewrite::{Match, Pattern, any, copy_of, one_of, var};

use super::facts::{Facts, fusible, operator, scalar, uniform};
use super::views::view;
use super::{Rules, any_of, fusion, onnx, rule};
use crate::dtype::code_of;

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

/// How many nodes are looked through to find what fills a tensor.
const DEEPEST_FILL: usize = 8;

pub(super) fn rules() -> Rules {
    let twice = |name| onnx(name, [onnx(name, [var("x")]).named("once")]);
    let negated = |name| onnx(name, [var("y")]).used_once();
    let one = || var("one").such_that(|value, _| scalar(value) == Some(1.0));
    // Only a square root: elsewhere, as before a Floor, the way that a quotient rounds can matter.
    let root = || onnx("Sqrt", [any()]).named("y");
    let inverse = one_of([onnx("Reciprocal", [root()]), onnx("Div", [one(), root()])]).named("inverse");
    vec![
        rule("remove-cast", any_of(&["Cast", "CastLike"]), |found| {
            let x = found.root().operand(0)?;
            (found.dtype_of(x)? == found.dtype_of(found.root().result(0)?)?).then(|| x.into())
        }),
        rule("resolve-cast-like", onnx("CastLike", [var("x"), var("like")]), |found| {
            let to = code_of(found.dtype_of(found.value("like")?)?)?;
            let cast = onnx("Cast", [var("x")]).attr("to", to);
            Some(found.root().attrs().fold(cast, |cast, (name, value)| cast.attr(name, value.clone())))
        }),
        fusion("merge-casts", twice("Cast"), merge_casts),
        rule("remove-neutral", any_of(&["Add", "Sub", "Mul", "Div", "Pow", "And", "Or", "Xor"]), remove_neutral),
        rule("remove-repeat", one_of(["Neg", "Not"].map(twice)), |_| Some(var("x"))),
        rule("remove-repeat", one_of(["Relu", "Abs", "Ceil", "Floor", "Round"].map(twice)), |_| Some(var("once"))),
        rule("remove-lone-operand", one_of(["Sum", "Mean", "Min", "Max"].map(|it| onnx(it, [var("x")]))), |_| {
            Some(var("x"))
        }),
        rule("decide-where", onnx("Where", [var("condition"), var("x"), var("y")]), |found| {
            let chosen = if filling(found.value("condition")?)? == 0.0 { "y" } else { "x" };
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

/// Whether `wide` has every value of `narrow`.
fn holds_all_of(wide: DType, narrow: DType) -> bool {
    use DType::*;
    let digits = |dtype| match dtype {
        Bool => Some(1),
        I8 | I16 | I32 | I64 => dtype.bits().map(|bits| bits - 1),
        U8 | U16 | U32 | U64 => dtype.bits(),
        F16 => Some(11),
        F32 => Some(24),
        F64 => Some(53),
        _ => None,
    };
    let keeps_kind = if narrow.is_float() { wide.is_float() } else { narrow == Bool || narrow.is_unsigned() };
    let keeps_sign = narrow.is_integer() && !wide.is_unsigned();
    wide == narrow
        || (narrow == BF16 && matches!(wide, F32 | F64))
        || ((keeps_kind || keeps_sign) && digits(wide).zip(digits(narrow)).is_some_and(|(wide, narrow)| wide >= narrow))
}

fn merge_casts(found: &Match<'_>) -> Option<Pattern> {
    use DType::*;
    let (root, x) = (found.root(), found.value("x")?);
    let (from, through) = (found.dtype_of(x)?, found.dtype_of(found.value("once")?)?);
    let to = found.dtype_of(root.result(0)?)?;
    // An integer that is out of range wraps, and a float does not.
    let converts_alike = matches!(to, Bool | F16 | F32 | F64)
        || holds_all_of(to, from)
        || (matches!(to, I8 | I16 | I32 | I64 | U8 | U16 | U32 | U64) && from.is_float() == through.is_float());
    (holds_all_of(through, from) && converts_alike)
        .then(|| if to == from { x.into() } else { copy_of(root, [x.into()]) })
}

/// The one element that a `ConstantOfShape` repeats.
pub(super) fn repeated(node: Node<'_>) -> Option<Tensor> {
    let given = node.attr("value").and_then(|value| value.get::<&Tensor>());
    given.map_or(Some(Tensor::scalar(0.0_f32)), |tensor| tensor.reshaped(TensorShape::scalar()).ok())
}

/// The number that is in every element of `value`.
pub(super) fn filling(value: Value<'_>) -> Option<f64> {
    filling_within(value, DEEPEST_FILL)
}

fn filling_within(value: Value<'_>, depth: usize) -> Option<f64> {
    let node = value.producer()?;
    let of_operand = || filling_within(node.operand(0)?, depth.checked_sub(1)?);
    match operator(node) {
        "Constant" => uniform(&value.as_constant()?),
        "ConstantOfShape" => uniform(&repeated(node)?),
        "Expand" | "Reshape" | "Squeeze" | "Unsqueeze" | "Slice" | "Split" | "Tile" | "Transpose" => of_operand(),
        "Cast" => of_operand().filter(|&number| number == 0.0 || number == 1.0),
        _ => None,
    }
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
        match filling(other)? == neutral {
            true if found.sizes_of(other)?.is_empty() => Some(x.into()),
            true => broadcast_alone(found, x),
            false => None,
        }
    })
}
