//! Encodes fields, and changes some fields of a message while every other keeps its bytes and its place.

use buffa::types::{put_bytes_field, put_int64_field, put_len_delimited_header};

use super::wire::{Decoded, for_each_field, nested_in};

pub(crate) fn integer(number: u32, value: i64) -> Vec<u8> {
    let mut field = Vec::new();
    put_int64_field(number, value, &mut field);
    field
}

/// A field that holds a message or a string.
pub(crate) fn nested(number: u32, contents: &[u8]) -> Vec<u8> {
    let mut field = Vec::new();
    put_bytes_field(number, contents, &mut field);
    field
}

/// The start of a field whose contents, `length` bytes of them, are written separately.
pub(crate) fn header(number: u32, length: usize) -> Vec<u8> {
    let mut start = Vec::new();
    put_len_delimited_header(number, length as u64, &mut start);
    start
}

/// `message` without the fields that have these numbers, and with `fields` where the first was, or at the end.
pub(crate) fn replace(message: &[u8], numbers: &[u32], mut fields: &[u8]) -> Decoded<Vec<u8>> {
    let mut edited = Vec::with_capacity(message.len() + fields.len());
    for_each_field(message, |field| {
        edited.extend(if numbers.contains(&field.number()) { std::mem::take(&mut fields) } else { field.encoded() });
        Ok(())
    })?;
    edited.extend(fields);
    Ok(edited)
}

/// `message` with `edit` applied to the message in one of its fields.
pub(crate) fn edit_nested(
    message: &[u8],
    number: u32,
    edit: impl FnOnce(&[u8]) -> Decoded<Vec<u8>>,
) -> Decoded<Vec<u8>> {
    replace(message, &[number], &nested(number, &edit(nested_in(message, number)?)?))
}
