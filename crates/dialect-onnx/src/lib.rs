//! ONNX for Shapewright: a reader, shape rules for every standard operator, and a writer.
//!
//! ```
//! use dialect_onnx::{ReadOptions, read, rules, write};
//!
//! // y = Concat(x, x), with x: f32[n, 3]
//! let file = std::fs::read("tests/fixtures/concat.onnx")?;
//! let model = read(&file, &ReadOptions::default());
//! assert!(model.diagnostics.is_empty());
//!
//! let shapes = shape_infer::infer(&model.graph, &rules());
//! let y = model.graph.find_value("y").unwrap();
//! assert_eq!(shapes.type_of(y.id()).to_string(), "f32[2*n, 3]");
//!
//! let mut annotated = Vec::new();
//! write(&shapes, &rules(), &mut annotated)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod constant;
mod domain;
mod dtype;
mod fold;
mod proto;
mod read;
mod rules;
mod shared_names;
mod signature;
mod simplify;
mod size_arithmetic;
mod source_line;
mod strings;
mod write;

pub use domain::Domain;
pub use dtype::{code_of as dtype_code, dtype_from_code};
pub use read::{Model, ReadOptions, read, read_shared};
pub use rules::rules;
pub use shared_names::{SharedNames, UntiedAxes};
pub use simplify::simplify;
pub use source_line::source_line;
pub use write::{DataLayout, EncodedModel, WriteError, WriteOptions, encode, encode_with, write};
