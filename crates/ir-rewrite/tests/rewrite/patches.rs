//! Patches built by hand, and templates that replace inner values.

use ir_core::{Attribute, Graph, OpDecl, RegionId, ValueId};
use ir_rewrite::{Mismatch, Patch, Rewriter, Rule, RuleSet, var};
use ir_syntax::swir::print;
use shape_infer::{MultiDialectRule, RuleTable, infer};

use crate::{TOY, graph, output, t};

fn id(graph: &Graph, name: &str) -> ValueId {
    graph.find_value(name).unwrap().id()
}

#[test]
fn a_patch_replaces_several_values_and_may_have_regions() {
    let mut graph = graph("%p = t.f(%a); %q = t.g(%a); %y = t.list(%p, %q)");
    let mut patch = Patch::new("both", &graph);
    let (a, body) = (patch.link(id(&graph, "a")), patch.add_region());
    let inner = patch.op(&*TOY, "scale", [a]).within(body).value().unwrap();
    patch.set_results(body, [inner]).unwrap();
    let block = patch.op(&*TOY, "block", [a; 0]).region(body).value().unwrap();
    let [left, right] = patch.op(&*TOY, "fork", [block]).values().unwrap();
    patch.replace(id(&graph, "p"), left).replace(id(&graph, "q"), right);
    assert_eq!(Rewriter::new(&mut graph, &*TOY).commit(patch).unwrap().times_fired("both"), 1);
    assert_eq!(output(&graph), "list(fork(block(scale(a))), fork(block(scale(a))))");
    let [p, q] = ["p", "q"].map(|name| graph.find_value(name).unwrap().producer().unwrap().id());
    assert_eq!(p, q);
}

#[test]
fn a_failed_patch_leaves_the_graph_as_it_was() {
    type Build = fn(&mut Patch, &Graph);
    fn over(patch: &mut Patch, graph: &Graph, old: &str, op: &str, operands: &[&str]) {
        let operands: Vec<ValueId> = operands.iter().map(|name| patch.link(id(graph, name))).collect();
        let new = patch.op(&*TOY, op, operands).value().unwrap();
        patch.replace(id(graph, old), new);
    }
    let cases: [(Build, &str); 5] = [
        (|patch, graph| over(patch, graph, "q", "f", &["d"]), "would change the type"),
        (|patch, graph| over(patch, graph, "q", "f", &["y"]), "needs its result"),
        (|patch, graph| over(patch, graph, "q", "same", &["a", "c"]), "fits fewer inputs"),
        (|patch, graph| over(patch, graph, "p", "f", &["b"]), "twice"),
        (|patch, graph| _ = patch.remove(graph.find_value("q").unwrap().producer().unwrap().id()), "still in use"),
    ];
    for (spoil, expected) in cases {
        let mut graph = graph("input %d: i32[n]; %p = t.f(%a); %q = t.g(%a); %y = t.list(%p, %q)");
        let (before, mut patch) = (print(&graph), Patch::new("bad", &graph));
        over(&mut patch, &graph, "p", "g", &["b"]);
        spoil(&mut patch, &graph);
        let mut rewriter = Rewriter::new(&mut graph, &*TOY);
        let error = rewriter.commit(patch).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
        assert_eq!(print(rewriter.graph()), before);
        assert!(rewriter.finish().is_valid());
    }
}

#[test]
fn a_template_replaces_an_inner_value_for_its_other_readers() {
    let mut graph = graph("%p = t.g(%a); %q = t.f(%p); %y = t.list(%q, %p)");
    let fork = t("fork", [var("x")]).results(2);
    let rule = Rule::matching("fuse", t("f", [t("g", [var("x")]).named("inner")]));
    let rule = rule.replacing("inner", fork.clone().result(1)).to(fork.result(0)).unwrap();
    Rewriter::new(&mut graph, &*TOY).apply(&RuleSet::from_iter([rule])).unwrap();
    assert_eq!(output(&graph), "list(fork(a), fork(a))");
    assert_eq!(graph.nodes().filter(|node| node.op().name() == "fork").count(), 1);
}

