//! Pattern rewriting over any dialect, with shapes that follow every edit.
//!
//! A [`Rule`] is a named equation between two [`Pattern`]s, with an optional guard. A [`Rewriter`] applies a
//! [`RuleSet`] until nothing matches. It checks each replacement's type before it changes anything, and keeps
//! what removed nodes demanded of the inputs as preconditions of the graph.
//!
//! Every change is a [`Patch`], which can also be built by hand. A [`Conversion`] leads a graph to what a backend
//! accepts, and [`extract`] and [`join`] cut graphs apart and put them together.
//!
//! ```
//! use ir_core::{Graph, OpDecl};
//! use ir_rewrite::{Rewriter, Rule, RuleSet, op, var};
//! use shape_infer::RuleTable;
//!
//! let mine = RuleTable::new("mine").op(OpDecl::new("neg").operands(1), |cx| cx.same_type(0, 0));
//! let mut graph = Graph::new();
//! let x = graph.input("x", "f32[n]".parse()?);
//! let once = graph.op(&mine, "neg", [x]).value()?;
//! let twice = graph.op(&mine, "neg", [once]).value()?;
//! graph.output("y", twice)?;
//!
//! let neg = |operand| op(&mine, "neg", [operand]);
//! let rules = RuleSet::from_iter([Rule::matching("double-neg", neg(neg(var("x")))).to(var("x"))?]);
//! let report = Rewriter::new(&mut graph, &mine).apply(&rules)?;
//! assert_eq!(report.times_fired("double-neg"), 1);
//! assert_eq!(graph.find_value("y").map(|y| y.id()), Some(x));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bindings;
mod contract;
mod convert;
mod counts;
mod dead;
mod driver;
mod duplicates;
mod error;
mod folding;
mod matcher;
mod patch;
mod pattern;
mod report;
mod rewriter;
mod rule;
mod rule_set;
mod sizes;
mod stage;
mod surgery;
mod template;
mod well_formed;

pub use bindings::Match;
pub use convert::{Conversion, Converted, Illegal, Reason, Target, TypeConverter};
pub use counts::OperationCounts;
pub use error::{Mismatch, RewriteError, RuleError, RuleFault};
pub use patch::Patch;
pub use pattern::{Pattern, absent, any, any_op, any_run, constant, copy_of, each, one_of, op, run, sizes, var};
pub use report::RewriteReport;
pub use rewriter::Rewriter;
pub use rule::{Rule, RuleBuilder};
pub use rule_set::RuleSet;
pub use surgery::{Symbols, extract, join, partition, remove_unused_functions};
