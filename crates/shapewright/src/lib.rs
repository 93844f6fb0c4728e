//! A graph IR for tensor programs, with shape inference that any dialect plugs into.
//!
//! This crate loads a model of any format and infers it. It also re-exports the crates that it is made of.
//!
//! ```
//! # #[cfg(feature = "nnef")] {
//! let model = shapewright::load("examples/tiny_cnn.nnef")?;
//! let shapes = model.infer();
//! model.graph().outputs().for_each(|(name, value)| println!("{name}: {}", shapes.type_of(value.id())));
//! # assert!(model.report().is_valid());
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | feature | adds |
//! | --- | --- |
//! | none | [`ir`], [`eval`], [`infer`], [`rewrite`] and [`dialects`], with no parser, protobuf or argument library |
//! | `model` | loading, saving and reports, and the `.swir` format |
//! | `onnx`, `nnef`, `relay` | that format, and `model`; `nnef` also adds `Pass::Lower` |
//! | `cli` | the `shapewright` command |
//! | `proptest` | the law kit for dialect authors, `infer::laws` |
//!
//! All but `proptest` are on by default.

#[cfg(feature = "nnef")]
pub use dialect_nnef as nnef;
#[cfg(feature = "onnx")]
pub use dialect_onnx as onnx;
#[cfg(feature = "relay")]
pub use dialect_relay as relay;
#[cfg(feature = "model")]
pub use ir_syntax as syntax;
pub use {dialects, ir_core as ir, ir_eval as eval, ir_rewrite as rewrite, shape_infer as infer};

#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "model")]
mod error;
#[cfg(feature = "model")]
mod extract;
#[cfg(feature = "model")]
mod formats;
#[cfg(feature = "model")]
mod inputs;
#[cfg(feature = "model")]
mod loader;
#[cfg(feature = "model")]
mod model;
#[cfg(feature = "model")]
mod output_size;
#[cfg(feature = "model")]
mod passes;
#[cfg(feature = "model")]
mod report;
#[cfg(feature = "model")]
mod save;
#[cfg(feature = "model")]
mod target;

#[cfg(feature = "model")]
pub use {
    error::Error,
    formats::Format,
    loader::{Loader, load},
    model::Model,
    passes::Pass,
    report::{Checks, DrawOptions, Report},
};
