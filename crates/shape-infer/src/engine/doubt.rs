//! Takes back the assumptions that an error rests on.
//!
//! An error means that no input can make the model run, or only empty ones can. An assumption is *bold* if it excludes
//! more than empty inputs, as `h - 3 >= 1` does. A contradiction with one shows less than an error claims, so
//! inference starts again and leaves open whatever needed it.

use std::collections::BTreeSet;

use ir_core::{Constraint, Diagnostic, NodeId};

use super::{Engine, State};
use crate::solver::{Assumption, Kind, Record};

/// Looking into a contradiction costs a pass over all that is known, and a model with many is invalid anyway.
const MOST_INQUIRIES: usize = 16;

#[derive(Clone, Debug, Default)]
pub(crate) struct Doubts {
    /// The nodes whose bold assumptions some requirement contradicted, and the nodes that made those requirements.
    suspects: BTreeSet<NodeId>,
    objectors: BTreeSet<NodeId>,
    /// The suspects of an earlier run, which must do without bold assumptions.
    pub upheld: BTreeSet<NodeId>,
    inquiries: usize,
}

impl State {
    /// What a second run starts with, if there are errors and each of them may be due to an assumption.
    pub(super) fn doubts_to_uphold(&self) -> Option<Doubts> {
        let Doubts { suspects, objectors, .. } = &self.doubts;
        let is_excused = |(node, said): (&NodeId, &Vec<Diagnostic>)| {
            objectors.contains(node) || !said.iter().any(Diagnostic::is_error)
        };
        let is_doubtful = !suspects.is_empty() && self.has_errors() && self.diagnostics.iter().all(is_excused);
        is_doubtful.then(|| Doubts { upheld: suspects.clone(), ..Doubts::default() })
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
        let is_bold = |assumed: &&Assumption| solver.is_bold(&Constraint::at_least(&assumed.size, 1));
        let suspects = solver.assumed().iter().filter(is_related).filter(is_bold);
        let suspects: Vec<NodeId> = suspects.map(|assumed| assumed.node).collect();
        // A node's own assumption may have shaped the requirement itself.
        let refused = Record { constraint: refused, node: Some(node), kind: Kind::Requirement };
        if suspects.contains(&node) || (!suspects.is_empty() && solver.holds_unassumed(refused)) {
            doubts.suspects.extend(suspects);
            doubts.objectors.insert(node);
        }
    }
}
