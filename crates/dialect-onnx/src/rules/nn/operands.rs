//! Reading and checking operands and attributes, with errors that name them.

use std::sync::Arc;

use ir_core::{Attribute, Dim};
use shape_infer::{About, NodeContext, ShapeError};

use crate::rules::tensor::operands::list;
pub(super) use crate::rules::tensor::operands::{dims_of_rank_at_least, scalar};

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

/// The items of a list attribute. One that is left out has none.
pub(in crate::rules) fn list_attr<'a>(cx: &NodeContext<'a>, name: &str) -> Result<&'a [Attribute], ShapeError> {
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
