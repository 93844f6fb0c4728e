//! What is known about symbols: what they equal, their ranges, and what could not be solved.
//!
//! Every change goes on a trail, so that a failed visit or a finished region can be undone. A record
//! is the reason for a piece of knowledge; knowledge never outlives its record, which is how a
//! constraint avoids being simplified away by its own bound.

mod effort;
mod require;
mod resolve;

use effort::Effort;
use ir_core::{Constraint, Dim, Interval, NodeId, Ranges, Symbol};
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

/// That a size is at least 1, with the node that assumes so.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Assumption {
    /// The size.
    pub size: Dim,
    /// The first node whose rule needed it.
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

/// Whether a range only bounds one symbol from below.
fn is_least_size((base, range): &(Dim, Interval)) -> bool {
    base.as_symbol().is_some() && range.max().is_none()
}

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
    /// Constraints that are already accounted for, since every layer of a network repeats them.
    seen: FxHashSet<Constraint>,
    /// They outlive regions, because facts found under them do.
    assumed: Vec<Assumption>,
    /// The symbols of the graph's inputs, numbered as they were met.
    inputs: FxHashMap<Symbol, usize>,
    /// The symbols that leave an input empty, as it is declared, if they are 0.
    extents: FxHashSet<Symbol>,
    /// Whether a requirement that only empty inputs meet is one that can be met.
    admits_empty_inputs: bool,
    /// For each open region, whether it runs whenever its node does.
    scopes: Vec<bool>,
    /// The depth of each symbol that was made inside an open region.
    born: FxHashMap<Symbol, usize>,
    trail: Vec<Undo>,
    /// Grows whenever a size could resolve differently than before.
    epoch: u32,
    /// How compound sizes, less their constant terms, resolved in `answers_epoch`. A network has few of them, and each many times.
    answers: FxHashMap<Dim, Option<Dim>>,
    answers_epoch: u32,
    effort: Effort,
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

    /// A solver that knows which symbols are the inputs', and nothing else.
    pub(crate) fn with_only_its_inputs(&self) -> Self {
        Self { inputs: self.inputs.clone(), extents: self.extents.clone(), ..Self::default() }
    }

    /// Whether this very constraint was taken in. A disjunction is kept, but proves nothing.
    pub(crate) fn has_required(&self, constraint: &Constraint) -> bool {
        self.seen.contains(constraint) || self.seen.contains(&constraint.map_sizes(|size| self.resolve(size)))
    }

    pub(crate) fn admit_empty_inputs(&mut self) {
        self.admits_empty_inputs = true;
    }

    pub(crate) fn is_solved(&self, symbol: &Symbol) -> bool {
        self.solutions.contains_key(symbol)
    }

    pub(crate) fn is_input(&self, symbol: &Symbol) -> bool {
        !symbol.is_fresh() || self.inputs.contains_key(symbol)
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

    /// Whether `dim` has a symbol that was made inside any open region.
    pub(crate) fn is_in_a_scope(&self, dim: &Dim) -> bool {
        dim.mentions(|symbol| self.depth_of(symbol) > 0)
    }

    /// Whether every open region runs whenever its node does.
    pub(crate) fn is_in_a_sure_region(&self) -> bool {
        !self.scopes.contains(&false)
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

    /// Whether all that is required of symbols, assumptions aside, is that each is large enough.
    pub(crate) fn requires_only_least_sizes(&self) -> bool {
        let mut required = self.entries.iter().filter(|it| !it.is_retired && it.record.kind != Kind::Assumption);
        required.all(|entry| entry.record.constraint.as_range().is_some_and(|range| is_least_size(&range)))
    }

    /// The records made since `mark` that are still in force.
    pub(crate) fn records_since(&self, mark: Mark) -> impl Iterator<Item = Record> {
        self.records_from(mark.entries)
    }

    fn records_from(&self, first: usize) -> impl Iterator<Item = Record> {
        self.entries[first..].iter().filter(|entry| !entry.is_retired).map(|entry| self.current(entry))
    }

    fn current(&self, entry: &Entry) -> Record {
        let solved = entry.solves.as_ref().and_then(|symbol| self.solutions.get_key_value(symbol));
        let Some((symbol, solution)) = solved.filter(|(_, solution)| !solution.is_unknown()) else {
            return entry.record.clone();
        };
        let simplest = self.ranges.simplified(solution).unwrap_or_else(|| solution.clone());
        Record { constraint: Constraint::equal(symbol.clone(), simplest), ..entry.record.clone() }
    }

    /// Turns the assumptions into requirements, once the model is known not to run without them.
    pub(crate) fn take_assumptions_as_proved(&mut self) {
        self.assumed.clear();
        let assumed = self.entries.iter_mut().filter(|entry| entry.record.kind == Kind::Assumption);
        assumed.for_each(|entry| entry.record.kind = Kind::Requirement);
    }

    pub(crate) fn assumed(&self) -> &[Assumption] {
        &self.assumed
    }
}
