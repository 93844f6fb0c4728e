//! Gives a graph's inputs other shapes, and updates whatever else refers to the old ones.
//!
//! A symbol that named a replaced axis is renamed to the new size, in preconditions, attributes and hints. Where a
//! size changes in a way that no renaming explains, the hints that follow from it are stale and lose their sizes.

use std::collections::{BTreeMap, BTreeSet};

use ir_core::{Constraint, Diagnostic, Dim, Graph, Node, Role, Symbol, TensorShape, Type, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Error;

/// One input's declared type, before and after.
struct Change {
    input: ValueId,
    old: Type,
    new: Type,
}

impl Change {
    /// The old and the new size of each axis, or `None` if the rank changes. An unknown one is its fresh symbol.
    fn axes(&self) -> Option<Vec<(Dim, Dim)>> {
        let new = self.new.dims()?;
        let unranked = vec![Dim::unknown(); new.len()];
        let old = Some(self.old.dims().unwrap_or(&unranked)).filter(|old| old.len() == new.len())?;
        let size = |axis, size: &Dim| match size.is_unknown() {
            true => Symbol::fresh(self.input, None, axis).into(),
            false => size.clone(),
        };
        Some((0..).zip(old.iter().zip(new)).map(|(axis, (old, new))| (size(axis, old), size(axis, new))).collect())
    }
}

/// Replaces the shapes of the inputs with these names, and gives an error for each precondition that they break.
pub(crate) fn replace_inputs(graph: &mut Graph, shapes: &[(String, TensorShape)]) -> Result<Vec<Diagnostic>, Error> {
    let changes = changes(graph, shapes)?;
    apply(graph, changes)
}

fn apply(graph: &mut Graph, changes: Vec<Change>) -> Result<Vec<Diagnostic>, Error> {
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    let renaming = renaming(graph, &changes);
    let rename = |size: &Dim| size.substitute(|symbol| renaming.get(symbol).cloned());
    let in_use = symbols_in_use(graph);
    let (mut ties, mut resized, mut reranked) = (Vec::new(), Vec::new(), Vec::new());
    for change in &changes {
        let Some(axes) = change.axes() else {
            reranked.push(change.input);
            continue;
        };
        for (old, new) in axes.into_iter().filter(|(old, new)| rename(old) != *new) {
            resized.push(change.input);
            // The graph computes with this size under its old name.
            ties.extend(old.mentions(|symbol| in_use.contains(symbol)).then(|| Constraint::equal(rename(&old), new)));
        }
    }

    rename_symbols(graph, &rename)?;
    let broken = rename_preconditions(graph, &rename);
    ties.into_iter().for_each(|tie| graph.add_precondition(tie));
    weaken_hints(graph, resized, Type::without_sizes)?;
    weaken_hints(graph, reranked, Type::without_shapes)?;
    changes.into_iter().try_for_each(|change| graph.declare_type(change.input, change.new))?;
    Ok(broken)
}

/// What differs from the graph's own declarations. The last shape given for an input counts.
fn changes(graph: &Graph, shapes: &[(String, TensorShape)]) -> Result<Vec<Change>, Error> {
    let mut changes: Vec<Change> = Vec::new();
    for (name, shape) in shapes {
        let by_value = || graph.inputs().find(|(_, input)| input.name() == Some(name));
        let Some((_, input)) = graph.inputs().find(|(known, _)| known == name).or_else(by_value) else {
            return Err(Error::no_such("input", name, graph.inputs().map(|(known, _)| known)));
        };
        let old = input.declared_type().cloned().unwrap_or_default();
        let new = match (&old, shape.dims()) {
            (Type::Dialect(sized), Some(dims)) if !sized.dims().is_empty() => old.with_dims(dims.iter().cloned()),
            _ => Type::tensor(old.dtype(), shape),
        };
        changes.retain(|earlier| earlier.input != input.id());
        changes.extend((old != new).then(|| Change { input: input.id(), old, new }));
    }
    Ok(changes)
}

/// The new size for each symbol that was a whole axis. One that an unchanged input has keeps its meaning.
fn renaming(graph: &Graph, changes: &[Change]) -> FxHashMap<Symbol, Dim> {
    let mut renaming = FxHashMap::default();
    for (old, new) in changes.iter().filter_map(Change::axes).flatten() {
        if let Some(symbol) = old.as_symbol() {
            renaming.entry(symbol.clone()).or_insert(new);
        }
    }
    let unchanged = graph.inputs().filter(|(_, input)| changes.iter().all(|change| change.input != input.id()));
    let kept: FxHashSet<Symbol> =
        unchanged.filter_map(|(_, input)| input.declared_type()).flat_map(Type::symbols).collect();
    renaming.retain(|symbol, _| !kept.contains(symbol));
    renaming
}

/// The symbols of the preconditions and the attributes, which unlike those of hints decide what a graph does.
fn symbols_in_use(graph: &Graph) -> FxHashSet<Symbol> {
    let of_attributes = graph.nodes().flat_map(Node::attrs).flat_map(|(_, value)| value.symbols());
    graph.preconditions().iter().flat_map(Constraint::symbols).chain(of_attributes).collect()
}

/// Every name that the graph has for a size, and those that reports give to the inputs' unnamed axes.
pub(crate) fn symbol_names(graph: &Graph) -> BTreeSet<String> {
    let declared = graph.declared_types().flat_map(|(_, ty)| ty.symbols());
    let named = declared.chain(symbols_in_use(graph)).filter_map(|symbol| symbol.name().map(str::to_owned));
    named.chain(unnamed_axes(graph).into_keys()).collect()
}

/// The input and position of each axis of unknown size, by its name in reports, such as `?x.0`.
fn unnamed_axes(graph: &Graph) -> BTreeMap<String, (ValueId, usize)> {
    let mut axes = BTreeMap::new();
    for (_, input) in graph.inputs() {
        let dims = input.declared_type().and_then(Type::dims).unwrap_or_default();
        for (axis, _) in (0..).zip(dims).filter(|(_, size)| size.is_unknown()) {
            let readable = graph.readable(&Symbol::fresh(input.id(), None, axis).into());
            let name = readable.as_symbol().and_then(Symbol::name);
            axes.extend(name.map(|name| (name.to_owned(), (input.id(), axis as usize))));
        }
    }
    axes
}

/// Declares each unnamed axis among `names` as a symbol of that name, since inference fixes only named symbols.
///
/// Says whether there was one.
pub(crate) fn name_axes<'a>(graph: &mut Graph, names: impl IntoIterator<Item = &'a String>) -> Result<bool, Error> {
    let (axes, mut has_named) = (unnamed_axes(graph), false);
    for (name, &(input, axis)) in names.into_iter().filter_map(|name| axes.get_key_value(name)) {
        let old = graph.value(input)?.declared_type().cloned().unwrap_or_default();
        let mut dims = old.dims().unwrap_or_default().to_vec();
        dims[axis] = Dim::named(name);
        let new = old.with_dims(dims);
        // A mere renaming breaks no precondition.
        apply(graph, vec![Change { input, old, new }])?;
        has_named = true;
    }
    Ok(has_named)
}

