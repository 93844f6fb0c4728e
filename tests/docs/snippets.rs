//! The code of the manual that no example holds, each piece with what it needs around it.

use shapewright::dialects::canonical::{Canonical, CanonicalRule};
use shapewright::infer::{RuleTable, infer, testing};
use shapewright::ir::{Graph, OpDecl, Tensor};
use shapewright::{Pass, nnef as dialect_nnef};

type Outcome = Result<(), Box<dyn std::error::Error>>;

#[allow(dead_code, reason = "it reads the user's own file")]
fn readme() -> Outcome {
    let mut model = shapewright::load("model.onnx")?;
    let shapes = model.infer();
    model.graph().outputs().for_each(|(name, value)| println!("{name}: {}", shapes.type_of(value.id())));

    model.rewrite(Pass::Simplify)?;
    model.save(&model.infer(), "small.onnx")?;
    Ok(())
}

#[allow(dead_code, unused_variables, reason = "it reads the user's own file")]
fn costs() -> Outcome {
    let model = shapewright::load("model.onnx")?;
    let costs = model.report().cost();
    println!("{} multiply-adds", costs.total.macs);
    let at_eight = costs.total.macs.evaluate(|_| Some(8));
    for (value, steps) in costs.liveness.ranges() {
        println!("{value} lives during {steps:?}");
    }
    Ok(())
}

#[test]
fn a_dialect_has_its_own_cost() {
    let mine = RuleTable::new("mine")
        .op(OpDecl::new("matrix_square").operands(1), |cx| cx.same_type(0, 0))
        .costing("matrix_square", |cx| Some(cx.result_elements(0)? * cx.dim(0, -1)?));
    testing::check_cost(&mine, &mine, &[("matrix_square(f32[n, n])", "n*n*n")]);
}

#[test]
fn a_weight_is_read_and_a_constant_made() -> Outcome {
    let text = "swir 2\ndialect onnx 18\n%scale = onnx.Constant(value = f32[2] {1.0, 2.5})\noutput %scale";
    let mut model = shapewright::Loader::new().load_bytes("scale.swir", text)?;

    let scale = model.weight("scale")?;
    let doubled: Vec<f32> = scale.view::<f32>()?.iter().map(|element| 2.0 * element).collect();
    let (graph, _) = model.edit();
    let new = graph.constant_beside("onnx", Tensor::from_vec(scale.shape(), doubled)?)?.value()?;

    assert_eq!(graph.value(new)?.as_constant(), Some(Tensor::vector(vec![2.0f32, 5.0])));
    Ok(())
}

#[test]
fn shapes_follow_an_edit() -> Outcome {
    let (mut graph, shape_rules) = (Graph::new(), CanonicalRule);
    let (old, new) = (graph.input("old", "f32[2]".parse()?), graph.input("new", "f32[3]".parse()?));
    let y = graph.op(&Canonical, "relu", [old]).value()?;
    let shapes = infer(&graph, &shape_rules);

    let suspended = shapes.suspend();
    graph.replace_uses(old, new)?;
    let shapes = suspended.update(&graph, &shape_rules);

    assert_eq!(shapes.type_of(y).to_string(), "f32[3]");
    Ok(())
}

#[test]
fn a_custom_fragment_gets_a_rule() -> Outcome {
    let text = "version 1.0; extension KHR_enable_fragment_definitions; fragment swish(x: tensor<scalar>) -> (y: tensor<scalar>);
                graph g(x) -> (y) { x = external(shape = [2]); y = swish(x); }";
    let model = dialect_nnef::read(&shapewright::syntax::Source::new("graph.nnef", text).into(), &Default::default());

    let custom = RuleTable::new("nnef_custom").op(OpDecl::new("swish").operands(1), |cx| cx.same_type(0, 0));
    let mut rules = dialect_nnef::rules();
    rules.bind(&model.custom_dialect, custom)?;

    let y = model.graph.find_value("y").unwrap().id();
    assert_eq!(infer(&model.graph, &rules).type_of(y).to_string(), "f32[2]");
    Ok(())
}
