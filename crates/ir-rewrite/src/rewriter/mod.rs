//! Makes edits that are checked first, and keeps shapes current across them.
//!
//! A patch is [staged](crate::stage) and then committed. During a *pass* the shapes are carried over from one commit to
//! the next, which costs a visit for each new node. They are inferred afresh once, at its end, to see what the graph no
//! longer demands or shows. A commit outside any pass does that at once.

mod commit;

use std::collections::BTreeSet;
use std::fmt;

pub(crate) use commit::Committed;
use ir_core::{Diagnostic, Graph, Node, NodeId, ValueId};
use shape_infer::{InferOptions, ShapeRule, Shapes, SuspendedShapes, infer_with};
use smol_str::SmolStr;

use crate::contract::Contract;
use crate::duplicates::duplicates;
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
    /// Whether inference has started from scratch since. An incremental update never drops a constraint.
    may_demand_less: bool,
    /// The rules to name if the graph turns out to have an error.
    rules: BTreeSet<SmolStr>,
    /// The values that took the place of exact ones.
    replacements: Vec<ValueId>,
    /// The values that updates found open, after they had been exact.
    opened: Vec<ValueId>,
    /// An error that [`Rewriter::edit`] met in ending a pass, kept for the pass to return.
    error: Option<RewriteError>,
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

    /// Lends out the shapes, brought up to date. During a pass they keep what was inferred from nodes that are gone.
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

    /// The shapes without an update, which would take what the staged nodes demand as known.
    pub(crate) fn shapes_as_they_are(&mut self) -> (&Graph, &mut SuspendedShapes) {
        (self.graph, self.shapes.get_or_insert_with(|| infer_with(self.graph, self.rules, &self.options).suspend()))
    }

    /// Ends the rewriting, and gives the final shapes.
    pub fn finish(self) -> Shapes<'g> {
        let (graph, rules) = (&*self.graph, self.rules);
        self.shapes.map_or_else(|| infer_with(graph, rules, &self.options), |shapes| shapes.update(graph, rules))
    }

    /// Lends out the graph for edits by hand. Shapes follow them, but nothing checks them or keeps a constraint.
    ///
    /// Within a [pass](Self::run), it makes the commits so far final, and each later one costs what it would outside.
    pub fn edit<T>(&mut self, edit: impl FnOnce(&mut Graph) -> T) -> T {
        // Such an edit need not keep the graph's meaning, so nothing may be carried past it.
        let error = self.end_pass().err();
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
            let ended = if is_outermost { this.end_pass() } else { Ok(()) };
            outcome.and(this.pending.error.take().map_or(ended, Err).map_err(E::from))
        })
    }

    /// Checks a patch and applies it, and removes the nodes that only what it replaces needed. A failure changes nothing.
    pub fn commit(&mut self, patch: Patch) -> Result<RewriteReport, RewriteError> {
        self.single_edit(|this| {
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
        self.single_edit(|this| this.sweep()).map(|report| report.dead)
    }

    /// Removes every pure node that repeats another, and says how many there were.
    pub fn merge_duplicates(&mut self) -> Result<usize, RewriteError> {
        self.single_edit(|this| this.merge(&RuleSet::default().with_duplicates_merged())).map(|report| report.merged)
    }

    /// Removes the dead nodes.
    pub(crate) fn sweep(&mut self) -> Result<(), RewriteError> {
        self.commit_staged(&[], self.graph.nodes().map(Node::id).collect()).map(drop)
    }

    pub(crate) fn merge(&mut self, set: &RuleSet) -> Result<(), RewriteError> {
        let staged = self.read(|shapes| duplicates(shapes, set));
        self.commit_staged(&staged, Vec::new())?;
        self.report.merged += staged.len();
        Ok(())
    }

    /// Makes one edit and reports it. Outside a pass, the preconditions that it calls for are added at once.
    fn single_edit(
        &mut self,
        edit: impl FnOnce(&mut Self) -> Result<(), RewriteError>,
    ) -> Result<RewriteReport, RewriteError> {
        self.prepare()?;
        self.reporting(|this| edit(this).and_then(|()| if this.start.is_none() { this.end_pass() } else { Ok(()) }))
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

    /// Ends any pass, so that the shapes are again those of a run from scratch.
    ///
    /// What the graph no longer demands becomes preconditions. If it has an error, the whole pass is taken back.
    fn end_pass(&mut self) -> Result<(), RewriteError> {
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
            if let Some(before) = before {
                *self.graph = before;
            }
            (self.contract, self.report) = Default::default();
            return Err(RewriteError::BreaksGraph {
                rules: pending.rules.iter().map(SmolStr::to_string).collect(),
                cause,
            });
        }
        let Some(contract) = self.contract.take() else { return Ok(()) };
        let lost = self.read(|shapes| {
            let lost = if pending.may_demand_less { contract.lost_in(shapes) } else { Contract::default() };
            lost.with_fixed_sizes(shapes)
        });
        self.report.preconditions.extend(lost.impose(self.graph)?);
        let candidates = BTreeSet::from_iter(pending.opened.into_iter().chain(pending.replacements));
        let opened = self.read(|shapes| crate::report::opened_among(shapes, candidates));
        self.report.opened.extend(opened);
        (self.contract, self.pending) = (Some(contract), Pending { error: pending.error, ..Pending::default() });
        Ok(())
    }
}

/// Fails with the first error of the graph.
fn check(shapes: &Shapes<'_>) -> Result<(), Box<Diagnostic>> {
    let errors = if shapes.is_valid() { Vec::new() } else { shapes.diagnostics() };
    errors.into_iter().find(Diagnostic::is_error).map_or(Ok(()), |error| Err(Box::new(error)))
}

impl fmt::Debug for Rewriter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rewriter").field("graph", &self.graph).finish_non_exhaustive()
    }
}
