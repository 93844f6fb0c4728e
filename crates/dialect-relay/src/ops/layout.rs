//! Layout strings, such as `NHWC` or `NCHW4c`, which say what each axis of a tensor holds.
//!
//! A capital letter is a logical axis. A number and a small letter is a block cut from that axis, so `NCHW4c`
//! keeps 32 channels as 8 blocks of 4. Relations speak of logical axes, and so serve every layout.

use std::fmt;
use std::sync::Arc;

use ir_core::Dim;
use shape_infer::{About, NodeContext, ShapeError};
use smallvec::SmallVec;

use super::relation::Outcome;

/// One axis of a tensor as it is stored.
#[derive(Clone, Copy)]
struct Axis {
    /// The capital letter of the logical axis.
    letter: u8,
    /// The size, if this is a block.
    block: Option<i64>,
}

/// The value of a layout attribute. Each logical axis occurs once, beside any number of blocks.
#[derive(Clone)]
pub(super) struct Layout<'a> {
    attribute: &'static str,
    text: &'a str,
    axes: SmallVec<[Axis; 6]>,
    /// The logical axes, as [`letter_set`] gives them.
    letters: u32,
}

/// One bit for each of some capital letters.
fn letter_set(letters: &[u8]) -> u32 {
    letters.iter().fold(0, |set, letter| set | 1 << (letter - b'A'))
}

impl<'a> Layout<'a> {
    /// Reads a layout attribute.
    pub(super) fn read(cx: &NodeContext<'a>, attribute: &'static str) -> Outcome<Self> {
        let mut layout = Self { attribute, text: cx.attr(attribute)?, axes: SmallVec::new(), letters: 0 };
        layout.parse().ok_or_else(|| ShapeError::invalid(format!("{layout} is not a layout")))?;
        cx.limits().check(ir_core::Limit::Rank, layout.axes.len())?;
        Ok(layout)
    }

    /// Reads a layout attribute that must arrange exactly these logical axes.
    pub(super) fn arranging(cx: &NodeContext<'a>, attribute: &'static str, letters: &[&str]) -> Outcome<Self> {
        let layout = Self::read(cx, attribute)?;
        if layout.letters != letters.iter().fold(0, |set, part| set | letter_set(part.as_bytes())) {
            return Err(ShapeError::invalid(format!("{layout} must arrange the axes {}", letters.concat())));
        }
        Ok(layout)
    }

    fn parse(&mut self) -> Option<()> {
        let mut number: Option<i64> = None;
        for byte in self.text.bytes() {
            let letter = byte.to_ascii_uppercase();
            match (byte, number.take()) {
                (b'0'..=b'9', digits) => {
                    number = Some(digits.unwrap_or(0).checked_mul(10)?.checked_add((byte - b'0').into())?);
                }
                (b'a'..=b'z', block @ Some(1..)) => self.axes.push(Axis { letter, block }),
                (b'A'..=b'Z', None) if !self.has(letter) => {
                    self.axes.push(Axis { letter, block: None });
                    self.letters |= letter_set(&[letter]);
                }
                _ => return None,
            }
        }
        (number.is_none() && self.letters != 0 && self.axes.iter().all(|axis| self.has(axis.letter))).then_some(())
    }

    fn has(&self, letter: u8) -> bool {
        self.letters & letter_set(&[letter]) != 0
    }

    fn blocks(&self, letter: u8) -> impl Iterator<Item = i64> {
        self.axes.iter().filter(move |axis| axis.letter == letter).filter_map(|axis| axis.block)
    }

    /// Whether both layouts have the same logical axes.
    pub(super) fn converts_to(&self, other: &Layout<'_>) -> bool {
        self.letters == other.letters
    }

    /// The position of a logical axis that must not be cut into blocks.
    pub(super) fn whole_axis(&self, letter: u8) -> Outcome<usize> {
        let position = self.axes.iter().position(|axis| axis.letter == letter);
        position.filter(|_| self.blocks(letter).next().is_none()).ok_or_else(|| {
            ShapeError::invalid(format!("{self} must have the axis {}, and no block of it", char::from(letter)))
        })
    }

    /// The logical axis of each stored axis.
    pub(super) fn letters(&self) -> impl Iterator<Item = u8> {
        self.axes.iter().map(|axis| axis.letter)
    }

    /// Requires an argument to have this layout.
    pub(super) fn view(&self, cx: &mut NodeContext<'_>, operand: usize) -> Outcome<View<'_>> {
        let about = |error: ShapeError| error.about(self.to_string());
        let dims = cx.operand_of_rank(operand, self.axes.len()).map_err(about)?;
        for (axis, size) in self.axes.iter().zip(&*dims) {
            if let Some(block) = axis.block {
                cx.require_equal(size, &block.into()).about("the size of a block").map_err(about)?;
            }
        }
        Ok(View { layout: self, dims })
    }

    /// The shape that stores logical axes of the given sizes. A last block that is not full is padded.
    pub(super) fn shape(&self, mut size_of: impl FnMut(u8) -> Outcome<Dim>) -> Outcome<Vec<Dim>> {
        let stored = |axis: &Axis| match axis.block {
            Some(block) => Ok(block.into()),
            None => Ok(self.blocks(axis.letter).fold(size_of(axis.letter)?, |size, block| size.div_ceil(block))),
        };
        self.axes.iter().map(stored).collect()
    }
}

impl fmt::Display for Layout<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={:?}", self.attribute, self.text)
    }
}

/// A tensor's sizes, seen through its layout.
pub(super) struct View<'l> {
    layout: &'l Layout<'l>,
    dims: Arc<[Dim]>,
}

impl View<'_> {
    pub(super) fn layout(&self) -> &Layout<'_> {
        self.layout
    }

    /// The size of a logical axis, which is 1 if the layout has none of this letter.
    pub(super) fn size(&self, letter: u8) -> Dim {
        let parts = self.layout.axes.iter().zip(&*self.dims).filter(|(axis, _)| axis.letter == letter);
        let parts = parts.map(|(axis, size)| axis.block.map_or_else(|| size.clone(), Dim::from));
        parts.reduce(|size, part| size * part).unwrap_or(Dim::ONE)
    }

    /// The shape in the same layout, with new sizes for some logical axes.
    pub(super) fn resized(&self, changes: &[(u8, Dim)]) -> Outcome<Vec<Dim>> {
        self.layout.shape(|letter| {
            let change = changes.iter().find(|(changed, _)| *changed == letter);
            Ok(change.map_or_else(|| self.size(letter), |(_, size)| size.clone()))
        })
    }
}
