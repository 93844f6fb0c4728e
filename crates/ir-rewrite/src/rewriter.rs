//! Makes edits that are checked first, and keeps shapes current across them.
//!
//! A replacement is *staged*: built beside the node that it would replace, and tried against the shapes with nothing
//! reading it. Any number of staged ones are then committed together, since catching up with an edit that touches a
//! constraint costs a whole run of inference, and one run serves them all.

use std::collections::BTreeSet;
use std::fmt;

use ir_core::{Constraint, Diagnostic, Graph, GraphError, Node, NodeId, Value, ValueId};
use rustc_hash::FxHashMap;
use shape_infer::{InferOptions, Objection, ShapeRule, Shapes, SuspendedShapes, infer_with};
use smol_str::SmolStr;

use crate::cleanup::{Erased, duplicates};
use crate::contract::Contract;
use crate::draft::Draft;
use crate::{Pattern, RewriteError, Rule, any_op, any_run};

/// A graph that is being changed, with its shapes.
///
/// The graph never comes to accept inputs that it refused before: what a removed or bypassed node demanded of them
/// becomes a precondition.
pub struct Rewriter<'g> {
    pub(crate) graph: &'g mut Graph,
    rules: &'g dyn ShapeRule,
    options: InferOptions,
    /// `None` until they are first needed, and while they are being read.
    shapes: Option<SuspendedShapes>,
    /// The demands to keep, and the count of full runs when they were last known to be kept. An update that is no
    /// full run cannot change them.
    contract: Option<(Contract, usize)>,
}

/// A replacement that is in the graph and has passed its checks, but that nothing reads yet.
pub(crate) struct Staged {
    pub rule: SmolStr,
    pub root: NodeId,
    pub added: Vec<NodeId>,
    /// Each result of the root, with the value to take its place.
    pairs: Vec<(ValueId, ValueId)>,
}

/// What a commit changed.
pub(crate) struct Committed {
    /// The nodes that now read another value.
    pub rewired: Vec<NodeId>,
    pub erased: Erased,
    pub preconditions: Vec<Constraint>,
}

impl<'g> Rewriter<'g> {
    /// Starts to rewrite `graph`, whose types `rules` infer.
    pub fn new(graph: &'g mut Graph, rules: &'g dyn ShapeRule) -> Self {
        Self { graph, rules, options: InferOptions::default(), shapes: None, contract: None }
    }

    /// Infers with these options. A size that they fix becomes a precondition once the graph changes.
    #[must_use]
    pub fn with_options(self, options: InferOptions) -> Self {
        Self { options, shapes: None, contract: None, ..self }
    }

    /// Goes on from shapes that were inferred for this graph under the same rules, to save inferring them again.
    ///
    /// They keep the options that they were inferred with. A later [`with_options`](Self::with_options) drops them.
    #[must_use]
    pub fn with_shapes(self, shapes: SuspendedShapes) -> Self {
        Self { shapes: Some(shapes), contract: None, ..self }
    }

    /// The graph as it is now.
    pub fn graph(&self) -> &Graph {
        self.graph
    }

    /// Lends out the shapes, brought up to date.
    pub fn read<T>(&mut self, read: impl FnOnce(&Shapes<'_>) -> T) -> T {
        let shapes = current(self.shapes.take(), self.graph, self.rules, &self.options);
        let answer = read(&shapes);
        self.shapes = Some(shapes.suspend());
        answer
    }

    /// Ends the rewriting, and gives the final shapes.
    pub fn finish(self) -> Shapes<'g> {
        current(self.shapes, self.graph, self.rules, &self.options)
    }

    /// Lends out the graph for edits by hand. Shapes follow them, but nothing checks them or keeps a constraint.
    pub fn edit<T>(&mut self, edit: impl FnOnce(&mut Graph) -> T) -> T {
        self.contract = None;
        edit(self.graph)
    }

