//! Tests of the simplifier's rules. A model is its inputs and its outputs as nested calls, which is how it prints too.
//!
//! `Op<axis=1>(a, b)` is a node. `[1, 2]`, `3` and `0.5` are constants of `i64` and `f32`, and any other is written as it
//! prints. `name = Op(..)` names a result to use it twice.

mod layers;
mod movement;
mod values;

use ir_core::{Attribute, DType, Role, Value};
use ir_rewrite::{RewriteReport, Rewriter};
use shape_infer::InferOptions;

use crate::model::{model, split_outside_brackets};

/// Stands for the outputs of a model that the rule must not touch.
const DECLINES: &str = "declines";

/// Simplifies each model, with the statements of `inputs` before it. `rule` must fire, and leave the outputs beside it.
#[track_caller]
fn check(rule: &str, opset: i64, inputs: &str, cases: &[(&str, &str)]) {
    let mut failures = String::new();
    for (text, expected) in cases {
        let mut graph = crate::read_valid(&model(opset, &flattened(&format!("{inputs}; {text}")))).graph;
        let (rules, options) = (dialect_onnx::rules(), InferOptions::default().without_assumptions());
        let report = Rewriter::new(&mut graph, &rules).with_options(options).apply(&dialect_onnx::simplify());
        let times =
            |it: RewriteReport| if rule == "merge-duplicates" { it.merged_nodes() } else { it.times_fired(rule) };
        let found = match report.map(times) {
            Ok(0) => DECLINES.to_owned(),
            Ok(_) => Vec::from_iter(graph.outputs().map(|(_, output)| printed(output))).join("; "),
            Err(error) => error.to_string(),
        };
        if found != *expected {
            failures += &format!("\n{text}\n  expected {expected}\n     found {found}");
        }
    }
    assert!(failures.is_empty(), "{rule}:{failures}");
}

/// The same model with one node in each statement.
fn flattened(text: &str) -> String {
    let (mut statements, mut outputs) = (Vec::new(), Vec::new());
    for statement in split_outside_brackets(text, ';') {
        let head = statement.split(['(', '<', '[']).next().unwrap_or_default();
        match statement.split_once(" = ").filter(|_| head.contains('=')) {
            Some((names, value)) => drop(define(value, Some(names), &mut statements)),
            None if head.contains(':') => statements.push(statement.to_owned()),
            None => outputs.push(define(statement, None, &mut statements)),
        }
    }
    format!("{}; return {}", statements.join("; "), outputs.join(", "))
}

/// Adds the statements that give `value`, and gives its name.
fn define(value: &str, name: Option<&str>, statements: &mut Vec<String>) -> String {
    let definition = if let Some(call) = value.strip_suffix(')') {
        let (op, attributes, operands) = match call.split_once('(').expect(call) {
            (head, _) if head.contains('<') => {
                let (op, rest) = call.split_once('<').expect(call);
                rest.split_once(">(").map(|(attributes, operands)| (op, attributes, operands)).expect(call)
            }
            (op, operands) => (op, "", operands),
        };
        let operands = split_outside_brackets(operands, ',').into_iter().map(|it| define(it, None, statements));
        format!("{op}({}) {attributes}", Vec::from_iter(operands).join(", "))
    } else if let Some(list) = value.strip_prefix('[').and_then(|list| list.strip_suffix(']')) {
        format!("i64[{}] {{{list}}}", list.split(',').count())
    } else if value.parse::<f64>().is_ok() {
        format!("{}[] {{{value}}}", if value.contains('.') { "f32" } else { "i64" })
    } else if value.contains('[') {
        value.to_owned()
    } else {
        return value.to_owned();
    };
    let name = name.map_or_else(|| format!("v{}", statements.len()), str::to_owned);
    statements.push(format!("{name} = {definition}"));
    name
}

fn printed(value: Value<'_>) -> String {
    if let Some(tensor) = value.as_constant() {
        let text = tensor.to_string();
        let elements = text.split_once('{').map_or("", |(_, elements)| elements.trim_end_matches('}'));
        return match (tensor.dtype(), tensor.shape().rank()) {
            (DType::I64 | DType::F32, Some(0)) => elements.to_owned(),
            (DType::I64, Some(1)) => format!("[{elements}]"),
            _ => text,
        };
    }
    let Some(node) = value.producer().filter(|node| node.role() == Role::Operation) else {
        return value.name().unwrap_or_default().to_owned();
    };
    let is_default = |name, value| node.op().decl().find_attr(name).and_then(|it| it.default_value()) == Some(value);
    let set = node.attrs().filter(|&(name, value)| !is_default(name, value) && *value != Attribute::None);
    let mut attributes = Vec::from_iter(set.map(|(name, value)| format!("{name}={value}")));
    attributes.sort();
    let attributes = if attributes.is_empty() { String::new() } else { format!("<{}>", attributes.join(" ")) };
    let operands = Vec::from_iter(node.operands().map(|operand| operand.map(printed).unwrap_or_default())).join(", ");
    let position = if node.results().len() > 1 { format!(".{}", value.position()) } else { String::new() };
    format!("{}{attributes}({}){position}", node.op().name(), operands.trim_end_matches([',', ' ']))
}

#[test]
fn a_layer_keeps_its_name_when_its_weights_change() {
    let text = flattened("x: f32[n, 1, 4]; Mul(Conv(x, f32[1, 1, 1] {2.0}), 3.0)");
    let mut graph = crate::read_valid(&model(17, &text)).graph;
    let conv = graph.nodes().find(|node| node.op().name() == "Conv").unwrap().id();
    graph.set_node_name(conv, "stem").unwrap();
    Rewriter::new(&mut graph, &dialect_onnx::rules()).apply(&dialect_onnx::simplify()).unwrap();
    let (_, output) = graph.outputs().next().unwrap();
    assert_eq!(printed(output), "Conv(x, f32[1, 1, 1] {6.0})");
    assert_eq!(output.producer().unwrap().name(), Some("stem"));
}

#[test]
fn the_users_of_a_small_constant_share_its_bytes_when_they_fold() {
    let table = format!("x: f32[100]; t = f32[100] {{{}}}", ["-1.0"; 100].join(", "));
    let both = "Sub(Max(x, Abs(t)), Min(x, Neg(t)))";
    let ones = format!("f32[100] {{{}}}", ["1.0"; 100].join(", "));
    let folded = format!("Sub(Max(x, {ones}), Min(x, {ones}))");
    check("fold-constants", 17, &table, &[(both, &folded), ("Sub(Max(x, Abs(t)), Min(x, t))", DECLINES)]);
}
