//! Relay's function, reference and data types, as dialect types.
//!
//! A value has one size on each axis, but a function takes a new size at each call, and a reference or a list holds
//! many. So inside these types a `?` is a *placeholder*: a symbol that stands for no size, and that the rules
//! never equate with one. A parameter's placeholders are numbered, so that the result can mention them.

mod display;

use ir_core::{Attribute, DialectType, Dim, Symbol, Type};

pub(crate) use display::{Written, commas, counted, shown, type_parameter_list};

const FUNCTION: &str = "relay.fn";
const REFERENCE: &str = "relay.ref";
const DATA: &str = "relay.data";

/// The placeholder that stands for any size.
pub(crate) fn any_size() -> Dim {
    Dim::named("?")
}

/// The placeholder for one size of a function's parameters. Its number is from 1 on, after a 0 if the size is named.
pub(crate) fn size_parameter(number: usize, is_named: bool) -> Dim {
    Dim::named(&format!("?{}{number}", if is_named { "0" } else { "" }))
}

/// Whether a [`size_parameter`] stands for a named size, and not for a `?`.
pub(crate) fn is_named_parameter(parameter: &Symbol) -> bool {
    parameter.name().is_some_and(|name| name.starts_with("?0"))
}

/// Maps the sizes of a tensor or a tuple of them, and leaves those inside a function, reference or data type.
pub(crate) fn map_own_sizes(ty: &Type, map: &mut impl FnMut(&Dim) -> Dim) -> Type {
    match ty {
        Type::Tensor(_) => ty.dims().map_or_else(|| ty.clone(), |dims| ty.with_dims(dims.iter().map(map))),
        Type::Tuple(_) => ty.map_parts(|field| map_own_sizes(field, map)),
        _ => ty.clone(),
    }
}

/// The type of a particular value of type `ty`. It has definite sizes, so each placeholder becomes an unknown size.
pub(crate) fn of_one_value(ty: &Type) -> Type {
    if !ty.any_dim(|dim| dim.mentions(Symbol::is_placeholder)) {
        return ty.clone();
    }
    map_own_sizes(ty, &mut |dim| if dim.mentions(Symbol::is_placeholder) { Dim::unknown() } else { dim.clone() })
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

/// Whether a part, an element type or a rank is unknown. An unknown size is no hole: it is a `?`.
pub(crate) fn has_holes(ty: &Type) -> bool {
    match ty {
        Type::Unknown => true,
        Type::Tensor(_) => ty.dtype().is_none() || ty.dims().is_none(),
        _ => ty.parts().any(has_holes),
    }
}
