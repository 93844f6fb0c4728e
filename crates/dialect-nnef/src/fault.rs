//! Why a statement could not be checked or expanded.

use std::cell::Cell;

use ir_core::{Diagnostic, GraphError, Span, closest_name};

use crate::ast::Name;

/// A fault abandons one statement. The next statement is read as usual.
#[derive(Clone, Debug)]
pub(crate) enum Fault {
    /// Not reported yet. Boxed, so that the many results that carry none stay small.
    New(Box<Diagnostic>),
    /// Follows from an earlier fault, so it needs no message of its own.
    AlreadyReported,
}

pub(crate) type Outcome<T> = Result<T, Fault>;

impl Fault {
    #[cold]
    pub(crate) fn at(span: Span, message: impl ToString) -> Self {
        Diagnostic::error(message.to_string()).at(span).into()
    }

    /// Says that there is no `what` called `name`, and suggests a close one among `known`.
    #[cold]
    pub(crate) fn unknown<'a>(span: Span, what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        // A document with many faults must not cost their number times its length.
        const MOST_CANDIDATES: usize = 500;
        let error = Diagnostic::error(format!("there is no {what} named `{name}`")).at(span);
        match closest_name(name, known.into_iter().take(MOST_CANDIDATES)) {
            Some(close) => error.note(None, format!("did you mean `{close}`?")).into(),
            None => error.into(),
        }
    }

    pub(crate) fn unassigned(name: &Name<'_>) -> Self {
        Self::at(name.span, format!("`{name}` is never assigned"))
    }

    pub(crate) fn undeduced(operation: &Name<'_>) -> Self {
        Self::at(operation.span, format!("the type for `?` is not known: write `{operation}<scalar>(...)`"))
    }

    /// What there is to report, if anything.
    pub(crate) fn into_diagnostic(self) -> Option<Diagnostic> {
        match self {
            Self::New(diagnostic) => Some(*diagnostic),
            Self::AlreadyReported => None,
        }
    }
}

/// Bounds how many faults get a "did you mean". Each compares many names, which would be slow for every fault.
#[derive(Default)]
pub(crate) struct Suggestions {
    made: Cell<usize>,
}

impl Suggestions {
    /// All the candidates for the first few faults, and then none.
    pub(crate) fn among<T>(&self, candidates: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        const MOST: usize = 100;
        candidates.take(if self.made.replace(self.made.get() + 1) < MOST { usize::MAX } else { 0 })
    }
}

impl From<Diagnostic> for Fault {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::New(Box::new(diagnostic))
    }
}

impl From<GraphError> for Fault {
    fn from(error: GraphError) -> Self {
        Diagnostic::error(error.to_string()).into()
    }
}
