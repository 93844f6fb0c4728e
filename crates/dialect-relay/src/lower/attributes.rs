//! Calls of operators: each attribute is converted to the kind that its operator declares.
//!
//! What does not convert is passed on as written, for the verifier to report with the operator's other faults.

use ir_core::{AttrKind, Attribute, Dim, Limit, OpId, Span, ValueId};
use smallvec::SmallVec;

use super::constants::CONSTANT;
use super::{Lowered, Lowering};
use crate::language::op;
use crate::metadata::{Metadata, MetadataError};
use crate::syntax::ast::{Expr, NamedValue, Value};
use crate::syntax::number::Scalar;
use crate::types::commas;

/// The fields of `meta[relay.attrs.*]` that hold the index of a node. The JSON does not tell them from numbers.
const INDEX_FIELDS: [(&str, &[&str]); 7] = [
    ("relay.attrs.DensePackAttrs", &["units", "weight_layout"]),
    ("relay.attrs.GetValidCountsAttrs", &["score_threshold"]),
    ("relay.attrs.ROIAlignAttrs", &["pooled_size"]),
    ("relay.attrs.ROIPoolAttrs", &["pooled_size"]),
    ("relay.attrs.ScanopAttrs", &["axis", "exclusive"]),
    ("relay.attrs.ScatterElementsAttrs", &["axis", "reduction"]),
    ("relay.attrs.ScatterNDAttrs", &["mode"]),
];

/// Far more than any operator has. The verifier compares each with every other.
const MOST_ATTRIBUTES: usize = 64;

type Attributes<'a> = SmallVec<[(&'a str, Attribute); 8]>;

impl<'a> Lowering<'a> {
    pub(super) fn operator_call(&mut self, expr: &Expr, operator: OpId, written: &[NamedValue]) -> Lowered<ValueId> {
        let reported = self.diagnostics.len();
        let Some(attributes) = self.attributes(operator, written) else {
            if self.diagnostics.len() > reported {
                return self.invalid(expr.span);
            }
            self.missing_metadata(expr.span, "this call's attributes are unknown, and its type is left to its uses");
            let name = self.graph.operation(operator)?.name().to_owned();
            let text = self.attribute_text(written);
            let node = self.node(op::UNCHECKED, &expr.operands, expr.span)?;
            return Ok(node.attr("operator", name).attr(op::UNREAD_ATTRIBUTES, text).value()?);
        };
        let operands = expr.operands.iter().map(|operand| self.values[operand.index()]);
        let node = self.graph.build(operator).within(self.region).span(expr.span);
        let value = node.operands(operands).attrs(attributes).value()?;
        if written.iter().any(|attribute| mentions_metadata(&attribute.value))
            && let Some(node) = self.graph.value(value)?.producer()
        {
            self.extras.attribute_texts.insert(node.id(), self.attribute_text(written));
        }
        Ok(value)
    }

    pub(super) fn attribute_text(&self, written: &[NamedValue]) -> String {
        commas(written.iter().map(|attribute| self.text(attribute.span)))
    }

