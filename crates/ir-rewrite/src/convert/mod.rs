//! Converts a graph to what a target accepts, and says what is left and why.
//!
//! Rules are tried on illegal nodes alone, later ones first. What a rule makes is converted in its turn.

mod target;
mod types;

use std::fmt;

use ir_core::{Copier, Node, NodeId, RegionId, Type, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};
use shape_infer::{FoldBudget, Shapes};
pub use target::Target;
pub use types::TypeConverter;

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
        let before = conversion.is_full.then(|| self.graph.clone());
        let mut converter = Converter {
            conversion,
            casts: Default::default(),
            inward: Vec::new(),
            outward: Default::default(),
            reasons: Default::default(),
        };
        let report = self.run(|rewriter| converter.run(rewriter));
        let left = self.read(|shapes| {
            shapes.graph().nodes().filter_map(|node| converter.verdict(node, shapes)).collect::<Vec<_>>()
        });
        if let Some(before) = before.filter(|_| report.is_err() || !left.is_empty()) {
            self.edit(|graph| *graph = before);
            return report.and(Err(RewriteError::Illegal { left }));
        }
        Ok(Converted { report: report?, left })
    }
}

struct Converter<'c> {
    conversion: &'c Conversion,
    /// The nodes of the casts that the conversion added.
    casts: FxHashSet<NodeId>,
    /// The results of the casts to a new type, each with the first node of its cast.
    inward: Vec<(ValueId, NodeId)>,
    /// For the result of each cast back, the converted value.
    outward: FxHashMap<ValueId, ValueId>,
    /// Why the last attempt on a node failed, where a rule's replacement was refused.
    reasons: FxHashMap<NodeId, Reason>,
}

impl<'c> Converter<'c> {
    fn run(&mut self, rewriter: &mut Rewriter<'_>) -> Result<(), RewriteError> {
        rewriter.sweep()?;
        let mut pending: Vec<(NodeId, usize)> =
            rewriter.graph.regions().flat_map(|region| region.schedule()).map(|node| (node, 0)).collect();
        while let Some((node, steps)) = pending.pop() {
            let first = rewriter.graph.node_bound();
            if self.convert_node(rewriter, node, steps)? {
                let added = rewriter.graph.nodes().rev().take_while(|node| node.id().index() >= first);
                pending.extend(Vec::from_iter(added.map(|node| (node.id(), steps + 1))).into_iter().rev());
            }
        }
        self.cancel_casts(rewriter)
    }

    fn is_illegal(&self, node: Node<'_>, shapes: &Shapes<'_>) -> bool {
        !self.casts.contains(&node.id()) && !self.conversion.target.is_legal(node, shapes)
    }

