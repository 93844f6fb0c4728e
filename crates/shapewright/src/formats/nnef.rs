//! Connects `dialect-nnef` to the facade.

use std::path::Path;
use std::sync::Arc;

use dialect_nnef::{Container, ContainerError, Extras, Nnef, ReadOptions, Tract};
use ir_core::{Diagnostic, Graph, Limits, TensorShape};
use ir_syntax::Source;
use shape_infer::Shapes;

use super::{Adapter, Input, Loaded, Rereader};
use crate::error::Cause;
use crate::target::Target;
use crate::{Error, Loader, Model};

pub(super) const ADAPTER: Adapter =
    Adapter { extensions: &["nnef"], archives: &["tgz", "tar", "gz"], add_dialects, read, write };

/// The name that makes a document part of its folder.
const DOCUMENT: &str = "graph.nnef";

fn add_dialects(loader: Loader) -> Loader {
    Tract::ALL.iter().copied().fold(loader.with_built_in(Nnef), Loader::with_built_in)
}

fn read(input: Input<'_>, loader: &Loader) -> Result<Loaded, Error> {
    let folder = input.path.filter(|path| path.is_dir());
    let opened = match folder {
        Some(folder) => Container::open(folder, &loader.limits),
        None => Container::from_bytes(input.name, &input.bytes, &loader.limits),
    };
    let container = match opened {
        Ok(container) if input.is_mapped => container,
        Ok(container) => container.without_mapping(),
        Err(ContainerError::Io { path, source, .. }) => {
            return Err(Error::Read { name: path.display().to_string(), source });
        }
        Err(fault) => {
            let diagnostics = vec![Diagnostic::error(fault.to_string())];
            return Ok(Loaded::new(Graph::new(), Source::new(input.name, ""), diagnostics));
        }
    };
    let model = read_with(&container, &loader.limits, &loader.inputs);
    let reread = (!loader.inputs.is_empty()).then(|| -> Rereader {
        let (container, limits) = (container.clone(), loader.limits.clone());
        Arc::new(move |inputs| read_with(&container, &limits, inputs).graph)
    });
    Ok(Loaded {
        extras: Arc::new(model.extras),
        path: folder.map(|folder| folder.join(DOCUMENT)),
        is_archive: container.is_archive(),
        data_files: container.files(),
        reread,
        ..Loaded::new(model.graph, container.into_document(), model.diagnostics)
    })
}

fn read_with(container: &Container, limits: &Limits, inputs: &[(String, TensorShape)]) -> dialect_nnef::Model {
    let options = ReadOptions::default().with_limits(limits.clone());
    let options = inputs.iter().fold(options, |options, (name, shape)| options.with_input(name, shape));
    dialect_nnef::read(container, &options)
}

fn write(model: &Model, shapes: &Shapes<'_>, target: Target<'_>) -> Result<Vec<Diagnostic>, Cause> {
    let extras: Extras = model.loaded.extras.downcast_ref().cloned().unwrap_or_default();
    if target.file().is_some_and(|path| path.ends_with(DOCUMENT)) {
        let mut files = dialect_nnef::print_folder(shapes, &extras)?;
        let document = files.remove(Path::new(DOCUMENT)).unwrap_or_default();
        let contents: Vec<[&[u8]; 1]> = files.values().map(|file| [&file[..]]).collect();
        let companions: Vec<_> = files.keys().zip(&contents).map(|(name, file)| (name.as_path(), &file[..])).collect();
        target.put([&document[..]], &companions)?;
    } else {
        extras.check_stands_alone()?;
        target.put_text(&dialect_nnef::print(shapes)?)?;
    }
    Ok(Vec::new())
}
