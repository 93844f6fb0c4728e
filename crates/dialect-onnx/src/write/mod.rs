//! Writes any graph of ONNX operations: one that was read and perhaps edited, or one that never saw a file.
//!
//! The graph decides what the model computes. Each message is an edit of the one that its node or region was read
//! from, so whatever the graph does not hold survives: documentation, metadata and unknown fields. A graph built by
//! hand has no such messages, and takes the same path from empty ones.

mod attribute;
mod calls;
mod declarations;
mod disputed;
mod error;
mod graph;
mod layout;
mod model;
mod names;
mod node;
mod tensor;
mod types;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::{self, Write};

use ir_core::{Diagnostic, Graph, OpId};
use rustc_hash::FxHashSet;
use shape_infer::{ShapeRule, Shapes, infer_with};

use self::declarations::Declarations;
pub use self::error::WriteError;
pub use self::layout::DataLayout;
pub(crate) use self::model::PRECONDITION;
use self::names::Names;
use crate::SharedNames;
use crate::proto::{GraphProto, Message, ModelProto};
use crate::read::kind;

type Written<T> = Result<T, WriteError>;

/// Writes the graph of `shapes` to a stream, with its types declared, and gives any warnings.
///
/// `rules` are those that inferred the shapes. A stream has no folder, so external data is written inline if it fits.
/// To write a file with its data beside it, see [`encode`].
pub fn write(shapes: &Shapes<'_>, rules: &dyn ShapeRule, out: impl Write) -> Result<Vec<Diagnostic>, WriteError> {
    let layout = DataLayout::for_stream(shapes.graph())?;
    encode(shapes, rules, &layout)?.write_to(out)?;
    Ok(layout.warnings().to_vec())
}

/// Encodes the graph of `shapes`, with its tensors where `layout` puts them. Every refusal comes before any output.
pub fn encode<'g>(
    shapes: &Shapes<'g>,
    rules: &dyn ShapeRule,
    layout: &DataLayout<'g>,
) -> Result<EncodedModel<'g>, WriteError> {
    encode_with(shapes, rules, layout, &WriteOptions::default())
}

/// How a model is written.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct WriteOptions {
    keeps_bare_files_bare: bool,
}

impl WriteOptions {
    /// Adds no `value_info` to a file that had none. Runtimes choose kernels by it, and not always faster ones.
    pub fn with_bare_files_kept_bare(self, keeps_bare_files_bare: bool) -> Self {
        Self { keeps_bare_files_bare }
    }
}

/// Like [`encode`], with options.
pub fn encode_with<'g>(
    shapes: &Shapes<'g>,
    rules: &dyn ShapeRule,
    layout: &DataLayout<'g>,
    options: &WriteOptions,
) -> Result<EncodedModel<'g>, WriteError> {
    let graph = shapes.graph();
    if let Some(function) = graph.functions().next() {
        return Err(WriteError::Inexpressible(format!("the function `{}`", function.name())));
    }
    let message = graph.main().encoded_as(kind::MODEL).unwrap_or_default();
    let original = ModelProto::decode(message)?;
    let main = GraphProto::decode(&original.graphs)?;
    let untied = without_shared_names(shapes);
    let certain = match &untied {
        Some(untied) => Cow::Owned(infer_with(untied, rules, &shapes.options().clone().without_assumptions())),
        None => shapes.unconditional(rules),
    };
    let declarations = Declarations::new(shapes, &certain, rules, &main)?;
    let names = Names::of(graph)?;
    let mut writer = Writer {
        graph,
        original: &original,
        layout,
        options,
        declarations,
        names,
        domains: BTreeSet::new(),
        seen_operators: FxHashSet::default(),
        inlined: FxHashSet::default(),
        called: FxHashSet::default(),
        seen_calls: FxHashSet::default(),
    };
    let message = writer.model(message, &main)?;
    if message.len() > layout::LONGEST_MESSAGE {
        return Err(WriteError::TooLarge);
    }
    Ok(EncodedModel(message))
}

/// A copy of the graph without its [`SharedNames`], if it has any.
fn without_shared_names(shapes: &Shapes<'_>) -> Option<Graph> {
    let names = SharedNames::of(shapes.graph(), |name| shapes.fixed_size(name).is_some())?;
    let mut graph = shapes.graph().clone();
    drop(names.untie(&mut graph));
    Some(graph)
}

/// The bytes of a model file. Its weights are still borrowed from the graph.
pub struct EncodedModel<'g>(Message<'g>);

impl EncodedModel<'_> {
    /// The bytes, in runs.
    pub fn pieces(&self) -> impl Iterator<Item = &[u8]> {
        self.0.pieces()
    }

    /// Writes the bytes.
    pub fn write_to(&self, mut out: impl Write) -> io::Result<()> {
        self.pieces().try_for_each(|piece| out.write_all(piece))?;
        out.flush()
    }
}

impl std::fmt::Debug for EncodedModel<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "EncodedModel({} bytes)", self.0.len())
    }
}

struct Writer<'a, 'g> {
    graph: &'g Graph,
    /// Empty for a graph that was not read from ONNX.
    original: &'a ModelProto<'g>,
    layout: &'a DataLayout<'g>,
    options: &'a WriteOptions,
    declarations: Declarations<'a, 'g>,
    names: Names<'g>,
    /// The dialects of the nodes written so far, with their versions.
    domains: BTreeSet<(&'g str, Option<u32>)>,
    seen_operators: FxHashSet<OpId>,
    /// The model's own functions, by domain and name: those of which some call was written inline, or as a call.
    inlined: FxHashSet<[&'g str; 2]>,
    called: FxHashSet<[&'g str; 2]>,
    /// The addresses of the calls that have been met.
    seen_calls: FxHashSet<usize>,
}
