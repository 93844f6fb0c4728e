//! What a pass did.

use std::collections::BTreeMap;
use std::fmt;

use ir_core::{Constraint, ValueId};
use shape_infer::{Shapes, Status};
use smol_str::SmolStr;

/// The rules that fired, the nodes removed and the preconditions added. It prints one line for each.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RewriteReport {
    pub(crate) fired: BTreeMap<SmolStr, usize>,
    pub(crate) declined: BTreeMap<SmolStr, usize>,
    pub(crate) dead: usize,
    pub(crate) merged: usize,
    pub(crate) preconditions: Vec<Constraint>,
    /// Each with its name.
    pub(crate) opened: Vec<(ValueId, String)>,
}

impl RewriteReport {
    /// Each rule that fired and how often, by name.
    pub fn fired(&self) -> impl Iterator<Item = (&str, usize)> {
        self.fired.iter().map(|(rule, &times)| (rule.as_str(), times))
    }

    /// How often the rules of this name fired.
    pub fn times_fired(&self, rule: &str) -> usize {
        self.fired.get(rule).copied().unwrap_or(0)
    }

    /// Each rule that matched but whose replacement did not pass the checks, and how often.
    pub fn declined(&self) -> impl Iterator<Item = (&str, usize)> {
        self.declined.iter().map(|(rule, &times)| (rule.as_str(), times))
    }

    /// The number of nodes removed because nothing needed them.
    pub fn dead_nodes(&self) -> usize {
        self.dead
    }

    /// The number of nodes removed because they repeated another.
    pub fn merged_nodes(&self) -> usize {
        self.merged
    }

    /// What the nodes no longer demand, and the graph now has as preconditions.
    pub fn preconditions(&self) -> &[Constraint] {
        &self.preconditions
    }

    /// The values that were exact, or took the place of an exact one, and are now open.
    ///
    /// That happens where a new operation's rule knows less than the old one's did, such as the elements of a shape.
    pub fn opened_values(&self) -> impl ExactSizeIterator<Item = ValueId> {
        self.opened.iter().map(|&(value, _)| value)
    }

    pub(crate) fn add_firing(&mut self, rule: &SmolStr) {
        *self.fired.entry(rule.clone()).or_default() += 1;
    }

    /// Adds what a later pass did.
    pub fn extend(&mut self, later: &RewriteReport) {
        for (ours, theirs) in [(&mut self.fired, &later.fired), (&mut self.declined, &later.declined)] {
            theirs.iter().for_each(|(rule, times)| *ours.entry(rule.clone()).or_default() += times);
        }
        (self.dead, self.merged) = (self.dead + later.dead, self.merged + later.merged);
        self.preconditions.extend_from_slice(&later.preconditions);
        self.opened.extend_from_slice(&later.opened);
    }

    /// Whether the graph is as it was.
    pub fn is_unchanged(&self) -> bool {
        self.fired.is_empty() && self.dead == 0 && self.merged == 0
    }
}

impl fmt::Display for RewriteReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fired().try_for_each(|(rule, times)| writeln!(f, "{rule}: {times}"))?;
        self.declined().try_for_each(|(rule, times)| writeln!(f, "{rule}: {times} declined"))?;
        let removed = [("duplicates merged", self.merged), ("dead nodes removed", self.dead)];
        removed.iter().filter(|(_, count)| *count > 0).try_for_each(|(what, count)| writeln!(f, "{what}: {count}"))?;
        self.preconditions.iter().try_for_each(|constraint| writeln!(f, "new precondition: {constraint}"))?;
        let count = self.opened.len();
        self.opened
            .first()
            .map_or(Ok(()), |(_, name)| writeln!(f, "values that became open: {count}, among them `{name}`"))
    }
}

/// Those of the values that are no longer exact, each with its name.
pub(crate) fn opened_among(
    shapes: &Shapes<'_>,
    were_exact: impl IntoIterator<Item = ValueId>,
) -> Vec<(ValueId, String)> {
    let is_open = |&value: &ValueId| shapes.status(value) == Status::Inferred && !shapes.type_of(value).is_exact();
    were_exact
        .into_iter()
        .filter(is_open)
        .filter_map(|id| Some((id, shapes.graph().value(id).ok()?.to_string())))
        .collect()
}
