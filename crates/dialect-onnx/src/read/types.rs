//! Reads declared types.

use ir_core::{Dim, Limit, Limits, Tensor, TensorShape, Type};

use super::Step;
use crate::dtype::{dtype_from_code, map_type, opaque_type, sparse_type};
use crate::proto::{Dimension, TypeProto, ValueInfoProto, find_field, key_and_value, merged_in};

/// The type that an encoded `TypeProto` declares. What it leaves out, or we do not know, is unknown.
pub(crate) fn declared_type(message: &[u8], limits: &Limits) -> Step<Type> {
    nested_type(message, limits, 0)
}

/// The type that a `ValueInfoProto` declares.
pub(crate) fn type_of_entry(entry: &ValueInfoProto<'_>, limits: &Limits) -> Step<Type> {
    declared_type(&merged_in(entry.message, ValueInfoProto::TYPE)?, limits)
}

fn nested_type(message: &[u8], limits: &Limits, depth: usize) -> Step<Type> {
    limits.check(Limit::Nesting, depth)?;
    let kind = TypeProto::kind(message)?;
    let body = merged_in(message, kind)?;
    let inner = |number| nested_type(&merged_in(&body, number)?, limits, depth + 1);
    Ok(match kind {
        TypeProto::TENSOR | TypeProto::SPARSE_TENSOR => {
            let (code, dims) = TypeProto::decode_tensor(&body)?;
            limits.check(Limit::Rank, dims.as_ref().map_or(0, |dims| dims.len()))?;
            let shape = dims.map_or(TensorShape::unknown(), |dims| dims.iter().map(declared_size).collect());
            match kind {
                TypeProto::TENSOR => Type::tensor(dtype_from_code(code), shape),
                _ => sparse_type(dtype_from_code(code), shape.dims().unwrap_or_default().iter().cloned()),
            }
        }
        TypeProto::OPAQUE => key_and_value(&body).map(|(domain, name)| opaque_type(domain, name))?,
        TypeProto::SEQUENCE => Type::sequence(inner(TypeProto::ELEM_TYPE)?),
        TypeProto::OPTIONAL => Type::optional(inner(TypeProto::ELEM_TYPE)?),
        TypeProto::MAP => {
            let key = find_field(&body, TypeProto::ELEM_TYPE)?.map_or(Ok(0), |key| key.int())?;
            map_type(dtype_from_code(key), inner(TypeProto::VALUE_TYPE)?)
        }
        _ => Type::Unknown,
    })
}

pub(crate) fn declared_size(dimension: &Dimension<'_>) -> Dim {
    match *dimension {
        Dimension::Value(size @ 0..) => Dim::constant(size),
        // Exporters write these for "any size", and two of them need not be equal.
        Dimension::Unknown | Dimension::Value(_) | Dimension::Param("" | "?" | "*" | "None" | "-1") => Dim::unknown(),
        Dimension::Param(name) => Dim::named(name),
    }
}

/// Whether `tensor` can be the default of an input of this type.
pub(crate) fn admits(declared: &Type, tensor: &Tensor) -> bool {
    let fits = |(declared, own): (&Dim, &Dim)| declared.as_constant().is_none() || declared == own;
    let own = tensor.shape().dims().unwrap_or_default();
    declared.dtype().is_none_or(|dtype| dtype == tensor.dtype())
        && declared.dims().is_none_or(|dims| dims.len() == own.len() && dims.iter().zip(own).all(fits))
}
