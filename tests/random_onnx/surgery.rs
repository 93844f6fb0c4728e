//! Cutting a graph apart and putting it together again gives back its types, and accepts the same sizes.

use proptest::prelude::*;
use shapewright::infer::{InferOptions, MultiDialectRule, RuleTable, Shapes, infer_with};
use shapewright::ir::{AttrKind, Attribute, Graph, NodeId, OpDecl, Role, Symbol};
use shapewright::rewrite::{Patch, Rewriter, Symbols, extract, join};

use crate::generate::{flat_graphs, model};

fn options() -> InferOptions {
    InferOptions::default().without_assumptions()
}

/// For each small `n` and `m`, the output's sizes, or `None` where they are refused.
fn behaviour(shapes: &Shapes<'_>) -> Vec<Option<Vec<Option<i64>>>> {
    let at = |(n, m): (i64, i64)| {
        let size_of =
            |symbol: &Symbol| [("n", n), ("m", m)].iter().find(|it| symbol.name() == Some(it.0)).map(|it| it.1);
        let is_refused = shapes.constraints().iter().any(|demand| demand.constraint.evaluate(size_of) == Some(false));
        let dims = shapes.type_of(shapes.graph().outputs().next()?.1.id()).dims().unwrap_or_default();
        (!is_refused).then(|| dims.iter().map(|size| size.evaluate(size_of)).collect())
    };
    (0..5).flat_map(|n| (0..5).map(move |m| (n, m))).map(at).collect()
}

fn mover() -> RuleTable {
    let any = |name| OpDecl::new(name).operands(0..).results(0..);
    RuleTable::new("t").op(any("block").regions(1), |cx| cx.run_region(0)).op(
        any("call").attr("callee", AttrKind::Function),
        |cx| {
            let Some(Attribute::Function(name)) = cx.node().attr("callee") else { unreachable!() };
            cx.call(name)
        },
    )
}

fn operations(graph: &Graph) -> Vec<NodeId> {
    graph.main().scheduled().filter(|node| node.role() == Role::Operation).map(|node| node.id()).collect()
}

proptest! {
    #![proptest_config(crate::config(150))]

    #[test]
    fn extracting_and_joining_change_nothing(steps in flat_graphs(), pick in any::<prop::sample::Index>()) {
        let (mut whole, text) = model(&steps);
        // Dead nodes demand things of their own, which neither part would keep.
        let outputs = whole.infer().is_valid().then(|| whole.extract(&[], &[]).unwrap());
        let Some(live) = outputs else { return Ok(()) };
        whole = live;
        let shapes = infer_with(whole.graph(), whole.rules(), &options());
        let results: Vec<_> = whole.graph().values().filter(|value| value.producer().is_some_and(|node| node.role() == Role::Operation)).collect();
        let activations: Vec<_> = results.into_iter().filter(|value| shapes.type_of(value.id()).dims().is_some_and(|dims| dims.len() == 3)).collect();
        let Some(cut) = (!activations.is_empty()).then(|| *pick.get(&activations)) else { return Ok(()) };
        let (cut, end) = ([("cut", cut.id())], [("end", whole.graph().outputs().next().unwrap().1.id())]);
        let (head, tail) = (extract(&shapes, &[], &cut).unwrap(), extract(&shapes, &cut, &end).unwrap());
        let joined = join(&infer_with(&head, whole.rules(), &options()), &tail, &[("cut", "cut")], Symbols::Shared).unwrap();
        let again = infer_with(&joined, whole.rules(), &options());
        prop_assert_eq!(behaviour(&again), behaviour(&shapes), "{}\n{}", text, shapewright::syntax::swir::print(&joined));
    }

    #[test]
    fn outlining_and_inlining_change_nothing(steps in flat_graphs(), picks in any::<[prop::sample::Index; 2]>(), into_function: bool) {
        let (whole, text) = model(&steps);
        let Some(mut graph) = whole.infer().is_valid().then(|| whole.extract(&[], &[]).unwrap().into_graph()) else { return Ok(()) };
        let mut rules: MultiDialectRule = whole.rules().clone();
        rules.bind(&mover(), mover()).unwrap();
        let (expected, nodes) = (behaviour(&infer_with(&graph, &rules, &options())), operations(&graph));
        let mut ends = picks.map(|pick| pick.index(nodes.len()));
        ends.sort();
        let group = &nodes[ends[0]..=ends[1]];

        let mut rewriter = Rewriter::new(&mut graph, &rules).with_options(options());
        let outlined = rewriter.read(|shapes| match into_function {
            true => Patch::outline_function(shapes, group, "part", &mover(), "call"),
            false => Patch::outline(shapes, group, &mover(), "block"),
        });
        prop_assert_eq!(rewriter.commit(outlined.unwrap()).err(), None, "{}", text);
        let inlined = rewriter.read(|shapes| {
            let node = shapes.graph().nodes().find(|node| node.op().dialect() == "t").unwrap();
            if into_function { Patch::inline_call(node, shapes) } else { Patch::inline_region(node, 0, &Vec::from_iter(node.operands().flatten())) }
        });
        prop_assert_eq!(rewriter.commit(inlined.unwrap()).err(), None, "{}", text);
        prop_assert_eq!(behaviour(&rewriter.finish()), expected, "{}", text);
        prop_assert_eq!(shapewright::rewrite::remove_unused_functions(&mut graph), usize::from(into_function));
        prop_assert_eq!(operations(&graph).len(), nodes.len());
    }
}
