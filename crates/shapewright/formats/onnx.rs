//! Connects `dialect-onnx` to the facade.

use std::path::Path;

use dialect_onnx::{Domain, Model, ReadOptions};
use ir_syntax::Source;

use super::{Adapter, Input, Loaded};
use crate::{Error, Loader};

pub(super) const ADAPTER: Adapter = Adapter {
    extensions: &["onnx"],
    archives: &[],
    add_dialects: |loader| Domain::ALL.iter().copied().fold(loader, Loader::with_built_in),
    read,
};

fn read(Input { name, path, bytes }: Input<'_>, loader: &Loader) -> Result<Loaded, Error> {
    let mut options =
        loader.dialects().fold(ReadOptions::default(), ReadOptions::with_dialect).with_limits(loader.limits.clone());
    if let Some(folder) = path.and_then(Path::parent) {
        options = options.with_folder(folder);
    }
    let Model { graph, diagnostics, .. } = dialect_onnx::read((*bytes).as_ref(), &options);
    Ok(Loaded {
        graph,
        source: Source::new(name, ""),
        diagnostics,
        writer: Some(Box::new(move |shapes, out| Ok(dialect_onnx::write(shapes, (*bytes).as_ref(), out)?))),
    })
}
