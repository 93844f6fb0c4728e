//! Catches up with a graph's edits.
//!
//! Most visits are *quiet*: they change nothing but their own results. Redoing quiet visits in the
//! forward cone of an edit gives what a run from scratch would. As soon as a loud one is involved
//! (it taught an operand, recorded a constraint or failed), this gives up and starts from scratch.

use ir_core::internal::{Edit, verify_node};
use ir_core::{Graph, Node, NodeId, RegionId, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Engine, Progress, Slot, State};
use crate::ShapeRule;

/// An edit that changes types is followed a step at a time for this long, before its whole cone is sorted.
const MOST_WAVES: usize = 16;

/// The edit reaches further than its forward cone.
struct NeedsFullRun;

impl State {
    pub(crate) fn update(mut self: Box<Self>, graph: &Graph, rules: &dyn ShapeRule) -> Box<Self> {
        match (Engine { graph, rules, state: &mut self }).catch_up() {
            Ok(()) => self,
            Err(NeedsFullRun) => Box::new(State::infer(graph, rules, self.options)),
        }
    }
}

impl<'a> Engine<'a> {
    fn catch_up(&mut self) -> Result<(), NeedsFullRun> {
        let revision = std::mem::replace(&mut self.state.revision, self.graph.revision());
        let (edits, new_nodes) = self.graph.changes_since(&revision).ok_or(NeedsFullRun)?;
        if self.state.has_faults && (!edits.is_empty() || self.graph.node_bound() > self.state.progress.len()) {
            return Err(NeedsFullRun);
        }
        self.state.visits = 0;
        self.state.slots.resize(self.graph.value_bound(), Slot::default());
        self.state.progress.resize(self.graph.node_bound(), Progress::default());
        self.state.levels.resize(self.graph.node_bound(), 0);
        self.reset_visit_limit();

        let mut touched: Vec<Node<'a>> = new_nodes.collect();
        if !self.keeps_order(&touched, edits) {
            return Err(NeedsFullRun);
        }
        for &edit in edits {
            touched.extend(self.affected_by(edit)?);
        }
        if touched.is_empty() {
            return Ok(());
        }
        touched.sort_by_key(|node| node.id());
        touched.dedup_by_key(|node| node.id());
        let mut faults = Vec::new();
        touched.iter().for_each(|&node| verify_node(node, &mut faults));
        let owners: Option<Vec<Node<'a>>> = touched.iter().map(|&node| self.graph.main().enclosing(node)).collect();
        let owners = owners.filter(|_| faults.is_empty()).ok_or(NeedsFullRun)?;
        self.revisit_from(owners)
    }

