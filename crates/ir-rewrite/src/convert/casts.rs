//! Keeps track of the casts that a conversion adds, and removes those that are not at its border.

use ir_core::{Graph, Node, NodeId, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};
use shape_infer::{FoldBudget, ShapeRule};

use super::types::PatchCasts;
use crate::stage::Staged;
use crate::{Patch, RewriteError, Rewriter};

const CANCEL_CASTS: &str = "cancel-casts";

/// A cast is one node or a chain of them. It is kept as its result and its first node, and not as its operand, since a
/// later step may replace that.
#[derive(Default)]
pub(super) struct Casts {
    nodes: FxHashSet<NodeId>,
    /// The casts to a new type.
    inward: Vec<(ValueId, NodeId)>,
    /// The casts back to an old type.
    outward: FxHashMap<ValueId, NodeId>,
}

impl Casts {
    /// Whether a node is part of a cast.
    pub(super) fn contains(&self, node: NodeId) -> bool {
        self.nodes.contains(&node)
    }

    /// Notes the casts of a staged patch. If it is discarded, their ids go stale and do no harm.
    pub(super) fn add(&mut self, graph: &Graph, staged: &Staged, casts: &PatchCasts) {
        let mut locate = |&(result, operand): &(ValueId, ValueId)| {
            let (result, operand) = (staged.copier.get(result)?, staged.copier.get(operand)?);
            let chain = nodes_between(graph.value(result).ok()?, operand);
            self.nodes.extend(&chain);
            Some((result, *chain.last()?))
        };
        self.inward.extend(casts.inward.iter().filter_map(&mut locate));
        self.outward.extend(casts.outward.iter().filter_map(&mut locate));
    }

    /// Removes each cast to a new type that undoes a cast back, repeats another, or is of a constant.
    pub(super) fn cancel(&self, rewriter: &mut Rewriter<'_>) -> Result<(), RewriteError> {
        let mut budget = FoldBudget::default();
        // For a value of an old type, the one that already holds it in the new type.
        let mut converted: FxHashMap<ValueId, ValueId> = FxHashMap::default();
        for &(result, first) in &self.inward {
            let graph = &*rewriter.graph;
            let source_of = |first: NodeId| graph.node(first).ok()?.operand(0);
            let (Ok(result), Some(source)) = (graph.value(result), source_of(first)) else { continue };
            let before_cast_back = self.outward.get(&source.id()).and_then(|&first| source_of(first));
            let earlier = converted.get(&source.id()).and_then(|&earlier| graph.value(earlier).ok());
            let earlier = earlier.filter(|earlier| earlier.region().id() == result.region().id());
            let patch = match before_cast_back.or(earlier) {
                Some(equal) => Some(forwarding(graph, result.id(), equal.id())),
                None => folding(result, source, rewriter.rules, &mut budget),
            };
            let (source, result) = (source.id(), result.id());
            let replacement = patch.map(|patch| try_to_commit(rewriter, &patch)).transpose()?.flatten();
            converted.insert(source, replacement.unwrap_or(result));
        }
        Ok(())
    }
}

/// The nodes of one cast, from the one that gives `result` back to the one that reads `operand`.
fn nodes_between(result: Value<'_>, operand: ValueId) -> Vec<NodeId> {
    let values = std::iter::successors(Some(result), |value| value.producer()?.operand(0));
    values.take_while(|value| value.id() != operand).filter_map(Value::producer).map(Node::id).collect()
}

/// The patch that replaces the result of a cast by a value that the graph has.
fn forwarding(graph: &Graph, result: ValueId, equal: ValueId) -> Patch {
    let mut patch = Patch::new(CANCEL_CASTS, graph);
    let link = patch.link(equal);
    patch.replace(result, link);
    patch
}

/// The patch that replaces the result of a cast by a constant, if the cast is one node and `source` a constant.
fn folding(result: Value<'_>, source: Value<'_>, rules: &dyn ShapeRule, budget: &mut FoldBudget) -> Option<Patch> {
    let cast = result.producer().filter(|cast| cast.operand(0).map(Value::id) == Some(source.id()))?;
    let tensor = shape_infer::fold(rules, cast, &[Some(source.as_constant()?)], budget)?.pop()?;
    let mut patch = Patch::new(CANCEL_CASTS, cast.graph());
    let constant = patch.constant_beside(source.producer()?.op().dialect(), tensor).ok()?.value().ok()?;
    patch.replace(result, constant);
    Some(patch)
}

/// Gives the value that took the cast's place. A refusal is no error, as the graph is right with the cast too.
fn try_to_commit(rewriter: &mut Rewriter<'_>, patch: &Patch) -> Result<Option<ValueId>, RewriteError> {
    rewriter.refresh();
    let Ok(staged) = rewriter.stage(patch) else { return Ok(None) };
    let replacement = staged.pairs.first().map(|&(_, new)| new);
    rewriter.commit_staged(&[staged], Vec::new()).map(|_| replacement)
}
