//! The report for programs. docs/cli.md describes the keys, which are kept for good.

use ir_core::{Diagnostic, Dim, Type};
use serde_json::{Map, Value as Json, json};

use super::Report;

impl Report<'_> {
    /// The whole report as one JSON object.
    pub fn to_json(&self) -> String {
        let (graph, shapes) = (self.graph(), &self.shapes);
        let mut values = Map::new();
        values
            .extend(self.named_values().map(|(name, value)| (name.into(), self.type_json(shapes.type_of(value.id())))));
        values.extend(self.function_results().map(|(name, ty)| (name.into(), self.type_json(&ty))));
        let constraints = shapes.constraints().into_iter().map(|demand| shapes.readable_constraint(&demand.constraint));
        let mut report = json!({
            "version": 1,
            "inputs": graph.inputs().map(|(name, _)| name).collect::<Json>(),
            "outputs": graph.outputs().map(|(name, _)| name).collect::<Json>(),
            "constraints": constraints.map(|constraint| format!("{constraint:#}")).collect::<Json>(),
            "assumptions": self.assumptions().map(|size| format!("{size:#} >= 1")).collect::<Json>(),
            "diagnostics": self.diagnostics.iter().map(|diagnostic| self.diagnostic_json(diagnostic)).collect::<Json>(),
        });
        report["values"] = values.into();
        // JSON allows DEL and the C1 controls as they are, but a terminal would obey them.
        let text = report.to_string();
        if !text.contains(char::is_control) {
            return text;
        }
        text.chars().map(|c| if c.is_control() { format!("\\u{:04x}", u32::from(c)) } else { c.into() }).collect()
    }

    fn type_json(&self, ty: &Type) -> Json {
        let object = |key: &str, value: Json| Json::from_iter([(key, value)]);
        match ty {
            Type::Unknown | Type::Tensor(_) => {
                let shape = ty.dims().map(|dims| dims.iter().map(|dim| self.dim_json(dim)).collect::<Json>());
                Json::from_iter([("dtype", Json::from(ty.dtype().map(|dtype| dtype.name()))), ("shape", shape.into())])
            }
            Type::Tuple(fields) => object("tuple", fields.iter().map(|field| self.type_json(field)).collect()),
            Type::Sequence(element) => object("sequence", self.type_json(element)),
            Type::Optional(inner) => object("optional", self.type_json(inner)),
            other => object("type", self.shapes.readable_type(other).to_string().into()),
        }
    }

    fn dim_json(&self, dim: &Dim) -> Json {
        match (dim.as_constant(), self.shapes.readable(dim)) {
            (Some(size), _) => size.into(),
            (None, dim) if dim.is_unknown() => Json::Null,
            (None, dim) => format!("{dim:#}").into(),
        }
    }

    fn diagnostic_json(&self, diagnostic: &Diagnostic) -> Json {
        let at = diagnostic.span.map(|span| self.model.source().position(span.start()));
        json!({
            "severity": diagnostic.severity.to_string(),
            "message": diagnostic.message,
            "line": at.map(|at| at.line),
            "column": at.map(|at| at.column),
            "notes": diagnostic.notes.iter().map(|note| note.message.as_str()).collect::<Json>(),
        })
    }
}
