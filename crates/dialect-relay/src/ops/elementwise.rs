//! Operators that work element by element, broadcasting their arguments. Element types never convert by themselves.

use ir_core::{AttrKind, DType, Dim};
use shape_infer::{About, NodeContext, RuleTable, common};

use super::declare::{Declare, operator};
use super::elements;
use super::relation::{Outcome, require_scalar};

const UNARY: [&str; 38] = [
    "abs",
    "acos",
    "acosh",
    "annotation.stop_fusion",
    "asin",
    "asinh",
    "atan",
    "atanh",
    "bitwise_not",
    "ceil",
    "copy",
    "cos",
    "cosh",
    "erf",
    "exp",
    "fast_erf",
    "fast_exp",
    "fast_tanh",
    "floor",
    "invert_permutation",
    "log",
    "log10",
    "log2",
    "logical_not",
    "negative",
    "nn.relu",
    "ones_like",
    "round",
    "rsqrt",
    "sigmoid",
    "sign",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
    "trunc",
    "zeros_like",
];
const NON_COMMUTATIVE: [&str; 9] =
    ["divide", "floor_divide", "floor_mod", "left_shift", "mod", "power", "right_shift", "trunc_divide", "trunc_mod"];
const COMMUTATIVE: [&str; 8] =
    ["bitwise_and", "bitwise_or", "bitwise_xor", "logical_and", "logical_or", "logical_xor", "maximum", "minimum"];

pub(super) fn add(mut table: RuleTable) -> RuleTable {
    let like_the_first = UNARY.into_iter().map(|name| operator(name, 1)).chain([
        operator("clip", 1).attr("a_min", AttrKind::Float).attr("a_max", AttrKind::Float),
        operator("fixed_point_multiply", 1).attr("multiplier", AttrKind::Int).attr("shift", AttrKind::Int),
        operator("fixed_point_multiply_per_axis", 4)
            .with("is_lshift_required", false)
            .with("is_rshift_required", false)
            .optional_attr("axes", AttrKind::INTS),
        operator("strided_set", 5),
        operator("nn.leaky_relu", 1).with("alpha", 0.25),
    ]);
    table = like_the_first.fold(table, |table, decl| table.op(decl, identity));
    for name in ["isfinite", "isinf", "isnan"] {
        table = table.op(operator(name, 1), |cx| converted(cx, Some(DType::Bool)));
    }
    for name in NON_COMMUTATIVE {
        table = table.op(operator(name, 2), binary);
    }
    for name in COMMUTATIVE {
        table = table.op(operator(name, 2).commutative(), binary);
    }
    for name in ["greater", "greater_equal", "less", "less_equal"] {
        table = table.op(operator(name, 2), comparison);
    }
    table
        .op(operator("equal", 2).commutative(), comparison)
        .op(operator("not_equal", 2).commutative(), comparison)
        .op(operator("add", 2).commutative(), |cx| arithmetic(cx, |a, b| a + b))
        .op(operator("multiply", 2).commutative(), |cx| arithmetic(cx, |a, b| a * b))
        .op(operator("subtract", 2), |cx| arithmetic(cx, |a, b| a - b))
        .op(operator("where", 3), select)
        .op(operator("cast", 1).attr("dtype", AttrKind::DType), |cx| cast(cx, cx.attr("dtype")?))
        .op(operator("cast_like", 2), |cx| cx.shape(1).and_then(|_| cast(cx, cx.dtype(1))))
        .op(operator("reinterpret", 1).attr("dtype", AttrKind::DType), |cx| converted(cx, Some(cx.attr("dtype")?)))
        .op(operator("full_like", 2), |cx| require_scalar(cx, 1, "the fill value").and_then(|()| same_tensor(cx)))
        .op(operator("trilu", 2).with("upper", true), |cx| {
            require_scalar(cx, 1, "the diagonal").and_then(|()| same_tensor(cx))
        })
}

/// The result has the type of the first argument, whatever that is.
pub(super) fn identity(cx: &mut NodeContext<'_>) -> Outcome {
    cx.same_type(0, 0)
}

/// The result has the type of the first argument, which must be a tensor.
pub(super) fn same_tensor(cx: &mut NodeContext<'_>) -> Outcome {
    cx.shape(0)?;
    identity(cx)
}

/// The result has the shape of the first argument, and this element type.
pub(super) fn converted(cx: &mut NodeContext<'_>, dtype: Option<DType>) -> Outcome {
    cx.set_dtype(0, dtype)?;
    cx.same_shape(0, 0)
}

fn cast(cx: &mut NodeContext<'_>, dtype: Option<DType>) -> Outcome {
    converted(cx, dtype)?;
    elements::keep(cx);
    Ok(())
}

/// The first two arguments have one element type, and broadcast to the result.
pub(super) fn binary(cx: &mut NodeContext<'_>) -> Outcome {
    let (dtype, shape) = (cx.common_dtype([0, 1])?, common::broadcast_operands(cx, [0, 1])?);
    cx.set_result(0, dtype, shape)
}

/// A binary operator with which models compute sizes.
fn arithmetic(cx: &mut NodeContext<'_>, apply: fn(&Dim, &Dim) -> Dim) -> Outcome {
    binary(cx)?;
    elements::combine(cx, apply);
    Ok(())
}

fn comparison(cx: &mut NodeContext<'_>) -> Outcome {
    cx.common_dtype([0, 1])?;
    let shape = common::broadcast_operands(cx, [0, 1])?;
    cx.set_result(0, DType::Bool, shape)
}

/// The condition may have any element type.
fn select(cx: &mut NodeContext<'_>) -> Outcome {
    let dtype = cx.common_dtype([1, 2]).about("the two choices")?;
    let shape = common::broadcast_operands(cx, 0..3)?;
    cx.set_result(0, dtype, shape)
}
