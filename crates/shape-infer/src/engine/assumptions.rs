//! Decides which assumptions a run may make, and retracts those that do harm.
//!
//! An error claims that no input can make the model run, or only empty ones can. An assumption is *strong* if it
//! excludes more than empty inputs, as `h - 3 >= 1` does, so a contradiction with one proves less than that. Inference
//! then starts again, and leaves open whatever needed the assumption. It does the same if an assumed size was later
//! solved, since the report would then list an assumption about a symbol that it shows nowhere else.

use std::collections::BTreeSet;

use ir_core::{Constraint, Diagnostic, Dim, Graph, NodeId, Symbol};

use super::cases::{self, Case, Coverage};
use super::{Engine, State};
use crate::solver::{Assumption, Kind, Record};
use crate::{InferOptions, NodeContext, ShapeError, ShapeRule};

/// Looking into a contradiction costs a pass over all that is known, and a model with many is invalid anyway.
const MOST_INQUIRIES: usize = 16;
/// The most runs that are spent on looking for a size at which a refused model is valid.
const MOST_PROBES: usize = 32;

/// What one run may not assume, and what it takes as given.
#[derive(Clone, Debug, Default)]
pub(crate) struct Policy {
    /// These nodes make no strong assumption.
    pub retracted_nodes: BTreeSet<NodeId>,
    /// Nothing is assumed of these symbols.
    pub retracted_symbols: BTreeSet<Symbol>,
    pub assumes_nothing: bool,
    /// The run is one case of a [split](super::cases).
    pub(super) case: Option<Case>,
    /// An earlier run has verified the graph, and if this one fails, nothing is wanted of it but its attempts.
    pub is_probe: bool,
}

impl Policy {
    pub(super) fn covers_every_run(&self) -> bool {
        self.case.as_ref().is_some_and(|case| case.coverage == Coverage::EveryRun)
    }

    pub(super) fn is_plain(&self) -> bool {
        self.retracted_nodes.is_empty() && self.retracted_symbols.is_empty() && self.case.is_none()
    }
}

/// What a run did with assumptions. Unlike the solver's own list, none of this is ever rolled back.
#[derive(Clone, Debug, Default)]
pub(crate) struct Attempts {
    /// Every assumption that a rule asked for and that was not known to hold, in order.
    pub asked: Vec<Assumption>,
    /// How many there were when a node of the main region first failed.
    pub count_at_failure: Option<usize>,
    /// One was made in a region, or could not hold, or could not be split on. A case treats those in its own way.
    pub is_unlike_a_case: bool,
    /// The nodes whose strong assumptions some requirement contradicted, and the nodes that made those requirements.
    contradicted: BTreeSet<NodeId>,
    contradicting: BTreeSet<NodeId>,
    inquiries: usize,
}

impl Attempts {
    /// Those that a failure may rest on.
    pub(super) fn before_failure(&self) -> &[Assumption] {
        &self.asked[..self.count_at_failure.unwrap_or(usize::MAX).min(self.asked.len())]
    }
}

/// The sizes of its one symbol that an assumption excludes, if they are few.
pub(super) fn excluded_sizes(assumed: &Dim) -> Option<(Symbol, std::ops::RangeInclusive<i64>)> {
    const MOST_SIZES: i64 = 16;
    let [only] = &Constraint::at_most(assumed, 0).simplify(&Default::default())?[..] else { return None };
    let (base, range) = only.as_range()?;
    Some((base.as_symbol()?.clone(), range.min().unwrap_or(0)..=range.max().filter(|&most| most < MOST_SIZES)?))
}

impl State {
    /// Infers with assumptions, and again without those that turn out to do harm.
    pub(super) fn infer_assuming(graph: &Graph, rules: &dyn ShapeRule, options: &InferOptions) -> Self {
        const MOST_RERUNS: usize = 3;
        let mut best = Self::run(graph, rules, options, Policy::default());
        if best.findings.has_errors() {
            let retracted_nodes = best.assumptions_to_blame(graph, rules);
            if retracted_nodes.is_empty() {
                return best;
            }
            let second = Self::run(graph, rules, options, Policy { retracted_nodes, ..Policy::default() });
            if second.findings.has_errors() {
                return best;
            }
            best = second;
        }
        for _ in 0..MOST_RERUNS {
            let assumed = best.solver.assumed().iter().filter(|assumed| assumed.size.has_fresh_symbol());
            let symbols = assumed.flat_map(|assumed| assumed.size.symbols());
            let solved: Vec<Symbol> =
                symbols.filter(|symbol| symbol.is_fresh() && best.solver.is_solved(symbol)).collect();
            if solved.is_empty() {
                break;
            }
            let mut policy = best.policy.clone();
            policy.retracted_symbols.extend(solved);
            best = Self::run(graph, rules, options, policy);
        }
        best
    }

