//! Borrowed views for reading a graph. A view is an id that is known to be live, so moving between views cannot fail.

use std::fmt;

use super::ids::OperandId;
use super::{CallSiteId, Graph, NodeData, NodeId, Op, OpId, RegionData, RegionId, Role, Sharing, ValueId};
use crate::name::{Name, Wanted};
use crate::{Attribute, Diagnostic, Severity, Span, Type};

/// A node: an operation applied to operands, with attributes, regions and results.
#[derive(Clone, Copy)]
pub struct Node<'g> {
    pub(super) graph: &'g Graph,
    pub(super) id: NodeId,
    pub(super) data: &'g NodeData,
}

impl<'g> Node<'g> {
    #[inline]
    pub(super) fn at(graph: &'g Graph, id: NodeId) -> Self {
        Self { graph, id, data: &graph.nodes[id.index()] }
    }

    /// The id.
    #[inline]
    pub fn id(self) -> NodeId {
        self.id.owned_by(self.graph.owner)
    }

    /// The graph that holds the node.
    #[inline]
    pub fn graph(self) -> &'g Graph {
        self.graph
    }

    /// The operation.
    #[inline]
    pub fn op(self) -> Op<'g> {
        self.graph.known_operation(self.data.op)
    }

    /// The operation's id.
    #[inline]
    pub fn op_id(self) -> OpId {
        self.data.op
    }

    /// Whether this is a Pull, a Push, a yield or a dialect's operation.
    #[inline]
    pub fn role(self) -> Role {
        self.data.op.role()
    }

    /// The node's own name. A Pull or Push has that of its input or output.
    pub fn name(self) -> Option<&'g str> {
        self.graph.name_at(self.data.name)
    }

    /// The region that holds the node.
    #[inline]
    pub fn region(self) -> Region<'g> {
        Region { graph: self.graph, id: self.data.region }
    }

    /// The operands, with `None` for an absent one.
    #[inline]
    pub fn operands(self) -> impl ExactSizeIterator<Item = Option<Value<'g>>> + DoubleEndedIterator + Clone {
        let graph = self.graph;
        graph.operands[self.data.operands.range()].iter().map(move |slot| slot.value.map(|id| Value { graph, id }))
    }

    /// The number of operands, absent ones included.
    #[inline]
    pub fn operand_count(self) -> usize {
        self.data.operands.len as usize
    }

    /// One operand, unless it is absent.
    #[inline]
    pub fn operand(self, index: usize) -> Option<Value<'g>> {
        let id = self.graph.operands[self.data.operands.get(index)?].value?;
        Some(Value { graph: self.graph, id })
    }

    /// The results.
    #[inline]
    pub fn results(self) -> impl ExactSizeIterator<Item = Value<'g>> + DoubleEndedIterator + Clone {
        self.data.results.range().map(move |index| Value { graph: self.graph, id: ValueId::new(index) })
    }

    /// One result.
    #[inline]
    pub fn result(self, index: usize) -> Option<Value<'g>> {
        Some(Value { graph: self.graph, id: ValueId::new(self.data.results.get(index)?) })
    }

    /// Whether a value is one of the results.
    #[inline]
    pub fn produces(self, value: ValueId) -> bool {
        self.data.results.range().contains(&value.index())
    }

    /// The regions that the node owns.
    #[inline]
    pub fn regions(self) -> impl ExactSizeIterator<Item = Region<'g>> + DoubleEndedIterator + Clone {
        self.graph.owned_regions[self.data.regions.range()].iter().map(move |&id| Region { graph: self.graph, id })
    }

    /// The number of regions that the node owns.
    #[inline]
    pub fn region_count(self) -> usize {
        self.data.regions.len as usize
    }

    /// One of the regions that the node owns.
    pub fn nested(self, index: usize) -> Option<Region<'g>> {
        self.graph.owned_regions[self.data.regions.range()].get(index).map(|&id| Region { graph: self.graph, id })
    }

    /// Every node in this one's regions, at any depth.
    pub fn descendants(self) -> impl Iterator<Item = Node<'g>> {
        let mut pending: Vec<Node<'g>> = self.regions().flat_map(Region::nodes).collect();
        std::iter::from_fn(move || pending.pop().inspect(|node| pending.extend(node.regions().flat_map(Region::nodes))))
    }

    /// The attributes that the node sets, without defaults.
    #[inline]
    pub fn attrs(self) -> impl ExactSizeIterator<Item = (&'g str, &'g Attribute)> + Clone {
        self.named_attrs().iter().map(|(name, value)| (name.as_str(), value))
    }

    #[inline]
    pub(crate) fn named_attrs(self) -> &'g [(Name, Attribute)] {
        &self.graph.attributes[self.data.attributes.range()]
    }

    /// Whether a live, older node of the same operation is sure to have the same attributes.
    #[inline]
    pub(crate) fn repeats_attributes(self) -> bool {
        self.data.attribute_sharing == Sharing::Reuses && !self.graph.has_unshared_attributes
    }

    /// An attribute as the node sets it, or else its default.
    #[inline(always)]
    pub fn attr(self, name: &str) -> Option<&'g Attribute> {
        self.wanted_attr(Wanted::new(name))
    }

    #[inline]
    fn wanted_attr(self, name: Wanted<'_>) -> Option<&'g Attribute> {
        let set = self.named_attrs().iter().find(|(known, _)| known.is(name)).map(|(_, value)| value);
        set.or_else(|| self.op().decl().wanted_attr(name)?.default_value())
    }

    /// The text that the node was read from.
    pub fn span(self) -> Option<Span> {
        Some(self.data.span).filter(|&span| span != Span::default())
    }

    /// The expanded call that the node came from.
    pub fn call_site(self) -> Option<CallSiteId> {
        self.data.call_site
    }

    /// A diagnostic about this node. It names the node, and points at the outermost of the calls that led to it.
    pub fn diagnostic(self, severity: Severity, cause: impl fmt::Display) -> Diagnostic {
        const MOST_CALLS_SHOWN: usize = 8;
        let site = |id: Option<CallSiteId>| id.map(|id| &self.graph.call_sites[id.index()]);
        let mut calls: Vec<_> = std::iter::successors(site(self.data.call_site), |call| site(call.caller)).collect();
        calls.reverse();
        let mut diagnostic = Diagnostic::new(severity, format!("{self}: {cause}"));
        diagnostic.span = calls.first().map(|call| call.span).or(self.span());
        let inner_spans = calls.iter().skip(1).map(|call| Some(call.span)).chain([self.span()]);
        for (call, span) in calls.iter().zip(inner_spans).skip(calls.len().saturating_sub(MOST_CALLS_SHOWN)) {
            diagnostic = diagnostic.note(span, format!("inside `{}`", call.callee));
        }
        diagnostic
    }
}

