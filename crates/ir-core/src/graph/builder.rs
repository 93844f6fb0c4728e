//! Builds one node.
//!
//! Its operands, attributes and regions go straight to the ends of the graph's pools, so a node takes no allocation of
//! its own. A builder that is dropped without adding its node cuts the pools back.

use rustc_hash::FxHashSet;

use super::ids::OperandId;
use super::{
    CallSiteId, Graph, GraphError, NodeData, NodeId, OpId, Operand, Region, RegionId, Run, Sharing, ValueData, ValueId,
    ids,
};
use crate::{Attribute, Span};

/// A node on its way into a graph. Nothing is added until [`finish`](Self::finish) or its like succeeds.
#[must_use = "a node is only added by `finish`, `value` or `values`"]
#[derive(Debug)]
pub struct NodeBuilder<'g> {
    graph: &'g mut Graph,
    op: Result<OpId, Box<GraphError>>,
    /// Where this node's runs begin.
    starts: PoolLengths,
    /// The node given to [`Graph::build_like`]. Its attributes come before this builder's own.
    template: Option<NodeId>,
    region: RegionId,
    results: Option<usize>,
    name: Run,
    span: Span,
    call_site: Option<CallSiteId>,
}

/// The lengths of the pools.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct PoolLengths {
    operands: u32,
    attributes: u32,
    regions: u32,
}

impl PoolLengths {
    #[inline]
    fn of(graph: &Graph) -> Self {
        Self {
            operands: ids::narrow(graph.operands.len()),
            attributes: ids::narrow(graph.attributes.len()),
            regions: ids::narrow(graph.owned_regions.len()),
        }
    }
}

impl Drop for NodeBuilder<'_> {
    fn drop(&mut self) {
        self.graph.operands.truncate(self.starts.operands as usize);
        self.graph.attributes.truncate(self.starts.attributes as usize);
        self.graph.owned_regions.truncate(self.starts.regions as usize);
    }
}

impl<'g> NodeBuilder<'g> {
    #[inline(always)]
    pub(super) fn new(graph: &'g mut Graph, op: Result<OpId, GraphError>) -> Self {
        Self {
            starts: PoolLengths::of(graph),
            graph,
            op: op.map_err(Box::new),
            template: None,
            region: RegionId::MAIN,
            results: None,
            name: Run::default(),
            span: Span::default(),
            call_site: None,
        }
    }

    #[inline(always)]
    pub(super) fn with_attributes_of(mut self, template: Option<NodeId>) -> Self {
        self.template = template;
        self
    }

    /// Appends operands. `None` is an absent one.
    #[inline]
    pub fn operands(self, operands: impl IntoIterator<Item = impl Into<Option<ValueId>>>) -> Self {
        let user = NodeId::new(self.graph.nodes.len());
        let unlinked = |value| Operand { value, user, previous_use: None, next_use: None };
        self.graph.operands.extend(operands.into_iter().map(Into::into).map(unlinked));
        self
    }

    /// Appends an attribute.
    #[inline]
    pub fn attr(self, name: &str, value: impl Into<Attribute>) -> Self {
        self.graph.attributes.push((name.into(), value.into()));
        self
    }

