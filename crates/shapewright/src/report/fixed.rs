//! Diagnostics in the light of the sizes that the caller fixed.

use ir_core::{Diagnostic, Dim, Graph, NodeId, Severity, Symbol, TensorShape};
use ir_syntax::plain_text;
use shape_infer::{Demand, InferOptions, Shapes, infer_with};

use crate::Model;
use crate::inputs::{replace_inputs, without_new_numbers};

/// If the fixed sizes break constraints of the symbolic model, its diagnostics with an error in those terms for each.
/// That says more than the first node to fail at those sizes would.
pub(super) fn broken_constraints(model: &Model) -> Option<Vec<Diagnostic>> {
    let sizes = Some(&model.loader.sizes).filter(|sizes| !sizes.is_empty())?;
    let size_of = |symbol: &Symbol| i64::try_from(*sizes.get(symbol.name()?)?).ok();
    let symbolic = infer_with(model.graph(), model.rules(), &model.loader.infer_options());
    if symbolic.assumptions().iter().any(|assumed| assumed.size.evaluate(size_of).is_some_and(|size| size < 1)) {
        return None;
    }
    let complain = |Demand { constraint, node, .. }: Demand| {
        let given =
            constraint.symbols().into_iter().filter_map(|symbol| Some(format!("{symbol} = {}", size_of(&symbol)?)));
        let cause = format!("demands {constraint}, but {}", given.collect::<Vec<_>>().join(" and "));
        match node.and_then(|node| model.graph().node(node).ok()) {
            Some(node) => node.diagnostic(Severity::Error, format!("it {cause}")),
            None => Diagnostic::error(format!("a precondition {cause}")),
        }
    };
    let broken = symbolic.constraints().into_iter().filter(|demand| demand.constraint.evaluate(size_of) == Some(false));
    let errors: Vec<Diagnostic> = broken.map(complain).collect();
    (!errors.is_empty()).then(|| [model.loaded.diagnostics.clone(), errors, symbolic.diagnostics()].concat())
}

/// Adds to an error the sizes that work, next to each fixed one that does not.
pub(super) fn with_nearest_sizes(model: &Model, error: Diagnostic) -> Diagnostic {
    const MOST_SYMBOLS: usize = 8;
    let fixed = &model.loader.sizes;
    let accepted_with = |options: InferOptions| {
        Some(infer_with(model.graph(), model.rules(), &options))
            .filter(|it| it.is_valid())
            .map(|it| it.accepted_sizes(model.rules()))
    };
    let all_free = std::cell::LazyCell::new(|| accepted_with(model.loader.infer_options()));
    let advice = |(name, &size): (&String, &usize)| {
        let others = fixed.iter().filter(|(other, _)| *other != name);
        let beside_others = accepted_with(
            others.fold(model.loader.infer_options(), |options, (it, &size)| options.with_size(it, size)),
        );
        // The accepted sizes start at 1.
        let size = i64::try_from(size).ok().filter(|&size| size > 0)?;
        let around = beside_others.as_ref().or_else(|| all_free.as_ref())?.around(&Symbol::named(name), size);
        let words: Vec<String> = around.iter().flatten().map(i64::to_string).collect();
        let is_refused = !words.is_empty() && !around.contains(&Some(size));
        is_refused.then(|| format!("{} = {size} is not accepted; try {}", plain_text(name), words.join(" or ")))
    };
    fixed.iter().take(MOST_SYMBOLS).filter_map(advice).fold(error, |error, note| error.note(None, note))
}

/// The nodes that leave a symbol just one size only because of a number in a shape that the caller gave to an input.
pub(super) fn frozen_by_given_shapes(model: &Model) -> Vec<NodeId> {
    let Some(freed) = without_given_numbers(model) else { return Vec::new() };
    let options = model.loader.infer_options();
    let [given, free] =
        [model.graph(), &freed].map(|graph| infer_with(graph, model.rules(), &options).accepted_sizes(model.rules()));
    let frozen = given.symbols.iter().filter(|own| own.sizes.only().is_some());
    let by_caller = frozen.filter(|own| free.of(&own.symbol).is_some_and(|sizes| sizes.only().is_none()));
    by_caller.filter_map(|own| own.max_by).collect()
}

/// The graph with a free size for each number that the caller's shapes changed, if there is one.
fn without_given_numbers(model: &Model) -> Option<Graph> {
    let Some(reread) = &model.loaded.reread else {
        let freed = Some(&model.loaded.freed_inputs).filter(|freed| !freed.is_empty())?;
        let mut graph = model.graph().clone();
        return replace_inputs(&mut graph, freed).is_ok().then_some(graph);
    };
    let given = &model.loader.inputs;
    let freed = Some(without_new_numbers(&reread(&[]), given)).filter(|freed| !freed.is_empty())?;
    // A reader can carry only a named size into attributes.
    let named = |(input, shape): (String, TensorShape)| {
        let name = |(axis, size): (usize, &Dim)| {
            if size.is_unknown() { Dim::named(&format!("?{input}.{axis}")) } else { size.clone() }
        };
        let shape = shape.dims().unwrap_or_default().iter().enumerate().map(name).collect();
        (input, shape)
    };
    let mut graph = reread(&Vec::from_iter(given.iter().cloned().chain(freed.into_iter().map(named))));
    graph.add_written_preconditions(&model.loader.constraints);
    Some(graph)
}

/// An error for each axis that a constraint of the user's names, and that its value does not have.
pub(super) fn absent_axes(model: &Model, shapes: &Shapes<'_>) -> Vec<Diagnostic> {
    let stated = model.graph().preconditions().iter().filter(|_| !model.loader.constraints.is_empty());
    let error = |symbol: Symbol| {
        let (value, None, axis) = symbol.place()? else { return None };
        let rank = shapes.type_of(value).dims().map(<[_]>::len).filter(|&rank| rank <= axis as usize)?;
        let value = model.graph().value(value).ok()?;
        Some(Diagnostic::error(format!("a constraint names axis {axis} of `{value}`, which has rank {rank}")))
    };
    stated.flat_map(|constraint| constraint.symbols()).filter_map(error).collect()
}
