//! Builds a patch into its host and tries it against the shapes, with nothing reading the new nodes yet.

use ir_core::{Copier, Graph, GraphError, Node, NodeId, RegionId, Role, Value, ValueId};
use rustc_hash::FxHashSet;
use shape_infer::Objection;
use smol_str::SmolStr;

use crate::{Patch, RewriteError, Rewriter};

/// A patch that is in the graph, but that nothing reads yet.
#[derive(Default)]
pub(crate) struct Staged {
    pub rule: SmolStr,
    /// The nodes that go once nothing reads them, whether or not they are pure.
    pub removed: Vec<NodeId>,
    /// The new nodes, oldest first, without those in their regions.
    pub added: Vec<NodeId>,
    /// Each value that is replaced, with the one to take its place.
    pub pairs: Vec<(ValueId, ValueId)>,
    /// The graph's value for each of the patch's.
    pub copier: Copier,
    /// The functions and dialects that the graph did not have before.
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
                // `added` is not enough: a copy that failed half way may have left nodes in a region without an owner.
                erase_nodes_from(self.graph, first)?;
                Staged { added: Vec::new(), ..staged }.discard(self.graph)?;
                Err(error)
            }
        }
    }

    /// Copies the patch into the graph, and gives the old nodes that it stands for, each before those that it reads.
    fn build(&mut self, patch: &Patch, staged: &mut Staged) -> Result<Vec<NodeId>, RewriteError> {
        let targets = patch.targets(self.graph)?;
        staged.removed = check_against_host(patch, self.graph, &targets)?;
        let region = home_region(patch, self.graph, &targets);
        let targets: Vec<NodeId> = targets.into_iter().map(Node::id).collect();
        // Nodes that are merged into one need each other's operands, and one of those may come after another's result.
        if targets.len() > 1 && self.closes_a_cycle(patch) {
            let (rule, node) = (patch.name.to_string(), self.graph.node(targets[0])?.to_string());
            return Err(RewriteError::Circular { rule, node });
        }

        let mut copier = Copier::for_draft();
        patch.links.iter().for_each(|(&host, &own)| copier.map(own, host));
        for function in patch.functions() {
            staged.functions.push(copier.function(function, self.graph)?.to_owned());
        }
        if !staged.functions.is_empty() {
            // Only a whole run finds a function's signature. It must not see the new nodes, or what they demand would
            // count as known to hold.
            self.refresh();
        }
        staged.added = copier.operations(patch.main(), self.graph, region)?;
        for &(old, own) in &patch.replacements {
            staged.pairs.push((old, copier.value(patch.value(own)?)?));
        }
        staged.copier = copier;

        if let Some(&first) = targets.first() {
            inherit_location(self.graph, first, &staged.added)?;
        }
        inherit_descriptions(self.graph, staged)?;
        Ok(if patch.matched.is_empty() { targets } else { patch.matched.clone() })
    }

    /// Whether a patch reads a value that is computed from one of the nodes that it stands for.
    pub(crate) fn closes_a_cycle(&mut self, patch: &Patch) -> bool {
        let (graph, shapes) = self.shapes_as_they_are();
        let links = patch.links.keys().filter_map(|&link| graph.value(link).ok());
        patch.targets(graph).is_ok_and(|targets| shapes.any_depends_on(links, &targets))
    }

    fn try_out(&mut self, staged: &Staged, matched: &[NodeId]) -> Result<(), RewriteError> {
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

/// Checks that what the patch reads, replaces and removes fits together, and gives the nodes that go with it: those that
/// it removes by name, and those whose results it replaces all of.
fn check_against_host(patch: &Patch, host: &Graph, targets: &[Node<'_>]) -> Result<Vec<NodeId>, RewriteError> {
    let replaced: FxHashSet<ValueId> = patch.replacements.iter().map(|&(old, _)| old).collect();
    let is_replaced = |value: Value<'_>| replaced.contains(&value.id());
    let whole = targets.iter().filter(|node| node.role() == Role::Operation && node.results().all(is_replaced));
    let removed: Vec<NodeId> = patch.removed.iter().copied().chain(whole.map(|node| node.id())).collect();

    let removed_set: FxHashSet<NodeId> = removed.iter().copied().collect();
    let survives = |node: Node<'_>| {
        std::iter::successors(Some(node), |node| node.region().owner()).all(|node| !removed_set.contains(&node.id()))
    };
    let is_needed =
        |value: Value<'_>| patch.links.contains_key(&value.id()) || value.uses().any(|used| survives(used.node()));
    for &node in &patch.removed {
        let node = host.node(node)?;
        if node.role() != Role::Operation {
            return Err(GraphError::Structural.into());
        }
        if let Some(needed) = node.results().find(|&result| !is_replaced(result) && is_needed(result)) {
            return Err(GraphError::StillUsed(needed.id()).into());
        }
    }
    patch.links.keys().try_for_each(|&link| host.value(link).map(drop))?;

    let (rule, node) = (|| patch.name.to_string(), || targets.first().map_or("nothing".to_owned(), Node::to_string));
    if replaced.len() < patch.replacements.len() {
        return Err(RewriteError::ReplacesTwice { rule: rule(), node: node() });
    }
    if patch.links.keys().any(|link| replaced.contains(link)) {
        return Err(RewriteError::Circular { rule: rule(), node: node() });
    }
    Ok(removed)
}

/// The region for a patch's nodes: the outermost one in which it replaces something, so that every reader can see them.
fn home_region(patch: &Patch, host: &Graph, targets: &[Node<'_>]) -> RegionId {
    let replaced = patch.replacements.iter().filter_map(|&(old, _)| host.value(old).ok());
    let regions = replaced.map(Value::region).chain(targets.iter().map(|target| target.region()));
    regions.min_by_key(|region| (region.ancestors().count(), region.id())).map_or(RegionId::MAIN, |region| region.id())
}

/// Erases every node from the index `first` on, newest first.
fn erase_nodes_from(graph: &mut Graph, first: usize) -> Result<(), GraphError> {
    let nodes: Vec<NodeId> = graph.nodes().rev().map(Node::id).take_while(|node| node.index() >= first).collect();
    for node in nodes {
        // It may have gone with the node whose region held it.
        if graph.node(node).is_ok() {
            graph.erase(node)?;
        }
    }
    Ok(())
}

/// Makes diagnostics of the `added` nodes point at the source of `original`, unless they have a source of their own.
fn inherit_location(graph: &mut Graph, original: NodeId, added: &[NodeId]) -> Result<(), GraphError> {
    let original = graph.node(original)?;
    let (span, call_site) = (original.span(), original.call_site());
    for &node in added {
        if graph.node(node)?.span().is_none() {
            span.map_or(Ok(()), |span| graph.set_span(node, span))?;
            graph.set_call_site(node, call_site)?;
        }
    }
    Ok(())
}

/// Gives each new value the declared type of the one that it replaces, and its node the old node's name and metadata.
///
/// A name stays unique: a removed node gives it to one new node, which takes it only if it has none. Constants take nothing.
fn inherit_descriptions(graph: &mut Graph, staged: &Staged) -> Result<(), GraphError> {
    // The old nodes that have given their description, and the new ones that have taken one.
    let mut paired = FxHashSet::default();
    for &(old, new) in &staged.pairs {
        let (old_value, new_value) = (graph.value(old)?, graph.value(new)?);
        let Some((old_node, new_node)) = old_value.producer().zip(new_value.producer()) else { continue };
        let (old_id, new_id) = (old_node.id(), new_node.id());
        if staged.added.binary_search(&new_id).is_err() || new_node.op().decl().is_constant() {
            continue;
        }
        let declared = old_value.declared_type().filter(|_| new_value.declared_type().is_none()).cloned();
        let can_take = new_node.name().is_none() && new_node.encoding().is_none() && !paired.contains(&new_id);
        if can_take && !paired.contains(&old_id) && staged.removed.contains(&old_id) {
            let (name, encoding) = (SmolStr::new(old_node.name().unwrap_or_default()), old_node.encoding());
            graph.set_node_name(new_id, &name)?;
            graph.inherit_encoding(new_id, encoding)?;
            paired.extend([old_id, new_id]);
        }
        if let Some(declared) = declared {
            graph.declare_type(new, declared)?;
        }
    }
    Ok(())
}
