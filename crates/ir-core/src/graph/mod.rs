//! The graph: one arena of nodes, with the values, regions and functions around them.
//!
//! Ids are indices and are never reused. Erasing leaves a tombstone, so a stale id is always
//! detected and side tables stay valid across edits. The order of a region's nodes means
//! nothing; only operands order them.
//!
//! In a debug build, the id of a node, value or region also knows its graph, and any other refuses it.

mod build;
mod builder;
mod constant;
mod copy;
mod edit;
mod encoding;
mod error;
mod ids;
mod operations;
mod order;
mod side_table;
mod stand_in;
mod unnamed_axes;
mod view;
pub mod visit;

use std::sync::Arc;

pub use builder::NodeBuilder;
pub use copy::Copier;
pub use edit::{Edit, Revision};
pub use encoding::Encoding;
use encoding::Encodings;
pub use error::GraphError;
use ids::Owner;
pub use ids::{CallSiteId, DialectId, NodeId, OpId, RegionId, SourceId, ValueId};
use operations::Operations;
pub use operations::{Op, Role};
use rustc_hash::FxHashMap;
pub use side_table::{SideTable, TableKey};
use smol_str::SmolStr;
pub use view::{Function, Node, Region, Use, Value};

use crate::name::Name;
use crate::{Attribute, Constraint, Dim, Span, Type};

/// A tensor program: named inputs and outputs, the nodes between them, and a table of functions.
///
/// Build it with [`Graph::input`], [`Graph::op`] and [`Graph::output`]. Read it through the views
/// [`Node`], [`Value`] and [`Region`]. The [crate's example](crate) builds one.
#[derive(Clone, Debug)]
pub struct Graph {
    nodes: Vec<NodeData>,
    live_nodes: usize,
    values: Vec<ValueData>,
    operands: Vec<Operand>,
    attributes: Vec<(Name, Attribute)>,
    regions: Vec<RegionData>,
    /// The regions of nodes; a node owns a run of them.
    owned_regions: Vec<RegionId>,
    functions: Vec<FunctionData>,
    function_index: FxHashMap<SmolStr, usize>,
    operations: Operations,
    inputs: Vec<NodeId>,
    outputs: Vec<NodeId>,
    /// Every name of a node or value, end to end, since an allocation for each would dominate reading a model.
    names: String,
    /// Clearing a declaration leaves [`Type::Unknown`] in its place.
    declared_types: Vec<(ValueId, Type)>,
    call_sites: Vec<CallSite>,
    preconditions: Vec<Constraint>,
    /// Every node was created after everything that it depends on, so index order is topological.
    is_in_order: bool,
    /// Until something is erased, every id that the graph has given out is live.
    has_erasures: bool,
    /// Some node that shared its attributes was edited or erased, so a [`Sharing::Reuses`] may have no original left.
    has_unshared_attributes: bool,
    edits: Vec<Edit>,
    encodings: Encodings,
    identity: Identity,
    /// Stamped on ids in a debug build. Clones of a graph share it, since their ids mean the same.
    owner: Owner,
}

/// A run of items in one of the graph's pools.
#[derive(Clone, Copy, Debug, Default)]
struct Run {
    start: u32,
    len: u32,
}

impl Run {
    #[inline]
    fn new(start: usize, end: usize) -> Self {
        Self { start: ids::narrow(start), len: ids::narrow(end - start) }
    }

    #[inline]
    fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }

    /// The place in the pool of one of the items.
    #[inline]
    fn get(self, index: usize) -> Option<usize> {
        (index < self.len as usize).then(|| self.start as usize + index)
    }
}

#[derive(Clone, Copy, Debug)]
struct NodeData {
    op: OpId,
    region: RegionId,
    operands: Run,
    results: Run,
    regions: Run,
    name: Run,
    attributes: Run,
    /// The default span stands for none.
    span: Span,
    call_site: Option<CallSiteId>,
    is_erased: bool,
    /// An operand, an attribute or the name has changed since the graph was read.
    is_edited: bool,
    attribute_sharing: Sharing,
}

/// Whether other nodes have the same run of attributes. A shared run is copied on write, and is never freed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sharing {
    None,
    /// The run was made for this node, and newer ones reuse it.
    Original,
    /// The run is that of an older node of the same operation.
    Reuses,
}

