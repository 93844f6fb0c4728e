//! What the variables of a pattern stand for in one match.

use std::cell::OnceCell;
use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use ir_core::{Attribute, Constraint, Dim, FromAttribute, Node, Tensor, Type, Value};
use shape_infer::Shapes;
use smol_str::SmolStr;

use crate::well_formed::{Kind, Variables};
use crate::{Patch, RuleFault};

/// The operands of one node, shared by the runs that are cut from them.
pub(crate) type Operands<'g> = Rc<[Option<Value<'g>>]>;

#[derive(Clone, Debug)]
pub(crate) enum Bound<'g> {
    Value(Value<'g>),
    Run(Operands<'g>, Range<usize>),
    Node(Node<'g>),
    Operation(Node<'g>),
    Attribute(&'g Attribute),
}

impl PartialEq for Bound<'_> {
    fn eq(&self, other: &Self) -> bool {
        let id = |operand: &Option<Value<'_>>| operand.map(Value::id);
        match (self, other) {
            (Self::Value(a), Self::Value(b)) => a.id() == b.id(),
            (Self::Run(a, of_a), Self::Run(b, of_b)) => {
                of_a.len() == of_b.len() && a[of_a.clone()].iter().map(id).eq(b[of_b.clone()].iter().map(id))
            }
            (Self::Node(a), Self::Node(b)) => a.id() == b.id(),
            (Self::Operation(a), Self::Operation(b)) => {
                a.op().id() == b.op().id() && non_default_attrs(*a) == non_default_attrs(*b)
            }
            (Self::Attribute(a), Self::Attribute(b)) => a == b,
            _ => false,
        }
    }
}

/// The attributes in which a node departs from its defaults, sorted, so that two spellings of one node are equal.
pub(crate) fn non_default_attrs<'g>(node: Node<'g>) -> Vec<(&'g str, &'g Attribute)> {
    let default = |name| node.op().decl().find_attr(name).and_then(|attr| attr.default_value());
    let mut attrs: Vec<_> = node.attrs().filter(|&(name, value)| default(name) != Some(value)).collect();
    attrs.sort_by_key(|&(name, _)| name);
    attrs
}

/// One way in which a pattern fits a node, with the shapes of its graph.
///
/// A variable that only another alternative binds reads as nothing. Asking for one that the pattern does not have
/// is a fault of the rule, and stops the rewriter with an error.
pub struct Match<'g> {
    pub(crate) shapes: &'g Shapes<'g>,
    pub(crate) root: Node<'g>,
    pub(crate) variables: &'g Variables,
    pub(crate) bound: Vec<(&'g SmolStr, Bound<'g>)>,
    /// The nodes that operations of the pattern matched, each before those that it reads.
    pub(crate) nodes: Vec<Node<'g>>,
    pub(crate) fault: OnceCell<RuleFault>,
}

impl<'g> Match<'g> {
    /// The node that would be replaced.
    pub fn root(&self) -> Node<'g> {
        self.root
    }

    /// The shapes of the whole graph.
    pub fn shapes(&self) -> &'g Shapes<'g> {
        self.shapes
    }

    /// An empty patch for the graph, for [`RuleBuilder::to_patch`](crate::RuleBuilder::to_patch) to fill.
    pub fn patch(&self) -> Patch {
        Patch::new("", self.root.graph())
    }

    pub(crate) fn find(&self, name: &str) -> Option<&Bound<'g>> {
        self.bound.iter().find(|(known, _)| *known == name).map(|(_, bound)| bound)
    }

    fn get(&self, name: &str, kinds: &[Kind]) -> Option<&Bound<'g>> {
        self.variables.expect(name, kinds).map_err(|fault| self.fault.set(fault)).ok()?;
        self.find(name)
    }

    /// The value of this name.
    pub fn value(&self, name: &str) -> Option<Value<'g>> {
        if let Bound::Value(value) = self.get(name, &[Kind::Value])? { Some(*value) } else { None }
    }

    /// The tensor that the value of this name is, if it is a constant.
    pub fn constant(&self, name: &str) -> Option<Tensor> {
        self.value(name)?.as_constant()
    }

    /// The operands of the run of this name, with `None` for an absent one.
    pub fn run(&self, name: &str) -> &[Option<Value<'g>>] {
        if let Some(Bound::Run(operands, range)) = self.get(name, &[Kind::Run]) {
            &operands[range.clone()]
        } else {
            &[]
        }
    }

    /// The node of this name, the first that the operation of this name matched, or the producer of the value.
    pub fn node(&self, name: &str) -> Option<Node<'g>> {
        match self.get(name, Kind::OF_NODES)? {
            Bound::Node(node) | Bound::Operation(node) => Some(*node),
            Bound::Value(value) => value.producer(),
            Bound::Run(..) | Bound::Attribute(_) => None,
        }
    }

    /// The attribute that the variable of this name stands for, if it is a `T`.
    pub fn attr<T: FromAttribute<'g>>(&self, name: &str) -> Option<T> {
        if let Bound::Attribute(attribute) = self.get(name, &[Kind::Attribute])? { attribute.get() } else { None }
    }

    /// The type of the value of this name.
    pub fn type_of(&self, name: &str) -> &'g Type {
        self.value(name).map_or(&Type::Unknown, |value| self.shapes.type_of(value.id()))
    }

    /// The sizes of the value of this name, if its rank is known.
    pub fn dims(&self, name: &str) -> Option<&'g [Dim]> {
        self.type_of(name).dims()
    }

    /// Whether a constraint is known to hold in every successful run: [`Shapes::proves`] gives `Some(true)`.
    pub fn holds(&self, constraint: &Constraint) -> bool {
        self.shapes.proves(constraint) == Some(true)
    }

    /// Whether the values of these names are known to have the same sizes.
    pub fn same_shape(&self, left: &str, right: &str) -> bool {
        let are_equal = |(a, b): (&Dim, &Dim)| self.holds(&Constraint::equal(a, b));
        self.dims(left).zip(self.dims(right)).is_some_and(|(a, b)| a.len() == b.len() && a.iter().zip(b).all(are_equal))
    }
}

impl fmt::Debug for Match<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.bound.iter().map(|(name, bound)| (name, bound))).finish()
    }
}
