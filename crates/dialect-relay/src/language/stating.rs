//! How the rules tell the engine what they find: only what a comparison of Relay's types adds.

use ir_core::{Dim, Type};
use shape_infer::{About, NodeContext, ShapeError};

use super::effort::{Effort, pay_for};
use super::fitting::{Fitting, fits};
use super::merging::{known_first, merged, refined};
use crate::types::{has_holes, of_one_value, shown};

pub(super) fn mismatch(cx: &NodeContext, expected: &Type, found: &Type) -> ShapeError {
    match expected.check_limits(cx.limits()) {
        Ok(()) => ShapeError::invalid(format!("expected {}, found {}", shown(expected), shown(found))),
        Err(exceeded) => exceeded.into(),
    }
}

/// Requires an operand to fit a type, and fills its holes from that.
pub(super) fn require(cx: &mut NodeContext, operand: usize, expected: &Type) -> Result<(), ShapeError> {
    let effort = Effort::new(cx);
    let mut fitting = Fitting::new(&effort);
    let is_fit = effort.covers(expected) && fitting.fit(expected, cx.operand(operand), true);
    effort.pay(cx)?;
    if !is_fit {
        return Err(mismatch(cx, expected, cx.operand(operand)));
    }
    fitting.require_sizes(cx)?;
    refine_operand(cx, operand, expected)
}

/// Whether a type has anything left to learn.
pub(super) fn is_open(ty: &Type) -> bool {
    has_holes(ty) || ty.any_dim(Dim::is_unknown)
}

/// Fills the holes of an operand from a type that it fits.
pub(super) fn refine_operand(cx: &mut NodeContext, operand: usize, demanded: &Type) -> Result<(), ShapeError> {
    let known = cx.operand(operand).clone();
    pay_for(cx, &known)?;
    if !is_open(&known) {
        return Ok(());
    }
    pay_for(cx, demanded)?;
    cx.require_type(operand, &refined(&known, &of_one_value(demanded)))
}

/// States the node's result. Inside a function, cell or data type, a size that is known stays as it is.
pub(super) fn state(cx: &mut NodeContext, ty: Type) -> Result<(), ShapeError> {
    pay_for(cx, &ty)?;
    let known = &cx.result(0).clone();
    if *known == Type::Unknown {
        return cx.set_type(0, ty);
    }
    let effort = Effort::new(cx);
    let is_fit = effort.covers(known) && fits(known, &ty, &effort);
    effort.pay(cx)?;
    if !is_fit {
        return Err(mismatch(cx, known, &ty)).about("a use of the result");
    }
    let size = |new: &Dim, known: &Dim, is_own: bool| if is_own { new.clone() } else { known_first(known, new) };
    cx.set_type(0, merged(&ty, known, true, &size))
}
