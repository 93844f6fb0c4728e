//! Checks a node's operands and result against Relay types, and tells the engine what that adds to their facts.

use ir_core::{Dim, Type};
use shape_infer::{About, NodeContext, ShapeError};

use super::budget::{Budget, charge_for};
use super::merge::{known_first, merged, refined};
use super::unify::{Unifier, unifies};
use crate::types::{has_holes, of_one_value, shown};

pub(super) fn mismatch(cx: &NodeContext, expected: &Type, found: &Type) -> ShapeError {
    match expected.check_limits(cx.limits()) {
        Ok(()) => ShapeError::invalid(format!("expected {}, found {}", shown(expected), shown(found))),
        Err(exceeded) => exceeded.into(),
    }
}

/// Requires an operand to unify with a type, and fills its holes from that.
pub(super) fn require(cx: &mut NodeContext, operand: usize, expected: &Type) -> Result<(), ShapeError> {
    let budget = Budget::new(cx);
    let mut unifier = Unifier::new(&budget);
    let is_unified = budget.charge(expected) && unifier.unify(expected, cx.operand(operand), true);
    budget.commit(cx)?;
    if !is_unified {
        return Err(mismatch(cx, expected, cx.operand(operand)));
    }
    unifier.require_sizes(cx)?;
    refine_operand(cx, operand, expected)
}

/// Whether a type has anything left to learn.
pub(super) fn is_open(ty: &Type) -> bool {
    has_holes(ty) || ty.any_dim(Dim::is_unknown)
}

/// Fills the holes of an operand from a type that it unifies with.
pub(super) fn refine_operand(cx: &mut NodeContext, operand: usize, demanded: &Type) -> Result<(), ShapeError> {
    let known = cx.operand(operand).clone();
    charge_for(cx, &known)?;
    if !is_open(&known) {
        return Ok(());
    }
    charge_for(cx, demanded)?;
    cx.require_type(operand, &refined(&known, &of_one_value(demanded)))
}

/// Sets the type of the result. Inside a function, reference or data type, a size that is known stays as it is.
pub(super) fn set_result(cx: &mut NodeContext, ty: Type) -> Result<(), ShapeError> {
    charge_for(cx, &ty)?;
    let known = &cx.result(0).clone();
    if *known == Type::Unknown {
        return cx.set_type(0, ty);
    }
    let budget = Budget::new(cx);
    let is_unified = budget.charge(known) && unifies(known, &ty, &budget);
    budget.commit(cx)?;
    if !is_unified {
        return Err(mismatch(cx, known, &ty)).about("a use of the result");
    }
    let size = |new: &Dim, known: &Dim, of_value: bool| if of_value { new.clone() } else { known_first(known, new) };
    cx.set_type(0, merged(&ty, known, true, &size))
}
