//! Encodes messages, and changes some fields of one while every other keeps its bytes and its place.

use std::borrow::Cow;

use buffa::encoding::varint_len;
use buffa::types::{put_float_field, put_int64_field, put_len_delimited_header};
use smallvec::SmallVec;

use super::wire::{Decoded, for_each_field};

/// An encoded message, as runs of bytes. Long runs are borrowed, so no weight is copied before it is written.
#[derive(Debug, Default)]
pub(crate) struct Message<'a> {
    pieces: Vec<Cow<'a, [u8]>>,
    /// The bytes after the last piece.
    tail: Vec<u8>,
    pieces_length: usize,
}

impl<'a> Message<'a> {
    /// Below this length, a copy costs less than a piece of its own.
    const SHORTEST_BORROWED: usize = 1024;

    const LONGEST_HEADER: usize = 16;

    pub(crate) fn new() -> Self {
        Self::default()
    }

    pub(crate) fn len(&self) -> usize {
        self.pieces_length + self.tail.len()
    }

    pub(crate) fn pieces(&self) -> impl Iterator<Item = &[u8]> {
        self.pieces.iter().map(|piece| &**piece).chain([&self.tail[..]])
    }

    fn push(&mut self, piece: Cow<'a, [u8]>) {
        if piece.len() < Self::SHORTEST_BORROWED {
            return self.tail.extend_from_slice(&piece);
        }
        self.pieces_length += self.tail.len() + piece.len();
        self.pieces.extend([std::mem::take(&mut self.tail).into(), piece]);
    }

    /// Appends fields that are already encoded.
    pub(crate) fn append(&mut self, fields: impl Into<Message<'a>>) {
        let Message { pieces, tail, .. } = fields.into();
        pieces.into_iter().for_each(|piece| self.push(piece));
        if self.tail.capacity() == 0 { self.tail = tail } else { self.push(tail.into()) }
    }

    pub(crate) fn int(mut self, number: u32, value: i64) -> Self {
        put_int64_field(number, value, &mut self.tail);
        self
    }

    pub(crate) fn float(mut self, number: u32, value: f32) -> Self {
        put_float_field(number, value, &mut self.tail);
        self
    }

    pub(crate) fn text(mut self, number: u32, text: impl AsRef<[u8]>) -> Self {
        self.tail.reserve(Self::LONGEST_HEADER + text.as_ref().len());
        put_len_delimited_header(number, text.as_ref().len() as u64, &mut self.tail);
        self.tail.extend_from_slice(text.as_ref());
        self
    }

    /// Appends a field that holds a message, or bytes that may be long.
    pub(crate) fn put(&mut self, number: u32, contents: impl Into<Message<'a>>) {
        let contents = contents.into();
        self.tail.reserve(Self::LONGEST_HEADER + contents.tail.len().min(Self::SHORTEST_BORROWED));
        put_len_delimited_header(number, contents.len() as u64, &mut self.tail);
        self.append(contents);
    }

    /// Like [`put`](Self::put), for a message that is borrowed as it is.
    pub(crate) fn put_encoded(&mut self, number: u32, contents: &'a [u8]) {
        put_len_delimited_header(number, contents.len() as u64, &mut self.tail);
        self.push(contents.into());
    }

    /// Like [`put`](Self::put), for a message of just these strings. It is encoded in place.
    pub(crate) fn put_texts<const N: usize>(&mut self, number: u32, fields: [(u32, &[u8]); N]) {
        let length = |&(number, text): &(u32, &[u8])| {
            varint_len(u64::from(number) << 3) + varint_len(text.len() as u64) + text.len()
        };
        put_len_delimited_header(number, fields.iter().map(length).sum::<usize>() as u64, &mut self.tail);
        for (number, text) in fields {
            put_len_delimited_header(number, text.len() as u64, &mut self.tail);
            self.tail.extend_from_slice(text);
        }
    }

    pub(crate) fn nested(mut self, number: u32, contents: impl Into<Message<'a>>) -> Self {
        self.put(number, contents);
        self
    }
}

impl<'a> From<&'a [u8]> for Message<'a> {
    fn from(encoded: &'a [u8]) -> Self {
        let mut message = Self::new();
        message.push(encoded.into());
        message
    }
}

/// Changes to a message. Starting from no message at all, this builds a new one.
pub(crate) struct Edit<'a> {
    /// The parts that the original is merged from.
    original: SmallVec<[&'a [u8]; 1]>,
    /// All the fields of each number that changes.
    changes: Vec<(u32, Option<Message<'a>>)>,
}

impl<'a> Edit<'a> {
    pub(crate) fn of(original: &'a [u8]) -> Self {
        Self::of_parts(&[original])
    }

    pub(crate) fn of_parts(parts: &[&'a [u8]]) -> Self {
        Self { original: parts.into(), changes: Vec::new() }
    }

    /// Puts `fields`, which all have this number, in place of those that the original has.
    pub(crate) fn set(&mut self, number: u32, fields: Message<'a>) -> &mut Self {
        self.changes.retain(|(known, _)| *known != number);
        self.changes.push((number, Some(fields)));
        self
    }

    pub(crate) fn clear(&mut self, numbers: &[u32]) -> &mut Self {
        numbers.iter().fold(self, |edit, &number| edit.set(number, Message::new()))
    }

    pub(crate) fn set_int(&mut self, number: u32, value: i64) -> &mut Self {
        self.set(number, Message::new().int(number, value))
    }

    pub(crate) fn set_nested(&mut self, number: u32, contents: impl Into<Message<'a>>) -> &mut Self {
        self.set(number, Message::new().nested(number, contents))
    }

    /// Changes a string unless it is `old`, since a file may spell an empty one by leaving it out or not.
    pub(crate) fn change_text(&mut self, number: u32, old: &str, new: &str) -> &mut Self {
        match new {
            _ if new == old => self,
            "" => self.clear(&[number]),
            _ => self.set(number, Message::new().text(number, new)),
        }
    }

    /// A changed field stands where it did. A new one goes before the first with a higher number.
    pub(crate) fn finish(&mut self) -> Decoded<Message<'a>> {
        let (mut edited, changes) = (Message::new(), &mut self.changes);
        if changes.is_empty() {
            self.original.iter().for_each(|&part| edited.push(part.into()));
            return Ok(edited);
        }
        changes.sort_by_key(|(number, _)| *number);
        // Fields of one number mostly come in a run, and are then copied or dropped as one.
        let mut runs = SmallVec::<[(u32, &'a [u8]); 16]>::new();
        for part in &self.original {
            let (first_run, mut start, mut end) = (runs.len(), 0, 0);
            for_each_field(part, |field| {
                match runs[first_run..].last() {
                    Some(&(number, _)) if number == field.number() => _ = runs.pop(),
                    _ => start = end,
                }
                end += field.encoded().len();
                runs.push((field.number(), &part[start..end]));
                Ok(())
            })?;
        }
        let is_new = changes.iter().map(|(number, _)| runs.iter().all(|(present, _)| present != number));
        let is_new: SmallVec<[bool; 16]> = is_new.collect();
        for &(present, run) in &runs {
            let all = changes.iter_mut().zip(&is_new);
            let due = all.filter(|((number, _), is_new)| *number == present || (*number < present && **is_new));
            due.filter_map(|((_, fields), _)| fields.take()).for_each(|fields| edited.append(fields));
            if changes.iter().all(|(number, _)| *number != present) {
                edited.push(run.into());
            }
        }
        changes.drain(..).filter_map(|(_, fields)| fields).for_each(|fields| edited.append(fields));
        Ok(edited)
    }
}
