//! Makes the constraints of a run hold without its assumptions.
//!
//! They say nothing of the sizes that an assumption leaves out, such as those too small for a window. So the graph is
//! inferred again there, and a constraint gives way wherever the model turns out to run without it.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use ir_core::{Constraint, Dim, Symbol};

use super::progressions::Progressions;
use super::separate::{positive, separate};
use crate::engine::excludes_small_sizes;
use crate::{Assumption, Demand, InferOptions, ShapeRule, Shapes, infer_with};

/// Up to this many sizes below an assumption are each inferred.
const MOST_SMALL_SIZES: i64 = 256;

/// Some sizes that an assumption leaves out, and at which the model may run.
struct Exception<'g> {
    condition: Constraint,
    shapes: Shapes<'g>,
}

impl Exception<'_> {
    fn proves(&self, constraint: &Constraint, symbols: &[Symbol]) -> bool {
        // That run assumes things too. Each small size is tried with the other symbols free, so a constraint on several
        // symbols is not checked where two are small at once.
        let is_covered = constraint.symbols().len() == 1 || strong_assumptions(&self.shapes, symbols).is_empty();
        is_covered && self.shapes.proves(constraint) == Some(true)
    }
}

/// The assumptions that do not follow from every symbol being at least 1.
pub(super) fn strong_assumptions(shapes: &Shapes<'_>, symbols: &[Symbol]) -> Vec<Assumption> {
    let ranges = positive(symbols);
    shapes.assumptions().into_iter().filter(|it| !ranges.is_non_negative(&(&it.size - 1))).collect()
}

/// The demands on the symbols, and the assumptions that they still rest on: on data, or on sizes not being huge.
pub(super) fn demands(
    shapes: &Shapes<'_>,
    rules: &dyn ShapeRule,
    symbols: &[Symbol],
) -> (Vec<Demand>, Vec<Assumption>) {
    let (mut demands, mut kept, mut exceptions) = (shapes.constraints(), Vec::new(), Vec::new());
    let mut small: BTreeMap<Symbol, Vec<i64>> = BTreeMap::new();
    // One run rules out a whole range of small sizes, and mostly none is left to be tried alone.
    let cases = LazyCell::new(|| shapes.state.small_cases(shapes.graph(), rules, symbols));
    let mut try_with = |condition: Constraint, options: InferOptions| {
        if cases.as_ref().is_some_and(|live| live.iter().all(|case| case.decide(&condition) == Some(false))) {
            return;
        }
        let shapes = infer_with(shapes.graph(), rules, &options);
        exceptions.extend(may_run(&shapes, rules, symbols).then_some(Exception { condition, shapes }));
    };
    for assumed in strong_assumptions(shapes, symbols) {
        if !excludes_small_sizes(&assumed.size) || assumed.size.mentions(|symbol| !symbols.contains(symbol)) {
            kept.push(assumed);
            continue;
        }
        let opposite = Constraint::at_most(&assumed.size, 0);
        match few_sizes(&opposite) {
            Some((symbol, sizes)) => small.entry(symbol).or_default().extend(sizes),
            None => try_with(opposite.clone(), shapes.options().clone().given(opposite).without_assumptions()),
        }
        demands.push(Demand { constraint: Constraint::at_least(assumed.size, 1), node: Some(assumed.node) });
    }
    for (symbol, mut sizes) in small {
        sizes.sort_unstable();
        sizes.dedup();
        for condition in sizes.into_iter().map(|size| Constraint::equal(symbol.clone(), Dim::constant(size))) {
            try_with(condition.clone(), shapes.options().clone().given(condition));
        }
    }
    for demand in &mut demands {
        let broken = exceptions.iter().filter(|exception| !exception.proves(&demand.constraint, symbols));
        demand.constraint = broken.fold(demand.constraint.clone(), |so_far, it| so_far.or(it.condition.clone()));
    }
    (demands, kept)
}

/// Whether some inputs that are not empty may run.
fn may_run(shapes: &Shapes<'_>, rules: &dyn ShapeRule, symbols: &[Symbol]) -> bool {
    const MOST_NESTED: usize = 2;
    let is_possible = |demands| !separate(symbols, demands).symbols.iter().any(|it| it.sizes.residues.is_empty());
    let below_its_assumptions =
        || shapes.options().given.len() > MOST_NESTED || is_possible(demands(shapes, rules, symbols).0);
    shapes.is_valid() && (is_possible(shapes.constraints()) || below_its_assumptions())
}

/// The sizes that meet a constraint, if it has one symbol and they are few.
fn few_sizes(constraint: &Constraint) -> Option<(Symbol, Vec<i64>)> {
    let [symbol] = <[Symbol; 1]>::try_from(constraint.symbols()).ok()?;
    let sizes = Progressions::all().meeting(constraint, &symbol)?;
    let most = sizes.max().filter(|&most| most <= MOST_SMALL_SIZES)?;
    Some((symbol, (1..=most).filter(|&size| sizes.contains(size)).collect()))
}
