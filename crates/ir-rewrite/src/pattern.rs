//! Trees of operations and variables. One type serves both sides of a rule, so that it reads like its equation.
//!
//! Putting a pattern together never fails. Whether it makes sense is checked when it becomes part of a rule.

use std::fmt;
use std::sync::Arc;

use ir_core::{Attribute, Dialect, Dim, Node, NodeId, Op, OpTable, Tensor, Value, ValueId};
use shape_infer::Shapes;
use smol_str::SmolStr;

/// What to look for in a graph, or what to put in its place.
///
/// A variable is known by its name within one rule, and a repeated one matches only the same thing. A pattern
/// that leaves nothing open is a *template*, and can be the right side of a rule.
#[derive(Clone)]
#[must_use]
pub struct Pattern {
    pub(crate) term: Term,
    pub(crate) name: Option<SmolStr>,
    pub(crate) tests: Vec<Arc<Test>>,
}

pub(crate) type Test = dyn Fn(Value<'_>, &Shapes<'_>) -> bool + Send + Sync;

#[derive(Clone)]
pub(crate) enum Term {
    Any,
    Run,
    Absent,
    Exactly(ValueId),
    Constant(Tensor),
    Sizes(Arc<dyn Dialect + Send + Sync>, Arc<[Dim]>),
    /// One result of a node. Clones share the node, so a template builds it once.
    Result(Arc<NodeTerm>, Option<usize>),
    OneOf(Arc<[Pattern]>),
    Each(Arc<[Pattern]>),
    /// The method of this name, which is for operations, was called on something else.
    Misuse(&'static str),
}

#[derive(Clone)]
pub(crate) struct NodeTerm {
    pub op: OpTerm,
    pub operands: Vec<Pattern>,
    pub attrs: Vec<(SmolStr, AttrTerm)>,
    pub attrs_of: Option<SmolStr>,
    pub results: Option<usize>,
    pub name: Option<SmolStr>,
    /// The node whose name and metadata a template gives to the one that it builds.
    pub original: Option<NodeId>,
}

#[derive(Clone)]
pub(crate) enum OpTerm {
    Named(NamedOp),
    Variable(SmolStr),
}

#[derive(Clone)]
pub(crate) enum AttrTerm {
    Exactly(Attribute),
    Variable(SmolStr),
}

/// An operation with its dialect's declarations, so that a graph that has never met the dialect can take it in.
#[derive(Clone)]
pub(crate) struct NamedOp {
    dialect: SmolStr,
    pub table: OpTable,
    pub operation: SmolStr,
}

impl NamedOp {
    pub(crate) fn is(&self, op: Op<'_>) -> bool {
        self.operation == op.name() && self.dialect == op.dialect()
    }
}

impl Dialect for NamedOp {
    fn name(&self) -> &str {
        &self.dialect
    }

