//! Checks that a graph is well formed, from the operations' declarations alone. Types are not its business.

use std::collections::HashSet;

use crate::{
    Arity, AttrDecl, AttrKind, Attribute, Diagnostic, Graph, Limit, LimitExceeded, Limits, Node, NodeId, OpDecl,
    Severity, closest_name,
};

/// One thing that is wrong with one node.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// The node.
    pub node: NodeId,
    /// What is wrong.
    pub kind: FaultKind,
}

impl Fault {
    /// The fault as an error that names its node and place in `graph`.
    pub fn diagnostic(&self, graph: &Graph) -> Diagnostic {
        match graph.node(self.node) {
            Ok(node) => node.diagnostic(Severity::Error, &self.kind),
            Err(_) => Diagnostic::error(self.kind.to_string()),
        }
    }
}

/// The ways in which a node can be malformed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant and fields are")]
pub enum FaultKind {
    #[error("expected {expected} {}, found {found}", plural("operand", *.expected))]
    #[non_exhaustive]
    OperandCount { expected: Arity, found: usize },
    #[error("expected {expected} {}, found {found}", plural("result", *.expected))]
    #[non_exhaustive]
    ResultCount { expected: Arity, found: usize },
    #[error("expected {expected} {}, found {found}", plural("region", *.expected))]
    #[non_exhaustive]
    RegionCount { expected: Arity, found: usize },
    #[error("operand {operand} is required but absent")]
    #[non_exhaustive]
    AbsentOperand { operand: usize },
    #[error("operand {operand} reads a value that was erased")]
    #[non_exhaustive]
    DanglingOperand { operand: usize },
    #[error("operand {operand} reads a value from a region that does not enclose this one")]
    #[non_exhaustive]
    OutOfScope { operand: usize },
    #[error("attribute `{name}` is required")]
    #[non_exhaustive]
    MissingAttribute { name: String },
    #[error("there is no attribute `{name}`{}", .closest.as_ref().map(|name| format!("; did you mean `{name}`?")).unwrap_or_default())]
    #[non_exhaustive]
    UnknownAttribute { name: String, closest: Option<String> },
    #[error("attribute `{name}` is given twice")]
    #[non_exhaustive]
    RepeatedAttribute { name: String },
    #[error("attribute `{name}` must be {expected}")]
    #[non_exhaustive]
    AttributeKind { name: String, expected: AttrKind },
    #[error("attribute `{name}` stands for a region that the node does not have")]
    #[non_exhaustive]
    UnknownRegion { name: String },
    #[error("there is no function `{name}`")]
    #[non_exhaustive]
    UnknownFunction { name: String },
    #[error("it depends on its own result, through a cycle of length {length}")]
    #[non_exhaustive]
    Cycle { length: usize },
    #[error(transparent)]
    Limit(LimitExceeded),
}

fn plural(noun: &str, count: Arity) -> String {
    format!("{noun}{}", if count.max().unwrap_or(count.min()) == 1 { "" } else { "s" })
}

/// Every fault of the graph, in live and dead nodes alike, ordered by node.
pub fn verify(graph: &Graph, limits: &Limits) -> Vec<Fault> {
    let mut faults = Vec::new();
    // Scopes and cycles cost time for each level, so too deep a graph is refused before they are looked at.
    for region in graph.regions() {
        let depth = region.ancestors().skip(1).take(limits.get(Limit::Nesting).saturating_add(1)).count();
        if let (Err(exceeded), Some(owner)) = (limits.check(Limit::Nesting, depth), region.owner()) {
            return vec![Fault { node: owner.id(), kind: FaultKind::Limit(exceeded) }];
        }
    }
    for node in graph.nodes() {
        let decl = node.op().decl();
        verify_connections(node, decl, &mut faults);
        // Shared attributes were checked with the older node, and passed if there is no fault yet. Only a reference
        // to a region could be valid there and not here.
        let is_checked = node.repeats_attributes() && faults.is_empty() && decl.region_count().max() == Some(0);
        if !is_checked && node.attrs().len() + decl.required_attrs > 0 {
            verify_attributes(node, decl, &mut faults);
        }
    }
    for cycle in graph.regions().flat_map(|region| region.cycles()) {
        faults.push(Fault { node: cycle[0], kind: FaultKind::Cycle { length: cycle.len() } });
    }
    faults.sort_by_key(|fault| fault.node);
    faults
}

/// Appends the faults of one node that can be seen without following its operands further.
pub fn verify_node(node: Node<'_>, faults: &mut Vec<Fault>) {
    verify_connections(node, node.op().decl(), faults);
    verify_attributes(node, node.op().decl(), faults);
}

