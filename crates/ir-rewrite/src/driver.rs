//! Applies rules until none matches.
//!
//! The driver works in rounds. A round matches every node on the worklist under the same shapes, commits the
//! replacements that do not overlap, and queues their neighbours. A guard may look anywhere, so an empty worklist
//! is confirmed by one more look at every node.

use std::collections::BTreeSet;

use ir_core::{Graph, Node, NodeId, OpId, Role, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use shape_infer::{Shapes, Status};

use crate::draft::Draft;
use crate::rewriter::{Committed, Staged};
use crate::{RewriteError, RewriteReport, Rewriter, RuleError, RuleSet};

/// Rules that grow the graph are stopped after this many new nodes, and [`NEW_NODES_A_NODE`] for each that it had.
const NEW_NODES: usize = 100_000;
const NEW_NODES_A_NODE: usize = 32;

impl Rewriter<'_> {
    /// Applies `rules` in every region and function until none matches, and removes dead nodes.
    ///
    /// Later nodes are matched first, so a pattern wins over one that fits inside it. A replacement that might fit
    /// fewer inputs than the original is passed over, and one that is wrong for all of them is an error.
    pub fn apply(&mut self, rules: &RuleSet) -> Result<RewriteReport, RewriteError> {
        let mut driver = Driver::new(rules, self.graph);
        driver.record(self.sweep()?);
        loop {
            if rules.merges_duplicates {
                let (merged, committed) = self.merge()?;
                driver.report.merged += merged;
                driver.record(committed);
            }
            let before = driver.rewrites;
            let mut worklist: Vec<NodeId> = self.graph.nodes().map(Node::id).collect();
            while !worklist.is_empty() {
                worklist = driver.round(self, worklist)?;
            }
            if driver.rewrites == before {
                return Ok(driver.report);
            }
        }
    }
}

struct Driver<'r> {
    set: &'r RuleSet,
    /// The rules that can start at each operation met so far.
    by_root: FxHashMap<OpId, Vec<usize>>,
    /// How many levels of users an edit can make match.
    reach: usize,
    declined: FxHashSet<(NodeId, usize)>,
    /// For each node, how many rewrites in a row led to it that took in nothing fresher. Rules that move through
    /// the graph keep this low; rules that undo each other raise it with every step.
    generations: Vec<u32>,
    /// For each rule, the latest generation that it made.
    latest: Vec<u32>,
    most_nodes: usize,
    rewrites: usize,
    report: RewriteReport,
}

impl<'r> Driver<'r> {
    fn new(set: &'r RuleSet, graph: &Graph) -> Self {
        Self {
            set,
            by_root: FxHashMap::default(),
            reach: set.rules.iter().map(|rule| rule.pattern().depth()).max().unwrap_or(0),
            declined: FxHashSet::default(),
            generations: vec![0; graph.node_bound()],
            latest: vec![0; set.rules.len()],
            most_nodes: graph.node_bound() + NEW_NODES + NEW_NODES_A_NODE * graph.node_count(),
            rewrites: 0,
            report: RewriteReport::default(),
        }
    }

    fn record(&mut self, committed: Committed) {
        self.report.dead += committed.erased.dead;
        self.report.preconditions.extend(committed.preconditions);
    }

    /// Rewrites what it can of `worklist`, and gives the next one.
    fn round(&mut self, rewriter: &mut Rewriter<'_>, mut worklist: Vec<NodeId>) -> Result<Vec<NodeId>, RewriteError> {
        worklist.sort_unstable_by(|a, b| b.cmp(a));
        worklist.dedup();
        let mut next = Vec::new();
        let drafts = rewriter.read(|shapes| self.plan(shapes, &worklist, &mut next))?;
        let mut staged = Vec::with_capacity(drafts.len());
        for (rule, draft) in drafts.into_iter().rev() {
            let (root, generation) = (draft.root, self.age(rule, &draft));
            match self.check_progress(rewriter.graph, generation).and_then(|()| rewriter.stage(draft)) {
                Ok(one) => staged.push(one),
                Err(RewriteError::Restricts { rule: name, .. }) => {
                    *self.report.declined.entry(name.into()).or_default() += 1;
                    self.declined.insert((root, rule));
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
            let committed = rewriter.commit(&staged, Vec::new())?;
            staged.iter().for_each(|one| *self.report.fired.entry(one.rule.clone()).or_default() += 1);
            self.rewrites += staged.len();
            self.queue_neighbours(rewriter.graph, &staged, &committed, &mut next);
            self.record(committed);
        }
        Ok(next)
    }

    /// Drafts a replacement for each node that has one, and defers those that overlap an earlier draft.
    fn plan(
        &mut self,
        shapes: &Shapes<'_>,
        worklist: &[NodeId],
        deferred: &mut Vec<NodeId>,
    ) -> Result<Vec<(usize, Draft)>, RuleError> {
        let (mut drafts, mut roots, mut matched) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
        for node in worklist.iter().filter_map(|&id| shapes.graph().node(id).ok()) {
            if matched.contains(&node.id()) {
                deferred.push(node.id());
            } else if let Some((rule, draft)) = self.first_draft(node, shapes)? {
                if draft.matched.iter().any(|inner| roots.contains(inner)) {
                    deferred.push(node.id());
                    continue;
                }
                roots.insert(node.id());
                matched.extend(draft.matched.iter().skip(1).copied());
                drafts.push((rule, draft));
            }
        }
        Ok(drafts)
    }

    fn first_draft(&mut self, node: Node<'_>, shapes: &Shapes<'_>) -> Result<Option<(usize, Draft)>, RuleError> {
        // Nothing is known of types where no run goes, so no replacement could be checked there.
        let is_unreachable = node.results().any(|result| shapes.status(result.id()) == Status::Unreachable);
        if node.role() != Role::Operation || is_unreachable {
            return Ok(None);
        }
        let rules = &self.set.rules;
        let candidates = || (0..rules.len()).filter(|&rule| rules[rule].pattern().may_start_at(node.op())).collect();
        for &rule in self.by_root.entry(node.op().id()).or_insert_with(candidates).iter() {
            if !self.declined.contains(&(node.id(), rule))
                && let Some(draft) = rules[rule].draft(node, shapes)?
            {
                return Ok(Some((rule, draft)));
            }
        }
        Ok(None)
    }

    /// Gives the generation of a draft's nodes, which the matched nodes join in case they survive.
    fn age(&mut self, rule: usize, draft: &Draft) -> u32 {
        let freshest = draft.matched.iter().map(|node| self.generations[node.index()]).min();
        let generation = freshest.unwrap_or(0).saturating_add(1);
        for node in &draft.matched {
            self.generations[node.index()] = self.generations[node.index()].max(generation);
        }
        self.latest[rule] = self.latest[rule].max(generation);
        generation
    }

    fn check_progress(&self, graph: &Graph, generation: u32) -> Result<(), RewriteError> {
        if generation <= self.set.patience && graph.node_bound() <= self.most_nodes {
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
