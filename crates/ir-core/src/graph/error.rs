//! The errors of building, editing and copying a graph.

#[cfg(doc)]
use super::Graph;
use super::{NodeId, RegionId, ValueId};
use crate::Type;

/// Why a graph refused a request. It is unchanged.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GraphError {
    /// The node was erased, or belongs to another graph. Only a debug build is sure to catch the second.
    #[error("node {0} is not in the graph")]
    StaleNode(NodeId),
    /// The value's definition was erased, or it belongs to another graph, as for a node.
    #[error("value {0} is not in the graph")]
    StaleValue(ValueId),
    /// The region's node was erased, or it belongs to another graph, as for a node.
    #[error("region {0} is not in the graph")]
    StaleRegion(RegionId),
    /// A dialect, operation or call site belongs to another graph.
    #[error("the id belongs to another graph")]
    ForeignId,
    /// The dialect does not declare the operation.
    #[error("dialect `{dialect}` has no operation `{name}`{}", .closest.as_ref().map(|name| format!("; did you mean `{name}`?")).unwrap_or_default())]
    #[non_exhaustive]
    UnknownOperation {
        /// The dialect's name.
        dialect: String,
        /// The name asked for.
        name: String,
        /// A declared name that is close to it.
        closest: Option<String>,
    },
    /// The graph has the dialect in another version, in which its operations may mean something else.
    #[error("dialect `{dialect}` is at {} in this graph, not at {}", version(*.ours), version(*.theirs))]
    #[non_exhaustive]
    VersionClash {
        /// The dialect's name.
        dialect: String,
        /// The graph's version, or `None` for the newest.
        ours: Option<u32>,
        /// The version that was asked for.
        theirs: Option<u32>,
    },
    /// A copied node reads the value of this name, for which the copy has none.
    #[error("the copy has nothing in place of `{0}`")]
    NotCopied(String),
    /// The node has no operand or result at this index.
    #[error("there is no operand or result {0}")]
    NoSuchIndex(usize),
    /// A node cannot be erased while another reads its result.
    #[error("value {0} is still in use")]
    StillUsed(ValueId),
    /// The region already belongs to a node or function, or would contain itself.
    #[error("region {0} cannot be attached here")]
    RegionInUse(RegionId),
    /// The graph already has a function of this name.
    #[error("function `{0}` is defined twice")]
    DuplicateFunction(String),
    /// Pull, Push and yield nodes are made by [`Graph::input`], [`Graph::output`] and [`Graph::set_results`].
    #[error("pull, push and yield nodes are made by their own methods")]
    Structural,
    /// No dialect that was tried has an operation for a constant of this type.
    #[error("the dialect has no operation for a constant of type {0}")]
    NoConstant(Type),
    /// The main region has inputs and outputs in place of parameters and results.
    #[error("the main region takes inputs and outputs, not parameters and results")]
    MainRegion,
}

fn version(version: Option<u32>) -> String {
    version.map_or("its newest version".to_owned(), |number| format!("version {number}"))
}
