//! Connects `dialect-relay` to the facade.

use std::sync::Arc;

use dialect_relay::{Extras, ReadOptions, Relay};
use ir_core::Diagnostic;
use ir_syntax::Source;
use shape_infer::Shapes;

use super::{Adapter, Input, Loaded};
use crate::error::Cause;
use crate::target::Target;
use crate::{Error, Loader, Model};

pub(super) const ADAPTER: Adapter = Adapter {
    extensions: &["relay", "rly"],
    archives: &[],
    add_dialects: |loader| loader.with_built_in(Relay),
    read,
    write,
};

fn read(input: Input<'_>, loader: &Loader) -> Result<Loaded, Error> {
    let source = Source::from_bytes(input.name, &input.bytes);
    let options = ReadOptions::default().with_limits(loader.limits.clone());
    let model = dialect_relay::read(&source, &options);
    Ok(Loaded { extras: Arc::new(model.extras), ..Loaded::new(model.graph, source, model.diagnostics) })
}

fn write(model: &Model, shapes: &Shapes<'_>, target: Target<'_>) -> Result<Vec<Diagnostic>, Cause> {
    let extras: &Extras =
        model.loaded.extras.downcast_ref().ok_or("only a model that was read as Relay can be written so")?;
    target.put_text(&dialect_relay::print(shapes, extras)?).map(|()| Vec::new())
}