    fn rules_for(&self, node: Node<'_>) -> impl Iterator<Item = &'c Rule> {
        self.conversion.rules.rules.iter().filter(move |rule| rule.pattern().may_start_at(node.op()))
    }

    /// Says whether the node was replaced.
    fn convert_node(&mut self, rewriter: &mut Rewriter<'_>, id: NodeId, steps: usize) -> Result<bool, RewriteError> {
        let patches = rewriter.read(|shapes| {
            let Some(node) = shapes.graph().node(id).ok().filter(|&node| self.is_illegal(node, shapes)) else {
                return Ok(Vec::new());
            };
            let mut patches = Vec::new();
            for rule in self.rules_for(node) {
                patches.extend(rule.patch(node, shapes)?);
            }
            // A node that a rule or a retyping made has had its types converted already.
            let is_only_mistyped =
                self.conversion.types.is_some() && steps == 0 && self.conversion.target.has_operation(node, shapes);
            if is_only_mistyped && node.regions().len() == 0 && !node.op().decl().is_constant() {
                patches.push(rebuilt(node)?);
            }
            let wrap = |patch| {
                self.conversion
                    .types
                    .as_ref()
                    .map_or_else(|| Ok((Patch::clone(patch), Default::default())), |it| it.wrap(patch, shapes))
            };
            Ok::<_, RewriteError>(patches.iter().map(wrap).collect::<Result<Vec<_>, _>>()?)
        })?;
        if steps == MOST_STEPS && !patches.is_empty() {
            self.reasons.insert(id, Reason::Endless);
            return Ok(false);
        }
        for (patch, casts) in patches {
            let staged = match rewriter.stage(&patch) {
                Ok(staged) => staged,
                Err(error) => {
                    self.reasons.insert(id, Reason::Refused(Box::new(error)));
                    continue;
                }
            };
            let ends =
                |(result, operand): (ValueId, ValueId)| Some((staged.copier.get(result)?, staged.copier.get(operand)?));
            for (is_inward, (result, operand)) in casts
                .inward
                .iter()
                .map(|&it| (true, it))
                .chain(casts.outward.iter().map(|&it| (false, it)))
                .filter_map(|(way, it)| Some((way, ends(it)?)))
            {
                let nodes = nodes_between(rewriter.graph.value(result)?, operand);
                self.inward.extend(nodes.last().filter(|_| is_inward).map(|&first| (result, first)));
                self.outward.extend((!is_inward).then_some((result, operand)));
                self.casts.extend(nodes);
            }
            rewriter.commit_staged(&[staged], Vec::new())?;
            rewriter.report.add_firing(&patch.name);
            return Ok(true);
        }
        Ok(false)
    }

    /// Removes each cast to a new type that undoes a cast back, or that is of a constant.
    fn cancel_casts(&mut self, rewriter: &mut Rewriter<'_>) -> Result<(), RewriteError> {
        let (rules, mut budget) = (rewriter.rules, FoldBudget::default());
        let mut firsts: FxHashMap<ValueId, ValueId> = FxHashMap::default();
        for &(result, first) in &self.inward {
            let graph = &*rewriter.graph;
            let (Ok(result), Some(source)) =
                (graph.value(result), graph.node(first).ok().and_then(|node| node.operand(0)))
            else {
                continue;
            };
            let is_in_scope =
                |known: &ValueId| graph.value(*known).is_ok_and(|known| known.region().id() == result.region().id());
            let mut patch = Patch::new("cancel-casts", graph);
            let folded =
                |cast: Node<'_>| shape_infer::fold(rules, cast, &[Some(source.as_constant()?)], &mut budget)?.pop();
            let own =
                match self.outward.get(&source.id()).copied().or(firsts.get(&source.id()).copied().filter(is_in_scope))
                {
                    Some(converted) => patch.link(converted),
                    None => match result.producer().filter(|node| node.id() == first).and_then(folded) {
                        Some(tensor) => patch
                            .constant_beside(source.producer().map_or("", |it| it.op().dialect()), tensor)?
                            .value()?,
                        None => {
                            firsts.insert(source.id(), result.id());
                            continue;
                        }
                    },
                };
            let (source, is_constant) = (source.id(), patch.links.is_empty());
            patch.replace(result, own);
            rewriter.refresh();
            let staged = rewriter.stage(&patch)?;
            firsts.extend(staged.pairs.first().filter(|_| is_constant).map(|&(_, constant)| (source, constant)));
            rewriter.commit_staged(&[staged], Vec::new())?;
        }
        Ok(())
    }

    fn verdict(&self, node: Node<'_>, shapes: &Shapes<'_>) -> Option<Illegal> {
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

/// The patch that replaces a node by its like, for the type converter to wrap.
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

/// The nodes of one cast, from the one that gives `result` back to the one that reads `operand`.
fn nodes_between(result: Value<'_>, operand: ValueId) -> Vec<NodeId> {
    let values = std::iter::successors(Some(result), |value| value.producer()?.operand(0));
    values.take_while(|value| value.id() != operand).filter_map(Value::producer).map(Node::id).collect()
}
