//! Keeps the names by which `graph.quant` finds its tensors.

use ir_core::Node;

use super::error::{PrintError, Written};
use super::writer::Writer;
use crate::constants::QUANTIZED;

impl<'g> Writer<'_, 'g> {
    /// The entry of `graph.quant` that a node stands for.
    pub(super) fn quantization_of(node: Node<'g>) -> Option<&'g str> {
        node.attr(QUANTIZED)?.get()
    }

    /// tract finds a tensor's scale by its name. So the cast that stands for an entry is not written: its operand takes
    /// the entry's name, as in the document that was read.
    pub(super) fn name_quantized_values(&mut self) -> Written<()> {
        for node in self.shapes.graph().nodes() {
            let (Some(entry), Some(operand), Some(result)) =
                (Self::quantization_of(node), node.operand(0), node.result(0))
            else {
                continue;
            };
            let is_listed = self.folder.is_some_and(|extras| extras.quantized.contains(entry));
            let is_shared = operand.name().is_none() && operand.uses().nth(1).is_some();
            if !is_listed || is_shared || self.names.get(&result.id()).is_none_or(|name| name != entry) {
                return Err(PrintError::Quantized(entry.to_owned()));
            }
            self.names.entry(operand.id()).or_insert(entry.into());
        }
        Ok(())
    }
}
