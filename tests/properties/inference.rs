//! The promise: every fact that inference states holds in every successful run that meets the assumptions.

use std::collections::HashMap;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestCaseResult};
use shapewright::infer::{InferOptions, Shapes, Status, infer, infer_with};
use shapewright::ir::{Dim, Symbol, Type};

use crate::build::{Built, Options, RULES, build, ty};
use crate::evaluate::{Trace, evaluate};
use crate::generate::networks;
use crate::network::{Assignment, Network, SYMBOLS};

fn size_of(symbol: &Symbol, assignment: Assignment) -> Option<i64> {
    SYMBOLS.iter().position(|&name| Some(name) == symbol.name()).map(|at| assignment[at])
}

/// Checks every type, constraint and verdict of `shapes` against one successful run.
fn check_sound(built: &Built, shapes: &Shapes<'_>, assignment: Assignment, trace: &Trace) -> TestCaseResult {
    let context = || format!("at {assignment:?} in\n{}", shapewright::syntax::swir::print(&built.graph));
    if !shapes.is_valid() {
        let is_empty = assignment.contains(&0) || trace.iter().any(|(_, shape)| shape.sizes.contains(&0));
        prop_assert!(is_empty, "a network that runs is refused: {:?} {}", shapes.diagnostics(), context());
        return Ok(());
    }
    // A fresh symbol is the size of the axis that it was made for, in the same trip of any loop.
    let mut fresh: HashMap<Symbol, i64> = HashMap::new();
    for (id, shape) in trace {
        let (value, inferred) = (built.values[id], shapes.type_of(built.values[id]));
        if built.graph.value(value)?.producer().is_none() {
            fresh.retain(|symbol, _| symbol.value() < Some(value));
        }
        for (dim, &size) in inferred.dims().unwrap_or_default().iter().zip(&shape.sizes) {
            fresh.extend(
                dim.as_symbol().filter(|symbol| symbol.value() == Some(value)).map(|symbol| (symbol.clone(), size)),
            );
        }
        let known = |symbol: &Symbol| size_of(symbol, assignment).or(fresh.get(symbol).copied());
        let substituted = inferred.map_dims(|dim| dim.evaluate(known).map_or(Dim::unknown(), Dim::constant));
        let actual = ty(shape.domain, shape.sizes.iter().map(Dim::from));
        prop_assert!(!shapes.contradicts(&substituted, &actual), "v{id} is {actual}, not {inferred}, {}", context());
        prop_assert_eq!(shapes.status(value), Status::Inferred, "v{} {}", id, context());
    }
    for demand in shapes.constraints() {
        let holds = demand.constraint.evaluate(|symbol| size_of(symbol, assignment).or(fresh.get(symbol).copied()));
        prop_assert_ne!(holds, Some(false), "{} {}", demand.constraint, context());
    }
    Ok(())
}

/// Checks that `shapes` accept just the sizes at which a static network runs, and then know every size.
fn check_exact(built: &Built, shapes: &Shapes<'_>, assignment: Assignment, trace: Option<&Trace>) -> TestCaseResult {
    let context = || format!("at {assignment:?} in\n{}", shapewright::syntax::swir::print(&built.graph));
    let known = |symbol: &Symbol| size_of(symbol, assignment);
    let accepts =
        shapes.is_valid() && shapes.constraints().iter().all(|demand| demand.constraint.evaluate(known) == Some(true));
    prop_assert_eq!(accepts, trace.is_some(), "{:?} {}", shapes.constraints(), context());
    for (id, shape) in trace.into_iter().flatten() {
        let substituted =
            shapes.type_of(built.values[id]).map_dims(|dim| dim.evaluate(known).map_or(dim.clone(), Dim::from));
        prop_assert_eq!(substituted, ty(shape.domain, shape.sizes.iter().map(Dim::from)), "v{} {}", id, context());
    }
    Ok(())
}

