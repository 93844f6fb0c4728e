//! Replacement, the fixpoint, and what is kept when nodes go.

use std::sync::atomic::{AtomicUsize, Ordering};

use ir_core::{AttrKind, Graph, OpDecl};
use ir_rewrite::{Pattern, Rewriter, Rule, RuleSet, any_op, each, run, var};
use shape_infer::{InferOptions, RuleTable, infer};

use crate::{TOY, expression, graph, t};

fn x() -> Pattern {
    var("x")
}

fn rules<const N: usize>(equations: [(Pattern, Pattern); N]) -> RuleSet {
    let rule = |(at, (left, right))| Rule::matching(&format!("r{at}"), left).to(right).unwrap();
    equations.into_iter().enumerate().map(rule).collect()
}

/// The output and the report, or the error.
fn outcome(rules: &RuleSet, graph: &mut Graph) -> String {
    match Rewriter::new(graph, &*TOY).apply(rules) {
        Ok(report) => format!("{}\n{report}", expression(graph.find_value("out").unwrap())).trim().replace('\n', "; "),
        Err(error) => error.to_string(),
    }
}

#[test]
fn rules_reach_a_fixpoint() {
    let cancel = || rules([(t("f", [t("g", [x()])]), x())]);
    let flatten = (t("list", [run("L"), t("list", [run("M")]), run("R")]), t("list", [run("L"), run("M"), run("R")]));
    let (drop_fit, none) = (|| rules([(t("fit", [x()]), x())]), || rules([]).with_duplicates_merged());
    let cases = [
        (cancel(), "%p = t.g(%a); %q = t.g(%p); %r = t.f(%q); %y = t.f(%r)", "a; r0: 2; dead nodes removed: 2"),
        (cancel(), "%p = t.g(%a); %q = t.f(%p); %y = t.list(%p, %q)", "list(g(a), a); r0: 1"),
        (
            cancel(),
            "%p = t.g(%a); %y = t.block() region() { %q = t.f(%p); yield(%q) }",
            "block(a); r0: 1; dead nodes removed: 1",
        ),
        (
            rules([flatten]),
            "%p = t.list(%b, %c); %y = t.list(%a, %p, %p)",
            "list(a, b, c, b, c); r0: 2; dead nodes removed: 1",
        ),
        (
            rules([(t("fork", [x()]), each([t("f", [x()]), x()]))]),
            "%p, %q = t.fork(%a); %y = t.list(%q, %p)",
            "list(a, f(a)); r0: 1",
        ),
        (
            rules([(any_op("op", [t("g", [x()])]), t("g", [any_op("op", [x()])]))]),
            "%p = t.g(%a); %y = t.scale(%p, by = 3)",
            "g(scale(a, 3)); r0: 1; dead nodes removed: 1",
        ),
        (none(), "%p = t.f(%a); %q = t.log(%p); %r = t.g(%a); %y = t.f(%b)", "f(b); dead nodes removed: 1"),
        (none(), "%p = t.log(%a); %q = t.log(%a); %y = t.list(%p, %q)", "list(log(a), log(a))"),
        (
            none(),
            "%p = t.scale(%a); %q = t.scale(%a, by = 1); %r = t.sum(%p, %b); %s = t.sum(%b, %q); %y = t.list(%r, %s)",
            "list(sum(scale(a), b), sum(scale(a), b)); duplicates merged: 2",
        ),
        (drop_fit(), "%y = t.fit(%a, size = 4)", "a; r0: 1; new precondition: n == 4"),
        (drop_fit(), "%y = t.fit(%c, size = 4)", "c; r0: 1"),
        (none(), "%p = t.fit(%a, size = 4); %y = t.f(%b)", "f(b); dead nodes removed: 1; new precondition: n == 4"),
        (rules([(t("assume", [x()]), x())]), "%y = t.assume(%a)", "a; r0: 1; new precondition: n >= 1"),
        // The `fit` stays, but no longer reads anything of size `n`.
        (
            rules([(t("list", [var("z"), x()]), x())]),
            "%p = t.list(%a, %c); %y = t.fit(%p, size = 4)",
            "fit(c, 4); r0: 1; new precondition: n == 4",
        ),
        (rules([(t("f", [x()]), t("fit", [x()]).attr("size", 4))]), "%y = t.f(%a)", "f(a); r0: 1 declined"),
        (
            rules([(t("f", [x()]), t("g", [x()])), (t("scale", [x()]), x()), (t("g", [x()]), t("f", [x()]))]),
            "%p = t.scale(%a); %y = t.f(%p)",
            "rewriting does not end: `r0`, `r2` fired again and again",
        ),
    ];
    for (rules, statements, expected) in cases {
        assert_eq!(outcome(&rules, &mut graph(statements)), expected, "{statements}");
    }
}

