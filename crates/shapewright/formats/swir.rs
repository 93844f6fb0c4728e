//! Connects the IR's own text form to the facade.

use std::borrow::Cow;

use ir_core::{Constraint, Dim, Value};
use ir_syntax::Source;
use ir_syntax::swir::{self, Model, ReadOptions};
use shape_infer::Shapes;

use super::{Adapter, Input, Loaded};
use crate::{Error, Loader};

pub(super) const ADAPTER: Adapter = Adapter { extensions: &["swir"], add_dialects: |loader| loader, read };

fn read(input: Input<'_>, loader: &Loader) -> Result<Loaded, Error> {
    let source = Source::from_bytes(input.name, (*input.bytes).as_ref());
    let options = loader.dialects().fold(ReadOptions::default(), ReadOptions::with_dialect);
    let Model { graph, diagnostics, .. } = swir::read(&source, &options.with_limits(loader.limits.clone()));
    let writer = |shapes: &Shapes<'_>, _: &Source, out: &mut dyn std::io::Write| {
        Ok(out.write_all(swir::print(shapes.graph()).as_bytes())?)
    };
    Ok(Loaded { graph, source, diagnostics, writer: Box::new(writer) })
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
