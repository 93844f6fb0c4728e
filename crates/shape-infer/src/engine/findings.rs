//! How far inference has come with each node, and what it has to say of it.

use std::collections::{BTreeMap, BTreeSet};

use ir_core::{Diagnostic, Graph, NodeId, SideTable};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Progress {
    #[default]
    Unvisited,
    Done,
    Queued,
    /// The rule found that the node cannot run.
    Failed,
    /// The node is malformed or over a limit, which is an error even where it never runs.
    Refused,
}

/// An unvisited node has no diagnostics, and does not count as lacking a rule.
#[derive(Clone, Debug)]
pub(crate) struct Findings {
    pub(super) progress: SideTable<NodeId, Progress>,
    pub of_nodes: BTreeMap<NodeId, Vec<Diagnostic>>,
    pub of_graph: Vec<Diagnostic>,
    /// The nodes whose operation has no rule.
    pub without_rule: BTreeSet<NodeId>,
    /// The verifier found fault with the graph.
    pub(super) has_faults: bool,
    /// Some node is refused for a limit, which does not show that it cannot run.
    pub(super) is_past_a_limit: bool,
    /// The run stopped at its first failure, since it is a probe and only has to tell whether there is one.
    pub(super) is_aborted: bool,
}

impl Findings {
    pub(super) fn new(graph: &Graph) -> Self {
        let (of_nodes, of_graph, without_rule) = Default::default();
        Self {
            progress: SideTable::new(graph),
            of_nodes,
            of_graph,
            without_rule,
            has_faults: false,
            is_past_a_limit: false,
            is_aborted: false,
        }
    }

    pub(super) fn has_errors(&self) -> bool {
        self.of_graph.iter().chain(self.of_nodes.values().flatten()).any(Diagnostic::is_error)
    }

    pub(super) fn has_failed(&self, node: NodeId) -> bool {
        matches!(self.progress[node], Progress::Failed | Progress::Refused)
    }

    pub(super) fn report(&mut self, node: NodeId, diagnostic: Diagnostic) {
        self.of_nodes.entry(node).or_default().push(diagnostic);
    }

    /// Makes a node unvisited.
    pub(super) fn forget(&mut self, node: NodeId) {
        self.progress[node] = Progress::Unvisited;
        self.of_nodes.remove(&node);
        self.without_rule.remove(&node);
    }

    /// Marks a node as queued if it has been visited, and says whether it now has to go on the queue.
    pub(super) fn wake(&mut self, node: NodeId) -> bool {
        let is_asleep = self.progress[node] == Progress::Done;
        if is_asleep {
            self.progress[node] = Progress::Queued;
        }
        is_asleep
    }
}
