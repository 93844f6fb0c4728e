//! Graphs that were built in Rust come back from their text.

use ir_core::{Attribute, Constraint, DType, DialectType, Dim, Graph, Symbol, Tensor, Type};
use ir_syntax::swir;

fn read_back(graph: &Graph) -> Graph {
    let text = swir::print(graph);
    swir::parse(&text, &[]).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// A graph with `name` in every place that takes one.
fn named_throughout(name: &str) -> Graph {
    let mut graph = Graph::new();
    let body = graph.add_region();
    graph.add_function(name, body, vec![Type::Variable(name.into())], None).unwrap();
    let input = graph.input(name, DialectType::new(name).with_dims([Dim::named(name)]).into());
    graph.add_precondition(Constraint::at_least(Dim::named(name), 2));
    let dialect = graph.add_opaque_dialect(name, Some(u32::MAX));
    let op = graph.op_id_or_opaque(dialect, name).unwrap();
    let weights = Tensor::absent(DType::F32, [2], name);
    let attribute = [Attribute::from(name), Attribute::function(name), weights.into()];
    let result = graph.build(op).operands([input]).attr(name, attribute).name(name).value().unwrap();
    graph.set_name(result, name).unwrap();
    graph.output(name, result).unwrap();
    graph
}

/// What a graph holds, told without the printer.
fn contents(graph: &Graph) -> String {
    let nodes = graph.nodes().map(|node| {
        let results: Vec<_> = node.results().map(|value| (value.name(), value.declared_type())).collect();
        (node.op().dialect(), node.op().name(), node.name(), node.attrs().collect::<Vec<_>>(), results)
    });
    let functions: Vec<_> = graph.functions().map(|function| (function.name(), function.result_types())).collect();
    let symbols: Vec<_> = graph.preconditions().iter().map(Constraint::symbols).collect();
    format!("{:?}", (graph.dialects().collect::<Vec<_>>(), nodes.collect::<Vec<_>>(), functions, symbols))
}

#[test]
fn any_text_is_a_name() {
    let words =
        "_ 7 007 a~1 a.b a. . .. %x # ' \" \\ ? ?x.0 $T } as region input yield none nan inf min or f32 dim core";
    let others =
        ["", " ", "a\nb", "\r", "\0", "\x1b[2J", "\u{85}\u{2028}\u{202e}", "\u{feff}", "e\u{301}", "名前", "🦀"];
    let many_parts = "a.".repeat(40);
    for name in words.split(' ').chain(others).chain([&*many_parts]) {
        let graph = named_throughout(name);
        assert!(swir::print(&graph).lines().all(|line| ir_syntax::plain_text(line) == line), "{name:?}");
        assert_eq!(contents(&read_back(&graph)), contents(&graph), "{name:?}");
    }
}

#[test]
fn a_precondition_keeps_the_axis_that_it_is_about() {
    let mut graph = Graph::new();
    let pair = graph.input("pair", "(f32[?], f32[?])".parse().unwrap());
    graph.input("x", "f32['?x.0']".parse().unwrap());
    graph.add_precondition(Constraint::equal(Symbol::fresh(pair, Some(1), 0), Dim::named("?x.0")));
    assert_eq!(read_back(&graph).preconditions(), graph.preconditions());
}

#[test]
fn elsewhere_a_size_that_inference_made_up_is_unknown() {
    let mut graph = Graph::new();
    let x = graph.input("x", Type::Unknown);
    let size = Dim::from(Symbol::fresh(x, None, 0)) + 1;
    let dialect = graph.add_opaque_dialect("t", None);
    let op = graph.op_id_or_opaque(dialect, "f").unwrap();
    let y = graph.build(op).attr("shape", [size.clone()]).value().unwrap();
    graph.declare_type(y, Type::tensor(DType::F32, [size])).unwrap();
    assert!(swir::print(&read_back(&graph)).ends_with("%0: f32[?] = t.f(shape = [dim(?)])\n}\n"));
}

#[test]
fn comments_stay_comments() {
    let mut graph = Graph::new();
    graph.input("x", Type::Unknown);
    let text = swir::print_with_comments(&graph, |_| Some("line\ninput %y".into()));
    assert_eq!(swir::parse(&text, &[]).unwrap().inputs().count(), 1);
}

#[test]
fn a_path_is_split_by_the_dialects_listed_above_it() {
    let graph = swir::parse("swir 2\ndialect a\na.b.f()\ndialect a.b\na.b.f()", &[]).unwrap();
    for graph in [&graph, &read_back(&graph)] {
        let dialects: Vec<_> = graph.nodes().map(|node| node.op().dialect()).collect();
        assert_eq!(dialects, ["a", "a.b"]);
    }
}

#[test]
fn long_comments_and_names_cost_no_stack() {
    let text = format!("{}swir 2\ninput %\"{}\"", "# é\n".repeat(100_000), "é\\n".repeat(100_000));
    assert_eq!(read_back(&swir::parse(&text, &[]).unwrap()).inputs().count(), 1);
}
