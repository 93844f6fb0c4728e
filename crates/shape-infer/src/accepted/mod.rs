//! Which sizes a model accepts, in a form that people can act on.

mod progressions;
mod separate;
mod size_set;
mod unassumed;
mod warnings;

use std::ops::RangeInclusive;

use ir_core::{Constraint, Dim, Graph, Interval, NodeId, Ranges, Symbol};
pub use size_set::SizeSet;

use crate::{Assumption, Demand, ShapeRule, Shapes};

/// The sizes of at least 1 that a graph's shapes allow. No size at which it runs is left out.
///
/// It may still fail at one of them on its data, or for a reason that no shape rule knows.
///
/// ```
/// use ir_core::{Graph, OpDecl};
/// use shape_infer::{RuleTable, infer};
///
/// let mine = RuleTable::new("mine").op(OpDecl::new("tile").operands(1), |cx| {
///     let height = cx.dims(0)?[0].clone();
///     cx.require_equal(&(&height % 16), &0.into())?;
///     cx.same_type(0, 0)
/// });
/// let mut graph = Graph::new();
/// let x = graph.input("x", "f32[h]".parse()?);
/// graph.op(&mine, "tile", [x]).value()?;
///
/// let accepted = infer(&graph, &mine).accepted_sizes(&mine);
/// assert_eq!(accepted.symbols[0].sizes.to_string(), "a multiple of 16, from 16");
/// assert_eq!(accepted.nearest(&accepted.symbols[0].symbol, 500), Some(496));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AcceptedSizes {
    /// Each symbol of the inputs that is not fixed, in order.
    pub symbols: Vec<SymbolSizes>,
    /// The constraints that their sizes do not tell. Most tie several symbols together.
    pub joint: Vec<Demand>,
    /// What all this rests on: that sizes which depend on data are not too small, and that no size is huge.
    pub assumptions: Vec<Assumption>,
}

/// The sizes that one symbol may take, with the nodes that limit them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SymbolSizes {
    /// The symbol.
    pub symbol: Symbol,
    /// Its sizes.
    pub sizes: SizeSet,
    /// The node that sets the least size.
    pub min_by: Option<NodeId>,
    /// The node that sets the greatest size.
    pub max_by: Option<NodeId>,
    /// The last node that leaves gaps between the sizes.
    pub period_by: Option<NodeId>,
}

impl SymbolSizes {
    /// Each limit in words, with the node that sets it: ``from 16 by onnx.Conv `stem` ``.
    pub fn causes(&self, graph: &Graph) -> Vec<String> {
        let SizeSet { min, max, modulus, .. } = self.sizes;
        let limits = match self.sizes.only() {
            Some(only) => vec![(format!("only {only}"), self.max_by)],
            None => vec![
                (format!("from {min}"), self.min_by.filter(|_| min > 1)),
                (format!("up to {}", max.unwrap_or_default()), self.max_by),
                (format!("a period of {modulus}"), self.period_by.filter(|_| modulus > 1)),
            ],
        };
        limits.into_iter().filter_map(|(limit, by)| Some(format!("{limit} by {}", graph.node(by?).ok()?))).collect()
    }
}

impl Shapes<'_> {
    /// The sizes that the graph accepts. `rules` are those that inferred these shapes.
    ///
    /// It infers the graph again at the small sizes that an assumption leaves out.
    pub fn accepted_sizes(&self, rules: &dyn ShapeRule) -> AcceptedSizes {
        let symbols = self.free_symbols();
        let (demands, assumptions) = unassumed::demands(self, rules, &symbols);
        AcceptedSizes { assumptions, ..separate::separate(&symbols, demands) }
    }

    /// The symbols of the inputs that no option fixes, those of unnamed axes included.
    fn free_symbols(&self) -> Vec<Symbol> {
        let (mut symbols, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
        for (_, input) in self.graph().inputs() {
            let declared = input.declared_type().cloned().unwrap_or_default();
            symbols.extend(declared.symbols().into_iter().filter(|symbol| !symbol.is_placeholder()));
            let axes = (0..).zip(declared.dims().unwrap_or_default());
            symbols.extend(
                axes.filter(|(_, size)| size.is_unknown()).map(|(axis, _)| Symbol::fresh(input.id(), None, axis)),
            );
            symbols.extend(self.type_of(input.id()).symbols().into_iter().filter(|it| self.state.solver.is_input(it)));
        }
        symbols.retain(|symbol| {
            symbol.name().and_then(|name| self.fixed_size(name)).is_none() && seen.insert(symbol.clone())
        });
        symbols
    }
}

impl AcceptedSizes {
    /// The sizes of one symbol.
    pub fn of(&self, symbol: &Symbol) -> Option<&SizeSet> {
        self.symbols.iter().find(|it| it.symbol == *symbol).map(|it| &it.sizes)
    }

