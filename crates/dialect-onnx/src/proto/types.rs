//! `TypeProto`, one level at a time.

use smallvec::SmallVec;

use super::wire::{Decoded, find_field, for_each_field, nested_in};

/// One axis of a declared shape.
#[derive(Clone, Copy)]
pub(crate) enum Dimension<'a> {
    Unknown,
    Value(i64),
    Param(&'a str),
}

impl<'a> Dimension<'a> {
    pub(crate) const VALUE: u32 = 1;
    pub(crate) const PARAM: u32 = 2;

    pub(crate) fn decode(message: &'a [u8]) -> Decoded<Self> {
        let mut dimension = Self::Unknown;
        for_each_field(message, |field| {
            match field.number() {
                Self::VALUE => dimension = Self::Value(field.int()?),
                Self::PARAM => dimension = Self::Param(field.text()?),
                _ => {}
            }
            Ok(())
        })?;
        Ok(dimension)
    }
}

/// A declared type. The slices are further `TypeProto` messages.
pub(crate) enum TypeProto<'a> {
    Unknown,
    Tensor { elem_type: i64, shape: Option<SmallVec<[Dimension<'a>; 6]>> },
    Sparse { elem_type: i64, shape: Option<SmallVec<[Dimension<'a>; 6]>> },
    Opaque { domain: &'a str, name: &'a str },
    Sequence(&'a [u8]),
    Optional(&'a [u8]),
    Map { key_type: i64, value: &'a [u8] },
}

impl<'a> TypeProto<'a> {
    pub(crate) const TENSOR: u32 = 1;
    pub(crate) const SEQUENCE: u32 = 4;
    pub(crate) const MAP: u32 = 5;
    pub(crate) const OPAQUE: u32 = 7;
    pub(crate) const SPARSE_TENSOR: u32 = 8;
    pub(crate) const OPTIONAL: u32 = 9;
    /// Within a tensor, sequence or optional type; within a map type, the key's.
    pub(crate) const ELEM_TYPE: u32 = 1;
    /// Within a tensor type.
    pub(crate) const SHAPE: u32 = 2;
    /// Within a map type.
    pub(crate) const VALUE_TYPE: u32 = 2;
    /// Within a shape.
    pub(crate) const DIM: u32 = 1;

    pub(crate) fn decode(message: &'a [u8]) -> Decoded<Self> {
        let mut decoded = Self::Unknown;
        for_each_field(message, |field| {
            match field.number() {
                Self::TENSOR => decoded = Self::decode_tensor(field.bytes()?)?,
                Self::SPARSE_TENSOR => {
                    if let Self::Tensor { elem_type, shape } = Self::decode_tensor(field.bytes()?)? {
                        decoded = Self::Sparse { elem_type, shape };
                    }
                }
                Self::OPAQUE => {
                    let (domain, name) = super::key_and_value(field.bytes()?)?;
                    decoded = Self::Opaque { domain, name };
                }
                Self::SEQUENCE => decoded = Self::Sequence(nested_in(field.bytes()?, Self::ELEM_TYPE)?),
                Self::OPTIONAL => decoded = Self::Optional(nested_in(field.bytes()?, Self::ELEM_TYPE)?),
                Self::MAP => {
                    let key_type = find_field(field.bytes()?, Self::ELEM_TYPE)?.map_or(Ok(0), |key| key.int())?;
                    decoded = Self::Map { key_type, value: nested_in(field.bytes()?, Self::VALUE_TYPE)? };
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(decoded)
    }

    fn decode_tensor(message: &'a [u8]) -> Decoded<Self> {
        let (mut elem_type, mut shape) = (0, None);
        for_each_field(message, |field| {
            match field.number() {
                Self::ELEM_TYPE => elem_type = field.int()?,
                Self::SHAPE => {
                    let dims = shape.get_or_insert_with(SmallVec::new);
                    for_each_field(field.bytes()?, |dim| {
                        if dim.number() == Self::DIM {
                            dims.push(Dimension::decode(dim.bytes()?)?);
                        }
                        Ok(())
                    })?;
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(Self::Tensor { elem_type, shape })
    }
}
