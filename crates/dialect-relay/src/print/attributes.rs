//! The attributes of calls, and literals.

use ir_core::{AttrKind, Attribute, DType, Node, Tensor};

use super::{PrintError, Printed, Printer};
use crate::dtype;
use crate::language::op;
use crate::syntax::number::Scalar;

impl Printer<'_> {
    /// `NAME=VALUE, ...` for those attributes that the node sets.
    pub(super) fn attributes(&self, node: Node) -> Printed<String> {
        let unread = node.attr(op::UNREAD_ATTRIBUTES).and_then(Attribute::get::<&str>);
        // The original text would name a size that has since been fixed.
        let is_outdated =
            || node.attrs().flat_map(|(_, value)| value.symbols()).any(|symbol| self.fixed_size(&symbol).is_some());
        let original = self.extras.attribute_texts.get(&node.id()).filter(|_| !is_outdated());
        if let Some(text) = unread.or(original.map(String::as_str)) {
            return Ok(text.to_owned());
        }
        let attribute = |(name, value): (&str, &Attribute)| {
            let is_dtype = node.op().decl().find_attr(name).is_some_and(|declared| declared.kind() == AttrKind::DType);
            let written =
                if is_dtype && *value == Attribute::None { Some("\"\"".into()) } else { self.attribute_value(value) };
            written.map(|value| format!("{name}={value}")).ok_or_else(|| PrintError::new(format!("`{name}` of {node}")))
        };
        Ok(node.attrs().map(attribute).collect::<Printed<Vec<_>>>()?.join(", "))
    }

    /// Nothing if Relay has no syntax for the value.
    pub(super) fn attribute_value(&self, value: &Attribute) -> Option<String> {
        Some(match value {
            Attribute::None => "None".to_owned(),
            &Attribute::Bool(value) => Scalar::Bool(value).to_string(),
            &Attribute::Int(value) => Scalar::int(value).to_string(),
            &Attribute::Float(value) => Scalar::float(value).to_string(),
            Attribute::String(text) if !text.contains('"') => format!("\"{text}\""),
            Attribute::Dim(size) => self.size_text(size).unwrap_or_else(|| "?".to_owned()),
            &Attribute::DType(dtype) => format!("\"{}\"", dtype::name(dtype)?),
            Attribute::Tensor(tensor) => literal(tensor)?.to_string(),
            Attribute::List(items) => {
                let items: Option<Vec<_>> = items.iter().map(|item| self.attribute_value(item)).collect();
                format!("[{}]", items?.join(", "))
            }
            _ => return None,
        })
    }
}

fn literal(tensor: &Tensor) -> Option<Scalar> {
    let bits = u8::try_from(tensor.dtype().bits()?).ok().filter(|_| tensor.shape().rank() == Some(0))?;
    Some(match tensor.dtype() {
        DType::Bool => Scalar::Bool(tensor.ints().ok()?.next()? != 0),
        DType::I16 | DType::I32 | DType::I64 => Scalar::Int { value: tensor.ints().ok()?.next()? as i64, bits },
        // The fewest digits that give the same `f32`, rather than those of the `f64` that it widens to.
        DType::F16 | DType::F32 => {
            Scalar::Float { value: (tensor.floats().ok()?.next()? as f32).to_string().parse().ok()?, bits }
        }
        DType::F64 => Scalar::Float { value: tensor.floats().ok()?.next()?, bits },
        _ => return None,
    })
}
