//! Sorts constraints into what they say of each symbol alone, and what ties several together.

use ir_core::{Constraint, Dim, Interval, NodeId, Ranges, Symbol};
use rustc_hash::FxHashMap;

use super::progressions::{Progression, Progressions, verdict};
use super::{AcceptedSizes, SizeSet, SymbolSizes};
use crate::Demand;

/// The most combinations of residues that are tried for one constraint on several symbols.
const MOST_COMBINATIONS: usize = 1 << 13;

/// What is known of one symbol so far.
struct Tracked {
    sizes: Progressions,
    /// What has narrowed its sizes.
    demands: Vec<Demand>,
    min_by: Option<NodeId>,
    max_by: Option<NodeId>,
    period_by: Option<NodeId>,
}

impl Tracked {
    fn narrow(&mut self, sizes: Progressions, node: Option<NodeId>) {
        let endless = |sizes: &Progressions| sizes.each.iter().filter(|run| run.last.is_none()).count() as i64;
        let is_thinner = sizes.max().is_none() && endless(&sizes) * self.sizes.step < endless(&self.sizes) * sizes.step;
        // A period moves the least size too, but only by less than itself.
        let is_raised = sizes.min() > self.sizes.min().map(|least| if is_thinner { least + sizes.step } else { least });
        let is_lowered = sizes.max() != self.sizes.max();
        let causes = [(is_raised, &mut self.min_by), (is_lowered, &mut self.max_by), (is_thinner, &mut self.period_by)];
        causes.into_iter().filter(|(is_changed, _)| *is_changed).for_each(|(_, by)| *by = node);
        self.sizes = sizes;
    }
}

/// The ranges in which each of the symbols is at least 1.
pub(super) fn positive(symbols: &[Symbol]) -> Ranges {
    let mut ranges = Ranges::default();
    symbols.iter().for_each(|symbol| _ = ranges.replace(&symbol.clone().into(), Some(Interval::new(Some(1), None))));
    ranges
}

/// The sizes of at least 1 that meet the demands.
pub(super) fn separate(symbols: &[Symbol], demands: Vec<Demand>) -> AcceptedSizes {
    let untouched =
        || Tracked { sizes: Progressions::all(), demands: Vec::new(), min_by: None, max_by: None, period_by: None };
    let mut tracked: FxHashMap<Symbol, Tracked> = symbols.iter().map(|symbol| (symbol.clone(), untouched())).collect();
    let ranges = positive(symbols);
    let simplest = |Demand { constraint, node }: Demand| {
        // What only an empty input meets stays as it is, and leaves no size.
        let parts = constraint.simplify(&ranges).unwrap_or_else(|| vec![constraint]);
        parts.into_iter().map(move |constraint| Demand { constraint: constraint.without_broadcast(), node })
    };
    let mut pending: Vec<Demand> = demands.into_iter().flat_map(simplest).collect();
    // The simplest come first, since each leaves fewer residues for the next.
    pending.sort_by_cached_key(|it| {
        (it.constraint.symbols().len(), it.constraint.sizes().map(Dim::complexity).sum::<usize>())
    });
    let mut joint: Vec<Demand> = pending.into_iter().filter(|demand| !absorb(demand, &mut tracked)).collect();
    for Demand { constraint, .. } in &joint {
        share_if_equal(constraint, &mut tracked);
    }
    // What a later one has ruled out may settle an earlier one.
    if joint.len() > 1 {
        joint.retain(|demand| !absorb(demand, &mut tracked));
    }

    let mut describe = |symbol: &Symbol| {
        let Tracked { sizes, demands, min_by, max_by, period_by } = tracked.remove(symbol)?;
        let sizes = SizeSet::describing(&sizes).inspect_err(|_| joint.extend(demands)).unwrap_or_else(|wider| wider);
        Some(SymbolSizes { symbol: symbol.clone(), sizes, min_by, max_by, period_by })
    };
    AcceptedSizes { symbols: symbols.iter().filter_map(&mut describe).collect(), joint, assumptions: Vec::new() }
}

