//! Finds the rule of each operation once, so that a visit compares no names.

use ir_core::{Graph, OpId};

use crate::ShapeRule;

/// The rule of each of a graph's operations, if one recognizes its dialect.
pub(crate) struct Dispatch<'a>(Vec<Option<&'a dyn ShapeRule>>);

impl<'a> Dispatch<'a> {
    pub(super) fn new(graph: &Graph, rules: &'a dyn ShapeRule) -> Self {
        let find = |dialect| rules.recognizes(dialect).then(|| rules.delegate(dialect).unwrap_or(rules));
        // Most operations are of the dialect of the one before.
        let mut last: Option<(&str, _)> = None;
        let rule_of = |dialect| match last {
            Some((known, rule)) if known == dialect => rule,
            _ => last.insert((dialect, find(dialect))).1,
        };
        Self(graph.operations().map(|op| op.dialect()).map(rule_of).collect())
    }

    #[inline]
    pub(super) fn rule_for(&self, op: OpId) -> Option<&'a dyn ShapeRule> {
        self.0[op.index()]
    }
}
