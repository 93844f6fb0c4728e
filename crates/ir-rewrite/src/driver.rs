//! Applies rules until none matches.
//!
//! The driver works in rounds. A round matches every node on the worklist under the same shapes, commits the
//! replacements that do not overlap, and queues their neighbours. A guard may look anywhere, so an empty worklist
//! is confirmed by one more look at every node.

use std::collections::BTreeSet;

use ir_core::{Graph, Node, NodeId, OpId, Role, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use shape_infer::{FoldBudget, ShapeRule, Shapes, Status};

use crate::folding::{FOLD_CONSTANTS, FOLD_SIZES, fold_constants, fold_sizes};
use crate::rewriter::Committed;
use crate::stage::Staged;
use crate::{Patch, RewriteError, RewriteReport, Rewriter, RuleSet};

/// The most nodes that are matched before their patches are committed, which bounds the memory that those take.
const NODES_A_COMMIT: usize = 512;

/// The [node bound](Graph::node_bound) past which rules that were started on `graph` count as endless.
pub(crate) fn growth_limit(graph: &Graph) -> usize {
    const NEW_NODES: usize = 100_000;
    const NEW_NODES_A_NODE: usize = 32;
    graph.node_bound() + NEW_NODES + NEW_NODES_A_NODE * graph.node_count()
}

impl Rewriter<'_> {
    /// Applies `rules` in every region and function until none matches, and removes dead nodes.
    ///
    /// Later nodes are matched first, so a pattern wins over one that fits inside it. A replacement that might fit
    /// fewer inputs than the original is passed over, and one that is wrong for all of them is an error.
    pub fn apply(&mut self, rules: &RuleSet) -> Result<RewriteReport, RewriteError> {
        let (mut driver, mut report) = (Driver::new(rules, self.graph), RewriteReport::default());
        loop {
            // Inferring afresh, as a pass does at its end, may show more than was carried through it.
            let pass = self.run(|rewriter| driver.run(rewriter))?;
            report.extend(&pass);
            if pass.is_unchanged() {
                return Ok(report);
            }
        }
    }
}

/// What made a patch.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    /// The driver's own folding.
    Folding,
    /// The rule at this index of the set.
    Rule(usize),
}

/// A patch, with the node at which it was found.
struct Planned {
    source: Source,
    root: NodeId,
    patch: Patch,
}

struct Driver<'r> {
    set: &'r RuleSet,
    /// The rules that can start at each operation met so far.
    by_root: FxHashMap<OpId, Vec<usize>>,
    /// How many levels of users an edit can make match.
    reach: usize,
    /// What this pass has declined. The next one has fresh shapes, under which it may be accepted.
    declined: FxHashSet<(NodeId, Source)>,
    /// What any pass has declined, so that the report counts it once.
    ever_declined: FxHashSet<(NodeId, Source)>,
    fold_budget: FoldBudget,
    /// For each node, 0 if the graph had it, and otherwise one more than the earliest generation that its rule matched.
    /// Rules that move through the graph keep meeting old nodes; rules that undo each other raise it with every step.
    generations: Vec<u32>,
    /// For each rule, the latest generation that it made.
    latest: Vec<u32>,
    most_nodes: usize,
    rewrites: usize,
}

impl<'r> Driver<'r> {
    fn new(set: &'r RuleSet, graph: &Graph) -> Self {
        Self {
            set,
            by_root: FxHashMap::default(),
            reach: set.rules.iter().map(|rule| rule.pattern().depth()).max().unwrap_or(0),
            declined: FxHashSet::default(),
            ever_declined: FxHashSet::default(),
            fold_budget: set.fold_budget.clone(),
            generations: vec![0; graph.node_bound()],
            latest: vec![0; set.rules.len()],
            most_nodes: growth_limit(graph),
            rewrites: 0,
        }
    }

    fn run(&mut self, rewriter: &mut Rewriter<'_>) -> Result<(), RewriteError> {
        self.declined.clear();
        rewriter.sweep()?;
        loop {
            if self.set.merges() {
                rewriter.merge(self.set)?;
            }
            let before = self.rewrites;
            let mut worklist: Vec<NodeId> = rewriter.graph.nodes().map(Node::id).collect();
            while !worklist.is_empty() {
                worklist.sort_unstable_by(|a, b| b.cmp(a));
                worklist.dedup();
                let mut next = Vec::new();
                worklist.chunks(NODES_A_COMMIT).try_for_each(|nodes| self.round(rewriter, nodes, &mut next))?;
                worklist = next;
            }
            if self.rewrites == before {
                return Ok(());
            }
        }
    }

