//! Literals, and the constants that the metadata holds.

use std::sync::Arc;

use ir_core::{Bytes, Diagnostic, Span, Tensor, ValueId, f16};

use super::{Lowered, Lowering};
use crate::language::op;
use crate::metadata::{Array, BYTES_A_STEP, Metadata, MetadataError, Node};
use crate::syntax::ast::{ExprKind, MetaRef};
use crate::syntax::number::Scalar;
use crate::syntax::parse_type_comment;
use crate::{dtype, types};

pub(super) const CONSTANT: &str = "relay.Constant";

impl<'a> Lowering<'a> {
    pub(super) fn read_metadata(&mut self) {
        let Some(span) = self.ast.metadata else { return };
        let json = self.text(span);
        let shared = Arc::<str>::from(json);
        self.extras.metadata = Some(shared.clone());
        match Metadata::parse(json, Bytes::from_owner(Arc::<[u8]>::from(shared))) {
            Ok(metadata) => {
                self.has_wide_sizes |= metadata.has_wide_variables();
                self.metadata = Some(metadata);
            }
            Err(error) => {
                let lines_before = json.split_inclusive('\n').take(error.line().saturating_sub(1));
                let at = span.start() + lines_before.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
                // The library's own place counts from the start of the JSON.
                let cause = error.to_string();
                let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
                self.error(Span::new(at, at + 1), format!("the metadata is not valid: {cause}"));
            }
        }
    }

    /// Without metadata, the comment after a constant's first use is all that gives its type.
    pub(super) fn read_type_comments(&mut self) {
        if self.ast.metadata.is_some() {
            return;
        }
        for expr in &self.ast.exprs {
            if let ExprKind::Constant(reference) = expr.kind
                && !self.constants.contains_key(&reference.index)
                && let Some(written) = parse_type_comment(self.text, reference.span.end(), self.limits)
                && let Some(tensor) = types::of_one_value(&self.type_of(&written)).as_tensor()
                && let Some(dtype) = tensor.dtype()
            {
                self.constants
                    .insert(reference.index, Tensor::absent(dtype, tensor.shape(), &self.spelling(reference)));
            }
        }
    }

    pub(super) fn spelling(&self, reference: MetaRef) -> String {
        format!("meta[{}][{}]", self.text(reference.key), reference.index)
    }

    /// Reads the node that `reference` stands for. A fault is reported, but missing metadata is not.
    pub(super) fn resolve<T>(
        &mut self,
        reference: MetaRef,
        read: impl FnOnce(&mut Self, &Metadata<'a>, usize) -> Result<T, MetadataError>,
    ) -> Option<T> {
        self.extras.lacks_metadata |= self.ast.metadata.is_none();
        let metadata = self.metadata.take()?;
        let entry = metadata.entry(self.text(reference.key), reference.index as usize);
        let read = entry.and_then(|index| read(self, &metadata, index));
        self.metadata = Some(metadata);
        read.map_err(|error| self.error(reference.span, error.to_string())).ok()
    }

    /// A node that is about to be copied. Any number of references may lead to one node.
    pub(super) fn read_node<'m, 's>(
        &mut self,
        metadata: &'m Metadata<'s>,
        index: usize,
    ) -> Result<&'m Node<'s>, MetadataError> {
        // Measuring a node takes time too, so it is not done once the budget is spent.
        self.budget.spend(1)?;
        let node = metadata.node(index)?;
        self.budget.spend(node.steps_to_read())?;
        Ok(node)
    }

    /// Warns that a type is left open for want of metadata, unless the file has a section for it.
    pub(super) fn missing_metadata(&mut self, span: Span, consequence: &str) {
        if self.ast.metadata.is_none() {
            self.diagnostics.push(Diagnostic::warning(format!("the file has no metadata, so {consequence}")).at(span));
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
        let value = stored.or_else(|| self.constants.get(&reference.index).cloned());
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
        if let Some(known) = self.weights.get(&index) {
            return Ok(known.clone());
        }
        let (Array { dtype, dims, bytes }, encoded) = metadata.array(node)?;
        self.budget.spend(dims.len() + bytes.as_ref().map_or(0, Vec::len) / BYTES_A_STEP)?;
        let dtype = dtype::parse(&dtype).ok_or(MetadataError::ElementType(dtype))?;
        match bytes {
            Some(bytes) => Tensor::from_bytes(dtype, dims, bytes).map_err(|_| MetadataError::Array),
            None => {
                Ok(self.weights.entry(index).or_insert_with(|| Tensor::from_source(dtype, dims, name, encoded)).clone())
            }
        }
    }
}
