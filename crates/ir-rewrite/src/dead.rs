//! Erases nodes, and then the pure ones that nothing needs without them.

use ir_core::{Graph, GraphError, Node, NodeId, Role, ValueId};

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
    /// Erases `removed`, the dead ones among `maybe_dead`, and every node that is dead without them.
    pub(crate) fn erase(
        graph: &mut Graph,
        mut removed: Vec<NodeId>,
        mut maybe_dead: Vec<NodeId>,
    ) -> Result<Self, GraphError> {
        let mut erased = Self::default();
        // One of them may read another, which must then wait.
        while !removed.is_empty() {
            let (count, mut waiting) = (removed.len(), Vec::new());
            for node in removed {
                match graph.node(node).map(|node| node.results().find(|result| result.uses().next().is_some())) {
                    Ok(Some(used)) => waiting.push((node, used.id())),
                    _ => erased.erase_one(graph, node, &mut maybe_dead)?,
                }
            }
            if waiting.len() == count {
                return Err(GraphError::StillUsed(waiting[0].1));
            }
            removed = waiting.into_iter().rev().map(|(node, _)| node).collect();
        }
        while let Some(node) = maybe_dead.pop() {
            if graph.node(node).is_ok_and(is_dead) {
                erased.dead += 1;
                erased.erase_one(graph, node, &mut maybe_dead)?;
            }
        }
        Ok(erased)
    }

    fn erase_one(&mut self, graph: &mut Graph, id: NodeId, maybe_dead: &mut Vec<NodeId>) -> Result<(), GraphError> {
        // It may have gone with the node whose region held it.
        let Ok(node) = graph.node(id) else { return Ok(()) };
        for operand in std::iter::once(node).chain(node.descendants()).flat_map(Node::operands).flatten() {
            self.released.push(operand.id());
            maybe_dead.extend(operand.producer().map(Node::id));
        }
        graph.erase(id)
    }
}
