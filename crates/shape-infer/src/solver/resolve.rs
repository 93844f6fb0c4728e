//! Puts sizes in terms of unsolved symbols, and answers questions about them.

use ir_core::{Constraint, Dim, Symbol};

use super::effort::steps_to_rebuild;
use super::{Solver, Undo};

impl Solver {
    /// `dim` in terms of unsolved symbols and without cases that are ruled out, or `None` if it is so already.
    #[inline]
    pub(crate) fn resolved(&self, dim: &Dim) -> Option<Dim> {
        self.may_resolve(dim).then(|| self.substituted_and_simplified(dim))?
    }

    #[inline]
    pub(crate) fn may_resolve(&self, dim: &Dim) -> bool {
        dim.symbol_mask() & self.solved_mask != 0 || self.ranges.may_simplify(dim)
    }

    fn substituted_and_simplified(&self, dim: &Dim) -> Option<Dim> {
        let mut current = None;
        while let Some(next) = self.substituted(current.as_ref().unwrap_or(dim)) {
            current = Some(next);
        }
        let simplest = self.ranges.simplified(current.as_ref().unwrap_or(dim)).or(current)?;
        // A fresh symbol has no history of its own to tell.
        let is_placeholder = dim.as_symbol().is_some_and(|symbol| symbol.is_fresh()) && simplest.origin() != 0;
        Some(if is_placeholder { simplest } else { simplest.with_origin(dim.origin()) })
    }

    fn substituted(&self, dim: &Dim) -> Option<Dim> {
        if dim.symbol_mask() & self.solved_mask == 0 {
            return None;
        }
        if let Some(symbol) = dim.as_symbol() {
            return self.solutions.get(symbol).cloned();
        }
        let is_affected = dim.mentions(|symbol| self.solutions.contains_key(symbol));
        is_affected.then(|| dim.substitute(|symbol| self.solutions.get(symbol).cloned()))
    }

    #[inline]
    pub(crate) fn resolve(&self, dim: &Dim) -> Dim {
        self.resolved(dim).unwrap_or_else(|| dim.clone())
    }

    pub(crate) fn decide(&self, constraint: &Constraint) -> Option<bool> {
        constraint.map_sizes(|size| self.resolve(size)).decide(&self.ranges)
    }

    #[inline]
    pub(crate) fn equal(&self, left: &Dim, right: &Dim) -> Option<bool> {
        match (left.as_constant(), right.as_constant()) {
            (Some(left), Some(right)) => Some(left == right),
            _ if left == right && !left.is_unknown() => Some(true),
            _ => self.ranges.equal(&self.resolve(left), &self.resolve(right)),
        }
    }

    /// Like [`resolved`](Self::resolved), and makes the next such question cheaper.
    #[inline]
    pub(crate) fn resolved_for_good(&mut self, dim: &Dim) -> Option<Dim> {
        self.may_resolve(dim).then(|| self.resolved_with_memory(dim))?
    }

    fn resolved_with_memory(&mut self, dim: &Dim) -> Option<Dim> {
        const MOST_PLACES_KEPT: usize = 64;
        self.shorten_chains(dim);
        if dim.complexity() <= 2 {
            return self.resolved(dim);
        }
        if std::mem::replace(&mut self.answers_epoch, self.epoch) != self.epoch {
            self.answers.clear();
            // Clearing takes time for each place in the table.
            self.answers.shrink_to(MOST_PLACES_KEPT);
        }
        let (terms, constant) = dim.split_constant();
        let answer = self.answers.get(&terms).cloned().unwrap_or_else(|| {
            let answer = self.resolved(&terms);
            self.charge(if answer.is_some() { steps_to_rebuild(dim) } else { dim.effort() / 8 });
            self.answers.insert(terms, answer.clone());
            answer
        });
        answer.map(|simplest| (simplest + constant).with_origin(dim.origin()))
    }

    /// Rewrites the solutions that `dim` leads to in terms of unsolved symbols, so that no chain is walked twice.
    #[inline]
    fn shorten_chains(&mut self, dim: &Dim) {
        while dim.symbol_mask() & self.solved_mask != 0
            && let Some(symbol) = self.indirect_symbol(dim)
        {
            self.shorten_chain(symbol);
        }
    }

    /// Rewrites every solution in terms of unsolved symbols, as they are reported.
    pub(crate) fn shorten_solutions(&mut self) {
        let solved: Vec<Symbol> = self.entries.iter().filter_map(|entry| entry.solves.clone()).collect();
        solved.into_iter().for_each(|symbol| self.shorten_chain(symbol));
    }

    fn shorten_chain(&mut self, first: Symbol) {
        let mut path = vec![first];
        while let Some((symbol, solution)) = path.last().and_then(|symbol| self.solutions.get_key_value(symbol)) {
            if let Some(deeper) = self.indirect_symbol(solution) {
                path.push(deeper);
                continue;
            }
            if let Some(shorter) = self.substituted(solution) {
                let symbol = symbol.clone();
                self.charge(steps_to_rebuild(&shorter));
                self.trail.push(Undo::Solution(symbol.clone(), self.solutions.insert(symbol, shorter)));
            }
            path.pop();
        }
    }

    /// A symbol of `dim` whose solution has a solved symbol in it.
    fn indirect_symbol(&self, dim: &Dim) -> Option<Symbol> {
        let is_indirect = |solution: &Dim| solution.mentions(|inner| self.solutions.contains_key(inner));
        let mut found = None;
        dim.mentions(|symbol| {
            found = self.solutions.get(symbol).is_some_and(is_indirect).then(|| symbol.clone());
            found.is_some()
        });
        found
    }
}
