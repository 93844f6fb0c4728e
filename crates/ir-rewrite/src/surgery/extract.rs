//! Cuts out the part of a graph between some of its values.

use ir_core::{Constraint, Dim, Graph, GraphError, Node, NodeId, RegionId, Role, Symbol, Type, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};
use shape_infer::Shapes;

use crate::RewriteError;
use crate::patch::reads;

/// The part of the graph that computes the values `to` from the values `from`. Each comes with the name that it gets,
/// though an input of the graph keeps its own.
///
/// Each of `from` becomes an input of its inferred type, after those of the graph's own that are still needed. What is
/// known of their sizes becomes preconditions, and a size that depends on data is named as reports name it.
///
/// The part is cut from a clone, so its nodes keep their ids and all that their format knows of them.
pub fn extract(shapes: &Shapes<'_>, from: &[(&str, ValueId)], to: &[(&str, ValueId)]) -> Result<Graph, RewriteError> {
    let source = shapes.graph();
    let in_main = |&(name, value): &(&str, ValueId)| match source.value(value)? {
        value if value.region().id() == RegionId::MAIN => Ok(value),
        _ => Err(RewriteError::Nested { value: name.to_owned() }),
    };
    let cuts: Vec<Value<'_>> = from.iter().map(in_main).collect::<Result<_, _>>()?;
    let mut needed = needed_for(to.iter().map(in_main).collect::<Result<_, _>>()?, &cuts);
    needed.extend(cuts.iter().filter_map(|cut| cut.producer()).filter(|node| node.role() == Role::Pull).map(Node::id));
    let types: Vec<Type> = cuts.iter().map(|cut| shapes.readable_type(shapes.type_of(cut.id()))).collect();
    keep_inputs_for_symbols(source, &types, &mut needed);

    let (mut part, mut inputs) = (source.clone(), FxHashMap::default());
    for ((&(name, _), cut), ty) in from.iter().zip(&cuts).zip(types) {
        if cut.producer().is_some_and(|node| node.role() == Role::Operation) && !inputs.contains_key(&cut.id()) {
            let input = part.input(name, ty);
            part.replace_uses(cut.id(), input)?;
            // Its node stays if another of its results is needed.
            part.set_name(cut.id(), "")?;
            inputs.insert(cut.id(), input);
        }
    }
    let is_dropped = |node: &Node<'_>| !needed.contains(&node.id());
    source.main().scheduled().rev().filter(is_dropped).try_for_each(|node| part.erase(node.id()))?;
    for &(name, value) in to {
        // The rank may follow from elements that the part no longer knows, and a format may demand it.
        if is_undeclared(source.value(value)?) && !inputs.is_empty() && !inputs.contains_key(&value) {
            part.declare_type(value, shapes.type_of(value).without_sizes())?;
        }
        part.output(name, inputs.get(&value).copied().unwrap_or(value))?;
    }
    carry_constraints(shapes, &mut part)?;
    super::remove_unused_functions(&mut part);
    Ok(part)
}

fn is_undeclared(value: Value<'_>) -> bool {
    value.producer().is_some_and(|node| node.role() == Role::Operation)
        && value.declared_type().is_none_or(|ty| ty.dims().is_none() && ty.parts().next().is_none())
}

/// The nodes that `values` are computed by, as far back as the `cuts`.
fn needed_for(mut values: Vec<Value<'_>>, cuts: &[Value<'_>]) -> FxHashSet<NodeId> {
    let (mut needed, cuts) = (FxHashSet::default(), FxHashSet::from_iter(cuts.iter().map(|cut| cut.id())));
    while let Some(value) = values.pop() {
        if let Some(node) = value.producer().filter(|node| !cuts.contains(&value.id()) && needed.insert(node.id())) {
            values.extend(reads(node));
        }
    }
    needed
}

/// Keeps an input that no node reads if it is the only one to define a symbol that an attribute uses.
fn keep_inputs_for_symbols(source: &Graph, new_inputs: &[Type], needed: &mut FxHashSet<NodeId>) {
    let mut unbound = FxHashSet::default();
    let nodes = source.main().nodes().filter(|node| needed.contains(&node.id()));
    for (_, value) in nodes.flat_map(|node| std::iter::once(node).chain(node.descendants())).flat_map(Node::attrs) {
        unbound.extend(value.symbols());
    }
    let binds = |ty: &Type, unbound: &mut FxHashSet<Symbol>| {
        let axes = ty.dims().unwrap_or_default().iter().filter_map(Dim::as_symbol);
        axes.filter(|symbol| unbound.remove(symbol)).count() > 0
    };
    new_inputs.iter().for_each(|ty| _ = binds(ty, &mut unbound));
    let mut pulls: Vec<(Value<'_>, Node<'_>)> =
        source.inputs().filter_map(|(_, it)| Some((it, it.producer()?))).collect();
    pulls.sort_by_key(|(_, pull)| !needed.contains(&pull.id()));
    for (input, pull) in pulls {
        needed.extend(input.declared_type().is_some_and(|ty| binds(ty, &mut unbound)).then_some(pull.id()));
    }
}

/// Makes preconditions of all that is known of the part's own symbols. Those of any other symbol go.
fn carry_constraints(shapes: &Shapes<'_>, part: &mut Graph) -> Result<(), GraphError> {
    let named: FxHashSet<Symbol> = part.input_symbols().into_iter().collect();
    let is_unnamed_axis = |symbol: &Symbol| {
        let pull = symbol.value().and_then(|value| part.value(value).ok()?.producer());
        pull.is_some_and(|node| node.role() == Role::Pull)
    };
    let own_name = |symbol: &Symbol| {
        Some(shapes.readable(&symbol.clone().into())).filter(|it| it.as_symbol().is_some_and(|it| named.contains(it)))
    };
    let known = shapes.constraints_on(|symbol| own_name(symbol).is_some() || is_unnamed_axis(symbol));
    let mut constraints: Vec<Constraint> = known.iter().map(|constraint| constraint.substitute(own_name)).collect();
    // An unnamed axis of an input that stays is the size that a new input calls by its name.
    for (_, input) in shapes.graph().inputs() {
        let unnamed = shapes.type_of(input.id()).symbols().into_iter().filter(|symbol| is_unnamed_axis(symbol));
        constraints.extend(unnamed.filter_map(|symbol| Some(Constraint::equal(own_name(&symbol)?, symbol))));
    }
    // What was stated of a size that depends on data stays with the node that gives that size.
    let is_computed =
        |symbol: &Symbol| symbol.value().is_some_and(|value| part.value(value).is_ok()) && !is_unnamed_axis(symbol);
    let stays = |stated: &&Constraint| {
        let symbols = stated.symbols();
        symbols.iter().any(is_computed)
            && symbols.iter().all(|it| is_computed(it) || is_unnamed_axis(it) || named.contains(it))
    };
    constraints.extend(part.preconditions().iter().filter(stays).cloned());
    part.take_preconditions();
    constraints.into_iter().for_each(|constraint| part.add_precondition(constraint));
    Ok(())
}
