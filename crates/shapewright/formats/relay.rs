//! Connects `dialect-relay` to the facade.

use dialect_relay::{Model, ReadOptions, Relay};
use ir_syntax::Source;

use super::{Adapter, Input, Loaded, Writer};
use crate::{Error, Loader};

pub(super) const ADAPTER: Adapter =
    Adapter { extensions: &["relay", "rly"], archives: &[], add_dialects: |loader| loader.with_built_in(Relay), read };

fn read(input: Input<'_>, loader: &Loader) -> Result<Loaded, Error> {
    let source = Source::from_bytes(input.name, (*input.bytes).as_ref());
    let options = ReadOptions::default().with_limits(loader.limits.clone());
    let Model { graph, extras, diagnostics, .. } = dialect_relay::read(&source, &options);
    let writer: Writer =
        Box::new(move |shapes, out| Ok(out.write_all(dialect_relay::print(shapes, &extras)?.as_bytes())?));
    Ok(Loaded { graph, source, diagnostics, writer: Some(writer) })
}
