//! Operators that join a tuple of tensors, or give one.

use std::iter::repeat_n;
use std::sync::Arc;

use ir_core::{AttrKind, Attribute, Dim, Limit, TensorShape, Type};
use shape_infer::{About, Contents, NodeContext, RuleTable, ShapeError, common};

use super::declare::{Declare, operator};
use super::elements;
use super::relation::{Outcome, check_positive, field_dims, shared_dtype, state, tensor_fields};

const CUTS: &str = "indices_or_sections";

pub(super) fn add(table: RuleTable) -> RuleTable {
    table
        .op(operator("concatenate", 1).with("axis", 0), concatenate)
        .op(operator("stack", 1).with("axis", 0), stack)
        .op(operator("split", 1).attr(CUTS, AttrKind::Any).with("axis", 0), split)
        .op(operator("meshgrid", 1).with("indexing", "ij"), meshgrid)
}

/// The fields of a tuple of tensors that must have one element type and rank. Unknown ones learn both.
fn alike_fields(cx: &mut NodeContext<'_>) -> Outcome<Arc<[Type]>> {
    let fields = tensor_fields(cx)?;
    if fields.iter().all(|field| field.dims().is_some()) {
        return Ok(fields);
    }
    let shape = fields.iter().find_map(Type::dims).map(|dims| TensorShape::of_rank(dims.len()));
    let field = Type::tensor(shared_dtype(&fields)?, shape.unwrap_or_default());
    cx.require_type(0, &Type::tuple(repeat_n(field, fields.len())))?;
    tensor_fields(cx)
}

pub(super) fn concatenate(cx: &mut NodeContext<'_>) -> Outcome {
    let (axis, fields) = (cx.attr("axis")?, alike_fields(cx)?);
    let dims = field_dims(&fields).and_then(|shapes| common::concat(cx, &shapes, axis));
    state(cx, shared_dtype(&fields)?, dims)?;
    follow_joined(cx, axis);
    Ok(())
}

fn stack(cx: &mut NodeContext<'_>) -> Outcome {
    let (axis, fields) = (cx.attr("axis")?, alike_fields(cx)?);
    let field = fields.iter().try_fold(Type::Unknown, |so_far, field| cx.unify(field, &so_far));
    let field = field.about("the stacked tensors")?;
    let dims =
        field.dims().ok_or(ShapeError::NotYetKnown).and_then(|dims| common::insert_axis(dims, axis, fields.len()));
    state(cx, field.dtype(), dims)?;
    follow_joined(cx, axis);
    Ok(())
}

/// Stacking gives the same elements as joining along the new axis.
fn follow_joined(cx: &mut NodeContext<'_>, axis: i64) {
    elements::follow(cx, |cx, dims| {
        let Contents::Items(fields) = cx.contents(0)? else { return None };
        common::elements::concatenated(fields.iter(), common::axis(axis, dims.len()).ok()?, dims)
    });
}

/// Cuts an axis into a number of equal sections, or at each of a list of indices.
fn split(cx: &mut NodeContext<'_>) -> Outcome {
    let (axis, cuts) = (cx.attr("axis")?, cx.attr::<&Attribute>(CUTS)?);
    let indices: Option<Vec<i64>> = cuts.get();
    let count = match (&indices, cuts.get()) {
        (Some(indices), _) => indices.len() + 1,
        (None, Some(sections)) => usize::try_from(check_positive(CUTS, sections)?).unwrap_or(usize::MAX),
        (None, None) => return Err(ShapeError::invalid(format!("`{CUTS}` must be an integer or a list of them"))),
    };
    cx.limits().check(Limit::TypeSize, count)?;
    let shapes = match (cx.shape(0)?.dims(), indices) {
        (None, _) => vec![TensorShape::unknown(); count],
        (Some(dims), None) => vec![common::split_equally(cx, dims, axis, count)?.into(); count],
        (Some(dims), Some(indices)) => split_at(cx, dims, common::axis(axis, dims.len())?, &indices)?,
    };
    cx.set_type(0, Type::tuple(shapes.into_iter().map(|shape| Type::tensor(cx.dtype(0), shape))))
}

fn split_at(cx: &mut NodeContext<'_>, dims: &[Dim], axis: usize, indices: &[i64]) -> Outcome<Vec<TensorShape>> {
    let piece = |size: Dim| TensorShape::from([&dims[..axis], &[size], &dims[axis + 1..]].concat());
    let (mut pieces, mut start) = (Vec::with_capacity(indices.len() + 1), 0);
    for &index in indices {
        if index <= start {
            return Err(ShapeError::invalid(format!("the indices must rise from 0, but {index} follows {start}")));
        }
        if let Some(size) = dims[axis].as_constant().filter(|&size| size <= index) {
            return Err(ShapeError::invalid(format!("index {index} is past the end of an axis of size {size}")));
        }
        pieces.push(piece((index - start).into()));
        start = index;
    }
    if !indices.is_empty() {
        cx.require_at_least(&(&dims[axis] - start), 1).about("the last piece")?;
    }
    pieces.push(piece(&dims[axis] - start));
    Ok(pieces)
}

fn meshgrid(cx: &mut NodeContext<'_>) -> Outcome {
    let fields = tensor_fields(cx)?;
    let length = |field: &Type| match field.dims() {
        None => Ok(Dim::unknown()),
        Some([]) => Ok(Dim::ONE),
        Some([length]) => Ok(length.clone()),
        Some(_) => Err(ShapeError::invalid(format!("expected scalars or vectors, found {field}"))),
    };
    let mut dims = fields.iter().map(length).collect::<Outcome<Vec<_>>>()?;
    if cx.choice_attr("indexing", &[("ij", false), ("xy", true)])? && dims.len() >= 2 {
        dims.swap(0, 1);
    }
    cx.set_type(0, Type::tuple(repeat_n(Type::tensor(shared_dtype(&fields)?, dims), fields.len())))
}
