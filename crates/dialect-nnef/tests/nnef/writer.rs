//! What the writer prints, and that it reads back.

use std::collections::BTreeMap;

use dialect_nnef::{Nnef, ReadOptions, print, read, rules};
use ir_core::{Graph, TensorShape};
use ir_syntax::Source;
use shape_infer::{InferOptions, infer, infer_with};

use crate::tract::RUNNING_SUM;
use crate::{diagnostics, document, for_tract, outcome, read_text, standard};

fn written(graph: &Graph) -> String {
    print(&infer(graph, &rules())).unwrap_or_else(|error| format!("error: {error}"))
}

fn named_types(graph: &Graph) -> BTreeMap<String, String> {
    let shapes = infer(graph, &rules());
    graph
        .values()
        .filter_map(|value| Some((value.name()?.to_owned(), shapes.type_of(value.id()).to_string())))
        .collect()
}

#[test]
fn a_document_is_written_flat() {
    let expected = "version 1.0;

graph network(x) -> (y)
{
    x = external<scalar>(shape = [2, 6, 12, 20]);
    mul_4 = mul(x, -1e999);
    [a, b] = split(mul_4, axis = 1, ratios = [1, 2]);
    y = pad(b, padding = [(0, 1), (0, 1), (0, 1), (0, 1)], value = 1.0);
}
";
    let body = "[a, b] = split(x * -inf, axis = 1, ratios = [1, 2]); y = pad(b, padding = [(0, 1)] * 4, value = 1.0);";
    assert_eq!(written(&read_text(&standard(body)).graph), expected);
}

#[test]
fn a_written_document_has_the_same_types() {
    let bare = |shape: &str, body: &str| document("version 1.0;", &format!("external(shape = {shape})"), body);
    let documents = [
        include_str!("../fixtures/block.nnef").to_owned(),
        standard("m, v = moments(x, axes = [1]); relu_3 = relu(relu(m)); y = select(true, cast<integer>(v), 1);"),
        standard(
            "c = constant<logical>(shape = [2], value = [true]); w = variable(shape = [1], label = 'it\\'s'); y = c;",
        ),
        standard(
            "fragment mine<?>(xs: tensor<>[], b: tensor<scalar> = 0.0, k: (integer, string) = (1, 'a'))
                -> (all: tensor<?>[], one: tensor<logical>); ||| [a, b], y = mine<integer>([x, x], k = (2, 'b'));",
        ),
        for_tract("i\"a b\" = [[1, 2]]; s = [S]; one = 1; y = tile(x, repeats = [1, (S + 1) / 2, 9 - N]);"),
        for_tract("h = tract_core_cast(x, to = 'f16'); y = tract_core_resize(h, sizes = [1.0, 2.0, 3.0]);"),
        for_tract("y = tract_transformers_silu(recip(x));"),
        for_tract("y = tract_core_stft([x, x], axis = 2, frame = 4, stride = 1, window = [1.0]);")
            .replace("6, S", "6, 2"),
        for_tract("y = tract_pulse_delay(tract_onnx_lrn(x, size = 3), axis = 2, delay = 1, overlap = 1);"),
        for_tract("y = tile(x, repeats = [1, max(min(min(S, N), 9) - 2, 0), (min(S, 7) + 1) / 2]);"),
        for_tract(RUNNING_SUM),
        for_tract("y = slice(x, axes = [1], begin = [0], end = [0], stride = [2]);"),
        bare("[N, 4, S]", "w = variable(shape = [4, 2, 3], label = 'w'); y = deconv(x, w, stride = [2]);"),
        bare("[9]", "y = slice(x * 2, axes = [0], begin = [5], end = [1], stride = [-1]);"),
    ];
    for document in documents {
        let original = read_text(&document);
        let text = written(&original.graph);
        let again = read_text(&text);
        assert!(diagnostics(&again).iter().all(|each| !each.is_error()), "{text}\n{}", outcome(&again));
        let types = named_types(&again.graph);
        for (name, ty) in named_types(&original.graph) {
            assert_eq!(types.get(&name), Some(&ty), "{name} in\n{text}");
        }
    }
}

#[test]
fn fixed_sizes_and_assertions_are_written() {
    let text = for_tract("y = tile(x, repeats = [1, 1, S]);").replace("1.0;", "1.0; extension tract_assert N >= 2;");
    let graph = read_text(&text).graph;
    let shapes = infer_with(&graph, &rules(), &InferOptions::default().with_size("S", 3));
    assert_eq!(outcome(&read_text(&print(&shapes).unwrap())), "f32[N, 6, 9] if N >= 2");
}

#[test]
fn a_graph_built_by_hand_gets_names() {
    let mut graph = Graph::new();
    let x = graph.input("x:0", "f16[n]".parse().unwrap());
    let relu = graph.op(&Nnef, "relu", [x]).value().unwrap();
    graph.output("z", relu).and_then(|_| graph.output("y", relu)).unwrap();
    assert_eq!(outcome(&read_text(&written(&graph))), "f16[n]");
}

#[test]
fn what_nnef_cannot_say_is_refused() {
    let with_input = |body: &str, shape: &str| {
        let options = ReadOptions::default().with_input("x", shape.parse::<TensorShape>().unwrap());
        written(&read(&Source::new("model", standard(body)).into(), &options).graph)
    };
    let cases = [
        (written(&read_text(&for_tract("y = tract_core_submodel(x);")).graph), "cannot express tract.core_submodel"),
        (with_input("y = x;", "[*]"), "the shape of the input `x`"),
        (with_input("y = x;", "[n % 4]"), "cannot express the size n % 4"),
        (with_input("y = deconv(x, x);", "[2*n, 2*n, 1]"), "which reads nnef.deconv `y` otherwise"),
    ];
    for (found, expected) in cases {
        assert!(found.starts_with("error") && found.contains(expected), "{found}");
    }
}
