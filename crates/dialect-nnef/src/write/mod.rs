//! Writes a graph as a flat document.
//!
//! The document is standard NNEF where the graph allows. Symbols, escaped names and tract's operations put it in
//! tract's flavour. The only fragments are custom operations' declarations and the bodies of tract's loops.

mod call;
mod literal;
mod scan;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use ir_core::{Attribute, Constraint, Dim, Node, Region, Role, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};
use shape_infer::Shapes;

use crate::ast::{
    Assignment, Declaration, Document, Expr, ExprKind, Extension, Fragment, GraphDeclaration, Name, Pattern, Spanned,
};
use crate::flavour::Flavour;
use crate::syntax::is_identifier;
use crate::{TractTransformers, tract};

/// Why a graph has no NNEF form.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PrintError {
    /// The node described is of another dialect, or does not fit its declaration.
    #[error("NNEF cannot express {0}")]
    Node(String),
    /// Symbols or escaped names need tract's flavour, in which the standard node described would mean something else.
    #[error("the graph needs tract's flavour of NNEF, which reads {0} otherwise")]
    Flavour(String),
    /// The input of this name is no tensor of known element type and rank.
    #[error("NNEF needs the element type and the shape of the input `{0}`")]
    Input(String),
    /// The size is unknown, or uses more than `+`, `-`, `*` and `/`.
    #[error("NNEF cannot express the size {0}")]
    Size(Dim),
    /// A precondition of the graph is no single comparison.
    #[error("NNEF cannot express the precondition {0}")]
    Precondition(Constraint),
}

type Written<T> = Result<T, PrintError>;

/// The graph of `shapes` as a document that reads back with the same types. Weights are not written.
pub fn print(shapes: &Shapes<'_>) -> Result<String, PrintError> {
    let graph = shapes.graph();
    let mut writer = Writer::new(shapes);
    let inputs = graph.inputs().map(|(_, input)| writer.name(input)).collect();
    let mut body = writer.statements(graph.main())?;
    let outputs = graph.outputs().map(|(name, value)| writer.output(name, value, &mut body)).collect::<Written<_>>()?;
    let assertions = graph.preconditions().iter().map(|each| writer.assertion(each)).collect::<Written<Vec<_>>>()?;

    if writer.is_tract
        && Flavour::of(graph) == Flavour::Standard
        && let Some(node) = graph.nodes().find(|&node| tract_reads_otherwise(node))
    {
        return Err(PrintError::Flavour(node.to_string()));
    }

    let Writer { is_tract, uses_transformers, symbols, custom, mut fragments, .. } = writer;
    fragments.splice(0..0, custom.into_values().map(|declaration| Fragment { declaration, body: None }));
    let mut lines = Vec::new();
    if is_tract {
        lines.push(("tract_registry", tract::CORE_NAME));
        lines.extend(uses_transformers.then(|| ("tract_registry", ir_core::Dialect::name(&TractTransformers))));
        lines.extend(symbols.iter().map(|symbol| ("tract_symbol", symbol.as_str())));
        lines.extend(assertions.iter().flatten().map(|assertion| ("tract_assert", assertion.as_str())));
    } else if !fragments.is_empty() {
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
    /// Whether the document needs tract's flavour. It is only ever set.
    is_tract: bool,
    uses_transformers: bool,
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
    fn new(shapes: &'a Shapes<'g>) -> Self {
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
            is_tract: Flavour::of(graph) == Flavour::Tract || !taken.iter().all(|name| is_identifier(name)),
            uses_transformers: false,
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

fn tract_reads_otherwise(node: Node<'_>) -> bool {
    let integers = |name| node.attr(name).and_then(Attribute::get::<Vec<i64>>).unwrap_or_default();
    match node.op().name() {
        "deconv" => true,
        "slice" => {
            let (ends, strides) = (integers("end"), integers("stride"));
            let has_plain_zero = strides.iter().all(|&stride| stride == 1)
                && !integers("begin").iter().zip(&ends).any(|pair| pair == (&0, &0));
            strides.iter().any(|&stride| stride < 0) || ends.contains(&0) && !has_plain_zero
        }
        _ => false,
    }
}
