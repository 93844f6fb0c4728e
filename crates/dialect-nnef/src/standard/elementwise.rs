//! Operations that work item by item. Their operands broadcast with their *first* axes aligned.
//!
//! tract computes with sizes through these same operations, so the items of small integer tensors are followed.

use ir_core::{DType, Dim, TensorShape};
use shape_infer::{Contents, NodeContext, Real, ShapeError, common};

use super::dtype;
use crate::family::Inferred;
use crate::numbers::whole_in_f32;

/// The shape that all the operands broadcast to.
fn broadcast_shape(cx: &mut NodeContext<'_>) -> Result<TensorShape, ShapeError> {
    let absorbs = |large: &[Dim], small: &[Dim]| {
        small.len() <= large.len() && small.iter().zip(large).all(|(small, large)| small == large || *small == 1)
    };
    let mut so_far = cx.shape(0)?;
    for operand in 1..cx.operand_count() {
        let shape = cx.shape(operand)?;
        let Some((left, right)) = so_far.dims().zip(shape.dims()) else { return Ok(TensorShape::unknown()) };
        if absorbs(left, right) {
            continue;
        }
        so_far = if absorbs(right, left) { shape } else { common::broadcast_leading(cx, left, right)?.into() };
    }
    Ok(so_far)
}

pub(crate) fn unary(cx: &mut NodeContext<'_>) -> Inferred {
    cx.same_type(0, 0)
}

/// An operation that leaves an integer as it is.
pub(super) fn keeps_integers(cx: &mut NodeContext<'_>) -> Inferred {
    unary(cx)?;
    cx.set_contents(0, cx.ints(0).map(Contents::Ints));
    Ok(())
}

pub(super) fn neg(cx: &mut NodeContext<'_>) -> Inferred {
    unary(cx)?;
    let items = cx.ints(0).filter(|_| cx.dtype(0) == Some(DType::I64));
    cx.set_contents(0, items.map(|items| Contents::ints(items.iter().map(|item| -item))));
    Ok(())
}

pub(super) fn cast(cx: &mut NodeContext<'_>) -> Inferred {
    convert(cx, cx.attr("dtype")?)
}

/// States that the result is operand 0 with another element type.
pub(crate) fn convert(cx: &mut NodeContext<'_>, to: DType) -> Inferred {
    cx.set_dtype(0, to)?;
    cx.same_shape(0, 0)?;
    let contents = whole_numbers(cx, 0).and_then(|items| match to {
        DType::F32 => Some(Contents::Reals(items.into_iter().map(in_f32).collect())),
        _ => items.iter().all(|item| fits(item, to)).then(|| Contents::ints(items)),
    });
    cx.set_contents(0, contents);
    Ok(())
}

/// An integer as an `f32`. A rule that relies on a symbolic one must assume that it was not rounded.
fn in_f32(item: Dim) -> Real {
    match item.as_constant() {
        Some(constant) => Real::Constant((constant as f32).into()),
        None => Real::Ratio(item, Dim::ONE),
    }
}

/// Whether an element of this type is known to hold `item` as it is.
fn fits(item: &Dim, dtype: DType) -> bool {
    dtype == DType::I64 || dtype == DType::I32 && item.as_constant().is_some_and(|item| i32::try_from(item).is_ok())
}

/// An operand's items, if they are integers or floats that equal integers.
pub(crate) fn whole_numbers(cx: &NodeContext<'_>, operand: usize) -> Option<Vec<Dim>> {
    let whole = |real: &Real| match *real {
        Real::Constant(real) => whole_in_f32(real).map(Dim::from),
        _ => None,
    };
    match cx.contents(operand)? {
        Contents::Ints(items) => Some(items.to_vec()),
        Contents::Reals(items) => items.iter().map(whole).collect(),
        _ => None,
    }
}

pub(crate) fn broadcasting(cx: &mut NodeContext<'_>) -> Inferred {
    let (dtype, shape) = (dtype::shared(cx, 0..cx.operand_count())?, broadcast_shape(cx)?);
    cx.set_result(0, dtype, shape)
}

pub(crate) fn arithmetic(cx: &mut NodeContext<'_>) -> Inferred {
    broadcasting(cx)?;
    if let Some(dtype @ (DType::I32 | DType::I64)) = cx.result(0).dtype() {
        cx.set_contents(0, computed_items(cx, dtype));
    }
    Ok(())
}

fn computed_items(cx: &NodeContext<'_>, dtype: DType) -> Option<Contents> {
    let (left, right) = (cx.ints(0)?, cx.ints(1)?);
    let is_aligned = left.len() == 1 || right.len() == 1 || cx.operand(0).dims() == cx.operand(1).dims();
    let count = if left.len() == 1 { right.len() } else { left.len() };
    let compute = |(a, b): (&Dim, &Dim)| match cx.node().op().name() {
        "add" => a + b,
        "sub" => a - b,
        "mul" => a * b,
        "min" => a.min(b),
        "max" => a.max(b),
        // Division rounds toward zero, which is down only for these signs.
        "div" if cx.is_non_negative(a) && cx.is_non_negative(b) => a / b,
        _ => Dim::unknown(),
    };
    let items = left.iter().cycle().zip(right.iter().cycle()).take(count).map(compute);
    is_aligned.then(|| Contents::ints(items.map(|item| if fits(&item, dtype) { item } else { Dim::unknown() })))
}

pub(super) fn comparison(cx: &mut NodeContext<'_>) -> Inferred {
    dtype::shared(cx, 0..2)?;
    let shape = broadcast_shape(cx)?;
    cx.set_result(0, DType::Bool, shape)
}

pub(super) fn select(cx: &mut NodeContext<'_>) -> Inferred {
    let (dtype, shape) = (dtype::shared(cx, 1..3)?, broadcast_shape(cx)?);
    let is_either =
        cx.ints(1) == cx.ints(2) && [1, 2].iter().all(|&operand| cx.operand(operand).dims() == shape.dims());
    cx.set_result(0, dtype, shape)?;
    cx.set_contents(0, cx.ints(1).filter(|_| is_either).map(Contents::Ints));
    Ok(())
}

pub(super) fn quantize(cx: &mut NodeContext<'_>) -> Inferred {
    let bits: i64 = cx.attr("bits")?;
    if bits < 1 {
        return Err(ShapeError::invalid(format!("`bits` must be positive, but is {bits}")));
    }
    let shape = broadcast_shape(cx)?;
    cx.set_result(0, cx.dtype(0), shape)
}

/// The sum of no tensors is `0.0`.
pub(super) fn add_n(cx: &mut NodeContext<'_>) -> Inferred {
    if cx.operand_count() == 0 { cx.set_result(0, DType::F32, TensorShape::scalar()) } else { broadcasting(cx) }
}

pub(super) fn copy_n(cx: &mut NodeContext<'_>) -> Inferred {
    let (times, count): (i64, _) = (cx.attr("times")?, cx.result_count());
    if usize::try_from(times) != Ok(count) {
        return Err(ShapeError::invalid(format!("`times` is {times}, but there are {count} results")));
    }
    (0..count).try_for_each(|result| cx.same_type(0, result))
}

pub(super) fn update(cx: &mut NodeContext<'_>) -> Inferred {
    cx.same_type(0, 0)?;
    cx.require_type(1, &cx.result(0).clone())
}
