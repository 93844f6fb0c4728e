//! A rewrite as a named value: a pattern, guards and a replacement.

use std::fmt;
use std::sync::Arc;

use ir_core::{Diagnostic, GraphError, Node, ValueId};
use shape_infer::Shapes;
use smol_str::SmolStr;

use crate::matcher::Matcher;
use crate::template::Filler;
use crate::well_formed::Variables;
use crate::{Match, Mismatch, Patch, Pattern, RewriteError, Rewriter, RuleError, RuleFault};

type Guard = dyn Fn(&Match<'_>) -> bool + Send + Sync;
type Template = dyn Fn(&Match<'_>) -> Option<Pattern> + Send + Sync;
type Builder = dyn Fn(&Match<'_>) -> Option<Patch> + Send + Sync;

#[derive(Clone)]
enum Replacement {
    Template(Arc<Template>),
    Patch(Arc<Builder>),
}

/// A claim that what a pattern matches has the same value as its replacement.
#[derive(Clone)]
pub struct Rule {
    left: RuleBuilder,
    variables: Variables,
    replacement: Replacement,
}

/// The left side of a [`Rule`].
#[derive(Clone)]
#[must_use = "a rule is only made by `to`, `to_fn` or `to_patch`"]
pub struct RuleBuilder {
    name: SmolStr,
    pattern: Pattern,
    guards: Vec<Arc<Guard>>,
    /// The inner values that are replaced too, by name.
    inner: Vec<(SmolStr, Pattern)>,
}

impl RuleBuilder {
    /// Adds a guard. If it says no, the next way of matching is tried.
    pub fn when(mut self, guard: impl Fn(&Match<'_>) -> bool + Send + Sync + 'static) -> Self {
        self.guards.push(Arc::new(guard));
        self
    }

    /// Also replaces the inner value of this name, for the nodes outside the match that read it.
    ///
    /// Clones of one pattern are one node, so this may be another result of the root's replacement. The rule then
    /// applies only where that value is in the root's own region.
    pub fn replacing(mut self, value: &str, template: Pattern) -> Self {
        self.inner.push((value.into(), template));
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
        self.finish(Replacement::Template(Arc::new(replacement)))
    }

    /// Finishes the rule with a function that builds any patch for each match, or passes it over with `None`.
    pub fn to_patch(
        self,
        build: impl Fn(&Match<'_>) -> Option<Patch> + Send + Sync + 'static,
    ) -> Result<Rule, RuleError> {
        self.finish(Replacement::Patch(Arc::new(build)))
    }

    fn finish(self, replacement: Replacement) -> Result<Rule, RuleError> {
        let variables = Variables::of(&self.pattern).map_err(|fault| self.error(fault))?;
        for (value, template) in &self.inner {
            [&crate::var(value), template]
                .into_iter()
                .try_for_each(|it| variables.check_template(it))
                .map_err(|fault| self.error(fault))?;
        }
        Ok(Rule { left: self, variables, replacement })
    }

    fn error(&self, fault: RuleFault) -> RuleError {
        RuleError { rule: self.name.to_string(), fault }
    }
}

impl Rule {
    /// Starts a rule. Reports and errors call it by `name`.
    pub fn matching(name: &str, pattern: Pattern) -> RuleBuilder {
        RuleBuilder { name: name.into(), pattern, guards: Vec::new(), inner: Vec::new() }
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.left.name
    }

    /// The pattern.
    pub fn pattern(&self) -> &Pattern {
        &self.left.pattern
    }

    /// Why the driver would not apply the rule to `node`, or `None` if it would.
    ///
    /// A replacement is tried on a copy of the graph, if the shapes [have their rules](Shapes::rules) at hand. It is
    /// not committed there, so an error that only its users would show is not found.
    pub fn why_not(&self, node: Node<'_>, shapes: &Shapes<'_>) -> Option<Mismatch> {
        let patch = match self.first_patch(node, shapes) {
            Ok(patch) => patch,
            Err(mismatch) => return Some(mismatch),
        };
        let (mut graph, rules) = (shapes.graph().clone(), shapes.rules()?);
        let mut rewriter = Rewriter::new(&mut graph, rules).with_shapes(shapes.clone().suspend());
        rewriter.stage(&patch).err().map(|error| Mismatch::Declined(Box::new(error)))
    }

    /// The rule's patch for `node`, if it has one.
    pub fn patch(&self, node: Node<'_>, shapes: &Shapes<'_>) -> Result<Option<Patch>, RewriteError> {
        let mut matcher = Matcher::new(shapes, node, &self.variables, false);
        // A wrong number of results is a fault of the rule, so it is an error and not just a failed match.
        let mut miscount = None;
        let found = matcher.search(self.pattern(), |found| {
            self.replace(found).inspect_err(|it| {
                if let Mismatch::Declined(error) = it {
                    miscount = Some(RewriteError::clone(error))
                }
            })
        });
        miscount.map_or(found.map_err(|fault| self.left.error(fault).into()), Err)
    }

    /// The rule's patch for a node that it must apply to.
    pub(crate) fn patch_or_cause(&self, node: Node<'_>, shapes: &Shapes<'_>) -> Result<Patch, RewriteError> {
        self.first_patch(node, shapes).map_err(|mismatch| match mismatch {
            Mismatch::Malformed(fault) => self.left.error(fault).into(),
            Mismatch::Declined(error) => *error,
            Mismatch::Inexpressible { cause } => RewriteError::InvalidReplacement {
                rule: self.name().to_owned(),
                node: node.to_string(),
                cause: Box::new(Diagnostic::error(cause)),
            },
            _ => GraphError::Structural.into(),
        })
    }

    /// Why the rule has no patch for `node`.
    pub(crate) fn mismatch(&self, node: Node<'_>, shapes: &Shapes<'_>) -> Option<Mismatch> {
        self.first_patch(node, shapes).err()
    }

    fn first_patch(&self, node: Node<'_>, shapes: &Shapes<'_>) -> Result<Patch, Mismatch> {
        first_match(self.pattern(), &self.variables, node, shapes, |found| self.replace(found))
    }

    fn replace(&self, found: &Match<'_>) -> Result<Patch, Mismatch> {
        if !self.left.guards.iter().all(|guard| guard(found)) {
            return Err(Mismatch::Guard);
        }
        // The new nodes would have to leave the root's region, and so would run where the root may not.
        let is_outside = |name| found.value(name).is_some_and(|value| value.region().id() != found.root.region().id());
        if let Some(name) = self.left.inner.iter().map(|(name, _)| name.as_str()).find(|&name| is_outside(name)) {
            return Err(Mismatch::Inexpressible { cause: format!("`{name}` is outside the region of {}", found.root) });
        }
        let (patch, template) = match &self.replacement {
            Replacement::Patch(build) => (build(found).ok_or(Mismatch::NoReplacement)?, None),
            Replacement::Template(make) => {
                let template = make(found).ok_or(Mismatch::NoReplacement)?;
                (found.patch(), Some(template))
            }
        };
        let mut filler =
            Filler::new(found, patch, template.iter().chain(self.left.inner.iter().map(|(_, inner)| inner)));
        // The inner ones come first, so that a node which they share with the root has all its results.
        let mut inner = Vec::new();
        for (name, template) in &self.left.inner {
            inner.extend(self.pair(
                found,
                found.value(name).iter().map(|value| value.id()),
                filler.values(template)?,
            )?);
        }
        if let Some(template) = &template {
            let pairs = self.pair(found, found.root.results().map(|value| value.id()), filler.results(template)?)?;
            filler.patch.replacements.extend(pairs);
            filler.patch.remove(found.root.id());
        }
        filler.patch.replacements.extend(inner);
        Ok(Patch {
            name: self.left.name.clone(),
            matched: found.nodes.iter().map(|node| node.id()).collect(),
            ..filler.patch
        })
    }

    fn pair(
        &self,
        found: &Match<'_>,
        old: impl ExactSizeIterator<Item = ValueId>,
        new: Vec<ValueId>,
    ) -> Result<Vec<(ValueId, ValueId)>, Mismatch> {
        if old.len() == new.len() {
            return Ok(old.zip(new).collect());
        }
        let (rule, node) = (self.name().to_owned(), found.root.to_string());
        Err(Mismatch::Declined(Box::new(RewriteError::ResultCount {
            rule,
            node,
            expected: old.len(),
            found: new.len(),
        })))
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
