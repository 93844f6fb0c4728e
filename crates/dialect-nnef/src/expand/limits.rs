//! Keeps the expander within the limits on expansion and nesting.

use ir_core::{Limit, Span};

use super::Expander;
use super::value::Value;
use crate::fault::{Fault, Outcome};

/// How many levels of expression each level of the nesting limit allows, over all the calls in progress.
const EXPRESSIONS_PER_LEVEL: usize = 5;

impl Expander<'_, '_> {
    /// Whether the text in hand may be evaluated more than once.
    pub(super) fn is_repeating(&self) -> bool {
        self.frame.calls + self.loops > 0
    }

    /// Charges work to the statement's allowance, and what exceeds that to the expansion limit.
    #[inline]
    pub(super) fn spend(&mut self, steps: usize, span: Span) -> Outcome<()> {
        let excess = steps.saturating_sub(self.allowance);
        self.allowance = self.allowance.saturating_sub(steps);
        self.budget.charge(excess, span)
    }

    pub(super) fn check_nesting(&self, depth: usize, span: Span) -> Outcome<()> {
        self.setting.options.limits.check(Limit::Nesting, depth).map_err(|exceeded| Fault::at(span, exceeded))
    }

    /// Every recursion of the expander goes through here.
    #[inline]
    pub(super) fn deeper(&mut self, span: Span, evaluate: impl FnOnce(&mut Self) -> Outcome<Value>) -> Outcome<Value> {
        self.spend(1, span)?;
        self.check_nesting(self.depth / EXPRESSIONS_PER_LEVEL, span)?;
        self.depth += 1;
        let value = evaluate(self);
        self.depth -= 1;
        value
    }
}