/// If a constraint says that two symbols are equal, holds each to what is demanded of the other.
fn share_if_equal(constraint: &Constraint, tracked: &mut FxHashMap<Symbol, Tracked>) {
    let [left, right] = &constraint.symbols()[..] else { return };
    if constraint.solve_for(left) != Some((1, right.clone().into())) {
        return;
    }
    for (from, to) in [(left, right), (right, left)] {
        for Demand { constraint, node } in tracked.get(from).map(|it| it.demands.clone()).unwrap_or_default() {
            absorb(
                &Demand { constraint: constraint.substitute(|it| (it == from).then(|| to.clone().into())), node },
                tracked,
            );
        }
    }
}

/// Narrows the symbols' sizes by a demand, and says whether they now tell all that it does.
fn absorb(demand: &Demand, tracked: &mut FxHashMap<Symbol, Tracked>) -> bool {
    let mut constraint = demand.constraint.clone();
    let mut symbols = constraint.symbols();
    if symbols.len() > 1 {
        constraint = constraint.substitute(|symbol| tracked.get(symbol)?.sizes.only().map(Dim::constant));
        symbols = constraint.symbols();
    }
    if !symbols.iter().all(|symbol| tracked.contains_key(symbol)) {
        return false;
    }
    if let [symbol] = &symbols[..] {
        let Some(own) = tracked.get_mut(symbol) else { return false };
        let Some(sizes) = own.sizes.meeting(&constraint, symbol) else { return false };
        own.narrow(sizes, demand.node);
        own.demands.push(Demand { constraint, node: demand.node });
        return true;
    }
    let in_step = |symbol: &Symbol| Some((symbol.clone(), tracked[symbol].sizes.in_step_with(&constraint, symbol)?));
    let Some(mut sets) = symbols.iter().map(in_step).collect::<Option<Vec<_>>>() else { return false };
    let mut search = Combinations { budget: MOST_COMBINATIONS, ..Combinations::default() };
    for _ in 0..sets.len() {
        // A residue goes if it fails beside every residue of the other symbols.
        let (symbol, mut sizes) = sets.remove(0);
        let before = sizes.clone();
        sizes.each.retain(|&run| search.along(&constraint, &symbol, (&before, run), &sets) != Some(false));
        if let Some(own) = tracked.get_mut(&symbol).filter(|_| sizes != before) {
            own.narrow(sizes.clone(), demand.node);
            own.demands.push(demand.clone());
        }
        sets.push((symbol, sizes));
        search.known.clear();
    }
    search.throughout(&constraint, &sets) == Some(true)
}

/// Each symbol that has been substituted, with the range of its steps.
type Choices = Vec<(Symbol, Option<i64>, Option<i64>)>;

/// Decides a constraint for each combination of its symbols' progressions.
#[derive(Default)]
struct Combinations {
    chosen: Choices,
    /// Neighbouring residues often give one constraint, as they do in `h // 4`.
    known: FxHashMap<(Constraint, Choices), Option<bool>>,
    budget: usize,
}

impl Combinations {
    /// The one answer for every combination, if there is one.
    fn throughout(&mut self, constraint: &Constraint, sets: &[(Symbol, Progressions)]) -> Option<bool> {
        let Some(((symbol, sizes), others)) = sets.split_first() else {
            let mut ranges = Ranges::default();
            for (symbol, low, high) in &self.chosen {
                ranges.replace(&symbol.clone().into(), Some(Interval::new(*low, *high)));
            }
            return verdict(constraint, &ranges);
        };
        let mut answers = sizes.each.iter().map(|&run| self.along(constraint, symbol, (sizes, run), others));
        let first = answers.next()??;
        answers.all(|answer| answer == Some(first)).then_some(first)
    }

    fn along(
        &mut self,
        constraint: &Constraint,
        symbol: &Symbol,
        (sizes, run): (&Progressions, Progression),
        others: &[(Symbol, Progressions)],
    ) -> Option<bool> {
        self.budget = self.budget.checked_sub(1)?;
        let (constraint, steps) = sizes.along(run, constraint, symbol);
        self.chosen.push((symbol.clone(), steps.min(), steps.max()));
        let key = (constraint, self.chosen.clone());
        let answer = self.known.get(&key).copied().unwrap_or_else(|| self.throughout(&key.0, others));
        self.known.insert(key, answer);
        self.chosen.pop();
        answer
    }
}