    /// Rewrites what it can of `nodes`, and adds to `next` what should be looked at again.
    fn round(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        nodes: &[NodeId],
        next: &mut Vec<NodeId>,
    ) -> Result<(), RewriteError> {
        let rules = rewriter.rules;
        let planned = rewriter.read(|shapes| self.plan(shapes, rules, nodes, next))?;
        let (mut staged, mut accepted) = (Vec::with_capacity(planned.len()), Vec::with_capacity(planned.len()));
        for plan in planned.into_iter().rev() {
            let generation = self.next_generation(plan.source, &plan.patch);
            match self.check_progress(rewriter.graph, generation).and_then(|()| rewriter.stage(&plan.patch)) {
                Ok(one) => {
                    staged.push(one);
                    accepted.push(plan);
                }
                Err(error) if self.is_declined(rewriter, &error, &plan.patch) => self.decline(rewriter, plan, next),
                Err(error) => {
                    rewriter.discard(&staged)?;
                    return Err(error);
                }
            }
            self.generations.resize(rewriter.graph.node_bound(), generation);
        }
        if staged.is_empty() {
            return Ok(());
        }
        match rewriter.commit_staged(&staged, Vec::new()) {
            Ok(committed) => {
                staged.iter().for_each(|one| rewriter.report.add_firing(&one.rule));
                self.rewrites += staged.len();
                self.queue_neighbours(rewriter.graph, &staged, &committed, next);
            }
            // Patches that are each right can make a cycle together, so the halves are tried one after the other.
            Err(error) if error.is_refused_commit() && accepted.len() > 1 => {
                let roots: Vec<NodeId> = accepted.into_iter().rev().map(|plan| plan.root).collect();
                roots.chunks(roots.len().div_ceil(2)).try_for_each(|half| self.round(rewriter, half, next))?;
            }
            Err(error) => match accepted.pop() {
                Some(only) if self.is_declined(rewriter, &error, &only.patch) => self.decline(rewriter, only, next),
                _ => return Err(error),
            },
        }
        Ok(())
    }

    /// Whether the patch is merely passed over for this error.
    fn is_declined(&self, rewriter: &mut Rewriter<'_>, error: &RewriteError, patch: &Patch) -> bool {
        // Whether inner values can be replaced too turns on what else reads them, which no pattern sees.
        let replaces_inner_values = patch.replacements.len() > 1 && patch.matched.len() > 1;
        match error {
            RewriteError::Restricts { .. } => true,
            RewriteError::Circular { .. } => replaces_inner_values || self.set.declines_faults,
            RewriteError::BreaksGraph { .. } => self.set.declines_faults && rewriter.closes_a_cycle(patch),
            RewriteError::InvalidReplacement { .. } | RewriteError::ChangesType { .. } => self.set.declines_faults,
            _ => false,
        }
    }

    /// Notes that a patch was passed over, and queues its root for the other rules.
    fn decline(&mut self, rewriter: &mut Rewriter<'_>, plan: Planned, next: &mut Vec<NodeId>) {
        let Planned { source, root, patch } = plan;
        if self.ever_declined.insert((root, source)) {
            *rewriter.report.declined.entry(patch.name).or_default() += 1;
        }
        self.declined.insert((root, source));
        next.push(root);
    }

    /// Makes a patch for each node that has one, and defers those that overlap an earlier one.
    fn plan(
        &mut self,
        shapes: &Shapes<'_>,
        rules: &dyn ShapeRule,
        nodes: &[NodeId],
        deferred: &mut Vec<NodeId>,
    ) -> Result<Vec<Planned>, RewriteError> {
        let (mut planned, mut replaced, mut matched) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
        for node in nodes.iter().filter_map(|&id| shapes.graph().node(id).ok()) {
            // What is inside a node that is being replaced goes with it, or has been copied as it is.
            let is_inside =
                || node.region().ancestors().filter_map(|it| it.owner()).any(|it| replaced.contains(&it.id()));
            if matched.contains(&node.id()) || is_inside() {
                deferred.push(node.id());
            } else if let Some((source, patch)) = self.first_patch(node, shapes, rules)? {
                let targets = patch.targets(shapes.graph())?;
                let inner = targets.iter().flat_map(|target| target.descendants()).map(Node::id);
                if patch.matched.iter().copied().chain(inner).any(|it| replaced.contains(&it))
                    || targets.iter().any(|it| matched.contains(&it.id()))
                {
                    deferred.push(node.id());
                    continue;
                }
                replaced.extend(targets.iter().map(|target| target.id()));
                matched.extend(patch.matched.iter().copied().chain(targets.iter().map(|target| target.id())));
                planned.push(Planned { source, root: node.id(), patch });
            }
        }
        Ok(planned)
    }

