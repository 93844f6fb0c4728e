//! Connects `dialect-nnef` to the facade.

use std::io::Cursor;

use dialect_nnef::{Container, ContainerError, Model, Nnef, ReadOptions, Tract};
use ir_core::{Diagnostic, Graph};
use ir_syntax::Source;

use super::{Adapter, Input, Loaded, Writer};
use crate::{Error, Loader};

pub(super) const ADAPTER: Adapter =
    Adapter { extensions: &["nnef"], archives: &["tgz", "tar", "gz"], add_dialects, read };

fn add_dialects(loader: Loader) -> Loader {
    Tract::ALL.iter().copied().fold(loader.with_built_in(Nnef), Loader::with_built_in)
}

fn read(input: Input<'_>, loader: &Loader) -> Result<Loaded, Error> {
    let writer: Option<Writer> =
        Some(Box::new(|shapes, out| Ok(out.write_all(dialect_nnef::print(shapes)?.as_bytes())?)));
    let opened = match input.path.filter(|path| path.is_dir()) {
        Some(folder) => Container::open(folder, &loader.limits),
        None => Container::from_reader(input.name, Cursor::new((*input.bytes).as_ref()), &loader.limits),
    };
    let container = match opened {
        Ok(container) => container,
        Err(ContainerError::Io { path, source, .. }) => {
            return Err(Error::Read { name: path.display().to_string(), source });
        }
        Err(fault) => {
            let diagnostics = vec![Diagnostic::error(fault.to_string())];
            return Ok(Loaded { graph: Graph::new(), source: Source::new(input.name, ""), diagnostics, writer });
        }
    };
    let options = ReadOptions::default().with_limits(loader.limits.clone());
    let options = loader.inputs.iter().fold(options, |options, (name, shape)| options.with_input(name, shape));
    let Model { graph, diagnostics, .. } = dialect_nnef::read(&container, &options);
    Ok(Loaded { graph, source: container.into_document(), diagnostics, writer })
}
