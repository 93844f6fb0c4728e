//! Counts the work that one visit can hide against the expansion limit, in steps that each cost about as much as a
//! plain visit. Without this, a short file could make each of its visits take as long as it liked.

use ir_core::{Diagnostic, Limit, Node, Type, Value};

use super::{Engine, State};
use crate::{NodeContext, ShapeError};

/// Types that cost no more steps than this are part of a plain visit.
const FREE: usize = 32;

/// The visits of the last run or update, and how many it may take. Other work lowers that limit.
#[derive(Clone, Debug, Default)]
pub(crate) struct Budget {
    pub visits: usize,
    limit: usize,
}

impl State {
    #[inline]
    pub(super) fn is_exhausted(&self) -> bool {
        self.budget.visits > self.budget.limit || self.solver.is_spent()
    }
}

impl Engine<'_> {
    /// Allows the steps of one full run from now on.
    pub(super) fn renew_budget(&mut self) {
        const VISITS_A_NODE: usize = 8;
        const SOLVER_STEPS_A_NODE: usize = 48;
        let State { budget, solver, options, .. } = &mut *self.state;
        let (nodes, spare) = (self.graph.node_count(), options.limits.get(Limit::Expansion));
        budget.limit = spare.saturating_add(budget.visits + VISITS_A_NODE * nodes);
        solver.allow(spare.saturating_add(SOLVER_STEPS_A_NODE * nodes));
    }

    #[inline]
    pub(crate) fn is_exhausted(&self) -> bool {
        self.state.is_exhausted()
    }

    fn charge(&mut self, steps: usize) {
        self.state.budget.limit = self.state.budget.limit.saturating_sub(steps);
    }

    /// A type shares its parts, but whatever walks or prints it sees a tree. It must be within the type-size limit.
    #[inline]
    pub(super) fn charge_type(&mut self, ty: &Type) {
        if ty.as_tensor().is_none() {
            self.charge(steps_to_compare(ty, 0).saturating_sub(FREE));
        }
    }

    /// A rule is likely to compare its operands' types. One with a single operand may only pick a field of it.
    pub(super) fn charge_operand(&mut self, node: Node<'_>, operand: Value<'_>) {
        const TIMES_CHEAPER: usize = 8;
        let ty = &self.fact(operand).ty;
        if ty.as_tensor().is_none() && node.operand_count() > 1 && !self.is_exhausted() {
            self.charge(steps_to_compare(ty, 0).saturating_sub(FREE) / TIMES_CHEAPER);
        }
    }

    /// Starting a region afresh resets its nodes at every depth, and nested regions may be started very often.
    pub(super) fn charge_restart(&mut self, nodes: usize) {
        const SETTING_UP: usize = 6;
        const NODES_A_STEP: usize = 4;
        self.charge(SETTING_UP + nodes / NODES_A_STEP);
    }

    /// What the solver learns may let a rule tell it more, and each such round sweeps over the whole region.
    pub(super) fn charge_sweep(&mut self, values: usize) {
        const VALUES_A_STEP: usize = 4;
        self.charge(values / VALUES_A_STEP);
    }

    /// Cuts an error's message, which may spell out a huge type, to a length that someone could read.
    pub(super) fn abridge(&mut self, error: &mut Diagnostic) {
        const LONGEST: usize = 1000;
        const BYTES_A_STEP: usize = 4;
        for message in std::iter::once(&mut error.message).chain(error.notes.iter_mut().map(|note| &mut note.message)) {
            if let Some((end, _)) = message.char_indices().nth(LONGEST) {
                self.charge(message.len() / BYTES_A_STEP);
                *message = format!("{}...", &message[..end]);
            }
        }
    }
}

/// A step for each part and size. A deep part costs more, since meeting two types compares it again at each level.
fn steps_to_compare(ty: &Type, depth: usize) -> usize {
    const LEVELS_A_STEP: usize = 8;
    let own = 1 + depth / LEVELS_A_STEP + ty.dims().map_or(0, <[_]>::len);
    own + ty.parts().map(|part| steps_to_compare(part, depth + 1)).sum::<usize>()
}

/// Bounding a rule's own work.
impl NodeContext<'_> {
    /// Counts work that a short model can make long against the expansion limit. A step is about a plain visit.
    ///
    /// Once the limit is exceeded, this gives [`ShapeError::Reported`], and inference ends with one error.
    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<(), ShapeError> {
        self.engine.charge(steps);
        if self.engine.is_exhausted() { Err(ShapeError::Reported) } else { Ok(()) }
    }
}
