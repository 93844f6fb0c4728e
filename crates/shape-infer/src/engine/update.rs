//! Catches up with a graph's edits.
//!
//! Most visits change nothing but their own results. Redoing those in the forward cone of an edit gives what a run
//! from scratch would. A visit with *side effects* (it refined an operand, recorded a constraint or failed) cannot be
//! taken back, so if one might now go differently, this starts from scratch.
//!
//! Equal operands are not enough to show that it would go the same way. A node that found `n == 4` makes `[n]` look
//! like the `[4]` that it was compared with. So such a node is skipped only if its operands were known before its own
//! visit, and each revisited node is also run with an empty solver, to see whether its results were.

use ir_core::internal::{Edit, verify_node};
use ir_core::{Graph, Limit, Node, NodeId, RegionId, Role, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Dispatch, Engine, Progress, Slot, State};
use crate::{Changes, Fact, ShapeRule, Status};

/// An edit that changes types is followed a step at a time for this long, before its whole cone is sorted.
const MOST_WAVES: usize = 16;

/// The edit reaches further than its forward cone.
struct NeedsFullRun;

fn require(holds: bool) -> Result<(), NeedsFullRun> {
    if holds { Ok(()) } else { Err(NeedsFullRun) }
}

/// What a second visit did to a node's results.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    Nothing,
    /// The facts are the same, but a run from scratch might come to them later.
    Timing,
    Facts,
}

impl State {
    pub(crate) fn update(mut self: Box<Self>, graph: &Graph, rules: &dyn ShapeRule) -> Box<Self> {
        self.history.changes = Changes::default();
        let dispatch = Dispatch::new(graph, rules);
        let mut update =
            Update { engine: Engine { graph, rules: &dispatch, state: &mut self }, changed: FxHashSet::default() };
        if update.catch_up().is_err() {
            let was_exact = |value: &ValueId| self.facts.get(*value).is_some_and(|slot| slot.fact.ty.is_exact());
            let opened = graph
                .values()
                .map(Value::id)
                .filter(was_exact)
                .chain(self.history.changes.opened.iter().copied())
                .collect();
            let changes = Changes { were_inferred_afresh: true, opened };
            *self = State::infer(graph, rules, self.options.clone());
            self.history.changes = changes;
        } else if cfg!(debug_assertions) && self.budget.visits > 0 {
            self.assert_equals_full_run(graph, rules);
        }
        let (facts, opened) = (&self.facts, &mut self.history.changes.opened);
        opened.retain(|value| facts[*value].status == Status::Inferred && !facts[*value].fact.ty.is_exact());
        opened.sort_unstable();
        opened.dedup();
        self
    }

    /// Large graphs are spared, or a debug build would take quadratic time over a pass.
    fn assert_equals_full_run(&self, graph: &Graph, rules: &dyn ShapeRule) {
        const MOST_NODES: usize = 200;
        if graph.node_count() <= MOST_NODES && !self.history.is_carried_over {
            let full = State::infer(graph, rules, self.options.clone());
            for value in graph.values() {
                let [updated, full] = [self, &full].map(|state| &state.facts[value.id()].fact);
                assert_eq!(updated, full, "an update and a full run disagree on `{value}`");
            }
        }
    }
}

struct Update<'a> {
    engine: Engine<'a>,
    /// The values whose facts this update has changed.
    changed: FxHashSet<ValueId>,
}

impl<'a> Update<'a> {
    fn catch_up(&mut self) -> Result<(), NeedsFullRun> {
        let (graph, state) = (self.engine.graph, &mut *self.engine.state);
        let revision = std::mem::replace(&mut state.history.revision, graph.revision());
        let (edits, new_nodes) = graph.changes_since(&revision).ok_or(NeedsFullRun)?;
        let mut touched: Vec<Node<'a>> = new_nodes.collect();
        state.budget.visits = 0;
        if edits.is_empty() && touched.is_empty() {
            return Ok(());
        }
        // Which of two conflicting nodes is blamed depends on the order of all visits.
        require(!state.findings.has_faults && !state.findings.has_errors() && state.policy.is_plain())?;
        let nesting = state.options.limits.get(Limit::Nesting);
        let is_too_deep = |node: &Node<'_>| node.region_count() > 0 && node.region().ancestors().nth(nesting).is_some();
        require(!touched.iter().any(is_too_deep))?;
        state.reopen(graph);
        self.engine.renew_budget();
        self.engine.state.history.levels.restore(graph, &touched, edits).ok_or(NeedsFullRun)?;
        for &edit in edits {
            touched.extend(self.affected_by(edit)?);
        }
        touched.sort_by_key(|node| node.id());
        touched.dedup_by_key(|node| node.id());
        let mut faults = Vec::new();
        touched.iter().for_each(|&node| verify_node(node, &mut faults));
        require(faults.is_empty())?;
        let owners: Option<Vec<Node<'a>>> = touched.iter().map(|&node| graph.main().enclosing(node)).collect();
        self.revisit_from(owners.ok_or(NeedsFullRun)?)?;
        let State { origins, facts, .. } = &mut *self.engine.state;
        for edit in edits {
            if let Edit::Rewired { old: Some(old), new: Some(new), .. } = edit {
                origins.hand_over(&facts[*old].fact.ty, &facts[*new].fact.ty);
            }
        }
        require(edits.iter().all(|&edit| self.keeps_side_effects(edit)))
    }