    /// Replaces one node by a template, and removes the nodes that only it needed. A failure changes nothing.
    pub fn replace(&mut self, node: NodeId, template: Pattern) -> Result<(), RewriteError> {
        self.prepare()?;
        let rule = Rule::matching("replace", any_op("node", [any_run()])).to(template)?;
        let draft = self.read(|shapes| Ok::<_, RewriteError>(rule.draft(shapes.graph().node(node)?, shapes)?))?;
        let staged = self.stage(draft.ok_or(GraphError::Structural)?)?;
        self.commit(&[staged], Vec::new()).map(drop)
    }

    /// Removes every pure node that no output or impure node needs, and says how many there were.
    pub fn remove_dead_nodes(&mut self) -> Result<usize, RewriteError> {
        self.sweep().map(|committed| committed.erased.dead)
    }

    /// Removes every pure node that repeats another, and says how many there were.
    pub fn merge_duplicates(&mut self) -> Result<usize, RewriteError> {
        self.merge().map(|(merged, _)| merged)
    }

    pub(crate) fn sweep(&mut self) -> Result<Committed, RewriteError> {
        self.prepare()?;
        self.commit(&[], self.graph.nodes().map(Node::id).collect())
    }

    pub(crate) fn merge(&mut self) -> Result<(usize, Committed), RewriteError> {
        self.prepare()?;
        // A node that its users gave a type, such as an empty list, is not interchangeable with its like.
        let staged = self.read(|shapes| {
            let stage = |(node, first): (Node<'_>, Node<'_>)| {
                let pairs: Vec<_> = node.results().map(Value::id).zip(first.results().map(Value::id)).collect();
                let agree = pairs.iter().all(|&(a, b)| !shapes.contradicts(shapes.type_of(a), shapes.type_of(b)));
                agree.then(|| Staged { rule: "merge-duplicates".into(), root: node.id(), added: Vec::new(), pairs })
            };
            duplicates(shapes.graph()).into_iter().filter_map(stage).collect::<Vec<_>>()
        });
        Ok((staged.len(), self.commit(&staged, Vec::new())?))
    }

    /// Refuses a graph with errors, and notes what it demands.
    fn prepare(&mut self) -> Result<(), RewriteError> {
        if self.contract.is_none() {
            let noted = |shapes: &Shapes<'_>| check(shapes).map(|()| (Contract::of(shapes), shapes.full_runs()));
            self.contract = Some(self.read(noted).map_err(|cause| RewriteError::InvalidGraph { cause })?);
        }
        Ok(())
    }

    /// Builds a draft and checks it, against shapes that were current when it was drafted. A failure leaves nothing.
    pub(crate) fn stage(&mut self, mut draft: Draft) -> Result<Staged, RewriteError> {
        let mut added = Vec::new();
        match self.build_and_try(&mut draft, &mut added) {
            Ok(pairs) => Ok(Staged { rule: draft.rule, root: draft.root, added, pairs }),
            Err(error) => {
                added.iter().rev().try_for_each(|&node| self.graph.erase(node))?;
                Err(error)
            }
        }
    }

    fn build_and_try(
        &mut self,
        draft: &mut Draft,
        added: &mut Vec<NodeId>,
    ) -> Result<Vec<(ValueId, ValueId)>, RewriteError> {
        let old: Vec<ValueId> = self.graph.node(draft.root)?.results().map(Value::id).collect();
        let is_circular = draft.reads(|value| old.binary_search(&value).is_ok());
        let new = draft.build(self.graph, added)?;
        let root = self.graph.node(draft.root)?;
        let (rule, node) = (|| draft.rule.to_string(), || root.to_string());
        if is_circular {
            return Err(RewriteError::Circular { rule: rule(), node: node() });
        }
        if old.len() != new.len() {
            return Err(RewriteError::ResultCount {
                rule: rule(),
                node: node(),
                expected: old.len(),
                found: new.len(),
            });
        }
        let pairs: Vec<_> = old.into_iter().zip(new).collect();
        let shapes = self.shapes.get_or_insert_with(|| infer_with(self.graph, self.rules, &self.options).suspend());
        match shapes.try_out(self.graph, self.rules, &draft.matched, added, &pairs) {
            Ok(()) => Ok(pairs),
            Err(Objection::Invalid(cause)) => {
                Err(RewriteError::InvalidReplacement { rule: rule(), node: node(), cause })
            }
            Err(Objection::Differs(old, new)) => {
                Err(RewriteError::ChangesType { rule: rule(), node: node(), old, new })
            }
            Err(Objection::Restricts) => Err(RewriteError::Restricts { rule: rule(), node: node() }),
        }
    }

