//! ONNX for Shapewright: a reader, shape rules for every standard operator, and a writer of shapes.
//!
//! ```no_run
//! use dialect_onnx::ReadOptions;
//!
//! let file = std::fs::read("model.onnx")?;
//! let model = dialect_onnx::read(&file, &ReadOptions::default())?;
//! let shapes = shape_infer::infer(&model.graph, &dialect_onnx::rules());
//! for (name, value) in model.graph.outputs() {
//!     println!("{name}: {}", shapes.type_of(value.id()));
//! }
//! dialect_onnx::write(&file, &shapes, std::fs::File::create("annotated.onnx")?)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod domain;
mod dtype;
mod proto;
mod read;
mod rules;
mod signature;
mod write;

pub use domain::Domain;
pub use dtype::dtype_from_code;
pub use read::{Model, ReadError, ReadOptions, read};
pub use rules::rules;
pub use write::{WriteError, write};
