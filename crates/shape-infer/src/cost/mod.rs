//! What a graph costs to run: multiply-adds, bytes and peak memory, as formulas of its symbols.
//!
//! A node's multiply-adds are its dialect's business, in [`ShapeRule::cost`]. Bytes follow from the types alone.
//! Whatever cannot be counted is left out of the totals and listed.

mod bytes;
mod context;
mod liveness;
mod macs;
mod peak;
mod polynomial;
mod products;
mod total;

use std::fmt;

pub use bytes::byte_size;
pub use context::CostContext;
use ir_core::{Dim, NodeId, ValueId};
pub use liveness::Liveness;
pub use peak::PeakCandidate;
use polynomial::Polynomials;
use rustc_hash::FxHashMap;
pub use total::Total;

use crate::{ShapeRule, Shapes};

/// Why a node's multiply-adds are not counted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Uncounted {
    /// Its rule gives no cost.
    NoRule,
    /// A size that the cost needs is not known.
    OpenShape,
    /// It repeats a region an unknown number of times.
    UnknownTrips {
        /// The multiply-adds of one trip.
        each: Dim,
    },
    /// It calls a function from within that function.
    Recursion,
    /// The count overflows, or is past a limit.
    TooLarge,
}

impl fmt::Display for Uncounted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoRule => "no cost rule",
            Self::OpenShape => "open shapes",
            Self::UnknownTrips { .. } => "unknown trip count",
            Self::Recursion => "recursive call",
            Self::TooLarge => "too large to count",
        })
    }
}

/// One node's share of the totals. What is not counted is [`Dim::unknown`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NodeCost {
    /// The node.
    pub node: NodeId,
    /// Its multiply-adds, over all the times that it runs.
    pub macs: Dim,
    /// The bytes of the weights that it is the first to read.
    pub weight_bytes: Dim,
    /// The bytes of its results, in one run.
    pub activation_bytes: Dim,
}

/// The counted costs of several nodes, added up.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Totals {
    /// The number of nodes.
    pub nodes: usize,
    /// The multiply-adds of products and convolutions. Biases are not counted.
    pub macs: Total,
    /// The bytes of constants, and of the defaults of inputs.
    pub weight_bytes: Total,
    /// The bytes of all other inputs and results.
    pub activation_bytes: Total,
}

impl Totals {
    /// Adds up these nodes.
    pub fn of<'c>(nodes: impl Iterator<Item = &'c NodeCost> + Clone) -> Self {
        let sum = |part: fn(&NodeCost) -> &Dim| Total::of(nodes.clone().map(part).filter(|size| !size.is_unknown()));
        Self {
            nodes: nodes.clone().count(),
            macs: sum(|node| &node.macs),
            weight_bytes: sum(|node| &node.weight_bytes),
            activation_bytes: sum(|node| &node.activation_bytes),
        }
    }
}

/// What a graph costs. It holds under the [assumptions](Shapes::assumptions) of its shapes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Costs {
    /// The sums over all nodes.
    pub total: Totals,
    /// The sums for each operation, by its full name, in the order of first use.
    pub operators: Vec<(String, Totals)>,
    /// Each input and operation that can run, oldest first. A weight is listed only if nothing reads it.
    pub nodes: Vec<NodeCost>,
    /// The nodes whose multiply-adds are missing from the totals.
    pub uncounted: Vec<(NodeId, Uncounted)>,
    /// The nodes that are counted at their most, such as a branch whose condition is not known.
    pub upper_bounds: Vec<NodeId>,
    /// The values whose bytes are missing from the totals and the peak.
    pub unsized_values: Vec<ValueId>,
    /// When each activation is alive.
    pub liveness: Liveness,
    /// The most bytes of activations alive at once is the greatest of these. None is provably below an earlier one.
    ///
    /// It is empty if the formulas are too many or too large to follow.
    pub peak: Vec<PeakCandidate>,
}

impl Costs {
    /// The peak as a number, which it is once all sizes are fixed.
    pub fn peak_bytes(&self) -> Option<i64> {
        let [only] = &self.peak[..] else { return None };
        only.bytes.as_constant()
    }
}

impl Shapes<'_> {
    /// What the graph costs to run, by the [costs](ShapeRule::cost) that `rules` give.
    ///
    /// ```
    /// use ir_core::{Graph, OpDecl};
    /// use shape_infer::{RuleTable, infer};
    ///
    /// let square = OpDecl::new("matrix_square").operands(1);
    /// let mine = RuleTable::new("mine").op(square, |cx| cx.same_type(0, 0));
    /// let mine = mine.costing("matrix_square", |cx| cx.matmul(false));
    /// let mut graph = Graph::new();
    /// let x = graph.input("x", "f32[n, n]".parse()?);
    /// graph.op(&mine, "matrix_square", [x]).value()?;
    ///
    /// let costs = infer(&graph, &mine).costs(&mine);
    /// assert_eq!(costs.total.macs.evaluate(|_| Some(10)), Some(1000));
    /// assert_eq!(costs.peak[0].bytes.evaluate(|_| Some(10)), Some(800));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn costs(&self, rules: &dyn ShapeRule) -> Costs {
        let mut polynomials = Polynomials::new(self);
        let counted = macs::count(self, rules, &mut polynomials);
        let liveness = Liveness::new(self, &counted.views);
        let sizes = bytes::Sizes::new(self, &liveness, &counted.views);
        let peak = peak::candidates(&liveness, &sizes, &mut polynomials).unwrap_or_default();
        let nodes = sizes.by_node(self, &counted.macs);
        Costs {
            total: Totals::of(nodes.iter()),
            operators: self.by_operator(&nodes),
            nodes,
            uncounted: counted.uncounted.into_iter().collect(),
            upper_bounds: counted.upper_bounds.into_iter().collect(),
            unsized_values: sizes.unsized_values,
            liveness,
            peak,
        }
    }

    fn by_operator(&self, nodes: &[NodeCost]) -> Vec<(String, Totals)> {
        let (mut groups, mut places) = (Vec::<(String, Vec<&NodeCost>)>::new(), FxHashMap::default());
        for cost in nodes {
            let Ok(op) = self.graph().node(cost.node).map(|node| node.op()) else { continue };
            let place = *places.entry(op.id()).or_insert_with(|| {
                groups.push((op.to_string(), Vec::new()));
                groups.len() - 1
            });
            groups[place].1.push(cost);
        }
        groups.into_iter().map(|(name, nodes)| (name, Totals::of(nodes.iter().copied()))).collect()
    }

    /// Whether a run can reach the node. Inference marks values, so a node without results is taken to be reached.
    fn can_run(&self, node: ir_core::Node<'_>) -> bool {
        node.result(0).is_none_or(|result| self.status(result.id()) != crate::Status::Unreachable)
    }

    /// Whether a size can be part of a total. One that is open inside a region may differ from trip to trip.
    fn is_countable(&self, size: &Dim) -> bool {
        !size.is_unknown() && (!size.has_fresh_symbol() || !self.readable(size).is_unknown())
    }
}