    /// Nothing if a fault was reported or the metadata is missing.
    fn attributes(&mut self, operator: OpId, written: &[NamedValue]) -> Option<Attributes<'a>> {
        let mut attributes = Attributes::new();
        for NamedValue { name, value, span } in written {
            let first = attributes.len();
            match (name, value) {
                (Some(name), _) => attributes.push((self.text(*name), self.attribute(value, *span)?)),
                (None, &Value::Meta(reference)) => attributes.extend(self.resolve(reference, Self::fields)?),
                (None, _) => {}
            }
            if attributes.len() > MOST_ATTRIBUTES {
                self.error(*span, format!("a call may have at most {MOST_ATTRIBUTES} attributes"));
                return None;
            }
            for (name, attribute) in &mut attributes[first..] {
                let declared = self.graph.operation(operator).ok()?.decl().find_attr(name).map(|attr| attr.kind());
                self.convert(attribute, declared.unwrap_or(AttrKind::Any), *span)?;
            }
        }
        Some(attributes)
    }

    fn attribute(&mut self, value: &Value, span: Span) -> Option<Attribute> {
        Some(match value {
            Value::None => Attribute::None,
            Value::Any => Attribute::Dim(Dim::unknown()),
            &Value::Scalar(Scalar::Bool(value)) => value.into(),
            &Value::Scalar(Scalar::Int { value, .. }) => value.into(),
            &Value::Scalar(Scalar::Float { value, .. }) => value.into(),
            Value::String(text) => self.text(*text).into(),
            Value::List(items) => {
                let items = items.iter().map(|item| self.attribute(item, span));
                items.collect::<Option<SmallVec<[_; 4]>>>()?.into_iter().collect()
            }
            &Value::Meta(reference) => match self.text(reference.key) {
                key if key.starts_with("tir.") => self.size(reference).into(),
                // An attribute that is an expression repeats one of the call's arguments.
                key if key.starts_with("relay.") && (key != CONSTANT || self.ast.metadata.is_none()) => Attribute::None,
                _ => self.resolve(reference, |lowering, metadata, index| lowering.stored(metadata, index, &mut 0))?,
            },
            Value::Opaque => {
                self.error(span, "an operator's attribute is a literal, a string, a list, `None` or `meta[...]`");
                return None;
            }
        })
    }

    fn convert(&mut self, attribute: &mut Attribute, kind: AttrKind, span: Span) -> Option<()> {
        *attribute = match (kind, &*attribute) {
            (AttrKind::Bool, &Attribute::Int(value)) => (value != 0).into(),
            (AttrKind::Int | AttrKind::Dim, &Attribute::Bool(value)) => i64::from(value).into(),
            (AttrKind::Float, &Attribute::Int(value)) => (value as f64).into(),
            (AttrKind::DType, Attribute::String(name)) if matches!(&**name, "" | "void") => Attribute::None,
            (AttrKind::DType, Attribute::String(name)) => self.dtype(name, span)?.into(),
            _ => return Some(()),
        };
        Some(())
    }

    /// The fields of an attribute node.
    fn fields(&mut self, metadata: &Metadata<'a>, index: usize) -> Result<Attributes<'a>, MetadataError> {
        let node = self.read_node(metadata, index)?;
        let indices = INDEX_FIELDS.iter().find(|(kind, _)| *kind == node.kind()).map_or(&[][..], |(_, fields)| fields);
        let field = |(name, text): (&'a str, &str)| {
            let attribute = match indices.iter().find(|&&field| field == name) {
                Some(field) => self.stored(metadata, node.number(field)?, &mut 0)?,
                None => plain_value(text),
            };
            Ok((name, attribute))
        };
        node.fields().map(field).collect()
    }

    /// The node at `index` as an attribute. `lists` bounds the work, since lists may share items or form a cycle.
    fn stored(&mut self, metadata: &Metadata, index: usize, lists: &mut usize) -> Result<Attribute, MetadataError> {
        let node = self.read_node(metadata, index)?;
        Ok(match node.kind() {
            "" => Attribute::None,
            "runtime.String" => node.text.as_str().into(),
            "runtime.BoxInt" | "runtime.BoxFloat" | "runtime.BoxBool" => plain_value(&node.text),
            "FloatImm" => node.number::<f64>("value")?.into(),
            CONSTANT => self.tensor(metadata, index, &format!("node {index} of the metadata"))?.into(),
            "Array" => {
                *lists += 1;
                self.limits.check(Limit::Nesting, *lists)?;
                node.data.iter().map(|&item| self.stored(metadata, item, lists)).collect::<Result<_, _>>()?
            }
            _ => self.size_at(metadata, index, &mut 0)?.into(),
        })
    }
}

/// The JSON spells every value as a string.
fn plain_value(text: &str) -> Attribute {
    let number = text.parse().map(Attribute::Int).or_else(|_| text.parse().map(Attribute::Float));
    number.or_else(|_| text.parse().map(Attribute::Bool)).unwrap_or_else(|_| text.into())
}

fn mentions_metadata(value: &Value) -> bool {
    match value {
        Value::List(items) => items.iter().any(mentions_metadata),
        _ => matches!(value, Value::Meta(_)),
    }
}
