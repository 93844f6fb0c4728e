//! Tries a replacement against the shapes as they are, and takes everything back.
//!
//! This costs a visit for each new node, where an update would, if one had side effects, cost a full run.

use ir_core::internal::verify_node;
use ir_core::{Diagnostic, Graph, Node, NodeId, RegionId, Symbol, Type, Value, ValueId};
use rustc_hash::FxHashSet;

use super::{Dispatch, Engine, Mark};
use crate::{ShapeRule, SuspendedShapes};

/// Why one value cannot take another's place.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Objection {
    /// A new node is malformed, or cannot run.
    Invalid(Box<Diagnostic>),
    /// No value has both the old type and the new.
    Differs(Type, Type),
    /// The new nodes run, and have the old type, only if something holds that is not known to.
    Restricts,
}

impl SuspendedShapes {
    /// Checks that the second of each pair can stand for the first.
    ///
    /// `added` are new nodes that nothing else reads, each after its operands; the shapes must be
    /// current for those operands. `matched` are the old nodes that they stand for, each before its operands.
    pub fn try_out(
        &mut self,
        graph: &Graph,
        rules: &dyn ShapeRule,
        matched: &[NodeId],
        added: &[NodeId],
        pairs: &[(ValueId, ValueId)],
    ) -> Result<(), Objection> {
        self.0.reopen(graph);
        let dispatch = Dispatch::new(graph, rules);
        let mut engine = Engine { graph, rules: &dispatch, state: &mut self.0 };
        let nodes = |ids: &[NodeId]| ids.iter().filter_map(|&id| graph.node(id).ok()).collect::<Vec<_>>();
        let (matched, added, start) = (nodes(matched), nodes(added), engine.mark());
        let attempted = engine.state.attempts.asked.len();
        engine.renew_budget();
        // What was learned inside a region was undone on leaving it, so the old nodes say it again.
        for &node in matched.iter().rev() {
            if node.region().id() != RegionId::MAIN && node.region_count() == 0 {
                engine.restate(node);
            }
        }
        let verdict = engine.judge(&added, pairs);
        engine.roll_back(start);
        engine.state.attempts.asked.truncate(attempted);
        for &node in &added {
            engine.forget_regions(node);
            engine.forget_node(node);
        }
        verdict
    }
}

impl<'a> Engine<'a> {
    /// Visits a node for what it requires, and leaves what was said of it alone.
    fn restate(&mut self, node: Node<'a>) {
        let (progress, said) =
            (self.state.findings.progress[node.id()], self.state.findings.of_nodes.remove(&node.id()));
        // The visit does not record a change of status, so the results go on the trail first.
        for result in node.results() {
            self.state.facts.change(result.id(), self.state.budget.visits as u32);
        }
        let start = self.mark();
        self.visit(node, start);
        self.state.findings.progress[node.id()] = progress;
        self.state.findings.of_nodes.remove(&node.id());
        self.state.findings.of_nodes.extend(said.map(|said| (node.id(), said)));
    }

    fn judge(&mut self, added: &[Node<'a>], pairs: &[(ValueId, ValueId)]) -> Result<(), Objection> {
        let mark = self.mark();
        for &node in added {
            let mut faults = Vec::new();
            std::iter::once(node).chain(node.descendants()).for_each(|node| verify_node(node, &mut faults));
            if let Some(fault) = faults.first() {
                return Err(Objection::Invalid(Box::new(fault.diagnostic(self.graph))));
            }
            let start = self.mark();
            self.visit(node, start);
            let has_failed = |node: &Node<'_>| self.state.findings.has_failed(node.id());
            if let Some(failed) = std::iter::once(node).chain(node.descendants()).find(has_failed) {
                let said = self.state.findings.of_nodes.remove(&failed.id()).and_then(|mut said| said.pop());
                return Err(Objection::Invalid(Box::new(said.unwrap_or_else(|| Diagnostic::error("it cannot run")))));
            }
        }
        for &(old, new) in pairs {
            let definer =
                |value| self.graph.value(value).ok().and_then(|it| it.producer().or(it.region().terminator()));
            let Some(root) = definer(old).or_else(|| definer(new)) else { continue };
            let [old, new] = [old, new].map(|value| self.state.facts[value].fact.ty.clone());
            if old != new && self.meet(&old, &new, Some(root.id())).is_err() {
                return Err(Objection::Differs(old, new));
            }
        }
        let own = added.iter().flat_map(|node| node.results()).map(Value::id).chain(pairs.iter().map(|pair| pair.0));
        let may_restrict = self.is_exhausted() || self.has_demanded_since(mark, &own.collect());
        if may_restrict { Err(Objection::Restricts) } else { Ok(()) }
    }

    /// Whether anything was learned since `mark` that is not about the `own` values.
    fn has_demanded_since(&self, mark: Mark, own: &FxHashSet<ValueId>) -> bool {
        let is_own = |symbol: &Symbol| symbol.value().is_some_and(|value| own.contains(&value));
        self.state.solver.records_since(mark.solver).any(|record| !record.constraint.symbols().iter().any(is_own))
            || self.state.facts.refined_by_users_since(mark.facts).any(|value| !own.contains(&value))
    }
}
