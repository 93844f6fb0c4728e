//! Runs shape rules until none has anything to add.
//!
//! A region's nodes are visited once in dependency order. A fact may sharpen but never loosen, so
//! after that a node is queued again only when a value that it touches has changed. Which rule
//! belongs to which operation is the caller's business: no dialect is named here.

mod functions;
mod refine;
mod regions;
mod trial;
mod update;

use std::collections::{BTreeMap, VecDeque};

pub use functions::Signature;
use ir_core::internal::Revision;
use ir_core::{
    Diagnostic, Fault, FaultKind, Graph, Limit, LimitExceeded, Node, NodeId, Region, RegionId, Role, Severity, Symbol,
    Type, Value, ValueId, verify,
};
pub(crate) use refine::Source;
pub(crate) use regions::Entry;
use rustc_hash::FxHashMap;
pub use trial::Objection;

use crate::explain::Origins;
use crate::solver::{self, Kind, Record, Solver};
use crate::{Fact, InferOptions, NodeContext, ShapeError, ShapeRule, Status};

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
    /// The type holds something that its producer did not compute: a fresh symbol, or what a user taught it.
    is_open: bool,
    /// A user of the value taught it something.
    is_taught: bool,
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
    pub without_rule: std::collections::BTreeSet<NodeId>,
    pub signatures: Vec<Signature>,
    pub options: InferOptions,
    pub visits: usize,
    pub full_runs: usize,
    /// The main region's nodes that changed more than their own results, with the visit in which they first did.
    loud: FxHashMap<NodeId, u32>,
    revision: Revision,
    /// A number for each node that is no lower than those of its dependencies, so that updates find cycles locally.
    levels: Vec<u32>,
    /// The verifier found fault with the graph.
    has_faults: bool,
    /// Some value was taught by a user.
    has_taught: bool,
    /// The earlier states of slots, for undoing a failed visit or leaving a region.
    trail: Vec<(ValueId, Slot)>,
    /// Where the parameters of nested loops ended up, so that an outer round need not widen them from scratch.
    pub loop_invariants: FxHashMap<RegionId, Vec<Fact>>,
    visit_limit: usize,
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
        let mut state = State {
            slots: vec![Slot::default(); graph.value_bound()],
            progress: vec![Progress::default(); graph.node_bound()],
            solver: Solver::default(),
            origins: Origins::default(),
            diagnostics: BTreeMap::new(),
            graph_diagnostics: Vec::new(),
            without_rule: Default::default(),
            signatures: Vec::new(),
            options,
            visits: 0,
            full_runs: 1,
            loud: FxHashMap::default(),
            revision: graph.revision(),
            levels: vec![0; graph.node_bound()],
            has_faults: false,
            has_taught: false,
            trail: Vec::new(),
            loop_invariants: FxHashMap::default(),
            visit_limit: 0,
        };
        Engine { graph, rules, state: &mut state }.run();
        state
    }

    pub(crate) fn is_loud(&self, node: NodeId) -> bool {
        self.loud.contains_key(&node)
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
        self.state_preconditions();
        self.infer_functions();
        self.run_region(self.graph.main());
        if self.state.solver.epoch() > 0 {
            self.graph.main().nodes().for_each(|node| self.finish(node));
        }
        if self.is_exhausted() {
            let exceeded = self.state.options.limits.check(Limit::Expansion, usize::MAX).err();
            let said = exceeded.map(|exceeded| Diagnostic::error(format!("inference does not settle: {exceeded}")));
            self.state.graph_diagnostics.extend(said);
        }
    }

    fn reset_visit_limit(&mut self) {
        const VISITS_A_NODE: usize = 8;
        let expected = self.state.visits + VISITS_A_NODE * self.graph.node_count();
        self.state.visit_limit = expected.saturating_add(self.state.options.limits.get(Limit::Expansion));
    }

    #[inline]
    pub(crate) fn is_exhausted(&self) -> bool {
        self.state.visits > self.state.visit_limit
    }

    fn refuse_malformed(&mut self, fault: &Fault) {
        self.state.has_faults = true;
        self.state.progress[fault.node.index()] = Progress::Refused;
        self.state.diagnostics.entry(fault.node).or_default().push(fault.diagnostic(self.graph));
    }

    fn state_preconditions(&mut self) {
        let State { solver, options, graph_diagnostics, .. } = &mut *self.state;
        for (name, size) in &options.sizes {
            solver.fix(Symbol::named(name), (*size).into());
        }
        for (_, input) in self.graph.inputs() {
            input.declared_type().unwrap_or(&Type::Unknown).any_dim(&mut |dim| {
                dim.symbols().into_iter().for_each(|symbol| solver.declare_input(symbol));
                false
            });
        }
        for constraint in self.graph.preconditions() {
            let mark = solver.mark();
            if solver.require(Record { constraint: constraint.clone(), node: None, kind: Kind::Requirement }).is_err() {
                solver.roll_back(mark);
                graph_diagnostics.push(Diagnostic::error(format!("the precondition {constraint} cannot hold")));
            }
        }
        solver.commit();
    }

    /// Brings one region to its fixpoint.
    fn run_region(&mut self, region: Region<'a>) {
        let start = self.mark();
        let mut queue = VecDeque::new();
        for (level, node) in (0..).zip(region.schedule().into_iter().filter_map(|id| self.graph.node(id).ok())) {
            self.state.levels[node.id().index()] = level;
            self.visit_and_wake(node, &mut queue);
        }
        self.drain(region, start, queue);
    }

    /// Brings a region back to its fixpoint after the changes since `mark`.
    fn settle_region(&mut self, region: Region<'a>, mark: Mark) {
        let mut queue = VecDeque::new();
        self.wake(region, mark, None, &mut queue);
        self.drain(region, mark, queue);
    }

    fn drain(&mut self, region: Region<'a>, start: Mark, mut queue: VecDeque<NodeId>) {
        let mut swept_at = start.epoch;
        loop {
            while let Some(Ok(node)) = queue.pop_front().map(|id| self.graph.node(id)) {
                self.visit_and_wake(node, &mut queue);
            }
            if swept_at == self.state.solver.epoch() || self.is_exhausted() {
                return;
            }
            // Symbols have no use lists, so what the solver learned is passed on by one sweep over the values.
            swept_at = self.state.solver.epoch();
            let mark = self.mark();
            region.parameters().chain(region.nodes().flat_map(Node::results)).for_each(|value| self.refresh(value));
            self.wake(region, mark, None, &mut queue);
            self.commit();
        }
    }

    #[inline]
    fn visit_and_wake(&mut self, node: Node<'a>, queue: &mut VecDeque<NodeId>) {
        let is_first = self.state.progress[node.id().index()] == Progress::Unvisited;
        let (mark, number) = (self.mark(), self.state.visits as u32 + 1);
        self.visit(node, mark);
        // The users of a first visit's results are still to come, so most visits have nobody to wake.
        let is_own = |(value, _): &(ValueId, Slot)| node.results().any(|result| result.id() == *value);
        let changes = &self.state.trail[mark.trail..];
        if !(is_first && node.results().len() <= 2 && changes.iter().all(is_own)) {
            self.wake(node.region(), mark, Some((node.id(), is_first)), queue);
        }
        if !self.state.solver.is_in_region() && self.is_loud(node, mark) {
            self.state.loud.entry(node.id()).or_insert(number);
        }
        self.commit();
    }

    /// Whether the visit since `mark` changed more than the node's own results.
    #[inline]
    fn is_loud(&self, node: Node<'_>, mark: Mark) -> bool {
        let was_taught = |(value, old): &(ValueId, Slot)| {
            let slot = &self.state.slots[value.index()];
            slot.is_taught && slot.fact != old.fact
        };
        self.state.solver.has_learned_since(mark.solver)
            || self.state.progress[node.id().index()] == Progress::Failed
            || self.state.trail[mark.trail..].iter().any(was_taught)
    }

    /// Queues the visited nodes of `region` that touch a value changed since `mark`, except the one that changed it.
    fn wake(&mut self, region: Region<'a>, mark: Mark, cause: Option<(NodeId, bool)>, queue: &mut VecDeque<NodeId>) {
        let State { trail, slots, progress, .. } = &mut *self.state;
        for value in trail[mark.trail..].iter().filter_map(|(value, _)| self.graph.value(*value).ok()) {
            if value.producer().is_some_and(|producer| cause == Some((producer.id(), true))) {
                continue;
            }
            slots[value.id().index()].is_sharpened = true;
            let neighbours = value.uses().map(|used| used.node()).chain(value.producer());
            for node in neighbours.filter_map(|node| region.enclosing(node)).map(Node::id) {
                if progress[node.index()] == Progress::Done && cause.is_none_or(|(cause, _)| cause != node) {
                    progress[node.index()] = Progress::Queued;
                    queue.push_back(node);
                }
            }
        }
    }

    /// Runs the node's rule. If it fails, only the error and the status of its results remain.
    fn visit(&mut self, node: Node<'a>, mark: Mark) {
        self.state.visits += 1;
        let index = node.id().index();
        if self.state.progress[index] == Progress::Refused || self.is_exhausted() {
            return self.mark_errored(node);
        }
        if std::mem::replace(&mut self.state.progress[index], Progress::Done) != Progress::Unvisited {
            self.state.diagnostics.remove(&node.id());
        }
        let mut follows_error = false;
        for operand in node.operands().flatten() {
            self.refresh(operand);
            follows_error |= self.state.slots[operand.id().index()].status == Status::Errored;
        }
        node.results().for_each(|result| self.refresh(result));
        if node.regions().len() > 0 {
            self.forget_regions(node);
        }
        let visit = Visit { node: node.id(), number: self.state.visits as u32, epoch: self.state.solver.epoch() };
        let engine = Engine { graph: self.graph, rules: self.rules, state: self.state };
        let mut cx = NodeContext { engine, node, visit, follows_error };
        let outcome = match node.role() {
            Role::Operation => cx.infer_operation(),
            _ => cx.infer_structural(),
        };
        match outcome {
            Ok(()) | Err(ShapeError::NotYetKnown) if cx.follows_error => self.mark_errored(node),
            Ok(()) | Err(ShapeError::NotYetKnown) => {}
            Err(error) => self.fail(node, mark, &error),
        }
    }

    #[cold]
    fn fail(&mut self, node: Node<'a>, mark: Mark, error: &ShapeError) {
        self.roll_back(mark);
        let is_static = matches!(error, ShapeError::Limit(LimitExceeded { .. }) | ShapeError::Reported);
        self.state.progress[node.id().index()] = if is_static { Progress::Refused } else { Progress::Failed };
        if *error != ShapeError::Reported {
            let diagnostic = self.state.describe_conflict(node, error);
            self.state.diagnostics.insert(node.id(), vec![diagnostic]);
        }
        self.mark_errored(node);
    }

    /// Notes which of the node's results are open because of an error, so that nobody reports them again.
    fn mark_errored(&mut self, node: Node<'_>) {
        for result in node.results() {
            let slot = &mut self.state.slots[result.id().index()];
            if !slot.fact.ty.is_exact() {
                slot.status = Status::Errored;
            }
        }
    }

    pub(crate) fn warn(&mut self, node: Node<'_>, cause: impl std::fmt::Display) {
        let warning = node.diagnostic(Severity::Warning, cause);
        let said = self.state.diagnostics.entry(node.id()).or_default();
        if !said.contains(&warning) {
            said.push(warning);
        }
    }

    #[inline]
    pub(crate) fn fact(&self, value: Value<'_>) -> &Fact {
        &self.state.slots[value.id().index()].fact
    }

    #[inline]
    fn mark(&self) -> Mark {
        Mark { trail: self.state.trail.len(), solver: self.state.solver.mark(), epoch: self.state.solver.epoch() }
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

impl NodeContext<'_> {
    #[inline]
    fn infer_operation(&mut self) -> Result<(), ShapeError> {
        let rules = self.engine.rules;
        let (changes, can_teach) = (self.engine.state.trail.len(), self.has_untaught_operand());
        let mut outcome =
            if rules.recognizes(self.node.op().dialect()) { rules.infer(self) } else { Err(ShapeError::NoRule) };
        // What a rule stated last may be what its first statement needed, and no other node will wake it for that.
        if can_teach
            && self.engine.state.trail.len() > changes
            && matches!(outcome, Ok(()) | Err(ShapeError::NotYetKnown))
        {
            outcome = rules.infer(self);
        }
        if !matches!(outcome, Err(ShapeError::NoRule)) {
            return outcome;
        }
        self.engine.state.without_rule.insert(self.node.id());
        for region in 0..self.node.regions().len() {
            self.infer_region(region, crate::Runs::Maybe, &[])?;
        }
        self.take_declared_types()
    }

    #[inline]
    fn has_untaught_operand(&self) -> bool {
        let is_incomplete = |operand| match &self.engine.fact(operand).ty {
            Type::Tensor(tensor) => tensor.dtype().is_none() || tensor.shape().rank().is_none(),
            ty => matches!(ty, Type::Unknown),
        };
        self.node.operands().flatten().any(is_incomplete) && self.node.regions().len() == 0
    }

    fn infer_structural(&mut self) -> Result<(), ShapeError> {
        match self.node.attr("type").and_then(|ty| ty.get()) {
            Some(declared) => self.require_type(0, declared),
            None => self.take_declared_types(),
        }
    }

    fn take_declared_types(&mut self) -> Result<(), ShapeError> {
        for (index, result) in self.node.results().enumerate() {
            if let Some(declared) = result.declared_type() {
                self.set_type(index, self.engine.adopt(declared)?)?;
            }
        }
        Ok(())
    }
}
