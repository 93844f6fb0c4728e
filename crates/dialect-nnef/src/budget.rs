//! Counts work against the expansion limit, so that a short document cannot take long.

use ir_core::{Limit, Limits, Span};

use crate::fault::{Fault, Outcome};

pub(crate) struct Budget<'a> {
    limits: &'a Limits,
    spent: usize,
}

impl<'a> Budget<'a> {
    pub(crate) fn new(limits: &'a Limits) -> Self {
        Self { limits, spent: 0 }
    }

    pub(crate) fn is_exceeded(&self) -> bool {
        self.spent > self.limits.get(Limit::Expansion)
    }

    /// Only the first charge that passes the limit is reported. Later ones fail without a message.
    #[inline]
    pub(crate) fn charge(&mut self, steps: usize, span: Span) -> Outcome<()> {
        if steps == 0 {
            return Ok(());
        }
        if self.is_exceeded() {
            return Err(Fault::AlreadyReported);
        }
        self.spent = self.spent.saturating_add(steps);
        self.limits.check(Limit::Expansion, self.spent).map_err(|exceeded| Fault::at(span, exceeded))
    }
}
