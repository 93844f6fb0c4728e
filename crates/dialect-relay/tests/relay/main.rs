//! Relay from text to types and back. In these programs `T(2, 3)` is short for `Tensor[(2, 3), float32]`.

mod faults;
mod language;
mod limits;
mod metadata;
mod printing;
mod saved;

use std::collections::BTreeMap;

use dialect_relay::{Model, Relay, display_type, untyped_parameters};
use ir_core::Diagnostic;
use ir_syntax::Source;
use shape_infer::infer;

fn expand(text: &str) -> String {
    let mut parts = text.split("T(");
    let head = parts.next().unwrap_or_default().to_owned();
    parts.fold(head, |done, part| format!("{done}Tensor[({}", part.replacen(')', "), float32]", 1)))
}

fn read(text: &str) -> (Source, Model) {
    let source = Source::new("test.relay", expand(text));
    let module = dialect_relay::read(&source, &dialect_relay::ReadOptions::default());
    (source, module)
}

/// What reading and inference find: types by name, and `LINE: MESSAGE (NOTE)` for each diagnostic.
#[derive(Debug, PartialEq)]
struct Findings {
    types: BTreeMap<String, String>,
    errors: Vec<String>,
    warnings: Vec<String>,
}

fn findings(text: &str) -> Findings {
    let (source, Model { graph, mut diagnostics, .. }) = read(text);
    let shapes = infer(&graph, &Relay);
    if !diagnostics.iter().any(Diagnostic::is_error) {
        diagnostics.extend(untyped_parameters(&shapes));
    }
    diagnostics.extend(shapes.diagnostics());
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    let said = |are_errors: bool| {
        let describe = |diagnostic: &Diagnostic| {
            let line = diagnostic.span.map_or(1, |span| source.position(span.start()).line);
            let notes: String = diagnostic.notes.iter().map(|note| format!(" ({})", note.message)).collect();
            format!("{line}: {}{notes}", diagnostic.message)
        };
        diagnostics.iter().filter(|diagnostic| diagnostic.is_error() == are_errors).map(describe).collect()
    };
    let results = graph.functions().filter_map(|function| Some((function.name(), function.body().results().next()?)));
    let named = graph.values().filter_map(|value| Some((value.name()?, value))).chain(results).chain(graph.outputs());
    let types = named.map(|(name, value)| (name.to_owned(), display_type(shapes.type_of(value.id())).to_string()));
    Findings { types: types.collect(), errors: said(true), warnings: said(false) }
}

fn print(text: &str) -> String {
    let (_, module) = read(text);
    dialect_relay::print(&infer(&module.graph, &Relay), &module.extras).unwrap()
}

/// Each case is a valid program, a value's name and its type, which must also survive printing.
fn check_types(cases: &[(&str, &str, &str)]) {
    for &(text, name, expected) in cases {
        let check = |text: &str| {
            let found = findings(text);
            assert_eq!(found.errors, [""; 0], "{text}");
            assert_eq!(found.types.get(name), Some(&expand(expected)), "{name} in {text}");
        };
        check(text);
        check(&print(text));
    }
}

/// Each case is a program and all its errors, each as `LINE: PART OF THE MESSAGE`.
fn check_faults(cases: &[(&str, &[&str])]) {
    for &(text, expected) in cases {
        let errors = findings(text).errors;
        let matches = |(error, expected): (&String, &&str)| {
            expected.split_once(' ').is_some_and(|(line, part)| error.starts_with(line) && error.contains(part))
        };
        let all_match = errors.len() == expected.len() && errors.iter().zip(expected).all(matches);
        assert!(all_match, "{text:.2000}\nexpected {expected:#?}\nfound {errors:#?}");
    }
}
