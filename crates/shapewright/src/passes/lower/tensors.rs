//! Lowers the operations that work item by item, move items, or multiply matrices.

use ir_core::{Dim, Value};
use ir_rewrite::Pattern;

use super::{Source, op};

/// The sizes of `value` at the result's rank. NNEF aligns first axes, so the missing ones are the last.
fn aligned(node: &Source<'_, '_>, value: Value<'_>) -> Option<Vec<Dim>> {
    let (mut dims, rank) = (node.dims(value)?.to_vec(), node.dims(node.result)?.len());
    (dims.len() <= rank).then(|| dims.resize(rank, Dim::ONE))?;
    Some(dims)
}

/// `value` broadcast to the result's shape.
fn expanded(node: &Source<'_, '_>, value: Value<'_>) -> Option<Pattern> {
    let dims = aligned(node, value)?;
    node.broadcast(node.reshaped(value, &dims)?, &dims, node.dims(node.result)?)
}

/// `tensor`, which has the result's shape, plus `bias` if that runs along just one of several axes.
fn biased(node: &Source<'_, '_>, tensor: Pattern, bias: Value<'_>) -> Option<Pattern> {
    let (dims, result) = (aligned(node, bias)?, node.dims(node.result)?);
    let long_axes: Vec<usize> = (0..dims.len()).filter(|&axis| dims[axis] != 1).collect();
    let &[axis] = &long_axes[..] else { return None };
    (result.len() > 1 && node.equal(&dims[axis], &result[axis])).then_some(())?;
    Some(op("tensor_bias_add", [tensor, node.bias(bias, &result[axis])?]).attr("axis", axis))
}

pub(super) fn binary(node: &Source<'_, '_>, name: &str) -> Option<Pattern> {
    Some(op(name, [expanded(node, node.operand(0)?)?, expanded(node, node.operand(1)?)?]))
}

pub(super) fn add(node: &Source<'_, '_>) -> Option<Pattern> {
    let (left, right, result) = (node.operand(0)?, node.operand(1)?, node.dims(node.result));
    let as_bias = match (node.dims(left) == result, node.dims(right) == result) {
        (true, false) => biased(node, left.into(), right),
        (false, true) => biased(node, right.into(), left),
        _ => None,
    };
    as_bias.or_else(|| binary(node, "eltwise_add"))
}

/// Joins any number of items two at a time. The tree is balanced, so that its depth is never a danger.
fn tree(items: &[Pattern], join: &impl Fn([Pattern; 2]) -> Pattern) -> Option<Pattern> {
    if items.len() <= 1 {
        return items.first().cloned();
    }
    let (left, right) = items.split_at(items.len() / 2);
    Some(join([tree(left, join)?, tree(right, join)?]))
}

pub(super) fn add_n(node: &Source<'_, '_>) -> Option<Pattern> {
    let terms: Option<Vec<_>> = node.found.root().operands().map(|term| expanded(node, term?)).collect();
    tree(&terms?, &|pair| op("eltwise_add", pair))
}

pub(super) fn concat(node: &Source<'_, '_>) -> Option<Pattern> {
    let (axis, rank): (usize, _) = (node.attr("axis")?, node.dims(node.result)?.len());
    let part = |part: Option<Value<'_>>| (node.dims(part?)?.len() == rank).then_some(part?.into());
    let parts: Option<Vec<_>> = node.found.root().operands().map(part).collect();
    tree(&parts?, &|pair| op("tensor_concat", pair).attr("axis", axis))
}

pub(super) fn relu6(node: &Source<'_, '_>) -> Option<Pattern> {
    (node.is_filled_with(node.operand(1)?, 0.0) && node.is_filled_with(node.operand(2)?, 6.0)).then_some(())?;
    Some(op("relu6", [expanded(node, node.operand(0)?)?]))
}

pub(super) fn reshape(node: &Source<'_, '_>) -> Option<Pattern> {
    node.reshaped(node.operand(0)?, node.dims(node.result)?)
}

pub(super) fn transpose(node: &Source<'_, '_>) -> Option<Pattern> {
    let (input, mut perm): (_, Vec<usize>) = (node.operand(0)?, node.attr("axes")?);
    perm.extend(perm.len()..node.dims(input)?.len());
    (perm.len() == node.dims(input)?.len()).then(|| op("tensor_transpose", [input.into()]).attr("perm", perm))
}

/// The product of the first two operands, if they are matrices, each transposed or not.
fn product(node: &Source<'_, '_>, is_transposed: [bool; 2]) -> Option<Pattern> {
    let matrix = |index: usize| {
        let operand = node.operand(index).filter(|&operand| node.dims(operand).is_some_and(|dims| dims.len() == 2))?;
        Some(op("matrix_encode", [operand.into()]).attr("axes", if is_transposed[index] { [1, 0] } else { [0, 1] }))
    };
    Some(op("matrix_decode", [op("matmul", [matrix(0)?, matrix(1)?])]).attr("axes", [0, 1]))
}

pub(super) fn matmul(node: &Source<'_, '_>) -> Option<Pattern> {
    product(node, [node.attr("transposeA")?, node.attr("transposeB")?])
}

pub(super) fn linear(node: &Source<'_, '_>) -> Option<Pattern> {
    let product = product(node, [false, true])?;
    let sizes = [node.dims(node.operand(0)?)?[0].clone(), node.dims(node.operand(1)?)?[0].clone()];
    (node.dims(node.result)? == sizes).then_some(())?;
    let Some(bias) = node.operand(2).filter(|&bias| !node.is_filled_with(bias, 0.0)) else { return Some(product) };
    biased(node, product.clone(), bias).or_else(|| Some(op("eltwise_add", [product, expanded(node, bias)?])))
}

/// The attribute `axes`, if the operand has them all.
fn axes(node: &Source<'_, '_>) -> Option<Vec<usize>> {
    let rank = node.dims(node.operand(0)?)?.len();
    node.attr("axes").filter(|axes: &Vec<usize>| axes.iter().all(|&axis| axis < rank))
}

pub(super) fn softmax(node: &Source<'_, '_>) -> Option<Pattern> {
    let &[axis] = &axes(node)?[..] else { return None };
    Some(op("tensor_softmax", [node.operand(0)?.into()]).attr("axis", axis))
}

pub(super) fn mean(node: &Source<'_, '_>) -> Option<Pattern> {
    Some(op("tensor_reduce", [node.operand(0)?.into()]).attr("axes", axes(node)?))
}
