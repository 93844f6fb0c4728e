//! The names of operations and attributes, which are searched for at every node.

use std::cmp::Ordering;
use std::fmt;

use smol_str::SmolStr;

/// A name that keeps its first bytes as a number, so that most comparisons are of one word.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Name {
    prefix: u64,
    text: SmolStr,
}

/// The first eight bytes, padded with zeros. Where two of these differ, they are in the order of their texts.
#[inline]
pub(crate) fn prefix_of(text: &str) -> u64 {
    match text.as_bytes().first_chunk() {
        Some(&bytes) => u64::from_be_bytes(bytes),
        None => text
            .bytes()
            .fold(0, |word: u64, byte| word << 8 | u64::from(byte))
            .unbounded_shl(64 - 8 * text.len() as u32),
    }
}

/// A text that is to be compared with many names.
#[derive(Clone, Copy)]
pub(crate) struct Wanted<'a> {
    prefix: u64,
    text: &'a str,
}

impl<'a> Wanted<'a> {
    #[inline]
    pub(crate) fn new(text: &'a str) -> Self {
        Self { prefix: prefix_of(text), text }
    }
}

impl Name {
    pub(crate) fn of_static(text: &'static str) -> Self {
        Self { prefix: prefix_of(text), text: SmolStr::new_static(text) }
    }

    #[inline]
    pub(crate) fn as_str(&self) -> &str {
        &self.text
    }

    #[inline]
    pub(crate) fn as_wanted(&self) -> Wanted<'_> {
        Wanted { prefix: self.prefix, text: &self.text }
    }

    #[inline]
    pub(crate) fn is(&self, wanted: Wanted<'_>) -> bool {
        self.prefix == wanted.prefix
            && self.text.len() == wanted.text.len()
            && (wanted.text.len() <= 8 || self.text == wanted.text)
    }

    #[inline]
    pub(crate) fn order(&self, wanted: Wanted<'_>) -> Ordering {
        self.prefix.cmp(&wanted.prefix).then_with(|| self.as_str().cmp(wanted.text))
    }
}

impl From<&str> for Name {
    #[inline]
    fn from(text: &str) -> Self {
        Self { prefix: prefix_of(text), text: text.into() }
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_compare_as_their_texts_do() {
        let texts = ["", "\0", "a", "a\0", "ab", "b", "dilation", "dilation\0", "dilations", "dilationz", "é"];
        for (left, right) in texts.into_iter().flat_map(|left| texts.map(|right| (left, right))) {
            assert_eq!(Name::from(left).is(Wanted::new(right)), left == right, "{left:?} and {right:?}");
            assert_eq!(Name::from(left).order(Wanted::new(right)), left.cmp(right), "{left:?} and {right:?}");
            assert_eq!(Name::from(left).cmp(&right.into()), left.cmp(right), "{left:?} and {right:?}");
        }
    }
}
