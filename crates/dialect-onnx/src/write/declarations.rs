//! Decides which type to declare for each value.
//!
//! Runtimes trust declarations: they fold a `Shape` to the declared numbers, and share memory between tensors whose
//! sizes have the same names. So a new declaration must hold with no assumption. An old one that nothing confirms
//! stays only where it is part of an interface, and only while nothing shows that the file's declarations are stale.

use ir_core::{Attribute, Dim, Graph, Node, Region, Role, Symbol, Tensor, TensorShape, Type, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};
use shape_infer::{ShapeRule, Shapes, Status, infer_with};

use super::disputed::disputed_values;
use super::types::{can_be_declared, type_in};
use super::{WriteError, Written};
use crate::proto::{GraphProto, ValueInfoProto};
use crate::read::admits;

pub(super) struct Declarations<'a, 'g> {
    /// What holds under the assumptions. It is good enough to judge what the file says already.
    likely: &'a Shapes<'g>,
    /// What holds in every run. It may be of a copy of the graph, in which values have the same ids.
    certain: &'a Shapes<'a>,
    /// The symbols that the inputs have, or had in the file.
    input_symbols: FxHashSet<Symbol>,
    /// An input has another shape than it had in the file.
    has_new_inputs: bool,
    /// The inputs are new, or some declaration is wrong.
    are_stale: bool,
    /// Declaring the sizes of these would make a runtime or a checker refuse the model.
    withheld: FxHashSet<ValueId>,
}

impl<'a, 'g> Declarations<'a, 'g> {
    pub(super) fn new(
        likely: &'a Shapes<'g>,
        certain: &'a Shapes<'a>,
        rules: &dyn ShapeRule,
        original: &GraphProto<'g>,
    ) -> Written<Self> {
        let graph = likely.graph();
        let old: FxHashMap<&str, Type> = original.inputs.iter().map(|input| (input.name, type_in(input))).collect();
        let input_symbols = old.values().flat_map(Type::symbols).chain(graph.input_symbols()).collect();
        let declared = |input: Value<'g>| input.declared_type().cloned().unwrap_or_default();
        let has_new_inputs =
            graph.inputs().any(|(name, input)| old.get(name).is_some_and(|old| *old != declared(input)));
        let withheld = disputed_values(likely);
        let mut this = Self { likely, certain, input_symbols, has_new_inputs, are_stale: false, withheld };

        let is_result = |value: &Value<'g>| value.producer().is_some_and(|node| node.role() == Role::Operation);
        let mut hints =
            graph.declared_types().filter(|(value, _)| is_result(value) && !this.withheld.contains(&value.id()));
        this.are_stale =
            has_new_inputs || hints.any(|(value, hint)| !this.is_plausible(hint, likely.type_of(value.id())));

        for branch in faulty_regions(likely, rules) {
            let sources = sources_of(branch);
            let is_new = |&(name, input): &(&str, Value<'g>)| {
                sources.contains(&input.id())
                    && *old.get(name).unwrap_or(&declared(input)) != this.with_fixed_sizes(&declared(input))
            };
            if let (Some((input, _)), Some(node)) = (graph.inputs().find(is_new), branch.owner()) {
                return Err(WriteError::DeadBranch { input: input.to_owned(), node: node.to_string() });
            }
            this.withheld.extend(sources);
        }
        Ok(this)
    }

    /// Whether nothing speaks against what the file declares.
    pub(super) fn still_hold(&self) -> bool {
        !self.are_stale
    }

    /// The size that the caller fixed a symbol to.
    pub(super) fn fixed(&self, symbol: &Symbol) -> Option<Dim> {
        self.likely.fixed_size(symbol.name()?).map(Dim::from)
    }

    fn with_fixed_sizes(&self, ty: &Type) -> Type {
        ty.map_dims(|size| size.substitute(|symbol| self.fixed(symbol)))
    }

