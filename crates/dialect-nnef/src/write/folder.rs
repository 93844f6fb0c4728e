//! Writes a whole model: the document, `graph.quant` and the weights.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use ir_core::{Attribute, Bytes, Node, Tensor};
use shape_infer::Shapes;

use super::{PrintError, Writer, Written, inexpressible};
use crate::constants::{DATA, QUANTIZED};
use crate::container::{DOCUMENT, QUANTIZATION, Weights, path_of, tensor_file};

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

/// The files of a model's folder, each under its path in it. A variable whose weights are absent has no file.
pub fn print_folder(shapes: &Shapes<'_>, extras: &Extras) -> Result<BTreeMap<PathBuf, Bytes>, PrintError> {
    let mut files = BTreeMap::new();
    for node in shapes.graph().nodes().filter(|node| node.op().name() == "variable") {
        let label: &str = node.attr("label").and_then(Attribute::get).ok_or_else(|| inexpressible(node))?;
        let original = extras.weights.as_ref().and_then(|weights| weights.file(label));
        let file = match (node.attr(DATA).and_then(Attribute::get::<&Tensor>), original) {
            // The original's header may say how its items are quantized.
            (data, Some(file)) if data.is_none_or(|data| data.name() == Some(label)) => file,
            (Some(data), _) => tensor_file(data),
            (None, _) => continue,
        };
        let file = file.map_err(|cause| PrintError::Weights(label.to_owned(), cause))?;
        if files
            .insert(path_of(label).ok_or_else(|| inexpressible(node))?, file.clone())
            .is_some_and(|other| other != file)
        {
            return Err(PrintError::Weights(label.to_owned(), "two different tensors have that label".to_owned()));
        }
    }
    files.extend(extras.quantization.clone().map(|text| (QUANTIZATION.into(), text.into())));
    files.insert(DOCUMENT.into(), super::document(shapes, Some(extras))?.into());
    Ok(files)
}

impl<'g> Writer<'_, 'g> {
    /// The entry of `graph.quant` that a node stands for.
    pub(super) fn quantization_of(node: Node<'g>) -> Option<&'g str> {
        node.attr(QUANTIZED)?.get()
    }

    /// tract finds a tensor's scale by its name. So the cast that stands for an entry is not written: its operand takes
    /// the entry's name, as in the document that was read.
    pub(super) fn name_quantized_values(&mut self) -> Written<()> {
        for node in self.shapes.graph().nodes() {
            let (Some(entry), Some(operand), Some(result)) =
                (Self::quantization_of(node), node.operand(0), node.result(0))
            else {
                continue;
            };
            let is_listed = self.folder.is_some_and(|extras| extras.quantized.contains(entry));
            let is_shared = operand.name().is_none() && operand.uses().nth(1).is_some();
            if !is_listed || is_shared || self.names.get(&result.id()).is_none_or(|name| name != entry) {
                return Err(PrintError::Quantized(entry.to_owned()));
            }
            self.names.entry(operand.id()).or_insert(entry.into());
        }
        Ok(())
    }
}
