//! Makes edits that are checked first, and keeps shapes current across them.
//!
//! A patch is [staged](crate::stage) and then committed. During a *pass* the shapes are carried over from one commit to
//! the next, which costs a visit for each new node. They are inferred afresh once, at its end, to see what the graph no
//! longer demands or shows. A commit outside any pass does that at once.

use std::collections::BTreeSet;
use std::fmt;

use ir_core::{Diagnostic, Graph, GraphError, Node, NodeId, ValueId};
use rustc_hash::FxHashMap;
use shape_infer::{InferOptions, ShapeRule, Shapes, SuspendedShapes, infer_with};
use smol_str::SmolStr;

use crate::cleanup::{Erased, duplicates};
use crate::contract::Contract;
use crate::stage::Staged;
use crate::{Patch, Pattern, RewriteError, RewriteReport, Rule, RuleSet, any_op, any_run};

/// A graph that is being changed, with its shapes.
///
/// The graph never comes to accept inputs that it refused before: what a removed or bypassed node demanded of them
/// becomes a precondition.
pub struct Rewriter<'g> {
    pub(crate) graph: &'g mut Graph,
    pub(crate) rules: &'g dyn ShapeRule,
    options: InferOptions,
    /// `None` until they are first needed, and while they are being read.
    shapes: Option<SuspendedShapes>,
    /// The demands to keep. `None` until the graph has been checked.
    contract: Option<Contract>,
    /// Set during a pass.
    start: Option<Start>,
    /// What has been committed since the graph was last inferred in full.
    pending: Pending,
    /// What the innermost pass has done so far.
    pub(crate) report: RewriteReport,
    progress: Option<Progress<'g>>,
}

type Progress<'g> = &'g (dyn Fn(&Graph) + Sync);

/// The graph and its shapes as a pass found them.
struct Start {
    graph: Graph,
    shapes: SuspendedShapes,
}

#[derive(Clone, Default)]
struct Pending {
    is_changed: bool,
    /// Whether an update since the contract was last kept may have changed what the graph demands.
    may_demand_less: bool,
    rules: BTreeSet<SmolStr>,
    /// The values that took the place of exact ones.
    successors: Vec<ValueId>,
    /// The values that updates found open, after they had been exact.
    opened: Vec<ValueId>,
    /// Why the part of a pass before an edit by hand was taken back.
    error: Option<RewriteError>,
}

/// What a commit changed.
#[derive(Default)]
pub(crate) struct Committed {
    /// The nodes that now read another value.
    pub rewired: Vec<NodeId>,
    pub erased: Erased,
}

