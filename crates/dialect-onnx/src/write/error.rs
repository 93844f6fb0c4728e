//! Why a graph was not written.

use std::io;

use ir_core::{DataError, Type};

use crate::proto::Malformed;

/// Why a model was not written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant and fields are")]
pub enum WriteError {
    #[error("{0} is not an ONNX operator; a dialect is a custom domain if it has a version or a dot in its name")]
    OtherDialect(String),
    #[error("ONNX cannot express {0}")]
    Inexpressible(String),
    #[error(transparent)]
    Data(#[from] DataError),
    #[error("the weights in `{0}` are absent, and the written model would take another file of that name for them")]
    OtherData(String),
    #[error("{0}")]
    ChangedData(String),
    #[error("input `{input}` would be {declared}, which its default of type {default} is not")]
    #[non_exhaustive]
    Default { input: String, declared: Type, default: Type },
    #[error(
        "with the new shape of input `{input}`, a branch of {node} is at fault. It never runs, but a runtime would \
         refuse to load it; the pass `simplify` removes it"
    )]
    #[non_exhaustive]
    DeadBranch { input: String, node: String },
    #[error("the model is larger than the 2 GB that one protobuf message may be")]
    TooLarge,
    #[error("a part of the file that the graph was read from is damaged")]
    Malformed,
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<Box<Malformed>> for WriteError {
    fn from(_: Box<Malformed>) -> Self {
        Self::Malformed
    }
}
