//! Converts a graph to what a target accepts, and says what is left and why.
//!
//! Rules are tried on illegal nodes alone, later ones first. What a rule makes is converted in its turn.

mod casts;
mod target;
mod types;

use std::collections::BTreeSet;
use std::fmt;

use casts::Casts;
use ir_core::{Copier, Node, NodeId, RegionId, Type};
use rustc_hash::FxHashMap;
use shape_infer::Shapes;
use smol_str::SmolStr;
pub use target::Target;
use types::PatchCasts;
pub use types::TypeConverter;

use crate::driver::growth_limit;
use crate::{Mismatch, Patch, RewriteError, RewriteReport, Rewriter, Rule, RuleSet};

/// How many times in a row the nodes that a rule made are converted again.
const MOST_STEPS: usize = 16;

/// A target, with the rules that lead to it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Conversion {
    target: Target,
    rules: RuleSet,
    types: Option<TypeConverter>,
    is_full: bool,
}

impl Conversion {
    /// A partial conversion: what cannot be converted stays, and is listed.
    pub fn new(target: Target, rules: RuleSet) -> Self {
        Self { target, rules, types: None, is_full: false }
    }

    /// Converts types too. Each replacement reads and gives the new types, and a node that is illegal only for its types
    /// is rebuilt on them. Casts stay where converted nodes meet others, inputs or outputs, and count as legal.
    pub fn with_types(self, types: TypeConverter) -> Self {
        Self { types: Some(types), ..self }
    }

    /// Makes the conversion full: if anything is left, it fails and the graph is as it was.
    pub fn full(self) -> Self {
        Self { is_full: true, ..self }
    }
}

/// What a conversion did, and what it could not do.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Converted {
    /// The rules that fired, and the facts that were lost.
    pub report: RewriteReport,
    /// The nodes that are still illegal, oldest first.
    pub left: Vec<Illegal>,
}

/// A node that the target does not accept. It prints with its reason.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Illegal {
    /// The node.
    pub node: NodeId,
    /// What messages call it.
    pub label: String,
    /// Why it was not converted.
    pub reason: Reason,
}

/// Why a node was not converted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant and fields are")]
pub enum Reason {
    #[error("no rule converts this operation")]
    NoRule,
    #[error("the type {0} is not legal")]
    Type(Type),
    #[error("`{rule}` does not apply: {cause}")]
    #[non_exhaustive]
    Mismatch { rule: String, cause: Mismatch },
    #[error(transparent)]
    Refused(Box<RewriteError>),
    #[error("it is still illegal after {MOST_STEPS} rules in a row")]
    Endless,
}

impl fmt::Display for Illegal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.label, self.reason)
    }
}

impl Rewriter<'_> {
    /// Converts every node that the target does not accept, in every region and function.
    pub fn convert(&mut self, conversion: &Conversion) -> Result<Converted, RewriteError> {
        if !conversion.is_full {
            return self.convert_partly(conversion);
        }
        self.atomically(|this| match this.convert_partly(conversion)? {
            converted if converted.left.is_empty() => Ok(converted),
            Converted { left, .. } => Err(RewriteError::Illegal { left }),
        })
    }

    fn convert_partly(&mut self, conversion: &Conversion) -> Result<Converted, RewriteError> {
        let mut converter = Converter { conversion, casts: Casts::default(), reasons: FxHashMap::default() };
        let report = self.run(|rewriter| converter.run(rewriter))?;
        let left =
            self.read(|shapes| shapes.graph().nodes().filter_map(|node| converter.why_illegal(node, shapes)).collect());
        Ok(Converted { report, left })
    }
}

struct Converter<'c> {
    conversion: &'c Conversion,
    casts: Casts,
    /// Why a node was given up on, where that cannot be told from the graph afterwards.
    reasons: FxHashMap<NodeId, Reason>,
}

impl<'c> Converter<'c> {
    fn run(&mut self, rewriter: &mut Rewriter<'_>) -> Result<(), RewriteError> {
        rewriter.sweep()?;
        let most_nodes = growth_limit(rewriter.graph);
        // The rules that fired on the output of a rule, which are to blame if the graph grows without end.
        let mut repeated = BTreeSet::new();
        // Each node comes with the number of rules in a row that led to it.
        let mut pending: Vec<(NodeId, usize)> =
            rewriter.graph.regions().flat_map(|region| region.schedule()).map(|node| (node, 0)).collect();
        while let Some((node, steps)) = pending.pop() {
            let first = rewriter.graph.node_bound();
            let Some(rule) = self.convert_node(rewriter, node, steps)? else { continue };
            if steps > 0 {
                repeated.insert(rule.to_string());
                if rewriter.graph.node_bound() > most_nodes {
                    return Err(RewriteError::Endless { rules: repeated.into_iter().collect() });
                }
            }
            let added = rewriter.graph.nodes().rev().take_while(|node| node.id().index() >= first);
            pending.extend(Vec::from_iter(added.map(|node| (node.id(), steps + 1))).into_iter().rev());
        }
        self.casts.cancel(rewriter)
    }

