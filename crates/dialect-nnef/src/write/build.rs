//! Makes nodes of the syntax tree that stand in no text.

use std::borrow::Cow;

use crate::ast::{Argument, Call, Expr, ExprKind, Name, Pattern, Primitive, Spanned};

pub(super) fn named<'g>(name: impl Into<Cow<'g, str>>) -> Name<'g> {
    Spanned::unplaced(name.into())
}

pub(super) fn call<'g>(
    name: impl Into<Cow<'g, str>>,
    generic: Option<Primitive>,
    arguments: Vec<Argument<'g>>,
) -> Expr<'g> {
    Spanned::unplaced(ExprKind::Call(Box::new(Call { name: named(name), generic, arguments })))
}

pub(super) fn positional(value: Expr<'_>) -> Argument<'_> {
    Argument { name: None, value }
}

pub(super) fn keyword<'g>(name: impl Into<Cow<'g, str>>, value: ExprKind<'g>) -> Argument<'g> {
    Argument { name: Some(named(name)), value: Spanned::unplaced(value) }
}

pub(super) fn tuple_or_only(parts: Vec<Pattern<'_>>) -> Pattern<'_> {
    <[_; 1]>::try_from(parts).map_or_else(|parts| Pattern::Tuple(Spanned::unplaced(parts)), |[only]| only)
}
