//! Reads attributes, with errors that name them.

use ir_core::{Attribute, DType};
use shape_infer::{NodeContext, ShapeError};

use crate::dtype::dtype_from_code;

/// The items of a list attribute. One that is left out has none.
#[inline(always)]
pub(super) fn list_attr<'a>(cx: &NodeContext<'a>, name: &str) -> Result<&'a [Attribute], ShapeError> {
    Ok(cx.attr::<Option<_>>(name)?.unwrap_or_default())
}

/// Whether an attribute is 1, for the switches that execution turns on by no other value.
#[inline(always)]
pub(super) fn is_one(cx: &NodeContext<'_>, name: &str) -> Result<bool, ShapeError> {
    Ok(cx.attr::<Option<i64>>(name)? == Some(1))
}

/// The element type that an attribute numbers, unless it is left out or 0.
pub(super) fn dtype_attr(cx: &NodeContext<'_>, name: &str) -> Result<Option<DType>, ShapeError> {
    let unknown = |code| ShapeError::invalid(format!("attribute `{name}` is {code}, which is no element type"));
    let code = cx.attr::<Option<i64>>(name)?.filter(|&code| code != 0);
    code.map(|code| dtype_from_code(code).ok_or_else(|| unknown(code))).transpose()
}
