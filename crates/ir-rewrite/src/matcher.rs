//! Fits a pattern to a node, by backtracking.
//!
//! Each step is handed the rest of the search as a continuation, and takes its own bindings back if the rest fails.
//! So a failed branch leaves nothing behind, and a guard that says no leads to the next way of matching. The stack
//! grows with the pattern, never with the graph.

use std::cell::OnceCell;

use ir_core::{Attribute, Node, Role, Value};
use shape_infer::Shapes;
use smol_str::SmolStr;

use crate::bindings::{Bound, Match, Operands};
use crate::pattern::{AttrTerm, NodeTerm, OpTerm, Pattern, Term};
use crate::well_formed::Variables;
use crate::{Mismatch, RuleFault};

/// The rest of the search, which says whether it succeeded.
type Rest<'r, 'g> = &'r mut dyn FnMut(&mut Matcher<'g>) -> bool;

pub(crate) struct Matcher<'g> {
    found: Match<'g>,
    /// The number of parts of the pattern that the current attempt has entered.
    progress: usize,
    wants_reason: bool,
    furthest: Option<(usize, Mismatch)>,
}

impl<'g> Matcher<'g> {
    pub(crate) fn new(shapes: &'g Shapes<'g>, root: Node<'g>, variables: &'g Variables, wants_reason: bool) -> Self {
        let found = Match { shapes, root, variables, bound: Vec::new(), nodes: Vec::new(), fault: OnceCell::new() };
        Self { found, progress: 0, wants_reason, furthest: None }
    }

