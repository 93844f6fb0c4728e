//! Checks the two sides of a rule against the operations' declarations and against each other.

use std::collections::{BTreeMap, BTreeSet};

use ir_core::{AttrDecl, Op, OpDecl, closest_name};
use smol_str::SmolStr;

use crate::pattern::{AttrTerm, NamedOp, NodeTerm, OpTerm, Pattern, Term};
use crate::{Mismatch, RuleFault};

/// What a variable stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Value,
    Run,
    Node,
    Operation,
    Attribute,
}

impl Kind {
    /// The kinds of variable that lead to a node.
    pub(crate) const OF_NODES: &[Kind] = &[Kind::Node, Kind::Operation, Kind::Value];

    fn noun(self) -> &'static str {
        match self {
            Self::Value => "a value",
            Self::Run => "a run",
            Self::Node => "a node",
            Self::Operation => "an operation",
            Self::Attribute => "an attribute",
        }
    }
}

/// The variables of a well-formed pattern.
#[derive(Clone, Debug, Default)]
pub(crate) struct Variables {
    kinds: BTreeMap<SmolStr, Kind>,
    /// Those that every alternative binds.
    certain: BTreeSet<SmolStr>,
}

fn misplaced(what: impl ToString, place: &'static str) -> Result<(), RuleFault> {
    Err(RuleFault::Misplaced { what: format!("`{}`", what.to_string()), place })
}

impl Variables {
    /// Checks the left side of a rule.
    pub(crate) fn of(pattern: &Pattern) -> Result<Self, RuleFault> {
        let mut variables = Self::default();
        variables.collect(pattern)?;
        check_root(pattern)?;
        Ok(variables)
    }

    /// Checks that `name` is a variable of one of these kinds.
    pub(crate) fn expect(&self, name: &str, kinds: &[Kind]) -> Result<(), RuleFault> {
        match self.kinds.get(name) {
            Some(kind) if kinds.contains(kind) => Ok(()),
            _ => Err(RuleFault::NoSuchVariable { name: name.to_owned(), kind: kinds[0].noun() }),
        }
    }

    fn declare(&mut self, name: Option<&SmolStr>, kind: Kind) -> Result<(), RuleFault> {
        let Some(name) = name else { return Ok(()) };
        self.certain.insert(name.clone());
        match *self.kinds.entry(name.clone()).or_insert(kind) {
            first if first == kind => Ok(()),
            first => Err(RuleFault::TwoKinds { name: name.to_string(), first: first.noun(), second: kind.noun() }),
        }
    }

    fn collect(&mut self, pattern: &Pattern) -> Result<(), RuleFault> {
        self.declare(pattern.name.as_ref(), if pattern.is_run() { Kind::Run } else { Kind::Value })?;
        match &pattern.term {
            Term::Absent if pattern.name.is_some() || !pattern.tests.is_empty() => {
                misplaced(pattern, "under a name or a test")
            }
            Term::Any | Term::Run | Term::Absent | Term::Exactly(_) | Term::Constant(_) => Ok(()),
            Term::Result(node, index) => self.collect_node(node, *index),
            Term::OneOf(alternatives) => self.collect_alternatives(alternatives),
            Term::Sizes(..) => misplaced("sizes", "in a pattern"),
            Term::Each(_) => misplaced("each", "in a pattern"),
            Term::Misuse(method) => misplaced(method, "on anything but an operation"),
        }
    }

    fn collect_node(&mut self, node: &NodeTerm, result: Option<usize>) -> Result<(), RuleFault> {
        if node.attrs_of.is_some() {
            return misplaced("attrs_of", "in a pattern");
        }
        match &node.op {
            OpTerm::Named(op) => check_declared(op, node, |decl| check_fits(decl, node, result))?,
            OpTerm::Variable(name) => self.declare(Some(name), Kind::Operation)?,
        }
        self.declare(node.name.as_ref(), Kind::Node)?;
        attr_variables(node).try_for_each(|name| self.declare(Some(name), Kind::Attribute))?;
        node.operands.iter().try_for_each(|operand| self.collect(operand))
    }

    fn collect_alternatives(&mut self, alternatives: &[Pattern]) -> Result<(), RuleFault> {
        let (before, mut common) = (self.certain.clone(), None::<BTreeSet<_>>);
        for alternative in alternatives {
            if alternative.is_run() {
                return misplaced(alternative, "as an alternative");
            }
            self.collect(alternative)?;
            let bound = std::mem::replace(&mut self.certain, before.clone());
            common = Some(common.map_or(bound.clone(), |common| &common & &bound));
        }
        let Some(common) = common else { return misplaced("one_of", "without alternatives") };
        self.certain = common;
        Ok(())
    }

    /// Checks the right side of a rule.
    pub(crate) fn check_template(&self, template: &Pattern) -> Result<(), RuleFault> {
        match (&template.term, &template.name) {
            _ if !template.tests.is_empty() => misplaced("such_that", "in a template"),
            (Term::Any, Some(name)) => self.expect_bound(name, &[Kind::Value]),
            (Term::Run, Some(name)) => self.expect_bound(name, &[Kind::Run]),
            (_, Some(_)) => misplaced("named", "in a template"),
            (Term::Absent | Term::Exactly(_) | Term::Constant(_) | Term::Sizes(..), _) => Ok(()),
            (Term::Each(results), _) => results.iter().try_for_each(|result| self.check_template(result)),
            (Term::Result(node, index), _) => self.check_new_node(node, *index),
            (Term::Misuse(method), _) => misplaced(method, "on anything but an operation"),
            (Term::Any | Term::Run | Term::OneOf(_), _) => misplaced(template, "in a template"),
        }
    }

