//! Makes one type from two that unify, or from one by forgetting sizes.

use ir_core::{Attribute, DialectType, Dim, Symbol, Type};

use crate::types::{FunctionType, data_name, of_one_value};

/// What TVM's typing knows of a type: its constant sizes and its placeholders.
pub(super) fn static_part(ty: &Type) -> Type {
    ty.map_dims(|dim| if is_computed(dim) { Dim::unknown() } else { dim.clone() })
}

fn is_computed(dim: &Dim) -> bool {
    dim.is_symbolic() && !dim.mentions(Symbol::is_placeholder)
}

/// Whether two types, neither a hole nor a tensor, are of one kind and so can be compared part by part.
pub(super) fn same_constructor(a: &Type, b: &Type) -> bool {
    match (a, b) {
        (Type::Tuple(a), Type::Tuple(b)) => a.len() == b.len(),
        (Type::Dialect(x), Type::Dialect(y)) => {
            x.name() == y.name() && x.parameters().len() == y.parameters().len() && data_name(a) == data_name(b)
        }
        _ => a == b,
    }
}

/// `a` with its holes filled from `b`. `size` chooses between two sizes.
///
/// Its last argument is `of_value`, which turns false inside a function, reference or data type.
pub(super) fn merged(a: &Type, b: &Type, of_value: bool, size: &impl Fn(&Dim, &Dim, bool) -> Dim) -> Type {
    match (a, b) {
        (Type::Unknown, _) => b.clone(),
        (Type::Tensor(x), Type::Tensor(y)) => {
            let shape = match (a.dims(), b.dims()) {
                (Some(a), Some(b)) if a.len() == b.len() => {
                    a.iter().zip(b).map(|(a, b)| size(a, b, of_value)).collect()
                }
                (None, _) => y.shape().clone(),
                _ => x.shape().clone(),
            };
            Type::tensor(x.dtype().or(y.dtype()), shape)
        }
        (Type::Tuple(x), Type::Tuple(y)) if same_constructor(a, b) => {
            Type::tuple(x.iter().zip(&**y).map(|(a, b)| merged(a, b, of_value, size)))
        }
        (Type::Dialect(x), Type::Dialect(y)) if same_constructor(a, b) => {
            let params = x.parameters().iter().zip(y.parameters()).map(|pair| match pair {
                (Attribute::Type(a), Attribute::Type(b)) => merged(a, b, false, size).into(),
                (Attribute::None, param) | (param, _) => param.clone(),
            });
            DialectType::new(x.name()).with_parameters(params).into()
        }
        _ => a.clone(),
    }
}

pub(super) fn known_first(a: &Dim, b: &Dim) -> Dim {
    if a.is_unknown() { b.clone() } else { a.clone() }
}

/// `a` with its holes and its unknown sizes filled from `b`.
pub(super) fn filled(a: &Type, b: &Type) -> Type {
    merged(a, b, true, &|a, b, _| known_first(a, b))
}

/// `known` with its holes filled from `demanded`. A function also learns the sizes of its untyped parameters.
pub(super) fn refined(known: &Type, demanded: &Type) -> Type {
    match FunctionType::of(known).zip(FunctionType::of(demanded)).filter(|_| same_constructor(known, demanded)) {
        Some((function, _)) if function.is_polymorphic() => known.clone(),
        Some((function, demanded)) => {
            let parameters = function.parameters().zip(demanded.parameters()).map(|(own, given)| filled(own, given));
            FunctionType::build(function.type_parameters.clone(), parameters, refined(function.result, demanded.result))
        }
        None => merged(known, demanded, true, &|known, _, _| known.clone()),
    }
}

/// The type of a value of type `found` under the annotation `declared`.
///
/// A declared `?` hides a constant, so that the value may share a branch or a list with one of another size.
pub(super) fn viewed_as(declared: &Type, found: &Type) -> Type {
    let size = |declared: &Dim, found: &Dim, of_value: bool| match of_value && declared.mentions(Symbol::is_placeholder)
    {
        true if found.is_symbolic() => found.clone(),
        _ => known_first(declared, found),
    };
    of_one_value(&merged(declared, found, true, &size))
}

/// `ty` with only its constant sizes, which is all that may be demanded of a region's result.
pub(super) fn constants_of(ty: &Type) -> Type {
    ty.map_dims(|dim| if dim.is_symbolic() { Dim::unknown() } else { dim.clone() })
}
