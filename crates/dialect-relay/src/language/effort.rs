//! Counts the rules' walks over types against the expansion limit.
//!
//! A type shares its parts, so a short text can make one that is long to walk: a chain of calls deepens it, a tuple
//! doubles it, and a polymorphic function does either inside one call. The engine sees only the types that are stated.

use std::cell::Cell;

use ir_core::{Attribute, Limit, LimitExceeded, Limits, Type};
use shape_infer::{NodeContext, ShapeError};

use crate::types::FunctionType;

/// The work of one comparison, which cannot reach the engine while it borrows the types.
pub(super) struct Effort {
    limits: Limits,
    steps: Cell<usize>,
    nesting: Cell<usize>,
    exceeded: Cell<Option<LimitExceeded>>,
}

impl Effort {
    pub(super) fn new(cx: &NodeContext) -> Self {
        Self { limits: cx.limits().clone(), steps: Cell::new(0), nesting: Cell::new(0), exceeded: Cell::new(None) }
    }

    /// Counts the walks over a type, and says whether they may be made. If not, [`pay`](Self::pay) says why.
    pub(super) fn covers(&self, ty: &Type) -> bool {
        if matches!(ty, Type::Unknown | Type::Tensor(_)) {
            return true;
        }
        if self.exceeded.get().is_some() {
            return false;
        }
        let fits = self.notes(ty.check_limits(&self.limits));
        let steps = if fits { steps_to_walk(ty) } else { self.limits.get(Limit::TypeSize) };
        self.steps.set(self.steps.get().saturating_add(steps));
        fits && self.allows(Limit::Expansion, self.steps.get())
    }

    /// Makes a comparison inside another. Each walks whole types, and so counts as many levels of nesting.
    pub(super) fn deeper(&self, compare: impl FnOnce() -> bool) -> bool {
        const LEVELS: usize = 16;
        let outer = self.nesting.replace(self.nesting.get() + LEVELS);
        let fits = self.allows(Limit::Nesting, outer) && compare();
        self.nesting.set(outer);
        fits
    }

    fn allows(&self, limit: Limit, amount: usize) -> bool {
        self.notes(self.limits.check(limit, amount))
    }

    fn notes(&self, outcome: Result<(), LimitExceeded>) -> bool {
        self.exceeded.set(self.exceeded.get().or(outcome.err()));
        outcome.is_ok()
    }

    /// Passes on the steps so far. Call this before believing that two types do not fit.
    pub(super) fn pay(&self, cx: &mut NodeContext) -> Result<(), ShapeError> {
        cx.spend(self.steps.take())?;
        self.exceeded.get().map_or(Ok(()), |exceeded| Err(exceeded.into()))
    }
}

/// Pays for the walks over a type, and refuses one that is past the limits.
pub(crate) fn pay_for(cx: &mut NodeContext, ty: &Type) -> Result<(), ShapeError> {
    let effort = Effort::new(cx);
    effort.covers(ty);
    effort.pay(cx)
}

/// A rule copies a type several times, and a function, cell or data type is the slowest part to copy.
fn steps_to_walk(ty: &Type) -> usize {
    const DIALECT_TYPE: usize = 4;
    const ITEMS_A_STEP: usize = 4;
    let names = match FunctionType::of(ty).map(|function| function.type_parameters) {
        Some(Attribute::List(names)) => names.len(),
        _ => 0,
    };
    let own = if matches!(ty, Type::Dialect(_)) { DIALECT_TYPE } else { 1 };
    own + (names + ty.dims().map_or(0, <[_]>::len)) / ITEMS_A_STEP + ty.parts().map(steps_to_walk).sum::<usize>()
}
