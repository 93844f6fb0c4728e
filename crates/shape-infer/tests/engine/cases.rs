//! What is found without assumptions holds in every case, the empty ones too.

use ir_core::Graph;
use shape_infer::{InferOptions, Shapes, infer_with};

use crate::graph;
use crate::toy::toy;

/// Makes a run assume `n >= 1`, though the graph also runs without that.
const SPLIT: &str = r#"input %x: f32[n]; t.unless_empty(%x, need = "n >= 0")"#;

fn unconditional(graph: &Graph) -> Shapes<'_> {
    infer_with(graph, &toy(), &InferOptions::default().without_assumptions())
}

#[test]
fn a_branch_that_only_an_empty_input_takes_still_counts() {
    let graph = graph(&format!(
        r#"{SPLIT}; input %f: f32[4]; input %i: i64[4];
        %y = t.if() region() {{ t.need(that = "n == 0"); %j = t.id(%i); yield(%j) }} region() {{ yield(%f) }}"#
    ));
    let shapes = unconditional(&graph);
    assert_eq!(shapes.type_of(graph.find_value("y").unwrap().id()).to_string(), "?[4]");
    assert_eq!(shapes.diagnostics(), []);
}

#[test]
fn what_every_case_demands_is_kept() {
    let cases = [
        (r#"input %a: f32[a]; t.need(that = "a == 1 or a == 5")"#, "a == 1 or a == 5"),
        ("input %a: f32[?]; %b = t.pool(%a, size = 3)", "'?a.0' >= 3"),
    ];
    for (statements, expected) in cases {
        let graph = graph(&format!("{SPLIT}; {statements}"));
        let shapes = unconditional(&graph);
        let found = shapes.constraints().into_iter().map(|it| shapes.readable_constraint(&it.constraint).to_string());
        assert_eq!(Vec::from_iter(found), [expected]);
    }
}