    /// The nodes whose strong assumptions may be the only reason for the errors.
    fn assumptions_to_blame(&self, graph: &Graph, rules: &dyn ShapeRule) -> BTreeSet<NodeId> {
        let Attempts { contradicted, contradicting, .. } = &self.attempts;
        let is_explained = |(node, said): (&NodeId, &Vec<Diagnostic>)| {
            contradicting.contains(node) || !said.iter().any(Diagnostic::is_error)
        };
        if !contradicted.is_empty() && self.findings.of_nodes.iter().all(is_explained) {
            return contradicted.clone();
        }
        // A size that was computed under an assumption is wrong without it, so only another run can tell.
        let mut probes = MOST_PROBES;
        let Some(symbols) = self.runs_at_an_excluded_size(graph, rules, &mut probes) else { return BTreeSet::new() };
        let related = |assumed: &&Assumption| assumed.size.mentions(|symbol| symbols.contains(symbol));
        self.attempts.asked.iter().filter(related).map(|assumed| assumed.node).collect()
    }

    /// The symbols that, fixed to sizes which this failed run assumed them not to have, make the model valid.
    fn runs_at_an_excluded_size(
        &self,
        graph: &Graph,
        rules: &dyn ShapeRule,
        probes: &mut usize,
    ) -> Option<Vec<Symbol>> {
        let mut tried = BTreeSet::new();
        self.attempts.count_at_failure.filter(|_| !self.findings.has_faults)?;
        for (symbol, sizes) in self.attempts.before_failure().iter().filter_map(|assumed| excluded_sizes(&assumed.size))
        {
            let Some(name) = symbol.name() else { continue };
            for size in sizes.filter(|&size| size > 0 && tried.insert((symbol.clone(), size))) {
                *probes = probes.checked_sub(1)?;
                let options = self.options.clone().with_size(name, size as usize);
                let probe = Self::run(graph, rules, &options, Policy { is_probe: true, ..Policy::default() });
                let found = if probe.findings.has_errors() {
                    probe.runs_at_an_excluded_size(graph, rules, probes)
                } else {
                    Some(Vec::new())
                };
                if let Some(symbols) = found {
                    return Some([symbols, vec![symbol]].concat());
                }
            }
        }
        None
    }
}

impl Engine<'_> {
    pub(super) fn without_assumptions_if<T>(&mut self, condition: bool, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.state.policy.assumes_nothing;
        self.state.policy.assumes_nothing |= condition;
        let outcome = work(self);
        self.state.policy.assumes_nothing = before;
        outcome
    }

    /// `node` required something that cannot hold. If it could hold without a strong assumption, notes that one.
    #[cold]
    pub(super) fn note_contradiction(&mut self, required: Constraint, node: NodeId) {
        let (solver, attempts) = (&mut self.state.solver, &mut self.state.attempts);
        if solver.assumed().is_empty() || attempts.inquiries == MOST_INQUIRIES {
            return;
        }
        attempts.inquiries += 1;
        let symbols = required.symbols();
        let is_related = |assumed: &&Assumption| assumed.size.mentions(|symbol| symbols.contains(symbol));
        let is_strong = |assumed: &&Assumption| solver.is_strong(&Constraint::at_least(&assumed.size, 1));
        let assuming = solver.assumed().iter().filter(is_related).filter(is_strong);
        let assuming: Vec<NodeId> = assuming.map(|assumed| assumed.node).collect();
        // A node's own assumption may have shaped the requirement itself.
        let required = Record { constraint: required, node: Some(node), kind: Kind::Requirement };
        if assuming.contains(&node) || (!assuming.is_empty() && solver.holds_unassumed(required)) {
            attempts.contradicted.extend(assuming);
            attempts.contradicting.insert(node);
        }
    }
}

impl NodeContext<'_> {
    /// Assumes `size >= 1`, if the run's policy lets it.
    pub(crate) fn add_assumption(&mut self, size: &Dim) -> Result<(), ShapeError> {
        let (node, simplest) = (self.node.id(), self.simplify(size));
        let too_small = || ShapeError::TooSmall { left: size.clone(), right: Dim::ONE };
        let State { solver, policy, attempts, .. } = &mut *self.engine.state;
        if simplest.is_unknown() || solver.ranges().is_at_least(&simplest, &Dim::ONE) {
            return Ok(());
        }
        let assumption = Constraint::at_least(size, 1);
        if policy.retracted_nodes.contains(&node) && size.is_symbolic() && solver.is_strong(&assumption) {
            self.warn(format!("the model may only run without {assumption}, so the sizes that need it are left open"));
            return Err(ShapeError::NotYetKnown);
        }
        if !simplest.is_symbolic() {
            return Err(too_small());
        }
        let (is_case, may_split) = (policy.case.is_some(), cases::may_split_on(&simplest, solver));
        if (policy.assumes_nothing && !cases::is_granted(&simplest))
            || simplest.mentions(|symbol| policy.retracted_symbols.contains(symbol))
            || (!may_split && policy.covers_every_run())
        {
            return Err(ShapeError::NotYetKnown);
        }
        let mark = solver.mark();
        let is_possible = solver.assume_positive(size, node).is_ok();
        attempts.is_unlike_a_case |= !may_split || !is_possible || solver.is_in_region();
        if is_possible || !is_case {
            attempts.asked.push(Assumption { size: simplest, node });
        }
        if is_possible {
            return Ok(());
        }
        solver.roll_back(mark);
        Err(if is_case { ShapeError::NotYetKnown } else { too_small() })
    }
}
