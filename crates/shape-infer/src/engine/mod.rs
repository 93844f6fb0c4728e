//! Runs shape rules until none has anything to add.
//!
//! This file holds the state of a run, the order of its phases, and the trail that undoes changes. Which rule
//! belongs to which operation is the caller's business: no dialect is named here.

mod assumptions;
mod carry;
mod cases;
mod effort;
mod functions;
mod refine;
mod regions;
mod trial;
mod update;
mod visit;
mod worklist;

use std::collections::{BTreeMap, BTreeSet};

use assumptions::{History, Policy};
pub use functions::Signature;
use ir_core::internal::Revision;
use ir_core::{
    Diagnostic, Dim, Fault, FaultKind, Graph, Limit, NodeId, RegionId, Symbol, Type, Value, ValueId, verify,
};
pub(crate) use refine::Source;
pub(crate) use regions::Entry;
use rustc_hash::FxHashMap;
pub use trial::Objection;
pub(crate) use visit::have_other_dtypes;

use crate::explain::Origins;
use crate::rule::SharedRule;
use crate::solver::{self, Kind, Record, Solver};
use crate::{Changes, Fact, InferOptions, ShapeRule, Status};

/// What is known of one value.
#[derive(Clone, Debug, Default)]
pub(crate) struct Slot {
    pub fact: Fact,
    pub status: Status,
    /// The solver's epoch when the fact was last resolved.
    resolved_at: u32,
    /// The visit of the last full run by which the fact was known. It owes nothing to any later one.
    changed_at: u32,
    /// The visit in which the producer last stated a shape.
    stated_in: u32,
    /// The type holds something that its producer did not compute: a fresh symbol, or what a user required of it.
    is_open: bool,
    /// A user of the value refined its type.
    is_refined_by_user: bool,
    /// The fact changed after its producer's first visit.
    is_sharpened: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Progress {
    #[default]
    Unvisited,
    Done,
    Queued,
    /// The rule found that the node cannot run.
    Failed,
    /// The node is malformed or over a limit, which is an error even where it never runs.
    Refused,
}

/// Everything that inference has found, and the scratch space that finding it takes.
#[derive(Clone, Debug)]
pub(crate) struct State {
    pub slots: Vec<Slot>,
    pub progress: Vec<Progress>,
    pub solver: Solver,
    pub origins: Origins,
    pub diagnostics: BTreeMap<NodeId, Vec<Diagnostic>>,
    pub graph_diagnostics: Vec<Diagnostic>,
    /// The nodes whose operation has no rule.
    pub without_rule: BTreeSet<NodeId>,
    pub signatures: Vec<Signature>,
    pub options: InferOptions,
    pub visits: usize,
    policy: Policy,
    history: History,
    /// The main region's nodes that changed more than their own results, with the visit in which they first did.
    side_effects: FxHashMap<NodeId, u32>,
    revision: Revision,
    pub changes: Changes,
    /// The rules that found all this, if they can be shared.
    pub rules: Option<SharedRule>,
    /// A number for each node that is no lower than those of its dependencies, so that updates find cycles locally.
    levels: Vec<u32>,
    /// The verifier found fault with the graph.
    has_faults: bool,
    /// Some value was refined by a user.
    has_backward_flow: bool,
    /// The earlier states of slots, for undoing a failed visit or leaving a region.
    trail: Vec<(ValueId, Slot)>,
    /// The trail's length at the latest mark. Nothing goes back to a state between that and now.
    marked: usize,
    /// Where the parameters of nested loops ended up, so that an outer round need not widen them from scratch.
    pub loop_invariants: FxHashMap<RegionId, Vec<Fact>>,
    visit_limit: usize,
    /// By operation: whether the rules are known to recognize its dialect.
    recognized: Vec<bool>,
}

/// A graph and its rules, at work on a [`State`].
pub(crate) struct Engine<'a> {
    pub graph: &'a Graph,
    pub rules: &'a dyn ShapeRule,
    pub state: &'a mut State,
}

/// A state to go back to.
#[derive(Clone, Copy)]
struct Mark {
    trail: usize,
    solver: solver::Mark,
    epoch: u32,
}

/// One run of one rule.
#[derive(Clone, Copy)]
pub(crate) struct Visit {
    pub node: NodeId,
    number: u32,
    /// The solver's epoch when the operands were resolved.
    epoch: u32,
}

impl State {
    pub(crate) fn infer(graph: &Graph, rules: &dyn ShapeRule, options: InferOptions) -> Self {
        let state = match options.makes_no_assumptions {
            true => Self::infer_by_cases(graph, rules, &options),
            false => Self::infer_assuming(graph, rules, &options),
        };
        Self { rules: rules.shared().map(SharedRule), ..state }
    }

    fn run(graph: &Graph, rules: &dyn ShapeRule, options: &InferOptions, policy: Policy) -> Self {
        let mut state = State {
            slots: vec![Slot::default(); graph.value_bound()],
            progress: vec![Progress::default(); graph.node_bound()],
            solver: Solver::default(),
            origins: Origins::default(),
            diagnostics: BTreeMap::new(),
            graph_diagnostics: Vec::new(),
            without_rule: Default::default(),
            signatures: Vec::new(),
            options: options.clone(),
            visits: 0,
            policy,
            history: History::default(),
            side_effects: FxHashMap::default(),
            revision: graph.revision(),
            changes: Changes::default(),
            rules: None,
            levels: vec![0; graph.node_bound()],
            has_faults: false,
            has_backward_flow: false,
            trail: Vec::new(),
            marked: 0,
            loop_invariants: FxHashMap::default(),
            visit_limit: 0,
            recognized: Vec::new(),
        };
        Engine { graph, rules, state: &mut state }.run();
        state
    }