    /// Takes staged replacements out of the graph again.
    pub(crate) fn discard(&mut self, staged: &[Staged]) -> Result<(), GraphError> {
        staged.iter().flat_map(|staged| &staged.added).rev().try_for_each(|&node| self.graph.erase(node))
    }

    /// Puts every staged replacement in its root's place, or none. Then removes what is dead, `suspects` included.
    pub(crate) fn commit(&mut self, staged: &[Staged], mut suspects: Vec<NodeId>) -> Result<Committed, RewriteError> {
        let successors = match final_successors(staged) {
            Ok(successors) => successors,
            Err(Staged { rule, root, .. }) => {
                let node = self.graph.node(*root)?.to_string();
                self.discard(staged)?;
                return Err(RewriteError::Circular { rule: rule.to_string(), node });
            }
        };
        let mut rewired = Vec::new();
        for &(old, new) in &successors {
            let first = rewired.len();
            rewired.extend(self.graph.value(old)?.uses().map(|used| (used.node().id(), used.position(), old)));
            rewired[first..].iter().try_for_each(|&(node, operand, _)| self.graph.set_operand(node, operand, new))?;
        }
        if let Err(cause) = self.read(check) {
            rewired.iter().try_for_each(|&(node, operand, old)| self.graph.set_operand(node, operand, old))?;
            self.discard(staged)?;
            let rules: BTreeSet<String> = staged.iter().map(|staged| staged.rule.to_string()).collect();
            return Err(RewriteError::BreaksGraph { rules: rules.into_iter().collect(), cause });
        }
        for (old, new) in successors {
            if let (Some(name), None) = (self.graph.value(old)?.name().map(SmolStr::new), self.graph.value(new)?.name())
            {
                self.graph.set_name(new, &name)?;
            }
        }
        let roots: Vec<NodeId> = staged.iter().map(|staged| staged.root).collect();
        suspects.extend(staged.iter().flat_map(|staged| &staged.added));
        let erased = Erased::erase(self.graph, &roots, suspects)?;
        let rewired = rewired.into_iter().map(|(node, ..)| node).collect();
        let is_changed = !staged.is_empty() || erased.dead > 0;
        Ok(Committed { rewired, erased, preconditions: if is_changed { self.keep_contract()? } else { Vec::new() } })
    }

    /// Makes preconditions of the demands that the graph has lost.
    fn keep_contract(&mut self) -> Result<Vec<Constraint>, GraphError> {
        let Some((contract, kept_at)) = self.contract.take() else { return Ok(Vec::new()) };
        let lost = self.read(|shapes| {
            let lost = if shapes.full_runs() == kept_at { Contract::default() } else { contract.lost_in(shapes) };
            lost.with_fixed_sizes(shapes)
        });
        let preconditions = lost.impose(self.graph)?;
        self.contract = Some((contract, self.read(|shapes| shapes.full_runs())));
        Ok(preconditions)
    }
}

fn current<'g>(
    shapes: Option<SuspendedShapes>,
    graph: &'g Graph,
    rules: &dyn ShapeRule,
    options: &InferOptions,
) -> Shapes<'g> {
    shapes.map_or_else(|| infer_with(graph, rules, options), |shapes| shapes.update(graph, rules))
}

fn check(shapes: &Shapes<'_>) -> Result<(), Box<Diagnostic>> {
    let errors = if shapes.is_valid() { Vec::new() } else { shapes.diagnostics() };
    errors.into_iter().find(Diagnostic::is_error).map_or(Ok(()), |error| Err(Box::new(error)))
}

/// Each replaced value with the one that stands for it in the end, as a replacement may itself be replaced.
/// If that goes round in a circle, gives the one that closes it.
fn final_successors(staged: &[Staged]) -> Result<Vec<(ValueId, ValueId)>, &Staged> {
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

impl fmt::Debug for Rewriter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rewriter").field("graph", &self.graph).finish_non_exhaustive()
    }
}
