//! Says where the sizes of a value came from.

use ir_core::{Attribute, Constraint, Dim, Node, NodeId, Role, Symbol, Type, Value, ValueId};
use rustc_hash::FxHashSet;

use crate::wording::{demander, elements_in_words, shown_in_errors};
use crate::{Assumption, Fact, Shapes};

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