#[test]
fn replacing_an_outer_value_moves_nothing_out_of_a_region() {
    let fork = t("fork", [t("list", [var("x"), var("z")])]).results(2);
    let rule = Rule::matching("fuse", t("list", [t("g", [var("x")]).named("inner"), var("z")]));
    let rule = rule.replacing("inner", fork.clone().result(1)).to(fork.result(0)).unwrap();
    for other in ["%b", "%local"] {
        let body = format!("%local = t.log(%b); %q = t.list(%p, {other}); yield(%q)");
        let mut graph = graph(&format!("%p = t.g(%a); %y = t.block() region() {{ {body} }}"));
        let report = Rewriter::new(&mut graph, &*TOY).apply(&RuleSet::from_iter([rule.clone()]));
        assert_eq!(report.map(|report| report.is_unchanged()), Ok(true), "{other}");
    }
}

#[test]
fn a_patch_with_a_function_may_not_demand_more_either() {
    let mut graph = graph("%y = t.f(%a)");
    let (before, mut patch) = (print(&graph), Patch::new("narrow", &graph));
    let (a, body) = (patch.link(id(&graph, "a")), patch.add_region());
    let four = patch.add_parameter(body, "f32[4]".parse().unwrap()).unwrap();
    patch.set_results(body, [four]).unwrap();
    patch.add_function("of_four", body, Vec::new(), None).unwrap();
    let call = patch.op(&*TOY, "call", [a]).attr("callee", Attribute::function("of_four")).value().unwrap();
    patch.replace(id(&graph, "y"), call);
    let error = Rewriter::new(&mut graph, &*TOY).commit(patch).unwrap_err().to_string();
    assert!(error.contains("fits fewer inputs"), "{error}");
    assert_eq!(print(&graph), before);
}

#[test]
fn why_not_tells_of_a_replacement_that_the_driver_declines() {
    let mut graph = graph("input %k: f32[k]; %y = t.list(%a, %k)");
    let rule = Rule::matching("tie", t("list", [var("x"), var("z")])).to(t("same", [var("x"), var("z")])).unwrap();
    let node = graph.find_value("y").unwrap().producer().unwrap();
    let Some(Mismatch::Declined(cause)) = rule.why_not(node, &infer(&graph, &*TOY)) else { panic!("it would apply") };
    assert!(cause.to_string().contains("fits fewer inputs"), "{cause}");
    let report = Rewriter::new(&mut graph, &*TOY).apply(&RuleSet::from_iter([rule])).unwrap();
    assert_eq!(Vec::from_iter(report.declined()), [("tie", 1)]);
}

#[test]
fn a_rewrite_reports_the_values_that_became_open() {
    let vague =
        RuleTable::new("vague").op(OpDecl::new("f").operands(1), |cx| cx.set_type(0, cx.operand(0).without_sizes()));
    let mut rules = MultiDialectRule::new();
    rules.bind(&*TOY, TOY.clone()).unwrap().bind(&vague, vague.clone()).unwrap();
    let mut graph = graph("%p = t.f(%a); %y = t.g(%p)");
    let rule = Rule::matching("blur", t("f", [var("x")])).to(ir_rewrite::op(&vague, "f", [var("x")])).unwrap();
    let report = Rewriter::new(&mut graph, &rules).apply(&RuleSet::from_iter([rule])).unwrap();
    assert_eq!(report.opened_values().len(), 2, "{report}");
    assert!(report.to_string().contains("values that became open: 2"));
}

#[test]
fn a_taken_branch_is_inlined() {
    let mut graph = graph("%y = t.block() region() { %p = t.f(%a); %q = t.g(%p); yield(%q) }");
    let patch = Patch::inline_region(graph.find_value("y").unwrap().producer().unwrap(), 0, &[]).unwrap();
    Rewriter::new(&mut graph, &*TOY).commit(patch).unwrap();
    assert_eq!(output(&graph), "g(f(a))");
    assert_eq!(graph.find_value("y").unwrap().region().id(), RegionId::MAIN);
}

#[test]
#[cfg(debug_assertions)]
fn an_id_of_another_graph_is_caught() {
    let (one, other) = (graph("%y = t.f(%a)"), graph("%y = t.g(%b)"));
    assert!(other.value(id(&one, "y")).is_err());
    assert!(one.clone().value(id(&one, "y")).is_ok());
}
