//! Catches up with edits that keep the graph's meaning, without taking anything back.
//!
//! If each replacement equals the value that it replaces, every fact and constraint found so far is still true of the
//! runs that the graph had, even after the node that demanded it is gone. So the solver stays as it is. Only new nodes
//! are visited, and the users of a value of which more is now known.

use std::collections::VecDeque;

use ir_core::internal::Edit;
use ir_core::{Dim, Graph, Node, RegionId, Value, ValueId};
use rustc_hash::FxHashMap;

use super::update::in_dependency_order;
use super::{Dispatch, Engine, Progress, State};
use crate::{Contents, Fact, ShapeRule};

impl State {
    /// Gives `None` for an edit that reaches too far, as one in a function does.
    pub(crate) fn carry_over(&mut self, graph: &Graph, rules: &dyn ShapeRule) -> Option<()> {
        let revision = std::mem::replace(&mut self.history.revision, graph.revision());
        let (edits, new_nodes) = graph.changes_since(&revision)?;
        let mut stale: Vec<Node<'_>> = new_nodes.collect();
        let mut replaced: FxHashMap<ValueId, Vec<ValueId>> = FxHashMap::default();
        self.reopen(graph);
        self.history.is_carried_over = true;
        let dispatch = Dispatch::new(graph, rules);
        let mut engine = Engine { graph, rules: &dispatch, state: self };
        engine.renew_budget();
        engine.state.history.levels.restore(graph, &stale, edits)?;
        for &edit in edits {
            match edit {
                Edit::Global => return None,
                Edit::Changed(node) | Edit::Erased { owner: Some(node), .. } => stale.extend(graph.node(node)),
                Edit::Erased { .. } => {}
                Edit::Rewired { node, old, new } => {
                    let Ok(user) = graph.node(node) else { continue };
                    // What was known inside a region may hold only there.
                    match old.zip(new).filter(|_| user.region().id() == RegionId::MAIN) {
                        Some((old, new)) => replaced.entry(new).or_default().push(old),
                        None => stale.push(user),
                    }
                }
            }
        }
        let stale: Option<Vec<Node<'_>>> = stale.into_iter().map(|node| graph.main().enclosing(node)).collect();
        engine.visit_replacements(stale?, replaced);
        Some(())
    }
}

impl<'a> Engine<'a> {
    /// `replaced` has, for each value, those whose place it has taken.
    fn visit_replacements(&mut self, stale: Vec<Node<'a>>, mut replaced: FxHashMap<ValueId, Vec<ValueId>>) {
        let (start, mut queue) = (self.mark(), VecDeque::new());
        let stale = in_dependency_order(stale);
        let is_old = |value: &Value<'_>| {
            value.producer().is_none_or(|node| self.state.findings.progress[node.id()] != Progress::Unvisited)
        };
        let mut old_values: Vec<Value<'a>> =
            replaced.keys().filter_map(|&id| self.graph.value(id).ok()).filter(is_old).collect();
        old_values.sort_by_key(|value| value.id());
        for value in old_values {
            self.inherit(value, &replaced.remove(&value.id()).unwrap_or_default(), &mut queue);
        }
        for node in stale {
            let before: Vec<Fact> = node.results().map(|result| self.fact(result).clone()).collect();
            self.visit_and_wake(node, &mut queue);
            for (result, before) in node.results().zip(before) {
                let slot = self.state.facts.untracked(result.id());
                slot.fact = sharper(&before, &slot.fact);
                self.inherit(result, &replaced.remove(&result.id()).unwrap_or_default(), &mut queue);
            }
        }
        self.drain(self.graph.main(), start, queue);
    }

    /// Gives a value what was known of those that it replaces, and wakes its users if it says more than they did.
    fn inherit(&mut self, value: Value<'a>, replaced: &[ValueId], queue: &mut VecDeque<ir_core::NodeId>) {
        let State { facts, findings, .. } = &mut *self.state;
        let fact = replaced.iter().fold(facts[value.id()].fact.clone(), |fact, old| sharper(&facts[*old].fact, &fact));
        if replaced.iter().any(|old| facts[*old].fact != fact) {
            for user in value.uses().filter_map(|used| self.graph.main().enclosing(used.node())) {
                queue.extend(findings.wake(user.id()).then(|| user.id()));
            }
        }
        facts.untracked(value.id()).fact = fact;
    }
}

/// The better parts of two true facts about one value. Where they are as good, `old` stays.
fn sharper(old: &Fact, new: &Fact) -> Fact {
    let vagueness = |size: &Dim| (size.is_unknown(), size.has_fresh_symbol(), size.is_symbolic());
    let sizes = |old: &[Dim], new: &[Dim]| -> Vec<Dim> {
        old.iter().zip(new).map(|(old, new)| if vagueness(new) < vagueness(old) { new } else { old }.clone()).collect()
    };
    let ty = match (old.ty.dims(), new.ty.dims()) {
        _ if old.ty == new.ty => old.ty.clone(),
        (Some(before), Some(now)) if before.len() == now.len() => {
            if new.ty.dtype().is_some() { &new.ty } else { &old.ty }.with_dims(sizes(before, now))
        }
        (Some(_), None) => old.ty.clone(),
        _ if old.ty.is_exact() || new.ty == ir_core::Type::Unknown => old.ty.clone(),
        _ => new.ty.clone(),
    };
    let contents = match (&old.contents, &new.contents) {
        (Some(Contents::Ints(before)), Some(Contents::Ints(now))) if before.len() == now.len() => {
            Some(Contents::ints(sizes(before, now)))
        }
        (before @ Some(Contents::Ints(_)), _) | (before, None) => before.clone(),
        (_, now) => now.clone(),
    };
    Fact { ty, contents }
}
