//! A rewrite as a named value: a pattern, guards and a replacement.

use std::fmt;
use std::sync::Arc;

use ir_core::Node;
use shape_infer::Shapes;
use smol_str::SmolStr;

use crate::draft::Draft;
use crate::matcher::Matcher;
use crate::well_formed::Variables;
use crate::{Match, Mismatch, Pattern, RuleError, RuleFault};

type Guard = dyn Fn(&Match<'_>) -> bool + Send + Sync;
type Replacement = dyn Fn(&Match<'_>) -> Option<Pattern> + Send + Sync;

/// A claim that what a pattern matches has the same value as its replacement.
#[derive(Clone)]
pub struct Rule {
    left: RuleBuilder,
    variables: Variables,
    replacement: Arc<Replacement>,
}

/// The left side of a [`Rule`].
#[derive(Clone)]
#[must_use = "a rule is only made by `to` or `to_fn`"]
pub struct RuleBuilder {
    name: SmolStr,
    pattern: Pattern,
    guards: Vec<Arc<Guard>>,
}

impl RuleBuilder {
    /// Adds a guard. If it says no, the next way of matching is tried.
    pub fn when(mut self, guard: impl Fn(&Match<'_>) -> bool + Send + Sync + 'static) -> Self {
        self.guards.push(Arc::new(guard));
        self
    }

    /// Finishes the rule with a template.
    pub fn to(self, template: Pattern) -> Result<Rule, RuleError> {
        let replacement = template.clone();
        let rule = self.to_fn(move |_| Some(replacement.clone()))?;
        rule.variables.check_template(&template).map_err(|fault| rule.left.error(fault))?;
        Ok(rule)
    }

    /// Finishes the rule with a function that makes a template for each match, or passes it over with `None`.
    pub fn to_fn(
        self,
        replacement: impl Fn(&Match<'_>) -> Option<Pattern> + Send + Sync + 'static,
    ) -> Result<Rule, RuleError> {
        let variables = Variables::of(&self.pattern).map_err(|fault| self.error(fault))?;
        Ok(Rule { left: self, variables, replacement: Arc::new(replacement) })
    }

    fn error(&self, fault: RuleFault) -> RuleError {
        RuleError { rule: self.name.to_string(), fault }
    }
}

impl Rule {
    /// Starts a rule. Reports and errors call it by `name`.
    pub fn matching(name: &str, pattern: Pattern) -> RuleBuilder {
        RuleBuilder { name: name.into(), pattern, guards: Vec::new() }
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.left.name
    }

    /// The pattern.
    pub fn pattern(&self) -> &Pattern {
        &self.left.pattern
    }

    /// Why the rule has no replacement for `node`, or `None` if it has one.
    pub fn why_not(&self, node: Node<'_>, shapes: &Shapes<'_>) -> Option<Mismatch> {
        first_match(self.pattern(), &self.variables, node, shapes, |found| self.replace(found)).err()
    }

    /// The replacement for `node`, if the rule has one.
    pub(crate) fn draft(&self, node: Node<'_>, shapes: &Shapes<'_>) -> Result<Option<Draft>, RuleError> {
        let mut matcher = Matcher::new(shapes, node, &self.variables, false);
        matcher.search(self.pattern(), |found| self.replace(found)).map_err(|fault| self.left.error(fault))
    }

    fn replace(&self, found: &Match<'_>) -> Result<Draft, Mismatch> {
        if !self.left.guards.iter().all(|guard| guard(found)) {
            return Err(Mismatch::Guard);
        }
        let template = (self.replacement)(found).ok_or(Mismatch::NoReplacement)?;
        Ok(Draft::new(&self.left.name, &template, found)?)
    }
}

impl Pattern {
    /// Matches the pattern at `node`, and gives what `read` makes of the first match, or why there is none.
    pub fn try_match<T>(
        &self,
        node: Node<'_>,
        shapes: &Shapes<'_>,
        mut read: impl FnMut(&Match<'_>) -> T,
    ) -> Result<T, Mismatch> {
        first_match(self, &Variables::of(self)?, node, shapes, |found| Ok(read(found)))
    }
}

fn first_match<T>(
    pattern: &Pattern,
    variables: &Variables,
    node: Node<'_>,
    shapes: &Shapes<'_>,
    accept: impl FnMut(&Match<'_>) -> Result<T, Mismatch>,
) -> Result<T, Mismatch> {
    let mut matcher = Matcher::new(shapes, node, variables, true);
    let unexplained = || Mismatch::Different { expected: pattern.to_string(), found: node.to_string() };
    matcher.search(pattern, accept)?.ok_or_else(|| matcher.reason().unwrap_or_else(unexplained))
}

impl fmt::Debug for RuleBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.pattern)
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.left.fmt(f)
    }
}
