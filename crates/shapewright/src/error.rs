//! Requests that could not be carried out.

use std::io;

use ir_core::{Diagnostic, GraphError, LimitExceeded, closest_name};

pub(crate) type Cause = Box<dyn std::error::Error + Send + Sync>;

/// A request that could not be carried out. What is wrong with a model itself is in its [`Report`](crate::Report).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant and fields are")]
pub enum Error {
    /// Callers build this and [`Write`](Self::Write) for their own streams, so the fields of both are final.
    #[error("cannot read {name}: {source}")]
    Read { name: String, source: io::Error },
    #[error("cannot write {name}: {source}")]
    Write { name: String, source: Cause },
    #[error("{name}{}: {}", .line.map(|line| format!(":{line}")).unwrap_or_default(), .error.message)]
    #[non_exhaustive]
    Malformed { name: String, line: Option<usize>, error: Box<Diagnostic> },
    #[error("cannot tell the format of {name} from its extension")]
    #[non_exhaustive]
    UnknownFormat { name: String },
    #[error("there is no {what} `{name}`{}", .closest.as_ref().map(|name| format!("; did you mean `{name}`?")).unwrap_or_default())]
    #[non_exhaustive]
    NoSuch { what: &'static str, name: String, closest: Option<String> },
    #[error("the model's types are too long to print: {0}")]
    OutputSize(#[source] LimitExceeded),
    #[error(transparent)]
    Bind(#[from] shape_infer::BindError),
    #[error(transparent)]
    Graph(#[from] GraphError),
    #[error(transparent)]
    Rewrite(#[from] ir_rewrite::RewriteError),
}

impl Error {
    /// The error for an unknown name, with the nearest of the `known` ones.
    pub fn no_such<'a>(what: &'static str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        Self::NoSuch { what, name: name.to_owned(), closest: closest_name(name, known).map(str::to_owned) }
    }
}
