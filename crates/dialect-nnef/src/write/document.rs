//! Puts the whole document together, and decides which extensions it declares.

use ir_core::{Attribute, Dim, Node, Symbol};
use shape_infer::Shapes;

use super::build::named;
use super::error::{PrintError, Written};
use super::extras::Extras;
use super::writer::Writer;
use crate::ast::{Assignment, Document, Extension, Fragment, GraphDeclaration, Pattern, Spanned};
use crate::flavour::is_flat;
use crate::leniency::AS_TRACT;

/// The graph of `shapes` as a document that reads back with the same types. For the weights, see
/// [`print_folder`](crate::print_folder).
pub fn print(shapes: &Shapes<'_>) -> Result<String, PrintError> {
    document(shapes, None)
}

pub(super) fn document(shapes: &Shapes<'_>, folder: Option<&Extras>) -> Written<String> {
    let graph = shapes.graph();
    let mut writer = Writer::new(shapes, folder);
    writer.name_quantized_values()?;
    let inputs = graph.inputs().map(|(_, input)| writer.name(input)).collect();
    let mut body = writer.statements(graph.main())?;
    let outputs = graph.outputs().map(|(name, value)| writer.output(name, value, &mut body)).collect::<Written<_>>()?;
    let assertions = graph.preconditions().iter().map(|each| writer.assertion(each)).collect::<Written<Vec<_>>>()?;

    // Without an extension that names tract, a document may take tract's liberties and keeps the standard's meaning.
    let misread = graph.nodes().find(|&node| !needs_tract_meaning(node) && tract_reads_otherwise(node));
    if let Some(node) = misread.filter(|_| writer.is_lenient) {
        let is_in_an_input = |name: &String| {
            let has_it = |size: &Dim| size.as_symbol().and_then(Symbol::name) == Some(name);
            graph.inputs().filter_map(|(_, input)| input.declared_type()?.dims()).flatten().any(has_it)
        };
        let needs_tract = graph.nodes().any(needs_tract_meaning) || assertions.iter().any(Option::is_some);
        if needs_tract || !writer.symbols.iter().all(is_in_an_input) {
            return Err(PrintError::Flavour(node.to_string()));
        }
        // A flat document without extensions is read as strictly standard. An unused `a = b;` makes it lenient.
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
    if is_lenient && misread.is_none() {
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

/// Whether a node needs a document that names tract. A `softmax` does not: it is tract's in any lenient one.
fn needs_tract_meaning(node: Node<'_>) -> bool {
    node.attr(AS_TRACT) == Some(&Attribute::Bool(true)) && node.op().name() != "softmax"
}

/// Whether a standard node would change its meaning in a document that names tract.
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
