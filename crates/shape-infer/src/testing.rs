//! Tests a rule from a table of calls and what each should give.
//!
//! ```
//! use ir_core::OpDecl;
//! use shape_infer::{RuleTable, testing::check_rule};
//!
//! let mine = RuleTable::new("mine").op(OpDecl::new("dot").operands(2), |cx| {
//!     let dtype = cx.common_dtype([0, 1])?;
//!     let ([left], [right]) = (cx.operand_dims(0)?, cx.operand_dims(1)?);
//!     cx.require_equal(&left, &right)?;
//!     cx.set_result(0, dtype, ir_core::TensorShape::scalar())
//! });
//! check_rule(&mine, &mine, &[
//!     ("dot(f32[3], f32[3])", "f32[]"),
//!     ("dot(f32[n], f32[3])", "f32[] if n == 3"),
//!     ("dot(_, f32[3])", "f32[] with operand 0: f32[3]"),
//!     ("dot(f32[2], f32[3])", "error: sizes 2 and 3 must be equal"),
//! ]);
//! ```
//!
//! | In a call | Means |
//! | --- | --- |
//! | `f32[n, 3]`, `?[*]`, `_` | an operand of that [`Type`] |
//! | `i64[2] {n, -1}`, `f32[] {0.5}` | an operand whose elements are known |
//! | `none` | an absent operand |
//! | `axes = [0, 1]` | an [`Attribute`](ir_core::Attribute) |
//! | `region(2) {0, 3}` | a region of two parameters that gives these of them, counting on into the operands |
//! | `split@13(...)` | the operation in version 13 of its dialect |
//! | `split(...) -> 3` | a node with three results |
//!
//! | In an outcome, in this order | Means |
//! | --- | --- |
//! | `f32[n, ?], i64[1] {n}` | the results, with their integer elements; a size that is open is `?` |
//! | `with operand 0: f32[3]` | what the rule found of an operand that was not fully known |
//! | `if n >= 2 and m == 3` | the constraints |
//! | `assuming n >= 1` | the assumptions |
//! | `error: TEXT`, alone | the node is refused with a message that contains the text |

use ir_core::{Dialect, Dim, NodeId, Role, Tensor, Type, Value};

use crate::notation::{Call, Malformed, WithGiven, braced, build};
use crate::{Contents, FoldBudget, ShapeRule, Shapes, infer};

/// Infers each call, written as the [module](self) describes, and compares it with the outcome beside it.
///
/// # Panics
/// If any call is malformed or has another outcome. The message lists them all.
#[track_caller]
pub fn check_rule(dialect: &(impl Dialect + ?Sized), rule: &dyn ShapeRule, cases: &[(&str, &str)]) {
    check(cases, &|call| {
        build(dialect, &[call]).map(|(graph, nodes)| outcome(&infer(&graph, &WithGiven(rule)), nodes[0]))
    });
}

/// Folds each call, and compares it with the outcome beside it: the results with their elements, or `declined`.
///
/// # Panics
/// If any call is malformed, lacks the elements of an operand, or has another outcome. The message lists them all.
#[track_caller]
pub fn check_fold(dialect: &(impl Dialect + ?Sized), rule: &dyn ShapeRule, cases: &[(&str, &str)]) {
    let listed = |results: Vec<Tensor>| results.iter().map(Tensor::to_string).collect::<Vec<_>>().join(", ");
    check(cases, &|call| Ok(call.fold(dialect, rule, &mut FoldBudget::default())?.map_or("declined".into(), listed)));
}