    fn check_new_node(&self, node: &NodeTerm, result: Option<usize>) -> Result<(), RuleFault> {
        match &node.op {
            OpTerm::Named(op) => check_declared(op, node, |decl| {
                check_fits(decl, node, result)?;
                check_complete(decl, node)
            })?,
            OpTerm::Variable(name) => self.expect_bound(name, Kind::OF_NODES)?,
        }
        node.attrs_of.iter().try_for_each(|name| self.expect_bound(name, Kind::OF_NODES))?;
        attr_variables(node).try_for_each(|name| self.expect_bound(name, &[Kind::Attribute]))?;
        node.operands.iter().try_for_each(|operand| self.check_template(operand))
    }

    fn expect_bound(&self, name: &str, kinds: &[Kind]) -> Result<(), RuleFault> {
        self.expect(name, kinds)?;
        if self.certain.contains(name) { Ok(()) } else { Err(RuleFault::Unbound { name: name.to_owned() }) }
    }
}

fn attr_variables(node: &NodeTerm) -> impl Iterator<Item = &SmolStr> {
    node.attrs.iter().filter_map(|(_, term)| if let AttrTerm::Variable(name) = term { Some(name) } else { None })
}

fn check_root(pattern: &Pattern) -> Result<(), RuleFault> {
    match &pattern.term {
        Term::Result(_, None) => Ok(()),
        Term::OneOf(alternatives) => alternatives.iter().try_for_each(check_root),
        _ => misplaced(pattern, "at the root, which is a whole node"),
    }
}

/// Checks that some version of the operation passes `check`.
fn check_declared(
    op: &NamedOp,
    node: &NodeTerm,
    check: impl Fn(&OpDecl) -> Result<(), RuleFault>,
) -> Result<(), RuleFault> {
    let versions = op.table.iter().filter(|decl| decl.name() == op.operation);
    versions.map(check).reduce(Result::or).unwrap_or_else(|| {
        let closest = closest_name(&op.operation, op.table.iter().map(OpDecl::name)).map(str::to_owned);
        Err(RuleFault::UnknownOperation { op: node.op.to_string(), closest })
    })
}

/// Checks a node of a template against the operation that a graph has, in that graph's version of the dialect.
pub(crate) fn check_in_version(op: &NamedOp, node: &NodeTerm, known: Op<'_>) -> Result<(), Mismatch> {
    let fits = |decl: &OpDecl| check_fits(decl, node, None).and_then(|()| check_complete(decl, node));
    if !known.is_opaque() && (known.version().is_none() || fits(known.decl()).is_ok()) {
        return Ok(());
    }
    check_declared(op, node, fits)?;
    let version = known.version().map(|version| format!(" {version}")).unwrap_or_default();
    Err(Mismatch::Inexpressible { cause: format!("`{}`{version} has no such `{}`", known.dialect(), known.name()) })
}

fn check_fits(decl: &OpDecl, node: &NodeTerm, result: Option<usize>) -> Result<(), RuleFault> {
    let op = node.op.to_string();
    let (expected, found) = (decl.operand_count(), node.operands.iter().filter(|operand| !operand.is_run()).count());
    let has_runs = found < node.operands.len();
    if !(expected.contains(found) || has_runs && found < expected.min()) {
        return Err(RuleFault::OperandCount { op, expected, found });
    }
    let last_result = result.max(node.results.and_then(|count| count.checked_sub(1)));
    if let Some(index) = last_result.filter(|&index| decl.result_count().max().is_some_and(|most| index >= most)) {
        return Err(RuleFault::NoSuchResult { op, index });
    }
    for (name, term) in &node.attrs {
        match (decl.find_attr(name), term) {
            (None, _) if !decl.takes_other_attrs() => {
                let closest = closest_name(name, decl.attrs().iter().map(AttrDecl::name)).map(str::to_owned);
                return Err(RuleFault::UnknownAttribute { op, name: name.to_string(), closest });
            }
            (Some(attr), AttrTerm::Exactly(value)) if !attr.kind().accepts(value) => {
                return Err(RuleFault::AttributeKind { op, name: name.to_string(), value: value.to_string() });
            }
            _ => {}
        }
    }
    Ok(())
}

fn check_complete(decl: &OpDecl, node: &NodeTerm) -> Result<(), RuleFault> {
    let is_set = |attr: &&AttrDecl| node.attrs_of.is_some() || node.attrs.iter().any(|(name, _)| name == attr.name());
    match decl.attrs().iter().find(|attr| attr.default_value().is_none() && !is_set(attr)) {
        Some(attr) => Err(RuleFault::MissingAttribute { op: node.op.to_string(), name: attr.name().to_owned() }),
        None => Ok(()),
    }
}
