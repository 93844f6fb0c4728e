//! Where sizes came from, and the words for it.
//!
//! Each size carries a small tag that indexes [`Origins`]. A rule that only passes a size on passes its tag
//! on too, so an explanation skips those nodes for free, and arithmetic leaves the tag of one of its inputs.

use ir_core::{
    Attribute, Constraint, Diagnostic, Dim, Graph, Node, NodeId, Role, Severity, Symbol, Type, Value, ValueId,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine::State;
use crate::solver::{Kind, Record};
use crate::{Assumption, Contents, Fact, ShapeError, Shapes};

/// The place where a size first appeared.
#[derive(Clone, Copy, Debug)]
struct Origin {
    value: ValueId,
    field: Option<u32>,
    /// `None` for an element of the value.
    axis: Option<u32>,
    /// The tag of a size that this one was computed from, or 0. It is always an older one.
    parent: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Origins {
    /// Indexed by tag, less 1.
    places: Vec<Origin>,
    /// The tag to follow once another's value is erased. An update leaves the old tags on facts that it did not change.
    heirs: FxHashMap<u32, u32>,
}

impl Origins {
    /// Tags a size that `value` is the first to have.
    #[inline]
    pub(crate) fn stamp(&mut self, size: Dim, value: ValueId, field: Option<u32>, axis: Option<usize>) -> Dim {
        let Some(tag) = u32::try_from(self.places.len() + 1).ok().filter(|&tag| tag < Dim::DERIVED) else {
            return size;
        };
        let parent = Some(size.origin() & !Dim::DERIVED).filter(|&parent| parent < tag).unwrap_or(0);
        self.places.push(Origin { value, field, axis: axis.map(|axis| axis as u32), parent });
        size.with_origin(tag)
    }

    /// Notes that a value of type `new` took the place of one of type `old`.
    pub(crate) fn hand_over(&mut self, old: &Type, new: &Type) {
        let sizes = old.dims().unwrap_or_default().iter().zip(new.dims().unwrap_or_default());
        let moved = sizes.filter(|(old, new)| old == new && old.origin() != new.origin());
        self.heirs.extend(moved.map(|(old, new)| (old.origin(), new.origin())));
        old.parts().zip(new.parts()).for_each(|(old, new)| self.hand_over(old, new));
    }

    /// The origin of `size`, then of what that was computed from, and so on.
    fn trace<'g>(&self, graph: &'g Graph, size: &Dim) -> impl Iterator<Item = (Value<'g>, Origin)> {
        let at = |tag: u32| Some((tag, *self.places.get((tag as usize).checked_sub(1)?)?));
        let next = move |(tag, origin): &(u32, Origin)| {
            let heir = self.heirs.get(tag).filter(|_| graph.value(origin.value).is_err());
            at(heir.copied().unwrap_or(origin.parent))
        };
        // An heir may be younger, so only the count rules out a circle.
        let steps = std::iter::successors(at(size.origin() & !Dim::DERIVED), next).take(self.places.len());
        steps.filter_map(|(_, origin)| Some((graph.value(origin.value).ok()?, origin)))
    }
}

impl Origin {
    fn describe(self, value: Value<'_>) -> String {
        let part = self.axis.map_or("an element".to_owned(), |axis| format!("axis {axis}"));
        let field = self.field.map(|field| format!(" of field {field}")).unwrap_or_default();
        match value.producer() {
            Some(producer) => format!("{part}{field} of {producer}"),
            None => format!("{part}{field} of parameter `{value}`"),
        }
    }

    /// The size at this place in `ty`.
    fn size_in(self, ty: &Type) -> Option<&Dim> {
        let ty = self.field.map_or(Some(ty), |field| ty.parts().nth(field as usize))?;
        ty.dims()?.get(self.axis? as usize)
    }
}

/// `size` with its fresh symbols named after their values. It keeps their numbers where a name is missing or huge.
fn shown_in_errors(graph: &Graph, size: &Dim) -> Dim {
    const LONGEST_NAME: usize = 200;
    let value_name = |symbol: &Symbol| graph.value(symbol.value()?).ok()?.name();
    let is_wordy = size.mentions(|symbol| value_name(symbol).is_some_and(|name| name.len() > LONGEST_NAME));
    (!is_wordy).then(|| graph.readable(size)).filter(|named| !named.is_unknown()).unwrap_or_else(|| size.clone())
}

/// The elements of a short list of integers, if any is known.
fn elements_in_words(fact: &Fact, shown: impl Fn(&Dim) -> Dim) -> Option<String> {
    const MOST_SHOWN: usize = 16;
    let Some(Contents::Ints(elements)) = &fact.contents else { return None };
    let words = || Vec::from_iter(elements.iter().map(|element| shown(element).to_string())).join(", ");
    (elements.len() <= MOST_SHOWN && !elements.iter().all(Dim::is_unknown)).then(|| format!("[{}]", words()))
}

impl State {
    /// The error of a failed rule, with the operands' types, both sizes' origins and the constraints in the way.
    pub(crate) fn describe_conflict(&self, node: Node<'_>, error: &ShapeError) -> Diagnostic {
        const MOST_NOTES: usize = 4;
        const MOST_SEARCHES: usize = 100;
        let graph = node.graph();
        let shown = |size: &Dim| shown_in_errors(graph, size);
        let mut cause = error.clone();
        cause.map_sizes(&shown);
        let mut diagnostic = node.diagnostic(Severity::Error, cause);
        if matches!(error, ShapeError::Limit(_)) {
            return diagnostic;
        }
        let fact = |operand: &Value<'_>| &self.slots[operand.id().index()].fact;
        let mut operands: Vec<(usize, Value<'_>)> = node.operands().flatten().enumerate().collect();
        // Of many operands, the first is shown, and those that have a size of the error where it has another.
        let first = operands.first().and_then(|(_, first)| fact(first).ty.dims()).unwrap_or_default();
        let is_at_fault = |dims: &[Dim]| {
            dims.len() != first.len()
                || dims.iter().zip(first).any(|(own, other)| own != other && error.sizes().contains(&own))
        };
        operands.sort_by_key(|(at, operand)| *at > 0 && !fact(operand).ty.dims().is_some_and(is_at_fault));
        operands.truncate(MOST_NOTES);
        operands.sort_by_key(|&(at, _)| at);
        for (_, operand) in operands {
            let held =
                elements_in_words(fact(&operand), shown).map(|held| format!(", and holds {held}")).unwrap_or_default();
            diagnostic =
                diagnostic.note(None, format!("operand `{operand}` is {}{held}", fact(&operand).ty.map_dims(shown)));
        }
        let mut symbols = Vec::new();
        for size in error.sizes().into_iter().take(MOST_NOTES) {
            symbols.extend(size.symbols());
            let Some((value, origin)) = self.origins.trace(graph, size).next() else { continue };
            let verb = if size.origin() & Dim::DERIVED == 0 { "is" } else { "is computed from" };
            diagnostic = diagnostic.note(None, format!("{} {verb} {}", shown(size), origin.describe(value)));
            let declared =
                self.origins.trace(graph, size).last().and_then(|(root, at)| at.size_in(root.declared_type()?));
            symbols.extend(declared.into_iter().flat_map(Dim::symbols));
        }
        // The search passes over every constraint, which a file full of errors must not pay for each time.
        if symbols.is_empty() || self.diagnostics.len() > MOST_SEARCHES {
            return diagnostic;
        }
        let is_in_the_way = |record: &Record| record.constraint.symbols().iter().any(|symbol| symbols.contains(symbol));
        for record in self.solver.records().filter(is_in_the_way).take(MOST_NOTES) {
            let verb = if record.kind == Kind::Assumption { "assumes" } else { "demands" };
            let who = demander(graph, record.node);
            diagnostic = diagnostic.note(None, format!("{who} {verb} {}", record.constraint.map_sizes(shown)));
        }
        diagnostic
    }
}

impl Assumption {
    /// `size >= 1` as a person would write it, such as `frames <= 6990`.
    pub fn in_words(size: &Dim) -> Constraint {
        let plain = Constraint::at_least(size, 1);
        plain
            .simplify(&Default::default())
            .and_then(|parts| <[_; 1]>::try_from(parts).ok())
            .map_or(plain, |[only]| only)
    }
}

impl Shapes<'_> {
    /// Says in a few lines where each size of a value came from, skipping the nodes that only pass it on.
    ///
    /// The wording is for people and may improve. Names are as the model has them, control characters included.
    pub fn explain(&self, value: ValueId) -> Vec<String> {
        let Ok(value) = self.graph().value(value) else { return Vec::new() };
        let ty = self.type_of(value.id());
        let mut lines = vec![format!("{value}: {}", self.readable_type(ty))];
        lines.extend(self.elements_in_words(value.id()).map(|held| format!("  holds {held}")));
        let fields = ty.parts().enumerate().map(|(field, part)| (format!("field {field}, "), part));
        let mut symbols = Vec::new();
        for (field, part) in std::iter::once((String::new(), ty)).chain(fields) {
            for (axis, size) in part.dims().unwrap_or_default().iter().enumerate() {
                lines.push(format!("  {field}axis {axis} = {}", self.readable(size)));
                lines.extend(self.explain_size(size, &mut symbols).into_iter().map(|line| format!("    {line}")));
            }
        }
        if ty.dims().is_none() && ty.parts().next().is_none() {
            lines.push(self.explain_unknown(value));
        }
        for demand in self.constraints() {
            if demand.constraint.symbols().iter().any(|symbol| symbols.contains(symbol)) {
                let constraint = self.readable_constraint(&demand.constraint);
                lines.push(format!("  {} demands {constraint}", demander(self.graph(), demand.node)));
            }
        }
        let upstream = ancestors(value);
        for Assumption { size, node } in self.assumptions().into_iter().filter(|it| upstream.contains(&it.node)) {
            let assumed = Assumption::in_words(&shown_in_errors(self.graph(), &size));
            lines.push(format!("  {} assumes {assumed}", demander(self.graph(), Some(node))));
        }
        lines
    }

    pub(crate) fn elements_in_words(&self, value: ValueId) -> Option<String> {
        let fact = Fact::new(Type::Unknown, self.contents(value).cloned());
        elements_in_words(&fact, |size| self.readable(size))
    }

    /// The place where a number was written down, unless it only took the place of a symbol.
    pub(crate) fn constant_origin(&self, size: &Dim) -> Option<String> {
        let (value, origin) = self.state.origins.trace(self.graph(), size).last().filter(|_| !size.is_symbolic())?;
        let is_input = value.producer().is_some_and(|producer| producer.role() == Role::Pull);
        let is_free = is_input && value.declared_type().and_then(|ty| origin.size_in(ty)?.as_constant()).is_none();
        (!is_free).then(|| origin.describe(value))
    }

    /// The steps back from one size. The symbols met on the way are added to `symbols`.
    fn explain_size(&self, size: &Dim, symbols: &mut Vec<Symbol>) -> Vec<String> {
        const FIRST_SHOWN: usize = 3;
        let steps: Vec<_> = self.state.origins.trace(self.graph(), size).collect();
        let is_input = |value: Value<'_>| value.producer().is_some_and(|producer| producer.role() == Role::Pull);
        let mut lines = Vec::new();
        for (step, &(source, origin)) in steps.iter().enumerate() {
            let place = || origin.describe(source);
            let maker = || with_attributes(source).unwrap_or_else(place);
            lines.extend(match step {
                0 if steps.len() == 1 && is_input(source) => Some(format!("is {}", place())),
                0 if steps.len() == 1 => Some(format!("is set by {}", maker())),
                0 => Some(format!("is computed by {}", maker())),
                _ if step < FIRST_SHOWN || step + 1 == steps.len() => {
                    let there = origin.size_in(self.type_of(source.id()));
                    let there = there.map(|size| format!(" = {}", self.readable(size))).unwrap_or_default();
                    Some(format!("from {}{there}", place()))
                }
                FIRST_SHOWN => Some(format!("through {} more", steps.len() - FIRST_SHOWN - 1)),
                _ => None,
            });
        }
        // Arithmetic remembers only one of its inputs, but a symbol names the others.
        let declared =
            steps.last().and_then(|&(root, origin)| origin.size_in(root.declared_type().filter(|_| is_input(root))?));
        let reached = declared.map(Dim::symbols).unwrap_or_default();
        for symbol in size.symbols().into_iter().filter(|symbol| !reached.contains(symbol)) {
            let axis_of = |input: Value<'_>| {
                input.declared_type()?.dims()?.iter().position(|dim| dim.as_symbol() == Some(&symbol))
            };
            let found = self.graph().inputs().find_map(|(name, input)| Some((name, axis_of(input)?)));
            lines.extend(found.map(|(name, axis)| format!("where {symbol} is axis {axis} of input `{name}`")));
        }
        symbols.extend(reached.into_iter().chain(size.symbols()));
        lines
    }

    /// Follows a value of unknown rank back to the node at which knowledge was lost.
    fn explain_unknown(&self, value: Value<'_>) -> String {
        let is_unknown = |value: &Value<'_>| self.type_of(value.id()).dims().is_none();
        let upstream = |node: &Node<'_>| {
            let followed = node.operands().flatten().find(is_unknown).filter(|_| !self.lacks_rule(node.id()));
            followed.and_then(Value::producer).and_then(|producer| self.graph().node(producer.id()).ok())
        };
        let start = value.producer().and_then(|producer| self.graph().node(producer.id()).ok());
        match std::iter::successors(start, upstream).take(self.graph().node_count()).last() {
            Some(node) if self.lacks_rule(node.id()) => {
                format!("  the shape is unknown since {node}, which has no rule")
            }
            Some(node) => format!("  the shape is unknown since {node}"),
            None => "  the shape is unknown, since the parameter declares none".to_owned(),
        }
    }
}

