//! Frees the axes of inputs from a name that may not mean one size.
//!
//! ONNX defines axes of one name to be equal, but runtimes do not check it, and some exporters give every free axis the
//! same name. Such a model runs with different sizes on those axes, so nothing that changes or writes it may take them
//! as equal. They are made unnamed for that time, and inference then finds which of them the graph itself ties.

use ir_core::{Constraint, Dim, Graph, Node, Role, Symbol, Type, ValueId};
use rustc_hash::FxHashSet;

/// Names that say only that an axis is free, even if no input has one twice.
const PLACEHOLDERS: [&str; 5] = ["any", "dyn", "dynamic", "unk", "unknown"];

/// A precondition is restated for each axis of its name only up to this many. Leaving it out is safe.
const MOST_AXES: usize = 64;

/// The names of sizes that an edit must not rely on: each that one input has twice, and placeholders such as `dynamic`.
///
/// The writer heeds them itself. Around a rewriter, [untie](Self::untie) them and [restore](UntiedAxes::restore) them.
#[derive(Clone, Debug)]
pub struct SharedNames(FxHashSet<Symbol>);

/// What [`SharedNames::untie`] took out of a graph.
#[derive(Debug)]
#[must_use]
pub struct UntiedAxes {
    names: SharedNames,
    input_symbols: FxHashSet<Symbol>,
    types: Vec<(ValueId, Type)>,
    preconditions: Vec<Constraint>,
    /// Those preconditions, as they were restated for each axis.
    restated: FxHashSet<Constraint>,
}

impl SharedNames {
    /// Those of a graph, if it has any. A name that `is_fixed` to a size stands for that size on every axis.
    pub fn of(graph: &Graph, is_fixed: impl Fn(&str) -> bool) -> Option<Self> {
        let (mut names, mut of_any, mut of_this) = (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
        for declared in graph.inputs().filter_map(|(_, input)| input.declared_type()) {
            of_this.clear();
            declared.any_dim(|size| {
                if let Some((symbol, name)) = size.as_symbol().and_then(|symbol| Some((symbol, symbol.name()?))) {
                    let is_placeholder = PLACEHOLDERS.iter().any(|known| known.eq_ignore_ascii_case(name));
                    let is_twice_here = !of_this.insert(symbol.clone());
                    let is_shared = is_twice_here | (is_placeholder && !of_any.insert(symbol.clone()));
                    names.extend((is_shared && !is_fixed(name)).then(|| symbol.clone()));
                }
                false
            });
        }
        if !names.is_empty() {
            // An attribute that computes with a name takes it for one size.
            let computed = graph.nodes().flat_map(Node::attrs).flat_map(|(_, value)| value.symbols());
            computed.for_each(|symbol| _ = names.remove(&symbol));
        }
        (!names.is_empty()).then_some(Self(names))
    }

    /// Makes each declared size that has one of the names unknown. A precondition on a name holds of each of its axes.
    pub fn untie(self, graph: &mut Graph) -> UntiedAxes {
        let input_symbols = graph.input_symbols().into_iter().collect();
        let (preconditions, others): (Vec<_>, Vec<_>) =
            graph.take_preconditions().into_iter().partition(|it| it.sizes().any(|size| self.is_in(size)));
        let axes = self.axes(graph);
        let (mut restated, stated) = (Vec::new(), FxHashSet::from_iter(&others));
        for precondition in preconditions.iter().filter(|_| axes.len() <= MOST_AXES) {
            let of_axes =
                axes.iter().map(|(name, axis)| precondition.substitute(|it| (it == name).then(|| axis.clone())));
            restated.extend(of_axes.filter(|it| !it.sizes().any(|size| self.is_in(size)) && !stated.contains(it)));
        }
        others.into_iter().chain(restated.clone()).for_each(|precondition| graph.add_precondition(precondition));

        let named = graph.declared_types().filter(|(_, ty)| ty.any_dim(|size| self.is_in(size)));
        let types: Vec<(ValueId, Type)> = named.map(|(value, ty)| (value.id(), ty.clone())).collect();
        types.iter().for_each(|(value, ty)| declare(graph, *value, self.removed_from(ty)));
        UntiedAxes { names: self, input_symbols, types, preconditions, restated: restated.into_iter().collect() }
    }

    /// Each axis of an input that has one of the names: the name, and the size that the axis has without it.
    fn axes(&self, graph: &Graph) -> Vec<(Symbol, Dim)> {
        let mut axes = Vec::new();
        for (_, input) in graph.inputs() {
            for (axis, size) in (0..).zip(input.declared_type().and_then(Type::dims).unwrap_or_default()) {
                let name = size.as_symbol().filter(|symbol| self.0.contains(symbol));
                axes.extend(name.map(|name| (name.clone(), Symbol::fresh(input.id(), None, axis).into())));
            }
        }
        axes
    }

    fn is_in(&self, size: &Dim) -> bool {
        size.mentions(|symbol| self.0.contains(symbol))
    }

    fn removed_from(&self, ty: &Type) -> Type {
        ty.map_dims(|size| if self.is_in(size) { Dim::unknown() } else { size.clone() })
    }
}

impl UntiedAxes {
    /// Gives the names back to the graph, or to a part that was cut from it.
    ///
    /// A precondition that an edit has added still speaks of a single axis, as `'?x.2'`.
    pub fn restore(self, graph: &mut Graph) {
        for (id, old) in self.types {
            let Ok(value) = graph.value(id) else { continue };
            let now = value.declared_type().unwrap_or(&Type::Unknown);
            let is_input = value.producer().is_some_and(|node| node.role() == Role::Pull);
            match old.dims() {
                // An input may have gained its element type.
                Some(dims) if is_input => {
                    let named = now.with_dims(dims.iter().cloned());
                    declare(graph, id, named);
                }
                _ if is_input || *now == self.names.removed_from(&old) => declare(graph, id, old),
                _ => {}
            }
        }
        let mut gone = self.input_symbols;
        graph.input_symbols().iter().for_each(|symbol| _ = gone.remove(symbol));
        let mut back = self.preconditions;
        back.retain(|it| !it.symbols().iter().any(|symbol| gone.contains(symbol)));
        let mut others = graph.take_preconditions();
        others.retain(|it| !self.restated.contains(it));
        back.into_iter().chain(others).for_each(|precondition| graph.add_precondition(precondition));
    }
}

fn declare(graph: &mut Graph, value: ValueId, ty: Type) {
    graph.declare_type(value, ty).expect("the value was just found in this graph");
}
