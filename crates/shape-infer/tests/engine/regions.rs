//! A region has its own scope. Branches join, and loops widen.

use ir_core::{Attribute, Dim};
use shape_infer::infer;

use crate::toy::toy;
use crate::{check, graph, summary};

const INPUTS: &str = "input %X: f32[n]; input %four: f32[4]; input %five: f32[5]";

#[test]
fn a_branch_cannot_bind_outer_symbols() {
    check(&[(
        &format!("{INPUTS}; %Y = t.if() region() {{ %a = t.same(%X, %four); yield(%X) }} region() {{ yield(%X) }}"),
        "X: f32[n]; Y: f32[n]",
    )]);
}

#[test]
fn branches_join() {
    check(&[(
        &format!("{INPUTS}; %Y = t.if() region() {{ yield(%four) }} region() {{ yield(%five) }}"),
        "X: f32[n]; Y: f32['?Y.0']",
    )]);
}

#[test]
fn a_contradiction_is_an_error_only_where_it_must_run_or_is_typed() {
    let broken = "region() { %A = t.same(%four, %five); yield(%A) }";
    let cause = "t.same `A`: sizes 4 and 5 must be equal";
    let error = format!("X: f32[n]; A: Errored; Y: Errored; error: {cause}");
    check(&[
        (
            &format!("{INPUTS}; %Y = t.if() {broken} region() {{ yield(%five) }}"),
            &format!("X: f32[n]; A: Unreachable; Y: f32[5]; warning: {cause}, so its region can never run"),
        ),
        (&format!("{INPUTS}; %Y = t.block() {broken}"), &error),
        (&format!("{INPUTS}; %Y = t.typed() {broken}"), &error),
    ]);
}

#[test]
fn what_a_region_teaches_depends_on_whether_it_runs() {
    let body = "region() { %a = t.same(%X, %four); %b = t.same(%W, %five); yield(%b) }";
    check(&[
        (&format!("{INPUTS}; input %W; %y = t.block() {body}"), "X: f32[4]; W: f32[5]; n == 4"),
        (&format!("{INPUTS}; input %W; %y = t.typed() {body}"), "X: f32[n]; W: f32[5]"),
        (&format!("{INPUTS}; input %W; %y = t.if() {body} region() {{ yield(%five) }}"), "X: f32[n]; W: _"),
    ]);
}

#[test]
fn loops_keep_what_is_steady_and_count_what_grows() {
    let grow = "region(%c) { %d = t.concat(%c, %X); yield(%d) }";
    let shrink = "region(%c) { %d = t.pool(%c, size = 1, stride = 2); yield(%d) }";
    check(&[
        (&format!("{INPUTS}; %Y = t.loop(%X) region(%c) {{ yield(%c) }}"), "X: f32[n]; Y: f32[n]"),
        (&format!("{INPUTS}; %Y = t.loop(%four) {grow}"), "X: f32[n]; Y: f32['?Y.0']"),
        (&format!("{INPUTS}; %Y = t.loop(%four, trips = 3) {grow}"), "X: f32[n]; Y: f32[3*n + 4]"),
        (&format!("{INPUTS}; %Y = t.loop(%four, trips = dim(k)) {grow}"), "X: f32[n]; Y: f32[k*n + 4]"),
        (&format!("{INPUTS}; %Y = t.loop(%four, trips = 0) {grow}"), "X: f32[n]; Y: f32[4]"),
        (&format!("{INPUTS}; %Y = t.loop(%four, trips = 1) {shrink}"), "X: f32[n]; Y: f32[2]"),
        (&format!("{INPUTS}; %Y = t.loop(%four, trips = 2) {shrink}"), "X: f32[n]; Y: f32['?Y.0']"),
    ]);
}

#[test]
fn nested_loops_do_not_cost_a_power_of_their_depth() {
    const DEPTH: usize = 40;
    let open: String = (0..DEPTH).map(|at| format!("%r{at} = t.loop(%x) region(%c{at}) {{ ")).collect();
    let close: String =
        (0..DEPTH).rev().map(|at| format!("%d{at} = t.concat(%c{at}, %r{}); yield(%d{at}) }}; ", at + 1)).collect();
    let graph = graph(&format!("input %x: f32[2]; {open}%r{DEPTH} = t.id(%x); {close}"));
    let shapes = infer(&graph, &toy());
    assert!(shapes.is_valid() && shapes.visits() < 4 * DEPTH * DEPTH, "{} visits", shapes.visits());
}

#[test]
fn a_typed_region_leaves_the_known_sizes_of_a_tuple_alone() {
    let body = "region() { %p = t.pair(%four, %five); %q = t.same(%p, %T); yield(%four) }";
    check(&[(&format!("{INPUTS}; input %T: (f32[n], _); %y = t.typed() {body}"), "X: f32[n]; T: (f32[n], f32[5])")]);
}

#[test]
fn a_precondition_says_nothing_of_a_function_s_own_symbols() {
    let mut graph = graph("input %x: f32[n]; require n == 4");
    let body = graph.add_region();
    let rows = graph.add_parameter(body, "f32[n]".parse().unwrap()).unwrap();
    graph.set_results(body, [rows]).unwrap();
    graph.add_function("same", body, Vec::new(), None).unwrap();
    assert_eq!(infer(&graph, &toy()).signature("same").unwrap().results[0].to_string(), "f32[n]");
}

#[test]
fn a_call_assumes_what_its_function_did() {
    for (argument, expected) in
        [("f32[m, 6]", "Y: f32[m, 6]; assuming n; assuming m"), ("f32[0, 6]", "Y: f32['?Y.0', '?Y.1']; assuming n")]
    {
        let (rules, mut graph) = (toy(), graph(&format!("input %x: {argument}")));
        let body = graph.add_region();
        let rows = graph.add_parameter(body, "f32[n, 6]".parse().unwrap()).unwrap();
        let to = vec![Dim::named("n"), Dim::constant(-1)];
        let flat = graph.op(&rules, "reshape", [rows]).attr("to", to).within(body).value().unwrap();
        graph.set_results(body, [flat]).unwrap();
        graph.add_function("flat", body, Vec::new(), None).unwrap();
        let x = graph.find_value("x").unwrap().id();
        let y = graph.op(&rules, "call", [x]).attr("callee", Attribute::function("flat")).value().unwrap();
        graph.set_name(y, "Y").unwrap();
        assert_eq!(summary(&infer(&graph, &rules)), expected);
    }
}
