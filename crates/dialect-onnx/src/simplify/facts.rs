//! The questions that rules ask of nodes and sizes. Each answers `None` or `false` where it does not know.

use ir_core::{Constraint, DType, Dialect, Dim, Node, Role, Value};
use ir_rewrite::Match;
use shape_infer::{Contents, common};

use super::is_quantised;
use crate::Domain;

pub(super) fn opset(node: Node<'_>) -> u32 {
    node.op().version().unwrap_or(Domain::Default.newest_opset())
}

/// The node's operator, or nothing if it is of another domain.
pub(super) fn operator<'g>(node: Node<'g>) -> &'g str {
    if node.op().dialect() == Domain::Default.name() && node.role() == Role::Operation { node.op().name() } else { "" }
}

/// The node that gives `value`, if it is of this operator.
pub(super) fn made_by<'g>(value: Value<'g>, name: &str) -> Option<Node<'g>> {
    value.producer().filter(|&node| operator(node) == name)
}

pub(super) fn is_used_once(value: Value<'_>) -> bool {
    value.uses().nth(1).is_none()
}

/// The node that gives `value`, if it can become part of that value's only user.
///
/// It must be in the user's region, or its work would move into a loop.
pub(super) fn fusible<'g>(value: Value<'g>) -> Option<Node<'g>> {
    let node = value.producer().filter(|node| node.results().len() == 1 && is_used_once(value))?;
    (value.uses().all(|used| used.node().region().id() == node.region().id()) && !is_quantised(node)).then_some(node)
}

/// Like [`fusible`], for one operator.
pub(super) fn fusible_as<'g>(value: Value<'g>, name: &str) -> Option<Node<'g>> {
    made_by(value, name).and_then(|_| fusible(value))
}

/// The two operands of a commutative node, in each order.
pub(super) fn either_order<'g>(node: Node<'g>) -> impl Iterator<Item = (Value<'g>, Value<'g>)> {
    node.operand(0).zip(node.operand(1)).into_iter().flat_map(|(left, right)| [(left, right), (right, left)])
}

pub(super) fn int(node: Node<'_>, attribute: &str) -> Option<i64> {
    node.attr(attribute)?.get()
}

pub(super) fn float(node: Node<'_>, attribute: &str) -> Option<f64> {
    node.attr(attribute)?.get()
}

pub(super) fn text<'g>(node: Node<'g>, attribute: &str) -> Option<&'g str> {
    node.attr(attribute)?.get()
}

pub(super) fn int_list(node: Node<'_>, attribute: &str) -> Option<Vec<i64>> {
    node.attr(attribute)?.get()
}

/// An axis counted from the start.
pub(super) fn position(axis: i64, rank: usize) -> Option<usize> {
    common::axis(axis, rank).ok()
}

/// What inference knows, at a match.
pub(super) trait Facts<'g> {
    fn sizes_of(&self, value: Value<'_>) -> Option<&'g [Dim]>;
    fn dtype_of(&self, value: Value<'_>) -> Option<DType>;
    /// The elements of a small integer tensor, some of which may be unknown.
    fn elements_of(&self, value: Value<'_>) -> Option<&'g [Dim]>;
    /// The sizes of the root's first result.
    fn result_sizes(&self) -> Option<&'g [Dim]>;
    fn equal(&self, left: &Dim, right: &Dim) -> bool;
    fn at_least(&self, size: &Dim, least: i64) -> bool;

    fn all_equal(&self, left: &[Dim], right: &[Dim]) -> bool {
        left.len() == right.len() && left.iter().zip(right).all(|(left, right)| self.equal(left, right))
    }

    /// Whether `value` has the sizes of the root's first result.
    fn has_result_sizes(&self, value: Value<'_>) -> bool {
        self.sizes_of(value).zip(self.result_sizes()).is_some_and(|(own, result)| self.all_equal(own, result))
    }
}

impl<'g> Facts<'g> for Match<'g> {
    fn sizes_of(&self, value: Value<'_>) -> Option<&'g [Dim]> {
        self.shapes().type_of(value.id()).as_tensor()?.shape().dims()
    }

    fn dtype_of(&self, value: Value<'_>) -> Option<DType> {
        self.shapes().type_of(value.id()).as_tensor()?.dtype()
    }

    fn elements_of(&self, value: Value<'_>) -> Option<&'g [Dim]> {
        if let Contents::Ints(elements) = self.shapes().contents(value.id())? { Some(elements) } else { None }
    }

    fn result_sizes(&self) -> Option<&'g [Dim]> {
        self.sizes_of(self.root().result(0)?)
    }

    fn equal(&self, left: &Dim, right: &Dim) -> bool {
        let is_worth_a_proof = || left.is_symbolic() || right.is_symbolic();
        !left.is_unknown()
            && !right.is_unknown()
            && (left == right || (is_worth_a_proof() && self.holds(&Constraint::equal(left, right))))
    }

    fn at_least(&self, size: &Dim, least: i64) -> bool {
        match size.as_constant() {
            Some(size) => size >= least,
            None => !size.is_unknown() && self.holds(&Constraint::at_least(size, least)),
        }
    }
}
