//! All that a cost rule sees.

use std::cell::Cell;

use ir_core::{Attribute, Dim, FromAttribute, Node, Region, Type, Value};

use crate::{Contents, ShapeRule, Shapes};

/// The regions that a node runs.
#[derive(Clone, Debug, Default)]
pub(super) enum Flow<'g> {
    #[default]
    None,
    /// Each of its own, this many times.
    Repeat(Dim),
    /// One of its own.
    Branch,
    /// A function's or a closure's body, on these arguments.
    Call(Region<'g>, Vec<Value<'g>>),
}

/// What a rule said besides the node's own multiply-adds.
#[derive(Clone, Debug, Default)]
pub(super) struct Remarks<'g> {
    pub flow: Flow<'g>,
    pub is_view: bool,
    pub is_upper_bound: bool,
    /// Tells a rule that gave up on an open shape from one that does not know the operation.
    pub met_open_shape: Cell<bool>,
}

/// All that a [cost rule](ShapeRule::cost) sees: one node, and the inferred types.
#[derive(Debug)]
pub struct CostContext<'a, 'g> {
    node: Node<'a>,
    shapes: &'a Shapes<'g>,
    remarks: &'a mut Remarks<'g>,
}

impl<'a, 'g> CostContext<'a, 'g> {
    pub(super) fn new(node: Node<'a>, shapes: &'a Shapes<'g>, remarks: &'a mut Remarks<'g>) -> Self {
        Self { node, shapes, remarks }
    }

    /// The node that is being costed.
    pub fn node(&self) -> Node<'a> {
        self.node
    }

    /// The shapes of the whole graph.
    pub fn shapes(&self) -> &'a Shapes<'g> {
        self.shapes
    }

    /// An attribute or its default, if it is a `T`.
    pub fn attr<T: FromAttribute<'a>>(&self, name: &str) -> Option<T> {
        self.node.attr(name).unwrap_or(&Attribute::None).get()
    }

    /// Whether an attribute is true, or an integer other than 0.
    pub fn is_set(&self, name: &str) -> bool {
        self.attr(name) == Some(true) || self.attr::<i64>(name).is_some_and(|value| value != 0)
    }

    /// Whether an operand is present.
    pub fn has_operand(&self, index: usize) -> bool {
        self.node.operand(index).is_some()
    }

    /// The type of an operand. That of an absent one is unknown.
    pub fn operand(&self, index: usize) -> &'a Type {
        self.node.operand(index).map_or(&Type::Unknown, |value| self.shapes.type_of(value.id()))
    }

    /// The sizes of an operand, if its rank is known.
    pub fn dims(&self, index: usize) -> Option<&'a [Dim]> {
        self.known(self.operand(index).dims())
    }

    /// One size of an operand. A negative axis counts from the end.
    pub fn dim(&self, index: usize, axis: isize) -> Option<&'a Dim> {
        let dims = self.dims(index)?;
        dims.get(if axis < 0 { dims.len().checked_add_signed(axis)? } else { axis.unsigned_abs() })
    }

    /// The sizes of a result, if its rank is known.
    pub fn result_dims(&self, index: usize) -> Option<&'a [Dim]> {
        self.known(self.node.result(index).and_then(|value| self.shapes.type_of(value.id()).dims()))
    }

    /// The number of elements of an operand.
    pub fn elements(&self, index: usize) -> Option<Dim> {
        Some(self.dims(index)?.iter().product())
    }

    /// The number of elements of a result.
    pub fn result_elements(&self, index: usize) -> Option<Dim> {
        Some(self.result_dims(index)?.iter().product())
    }

    /// The only element of an integer operand, if it is known.
    pub fn scalar(&self, index: usize) -> Option<Dim> {
        self.known(match self.shapes.contents(self.node.operand(index)?.id()) {
            Some(Contents::Ints(elements)) if elements.len() == 1 && !elements[0].is_unknown() => {
                Some(elements[0].clone())
            }
            _ => None,
        })
    }

    pub(super) fn known<T>(&self, found: Option<T>) -> Option<T> {
        self.remarks.met_open_shape.set(self.remarks.met_open_shape.get() || found.is_none());
        found
    }

    /// Says that the node runs each of its regions this many times, which may be unknown.
    pub fn repeats(&mut self, trips: Dim) {
        self.remarks.flow = Flow::Repeat(trips);
    }

    /// Says that the node runs one of its regions. It costs as much as the costliest that can run.
    pub fn branches(&mut self) {
        self.remarks.flow = Flow::Branch;
    }

    /// Says that the node runs the body of a function or a closure once, on its operands from `first_argument` on.
    pub fn calls(&mut self, body: Region<'_>, first_argument: usize) {
        let graph = self.shapes.graph();
        let arguments = self.node.operands().skip(first_argument).flatten();
        let arguments = arguments.filter_map(|argument| graph.value(argument.id()).ok()).collect();
        self.remarks.flow = graph.region(body.id()).map_or(Flow::None, |body| Flow::Call(body, arguments));
    }

    /// Says that the results only refer to what the node reads, as a tuple or a closure does.
    ///
    /// They take no memory and keep those values alive. The node's regions do not run here.
    pub fn mark_view(&mut self) {
        self.remarks.is_view = true;
    }

    /// Says that a run may take fewer multiply-adds than the rule gives.
    pub fn mark_upper_bound(&mut self) {
        self.remarks.is_upper_bound = true;
    }

    /// Costs the node as [the operation that its own is modelled on](ir_core::OpDecl::modelled_on), by that one's rule.
    pub fn cost_as_model(&mut self, rule: &dyn ShapeRule) -> Option<Dim> {
        self.node.as_model(|node| rule.cost(&mut CostContext::new(node, self.shapes, self.remarks)))?
    }
}
