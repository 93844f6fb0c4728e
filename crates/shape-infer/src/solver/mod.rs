//! What is known about symbols: what they equal, their ranges, and what could not be solved.
//!
//! Every change goes on a trail, so that a failed visit or a finished region can be undone. A record
//! is the reason for a piece of knowledge; knowledge never outlives its record, which is how a
//! constraint avoids being simplified away by its own bound.

mod require;

use ir_core::internal::Ranges;
use ir_core::{Constraint, Dim, Interval, NodeId, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

/// The requirement cannot hold, or holds only for empty inputs.
#[derive(Debug)]
pub(crate) struct Contradiction;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Requirement,
    Assumption,
    /// An equation that was solved for a symbol.
    Solution,
}

#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub constraint: Constraint,
    /// `None` for a precondition of the graph.
    pub node: Option<NodeId>,
    pub kind: Kind,
}

/// `size >= 1`, which `node` assumes.
#[derive(Clone, Debug)]
pub(crate) struct Assumption {
    pub size: Dim,
    pub node: NodeId,
}

#[derive(Clone, Debug)]
struct Entry {
    record: Record,
    /// For a solution, the symbol that it gives.
    solves: Option<Symbol>,
    /// Something stronger or simpler has taken its place.
    is_retired: bool,
}

/// The entries that give an expression its lower and its upper bound.
type Reasons = [Option<usize>; 2];

#[derive(Clone, Debug)]
enum Undo {
    Solution(Symbol, Option<Dim>),
    Range(Dim, Option<(Interval, Reasons)>),
    Retired(usize),
    Watched(Symbol),
    Seen(Constraint),
    Born(Symbol),
}

/// A state to go back to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark {
    trail: usize,
    entries: usize,
    assumed: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Solver {
    /// A solution may mention symbols that were solved later, but never ones solved earlier.
    solutions: FxHashMap<Symbol, Dim>,
    solved_mask: u64,
    ranges: Ranges,
    reasons: FxHashMap<Dim, Reasons>,
    entries: Vec<Entry>,
    /// The entries to look at again when a symbol is solved or narrowed. A symbol's own bounds are in `reasons`.
    watchers: FxHashMap<Symbol, Vec<usize>>,
    /// How many entries were looked at again, and how many new constraints were required, in the whole run.
    second_looks: usize,
    required: usize,
    /// Constraints that are already accounted for, since every layer of a network repeats them.
    seen: FxHashSet<Constraint>,
    /// They outlive regions, because facts found under them do.
    assumed: Vec<Assumption>,
    /// The symbols of the graph's inputs, numbered as they were met.
    inputs: FxHashMap<Symbol, usize>,
    /// The symbols that leave an input empty, as it is declared, if they are 0.
    extents: FxHashSet<Symbol>,
    /// For each open region, whether it runs whenever its node does.
    scopes: Vec<bool>,
    /// The depth of each symbol that was made inside an open region.
    born: FxHashMap<Symbol, usize>,
    trail: Vec<Undo>,
    /// Grows whenever a size could resolve differently than before.
    epoch: u32,
    /// How compound sizes resolved in `answers_epoch`. A network has few of them, and each many times.
    answers: FxHashMap<Dim, Option<Dim>>,
    answers_epoch: u32,
}

impl Solver {
    #[inline]
    pub(crate) fn epoch(&self) -> u32 {
        self.epoch
    }

    #[inline]
    pub(crate) fn ranges(&self) -> &Ranges {
        &self.ranges
    }

    /// `dim` in terms of unsolved symbols and without cases that are ruled out, or `None` if it is so already.
    #[inline]
    pub(crate) fn resolved(&self, dim: &Dim) -> Option<Dim> {
        if !dim.is_symbolic() || self.epoch == 0 {
            return None;
        }
        let mut current = None;
        while let Some(next) = self.substituted(current.as_ref().unwrap_or(dim)) {
            current = Some(next);
        }
        let simplest = self.ranges.simplified(current.as_ref().unwrap_or(dim)).or(current)?;
        // A fresh symbol has no history of its own to tell.
        let is_placeholder = dim.as_symbol().is_some_and(|symbol| symbol.name().is_none()) && simplest.origin() != 0;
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
        if !dim.is_symbolic() || self.epoch == 0 {
            return None;
        }
        if dim.symbol_mask() & self.solved_mask != 0 {
            self.shorten_chains(dim);
        }
        if dim.complexity() <= 2 {
            return self.resolved(dim);
        }
        if std::mem::replace(&mut self.answers_epoch, self.epoch) != self.epoch {
            self.answers = FxHashMap::default();
        }
        if let Some(answer) = self.answers.get(dim) {
            return answer.clone().map(|simplest| simplest.with_origin(dim.origin()));
        }
        let answer = self.resolved(dim);
        self.answers.insert(dim.clone(), answer.clone());
        answer
    }

