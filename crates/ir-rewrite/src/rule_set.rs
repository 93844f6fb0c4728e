//! The rules that one run of the driver applies, and that run's options.

use crate::Rule;

/// Rules to apply together. Where several match one node, the first wins.
#[derive(Clone, Debug)]
#[must_use]
pub struct RuleSet {
    pub(crate) rules: Vec<Rule>,
    pub(crate) merges_duplicates: bool,
    pub(crate) patience: u32,
}

impl Default for RuleSet {
    fn default() -> Self {
        Self { rules: Vec::new(), merges_duplicates: false, patience: 1000 }
    }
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
    /// Also merges common subexpressions, on the way to the same fixpoint.
    pub fn with_duplicates_merged(self) -> Self {
        Self { merges_duplicates: true, ..self }
    }

    /// Sets how often rules may rewrite nothing but their own output before they count as endless. It is 1000 at first.
    pub fn with_patience(self, patience: u32) -> Self {
        Self { patience, ..self }
    }

    /// The rules, in order.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }
}
