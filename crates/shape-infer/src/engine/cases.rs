//! Finds the facts that hold with no assumption, by splitting into cases.
//!
//! A run that assumes `a >= 1` and `b >= 1` leaves two cases: `a <= 0`, and `a >= 1` with `b <= 0`. Each is inferred in
//! turn, and split again if it assumes more. A case in which the model cannot run is dropped, and a fact is kept if it
//! holds in all the others. So an assumption that the model needs anyway, or that changes nothing, costs no fact.

use std::sync::Arc;

use ir_core::{Constraint, Dim, Graph, RegionId, Symbol, TensorShape, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::assumptions::{Policy, excluded_sizes};
use super::{Engine, Slot, State};
use crate::solver::{Kind, Record, Solver};
use crate::{Contents, Fact, InferOptions, ShapeRule, Status};

/// Past this many runs, a case is inferred without assumptions instead of being split.
const MOST_RUNS: usize = 48;

/// An assumed size when all its symbols are 0. For a size that must fit a narrow type, this is the bound.
fn headroom(assumed: &Dim) -> i64 {
    assumed.evaluate(|_| Some(0)).unwrap_or(0)
}

/// Whether an assumption only says that integer arithmetic on sizes does not overflow, which every result rests on.
pub(super) fn is_granted(assumed: &Dim) -> bool {
    headroom(assumed) > 1 << f32::MANTISSA_DIGITS
}

/// Whether the other side of an assumption is a case that can be inferred.
///
/// It is not if a size must fit a float, since rounding has no formula. Nor is it for a symbol of a region, which may
/// differ from one trip of a loop to the next.
pub(super) fn may_split_on(assumed: &Dim, solver: &Solver) -> bool {
    const NARROWEST_FLOAT: i64 = 256;
    is_granted(assumed) || (headroom(assumed) < NARROWEST_FLOAT && !solver.is_in_a_scope(assumed))
}

/// The case in which a size is at most 0. Each symbol that it is no less than is then 0, as both are in `past + seq`.
fn emptied(size: &Dim) -> Vec<Constraint> {
    let terms = size.symbols().into_iter().map(Dim::from).filter(|term| (size - term).bounds().min() >= Some(0));
    terms.map(|term| Constraint::equal(term, 0)).chain([Constraint::at_most(size, 0)]).collect()
}

struct Split<'a> {
    graph: &'a Graph,
    rules: &'a dyn ShapeRule,
    options: &'a InferOptions,
    runs: usize,
    /// The cases in which the model may run.
    live: Vec<State>,
    first_failed: Option<State>,
}

impl Split<'_> {
    fn explore(&mut self, mut given: Vec<Constraint>) {
        self.runs += 1;
        let policy = Policy { case: Some(given.clone()), assumes_nothing: self.runs > MOST_RUNS, ..Policy::default() };
        let state = State::run(self.graph, self.rules, self.options, policy);
        let attempted = &state.history.attempted;
        let mut seen = FxHashSet::default();
        let relevant = attempted[..state.history.before_failure.unwrap_or(attempted.len())].iter().map(|it| &it.size);
        let assumed: Vec<Dim> = relevant.filter(|size| !is_granted(size) && seen.insert(*size)).cloned().collect();
        if assumed.len() > MOST_RUNS {
            self.runs = MOST_RUNS;
            return self.explore(given);
        }
        if !state.has_errors() {
            self.live.push(state);
        } else if state.is_exhausted() || self.first_failed.is_none() {
            // A run that gave up has not shown that its case is impossible, so its error must stand.
            self.first_failed = Some(state);
        }
        for size in assumed {
            let excluded = match excluded_sizes(&size) {
                Some((symbol, sizes)) => sizes.map(|size| vec![Constraint::equal(symbol.clone(), size)]).collect(),
                None => vec![emptied(&size)],
            };
            excluded.into_iter().for_each(|case| self.explore([&given[..], &case].concat()));
            given.push(Constraint::at_least(size, 1));
        }
    }
}

impl State {
    pub(super) fn infer_by_cases(graph: &Graph, rules: &dyn ShapeRule, options: &InferOptions) -> Self {
        let mut split = Split { graph, rules, options, runs: 0, live: Vec::new(), first_failed: None };
        split.explore(Vec::new());
        let Split { mut live, first_failed, .. } = split;
        if let Some(failed) = first_failed.filter(|failed| live.is_empty() || failed.is_exhausted()) {
            return failed;
        }
        let mut state = match live.len() {
            1 => live.swap_remove(0),
            _ => {
                let policy = Policy { case: Some(Vec::new()), assumes_nothing: true, ..Policy::default() };
                merge(graph, rules, &live, &State::run(graph, rules, options, policy))
            }
        };
        state.solver.take_assumptions_as_proved();
        state.policy.assumes_nothing = true;
        state
    }

    /// `size` in this run's terms. A fresh symbol is the size of some axis, for which this run may have a formula.
    fn translate(&self, size: &Dim) -> Dim {
        size.substitute(|symbol| {
            let (value, field, axis) = symbol.place()?;
            let ty = &self.slots.get(value.index())?.fact.ty;
            field.map_or(Some(ty), |field| ty.parts().nth(field as usize))?.dims()?.get(axis as usize).cloned()
        })
    }
}

