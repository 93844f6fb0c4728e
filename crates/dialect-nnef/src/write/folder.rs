//! Writes a whole model: the document, `graph.quant` and the weights.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ir_core::{Attribute, Bytes, Tensor};
use shape_infer::Shapes;

use super::document::document;
use super::error::{PrintError, inexpressible};
use super::extras::Extras;
use crate::constants::DATA;
use crate::container::{DOCUMENT, QUANTIZATION, path_of, tensor_file};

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
    files.insert(DOCUMENT.into(), document(shapes, Some(extras))?.into());
    Ok(files)
}
