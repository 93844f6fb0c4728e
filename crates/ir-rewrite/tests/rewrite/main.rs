//! Tests of patterns and the driver, through a toy dialect and graphs written as `.swir`.

mod convert;
mod driver;
mod patches;
mod patterns;
mod surgery;

use std::sync::LazyLock;

use ir_core::{AttrKind, DType, Dim, Graph, OpDecl, Role, Tensor, Value};
use ir_rewrite::Pattern;
use shape_infer::{NodeContext, RuleTable, Runs, ShapeError};

static TOY: LazyLock<RuleTable> = LazyLock::new(|| {
    let like_first = |cx: &mut NodeContext<'_>| (0..cx.result_count()).try_for_each(|result| cx.same_type(0, result));
    let unary = |name| OpDecl::new(name).operands(1);
    RuleTable::new("t")
        .op(unary("f"), like_first)
        .op(unary("g"), like_first)
        .op(unary("log").impure(), like_first)
        .op(unary("fork").results(2), like_first)
        .op(unary("scale").attr_or("by", AttrKind::Int, 1), like_first)
        .op(OpDecl::new("list").operands(1..), like_first)
        .op(OpDecl::new("sum").operands(1..).commutative(), like_first)
        .op(OpDecl::new("same").operands(2), |cx| cx.same_type(0, 0).and_then(|()| cx.same_type(1, 0)))
        .op(unary("fit").attr("size", AttrKind::Dim), fit)
        .op(unary("assume"), |cx| cx.assume_positive(&cx.dims(0)?[0]).and_then(|()| cx.same_type(0, 0)))
        .op(OpDecl::new("block").regions(1), block)
        .op(OpDecl::new("call").operands(0..).attr("callee", AttrKind::Function), |cx| cx.call(cx.attr("callee")?))
        .op(OpDecl::new("literal").constant("value"), |cx| cx.set_type(0, cx.attr::<&Tensor>("value")?.ty()))
        .op(unary("cast").attr("to", AttrKind::DType), |cx| cx.set_result(0, cx.attr::<DType>("to")?, cx.shape(0)?))
});

fn fit(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.require_shape(0, [cx.attr::<Dim>("size")?])?;
    cx.same_type(0, 0)
}

fn block(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let results = cx.infer_region(0, Runs::Always, &[])?;
    cx.set_fact(0, results.into_iter().flatten().next().unwrap_or_default())
}

fn t<const N: usize>(name: &str, operands: [Pattern; N]) -> Pattern {
    ir_rewrite::op(&*TOY, name, operands)
}

/// A graph from statements separated by `;`, whose output is `%y`.
fn graph(statements: &str) -> Graph {
    let inputs = "input %a: f32[n]; input %b: f32[n]; input %c: f32[4]; input %u";
    let text = format!("swir 1; {inputs}; {statements}").replace(';', "\n");
    let mut graph = ir_syntax::swir::parse(&text, &[&*TOY]).unwrap_or_else(|error| panic!("{error}\n{text}"));
    graph.output("out", graph.find_value("y").unwrap().id()).unwrap();
    graph
}

/// The expression that gives the graph's output.
fn output(graph: &Graph) -> String {
    expression(graph.find_value("out").unwrap())
}

/// The expression that gives a value.
fn expression(value: Value<'_>) -> String {
    let Some(node) = value.producer().filter(|node| node.role() == Role::Operation) else { return value.to_string() };
    let operands = node.operands().flatten().chain(node.regions().flat_map(|region| region.results()));
    let parts: Vec<_> = operands.map(expression).chain(node.attrs().map(|(_, value)| value.to_string())).collect();
    format!("{}({})", node.op().name(), parts.join(", "))
}