    fn slot(&self, value: ValueId) -> &Slot {
        &self.engine.state.facts[value]
    }

    /// The node to visit again because of `edit`, if any.
    fn affected_by(&self, edit: Edit) -> Result<Option<Node<'a>>, NeedsFullRun> {
        let (graph, state) = (self.engine.graph, &*self.engine.state);
        let node = match edit {
            Edit::Global => return Err(NeedsFullRun),
            Edit::Rewired { node, .. } if state.history.has_side_effects(node) => None,
            Edit::Changed(node) | Edit::Rewired { node, .. } => graph.node(node).ok(),
            Edit::Erased { node, owner } => {
                require(!state.history.has_side_effects(node) && state.findings.progress[node] != Progress::Refused)?;
                owner.and_then(|owner| graph.node(owner).ok())
            }
        };
        // The order of the inputs' symbols decides which of them an equation is solved for.
        let has_solved = !state.history.side_effects.is_empty() || !graph.preconditions().is_empty();
        require(!(has_solved && node.is_some_and(|node| node.role() == Role::Pull)))?;
        Ok(node)
    }

    /// Whether a node with side effects that `edit` rewired would have done just the same with its new operand.
    fn keeps_side_effects(&self, edit: Edit) -> bool {
        let Edit::Rewired { node, old, new } = edit else { return true };
        let Some(&visit) = self.engine.state.history.side_effects.get(&node) else { return true };
        let Some((old, new)) = old.zip(new) else { return false };
        let is_outer = self.engine.graph.value(new).is_ok_and(|value| value.region().id() == RegionId::MAIN);
        let is_earlier = |slot: &Slot| slot.changed_at < visit && !slot.is_refined_by_user;
        let (before, after) = (self.slot(old), self.slot(new));
        let is_same = (&before.fact, before.status) == (&after.fact, after.status) && !self.changed.contains(&old);
        is_outer && is_same && is_earlier(before) && is_earlier(after)
    }

    fn revisit_from(&mut self, mut dirty: Vec<Node<'a>>) -> Result<(), NeedsFullRun> {
        for _ in 0..MOST_WAVES {
            let wave = in_dependency_order(std::mem::take(&mut dirty));
            let mut waiting: FxHashSet<NodeId> = wave.iter().map(|node| node.id()).collect();
            for (at, &node) in wave.iter().enumerate() {
                waiting.remove(&node.id());
                // Its other operands may still be out of date, so a side effect proves nothing yet.
                let Ok(change) = self.revisit(node) else { return self.revisit_cone([&dirty, &wave[at..]].concat()) };
                dirty.extend(self.woken_by(node, change)?.into_iter().filter(|user| !waiting.contains(&user.id())));
            }
            if dirty.is_empty() {
                return Ok(());
            }
        }
        self.revisit_cone(dirty)
    }

    fn revisit_cone(&mut self, mut cone: Vec<Node<'a>>) -> Result<(), NeedsFullRun> {
        let mut dirty: FxHashSet<NodeId> = cone.iter().map(|node| node.id()).collect();
        let mut seen = dirty.clone();
        let mut next = 0;
        while let Some(&node) = cone.get(next) {
            cone.extend(users_of(node).filter(|user| seen.insert(user.id())));
            next += 1;
        }
        for node in in_dependency_order(cone) {
            if dirty.contains(&node.id()) {
                let change = self.revisit(node)?;
                dirty.extend(self.woken_by(node, change)?.into_iter().map(Node::id));
            }
        }
        Ok(())
    }

    /// The users that must follow a change of `node`. None with side effects may notice it.
    fn woken_by(&self, node: Node<'a>, change: Change) -> Result<Vec<Node<'a>>, NeedsFullRun> {
        let mut woken = Vec::new();
        if change == Change::Nothing {
            return Ok(woken);
        }
        let known_by = node.results().map(|result| self.slot(result.id()).changed_at).max();
        for user in users_of(node) {
            match self.engine.state.history.side_effects.get(&user.id()) {
                Some(&visit) => require(change == Change::Timing && known_by < Some(visit))?,
                None => woken.push(user),
            }
        }
        Ok(woken)
    }

    /// Visits a node as if for the first time. If that has side effects, its results are left as they were.
    fn revisit(&mut self, node: Node<'a>) -> Result<Change, NeedsFullRun> {
        let old: Vec<Slot> = node.results().map(|result| self.slot(result.id()).clone()).collect();
        let progress = self.engine.state.findings.progress[node.id()];
        let leans_on_users = old.iter().any(|slot| slot.is_refined_by_user || (slot.is_open && slot.is_sharpened));
        require(
            !leans_on_users && !self.engine.state.history.has_side_effects(node.id()) && progress != Progress::Refused,
        )?;
        // A run from scratch would reach the node before its operand was filled in, and it might be the one to fill it in.
        let came_late = |operand: Value<'_>| {
            let slot = self.slot(operand.id());
            slot.is_refined_by_user || (slot.is_sharpened && self.engine.state.history.has_backward_flow)
        };
        require(!outer_operands(node).any(came_late))?;
        let unaided =
            (!self.engine.state.history.side_effects.is_empty()).then(|| self.facts_without_constraints(node));
        let mark = self.engine.mark();
        self.engine.visit_afresh(node);
        let has_failed = |node: Node<'_>| self.engine.state.findings.has_failed(node.id());
        let has_errors = has_failed(node) || node.descendants().any(has_failed);
        if self.engine.has_side_effects(node, mark) || has_errors || self.engine.is_exhausted() {
            self.engine.roll_back(mark);
            let state = &mut *self.engine.state;
            state.findings.progress[node.id()] = progress;
            node.results().zip(old).for_each(|(result, slot)| *state.facts.untracked(result.id()) = slot);
            return Err(NeedsFullRun);
        }
        let known_by = match unaided {
            None => 0,
            Some(facts) if node.results().map(|result| self.engine.fact(result)).ne(&facts) => u32::MAX,
            Some(_) => outer_operands(node).map(|operand| self.slot(operand.id()).changed_at).max().unwrap_or(0),
        };
        self.engine.finish(node);
        let (mut change, any_side_effects) = (Change::Nothing, !self.engine.state.history.side_effects.is_empty());
        for (result, old) in node.results().zip(old) {
            let slot = self.engine.state.facts.untracked(result.id());
            slot.changed_at = known_by;
            // A user that saw a fact before it was sharpened may be what sharpened it.
            if (&slot.fact, slot.status) != (&old.fact, old.status) || (old.is_sharpened && any_side_effects) {
                self.changed.insert(result.id());
                self.engine.state.history.changes.opened.extend(old.fact.ty.is_exact().then_some(result.id()));
                change = Change::Facts;
            } else if known_by > old.changed_at {
                change = change.max(Change::Timing);
            }
        }
        // Whatever reads a new node is new or rewired itself.
        Ok(if progress == Progress::Unvisited { Change::Nothing } else { change })
    }

    /// What the node's rule makes of its operands when nothing is known about any symbol.
    fn facts_without_constraints(&mut self, node: Node<'a>) -> Vec<Fact> {
        let solver = std::mem::take(&mut self.engine.state.solver);
        let mark = self.engine.mark();
        self.engine.visit_afresh(node);
        let facts = node.results().map(|result| self.engine.fact(result).clone()).collect();
        self.engine.roll_back(mark);
        self.engine.state.solver = solver;
        facts
    }
}

