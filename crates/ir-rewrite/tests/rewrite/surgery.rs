//! Outlining, inlining, joining and measuring sizes.

use ir_core::{Dialect, Graph, OpDecl, OpTable, SizeArithmetic, SizeOperator, ValueId};
use ir_rewrite::{Patch, Rewriter, Symbols, join};
use shape_infer::{RuleTable, infer};

use crate::{TOY, graph, output};

#[test]
fn nodes_that_demand_something_go_into_a_function_and_back() {
    let mut graph = graph("%p = t.fit(%a, size = 4); %q = t.same(%p, %b); %y = t.assume(%q)");
    let nodes = ["p", "q", "y"].map(|name| graph.find_value(name).unwrap().producer().unwrap().id());
    let (before, mut rewriter) = (output(&graph), Rewriter::new(&mut graph, &*TOY));
    let patch = rewriter.read(|shapes| Patch::outline_function(shapes, &nodes, "part", &*TOY, "call"));
    rewriter.commit(patch.unwrap()).unwrap();
    assert_eq!(output(rewriter.graph()), r#"call(a, b, @"part")"#);
    let patch =
        rewriter.read(|shapes| Patch::inline_call(shapes.graph().find_value("y").unwrap().producer().unwrap(), shapes));
    rewriter.commit(patch.unwrap()).unwrap();
    assert_eq!(output(&graph), before);
}

#[test]
fn a_call_is_inlined_only_if_the_sizes_in_its_attributes_are_known() {
    let cases = [
        ("f32[k]", "fit(a, dim(n))"),
        ("f32[k + 1]", "`inline` cannot replace t.call `y`: no argument gives the size `k` of `callee`"),
    ];
    for (parameter, expected) in cases {
        let size = &parameter[4..parameter.len() - 1];
        let body = format!("%z = t.fit(%x, size = dim({size})); yield(%z)");
        let mut graph =
            graph(&format!(r#"function @"callee"(%x: {parameter}) {{ {body} }}; %y = t.call(%a, callee = @"callee")"#));
        let mut rewriter = Rewriter::new(&mut graph, &*TOY);
        let patch = rewriter
            .read(|shapes| Patch::inline_call(shapes.graph().find_value("y").unwrap().producer().unwrap(), shapes));
        let outcome = patch.and_then(|patch| rewriter.commit(patch));
        assert_eq!(outcome.map_or_else(|error| error.to_string(), |_| output(&graph)), expected);
    }
}

#[test]
fn a_join_refuses_two_sizes_for_one_symbol() {
    let parse = |text: &str| ir_syntax::swir::parse(&text.replace(';', "\n"), &[&*TOY]).unwrap();
    let first = parse("swir 1; input %x: f32[2, 3]; output %x");
    let second = parse("swir 1; input %square: f32[k, k]; output %square");
    let error = join(&infer(&first, &*TOY), &second, &[("x", "square")], Symbols::Separate).unwrap_err();
    assert_eq!(error.to_string(), "input `square` is f32[k, k], and would be fed f32[2, 3]");
}

/// A dialect whose only arithmetic is to measure an axis.
struct Ruler;

impl Dialect for Ruler {
    fn name(&self) -> &str {
        "ruler"
    }

    fn operations(&self) -> OpTable {
        OpTable::from_iter([OpDecl::new("measure").operands(1)])
    }

    fn size_arithmetic(&self) -> Option<&dyn SizeArithmetic> {
        Some(self)
    }
}

impl SizeArithmetic for Ruler {
    fn measure(&self, graph: &mut Graph, tensor: ValueId, _: usize) -> Option<ValueId> {
        graph.op(self, "measure", [tensor]).value().ok()
    }

    fn numbers(&self, _: &mut Graph, _: &[i64]) -> Option<ValueId> {
        None
    }

    fn apply(&self, _: &mut Graph, _: SizeOperator, _: ValueId, _: ValueId) -> Option<ValueId> {
        None
    }

    fn join(&self, _: &mut Graph, _: &[ValueId]) -> Option<ValueId> {
        None
    }
}

#[test]
fn a_size_is_not_measured_on_what_needs_the_replaced_node() {
    let open =
        RuleTable::new("open").op(OpDecl::new("filter").operands(1), |cx| cx.set_type(0, "f32[?]".parse().unwrap()));
    let mut graph = Graph::new();
    let mut values = vec![graph.input("x", "f32[n]".parse().unwrap())];
    (0..3).for_each(|at| values.push(graph.op(&open, "filter", [values[at]]).value().unwrap()));
    let shapes = infer(&graph, &open);
    let size = &shapes.type_of(values[2]).dims().unwrap()[0];
    let can_measure = |at: usize| {
        let at = graph.value(values[at]).unwrap().producer().unwrap();
        Patch::new("size", &graph).size(&Ruler, size, at, &shapes).is_some()
    };
    assert_eq!([1, 2, 3].map(can_measure), [false, false, true]);
}