impl<'g> Rewriter<'g> {
    /// Starts to rewrite `graph`, whose types `rules` infer.
    pub fn new(graph: &'g mut Graph, rules: &'g dyn ShapeRule) -> Self {
        let (options, pending, report) = Default::default();
        Self { graph, rules, options, shapes: None, contract: None, start: None, pending, report, progress: None }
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

    /// Shows the graph to `progress` after each commit.
    #[must_use]
    pub fn with_progress(self, progress: &'g (dyn Fn(&Graph) + Sync)) -> Self {
        Self { progress: Some(progress), ..self }
    }

    /// The graph as it is now.
    pub fn graph(&self) -> &Graph {
        self.graph
    }

    /// Lends out the shapes, brought up to date. During a pass they keep what removed nodes had shown.
    pub fn read<T>(&mut self, read: impl FnOnce(&Shapes<'_>) -> T) -> T {
        let shapes = match self.shapes.take() {
            None => infer_with(self.graph, self.rules, &self.options),
            Some(shapes) if self.start.is_some() => shapes.carry_over(self.graph, self.rules),
            Some(shapes) => {
                let shapes = shapes.update(self.graph, self.rules);
                self.pending.may_demand_less |= shapes.changes().were_inferred_afresh;
                self.pending.opened.extend(&shapes.changes().opened);
                shapes
            }
        };
        let answer = read(&shapes);
        self.shapes = Some(shapes.suspend());
        answer
    }

    /// Brings the shapes up to date with the graph.
    pub(crate) fn refresh(&mut self) {
        self.read(|_| ());
    }

    /// The shapes without the staged nodes, which no update must see before they are committed.
    pub(crate) fn shapes_as_they_are(&mut self) -> (&Graph, &mut SuspendedShapes) {
        (self.graph, self.shapes.get_or_insert_with(|| infer_with(self.graph, self.rules, &self.options).suspend()))
    }

    /// Ends the rewriting, and gives the final shapes.
    pub fn finish(self) -> Shapes<'g> {
        let (graph, rules) = (&*self.graph, self.rules);
        self.shapes.map_or_else(|| infer_with(graph, rules, &self.options), |shapes| shapes.update(graph, rules))
    }

    /// Lends out the graph for edits by hand. Shapes follow them, but nothing checks them or keeps a constraint.
    pub fn edit<T>(&mut self, edit: impl FnOnce(&mut Graph) -> T) -> T {
        // Such an edit need not keep the graph's meaning, so nothing may be carried past it.
        let error = self.settle().err();
        self.pending.error = self.pending.error.take().or(error);
        self.contract = None;
        edit(self.graph)
    }

    /// Runs a pass, which is any function over the rewriter, and reports all that it did.
    ///
    /// Its commits each cost about as much as their own nodes, whatever they remove. If it fails, those that it made
    /// before stay, unless together they have left the graph with an error. Then it is as the pass found it.
    pub fn run<E: From<RewriteError>>(
        &mut self,
        pass: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<RewriteReport, E> {
        self.prepare()?;
        let is_outermost = self.start.is_none();
        if is_outermost {
            let shapes = self.read(|shapes| shapes.clone().suspend());
            self.start = Some(Start { graph: self.graph.clone(), shapes });
        }
        self.reporting(|this| {
            let outcome = pass(this);
            let settled = if is_outermost { this.settle() } else { Ok(()) };
            outcome.and(this.pending.error.take().map_or(settled, Err).map_err(E::from))
        })
    }

    /// Checks a patch and applies it, and removes the nodes that only what it replaces needed. A failure changes nothing.
    pub fn commit(&mut self, patch: Patch) -> Result<RewriteReport, RewriteError> {
        self.alone(|this| {
            this.refresh();
            let staged = this.stage(&patch)?;
            this.commit_staged(&[staged], Vec::new())?;
            this.report.add_firing(&patch.name);
            Ok(())
        })
    }

    /// Replaces one node by a template, as [`commit`](Self::commit) would.
    pub fn replace(&mut self, node: NodeId, template: Pattern) -> Result<(), RewriteError> {
        self.prepare()?;
        let rule = Rule::matching("replace", any_op("node", [any_run()])).to(template)?;
        let patch = self.read(|shapes| rule.patch_or_cause(shapes.graph().node(node)?, shapes))?;
        self.commit(patch).map(drop)
    }

    /// Removes every pure node that no output or impure node needs, and says how many there were.
    pub fn remove_dead_nodes(&mut self) -> Result<usize, RewriteError> {
        self.alone(|this| this.sweep()).map(|report| report.dead)
    }

    /// Removes every pure node that repeats another, and says how many there were.
    pub fn merge_duplicates(&mut self) -> Result<usize, RewriteError> {
        self.alone(|this| this.merge(&RuleSet::default().with_duplicates_merged())).map(|report| report.merged)
    }

    pub(crate) fn sweep(&mut self) -> Result<(), RewriteError> {
        self.commit_staged(&[], self.graph.nodes().map(Node::id).collect()).map(drop)
    }

    pub(crate) fn merge(&mut self, set: &RuleSet) -> Result<(), RewriteError> {
        let staged = self.read(|shapes| duplicates(shapes, set));
        self.commit_staged(&staged, Vec::new())?;
        self.report.merged += staged.len();
        Ok(())
    }

    /// Does one edit. Outside a pass, the graph is brought in order at once.
    fn alone(
        &mut self,
        edit: impl FnOnce(&mut Self) -> Result<(), RewriteError>,
    ) -> Result<RewriteReport, RewriteError> {
        self.prepare()?;
        self.reporting(|this| edit(this).and_then(|()| if this.start.is_none() { this.settle() } else { Ok(()) }))
    }

    /// Does all of `work` or, if it fails, none. A pass around it goes on as if it had not been tried.
    pub(crate) fn atomically<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, RewriteError>,
    ) -> Result<T, RewriteError> {
        self.prepare()?;
        let (graph, pending, report) = (self.graph.clone(), self.pending.clone(), self.report.clone());
        work(self).inspect_err(|_| {
            *self.graph = graph;
            // This comes first, since it notes in `pending` how the shapes differ from those of the undone graph.
            self.refresh();
            (self.pending, self.report) = (pending, report);
        })
    }

    /// Gives the report of `work` alone, which the pass around it also gets.
    fn reporting<E>(&mut self, work: impl FnOnce(&mut Self) -> Result<(), E>) -> Result<RewriteReport, E> {
        let outer = std::mem::take(&mut self.report);
        let outcome = work(self);
        let own = std::mem::replace(&mut self.report, outer);
        self.report.extend(&own);
        outcome.map(|()| own)
    }

    /// Refuses a graph with errors, and notes what it demands.
    fn prepare(&mut self) -> Result<(), RewriteError> {
        if self.contract.is_none() {
            let noted = self.read(|shapes| check(shapes).map(|()| Contract::of(shapes)));
            self.contract = Some(noted.map_err(|cause| RewriteError::InvalidGraph { cause })?);
            self.pending = Pending { error: self.pending.error.take(), ..Pending::default() };
        }
        Ok(())
    }

    pub(crate) fn discard(&mut self, staged: &[Staged]) -> Result<(), GraphError> {
        staged.iter().rev().try_for_each(|staged| staged.discard(self.graph))
    }

    /// Puts every staged patch in its place, or none. Then removes what is dead, `suspects` included.
    pub(crate) fn commit_staged(
        &mut self,
        staged: &[Staged],
        mut suspects: Vec<NodeId>,
    ) -> Result<Committed, RewriteError> {
        let successors = match final_successors(staged) {
            Ok(successors) => successors,
            Err(closing) => {
                let (rule, node) = (closing.rule.to_string(), closing.subject(self.graph));
                self.discard(staged)?;
                return Err(RewriteError::Circular { rule, node });
            }
        };
        let (_, shapes) = self.shapes_as_they_are();
        let were_exact =
            Vec::from_iter(successors.iter().filter(|&&(old, _)| shapes.was_exact(old)).map(|&(_, new)| new));
        let mut rewired = Vec::new();
        for &(old, new) in &successors {
            let first = rewired.len();
            rewired.extend(self.graph.value(old)?.uses().map(|used| (used.node().id(), used.position(), old)));
            rewired[first..].iter().try_for_each(|&(node, operand, _)| self.graph.set_operand(node, operand, new))?;
        }
        if let Err(cause) = self.read(check) {
            rewired.iter().try_for_each(|&(node, operand, old)| self.graph.set_operand(node, operand, old))?;
            self.discard(staged)?;
            self.shapes = self.shapes.take().map(|shapes| shapes.update(self.graph, self.rules).suspend());
            let rules: BTreeSet<String> = staged.iter().map(|staged| staged.rule.to_string()).collect();
            return Err(RewriteError::BreaksGraph { rules: rules.into_iter().collect(), cause });
        }
        for (old, new) in successors {
            if let (Some(name), None) = (self.graph.value(old)?.name().map(SmolStr::new), self.graph.value(new)?.name())
            {
                self.graph.set_name(new, &name)?;
            }
        }
        let removed: Vec<NodeId> = staged.iter().flat_map(|staged| &staged.removed).copied().collect();
        suspects.extend(staged.iter().flat_map(|staged| &staged.added));
        let replaced = staged.iter().flat_map(|staged| &staged.pairs);
        suspects.extend(replaced.filter_map(|&(old, _)| Some(self.graph.value(old).ok()?.producer()?.id())));
        let erased = Erased::erase(self.graph, removed, suspects)?;
        self.report.dead += erased.dead;
        self.pending.is_changed |= !staged.is_empty() || erased.dead > 0;
        self.pending.successors.extend(were_exact);
        self.pending.rules.extend(staged.iter().map(|staged| staged.rule.clone()));
        self.progress.inspect(|progress| progress(self.graph));
        Ok(Committed { rewired: rewired.into_iter().map(|(node, ..)| node).collect(), erased })
    }

    /// Ends any pass. The shapes are again those of a run from scratch, and the report has what that run lacks.
    fn settle(&mut self) -> Result<(), RewriteError> {
        let before = self.start.take().map(|Start { graph, shapes }| {
            self.shapes = Some(shapes);
            graph
        });
        if !self.pending.is_changed {
            return Ok(());
        }
        let checked = self.read(check);
        let pending = std::mem::take(&mut self.pending);
        if let Err(cause) = checked {
            before.into_iter().for_each(|before| *self.graph = before);
            (self.contract, self.report) = Default::default();
            return Err(RewriteError::BreaksGraph {
                rules: pending.rules.iter().map(SmolStr::to_string).collect(),
                cause,
            });
        }
        let Some(contract) = self.contract.take() else { return Ok(()) };
        let lost = self.read(|shapes| {
            if pending.may_demand_less { contract.lost_in(shapes) } else { Contract::default() }
                .with_fixed_sizes(shapes)
        });
        self.report.preconditions.extend(lost.impose(self.graph)?);
        let candidates = BTreeSet::from_iter(pending.opened.into_iter().chain(pending.successors));
        let opened = self.read(|shapes| crate::report::opened_among(shapes, candidates));
        self.report.opened.extend(opened);
        (self.contract, self.pending) = (Some(contract), Pending { error: pending.error, ..Pending::default() });
        Ok(())
    }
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
