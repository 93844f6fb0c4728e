//! Turns a rule's error into a diagnostic that shows where the sizes at fault came from.

use ir_core::{Diagnostic, Dim, Node, Severity, Value};

use super::State;
use crate::ShapeError;
use crate::solver::{Kind, Record};
use crate::wording::{demander, elements_in_words, shown_in_errors};

impl State {
    /// The error of a failed rule, with the operands' types, both sizes' origins and the constraints in the way.
    pub(super) fn describe_conflict(&self, node: Node<'_>, error: &ShapeError) -> Diagnostic {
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
        let fact = |operand: &Value<'_>| &self.facts[operand.id()].fact;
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
        if symbols.is_empty() || self.findings.of_nodes.len() > MOST_SEARCHES {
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