/// The nodes that a value is computed by, with those inside them.
fn ancestors(value: Value<'_>) -> FxHashSet<NodeId> {
    let (mut pending, mut found) = (Vec::from_iter(value.producer()), FxHashSet::default());
    while let Some(node) = pending.pop() {
        if found.insert(node.id()) {
            pending.extend(node.operands().flatten().filter_map(Value::producer));
            pending.extend(node.regions().filter_map(|region| region.terminator()));
        }
    }
    found
}

fn demander(graph: &Graph, node: Option<NodeId>) -> String {
    node.and_then(|node| graph.node(node).ok()).map_or("a precondition".into(), |node| node.to_string())
}

/// A value's producer with those of its attributes that could decide a size.
fn with_attributes(value: Value<'_>) -> Option<String> {
    const LONGEST: usize = 48;
    let node = value.producer()?;
    let is_numeric = |value: &Attribute| {
        matches!(value, Attribute::Int(_) | Attribute::Dim(_) | Attribute::List(_) | Attribute::Tensor(_))
    };
    let shown = node.attrs().filter(|(_, value)| is_numeric(value)).map(|(name, value)| format!("{name} = {value}"));
    let shown: Vec<String> = shown.filter(|text| text.len() <= LONGEST).collect();
    Some(if shown.is_empty() { node.to_string() } else { format!("{node} ({})", shown.join(", ")) })
}