    fn first_patch(
        &mut self,
        node: Node<'_>,
        shapes: &Shapes<'_>,
        shape_rules: &dyn ShapeRule,
    ) -> Result<Option<(Source, Patch)>, RewriteError> {
        // Nothing is known of types where no run goes, so no replacement could be checked there.
        let is_unreachable = node.results().any(|result| shapes.status(result.id()) == Status::Unreachable);
        if node.role() != Role::Operation || is_unreachable {
            return Ok(None);
        }
        if !self.declined.contains(&(node.id(), Source::Folding)) {
            let known = self.set.applies(FOLD_SIZES, node).then(|| fold_sizes(node, shapes)).flatten();
            let fold = || {
                self.set
                    .applies(FOLD_CONSTANTS, node)
                    .then(|| fold_constants(node, shape_rules, &mut self.fold_budget))?
            };
            if let Some(patch) = known.or_else(fold) {
                return Ok(Some((Source::Folding, patch)));
            }
        }
        let rules = &self.set.rules;
        let candidates = || (0..rules.len()).filter(|&rule| rules[rule].pattern().may_start_at(node.op())).collect();
        for &rule in self.by_root.entry(node.op().id()).or_insert_with(candidates).iter() {
            if !self.declined.contains(&(node.id(), Source::Rule(rule)))
                && let Some(patch) = rules[rule].patch(node, shapes)?
            {
                return Ok(Some((Source::Rule(rule), patch)));
            }
        }
        Ok(None)
    }

    /// Gives the generation of a patch's nodes. The matched nodes get it too, or one that survives would hide a loop.
    fn next_generation(&mut self, source: Source, patch: &Patch) -> u32 {
        let earliest = patch.matched.iter().map(|node| self.generations[node.index()]).min();
        let generation = earliest.unwrap_or(0).saturating_add(1);
        for node in &patch.matched {
            self.generations[node.index()] = self.generations[node.index()].max(generation);
        }
        if let Source::Rule(rule) = source {
            self.latest[rule] = self.latest[rule].max(generation);
        }
        generation
    }

    fn check_progress(&self, graph: &Graph, generation: u32) -> Result<(), RewriteError> {
        if generation <= self.set.most_generations() && graph.node_bound() <= self.most_nodes {
            return Ok(());
        }
        // The rules in the loop are those that still fired in its later half.
        let halfway = self.latest.iter().max().map_or(0, |latest| latest / 2);
        let looping = self.set.rules.iter().zip(&self.latest).filter(|&(_, &latest)| latest > halfway);
        let rules: BTreeSet<String> = looping.map(|(rule, _)| rule.name().to_owned()).collect();
        Err(RewriteError::Endless { rules: rules.into_iter().collect() })
    }

    /// Queues the nodes that may match now: the changed ones, those that became a value's only user, and their users.
    fn queue_neighbours(&self, graph: &Graph, staged: &[Staged], committed: &Committed, next: &mut Vec<NodeId>) {
        let released = committed.erased.released.iter().filter_map(|&value| graph.value(value).ok());
        let sole_users = released.filter(|value| value.uses().nth(1).is_none()).flat_map(Value::uses);
        let changed = staged.iter().flat_map(|one| &one.added).chain(&committed.rewired).copied();
        let mut level: Vec<NodeId> = changed.chain(sole_users.map(|used| used.node().id())).collect();
        for _ in 1..self.reach {
            level.sort_unstable();
            level.dedup();
            let results = level.iter().filter_map(|&id| graph.node(id).ok()).flat_map(Node::results);
            let users = results.flat_map(Value::uses).map(|used| used.node().id()).collect();
            next.append(&mut level);
            level = users;
        }
        next.append(&mut level);
    }
}
