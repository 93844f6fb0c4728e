//! `AttributeProto`: a name and one value of any of fourteen kinds.

use smallvec::SmallVec;

use super::wire::{Decoded, for_each_field};

/// The value of an attribute. Tensors, types and graphs are still encoded.
pub(crate) enum AttributeValue<'a> {
    Missing,
    /// One message in several fields, which would have to be copied to be merged.
    InParts,
    Float(f32),
    Int(i64),
    Floats(Vec<f32>),
    Ints(SmallVec<[i64; 8]>),
    One(Payload, &'a [u8]),
    Many(Payload, Vec<&'a [u8]>),
}

/// What the bytes of a length-delimited value stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Payload {
    String,
    Tensor,
    SparseTensor,
    Type,
    Graph,
}

pub(crate) struct AttributeProto<'a> {
    pub(crate) name: &'a str,
    /// In a function's body, the attribute of the call that supplies the value.
    pub(crate) refers_to: Option<&'a str>,
    pub(crate) value: AttributeValue<'a>,
}

/// The field that holds the value, for each `AttributeType` from 1 on.
pub(crate) const VALUE_FIELDS: [u32; 14] = [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 22, 23, 14, 15];

impl<'a> AttributeProto<'a> {
    pub(crate) const NAME: u32 = 1;
    pub(crate) const TYPE: u32 = 20;

    pub(crate) fn decode(message: &'a [u8]) -> Decoded<Self> {
        let (mut name, mut refers_to, mut declared, mut present) = ("", None, None, 0);
        // The kind comes last, so the stretch with the values is read again.
        let (mut position, mut values) = (0, None);
        for_each_field(message, |field| {
            let start = position;
            position += field.encoded().len();
            match field.number() {
                Self::NAME => name = field.text()?,
                Self::TYPE => {
                    declared =
                        usize::try_from(field.int()?).ok().and_then(|kind| VALUE_FIELDS.get(kind.checked_sub(1)?))
                }
                21 => refers_to = Some(field.text()?).filter(|name| !name.is_empty()),
                number if VALUE_FIELDS.contains(&number) => {
                    present = number;
                    values.get_or_insert(start..position).end = position;
                }
                _ => {}
            }
            Ok(())
        })?;
        // The earliest files give no type, and an empty list or a zero may give no value.
        let number = declared.copied().unwrap_or(present);
        let mut value = AttributeValue::empty(number);
        for_each_field(&message[values.unwrap_or_default()], |field| {
            match &mut value {
                _ if field.number() != number => {}
                AttributeValue::Missing | AttributeValue::InParts => {}
                AttributeValue::Float(float) => *float = field.float()?,
                AttributeValue::Int(int) => *int = field.int()?,
                AttributeValue::Floats(floats) => field.floats(|float| floats.push(float))?,
                AttributeValue::Ints(ints) => field.ints(|int| ints.push(int))?,
                AttributeValue::One(payload, item) if *payload != Payload::String && !item.is_empty() => {
                    value = AttributeValue::InParts;
                }
                AttributeValue::One(_, item) => *item = field.bytes()?,
                AttributeValue::Many(_, items) => items.push(field.bytes()?),
            }
            Ok(())
        })?;
        Ok(Self { name, refers_to, value })
    }
}

impl AttributeValue<'_> {
    fn empty(field_number: u32) -> Self {
        match field_number {
            2 => Self::Float(0.0),
            3 => Self::Int(0),
            4 => Self::One(Payload::String, &[]),
            5 => Self::One(Payload::Tensor, &[]),
            6 => Self::One(Payload::Graph, &[]),
            14 => Self::One(Payload::Type, &[]),
            22 => Self::One(Payload::SparseTensor, &[]),
            7 => Self::Floats(Vec::new()),
            8 => Self::Ints(SmallVec::new()),
            9 => Self::Many(Payload::String, Vec::new()),
            10 => Self::Many(Payload::Tensor, Vec::new()),
            11 => Self::Many(Payload::Graph, Vec::new()),
            15 => Self::Many(Payload::Type, Vec::new()),
            23 => Self::Many(Payload::SparseTensor, Vec::new()),
            _ => Self::Missing,
        }
    }
}
