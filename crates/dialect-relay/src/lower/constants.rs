//! Literals, and the constants that the metadata holds.

use ir_core::{DType, Diagnostic, Dim, Span, Tensor, TensorData, TensorShape, ValueId};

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
        self.extras.metadata = Some(json.to_owned());
        match Metadata::parse(json) {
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
                let data = TensorData::reference(&self.spelling(reference));
                self.constants.insert(reference.index, Tensor::new(dtype, tensor.shape(), data));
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
        let (dtype, data) = match scalar {
            Scalar::Bool(value) => (DType::Bool, TensorData::Ints(vec![value.into()])),
            Scalar::Int { value, bits: 16 } => (DType::I16, TensorData::Ints(vec![value])),
            Scalar::Int { value, bits: 32 } => (DType::I32, TensorData::Ints(vec![value])),
            Scalar::Int { value, .. } => (DType::I64, TensorData::Ints(vec![value])),
            Scalar::Float { value, bits: 16 } => (DType::F16, TensorData::Floats(vec![value])),
            Scalar::Float { value, bits: 32 } => (DType::F32, TensorData::Floats(vec![value])),
            Scalar::Float { value, .. } => (DType::F64, TensorData::Floats(vec![value])),
        };
        let value = Tensor::new(dtype, TensorShape::scalar(), data);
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

    /// The constant at node `index`, with its elements if they are few and of a plain type.
    pub(super) fn tensor(&mut self, metadata: &Metadata, index: usize, name: &str) -> Result<Tensor, MetadataError> {
        let node = self.read_node(metadata, index)?;
        if node.kind() != CONSTANT {
            return Err(node.is_not("a constant"));
        }
        let Array { dtype, dims, bytes } = metadata.array(node)?;
        self.budget.spend(dims.len() + bytes.as_ref().map_or(0, Vec::len) / BYTES_A_STEP)?;
        let dtype = dtype::parse(&dtype).ok_or(MetadataError::ElementType(dtype))?;
        let shape = TensorShape::from(dims);
        let data = bytes.and_then(|bytes| elements(dtype, &bytes)).unwrap_or_else(|| TensorData::reference(name));
        if data.count().is_some_and(|count| shape.element_count() != Dim::from(count)) {
            return Err(MetadataError::Array);
        }
        Ok(Tensor::new(dtype, shape, data))
    }
}

fn elements(dtype: DType, bytes: &[u8]) -> Option<TensorData> {
    fn each<const N: usize, T, U: From<T>>(bytes: &[u8], decode: fn([u8; N]) -> T) -> Vec<U> {
        bytes.as_chunks().0.iter().map(|&chunk| decode(chunk).into()).collect()
    }
    Some(match dtype {
        DType::Bool | DType::U8 => TensorData::Ints(each(bytes, u8::from_le_bytes)),
        DType::I8 => TensorData::Ints(each(bytes, i8::from_le_bytes)),
        DType::I16 => TensorData::Ints(each(bytes, i16::from_le_bytes)),
        DType::U16 => TensorData::Ints(each(bytes, u16::from_le_bytes)),
        DType::I32 => TensorData::Ints(each(bytes, i32::from_le_bytes)),
        DType::U32 => TensorData::Ints(each(bytes, u32::from_le_bytes)),
        DType::I64 => TensorData::Ints(each(bytes, i64::from_le_bytes)),
        DType::F32 => TensorData::Floats(each(bytes, f32::from_le_bytes)),
        DType::F64 => TensorData::Floats(each(bytes, f64::from_le_bytes)),
        _ => return None,
    })
}
