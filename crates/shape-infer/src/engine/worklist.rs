//! Decides which node to visit next, until a region is at its fixpoint.
//!
//! A region's nodes are visited once in dependency order. A fact may sharpen but never loosen, so
//! after that a node is queued again only when a value that it touches has changed.

use std::collections::VecDeque;

use ir_core::{Node, NodeId, Region};

use super::{Engine, Mark, Progress, State};

impl<'a> Engine<'a> {
    /// Brings one region to its fixpoint.
    pub(super) fn run_region(&mut self, region: Region<'a>) {
        let start = self.mark();
        let mut queue = VecDeque::new();
        for (level, node) in (0..).zip(region.scheduled()) {
            self.state.history.levels.set(node.id(), level);
            self.visit_and_wake(node, &mut queue);
            if self.state.findings.is_aborted {
                return;
            }
        }
        self.drain(region, start, queue);
    }

    /// Brings a region back to its fixpoint after the changes since `mark`.
    pub(super) fn settle_region(&mut self, region: Region<'a>, mark: Mark) {
        let mut queue = VecDeque::new();
        self.wake(region, mark, None, &mut queue);
        self.drain(region, mark, queue);
    }

    pub(super) fn drain(&mut self, region: Region<'a>, start: Mark, mut queue: VecDeque<NodeId>) {
        let mut swept_at = start.epoch;
        loop {
            while let Some(Ok(node)) = queue.pop_front().map(|id| self.graph.node(id)) {
                self.visit_and_wake(node, &mut queue);
            }
            if swept_at == self.state.solver.epoch() || self.is_exhausted() || self.state.findings.is_aborted {
                return;
            }
            // Symbols have no use lists, so what the solver learned is passed on by one sweep over the values.
            swept_at = self.state.solver.epoch();
            let mark = self.mark();
            let mut count = region.parameters().len();
            region.parameters().for_each(|parameter| self.refresh(parameter));
            for node in region.nodes() {
                count += node.results().len();
                node.results().for_each(|result| self.refresh(result));
            }
            self.charge_sweep(count);
            self.wake(region, mark, None, &mut queue);
            self.commit();
        }
    }

    #[inline(never)]
    pub(super) fn visit_and_wake(&mut self, node: Node<'a>, queue: &mut VecDeque<NodeId>) {
        let is_first = self.state.findings.progress[node.id()] == Progress::Unvisited;
        let (mark, number) = (self.mark(), self.state.budget.visits as u32 + 1);
        self.visit(node, mark);
        // The users of a first visit's results are still to come, so most visits have nobody to wake.
        if !(is_first && self.state.facts.changed_since(mark.facts).all(|value| node.produces(value))) {
            self.wake(node.region(), mark, Some((node.id(), is_first)), queue);
        }
        if !self.state.solver.is_in_region() && self.has_side_effects(node, mark) {
            self.state.history.side_effects.entry(node.id()).or_insert(number);
        }
        self.commit();
    }

    /// Whether the visit since `mark` changed more than the node's own results.
    #[inline(always)]
    pub(super) fn has_side_effects(&self, node: Node<'_>, mark: Mark) -> bool {
        let State { solver, findings, history, facts, .. } = &*self.state;
        solver.has_learned_since(mark.solver)
            || findings.progress[node.id()] == Progress::Failed
            || (history.has_backward_flow && facts.refined_by_users_since(mark.facts).next().is_some())
    }

    /// Queues the visited nodes of `region` that touch a value changed since `mark`, except the one that changed it.
    #[inline(never)]
    fn wake(&mut self, region: Region<'a>, mark: Mark, cause: Option<(NodeId, bool)>, queue: &mut VecDeque<NodeId>) {
        let State { facts, findings, .. } = &mut *self.state;
        let changed = Vec::from_iter(facts.changed_since(mark.facts).filter_map(|value| self.graph.value(value).ok()));
        for value in changed {
            if value.producer().is_some_and(|producer| cause == Some((producer.id(), true))) {
                continue;
            }
            let slot = facts.untracked(value.id());
            slot.is_sharpened = true;
            // A fact that holds only what its producer computed has been put in simpler terms, which is no news to it.
            // It may have a warning to take back, though.
            let is_concerned = |it: &Node<'_>| it.region_count() > 0 || findings.of_nodes.contains_key(&it.id());
            let producer = value.producer().filter(|producer| slot.is_open || is_concerned(producer));
            let neighbours = value.uses().map(|used| used.node()).chain(producer);
            let neighbours = neighbours.filter_map(|node| region.enclosing(node)).map(Node::id);
            queue
                .extend(neighbours.filter(|&node| cause.is_none_or(|(cause, _)| cause != node) && findings.wake(node)));
        }
    }
}
