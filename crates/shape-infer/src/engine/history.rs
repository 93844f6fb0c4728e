//! What an update needs to know of the run that it continues.

use ir_core::internal::Revision;
use ir_core::{Graph, NodeId};
use rustc_hash::FxHashMap;

use super::levels::Levels;
use crate::Changes;

#[derive(Clone, Debug)]
pub(crate) struct History {
    /// The state of the graph that the facts are of.
    pub(super) revision: Revision,
    pub levels: Levels,
    /// The main region's nodes that changed more than their own results, with the visit in which they first did.
    pub(super) side_effects: FxHashMap<NodeId, u32>,
    /// Some value was refined by a user.
    pub(super) has_backward_flow: bool,
    /// The facts are not those of one full run any more.
    pub(super) is_updated: bool,
    /// They may say more than a full run would.
    pub(super) is_carried_over: bool,
    /// What the last update changed.
    pub changes: Changes,
}

impl History {
    pub(super) fn new(graph: &Graph) -> Self {
        Self {
            revision: graph.revision(),
            levels: Levels::new(graph),
            side_effects: FxHashMap::default(),
            has_backward_flow: false,
            is_updated: false,
            is_carried_over: false,
            changes: Changes::default(),
        }
    }

    pub(super) fn has_side_effects(&self, node: NodeId) -> bool {
        self.side_effects.contains_key(&node)
    }
}
