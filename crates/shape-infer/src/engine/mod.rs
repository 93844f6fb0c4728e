//! Runs shape rules until none has anything to add.
//!
//! This file holds the state of a run, whose parts each keep their own invariant. Which rule belongs to which
//! operation is the caller's business: no dialect is named here.

mod assumptions;
mod carry;
mod cases;
mod conflict;
mod dispatch;
mod effort;
mod facts;
mod findings;
mod functions;
mod history;
mod levels;
mod merge;
mod refine;
mod regions;
mod results;
mod run;
mod trail;
mod trial;
mod update;
mod visit;
mod worklist;

use assumptions::{Attempts, Policy};
pub(crate) use cases::excludes_small_sizes;
use dispatch::Dispatch;
use effort::Budget;
use facts::Facts;
pub(crate) use facts::Slot;
use findings::{Findings, Progress};
pub use functions::Signature;
use history::History;
use ir_core::{Graph, NodeId, RegionId, Value};
pub(crate) use refine::Source;
pub(crate) use regions::Entry;
use rustc_hash::FxHashMap;
pub use trial::Objection;
pub(crate) use visit::have_other_dtypes;

use crate::origins::Origins;
use crate::rule::SharedRule;
use crate::solver::{self, Solver};
use crate::{Fact, InferOptions, ShapeRule};

/// Everything that inference has found, and what it needs to go on after an edit.
#[derive(Clone, Debug)]
pub(crate) struct State {
    pub options: InferOptions,
    policy: Policy,
    /// The rules that found all this, if they can be shared.
    pub rules: Option<SharedRule>,

    pub facts: Facts,
    pub solver: Solver,
    pub origins: Origins,
    pub findings: Findings,
    pub signatures: Vec<Signature>,
    /// Where the parameters of nested loops ended up, so that an outer round need not widen them from scratch.
    pub loop_invariants: FxHashMap<RegionId, Vec<Fact>>,

    pub budget: Budget,
    attempts: Attempts,
    pub history: History,
}

/// A graph and its rules, at work on a [`State`].
pub(crate) struct Engine<'a> {
    pub graph: &'a Graph,
    pub rules: &'a Dispatch<'a>,
    pub state: &'a mut State,
}

/// A state to go back to.
#[derive(Clone, Copy)]
struct Mark {
    facts: usize,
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
    fn new(graph: &Graph, options: &InferOptions, policy: Policy) -> Self {
        Self {
            options: options.clone(),
            policy,
            rules: None,
            facts: Facts::new(graph),
            solver: Solver::default(),
            origins: Origins::new(graph),
            findings: Findings::new(graph),
            signatures: Vec::new(),
            loop_invariants: FxHashMap::default(),
            budget: Budget::default(),
            attempts: Attempts::default(),
            history: History::new(graph),
        }
    }

    pub(crate) fn infer(graph: &Graph, rules: &dyn ShapeRule, options: InferOptions) -> Self {
        let state = match options.makes_no_assumptions {
            true => Self::infer_by_cases(graph, rules, &options),
            false => Self::infer_assuming(graph, rules, &options),
        };
        Self { rules: rules.shared().map(SharedRule), ..state }
    }

    /// Gets ready to follow edits: extends the side tables over the graph's new nodes and values.
    fn reopen(&mut self, graph: &Graph) {
        self.history.is_updated = true;
        self.facts.grow(graph);
        self.findings.progress.grow(graph);
        self.history.levels.grow(graph);
    }
}

impl Engine<'_> {
    #[inline]
    pub(crate) fn fact(&self, value: Value<'_>) -> &Fact {
        &self.state.facts[value.id()].fact
    }

    #[inline]
    fn mark(&mut self) -> Mark {
        Mark { facts: self.state.facts.mark(), solver: self.state.solver.mark(), epoch: self.state.solver.epoch() }
    }

    /// Makes everything so far permanent, unless a region is open and must still be left.
    #[inline(always)]
    fn commit(&mut self) {
        if !self.state.solver.is_in_region() {
            self.state.facts.commit();
            self.state.solver.commit();
            if !self.state.loop_invariants.is_empty() {
                self.state.loop_invariants.clear();
            }
        }
    }

    fn roll_back(&mut self, mark: Mark) {
        self.state.facts.roll_back(mark.facts, |_| true);
        self.state.solver.roll_back(mark.solver);
    }
}