    /// What `accept` makes of the first match that it takes.
    pub(crate) fn search<T>(
        &mut self,
        pattern: &'g Pattern,
        mut accept: impl FnMut(&Match<'g>) -> Result<T, Mismatch>,
    ) -> Result<Option<T>, RuleFault> {
        let mut accepted = None;
        self.root(pattern, &mut |this| match accept(&this.found) {
            Ok(made) => {
                accepted = Some(made);
                true
            }
            Err(Mismatch::Malformed(fault)) => {
                this.found.fault.get_or_init(|| fault);
                true
            }
            Err(reason) => this.enter(|this| this.fail(|| reason)),
        });
        self.found.fault.take().map_or(Ok(accepted), Err)
    }

    /// Why the attempt that got furthest failed.
    pub(crate) fn reason(self) -> Option<Mismatch> {
        self.furthest.map(|(_, reason)| reason)
    }

    fn fail(&mut self, reason: impl FnOnce() -> Mismatch) -> bool {
        if self.wants_reason && self.furthest.as_ref().is_none_or(|(progress, _)| self.progress > *progress) {
            self.furthest = Some((self.progress, reason()));
        }
        false
    }

    /// Runs one step of the search, and undoes it if it leads nowhere.
    fn enter(&mut self, step: impl FnOnce(&mut Self) -> bool) -> bool {
        let (bound, nodes) = (self.found.bound.len(), self.found.nodes.len());
        self.progress += 1;
        let succeeded = step(self);
        self.progress -= 1;
        self.found.bound.truncate(bound);
        self.found.nodes.truncate(nodes);
        succeeded
    }

    fn bind(&mut self, name: Option<&'g SmolStr>, bound: Bound<'g>) -> bool {
        let Some(name) = name else { return true };
        match self.found.find(name) {
            Some(earlier) => *earlier == bound || self.fail(|| Mismatch::Repeated { name: name.to_string() }),
            None => {
                self.found.bound.push((name, bound));
                true
            }
        }
    }

    fn passes_tests(&mut self, pattern: &Pattern, value: Option<Value<'g>>) -> bool {
        pattern.tests.iter().all(|test| value.is_some_and(|value| test(value, self.found.shapes)))
            || self.fail(|| Mismatch::Test { value: describe(value), pattern: pattern.to_string() })
    }

    /// Applies the pattern's own tests and name.
    fn admit(&mut self, pattern: &'g Pattern, value: Option<Value<'g>>) -> bool {
        self.passes_tests(pattern, value)
            && match value {
                Some(value) => self.bind(pattern.name.as_ref(), Bound::Value(value)),
                None => pattern.name.is_none() || self.differs(pattern, value),
            }
    }

    fn differs(&mut self, pattern: &Pattern, value: Option<Value<'g>>) -> bool {
        self.fail(|| Mismatch::Different { expected: pattern.to_string(), found: describe(value) })
    }

    fn root(&mut self, pattern: &'g Pattern, rest: Rest<'_, 'g>) -> bool {
        let root = self.found.root;
        self.enter(|this| {
            this.admit(pattern, root.result(0))
                && match &pattern.term {
                    Term::Result(term, _) => this.node(term, root, rest),
                    Term::OneOf(alternatives) => alternatives.iter().any(|alternative| this.root(alternative, rest)),
                    _ => false,
                }
        })
    }

    fn operand(&mut self, pattern: &'g Pattern, value: Option<Value<'g>>, rest: Rest<'_, 'g>) -> bool {
        self.enter(|this| match (&pattern.term, value) {
            (Term::Absent, None) | (Term::Any, Some(_)) => this.admit(pattern, value) && rest(this),
            (Term::Exactly(id), Some(found)) if found.id() == *id => this.admit(pattern, value) && rest(this),
            (Term::Constant(tensor), Some(found)) if found.as_constant().as_ref() == Some(tensor) => {
                this.admit(pattern, value) && rest(this)
            }
            (Term::OneOf(alternatives), _) => {
                this.admit(pattern, value) && alternatives.iter().any(|choice| this.operand(choice, value, rest))
            }
            (Term::Result(term, index), Some(found)) if found.position() == index.unwrap_or(0) => {
                let Some(producer) = found.producer() else { return this.differs(pattern, value) };
                this.admit(pattern, value) && this.node(term, producer, rest)
            }
            _ => this.differs(pattern, value),
        })
    }

    fn node(&mut self, term: &'g NodeTerm, node: Node<'g>, rest: Rest<'_, 'g>) -> bool {
        let (is_right_op, op_variable) = match &term.op {
            OpTerm::Named(named) => (named.is(node.op()), None),
            OpTerm::Variable(name) => (node.role() == Role::Operation, Some(name)),
        };
        if !is_right_op || term.results.is_some_and(|count| count != node.results().len()) {
            let results = term.results.map(|count| format!(" with {count} results")).unwrap_or_default();
            return self
                .fail(|| Mismatch::Different { expected: format!("{}{results}", term.op), found: node.to_string() });
        }
        self.enter(|this| {
            this.found.nodes.push(node);
            this.bind(op_variable, Bound::Operation(node))
                && this.bind(term.name.as_ref(), Bound::Node(node))
                && term.attrs.iter().all(|(name, attr)| this.attribute(node, name, attr))
                && this.operands(term, node, rest)
        })
    }

    fn attribute(&mut self, node: Node<'g>, name: &str, term: &'g AttrTerm) -> bool {
        let found = node.attr(name).unwrap_or(&Attribute::None);
        match term {
            AttrTerm::Variable(variable) => self.bind(Some(variable), Bound::Attribute(found)),
            AttrTerm::Exactly(expected) if expected == found => true,
            AttrTerm::Exactly(expected) => self.fail(|| Mismatch::Attribute {
                node: node.to_string(),
                name: name.to_owned(),
                expected: expected.to_string(),
                found: found.to_string(),
            }),
        }
    }

    fn operands(&mut self, term: &'g NodeTerm, node: Node<'g>, rest: Rest<'_, 'g>) -> bool {
        let (runs, singles): (Vec<&Pattern>, Vec<&Pattern>) =
            term.operands.iter().partition(|operand| operand.is_run());
        // An absent operand at the end is the same as none, so there are as many of them as the pattern needs.
        let present = node.operands().rposition(|operand| operand.is_some()).map_or(0, |last| last + 1);
        if runs.is_empty() && present > singles.len() {
            let pattern = || format!("{:?}", term.operands);
            return self.fail(|| Mismatch::Operands { node: node.to_string(), pattern: pattern() });
        }
        let operands: Operands<'g> = (0..present.max(singles.len())).map(|index| node.operand(index)).collect();
        match node.op().decl().is_commutative() {
            true => self.in_any_order(&singles, &runs, &operands, &[], rest),
            false => self.in_order(&term.operands.iter().collect::<Vec<_>>(), &operands, 0, rest),
        }
    }

    /// Fits `patterns` to the operands from `start` on. There are enough of those for all that are no runs.
    fn in_order(
        &mut self,
        patterns: &[&'g Pattern],
        operands: &Operands<'g>,
        start: usize,
        rest: Rest<'_, 'g>,
    ) -> bool {
        let Some((&first, later)) = patterns.split_first() else { return rest(self) };
        if !first.is_run() {
            return self.operand(first, operands[start], &mut |this| this.in_order(later, operands, start + 1, rest));
        }
        let singles = later.iter().filter(|pattern| !pattern.is_run()).count();
        let (last_end, is_last_run) = (operands.len() - singles, singles == later.len());
        let first_end = if is_last_run { last_end } else { start };
        let mut tested = if first.tests.is_empty() { last_end } else { start };
        for end in first_end..=last_end {
            if !(tested..end).all(|index| self.passes_tests(first, operands[index])) {
                return false;
            }
            tested = tested.max(end);
            let run = Bound::Run(operands.clone(), start..end);
            if self.enter(|this| this.bind(first.name.as_ref(), run) && this.in_order(later, operands, end, rest)) {
                return true;
            }
        }
        false
    }

    /// Gives each of `singles` an operand that is not yet `taken`, and the runs those that are left.
    fn in_any_order(
        &mut self,
        singles: &[&'g Pattern],
        runs: &[&'g Pattern],
        operands: &Operands<'g>,
        taken: &[usize],
        rest: Rest<'_, 'g>,
    ) -> bool {
        let mut free = (0..operands.len()).filter(|index| !taken.contains(index));
        let Some((&first, later)) = singles.split_first() else {
            return self.in_order(runs, &free.map(|index| operands[index]).collect(), 0, rest);
        };
        free.any(|index| {
            self.operand(first, operands[index], &mut |this| {
                this.in_any_order(later, runs, operands, &[taken, &[index]].concat(), rest)
            })
        })
    }
}

fn describe(value: Option<Value<'_>>) -> String {
    match value.map(|value| (value, value.producer())) {
        None => "no operand".to_owned(),
        Some((value, None)) => format!("parameter `{value}`"),
        Some((value, Some(node))) if node.results().len() > 1 => format!("result {} of {node}", value.position()),
        Some((_, Some(node))) => node.to_string(),
    }
}
