//! A graph IR for tensor programs, with shape inference that any dialect plugs into.

#[cfg(feature = "nnef")]
pub use dialect_nnef as nnef;
#[cfg(feature = "onnx")]
pub use dialect_onnx as onnx;
#[cfg(feature = "relay")]
pub use dialect_relay as relay;
#[cfg(feature = "model")]
pub use ir_syntax as syntax;
pub use {dialects, ir_core as ir, ir_rewrite as rewrite, shape_infer as infer};

#[cfg(feature = "model")]
mod formats;
#[cfg(feature = "model")]
mod loader;
#[cfg(feature = "model")]
mod model;
#[cfg(feature = "model")]
mod report;

#[cfg(feature = "model")]
pub use {
    formats::Format,
    loader::{Loader, load},
    model::{Error, Model},
    report::Report,
};