    /// Appends attributes.
    #[inline]
    pub fn attrs<'a>(self, attributes: impl IntoIterator<Item = (&'a str, Attribute)>) -> Self {
        self.graph.attributes.extend(attributes.into_iter().map(|(name, value)| (name.into(), value)));
        self
    }

    /// Appends a region made by [`Graph::add_region`].
    pub fn region(self, region: RegionId) -> Self {
        self.graph.owned_regions.push(region);
        self
    }

    /// Sets the number of results. The default is the least that the operation declares.
    ///
    /// As with any collection, adding the node panics if there is no room for so many.
    #[inline]
    pub fn results(mut self, count: usize) -> Self {
        self.results = Some(count);
        self
    }

    /// Puts the node in a region other than the main one.
    #[inline]
    pub fn within(mut self, region: RegionId) -> Self {
        self.region = region;
        self
    }

    /// Names the node. Its results have names of their own: see [`Graph::set_name`].
    #[inline]
    pub fn name(mut self, name: &str) -> Self {
        self.name = self.graph.add_name(name);
        self
    }

    /// Sets the text that the node was read from.
    #[inline]
    pub fn span(mut self, span: impl Into<Option<Span>>) -> Self {
        self.span = span.into().unwrap_or_default();
        self
    }

    /// Says which expanded call the node came from.
    #[inline]
    pub fn called_from(mut self, call_site: impl Into<Option<CallSiteId>>) -> Self {
        self.call_site = call_site.into();
        self
    }

    /// Adds the node.
    #[inline(always)]
    pub fn finish(self) -> Result<NodeId, GraphError> {
        let (op, results) = self.check()?;
        Ok(self.insert(op, results))
    }

    /// Adds the node, and gives its first result.
    #[inline]
    pub fn value(self) -> Result<ValueId, GraphError> {
        let (op, results) = self.check()?;
        let first = ValueId::new(self.graph.values.len()).owned_by(self.graph.owner);
        self.insert(op, results.max(1));
        Ok(first)
    }

    /// Adds the node with `N` results, and gives them.
    pub fn values<const N: usize>(self) -> Result<[ValueId; N], GraphError> {
        let (op, _) = self.check()?;
        let (first, owner) = (self.graph.values.len(), self.graph.owner);
        self.insert(op, N);
        Ok(std::array::from_fn(|index| ValueId::new(first + index).owned_by(owner)))
    }

    #[inline(always)]
    fn check(&self) -> Result<(OpId, usize), GraphError> {
        let graph = &*self.graph;
        let op = *self.op.as_ref().map_err(|error| GraphError::clone(error))?;
        let home = graph.region(self.region)?;
        for value in graph.operands[self.starts.operands as usize..].iter().filter_map(|operand| operand.value) {
            graph.value(value)?;
        }
        if self.call_site.is_some_and(|site| site.index() >= graph.call_sites.len()) {
            return Err(GraphError::ForeignId);
        }
        if graph.owned_regions.len() > self.starts.regions as usize {
            self.check_regions(home)?;
        }
        Ok((op, self.results.unwrap_or_else(|| graph.known_operation(op).decl().result_count().min())))
    }

    #[cold]
    fn check_regions(&self, home: Region<'_>) -> Result<(), GraphError> {
        let mut attached = FxHashSet::default();
        for &region in &self.graph.owned_regions[self.starts.regions as usize..] {
            self.graph.check_detached(region)?;
            if !attached.insert(region) || home.ancestors().any(|outer| outer.id() == region) {
                return Err(GraphError::RegionInUse(region));
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn insert(self, op: OpId, results: usize) -> NodeId {
        // The node keeps its runs, so `drop` must not cut the pools back.
        let mut this = std::mem::ManuallyDrop::new(self);
        let Self { ref mut graph, starts, template, region, name, span, call_site, .. } = *this;
        let (id, ends) = (NodeId::new(graph.nodes.len()).owned_by(graph.owner), PoolLengths::of(graph));
        let run = |start, end| Run { start, len: end - start };
        let (operands, regions) = (run(starts.operands, ends.operands), run(starts.regions, ends.regions));
        for operand in operands.range() {
            graph.link(OperandId::new(operand), graph.operands[operand].value);
        }
        for owned in regions.range() {
            graph.regions[graph.owned_regions[owned].index()].owner = Some(id);
        }
        let own = run(starts.attributes, ends.attributes);
        let (attributes, attribute_sharing) = match template {
            Some(template) => graph.inherit_attributes(template, own),
            None => (own, Sharing::None),
        };
        let first_value = graph.values.len();
        match results {
            1 => graph.values.push(ValueData::new(Some(id), region)),
            _ => graph.values.resize(first_value + results, ValueData::new(Some(id), region)),
        }
        graph.nodes.push(NodeData {
            op,
            region,
            operands,
            results: Run::new(first_value, graph.values.len()),
            regions,
            name,
            attributes,
            attribute_sharing,
            span,
            call_site,
            is_erased: false,
            is_edited: false,
        });
        graph.live_nodes += 1;
        let home = &mut graph.regions[region.index()];
        home.nodes.push(id);
        graph.is_in_order &= home.owner.is_none();
        id
    }
}

impl Graph {
    /// A run of the attributes of `template` and then `own`, which ends the pool. It is shared if `own` is empty.
    #[inline]
    fn inherit_attributes(&mut self, template: NodeId, own: Run) -> (Run, Sharing) {
        let NodeData { attributes: shared, attribute_sharing, .. } = &mut self.nodes[template.index()];
        if own.len == 0 {
            if *attribute_sharing == Sharing::None {
                *attribute_sharing = Sharing::Original;
            }
            return (*shared, Sharing::Reuses);
        }
        let shared = *shared;
        self.prepend_attributes(shared, own)
    }

    #[cold]
    fn prepend_attributes(&mut self, shared: Run, own: Run) -> (Run, Sharing) {
        self.attributes.extend_from_within(shared.range());
        self.attributes[own.range().start..].rotate_left(own.len as usize);
        (Run::new(own.range().start, self.attributes.len()), Sharing::None)
    }
}
