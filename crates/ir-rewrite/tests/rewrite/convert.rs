//! Conversions: what a refusal leaves behind, and the casts between types.

use ir_core::{DType, Tensor, Type};
use ir_rewrite::{Conversion, Pattern, Reason, RewriteError, Rewriter, Rule, Target, TypeConverter, constant, var};
use ir_syntax::swir::print;

use crate::{TOY, graph, output, t};

/// A conversion that lowers each of these unary operations to its template. All others are legal.
fn lowering<const N: usize>(templates: [(&str, Pattern); N]) -> Conversion {
    let all = Target::new().with_dialect(&*TOY);
    let target = templates.iter().fold(all, |target, (op, _)| target.with_op_if(&*TOY, op, |_, _| false));
    let rules = templates.map(|(op, template)| Rule::matching(op, t(op, [var("x")])).to(template).unwrap());
    Conversion::new(target, rules.into_iter().collect())
}

fn of_x(op: &str) -> Pattern {
    t(op, [var("x")])
}

fn to_half() -> TypeConverter {
    let half = |ty: &Type| {
        Some(ty.as_tensor().filter(|it| it.dtype() == Some(DType::F32))?.clone().with_dtype(DType::F16).into())
    };
    TypeConverter::new(half, |graph, value, ty| {
        graph.op(&*TOY, "cast", [value]).attr("to", ty.dtype().unwrap()).value()
    })
}

#[test]
fn a_failed_full_conversion_leaves_the_pass_around_it_as_it_was() {
    let mut graph = graph("%p = t.fit(%a, size = 4); %q = t.f(%p); %y = t.g(%q)");
    let fit = graph.find_value("p").unwrap().producer().unwrap();
    let (fit, a) = (fit.id(), fit.operand(0).unwrap().id());
    let doomed = lowering([("f", of_x("sum")), ("g", t("fit", [var("x")]).attr("size", 5))]).full();
    let report = Rewriter::new(&mut graph, &*TOY).run(|rewriter| {
        rewriter.replace(fit, a.into())?;
        assert!(matches!(rewriter.convert(&doomed), Err(RewriteError::Illegal { .. })));
        Ok::<_, RewriteError>(())
    });
    assert_eq!(output(&graph), "g(f(a))");
    assert_eq!(format!("{:?}", graph.preconditions()), "[n == 4]");
    assert_eq!(report.unwrap().to_string(), "replace: 1\nnew precondition: n == 4\n");
}

#[test]
fn a_rewriter_goes_on_after_a_failed_full_conversion() {
    let mut graph = graph("%p = t.fit(%a, size = 4); %y = t.g(%p)");
    let (before, drop_fit) = (print(&graph), ("fit", var("x")));
    let mut rewriter = Rewriter::new(&mut graph, &*TOY);
    let doomed = lowering([drop_fit.clone(), ("g", t("fit", [var("x")]).attr("size", 5))]).full();
    rewriter.convert(&doomed).unwrap_err();
    assert_eq!(print(rewriter.graph()), before);
    let report = rewriter.convert(&lowering([drop_fit]).full()).unwrap().report;
    assert_eq!(report.to_string(), "fit: 1\nnew precondition: n == 4\n");
}

#[test]
fn a_partial_conversion_goes_on_past_a_replacement_that_makes_a_cycle() {
    let mut graph = graph("%p = t.g(%a); %q = t.f(%p); %y = t.scale(%q)");
    let y = graph.find_value("y").unwrap().id();
    let conversion = lowering([("f", t("sum", [y.into()])), ("g", of_x("list"))]);
    let left = Rewriter::new(&mut graph, &*TOY).convert(&conversion).unwrap().left;
    assert!(matches!(&left[..], [only] if matches!(only.reason, Reason::Refused(_))), "{left:?}");
    assert_eq!(output(&graph), "scale(f(list(a)))");
}

#[test]
fn casts_cancel_whatever_the_producer_became() {
    let ones = || constant(Tensor::vector(vec![1.0f32; 4]));
    let cases = [
        (of_x("sum"), "cast(list(sum(cast(c, f16))), f32)"),
        (of_x("scale"), "cast(list(sum(cast(c, f16))), f32)"), // It takes two steps.
        (var("x"), "cast(list(cast(c, f16)), f32)"),
        // The constant is still `f32`, so it cannot stand for the cast to `f16`.
        (ones(), "cast(list(cast(cast(literal(f32[4] {1.0, 1.0, 1.0, 1.0}), f32), f16)), f32)"),
    ];
    for (template, expected) in cases {
        let mut graph = graph("%p = t.f(%c); %y = t.g(%p)");
        let conversion = lowering([("f", template), ("scale", of_x("sum")), ("g", of_x("list"))]);
        let converted = Rewriter::new(&mut graph, &*TOY).convert(&conversion.with_types(to_half()));
        assert_eq!(converted.map(|converted| converted.left), Ok(Vec::new()), "{expected}");
        assert_eq!(output(&graph), expected);
    }
}

#[test]
fn a_conversion_that_multiplies_illegal_nodes_is_stopped() {
    let conversion = lowering([("f", t("sum", [(); 500].map(|()| of_x("f"))))]);
    let error = Rewriter::new(&mut graph("%y = t.f(%a)"), &*TOY).convert(&conversion).unwrap_err();
    assert_eq!(error.to_string(), "rewriting does not end: `f` fired again and again");
}
