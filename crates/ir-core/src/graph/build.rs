//! Adds nodes, regions and functions to a graph.
//!
//! Building checks only that ids are live. Whether a node fits its declaration is for the verifier, which
//! can then report every fault of a file at once.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::ids::OperandId;
use super::{
    CallSite, CallSiteId, Edit, FunctionData, Graph, GraphError, NodeData, NodeId, OpId, Operand, Region, RegionData,
    RegionId, Role, Run, ValueData, ValueId,
};
use crate::{Attribute, Constraint, Dialect, Span, Type};

/// A node on its way into a graph. Nothing is added until [`finish`](Self::finish) or its like succeeds.
#[must_use = "a node is only added by `finish`, `value` or `values`"]
#[derive(Debug)]
pub struct NodeBuilder<'g> {
    graph: &'g mut Graph,
    op: Result<OpId, Box<GraphError>>,
    region: RegionId,
    operands: SmallVec<[Option<ValueId>; 6]>,
    attributes: Vec<(SmolStr, Attribute)>,
    regions: SmallVec<[RegionId; 2]>,
    results: Option<usize>,
    name: Run,
    span: Span,
    call_site: Option<CallSiteId>,
}

impl Graph {
    /// Starts a node of a dialect, which the graph comes to know if it did not.
    pub fn op(
        &mut self,
        dialect: &(impl Dialect + ?Sized),
        name: &str,
        operands: impl IntoIterator<Item = ValueId>,
    ) -> NodeBuilder<'_> {
        let dialect = self.add_dialect(dialect, None);
        let op = self.op_id(dialect, name);
        self.builder(op).operands(operands)
    }

    /// Starts a node of an operation that the graph knows.
    #[inline]
    pub fn build(&mut self, op: OpId) -> NodeBuilder<'_> {
        let op =
            self.operation(op).and(if op.role() == Role::Operation { Ok(op) } else { Err(GraphError::Structural) });
        self.builder(op)
    }

    #[inline]
    fn builder(&mut self, op: Result<OpId, GraphError>) -> NodeBuilder<'_> {
        NodeBuilder {
            graph: self,
            op: op.map_err(Box::new),
            region: RegionId::MAIN,
            operands: SmallVec::new(),
            attributes: Vec::new(),
            regions: SmallVec::new(),
            results: None,
            name: Run::default(),
            span: Span::default(),
            call_site: None,
        }
    }

    /// Adds an input and its Pull node. The type may be [`Type::Unknown`].
    ///
    /// Set the node's `default` attribute to the tensor that stands in when the caller gives none.
    pub fn input(&mut self, name: &str, ty: Type) -> ValueId {
        let op = OpId::structural(Role::Pull);
        let pull = self.builder(Ok(op)).name(name).insert(op, 1);
        self.inputs.push(pull);
        let value = ValueId::new(self.values.len() - 1);
        self.values[value.index()].name = self.nodes[pull.index()].name;
        self.record_declaration(value, ty);
        value.owned_by(self.owner)
    }

    /// Adds an output and its Push node. Set the node's `type` attribute to demand a type of it.
    pub fn output(&mut self, name: &str, value: ValueId) -> Result<NodeId, GraphError> {
        let push = self.builder(Ok(OpId::structural(Role::Push))).name(name).operands([value]).finish()?;
        self.outputs.push(push);
        Ok(push)
    }

    /// Adds an empty region. Fill it, then give it to [`NodeBuilder::region`] or [`Graph::add_function`].
    pub fn add_region(&mut self) -> RegionId {
        self.regions.push(RegionData::default());
        RegionId::new(self.regions.len() - 1).owned_by(self.owner)
    }

    /// Adds a parameter to a region. The type may be [`Type::Unknown`].
    pub fn add_parameter(&mut self, region: RegionId, ty: Type) -> Result<ValueId, GraphError> {
        self.check_nested(region)?;
        let value = ValueId::new(self.values.len()).owned_by(self.owner);
        self.values.push(ValueData::new(None, region));
        self.regions[region.index()].parameters.push(value);
        self.declare_type(value, ty)?;
        Ok(value)
    }

    /// Sets the values that a region gives back, and returns its yield node.
    pub fn set_results(
        &mut self,
        region: RegionId,
        values: impl IntoIterator<Item = ValueId>,
    ) -> Result<NodeId, GraphError> {
        self.check_nested(region)?;
        let terminator = self.builder(Ok(OpId::structural(Role::Yield))).within(region).operands(values).finish()?;
        if let Some(replaced) = self.regions[region.index()].terminator {
            self.erase(replaced)?;
        }
        self.regions[region.index()].terminator = Some(terminator);
        Ok(terminator)
    }

    /// Makes a region the body of a named function, which [`Attribute::Function`] refers to.
    ///
    /// `result_types` are those that the source declares, if any, and `span` is where it does.
    pub fn add_function(
        &mut self,
        name: &str,
        body: RegionId,
        result_types: Vec<Type>,
        span: Option<Span>,
    ) -> Result<(), GraphError> {
        self.check_detached(body)?;
        if self.function_index.contains_key(name) {
            return Err(GraphError::DuplicateFunction(name.to_owned()));
        }
        self.regions[body.index()].is_function_body = true;
        self.function_index.insert(name.into(), self.functions.len());
        self.functions.push(FunctionData { name: name.into(), body, result_types, span });
        self.edits.push(Edit::Global);
        Ok(())
    }

    /// Removes a function and its body, if there is one of this name. Any call of it becomes a fault.
    pub fn remove_function(&mut self, name: &str) {
        let Some(index) = self.function_index.remove(name) else { return };
        self.function_index.values_mut().filter(|later| **later > index).for_each(|later| *later -= 1);
        let body = self.functions.remove(index).body;
        let body = &mut self.regions[body.index()];
        body.is_erased = true;
        let nodes = std::mem::take(&mut body.nodes);
        self.erase_all(nodes.into());
        self.edits.push(Edit::Global);
    }

    /// Records a call of `callee` that is being expanded into nodes, itself made from within `caller`.
    pub fn add_call_site(&mut self, callee: &str, span: Span, caller: Option<CallSiteId>) -> CallSiteId {
        let caller = caller.filter(|caller| caller.index() < self.call_sites.len());
        self.call_sites.push(CallSite { callee: callee.into(), span, caller });
        CallSiteId::new(self.call_sites.len() - 1)
    }

    /// Demands something of the inputs' sizes.
    pub fn add_precondition(&mut self, constraint: Constraint) {
        self.preconditions.push(constraint.map_sizes(|size| size.clone().with_origin(0)));
        self.edits.push(Edit::Global);
    }

    /// Removes the preconditions, and gives them.
    pub fn take_preconditions(&mut self) -> Vec<Constraint> {
        self.edits.push(Edit::Global);
        std::mem::take(&mut self.preconditions)
    }

    /// Refuses the main region, which has inputs and outputs in place of parameters and results.
    fn check_nested(&self, region: RegionId) -> Result<(), GraphError> {
        if region == RegionId::MAIN { Err(GraphError::MainRegion) } else { self.region(region).map(drop) }
    }

    fn check_detached(&self, region: RegionId) -> Result<(), GraphError> {
        let data = self.region(region)?.data();
        let is_taken = region == RegionId::MAIN || data.owner.is_some() || data.is_function_body;
        if is_taken { Err(GraphError::RegionInUse(region)) } else { Ok(()) }
    }

    /// Appends operands for `user`, and gives their run.
    #[inline]
    pub(super) fn add_operands(&mut self, user: NodeId, values: &[Option<ValueId>]) -> Run {
        let start = self.operands.len();
        for &value in values {
            let operand = OperandId::new(self.operands.len());
            self.operands.push(Operand { value: None, user, previous_use: None, next_use: None });
            self.link(operand, value);
        }
        Run::new(start, self.operands.len())
    }
}

