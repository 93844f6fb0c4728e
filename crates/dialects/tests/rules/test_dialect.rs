use dialects::{Canonical, CanonicalRule, TestDialect};
use ir_core::{Attribute, Dim, Graph, Type};
use shape_infer::testing::check_rule;
use shape_infer::{BindError, MultiDialectRule, infer};

type Outcome = Result<(), Box<dyn std::error::Error>>;

#[test]
fn each_dialect_of_a_graph_gets_its_own_rule() -> Outcome {
    let (small, large) = (TestDialect::new(&[2, 3]), TestDialect::new(&[4, 5]));
    let mut graph = Graph::new();
    let input = graph.input("input", Type::Unknown);
    let first = graph.op(&small, "fixed", [input]).value()?;
    let second = graph.op(&large, "fixed", [first]).value()?;
    graph.output("output", second)?;
    let types = |rules: &MultiDialectRule| {
        let shapes = infer(&graph, rules);
        [input, first, second].map(|value| shapes.type_of(value).to_string())
    };

    let mut rules = MultiDialectRule::new();
    assert_eq!(types(&rules), ["_", "_", "_"]);
    rules.bind(&small, small.clone())?.bind(&large, large.clone())?;
    assert_eq!(types(&rules), ["_", "f32[2, 3]", "f32[4, 5]"]);
    assert_eq!(infer(&graph, &rules).diagnostics(), []);
    Ok(())
}

#[test]
fn a_rule_serves_only_the_dialect_of_its_shape() {
    let (small, large) = (TestDialect::new(&[2, 3]), TestDialect::new(&[4, 5]));
    let refusal = MultiDialectRule::new().bind(&small, large.clone()).err();
    assert_eq!(refusal, Some(BindError::NotRecognized("test_2x3".into())));
}

#[test]
fn plain_operations_pass_shapes_both_ways() {
    let dialect = TestDialect::new(&[2, 3]);
    let cases = [
        ("fixed()", "f32[2, 3]"),
        ("identity((i8[n], _))", "(i8[n], _)"),
        ("same_shape(i8[n, 3], f32[2, 3])", "i8[2, 3] if n == 2"),
        ("same_shape(_, f32[4], i8[*])", "?[4] with operand 0: ?[4], operand 2: i8[4]"),
        ("same_shape(f32[2], f32[3])", "error: must be equal"),
        ("opaque(f32[2]) -> 2", "_, _"),
    ];
    check_rule(&dialect, &dialect, &cases);
}

#[test]
fn a_loop_that_appends_a_row_grows_by_its_trips() -> Outcome {
    let dialect = TestDialect::new(&[1, 3]);
    let mut rules = MultiDialectRule::new();
    rules.bind(&dialect, dialect.clone())?.bind(&Canonical, CanonicalRule)?;
    let cases: [(Attribute, &str); 4] = [
        (0.into(), "f32[2, 3]"),
        (5.into(), "f32[7, 3]"),
        (Dim::named("t").into(), "f32[t + 2, 3]"),
        (Attribute::None, "f32['?rows.0', 3]"),
    ];
    for (trips, expected) in cases {
        let mut graph = Graph::new();
        let start = graph.input("start", "f32[2, 3]".parse()?);
        let body = graph.add_region();
        let so_far = graph.add_parameter(body, Type::Unknown)?;
        let row = graph.op(&dialect, "fixed", []).within(body).value()?;
        let longer = graph.op(&Canonical, "tensor_concat", [so_far, row]).within(body).value()?;
        graph.set_results(body, [longer])?;
        let rows = graph.op(&dialect, "loop", [start]).attr("trips", trips).region(body).value()?;
        graph.set_name(rows, "rows")?;
        let shapes = infer(&graph, &rules);
        assert_eq!(shapes.readable_type(shapes.type_of(rows)).to_string(), expected);
    }
    Ok(())
}
