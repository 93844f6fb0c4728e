//! Tests of the engine, through a toy dialect and graphs written as `.swir`.

mod accepted;
mod cases;
mod constraints;
mod errors;
mod flow;
mod regions;
mod solver_laws;
mod toy;
mod update;
mod window;

use ir_core::Graph;
use shape_infer::{Shapes, Status, infer};

/// A graph from statements separated by `;`.
fn graph(statements: &str) -> Graph {
    let text = format!("swir 1\n{}", statements.replace(';', "\n"));
    ir_syntax::swir::parse(&text, &[&toy::toy()]).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// The types of the values whose names are upper case, then the constraints, assumptions and diagnostics.
fn summary(shapes: &Shapes<'_>) -> String {
    let shown =
        shapes.graph().values().filter(|value| value.name().is_some_and(|name| name.starts_with(char::is_uppercase)));
    let types = shown.map(|value| match shapes.status(value.id()) {
        Status::Inferred => format!("{value}: {}", shapes.readable_type(shapes.type_of(value.id()))),
        status => format!("{value}: {status:?}"),
    });
    let constraints = shapes.constraints().into_iter().map(|demand| demand.constraint.to_string());
    let assumptions = shapes.assumptions().into_iter().map(|assumed| format!("assuming {}", assumed.size));
    let diagnostics = shapes.diagnostics().into_iter().map(|said| format!("{}: {}", said.severity, said.message));
    types.chain(constraints).chain(assumptions).chain(diagnostics).collect::<Vec<_>>().join("; ")
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let rules = toy::toy();
    let found = |statements| summary(&infer(&graph(statements), &rules));
    let wrong: Vec<_> =
        cases.iter().map(|&(text, expected)| (text, expected, found(text))).filter(|(_, a, b)| a != b).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}
