//! Adds inputs, outputs, regions and functions to a graph, and starts the [`NodeBuilder`] of any other node.
//!
//! Building checks only that ids are live. Whether a node fits its declaration is for the verifier, which
//! can then report every fault of a file at once.

use super::{
    CallSite, CallSiteId, Edit, FunctionData, Graph, GraphError, NodeBuilder, NodeId, OpId, RegionData, RegionId, Role,
    ValueData, ValueId,
};
use crate::{Constraint, Dialect, Span, Type};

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
        NodeBuilder::new(self, op).operands(operands)
    }

    /// Starts a node of an operation that the graph knows.
    #[inline(always)]
    pub fn build(&mut self, op: OpId) -> NodeBuilder<'_> {
        let op = match self.operation(op) {
            Ok(_) if op.role() == Role::Operation => Ok(op),
            Ok(_) => Err(GraphError::Structural),
            Err(_) => Err(GraphError::ForeignId),
        };
        NodeBuilder::new(self, op)
    }

    /// Starts a node with the operation and the attributes of another. The two share those until either is edited.
    #[inline(always)]
    pub fn build_like(&mut self, template: NodeId) -> NodeBuilder<'_> {
        let op = match self.node(template) {
            Ok(node) if node.role() == Role::Operation => Ok(node.op_id()),
            Ok(_) => Err(GraphError::Structural),
            Err(_) => Err(GraphError::StaleNode(template)),
        };
        let is_live = op.is_ok();
        NodeBuilder::new(self, op).with_attributes_of(is_live.then_some(template))
    }

    /// Adds an input and its Pull node. The type may be [`Type::Unknown`].
    ///
    /// Set the node's `default` attribute to the tensor that stands in when the caller gives none.
    pub fn input(&mut self, name: &str, ty: Type) -> ValueId {
        let op = OpId::structural(Role::Pull);
        let pull = NodeBuilder::new(self, Ok(op)).name(name).insert(op, 1);
        self.inputs.push(pull);
        let value = ValueId::new(self.values.len() - 1);
        self.values[value.index()].name = self.nodes[pull.index()].name;
        self.record_declaration(value, ty);
        value.owned_by(self.owner)
    }

    /// Adds an output and its Push node. Set the node's `type` attribute to demand a type of it.
    pub fn output(&mut self, name: &str, value: ValueId) -> Result<NodeId, GraphError> {
        let push = NodeBuilder::new(self, Ok(OpId::structural(Role::Push))).name(name).operands([value]).finish()?;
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
        let terminator =
            NodeBuilder::new(self, Ok(OpId::structural(Role::Yield))).within(region).operands(values).finish()?;
        if let Some(replaced) = self.regions[region.index()].terminator {
            self.erase(replaced)?;
        }
        self.regions[region.index()].terminator = Some(terminator);
        Ok(terminator)
    }

    /// Makes a region the body of a named function, which [`Attribute::Function`](crate::Attribute::Function) refers to.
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
        self.encodings.is_edited = true;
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

    pub(super) fn check_detached(&self, region: RegionId) -> Result<(), GraphError> {
        let data = self.region(region)?.data();
        let is_taken = region == RegionId::MAIN || data.owner.is_some() || data.is_function_body;
        if is_taken { Err(GraphError::RegionInUse(region)) } else { Ok(()) }
    }
}