#[test]
fn what_a_removed_node_taught_an_input_is_declared() {
    let mut graph = graph("%y = t.fit(%u, size = 4)");
    assert_eq!(outcome(&rules([(t("fit", [x()]), x())]), &mut graph), "u; r0: 1");
    assert_eq!(graph.find_value("u").unwrap().declared_type().unwrap().to_string(), "?[4]");
}

#[test]
fn a_refused_replacement_leaves_the_graph_as_it_was() {
    let mut graph = graph("%p = t.f(%c); %y = t.g(%p); %five = t.fit(%u, size = 5)");
    let [a, c, p, y, five] = ["a", "c", "p", "y", "five"].map(|name| graph.find_value(name).unwrap().id());
    let (node, before) = (graph.value(p).unwrap().producer().unwrap().id(), ir_syntax::swir::print(&graph));
    let cases = [
        (t("fit", [c.into()]).attr("size", 5), "cannot replace t.f `p`: t.fit"),
        (five.into(), "would change the type of t.f `p` from f32[4] to ?[5]"),
        (a.into(), "by something that fits fewer inputs"),
        (each([c.into(), c.into()]), "gives 2 values for the 1 of t.f `p`"),
        (t("g", [p.into()]), "by something that needs its result"),
        (y.into(), "would break the graph: t.g `y`: it depends on its own result"),
    ];
    let mut rewriter = Rewriter::new(&mut graph, &*TOY);
    for (template, expected) in cases {
        let error = rewriter.replace(node, template).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
        assert_eq!(ir_syntax::swir::print(rewriter.graph()), before);
    }
    rewriter.replace(node, t("g", [c.into()])).unwrap();
    let shapes = rewriter.finish();
    let renewed = shapes.graph().find_value("p").unwrap();
    assert_eq!((expression(renewed), shapes.type_of(renewed.id()).to_string()), ("g(c)".into(), "f32[4]".into()));
}

#[test]
fn rewrites_that_touch_constraints_cost_a_few_visits_each() {
    static VISITS: AtomicUsize = AtomicUsize::new(0);
    let counting = RuleTable::new("t").op(OpDecl::new("fit").operands(1).attr("size", AttrKind::Dim), |cx| {
        VISITS.fetch_add(1, Ordering::Relaxed);
        crate::fit(cx)
    });
    let mut graph = Graph::new();
    for at in 0..200 {
        let input = graph.input(&format!("x{at}"), format!("f32[n{at}]").parse().unwrap());
        let fitted = graph.op(&counting, "fit", [input]).attr("size", 4).value().unwrap();
        graph.output(&format!("y{at}"), fitted).unwrap();
    }
    let report = Rewriter::new(&mut graph, &counting).apply(&rules([(t("fit", [x()]), x())])).unwrap();
    assert_eq!(report.preconditions().len(), 200);
    // A full run after each removal would make 20,000.
    assert!(VISITS.load(Ordering::Relaxed) <= 600, "{VISITS:?}");
}

#[test]
fn a_node_may_sink_through_a_chain_longer_than_the_patience() {
    let mut graph = graph("%y = t.g(%a)");
    let start = graph.find_value("y").unwrap().id();
    let end = (0..100).fold(start, |value, _| graph.op(&*TOY, "f", [value]).value().unwrap());
    graph.output("end", end).unwrap();
    let sink = rules([(t("f", [t("g", [x()])]), t("g", [t("f", [x()])]))]).with_patience(4);
    assert_eq!(Rewriter::new(&mut graph, &*TOY).apply(&sink).unwrap().times_fired("r0"), 100);
}

