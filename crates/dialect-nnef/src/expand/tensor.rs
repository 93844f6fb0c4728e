//! Makes nodes, and turns literals into tensors where an operation needs one.

use std::collections::hash_map::Entry;

use ir_core::{Attribute, DType, Dialect, Limit, NodeBuilder, OpId, Span, ValueId};
use smallvec::{SmallVec, smallvec};

use super::Expander;
use super::value::Value;
use crate::catalog::Operation;
use crate::dialect::{Nnef, Tract};
use crate::fault::{Fault, Outcome};

/// The operands and attributes of a node that is about to be made.
#[derive(Default)]
pub(super) struct Parts<'n> {
    pub(super) operands: SmallVec<[Option<ValueId>; 4]>,
    pub(super) attributes: SmallVec<[(&'n str, Attribute); 6]>,
}

impl Parts<'_> {
    pub(super) fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|(known, _)| *known == name).map(|(_, attribute)| attribute)
    }
}

impl Expander<'_, '_> {
    #[inline]
    pub(super) fn builtin_id(&mut self, operation: &'static Operation) -> Outcome<OpId> {
        Ok(match self.op_ids.entry(std::ptr::from_ref(operation)) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                let dialect = self.graph.add_dialect(operation.dialect(), None);
                *new.insert(self.graph.op_id(dialect, operation.name)?)
            }
        })
    }

    /// Starts a node in the current frame, and empties `parts` into it.
    #[inline(always)]
    pub(super) fn node(&mut self, op: OpId, parts: &mut Parts<'_>, span: Span) -> Outcome<NodeBuilder<'_>> {
        self.spend(1, span)?;
        while parts.operands.last() == Some(&None) {
            parts.operands.pop();
        }
        let node = self.graph.build(op).operands(parts.operands.drain(..)).attrs(parts.attributes.drain(..));
        Ok(node.within(self.frame.region).called_from(self.frame.call_site).span(span))
    }

    /// A node of one result, of an operation that the document does not spell out.
    fn implied(&mut self, dialect: &dyn Dialect, name: &str, mut parts: Parts<'_>, span: Span) -> Outcome<ValueId> {
        let dialect = self.graph.add_dialect(dialect, None);
        let op = self.graph.op_id(dialect, name)?;
        Ok(self.node(op, &mut parts, span)?.value()?)
    }

    /// A standard operation with no attributes.
    pub(super) fn single(
        &mut self,
        name: &str,
        operands: impl IntoIterator<Item = ValueId>,
        span: Span,
    ) -> Outcome<ValueId> {
        self.implied(
            &Nnef,
            name,
            Parts { operands: operands.into_iter().map(Some).collect(), ..Parts::default() },
            span,
        )
    }

    /// What an operator means for tensors.
    pub(super) fn apply_operation(&mut self, name: &str, operands: &[Value], span: Span) -> Outcome<Value> {
        let operands: Vec<_> = operands.iter().map(|operand| self.operand(operand, span)).collect::<Outcome<_>>()?;
        self.single(name, operands, span).map(Value::Tensor)
    }

    pub(super) fn cast(&mut self, tensor: ValueId, dtype: DType, span: Span) -> Outcome<ValueId> {
        let parts = Parts { operands: smallvec![Some(tensor)], attributes: smallvec![("to", dtype.name().into())] };
        self.implied(&Tract::Core, "cast", parts, span)
    }

    /// Like [`Expander::tensor`], for a tensor that gets no name. Equal scalars, such as a bias of `0.0`, share a node.
    #[inline]
    pub(super) fn operand(&mut self, value: &Value, span: Span) -> Outcome<ValueId> {
        let &Value::Scalar(scalar) = value else { return self.tensor(value, span) };
        let key = (self.frame.region, scalar.to_bits());
        if let Some(&constant) = self.scalars.get(&key) {
            return Ok(constant);
        }
        self.tensor(value, span).inspect(|&constant| {
            self.scalars.insert(key, constant);
        })
    }

    /// A literal is a tensor of rank 0. In tract, an array is one of a higher rank.
    #[inline]
    pub(super) fn tensor(&mut self, value: &Value, span: Span) -> Outcome<ValueId> {
        match value {
            &Value::Tensor(tensor) => Ok(tensor),
            Value::Faulty => Err(Fault::AlreadyReported),
            Value::Tuple(_) => Err(Fault::at(span, "expected a tensor, found a tuple")),
            _ => self.literal_tensor(value, span),
        }
    }

    fn literal_tensor(&mut self, value: &Value, span: Span) -> Outcome<ValueId> {
        self.spend(value.size() - 1, span)?;
        let mut shape = Vec::new();
        let mut first = Some(value);
        while let Some(list) = first.and_then(Value::list) {
            shape.push(list.items.len());
            first = list.items.first();
        }
        self.setting.options.limits.check(Limit::Rank, shape.len()).map_err(|exceeded| Fault::at(span, exceeded))?;
        let mut items = Vec::new();
        if !flatten(value, &shape, &mut items) {
            return self.stacked(value, span);
        }
        let dtype = literal_dtype(&items, shape.len()).ok_or_else(|| Fault::at(span, "the items differ in type"))?;
        let attribute = |item: &Value| if dtype.is_float() { item.scalar().into() } else { item.as_attribute().into() };
        let items: Attribute = items.into_iter().map(|item| -> Attribute { attribute(item) }).collect();
        let attributes = smallvec![("shape", shape.into()), ("value", items), ("dtype", dtype.into())];
        let tensor = self.implied(&Nnef, "constant", Parts { attributes, ..Parts::default() }, span)?;
        if self.is_lenient() {
            self.literals.insert(tensor, value.clone());
        }
        Ok(tensor)
    }

    /// An array that holds tensors, or is ragged. Inference finds out which.
    fn stacked(&mut self, array: &Value, span: Span) -> Outcome<ValueId> {
        let items = array.list().map_or(&[][..], |list| &list.items);
        let operands = items.iter().map(|item| self.tensor(item, span).map(Some)).collect::<Outcome<_>>()?;
        self.implied(&Nnef, "stack", Parts { operands, attributes: smallvec![("axis", 0.into())] }, span)
    }
}

/// Appends the items in row-major order. Fails unless `value` is literals in just this shape.
fn flatten<'v>(value: &'v Value, shape: &[usize], items: &mut Vec<&'v Value>) -> bool {
    match (value.list(), shape.split_first()) {
        (Some(list), Some((&length, inner))) => {
            list.items.len() == length && list.items.iter().all(|item| flatten(item, inner, items))
        }
        (None, None) if !matches!(value, Value::Tensor(_) | Value::Faulty) => {
            items.push(value);
            true
        }
        _ => false,
    }
}

/// An array of plain integers is `i32` in tract. Other integers are its symbolic sizes, which are 64 bits wide.
fn literal_dtype(items: &[&Value], rank: usize) -> Option<DType> {
    let all = |test: fn(&Value) -> bool| items.iter().all(|item| test(item));
    if items.is_empty() {
        Some(DType::F32)
    } else if rank > 0 && all(|item| matches!(item, &Value::Integer(whole) if i32::try_from(whole).is_ok())) {
        Some(DType::I32)
    } else if all(|item| matches!(item, Value::Integer(_) | Value::Symbolic(_))) {
        Some(DType::I64)
    } else if all(|item| item.scalar().is_some()) {
        Some(DType::F32)
    } else if all(|item| matches!(item, Value::Logical(_))) {
        Some(DType::Bool)
    } else {
        all(|item| matches!(item, Value::String(_))).then_some(DType::String)
    }
}
