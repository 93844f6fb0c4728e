//! Moves the uses of replaced values over to staged patches, and removes what is then dead.

use std::collections::BTreeSet;

use ir_core::{Graph, GraphError, NodeId, ValueId};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::check;
use crate::dead::Erased;
use crate::stage::Staged;
use crate::{RewriteError, Rewriter};

/// What a commit changed.
pub(crate) struct Committed {
    /// The nodes that now read another value.
    pub rewired: Vec<NodeId>,
    pub erased: Erased,
}

impl Rewriter<'_> {
    /// Takes staged patches out of the graph again.
    pub(crate) fn discard(&mut self, staged: &[Staged]) -> Result<(), GraphError> {
        staged.iter().rev().try_for_each(|staged| staged.discard(self.graph))
    }

    /// Puts every staged patch in its place, or discards them all. Then removes what is dead, among `maybe_dead` too.
    pub(crate) fn commit_staged(
        &mut self,
        staged: &[Staged],
        mut maybe_dead: Vec<NodeId>,
    ) -> Result<Committed, RewriteError> {
        let pairs = match final_replacements(staged) {
            Ok(pairs) => pairs,
            Err(closing) => {
                let (rule, node) = (closing.rule.to_string(), closing.subject(self.graph));
                self.discard(staged)?;
                return Err(RewriteError::Circular { rule, node });
            }
        };
        let (_, shapes) = self.shapes_as_they_are();
        let were_exact = Vec::from_iter(pairs.iter().filter(|&&(old, _)| shapes.was_exact(old)).map(|&(_, new)| new));
        let rewired = self.rewire(staged, &pairs)?;
        inherit_names(self.graph, &pairs)?;

        let removed: Vec<NodeId> = staged.iter().flat_map(|staged| &staged.removed).copied().collect();
        maybe_dead.extend(staged.iter().flat_map(|staged| &staged.added));
        maybe_dead.extend(pairs.iter().filter_map(|&(old, _)| Some(self.graph.value(old).ok()?.producer()?.id())));
        let erased = Erased::erase(self.graph, removed, maybe_dead)?;

        self.report.dead += erased.dead;
        self.pending.is_changed |= !staged.is_empty() || erased.dead > 0;
        self.pending.replacements.extend(were_exact);
        self.pending.rules.extend(staged.iter().map(|staged| staged.rule.clone()));
        self.progress.inspect(|progress| progress(self.graph));
        Ok(Committed { rewired, erased })
    }

    /// Makes each user of an old value read the new one, and gives those users.
    ///
    /// If the graph then has an error, they read the old values again and the patches are discarded.
    fn rewire(&mut self, staged: &[Staged], pairs: &[(ValueId, ValueId)]) -> Result<Vec<NodeId>, RewriteError> {
        let mut rewired = Vec::new();
        for &(old, new) in pairs {
            let first = rewired.len();
            rewired.extend(self.graph.value(old)?.uses().map(|used| (used.node().id(), used.position(), old)));
            rewired[first..].iter().try_for_each(|&(node, operand, _)| self.graph.set_operand(node, operand, new))?;
        }
        let Err(cause) = self.read(check) else { return Ok(rewired.into_iter().map(|(node, ..)| node).collect()) };
        rewired.iter().try_for_each(|&(node, operand, old)| self.graph.set_operand(node, operand, old))?;
        self.discard(staged)?;
        // Carrying the shapes over, as a pass does, would keep the error.
        self.shapes = self.shapes.take().map(|shapes| shapes.update(self.graph, self.rules).suspend());
        let rules: BTreeSet<String> = staged.iter().map(|staged| staged.rule.to_string()).collect();
        Err(RewriteError::BreaksGraph { rules: rules.into_iter().collect(), cause })
    }
}

/// Gives each new value that has no name the name of the old one.
fn inherit_names(graph: &mut Graph, pairs: &[(ValueId, ValueId)]) -> Result<(), GraphError> {
    for &(old, new) in pairs {
        if let (Some(name), None) = (graph.value(old)?.name().map(SmolStr::new), graph.value(new)?.name()) {
            graph.set_name(new, &name)?;
        }
    }
    Ok(())
}

/// Each replaced value with the one that stands for it in the end, as a replacement may itself be replaced.
/// If that goes round in a circle, gives the patch that closes it.
fn final_replacements(staged: &[Staged]) -> Result<Vec<(ValueId, ValueId)>, &Staged> {
    fn follow(next: &mut FxHashMap<ValueId, ValueId>, start: ValueId) -> ValueId {
        let path: Vec<ValueId> = std::iter::successors(Some(start), |value| next.get(value).copied()).collect();
        let end = path[path.len() - 1];
        next.extend(path[..path.len() - 1].iter().map(|&value| (value, end)));
        end
    }
    let mut next = FxHashMap::default();
    for one in staged {
        for &(old, new) in &one.pairs {
            let end = follow(&mut next, new);
            if end == old {
                return Err(one);
            }
            next.insert(old, end);
        }
    }
    Ok(staged.iter().flat_map(|one| &one.pairs).map(|&(old, _)| (old, follow(&mut next, old))).collect())
}
