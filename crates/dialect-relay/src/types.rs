//! Relay's function, reference and data types, as dialect types, and how any type is written.
//!
//! A value has one size on each axis, but a function takes a new size at each call, and a cell or a list holds
//! many. So inside these types a `?` is a *placeholder*: a symbol that stands for no size, and that the rules
//! never equate with one. A parameter's placeholders are numbered, so that the result can mention them.

use std::fmt;

use ir_core::{Attribute, DialectType, Dim, Symbol, Type};

use crate::dtype;

const FUNCTION: &str = "relay.fn";
const REFERENCE: &str = "relay.ref";
const DATA: &str = "relay.data";

/// The placeholder that stands for any size.
pub(crate) fn any_size() -> Dim {
    Dim::named("?")
}

/// The placeholder for one size of a function's parameters.
pub(crate) fn size_parameter(index: usize) -> Dim {
    Dim::named(&format!("?{index}"))
}

pub(crate) fn is_placeholder(symbol: &Symbol) -> bool {
    symbol.is_placeholder()
}

/// `ty` with each size replaced that belongs to the value itself, not to a function, cell or data type in it.
pub(crate) fn map_own_sizes(ty: &Type, map: &mut impl FnMut(&Dim) -> Dim) -> Type {
    match ty {
        Type::Tensor(_) => ty.dims().map_or_else(|| ty.clone(), |dims| ty.with_dims(dims.iter().map(map))),
        Type::Tuple(_) => ty.map_parts(|field| map_own_sizes(field, map)),
        _ => ty.clone(),
    }
}

/// The type of one value of type `ty`, whose placeholders are therefore sizes not known yet.
pub(crate) fn of_one_value(ty: &Type) -> Type {
    if !ty.any_dim(|dim| dim.mentions(is_placeholder)) {
        return ty.clone();
    }
    map_own_sizes(ty, &mut |dim| if dim.mentions(is_placeholder) { Dim::unknown() } else { dim.clone() })
}

/// `fn [type_parameters](parameters) -> result`.
#[derive(Clone, Copy)]
pub(crate) struct FunctionType<'t> {
    /// A list of names, or `None` if only a call has been seen.
    pub(crate) type_parameters: &'t Attribute,
    pub(crate) result: &'t Type,
    parameters: &'t [Attribute],
}

impl<'t> FunctionType<'t> {
    pub(crate) fn build(type_parameters: Attribute, parameters: impl IntoIterator<Item = Type>, result: Type) -> Type {
        let types = std::iter::once(result).chain(parameters).map(Attribute::Type);
        DialectType::new(FUNCTION).with_parameters(std::iter::once(type_parameters).chain(types)).into()
    }

    pub(crate) fn of(ty: &'t Type) -> Option<Self> {
        match params_of(ty, FUNCTION)? {
            [type_parameters, Attribute::Type(result), parameters @ ..] => {
                Some(Self { type_parameters, result, parameters })
            }
            _ => None,
        }
    }

    pub(crate) fn parameters(self) -> impl ExactSizeIterator<Item = &'t Type> {
        self.parameters.iter().map(|parameter| parameter.get().unwrap_or(&Type::Unknown))
    }

    pub(crate) fn is_polymorphic(self) -> bool {
        matches!(self.type_parameters, Attribute::List(names) if !names.is_empty())
    }

    pub(crate) fn type_parameter_names(self) -> Vec<&'t str> {
        self.type_parameters.get().unwrap_or_default()
    }
}

/// `ref(held)`.
pub(crate) fn reference(held: Type) -> Type {
    DialectType::new(REFERENCE).with_parameters([held]).into()
}

/// What a reference holds.
pub(crate) fn referent(ty: &Type) -> Option<&Type> {
    params_of(ty, REFERENCE)?.first()?.get()
}

/// `name[arguments]`.
pub(crate) fn data(name: &str, arguments: impl IntoIterator<Item = Type>) -> Type {
    let arguments = arguments.into_iter().map(Attribute::Type);
    DialectType::new(DATA).with_parameters(std::iter::once(name.into()).chain(arguments)).into()
}

pub(crate) fn data_name(ty: &Type) -> Option<&str> {
    params_of(ty, DATA)?.first()?.get()
}

fn params_of<'t>(ty: &'t Type, name: &str) -> Option<&'t [Attribute]> {
    match ty {
        Type::Dialect(custom) if custom.name() == name => Some(custom.parameters()),
        _ => None,
    }
}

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
        let is_open = dim.is_unknown() || dim.mentions(|symbol| symbol.is_fresh() || is_placeholder(symbol));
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

/// Whether a part, an element type or a rank is unknown. An unknown size is no hole: it is a `?`.
pub(crate) fn has_holes(ty: &Type) -> bool {
    match ty {
        Type::Unknown => true,
        Type::Tensor(_) => ty.dtype().is_none() || ty.dims().is_none(),
        _ => ty.parts().any(has_holes),
    }
}