/// Costs each call, and compares it with the outcome beside it: the multiply-adds, or why they are not counted.
///
/// A count may be written in any form that equals it, and an upper bound starts with `at most`.
///
/// # Panics
/// If any call is malformed or has another outcome. The message lists them all.
#[track_caller]
pub fn check_cost(dialect: &(impl Dialect + ?Sized), rule: &dyn ShapeRule, cases: &[(&str, &str)]) {
    const BOUND: &str = "at most ";
    let normal = |outcome: &str| {
        let count = outcome.trim_start_matches(BOUND);
        count.parse::<Dim>().map_or(outcome.to_owned(), |normal| outcome.replace(count, &normal.to_string()))
    };
    let outcomes: Vec<String> = cases.iter().map(|(_, outcome)| normal(outcome)).collect();
    let cases: Vec<_> = cases.iter().zip(&outcomes).map(|((call, _), outcome)| (*call, outcome.as_str())).collect();
    check(&cases, &|call| {
        let (graph, nodes) = build(dialect, &[call])?;
        let shapes = infer(&graph, &WithGiven(rule));
        let costs = shapes.costs(rule);
        Ok(match costs.uncounted.iter().find(|(node, _)| *node == nodes[0]) {
            _ if !shapes.is_valid() => outcome(&shapes, nodes[0]),
            Some((_, reason)) => reason.to_string(),
            None => format!("{}{}", if costs.upper_bounds.is_empty() { "" } else { BOUND }, costs.total.macs),
        })
    });
}

#[track_caller]
fn check(cases: &[(&str, &str)], outcome: &dyn Fn(Call) -> Result<String, Malformed>) {
    let mut failures = Vec::new();
    for &(call, expected) in cases {
        let found = call.parse().and_then(outcome).unwrap_or_else(|error| format!("a malformed call: {error}"));
        let is_met = match (expected.strip_prefix("error:"), found.strip_prefix("error:")) {
            (Some(part), Some(message)) => message.contains(part.trim()),
            _ => found == expected,
        };
        if !is_met {
            failures.push(format!("{call}\n  expected {expected}\n     found {found}"));
        }
    }
    assert!(failures.is_empty(), "{} of {} cases failed:\n{}", failures.len(), cases.len(), failures.join("\n"));
}

/// A size as a table spells it: fresh symbols have no lasting names.
fn spelt(size: &Dim) -> Dim {
    if size.has_fresh_symbol() { Dim::unknown() } else { size.clone() }
}

fn outcome(shapes: &Shapes<'_>, node: NodeId) -> String {
    if let Some(error) = shapes.diagnostics().iter().find(|diagnostic| diagnostic.is_error()) {
        return format!("error: {error}");
    }
    let node = shapes.graph().node(node).expect("the node was just added");
    let type_of = |value: Value<'_>| shapes.type_of(value.id()).map_dims(spelt);
    let result = |value: Value<'_>| match shapes.contents(value.id()) {
        Some(Contents::Ints(elements)) => format!("{} {}", type_of(value), braced(elements.iter().map(spelt))),
        _ => type_of(value).to_string(),
    };
    let refined = node.operands().enumerate().filter_map(|(at, operand)| {
        let input = operand.filter(|operand| operand.producer().is_some_and(|node| node.role() == Role::Pull))?;
        let (declared, inferred) = (input.declared_type().unwrap_or(&Type::Unknown), type_of(input));
        (!declared.is_exact() && inferred != *declared).then(|| format!("operand {at}: {inferred}"))
    });
    let constraints = shapes.constraints().into_iter().map(|demand| demand.constraint);
    let constraints = constraints.filter(|constraint| constraint.symbols().iter().all(|symbol| !symbol.is_fresh()));
    let parts: [(&str, Vec<String>, &str); 4] = [
        ("", node.results().map(result).collect(), ", "),
        (" with ", refined.collect(), ", "),
        (" if ", constraints.map(|constraint| constraint.to_string()).collect(), " and "),
        (" assuming ", shapes.assumptions().iter().map(|it| format!("{} >= 1", spelt(&it.size))).collect(), " and "),
    ];
    let present = parts.into_iter().filter(|(_, items, _)| !items.is_empty());
    present.map(|(opening, items, separator)| format!("{opening}{}", items.join(separator))).collect()
}
