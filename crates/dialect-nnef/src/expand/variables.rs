//! The rules for `variable` and `update` that reach beyond one node.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use ir_core::{Attribute, Span, ValueId};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::fault::{Fault, Outcome};
use crate::flavour::Flavour;

pub(super) struct Variables {
    /// tract's labels differ by case, and the standard's do not.
    ignores_case: bool,
    /// The shape of each label, which is in lower case if case is ignored.
    shapes: FxHashMap<Arc<str>, Attribute>,
    updated: FxHashSet<ValueId>,
}

impl Variables {
    /// Makes room for those of a graph of this many `statements`.
    pub(super) fn new(flavour: Flavour, statements: usize) -> Self {
        // About half of a network's statements are variables, but a huge document may have none.
        const MOST_RESERVED: usize = 4096;
        Self {
            ignores_case: !flavour.is_lenient(),
            shapes: FxHashMap::with_capacity_and_hasher(MOST_RESERVED.min(statements / 2), FxBuildHasher),
            updated: FxHashSet::default(),
        }
    }

    /// Variables may share a label if they have the same shape.
    pub(super) fn declare(&mut self, label: &Arc<str>, shape: &Attribute, span: Span) -> Outcome<()> {
        if label.is_empty() {
            return Err(Fault::at(span, "a variable's label must not be empty"));
        }
        let needs_lowering = self.ignores_case && label.bytes().any(|byte| byte.is_ascii_uppercase());
        let key = if needs_lowering { label.to_ascii_lowercase().into() } else { label.clone() };
        match self.shapes.entry(key) {
            Entry::Occupied(earlier) if earlier.get() != shape => {
                let earlier = earlier.get();
                Err(Fault::at(span, format!("the label `{label}` has the shape {earlier} elsewhere, and {shape} here")))
            }
            entry => {
                entry.or_insert_with(|| shape.clone());
                Ok(())
            }
        }
    }

    pub(super) fn update(&mut self, variable: ValueId, span: Span) -> Outcome<()> {
        if self.updated.insert(variable) { Ok(()) } else { Err(Fault::at(span, "this variable is updated twice")) }
    }
}
