//! Takes back the assumptions that an error rests on.
//!
//! An error means that no input can make the model run, or only empty ones can. A contradiction with an assumption
//! such as `h - 3 >= 1` shows less than that, so inference starts again and leaves open whatever needed it.

use std::collections::BTreeSet;

use ir_core::{Constraint, NodeId};

use super::Engine;
use crate::solver::{Assumption, Kind, Record};

/// Looking into a contradiction costs a pass over all that is known, and a model with many is invalid anyway.
const MOST_INQUIRIES: usize = 16;

#[derive(Clone, Debug, Default)]
pub(crate) struct Doubts {
    /// The nodes whose assumptions some requirement contradicted.
    pub raised: BTreeSet<NodeId>,
    /// The nodes that must do without assumptions, because of an earlier run.
    pub upheld: BTreeSet<NodeId>,
    inquiries: usize,
}

impl Doubts {
    /// What a second run starts with.
    pub(super) fn upheld(&self) -> Self {
        Self { upheld: self.raised.clone(), ..Self::default() }
    }
}

impl Engine<'_> {
    /// Notes the assumptions that may be why `node` could not have `refused`.
    #[cold]
    pub(super) fn doubt_assumptions(&mut self, refused: Constraint, node: NodeId) {
        let (solver, doubts) = (&mut self.state.solver, &mut self.state.doubts);
        if solver.assumed().is_empty() || doubts.inquiries == MOST_INQUIRIES {
            return;
        }
        doubts.inquiries += 1;
        let symbols = refused.symbols();
        let is_related = |assumed: &&Assumption| assumed.size.mentions(|symbol| symbols.contains(symbol));
        let excludes_more_than_empty_inputs =
            |assumed: &&Assumption| solver.decide_unless_empty(&Constraint::at_least(&assumed.size, 1)) != Some(true);
        let bold = solver.assumed().iter().filter(is_related).filter(excludes_more_than_empty_inputs);
        let suspects: Vec<NodeId> = bold.map(|assumed| assumed.node).collect();
        // A node's own assumption may have shaped the requirement itself.
        let refused = Record { constraint: refused, node: Some(node), kind: Kind::Requirement };
        if suspects.contains(&node) || (!suspects.is_empty() && solver.holds_unassumed(refused)) {
            doubts.raised.extend(suspects);
        }
    }
}