#[inline(always)]
fn verify_connections(node: Node<'_>, decl: &OpDecl, faults: &mut Vec<Fault>) {
    let mut report = |kind| faults.push(Fault { node: node.id(), kind });
    let (operands, results, regions) = (node.operand_count(), node.results().len(), node.region_count());
    if !decl.operand_count().contains(operands) {
        report(FaultKind::OperandCount { expected: decl.operand_count(), found: operands });
    }
    if !decl.result_count().contains(results) {
        report(FaultKind::ResultCount { expected: decl.result_count(), found: results });
    }
    if !decl.region_count().contains(regions) {
        report(FaultKind::RegionCount { expected: decl.region_count(), found: regions });
    }
    let is_flat_and_whole = node.graph().is_flat_and_whole();
    for (operand, value) in node.operands().enumerate() {
        match value {
            None if decl.may_omit(operand) => {}
            None => report(FaultKind::AbsentOperand { operand }),
            Some(_) if is_flat_and_whole => {}
            Some(value) if value.is_erased() => report(FaultKind::DanglingOperand { operand }),
            Some(value) if value.region().enclosing(node).is_none() => report(FaultKind::OutOfScope { operand }),
            Some(_) => {}
        }
    }
}

/// Checks attributes for as long as each is declared and new, which needs no allocation.
#[inline(never)]
fn verify_attributes(node: Node<'_>, decl: &OpDecl, faults: &mut Vec<Fault>) {
    let report = &mut |kind| faults.push(Fault { node: node.id(), kind });
    let (given, mut required) = (node.named_attrs(), decl.required_attrs);
    for (at, (name, value)) in given.iter().enumerate() {
        match decl.wanted_attr(name.as_wanted()) {
            Some(attr) if given[..at].iter().all(|(earlier, _)| earlier != name) => {
                required -= usize::from(attr.default_value().is_none());
                verify_declared(node, attr, name.as_str(), value, report);
            }
            _ => return verify_attributes_from(at, node, decl, faults),
        }
    }
    if required > 0 {
        verify_attributes_from(node.attrs().len(), node, decl, faults);
    }
}

/// The general case: checks the attributes from `first` on, and that no required one is missing.
#[cold]
fn verify_attributes_from(first: usize, node: Node<'_>, decl: &OpDecl, faults: &mut Vec<Fault>) {
    let report = &mut |kind| faults.push(Fault { node: node.id(), kind });
    // A file can give a node any number of attributes, so comparing each pair would take too long.
    let mut seen: HashSet<&str> = node.attrs().take(first).map(|(name, _)| name).collect();
    for (name, value) in node.attrs().skip(first) {
        match decl.find_attr(name) {
            _ if !seen.insert(name) => report(FaultKind::RepeatedAttribute { name: name.to_owned() }),
            Some(attr) => verify_declared(node, attr, name, value, report),
            None if decl.takes_other_attrs() => verify_value(node, name, value, report),
            None => {
                let closest = closest_name(name, decl.attrs().iter().map(AttrDecl::name)).map(str::to_owned);
                report(FaultKind::UnknownAttribute { name: name.to_owned(), closest });
            }
        }
    }
    for attr in decl.attrs().iter().filter(|attr| attr.default_value().is_none() && !seen.contains(attr.name())) {
        report(FaultKind::MissingAttribute { name: attr.name().to_owned() });
    }
}

#[inline(always)]
fn verify_declared(node: Node<'_>, attr: &AttrDecl, name: &str, value: &Attribute, report: &mut impl FnMut(FaultKind)) {
    match attr.kind().accepts(value) {
        true => verify_value(node, name, value, report),
        false => report(FaultKind::AttributeKind { name: name.to_owned(), expected: attr.kind() }),
    }
}

/// Checks that the functions and regions that an attribute refers to exist.
#[inline(always)]
fn verify_value(node: Node<'_>, name: &str, value: &Attribute, report: &mut impl FnMut(FaultKind)) {
    match value {
        Attribute::Function(callee) if node.graph().function(callee).is_none() => {
            report(FaultKind::UnknownFunction { name: callee.to_string() });
        }
        Attribute::Region(index) if node.nested(*index as usize).is_none() => {
            report(FaultKind::UnknownRegion { name: name.to_owned() });
        }
        Attribute::List(items) if !items.iter().all(|item| matches!(item, Attribute::Int(_))) => {
            verify_items(node, name, items, report)
        }
        _ => {}
    }
}

fn verify_items(node: Node<'_>, name: &str, items: &[Attribute], report: &mut impl FnMut(FaultKind)) {
    items.iter().for_each(|item| verify_value(node, name, item, report));
}