    /// Whether nothing speaks against these sizes. A symbol that has none may take any.
    pub fn admits(&self, size_of: impl Fn(&Symbol) -> Option<i64>) -> bool {
        self.symbols.iter().all(|it| size_of(&it.symbol).is_none_or(|size| it.sizes.contains(size)))
            && self.joint.iter().all(|demand| demand.constraint.evaluate(&size_of) != Some(false))
    }

    /// The accepted sizes of a symbol next to `size`: the greatest up to it, and the least from it.
    pub fn around(&self, symbol: &Symbol, size: i64) -> [Option<i64>; 2] {
        const MOST_TRIED: usize = 1 << 16;
        let mut others = Ranges::default();
        for SymbolSizes { symbol, sizes, .. } in &self.symbols {
            let range = Interval::new(sizes.up_from(1).next(), sizes.max.and(sizes.down_from(i64::MAX).next()));
            others.replace(&symbol.clone().into(), Some(range));
        }
        let is_admitted = |&size: &i64| {
            let at_size =
                |demand: &Demand| demand.constraint.substitute(|other| (other == symbol).then(|| size.into()));
            self.joint.iter().all(|demand| at_size(demand).decide(&others) != Some(false))
        };
        let Some(sizes) = self.of(symbol) else { return [None; 2] };
        [
            sizes.down_from(size).take(MOST_TRIED).find(is_admitted),
            sizes.up_from(size).take(MOST_TRIED).find(is_admitted),
        ]
    }

    /// The accepted size of a symbol that is closest to `size`. Of two, it is the smaller.
    pub fn nearest(&self, symbol: &Symbol, size: i64) -> Option<i64> {
        self.around(symbol, size).into_iter().flatten().min_by_key(|near| near.abs_diff(size))
    }

    /// Sizes within these ranges that are refused, if any are found. The ranges count from 1.
    pub fn refused_within(&self, ranges: &[(Symbol, RangeInclusive<i64>)]) -> Option<Vec<(Symbol, i64)>> {
        let ranges: Vec<_> =
            ranges.iter().map(|(symbol, it)| (symbol.clone(), *it.start().max(&1), *it.end())).collect();
        let alone = ranges.iter().find_map(|(symbol, low, high)| {
            let sizes = self.of(symbol)?;
            // Past its own limits and exceptions a set repeats, so a period from each of those shows every gap.
            let marks = [*low, sizes.max.map_or(*low, |max| max + 1)].into_iter().chain(sizes.except.iter().copied());
            let reach = sizes.modulus + sizes.also.len() as i64;
            let tried = marks.filter(|mark| mark >= low).flat_map(|mark| mark..=mark.saturating_add(reach).min(*high));
            Some(vec![(symbol.clone(), tried.filter(|&size| !sizes.contains(size)).min()?)])
        });
        alone.or_else(|| self.joint.iter().find_map(|demand| counterexample(&demand.constraint, &ranges)))
    }
}

/// Sizes at which a constraint fails whatever its other symbols are, found by halving the widest range.
fn counterexample(constraint: &Constraint, whole: &[(Symbol, i64, i64)]) -> Option<Vec<(Symbol, i64)>> {
    const MOST_BOXES: usize = 1 << 14;
    let symbols = constraint.symbols();
    let relevant = whole.iter().filter(|(symbol, low, high)| symbols.contains(symbol) && low <= high);
    let mut pending = std::collections::VecDeque::from([Vec::from_iter(relevant.cloned())]);
    for _ in 0..MOST_BOXES {
        let (sides, mut ranges): (_, Ranges) = (pending.pop_front()?, separate::positive(&symbols));
        for corner in [|low, _| low, |_, high| high] as [fn(i64, i64) -> i64; 2] {
            let sizes: Vec<(Symbol, i64)> =
                sides.iter().map(|(it, low, high)| (it.clone(), corner(*low, *high))).collect();
            let size_of =
                |symbol: &Symbol| sizes.iter().find(|(it, _)| it == symbol).map(|&(_, size)| Dim::constant(size));
            if !sizes.is_empty() && progressions::verdict(&constraint.substitute(size_of), &ranges) == Some(false) {
                return Some(sizes);
            }
        }
        sides.iter().for_each(|(it, low, high)| {
            _ = ranges.replace(&it.clone().into(), Some(Interval::new(Some(*low), Some(*high))))
        });
        let widest =
            (0..sides.len()).max_by_key(|&at| sides[at].2 - sides[at].1).filter(|&at| sides[at].1 < sides[at].2);
        if let Some(at) = widest.filter(|_| progressions::verdict(constraint, &ranges).is_none()) {
            let (mut lower, mut upper, middle) =
                (sides.clone(), sides.clone(), sides[at].1 + (sides[at].2 - sides[at].1) / 2);
            (lower[at].2, upper[at].1) = (middle, middle + 1);
            pending.extend([lower, upper]);
        }
    }
    None
}
