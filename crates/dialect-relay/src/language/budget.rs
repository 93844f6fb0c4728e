//! Counts the rules' walks over types against the expansion limit.
//!
//! A type shares its parts, so a short text can make one that is long to walk: a chain of calls deepens it, a tuple
//! doubles it, and a polymorphic function does either inside one call. The engine sees only the final types.

use std::cell::Cell;

use ir_core::{Attribute, Limit, LimitExceeded, Limits, Type};
use shape_infer::{NodeContext, ShapeError};

use crate::types::FunctionType;

/// The steps of one unification. They are counted here because it borrows its types from the engine's context.
pub(super) struct Budget {
    limits: Limits,
    steps: Cell<usize>,
    nesting: Cell<usize>,
    exceeded: Cell<Option<LimitExceeded>>,
}

impl Budget {
    pub(super) fn new(cx: &NodeContext) -> Self {
        Self { limits: cx.limits().clone(), steps: Cell::new(0), nesting: Cell::new(0), exceeded: Cell::new(None) }
    }

    /// Counts the steps to walk a type. If a limit refuses them, this is false and [`commit`](Self::commit) says why.
    pub(super) fn charge(&self, ty: &Type) -> bool {
        if matches!(ty, Type::Unknown | Type::Tensor(_)) {
            return true;
        }
        if self.exceeded.get().is_some() {
            return false;
        }
        let is_in_limits = self.record(ty.check_limits(&self.limits));
        let steps = if is_in_limits { steps_to_walk(ty) } else { self.limits.get(Limit::TypeSize) };
        self.steps.set(self.steps.get().saturating_add(steps));
        is_in_limits && self.allows(Limit::Expansion, self.steps.get())
    }

    /// Runs a unification inside another. It recurses through whole types, so it counts as several levels of nesting.
    pub(super) fn nested(&self, compare: impl FnOnce() -> bool) -> bool {
        const LEVELS: usize = 16;
        let outer = self.nesting.replace(self.nesting.get() + LEVELS);
        let unifies = self.allows(Limit::Nesting, outer) && compare();
        self.nesting.set(outer);
        unifies
    }

    fn allows(&self, limit: Limit, amount: usize) -> bool {
        self.record(self.limits.check(limit, amount))
    }

    fn record(&self, outcome: Result<(), LimitExceeded>) -> bool {
        self.exceeded.set(self.exceeded.get().or(outcome.err()));
        outcome.is_ok()
    }

    /// Passes the steps so far to the engine. Call this before reporting a mismatch: a limit may be its real cause.
    pub(super) fn commit(&self, cx: &mut NodeContext) -> Result<(), ShapeError> {
        cx.spend(self.steps.take())?;
        self.exceeded.get().map_or(Ok(()), |exceeded| Err(exceeded.into()))
    }
}

/// Charges the engine for walking a type, and refuses one that is past the limits.
pub(crate) fn charge_for(cx: &mut NodeContext, ty: &Type) -> Result<(), ShapeError> {
    let budget = Budget::new(cx);
    budget.charge(ty);
    budget.commit(cx)
}

/// A rule copies a type several times, and a function, reference or data type is the slowest part to copy.
fn steps_to_walk(ty: &Type) -> usize {
    const DIALECT_TYPE: usize = 4;
    const ITEMS_PER_STEP: usize = 4;
    let names = match FunctionType::of(ty).map(|function| function.type_parameters) {
        Some(Attribute::List(names)) => names.len(),
        _ => 0,
    };
    let own = if matches!(ty, Type::Dialect(_)) { DIALECT_TYPE } else { 1 };
    own + (names + ty.dims().map_or(0, <[_]>::len)) / ITEMS_PER_STEP + ty.parts().map(steps_to_walk).sum::<usize>()
}
