//! Shapewright's graph, types and symbolic sizes.
//!
//! A [`Graph`] holds operations of any number of [`Dialect`]s. This crate names no dialect and infers
//! nothing: it stores programs, edits them and [`verify`](fn@verify)s that they are well formed.
//!
//! ```
//! use ir_core::{AttrKind, Dialect, Graph, Limits, OpDecl, OpTable, verify};
//!
//! struct Mine;
//!
//! impl Dialect for Mine {
//!     fn name(&self) -> &str {
//!         "mine"
//!     }
//!
//!     fn operations(&self) -> OpTable {
//!         OpTable::from_iter([OpDecl::new("scale").operands(1).attr("by", AttrKind::Float)])
//!     }
//! }
//!
//! let mut graph = Graph::new();
//! let x = graph.input("x", "f32[batch, 8]".parse()?);
//! let y = graph.op(&Mine, "scale", [x]).attr("by", 0.5).value()?;
//! graph.output("y", y)?;
//! assert!(verify(&graph, &Limits::default()).is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod attribute;
mod constraint;
mod diagnostic;
mod dialect;
mod dim;
mod dtype;
mod graph;
mod limits;
mod name;
mod op_table;
mod size_arithmetic;
mod tensor;
mod text;
mod types;
mod verify;

pub use attribute::{AttrKind, Attribute, FromAttribute};
pub use bytes::Bytes;
pub use constraint::Constraint;
pub use diagnostic::{Diagnostic, Note, Severity, Span, closest_name};
pub use dialect::{Arity, AttrDecl, ConstantForm, Dialect, OpDecl, Overlay};
pub use dim::{Dim, Expression, Interval, Ranges, Symbol};
pub use dtype::DType;
pub use graph::{
    CallSiteId, Copier, DialectId, Encoding, Function, Graph, GraphError, Node, NodeBuilder, NodeId, Op, OpId, Region,
    RegionId, Role, SideTable, SourceId, TableKey, Use, Value, ValueId, visit,
};
pub use half::{bf16, f16};
pub use limits::{Limit, LimitExceeded, Limits};
pub use op_table::OpTable;
pub use size_arithmetic::{SizeArithmetic, SizeOperator};
pub use tensor::{
    DataError, DataFile, DataFolder, Element, FileRange, Tensor, TensorSource, View, is_lfs_pointer, map_file,
};
pub use text::ParseError;
pub use types::{DialectType, TensorShape, TensorType, Type};
pub use verify::{Fault, FaultKind, verify};

/// What Shapewright's other crates need and users do not. Like every hidden item, it may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::dim::Loss;
    pub use crate::graph::{Edit, Revision};
    pub use crate::text::Scanner;
    pub use crate::verify::verify_node;
}
