//! The operations on tensors, whose axes are numbered.

use std::sync::Arc;

use ir_core::{AttrKind, Dim, OpDecl, Tensor};
use shape_infer::{About, NodeContext, RuleTable, ShapeError, common};

use super::Domain;
use super::operands::{element_type, padding, require_tensor, sizes_in};

pub(super) fn declare(table: RuleTable) -> RuleTable {
    use AttrKind as Kind;
    let op = |name, operands: usize| OpDecl::new(name).operands(operands);
    let along_axis = |name, operands| op(name, operands).attr_or("axis", Kind::Int, 0);
    table
        .op(op("const_gen", 0).constant("value"), const_gen)
        .op(op("fixed_reshape", 1).attr("shape", Kind::DIMS), fixed_reshape)
        .op(along_axis("tensor_bias_add", 2), bias_add)
        .op(along_axis("tensor_concat", 2), concat)
        .op(along_axis("tensor_softmax", 1), softmax)
        .op(op("tensor_broadcast", 1).attr("axes", Kind::INTS).attr("sizes", Kind::DIMS), broadcast)
        .op(op("tensor_reduce", 1).attr("axes", Kind::INTS).attr_or("function", Kind::String, "mean"), reduce)
        .op(op("tensor_transpose", 1).attr("perm", Kind::INTS), transpose)
        .op(op("tensor_constant_pad", 2).attr("front", Kind::DIMS).attr("back", Kind::DIMS), constant_pad)
}

/// States that the result and the first `operands` are tensors of one element type.
fn state_tensors(cx: &mut NodeContext<'_>, operands: usize) -> Result<(), ShapeError> {
    (0..operands).try_for_each(|operand| require_tensor(cx, operand))?;
    cx.set_dtype(0, element_type(cx))
}

/// The sizes of the first operand, which has the rank of the result.
fn dims_of_same_rank(cx: &mut NodeContext<'_>) -> Result<Arc<[Dim]>, ShapeError> {
    let known = cx.operand(0).dims().or(cx.result(0).dims()).ok_or(ShapeError::NotYetKnown)?;
    cx.operand_of_rank(0, known.len())
}

/// The positions of distinct axes, none of which may count from the end.
fn positions(axes: &[i64], rank: usize) -> Result<Vec<usize>, ShapeError> {
    match axes.iter().find(|&&axis| axis < 0) {
        Some(&axis) => Err(ShapeError::Axis { axis, rank }),
        None => common::axes(axes, rank),
    }
}

fn axis(cx: &NodeContext<'_>, rank: usize) -> Result<usize, ShapeError> {
    Ok(positions(&[cx.attr("axis")?], rank)?[0])
}

fn const_gen(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let value: &Tensor = cx.attr("value")?;
    cx.set_constant(0, value)
}

fn fixed_reshape(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    state_tensors(cx, 1)?;
    let shape: Vec<Dim> = cx.attr("shape")?;
    if shape.iter().any(Dim::is_unknown) {
        return Err(ShapeError::invalid("every size of `shape` must be known"));
    }
    shape.iter().try_for_each(|size| cx.require_at_least(size, 1)).about("shape")?;
    cx.set_shape(0, shape.as_slice())?;
    let dims = cx.dims(0)?;
    common::reshape(cx, &dims, &shape.into_iter().map(Some).collect::<Vec<_>>()).map(drop)
}

fn bias_add(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [length] = sizes_in(cx, 1, Domain::Bias)?;
    require_tensor(cx, 0)?;
    cx.same_type(0, 0)?;
    let dims = cx.dims(0)?;
    cx.require_equal(&dims[axis(cx, dims.len())?], &length).map(drop).about("the axis and the bias")
}

fn concat(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    state_tensors(cx, 2)?;
    let shape = common::concat_operands(cx, [0, 1], cx.attr("axis")?)?;
    axis(cx, shape.rank().ok_or(ShapeError::NotYetKnown)?)?;
    cx.set_shape(0, shape)
}

fn softmax(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    require_tensor(cx, 0)?;
    cx.same_type(0, 0)?;
    axis(cx, cx.dims(0)?.len()).map(drop)
}

fn broadcast(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    state_tensors(cx, 1)?;
    let (axes, sizes): (Vec<i64>, Vec<Dim>) = (cx.attr("axes")?, cx.attr("sizes")?);
    if axes.len() != sizes.len() {
        return Err(ShapeError::invalid(format!("there are {} axes, but {} sizes", axes.len(), sizes.len())));
    }
    let mut dims = dims_of_same_rank(cx)?.to_vec();
    for (axis, size) in positions(&axes, dims.len())?.into_iter().zip(sizes) {
        cx.require_equal(&std::mem::replace(&mut dims[axis], size), &Dim::ONE).about("a broadcast axis")?;
    }
    cx.set_shape(0, dims)
}

fn reduce(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.choice_attr("function", &[("mean", ())])?;
    state_tensors(cx, 1)?;
    let dims = dims_of_same_rank(cx)?;
    let reduced = positions(&cx.attr::<Vec<i64>>("axes")?, dims.len())?;
    cx.set_shape(0, common::reduce(&dims, &reduced, true))
}

fn transpose(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    state_tensors(cx, 1)?;
    let perm: Vec<i64> = cx.attr("perm")?;
    let dims = cx.operand_of_rank(0, perm.len())?;
    let sources = positions(&perm, dims.len()).about("perm")?;
    cx.set_shape(0, sources.into_iter().map(|axis| &dims[axis]).collect::<Vec<_>>())
}

fn constant_pad(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    state_tensors(cx, 2)?;
    let (front, back) = (padding(cx, "front")?, padding(cx, "back")?);
    if front.len() != back.len() {
        return Err(ShapeError::invalid(format!("`front` has {} sizes, but `back` has {}", front.len(), back.len())));
    }
    for size in cx.shape(1)?.dims().unwrap_or_default() {
        cx.require_equal(size, &Dim::ONE).about("the constant must be one element")?;
    }
    let dims = cx.operand_of_rank(0, front.len())?;
    let padded = dims.iter().zip(front).zip(back).map(|((size, front), back)| front + size + back);
    cx.set_shape(0, padded.collect::<Vec<_>>())
}
