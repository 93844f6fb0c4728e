//! What a caller may choose about reading.

use std::collections::BTreeMap;

use ir_core::{Limits, TensorShape};

/// How to [`read`](crate::read()) a model.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub(crate) limits: Limits,
    pub(crate) inputs: BTreeMap<String, TensorShape>,
}

impl ReadOptions {
    /// Sets the bounds on nesting and expansion.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Gives an input another shape than the document declares.
    ///
    /// Do this here and not on the graph afterwards: `shape_of`, and tensors that tract uses as attributes, are
    /// evaluated while reading.
    #[must_use]
    pub fn with_input(mut self, name: &str, shape: impl Into<TensorShape>) -> Self {
        self.inputs.insert(name.to_owned(), shape.into());
        self
    }
}