    /// Rewrites the solutions that `dim` leads to in terms of unsolved symbols, so that no chain is walked twice.
    fn shorten_chains(&mut self, dim: &Dim) {
        let mut path: Vec<Symbol> = self.indirect_symbol(dim).into_iter().collect();
        while let Some((symbol, solution)) = path.last().and_then(|symbol| self.solutions.get_key_value(symbol)) {
            if let Some(deeper) = self.indirect_symbol(solution) {
                path.push(deeper);
                continue;
            }
            let (symbol, shorter) = (symbol.clone(), self.substituted(solution).unwrap_or_else(|| solution.clone()));
            self.trail.push(Undo::Solution(symbol.clone(), self.solutions.insert(symbol, shorter)));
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

    /// Fixes a symbol before inference starts. This is no constraint: the model is simply that much more concrete.
    pub(crate) fn fix(&mut self, symbol: Symbol, size: Dim) {
        self.solved_mask |= symbol.mask();
        self.solutions.insert(symbol, size);
        self.epoch += 1;
    }

    /// Notes a symbol of an input, and whether its being 0 empties that input.
    pub(crate) fn declare_input(&mut self, symbol: Symbol, is_extent: bool) {
        self.extents.extend(is_extent.then(|| symbol.clone()));
        let next = self.inputs.len();
        self.inputs.entry(symbol).or_insert(next);
    }

    pub(crate) fn is_input(&self, symbol: &Symbol) -> bool {
        symbol.name().is_some() || self.inputs.contains_key(symbol)
    }

    /// Notes that a fresh symbol belongs to the innermost open region.
    pub(crate) fn declare_fresh(&mut self, symbol: &Symbol) {
        if !self.scopes.is_empty() && !self.born.contains_key(symbol) {
            self.born.insert(symbol.clone(), self.scopes.len());
            self.trail.push(Undo::Born(symbol.clone()));
        }
    }

    fn depth_of(&self, symbol: &Symbol) -> usize {
        self.born.get(symbol).copied().unwrap_or(0)
    }

    /// Whether `dim` means nothing outside the innermost open region.
    pub(crate) fn is_local(&self, dim: &Dim) -> bool {
        dim.mentions(|symbol| self.depth_of(symbol) >= self.scopes.len().max(1))
    }

    pub(crate) fn is_in_region(&self) -> bool {
        !self.scopes.is_empty()
    }

    pub(crate) fn enter_region(&mut self, always_runs: bool) -> Mark {
        self.scopes.push(always_runs);
        self.mark()
    }

    /// Forgets what was learned in the innermost region. If it always runs, gives what it demands of outer symbols.
    pub(crate) fn leave_region(&mut self, mark: Mark) -> Vec<Record> {
        let is_outer = |record: &Record| !record.constraint.sizes().any(|size| self.is_local(size));
        let demands = match self.scopes.last() {
            Some(true) => self.records_from(mark.entries).filter(is_outer).collect(),
            _ => Vec::new(),
        };
        self.roll_back(Mark { assumed: self.assumed.len(), ..mark });
        self.scopes.pop();
        demands
    }

    #[inline]
    pub(crate) fn mark(&self) -> Mark {
        Mark { trail: self.trail.len(), entries: self.entries.len(), assumed: self.assumed.len() }
    }

    #[inline]
    pub(crate) fn has_learned_since(&self, mark: Mark) -> bool {
        self.entries.len() > mark.entries || self.assumed.len() > mark.assumed
    }

    /// Makes everything so far permanent.
    #[inline]
    pub(crate) fn commit(&mut self) {
        if !self.trail.is_empty() {
            self.trail.clear();
        }
    }

    pub(crate) fn roll_back(&mut self, mark: Mark) {
        self.epoch += u32::from(self.entries.len() > mark.entries);
        for undo in self.trail.split_off(mark.trail).into_iter().rev() {
            match undo {
                Undo::Solution(symbol, Some(solution)) => _ = self.solutions.insert(symbol, solution),
                Undo::Solution(symbol, None) => _ = self.solutions.remove(&symbol),
                Undo::Range(base, range) => _ = self.swap_range(&base, range),
                Undo::Retired(index) => self.entries[index].is_retired = false,
                Undo::Watched(symbol) => _ = self.watchers.entry(symbol).or_default().pop(),
                Undo::Seen(constraint) => _ = self.seen.remove(&constraint),
                Undo::Born(symbol) => _ = self.born.remove(&symbol),
            }
        }
        self.entries.truncate(mark.entries);
        self.assumed.truncate(mark.assumed);
    }

    fn swap_range(&mut self, base: &Dim, new: Option<(Interval, Reasons)>) -> Option<(Interval, Reasons)> {
        let reasons = match new {
            Some((_, reasons)) => self.reasons.insert(base.clone(), reasons),
            None => self.reasons.remove(base),
        };
        self.ranges.replace(base, new.map(|(range, _)| range)).zip(reasons)
    }

    /// The records in force, oldest first. Together they imply everything that was ever required.
    pub(crate) fn records(&self) -> impl Iterator<Item = Record> {
        self.records_from(0)
    }

    /// The records made since `mark` that are still in force.
    pub(crate) fn records_since(&self, mark: Mark) -> impl Iterator<Item = Record> {
        self.records_from(mark.entries)
    }

    fn records_from(&self, first: usize) -> impl Iterator<Item = Record> {
        self.entries[first..].iter().filter(|entry| !entry.is_retired).map(|entry| self.current(entry))
    }

    fn current(&self, entry: &Entry) -> Record {
        let Some(symbol) = entry.solves.clone().map(Dim::from) else { return entry.record.clone() };
        Record { constraint: Constraint::equal(&symbol, self.resolve(&symbol)), ..entry.record.clone() }
    }

    pub(crate) fn assumed(&self) -> &[Assumption] {
        &self.assumed
    }

    /// Whether `size >= 1` is false for the smallest inputs that are not empty.
    pub(crate) fn excludes_ones(&self, size: &Dim) -> bool {
        size.evaluate(|symbol| Some(self.extents.contains(symbol).into())) < Some(1)
    }

    /// Whether a requirement could be met if nothing were assumed.
    pub(crate) fn holds_unassumed(&self, record: Record) -> bool {
        let mut unassuming = Solver { inputs: self.inputs.clone(), extents: self.extents.clone(), ..Solver::default() };
        let required = self.records().filter(|record| record.kind != Kind::Assumption);
        required.chain([record]).all(|record| unassuming.require(record).is_ok())
    }
}
