//! Connects the IR's own text form to the facade.

use std::borrow::Cow;

use ir_core::{Constraint, Dim, Value};
use ir_syntax::Source;
use ir_syntax::swir::{self, Model, ReadOptions, STAND_IN_DIALECT};
use shape_infer::{NodeContext, RuleTable, ShapeError, ShapeRule, Shapes};

use super::{Adapter, Input, Loaded};
use crate::{Error, Loader};

pub(super) const ADAPTER: Adapter = Adapter { extensions: &["swir"], archives: &[], add_dialects, read };

/// The rule for what the reader could not read, and has reported.
struct StandIns;

impl ShapeRule for StandIns {
    fn recognizes(&self, dialect: &str) -> bool {
        dialect == STAND_IN_DIALECT
    }

    fn infer(&self, _: &mut NodeContext<'_>) -> Result<(), ShapeError> {
        Err(ShapeError::Reported)
    }
}

fn add_dialects(mut loader: Loader) -> Loader {
    loader.rules.bind(&RuleTable::new(STAND_IN_DIALECT), StandIns).expect("the built-in dialects have distinct names");
    loader
}

fn read(input: Input<'_>, loader: &Loader) -> Result<Loaded, Error> {
    let source = Source::from_bytes(input.name, (*input.bytes).as_ref());
    let options = loader.dialects().fold(ReadOptions::default(), ReadOptions::with_dialect);
    let Model { graph, diagnostics, .. } = swir::read(&source, &options.with_limits(loader.limits.clone()));
    Ok(Loaded { graph, source, diagnostics, writer: None })
}

/// The graph with its types as comments, and the sizes that they were inferred under as preconditions.
pub(crate) fn print(shapes: &Shapes<'_>, loader: &Loader) -> String {
    let mut graph = Cow::Borrowed(shapes.graph());
    for (symbol, &size) in &loader.sizes {
        let fixed = Constraint::equal(Dim::named(symbol), size);
        if !graph.preconditions().contains(&fixed) {
            graph.to_mut().add_precondition(fixed);
        }
    }
    let comment = |value: Value<'_>| {
        let ty = shapes.type_of(value.id());
        (value.declared_type() != Some(ty)).then(|| shapes.readable_type(ty).to_string())
    };
    swir::print_with_comments(&graph, comment)
}
