//! How a graph records the [flavour](crate::flavour) of its document, for the shape rules and the writer.

use ir_core::{AttrKind, Graph, OpDecl};
use shape_infer::NodeContext;

use crate::dialect::Tract;

/// The attribute of a `slice`, `deconv` or `softmax` that is to be read as tract reads it.
pub(crate) const AS_TRACT: &str = "as_tract";

pub(crate) fn declare_as_tract(decl: OpDecl) -> OpDecl {
    decl.attr_or(AS_TRACT, AttrKind::Bool, false)
}

/// Whether the rules accept in this graph what only tract does. The reader says so by adding the `tract_core` dialect.
pub(crate) fn is_lenient_graph(graph: &Graph) -> bool {
    graph.dialects().any(|(name, _)| name == Tract::Core.dialect_name())
}

/// Whether the node is in a [lenient graph](is_lenient_graph).
pub(crate) fn is_lenient(cx: &NodeContext<'_>) -> bool {
    is_lenient_graph(cx.node().graph())
}

/// Whether the node has tract's meaning, where that is not the standard's.
pub(crate) fn has_tract_meaning(cx: &NodeContext<'_>) -> bool {
    cx.attr(AS_TRACT) == Ok(true)
}
