//! Shapes that follow edits are those of a run from scratch.

use ir_core::{Constraint, Dim, Graph, Limit, Limits, NodeId, RegionId, Role, Type, ValueId};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shape_infer::{InferOptions, RuleTable, Shapes, infer, infer_with};

use crate::graph;
use crate::toy::toy;

const TYPES: &[&str] = &["f32[n]", "f32[4]", "f32[m]", "f32[?]", "_", "f32[2 * n]", "f32[1]", "f32[8]"];

/// Makes one edit of the kind `what`. The numbers pick its nodes and values, and one that the graph refuses is none.
fn edit(graph: &mut Graph, rules: &RuleTable, (what, a, b, c): (u8, usize, usize, usize)) -> Option<()> {
    let values: Vec<ValueId> = graph.main().nodes().flat_map(|node| node.results()).map(|value| value.id()).collect();
    let nodes: Vec<NodeId> = graph.nodes().filter(|node| node.role() != Role::Pull).map(|node| node.id()).collect();
    let (x, y, node) = (values[a % values.len()], values[b % values.len()], nodes.get(c % nodes.len().max(1)).copied());
    let size = [2, 4, 8][c % 3];
    match what {
        0..=2 => graph.op(rules, "id", [x]).finish().ok().map(drop),
        3..=6 => graph.op(rules, ["same", "add", "concat", "concat"][c % 4], [x, y]).finish().ok().map(drop),
        7 => graph.op(rules, "pool", [x]).attr("size", 2).attr("stride", 1 + c % 2).finish().ok().map(drop),
        8 => graph.op(rules, "head", [x]).attr("end", size).finish().ok().map(drop),
        9 => graph.op(rules, "filter", [x]).finish().ok().map(drop),
        10 => {
            let body = graph.add_region();
            let inner = graph.op(rules, ["same", "concat"][c % 2], [x, y]).within(body).value().ok()?;
            graph.set_results(body, [inner]).ok()?;
            graph.op(rules, "block", []).region(body).finish().ok().map(drop)
        }
        11..=14 => graph.set_operand(node?, 0, x).ok(),
        15 => graph.replace_uses(x, y).ok(),
        16 | 17 => {
            let inserted = graph.op(rules, "id", [x]).value().ok()?;
            graph.replace_uses(x, inserted).ok()
        }
        18..=20 => graph.erase(node?).ok(),
        21 => {
            graph.node(node?).ok()?.attr("end").is_some().then(|| graph.set_attr(node.unwrap(), "end", 1 + a % 8))?.ok()
        }
        _ => graph.declare_type(values[a % 3], TYPES[b % TYPES.len()].parse().unwrap()).ok(),
    }
}

/// Whether two sizes agree for every small input that meets `constraints`. Their forms may differ.
fn agree(left: &Dim, right: &Dim, constraints: &[Constraint]) -> bool {
    inputs().filter(|sizes| meets(constraints, sizes)).all(|sizes| at(left, &sizes) == at(right, &sizes))
}

fn inputs() -> impl Iterator<Item = [i64; 2]> {
    (0..10).flat_map(|n| (0..10).map(move |m| [n, m]))
}

fn at(size: &Dim, sizes: &[i64; 2]) -> Option<i64> {
    size.evaluate(|symbol| symbol.name().map(|name| sizes[usize::from(name == "m")]))
}

fn meets(constraints: &[Constraint], sizes: &[i64; 2]) -> bool {
    let size_of = |symbol: &ir_core::Symbol| at(&symbol.clone().into(), sizes);
    constraints.iter().all(|constraint| constraint.evaluate(size_of) != Some(false))
}

fn constraints(shapes: &Shapes<'_>) -> Vec<Constraint> {
    shapes.constraints().into_iter().map(|demand| demand.constraint).collect()
}

#[track_caller]
fn assert_current(updated: &Shapes<'_>, rules: &RuleTable) {
    let scratch = infer(updated.graph(), rules);
    let text = || ir_syntax::swir::print(updated.graph());
    let (found, expected) = (constraints(updated), constraints(&scratch));
    assert_eq!(updated.diagnostics(), scratch.diagnostics(), "{}", text());
    let are_equivalent = || inputs().all(|sizes| meets(&found, &sizes) == meets(&expected, &sizes));
    assert!(found == expected || are_equivalent(), "{found:?}, not {expected:?}\n{}", text());
    for value in updated.graph().values().map(|value| value.id()) {
        let (left, right) = (updated.type_of(value), scratch.type_of(value));
        let outline = |ty: &Type| ty.map_dims(|_| Dim::unknown());
        let mut sizes = left.dims().unwrap_or_default().iter().zip(right.dims().unwrap_or_default());
        let is_same = left == right || outline(left) == outline(right) && sizes.all(|(a, b)| agree(a, b, &expected));
        assert!(is_same, "{value} is {left}, not {right}\n{}", text());
        assert_eq!(updated.status(value), scratch.status(value));
    }
}

fn config() -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(6);
    ProptestConfig { max_shrink_iters: 64, rng_seed, failure_persistence: None, ..Default::default() }
}

