//! Elementwise operators with several operands.

use std::sync::Arc;

use ir_core::{DType, Dim, TensorShape, Type};
use shape_infer::common::{self, elements};
use shape_infer::{About, Contents, Fact, NodeContext, Real, ShapeError};

use super::{cast, summary};
use crate::rules::numbers::arithmetic::{Binary, wrap};
use crate::rules::operands::{require_scalar, result_dtype};
use crate::rules::opset;

/// The first opset whose binary operators broadcast as NumPy does.
const NUMPY_BROADCASTING: u32 = 7;
/// The first opset whose variadic operators broadcast.
const VARIADIC_BROADCASTING: u32 = 8;

#[inline]
pub(super) fn binary(cx: &mut NodeContext<'_>, op: Binary) -> Result<(), ShapeError> {
    if opset(cx) >= NUMPY_BROADCASTING {
        broadcast_all(cx)?;
    } else if cx.attr::<i64>("broadcast")? == 0 {
        same_shapes(cx)?;
    } else if !broadcast_by_attribute(cx)? {
        return Ok(());
    }
    set_combined_contents(cx, op)
}

pub(super) fn variadic(cx: &mut NodeContext<'_>, op: Binary) -> Result<(), ShapeError> {
    variadic_shape(cx)?;
    set_combined_contents(cx, op)
}

pub(super) fn variadic_shape(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    if opset(cx) >= VARIADIC_BROADCASTING { broadcast_all(cx) } else { same_shapes(cx) }
}

pub(super) fn modulo(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    binary(cx, if cx.attr::<i64>("fmod")? == 0 { Binary::Mod } else { Binary::FMod })
}

pub(super) fn bit_shift(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    binary(cx, cx.choice_attr("direction", &[("LEFT", Binary::ShiftLeft), ("RIGHT", Binary::ShiftRight)])?)
}

/// Gelu, and GeGLU, which multiplies it by a second operand.
pub(super) fn gelu(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.choice_attr("approximate", &[("none", ()), ("tanh", ())])?;
    same_shapes(cx)
}

/// Execution broadcasts the input against the slope too, which the specification does not.
pub(super) fn prelu(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    if opset(cx) >= NUMPY_BROADCASTING { broadcast_all(cx) } else { cx.same_shape(0, 0) }
}

pub(super) fn clip(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    require_scalar(cx, 1)?;
    require_scalar(cx, 2)?;
    cx.same_shape(0, 0)?;
    if cx.contents(0).is_none() {
        return Ok(());
    }
    let mut clipped = cx.fact(0).clone();
    for (operand, attribute, op) in [(1, "min", Binary::Max), (2, "max", Binary::Min)] {
        let contents = match cx.attr::<Option<f64>>(attribute)? {
            Some(bound) => Some(Contents::Reals(Arc::new([Real::Constant(bound)]))),
            None if cx.has_operand(operand) => cx.contents(operand).cloned(),
            None => continue,
        };
        let bound = Fact::new(Type::tensor(cx.dtype(0), TensorShape::scalar()), contents);
        clipped = combine(cx, op, &clipped, &bound)?;
    }
    cx.set_contents(0, clipped.contents);
    Ok(())
}

/// Requires all operands and the result to have one shape.
pub(super) fn same_shapes(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    for operand in 0..cx.operand_count() {
        cx.same_shape(operand, 0)?;
    }
    Ok(())
}

#[inline]
pub(super) fn broadcast_all(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let shape = common::broadcast_operands(cx, 0..cx.operand_count())?;
    cx.set_shape(0, shape)
}

/// Stretches the second operand over the first, from `axis` on. Says whether their last axes are aligned.
fn broadcast_by_attribute(cx: &mut NodeContext<'_>) -> Result<bool, ShapeError> {
    cx.same_shape(0, 0)?;
    let (whole, part) = (cx.dims(0)?, cx.dims(1)?);
    let end = match cx.attr::<Option<i64>>("axis")? {
        _ if part.iter().all(|size| *size == 1) => return Ok(part.len() <= whole.len()),
        Some(axis) => common::axis(axis, whole.len())? + part.len(),
        None => whole.len(),
    };
    let covered = whole.get(..end).ok_or(ShapeError::Rank { expected: end, found: whole.len() }).about("operand 0")?;
    common::broadcast_to(cx, &part, covered).map(|()| end == whole.len())
}

/// States the contents of the result, which combines all the operands from the left.
#[inline]
fn set_combined_contents(cx: &mut NodeContext<'_>, op: Binary) -> Result<(), ShapeError> {
    if (0..cx.operand_count()).any(|operand| cx.contents(operand).is_none()) {
        return Ok(());
    }
    combine_operands(cx, op)
}

#[inline(never)]
fn combine_operands(cx: &mut NodeContext<'_>, op: Binary) -> Result<(), ShapeError> {
    let mut so_far = cx.fact(0).clone();
    for operand in 1..cx.operand_count() {
        let mut next = cx.fact(operand).clone();
        if op == Binary::Pow {
            next.contents = cast::exponent(cx, &next, so_far.ty.dtype());
        }
        so_far = combine(cx, op, &so_far, &next)?;
    }
    cx.set_contents(0, so_far.contents);
    Ok(())
}

/// What is known of `left op right`, as a tensor of the result's type.
pub(super) fn combine(cx: &mut NodeContext<'_>, op: Binary, left: &Fact, right: &Fact) -> Result<Fact, ShapeError> {
    let ty = cx.result(0).clone();
    let contents = match (ty.dims(), result_dtype(cx)) {
        (Some(dims), Some(dtype)) if elements::count(dims).is_some_and(|count| count <= elements::MOST_COMPUTED) => {
            match (elements::expanded(left, dims), elements::expanded(right, dims), left.ty.dtype()) {
                (Some(left), Some(right), Some(from)) => combine_listed(cx, op, [&left, &right], [from, dtype])?,
                _ => None,
            }
        }
        (Some(dims), Some(dtype)) => summary::combine(cx, op, [left, right], dims, dtype)?,
        _ => None,
    };
    Ok(Fact::new(ty, contents))
}

/// Combines elements of the type `from`, one by one, into elements of the type `to`.
fn combine_listed(
    cx: &mut NodeContext<'_>,
    op: Binary,
    [left, right]: [&Contents; 2],
    [from, to]: [DType; 2],
) -> Result<Option<Contents>, ShapeError> {
    Ok(Some(match (left, right) {
        (Contents::Ints(left), Contents::Ints(right)) => {
            try_ints(left.iter().zip(&**right).map(|(a, b)| op.on_ints(cx, a, b).map(|value| wrap(cx, value, to))))?
        }
        (Contents::Reals(left), Contents::Reals(right)) if op.is_comparison() => {
            try_ints(left.iter().zip(&**right).map(|(a, b)| op.compare_reals(cx, [a, b], from)))?
        }
        (Contents::Reals(left), Contents::Reals(right)) => {
            Contents::Reals(left.iter().zip(&**right).map(|(a, b)| op.on_reals(cx, a, b, to)).collect())
        }
        _ => return Ok(None),
    }))
}

/// Collects in one allocation, which collecting into a `Result` would not.
fn try_ints(elements: impl Iterator<Item = Result<Dim, ShapeError>>) -> Result<Contents, ShapeError> {
    let mut failure = None;
    let or_unknown = |element: Result<Dim, ShapeError>| {
        element.unwrap_or_else(|error| {
            failure.get_or_insert(error);
            Dim::unknown()
        })
    };
    let elements = elements.map(or_unknown).collect();
    failure.map_or(Ok(Contents::Ints(elements)), Err)
}
