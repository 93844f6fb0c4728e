//! The rules for `variable` and `update` that reach beyond one node: shared labels, and the files of the weights.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use ir_core::{Attribute, DType, Dim, Span, TensorShape, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Expander;
use super::operation::Parts;
use super::value::Value;
use crate::ast::Primitive;
use crate::constants::DATA;
use crate::fault::{Fault, Outcome};
use crate::tract::signal::SCALES;

pub(super) struct Variables {
    /// The shape of each label, in lower case.
    shapes: FxHashMap<Arc<str>, Attribute>,
    updated: FxHashSet<ValueId>,
}

impl Variables {
    /// About half of a network's statements are variables. A huge document may have none.
    pub(super) fn among(statements: usize) -> Self {
        const MOST_FORESEEN: usize = 4096;
        Self {
            shapes: FxHashMap::with_capacity_and_hasher(MOST_FORESEEN.min(statements / 2), Default::default()),
            updated: FxHashSet::default(),
        }
    }
}

impl Expander<'_, '_> {
    pub(super) fn variable(&mut self, parts: &mut Parts<'_>, span: Span) -> Outcome<()> {
        let [(_, shape), (_, Attribute::String(label)), (_, Attribute::DType(dtype))] = parts.attributes.as_mut_slice()
        else {
            return Ok(());
        };
        if label.is_empty() {
            return Err(Fault::at(span, "a variable's label must not be empty"));
        }
        // tract's labels differ by case, and the standard's do not.
        let has_capitals = !self.is_lenient() && label.bytes().any(|byte| byte.is_ascii_uppercase());
        let key = if has_capitals { label.to_ascii_lowercase().into() } else { label.clone() };
        match self.variables.shapes.entry(key) {
            Entry::Occupied(earlier) if earlier.get() != shape => {
                let earlier = earlier.get();
                let message = format!("the label `{label}` has the shape {earlier} elsewhere, and {shape} here");
                return Err(Fault::at(span, message));
            }
            entry => entry.or_insert_with(|| shape.clone()),
        };
        let refuse = |why: String| Fault::at(span, format!("`{label}.dat` does not fit: {why}"));
        let Some(header) = self.setting.container.weights().header(label) else { return Ok(()) };
        let header = header.map_err(|error| refuse(error.to_string()))?;
        let stored: TensorShape = header.shape.iter().copied().map(i64::from).collect();
        let declared: TensorShape = shape.get::<Vec<Dim>>().map_or_else(TensorShape::unknown, Into::into);
        // tract stores a block-quantized tensor, which has a type of its own, as a matrix.
        let is_flattened = || header.dtype.is_none() && declared.element_count() == stored.element_count();
        if declared != stored && !is_flattened() {
            return Err(refuse(format!("it has the shape {stored}, and the variable {shape}")));
        }
        match header.dtype {
            // tract declares every variable `scalar`, and goes by the file.
            Some(stored) if self.is_tracts() || self.is_lenient() && !can_store(stored, *dtype) => *dtype = stored,
            Some(stored) if !can_store(stored, *dtype) => {
                return Err(refuse(format!("it holds {stored}, and the variable is {}", Primitive::stored_as(*dtype))));
            }
            _ => {}
        }
        let data = self.setting.container.weights().tensor(label, &header);
        parts.attributes.extend(data.map(|data| (DATA, data.into())));
        Ok(())
    }

    /// Replaces the scales of a resize with a literal, if they are a variable whose file is at hand.
    pub(super) fn inline_scales(&mut self, parts: &mut Parts<'_>, span: Span) -> Outcome<()> {
        let Some(Some(scales)) = parts.operands.get_mut(SCALES) else { return Ok(()) };
        let variable = self.graph.value(*scales)?.producer().filter(|node| node.op().name() == "variable");
        let header =
            variable.and_then(|node| self.setting.container.weights().header(node.attr("label")?.get()?)?.ok());
        if let Some(items) = header.and_then(|header| header.scales) {
            *scales = self.tensor(&Value::array(items.into_iter().map(|item| Value::Scalar(item.into()))), span)?;
        }
        Ok(())
    }

    pub(super) fn update(&mut self, parts: &Parts<'_>, span: Span) -> Outcome<()> {
        let Some(&Some(variable)) = parts.operands.first() else { return Ok(()) };
        if self.graph.value(variable)?.producer().is_none_or(|producer| producer.op().name() != "variable") {
            return Err(Fault::at(span, "only a `variable` can be updated"));
        }
        if self.variables.updated.insert(variable) {
            Ok(())
        } else {
            Err(Fault::at(span, "this variable is updated twice"))
        }
    }
}

/// Scalars may be stored as quantized integers.
fn can_store(stored: DType, declared: DType) -> bool {
    Primitive::stored_as(stored) == Primitive::stored_as(declared) || declared.is_float() && stored.is_integer()
}
