//! Reads attributes, with errors that name them.

use ir_core::{Attribute, DType, Dim};
use shape_infer::{NodeContext, ShapeError};

use crate::dtype::dtype_from_code;

/// The items of a list attribute. One that is left out has none.
pub(super) fn list_attr<'a>(cx: &NodeContext<'a>, name: &str) -> Result<&'a [Attribute], ShapeError> {
    Ok(cx.attr::<Option<_>>(name)?.unwrap_or_default())
}

/// Whether an attribute is 1, for the switches that execution turns on by no other value.
#[inline]
pub(super) fn is_one(cx: &NodeContext<'_>, name: &str) -> Result<bool, ShapeError> {
    Ok(cx.attr::<Option<i64>>(name)? == Some(1))
}

/// An integer attribute that must be 1 or more.
pub(super) fn positive(cx: &NodeContext<'_>, name: &str) -> Result<Dim, ShapeError> {
    match cx.attr::<i64>(name)? {
        value @ 1.. => Ok(value.into()),
        value => Err(ShapeError::invalid(format!("attribute `{name}` is {value}, but must be at least 1"))),
    }
}

/// What a string attribute means, given the meaning of each word that it may be.
pub(super) fn choice<T: Copy>(cx: &NodeContext<'_>, name: &str, words: &[(&str, T)]) -> Result<T, ShapeError> {
    let found: &str = cx.attr(name)?;
    words.iter().find(|(word, _)| *word == found).map(|&(_, meaning)| meaning).ok_or_else(|| {
        let words: Vec<_> = words.iter().map(|(word, _)| format!("{word:?}")).collect();
        ShapeError::invalid(format!("attribute `{name}` is {found:?}, but must be one of {}", words.join(", ")))
    })
}

/// The element type that an attribute numbers, unless it is left out or 0.
pub(super) fn dtype_attr(cx: &NodeContext<'_>, name: &str) -> Result<Option<DType>, ShapeError> {
    let unknown = |code| ShapeError::invalid(format!("attribute `{name}` is {code}, which is no element type"));
    let code = cx.attr::<Option<i64>>(name)?.filter(|&code| code != 0);
    code.map(|code| dtype_from_code(code).ok_or_else(|| unknown(code))).transpose()
}
