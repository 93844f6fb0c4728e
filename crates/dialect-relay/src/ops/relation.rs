//! What many relations share: stating the result, and reading arguments and attributes.

use std::sync::Arc;

use ir_core::{Attribute, DType, Dim, Limit, Role, Type, Value};
use shape_infer::{About, NodeContext, ShapeError, common};

use crate::language::{charge_for, op};

/// The result of a type relation, or of a step of one.
pub(super) type Outcome<T = ()> = Result<T, ShapeError>;

/// A function that computes the shape of a call's result.
pub(super) trait ShapeFn: Fn(&mut NodeContext<'_>) -> Outcome<Vec<Dim>> + Send + Sync + 'static {}

impl<F: Fn(&mut NodeContext<'_>) -> Outcome<Vec<Dim>> + Send + Sync + 'static> ShapeFn for F {}

/// States a tensor result. If its shape is not known yet, the element type still is stated.
pub(super) fn state(cx: &mut NodeContext<'_>, dtype: Option<DType>, dims: Outcome<Vec<Dim>>) -> Outcome {
    match dims {
        Err(ShapeError::NotYetKnown) => cx.set_dtype(0, dtype),
        dims => cx.set_result(0, dtype, dims?),
    }
}

/// The relation whose result has this shape and the element type of the first argument.
pub(super) fn keeping_dtype(shape: impl ShapeFn) -> impl Fn(&mut NodeContext<'_>) -> Outcome {
    move |cx| {
        let dims = shape(cx);
        state(cx, cx.dtype(0), dims)
    }
}

/// Like [`keeping_dtype`], except that the named attribute, if it is set, is the element type.
pub(super) fn with_dtype_from(name: &'static str, shape: impl ShapeFn) -> impl Fn(&mut NodeContext<'_>) -> Outcome {
    move |cx| {
        let (dtype, dims) = (cx.attr::<Option<DType>>(name)?, shape(cx));
        state(cx, dtype.or(cx.dtype(0)), dims)
    }
}

/// The sizes of the first argument, and the position among them that the attribute `axis` names.
pub(super) fn dims_and_axis(cx: &NodeContext<'_>) -> Outcome<(Arc<[Dim]>, usize)> {
    let (axis, dims) = (cx.attr("axis")?, cx.dims(0)?);
    let axis = common::axis(axis, dims.len())?;
    Ok((dims, axis))
}

/// Refuses a value of the named attribute that is not 1 or more.
pub(super) fn check_positive(name: &str, value: i64) -> Outcome<i64> {
    if value >= 1 { Ok(value) } else { Err(ShapeError::invalid(format!("`{name}` must be positive, but is {value}"))) }
}

/// The error for a list attribute of the wrong length.
pub(super) fn wrong_length(name: &str, expected: impl std::fmt::Display, found: usize) -> ShapeError {
    ShapeError::invalid(format!("the length of `{name}` must be {expected}, but is {found}"))
}

/// A size multiplied by factors that attributes give.
pub(super) fn scaled(size: &Dim, factors: impl IntoIterator<Item = i64>) -> Outcome<Dim> {
    factors.into_iter().filter(|&factor| factor != 1).try_fold(size.clone(), |size, factor| {
        let product = &size * factor;
        if product.is_unknown() && size.as_constant().is_some() {
            return Err(ShapeError::invalid(format!("the size {size} * {factor} does not fit 64 bits")));
        }
        Ok(product)
    })
}

/// Requires an argument to be a scalar.
pub(super) fn require_scalar(cx: &mut NodeContext<'_>, operand: usize, subject: &'static str) -> Outcome {
    cx.require_shape(operand, ir_core::TensorShape::scalar()).about(subject)
}

/// Refuses indices that are known to be no integers.
pub(super) fn require_integers(indices: &Type) -> Outcome {
    match indices.dtype() {
        Some(dtype) if !dtype.is_integer() => {
            Err(ShapeError::invalid(format!("the indices must be integers, but are {dtype}")))
        }
        _ => Ok(()),
    }
}

/// Gives an untyped weight the element type of the data. A computed weight is left alone: the two may differ.
pub(super) fn default_weight_dtype(cx: &mut NodeContext<'_>) -> Outcome {
    let (Some(dtype), None) = (cx.dtype(0), cx.dtype(1)) else { return Ok(()) };
    if cx.node().operand(1).is_some_and(is_parameter) { cx.require_dtype(1, dtype) } else { Ok(()) }
}

/// Whether a value is a parameter or a field of one, under whatever other names and in whatever tuples.
fn is_parameter(mut value: Value<'_>) -> bool {
    // Every use of a weight asks, so a long chain of names must not be walked each time.
    const MOST_STEPS: usize = 64;
    let mut fields: Vec<usize> = Vec::new();
    for _ in 0..MOST_STEPS {
        let Some(node) = value.producer().filter(|node| node.role() != Role::Pull) else { return true };
        let operand = match node.op().name() {
            op::LET => Some(0),
            op::FIELD => {
                fields.extend(node.attr("index").and_then(Attribute::get::<usize>));
                Some(0)
            }
            op::TUPLE => fields.pop(),
            _ => None,
        };
        let Some(source) = operand.and_then(|operand| node.operand(operand)) else { break };
        value = source;
    }
    false
}

/// A size that decides the rank of the result, and so must be a constant.
fn axis_count(cx: &NodeContext<'_>, size: &Dim) -> Outcome<usize> {
    let count = size.as_constant().and_then(|count| usize::try_from(count).ok()).ok_or(ShapeError::NotYetKnown)?;
    cx.limits().check(Limit::Rank, count)?;
    Ok(count)
}

/// The elements of an argument that has one integer for each axis. Any of them may be unknown.
pub(super) fn axis_values(cx: &mut NodeContext<'_>, operand: usize) -> Outcome<Vec<Dim>> {
    let [length] = cx.operand_dims(operand)?;
    let count = axis_count(cx, &length)?;
    let known = cx.ints(operand).filter(|elements| elements.len() == count);
    Ok(known.map_or_else(|| vec![Dim::unknown(); count], |elements| elements.to_vec()))
}

/// The fields of a first argument that must be a tuple of one or more tensors.
pub(super) fn tensor_fields(cx: &mut NodeContext<'_>) -> Outcome<Arc<[Type]>> {
    charge_for(cx, &cx.operand(0).clone())?;
    let is_tensor = |field: &Type| matches!(field, Type::Tensor(_) | Type::Unknown);
    match cx.operand(0) {
        Type::Tuple(fields) if !fields.is_empty() && fields.iter().all(is_tensor) => Ok(fields.clone()),
        Type::Unknown => Err(ShapeError::NotYetKnown),
        other => Err(ShapeError::invalid(format!("expected a tuple of one or more tensors, found {other}"))),
    }
}

/// The element type that all these tensors must have, if it is known.
pub(super) fn shared_dtype(fields: &[Type]) -> Outcome<Option<DType>> {
    let mut known = fields.iter().filter_map(Type::dtype);
    let Some(left) = known.next() else { return Ok(None) };
    known.find(|&right| right != left).map_or(Ok(Some(left)), |right| Err(ShapeError::DType { left, right }))
}

/// The sizes of each of these tensors.
pub(super) fn field_dims(fields: &[Type]) -> Outcome<Vec<&[Dim]>> {
    fields.iter().map(|field| field.dims().ok_or(ShapeError::NotYetKnown)).collect()
}
