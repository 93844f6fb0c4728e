//! The named and computed sizes that the metadata holds.

use ir_core::{Dim, Limit};

use super::Lowering;
use crate::LONGEST_NAME;
use crate::metadata::{Metadata, MetadataError};
use crate::syntax::ast::MetaRef;

impl Lowering<'_> {
    /// A named or computed size. Without metadata it is named after its reference, so that its uses stay equal.
    pub(super) fn size(&mut self, reference: MetaRef) -> Dim {
        let stored = self.resolve(reference, |lowering, metadata, index| {
            if let Some(size) = lowering.sizes.get(&index) {
                return Ok(size.clone());
            }
            let size = lowering.size_at(metadata, index, &mut 0)?;
            lowering.sizes.insert(index, size.clone());
            Ok(size)
        });
        let size = stored.unwrap_or_else(|| {
            Dim::named(&format!("{}{}", self.text(reference.key).trim_start_matches("tir."), reference.index))
        });
        if size.is_symbolic() {
            self.extras.size_texts.insert(size.clone(), self.spelling(reference));
        }
        size
    }

    /// `visited` bounds the work, since nodes may share their operands or form a cycle.
    pub(super) fn size_at(
        &mut self,
        metadata: &Metadata,
        index: usize,
        visited: &mut usize,
    ) -> Result<Dim, MetadataError> {
        *visited += 1;
        if self.limits.check(Limit::Nesting, *visited).is_err() {
            return Ok(Dim::unknown());
        }
        let node = self.read_node(metadata, index)?;
        let mut operand = |field| -> Result<Dim, MetadataError> {
            // Arithmetic compares each part of a size with every other.
            const PAIRS_PER_STEP: usize = 8;
            let size = self.size_at(metadata, node.number(field)?, visited)?;
            self.budget.spend(size.complexity().pow(2) / PAIRS_PER_STEP)?;
            Ok(size)
        };
        Ok(match node.kind() {
            "IntImm" => Dim::constant(node.number("value")?),
            "tir.Var" | "tir.SizeVar" => {
                let name = self.read_node(metadata, node.number("name")?)?;
                if name.text.len() > LONGEST_NAME {
                    return Err(MetadataError::LongName);
                }
                self.size_variable(&name.text, index)
            }
            "tir.Cast" => operand("value")?,
            "tir.Add" => operand("a")? + operand("b")?,
            "tir.Sub" => operand("a")? - operand("b")?,
            "tir.Mul" => operand("a")? * operand("b")?,
            "tir.FloorDiv" => operand("a")? / operand("b")?,
            "tir.FloorMod" => operand("a")? % operand("b")?,
            "tir.Min" => Dim::min(&operand("a")?, operand("b")?),
            "tir.Max" => Dim::max(&operand("a")?, operand("b")?),
            kind if kind.starts_with("tir.") => Dim::unknown(),
            _ => return Err(node.is_not("a size")),
        })
    }

    /// TVM tells variables apart by identity, so a second one of the same name gets a suffix.
    fn size_variable(&mut self, name: &str, node: usize) -> Dim {
        let mut name = name.trim_start_matches('?').to_owned();
        while *self.size_names.entry(name.clone()).or_insert(node) != node {
            name = format!("{name}_{node}");
        }
        Dim::named(&name)
    }
}