#[test]
fn joined_rule_sets_keep_the_patience_of_either() {
    let count_down = Rule::matching("count-down", t("scale", [x()]).attr_var("by", "by"))
        .to_fn(|found| Some(t("scale", [x()]).attr("by", found.attr::<i64>("by").filter(|&by| by > 0)? - 1)));
    let patient = RuleSet::from_iter([count_down.unwrap()]).with_patience(2000);
    let found = outcome(&RuleSet::default().and(patient), &mut graph("%y = t.scale(%a, by = 1100)"));
    assert_eq!(found, "scale(a, 0); count-down: 1100");
}

#[test]
fn of_two_fusions_that_make_a_cycle_together_one_is_applied() {
    let fork = t("fork", [t("same", [x(), var("z")])]).results(2);
    let fuse = Rule::matching("fuse", t("list", [t("g", [x()]).named("inner"), var("z")]));
    let fuse = fuse.replacing("inner", fork.clone().result(1)).to(fork.result(0)).unwrap();
    let mut graph = graph(
        "%p = t.g(%a); %q = t.g(%b); %fp = t.f(%p); %fq = t.f(%q); \
         %r = t.list(%p, %fq); %s = t.list(%q, %fp); %y = t.sum(%r, %s)",
    );
    let found = outcome(&RuleSet::from_iter([fuse]), &mut graph);
    assert!(found.contains("; fuse: 1; fuse: 1 declined"), "{found}");
}

#[test]
fn a_cycle_is_an_error_unless_faults_are_declined() {
    for (needed, error) in [("p", "needs its result"), ("y", "depends on its own result")] {
        let mut graph = graph("%p = t.f(%a); %q = t.scale(%p); %y = t.g(%q)");
        let needed = graph.find_value(needed).unwrap().id();
        let set = rules([(t("f", [x()]), t("g", [needed.into()])), (t("scale", [x()]), t("sum", [x()]))]);
        let found = outcome(&set, &mut graph.clone());
        assert!(found.contains(error), "{found}");
        assert_eq!(outcome(&set.with_faults_declined(), &mut graph), "g(sum(f(a))); r1: 1; r0: 1 declined");
    }
}

#[test]
fn an_equation_between_unnamed_axes_outlives_its_node() {
    let mut graph = graph("input %v: f32[?]; input %w: f32[?]; %dead = t.same(%v, %w); %y = t.f(%v)");
    Rewriter::new(&mut graph, &*TOY).remove_dead_nodes().unwrap();
    let text = ir_syntax::swir::print(&graph);
    assert!(text.contains("require '?w.0' == '?v.0'"), "{text}");
}

#[test]
fn a_fixed_size_that_a_rewrite_may_have_leaned_on_becomes_a_precondition() {
    let preconditions = |statements| {
        let mut graph = graph(statements);
        let mut rewriter = Rewriter::new(&mut graph, &*TOY).with_options(InferOptions::default().with_size("n", 4));
        rewriter.apply(&rules([(t("fit", [x()]), x())])).unwrap();
        format!("{:?}", graph.preconditions())
    };
    assert_eq!(preconditions("%y = t.fit(%a, size = 4)"), "[n == 4]");
    assert_eq!(preconditions("%y = t.f(%a)"), "[]");
}

#[test]
fn a_rewriter_goes_on_from_given_shapes_and_counts_what_it_removes() {
    let mut graph = graph("%dead = t.g(%a); %p = t.f(%a); %q = t.f(%a); %y = t.list(%p, %q)");
    let shapes = infer(&graph, &*TOY).suspend();
    let mut rewriter = Rewriter::new(&mut graph, &*TOY).with_shapes(shapes);
    assert_eq!(rewriter.merge_duplicates().unwrap(), 1);
    let report = rewriter.apply(&rules([]).with_duplicates_merged()).unwrap();
    assert_eq!((report.dead_nodes(), report.merged_nodes(), report.is_unchanged()), (1, 0, false));
    assert!(rewriter.apply(&rules([])).unwrap().is_unchanged());
}
