//! The rules that one run of the driver applies, and that run's options.

use std::fmt;
use std::sync::Arc;

use ir_core::Node;
use shape_infer::FoldBudget;
use smol_str::SmolStr;

use crate::Rule;
use crate::duplicates::{MERGE_DUPLICATES, MERGE_SIZES};
use crate::folding::{FOLD_CONSTANTS, FOLD_SIZES};

type NodeTest = Arc<dyn Fn(Node<'_>) -> bool + Send + Sync>;

/// Rules to apply together. Where several match one node, the first wins.
#[derive(Clone, Default)]
#[must_use]
pub struct RuleSet {
    pub(crate) rules: Vec<Rule>,
    /// The names of the driver's own rules that are turned on.
    built_in: Vec<&'static str>,
    /// The dialects whose computations on sizes are folded and merged.
    size_dialects: Vec<SmolStr>,
    kept: Vec<NodeTest>,
    pub(crate) fold_budget: FoldBudget,
    pub(crate) declines_faults: bool,
    most_generations: Option<u32>,
}

impl FromIterator<Rule> for RuleSet {
    fn from_iter<I: IntoIterator<Item = Rule>>(rules: I) -> Self {
        Self { rules: rules.into_iter().collect(), ..Self::default() }
    }
}

impl Extend<Rule> for RuleSet {
    fn extend<I: IntoIterator<Item = Rule>>(&mut self, rules: I) {
        self.rules.extend(rules);
    }
}

impl RuleSet {
    fn with_built_in(mut self, names: &[&'static str]) -> Self {
        self.built_in.retain(|name| !names.contains(name));
        self.built_in.extend(names);
        self
    }

    /// Also merges common subexpressions, on the way to the same fixpoint.
    pub fn with_duplicates_merged(self) -> Self {
        self.with_built_in(&[MERGE_DUPLICATES])
    }

    /// Also [folds](shape_infer::ShapeRule::fold) each node of constant operands, unless a file would grow by that.
    pub fn with_constants_folded(self, budget: FoldBudget) -> Self {
        Self { fold_budget: budget, ..self.with_built_in(&[FOLD_CONSTANTS]) }
    }

    /// Also uses what inference knows of the elements that the nodes of this dialect give. One whose elements are all
    /// numbers becomes a constant, and two with the same symbolic elements become one.
    pub fn with_sizes_simplified_in(mut self, dialect: &str) -> Self {
        self.size_dialects.push(dialect.into());
        self.with_built_in(&[FOLD_SIZES, MERGE_SIZES])
    }

    /// Neither folds nor merges a node that passes `test`. The rules themselves still see it.
    pub fn keeping(mut self, test: impl Fn(Node<'_>) -> bool + Send + Sync + 'static) -> Self {
        self.kept.push(Arc::new(test));
        self
    }

    /// Passes over a replacement that is malformed, has another type or makes a cycle, which would otherwise end the run.
    ///
    /// This suits rules that only optimise: an old version of a dialect may lack the element type that one needs.
    pub fn with_faults_declined(self) -> Self {
        Self { declines_faults: true, ..self }
    }

    /// Sets how often rules may rewrite nothing but their own output before they count as endless. The default is 1000.
    pub fn with_patience(self, generations: u32) -> Self {
        Self { most_generations: Some(generations), ..self }
    }

    /// These rules and then the `other`'s, with whatever either set turns on.
    pub fn and(mut self, other: RuleSet) -> Self {
        self.rules.extend(other.rules);
        self.size_dialects.extend(other.size_dialects);
        self.kept.extend(other.kept);
        self.declines_faults |= other.declines_faults;
        self.most_generations = self.most_generations.max(other.most_generations);
        if other.built_in.contains(&FOLD_CONSTANTS) {
            self.fold_budget = other.fold_budget;
        }
        self.with_built_in(&other.built_in)
    }

    /// The same without the rules of this name, which is one of the [`names`](Self::names).
    pub fn without(mut self, name: &str) -> Self {
        self.rules.retain(|rule| rule.name() != name);
        self.built_in.retain(|own| *own != name);
        self
    }

    /// The rules, in order.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// The name of everything that may fire, each once: the driver's own folding and merging, and then the rules.
    pub fn names(&self) -> Vec<&str> {
        let mut seen = rustc_hash::FxHashSet::default();
        self.built_in
            .iter()
            .copied()
            .chain(self.rules.iter().map(Rule::name))
            .filter(|name| seen.insert(*name))
            .collect()
    }

    /// Whether one of the driver's own rules is turned on, and may touch this node.
    pub(crate) fn applies(&self, name: &str, node: Node<'_>) -> bool {
        let is_of_sizes = name == FOLD_SIZES || name == MERGE_SIZES;
        self.built_in.contains(&name)
            && (!is_of_sizes || self.size_dialects.iter().any(|dialect| dialect == node.op().dialect()))
            && !self.kept.iter().any(|is_kept| is_kept(node))
    }

    pub(crate) fn most_generations(&self) -> u32 {
        self.most_generations.unwrap_or(1000)
    }

    pub(crate) fn merges(&self) -> bool {
        self.built_in.contains(&MERGE_DUPLICATES) || self.built_in.contains(&MERGE_SIZES)
    }
}

impl fmt::Debug for RuleSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.names()).finish()
    }
}
