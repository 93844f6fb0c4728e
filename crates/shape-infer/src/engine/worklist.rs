//! Decides which node to visit next, until a region is at its fixpoint.
//!
//! A region's nodes are visited once in dependency order. A fact may sharpen but never loosen, so
//! after that a node is queued again only when a value that it touches has changed.

use std::collections::VecDeque;

use ir_core::{Node, NodeId, Region, ValueId};

use super::{Engine, Mark, Progress, Slot, State};

impl<'a> Engine<'a> {
    /// Brings one region to its fixpoint.
    pub(super) fn run_region(&mut self, region: Region<'a>) {
        let start = self.mark();
        let mut queue = VecDeque::new();
        for (level, node) in (0..).zip(region.schedule().into_iter().filter_map(|id| self.graph.node(id).ok())) {
            self.state.levels[node.id().index()] = level;
            self.visit_and_wake(node, &mut queue);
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
            if swept_at == self.state.solver.epoch() || self.is_exhausted() {
                return;
            }
            // Symbols have no use lists, so what the solver learned is passed on by one sweep over the values.
            swept_at = self.state.solver.epoch();
            let mark = self.mark();
            let values = region.parameters().chain(region.nodes().flat_map(Node::results));
            let count = values.inspect(|&value| self.refresh(value)).count();
            self.charge_sweep(count);
            self.wake(region, mark, None, &mut queue);
            self.commit();
        }
    }

    #[inline]
    pub(super) fn visit_and_wake(&mut self, node: Node<'a>, queue: &mut VecDeque<NodeId>) {
        let is_first = self.state.progress[node.id().index()] == Progress::Unvisited;
        let (mark, number) = (self.mark(), self.state.visits as u32 + 1);
        self.visit(node, mark);
        // The users of a first visit's results are still to come, so most visits have nobody to wake.
        let is_own = |(value, _): &(ValueId, Slot)| node.results().any(|result| result.id() == *value);
        let changes = &self.state.trail[mark.trail..];
        if !(is_first && node.results().len() <= 2 && changes.iter().all(is_own)) {
            self.wake(node.region(), mark, Some((node.id(), is_first)), queue);
        }
        if !self.state.solver.is_in_region() && self.has_side_effects(node, mark) {
            self.state.side_effects.entry(node.id()).or_insert(number);
        }
        self.commit();
    }

    /// Whether the visit since `mark` changed more than the node's own results.
    #[inline]
    pub(super) fn has_side_effects(&self, node: Node<'_>, mark: Mark) -> bool {
        let was_refined = |(value, old): &(ValueId, Slot)| {
            let slot = &self.state.slots[value.index()];
            slot.is_refined_by_user && slot.fact != old.fact
        };
        self.state.solver.has_learned_since(mark.solver)
            || self.state.progress[node.id().index()] == Progress::Failed
            || self.state.trail[mark.trail..].iter().any(was_refined)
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
}
