//! Nothing recurses on the length of a chain.

use shapewright::dialects::{Canonical, CanonicalRule};
use shapewright::infer::infer;
use shapewright::ir::{Graph, Type};

/// Builds a chain from an input of one type to an output of another, and gives what is inferred of both ends.
fn ends_of_chain(length: usize, input: &str, output: &str) -> [String; 2] {
    let mut graph = Graph::new();
    let first = graph.input("first", input.parse().unwrap());
    let last = (0..length).fold(first, |value, _| graph.op(&Canonical, "relu", [value]).value().unwrap());
    let push = graph.output("last", last).unwrap();
    graph.set_attr(push, "type", output.parse::<Type>().unwrap()).unwrap();
    let shapes = infer(&graph, &CanonicalRule);
    [first, last].map(|value| shapes.type_of(value).to_string())
}

#[test]
fn long_chains_build_infer_and_drop_on_a_small_stack() {
    let cases = [(1_000_000, "f32[n, 8]", "_"), (100_000, "_", "f32[n, 8]"), (100_000, "f32[?, 8]", "f32[n, ?]")];
    for (length, input, output) in cases {
        let thread =
            std::thread::Builder::new().stack_size(2 << 20).spawn(move || ends_of_chain(length, input, output));
        assert_eq!(thread.unwrap().join().unwrap(), ["f32[n, 8]"; 2], "from {input} to {output}");
    }
}
