//! What readers, the verifier and inference have to say about a model.
//!
//! These are plain data. Drawing them over a source text is `ir-syntax`'s job.

use std::fmt;
use std::ops::Range;

/// A range of bytes in the text that a graph was read from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    /// The bytes from `start` up to `end`. Offsets past 4 GiB saturate.
    #[inline]
    pub fn new(start: usize, end: usize) -> Self {
        let offset = |at: usize| u32::try_from(at).unwrap_or(u32::MAX);
        Self { start: offset(start), end: offset(end.max(start)) }
    }

    /// The offset of the first byte.
    #[inline]
    pub fn start(self) -> usize {
        self.start as usize
    }

    /// The offset just past the last byte.
    #[inline]
    pub fn end(self) -> usize {
        self.end as usize
    }

    /// The span as a range that indexes the text.
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start()..self.end()
    }

    /// The smallest span that covers both.
    #[inline]
    #[must_use]
    pub fn to(self, other: Span) -> Span {
        Span { start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}

impl From<Range<usize>> for Span {
    #[inline]
    fn from(range: Range<usize>) -> Self {
        Self::new(range.start, range.end)
    }
}

/// Whether a diagnostic makes the model invalid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The model is still valid.
    Warning,
    /// The model is invalid.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// A remark that supports a [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Note {
    /// The remark.
    pub message: String,
    /// The text that it is about.
    pub span: Option<Span>,
}

/// An error or a warning, with its place and cause.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether the model is still valid.
    pub severity: Severity,
    /// The cause, in one line.
    pub message: String,
    /// The text at fault, for a model that came from text.
    pub span: Option<Span>,
    /// Related facts and places.
    pub notes: Vec<Note>,
}

impl Diagnostic {
    /// A diagnostic with no place yet.
    pub fn new(severity: Severity, message: impl Into<String>) -> Self {
        Self { severity, message: message.into(), span: None, notes: Vec::new() }
    }

    /// An error with no place yet.
    pub fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, message)
    }

    /// A warning with no place yet.
    pub fn warning(message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, message)
    }

    /// Sets the text at fault.
    #[must_use]
    pub fn at(mut self, span: impl Into<Option<Span>>) -> Self {
        self.span = span.into();
        self
    }

    /// Adds a remark, about some text or (with `None`) about no particular place.
    #[must_use]
    pub fn note(mut self, span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        self.notes.push(Note { message: message.into(), span: span.into() });
        self
    }

    /// Whether this makes the model invalid.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.severity, self.message)?;
        self.notes.iter().try_for_each(|note| write!(f, "\n  note: {}", note.message))
    }
}

impl std::error::Error for Diagnostic {}

/// The candidate that `misspelt` most likely stands for, if any is close.
///
/// ```
/// assert_eq!(ir_core::closest_name("strid", ["padding", "stride"]), Some("stride"));
/// assert_eq!(ir_core::closest_name("axis", ["padding", "stride"]), None);
/// ```
pub fn closest_name<'a>(misspelt: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Edit distance is quadratic, and nobody types a name this long.
    const LONGEST: usize = 200;
    if misspelt.len() > LONGEST {
        return None;
    }
    let (misspelt, tolerance) = (misspelt.to_lowercase(), misspelt.len().div_ceil(3).min(4));
    candidates
        .into_iter()
        .filter(|name| name.len().abs_diff(misspelt.len()) <= tolerance)
        .map(|name| (strsim::osa_distance(&misspelt, &name.to_lowercase()), name))
        .filter(|&(distance, _)| distance <= tolerance)
        .min()
        .map(|(_, name)| name)
}