    /// What inference learns of an input is a constraint. It is not ours to change the model's interface.
    pub(super) fn input(&self, name: &str, input: Value<'g>) -> Written<Type> {
        let ty = match input.declared_type() {
            Some(declared) if can_be_declared(declared) => self.with_fixed_sizes(declared),
            Some(Type::Tensor(tensor)) => {
                self.with_fixed_sizes(&tensor.clone().with_dtype(self.likely.type_of(input.id()).dtype()).into())
            }
            _ if input.producer().is_some_and(Node::is_as_read) => return Ok(Type::Unknown),
            _ => self.certain.type_of(input.id()).map_dims(Dim::without_fresh_symbols),
        };
        let default = input.producer().and_then(|pull| Attribute::get::<&Tensor>(pull.attr("default")?));
        match default.filter(|default| !admits(&ty, default)) {
            Some(default) => Err(WriteError::Default { input: name.to_owned(), declared: ty, default: default.ty() }),
            None if can_be_declared(&ty) || input.producer().is_some_and(Node::is_as_read) => Ok(ty),
            None => Err(WriteError::Inexpressible(format!("the input `{name}` of type {ty}"))),
        }
    }

    /// A result inside the main graph. A name that the file gives to a size is better than one that inference made up.
    pub(super) fn result(&self, value: Value<'g>) -> Type {
        let known =
            if self.withheld.contains(&value.id()) { self.known(value).without_shapes() } else { self.known(value) };
        let hint = value.declared_type().filter(|_| !self.are_stale).unwrap_or(&Type::Unknown);
        let ty =
            self.merge(&known, hint, |known, hint| (!is_exact(known) && self.is_own_name(hint)).then(|| hint.clone()));
        if can_be_declared(&ty) { ty } else { Type::Unknown }
    }

