//! What a run of the driver did.

use std::collections::BTreeMap;
use std::fmt;

use ir_core::Constraint;
use smol_str::SmolStr;

/// What fired, what was removed, and what the graph had to be told in exchange. It prints one line for each.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RewriteReport {
    pub(crate) fired: BTreeMap<SmolStr, usize>,
    pub(crate) declined: BTreeMap<SmolStr, usize>,
    pub(crate) dead: usize,
    pub(crate) merged: usize,
    pub(crate) preconditions: Vec<Constraint>,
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

    /// Each rule that matched in vain, since its replacement might have fit fewer inputs, and how often.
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
        self.preconditions.iter().try_for_each(|constraint| writeln!(f, "new precondition: {constraint}"))
    }
}
