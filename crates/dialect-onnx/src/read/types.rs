//! Reads declared types.

use ir_core::{Dim, Limit, Limits, Tensor, TensorShape, Type};
use rustc_hash::FxHashMap;

use super::Step;
use crate::dtype::{dtype_from_code, map_type, opaque_type, sparse_type};
use crate::proto::{Dimension, TypeProto, ValueInfoProto, find_field, key_and_value, merged_in};

/// Reads types. Those that name the same symbol share it, which makes them quick to read and to compare.
pub(crate) struct TypeReader<'a> {
    limits: &'a Limits,
    symbols: FxHashMap<Box<str>, Dim>,
}

impl<'a> TypeReader<'a> {
    pub(crate) fn new(limits: &'a Limits) -> Self {
        Self { limits, symbols: FxHashMap::default() }
    }

    /// The type that an encoded `TypeProto` declares. What it leaves out, or we do not know, is unknown.
    pub(crate) fn declared(&mut self, message: &[u8]) -> Step<Type> {
        self.nested(message, 0)
    }

    /// The type that a `ValueInfoProto` declares.
    pub(crate) fn of_entry(&mut self, entry: &ValueInfoProto<'_>) -> Step<Type> {
        self.declared(&merged_in(entry.message, ValueInfoProto::TYPE)?)
    }

    fn size(&mut self, dimension: &Dimension<'_>) -> Dim {
        let Dimension::Param(name) = *dimension else { return declared_size(dimension) };
        if let Some(known) = self.symbols.get(name) {
            return known.clone();
        }
        self.symbols.entry(name.into()).or_insert(declared_size(dimension)).clone()
    }

    fn nested(&mut self, message: &[u8], depth: usize) -> Step<Type> {
        let limits = self.limits;
        limits.check(Limit::Nesting, depth)?;
        let kind = TypeProto::kind(message)?;
        let body = merged_in(message, kind)?;
        let mut inner = |number| self.nested(&merged_in(&body, number)?, depth + 1);
        Ok(match kind {
            TypeProto::TENSOR | TypeProto::SPARSE_TENSOR => {
                let (code, dims) = TypeProto::decode_tensor(&body)?;
                limits.check(Limit::Rank, dims.as_ref().map_or(0, |dims| dims.len()))?;
                let shape = dims.map_or(TensorShape::unknown(), |dims| dims.iter().map(|it| self.size(it)).collect());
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
