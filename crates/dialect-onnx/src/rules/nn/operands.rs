//! Reading and checking operands and attributes, with errors that name them.

use std::sync::Arc;

use ir_core::{Attribute, Dim, Limit};
use shape_infer::{About, NodeContext, ShapeError};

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

/// The sizes of an operand that must have `least` axes or more.
pub(super) fn dims_of_least_rank(cx: &NodeContext<'_>, operand: usize, least: usize) -> Result<Arc<[Dim]>, ShapeError> {
    let dims = cx.dims(operand)?;
    if dims.len() < least {
        let rank = dims.len();
        return Err(ShapeError::invalid(format!("operand {operand} has rank {rank}, but must have {least} or more")));
    }
    Ok(dims)
}

/// The value of an operand that must hold one integer. It is unknown if the operand is absent.
pub(super) fn scalar(cx: &mut NodeContext<'_>, operand: usize, subject: &'static str) -> Result<Dim, ShapeError> {
    let count = cx.shape(operand)?.element_count();
    if count.as_constant().is_some_and(|count| count != 1) {
        return Err(ShapeError::invalid(format!("{subject} must be one number, but has {count}")));
    }
    Ok(cx.ints(operand).and_then(|elements| elements.first().cloned()).unwrap_or(Dim::unknown()))
}

/// The elements of an integer vector, of which any may be unknown. Its length must be known.
pub(super) fn vector(cx: &mut NodeContext<'_>, operand: usize) -> Result<Arc<[Dim]>, ShapeError> {
    let [length] = cx.operand_dims(operand)?;
    if let Some(elements) = cx.ints(operand) {
        return Ok(elements);
    }
    let length = length.as_constant().and_then(|length| usize::try_from(length).ok()).ok_or(ShapeError::NotYetKnown)?;
    cx.limits().check(Limit::Rank, length)?;
    Ok(vec![Dim::unknown(); length].into())
}

/// `size`, or a symbol for that axis of the first result if it is unknown, so that several sizes can share it.
pub(super) fn or_fresh(cx: &mut NodeContext<'_>, size: Dim, axis: usize) -> Dim {
    if size.is_unknown() { cx.fresh_size(0, axis) } else { size }
}

/// The items of a list attribute. One that is left out has none.
pub(in crate::rules) fn list<'a>(cx: &NodeContext<'a>, name: &str) -> Result<&'a [Attribute], ShapeError> {
    Ok(cx.attr::<Option<_>>(name)?.unwrap_or_default())
}

/// An integer attribute that must be 1 or more.
pub(in crate::rules) fn positive(cx: &NodeContext<'_>, name: &str) -> Result<Dim, ShapeError> {
    match cx.attr::<i64>(name)? {
        value @ 1.. => Ok(value.into()),
        value => Err(ShapeError::invalid(format!("attribute `{name}` is {value}, but must be at least 1"))),
    }
}

/// What a string attribute means, given the meaning of each word that it may be.
pub(in crate::rules) fn choice<T: Copy>(
    cx: &NodeContext<'_>,
    name: &str,
    words: &[(&str, T)],
) -> Result<T, ShapeError> {
    let found: &str = cx.attr(name)?;
    words.iter().find(|(word, _)| *word == found).map(|&(_, meaning)| meaning).ok_or_else(|| {
        let words: Vec<_> = words.iter().map(|(word, _)| format!("{word:?}")).collect();
        ShapeError::invalid(format!("attribute `{name}` is {found:?}, but must be one of {}", words.join(", ")))
    })
}

/// The shape with another size on one of its axes.
pub(super) fn with_size(dims: &[Dim], position: usize, size: &Dim) -> Arc<[Dim]> {
    dims.iter().enumerate().map(|(axis, old)| if axis == position { size } else { old }).cloned().collect()
}
