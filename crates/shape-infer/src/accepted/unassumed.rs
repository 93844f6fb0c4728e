//! Makes the constraints of a run hold without its assumptions.
//!
//! They say nothing of the sizes that an assumption leaves out, such as those too small for a window. So the graph is
//! inferred again there, and a constraint gives way wherever the model turns out to run without it.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use ir_core::{Constraint, Dim, Symbol};

use super::progressions::Progressions;
use super::separate::{positive, separate};
use crate::engine::excludes_small_sizes;
use crate::{Assumption, Demand, InferOptions, ShapeRule, Shapes, infer_with};

/// Up to this many sizes below an assumption are each inferred.
const MOST_SMALL_SIZES: i64 = 256;
/// Up to this many exceptions are searched for exceptions of their own. Past that, a constraint gives way unchecked.
const MOST_NESTED_SEARCHES: usize = 64;

/// For each symbol, the sizes that an assumption on it alone leaves out.
type SmallSizes = BTreeMap<Symbol, BTreeSet<i64>>;

/// The inputs that some assumptions leave out.
#[derive(Default)]
struct LeftOut {
    sizes: SmallSizes,
    /// Those that are too many to try one by one, or have several symbols.
    conditions: Vec<Constraint>,
}

impl LeftOut {
    fn by(assumptions: &[Assumption]) -> Self {
        let mut left_out = Self::default();
        for condition in assumptions.iter().map(opposite) {
            match few_sizes(&condition) {
                Some((symbol, sizes)) => left_out.sizes.entry(symbol).or_default().extend(sizes),
                None => left_out.conditions.push(condition),
            }
        }
        left_out
    }
}

/// Some sizes that an assumption leaves out, and at which the model may run.
struct Exception<'g> {
    condition: Constraint,
    shapes: Shapes<'g>,
    /// The exceptions to the assumptions of `shapes`, once they have been needed.
    nested: Option<Vec<Exception<'g>>>,
}

/// Decides whether a constraint holds throughout an exception.
struct Prover<'a> {
    rules: &'a dyn ShapeRule,
    symbols: &'a [Symbol],
    /// The sizes at which the outermost exceptions were sought.
    tried: SmallSizes,
    searches_left: usize,
}

impl Prover<'_> {
    fn proves(&mut self, exception: &mut Exception<'_>, constraint: &Constraint) -> bool {
        let Exception { condition, shapes, nested } = exception;
        if shapes.proves(constraint) != Some(true) {
            return false;
        }
        // That proof may rest on what the exception's run assumed.
        let assumed = strong_assumptions(shapes, self.symbols);
        let [symbol] = &constraint.symbols()[..] else { return assumed.is_empty() };
        let is_fixed = few_sizes(condition).is_some_and(|(fixed, _)| fixed == *symbol);
        let small = Vec::from_iter(assumed.into_iter().filter(|it| excludes_small_inputs(it, self.symbols)));
        if is_fixed || small.iter().all(|it| self.was_tried(&opposite(it), symbol)) {
            return true;
        }
        if nested.is_none() && self.searches_left > 0 {
            self.searches_left -= 1;
            *nested = Some(exceptions(shapes, self.rules, self.symbols, &LeftOut::by(&small)));
        }
        let holds =
            |inner: &mut Exception<'_>| self.was_tried(&inner.condition, symbol) || self.proves(inner, constraint);
        nested.as_mut().is_some_and(|nested| nested.iter_mut().all(holds))
    }

    /// Whether a condition allows only sizes of `symbol` that were tried alone, which settles a constraint on it there.
    fn was_tried(&self, condition: &Constraint, symbol: &Symbol) -> bool {
        let tried = few_sizes(condition).filter(|(own, _)| own == symbol).zip(self.tried.get(symbol));
        tried.is_some_and(|((_, sizes), tried)| sizes.is_subset(tried))
    }
}

