//! Types in Relay's syntax, for the printer and for messages.

use std::fmt;

use ir_core::{Dim, Type};

use super::{FunctionType, data_name, referent};
use crate::dtype;

/// A type in Relay's syntax, with `_` for what is unknown or has no syntax.
#[derive(Clone, Copy)]
pub(crate) struct Written<'t> {
    pub(crate) ty: &'t Type,
    /// The spelling of a size that is no constant, if it has one besides `?`.
    pub(crate) spell: &'t dyn Fn(&Dim) -> Option<String>,
}

/// `ty` as a message shows it, with named sizes spelled out.
pub(crate) fn shown(ty: &Type) -> Written<'_> {
    fn spell(dim: &Dim) -> Option<String> {
        let is_open = dim.is_unknown() || dim.mentions(|symbol| symbol.is_fresh() || symbol.is_placeholder());
        (!is_open).then(|| dim.to_string())
    }
    Written { ty, spell: &spell }
}

impl fmt::Display for Written<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = |ty| Written { ty, ..*self };
        let ty = self.ty;
        if let (Some(dtype), Some(dims)) = (ty.dtype().and_then(dtype::name), ty.dims()) {
            let size = |dim: &Dim| match dim.as_constant() {
                Some(size) => size.to_string(),
                None => (self.spell)(dim).unwrap_or_else(|| "?".to_owned()),
            };
            match dims {
                [] => f.write_str(dtype),
                _ => write!(f, "Tensor[({}), {dtype}]", commas(dims.iter().map(size))),
            }
        } else if let Type::Tuple(fields) = ty {
            write!(f, "({}{})", commas(fields.iter().map(part)), if fields.len() == 1 { "," } else { "" })
        } else if let Type::Variable(name) = ty {
            f.write_str(name)
        } else if let Some(function) = FunctionType::of(ty) {
            let (names, parameters) = (function.type_parameter_names(), commas(function.parameters().map(part)));
            write!(f, "fn {}({parameters}) -> {}", type_parameter_list(&names), part(function.result))
        } else if let Some(held) = referent(ty) {
            write!(f, "ref({})", part(held))
        } else if let Some(name) = data_name(ty) {
            write!(f, "{name}[{}]", commas(ty.parts().map(part)))
        } else {
            f.write_str("_")
        }
    }
}

/// `[A, B]`, or nothing.
pub(crate) fn type_parameter_list(names: &[impl fmt::Display]) -> String {
    if names.is_empty() { String::new() } else { format!("[{}]", commas(names)) }
}

pub(crate) fn commas(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// `1 field` or `2 fields`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
