//! What a model costs to run, for people and for programs.

use std::collections::BTreeMap;

use ir_core::Role;
use ir_syntax::plain_text;
use serde_json::json;

use super::Report;
use super::json::as_plain_text;
use crate::Error;

impl Report<'_> {
    fn nodes_by_operator(&self) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        for node in self.graph().nodes().filter(|node| node.role() == Role::Operation) {
            *counts.entry(node.op().to_string()).or_default() += 1;
        }
        counts
    }

    /// The number of nodes of each operator.
    pub fn cost_to_text(&self) -> Result<String, Error> {
        Ok(self.nodes_by_operator().iter().map(|(op, count)| format!("{}: {count}\n", plain_text(op))).collect())
    }

    /// The same as one JSON object.
    pub fn cost_to_json(&self) -> Result<String, Error> {
        Ok(as_plain_text(json!({"version": 1, "operators": self.nodes_by_operator()}).to_string()))
    }
}
