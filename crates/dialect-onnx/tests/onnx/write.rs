//! The writer keeps every byte that it has no reason to change. Most cases give the exact bytes that must come out.

use dialect_onnx::{Domain, WriteError, rules};
use ir_core::{Attribute, Constraint, DType, Dim, Graph, Tensor};
use shape_infer::{InferOptions, infer_with};

use crate::model::{Message, graph, message, model, value_info, wrap};

fn write(graph: &Graph, options: &InferOptions) -> Result<Vec<u8>, WriteError> {
    let mut written = Vec::new();
    dialect_onnx::write(&infer_with(graph, &rules(), options), &rules(), &mut written).map(|_| written)
}

fn annotated(file: &Message, options: &InferOptions) -> Vec<u8> {
    write(&crate::read_valid(&file.0).graph, options).expect("a model that can be written")
}

fn read_back(graph: &Graph) -> Graph {
    crate::read_valid(&write(graph, &InferOptions::default()).unwrap()).graph
}

fn declared(graph: &Graph, value: &str) -> String {
    graph.find_value(value).unwrap().declared_type().map_or("nothing".to_owned(), ToString::to_string)
}

fn contains(file: &[u8], text: &str) -> bool {
    file.windows(text.len()).any(|window| window == text.as_bytes())
}

#[track_caller]
fn check(before: Message, after: Message) {
    let custom = message().bytes(1, "custom").int(2, 1);
    let unknown_fields = |graph: Message| wrap(17, graph).bytes(8, &custom.0).bytes(999, "future").int(998, 7);
    let (before, after) = (unknown_fields(before), unknown_fields(after));
    assert_eq!(annotated(&before, &InferOptions::default()), after.0);
    assert_eq!(annotated(&after, &InferOptions::default()), after.0, "a second pass changes nothing");
}

#[test]
fn a_file_without_declarations_can_be_kept_so() {
    let options = dialect_onnx::WriteOptions::default().with_bare_files_kept_bare(true);
    for (declarations, expected) in [("", "nothing"), ("declare a: f32[n];", "f32[n]")] {
        let text = format!("x: f32[n]; {declarations} a = Abs(x); b = Neg(a); y = Relu(b)");
        let graph = crate::read_valid(&model(17, &text)).graph;
        let (shapes, layout) = (shape_infer::infer(&graph, &rules()), dialect_onnx::DataLayout::for_stream(&graph));
        let encoded = dialect_onnx::encode_with(&shapes, &rules(), &layout.unwrap(), &options).unwrap();
        let written = Vec::from_iter(encoded.pieces().flatten().copied());
        assert_eq!(declared(&crate::read_valid(&written).graph, "b"), expected);
    }
}

#[test]
fn each_result_is_declared() {
    let text = "x: f32[n, 3]; w = f32[3] {1.0, 2.0, 3.0}; a = Add(x, w); b = Concat(a, a) axis=0; \
        s = SequenceConstruct(x); u = custom.Op(x); return";
    let before = graph(text);
    let declare = |graph: Message, entry| graph.bytes(13, value_info(entry));
    let entries = ["a: f32[n, 3]", "b: f32['2*n', 3]", "s: sequence<f32[n, 3]>"];
    check(before.clone().bytes(777, "future"), entries.into_iter().fold(before, declare).bytes(777, "future"));
}

#[test]
fn a_stale_entry_is_mended_in_place() {
    let with_size = |size: Message| {
        let shape = message().bytes(1, size.bytes(3, "DATA_BATCH")).int(50, 1);
        let ty = message().bytes(1, message().int(1, 1).bytes(2, shape).int(51, 1)).bytes(6, "IMAGE");
        let output = message().bytes(1, "y").bytes(2, ty).bytes(3, "a doc string");
        graph("x: f32[n]; y = Relu(x); return").bytes(12, output)
    };
    check(with_size(message().int(1, 8)), with_size(message().bytes(2, "n")));
}