/// The operation, with the node's name or else its first result's: ``onnx.Conv `conv1` ``.
impl fmt::Display for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.role(), self.name().or_else(|| self.results().find_map(Value::name))) {
            (Role::Pull, Some(name)) => write!(f, "input `{name}`"),
            (Role::Push, Some(name)) => write!(f, "output `{name}`"),
            (_, Some(name)) => write!(f, "{} `{name}`", self.op()),
            (_, None) if self.span().is_some() => write!(f, "{}", self.op()),
            (_, None) => write!(f, "{} {}", self.op(), self.id),
        }
    }
}

/// A node's result or a region's parameter.
#[derive(Clone, Copy)]
pub struct Value<'g> {
    pub(super) graph: &'g Graph,
    pub(super) id: ValueId,
}

impl<'g> Value<'g> {
    /// The id.
    #[inline]
    pub fn id(self) -> ValueId {
        self.id.owned_by(self.graph.owner)
    }

    /// The graph that holds the value.
    pub fn graph(self) -> &'g Graph {
        self.graph
    }

    /// The name.
    #[inline]
    pub fn name(self) -> Option<&'g str> {
        self.graph.name_at(self.graph.values[self.id.index()].name)
    }

    /// The node that produces the value, unless it is a parameter.
    #[inline]
    pub fn producer(self) -> Option<Node<'g>> {
        self.graph.values[self.id.index()].producer.map(|id| Node::at(self.graph, id))
    }

    /// The position among its producer's results, or among its region's parameters.
    pub fn position(self) -> usize {
        match self.producer() {
            Some(producer) => self.id.index() - producer.data.results.range().start,
            None => self.region().data().parameters.binary_search(&self.id).unwrap_or_default(),
        }
    }

    /// The region in which the value is defined.
    #[inline]
    pub fn region(self) -> Region<'g> {
        Region { graph: self.graph, id: self.graph.values[self.id.index()].region }
    }

    /// The operands that read the value, latest first.
    #[inline]
    pub fn uses(self) -> impl Iterator<Item = Use<'g>> + Clone {
        let graph = self.graph;
        let first = graph.values[self.id.index()].first_use;
        std::iter::successors(first, |id| graph.operands[id.index()].next_use).map(move |id| Use { graph, id })
    }

    /// The type that the source declares. See [`Graph::declare_type`].
    #[inline]
    pub fn declared_type(self) -> Option<&'g Type> {
        let declaration = self.graph.values[self.id.index()].declaration?;
        Some(&self.graph.declared_types[declaration.index()].1).filter(|ty| !matches!(ty, Type::Unknown))
    }

    #[inline]
    pub(crate) fn is_erased(self) -> bool {
        self.graph.has_erasures
            && self.producer().map_or_else(|| self.region().data().is_erased, |producer| producer.data.is_erased)
    }
}

