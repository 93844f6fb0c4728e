//! Builds a patch into its host and tries it against the shapes, with nothing reading the new nodes yet.

use ir_core::{Copier, Graph, GraphError, Node, NodeId, RegionId, Role, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};
use shape_infer::Objection;
use smol_str::SmolStr;

use crate::{Patch, RewriteError, Rewriter};

/// A patch that is in the graph, but that nothing reads yet.
#[derive(Default)]
pub(crate) struct Staged {
    pub rule: SmolStr,
    /// The nodes that go once nothing reads them, whether or not they are pure.
    pub removed: Vec<NodeId>,
    pub added: Vec<NodeId>,
    /// Each value that is replaced, with the one to take its place.
    pub pairs: Vec<(ValueId, ValueId)>,
    /// The graph's value for each of the patch's.
    pub copier: Copier,
    /// What the graph did not have before.
    pub functions: Vec<String>,
    pub dialects: Vec<String>,
}

impl Staged {
    /// What messages call the part of the graph that it stands for.
    pub(crate) fn subject(&self, graph: &Graph) -> String {
        let value = || graph.value(self.pairs.first()?.0).ok();
        match self.removed.first().and_then(|&node| graph.node(node).ok()).or_else(|| value()?.producer()) {
            Some(node) => node.to_string(),
            None => value().map_or("nothing".to_owned(), |value| format!("`{value}`")),
        }
    }

    /// Takes it out of the graph again.
    pub(crate) fn discard(&self, graph: &mut Graph) -> Result<(), GraphError> {
        self.added.iter().rev().try_for_each(|&node| graph.erase(node))?;
        self.functions.iter().for_each(|name| graph.remove_function(name));
        self.dialects.iter().for_each(|name| graph.forget_dialect(name));
        Ok(())
    }
}