    fn has_errors(&self) -> bool {
        self.graph_diagnostics.iter().chain(self.diagnostics.values().flatten()).any(Diagnostic::is_error)
    }

    #[inline]
    fn is_exhausted(&self) -> bool {
        self.visits > self.visit_limit || self.solver.is_spent()
    }

    pub(crate) fn has_side_effects(&self, node: NodeId) -> bool {
        self.side_effects.contains_key(&node)
    }
}

impl<'a> Engine<'a> {
    fn run(&mut self) {
        let faults = verify(self.graph, &self.state.options.limits);
        faults.iter().for_each(|fault| self.refuse_malformed(fault));
        if faults.iter().any(|fault| matches!(fault.kind, FaultKind::Limit(_))) {
            return;
        }
        self.reset_visit_limit();
        self.declare_symbols();
        // A function's symbols are its own, so a precondition on one of the same name is not about them.
        self.without_assumptions_if(self.state.policy.case.is_some(), Self::infer_functions);
        self.state_preconditions();
        if self.state.policy.case.is_some() && !self.state.graph_diagnostics.is_empty() {
            return;
        }
        self.run_region(self.graph.main());
        if self.state.solver.epoch() > 0 {
            self.state.solver.shorten_solutions();
            self.graph.main().nodes().for_each(|node| self.finish(node));
        }
        if self.is_exhausted() {
            let exceeded = self.state.options.limits.check(Limit::Expansion, usize::MAX).err();
            let said =
                exceeded.map(|exceeded| Diagnostic::error(format!("inference takes too many steps: {exceeded}")));
            self.state.graph_diagnostics.extend(said);
        }
    }

    fn without_assumptions_if<T>(&mut self, condition: bool, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.state.policy.assumes_nothing;
        self.state.policy.assumes_nothing |= condition;
        let outcome = work(self);
        self.state.policy.assumes_nothing = before;
        outcome
    }

    fn reset_visit_limit(&mut self) {
        const VISITS_A_NODE: usize = 8;
        const SOLVER_STEPS_A_NODE: usize = 48;
        let expected = self.state.visits + VISITS_A_NODE * self.graph.node_count();
        let spare = self.state.options.limits.get(Limit::Expansion);
        self.state.visit_limit = expected.saturating_add(spare);
        self.state.solver.allow(spare.saturating_add(SOLVER_STEPS_A_NODE * self.graph.node_count()));
    }

    #[inline]
    pub(crate) fn is_exhausted(&self) -> bool {
        self.state.is_exhausted()
    }

    fn refuse_malformed(&mut self, fault: &Fault) {
        self.state.has_faults = true;
        self.state.progress[fault.node.index()] = Progress::Refused;
        self.state.diagnostics.entry(fault.node).or_default().push(fault.diagnostic(self.graph));
    }

    fn declare_symbols(&mut self) {
        // Substituting for each symbol in turn is quadratic in a size's complexity.
        const SMALL: usize = 8;
        let State { solver, options, policy, .. } = &mut *self.state;
        if policy.case.is_some() {
            solver.admit_empty_inputs();
        }
        for (name, size) in &options.sizes {
            solver.fix(Symbol::named(name), (*size).into());
        }
        for (_, input) in self.graph.inputs() {
            input.declared_type().unwrap_or(&Type::Unknown).any_dim(|dim| {
                for symbol in dim.symbols() {
                    let at_zero = || dim.substitute(|other| (*other == symbol).then_some(Dim::ZERO));
                    let is_extent = dim.as_symbol().is_some() || (dim.complexity() <= SMALL && at_zero() == 0);
                    solver.declare_input(symbol, is_extent);
                }
                false
            });
        }
    }

    fn state_preconditions(&mut self) {
        let State { solver, options, graph_diagnostics, policy, .. } = &mut *self.state;
        for constraint in self.graph.preconditions().iter().chain(&options.given).chain(policy.case.iter().flatten()) {
            let mark = solver.mark();
            if solver.require(Record { constraint: constraint.clone(), node: None, kind: Kind::Requirement }).is_err() {
                solver.roll_back(mark);
                let fixed =
                    |symbol: &Symbol| Some(format!(", as {symbol} is fixed to {}", options.sizes.get(symbol.name()?)?));
                let cause: String = constraint.symbols().iter().filter_map(fixed).collect();
                let shown = constraint.map_sizes(|size| self.graph.readable(size));
                graph_diagnostics.push(Diagnostic::error(format!("the precondition {shown} cannot hold{cause}")));
            }
        }
        solver.commit();
    }

    #[inline]
    pub(crate) fn fact(&self, value: Value<'_>) -> &Fact {
        &self.state.slots[value.id().index()].fact
    }

    #[inline]
    fn mark(&mut self) -> Mark {
        self.state.marked = self.state.trail.len();
        Mark { trail: self.state.marked, solver: self.state.solver.mark(), epoch: self.state.solver.epoch() }
    }

    /// Makes everything so far permanent, unless a region is open and must still be left.
    #[inline]
    fn commit(&mut self) {
        if !self.state.solver.is_in_region() {
            self.state.trail.clear();
            self.state.solver.commit();
            if !self.state.loop_invariants.is_empty() {
                self.state.loop_invariants.clear();
            }
        }
    }

    fn roll_back(&mut self, mark: Mark) {
        for (value, slot) in self.state.trail.drain(mark.trail..).rev() {
            self.state.slots[value.index()] = slot;
        }
        self.state.solver.roll_back(mark.solver);
    }
}