/// What holds in every one of the cases.
///
/// `unsplit` assumed nothing, so all that it found holds. It has formulas that each case simplifies in its own way.
fn merge(graph: &Graph, rules: &dyn ShapeRule, cases: &[State], unsplit: &State) -> State {
    let mut merged = State { solver: Solver::default(), ..cases[0].clone() };
    let mut engine = Engine { graph, rules, state: &mut merged };
    engine.reset_visit_limit();
    engine.declare_symbols();
    let is_of_inputs = |size: &Dim| !unsplit.has_errors() && !size.mentions(|symbol| !unsplit.solver.is_input(symbol));
    for record in
        unsplit.solver.records().filter(|it| it.kind != Kind::Assumption && it.constraint.sizes().all(is_of_inputs))
    {
        _ = merged.solver.require(Record { kind: Kind::Requirement, ..record });
    }
    for record in cases[0].solver.records() {
        let holds = |case: &State| case.solver.decide(&record.constraint.map_sizes(|size| case.translate(size)));
        if cases[1..].iter().all(|case| holds(case) == Some(true)) {
            // These all hold together in the first case.
            _ = merged.solver.require(Record { kind: Kind::Requirement, ..record });
        }
    }
    merged.solver.commit();

    let mut known = FxHashMap::default();
    for region in graph.regions() {
        let nodes = region.schedule().into_iter().filter_map(|id| graph.node(id).ok());
        for value in region.parameters().chain(nodes.flat_map(|node| node.results())) {
            let slots = cases.iter().map(|case| (case, &case.slots[value.id().index()]));
            let (cases, slots): (Vec<&State>, Vec<&Slot>) =
                slots.filter(|(_, slot)| slot.status != Status::Unreachable).unzip();
            if let Some(&first) = slots.first() {
                let facts: Vec<&Fact> = slots.iter().map(|slot| &slot.fact).collect();
                let mut local: FxHashMap<Vec<Dim>, Dim> = FxHashMap::default();
                let known = if region.id() == RegionId::MAIN { &mut known } else { &mut local };
                let general = unsplit.slots[value.id().index()].fact.ty.dims().unwrap_or_default();
                let general =
                    |axis: usize| general.get(axis).filter(|size| !size.is_unknown() && is_of_inputs(size)).cloned();
                let fact = Common { cases: &cases, known }.fact(value, &facts, general);
                merged.slots[value.id().index()] = Slot { fact, resolved_at: 0, is_open: true, ..first.clone() };
            }
        }
    }
    merged
}

/// Finds what the facts about one value, one from each case, have in common.
struct Common<'a> {
    cases: &'a [&'a State],
    /// The answer for each list of sizes met so far. Two sizes that agree in every case share one.
    known: &'a mut FxHashMap<Vec<Dim>, Dim>,
}

impl Common<'_> {
    fn fact(&mut self, value: Value<'_>, facts: &[&Fact], general: impl Fn(usize) -> Option<Dim>) -> Fact {
        let first = facts[0];
        let dims: Option<Vec<&[Dim]>> = facts.iter().map(|fact| fact.ty.as_tensor()?.shape().dims()).collect();
        let dtype =
            first.ty.dtype().filter(|&dtype| facts.iter().all(|fact| fact.ty.dtype().is_none_or(|own| own == dtype)));
        let ty = match dims.filter(|dims| dims.iter().all(|own| own.len() == dims[0].len())) {
            Some(dims) => {
                let own =
                    |axis: usize| general(axis).unwrap_or_else(|| Symbol::fresh(value.id(), None, axis as u32).into());
                let size = |axis: usize| self.size(dims.iter().map(|dims| dims[axis].clone()).collect(), || own(axis));
                Type::tensor(dtype, (0..dims[0].len()).map(size).collect::<TensorShape>())
            }
            None if self.all_agree(facts, |fact| fact.ty.clone().into()) => first.ty.clone(),
            None if first.ty.as_tensor().is_some() => Type::tensor(dtype, TensorShape::unknown()),
            None => first.ty.without_shapes(),
        };
        let elements =
            |fact: &&Fact| if let Some(Contents::Ints(ints)) = &fact.contents { Some(ints.clone()) } else { None };
        let lists: Option<Vec<Arc<[Dim]>>> = facts.iter().map(elements).collect();
        let contents = match lists.filter(|lists| lists.iter().all(|list| list.len() == lists[0].len())) {
            Some(lists) => {
                let element = |at: usize| self.size(lists.iter().map(|list| list[at].clone()).collect(), Dim::unknown);
                Some(Contents::Ints((0..lists[0].len()).map(element).collect()))
            }
            None => first.contents.clone().filter(|_| self.all_agree(facts, Fact::clone)),
        };
        Fact { ty, contents }
    }

    /// Whether a part of the first fact, in each case's terms, is that part of the case's own.
    fn all_agree(&self, facts: &[&Fact], part: impl Fn(&Fact) -> Fact) -> bool {
        let first = part(facts[0]);
        let agrees = |(case, fact): (&&State, &&Fact)| {
            first.map_dims(|size| case.solver.resolve(&case.translate(size))) == part(fact)
        };
        self.cases.iter().zip(facts).skip(1).all(agrees)
    }

    /// One of the sizes that is right in every case, or else `otherwise`.
    fn size(&mut self, sizes: Vec<Dim>, otherwise: impl FnOnce() -> Dim) -> Dim {
        if sizes.iter().any(Dim::is_unknown) {
            return otherwise();
        }
        if sizes.iter().all(|size| *size == sizes[0]) {
            return sizes[0].clone();
        }
        if let Some(known) = self.known.get(&sizes) {
            return known.clone();
        }
        let holds = |candidate: &&Dim| {
            let mut each = self.cases.iter().zip(&sizes);
            each.all(|(case, own)| case.solver.equal(&case.translate(candidate), own) == Some(true))
        };
        let common = sizes.iter().find(holds).cloned().unwrap_or_else(otherwise);
        if !common.is_unknown() {
            self.known.insert(sizes, common.clone());
        }
        common
    }
}
