//! `TypeProto`, one level at a time.

use smallvec::SmallVec;

use super::wire::{Decoded, for_each_field};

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

/// The fields of a declared type. Each kind is a message of its own, of which a type has one.
pub(crate) struct TypeProto;

/// The sizes of a tensor type, if it has a rank.
type Shape<'a> = Option<SmallVec<[Dimension<'a>; 6]>>;

impl TypeProto {
    pub(crate) const KINDS: [u32; 6] =
        [Self::TENSOR, Self::SEQUENCE, Self::MAP, Self::OPAQUE, Self::SPARSE_TENSOR, Self::OPTIONAL];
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

    /// The number of the field that holds the type, or 0 if there is none.
    pub(crate) fn kind(message: &[u8]) -> Decoded<u32> {
        let mut kind = 0;
        for_each_field(message, |field| {
            if Self::KINDS.contains(&field.number()) {
                kind = field.number();
            }
            Ok(())
        })?;
        Ok(kind)
    }

    /// The element type and the shape of a dense or sparse tensor type.
    pub(crate) fn decode_tensor(message: &[u8]) -> Decoded<(i64, Shape<'_>)> {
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
        Ok((elem_type, shape))
    }
}
