//! Lets a node be seen as one of the operation that its own is modelled on, so that the rules of that one apply.

use super::{Node, NodeData};

impl Node<'_> {
    /// Calls `look` with this node as a node of [its model](crate::OpDecl::modelled_on), if its operation has one.
    ///
    /// The id, operands, results and attributes are the same. The operation, and so the defaults, are the model's.
    pub fn as_model<T>(self, look: impl FnOnce(Node<'_>) -> T) -> Option<T> {
        let data = NodeData { op: self.op().model()?, ..*self.data };
        Some(look(Node { data: &data, ..self }))
    }
}