#[derive(Clone, Copy, Debug)]
struct ValueData {
    /// `None` for a region's parameter.
    producer: Option<NodeId>,
    region: RegionId,
    first_use: Option<ids::OperandId>,
    declaration: Option<ids::DeclarationId>,
    name: Run,
}

impl ValueData {
    fn new(producer: Option<NodeId>, region: RegionId) -> Self {
        Self { producer, region, first_use: None, declaration: None, name: Run::default() }
    }
}

/// One operand of a node, linked into the list of its value's uses.
#[derive(Clone, Debug)]
struct Operand {
    value: Option<ValueId>,
    user: NodeId,
    previous_use: Option<ids::OperandId>,
    next_use: Option<ids::OperandId>,
}

#[derive(Clone, Debug, Default)]
struct RegionData {
    owner: Option<NodeId>,
    is_function_body: bool,
    parameters: Vec<ValueId>,
    /// Erased nodes stay listed, so that erasing takes constant time.
    nodes: Vec<NodeId>,
    terminator: Option<NodeId>,
    is_erased: bool,
}

#[derive(Clone, Debug)]
struct FunctionData {
    name: SmolStr,
    body: RegionId,
    result_types: Vec<Type>,
    span: Option<Span>,
}

#[derive(Clone, Debug)]
struct CallSite {
    callee: SmolStr,
    span: Span,
    caller: Option<CallSiteId>,
}

/// Tells one graph from every other, its clones included, with no global counter.
#[derive(Debug, Default)]
struct Identity(Arc<()>);

impl Clone for Identity {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Default for Graph {
    fn default() -> Self {
        Self::new()
    }
}

impl Graph {
    /// An empty graph.
    pub fn new() -> Self {
        Self {
            nodes: Vec::new(),
            live_nodes: 0,
            values: Vec::new(),
            operands: Vec::new(),
            attributes: Vec::new(),
            regions: vec![RegionData::default()],
            owned_regions: Vec::new(),
            functions: Vec::new(),
            function_index: FxHashMap::default(),
            operations: Operations::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            names: String::new(),
            declared_types: Vec::new(),
            call_sites: Vec::new(),
            preconditions: Vec::new(),
            is_in_order: true,
            has_erasures: false,
            has_unshared_attributes: false,
            edits: Vec::new(),
            encodings: Encodings::default(),
            identity: Identity::default(),
            owner: Owner::new(),
        }
    }

    /// Makes room for this many more nodes. It panics where [`Vec::reserve`] does.
    pub fn reserve(&mut self, nodes: usize) {
        const NAME_BYTES_PER_NODE: usize = 32;
        // The nodes of a large graph mostly share theirs.
        const MOST_ATTRIBUTES: usize = 1024;
        self.nodes.reserve(nodes);
        self.values.reserve(nodes);
        self.operands.reserve(nodes.saturating_mul(2));
        self.attributes.reserve(nodes.min(MOST_ATTRIBUTES));
        self.names.reserve(nodes.saturating_mul(NAME_BYTES_PER_NODE));
        self.encodings.reserve(nodes);
        self.operations.reserve(nodes);
        self.regions[RegionId::MAIN.index()].nodes.reserve(nodes);
    }

    /// The node with this id.
    #[inline]
    pub fn node(&self, id: NodeId) -> Result<Node<'_>, GraphError> {
        let data = self.nodes.get(id.index()).filter(|data| !data.is_erased && id.may_be_of(self.owner));
        let Some(data) = data else { return Err(GraphError::StaleNode(id)) };
        Ok(Node { graph: self, id, data })
    }

