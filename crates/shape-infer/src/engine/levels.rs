//! A topological numbering that survives edits, so that a search for a dependency or a cycle stays local.

use ir_core::internal::Edit;
use ir_core::{Graph, Node, NodeId, SideTable, Value};
use rustc_hash::FxHashSet;

/// Checking new edges for cycles may take this many steps for each node, after which a full run is cheaper.
const STEPS_A_NODE: usize = 4;

/// A number for each node that is no lower than those of its dependencies.
#[derive(Clone, Debug)]
pub(crate) struct Levels(SideTable<NodeId, u32>);

impl Levels {
    pub(super) fn new(graph: &Graph) -> Self {
        Self(SideTable::new(graph))
    }

    pub(super) fn grow(&mut self, graph: &Graph) {
        self.0.grow(graph);
    }

    /// Gives a node its place in its region's schedule.
    #[inline]
    pub(super) fn set(&mut self, node: NodeId, level: u32) {
        self.0[node] = level;
    }

    /// Whether one of `values` is computed from a result of one of `nodes` in its own region.
    pub(crate) fn depends_on<'g>(&self, values: impl IntoIterator<Item = Value<'g>>, nodes: &[Node<'g>]) -> bool {
        let level = |node: Node<'_>| self.0.get(node.id()).copied().unwrap_or(u32::MAX);
        let targets = FxHashSet::from_iter(nodes.iter().map(|node| node.id()));
        let Some(lowest) = nodes.iter().copied().map(level).min() else { return false };
        let mut pending = Vec::from_iter(values.into_iter().filter_map(Value::producer));
        let mut seen = FxHashSet::default();
        while let Some(node) = pending.pop() {
            if targets.contains(&node.id()) {
                return true;
            }
            pending.extend(node.dependencies().filter(|&needed| level(needed) >= lowest && seen.insert(needed.id())));
        }
        false
    }

    /// Restores the order along new edges. Gives `None` if one closed a cycle, or if finding that out takes too long.
    pub(super) fn restore<'g>(&mut self, graph: &'g Graph, new_nodes: &[Node<'g>], edits: &[Edit]) -> Option<()> {
        let operands_of = |node: Node<'g>| node.operands().flatten().map(move |value| (node, value));
        let mut uses: Vec<_> = new_nodes.iter().copied().flat_map(operands_of).collect();
        let mut rewired = FxHashSet::default();
        for edit in edits {
            if let &Edit::Rewired { node, new: Some(new), .. } = edit {
                uses.extend(graph.node(node).ok().zip(graph.value(new).ok()));
                rewired.insert(node);
            }
        }
        let in_one_region = |(user, value): (Node<'g>, Value<'g>)| value.producer().zip(value.region().enclosing(user));
        let edges: Vec<(Node<'g>, Node<'g>)> = uses.into_iter().filter_map(in_one_region).collect();
        let mut steps = 0..STEPS_A_NODE * (graph.node_count() + edges.len());
        let levels = &mut self.0;
        // A replacement starts on the level of what it replaces, or a long run of them would all share one.
        for edit in edits {
            if let &Edit::Rewired { old: Some(old), new: Some(new), .. } = edit
                && let [Some(old), Some(new)] = [old, new].map(|value| graph.value(value).ok()?.producer())
                && new_nodes.first().is_some_and(|first| first.id() <= new.id())
                && old.region().id() == new.region().id()
            {
                levels[new.id()] = levels[old.id()];
            }
        }
        for &(producer, user) in &edges {
            let (level, mut pending) = (levels[producer.id()], vec![user]);
            while let Some(node) = pending.pop() {
                steps.next()?;
                if levels[node.id()] < level {
                    levels[node.id()] = level;
                    let users = node.results().flat_map(Value::uses);
                    pending.extend(users.filter_map(|used| node.region().enclosing(used.node())));
                }
            }
        }
        // Levels never fall along an edge, so a cycle stays on one level. New nodes alone cannot close one.
        for (producer, user) in edges {
            let may_close_cycle = rewired.contains(&user.id()) || user.regions().len() > 0;
            let (mut pending, mut seen) = (Vec::from_iter(may_close_cycle.then_some(producer)), FxHashSet::default());
            while let Some(node) = pending.pop() {
                steps.next().filter(|_| node.id() != user.id())?;
                if levels[node.id()] == levels[user.id()] && seen.insert(node.id()) {
                    pending.extend(node.dependencies());
                }
            }
        }
        Some(())
    }
}