/// The demands on the symbols, and the assumptions that they still rest on: on data, or on sizes not being huge.
pub(super) fn demands(
    shapes: &Shapes<'_>,
    rules: &dyn ShapeRule,
    symbols: &[Symbol],
) -> (Vec<Demand>, Vec<Assumption>) {
    let (small, kept): (Vec<_>, Vec<_>) =
        strong_assumptions(shapes, symbols).into_iter().partition(|it| excludes_small_inputs(it, symbols));
    let as_demand = |it: &Assumption| Demand { constraint: Constraint::at_least(&it.size, 1), node: Some(it.node) };
    let mut demands = shapes.constraints();
    demands.extend(small.iter().map(as_demand));
    let left_out = LeftOut::by(&small);
    let mut exceptions = exceptions(shapes, rules, symbols, &left_out);
    if exceptions.is_empty() {
        return (demands, kept);
    }
    let mut prover = Prover { rules, symbols, tried: left_out.sizes, searches_left: MOST_NESTED_SEARCHES };
    for demand in &mut demands {
        let whole = demand.constraint.clone();
        let broken = exceptions.iter_mut().filter_map(|it| (!prover.proves(it, &whole)).then(|| it.condition.clone()));
        demand.constraint = broken.fold(whole.clone(), |so_far, condition| so_far.or(condition));
    }
    (demands, kept)
}

/// The inputs among `left_out` at which the model may run.
fn exceptions<'g>(
    shapes: &Shapes<'g>,
    rules: &dyn ShapeRule,
    symbols: &[Symbol],
    left_out: &LeftOut,
) -> Vec<Exception<'g>> {
    // One run rules out a whole range of small sizes, and mostly none is left to be tried alone.
    let cases = LazyCell::new(|| shapes.state.small_cases(shapes.graph(), rules, symbols));
    let mut found = Vec::new();
    let mut try_with = |condition: Constraint, options: InferOptions| {
        if cases.as_ref().is_some_and(|live| live.iter().all(|case| case.decide(&condition) == Some(false))) {
            return;
        }
        let shapes = infer_with(shapes.graph(), rules, &options.given(condition.clone()));
        found.extend(may_run(&shapes, rules, symbols).then_some(Exception { condition, shapes, nested: None }));
    };
    for condition in &left_out.conditions {
        try_with(condition.clone(), shapes.options().clone().without_assumptions());
    }
    for (symbol, sizes) in &left_out.sizes {
        for &size in sizes {
            try_with(Constraint::equal(symbol.clone(), Dim::constant(size)), shapes.options().clone());
        }
    }
    found
}

/// Whether some inputs that are not empty may run.
fn may_run(shapes: &Shapes<'_>, rules: &dyn ShapeRule, symbols: &[Symbol]) -> bool {
    const MOST_NESTED: usize = 2;
    let is_possible = |demands| !separate(symbols, demands).symbols.iter().any(|it| it.sizes.residues.is_empty());
    let below_its_assumptions = || {
        // If no constraint gives way there, they still leave no size.
        let is_weaker = |demands: &Vec<Demand>| !demands.starts_with(&shapes.constraints());
        shapes.options().given.len() > MOST_NESTED
            || Some(demands(shapes, rules, symbols).0).filter(is_weaker).is_some_and(is_possible)
    };
    shapes.is_valid() && (is_possible(shapes.constraints()) || below_its_assumptions())
}

/// The assumptions that do not follow from every symbol being at least 1.
fn strong_assumptions(shapes: &Shapes<'_>, symbols: &[Symbol]) -> Vec<Assumption> {
    let ranges = positive(symbols);
    shapes.assumptions().into_iter().filter(|it| !ranges.is_non_negative(&(&it.size - 1))).collect()
}

/// Whether an assumption leaves out small inputs, and not huge ones or some data.
fn excludes_small_inputs(assumed: &Assumption, symbols: &[Symbol]) -> bool {
    excludes_small_sizes(&assumed.size) && !assumed.size.mentions(|symbol| !symbols.contains(symbol))
}

fn opposite(assumed: &Assumption) -> Constraint {
    Constraint::at_most(&assumed.size, 0)
}

/// The sizes that meet a constraint, if it has one symbol and they are few.
fn few_sizes(constraint: &Constraint) -> Option<(Symbol, BTreeSet<i64>)> {
    let [symbol] = <[Symbol; 1]>::try_from(constraint.symbols()).ok()?;
    let sizes = Progressions::all().meeting(constraint, &symbol)?;
    let most = sizes.max().filter(|&most| most <= MOST_SMALL_SIZES)?;
    Some((symbol, (1..=most).filter(|&size| sizes.contains(size)).collect()))
}
