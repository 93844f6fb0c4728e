//! Constants, in any dialect. No code needs to know an operation's name to find one or to make one.

use super::{DialectId, Graph, GraphError, NodeBuilder, Value};
use crate::{Dialect, Tensor};

impl Value<'_> {
    /// The tensor that this value is in every run, if an operation [declared constant](crate::OpDecl::constant) gives
    /// it. An input is no constant, even if it has a default.
    pub fn as_constant(self) -> Option<Tensor> {
        let node = self.producer()?;
        node.op().decl().constant_form()?.tensor(node)
    }
}

impl Graph {
    /// Starts a node that gives `tensor`, with the dialect's own operation for constants.
    ///
    /// ```
    /// use ir_core::{Dialect, Graph, OpDecl, OpTable, Tensor};
    ///
    /// struct Mine;
    ///
    /// impl Dialect for Mine {
    ///     fn name(&self) -> &str {
    ///         "mine"
    ///     }
    ///
    ///     fn operations(&self) -> OpTable {
    ///         OpTable::from_iter([OpDecl::new("literal").constant("value")])
    ///     }
    /// }
    ///
    /// let mut graph = Graph::new();
    /// let half = graph.constant(&Mine, Tensor::scalar(0.5f32))?.value()?;
    /// assert_eq!(graph.value(half)?.as_constant(), Some(Tensor::scalar(0.5f32)));
    /// # Ok::<(), ir_core::GraphError>(())
    /// ```
    pub fn constant(
        &mut self,
        dialect: &(impl Dialect + ?Sized),
        tensor: Tensor,
    ) -> Result<NodeBuilder<'_>, GraphError> {
        let dialect = self.add_dialect(dialect, None);
        self.constant_among([dialect], tensor)
    }

    /// Like [`constant`](Self::constant), in the dialect of this name or else in the first of the graph's that can.
    ///
    /// Some dialects have no constants of their own, as ONNX's other domains use those of the default one.
    pub fn constant_beside(&mut self, dialect: &str, tensor: Tensor) -> Result<NodeBuilder<'_>, GraphError> {
        let candidates: Vec<DialectId> = [dialect]
            .into_iter()
            .chain(self.dialects().map(|(name, _)| name))
            .filter_map(|name| self.dialect_id(name))
            .collect();
        self.constant_among(candidates, tensor)
    }

    fn constant_among(
        &mut self,
        dialects: impl IntoIterator<Item = DialectId>,
        tensor: Tensor,
    ) -> Result<NodeBuilder<'_>, GraphError> {
        for dialect in dialects {
            for op in self.constant_operations(dialect) {
                let form = self.known_operation(op).decl().constant_form().cloned();
                if let Some(attributes) = form.as_ref().and_then(|form| form.attributes(&tensor)) {
                    return Ok(self.build(op).attrs(attributes));
                }
            }
        }
        Err(GraphError::NoConstant(tensor.ty()))
    }
}
