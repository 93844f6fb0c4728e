//! What the writer refuses.

use ir_core::{Constraint, Dim, Node};

/// Why a graph has no NNEF form.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PrintError {
    /// The node described is of another dialect, or does not fit its declaration.
    #[error("NNEF cannot express {0}")]
    Node(String),
    /// The graph needs tract's extensions, under which the standard node described would mean something else.
    #[error("the graph needs tract's flavour of NNEF, which reads {0} otherwise")]
    Flavour(String),
    /// The input of this name is no tensor of known element type and rank.
    #[error("NNEF needs the element type and the shape of the input `{0}`")]
    Input(String),
    /// The size is unknown, or uses more than `+`, `-`, `*`, `/`, `min` and `max`.
    #[error("NNEF cannot express the size {0}")]
    Size(Dim),
    /// A precondition of the graph is no single comparison.
    #[error("NNEF cannot express the precondition {0}")]
    Precondition(Constraint),
    /// The tensor of this name has a scale in `graph.quant`, which the document would not have beside it.
    #[error(
        "`{0}` is quantized, so the model can only be written as the `graph.nnef` of a folder, with its `graph.quant`"
    )]
    Quantized(String),
    /// The file for the variable with this label cannot be made, for this reason.
    #[error("cannot write the weights `{0}`: {1}")]
    Weights(String, String),
}

pub(super) type Written<T> = Result<T, PrintError>;

pub(super) fn inexpressible(node: Node<'_>) -> PrintError {
    PrintError::Node(node.to_string())
}
