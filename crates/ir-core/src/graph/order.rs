//! Orders the nodes of a region by their dependencies, and finds the cycles that prevent it.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;

use super::{Node, NodeId, Region, Value};

impl<'g> Node<'g> {
    /// The nodes of the same region that must run first: those whose results this node or its regions read.
    /// A node is listed once for each use.
    pub fn dependencies(self) -> impl Iterator<Item = Node<'g>> {
        let readers = std::iter::once(self).chain(self.descendants());
        let producers = readers.flat_map(|node| node.operands().flatten()).filter_map(Value::producer);
        producers.filter(move |producer| producer.data.region == self.data.region && !producer.data.is_erased)
    }
}

impl<'g> Region<'g> {
    /// The nodes, each after its [dependencies](Node::dependencies) and otherwise oldest first. A cycle is cut somewhere.
    pub fn schedule(self) -> Vec<NodeId> {
        if self.graph.is_in_order {
            let mut order = self.data().nodes.clone();
            if self.graph.live_nodes < self.graph.nodes.len() {
                order.retain(|id| !self.graph.nodes[id.index()].is_erased);
            }
            return order;
        }
        let needs = self.dependency_graph();
        let mut search = DfsPostOrder::empty(&needs);
        let mut order = Vec::with_capacity(needs.node_count());
        for root in needs.node_indices() {
            search.move_to(root);
            order.extend(std::iter::from_fn(|| search.next(&needs)).map(|index| needs[index]));
        }
        order
    }

    /// Each set of nodes that depend on one another, sorted.
    pub(crate) fn cycles(self) -> Vec<Vec<NodeId>> {
        if self.graph.is_in_order {
            return Vec::new();
        }
        let needs = self.dependency_graph();
        let mut components = kosaraju_scc(&needs);
        components.retain(|nodes| nodes.len() > 1 || needs.contains_edge(nodes[0], nodes[0]));
        components.iter_mut().for_each(|nodes| nodes.sort());
        components.into_iter().map(|nodes| nodes.into_iter().map(|index| needs[index]).collect()).collect()
    }

    /// The region's nodes, with an edge from each to its dependencies.
    fn dependency_graph(self) -> DiGraph<NodeId, ()> {
        let ids: Vec<NodeId> = self.nodes().map(Node::id).collect();
        let mut needs = DiGraph::with_capacity(ids.len(), ids.len());
        ids.iter().for_each(|&id| _ = needs.add_node(id));
        for (from, node) in self.nodes().enumerate() {
            for to in node.dependencies().filter_map(|needed| ids.binary_search(&needed.id).ok()) {
                needs.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
            }
        }
        needs
    }
}