/// Builds and infers a network, and judges the result at each assignment.
fn check(
    network: &Network,
    options: Options<'_>,
    inference: &InferOptions,
    assignments: &[Assignment],
) -> TestCaseResult {
    let built = build(network, options);
    let shapes = infer_with(&built.graph, &*RULES, inference);
    for &assignment in assignments {
        let trace = evaluate(network, assignment);
        if let Some(trace) = &trace {
            check_sound(&built, &shapes, assignment, trace)?;
        }
        if network.is_static() && options.hidden.is_empty() {
            check_exact(&built, &shapes, assignment, trace.as_ref())?;
        }
    }
    Ok(())
}

fn all_types(shapes: &Shapes<'_>) -> Vec<Type> {
    shapes.graph().values().map(|value| shapes.type_of(value.id()).clone()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn constant_shapes_agree_with_the_evaluator((network, assignments) in networks()) {
        prop_assert!(evaluate(&network, assignments[0]).is_some(), "the network was made to run");
        for &assignment in &assignments[..3] {
            check(&network, Options { assignment: Some(assignment), ..Options::default() }, &InferOptions::default(), &[assignment])?;
        }
    }

    #[test]
    fn substituting_sizes_agrees_with_inferring_at_them((network, assignments) in networks()) {
        check(&network, Options::default(), &InferOptions::default(), &assignments)?;
    }

    #[test]
    fn fixing_symbols_agrees_with_inferring_at_their_sizes((network, assignments) in networks(), fixed in 1..=SYMBOLS.len()) {
        for &assignment in &assignments[..2] {
            let sizes = SYMBOLS.iter().zip(assignment).take(fixed);
            let options = sizes.fold(InferOptions::default(), |options, (name, size)| options.with_size(name, size as usize));
            check(&network, Options::default(), &options, &[assignment])?;
        }
    }

    #[test]
    fn knowing_less_never_contradicts_a_run((network, assignments) in networks(), hidden in vec(any::<u8>(), 1..12)) {
        check(&network, Options { hidden: &hidden, ..Options::default() }, &InferOptions::default(), &assignments)?;
    }

    /// Facts that are exact in every order are equivalent in every order.
    #[test]
    fn any_order_of_nodes_gives_equivalent_facts((network, assignments) in networks(), priorities in vec(any::<u8>(), 10)) {
        check(&network, Options { priorities: &priorities, ..Options::default() }, &InferOptions::default(), &assignments)?;
    }

    #[test]
    fn a_second_run_changes_nothing((network, _) in networks(), hidden in vec(any::<u8>(), 0..6)) {
        let graph = build(&network, Options { hidden: &hidden, ..Options::default() }).graph;
        let first = infer(&graph, &*RULES);
        let updated = first.clone().suspend().update(&graph, &*RULES);
        for second in [infer(&graph, &*RULES), updated] {
            prop_assert_eq!(all_types(&first), all_types(&second));
            prop_assert_eq!(first.constraints(), second.constraints());
            prop_assert_eq!(first.diagnostics(), second.diagnostics());
        }
    }

    #[test]
    fn updating_after_an_edit_equals_a_run_from_scratch((network, _) in networks(), old: prop::sample::Index, new: prop::sample::Index) {
        let mut graph = build(&network, Options::default()).graph;
        let suspended = infer(&graph, &*RULES).suspend();
        let values: Vec<_> = graph.main().nodes().flat_map(|node| node.results()).map(|value| value.id()).collect();
        graph.replace_uses(*old.get(&values), *new.get(&values)).unwrap();
        let (updated, scratch) = (suspended.update(&graph, &*RULES), infer(&graph, &*RULES));
        let text = shapewright::syntax::swir::print(&graph);
        prop_assert_eq!(all_types(&updated), all_types(&scratch), "{}", text);
        prop_assert_eq!(updated.constraints(), scratch.constraints(), "{}", text);
        prop_assert_eq!(updated.diagnostics(), scratch.diagnostics(), "{}", text);
    }
}
