//! Writes a graph as a Relay module, with the types that inference found.
//!
//! Signatures carry their types as annotations, and bindings as `/* ty=... */` comments, as TVM prints them.

mod attributes;
mod expressions;
mod names;
mod order;
mod sizes;

use std::collections::{HashMap, HashSet};

use ir_core::{Dim, Region, Symbol, Type, Value};
use shape_infer::{Shapes, Signature};

use crate::language::op;
use crate::module::{DataType, Extras, Header, MAIN};
use crate::syntax::VERSION;
use crate::types::{Written, commas, has_holes, shown, type_parameter_list};
use names::Names;

/// Why a graph cannot be written as Relay.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{what} cannot be written in Relay")]
pub struct PrintError {
    what: String,
}

impl PrintError {
    fn new(what: impl ToString) -> Self {
        Self { what: what.to_string() }
    }
}

type Printed<T = ()> = Result<T, PrintError>;

/// The text of the graph that `shapes` are of, which [`read`](crate::read) gives the same types.
///
/// `extras` is what was read with the graph, or the default for a graph that was built.
///
/// # Errors
///
/// If the graph holds another dialect's operation, a stand-in for faulty text, or an infix operator whose name a
/// constructor has taken.
pub fn print(shapes: &Shapes, extras: &Extras) -> Result<String, PrintError> {
    let graph = shapes.graph();
    let (size_texts, metadata) = sizes::with_named_inputs(shapes, extras);
    let out = format!("#[version = \"{VERSION}\"]\n");
    let constructors = extras.data_types.iter().flat_map(|data| &data.constructors).map(|(name, _)| &**name).collect();
    let mut printer =
        Printer { extras, shapes, size_texts, constructors, signature: None, names: Names::new(graph), out, indent: 0 };

    // TVM reads a constructor only after its type, and an extern type only last.
    extras.data_types.iter().filter(|data| !data.is_extern).for_each(|data| printer.data_type(data));
    let outputs: Vec<_> = graph.outputs().map(|(_, value)| value).collect();
    if graph.function(MAIN).is_none() && !outputs.is_empty() {
        let inputs: Vec<_> = graph.inputs().map(|(_, value)| value).collect();
        printer.global(MAIN, graph.main(), &inputs, &outputs)?;
    }
    for function in graph.functions() {
        let body = function.body();
        printer.signature = shapes.signature(function.name());
        printer.global(function.name(), body, &Vec::from_iter(body.parameters()), &Vec::from_iter(body.results()))?;
    }
    printer.signature = None;
    extras.data_types.iter().filter(|data| data.is_extern).for_each(|data| printer.data_type(data));
    if let Some(json) = metadata {
        printer.out.extend(["\n#[metadata]\n", json.trim(), "\n"]);
    }
    // Parts are kept as they were written, with their own line ends.
    Ok(printer.out.replace("\r\n", "\n"))
}

struct Printer<'a> {
    extras: &'a Extras,
    shapes: &'a Shapes<'a>,
    size_texts: HashMap<Dim, String>,
    constructors: HashSet<&'a str>,
    /// That of the global at hand, unless it is the main graph.
    signature: Option<&'a Signature>,
    names: Names,
    out: String,
    indent: usize,
}

impl Printer<'_> {
    fn new_line(&mut self) {
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n("  ", self.indent));
    }

    fn written(&self, ty: &Type) -> String {
        Written { ty, spell: &|size| self.size_text(size) }.to_string()
    }

    /// The value that inference was told to give a symbol.
    fn fixed_size(&self, symbol: &Symbol) -> Option<Dim> {
        let is_bound = self.signature.is_some_and(|signature| signature.binds(symbol));
        self.shapes.fixed_size(symbol.name()?).filter(|_| !is_bound).map(Dim::from)
    }

    /// The spelling of a size, if it has one besides `?`.
    fn size_text(&self, size: &Dim) -> Option<String> {
        let size = size.substitute(|symbol| self.fixed_size(symbol));
        size.as_constant().map(|size| size.to_string()).or_else(|| self.size_texts.get(&size).cloned())
    }

    fn inferred(&self, value: Value) -> Type {
        self.shapes.type_of(value.id()).clone()
    }

    /// A declared `?` stays one, although inference may know more: other calls may need it.
    fn annotation(&self, value: Value, declared: Option<&Type>) -> Option<String> {
        let ty = declared.filter(|declared| !has_holes(declared)).cloned().unwrap_or_else(|| self.inferred(value));
        Some(self.written(&ty)).filter(|written| written != "_")
    }

    fn type_comment(&mut self, value: Value) {
        let ty = shown(&self.inferred(value)).to_string();
        if ty != "_" && !self.out.ends_with("*/") {
            // The name of a size is any text, and must not end the comment or open another.
            self.out.extend([" /* ty=", &ty.replace("*/", "* /").replace("/*", "/ *"), " */"]);
        }
    }

    fn data_type(&mut self, data: &DataType) {
        let keyword = if data.is_extern { "\nextern type " } else { "\ntype " };
        self.out.extend([keyword, &data.name, &type_parameter_list(&data.type_parameters)]);
        if !data.is_extern {
            self.out.push_str(" {");
            for (name, fields) in &data.constructors {
                let fields = commas(fields.iter().map(|field| self.written(field)));
                let fields = if fields.is_empty() { fields } else { format!("({fields})") };
                self.out.extend(["\n  ", name, &fields, ","]);
            }
            self.out.push_str("\n}");
        }
        self.out.push('\n');
    }

    fn global(&mut self, name: &str, body: Region, parameters: &[Value], results: &[Value]) -> Printed {
        self.names.start_function();
        self.out.extend(["\ndef ", &names::global(name)?]);
        self.function(body, parameters, results)?;
        self.out.push('\n');
        Ok(())
    }

    fn function(&mut self, body: Region, parameters: &[Value], results: &[Value]) -> Printed {
        let no_header = Header::default();
        let header = self.extras.headers.get(&body.id()).unwrap_or(&no_header);
        let mut items: Vec<_> = parameters.iter().map(|&parameter| self.parameter(parameter)).collect();
        items.extend(header.attributes.iter().cloned());
        self.out.extend([&type_parameter_list(&header.type_parameters), "(", &items.join(", "), ") "]);
        if let &[result] = results {
            let returning = result.producer().filter(|node| node.op().name() == op::RETURN);
            if let Some(ty) = self.annotation(result, returning.and_then(|node| node.attr("type")?.get())) {
                self.out.extend(["-> ", &ty, " "]);
            }
        }
        self.block(body, results)
    }

    /// Names a value, and gives that name with its `{virtual_device=...}`.
    fn local_definition(&mut self, value: Value) -> String {
        let name = self.names.bind_local(value);
        match self.extras.placements.get(&value.id()) {
            Some(placement) => format!("{name} {placement}"),
            None => name,
        }
    }

    fn parameter(&mut self, parameter: Value) -> String {
        let mut text = self.local_definition(parameter);
        if let Some(ty) = self.annotation(parameter, parameter.declared_type()) {
            text.extend([": ", &ty]);
        }
        text
    }
}
