//! Tells a standard document from one that is written for tract.
//!
//! tract's language is looser than the standard's: it has no static types, and turns literals into tensors and
//! tensors into attributes as needed. To hold every document to that would let many real faults pass.

use ir_core::Graph;

use crate::ast::{Assignment, Document, ExprKind};
use crate::catalog::Catalog;
use crate::tract::CORE_NAME;

/// What the names of tract's extensions and operations start with.
pub(crate) const TRACT_PREFIX: &str = "tract_";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flavour {
    Standard,
    Tract,
}

impl Flavour {
    /// What the text before the graph's body shows. If nothing, the document is standard for as long as it [is flat].
    ///
    /// [is flat]: is_flat
    pub(crate) fn announced_by(head: &Document<'_>) -> Option<Self> {
        let has_extension = |prefix| head.extensions.iter().any(|extension| extension.name.node.starts_with(prefix));
        if has_extension(TRACT_PREFIX) {
            Some(Self::Tract)
        } else if has_extension("KHR_") {
            Some(Self::Standard)
        } else {
            (!head.fragments.is_empty()).then_some(Self::Tract)
        }
    }

    /// The reader marks a graph in tract's flavour by making the `tract_core` dialect known to it.
    pub(crate) fn of(graph: &Graph) -> Self {
        if graph.dialects().any(|(name, _)| name == CORE_NAME) { Self::Tract } else { Self::Standard }
    }
}

/// Whether the standard allows a statement of this form without any extension.
pub(crate) fn is_flat(assignment: &Assignment<'_>) -> bool {
    let ExprKind::Call(call) = &assignment.value.node else { return assignment.value.node == ExprKind::Invalid };
    let name = call.name.node.as_ref();
    // A name in the shape of an input can only be one of tract's symbols.
    let allow_name: fn(&str) -> bool = if name == "external" { |_| false } else { |_| true };
    call.arguments.iter().all(|argument| argument.value.node.is_plain(allow_name))
        && Catalog::all().position(|catalog| catalog.find(name).is_some()).is_none_or(|position| position == 0)
}
