//! The report for programs. docs/cli.md describes the keys, which later releases keep.

use ir_core::{Diagnostic, Dim, Type};
use ir_syntax::plain_text;
use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};
use shape_infer::Assumption;

use super::Report;
use crate::Error;

/// Joins JSON texts. A report is put together from the text of each item, since one tree of them all would take many
/// times the memory of the graph.
fn enclose([open, close]: [char; 2], items: impl IntoIterator<Item = String>) -> String {
    let mut text = String::from(open);
    for (at, item) in items.into_iter().enumerate() {
        text.extend([if at == 0 { "" } else { "," }, &item]);
    }
    text.push(close);
    text
}

fn array(items: impl Iterator<Item = impl Into<Json>>) -> String {
    enclose(['[', ']'], items.map(|item| item.into().to_string()))
}

fn object<'k>(members: impl IntoIterator<Item = (&'k str, String)>) -> String {
    enclose(['{', '}'], members.into_iter().map(|(key, value)| format!("{}:{value}", Json::from(key))))
}

/// JSON allows DEL, the C1 controls and those of text direction as they are, but a terminal would obey them.
pub(super) fn as_plain_text(json: String) -> String {
    let is_plain = |text: &str| plain_text(text) == text;
    let escape = |c: char| if is_plain(&c.to_string()) { c.into() } else { format!("\\u{:04x}", u32::from(c)) };
    if is_plain(&json) { json } else { json.chars().map(escape).collect() }
}

impl Report<'_> {
    /// The whole report as one JSON object, unless that is past the output-size limit.
    pub fn to_json(&self) -> Result<String, Error> {
        let (constraints, assumptions) = self.printable_conditions().map_err(Error::OutputSize)?;
        let (graph, shapes) = (self.graph(), &self.shapes);
        let constraints = constraints.into_iter().map(|demand| shapes.readable_constraint(&demand.constraint));
        let text = object([
            ("version", "1".to_owned()),
            ("inputs", array(graph.inputs().map(|(name, _)| name))),
            ("outputs", array(graph.outputs().map(|(name, _)| name))),
            ("constraints", array(constraints.map(|constraint| format!("{constraint:#}")))),
            ("assumptions", array(assumptions.into_iter().map(|it| self.assumption_json(&it)))),
            ("trusted", array(shapes.trusted_declarations().map(|value| value.to_string()))),
            ("diagnostics", array(self.diagnostics.iter().map(|diagnostic| self.diagnostic_json(diagnostic)))),
            ("values", self.values_json()),
        ]);
        Ok(as_plain_text(text))
    }

    /// The verdict and the diagnostics alone, as one JSON object.
    pub fn verdict_to_json(&self) -> String {
        let diagnostics: Json = self.diagnostics.iter().map(|diagnostic| self.diagnostic_json(diagnostic)).collect();
        let file = self.model.source().name();
        as_plain_text(
            json!({"version": 1, "file": file, "valid": self.is_valid(), "diagnostics": diagnostics}).to_string(),
        )
    }

    /// The same object for a file that could not be checked at all.
    pub fn failure_to_json(file: &str, error: &Error) -> String {
        let diagnostic =
            json!({"severity": "error", "message": error.to_string(), "line": null, "column": null, "notes": []});
        as_plain_text(json!({"version": 1, "file": file, "valid": false, "diagnostics": [diagnostic]}).to_string())
    }

    /// The values, the inputs that go by other names than their values, and the functions whose names no value has.
    fn values_json(&self) -> String {
        let mut functions: FxHashMap<&str, Type> = self.function_results().collect();
        let values: Vec<_> = self.values().inspect(|(name, _)| _ = functions.remove(name)).collect();
        let values = values.into_iter().map(|(name, value)| {
            let mut json = self.type_json(self.shapes.type_of(value.id()));
            self.declared_beside(value).into_iter().for_each(|declared| json["declared"] = self.type_json(declared));
            (name, json)
        });
        let names = self.graph().functions().map(|function| function.name());
        let functions = names.filter_map(|name| Some((name, self.type_json(functions.get(name)?))));
        object(values.chain(functions).map(|(name, json)| (name, json.to_string())))
    }

    fn type_json(&self, ty: &Type) -> Json {
        let keyed = |key: &str, value: Json| Json::from_iter([(key, value)]);
        match ty {
            Type::Unknown | Type::Tensor(_) => {
                let shape = ty.dims().map(|dims| dims.iter().map(|dim| self.dim_json(dim)).collect::<Json>());
                Json::from_iter([("dtype", Json::from(ty.dtype().map(|dtype| dtype.name()))), ("shape", shape.into())])
            }
            Type::Tuple(fields) => keyed("tuple", fields.iter().map(|field| self.type_json(field)).collect()),
            Type::Sequence(element) => keyed("sequence", self.type_json(element)),
            Type::Optional(inner) => keyed("optional", self.type_json(inner)),
            other => keyed("type", self.shapes.readable_type(other).to_string().into()),
        }
    }

    pub(super) fn assumption_json(&self, assumed: &Assumption) -> Json {
        format!("{:#} >= 1", self.readable_assumption(&assumed.size)).into()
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
