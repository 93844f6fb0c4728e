//! Relay for Shapewright: a reader and a printer for TVM's text format, and the dialect's type rules.
//!
//! ```
//! use dialect_relay::{ReadOptions, Relay};
//! use ir_syntax::Source;
//!
//! let text = "def @main(%x: Tensor[(8, 3), float32], %w) { nn.dense(%x, %w, units=5) }";
//! let model = dialect_relay::read(&Source::new("dense.relay", text), &ReadOptions::default());
//! assert!(model.diagnostics.is_empty());
//!
//! let shapes = shape_infer::infer(&model.graph, &Relay);
//! let weight = model.graph.find_value("@main/%w").unwrap();
//! assert_eq!(shapes.type_of(weight.id()).to_string(), "f32[5, 3]");
//! assert!(dialect_relay::print(&shapes, &model.extras)?.contains("%w: Tensor[(5, 3), float32]"));
//! # Ok::<(), dialect_relay::PrintError>(())
//! ```
//!
//! Text goes through `syntax` to a tree and through `lower` to a graph. `language` types the constructs of that
//! graph, `ops` its operators, and `print` writes it back.

mod cost;
mod dtype;
mod language;
mod lower;
mod metadata;
mod module;
mod operator_names;
mod ops;
mod print;
mod syntax;
mod types;

use std::fmt::Display;
use std::sync::LazyLock;

use ir_core::{Dialect, Dim, Limits, OpTable, Type};
use ir_syntax::Source;
pub use language::untyped_parameters;
pub use module::{Extras, Model};
pub use print::{PrintError, print};
use shape_infer::{CostContext, MultiDialectRule, NodeContext, RuleTable, ShapeError, ShapeRule};

const NAME: &str = "relay";

/// The most bytes in a name. It is bounded because each value, size or message may repeat it.
const LONGEST_NAME: usize = 1000;

/// The errors of a file that may get a "did you mean". Each looks at every candidate, which would be quadratic.
const MOST_SUGGESTIONS: usize = 20;

static TABLE: LazyLock<RuleTable> =
    LazyLock::new(|| ops::add_operators(language::add_constructs(RuleTable::new(NAME))));

/// The `relay` dialect, which is also its own [`ShapeRule`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Relay;

impl Dialect for Relay {
    fn name(&self) -> &str {
        NAME
    }

    fn operations(&self) -> OpTable {
        TABLE.operations()
    }
}

impl ShapeRule for Relay {
    fn shared(&self) -> Option<std::sync::Arc<dyn ShapeRule>> {
        Some(std::sync::Arc::new(*self))
    }

    fn recognizes(&self, dialect: &str) -> bool {
        dialect == NAME
    }

    fn infer(&self, cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
        TABLE.infer(cx)
    }

    fn cost(&self, cx: &mut CostContext<'_, '_>) -> Option<Dim> {
        cx.node().op().position_in(&TABLE.operations())?;
        cost::cost(cx)
    }

    /// The constructs of the language are not listed: a program cannot call them by name.
    fn covers(&self, dialect: &str, op: &str) -> bool {
        TABLE.covers(dialect, op) && !language::is_construct(op)
    }
}

/// The rule of [`Relay`]. Bind your own beside it.
pub fn rules() -> MultiDialectRule {
    let mut rules = MultiDialectRule::new();
    rules.bind(&Relay, Relay).expect("no dialect is bound yet");
    rules
}

/// How to [`read`] a model.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    limits: Limits,
}

impl ReadOptions {
    /// Sets the limits on nesting, rank and the size of types.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits }
    }
}

/// Reads a module, or a bare function or expression as `@main`.
///
/// This never fails: what is faulty is reported in [`Model::diagnostics`], and the rest can still be inferred.
pub fn read(source: &Source, options: &ReadOptions) -> Model {
    let limits = &options.limits;
    let (ast, diagnostics) = syntax::parse(source.text(), limits);
    lower::lower(&ast, source.text(), diagnostics, limits)
}

/// A type as Relay writes it: `Tensor[(batch, ?, 3), float32]`, `fn (int32) -> List[bool]`. A hole is `_`.
pub fn display_type(ty: &Type) -> impl Display {
    types::shown(ty)
}
