//! The writer changes declarations and nothing else. Each case gives the exact bytes that must come out.

use shape_infer::{InferOptions, infer_with};

use crate::model::{Message, graph, message, value_info, wrap};

fn annotated(file: &Message, options: &InferOptions) -> Vec<u8> {
    let model = crate::read_valid(&file.0);
    let mut written = Vec::new();
    dialect_onnx::write(&infer_with(&model.graph, &dialect_onnx::rules(), options), &file.0, &mut written)
        .expect("room in memory");
    written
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
fn results_are_declared_after_all_else() {
    let text = "x: f32[n, 3]; w = f32[3] {1.0, 2.0, 3.0}; a = Add(x, w); b = Concat(a, a) axis=0; \
        s = SequenceConstruct(x); u = custom.Op(x); return";
    let before = graph(text).bytes(777, "future");
    let declare = |graph: Message, entry| graph.bytes(13, value_info(entry));
    let entries = ["a: f32[n, 3]", "b: f32['2*n', 3]", "s: sequence<f32[n, 3]>"];
    check(before.clone(), entries.into_iter().fold(before, declare));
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
fn another_graph_is_refused() {
    let [file, other] = ["y", "z"].map(|result| wrap(17, graph(&format!("x: f32[n]; {result} = Relu(x)"))).0);
    let model = crate::read_valid(&other);
    let refusal = dialect_onnx::write(&shape_infer::infer(&model.graph, &dialect_onnx::rules()), &file, Vec::new());
    assert!(matches!(refusal, Err(dialect_onnx::WriteError::GraphDiffers(name)) if name == "y"));
    let refusal = dialect_onnx::write(&shape_infer::infer(&model.graph, &dialect_onnx::rules()), b"", Vec::new());
    assert!(matches!(refusal, Err(dialect_onnx::WriteError::Malformed(_))));
}