    /// The inferred type of a result, if its [declaration](Self::result) follows from that alone.
    pub(super) fn deciding_type(&self, value: Value<'g>) -> Option<&'a Type> {
        let is_plain = value.declared_type().is_none() && !self.withheld.contains(&value.id());
        Some(self.certain.type_of(value.id())).filter(|ty| is_plain && ty.dtype().is_some())
    }

    /// The first opset whose `Identity` takes a value.
    pub(super) fn first_opset_with_identity(&self, value: Value<'g>) -> u32 {
        match self.likely.type_of(value.id()) {
            Type::Sequence(_) => 14,
            Type::Optional(_) => 16,
            Type::Dialect(_) => u32::MAX,
            _ => 0,
        }
    }

    /// An output of the model keeps what it says, the names of its sizes above all, unless that is wrong.
    pub(super) fn output(&self, value: Value<'g>, old: Option<&ValueInfoProto<'_>>) -> Type {
        let hint =
            old.map(type_in).filter(can_be_declared).filter(|ty| ty.as_tensor().is_none() || ty.dims().is_some());
        let hint = hint.or(value.declared_type().cloned()).unwrap_or_default();
        let (hint, likely) = (self.with_fixed_sizes(&hint), self.likely.type_of(value.id()));
        let is_withheld = self.withheld.contains(&value.id());
        let known = if is_withheld { self.known(value).without_sizes() } else { self.known(value) };
        // A wrong declaration elsewhere says nothing against one that inference finds too.
        let is_trusted = match self.are_stale {
            true => !self.has_new_inputs && hint == *likely,
            false => is_withheld || self.is_plausible(&hint, likely),
        };
        if is_trusted
            && can_be_declared(&hint)
            && (known.as_tensor().is_none() || known.dims().is_none() || is_withheld)
        {
            return hint;
        }
        let is_confirmed =
            |known: &Dim, hint: &Dim| self.certain.proves(&ir_core::Constraint::equal(known, hint)) == Some(true);
        let keeps = |known: &Dim, hint: &Dim| {
            !hint.is_unknown() && (is_trusted || self.is_own_name(hint) || is_confirmed(known, hint))
        };
        self.merge(&known, &hint, |known, hint| keeps(known, hint).then(|| hint.clone()))
    }

    /// A value of a nested graph. A runtime sizes what a loop of no trips gives by these, so they change only if stale.
    pub(super) fn nested(&self, value: Value<'g>, old: Option<&ValueInfoProto<'_>>) -> Type {
        let hint = old.map(type_in).or(value.declared_type().cloned());
        match hint {
            Some(hint) if !self.are_stale => hint,
            hint => {
                let known = self.known(value).map_dims(Dim::without_fresh_symbols);
                let known = if self.withheld.contains(&value.id()) { known.without_shapes() } else { known };
                if can_be_declared(&known) { known } else { hint.unwrap_or_default().without_shapes() }
            }
        }
    }

    /// An input of a nested graph. The node that owns the graph gives it its shape.
    pub(super) fn parameter(&self, value: Value<'g>, old: Option<&ValueInfoProto<'_>>) -> Type {
        let own = || value.declared_type().cloned().unwrap_or_else(|| self.known(value).without_shapes());
        old.filter(|_| !self.are_stale).map_or_else(own, type_in)
    }

    fn known(&self, value: Value<'g>) -> Type {
        let certain = self.certain.type_of(value.id());
        // An element type rests on no size.
        if can_be_declared(certain) { certain.clone() } else { self.likely.type_of(value.id()).without_shapes() }
    }

    /// `known`, with whatever `choose` takes from the `hint` for each axis.
    fn merge(&self, known: &Type, hint: &Type, choose: impl Fn(&Dim, &Dim) -> Option<Dim>) -> Type {
        let Some(tensor) = known.as_tensor() else {
            return if can_be_declared(known) { self.certain.readable_type(known) } else { hint.without_shapes() };
        };
        let dims = tensor.shape().dims().map_or(TensorShape::unknown(), |dims| {
            let hints = hint.dims().filter(|hints| hints.len() == dims.len()).unwrap_or_default();
            let size = |(axis, known)| {
                hints.get(axis).and_then(|hint| choose(known, hint)).unwrap_or_else(|| self.certain.readable(known))
            };
            dims.iter().enumerate().map(size).collect()
        });
        Type::tensor(tensor.dtype().or(hint.dtype()), dims)
    }

    /// Whether a declared size is a name that no input has, and so may stand for any size.
    fn is_own_name(&self, hint: &Dim) -> bool {
        hint.mentions(|symbol| !self.input_symbols.contains(symbol))
    }

    /// Whether a declaration may be right. Exporters write `n` for `min(n, 512)`, so a size passes if it is right when
    /// all symbols have one ordinary value.
    fn is_plausible(&self, hint: &Type, inferred: &Type) -> bool {
        const ORDINARY: i64 = 192;
        let at_ordinary = |size: &Dim| size.substitute(|symbol| self.fixed(symbol)).evaluate(|_| Some(ORDINARY));
        let agree = |(hint, inferred): (&Dim, &Dim)| {
            hint.is_unknown()
                || self.is_own_name(hint)
                || !is_exact(inferred)
                || self.likely.proves(&ir_core::Constraint::equal(hint, inferred)) == Some(true)
                || (hint.is_symbolic() && at_ordinary(hint) == at_ordinary(inferred))
        };
        !self.likely.contradicts(&hint.without_sizes(), inferred)
            && hint.dims().zip(inferred.dims()).is_none_or(|(hint, inferred)| hint.iter().zip(inferred).all(agree))
            && hint.parts().zip(inferred.parts()).all(|(hint, inferred)| self.is_plausible(hint, inferred))
    }
}

fn is_exact(size: &Dim) -> bool {
    !size.is_unknown() && !size.has_fresh_symbol()
}

/// The regions that never run and could not: a runtime infers those too when it loads a model.
fn faulty_regions<'g>(shapes: &Shapes<'g>, rules: &dyn ShapeRule) -> Vec<Region<'g>> {
    let graph: &'g Graph = shapes.graph();
    let unreachable = |shapes: &Shapes<'g>| {
        let is_dead = |node: Node<'g>| node.results().any(|value| shapes.status(value.id()) == Status::Unreachable);
        let is_outermost = |region: &Region<'g>| region.owner().is_some_and(|owner| !is_dead(owner));
        graph.regions().filter(is_outermost).filter(|region| region.nodes().any(is_dead)).collect::<Vec<_>>()
    };
    if unreachable(shapes).is_empty() {
        return Vec::new();
    }
    unreachable(&infer_with(graph, rules, &shapes.options().clone().with_skipped_regions_entered()))
}

/// The values that a region reads from outside, and all that those are computed from.
fn sources_of(region: Region<'_>) -> FxHashSet<ValueId> {
    let mut pending: Vec<Node<'_>> = region.nodes().collect();
    let mut sources = FxHashSet::default();
    while let Some(node) = pending.pop() {
        let operands = std::iter::once(node).chain(node.descendants()).flat_map(Node::operands).flatten();
        let new = operands.filter(|value| sources.insert(value.id()));
        pending.extend(new.filter_map(|value| value.producer().or(value.region().owner())));
    }
    sources
}
