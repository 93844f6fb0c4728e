//! The file formats, each behind one small adapter.

#[cfg(feature = "nnef")]
mod nnef;
#[cfg(feature = "onnx")]
mod onnx;
#[cfg(feature = "relay")]
mod relay;
pub(crate) mod swir;

use std::any::Any;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ir_core::{Bytes, DataFolder, Diagnostic, Graph, TensorShape};
use ir_syntax::Source;
use shape_infer::Shapes;

use crate::error::Cause;
use crate::target::Target;
use crate::{Error, Loader, Model};

/// A format that this build can read and write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// NNEF: a `.nnef` file, a folder or an archive.
    #[cfg(feature = "nnef")]
    Nnef,
    /// Binary ONNX.
    #[cfg(feature = "onnx")]
    Onnx,
    /// Relay's text format.
    #[cfg(feature = "relay")]
    Relay,
    /// Shapewright's own text form, which holds a graph of any dialects.
    Swir,
}

impl Format {
    /// Every format of this build.
    pub const ALL: &[Format] = &[
        #[cfg(feature = "nnef")]
        Self::Nnef,
        #[cfg(feature = "onnx")]
        Self::Onnx,
        #[cfg(feature = "relay")]
        Self::Relay,
        Self::Swir,
    ];

    pub(crate) fn adapter(self) -> &'static Adapter {
        match self {
            #[cfg(feature = "nnef")]
            Self::Nnef => &nnef::ADAPTER,
            #[cfg(feature = "onnx")]
            Self::Onnx => &onnx::ADAPTER,
            #[cfg(feature = "relay")]
            Self::Relay => &relay::ADAPTER,
            Self::Swir => &swir::ADAPTER,
        }
    }

    /// The faults that only the finished inference of an otherwise valid model shows.
    #[allow(unreachable_patterns, unused_variables, reason = "which formats there are depends on the features")]
    pub(crate) fn final_faults(self, shapes: &Shapes<'_>) -> Vec<Diagnostic> {
        match self {
            #[cfg(feature = "relay")]
            Self::Relay => dialect_relay::untyped_parameters(shapes),
            _ => Vec::new(),
        }
    }

    /// The place in a program that a node was exported from, if the file records that.
    #[allow(unreachable_patterns, unused_variables, reason = "which formats there are depends on the features")]
    pub(crate) fn source_line(self, node: ir_core::Node<'_>) -> Option<String> {
        match self {
            #[cfg(feature = "onnx")]
            Self::Onnx => dialect_onnx::source_line(node),
            _ => None,
        }
    }

    /// The name that `--format` takes, which is also the usual extension.
    pub fn name(self) -> &'static str {
        self.adapter().extensions[0]
    }

    /// The format that a path's extension stands for. A folder is NNEF.
    pub fn of_path(path: impl AsRef<Path>) -> Option<Format> {
        let path = path.as_ref();
        Self::of_name(if path.is_dir() { "graph.nnef".as_ref() } else { path })
    }

    /// Like [`of_path`](Self::of_path), without a look at the disk.
    pub(crate) fn of_name(name: &Path) -> Option<Format> {
        Self::ALL
            .iter()
            .copied()
            .find(|format| has_extension(name, format.adapter().extensions) || format.is_archive(name))
    }

    pub(crate) fn is_archive(self, name: &Path) -> bool {
        has_extension(name, self.adapter().archives)
    }
}

pub(crate) fn has_extension(name: &Path, extensions: &[&str]) -> bool {
    name.extension().is_some_and(|found| extensions.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// What the facade needs of a format.
pub(crate) struct Adapter {
    /// The first is the format's name.
    pub extensions: &'static [&'static str],
    /// The extensions of archives, which are read but never written.
    pub archives: &'static [&'static str],
    /// Adds the format's dialects and their rules. It must be cheap, since it runs for every format.
    pub add_dialects: fn(Loader) -> Loader,
    /// An invalid model is no `Err`: it is what could be understood, with diagnostics.
    pub read: fn(Input<'_>, &Loader) -> Result<Loaded, Error>,
    /// Writes a model of any origin, and gives the warnings.
    pub write: Writer,
}

/// A model to read.
pub(crate) struct Input<'a> {
    /// The name for diagnostics.
    pub name: &'a str,
    /// `None` for a model given as bytes.
    pub path: Option<&'a Path>,
    /// Empty for a folder.
    pub bytes: Bytes,
    /// Whether files may be mapped into memory.
    pub is_mapped: bool,
}

impl Input<'_> {
    /// Where the files that the model names are looked for.
    pub(crate) fn data_folder(&self) -> DataFolder {
        let folder = self.path.map_or_else(DataFolder::default, DataFolder::of_model);
        if self.is_mapped { folder } else { folder.without_mapping() }
    }
}

type Writer = fn(&Model, &Shapes<'_>, Target<'_>) -> Result<Vec<Diagnostic>, Cause>;

/// Reads a model again, with these shapes for its inputs.
pub(crate) type Rereader = Arc<dyn Fn(&[(String, TensorShape)]) -> Graph + Send + Sync>;

/// What a reader understood.
#[derive(Clone)]
pub(crate) struct Loaded {
    pub graph: Graph,
    /// The text that spans refer to. A binary file has only a name.
    pub source: Source,
    pub diagnostics: Vec<Diagnostic>,
    /// What the format's own writer needs of the file, besides the graph.
    #[cfg_attr(not(feature = "nnef"), allow(dead_code, reason = "which formats there are depends on the features"))]
    pub extras: Arc<dyn Any + Send + Sync>,
    /// The file that holds the graph.
    pub path: Option<PathBuf>,
    /// Whether that file also holds weights that writing the model would not put back.
    pub is_archive: bool,
    /// The other files that the model names.
    pub data_files: Vec<PathBuf>,
    /// The shapes that the loader gave to inputs, with the numbers that it changed made unknown.
    pub freed_inputs: Vec<(String, TensorShape)>,
    /// Set if the reader itself applied the loader's shapes, so that the graph has their numbers anywhere in it.
    pub reread: Option<Rereader>,
}

impl Loaded {
    pub(crate) fn new(graph: Graph, source: Source, diagnostics: Vec<Diagnostic>) -> Self {
        Self {
            graph,
            source,
            diagnostics,
            extras: Arc::new(()),
            path: None,
            is_archive: false,
            data_files: Vec::new(),
            freed_inputs: Vec::new(),
            reread: None,
        }
    }

    pub(crate) fn with_files_of(self, folder: &DataFolder) -> Self {
        Self { data_files: folder.files().iter().filter_map(|file| file.unchecked_path()).collect(), ..self }
    }
}
