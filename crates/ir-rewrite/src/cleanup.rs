//! Finds what a graph can do without: nodes that nothing needs, and nodes that repeat another.

use ir_core::{Attribute, Graph, GraphError, Node, NodeId, OpId, Region, RegionId, Role, Value, ValueId};
use rustc_hash::FxHashMap;

use crate::bindings::settings;

fn is_dead(node: Node<'_>) -> bool {
    node.results().all(|result| result.uses().next().is_none())
        && node.op().decl().is_pure()
        && node.descendants().all(|inner| inner.role() == Role::Yield || inner.op().decl().is_pure())
}

/// What erasing nodes left behind.
#[derive(Default)]
pub(crate) struct Erased {
    /// How many nodes went because they were dead.
    pub dead: usize,
    /// The values that lost a user. Some are gone themselves.
    pub released: Vec<ValueId>,
}

impl Erased {
    /// Erases `doomed`, the dead ones among `suspects`, and every node that is dead without them.
    pub(crate) fn erase(graph: &mut Graph, doomed: &[NodeId], mut suspects: Vec<NodeId>) -> Result<Self, GraphError> {
        let mut erased = Self::default();
        for &node in doomed {
            erased.erase_one(graph, node, &mut suspects)?;
        }
        while let Some(node) = suspects.pop() {
            if graph.node(node).is_ok_and(is_dead) {
                erased.dead += 1;
                erased.erase_one(graph, node, &mut suspects)?;
            }
        }
        Ok(erased)
    }

    fn erase_one(&mut self, graph: &mut Graph, id: NodeId, suspects: &mut Vec<NodeId>) -> Result<(), GraphError> {
        // It may have gone with the node whose region held it.
        let Ok(node) = graph.node(id) else { return Ok(()) };
        for operand in std::iter::once(node).chain(node.descendants()).flat_map(Node::operands).flatten() {
            self.released.push(operand.id());
            suspects.extend(operand.producer().map(Node::id));
        }
        graph.erase(id)
    }
}

/// All that decides the results of a pure node without regions.
#[derive(PartialEq, Eq, Hash)]
struct Expression<'g> {
    op: OpId,
    operands: Vec<Option<ValueId>>,
    attrs: Vec<(&'g str, &'g Attribute)>,
    results: usize,
}

/// Each node that repeats another of its own region or one around it, with that other.
pub(crate) fn duplicates(graph: &Graph) -> Vec<(Node<'_>, Node<'_>)> {
    let mut firsts: FxHashMap<RegionId, FxHashMap<Expression<'_>, Node<'_>>> = FxHashMap::default();
    let (mut pairs, mut merged) = (Vec::new(), FxHashMap::default());
    let mut regions: Vec<Region<'_>> =
        graph.functions().map(|function| function.body()).chain([graph.main()]).collect();
    while let Some(region) = regions.pop() {
        for node in region.schedule().into_iter().filter_map(|id| graph.node(id).ok()) {
            regions.extend(node.regions());
            if !node.op().decl().is_pure() || node.regions().len() > 0 {
                continue;
            }
            let survivor = |value: Value<'_>| merged.get(&value.id()).copied().unwrap_or(value.id());
            let mut operands: Vec<_> = node.operands().map(|operand| operand.map(survivor)).collect();
            if node.op().decl().is_commutative() {
                operands.sort();
            }
            let key = Expression { op: node.op().id(), operands, attrs: settings(node), results: node.results().len() };
            match region.ancestors().find_map(|scope| firsts.get(&scope.id())?.get(&key)) {
                Some(&first) => {
                    merged.extend(node.results().map(Value::id).zip(first.results().map(Value::id)));
                    pairs.push((node, first));
                }
                None => _ = firsts.entry(region.id()).or_default().insert(key, node),
            }
        }
    }
    pairs
}
