//! Reads declared types.

use ir_core::{Dim, Limit, Limits, Tensor, TensorShape, Type};

use super::Step;
use crate::dtype::{dtype_from_code, map_type, opaque_type, sparse_type};
use crate::proto::{Dimension, TypeProto};

/// The type that an encoded `TypeProto` declares. What it leaves out, or we do not know, is unknown.
pub(crate) fn declared_type(message: &[u8], limits: &Limits) -> Step<Type> {
    nested_type(message, limits, 0)
}

fn nested_type(message: &[u8], limits: &Limits, depth: usize) -> Step<Type> {
    limits.check(Limit::Nesting, depth)?;
    let inner = |message| nested_type(message, limits, depth + 1);
    Ok(match TypeProto::decode(message)? {
        TypeProto::Unknown => Type::Unknown,
        TypeProto::Tensor { elem_type, shape: None } => {
            Type::tensor(dtype_from_code(elem_type), TensorShape::unknown())
        }
        TypeProto::Tensor { elem_type, shape: Some(dims) } => {
            limits.check(Limit::Rank, dims.len())?;
            Type::tensor(dtype_from_code(elem_type), dims.iter().map(declared_size).collect::<TensorShape>())
        }
        TypeProto::Sparse { elem_type, shape } => {
            let dims = shape.unwrap_or_default();
            limits.check(Limit::Rank, dims.len())?;
            sparse_type(dtype_from_code(elem_type), dims.iter().map(declared_size))
        }
        TypeProto::Opaque { domain, name } => opaque_type(domain, name),
        TypeProto::Sequence(element) => Type::sequence(inner(element)?),
        TypeProto::Optional(element) => Type::optional(inner(element)?),
        TypeProto::Map { key_type, value } => map_type(dtype_from_code(key_type), inner(value)?),
    })
}

pub(crate) fn declared_size(dimension: &Dimension<'_>) -> Dim {
    match *dimension {
        Dimension::Value(size @ 0..) => Dim::constant(size),
        // Exporters write these for "any size", and two of them need not be equal.
        Dimension::Unknown | Dimension::Value(_) | Dimension::Param("" | "?" | "None" | "-1") => Dim::unknown(),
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