impl Rewriter<'_> {
    /// Builds a patch and checks it, against shapes that were current when it was made. A failure leaves nothing.
    pub(crate) fn stage(&mut self, patch: &Patch) -> Result<Staged, RewriteError> {
        let new_dialects = patch.dialects().map(|(name, _)| name).filter(|name| !self.graph.has_dialect(name));
        let mut staged = Staged {
            rule: patch.name.clone(),
            dialects: new_dialects.map(str::to_owned).collect(),
            ..Staged::default()
        };
        let first = self.graph.node_bound();
        match self.build(patch, &mut staged).and_then(|matched| self.try_out(&staged, &matched)) {
            Ok(()) => Ok(staged),
            Err(error) => {
                // A copy that failed half way may have left nodes in a region that has no owner.
                let added = self.graph.nodes().rev().take_while(|node| node.id().index() >= first).map(Node::id);
                for node in Vec::from_iter(added) {
                    self.graph
                        .erase(node)
                        .or_else(|error| if matches!(error, GraphError::StaleNode(_)) { Ok(()) } else { Err(error) })?;
                }
                Staged { added: Vec::new(), ..staged }.discard(self.graph)?;
                Err(error)
            }
        }
    }

    /// Copies the patch into the graph, and gives the old nodes that it stands for, each before those that it reads.
    fn build(&mut self, patch: &Patch, staged: &mut Staged) -> Result<Vec<NodeId>, RewriteError> {
        let (region, targets) = self.check_links(patch, staged)?;
        let mut copier = Copier::for_draft();
        patch.links.iter().for_each(|(&host, &own)| copier.map(own, host));
        for function in patch.functions() {
            staged.functions.push(copier.function(function, self.graph)?.to_owned());
        }
        staged.added = copier.operations(patch.main(), self.graph, region)?;
        for &(old, own) in &patch.replacements {
            staged.pairs.push((old, copier.value(patch.value(own)?)?));
        }
        staged.copier = copier;
        inherit(self.graph, staged, targets.first().copied())?;
        Ok(if patch.matched.is_empty() { targets } else { patch.matched.clone() })
    }

    /// Checks how the patch is tied to the graph, and gives the region for its nodes with the nodes that it stands for.
    fn check_links(&mut self, patch: &Patch, staged: &mut Staged) -> Result<(RegionId, Vec<NodeId>), RewriteError> {
        let graph = &*self.graph;
        let targets = patch.targets(graph)?;
        let replaced: FxHashSet<ValueId> = patch.replacements.iter().map(|&(old, _)| old).collect();
        let is_replaced = |node: &&Node<'_>| node.results().all(|result| replaced.contains(&result.id()));
        let whole =
            targets.iter().filter(is_replaced).filter(|node| node.role() == Role::Operation).map(|node| node.id());
        staged.removed = patch.removed.iter().copied().chain(whole).collect();
        let (rule, node) =
            (|| patch.name.to_string(), || targets.first().map_or("nothing".to_owned(), Node::to_string));

        let removed: FxHashSet<NodeId> = staged.removed.iter().copied().collect();
        let goes = |user: Node<'_>| {
            std::iter::successors(Some(user), |it| it.region().owner()).any(|it| removed.contains(&it.id()))
        };
        for &id in &patch.removed {
            let doomed =
                Some(graph.node(id)?).filter(|it| it.role() == Role::Operation).ok_or(GraphError::Structural)?;
            let is_needed =
                |value: &Value<'_>| patch.links.contains_key(&value.id()) || !value.uses().all(|it| goes(it.node()));
            if let Some(needed) = doomed.results().filter(|it| !replaced.contains(&it.id())).find(is_needed) {
                return Err(GraphError::StillUsed(needed.id()).into());
            }
        }
        let links: Vec<Value<'_>> = patch.links.keys().map(|&host| graph.value(host)).collect::<Result<_, _>>()?;
        if replaced.len() < patch.replacements.len() {
            return Err(RewriteError::ReplacesTwice { rule: rule(), node: node() });
        }
        if links.iter().any(|link| replaced.contains(&link.id())) {
            return Err(RewriteError::Circular { rule: rule(), node: node() });
        }
        let regions = replaced
            .iter()
            .filter_map(|&old| graph.value(old).ok())
            .map(Value::region)
            .chain(targets.iter().map(|it| it.region()));
        let region =
            regions.min_by_key(|region| (region.ancestors().count(), region.id())).map_or(RegionId::MAIN, |it| it.id());
        let (links, targets) =
            (Vec::from_iter(links.into_iter().map(Value::id)), Vec::from_iter(targets.iter().map(|it| it.id())));
        // Nodes that are merged into one need each other's operands, and one of those may come after another's result.
        if targets.len() > 1 && self.closes_a_cycle(&links, &targets) {
            return Err(RewriteError::Circular {
                rule: patch.name.to_string(),
                node: self.graph.node(targets[0])?.to_string(),
            });
        }
        Ok((region, targets))
    }

    fn closes_a_cycle(&mut self, links: &[ValueId], targets: &[NodeId]) -> bool {
        let (graph, shapes) = self.shapes_as_they_are();
        let targets: Vec<Node<'_>> = targets.iter().filter_map(|&node| graph.node(node).ok()).collect();
        let links = links.iter().filter_map(|&link| graph.value(link).ok());
        shapes.any_depends_on(links, &targets)
    }

    fn try_out(&mut self, staged: &Staged, matched: &[NodeId]) -> Result<(), RewriteError> {
        if !staged.functions.is_empty() {
            // A call is inferred from its function's signature, which only a whole run finds.
            self.refresh();
        }
        let rules = self.rules;
        let (graph, shapes) = self.shapes_as_they_are();
        let (rule, node) = (|| staged.rule.to_string(), || staged.subject(graph));
        shapes.try_out(graph, rules, matched, &staged.added, &staged.pairs).map_err(|objection| match objection {
            Objection::Invalid(cause) => RewriteError::InvalidReplacement { rule: rule(), node: node(), cause },
            Objection::Differs(old, new) => RewriteError::ChangesType { rule: rule(), node: node(), old, new },
            _ => RewriteError::Restricts { rule: rule(), node: node() },
        })
    }
}

/// Gives the new nodes the place in the source of the `first` old one, and each replacement what described its original.
fn inherit(graph: &mut Graph, staged: &Staged, first: Option<NodeId>) -> Result<(), GraphError> {
    if let Some(old) = first.map(|node| graph.node(node)).transpose()? {
        let (span, call_site) = (old.span(), old.call_site());
        for &node in &staged.added {
            if graph.node(node)?.span().is_none() {
                span.map_or(Ok(()), |span| graph.set_span(node, span))?;
                graph.set_call_site(node, call_site)?;
            }
        }
    }
    let mut heirs = FxHashMap::default();
    for &(old, new) in &staged.pairs {
        let (old, new) = (graph.value(old)?, graph.value(new)?);
        let is_new =
            |node: &Node<'_>| staged.added.binary_search(&node.id()).is_ok() && !node.op().decl().is_constant();
        let Some((original, heir)) = old.producer().zip(new.producer().filter(is_new)) else { continue };
        let is_first =
            heir.name().is_none() && heir.encoding().is_none() && !heirs.values().any(|&known| known == heir.id());
        let inherits = is_first
            && staged.removed.contains(&original.id())
            && *heirs.entry(original.id()).or_insert(heir.id()) == heir.id();
        let description = inherits.then(|| (SmolStr::new(original.name().unwrap_or_default()), original.encoding()));
        let (hint, new, heir) =
            (old.declared_type().filter(|_| new.declared_type().is_none()).cloned(), new.id(), heir.id());
        hint.map_or(Ok(()), |hint| graph.declare_type(new, hint))?;
        if let Some((name, encoding)) = description {
            graph.set_node_name(heir, &name)?;
            graph.inherit_encoding(heir, encoding)?;
        }
    }
    Ok(())
}
