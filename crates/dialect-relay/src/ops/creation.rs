//! Operators that make a tensor from a shape, a range or another tensor's sizes, or stretch one to a shape.

use ir_core::{AttrKind, Attribute, DType, Dim, Tensor, TensorShape, Type};
use shape_infer::{About, Contents, NodeContext, Real, RuleTable, ShapeError, common};

use super::declare::{Declare, operator};
use super::elements;
use super::relation::{Outcome, axis_values, keeping_dtype, require_scalar, state, with_dtype_from};

/// The arguments of `arange`, which its attributes repeat.
const RANGE_PARTS: [&str; 3] = ["start", "stop", "step"];

pub(super) fn add(table: RuleTable) -> RuleTable {
    let shaped = |name, arguments| operator(name, arguments).attr("shape", AttrKind::DIMS).with_dtype("dtype");
    let range = RANGE_PARTS.iter().fold(operator("arange", 3), |decl, name| decl.optional_attr(name, AttrKind::Any));
    let dynamic = operator("dyn.broadcast_to", 2).optional_attr("shape", AttrKind::DIMS).with_dtype("dtype");
    table
        .op(shaped("zeros", 0), with_dtype_from("dtype", given_shape))
        .op(shaped("ones", 0), with_dtype_from("dtype", given_shape))
        .op(shaped("full", 1), with_dtype_from("dtype", full))
        .op(shaped("broadcast_to", 1), keeping_dtype(broadcast_to))
        .op(dynamic, keeping_dtype(dynamic_broadcast_to))
        .op(operator("broadcast_to_like", 2), |cx| like_second(cx, [0, 1]))
        .op(operator("collapse_sum_like", 2), |cx| like_second(cx, [1, 0]))
        .op(range.attr("dtype", AttrKind::DType), arange)
        .op(operator("one_hot", 3).with("depth", 1).with("axis", -1).with_dtype("dtype"), one_hot)
        .op(operator("shape_of", 1).with_dtype("dtype"), shape_of)
        .op(operator("ndarray_size", 1).with_dtype("dtype"), ndarray_size)
}

fn given_shape(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    cx.attr("shape")
}

fn full(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    require_scalar(cx, 0, "the fill value")?;
    given_shape(cx)
}

fn broadcast_to(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let target = given_shape(cx)?;
    stretch(cx, target)
}

fn dynamic_broadcast_to(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let target = axis_values(cx, 1)?;
    stretch(cx, target)
}

fn stretch(cx: &mut NodeContext<'_>, target: Vec<Dim>) -> Outcome<Vec<Dim>> {
    if let Some(dims) = cx.shape(0)?.dims() {
        common::broadcast_to(cx, dims, &target)?;
    }
    Ok(target)
}

/// The result has the type of the second argument, and one argument broadcasts to the other.
fn like_second(cx: &mut NodeContext<'_>, [small, large]: [usize; 2]) -> Outcome {
    cx.common_dtype([0, 1])?;
    cx.same_type(1, 0)?;
    let (small, large) = (cx.dims(small)?, cx.dims(large)?);
    common::broadcast_to(cx, &small, &large)
}

fn arange(cx: &mut NodeContext<'_>) -> Outcome {
    let dtype: DType = cx.attr("dtype")?;
    for (operand, name) in RANGE_PARTS.into_iter().enumerate() {
        cx.require_type(operand, &Type::tensor(dtype, TensorShape::scalar())).about(name)?;
    }
    // TVM reads the attributes. They are exact, where an argument is printed with only six digits.
    let parts = [0, 1, 2].map(|operand| {
        let repeated = cx.node().attr(RANGE_PARTS[operand]).and_then(Attribute::get::<&Tensor>);
        repeated.and_then(Contents::of).or_else(|| cx.contents(operand).cloned())
    });
    let length = match parts.each_ref().map(|part| number(part.as_ref()?, dtype)) {
        [_, _, Some(0.0)] => return Err(ShapeError::invalid("the step must not be 0")),
        [Some(start), Some(stop), Some(step)] => constant_length(start, stop, step)?,
        _ => common::range_length(cx, &integer(&parts[0]), &integer(&parts[1]), &integer(&parts[2]))?,
    };
    cx.set_result(0, dtype, [length])
}

/// The value of a constant scalar. TVM works out a range in double precision, whatever its element type.
fn number(contents: &Contents, dtype: DType) -> Option<f64> {
    match contents {
        Contents::Ints(elements) => Some(elements.first()?.as_constant()? as f64),
        Contents::Reals(elements) => match *elements.first()? {
            Real::Constant(value) if dtype == DType::F32 => Some((value as f32).into()),
            Real::Constant(value) => Some(value),
            _ => None,
        },
        _ => None,
    }
}

fn constant_length(start: f64, stop: f64, step: f64) -> Outcome<Dim> {
    let length = ((stop - start) / step).ceil();
    if !(1.0..=f64::from(i32::MAX)).contains(&length) {
        let cause = format!("the range from {start:?} to {stop:?} by {step:?} would have {length:?} elements");
        return Err(ShapeError::invalid(cause));
    }
    Ok((length as i64).into())
}

fn integer(contents: &Option<Contents>) -> Dim {
    match contents {
        Some(Contents::Ints(elements)) => elements.first().cloned().unwrap_or(Dim::unknown()),
        _ => Dim::unknown(),
    }
}

fn one_hot(cx: &mut NodeContext<'_>) -> Outcome {
    let (depth, axis) = (cx.positive_attr("depth")?, cx.attr("axis")?);
    let dims = cx.dims(0).and_then(|indices| common::insert_axis(&indices, axis, depth));
    state(cx, cx.attr("dtype")?, dims)
}

fn shape_of(cx: &mut NodeContext<'_>) -> Outcome {
    let dtype = cx.attr("dtype")?;
    match cx.dims(0) {
        Ok(dims) if !dims.is_empty() => {
            state(cx, dtype, Ok(vec![dims.len().into()]))?;
            elements::follow(cx, |_, _| Some(Contents::Ints(dims)));
            Ok(())
        }
        // To TVM, the shape of a scalar is a scalar and not an empty vector.
        scalar_or_unknown => state(cx, dtype, scalar_or_unknown.map(|_| Vec::new())),
    }
}

fn ndarray_size(cx: &mut NodeContext<'_>) -> Outcome {
    state(cx, cx.attr("dtype")?, Ok(Vec::new()))?;
    let count = cx.shape(0)?.element_count();
    elements::follow(cx, |_, _| Some(Contents::ints([count])));
    Ok(())
}
