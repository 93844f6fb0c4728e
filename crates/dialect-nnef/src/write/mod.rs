//! Writes a graph as a flat document.
//!
//! The document is standard NNEF where the graph allows. Symbols, escaped names and tract's operations put it in
//! tract's flavour. The only fragments are custom operations' declarations and the bodies of tract's loops.

mod call;
mod folder;
mod literal;
mod scan;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use ir_core::{Attribute, Constraint, Dim, Node, Region, Role, Symbol, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};
use shape_infer::Shapes;

pub use self::folder::{Extras, print_folder};
use crate::Tract;
use crate::ast::{
    Assignment, Declaration, Document, Expr, ExprKind, Extension, Fragment, GraphDeclaration, Name, Pattern, Spanned,
};
use crate::flavour::{self, AS_TRACT, is_flat};
use crate::syntax::is_identifier;

/// Why a graph has no NNEF form.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PrintError {
    /// The node described is of another dialect, or does not fit its declaration.
    #[error("NNEF cannot express {0}")]
    Node(String),
    /// The graph needs tract's extensions, under which the standard node described would mean something else.
    #[error("the graph needs tract's flavour of NNEF, which reads {0} otherwise")]
    Flavour(String),
    /// The input of this name is no tensor of known element type and rank.
    #[error("NNEF needs the element type and the shape of the input `{0}`")]
    Input(String),
    /// The size is unknown, or uses more than `+`, `-`, `*`, `/`, `min` and `max`.
    #[error("NNEF cannot express the size {0}")]
    Size(Dim),
    /// A precondition of the graph is no single comparison.
    #[error("NNEF cannot express the precondition {0}")]
    Precondition(Constraint),
    /// The tensor of this name has a scale in `graph.quant`, which the document would not have beside it.
    #[error(
        "`{0}` is quantized, so the model can only be written as the `graph.nnef` of a folder, with its `graph.quant`"
    )]
    Quantized(String),
    /// The file for the variable with this label cannot be made, for this reason.
    #[error("cannot write the weights `{0}`: {1}")]
    Weights(String, String),
}

type Written<T> = Result<T, PrintError>;

/// The graph of `shapes` as a document that reads back with the same types. For the weights, see [`print_folder`].
pub fn print(shapes: &Shapes<'_>) -> Result<String, PrintError> {
    document(shapes, None)
}

fn document(shapes: &Shapes<'_>, folder: Option<&Extras>) -> Written<String> {
    let graph = shapes.graph();
    let mut writer = Writer::new(shapes, folder);
    writer.name_quantized_values()?;
    let inputs = graph.inputs().map(|(_, input)| writer.name(input)).collect();
    let mut body = writer.statements(graph.main())?;
    let outputs = graph.outputs().map(|(name, value)| writer.output(name, value, &mut body)).collect::<Written<_>>()?;
    let assertions = graph.preconditions().iter().map(|each| writer.assertion(each)).collect::<Written<Vec<_>>>()?;

    // Without an extension that names tract, a document may take tract's liberties and keeps the standard's meaning.
    let disputed = graph.nodes().find(|&node| !is_tracts(node) && tract_reads_otherwise(node));
    if let Some(node) = disputed.filter(|_| writer.is_lenient) {
        let is_in_an_input = |name: &String| {
            let has_it = |size: &Dim| size.as_symbol().and_then(Symbol::name) == Some(name);
            graph.inputs().filter_map(|(_, input)| input.declared_type()?.dims()).flatten().any(has_it)
        };
        let needs_tract = graph.nodes().any(is_tracts) || assertions.iter().any(Option::is_some);
        if needs_tract || !writer.symbols.iter().all(is_in_an_input) {
            return Err(PrintError::Flavour(node.to_string()));
        }
        // A flat document would be held to the standard in everything, and an alias is not flat.
        if let Some((_, value)) = graph.outputs().next().filter(|_| body.iter().all(is_flat)) {
            body.push(Assignment {
                target: Pattern::Name(named(writer.fresh("alias"))),
                value: writer.operand(value)?,
            });
        }
    }

    let Writer { is_lenient, registries, symbols, custom, mut fragments, .. } = writer;
    fragments.splice(0..0, custom.into_values().map(|declaration| Fragment { declaration, body: None }));
    let mut lines = Vec::new();
    if is_lenient && disputed.is_none() {
        lines.extend(registries.into_iter().map(|registry| ("tract_registry", registry.dialect_name())));
        lines.extend(symbols.iter().map(|symbol| ("tract_symbol", symbol.as_str())));
        lines.extend(assertions.iter().flatten().map(|assertion| ("tract_assert", assertion.as_str())));
    } else if !is_lenient && !fragments.is_empty() {
        lines.push(("KHR_enable_fragment_definitions", ""));
    }
    let extension = |(name, text)| Extension { name: named(name), text: Spanned::unplaced(text) };
    let document = Document {
        version: Some(Spanned::unplaced((1, 0))),
        extensions: lines.into_iter().map(extension).collect(),
        fragments,
        graph: Some(GraphDeclaration { name: named("network"), inputs, outputs }),
        body,
    };
    Ok(document.to_string())
}

fn named<'g>(name: impl Into<Cow<'g, str>>) -> Name<'g> {
    Spanned::unplaced(name.into())
}

