//! Finds the facts that hold with no assumption, by splitting into cases.
//!
//! A run that assumes `a >= 1` and `b >= 1` leaves two cases: `a <= 0`, and `a >= 1` with `b <= 0`. Each is inferred in
//! turn, and split again if it assumes more. A case in which the model cannot run is dropped, and a fact is kept if it
//! holds in all the others. So an assumption that the model needs anyway, or that changes nothing, costs no fact.

use std::borrow::Cow;

use ir_core::{Constraint, Dim, Graph, Symbol};
use rustc_hash::FxHashSet;

use super::State;
use super::assumptions::{Policy, excluded_sizes};
use super::merge::merge;
use crate::solver::Solver;
use crate::{InferOptions, ShapeRule};

/// Past this many runs, a case is inferred without assumptions instead of being split.
const MOST_RUNS: usize = 48;
/// An assumed size with this much to spare at the smallest inputs is a bound that a float or an integer type sets.
const NARROWEST_FLOAT: i64 = 256;

/// One case of a split.
#[derive(Clone, Debug)]
pub(super) struct Case {
    pub given: Vec<Constraint>,
    pub coverage: Coverage,
}

/// The runs of a model that the cases of a split must cover between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Coverage {
    EveryRun,
    /// Those with no empty input, in which what is assumed of data and of large sizes holds.
    SmallInputs,
}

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
    coverage: Coverage,
    runs: usize,
    /// The cases in which the model may run.
    live: Vec<Cow<'a, State>>,
    /// The first case if it failed, or any that gave up. Such a one has not shown that it is impossible.
    failed: Option<Cow<'a, State>>,
}

impl<'a> Split<'a> {
    fn new(graph: &'a Graph, rules: &'a dyn ShapeRule, options: &'a InferOptions, coverage: Coverage) -> Self {
        Self { graph, rules, options, coverage, runs: 0, live: Vec::new(), failed: None }
    }

    fn explore(&mut self, given: Vec<Constraint>) {
        let policy = Policy {
            case: Some(Case { given: given.clone(), coverage: self.coverage }),
            assumes_nothing: self.runs >= MOST_RUNS,
            is_probe: self.failed.is_some() || !self.live.is_empty(),
            ..Policy::default()
        };
        self.branch(Cow::Owned(State::run(self.graph, self.rules, self.options, policy)), given);
    }

    /// Takes in the run of one case, and explores what it assumed not to happen.
    fn branch(&mut self, state: Cow<'a, State>, mut given: Vec<Constraint>) {
        self.runs += 1;
        let mut seen = FxHashSet::default();
        let asked = state.attempts.before_failure().iter().map(|it| &it.size);
        let assumed = Vec::from_iter(asked.filter(|size| self.must_split(size, &state) && seen.insert(*size)).cloned());
        if state.findings.has_faults {
            self.failed = Some(state);
            return;
        }
        if assumed.len() > MOST_RUNS {
            self.runs = MOST_RUNS;
            return self.explore(given);
        }
        if !state.findings.has_errors() {
            self.live.push(state);
        } else if state.has_given_up() || !state.policy.is_probe {
            self.failed = Some(state);
        }
        for size in assumed {
            self.opposites(&size, &given).into_iter().for_each(|case| self.explore([&given[..], &case].concat()));
            let holds = Constraint::at_least(size, 1);
            for simpler in holds.simplify(&Default::default()).unwrap_or(vec![holds]) {
                given.retain(|weaker| !simpler.implies(weaker));
                given.push(simpler);
            }
        }
    }

    fn must_split(&self, assumed: &Dim, state: &State) -> bool {
        match self.coverage {
            Coverage::EveryRun => !is_granted(assumed),
            Coverage::SmallInputs => {
                excludes_small_sizes(assumed)
                    && !assumed.mentions(|symbol| !state.solver.is_input(symbol))
                    && state.solver.is_strong(&Constraint::at_least(assumed, 1))
            }
        }
    }

    /// The cases in which an assumed size is at most 0.
    fn opposites(&self, assumed: &Dim, given: &[Constraint]) -> Vec<Vec<Constraint>> {
        // An empty axis changes what many rules do, and they notice it only in a constant.
        match excluded_sizes(assumed).filter(|_| self.coverage == Coverage::EveryRun) {
            Some((symbol, sizes)) => {
                let is_possible = |&size: &i64| {
                    given.iter().all(|known| known.evaluate(|it| (*it == symbol).then_some(size)) != Some(false))
                };
                sizes.filter(is_possible).map(|size| vec![Constraint::equal(symbol.clone(), size)]).collect()
            }
            None => vec![emptied(assumed)],
        }
    }

    /// What holds in all the cases.
    fn conclude(self) -> State {
        let Self { graph, rules, options, mut live, failed, .. } = self;
        if let Some(failed) = failed.filter(|failed| live.is_empty() || failed.has_given_up()) {
            return failed.into_owned();
        }
        let case = Some(Case { given: Vec::new(), coverage: Coverage::EveryRun });
        let policy = Policy { case, assumes_nothing: true, ..Policy::default() };
        let mut state = match live.len() {
            1 => live.swap_remove(0).into_owned(),
            _ => merge(graph, rules, &live, || State::run(graph, rules, options, policy.clone())),
        };
        state.solver.take_assumptions_as_proved();
        state.solver.admit_empty_inputs();
        State { policy, ..state }
    }
}

/// Whether an assumption is about sizes being too small, and not too large.
pub(crate) fn excludes_small_sizes(assumed: &Dim) -> bool {
    assumed.evaluate(|_| Some(1)) < Some(NARROWEST_FLOAT)
}

impl State {
    pub(super) fn infer_by_cases(graph: &Graph, rules: &dyn ShapeRule, options: &InferOptions) -> Self {
        let mut split = Split::new(graph, rules, options, Coverage::EveryRun);
        split.explore(Vec::new());
        split.conclude()
    }

    /// What this state says without its assumptions.
    pub(crate) fn unconditional(&self, graph: &Graph, rules: &dyn ShapeRule) -> Self {
        let options = self.options.clone().without_assumptions();
        if !self.is_first_case(graph) {
            return Self::infer(graph, rules, options);
        }
        let mut split = Split::new(graph, rules, &options, Coverage::EveryRun);
        split.branch(Cow::Borrowed(self), Vec::new());
        Self { options: options.clone(), rules: self.rules.clone(), ..split.conclude() }
    }

    fn has_given_up(&self) -> bool {
        self.is_exhausted() || self.findings.is_past_a_limit
    }

    /// Whether a split's first run would go just as this one did.
    fn is_first_case(&self, graph: &Graph) -> bool {
        let is_one_run = self.policy.is_plain() && !self.history.is_updated && !self.findings.has_errors();
        is_one_run && graph.functions().len() == 0 && !self.attempts.is_unlike_a_case
    }

    /// The runs that between them cover all the sizes of at least 1 at which the model works, small ones too.
    pub(crate) fn small_cases(&self, graph: &Graph, rules: &dyn ShapeRule, symbols: &[Symbol]) -> Option<Vec<Solver>> {
        let mut split = Split::new(graph, rules, &self.options, Coverage::SmallInputs);
        let given = symbols.iter().map(|symbol| Constraint::at_least(symbol.clone(), 1)).collect();
        match self.policy.is_plain() && !self.history.is_updated && graph.functions().len() == 0 {
            true => split.branch(Cow::Borrowed(self), given),
            false => split.explore(given),
        }
        split.failed.is_none().then(|| split.live.iter().map(|case| case.solver.clone()).collect())
    }
}
