//! A protobuf message as a run of fields that borrow from the file.
//!
//! Stepping over a field costs the same whatever its length, so weights are never touched.

use std::borrow::Cow;

use buffa::DecodeError;
use buffa::encoding::{Tag, WireType, decode_varint, skip_field};
use buffa::types::{borrow_bytes, decode_fixed32, decode_fixed64};

/// Bytes that are not the protobuf message they should be.
#[derive(Debug)]
pub(crate) struct Malformed {
    /// The address of the field at fault. A message does not know where in the file it lies.
    address: usize,
    cause: DecodeError,
}

impl Malformed {
    #[cold]
    fn new(field: &[u8], cause: DecodeError) -> Box<Self> {
        Box::new(Self { address: field.as_ptr().addr(), cause })
    }

    /// The fault and its place in `file`, which the message was cut from.
    pub(crate) fn describe(&self, file: &[u8]) -> String {
        let offset = self.address.saturating_sub(file.as_ptr().addr());
        format!("not an ONNX model, or a damaged one: {} in the field at byte {offset}", self.cause)
    }
}

pub(crate) type Decoded<T> = Result<T, Box<Malformed>>;

/// One field of a message.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    tag: Tag,
    /// The value of a field that holds a number.
    bits: u64,
    /// The contents of a length-delimited field.
    payload: &'a [u8],
    /// The whole field, tag included.
    encoded: &'a [u8],
}

/// Calls `visit` with each field of `message`, in the file's order.
#[inline]
pub(crate) fn for_each_field<'a>(message: &'a [u8], mut visit: impl FnMut(Field<'a>) -> Decoded<()>) -> Decoded<()> {
    let mut rest = message;
    while !rest.is_empty() {
        let field = match Field::short(rest) {
            Some(field) => field,
            None => Field::first(rest).map_err(|cause| Malformed::new(rest, cause))?,
        };
        rest = &rest[field.encoded.len()..];
        visit(field)?;
    }
    Ok(())
}

/// The last field with this number, which is the one that counts.
pub(crate) fn find_field(message: &[u8], number: u32) -> Decoded<Option<Field<'_>>> {
    let mut found = None;
    for_each_field(message, |field| {
        if field.number() == number {
            found = Some(field);
        }
        Ok(())
    })?;
    Ok(found)
}

/// The message in the field with this number. One that is absent is empty.
pub(crate) fn nested_in(message: &[u8], number: u32) -> Decoded<&[u8]> {
    find_field(message, number)?.map_or(Ok(&[]), |field| field.bytes())
}

/// The same, with every part: a message that is given twice is the two merged.
pub(crate) fn merged_in(message: &[u8], number: u32) -> Decoded<Cow<'_, [u8]>> {
    let mut merged = Cow::Borrowed(&message[..0]);
    for_each_field(message, |field| {
        match field.number() == number {
            true if merged.is_empty() => merged = field.bytes()?.into(),
            true => merged.to_mut().extend(field.bytes()?),
            false => {}
        }
        Ok(())
    })?;
    Ok(merged)
}

/// The message or string in each field with this number.
pub(crate) fn repeated_in(message: &[u8], number: u32) -> Decoded<Vec<&[u8]>> {
    let mut items = Vec::new();
    for_each_field(message, |field| {
        if field.number() == number {
            items.push(field.bytes()?);
        }
        Ok(())
    })?;
    Ok(items)
}

impl<'a> Field<'a> {
    /// The first field of `message` if its tag and its length or value take at most three bytes, as nearly all do.
    #[inline(always)]
    fn short(message: &'a [u8]) -> Option<Self> {
        let (tag, header, number) = match *message {
            [tag @ 8..0x80, low @ ..0x80, ..] => (tag, 2, usize::from(low)),
            [tag @ 8..0x80, low, high @ ..0x80, ..] => (tag, 3, usize::from(low & 0x7f) | usize::from(high) << 7),
            [tag @ 0x80..=0xff, 1, low @ ..0x80, ..] => (tag, 3, usize::from(low)),
            _ => return None,
        };
        let (wire_type, bits, length) = match tag & 7 {
            2 => (WireType::LengthDelimited, 0, number),
            0 => (WireType::Varint, number as u64, 0),
            _ => return None,
        };
        let encoded = message.get(..header + length)?;
        Some(Self { tag: Tag::new(u32::from(tag >> 3), wire_type), bits, payload: &encoded[header..], encoded })
    }

