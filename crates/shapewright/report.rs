//! Everything found about one model, for people and for programs.

use std::fmt::Write;

use ir_core::{Diagnostic, Dim, RegionId, Type};
use ir_syntax::{Style, plain_text, render};
use serde_json::{Map, Value as Json, json};
use shape_infer::Shapes;

use crate::Model;

/// A model's shapes, with the diagnostics of reading and of inference together.
pub struct Report<'m> {
    model: &'m Model,
    shapes: Shapes<'m>,
    diagnostics: Vec<Diagnostic>,
}

impl<'m> Report<'m> {
    pub(crate) fn new(model: &'m Model) -> Self {
        let shapes = model.infer();
        let mut diagnostics = [model.loaded.diagnostics.clone(), shapes.diagnostics()].concat();
        if !diagnostics.iter().any(Diagnostic::is_error) {
            diagnostics.extend(model.format.final_faults(&shapes));
        }
        diagnostics.sort_by_key(|diagnostic| diagnostic.span.map(|span| span.start()));
        Self { model, shapes, diagnostics }
    }

    /// The shapes.
    pub fn shapes(&self) -> &Shapes<'m> {
        &self.shapes
    }

    /// Every error and warning, in the order of the source.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Whether there is no error.
    pub fn is_valid(&self) -> bool {
        !self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// The diagnostics as a terminal shows them.
    pub fn render_diagnostics(&self, style: Style) -> String {
        self.diagnostics.iter().map(|diagnostic| render(diagnostic, self.model.source(), style) + "\n").collect()
    }

    /// Each name with its type. Where names repeat, the main region's value has it.
    fn named_types(&self) -> impl Iterator<Item = (&'m str, Type)> {
        let (graph, shapes) = (self.model.graph(), &self.shapes);
        let named = move |is_main: bool| {
            let values = graph.values().filter(move |value| (value.region().id() == RegionId::MAIN) == is_main);
            values.filter_map(|value| Some((value.name()?, value)))
        };
        let values = named(true).chain(graph.outputs()).chain(named(false));
        let functions =
            graph.functions().filter_map(|function| match &shapes.signature(function.name())?.results[..] {
                [only] => Some((function.name(), only.clone())),
                several => Some((function.name(), Type::tuple(several.to_vec()))),
            });
        values.map(|(name, value)| (name, shapes.type_of(value.id()).clone())).chain(functions)
    }

    /// The types and constraints as text.
    pub fn to_text(&self) -> String {
        let mut text = String::new();
        let mut line = |line: String| _ = writeln!(text, "{}", plain_text(&line));
        self.named_types().for_each(|(name, ty)| line(format!("{name}: {}", self.shapes.readable_type(&ty))));
        self.shapes.constraints().iter().for_each(|demand| line(format!("requires {}", demand.constraint)));
        self.shapes.assumptions().iter().for_each(|size| line(format!("assumes {size} >= 1")));
        text
    }

    /// The whole report as one JSON object.
    pub fn to_json(&self) -> String {
        let mut values = Map::new();
        for (name, ty) in self.named_types() {
            values.entry(name).or_insert_with(|| self.type_json(&ty));
        }
        let readable = |demand: &shape_infer::Demand| demand.constraint.map_sizes(|size| self.shapes.readable(size));
        let constraints: Vec<String> =
            self.shapes.constraints().iter().map(|demand| format!("{:#}", readable(demand))).collect();
        let assumptions: Vec<String> =
            self.shapes.assumptions().iter().map(|size| format!("{:#} >= 1", self.shapes.readable(size))).collect();
        let diagnostics: Vec<Json> =
            self.diagnostics.iter().map(|diagnostic| self.diagnostic_json(diagnostic)).collect();
        json!({"version": 1, "values": values, "constraints": constraints, "assumptions": assumptions, "diagnostics": diagnostics}).to_string()
    }

    fn type_json(&self, ty: &Type) -> Json {
        match ty {
            Type::Unknown | Type::Tensor(_) => {
                let shape = ty.dims().map(|dims| dims.iter().map(|dim| self.dim_json(dim)).collect::<Json>());
                json!({"dtype": ty.dtype().map(|dtype| dtype.name()), "shape": shape})
            }
            Type::Tuple(fields) => json!({"tuple": fields.iter().map(|field| self.type_json(field)).collect::<Json>()}),
            Type::Sequence(element) => json!({"sequence": self.type_json(element)}),
            Type::Optional(inner) => json!({"optional": self.type_json(inner)}),
            other => json!({"type": self.shapes.readable_type(other).to_string()}),
        }
    }

    fn dim_json(&self, dim: &Dim) -> Json {
        match dim.as_constant() {
            Some(size) => size.into(),
            None if dim.is_unknown() => Json::Null,
            None => format!("{:#}", self.shapes.readable(dim)).into(),
        }
    }

    fn diagnostic_json(&self, diagnostic: &Diagnostic) -> Json {
        let at = diagnostic.span.map(|span| self.model.source().position(span.start()));
        let notes: Vec<&str> = diagnostic.notes.iter().map(|note| note.message.as_str()).collect();
        json!({
            "severity": diagnostic.severity.to_string(),
            "message": diagnostic.message,
            "line": at.map(|at| at.line),
            "column": at.map(|at| at.column),
            "notes": notes,
        })
    }
}