/// Those of `shapes` that put a number where the graph declares something else, with each such number made unknown.
pub(crate) fn without_new_numbers(graph: &Graph, shapes: &[(String, TensorShape)]) -> Vec<(String, TensorShape)> {
    let freed = |change: Change| {
        let (name, _) = graph.inputs().find(|(_, input)| input.id() == change.input)?;
        let (old, new) = (change.old.dims().unwrap_or_default(), change.new.dims()?);
        let is_new_number = |axis: usize| new[axis].as_constant().is_some() && old.get(axis) != Some(&new[axis]);
        let size = |axis| if is_new_number(axis) { Dim::unknown() } else { new[axis].clone() };
        (0..new.len()).any(is_new_number).then(|| (name.to_owned(), (0..new.len()).map(size).collect()))
    };
    changes(graph, shapes).into_iter().flatten().filter_map(freed).collect()
}

/// Renames in the main region and those inside it. A function's symbols are its own.
fn rename_symbols(graph: &mut Graph, rename: &impl Fn(&Dim) -> Dim) -> Result<(), Error> {
    let (mut attributes, mut types) = (Vec::new(), Vec::new());
    for node in graph.main().nodes().flat_map(|node| std::iter::once(node).chain(node.descendants())) {
        for (name, value) in node.attrs() {
            let mut is_changed = false;
            let renamed = value.map_dims(|size| {
                let renamed = rename(size);
                is_changed |= renamed != *size;
                renamed
            });
            attributes.extend(is_changed.then(|| (node.id(), name.to_owned(), renamed)));
        }
        let parameters = node.regions().flat_map(|region| region.parameters());
        for value in parameters.chain(node.results().filter(|_| node.role() == Role::Operation)) {
            types.extend(value.declared_type().map(|ty| (value.id(), ty.map_dims(rename))));
        }
    }
    attributes.into_iter().try_for_each(|(node, name, value)| graph.set_attr(node, &name, value))?;
    Ok(types.into_iter().try_for_each(|(value, ty)| graph.declare_type(value, ty))?)
}

/// Drops each precondition that the new sizes decide. For a false one it gives an error, in the old symbols.
fn rename_preconditions(graph: &mut Graph, rename: &impl Fn(&Dim) -> Dim) -> Vec<Diagnostic> {
    let mut broken = Vec::new();
    for old in graph.take_preconditions() {
        let renamed = old.map_sizes(rename);
        match renamed.evaluate(|_| None) {
            None => graph.add_precondition(renamed),
            Some(true) => {}
            Some(false) => {
                let given = |symbol: Dim| format!("{} = {}", graph.readable(&symbol), rename(&symbol));
                let given: Vec<String> = old.symbols().into_iter().map(Dim::from).map(given).collect();
                let old = old.map_sizes(|size| graph.readable(size));
                broken.push(Diagnostic::error(format!("the precondition {old} cannot hold with {}", given.join(", "))));
            }
        }
    }
    broken
}

/// Weakens the hint of each result that depends on one of `inputs`.
fn weaken_hints(graph: &mut Graph, inputs: Vec<ValueId>, weaken: impl Fn(&Type) -> Type) -> Result<(), Error> {
    let mut pending: Vec<Value<'_>> = inputs.into_iter().map(|input| graph.value(input)).collect::<Result<_, _>>()?;
    let (mut reached, mut hints) = (FxHashSet::default(), Vec::new());
    while let Some(value) = pending.pop() {
        for node in value.uses().filter_map(|used| reader(used.node())).filter(|node| reached.insert(node.id())) {
            hints.extend(node.results().filter_map(|result| Some((result.id(), weaken(result.declared_type()?)))));
            pending.extend(node.results().chain(node.regions().flat_map(|region| region.parameters())));
        }
    }
    Ok(hints.into_iter().try_for_each(|(value, ty)| graph.declare_type(value, ty))?)
}

/// The node that an operand of `user` reaches. What a region gives back reaches its owner.
fn reader(user: Node<'_>) -> Option<Node<'_>> {
    if user.role() == Role::Yield { user.region().owner() } else { Some(user) }
}
