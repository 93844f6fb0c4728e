//! Turns the bytes of an `.onnx` file into a graph.
//!
//! The reader resolves names and nothing more: whether a node fits its operator is for the verifier and the
//! rules. Initializers become `Constant` nodes, graph attributes become regions, and calls of the model's own
//! functions are expanded in place.

mod attribute;
mod encoding;
mod function;
mod graph;
mod names;
mod node;
mod opsets;
mod scope;
mod tensor;
mod types;

use std::fmt;
use std::path::Path;

use ir_core::{Bytes, DataFolder, Diagnostic, Dialect, Graph, GraphError, LimitExceeded, Limits, is_lfs_pointer};
use rustc_hash::FxHashSet;

use self::encoding::Sources;
pub(crate) use self::encoding::kind;
use self::function::Functions;
use self::node::Nodes;
use self::opsets::Opsets;
pub(crate) use self::opsets::{NEWER, dialect_name};
use self::scope::Scopes;
use self::tensor::RecentShapes;
pub(crate) use self::tensor::{Inline, Sparse};
pub(crate) use self::types::{TypeReader, admits, declared_size};
use crate::proto::{Malformed, ModelProto};

/// How to [`read`] a model.
#[derive(Clone, Default)]
#[must_use]
pub struct ReadOptions<'a> {
    limits: Limits,
    folder: DataFolder,
    domains: Vec<&'a dyn Dialect>,
}

impl<'a> ReadOptions<'a> {
    /// Sets the limits on nesting, rank and the expansion of functions.
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Sets the model's folder. External data is read from inside it, and without it none is.
    pub fn with_folder(self, folder: impl AsRef<Path>) -> Self {
        self.with_data_folder(DataFolder::new(folder))
    }

    /// Like [`with_folder`](Self::with_folder). The caller can then ask `folder` which files the model names.
    pub fn with_data_folder(self, folder: DataFolder) -> Self {
        Self { folder, ..self }
    }

    /// Declares the operators of a custom domain. The dialect's name is the domain's, such as `com.example`.
    pub fn with_dialect(mut self, dialect: &'a dyn Dialect) -> Self {
        self.domains.push(dialect);
        self
    }
}

impl fmt::Debug for ReadOptions<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReadOptions")
            .field("limits", &self.limits)
            .field("folder", &self.folder)
            .finish_non_exhaustive()
    }
}

/// What [`read`] understood of a model, and what was wrong with it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Model {
    /// The main graph, with the file's names on its values. It may be empty if there is an error.
    pub graph: Graph,
    /// The errors or, if there are none, the warnings. Errors of shape are for inference to find.
    pub diagnostics: Vec<Diagnostic>,
}

/// Reads a model from borrowed bytes, of which the graph keeps a copy. See [`read_shared`].
pub fn read(file: &[u8], options: &ReadOptions<'_>) -> Model {
    read_shared(&Bytes::copy_from_slice(file), options)
}

/// Reads a model. Its weights stay slices of `file` and are not looked at, so that may well be a memory map.
///
/// This never fails: what is faulty is reported in [`Model::diagnostics`].
pub fn read_shared(file: &Bytes, options: &ReadOptions<'_>) -> Model {
    let fatal = |stop: Stop| Diagnostic::error(stop.describe(file));
    let refused = |diagnostics| Model { graph: Graph::new(), diagnostics };
    let model = match decode_model(file) {
        Ok(model) => model,
        Err(stop) => return refused(vec![fatal(stop)]),
    };
    let mut graph = Graph::new();
    let mut reader = Reader {
        sources: Sources::new(&mut graph, file),
        file,
        limits: &options.limits,
        inputs_may_be_overridden: model.ir_version >= 4,
        graph,
        opsets: Opsets::new(&model, &options.domains),
        scopes: Scopes::default(),
        functions: Functions::new(&model.functions),
        folder: &options.folder,
        unreadable_files: FxHashSet::default(),
        nodes: Nodes::default(),
        shapes: RecentShapes::default(),
        types: TypeReader::new(&options.limits),
        diagnostics: Vec::new(),
    };
    if let Err(stop) = reader.main_graph(&model.graphs).and_then(|()| reader.finish(&model)) {
        reader.diagnostics.push(fatal(stop));
    }
    let (graph, diagnostics) = (std::mem::take(&mut reader.graph), std::mem::take(&mut reader.diagnostics));
    let (errors, warnings): (Vec<_>, _) = diagnostics.into_iter().partition(Diagnostic::is_error);
    if errors.is_empty() { Model { graph, diagnostics: warnings } } else { refused(errors) }
}

/// The model's outermost message, if it has a graph and says which operators that uses.
fn decode_model(file: &[u8]) -> Step<ModelProto<'_>> {
    if is_lfs_pointer(file) {
        return Err(Stop::invalid("this is a git-lfs pointer, not the model that it stands for; run `git lfs pull`"));
    }
    let model = ModelProto::decode(file)?;
    if model.graphs.is_empty() {
        return Err(Stop::invalid("not an ONNX model, or a damaged one: it has no graph"));
    }
    if model.opsets.is_empty() {
        return Err(Stop::invalid("the model imports no opset: it is cut short, or older than IR version 3"));
    }
    Ok(model)
}

struct Reader<'a> {
    file: &'a Bytes,
    limits: &'a Limits,
    /// Before IR version 4 every initializer had to be listed as an input, and is a constant all the same.
    inputs_may_be_overridden: bool,
    graph: Graph,
    sources: Sources,
    opsets: Opsets<'a>,
    scopes: Scopes<'a>,
    functions: Functions<'a>,
    folder: &'a DataFolder,
    /// The locations of external data that have been warned of.
    unreadable_files: FxHashSet<String>,
    nodes: Nodes<'a>,
    shapes: RecentShapes,
    types: TypeReader<'a>,
    diagnostics: Vec<Diagnostic>,
}

/// A fault past which nothing more can be read.
#[derive(Debug)]
pub(crate) enum Stop {
    Malformed(Box<Malformed>),
    Invalid(Box<Invalid>),
}

#[derive(Debug)]
pub(crate) struct Invalid {
    place: Option<String>,
    cause: String,
}

type Step<T> = Result<T, Stop>;

impl Stop {
    #[cold]
    fn invalid(cause: impl fmt::Display) -> Self {
        Self::Invalid(Box::new(Invalid { place: None, cause: cause.to_string() }))
    }

    /// Says where the fault is, unless a narrower place is known.
    #[cold]
    fn at(mut self, here: impl fmt::Display) -> Self {
        if let Self::Invalid(invalid) = &mut self {
            invalid.place.get_or_insert_with(|| here.to_string());
        }
        self
    }

    pub(crate) fn describe(&self, file: &[u8]) -> String {
        match self {
            Self::Malformed(malformed) => malformed.describe(file),
            Self::Invalid(invalid) => match &invalid.place {
                Some(place) => format!("{place}: {}", invalid.cause),
                None => invalid.cause.clone(),
            },
        }
    }
}

impl From<Box<Malformed>> for Stop {
    fn from(malformed: Box<Malformed>) -> Self {
        Self::Malformed(malformed)
    }
}

impl From<LimitExceeded> for Stop {
    fn from(exceeded: LimitExceeded) -> Self {
        Self::invalid(exceeded)
    }
}

impl From<GraphError> for Stop {
    #[cold]
    fn from(error: GraphError) -> Self {
        Self::invalid(error)
    }
}
