//! A model that was read from a file.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use ir_core::{Graph, Node, Tensor, Value};
use ir_syntax::Source;
use shape_infer::{InferOptions, MultiDialectRule, Shapes, infer_with};

use crate::formats::Loaded;
use crate::{Error, Format, Loader, Report};

/// A graph, with the file that it came from and the rules to infer it.
#[derive(Clone)]
pub struct Model {
    pub(crate) format: Format,
    pub(crate) loaded: Loaded,
    pub(crate) loader: Loader,
    /// The graph may have operations that its own format lacks.
    pub(crate) is_edited: bool,
}

impl Model {
    /// The graph: as much of the model as the reader understood.
    pub fn graph(&self) -> &Graph {
        &self.loaded.graph
    }

    /// The value of this name. The error has the nearest name that there is.
    pub fn find_value(&self, name: &str) -> Result<Value<'_>, Error> {
        self.graph().find_value(name).ok_or_else(|| Error::no_such("value", name, self.value_names()))
    }

    /// Like [`find_value`](Self::find_value), or else the first result of the node of this name.
    pub(crate) fn find_value_or_node(&self, name: &str) -> Result<Value<'_>, Error> {
        let of_node = || self.graph().nodes().find(|node| node.name() == Some(name))?.result(0);
        let names = || self.value_names().chain(self.graph().nodes().filter_map(Node::name));
        self.graph().find_value(name).or_else(of_node).ok_or_else(|| Error::no_such("value", name, names()))
    }

    fn value_names(&self) -> impl Iterator<Item = &str> {
        let outer = self.graph().outputs().chain(self.graph().inputs()).map(|(name, _)| name);
        self.graph().values().filter_map(Value::name).chain(outer)
    }

    /// Each constant that has a name. No element is read until it is asked for.
    pub fn weights(&self) -> impl Iterator<Item = (&str, Tensor)> {
        self.graph().values().filter_map(|value| Some((value.name()?, value.as_constant()?)))
    }

    /// The constant of this name.
    pub fn weight(&self, name: &str) -> Result<Tensor, Error> {
        let found = self.graph().find_value(name).and_then(Value::as_constant);
        found.ok_or_else(|| Error::no_such("weight", name, self.weights().map(|(name, _)| name)))
    }

    /// The names of the symbols that a size can be given for.
    pub fn symbols(&self) -> BTreeSet<String> {
        crate::inputs::symbol_names(self.graph())
    }

    /// The graph, for editing, and the rules to edit it under.
    pub fn edit(&mut self) -> (&mut Graph, &MultiDialectRule) {
        self.is_edited = true;
        (&mut self.loaded.graph, &self.loader.rules)
    }

    /// The graph alone.
    pub fn into_graph(self) -> Graph {
        self.loaded.graph
    }

    /// The rule for every dialect of the loader.
    pub fn rules(&self) -> &MultiDialectRule {
        &self.loader.rules
    }

    /// The format that it was read from.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The text that spans refer to. A binary file has only a name.
    pub fn source(&self) -> &Source {
        &self.loaded.source
    }

    /// The file that the graph was read from, unless it came as bytes.
    pub fn path(&self) -> Option<&Path> {
        self.loaded.path.as_deref()
    }

    /// Infers every value's type. The diagnostics include the reader's, so the shapes are valid only if the file is.
    pub fn infer(&self) -> Shapes<'_> {
        let shapes = infer_with(self.graph(), self.rules(), &self.infer_options());
        let shapes = shapes.with_diagnostics(self.loaded.diagnostics.iter().cloned());
        let faults = if shapes.is_valid() { self.format.final_faults(&shapes) } else { Vec::new() };
        shapes.with_diagnostics(faults)
    }

    pub(crate) fn infer_options(&self) -> InferOptions {
        let fix = |options: InferOptions, (symbol, &size): (&String, &usize)| options.with_size(symbol, size);
        self.loader.sizes.iter().fold(self.loader.infer_options(), fix)
    }

    /// The options for facts that an edit relies on. Empty tensors are common in ONNX, so there nothing is assumed.
    pub(crate) fn editing_options(&self) -> InferOptions {
        let options = self.infer_options();
        if self.graph().has_dialect("onnx") { options.without_assumptions() } else { options }
    }

    /// The names that an edit must not take for one size. Only ONNX runtimes let axes of one name differ.
    #[cfg(feature = "onnx")]
    pub(crate) fn shared_names(&self) -> Option<dialect_onnx::SharedNames> {
        let graph = Some(self.graph()).filter(|graph| graph.has_dialect("onnx"))?;
        dialect_onnx::SharedNames::of(graph, |name| self.loader.sizes.contains_key(name))
    }

    /// Refuses a model of which the reader understood only a part.
    pub(crate) fn check_read_whole(&self) -> Result<(), Error> {
        let Some(error) = self.loaded.diagnostics.iter().find(|diagnostic| diagnostic.is_error()) else {
            return Ok(());
        };
        let line = error.span.map(|span| self.source().position(span.start()).line);
        Err(Error::Malformed { name: self.source().name().to_owned(), line, error: Box::new(error.clone()) })
    }

    /// Infers, and gathers the results for people and for programs.
    pub fn report(&self) -> Report<'_> {
        Report::new(self)
    }
}

/// Models and reports may be shared between threads, in later releases too.
const _: () = {
    const fn is_shareable<T: Send + Sync>() {}
    is_shareable::<(Loader, Model, Report<'static>, Error)>();
};

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model")
            .field("name", &self.source().name())
            .field("format", &self.format)
            .finish_non_exhaustive()
    }
}