    /// The value with this id.
    #[inline]
    pub fn value(&self, id: ValueId) -> Result<Value<'_>, GraphError> {
        let value = Value { graph: self, id };
        if id.index() < self.values.len() && id.may_be_of(self.owner) && !value.is_erased() {
            Ok(value)
        } else {
            Err(GraphError::StaleValue(id))
        }
    }

    /// The region with this id.
    #[inline]
    pub fn region(&self, id: RegionId) -> Result<Region<'_>, GraphError> {
        let data = self.regions.get(id.index()).filter(|data| !data.is_erased && id.may_be_of(self.owner));
        if data.is_some() { Ok(Region { graph: self, id }) } else { Err(GraphError::StaleRegion(id)) }
    }

    /// The outermost region, which holds the inputs and outputs.
    pub fn main(&self) -> Region<'_> {
        Region { graph: self, id: RegionId::MAIN }
    }

    /// Every node of every region, oldest first.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node<'_>> {
        self.nodes_from(0)
    }

    fn nodes_from(&self, first: usize) -> impl DoubleEndedIterator<Item = Node<'_>> {
        let all = self.nodes.iter().enumerate().skip(first).filter(|(_, data)| !data.is_erased);
        all.map(|(index, data)| Node { graph: self, id: NodeId::new(index), data })
    }

    /// Every value of every region, oldest first.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value<'_>> {
        (0..self.values.len()).filter_map(|index| self.value(ValueId::new(index)).ok())
    }

    /// Every region, the main one first.
    pub fn regions(&self) -> impl Iterator<Item = Region<'_>> {
        (0..self.regions.len()).filter_map(|index| self.region(RegionId::new(index)).ok())
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.live_nodes
    }

    /// One more than the greatest [`NodeId::index`].
    pub fn node_bound(&self) -> usize {
        self.nodes.len()
    }

    /// One more than the greatest [`ValueId::index`].
    pub fn value_bound(&self) -> usize {
        self.values.len()
    }

    /// The names and values of the inputs, in order.
    pub fn inputs(&self) -> impl Iterator<Item = (&str, Value<'_>)> {
        let pulls = self.inputs.iter().filter_map(|&id| self.node(id).ok());
        pulls.filter_map(|pull| Some((pull.name().unwrap_or_default(), pull.result(0)?)))
    }

    /// The names and values of the outputs, in order.
    pub fn outputs(&self) -> impl Iterator<Item = (&str, Value<'_>)> {
        let pushes = self.outputs.iter().filter_map(|&id| self.node(id).ok());
        pushes.filter_map(|push| Some((push.name().unwrap_or_default(), push.operand(0)?)))
    }

    /// The value with this name: an output's, an input's, one of the main region, or any. This searches the whole graph.
    pub fn find_value(&self, name: &str) -> Option<Value<'_>> {
        let named = || self.values().filter(|value| value.name() == Some(name));
        let outer = self.outputs().chain(self.inputs()).find(|(known, _)| *known == name).map(|(_, value)| value);
        outer.or_else(|| named().find(|value| value.region().id() == RegionId::MAIN)).or_else(|| named().next())
    }

    /// The functions, in the order in which they were added.
    pub fn functions(&self) -> impl ExactSizeIterator<Item = Function<'_>> {
        (0..self.functions.len()).map(|index| Function { graph: self, index })
    }

    /// The function with this name.
    pub fn function(&self, name: &str) -> Option<Function<'_>> {
        self.function_index.get(name).map(|&index| Function { graph: self, index })
    }

    /// Every value that has a [declared type](Self::declare_type), in no particular order.
    pub fn declared_types(&self) -> impl Iterator<Item = (Value<'_>, &Type)> {
        let known = self.declared_types.iter().filter(|(_, ty)| !matches!(ty, Type::Unknown));
        known.filter_map(|(id, ty)| Some((self.value(*id).ok()?, ty)))
    }

    /// What the inputs' sizes must satisfy, besides what the nodes demand.
    pub fn preconditions(&self) -> &[Constraint] {
        &self.preconditions
    }

    /// Whether there is one region and nothing has been erased, so that any node may read any value.
    #[inline]
    pub(crate) fn is_flat_and_whole(&self) -> bool {
        self.regions.len() == 1 && !self.has_erasures
    }

    fn record_declaration(&mut self, value: ValueId, ty: Type) {
        // A fresh symbol here most likely comes from another graph, and would be taken for an unrelated one of ours.
        let is_given =
            self.values[value.index()].producer.is_none_or(|node| self.nodes[node.index()].op.role() == Role::Pull);
        let ty =
            if is_given && ty.any_dim(Dim::has_fresh_symbol) { ty.map_dims(Dim::without_fresh_symbols) } else { ty };
        match &mut self.values[value.index()].declaration {
            Some(declaration) => self.declared_types[declaration.index()].1 = ty,
            None if matches!(ty, Type::Unknown) => {}
            declaration => {
                *declaration = Some(ids::DeclarationId::new(self.declared_types.len()));
                self.declared_types.push((value, ty));
            }
        }
    }

    #[inline]
    fn add_name(&mut self, name: &str) -> Run {
        let start = self.names.len();
        self.names.push_str(name);
        Run::new(start, self.names.len())
    }

    #[inline]
    fn name_at(&self, run: Run) -> Option<&str> {
        (run.len > 0).then(|| &self.names[run.range()])
    }
}
