//! From a container to a graph: parse, check and expand, one statement at a time.

use ir_core::{Diagnostic, Graph};

use crate::check::{Deductions, check_fragments};
use crate::container::Container;
use crate::declare::CustomDialect;
use crate::expand::{Expander, Setting};
use crate::flavour::{Flavour, is_flat};
use crate::library::Library;
use crate::options::ReadOptions;
use crate::quantization::Quantizations;
use crate::syntax::Parser;
use crate::write::Extras;

/// What [`read`] understood of a model, and what was wrong with it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Model {
    /// The graph, less the faulty statements and those that depend on them.
    pub graph: Graph,
    /// Errors and warnings, in the order of the text. Errors of shape are for inference to find.
    pub diagnostics: Vec<Diagnostic>,
    /// The document's fragments that have no body.
    pub custom_dialect: CustomDialect,
    /// What [`print_folder`](crate::print_folder) needs besides the graph.
    pub extras: Extras,
}

/// Reads a model. Every independent fault is reported, and the rest of the graph is still built.
pub fn read(container: &Container, options: &ReadOptions) -> Model {
    // A document that announces no flavour is standard if it is flat, which shows only as its body is read.
    read_as(Flavour::Standard, container, options)
        .or_else(|| read_as(Flavour::Lenient, container, options))
        .expect("only a standard reading gives up")
}

/// Reads a document in the flavour it announces, or else in `assumed`. Gives up if it was assumed to
/// be standard and is not flat.
fn read_as(assumed: Flavour, container: &Container, options: &ReadOptions) -> Option<Model> {
    let (limits, mut diagnostics) = (&options.limits, Vec::new());
    let mut parser = Parser::new(container.document().text(), limits);
    let head = parser.head();
    if let Some(version) = head.version.as_ref().filter(|version| version.node > (1, 0)) {
        diagnostics.push(Diagnostic::error("only version 1.0 of NNEF can be read").at(version.span));
    }
    let announced = Flavour::announced_by(&head);
    let flavour = announced.unwrap_or(assumed);
    let is_flavour_assumed = announced.is_none() && flavour == Flavour::Standard;

    let mut library = Library::new(&head.fragments, flavour, &mut diagnostics);
    parser.unreadable_fragments.iter().for_each(|name| library.mark_faulty(name));
    let deductions = match flavour {
        Flavour::Standard => check_fragments(&head.fragments, &mut library, limits, &mut diagnostics),
        Flavour::Lenient | Flavour::Tract => Deductions::default(),
    };
    let quantizations =
        container.quantization().map(|file| Quantizations::read(file, &library, limits, &mut diagnostics));
    let (quantizations, custom) = (quantizations.unwrap_or_default(), CustomDialect::new(&head.fragments));

    let setting = Setting {
        container,
        head: &head,
        library: &library,
        custom: &custom,
        quantizations: &quantizations,
        options,
        is_flavour_assumed,
    };
    let mut expander = Expander::new(setting, deductions);
    while let Some(assignment) = parser.next_assignment() {
        if is_flavour_assumed && !is_flat(&assignment) {
            return None;
        }
        expander.statement(&assignment);
    }
    let (graph, faults) = expander.finish();
    diagnostics.extend(parser.finish().into_iter().chain(faults));
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    let is_quantized = |name: &&str| flavour == Flavour::Tract && quantizations.storage(name).is_some();
    let extras = Extras {
        weights: Some(container.weights().clone()),
        quantization: container.quantization().map(|file| file.text().to_owned()),
        quantized: quantizations.tensors().filter(is_quantized).map(str::to_owned).collect(),
    };
    Some(Model { graph, diagnostics, custom_dialect: custom, extras })
}
