//! Counts a graph's operations, to compare it before and after a pass.

use std::collections::{BTreeMap, BTreeSet};

use ir_core::{Graph, Role};

/// How many nodes of each operation a graph has, at any depth. Constants are left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OperationCounts(BTreeMap<String, usize>);

impl OperationCounts {
    /// Counts the nodes of a graph.
    pub fn of(graph: &Graph) -> Self {
        let mut by_id = BTreeMap::new();
        for node in graph.nodes().filter(|node| node.role() == Role::Operation && !node.op().decl().is_constant()) {
            by_id.entry(node.op().id()).or_insert((node.op(), 0)).1 += 1;
        }
        let mut counts = Self::default();
        by_id.into_values().for_each(|(op, count)| *counts.0.entry(op.to_string()).or_default() += count);
        counts
    }

    /// The number of nodes of the operation that prints as `dialect.name`.
    pub fn get(&self, operation: &str) -> usize {
        self.0.get(operation).copied().unwrap_or(0)
    }

    /// The number of all nodes.
    pub fn total(&self) -> usize {
        self.0.values().sum()
    }

    /// A table of these counts beside later ones, with a line for each operation and one for the totals.
    pub fn beside(&self, after: &Self) -> String {
        let names: BTreeSet<&str> = self.0.keys().chain(after.0.keys()).map(String::as_str).collect();
        let width = names.iter().map(|name| name.chars().count()).fold("operation".len(), usize::max).min(60);
        let counts = names.into_iter().map(|name| (name, self.get(name), after.get(name)));
        let rows = counts.chain([("total", self.total(), after.total())]);
        let rows = rows.map(|(name, before, after)| format!("{name:width$}  {before:>7}  {after:>7}\n"));
        format!("{:width$}   before    after\n", "operation") + &rows.collect::<String>()
    }
}