    /// The node to visit again because of `edit`, if any.
    fn affected_by(&mut self, edit: Edit) -> Result<Option<Node<'a>>, NeedsFullRun> {
        let graph = self.graph;
        match edit {
            Edit::Global => Err(NeedsFullRun),
            Edit::Changed(node) => Ok(graph.node(node).ok()),
            Edit::Rewired { node, old, new } if self.is_indifferent(node, old, new) => Ok(None),
            Edit::Rewired { node, .. } => Ok(graph.node(node).ok()),
            Edit::Erased { node, owner } => {
                if self.state.loud.contains_key(&node) || self.state.progress[node.index()] == Progress::Refused {
                    return Err(NeedsFullRun);
                }
                Ok(owner.and_then(|owner| graph.node(owner).ok()))
            }
        }
    }

    /// Whether a loud node would have done just the same with `new` as it did with `old`.
    fn is_indifferent(&self, node: NodeId, old: Option<ValueId>, new: Option<ValueId>) -> bool {
        let (Some(&epoch), Some(old), Some(new)) = (self.state.loud.get(&node), old, new) else { return false };
        let is_outer = self.graph.value(new).is_ok_and(|value| value.region().id() == RegionId::MAIN);
        let [old, new] = [old, new].map(|value| &self.state.slots[value.index()]);
        let is_independent = |slot: &Slot| slot.changed_at <= epoch && !slot.is_taught && !slot.is_sharpened;
        is_outer && old.fact == new.fact && is_independent(old) && is_independent(new) && old.fact.ty.is_exact()
    }

    /// Restores the order of the levels along new edges, and says whether those closed no cycle.
    fn keeps_order(&mut self, new_nodes: &[Node<'a>], edits: &[Edit]) -> bool {
        let mut new_edges: Vec<_> =
            new_nodes.iter().flat_map(|&node| node.operands().flatten().map(move |value| (node, value))).collect();
        let mut rewired = FxHashSet::default();
        for edit in edits {
            if let &Edit::Rewired { node, new: Some(new), .. } = edit {
                new_edges.extend(self.graph.node(node).ok().zip(self.graph.value(new).ok()));
                rewired.insert(node);
            }
        }
        let in_one_region = |(user, value): (Node<'a>, Value<'a>)| value.producer().zip(value.region().enclosing(user));
        let edges: Vec<(Node<'a>, Node<'a>)> = new_edges.into_iter().filter_map(in_one_region).collect();
        let is_rewired = |user: &Node<'_>| rewired.contains(&user.id()) || user.regions().len() > 0;
        let levels = &mut self.state.levels;
        for &(producer, user) in &edges {
            let (level, mut pending) = (levels[producer.id().index()], vec![user]);
            while let Some(node) = pending.pop() {
                if levels[node.id().index()] < level {
                    levels[node.id().index()] = level;
                    pending.extend(
                        node.results().flat_map(Value::uses).filter_map(|used| node.region().enclosing(used.node())),
                    );
                }
            }
        }
        // Levels never fall along an edge, so a cycle stays on one level. New nodes alone cannot close one.
        edges.into_iter().filter(|(_, user)| is_rewired(user)).all(|(producer, user)| {
            let (mut pending, mut seen) = (vec![producer], FxHashSet::default());
            while let Some(node) = pending.pop() {
                if levels[node.id().index()] == levels[user.id().index()] && seen.insert(node.id()) {
                    pending.extend(node.dependencies());
                }
            }
            !seen.contains(&user.id())
        })
    }

    fn revisit_from(&mut self, mut dirty: Vec<Node<'a>>) -> Result<(), NeedsFullRun> {
        for _ in 0..MOST_WAVES {
            let mut next = Vec::new();
            let wave = in_dependency_order(dirty);
            let mut waiting: FxHashSet<NodeId> = wave.iter().map(|node| node.id()).collect();
            let mut is_stuck = false;
            for node in wave {
                waiting.remove(&node.id());
                // Its other operands may still be out of date, so a loud visit proves nothing yet.
                match self.revisit(node) {
                    Ok(true) => next.extend(self.users_of(node).filter(|user| !waiting.contains(&user.id()))),
                    Ok(false) => {}
                    Err(NeedsFullRun) => {
                        is_stuck = true;
                        next.push(node);
                    }
                }
            }
            dirty = next;
            if dirty.is_empty() || is_stuck {
                break;
            }
        }
        self.revisit_cone(dirty)
    }

    fn revisit_cone(&mut self, mut cone: Vec<Node<'a>>) -> Result<(), NeedsFullRun> {
        let mut dirty: FxHashSet<NodeId> = cone.iter().map(|node| node.id()).collect();
        let mut seen = dirty.clone();
        let mut next = 0;
        while let Some(&node) = cone.get(next) {
            cone.extend(self.users_of(node).filter(|user| seen.insert(user.id())));
            next += 1;
        }
        for node in in_dependency_order(cone) {
            if dirty.contains(&node.id()) && self.revisit(node)? {
                dirty.extend(self.users_of(node).map(Node::id));
            }
        }
        Ok(())
    }

    fn users_of(&self, node: Node<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
        let main = self.graph.main();
        node.results().flat_map(Value::uses).filter_map(move |used| main.enclosing(used.node()))
    }

    /// Visits a node as if for the first time, and says whether its results changed. A loud visit is undone.
    fn revisit(&mut self, node: Node<'a>) -> Result<bool, NeedsFullRun> {
        let index = node.id().index();
        let old: Vec<Slot> = node.results().map(|result| self.state.slots[result.id().index()].clone()).collect();
        let leans_on_users = old.iter().any(|slot| slot.is_taught || (slot.is_open && slot.is_sharpened));
        if leans_on_users || self.state.loud.contains_key(&node.id()) || self.state.progress[index] == Progress::Refused
        {
            return Err(NeedsFullRun);
        }
        node.results().for_each(|result| self.state.slots[result.id().index()] = Slot::default());
        self.state.progress[index] = Progress::Unvisited;
        self.state.diagnostics.remove(&node.id());
        self.state.without_rule.remove(&node.id());
        let mark = self.mark();
        self.visit(node, mark);
        if self.is_loud(node, mark) || self.state.progress[index] != Progress::Done || self.is_exhausted() {
            self.roll_back(mark);
            self.state.progress[index] = Progress::Unvisited;
            node.results().zip(old).for_each(|(result, slot)| self.state.slots[result.id().index()] = slot);
            return Err(NeedsFullRun);
        }
        self.finish(node);
        let is_changed = |(result, old): (Value<'_>, &Slot)| {
            let slot = &self.state.slots[result.id().index()];
            slot.fact != old.fact || slot.status != old.status
        };
        Ok(node.results().zip(&old).any(is_changed))
    }
}

/// Sorts nodes so that each comes after those of them that it reads directly, and drops repeats.
fn in_dependency_order(nodes: Vec<Node<'_>>) -> Vec<Node<'_>> {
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
