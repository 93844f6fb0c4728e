//! Why a rule is malformed, why a pattern did not match, and why a rewrite was refused.

use ir_core::{Arity, Diagnostic, GraphError, Type};

use crate::Illegal;

/// A rule that could never work as written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("rule `{rule}` is malformed: {fault}")]
#[non_exhaustive]
pub struct RuleError {
    /// The rule's name.
    pub rule: String,
    /// What is wrong with it.
    pub fault: RuleFault,
}

/// The ways in which a pattern or a template can be malformed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant and fields are")]
pub enum RuleFault {
    #[error("there is no operation `{op}`{}", hint(.closest))]
    #[non_exhaustive]
    UnknownOperation { op: String, closest: Option<String> },
    #[error("`{op}` has no attribute `{name}`{}", hint(.closest))]
    #[non_exhaustive]
    UnknownAttribute { op: String, name: String, closest: Option<String> },
    #[error("attribute `{name}` of `{op}` cannot be {value}")]
    #[non_exhaustive]
    AttributeKind { op: String, name: String, value: String },
    #[error("attribute `{name}` of `{op}` is required")]
    #[non_exhaustive]
    MissingAttribute { op: String, name: String },
    #[error("the number of operands of `{op}` is {expected}, not {found}")]
    #[non_exhaustive]
    OperandCount { op: String, expected: Arity, found: usize },
    #[error("`{op}` has no result {index}")]
    #[non_exhaustive]
    NoSuchResult { op: String, index: usize },
    #[error("`{name}` is used both for {first} and for {second}")]
    #[non_exhaustive]
    TwoKinds { name: String, first: &'static str, second: &'static str },
    #[error("the pattern does not always bind `{name}`")]
    #[non_exhaustive]
    Unbound { name: String },
    #[error("the pattern has no variable `{name}` for {kind}")]
    #[non_exhaustive]
    NoSuchVariable { name: String, kind: &'static str },
    #[error("{what} cannot stand {place}")]
    #[non_exhaustive]
    Misplaced { what: String, place: &'static str },
}

fn hint(closest: &Option<String>) -> String {
    closest.as_ref().map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}

/// Why a pattern did not match, at the furthest point that any attempt reached.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant and fields are")]
pub enum Mismatch {
    #[error("expected {expected}, found {found}")]
    #[non_exhaustive]
    Different { expected: String, found: String },
    #[error("the operands of {node} do not fit {pattern}")]
    #[non_exhaustive]
    Operands { node: String, pattern: String },
    #[error("attribute `{name}` of {node} is {found}, not {expected}")]
    #[non_exhaustive]
    Attribute { node: String, name: String, expected: String, found: String },
    #[error("`{name}` would have to be two different things")]
    #[non_exhaustive]
    Repeated { name: String },
    #[error("{value} fails the test on {pattern}")]
    #[non_exhaustive]
    Test { value: String, pattern: String },
    #[error("the pattern matches, but the guard says no")]
    Guard,
    #[error("the pattern matches, but the rule gives no replacement")]
    NoReplacement,
    #[error("the pattern matches, but the graph cannot hold the replacement: {cause}")]
    #[non_exhaustive]
    Inexpressible { cause: String },
    #[error("the pattern matches, but {0}")]
    Declined(Box<RewriteError>),
    #[error(transparent)]
    Malformed(#[from] RuleFault),
}

/// Why a [`Rewriter`](crate::Rewriter) stopped. The graph holds the rewrites made before, and nothing of this one.
///
/// An error that shows only at the end of a [pass](crate::Rewriter::run) takes back the whole pass, and any error of a
/// [full](crate::Conversion::full) conversion the whole conversion.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant and fields are")]
pub enum RewriteError {
    #[error("a graph with errors cannot be rewritten: {}", .cause.message)]
    #[non_exhaustive]
    InvalidGraph { cause: Box<Diagnostic> },
    #[error("`{rule}` cannot replace {node}: {}", .cause.message)]
    #[non_exhaustive]
    InvalidReplacement { rule: String, node: String, cause: Box<Diagnostic> },
    #[error("`{rule}` would change the type of {node} from {old} to {new}")]
    #[non_exhaustive]
    ChangesType { rule: String, node: String, old: Type, new: Type },
    #[error("`{rule}` gives {found} values for the {expected} of {node}")]
    #[non_exhaustive]
    ResultCount { rule: String, node: String, expected: usize, found: usize },
    #[error("`{rule}` would replace {node} by something that needs its result")]
    #[non_exhaustive]
    Circular { rule: String, node: String },
    #[error("`{rule}` would replace {node} by something that fits fewer inputs")]
    #[non_exhaustive]
    Restricts { rule: String, node: String },
    #[error("applying {} would break the graph: {}", quoted(.rules), .cause.message)]
    #[non_exhaustive]
    BreaksGraph { rules: Vec<String>, cause: Box<Diagnostic> },
    #[error("rewriting does not end: {} fired again and again", quoted(.rules))]
    #[non_exhaustive]
    Endless { rules: Vec<String> },
    #[error("`{rule}` would replace a value of {node} twice")]
    #[non_exhaustive]
    ReplacesTwice { rule: String, node: String },
    #[error("the target does not accept {} node(s){}", .left.len(), .left.first().map(|first| format!(", the first {first}")).unwrap_or_default())]
    #[non_exhaustive]
    Illegal { left: Vec<Illegal> },
    #[error("{node} names no function")]
    #[non_exhaustive]
    NoCall { node: String },
    #[error("`{value}` is inside a region or a function, and only the main graph can be cut")]
    #[non_exhaustive]
    Nested { value: String },
    #[error("there is no {what} `{name}` to link{}", hint(.closest))]
    #[non_exhaustive]
    NoSuchEnd { what: &'static str, name: String, closest: Option<String> },
    #[error("input `{input}` is {wanted}, and would be fed {given}")]
    #[non_exhaustive]
    DoesNotFit { input: String, wanted: Type, given: Type },
    #[error("both graphs have an output `{name}`")]
    #[non_exhaustive]
    SharedOutput { name: String },
    #[error(transparent)]
    Rule(#[from] RuleError),
    #[error(transparent)]
    Graph(#[from] GraphError),
}

impl RewriteError {
    /// Whether this error of a commit means that its patches were taken back, so that the rewriter can go on.
    pub(crate) fn is_refused_commit(&self) -> bool {
        matches!(self, Self::Circular { .. } | Self::BreaksGraph { .. })
    }
}

fn quoted(names: &[String]) -> String {
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
