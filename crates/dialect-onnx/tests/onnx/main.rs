//! Tests of reading, inferring and writing ONNX models. Each model is a line of text: see [`model`].

mod control;
mod cost;
mod fold;
mod idioms;
mod limits;
mod microsoft;
mod ml;
mod model;
mod nn;
mod opsets;
mod read;
mod sequence;
mod signatures;
mod simplify;
mod tensor;
mod write;

use dialect_onnx::ReadOptions;
use ir_core::Diagnostic;
use shape_infer::Shapes;

/// Infers each model at `opset`, and compares what is found with the text beside it.
///
/// That is the outputs' types, then any ` where ` constraints, ` assuming ` sizes and `; warning: ` messages.
/// For an invalid model it is `error: ` and any part of the first message.
#[track_caller]
fn check(opset: i64, cases: &[(&str, &str)]) {
    let mut failures = String::new();
    for (text, expected) in cases {
        let found = outcome(&model::model(opset, text), &ReadOptions::default());
        if !agrees(&found, expected) {
            failures += &format!("\n{text}\n  expected {expected}\n     found {found}");
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

fn agrees(found: &str, expected: &str) -> bool {
    match (found.strip_prefix("error: "), expected.strip_prefix("error: ")) {
        (Some(message), Some(part)) => message.contains(part),
        _ => found == expected,
    }
}

fn outcome(file: &[u8], options: &ReadOptions<'_>) -> String {
    let model = dialect_onnx::read(file, options);
    summary(&shape_infer::infer(&model.graph, &dialect_onnx::rules()), model.diagnostics)
}

#[track_caller]
fn read_valid(file: &[u8]) -> dialect_onnx::Model {
    let model = dialect_onnx::read(file, &ReadOptions::default());
    assert!(!model.diagnostics.iter().any(Diagnostic::is_error), "{:?}", model.diagnostics);
    model
}

fn summary(shapes: &Shapes<'_>, mut diagnostics: Vec<Diagnostic>) -> String {
    diagnostics.extend(shapes.diagnostics());
    if let Some(error) = diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
        return format!("error: {}", error.message);
    }
    let types = shapes.graph().outputs().map(|(_, value)| shapes.readable_type(shapes.type_of(value.id())).to_string());
    let constraints = shapes.constraints();
    let constraints = constraints.iter().map(|demand| shapes.readable_constraint(&demand.constraint));
    let sections: [(&str, Vec<String>); 4] = [
        ("", types.collect()),
        (" where ", constraints.map(|constraint| constraint.to_string()).collect()),
        (" assuming ", shapes.assumptions().iter().map(|it| shapes.readable(&it.size).to_string()).collect()),
        ("; warning: ", diagnostics.into_iter().map(|warning| warning.message).collect()),
    ];
    sections
        .iter()
        .filter(|(_, items)| !items.is_empty())
        .map(|(head, items)| format!("{head}{}", items.join(", ")))
        .collect()
}