    fn operations(&self) -> OpTable {
        self.table.clone()
    }
}

/// Any one value.
pub fn any() -> Pattern {
    Term::Any.into()
}

/// Any one value, under a name.
pub fn var(name: &str) -> Pattern {
    any().named(name)
}

/// Zero or more operands in a row. A list may have several runs; earlier ones take as few operands as they can.
pub fn any_run() -> Pattern {
    Term::Run.into()
}

/// Zero or more operands in a row, under a name. A template splices them in.
pub fn run(name: &str) -> Pattern {
    any_run().named(name)
}

/// An optional operand that is left out.
pub fn absent() -> Pattern {
    Term::Absent.into()
}

/// A constant equal to `tensor`, in any dialect. A template makes one, in the dialect of the node that it replaces.
pub fn constant(tensor: Tensor) -> Pattern {
    Term::Constant(tensor).into()
}

/// A template that computes a list of sizes at run time, as [`Patch::sizes`](crate::Patch::sizes) does.
pub fn sizes(
    dialect: &(impl Dialect + Clone + Send + Sync + 'static),
    sizes: impl IntoIterator<Item = Dim>,
) -> Pattern {
    Term::Sizes(Arc::new(dialect.clone()), sizes.into_iter().collect()).into()
}

/// A node of one operation. The operands of a commutative operation match in any order.
pub fn op(dialect: &(impl Dialect + ?Sized), name: &str, operands: impl IntoIterator<Item = Pattern>) -> Pattern {
    let named = NamedOp { dialect: dialect.name().into(), table: dialect.operations(), operation: name.into() };
    node(OpTerm::Named(named), operands)
}

/// A node of any operation, which [`Match::node`](crate::Match::node) gives under `name`.
///
/// Repeated, it matches the same operation with the same attributes. In a template, it builds them again.
pub fn any_op(name: &str, operands: impl IntoIterator<Item = Pattern>) -> Pattern {
    node(OpTerm::Variable(name.into()), operands)
}

/// A template for a node of the graph with other operands. It keeps the node's attributes, name and metadata.
pub fn copy_of(original: Node<'_>, operands: impl IntoIterator<Item = Pattern>) -> Pattern {
    let op = original.op();
    let named = NamedOp { dialect: op.dialect().into(), table: op.siblings().clone(), operation: op.name().into() };
    node(OpTerm::Named(named), operands).with_node("copy_of", |term| {
        term.attrs.extend(original.attrs().map(|(name, value)| (name.into(), AttrTerm::Exactly(value.clone()))));
        term.original = Some(original.id());
    })
}

fn node(op: OpTerm, operands: impl IntoIterator<Item = Pattern>) -> Pattern {
    let operands = operands.into_iter().collect();
    Term::Result(
        Arc::new(NodeTerm {
            op,
            operands,
            attrs: Vec::new(),
            attrs_of: None,
            results: None,
            name: None,
            original: None,
        }),
        None,
    )
    .into()
}

/// The first of these that leads to a match.
pub fn one_of(alternatives: impl IntoIterator<Item = Pattern>) -> Pattern {
    Term::OneOf(alternatives.into_iter().collect()).into()
}

/// A template that gives each result of the matched node its own replacement.
pub fn each(results: impl IntoIterator<Item = Pattern>) -> Pattern {
    Term::Each(results.into_iter().collect()).into()
}

impl Pattern {
    /// Names the value that this matches, or the run.
    pub fn named(self, name: &str) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Matches only a value that passes `test`. For a run, every element must.
    pub fn such_that(mut self, test: impl Fn(Value<'_>, &Shapes<'_>) -> bool + Send + Sync + 'static) -> Self {
        self.tests.push(Arc::new(test));
        self
    }

    /// Matches only a value that is read once, so that rewriting its user frees it.
    pub fn used_once(self) -> Self {
        self.such_that(|value, _| value.uses().nth(1).is_none())
    }

    /// Matches an operation only if this attribute, or its default, is `value`. A template sets it.
    pub fn attr(self, name: &str, value: impl Into<Attribute>) -> Self {
        self.with_node("attr", |node| {
            node.attrs.retain(|(known, term)| known != name || matches!(term, AttrTerm::Variable(_)));
            node.attrs.push((name.into(), AttrTerm::Exactly(value.into())));
        })
    }

    /// Binds an attribute of an operation, or its default, to a variable. A template sets it from the variable.
    pub fn attr_var(self, name: &str, variable: &str) -> Self {
        self.with_node("attr_var", |node| node.attrs.push((name.into(), AttrTerm::Variable(variable.into()))))
    }

    /// In a template, copies the attributes of a matched node, except those that the template sets itself.
    pub fn attrs_of(self, node: &str) -> Self {
        self.with_node("attrs_of", |term| term.attrs_of = Some(node.into()))
    }

    /// Names an operation's node, whichever of its results is meant.
    pub fn node(self, name: &str) -> Self {
        self.with_node("node", |node| node.name = Some(name.into()))
    }

    /// Matches an operation only if it has this many results. A template builds that many.
    pub fn results(self, count: usize) -> Self {
        self.with_node("results", |node| node.results = Some(count))
    }

    /// Stands for this result of an operation. An operand is otherwise the first.
    pub fn result(self, index: usize) -> Self {
        match self.term {
            Term::Result(node, _) => Self { term: Term::Result(node, Some(index)), ..self },
            _ => Term::Misuse("result").into(),
        }
    }

    fn with_node(mut self, method: &'static str, change: impl FnOnce(&mut NodeTerm)) -> Self {
        let Term::Result(node, _) = &mut self.term else { return Term::Misuse(method).into() };
        change(Arc::make_mut(node));
        self
    }

    pub(crate) fn is_run(&self) -> bool {
        matches!(self.term, Term::Run)
    }

    /// Whether this could match at a node of the operation.
    pub(crate) fn may_start_at(&self, op: Op<'_>) -> bool {
        match &self.term {
            Term::Result(node, _) => !matches!(&node.op, OpTerm::Named(named) if !named.is(op)),
            Term::OneOf(alternatives) => alternatives.iter().any(|alternative| alternative.may_start_at(op)),
            _ => false,
        }
    }

    /// The most operations on a path from the root.
    pub(crate) fn depth(&self) -> usize {
        let deepest = |patterns: &[Pattern]| patterns.iter().map(Pattern::depth).max().unwrap_or(0);
        match &self.term {
            Term::Result(node, _) => 1 + deepest(&node.operands),
            Term::OneOf(alternatives) => deepest(alternatives),
            _ => 0,
        }
    }
}

impl From<Term> for Pattern {
    fn from(term: Term) -> Self {
        Self { term, name: None, tests: Vec::new() }
    }
}

/// Just this value.
impl From<ValueId> for Pattern {
    fn from(value: ValueId) -> Self {
        Term::Exactly(value).into()
    }
}

/// Just this value.
impl From<Value<'_>> for Pattern {
    fn from(value: Value<'_>) -> Self {
        value.id().into()
    }
}

impl fmt::Display for OpTerm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(op) => write!(f, "{}.{}", op.dialect, op.operation),
            Self::Variable(name) => write!(f, "?{name}"),
        }
    }
}

/// The tree alone, without tests or attributes: `mine.add(x, rest..)`.
impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list =
            |patterns: &[Pattern], between| patterns.iter().map(Self::to_string).collect::<Vec<_>>().join(between);
        match &self.term {
            Term::Any => f.write_str(self.name.as_deref().unwrap_or("_")),
            Term::Run => write!(f, "{}..", self.name.as_deref().unwrap_or_default()),
            Term::Absent => f.write_str("absent"),
            Term::Exactly(value) => write!(f, "{value}"),
            Term::Constant(tensor) => write!(f, "{tensor:?}"),
            Term::Sizes(_, sizes) => write!(f, "{sizes:?}"),
            Term::Result(node, None) => write!(f, "{}({})", node.op, list(&node.operands, ", ")),
            Term::Result(node, Some(index)) => write!(f, "{}({}).{index}", node.op, list(&node.operands, ", ")),
            Term::OneOf(alternatives) => f.write_str(&list(alternatives, " | ")),
            Term::Each(results) => write!(f, "({})", list(results, ", ")),
            Term::Misuse(method) => write!(f, "<misplaced {method}>"),
        }
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}
