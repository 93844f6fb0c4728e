//! Graphs that are built in memory: a long elementwise one, and those that trip up careless engines.

use std::error::Error;

use shapewright::dialects::{Canonical, TestDialect};
use shapewright::ir::{Attribute, DType, Dim, Graph, Type, ValueId};
use shapewright::onnx::Domain;

pub(crate) type Built = Result<Graph, Box<dyn Error>>;

/// Makes a graph of the given size.
type Build = fn(usize) -> Built;

/// Each awkward kind of graph, with its largest size.
pub(crate) const AWKWARD: [(&str, usize, Build); 8] = [
    ("users of one value", 100_000, fan_out),
    ("operands of one concat", 100_000, wide_concat),
    ("nodes that a type flows back through", 100_000, backward_chain),
    ("unknown sizes solved from the far end", 100_000, chain_of_equalities),
    ("symbols", 10_000, many_symbols),
    ("strided convolutions", 1_000, strided_convolutions),
    ("convolutions that each demand more", 100_000, shrinking_convolutions),
    ("nests of ten loops", 1_000, nested_loops),
];

/// The test dialect that the graphs here use.
pub(crate) fn test_dialect() -> TestDialect {
    TestDialect::new(&[2, 3])
}

/// Unary and binary nodes in turn, all of one static shape.
pub(crate) fn elementwise(nodes: usize) -> Built {
    let mut graph = Graph::new();
    let x = graph.input("x", "f32[1, 64, 56, 56]".parse()?);
    let (mut older, mut newer) = (x, x);
    for at in 0..nodes {
        let node = match at % 2 {
            0 => graph.op(&Canonical, "relu", [newer]),
            _ => graph.op(&Canonical, "eltwise_add", [newer, older]),
        };
        (older, newer) = (newer, node.value()?);
    }
    graph.output("y", newer)?;
    Ok(graph)
}

fn onnx(
    graph: &mut Graph,
    op: &str,
    operands: &[ValueId],
    attrs: &[(&str, Attribute)],
) -> Result<ValueId, Box<dyn Error>> {
    Ok(graph.op(&Domain::ALL[0], op, operands.iter().copied()).attrs(attrs.iter().cloned()).value()?)
}

fn fan_out(users: usize) -> Built {
    let mut graph = Graph::new();
    let x = graph.input("x", Type::Unknown);
    (0..users).try_for_each(|_| graph.op(&Canonical, "relu", [x]).finish().map(drop))?;
    let known = graph.input("known", "f32[n, 4]".parse()?);
    graph.op(&Canonical, "eltwise_add", [x, known]).finish()?;
    Ok(graph)
}

fn wide_concat(operands: usize) -> Built {
    let mut graph = Graph::new();
    let x = graph.input("x", "f32[n, ?]".parse()?);
    let parts = (0..operands).map(|_| onnx(&mut graph, "Relu", &[x], &[])).collect::<Result<Vec<_>, _>>()?;
    onnx(&mut graph, "Concat", &parts, &[("axis", 0.into())])?;
    Ok(graph)
}

fn backward_chain(nodes: usize) -> Built {
    let mut graph = Graph::new();
    let x = graph.input("x", Type::Unknown);
    let last = (0..nodes).try_fold(x, |value, _| graph.op(&Canonical, "relu", [value]).value())?;
    let known = graph.input("known", "f32[n, 4]".parse()?);
    graph.op(&Canonical, "eltwise_add", [last, known]).finish()?;
    Ok(graph)
}

fn chain_of_equalities(sizes: usize) -> Built {
    let mut graph = Graph::new();
    let inputs: Vec<_> =
        (0..sizes).map(|at| graph.input(&format!("x{at}"), Type::tensor(DType::F32, [Dim::unknown()]))).collect();
    inputs
        .windows(2)
        .rev()
        .try_for_each(|pair| graph.op(&Canonical, "eltwise_add", pair.iter().copied()).finish().map(drop))?;
    Ok(graph)
}

fn many_symbols(symbols: usize) -> Built {
    let mut graph = Graph::new();
    let input = |at| graph.input(&format!("x{at}"), Type::tensor(DType::F32, [Dim::named(&format!("n{at}"))]));
    let inputs: Vec<_> = (0..symbols).map(input).collect();
    inputs.windows(2).try_for_each(|pair| onnx(&mut graph, "Add", pair, &[]).map(drop))?;
    onnx(&mut graph, "Concat", &inputs, &[("axis", 0.into())])?;
    Ok(graph)
}

fn convolutions(count: usize, attrs: &[(&str, Attribute)]) -> Built {
    let mut graph = Graph::new();
    let x = graph.input("x", "f32[batch, 8, h, w]".parse()?);
    let filter = graph.input("filter", "f32[8, 8, 3, 3]".parse()?);
    (0..count).try_fold(x, |value, _| onnx(&mut graph, "Conv", &[value, filter], attrs))?;
    Ok(graph)
}

fn strided_convolutions(count: usize) -> Built {
    convolutions(count, &[("strides", [2, 2].into()), ("pads", [1, 1, 1, 1].into())])
}

fn shrinking_convolutions(count: usize) -> Built {
    convolutions(count, &[])
}

fn nested_loops(nests: usize) -> Built {
    let (mut graph, test) = (Graph::new(), test_dialect());
    let x = graph.input("x", "f32[n]".parse()?);
    for _ in 0..nests {
        let mut inner = None;
        for _ in 0..10 {
            let body = graph.add_region();
            let carried = graph.add_parameter(body, Type::Unknown)?;
            if let Some(inner) = inner {
                graph.op(&test, "loop", [carried]).region(inner).within(body).finish()?;
            }
            let grown = graph.op(&Canonical, "tensor_concat", [carried, x]).within(body).value()?;
            graph.set_results(body, [grown])?;
            inner = Some(body);
        }
        inner.into_iter().try_for_each(|body| graph.op(&test, "loop", [x]).region(body).finish().map(drop))?;
    }
    Ok(graph)
}
