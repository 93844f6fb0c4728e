//! Literals, and the constants that the metadata holds.

use ir_core::{Span, Tensor, ValueId, f16};

use super::{Lowered, Lowering};
use crate::language::op;
use crate::metadata::{BYTES_PER_STEP, Metadata, MetadataError};
use crate::syntax::ast::{ExprKind, MetaRef};
use crate::syntax::number::Scalar;
use crate::syntax::parse_type_comment;
use crate::types;

pub(super) const CONSTANT: &str = "relay.Constant";

impl Lowering<'_> {
    /// Without metadata, the comment after a constant's first use is all that gives its type.
    pub(super) fn read_type_comments(&mut self) {
        if self.ast.metadata.is_some() {
            return;
        }
        for expr in &self.ast.exprs {
            if let ExprKind::Constant(reference) = expr.kind
                && !self.commented_constants.contains_key(&reference.index)
                && let Some(written) = parse_type_comment(self.text, reference.span.end(), self.limits)
                && let Some(tensor) = types::of_one_value(&self.type_of(&written)).as_tensor()
                && let Some(dtype) = tensor.dtype()
            {
                self.commented_constants
                    .insert(reference.index, Tensor::absent(dtype, tensor.shape(), &self.spelling(reference)));
            }
        }
    }

    pub(super) fn literal(&mut self, scalar: Scalar, span: Span) -> Lowered<ValueId> {
        let value = match scalar {
            Scalar::Bool(value) => Tensor::scalar(value),
            Scalar::Int { value, bits: 16 } => Tensor::scalar(value as i16),
            Scalar::Int { value, bits: 32 } => Tensor::scalar(value as i32),
            Scalar::Int { value, .. } => Tensor::scalar(value),
            Scalar::Float { value, bits: 16 } => Tensor::scalar(f16::from_f64(value)),
            Scalar::Float { value, bits: 32 } => Tensor::scalar(value as f32),
            Scalar::Float { value, .. } => Tensor::scalar(value),
        };
        Ok(self.node(op::CONSTANT, &[], span)?.attr("value", value).value()?)
    }

    pub(super) fn constant(&mut self, reference: MetaRef) -> Lowered<ValueId> {
        if self.text(reference.key) != CONSTANT {
            self.error(reference.span, format!("only a `{CONSTANT}` of the metadata can stand for a value"));
            return self.invalid(reference.span);
        }
        let spelling = self.spelling(reference);
        let stored = self.resolve(reference, |lowering, metadata, index| lowering.tensor(metadata, index, &spelling));
        let value = stored.or_else(|| self.commented_constants.get(&reference.index).cloned());
        if value.is_none() {
            self.missing_metadata(reference.span, "this constant's type is left to its uses");
        }
        Ok(self.node(op::CONSTANT, &[], reference.span)?.attr("value", value).attr("meta", spelling).value()?)
    }

    /// The constant at node `index`. Only a short one is decoded now.
    pub(super) fn tensor(&mut self, metadata: &Metadata, index: usize, name: &str) -> Result<Tensor, MetadataError> {
        let node = self.read_node(metadata, index)?;
        if node.kind() != CONSTANT {
            return Err(node.is_not("a constant"));
        }
        if let Some(known) = self.tensors.get(&index) {
            return Ok(known.clone());
        }
        let array = metadata.array(node)?;
        self.budget.spend(array.bytes_read() / BYTES_PER_STEP)?;
        let tensor = array.into_tensor(name)?;
        self.tensors.insert(index, tensor.clone());
        Ok(tensor)
    }
}