fn edits() -> impl Strategy<Value = Vec<(u8, usize, usize, usize)>> {
    prop::collection::vec((0..23u8, 0..64usize, 0..64usize, 0..64usize), 1..4)
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn an_update_equals_a_run_from_scratch(
        types in prop::array::uniform3(prop::sample::select(TYPES)),
        batches in prop::collection::vec(edits(), 1..24),
    ) {
        let (rules, mut graph) = (toy(), Graph::new());
        types.iter().zip(["a", "b", "c"]).for_each(|(ty, name)| _ = graph.input(name, ty.parse().unwrap()));
        let mut shapes = infer(&graph, &rules).suspend();
        for batch in batches {
            let last_valid = graph.clone();
            batch.into_iter().for_each(|choice| _ = edit(&mut graph, &rules, choice));
            let updated = shapes.update(&graph, &rules);
            assert_current(&updated, &rules);
            let is_valid = updated.is_valid();
            shapes = updated.suspend();
            // A graph with errors is always inferred from scratch, which would test nothing from here on.
            if !is_valid {
                graph = last_valid;
                shapes = shapes.update(&graph, &rules).suspend();
            }
        }
    }
}

/// Points the first operand of the producer of `user` at `value`, and gives the visits, or `None` for a full run.
fn visits_to_rewire(statements: &str, user: &str, value: &str) -> Option<usize> {
    let (rules, mut graph) = (toy(), graph(statements));
    let shapes = infer(&graph, &rules).suspend();
    let named = |name| graph.find_value(name).unwrap();
    let (user, value) = (named(user).producer().unwrap().id(), named(value).id());
    graph.set_operand(user, 0, value).unwrap();
    let updated = shapes.update(&graph, &rules);
    assert_current(&updated, &rules);
    (!updated.changes().were_inferred_afresh).then(|| updated.visits())
}

#[test]
fn an_edit_that_keeps_the_requirements_visits_only_its_cone() {
    let inputs = "input %x: f32[n]; input %y: f32[n]; input %k: f32[4]; input %l: f32[8]";
    let cases = [
        ("%a = t.id(%x); %b = t.id(%a); %c = t.id(%y)", "a", "y", Some(1)),
        ("%a = t.id(%x); %b = t.id(%a); %c = t.id(%y)", "a", "k", Some(2)),
        // Under constraints a node is visited twice, to see whether it needs them.
        ("%a = t.id(%x); %b = t.same(%a, %k); %c = t.id(%l); %d = t.id(%c)", "c", "k", Some(4)),
        ("%a = t.id(%x); %b = t.pool(%x, size = 3); %c = t.id(%b)", "b", "a", Some(0)),
        // Each edit leaves every type as it was, and yet takes away `n == 4`.
        ("%a = t.id(%x); %b = t.same(%a, %k)", "a", "k", None),
        ("%a = t.id(%k); %b = t.same(%a, %x)", "a", "x", None),
        ("%a = t.id(%k); %b = t.same(%a, %x); %c = t.id(%x)", "a", "c", None),
        ("%a = t.id(%x); %b = t.id(%a)", "a", "b", None), // A cycle.
    ];
    for (nodes, user, value, expected) in cases {
        assert_eq!(
            visits_to_rewire(&format!("{inputs}; {nodes}"), user, value),
            expected,
            "{user} of {value}: {nodes}"
        );
    }
}

#[test]
fn an_explanation_does_not_stop_at_an_erased_node() {
    let doubled = "input %x: f32[n]; %old = t.concat(%x, %x); %new = t.concat(%x, %x)";
    let (rules, mut graph) =
        (toy(), graph(&format!("{doubled}; %a = t.id(%old); %b = t.id(%a); %c = t.concat(%b, %b)")));
    let [old, new, b, c] = ["old", "new", "b", "c"].map(|name| graph.find_value(name).unwrap().id());
    let shapes = infer(&graph, &rules).suspend();
    graph.replace_uses(old, new).unwrap();
    graph.erase(graph.value(old).unwrap().producer().unwrap().id()).unwrap();
    let (updated, scratch) = (shapes.update(&graph, &rules), infer(&graph, &rules));
    assert!(!updated.changes().were_inferred_afresh);
    assert_eq!([b, c].map(|value| updated.explain(value)), [b, c].map(|value| scratch.explain(value)));
}

#[test]
fn an_update_refuses_regions_that_are_too_deep() {
    let (rules, mut graph) = (toy(), graph("input %x: f32[n]"));
    let options = InferOptions::default().with_limits(Limits::default().with(Limit::Nesting, 2));
    let shapes = infer_with(&graph, &rules, &options).suspend();
    let regions = [graph.add_region(), graph.add_region(), graph.add_region(), RegionId::MAIN];
    for pair in regions.windows(2) {
        graph.op(&rules, "block", []).region(pair[0]).within(pair[1]).finish().unwrap();
    }
    assert!(!shapes.update(&graph, &rules).is_valid());
}

#[test]
fn a_graph_and_its_shapes_may_be_used_across_a_caught_panic() {
    let graph = crate::graph("input %x: f32[n]");
    let shapes = shape_infer::infer(&graph, &crate::toy::toy());
    assert_eq!(std::panic::catch_unwind(|| (graph.node_count(), shapes.is_valid())).ok(), Some((1, true)));
}
