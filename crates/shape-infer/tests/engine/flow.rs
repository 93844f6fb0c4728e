//! Facts flow forwards and backwards, at a cost that stays linear.

use ir_core::{Dim, Graph, OpDecl, Type};
use shape_infer::{BindError, InferOptions, MultiDialectRule, RuleTable, ShapeRule, infer, infer_with};

use crate::toy::toy;
use crate::{check, graph, summary};

#[test]
fn what_is_learned_downstream_reaches_unknown_operands() {
    check(&[
        ("input %X; input %w: f32[8, 4]; %a = t.id(%X); %Y = t.matmul(%a, %w)", "X: f32['?a.0', 8]; Y: f32['?a.0', 4]"),
        ("input %X: f32[?]; input %w: f32[9]; %a = t.concat(%X, %X, %X); %b = t.same(%a, %w)", "X: f32[3]"),
        ("input %X; input %w: f32[2, n]; %Y = t.concat(%X, %w)", "X: f32['?X.0', n]; Y: f32['?X.0' + 2, n]"),
        ("input %X; %a = t.id(%X); output %a: i8[5]", "X: i8[5]"),
    ]);
}

#[test]
fn a_size_that_depends_on_data_is_a_symbol_that_flows_on() {
    check(&[
        ("input %x: f32[n]; %k = t.filter(%x); %Y = t.concat(%k, %k)", "Y: f32[2*'?k.0']"),
        ("input %x: f32[n]; input %y: f32[m]; %K = t.filter(%x); %z = t.same(%K, %y)", "K: f32[m]; n >= m"),
    ]);
}

#[test]
fn an_operation_without_a_rule_warns_once_and_inference_goes_on() {
    check(&[
        (
            "input %w: f32[2]; %a = t.smae(); %B = t.smae(); %Y = t.same(%a, %w)",
            "B: _; Y: f32[2]; warning: t.smae `a`: this operation has no shape rule (2 nodes); did you mean `same`?",
        ),
        ("dialect u; %A: f32[n] = u.f()", "A: f32['?A.0']; warning: u.f `A`: this operation has no shape rule"),
    ]);
}

#[test]
fn a_stale_declaration_only_warns() {
    check(&[(
        "input %x: f32[2]; %Y: f32[3] = t.id(%x)",
        "Y: f32[2]; warning: t.id `Y`: `Y` is declared as f32[3], but it is f32[2]",
    )]);
}

#[test]
fn a_fixed_size_stands_in_for_its_symbol() {
    let graph = graph("input %x: f32[h]; %Y = t.pool(%x, size = 3, stride = 2)");
    assert_eq!(summary(&infer_with(&graph, &toy(), &InferOptions::default().with_size("h", 9))), "Y: f32[4]");
}

#[test]
fn visits_stay_linear_in_both_directions() {
    const LENGTH: usize = 2000;
    let rules = toy();
    for (first, last, visits_a_node) in [("f32[n]", "_", 1), ("_", "f32[n]", 2), ("f32[?]", "f32[3]", 2)] {
        let mut graph = Graph::new();
        let x = graph.input("x", first.parse().unwrap());
        let y = (0..LENGTH).fold(x, |value, _| graph.op(&rules, "id", [value]).value().unwrap());
        let push = graph.output("y", y).unwrap();
        graph.set_attr(push, "type", last.parse::<Type>().unwrap()).unwrap();
        let shapes = infer(&graph, &rules);
        assert!(shapes.type_of(x).is_exact());
        assert!(shapes.visits() <= visits_a_node * graph.node_count(), "{} visits from {first}", shapes.visits());
    }
}

#[test]
fn binding_is_checked_and_nests() {
    let (mut inner, mut outer) = (MultiDialectRule::new(), MultiDialectRule::new());
    assert_eq!(inner.bind(&toy(), RuleTable::new("other")).unwrap_err(), BindError::NotRecognized("t".into()));
    assert!(!inner.recognizes("t"));
    assert_eq!(
        inner.bind(&toy(), toy()).unwrap().bind(&toy(), toy()).unwrap_err(),
        BindError::AlreadyBound("t".into())
    );
    outer.bind(&toy(), inner).unwrap();
    assert_eq!(summary(&infer(&graph("input %x: i8[]; %Y = t.id(%x)"), &outer)), "Y: i8[]");
}

#[test]
fn graphs_rules_and_results_cross_threads() {
    let (graph, rules) = (graph("input %x: f32[n]; %Y = t.id(%x)"), toy());
    let shapes = std::thread::scope(|scope| scope.spawn(|| infer(&graph, &rules)).join().unwrap());
    assert_eq!(std::thread::scope(|scope| scope.spawn(|| summary(&shapes)).join().unwrap()), "Y: f32[n]");
}

/// Infers a chain of operations over `f32[a, b]`, and gives the numbers of its diagnostics and assumptions.
fn doubts(chain: &[&str]) -> (usize, usize) {
    let unary = |name| OpDecl::new(name).operands(1);
    let rules = RuleTable::new("mine")
        .op(unary("clamp"), |cx| {
            let [a, b] = cx.operand_dims(0)?;
            if !cx.is_non_negative(&(8 - &a)) {
                cx.warn("it may be cut");
            }
            cx.set_shape(0, [a.min(8), b])
        })
        .op(unary("cap_first"), |cx| cx.require_at_most(&Dim::named("a"), 8).and_then(|()| cx.same_type(0, 0)))
        .op(unary("cap_sum"), |cx| {
            cx.require_at_most(&(Dim::named("a") + Dim::named("b")), 8).and_then(|()| cx.same_type(0, 0))
        })
        .op(unary("assume_small"), |cx| cx.assume_positive(&(100 - Dim::named("a"))).and_then(|()| cx.same_type(0, 0)));
    let mut graph = Graph::new();
    let x = graph.input("x", "f32[a, b]".parse().unwrap());
    chain.iter().fold(x, |value, name| graph.op(&rules, name, [value]).value().unwrap());
    let shapes = infer(&graph, &rules);
    (shapes.diagnostics().len(), shapes.assumptions().len())
}

#[test]
fn a_warning_is_taken_back_once_a_later_node_settles_its_result() {
    assert_eq!(doubts(&["clamp"]), (1, 0));
    assert_eq!(doubts(&["clamp", "cap_first"]), (0, 0));
}

#[test]
fn what_follows_from_a_cap_on_a_sum_is_not_assumed() {
    assert_eq!(doubts(&["assume_small"]), (0, 1));
    assert_eq!(doubts(&["cap_sum", "assume_small"]), (0, 0));
}
