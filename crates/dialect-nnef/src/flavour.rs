//! Tells a standard document from one that is written for tract.
//!
//! tract differs from the standard in two ways. It accepts more: it has no static types, and turns literals into
//! tensors and tensors into attributes as needed. And it gives a few things that the standard defines another meaning.
//! A guess may decide the first, but only a document that names tract gets the second.

use ir_core::{AttrKind, Graph, OpDecl};

use crate::ast::{Assignment, Document, ExprKind};
use crate::{Tract, tract};

/// What the names of tract's extensions and operations start with.
pub(crate) const TRACT_PREFIX: &str = "tract_";

/// tract signs what it writes with this fragment, even if it needs no extension.
pub(crate) const TRACT_SIGNATURE: &str = "tract_core_properties";

/// The attribute of a `slice`, `deconv` or `softmax` that is to be read as tract reads it.
pub(crate) const AS_TRACT: &str = "as_tract";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flavour {
    Standard,
    /// Accepts what tract accepts, but whatever the standard defines has the standard's meaning.
    Lenient,
    Tract,
}

impl Flavour {
    /// What the text before the graph's body shows. If nothing, the document is standard for as long as it [is flat].
    ///
    /// [is flat]: is_flat
    pub(crate) fn announced_by(head: &Document<'_>) -> Option<Self> {
        let has_extension = |prefix| head.extensions.iter().any(|extension| extension.name.node.starts_with(prefix));
        let is_signed = head.fragments.iter().any(|fragment| fragment.declaration.name.node == TRACT_SIGNATURE);
        if is_signed || has_extension(TRACT_PREFIX) {
            Some(Self::Tract)
        } else if has_extension("KHR_") {
            Some(Self::Standard)
        } else {
            (!head.fragments.is_empty()).then_some(Self::Lenient)
        }
    }

    pub(crate) fn is_lenient(self) -> bool {
        self != Self::Standard
    }
}

/// Whether the rules accept in this graph what only tract does. The reader says so by adding the `tract_core` dialect.
pub(crate) fn is_lenient(graph: &Graph) -> bool {
    graph.dialects().any(|(name, _)| name == Tract::Core.dialect_name())
}

/// Declares [`AS_TRACT`].
pub(crate) fn with_tracts_reading(decl: OpDecl) -> OpDecl {
    decl.attr_or(AS_TRACT, AttrKind::Bool, false)
}

/// Whether the standard allows a statement of this form without any extension.
pub(crate) fn is_flat(assignment: &Assignment<'_>) -> bool {
    let ExprKind::Call(call) = &assignment.value.node else { return assignment.value.node == ExprKind::Invalid };
    let name = call.name.node.as_ref();
    // A name in the shape of an input can only be one of tract's symbols.
    let is_input = name == "external";
    call.arguments.iter().all(|argument| argument.value.node.is_plain(|_| !is_input)) && !tract::has_operation(name)
}