#[test]
fn a_size_that_depends_on_data_keeps_the_name_it_has() {
    let with_output = |entry| graph("x: f32[n]; y = NonZero(x); return").bytes(12, value_info(entry));
    check(with_output("y: i64[?, found]"), with_output("y: i64[1, found]"));
}

#[test]
fn an_input_changes_only_where_the_caller_fixed_it() {
    let file = |input: &str, output: &str| {
        let text = format!("x: f32[{input}]; k = i64[1] {{1}}; y = Squeeze(x, k); return");
        wrap(17, graph(&text).bytes(12, value_info(&format!("y: {output}"))))
    };
    let before = file("n, m, -1", "f32[*]");
    assert_eq!(annotated(&before, &InferOptions::default().with_size("n", 2)), file("2, m, -1", "f32[2, '?x.2']").0);
}

#[test]
fn only_what_holds_without_assumptions_is_declared() {
    let cases = [
        // With an empty cache, `w` need not be 4.
        ("past: f32[p, w]; x: f32[2, 4]; v: f32[w]; z = Concat(past, x) axis=0; y = Relu(v); return", "f32[w]"),
        // The model cannot run with `n` at 0, so that assumption costs nothing.
        ("x: f32[n, 8]; t = i64[2] {0, -1}; y = Reshape(x, t); return", "f32[n, 8]"),
        // The checker counts these windows otherwise than execution does.
        (
            "x: f32[1, 1, 9]; p = MaxPool(x) kernel_shape=[3] dilations=[2] auto_pad=\"SAME_UPPER\"; y = Relu(p); return",
            "f32[*]",
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(declared(&read_back(&crate::read_valid(&model(17, text)).graph), "y"), expected, "{text}");
    }
}

#[test]
fn an_edited_node_keeps_what_is_said_about_it() {
    let node = message().bytes(1, "x").bytes(2, "y").bytes(4, "LeakyRelu").bytes(6, "a doc string").bytes(77, "future");
    let mut graph = crate::read_valid(&wrap(17, graph("x: f32[n]; return").bytes(1, node)).0).graph;
    let node = graph.find_value("y").unwrap().producer().unwrap().id();
    graph.set_attr(node, "alpha", 0.5).unwrap();
    let file = write(&graph, &InferOptions::default()).unwrap();
    assert!(contains(&file, "a doc string") && contains(&file, "future"));
    assert_eq!(read_back(&graph).find_value("y").unwrap().producer().unwrap().attr("alpha"), Some(&0.5.into()));
}

#[test]
fn a_call_stays_a_call_until_its_expansion_is_edited() {
    let file = model(17, "function local.Twice(a) { b = Add(a, a); c = Relu(b) }; x: f32[n]; y = local.Twice(x)");
    let mut graph = crate::read_valid(&file).graph;
    assert!(contains(&write(&graph, &InferOptions::default()).unwrap(), "Twice"));
    let relu = graph.nodes().find(|node| node.op().name() == "Relu").unwrap().id();
    graph.set_operand(relu, 0, graph.find_value("x").unwrap().id()).unwrap();
    let inlined = read_back(&graph);
    let relu = inlined.nodes().find(|node| node.op().name() == "Relu").unwrap();
    assert_eq!(relu.operand(0).unwrap().name(), Some("x"));
}

#[test]
fn a_graph_built_by_hand_is_written_whole() -> Result<(), Box<dyn std::error::Error>> {
    let (mut graph, onnx) = (Graph::new(), &Domain::Default);
    graph.add_dialect(onnx, Some(17));
    let (x, flag) = (graph.input("x", "f32[n]".parse()?), graph.input("flag", "bool[]".parse()?));
    let pull = graph.value(flag)?.producer().unwrap().id();
    graph.set_attr(pull, "default", Tensor::scalar(true))?;
    graph.add_precondition(Constraint::at_least(Dim::named("n"), 2));
    let weight = graph.constant(onnx, Tensor::vector(vec![2.0f32]))?.value()?;
    let [then, otherwise] = [graph.add_region(), graph.add_region()];
    let scaled = graph.op(onnx, "Mul", [x, weight]).within(then).value()?;
    graph.set_name(scaled, "x")?;
    graph.set_results(then, [scaled])?;
    graph.set_results(otherwise, [x])?;
    let choice = graph.op(onnx, "If", [flag]).region(then).region(otherwise);
    let y = choice.attr("then_branch", 0).attr("else_branch", Attribute::Region(1)).value()?;
    [("y", y), ("again", y), ("same", x)]
        .into_iter()
        .try_for_each(|(name, value)| graph.output(name, value).map(drop))?;

    let copy = read_back(&graph);
    assert_eq!(Vec::from_iter(copy.outputs().map(|(name, _)| declared(&copy, name))), ["f32[n]"; 3]);
    assert_eq!(copy.preconditions(), graph.preconditions());
    assert_eq!(
        copy.find_value("flag").unwrap().producer().unwrap().attr("default"),
        Some(&Tensor::scalar(true).into())
    );
    let product = copy.nodes().find(|node| node.op().name() == "Mul").unwrap();
    assert_eq!(product.operand(0).unwrap().id(), copy.inputs().next().unwrap().1.id());
    assert_eq!(product.operand(1).unwrap().as_constant(), Some(Tensor::vector(vec![2.0f32])));
    Ok(())
}

#[test]
fn what_onnx_cannot_hold_is_refused_by_name() {
    let refusal = |graph: &Graph| write(graph, &InferOptions::default()).unwrap_err().to_string();
    let mut graph = Graph::new();
    let weight = graph.constant(&Domain::Default, Tensor::absent(DType::F32, [8], "filter")).unwrap().value().unwrap();
    assert_eq!(refusal(&graph), "tensor `filter`: the model comes without its elements");

    graph.erase(graph.value(weight).unwrap().producer().unwrap().id()).unwrap();
    let mine = shape_infer::RuleTable::new("mine").op(ir_core::OpDecl::new("noise"), |_| Ok(()));
    graph.op(&mine, "noise", []).name("hiss").finish().unwrap();
    assert!(refusal(&graph).starts_with("mine.noise `hiss` is not an ONNX operator"));
}

#[test]
fn a_fixed_size_may_not_contradict_a_default() {
    let graph = crate::read_valid(&model(17, "w: f32[n]; w = f32[3] {1.0, 2.0, 3.0}; y = Relu(w)")).graph;
    assert!(write(&graph, &InferOptions::default().with_size("n", 3)).is_ok());
    assert!(matches!(write(&graph, &InferOptions::default().with_size("n", 5)), Err(WriteError::Default { .. })));
}

#[test]
fn a_function_written_inline_names_the_results_that_a_runtime_stores() {
    let text = "function local.F(a, s) { r, mean, variance = BatchNormalization(a, s, s, s, s) training_mode=1; return r }; \
        x: f32[n, 3]; s: f32[3]; y = local.F(x, s)";
    let normalization = |graph: &Graph| graph.nodes().find(|it| it.op().name() == "BatchNormalization").unwrap().id();
    let mut graph = crate::read_valid(&model(17, text)).graph;
    graph.set_attr(normalization(&graph), "epsilon", 0.5).unwrap();
    let written = read_back(&graph);
    let results = written.node(normalization(&written)).unwrap().results();
    assert_eq!(results.filter(|result| result.name().is_some()).count(), 3);
}

#[test]
fn an_output_that_no_identity_can_copy_is_refused() {
    for (opset, is_written) in [(13, false), (14, true)] {
        let mut graph = crate::read_valid(&model(opset, "x: f32[n]; s = SequenceConstruct(x)")).graph;
        graph.output("again", graph.find_value("s").unwrap().id()).unwrap();
        assert_eq!(write(&graph, &InferOptions::default()).is_ok(), is_written);
    }
}
