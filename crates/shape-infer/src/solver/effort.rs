//! Counts the solver's work against the expansion limit. Large sizes can make one proof cost a thousand plain visits.

use ir_core::{Dim, Symbol};

use super::Solver;

/// What it costs to look at a small constraint.
pub(super) const STEPS_A_CONSTRAINT: usize = 12;

/// Substituting in a size builds every level of it again.
pub(super) fn steps_to_rebuild(size: &Dim) -> usize {
    const PARTS_A_LEVEL: usize = 16;
    size.effort() * (1 + size.complexity() / PARTS_A_LEVEL)
}

#[derive(Clone, Debug, Default)]
pub(super) struct Effort {
    /// Without the proofs, which the ranges count.
    steps: usize,
    most_steps: Option<usize>,
    /// The new constraints, and the older ones that were looked at again because of them.
    first_looks: usize,
    second_looks: usize,
}

impl Effort {
    pub(super) fn note_new_constraint(&mut self) {
        self.first_looks += 1;
    }
}

impl Solver {
    #[inline]
    pub(crate) fn charge(&mut self, steps: usize) {
        self.effort.steps += steps;
    }

    #[inline]
    pub(super) fn steps(&self) -> usize {
        self.effort.steps + self.ranges.effort()
    }

    pub(super) fn steps_left(&self) -> usize {
        self.effort.most_steps.unwrap_or(usize::MAX).saturating_sub(self.steps())
    }

    /// Allows this many steps from now on.
    pub(crate) fn allow(&mut self, steps: usize) {
        self.effort.most_steps = Some(self.steps().saturating_add(steps));
    }

    /// Whether the allowance is used up. Requirements are then ignored, and the engine refuses the model.
    #[inline]
    pub(crate) fn is_spent(&self) -> bool {
        self.effort.most_steps.is_some_and(|most| self.steps() > most)
    }

    /// The entries to look at again now that `symbol` is narrowed, or none if that would make the whole run quadratic.
    ///
    /// They stay true either way, and are only less simplified.
    pub(super) fn affordable_watchers(&mut self, symbol: &Symbol) -> Vec<usize> {
        const FREE_LOOKS: usize = 50_000;
        let watchers = self.watchers.get(symbol).map_or(&[][..], Vec::as_slice);
        if self.effort.second_looks + watchers.len() > FREE_LOOKS + 2 * self.effort.first_looks {
            return Vec::new();
        }
        self.effort.second_looks += watchers.len();
        watchers.to_vec()
    }
}
