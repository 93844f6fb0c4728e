//! Shape inference that any dialect plugs into.
//!
//! **Every fact that inference states holds in every successful run of the model that meets the listed
//! assumptions.** A dialect supplies a [`ShapeRule`] that is written once, forwards, and says what must be
//! equal. [`infer`] carries those equalities both ways until nothing changes, and gives [`Shapes`].
//!
//! ```
//! use ir_core::{Graph, OpDecl};
//! use shape_infer::{NodeContext, RuleTable, ShapeError, infer};
//!
//! fn matmul(cx: &mut NodeContext) -> Result<(), ShapeError> {
//!     let dtype = cx.common_dtype([0, 1])?;
//!     let [m, k] = cx.operand_dims(0)?;
//!     let [k2, n] = cx.operand_dims(1)?;
//!     cx.require_equal(&k, &k2)?;
//!     cx.set_result(0, dtype, [m, n])
//! }
//!
//! let mine = RuleTable::new("mine").op(OpDecl::new("matmul").operands(2), matmul);
//! let mut graph = Graph::new();
//! let x = graph.input("x", "f32[batch, k]".parse()?);
//! let w = graph.input("w", "f32[8, 4]".parse()?);
//! let y = graph.op(&mine, "matmul", [x, w]).value()?;
//!
//! let shapes = infer(&graph, &mine);
//! assert_eq!(shapes.type_of(y).to_string(), "f32[batch, 4]");
//! assert_eq!(shapes.constraints()[0].constraint.to_string(), "k == 8");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod accepted;
pub mod common;
mod contents;
mod context;
mod cost;
mod engine;
mod error;
mod explain;
mod fact;
mod fold;
#[cfg(feature = "proptest")]
pub mod laws;
mod notation;
mod origins;
mod rule;
mod shapes;
mod solver;
pub mod testing;
mod wording;

pub use accepted::{AcceptedSizes, SizeSet, SymbolSizes};
pub use contents::{Contents, Real};
pub use context::{LoopFacts, NodeContext, RegionFacts, Runs};
pub use cost::{CostContext, Costs, Liveness, NodeCost, PeakCandidate, Total, Totals, Uncounted, byte_size};
pub use engine::{Objection, Signature};
pub use error::{About, ShapeError};
pub use fact::Fact;
pub use fold::{FoldBudget, FoldContext, fold};
pub use rule::{BindError, MultiDialectRule, RuleTable, ShapeRule};
pub use shapes::{Changes, Demand, InferOptions, Shapes, Status, SuspendedShapes, infer, infer_with};
pub use solver::Assumption;
