//! Which nodes of a region are written as statements, and in what form.
//!
//! A `let` or a bare expression runs where it stands. `%3 = ...` only names an expression, which runs where it is
//! first used. So a number must not carry a side effect past another statement.

use ir_core::{Node, Region, Role, Type, Value};
use rustc_hash::FxHashSet;

use super::names::{is_local, own_name};
use crate::language::op;

#[derive(Clone, Copy)]
pub(super) enum Form {
    /// `let %x = ...;`
    Let,
    /// `%3 = ...;`
    Numbered,
    /// `...;`, for a value that nothing uses.
    Bare,
}

/// The nodes of a region that are not written inline, in order.
pub(super) fn statements(region: Region<'_>) -> Vec<(Node<'_>, Value<'_>, Form)> {
    let mut statements = Vec::new();
    // The nodes that run as part of the next `let` or bare expression, or else of the block's result.
    let mut runs_next = FxHashSet::default();
    for node in region.scheduled().rev() {
        let Some(value) = node.result(0).filter(|_| node.role() == Role::Operation) else {
            runs_next.insert(node.id());
            continue;
        };
        let is_used_next = value.uses().any(|user| runs_next.contains(&user.node().id()));
        // A number from the source stays one, since it meant the same there.
        let would_move_effect = !is_used_next && !node.op().decl().is_pure() && own_name(value).is_none();
        let form = if is_inline(node, value) {
            None
        } else if is_local(value) || declared_type(node).is_some() || is_recursive(node) {
            Some(Form::Let)
        } else if value.uses().next().is_none() {
            Some(Form::Bare)
        } else {
            Some(if would_move_effect { Form::Let } else { Form::Numbered })
        };
        let runs_here = matches!(form, Some(Form::Let | Form::Bare));
        if runs_here {
            runs_next = FxHashSet::default();
        }
        if runs_here || is_used_next {
            runs_next.insert(node.id());
        }
        statements.extend(form.map(|form| (node, value, form)));
    }
    statements.reverse();
    statements
}

/// The type that a `let` declares.
pub(super) fn declared_type(node: Node<'_>) -> Option<&Type> {
    node.attr("type").filter(|_| node.op().name() == op::LET)?.get()
}

pub(super) fn is_recursive(node: Node) -> bool {
    node.op().name() == op::CLOSURE && node.attr("recursive") == Some(&true.into())
}

/// Whether a node is written where it is used, with no binding.
pub(super) fn is_inline(node: Node, value: Value) -> bool {
    let mut users = value.uses().map(|user| user.node());
    let Some(user) = users.next().filter(|_| own_name(value).is_none()) else { return false };
    let is_only_user = users.next().is_none() && user.region().id() == node.region().id();
    let ends_block = user.role() != Role::Operation || user.op().name() == op::RETURN;
    match node.op().name() {
        op::CONSTANT | op::GLOBAL | op::CONSTRUCTOR => true,
        op::RETURN => is_only_user && user.role() != Role::Operation,
        op::LET => false,
        _ => is_only_user && (user.op().name() == op::LET || ends_block && !is_recursive(node)),
    }
}
