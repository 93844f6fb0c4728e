//! The variables of size expressions.

use std::fmt::{self, Write};
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use smol_str::SmolStr;

use crate::ValueId;
use crate::name::prefix_of;
use crate::text::is_word;

/// A size that is fixed during a run but not known before it. It is never negative.
///
/// A symbol is either *named* by the model, or *fresh*: made by inference to stand for one axis of one value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(Repr);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Repr {
    Named(SmolStr),
    Fresh { value: ValueId, field: Option<u32>, axis: u32 },
}

/// Words that a size expression, read as Python, would not take for a variable.
#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "_", "False", "None", "True", "and", "as", "assert", "async", "await", "break", "broadcast", "class",
    "continue", "def", "del", "elif", "else", "except", "finally", "for", "from", "global", "if", "import",
    "in", "is", "lambda", "max", "min", "nonlocal", "not", "or", "pass", "raise", "return", "try",
    "while", "with", "yield",
];

impl Symbol {
    /// The symbol with this name. Any text is a name.
    pub fn named(name: &str) -> Self {
        Self(Repr::Named(name.into()))
    }

    /// The name, unless the symbol is fresh.
    pub fn name(&self) -> Option<&str> {
        match &self.0 {
            Repr::Named(name) => Some(name),
            Repr::Fresh { .. } => None,
        }
    }

    /// Whether inference made this symbol up, for a size that the model does not name.
    #[inline]
    pub fn is_fresh(&self) -> bool {
        matches!(self.0, Repr::Fresh { .. })
    }

    /// Whether this is named `?`, or `?` and a number. A dialect's own type may hold one where any size will do, as a
    /// function's type does. It is no size, so it is shown as unknown.
    pub fn is_placeholder(&self) -> bool {
        self.name().and_then(|name| name.strip_prefix('?')).is_some_and(|rest| rest.bytes().all(|c| c.is_ascii_digit()))
    }

    /// The value that a fresh symbol measures.
    pub fn value(&self) -> Option<ValueId> {
        self.place().map(|(value, ..)| value)
    }

    /// The axis that a fresh symbol measures.
    pub fn axis(&self) -> Option<usize> {
        self.place().map(|(.., axis)| axis as usize)
    }

    /// The symbol for one axis of a value, or of a field of it if it is a tuple.
    pub fn fresh(value: ValueId, field: Option<u32>, axis: u32) -> Self {
        Self(Repr::Fresh { value, field, axis })
    }

    /// The value, field and axis that a [fresh](Self::fresh) symbol was made for.
    pub fn place(&self) -> Option<(ValueId, Option<u32>, u32)> {
        match self.0 {
            Repr::Named(_) => None,
            Repr::Fresh { value, field, axis } => Some((value, field, axis)),
        }
    }

    /// A number that never falls from one symbol to a greater one.
    pub(super) fn sort_key(&self) -> u64 {
        self.name().map_or(u64::MAX, prefix_of)
    }

    /// This symbol's bit in [`Dim::symbol_mask`](crate::Dim::symbol_mask).
    #[doc(hidden)]
    pub fn mask(&self) -> u64 {
        1 << (FxBuildHasher.hash_one(self) % 64)
    }
}

/// A name that is no identifier goes in single quotes. A fresh symbol is `?value.axis`, quoted under `{:#}`.
impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Named(name) if is_identifier(name) => f.write_str(name),
            Repr::Named(name) => {
                f.write_char('\'')?;
                for c in name.chars() {
                    match c {
                        '\'' | '\\' => write!(f, "\\{c}")?,
                        _ if c.is_control() => write!(f, "\\x{:02x}", u32::from(c))?,
                        _ => f.write_char(c)?,
                    }
                }
                f.write_char('\'')
            }
            Repr::Fresh { value, field, axis } => {
                let quote = if f.alternate() { "'" } else { "" };
                let field = field.map(|field| format!(".{field}")).unwrap_or_default();
                write!(f, "{quote}?{}{field}.{axis}{quote}", value.index())
            }
        }
    }
}

fn is_identifier(name: &str) -> bool {
    is_word(name) && !RESERVED.contains(&name)
}
