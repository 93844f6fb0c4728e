//! Reads and checks operands, and states results, in the ways that the families of operators share.

use std::sync::Arc;

use ir_core::{Attribute, DType, Dim, Limit, TensorShape};
use shape_infer::common::{self, elements};
use shape_infer::{About, Contents, NodeContext, ShapeError};
use smallvec::SmallVec;

use super::numbers::{precision, real};

/// Axes or other small numbers.
pub(super) type Constants = SmallVec<[i64; 8]>;

/// The elements of an operand that lists integers. Where only their number is known, they are unknown.
#[inline]
pub(super) fn list(cx: &mut NodeContext<'_>, operand: usize) -> Result<Arc<[Dim]>, ShapeError> {
    if let Some(Contents::Reals(reals)) = cx.contents(operand) {
        let (reals, dtype) = (reals.clone(), cx.dtype(operand).ok_or(ShapeError::NotYetKnown)?);
        return Ok(reals.iter().map(|value| real::truncate(&precision::exact(cx, value, dtype))).collect());
    }
    elements::ints(cx.fact(operand)).ok_or(ShapeError::NotYetKnown)
}

/// The value of an operand that must have one element. It may be unknown, as it is for an absent operand.
pub(super) fn scalar(cx: &mut NodeContext<'_>, operand: usize) -> Result<Dim, ShapeError> {
    require_scalar(cx, operand)?;
    Ok(list(cx, operand).ok().and_then(|list| list.first().cloned()).unwrap_or(Dim::unknown()))
}

/// Requires an operand to have one element. Its rank is free, since execution does not insist on 0.
pub(super) fn require_scalar(cx: &mut NodeContext<'_>, operand: usize) -> Result<(), ShapeError> {
    for size in cx.shape(operand)?.dims().unwrap_or_default() {
        cx.require_equal(size, &Dim::ONE)
            .map_err(|error| error.about(format!("operand {operand} must be a scalar")))?;
    }
    Ok(())
}

/// Requires each of these operands to have rank 1, once its rank is known.
#[inline]
pub(super) fn require_vectors(
    cx: &mut NodeContext<'_>,
    operands: impl IntoIterator<Item = usize>,
) -> Result<(), ShapeError> {
    operands.into_iter().try_for_each(|operand| match cx.operand(operand).dims() {
        None | Some([_]) => Ok(()),
        Some(_) => cx.operand_of_rank(operand, 1).map(drop),
    })
}

/// A list of integers that older opsets give as an attribute, and newer ones as an operand. `None` if it is left out.
#[inline]
pub(super) fn parameter(
    cx: &mut NodeContext<'_>,
    attribute: &str,
    operand: usize,
) -> Result<Option<Arc<[Dim]>>, ShapeError> {
    if cx.has_operand(operand) {
        return list(cx, operand).map(Some);
    }
    let Some(Attribute::List(items)) = cx.node().attr(attribute) else { return Ok(None) };
    Ok(Some(items.iter().map(|item| item.get().map_or(Dim::unknown(), Dim::constant)).collect()))
}

/// The values of a list, if all are constants.
#[inline]
pub(super) fn constants(list: &[Dim]) -> Option<Constants> {
    list.iter().map(Dim::as_constant).collect()
}

/// Requires a list to have one element for each of `expected` things.
pub(super) fn require_length(name: &str, list: &[Dim], expected: usize) -> Result<(), ShapeError> {
    if list.len() == expected {
        return Ok(());
    }
    Err(ShapeError::invalid(format!("`{name}` has {} elements, but must have {expected}", list.len())))
}

/// The sizes of an operand that must have at least `least` axes.
pub(super) fn dims_of_rank_at_least(
    cx: &NodeContext<'_>,
    operand: usize,
    least: usize,
) -> Result<Arc<[Dim]>, ShapeError> {
    let dims = cx.dims(operand)?;
    if dims.len() >= least {
        return Ok(dims);
    }
    Err(ShapeError::invalid(format!("operand {operand} has rank {}, but must have at least {least}", dims.len())))
}

/// Requires an operand, if it is present, to have these sizes.
pub(super) fn expect(
    cx: &mut NodeContext<'_>,
    operand: usize,
    subject: &'static str,
    dims: &[Dim],
) -> Result<(), ShapeError> {
    if !cx.has_operand(operand) || cx.operand(operand).dims() == Some(dims) {
        return Ok(());
    }
    cx.require_shape(operand, dims).about(subject)
}

/// The elements of an integer vector, of which any may be unknown. Its length must be known.
pub(super) fn vector(cx: &mut NodeContext<'_>, operand: usize) -> Result<Arc<[Dim]>, ShapeError> {
    cx.operand_of_rank(operand, 1)?;
    list(cx, operand)
}

/// The shape with another size on one of its axes.
pub(super) fn with_size(dims: &[Dim], position: usize, size: &Dim) -> Arc<[Dim]> {
    dims.iter().enumerate().map(|(axis, old)| if axis == position { size } else { old }).cloned().collect()
}

/// States that the first result has this rank, which is all that is known of its shape.
pub(super) fn set_rank(cx: &mut NodeContext<'_>, rank: usize) -> Result<(), ShapeError> {
    cx.limits().check(Limit::Rank, rank)?;
    cx.set_shape(0, TensorShape::of_rank(rank))
}

/// States the sizes and the contents of the first result.
#[inline]
pub(super) fn set_tensor(
    cx: &mut NodeContext<'_>,
    dims: impl Into<TensorShape>,
    contents: Option<Contents>,
) -> Result<(), ShapeError> {
    cx.set_shape(0, dims)?;
    cx.set_contents(0, contents);
    Ok(())
}

/// The element type of the first result, which the signature or the rule has already stated.
#[inline]
pub(super) fn result_dtype(cx: &NodeContext<'_>) -> Option<DType> {
    cx.result(0).dtype()
}

/// The whole rule of an operator whose result has the shape of its first operand.
pub(super) fn same_shape(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(0, 0)
}

/// The same, for one that works along its attribute `axis`.
pub(super) fn along_axis(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(0, 0)?;
    common::axis(cx.attr("axis")?, cx.dims(0)?.len()).map(drop)
}