struct Writer<'a, 'g> {
    shapes: &'a Shapes<'g>,
    /// What lies beside the document, unless it stands alone.
    folder: Option<&'a Extras>,
    /// Whether the document needs what only tract accepts. It is only ever set.
    is_lenient: bool,
    /// The registries that a document in tract's flavour declares.
    registries: BTreeSet<Tract>,
    names: FxHashMap<ValueId, Cow<'g, str>>,
    /// Every name of the graph, and those made up since.
    taken: FxHashSet<Cow<'g, str>>,
    symbols: BTreeSet<String>,
    /// The declarations of custom operations, by their text.
    custom: BTreeMap<&'g str, Declaration<'g>>,
    /// The bodies of loops, inner ones first.
    fragments: Vec<Fragment<'g>>,
}

impl<'a, 'g> Writer<'a, 'g> {
    /// Gives each name to its first bearer: an input, then an output, then any other value.
    fn new(shapes: &'a Shapes<'g>, folder: Option<&'a Extras>) -> Self {
        let graph = shapes.graph();
        let (mut names, mut taken) = (FxHashMap::default(), FxHashSet::default());
        let others = graph.values().filter_map(|value| Some((value.name()?, value)));
        for (name, value) in graph.inputs().chain(graph.outputs()).chain(others) {
            if !name.is_empty() && !names.contains_key(&value.id()) && taken.insert(Cow::Borrowed(name)) {
                names.insert(value.id(), Cow::Borrowed(name));
            }
        }
        Self {
            shapes,
            folder,
            is_lenient: flavour::is_lenient(graph) || !taken.iter().all(|name| is_identifier(name)),
            registries: [Tract::Core].into(),
            names,
            taken,
            symbols: BTreeSet::new(),
            custom: BTreeMap::new(),
            fragments: Vec::new(),
        }
    }

    /// A name that nothing else has.
    fn fresh(&mut self, stem: &str) -> Cow<'g, str> {
        let stem = if is_identifier(stem) { stem } else { "value" };
        let mut name = format!("{stem}_{}", self.taken.len());
        while !self.taken.insert(name.clone().into()) {
            name.push('_');
        }
        name.into()
    }

    fn name(&mut self, value: Value<'g>) -> Name<'g> {
        if let Some(name) = self.names.get(&value.id()) {
            return named(name.clone());
        }
        let name = self.fresh(value.producer().map_or("parameter", |producer| producer.op().name()));
        self.names.insert(value.id(), name.clone());
        named(name)
    }

    /// The value's name, or the literal that it came from.
    fn operand(&mut self, value: Value<'g>) -> Written<Expr<'g>> {
        match self.inline_literal(value) {
            Some(literal) => self.item(literal),
            None => Ok(Spanned::unplaced(ExprKind::Name(self.name(value).node))),
        }
    }

    fn statements(&mut self, region: Region<'g>) -> Written<Vec<Assignment<'g>>> {
        let (graph, mut body) = (self.shapes.graph(), Vec::new());
        for node in region.schedule().into_iter().filter_map(|id| graph.node(id).ok()) {
            match (node.role(), node.result(0)) {
                (Role::Pull, Some(input)) => body.push(self.external(input)?),
                (Role::Operation, Some(result)) if Self::quantization_of(node).is_some() => {
                    let (name, operand) = (self.name(result), node.operand(0).ok_or_else(|| inexpressible(node))?);
                    if self.name(operand).node != name.node {
                        body.push(self.copy(name, operand)?);
                    }
                }
                (Role::Operation, first) if first.and_then(|value| self.inline_literal(value)).is_none() => {
                    body.push(self.statement(node)?);
                }
                _ => {}
            }
        }
        Ok(body)
    }

    /// An output is a name, so one whose value already has another name needs a copy.
    fn output(&mut self, name: &'g str, value: Value<'g>, body: &mut Vec<Assignment<'g>>) -> Written<Name<'g>> {
        if self.names.get(&value.id()).is_some_and(|own| own == name) {
            return Ok(named(name));
        }
        let is_free = is_identifier(name) && self.taken.insert(name.into());
        let name = named(if is_free { name.into() } else { self.fresh(name) });
        body.push(self.copy(name.clone(), value)?);
        Ok(name)
    }

    fn copy(&mut self, name: Name<'g>, value: Value<'g>) -> Written<Assignment<'g>> {
        let arguments = vec![call::positional(self.operand(value)?)];
        Ok(Assignment { target: Pattern::Name(name), value: call::call("copy", None, arguments) })
    }
}

fn inexpressible(node: Node<'_>) -> PrintError {
    PrintError::Node(node.to_string())
}

/// Whether a node needs a document that names tract. A `softmax` does not: it is tract's in any lenient one.
fn is_tracts(node: Node<'_>) -> bool {
    node.attr(AS_TRACT) == Some(&Attribute::Bool(true)) && node.op().name() != "softmax"
}

fn tract_reads_otherwise(node: Node<'_>) -> bool {
    let sizes = |name| node.attr(name).and_then(Attribute::get::<Vec<Dim>>).unwrap_or_default();
    match node.op().name() {
        "deconv" => true,
        "slice" => {
            let (ends, strides) = (sizes("end"), sizes("stride"));
            let ends_at_zero = ends.contains(&Dim::ZERO);
            strides.iter().any(|stride| stride.as_constant() < Some(0) || ends_at_zero && *stride != 1)
        }
        _ => false,
    }
}
