//! petgraph's visitor traits, so that its algorithms run on a [`Graph`] without a copy.
//!
//! The nodes are those of every region. An edge leads from a value's producer to each operand that reads it.
//!
//! ```
//! let mut graph = ir_core::Graph::new();
//! let x = graph.input("x", ir_core::Type::Unknown);
//! let push = graph.output("y", x)?;
//! assert_eq!(petgraph::algo::toposort(&graph, None).map(|order| order[1]), Ok(push));
//! # Ok::<(), ir_core::GraphError>(())
//! ```

use petgraph::visit::{
    Data, EdgeRef, GraphBase, GraphProp, IntoEdgeReferences, IntoEdges, IntoEdgesDirected, IntoNeighbors,
    IntoNeighborsDirected, IntoNodeIdentifiers, IntoNodeReferences, NodeCount, NodeIndexable, VisitMap, Visitable,
};
use petgraph::{Directed, Direction};

use super::{Graph, Node, NodeId, Value, ValueId};

type Items<'g, T> = Box<dyn Iterator<Item = T> + 'g>;

/// An edge. Its id is the reading node with the operand's position, and its weight is the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    producer: NodeId,
    operand: (NodeId, usize),
    value: ValueId,
}

impl EdgeRef for Edge {
    type NodeId = NodeId;
    type EdgeId = (NodeId, usize);
    type Weight = ValueId;

    fn source(&self) -> NodeId {
        self.producer
    }

    fn target(&self) -> NodeId {
        self.operand.0
    }

    fn weight(&self) -> &ValueId {
        &self.value
    }

    fn id(&self) -> (NodeId, usize) {
        self.operand
    }
}

fn incoming(node: Node<'_>) -> impl Iterator<Item = Edge> {
    node.operands().enumerate().filter_map(move |(position, value)| {
        let value = value.filter(|value| !value.is_erased())?;
        Some(Edge { producer: value.producer()?.id(), operand: (node.id(), position), value: value.id() })
    })
}

fn outgoing(node: Node<'_>) -> impl Iterator<Item = Edge> {
    node.results().flat_map(move |value: Value<'_>| {
        value.uses().map(move |used| Edge {
            producer: node.id(),
            operand: (used.node().id(), used.position()),
            value: value.id(),
        })
    })
}

/// The nodes that a traversal has seen.
#[derive(Clone, Debug, Default)]
pub struct Visited(Vec<bool>);

impl VisitMap<NodeId> for Visited {
    fn visit(&mut self, node: NodeId) -> bool {
        self.0.get_mut(node.index()).is_some_and(|seen| !std::mem::replace(seen, true))
    }

    fn is_visited(&self, node: &NodeId) -> bool {
        self.0.get(node.index()) == Some(&true)
    }

    fn unvisit(&mut self, node: NodeId) -> bool {
        self.0.get_mut(node.index()).is_some_and(std::mem::take)
    }
}

impl GraphBase for Graph {
    type NodeId = NodeId;
    type EdgeId = (NodeId, usize);
}

impl GraphProp for Graph {
    type EdgeType = Directed;
}

impl Data for Graph {
    type NodeWeight = ();
    type EdgeWeight = ValueId;
}

impl Visitable for Graph {
    type Map = Visited;

    fn visit_map(&self) -> Visited {
        Visited(vec![false; self.node_bound()])
    }

    fn reset_map(&self, map: &mut Visited) {
        *map = self.visit_map();
    }
}

impl NodeCount for Graph {
    fn node_count(&self) -> usize {
        self.node_count()
    }
}

impl NodeIndexable for Graph {
    fn node_bound(&self) -> usize {
        self.node_bound()
    }

    fn to_index(&self, node: NodeId) -> usize {
        node.index()
    }

    fn from_index(&self, index: usize) -> NodeId {
        NodeId::new(index)
    }
}

impl<'g> IntoNodeIdentifiers for &'g Graph {
    type NodeIdentifiers = Items<'g, NodeId>;

    fn node_identifiers(self) -> Self::NodeIdentifiers {
        Box::new(self.nodes().map(Node::id))
    }
}

impl<'g> IntoNodeReferences for &'g Graph {
    type NodeRef = (NodeId, ());
    type NodeReferences = Items<'g, (NodeId, ())>;

    fn node_references(self) -> Self::NodeReferences {
        Box::new(self.nodes().map(|node| (node.id(), ())))
    }
}

impl<'g> IntoEdgeReferences for &'g Graph {
    type EdgeRef = Edge;
    type EdgeReferences = Items<'g, Edge>;

    fn edge_references(self) -> Self::EdgeReferences {
        Box::new(self.nodes().flat_map(incoming))
    }
}

impl<'g> IntoEdges for &'g Graph {
    type Edges = Items<'g, Edge>;

    fn edges(self, node: NodeId) -> Self::Edges {
        self.edges_directed(node, Direction::Outgoing)
    }
}

impl<'g> IntoEdgesDirected for &'g Graph {
    type EdgesDirected = Items<'g, Edge>;

    fn edges_directed(self, node: NodeId, direction: Direction) -> Self::EdgesDirected {
        let node = self.node(node).into_iter();
        match direction {
            Direction::Outgoing => Box::new(node.flat_map(outgoing)),
            Direction::Incoming => Box::new(node.flat_map(incoming)),
        }
    }
}

impl<'g> IntoNeighbors for &'g Graph {
    type Neighbors = Items<'g, NodeId>;

    fn neighbors(self, node: NodeId) -> Self::Neighbors {
        self.neighbors_directed(node, Direction::Outgoing)
    }
}

impl<'g> IntoNeighborsDirected for &'g Graph {
    type NeighborsDirected = Items<'g, NodeId>;

    fn neighbors_directed(self, node: NodeId, direction: Direction) -> Self::NeighborsDirected {
        let node = self.node(node).into_iter();
        match direction {
            Direction::Outgoing => Box::new(node.flat_map(outgoing).map(|edge| edge.target())),
            Direction::Incoming => Box::new(node.flat_map(incoming).map(|edge| edge.source())),
        }
    }
}
