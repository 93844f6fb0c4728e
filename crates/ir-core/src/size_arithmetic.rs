//! The hook through which a dialect turns a symbolic size into nodes that compute it at run time.

use crate::{Graph, ValueId};

/// An operator on two sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the others are what their names say")]
pub enum SizeOperator {
    Add,
    Subtract,
    Multiply,
    /// The quotient is exact or both sizes are at least 0, so any way of rounding will do that cuts off a fraction.
    Divide,
    /// The remainder has the sign of the divisor.
    Remainder,
    Min,
    Max,
}

/// A dialect's nodes for computing with sizes. A size is a value that holds one integer, in a type of its choice.
///
/// Each method adds nodes to the main region of `graph`, or gives `None` if the graph's version of the dialect cannot.
pub trait SizeArithmetic {
    /// The size of one axis of a tensor.
    fn measure(&self, graph: &mut Graph, tensor: ValueId, axis: usize) -> Option<ValueId>;

    /// A list of numbers. A list of one is a size.
    fn numbers(&self, graph: &mut Graph, numbers: &[i64]) -> Option<ValueId>;

    /// An operator applied to two sizes.
    fn apply(&self, graph: &mut Graph, operator: SizeOperator, left: ValueId, right: ValueId) -> Option<ValueId>;

    /// Two or more sizes or lists, joined into one list.
    fn join(&self, graph: &mut Graph, parts: &[ValueId]) -> Option<ValueId>;
}