impl<'a> Engine<'a> {
    /// Drops all that was found about a node.
    pub(super) fn forget_node(&mut self, node: Node<'_>) {
        node.results().for_each(|result| *self.state.facts.untracked(result.id()) = Slot::default());
        self.state.findings.forget(node.id());
    }

    fn visit_afresh(&mut self, node: Node<'a>) {
        self.forget_node(node);
        let start = self.mark();
        self.visit(node, start);
    }
}

/// The values of the main region that the node reads, itself or in its regions.
fn outer_operands(node: Node<'_>) -> impl Iterator<Item = Value<'_>> {
    let operands = std::iter::once(node).chain(node.descendants()).flat_map(Node::operands).flatten();
    operands.filter(|operand| operand.region().id() == RegionId::MAIN)
}

/// The nodes of the main region that read the node's results, themselves or in their regions.
fn users_of(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.results().flat_map(Value::uses).filter_map(move |used| node.graph().main().enclosing(used.node()))
}

/// Sorts nodes so that each comes after those of them that it reads directly, and drops repeats.
pub(super) fn in_dependency_order(nodes: Vec<Node<'_>>) -> Vec<Node<'_>> {
    let mut is_open: FxHashMap<NodeId, bool> = nodes.iter().map(|node| (node.id(), true)).collect();
    let mut order = Vec::with_capacity(is_open.len());
    let mut pending: Vec<(Node<'_>, bool)> = nodes.into_iter().rev().map(|node| (node, false)).collect();
    while let Some((node, is_expanded)) = pending.pop() {
        if is_expanded {
            order.push(node);
        } else if is_open.get_mut(&node.id()).is_some_and(std::mem::take) {
            pending.push((node, true));
            pending.extend(node.dependencies().map(|needed| (needed, false)));
        }
    }
    order
}
