//! Tells a standard document from one that is written for tract.
//!
//! tract differs from the standard in two ways. It accepts more: it has no static types, and turns literals into
//! tensors and tensors into attributes as needed. And it gives a few things that the standard defines another meaning.
//! Any document that the standard cannot read gets the first, but only one that names tract gets the second.

use crate::ast::{Assignment, Document, ExprKind};
use crate::catalog::Catalog;
use crate::dialect::{TRACT_PREFIX, TRACT_SIGNATURE};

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

/// Whether the standard allows a statement of this form without any extension.
pub(crate) fn is_flat(assignment: &Assignment<'_>) -> bool {
    let ExprKind::Call(call) = &assignment.value.node else { return assignment.value.node == ExprKind::Invalid };
    let name = call.name.node.as_ref();
    // A name in the shape of an input can only be one of tract's symbols.
    let is_input = name == "external";
    call.arguments.iter().all(|argument| argument.value.node.is_plain(|_| !is_input)) && !is_tract_operation(name)
}

/// Whether a document that calls this operation needs tract.
#[inline]
fn is_tract_operation(name: &str) -> bool {
    /// The names that tract adds to the standard's without its prefix.
    const UNPREFIXED: [&str; 2] = ["recip", "square"];
    // The first test spares a standard name the lookups.
    (name.starts_with(TRACT_PREFIX) || UNPREFIXED.contains(&name))
        && Catalog::all().any(|catalog| catalog.find(name).is_some())
}
