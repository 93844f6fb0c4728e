//! Tests of the NNEF reader, rules and writer, through the public API.

mod container;
mod cost;
mod faults;
mod language;
mod limits;
mod operations;
mod syntax;
mod tract;
mod writer;

use dialect_nnef::{Container, Model, ReadOptions, read, rules};
use ir_core::Diagnostic;
use ir_syntax::Source;
use shape_infer::infer;

const STANDARD: &str = "version 1.0; extension KHR_enable_fragment_definitions, KHR_enable_operator_expressions;";

/// A document with the input `x`, which `input` describes. `case` is a body, with any fragments before a `|||`.
fn document(head: &str, input: &str, case: &str) -> String {
    let (fragments, body) = case.split_once("|||").unwrap_or(("", case));
    format!("{head} {fragments} graph g(x) -> (y) {{ x = {input}; {body} }}")
}

/// A standard document whose `x` is `f32[2, 6, 12, 20]`.
fn standard(case: &str) -> String {
    document(STANDARD, "external(shape = [2, 6, 12, 20])", case)
}

/// A document for tract whose `x` is `f32[N, 6, S]`.
fn for_tract(case: &str) -> String {
    document("version 1.0; extension tract_registry tract_core;", "external(shape = [N, 6, S])", case)
}

fn read_text(text: &str) -> Model {
    read(&Source::new("model.nnef", text).into(), &ReadOptions::default())
}

/// The faults of reading and then of inference.
fn diagnostics(model: &Model) -> Vec<Diagnostic> {
    model.diagnostics.iter().cloned().chain(infer(&model.graph, &rules()).diagnostics()).collect()
}

/// The type of `y` with the constraints, or else every error.
fn outcome(model: &Model) -> String {
    let errors: Vec<_> = diagnostics(model).iter().filter(|each| each.is_error()).map(ToString::to_string).collect();
    if !errors.is_empty() {
        return errors.join("\n");
    }
    let shapes = infer(&model.graph, &rules());
    let y = shapes.type_of(model.graph.find_value("y").expect("the document assigns `y`").id());
    let y = y.map_dims(|size| if size.has_fresh_symbol() { ir_core::Dim::unknown() } else { size.clone() });
    let constraints: Vec<_> = shapes.constraints().iter().map(|demand| format!(" if {}", demand.constraint)).collect();
    format!("{y}{}", constraints.concat())
}

/// Expects the outcome itself or, after `error: `, a part of the only error.
#[track_caller]
fn check(make_document: impl Fn(&str) -> String, cases: &[(&str, &str)]) {
    let mut failures = Vec::new();
    for (case, expected) in cases {
        let found = outcome(&read_text(&make_document(case)));
        let holds = match expected.strip_prefix("error: ") {
            Some(part) => found.matches("error: ").count() == 1 && found.contains(part),
            None => found == *expected,
        };
        if !holds {
            failures.push(format!("{case:.300}\n  expected {expected}\n  found {found:.600}"));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

fn read_container(container: &Container) -> Model {
    read(container, &ReadOptions::default())
}
