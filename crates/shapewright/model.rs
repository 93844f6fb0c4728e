//! A model that was read from a file.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use ir_core::{Graph, GraphError};
use ir_syntax::Source;
use shape_infer::{Shapes, infer_with};

use crate::formats::Loaded;
use crate::{Format, Loader, Report};

/// A request that could not be carried out. What is wrong with a model itself is in its [`Report`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant and fields are")]
pub enum Error {
    #[error("cannot read {name}: {source}")]
    Read { name: String, source: io::Error },
    #[error("cannot write {name}: {source}")]
    Write { name: String, source: Box<dyn std::error::Error + Send + Sync> },
    #[error("cannot tell the format of {name} from its extension")]
    UnknownFormat { name: String },
    #[error("the model has no {what} `{name}`{}", .closest.as_ref().map(|name| format!("; did you mean `{name}`?")).unwrap_or_default())]
    NoSuch { what: &'static str, name: String, closest: Option<String> },
    #[error(transparent)]
    Graph(#[from] GraphError),
}

/// A graph, with the file that it came from and the rules to infer it.
pub struct Model {
    pub(crate) format: Format,
    pub(crate) loaded: Loaded,
    pub(crate) loader: Loader,
}

impl Model {
    /// The graph: as much of the model as the reader understood.
    pub fn graph(&self) -> &Graph {
        &self.loaded.graph
    }

    /// The format that it was read from.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The text that spans refer to. A binary file has only a name.
    pub fn source(&self) -> &Source {
        &self.loaded.source
    }

    /// Infers every value's type.
    pub fn infer(&self) -> Shapes<'_> {
        let sizes = self.loader.sizes.iter();
        let options = sizes.fold(self.loader.infer_options(), |options, (name, size)| options.with_size(name, *size));
        infer_with(self.graph(), &self.loader.rules, &options)
    }

    /// Infers, and gathers the results with everything that the reader had to say.
    pub fn report(&self) -> Report<'_> {
        Report::new(self)
    }

    /// Writes the model with its shapes. A failure leaves the target as it was.
    pub fn save(&self, shapes: &Shapes<'_>, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let write = || -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
            let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
            let mut out = BufWriter::new(tempfile::NamedTempFile::new_in(folder)?);
            (self.loaded.writer)(shapes, self.source(), &mut out)?;
            out.flush()?;
            out.into_inner()?.persist(path)?;
            Ok(())
        };
        write().map_err(|source| Error::Write { name: path.display().to_string(), source })
    }
}