impl From<Value<'_>> for ValueId {
    fn from(value: Value<'_>) -> Self {
        value.id()
    }
}

/// The name, or the id of a value that has none.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.write_str(name),
            None => write!(f, "{}", self.id),
        }
    }
}

/// One operand of one node, seen from the value that it reads.
#[derive(Clone, Copy)]
pub struct Use<'g> {
    graph: &'g Graph,
    id: OperandId,
}

impl<'g> Use<'g> {
    /// The node that reads the value.
    #[inline]
    pub fn node(self) -> Node<'g> {
        Node::at(self.graph, self.graph.operands[self.id.index()].user)
    }

    /// Which of its operands the value is.
    pub fn position(self) -> usize {
        self.id.index() - self.node().data.operands.range().start
    }
}

/// A graph inside a node or a function, or the main graph. Its nodes may read the values of the regions around it.
#[derive(Clone, Copy)]
pub struct Region<'g> {
    pub(super) graph: &'g Graph,
    pub(super) id: RegionId,
}

impl<'g> Region<'g> {
    #[inline]
    pub(super) fn data(self) -> &'g RegionData {
        &self.graph.regions[self.id.index()]
    }

    /// The id.
    #[inline]
    pub fn id(self) -> RegionId {
        self.id.owned_by(self.graph.owner)
    }

    /// The node that owns the region. The main region and a function's body have none.
    #[inline]
    pub fn owner(self) -> Option<Node<'g>> {
        self.data().owner.map(|id| Node::at(self.graph, id))
    }

    /// This region, then each one around it.
    pub fn ancestors(self) -> impl Iterator<Item = Region<'g>> {
        std::iter::successors(Some(self), |region| region.owner().map(Node::region))
    }

    /// The node of this region that is `node`, or has it inside.
    #[inline]
    pub fn enclosing(self, mut node: Node<'g>) -> Option<Node<'g>> {
        while node.data.region != self.id {
            node = node.region().owner()?;
        }
        Some(node)
    }

    /// The parameters.
    pub fn parameters(self) -> impl ExactSizeIterator<Item = Value<'g>> + Clone {
        self.data().parameters.iter().map(move |&id| Value { graph: self.graph, id })
    }

    /// The nodes, oldest first. For an order that respects operands, see [`Region::schedule`].
    #[inline]
    pub fn nodes(self) -> impl DoubleEndedIterator<Item = Node<'g>> + Clone {
        self.data().nodes.iter().map(move |&id| Node::at(self.graph, id)).filter(|node| !node.data.is_erased)
    }

    /// The nodes, each after what it reads: those of [`Region::schedule`].
    pub fn scheduled(self) -> impl DoubleEndedIterator<Item = Node<'g>> {
        self.schedule().into_iter().map(move |id| Node::at(self.graph, id))
    }

    /// The yield node, whose operands are the region's results.
    pub fn terminator(self) -> Option<Node<'g>> {
        self.data().terminator.map(|id| Node::at(self.graph, id))
    }

    /// The values that the region gives back.
    pub fn results(self) -> impl Iterator<Item = Value<'g>> + Clone {
        self.terminator().into_iter().flat_map(|terminator| terminator.operands().flatten())
    }
}

/// A named region beside the main graph. It reads nothing but its parameters.
#[derive(Clone, Copy)]
pub struct Function<'g> {
    pub(super) graph: &'g Graph,
    pub(super) index: usize,
}

impl<'g> Function<'g> {
    /// The position in [`Graph::functions`].
    pub fn index(self) -> usize {
        self.index
    }

    /// The name.
    pub fn name(self) -> &'g str {
        &self.graph.functions[self.index].name
    }

    /// The body.
    pub fn body(self) -> Region<'g> {
        Region { graph: self.graph, id: self.graph.functions[self.index].body }
    }

    /// The result types that the source declares, if it does.
    pub fn result_types(self) -> &'g [Type] {
        &self.graph.functions[self.index].result_types
    }

    /// The text that the function was read from.
    pub fn span(self) -> Option<Span> {
        self.graph.functions[self.index].span
    }
}

macro_rules! debug_by {
    ($($view:ident.$field:ident),*) => {$(
        impl fmt::Debug for $view<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($view)).field(&self.$field).finish()
            }
        }
    )*};
}

debug_by!(Node.id, Value.id, Use.id, Region.id, Function.index);
