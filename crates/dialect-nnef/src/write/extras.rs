//! What the reader passes on to the writer beside the graph.

use std::collections::BTreeSet;

use super::error::PrintError;
use crate::container::Weights;

/// What a model's folder holds besides its graph. The default is that of a model with no folder.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    pub(crate) weights: Option<Weights>,
    /// The text of `graph.quant`.
    pub(crate) quantization: Option<String>,
    /// The tensors whose type and meaning `graph.quant` decides, as it does for tract.
    pub(crate) quantized: BTreeSet<String>,
}

impl Extras {
    /// Refuses to let the document stand alone if it would then compute something else.
    pub fn check_stands_alone(&self) -> Result<(), PrintError> {
        self.quantized.first().map_or(Ok(()), |name| Err(PrintError::Quantized(name.clone())))
    }
}
