//! Names for the sizes that inference made up. Their symbols hold a value's id, which means nothing to a reader.
//!
//! One is spelt after its value and axis, as `'?x.0'`, or `'?x.1.0'` in a field of a tuple.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Graph, RegionId, Role, ValueId};
use crate::{Constraint, Dim, Symbol};

fn spelling(value: &str, field: Option<u32>, axis: u32) -> Symbol {
    let field = field.map(|field| format!(".{field}")).unwrap_or_default();
    Symbol::named(&format!("?{value}{field}.{axis}"))
}

impl Graph {
    /// `size` with each fresh symbol named `?value.axis`, or the unknown if one has no name of the main region.
    pub fn readable(&self, size: &Dim) -> Dim {
        if !size.mentions(|symbol| symbol.is_fresh() || symbol.is_placeholder()) {
            return size.clone();
        }
        let named = |symbol: &Symbol| {
            let Some((value, field, axis)) = symbol.place() else {
                return (!symbol.is_placeholder()).then(|| symbol.clone());
            };
            let name = self.value(value).ok().filter(|value| value.region().id() == RegionId::MAIN)?.name()?;
            Some(spelling(name, field, axis))
        };
        size.renamed(&named).unwrap_or(Dim::unknown())
    }

    /// The preconditions as a file holds them, with each fresh symbol spelt `'?value.axis'`.
    ///
    /// An input counts by its own name. One that speaks of a value which is gone, or has no name, is left out.
    pub fn written_preconditions(&self) -> impl Iterator<Item = Constraint> {
        let spelt = |symbol: &Symbol| {
            let (value, field, axis) = symbol.place()?;
            let pull =
                self.value(value).ok().and_then(|value| value.producer()).filter(|node| node.role() == Role::Pull);
            Some(match pull {
                Some(pull) => spelling(pull.name().unwrap_or_default(), field, axis).into(),
                None => self.readable(&symbol.clone().into()),
            })
        };
        let written = self.preconditions().iter().map(move |precondition| precondition.substitute(spelt));
        written.filter(|precondition| !precondition.sizes().any(Dim::is_unknown))
    }

    /// Adds preconditions in their [written form](Self::written_preconditions), once the graph has all its values.
    pub fn add_written_preconditions(&mut self, written: &[Constraint]) {
        if written
            .iter()
            .flat_map(Constraint::sizes)
            .all(|size| !size.mentions(|it| it.name().is_some_and(|it| it.starts_with('?'))))
        {
            return written.iter().for_each(|precondition| self.add_precondition(precondition.clone()));
        }
        let results =
            self.main().nodes().flat_map(|node| node.results()).filter_map(|value| Some((value.name()?, value)));
        let values: FxHashMap<&str, ValueId> =
            results.chain(self.inputs()).map(|(name, value)| (name, value.id())).collect();
        // An input may itself declare a symbol of such a name, and then that is the one meant.
        let declared: FxHashSet<Symbol> = self.input_symbols().into_iter().collect();
        let unnamed_axis = |symbol: &Symbol| {
            let (path, axis) = numbered(symbol.name()?.strip_prefix('?').filter(|_| !declared.contains(symbol))?)?;
            let (input, field) = match values.contains_key(path) {
                true => (path, None),
                false => numbered(path).map(|(input, field)| (input, Some(field)))?,
            };
            let value = *values.get(input).filter(|_| spelling(input, field, axis) == *symbol)?;
            Some(Symbol::fresh(value, field, axis).into())
        };
        let preconditions: Vec<_> = written.iter().map(|stated| stated.substitute(unnamed_axis)).collect();
        preconditions.into_iter().for_each(|precondition| self.add_precondition(precondition));
    }

    /// The symbols in the inputs' declared types, in the order in which they first appear.
    pub fn input_symbols(&self) -> Vec<Symbol> {
        let mut seen = FxHashSet::default();
        let types = self.inputs().filter_map(|(_, input)| input.declared_type());
        types.flat_map(crate::Type::symbols).filter(|symbol| seen.insert(symbol.clone())).collect()
    }
}

/// Splits a number off the end: `x.0`.
fn numbered(path: &str) -> Option<(&str, u32)> {
    path.rsplit_once('.').and_then(|(rest, number)| Some((rest, number.parse().ok()?)))
}