    fn is_illegal(&self, node: Node<'_>, shapes: &Shapes<'_>) -> bool {
        !self.casts.contains(node.id()) && !self.conversion.target.is_legal(node, shapes)
    }

    fn rules_for(&self, node: Node<'_>) -> impl Iterator<Item = &'c Rule> {
        self.conversion.rules.rules.iter().filter(move |rule| rule.pattern().may_start_at(node.op()))
    }

    /// Gives the name of the rule that replaced the node, if one did.
    fn convert_node(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        node: NodeId,
        steps: usize,
    ) -> Result<Option<SmolStr>, RewriteError> {
        if steps == MOST_STEPS {
            self.reasons.insert(node, Reason::Endless);
            return Ok(None);
        }
        let patches = rewriter.read(|shapes| match shapes.graph().node(node) {
            Ok(node) if self.is_illegal(node, shapes) => self.patches_for(node, shapes, steps),
            _ => Ok(Vec::new()),
        })?;
        for (patch, casts) in patches {
            let refusal = match rewriter.stage(&patch) {
                Err(error) => error,
                Ok(staged) => {
                    self.casts.add(rewriter.graph, &staged, &casts);
                    match rewriter.commit_staged(&[staged], Vec::new()) {
                        Ok(_) => {
                            rewriter.report.add_firing(&patch.name);
                            return Ok(Some(patch.name));
                        }
                        Err(error) if error.is_refused_commit() => error,
                        Err(error) => return Err(error),
                    }
                }
            };
            self.reasons.insert(node, Reason::Refused(Box::new(refusal)));
        }
        Ok(None)
    }

    /// The replacements to try for an illegal node, in order.
    fn patches_for(
        &self,
        node: Node<'_>,
        shapes: &Shapes<'_>,
        steps: usize,
    ) -> Result<Vec<(Patch, PatchCasts)>, RewriteError> {
        let mut patches = Vec::new();
        for rule in self.rules_for(node) {
            patches.extend(rule.patch(node, shapes)?);
        }
        let Some(types) = &self.conversion.types else {
            return Ok(patches.into_iter().map(|patch| (patch, PatchCasts::default())).collect());
        };
        // A node that an earlier step made has had its types converted already.
        let is_only_mistyped = steps == 0 && self.conversion.target.has_operation(node, shapes);
        if is_only_mistyped && node.regions().len() == 0 && !node.op().decl().is_constant() {
            patches.push(rebuilt(node)?);
        }
        patches.iter().map(|patch| Ok(types.wrap(patch, shapes)?)).collect()
    }

    fn why_illegal(&self, node: Node<'_>, shapes: &Shapes<'_>) -> Option<Illegal> {
        if !self.is_illegal(node, shapes) {
            return None;
        }
        let target = &self.conversion.target;
        let mismatch =
            |rule: &Rule| Some(Reason::Mismatch { rule: rule.name().to_owned(), cause: rule.mismatch(node, shapes)? });
        let mistyped = || target.illegal_type(node, shapes).filter(|_| target.has_operation(node, shapes));
        let reason =
            self.reasons.get(&node.id()).cloned().or_else(|| Some(Reason::Type(shapes.readable_type(mistyped()?))));
        let reason = reason.or_else(|| self.rules_for(node).find_map(mismatch)).unwrap_or(Reason::NoRule);
        Some(Illegal { node: node.id(), label: node.to_string(), reason })
    }
}

/// The patch that replaces a node by a copy of itself, for the type converter to wrap.
fn rebuilt(node: Node<'_>) -> Result<Patch, RewriteError> {
    let (mut patch, mut copier) = (Patch::new("convert-types", node.graph()), Copier::for_draft());
    patch.copy(&mut copier, [node], RegionId::MAIN)?;
    for result in node.results() {
        let own = copier.value(result)?;
        patch.set_name(own, "")?;
        patch.declare_type(own, Type::Unknown)?;
        patch.replace(result, own);
    }
    patch.remove(node.id());
    Ok(patch)
}
