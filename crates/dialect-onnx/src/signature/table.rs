//! The tables' texts, cut into entries at compile time so that a process pays only for the operators that it uses.

use crate::Domain;

/// The text of one domain's signatures.
#[derive(Clone, Copy)]
pub(crate) struct Table {
    text: &'static str,
    /// For each entry: where it starts, where its name ends, and where it ends. They are sorted by name.
    places: &'static [[usize; 3]],
}

macro_rules! table {
    ($($file:literal),+) => {{
        const TEXT: &str = concat!($(include_str!($file)),+);
        Table { text: TEXT, places: &const { places::<{ count(TEXT.as_bytes()) }>(TEXT.as_bytes()) } }
    }};
}

impl Table {
    pub(crate) fn of(domain: Domain) -> Self {
        match domain {
            Domain::Default => table!("onnxruntime.txt", "ai.onnx.txt"),
            Domain::Ml => table!("ai.onnx.ml.txt"),
            Domain::Preview => table!("ai.onnx.preview.txt"),
            Domain::Training => table!("ai.onnx.preview.training.txt"),
            Domain::Microsoft => table!("com.microsoft.txt"),
        }
    }

    /// The operator of each entry.
    pub(crate) fn names(self) -> impl ExactSizeIterator<Item = &'static str> {
        self.places.iter().map(move |&[start, name_end, _]| &self.text[start..name_end])
    }

    pub(crate) fn entry(self, position: usize) -> &'static str {
        let [start, _, end] = self.places[position];
        &self.text[start..end]
    }
}

/// An entry goes on while its lines are indented.
const fn end_of_entry(text: &[u8], start: usize) -> usize {
    let mut end = start + 1;
    while end < text.len() && (text[end - 1] != b'\n' || text[end] == b' ') {
        end += 1;
    }
    end
}

const fn count(text: &[u8]) -> usize {
    let (mut start, mut entries) = (0, 0);
    while start < text.len() {
        (start, entries) = (end_of_entry(text, start), entries + 1);
    }
    entries
}

const fn places<const N: usize>(text: &[u8]) -> [[usize; 3]; N] {
    let (mut places, mut start, mut position) = ([[0; 3]; N], 0, 0);
    while position < N {
        let (mut name_end, end) = (start, end_of_entry(text, start));
        while !matches!(text[name_end], b'@' | b' ') {
            name_end += 1;
        }
        let mut place = position;
        while place > 0 && comes_before(text, [start, name_end], [places[place - 1][0], places[place - 1][1]]) {
            (places[place], place) = (places[place - 1], place - 1);
        }
        places[place] = [start, name_end, end];
        (start, position) = (end, position + 1);
    }
    places
}

const fn comes_before(text: &[u8], [mut left, left_end]: [usize; 2], [mut right, right_end]: [usize; 2]) -> bool {
    while left < left_end && right < right_end && text[left] == text[right] {
        (left, right) = (left + 1, right + 1);
    }
    right < right_end && (left == left_end || text[left] < text[right])
}
