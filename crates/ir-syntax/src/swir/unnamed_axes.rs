//! Sizes that inference made up. Their symbols hold a value's id, which means nothing in a file.
//!
//! A precondition spells one after its input, as `'?x.0'`, or `'?x.1.0'` in a tuple. Anywhere else it is `?`.

use std::borrow::Cow;

use ir_core::{Attribute, Constraint, Dim, Graph, Role, Symbol, Type, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

fn spelling(input: &str, field: Option<u32>, axis: u32) -> Symbol {
    let field = field.map(|field| format!(".{field}")).unwrap_or_default();
    Symbol::named(&format!("?{input}{field}.{axis}"))
}

/// A precondition of `graph` as it is written.
pub(super) fn spelt_out(graph: &Graph, precondition: &Constraint) -> Constraint {
    precondition.substitute(|symbol| {
        let (value, field, axis) = symbol.place()?;
        let pull = graph.value(value).ok().and_then(|value| value.producer()).filter(|node| node.role() == Role::Pull);
        Some(pull.map_or(Dim::unknown(), |pull| spelling(pull.name().unwrap_or_default(), field, axis).into()))
    })
}

/// Adds written preconditions to a graph that has all its inputs.
pub(super) fn add_preconditions(graph: &mut Graph, written: &[Constraint]) {
    if written.is_empty() {
        return;
    }
    let inputs: FxHashMap<&str, ValueId> = graph.inputs().map(|(name, value)| (name, value.id())).collect();
    // An input may itself declare a symbol of such a name, and then that is the one meant.
    let mut declared = FxHashSet::default();
    for ty in graph.inputs().filter_map(|(_, input)| input.declared_type()) {
        ty.any_dim(|size: &Dim| {
            declared.extend(size.symbols());
            false
        });
    }
    let unnamed_axis = |symbol: &Symbol| {
        let (path, axis) = numbered(symbol.name()?.strip_prefix('?').filter(|_| !declared.contains(symbol))?)?;
        let (input, field) = match inputs.contains_key(path) {
            true => (path, None),
            false => numbered(path).map(|(input, field)| (input, Some(field)))?,
        };
        let value = *inputs.get(input).filter(|_| spelling(input, field, axis) == *symbol)?;
        Some(Symbol::fresh(value, field, axis).into())
    };
    let preconditions: Vec<_> = written.iter().map(|stated| stated.substitute(unnamed_axis)).collect();
    preconditions.into_iter().for_each(|precondition| graph.add_precondition(precondition));
}

/// Splits a number off the end: `x.0`.
fn numbered(path: &str) -> Option<(&str, u32)> {
    path.rsplit_once('.').and_then(|(rest, number)| Some((rest, number.parse().ok()?)))
}

fn is_made_up(size: &Dim) -> bool {
    size.mentions(|symbol| symbol.name().is_none())
}

/// A type as it is written.
pub(super) fn erased_from_type(ty: &Type) -> Cow<'_, Type> {
    match ty.any_dim(is_made_up) {
        true => Cow::Owned(ty.map_dims(|size: &Dim| if is_made_up(size) { Dim::unknown() } else { size.clone() })),
        false => Cow::Borrowed(ty),
    }
}

/// An attribute as it is written.
pub(super) fn erased_from_attribute(attribute: &Attribute) -> Attribute {
    match attribute {
        Attribute::Dim(size) if is_made_up(size) => Dim::unknown().into(),
        Attribute::Type(ty) => erased_from_type(ty).into_owned().into(),
        Attribute::List(items) => items.iter().map(erased_from_attribute).collect(),
        other => other.clone(),
    }
}
