//! Connects `dialect-onnx` to the facade.

use std::path::Path;

use dialect_onnx::{DataLayout, Domain, ReadOptions, WriteOptions};
use ir_core::Diagnostic;
use ir_syntax::Source;
use shape_infer::Shapes;

use super::{Adapter, Input, Loaded};
use crate::error::Cause;
use crate::target::{Target, may_hold};
use crate::{Error, Loader, Model};

pub(super) const ADAPTER: Adapter = Adapter {
    extensions: &["onnx"],
    archives: &[],
    add_dialects: |loader| Domain::ALL.iter().copied().fold(loader, Loader::with_built_in),
    read,
    write,
};

fn read(input: Input<'_>, loader: &Loader) -> Result<Loaded, Error> {
    let folder = input.data_folder();
    let options = loader.dialects().fold(ReadOptions::default(), ReadOptions::with_dialect);
    let options = options.with_limits(loader.limits.clone()).with_data_folder(folder.clone());
    let model = dialect_onnx::read_shared(&input.bytes, &options);
    Ok(Loaded::new(model.graph, Source::new(input.name, ""), model.diagnostics).with_files_of(&folder))
}

fn write(model: &Model, shapes: &Shapes<'_>, target: Target<'_>) -> Result<Vec<Diagnostic>, Cause> {
    let layout = match target.file() {
        Some(path) => with_free_name(DataLayout::for_file(shapes.graph(), path)?, path),
        None => DataLayout::for_stream(shapes.graph())?,
    };
    let options = WriteOptions::default().with_bare_files_kept_bare(model.is_edited);
    let encoded = dialect_onnx::encode_with(shapes, model.rules(), &layout, &options)?;
    let data = (!layout.data().is_empty()).then(|| (Path::new(layout.location()), layout.data()));
    target.put(encoded.pieces(), data.as_slice())?;
    Ok(layout.warnings().to_vec())
}

/// Names the new data file `m.onnx.data`, or `m.onnx.1.data` and so on if another model may need that one.
fn with_free_name<'g>(mut layout: DataLayout<'g>, path: &Path) -> DataLayout<'g> {
    let stem = layout.location().trim_end_matches(".data").to_owned();
    for number in 1.. {
        let is_free =
            || !layout.refers_to(layout.location()) && may_hold(&path.with_file_name(layout.location()), layout.data());
        if layout.data().is_empty() || is_free() {
            break;
        }
        layout.set_location(&format!("{stem}.{number}.data"));
    }
    layout
}
