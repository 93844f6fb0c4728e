//! Rules with one deliberate fault each.

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use shapewright::dialects::{Canonical, CanonicalRule};
use shapewright::infer::laws::{Law, LawReport, Laws, strategy};
use shapewright::infer::{Contents, NodeContext, RuleTable, ShapeError, infer};
use shapewright::ir::{AttrKind, DType, Dim, OpDecl, Type};

type Rule = fn(&mut NodeContext<'_>) -> Result<(), ShapeError>;

fn dialect(rule: Rule) -> RuleTable {
    RuleTable::new("mine").op(OpDecl::new("op").operands(2).attr_or("by", AttrKind::Int, 1), rule)
}

fn run(rule: Rule) -> LawReport {
    let mine = dialect(rule);
    Laws::new(&mine, &mine).cases(400).run()
}

fn broadcast_as_maximum(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let ([left], [right]) = (cx.operand_dims(0)?, cx.operand_dims(1)?);
    cx.set_shape(0, [if left == 1 { right } else { left.max(right) }])
}

fn broadcast_symbols_are_equal(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let ([left], [right]) = (cx.operand_dims(0)?, cx.operand_dims(1)?);
    if left != 1 && right != 1 {
        cx.require_equal(&left, &right)?;
    }
    Ok(())
}

fn elements_truncate_unless_symbolic(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let halve = |element: &Dim| element.as_constant().map_or(element / 2, |value| (value / 2).into());
    cx.set_contents(0, cx.ints(0).map(|elements| Contents::ints(elements.iter().map(halve))));
    cx.same_type(0, 0)
}

fn unknown_element_type_is_float(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.set_dtype(0, cx.dtype(0).unwrap_or(DType::F32))
}

fn unknown_rank_is_an_error(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.shape(0)?.rank().map(drop).ok_or(ShapeError::invalid("the rank must be known"))
}

fn depends_on_its_last_run(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    if cx.result(0).dims().is_some() && cx.operand(0).is_exact() && cx.operand(1).is_exact() {
        cx.set_dtype(0, DType::F32)?;
    }
    cx.set_shape(0, [1])
}

fn indexes_without_checking(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.set_shape(0, [&cx.dims(0)?[0]])
}

fn overflows(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.set_shape(0, [cx.attr::<i64>("by")?.checked_add(1).expect("the attribute is small")])
}

#[test]
fn each_kind_of_fault_breaks_its_law() {
    let sizes = [Law::Substitution, Law::Monotonicity];
    let cases: [(Rule, &[Law]); 8] = [
        (broadcast_as_maximum, &sizes),
        (broadcast_symbols_are_equal, &sizes),
        (elements_truncate_unless_symbolic, &sizes),
        (unknown_element_type_is_float, &[Law::Monotonicity]),
        (unknown_rank_is_an_error, &[Law::Monotonicity]),
        (depends_on_its_last_run, &[Law::Idempotence]),
        (indexes_without_checking, &[Law::NoPanic]),
        (overflows, &[Law::NoPanic]),
    ];
    for (case, (rule, laws)) in cases.into_iter().enumerate() {
        let report = run(rule);
        assert!(matches!(report.violations(), [only] if laws.contains(&only.law())), "case {case}: {report}");
    }
}

#[test]
fn a_fault_that_needs_zero_against_one_is_found_with_any_seed() {
    let mine = dialect(|cx| {
        let ([left], [right]) = (cx.operand_dims(0)?, cx.operand_dims(1)?);
        let sizes = [left, right].into_iter().filter(|size| *size != 1);
        cx.set_shape(0, [sizes.reduce(|left, right| left.max(right)).unwrap_or(Dim::ONE)])
    });
    for seed in 0..8 {
        assert_eq!(Laws::new(&mine, &mine).cases(32).seed(seed).run().violations().len(), 1, "seed {seed}");
    }
}

fn plain_maximum(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let left = cx.dims(0)?;
    let right = cx.operand_of_rank(1, left.len())?;
    cx.set_shape(0, left.iter().zip(&*right).map(|(left, right)| left.max(right)).collect::<Vec<_>>())
}

#[test]
fn a_plain_maximum_is_no_broadcast_unless_the_law_is_waived() {
    let mine = dialect(plain_maximum);
    for seed in 0..8 {
        let report = Laws::new(&mine, &mine).cases(16).seed(seed).run();
        assert!(matches!(report.violations(), [only] if only.law() == Law::Broadcasting), "seed {seed}: {report}");
    }
    Laws::new(&mine, &mine).cases(16).waive(Law::Broadcasting, "op").check();
}

#[test]
fn a_fold_shows_a_rule_that_is_wrong_throughout() {
    let keeps_contents: Rule = |cx| {
        cx.set_contents(0, cx.ints(0).map(|elements| Contents::ints(elements.iter().cloned())));
        cx.same_type(0, 0)
    };
    let cases: [Rule; 3] = [|cx| cx.set_dtype(0, DType::F32), |cx| cx.set_shape(0, [1]), keeps_contents];
    for (case, rule) in cases.into_iter().enumerate() {
        let mine = dialect(rule).folding("op", |cx| Some(vec![cx.eval().add(cx.operand(0)?, cx.operand(0)?)?]));
        let report = Laws::new(&mine, &mine).run();
        assert!(matches!(report.violations(), [only] if only.law() == Law::Folding), "case {case}: {report}");
    }
}

#[test]
fn a_fold_must_not_panic() {
    let mine =
        dialect(|_| Ok(())).folding("op", |cx| cx.operand(0)?.sizes().and_then(|sizes| Some(sizes[0]).and(None)));
    assert!(matches!(Laws::new(&mine, &mine).run().violations(), [only] if only.law() == Law::NoPanic));
}

#[test]
fn a_failure_shrinks_to_a_small_graph() {
    let shown = run(broadcast_as_maximum).violations()[0].to_string();
    let [cause, blurred, sharp] = shown.lines().collect::<Vec<_>>()[..] else { panic!("not one node: {shown}") };
    assert!(cause.ends_with("but should be ?[0]"), "{shown}");
    assert!(!blurred.contains("by") && sharp.contains("[1], ") && sharp.ends_with("[0])"), "{shown}");
}

#[test]
fn an_operation_that_is_never_valid_is_reported_until_a_hint_helps() {
    let picky = RuleTable::new("mine").op(OpDecl::new("op").operands(1).attr("mode", AttrKind::String), |cx| {
        match (cx.attr("mode")?, cx.operand(0)) {
            ("exact", Type::Unknown | Type::Variable(_)) => Ok(()),
            _ => Err(ShapeError::invalid("not this")),
        }
    });
    let laws = || Laws::new(&picky, &picky).cases(32);
    let report = laws().run();
    assert!(report.unreached() == ["op"] && !report.is_clean(), "{report}");
    assert!(!laws().skip(["op"]).run().is_clean(), "trying nothing proves nothing");
    laws().examples(["op($T, mode = \"exact\")"]).check();
    laws().attr("mode", ["exact"]).operand_types([Type::Variable("T".into())]).check();
}

#[test]
fn the_strategies_give_valid_graphs_and_types_that_read_back() {
    let laws = Laws::new(&Canonical, &CanonicalRule);
    let mut runner = TestRunner::deterministic();
    let mut most_nodes = 0;
    for _ in 0..32 {
        let (graph, ty) = (laws.graphs(), strategy::types()).new_tree(&mut runner).unwrap().current();
        assert!(infer(&graph, &CanonicalRule).is_valid());
        assert_eq!(ty.to_string().parse(), Ok(ty));
        most_nodes = most_nodes.max(graph.node_count() - graph.inputs().count());
    }
    assert!(most_nodes >= 3, "no graph had more than {most_nodes} operations");
}
