//! What patterns match, what is said when they do not, and which rules are refused.

use ir_rewrite::{Pattern, Rule, absent, any, any_op, any_run, one_of, run, var};
use shape_infer::infer;

use crate::{TOY, graph, t};

fn static_size(pattern: Pattern) -> Pattern {
    pattern.such_that(|value, shapes| shapes.type_of(value.id()).dims().is_some_and(|dims| !dims[0].is_symbolic()))
}

/// Matches at `%y`, and gives the variables in `shown` (runs are upper case) or the reason.
fn outcome(pattern: &Pattern, statements: &str, shown: &str) -> String {
    let graph = graph(statements);
    let (node, shapes) = (graph.find_value("y").unwrap().producer().unwrap(), infer(&graph, &*TOY));
    let bound = pattern.try_match(node, &shapes, |m| {
        let show = |name: &str| match name.starts_with(char::is_uppercase) {
            true => format!("[{}]", m.run(name).iter().flatten().map(ToString::to_string).collect::<String>()),
            false => m.value(name).map_or("-".to_owned(), |value| value.to_string()),
        };
        shown.split_whitespace().map(show).collect::<Vec<_>>().join(" ")
    });
    bound.unwrap_or_else(|reason| reason.to_string())
}

#[test]
fn patterns_bind_their_variables_or_say_why_not() {
    let (x, z) = (|| var("x"), || var("z"));
    let by = |operand| t("scale", [operand]).attr_var("by", "k");
    let fork = |index| t("fork", [x()]).node("fork").result(index);
    let repeated = |name| format!("`{name}` would have to be two different things");
    let cases = [
        (t("f", [x()]), "%y = t.f(%a)", "x", "a"),
        (t("f", [t("g", [x()])]), "%p = t.f(%a); %y = t.f(%p)", "x", "expected t.g, found t.f `p`"),
        (t("list", [x(), x()]), "%y = t.list(%a, %a)", "x", "a"),
        (t("list", [x(), x()]), "%y = t.list(%a, %b)", "x", &repeated("x")),
        (t("list", [any(), any(), absent()]), "%y = t.list(%a, %b)", "", ""),
        (t("list", [x()]), "%y = t.list(%a, %b)", "x", "the operands of t.list `y` do not fit [x]"),
        (t("f", [static_size(x())]), "%y = t.f(%a)", "x", "input `a` fails the test on x"),
        (t("list", [run("L"), static_size(x()), run("R")]), "%y = t.list(%a, %b, %c)", "L x R", "[ab] c []"),
        (t("list", [run("L"), run("L")]), "%y = t.list(%a, %b, %a, %b)", "L", "[ab]"),
        (t("list", [any_run(), static_size(run("R"))]), "%y = t.list(%c, %a, %c, %c)", "R", "[cc]"),
        (t("sum", [static_size(x()), z()]), "%y = t.sum(%a, %c)", "x z", "c a"),
        (t("sum", [x(), x(), run("R")]), "%y = t.sum(%a, %b, %c, %b)", "x R", "b [ac]"),
        // The first alternative binds `z` before it fails.
        (one_of([t("list", [z(), z()]), t("list", [any(), x()])]), "%y = t.list(%a, %b)", "x z", "b -"),
        (any_op("op", [any_op("op", [x()])]), "%p = t.g(%a); %y = t.g(%p)", "x", "a"),
        (any_op("op", [any_op("op", [x()])]), "%p = t.f(%a); %y = t.g(%p)", "x", &repeated("op")),
        (by(by(x())), "%p = t.scale(%a, by = 1); %y = t.scale(%p)", "x", "a"),
        (by(by(x())), "%p = t.scale(%a, by = 2); %y = t.scale(%p)", "x", &repeated("k")),
        (t("scale", [x()]).attr("by", 2), "%y = t.scale(%a)", "", "attribute `by` of t.scale `y` is 1, not 2"),
        (t("list", [fork(1), fork(0)]), "%p, %q = t.fork(%a); %y = t.list(%q, %p)", "x", "a"),
        (
            t("f", [fork(1)]),
            "%p, %q = t.fork(%a); %y = t.f(%p)",
            "",
            "expected t.fork(x).1, found result 0 of t.fork `p`",
        ),
        (t("f", [x()]), "%y = t.f(%a)", "typo", "the pattern has no variable `typo` for a value"),
    ];
    for (pattern, statements, shown, expected) in cases {
        assert_eq!(outcome(&pattern, statements, shown), expected, "{pattern} at {statements}");
    }
}

#[test]
fn a_guard_that_says_no_leads_to_the_next_match() {
    let graph = graph("%y = t.sum(%a, %b)");
    let (node, shapes) = (graph.find_value("y").unwrap().producer().unwrap(), infer(&graph, &*TOY));
    let why_not = |name: &'static str| {
        let rule = Rule::matching("pick", t("sum", [var("x"), any()]));
        let rule = rule.when(move |m| m.value("x").unwrap().name() == Some(name)).to(var("x")).unwrap();
        rule.why_not(node, &shapes).map(|reason| reason.to_string())
    };
    assert_eq!(why_not("b"), None);
    assert_eq!(why_not("c").unwrap(), "the pattern matches, but the guard says no");
}

#[test]
fn a_malformed_rule_is_refused_when_it_is_built() {
    let x = || var("x");
    let cases = [
        (t("scal", [x()]), x(), "there is no operation `t.scal`; did you mean `scale`?"),
        (t("f", [x(), x()]), x(), "the number of operands of `t.f` is 1, not 2"),
        (t("f", [x()]).attr("size", 1), x(), "`t.f` has no attribute `size`"),
        (t("scale", [x()]).attr("by", "two"), x(), "attribute `by` of `t.scale` cannot be \"two\""),
        (t("f", [t("g", [x()]).result(1)]), x(), "`t.g` has no result 1"),
        (t("list", [x(), run("x")]), x(), "`x` is used both for a value and for a run"),
        (x(), x(), "`x` cannot stand at the root, which is a whole node"),
        (t("f", [x().attr("by", 1)]), x(), "`attr` cannot stand on anything but an operation"),
        (t("f", [x()]), var("z"), "the pattern has no variable `z` for a value"),
        (one_of([t("f", [x()]), t("g", [any()])]), x(), "the pattern does not always bind `x`"),
        (t("f", [x()]), any(), "`_` cannot stand in a template"),
        (t("f", [x()]), t("fit", [x()]), "attribute `size` of `t.fit` is required"),
    ];
    for (pattern, template, expected) in cases {
        assert_eq!(Rule::matching("r", pattern).to(template).unwrap_err().fault.to_string(), expected);
    }
}