impl NodeBuilder<'_> {
    /// Appends operands. `None` is an absent one.
    #[inline]
    pub fn operands(mut self, operands: impl IntoIterator<Item = impl Into<Option<ValueId>>>) -> Self {
        self.operands.extend(operands.into_iter().map(Into::into));
        self
    }

    /// Appends an attribute.
    #[inline]
    pub fn attr(mut self, name: &str, value: impl Into<Attribute>) -> Self {
        self.attributes.push((name.into(), value.into()));
        self
    }

    /// Appends attributes.
    #[inline]
    pub fn attrs<'a>(mut self, attributes: impl IntoIterator<Item = (&'a str, Attribute)>) -> Self {
        let attributes = attributes.into_iter();
        self.attributes.reserve_exact(attributes.size_hint().0);
        self.attributes.extend(attributes.map(|(name, value)| (name.into(), value)));
        self
    }

    /// Appends a region made by [`Graph::add_region`].
    pub fn region(mut self, region: RegionId) -> Self {
        self.regions.push(region);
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
    #[inline]
    pub fn finish(mut self) -> Result<NodeId, GraphError> {
        let (op, results) = self.check()?;
        Ok(self.insert(op, results))
    }

    /// Adds the node, and gives its first result.
    #[inline]
    pub fn value(mut self) -> Result<ValueId, GraphError> {
        let (op, results) = self.check()?;
        let first = ValueId::new(self.graph.values.len()).owned_by(self.graph.owner);
        self.insert(op, results.max(1));
        Ok(first)
    }

    /// Adds the node with `N` results, and gives them.
    pub fn values<const N: usize>(mut self) -> Result<[ValueId; N], GraphError> {
        let (op, _) = self.check()?;
        let first = self.graph.values.len();
        self.insert(op, N);
        Ok(std::array::from_fn(|index| ValueId::new(first + index).owned_by(self.graph.owner)))
    }

    #[inline]
    fn check(&self) -> Result<(OpId, usize), GraphError> {
        let graph = &*self.graph;
        let op = self.op.clone().map_err(|error| *error)?;
        let home = graph.region(self.region)?;
        self.operands.iter().flatten().try_for_each(|&value| graph.value(value).map(drop))?;
        if self.call_site.is_some_and(|site| site.index() >= graph.call_sites.len()) {
            return Err(GraphError::ForeignId);
        }
        if !self.regions.is_empty() {
            self.check_regions(home)?;
        }
        Ok((op, self.results.unwrap_or_else(|| graph.known_operation(op).decl().result_count().min())))
    }

    fn check_regions(&self, home: Region<'_>) -> Result<(), GraphError> {
        let mut attached = FxHashSet::default();
        for &region in &self.regions {
            self.graph.check_detached(region)?;
            if !attached.insert(region) || home.ancestors().any(|outer| outer.id() == region) {
                return Err(GraphError::RegionInUse(region));
            }
        }
        Ok(())
    }

    fn insert(&mut self, op: OpId, results: usize) -> NodeId {
        let graph = &mut *self.graph;
        let (id, region) = (NodeId::new(graph.nodes.len()).owned_by(graph.owner), self.region);
        let operands = graph.add_operands(id, &self.operands);
        let (first_value, first_region) = (graph.values.len(), graph.owned_regions.len());
        graph.values.resize(first_value + results, ValueData::new(Some(id), region));
        for &owned in &self.regions {
            graph.regions[owned.index()].owner = Some(id);
            graph.owned_regions.push(owned);
        }
        graph.nodes.push(NodeData {
            op,
            region,
            operands,
            results: Run::new(first_value, graph.values.len()),
            regions: Run::new(first_region, graph.owned_regions.len()),
            name: self.name,
            attributes: std::mem::take(&mut self.attributes).into(),
            span: self.span,
            call_site: self.call_site,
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
