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

/// What made a patch: a rule of the set by its index, or with `None` the driver's own folding.
type Maker = Option<usize>;

/// A patch, with the node at which it was found.
struct Planned {
    maker: Maker,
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
    declined: FxHashSet<(NodeId, Maker)>,
    /// What any pass has declined, so that the report counts it once.
    ever_declined: FxHashSet<(NodeId, Maker)>,
    fold_budget: FoldBudget,
    /// For each node, how many rewrites in a row led to it that took in nothing fresher. Rules that move through
    /// the graph keep this low; rules that undo each other raise it with every step.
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
        let mut staged = Vec::with_capacity(planned.len());
        for Planned { maker, root, patch } in planned.into_iter().rev() {
            let generation = self.age(maker, &patch);
            match self.check_progress(rewriter.graph, generation).and_then(|()| rewriter.stage(&patch)) {
                Ok(one) => staged.push(one),
                Err(error) if self.is_declined(&error, &patch) => {
                    if self.ever_declined.insert((root, maker)) {
                        *rewriter.report.declined.entry(patch.name).or_default() += 1;
                    }
                    self.declined.insert((root, maker));
                    next.push(root);
                }
                Err(error) => {
                    rewriter.discard(&staged)?;
                    return Err(error);
                }
            }
            self.generations.resize(rewriter.graph.node_bound(), generation);
        }
        if !staged.is_empty() {
            let committed = rewriter.commit_staged(&staged, Vec::new())?;
            staged.iter().for_each(|one| rewriter.report.add_firing(&one.rule));
            self.rewrites += staged.len();
            self.queue_neighbours(rewriter.graph, &staged, &committed, next);
        }
        Ok(())
    }

    fn is_declined(&self, error: &RewriteError, patch: &Patch) -> bool {
        match error {
            RewriteError::Restricts { .. } => true,
            // Whether inner values can be replaced too turns on what else reads them, which no pattern sees.
            RewriteError::Circular { .. } => patch.replacements.len() > 1 && patch.matched.len() > 1,
            RewriteError::InvalidReplacement { .. } | RewriteError::ChangesType { .. } => self.set.declines_faults,
            _ => false,
        }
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
            } else if let Some((maker, patch)) = self.first_patch(node, shapes, rules)? {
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
                planned.push(Planned { maker, root: node.id(), patch });
            }
        }
        Ok(planned)
    }

    fn first_patch(
        &mut self,
        node: Node<'_>,
        shapes: &Shapes<'_>,
        shape_rules: &dyn ShapeRule,
    ) -> Result<Option<(Maker, Patch)>, RewriteError> {
        // Nothing is known of types where no run goes, so no replacement could be checked there.
        let is_unreachable = node.results().any(|result| shapes.status(result.id()) == Status::Unreachable);
        if node.role() != Role::Operation || is_unreachable {
            return Ok(None);
        }
        if !self.declined.contains(&(node.id(), None)) {
            let known = self.set.applies(FOLD_SIZES, node).then(|| fold_sizes(node, shapes)).flatten();
            let fold = || {
                self.set
                    .applies(FOLD_CONSTANTS, node)
                    .then(|| fold_constants(node, shape_rules, &mut self.fold_budget))?
            };
            if let Some(patch) = known.or_else(fold) {
                return Ok(Some((None, patch)));
            }
        }
        let rules = &self.set.rules;
        let candidates = || (0..rules.len()).filter(|&rule| rules[rule].pattern().may_start_at(node.op())).collect();
        for &rule in self.by_root.entry(node.op().id()).or_insert_with(candidates).iter() {
            if !self.declined.contains(&(node.id(), Some(rule)))
                && let Some(patch) = rules[rule].patch(node, shapes)?
            {
                return Ok(Some((Some(rule), patch)));
            }
        }
        Ok(None)
    }

    /// Gives the generation of a patch's nodes, which the matched nodes join in case they survive.
    fn age(&mut self, maker: Maker, patch: &Patch) -> u32 {
        let freshest = patch.matched.iter().map(|node| self.generations[node.index()]).min();
        let generation = freshest.unwrap_or(0).saturating_add(1);
        for node in &patch.matched {
            self.generations[node.index()] = self.generations[node.index()].max(generation);
        }
        maker.into_iter().for_each(|rule| self.latest[rule] = self.latest[rule].max(generation));
        generation
    }

    fn check_progress(&self, graph: &Graph, generation: u32) -> Result<(), RewriteError> {
        if generation <= self.set.most_generations && graph.node_bound() <= self.most_nodes {
            return Ok(());
        }
        let halfway = self.latest.iter().max().map_or(0, |latest| latest / 2);
        let restless = self.set.rules.iter().zip(&self.latest).filter(|&(_, &latest)| latest > halfway);
        let rules: BTreeSet<String> = restless.map(|(rule, _)| rule.name().to_owned()).collect();
        Err(RewriteError::Endless { rules: rules.into_iter().collect() })
    }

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
