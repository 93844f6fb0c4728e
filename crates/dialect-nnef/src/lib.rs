//! NNEF 1.0.5 for Shapewright, as Khronos' tools and tract write it: a reader, shape rules and a writer.
//!
//! ```
//! use dialect_nnef::{Container, ReadOptions, read, rules};
//! use ir_syntax::Source;
//!
//! let text = "version 1.0;
//!     graph halve(x) -> (y) {
//!         x = external(shape = [N, 3, H, 32]);
//!         y = max_pool(x, size = [1, 1, 2, 2], stride = [1, 1, 2, 2]);
//!     }";
//! let model = read(&Container::from(Source::new("halve.nnef", text)), &ReadOptions::default());
//! assert!(model.diagnostics.is_empty());
//!
//! let shapes = shape_infer::infer(&model.graph, &rules());
//! let y = model.graph.find_value("y").unwrap();
//! assert_eq!(shapes.type_of(y.id()).to_string(), "f32[N, 3, (H + 1) // 2, 16]");
//! ```

pub mod ast;
mod budget;
mod catalog;
mod check;
mod constants;
mod container;
mod cost;
mod declare;
mod dialect;
mod expand;
mod family;
mod fault;
mod flavour;
mod leniency;
mod library;
mod numbers;
mod options;
mod quantization;
mod read;
mod rules;
mod scope;
mod signature;
mod standard;
mod syntax;
mod tract;
mod write;

pub use container::{Container, ContainerError};
pub use declare::CustomDialect;
pub use dialect::{Nnef, Tract};
pub use options::ReadOptions;
pub use read::{Model, read};
pub use rules::rules;
pub use write::{Extras, PrintError, print, print_folder};
