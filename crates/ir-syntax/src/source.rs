//! A named text, and the mapping from its byte offsets to lines and columns.

use std::ops::Range;
use std::sync::OnceLock;

/// The text of a model file. [`Span`](ir_core::Span)s are offsets into [`Source::text`].
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: String,
    /// Built on first use, since a valid file never needs it.
    line_starts: OnceLock<Vec<usize>>,
    /// The characters before each [`BLOCK`] of bytes, so that a column costs little however long its line is.
    block_starts: OnceLock<Vec<usize>>,
}

const BLOCK: usize = 256;

/// A place in a [`Source`], counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Position {
    /// The line.
    pub line: usize,
    /// The character in the line.
    pub column: usize,
}

impl Source {
    /// A source with the given name, usually its path. A leading byte order mark is dropped.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        let mut text = text.into();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Self { name: name.into(), text, line_starts: OnceLock::new(), block_starts: OnceLock::new() }
    }

    /// A source from UTF-8. Invalid bytes become U+FFFD, so that a comment in another encoding does no harm.
    pub fn from_bytes(name: impl Into<String>, bytes: &[u8]) -> Self {
        Self::new(name, String::from_utf8_lossy(bytes))
    }

    /// The name shown in diagnostics.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line and column of a byte offset.
    pub fn position(&self, offset: usize) -> Position {
        let offset = self.boundary(offset);
        let (line, start) = self.line_at(offset);
        Position { line, column: self.characters_before(offset) - self.characters_before(start) + 1 }
    }

    fn characters_before(&self, offset: usize) -> usize {
        let count = |bytes: Range<usize>| bytes.filter(|&at| self.text.is_char_boundary(at)).count();
        let starts = self.block_starts.get_or_init(|| {
            let blocks = (0..=self.text.len()).step_by(BLOCK).map(|start| count(start..start + BLOCK));
            blocks.scan(0, |total, block| Some(std::mem::replace(total, *total + block))).collect()
        });
        starts[offset / BLOCK] + count(offset - offset % BLOCK..offset)
    }

    /// The nearest character boundary at or before `offset`.
    pub(crate) fn boundary(&self, offset: usize) -> usize {
        (0..=offset.min(self.text.len())).rfind(|&at| self.text.is_char_boundary(at)).unwrap_or(0)
    }

    /// The number and the start of the line that holds `offset`.
    pub(crate) fn line_at(&self, offset: usize) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends_line = |at: usize| bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
            std::iter::once(0).chain((0..bytes.len()).filter(|&at| ends_line(at)).map(|at| at + 1)).collect()
        });
        let line = starts.partition_point(|&start| start <= offset);
        (line, starts[line - 1])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_right_all_along_a_long_line() {
        let source = Source::new("model", format!("a\n{}", "é".repeat(511)));
        for before in 0..=511 {
            assert_eq!(source.position(2 + 2 * before), Position { line: 2, column: before + 1 });
        }
    }

    #[test]
    fn positions_count_characters_under_any_line_end() {
        for text in ["a\né=x", "a\r\né=x", "a\ré=x", "\u{feff}a\né=x"] {
            let source = Source::new("model", text);
            let position = source.position(source.text().find('x').unwrap());
            assert_eq!((position.line, position.column), (2, 3), "{text:?}");
        }
    }
}