    #[inline(never)]
    fn first(start: &'a [u8]) -> Result<Self, DecodeError> {
        let rest = &mut { start };
        let tag = Tag::decode(rest)?;
        let (mut bits, mut payload) = (0, &start[..0]);
        match tag.wire_type() {
            WireType::LengthDelimited => payload = borrow_bytes(rest)?,
            WireType::Varint => bits = decode_varint(rest)?,
            WireType::Fixed32 => bits = decode_fixed32(rest)?.into(),
            WireType::Fixed64 => bits = decode_fixed64(rest)?,
            _ => skip_field(tag, rest)?,
        }
        Ok(Self { tag, bits, payload, encoded: &start[..start.len() - rest.len()] })
    }

    #[inline]
    pub(crate) fn number(&self) -> u32 {
        self.tag.field_number()
    }

    #[inline]
    pub(crate) fn encoded(&self) -> &'a [u8] {
        self.encoded
    }

    #[inline]
    fn expect(&self, wire_type: WireType) -> Decoded<()> {
        if self.tag.wire_type() == wire_type {
            return Ok(());
        }
        let cause = DecodeError::WireTypeMismatch {
            field_number: self.number(),
            expected: wire_type as u8,
            actual: self.tag.wire_type() as u8,
        };
        Err(Malformed::new(self.encoded, cause))
    }

    /// The field as bytes or as a nested message.
    #[inline]
    pub(crate) fn bytes(&self) -> Decoded<&'a [u8]> {
        self.expect(WireType::LengthDelimited).map(|()| self.payload)
    }

    #[inline(always)]
    pub(crate) fn text(&self) -> Decoded<&'a str> {
        smoothutf8::from_utf8(self.bytes()?).ok_or_else(|| Malformed::new(self.encoded, DecodeError::InvalidUtf8))
    }

    #[inline]
    pub(crate) fn int(&self) -> Decoded<i64> {
        self.expect(WireType::Varint).map(|()| self.bits.cast_signed())
    }

    pub(crate) fn float(&self) -> Decoded<f32> {
        self.expect(WireType::Fixed32).map(|()| f32::from_bits(self.bits as u32))
    }

    /// Gives `push` each integer of a repeated field.
    #[inline]
    pub(crate) fn ints(&self, mut push: impl FnMut(i64)) -> Decoded<()> {
        self.repeated(WireType::Varint, decode_varint, |bits| push(bits.cast_signed()))
    }

    /// Gives `push` each `float` of a repeated field.
    pub(crate) fn floats(&self, mut push: impl FnMut(f32)) -> Decoded<()> {
        let decode = |rest: &mut &[u8]| decode_fixed32(rest).map(u64::from);
        self.repeated(WireType::Fixed32, decode, |bits| push(f32::from_bits(bits as u32)))
    }

    /// Gives `push` each `double` of a repeated field.
    pub(crate) fn doubles(&self, mut push: impl FnMut(f64)) -> Decoded<()> {
        self.repeated(WireType::Fixed64, decode_fixed64, |bits| push(f64::from_bits(bits)))
    }

    /// A repeated number may come one to a field, or many packed into one.
    #[inline]
    fn repeated(
        &self,
        unpacked: WireType,
        decode: impl Fn(&mut &'a [u8]) -> Result<u64, DecodeError>,
        mut push: impl FnMut(u64),
    ) -> Decoded<()> {
        if self.tag.wire_type() == unpacked {
            push(self.bits);
            return Ok(());
        }
        let mut rest = self.bytes()?;
        while !rest.is_empty() {
            push(decode(&mut rest).map_err(|cause| Malformed::new(self.encoded, cause))?);
        }
        Ok(())
    }
}
