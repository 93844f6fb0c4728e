//! Expands `tract_core_scan`, whose body is a fragment, into a node with a region.
//!
//! The call ties tensors to the fragment's parameters and results by name. The node ties them by position, as
//! `tract/recurrent.rs` describes.

use ir_core::{Attribute, Span, Type, ValueId};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::tensor::Parts;
use super::value::{Value, mismatch};
use super::{Expander, Frame};
use crate::ast::{Parameter, Primitive, TypeSpec};
use crate::dialect::Tract;
use crate::fault::{Fault, Outcome};
use crate::library::{Callee, Invocation};
use crate::scope::Scope;

/// The lists of a call, with their names still to be resolved.
#[derive(Default)]
struct Wiring {
    body: SmolStr,
    /// A parameter's name for each operand.
    inputs: Vec<SmolStr>,
    /// A result's name for each state, then for each output.
    results: Vec<SmolStr>,
    outputs: usize,
}

/// Finds a parameter or result by the name that a call uses, which tract may have had to mangle in the fragment.
struct Positions<'d>(FxHashMap<&'d str, usize>);

impl<'d> Positions<'d> {
    fn new(declared: &'d [Parameter<'_>]) -> Self {
        Self(declared.iter().map(|each| each.name.node.as_ref()).zip(0..).collect())
    }

    fn find(&self, name: &str, what: &str, span: Span) -> Outcome<usize> {
        let prefix = (!name.starts_with(|c: char| c.is_alphabetic() || c == '_')).then_some('_');
        let mangled: String =
            prefix.into_iter().chain(name.chars().map(|c| if c.is_alphanumeric() { c } else { '_' })).collect();
        let position = self.0.get(name).or_else(|| self.0.get(mangled.as_str()));
        position.copied().ok_or_else(|| Fault::unknown(span, what, name, self.0.keys().copied()))
    }
}

impl<'a, 's> Expander<'a, 's> {
    pub(super) fn scan(&mut self, invocation: &Invocation<'a, '_, 's>) -> Outcome<Value> {
        let span = invocation.span();
        let (mut parts, wiring) = self.scan_arguments(invocation)?;
        let Callee::Defined(body_signature, body) =
            self.setting.library.get(&wiring.body).transpose()?.ok_or_else(|| no_body(&wiring, span))?
        else {
            return Err(no_body(&wiring, span));
        };
        let declaration = &body_signature.declaration;
        self.spend(body_signature.cost + declaration.parameters.len() + declaration.results.len(), span)?;
        let (region, mut scope) = (self.graph.add_region(), Scope::default());
        let parameters = Positions::new(&declaration.parameters);
        for name in &wiring.inputs {
            let parameter = &declaration.parameters[parameters.find(name, "parameter of the body", span)?];
            scope.bind(parameter.name.node.clone(), Value::Tensor(self.graph.add_parameter(region, Type::Unknown)?));
        }
        let frame = Frame { region, ..self.frame };
        let values = self.expand_body(declaration, body, scope, frame, span)?;
        let outer = std::mem::replace(&mut self.frame, frame);
        let results = Positions::new(&declaration.results);
        let yielded = wiring
            .results
            .iter()
            .map(|name| self.tensor(&values[results.find(name, "result of the body", span)?], span));
        let yielded: Outcome<Vec<ValueId>> = yielded.collect();
        self.frame = outer;
        self.graph.set_results(region, yielded?)?;

        let dialect = self.graph.add_dialect(&Tract::Core, None);
        let op = self.graph.op_id(dialect, "scan")?;
        let node = self.node(op, &mut parts, span)?.region(region).results(wiring.outputs).finish()?;
        Ok(Value::results(self.graph.node(node)?.results().map(|result| Value::Tensor(result.id())).collect()))
    }

    fn scan_arguments(&mut self, invocation: &Invocation<'a, '_, 's>) -> Outcome<(Parts<'a>, Wiring)> {
        let (mut parts, mut wiring) = (Parts::default(), Wiring::default());
        for (parameter, argument) in invocation.given() {
            let (name, value, span) = (parameter.name.node.as_ref(), self.evaluate(argument)?, argument.span);
            self.spend(value.size(), span)?;
            match (name, &value) {
                ("body", Value::String(body)) => wiring.body = body.clone(),
                ("scan" | "full" | "state" | "output", Value::Array(entries)) => {
                    let entries =
                        entries.items.iter().map(|entry| self.scan_entry(name, entry, &mut parts, &mut wiring, span));
                    let entries = entries.collect::<Outcome<Vec<_>>>()?;
                    parts.attributes.push((
                        name,
                        if matches!(name, "full" | "state") { entries.len().into() } else { entries.into() },
                    ));
                }
                ("body" | "scan" | "full" | "state" | "output", _) => {
                    return Err(mismatch(span, &parameter.ty, &value));
                }
                _ => parts.attributes.push((name, self.convert(&value, &parameter.ty, span)?)),
            }
        }
        Ok((parts, wiring))
    }

    /// Adds the names of one entry of `list` to `wiring` and its tensor to `parts`. Gives its other fields.
    fn scan_entry(
        &mut self,
        list: &str,
        entry: &Value,
        parts: &mut Parts<'_>,
        wiring: &mut Wiring,
        span: Span,
    ) -> Outcome<Attribute> {
        let fields = entry.list().map_or(&[][..], |entry| &entry.items);
        let mut integer = |value: &Value| self.convert(value, &TypeSpec::Primitive(Primitive::Integer), span);
        let (name, tensor, rest) = match (list, fields) {
            ("scan", [Value::String(name), tensor, axis, step]) => {
                (name, tensor, [integer(axis)?, integer(step)?].into())
            }
            ("full", [Value::String(name), tensor]) => (name, tensor, Attribute::None),
            ("state", [Value::String(name), tensor, Value::String(next)]) => {
                wiring.results.push(next.clone());
                (name, tensor, Attribute::None)
            }
            ("output", [Value::String(name), Value::String(mode), axis, step @ ..]) if step.len() <= 1 => {
                wiring.results.push(name.clone());
                wiring.outputs += 1;
                return Ok([mode.as_str().into(), integer(axis)?, step.first().map_or(Ok(1.into()), integer)?].into());
            }
            _ => return Err(Fault::at(span, format!("an entry of `{list}` has the wrong form"))),
        };
        wiring.inputs.push(name.clone());
        parts.operands.push(Some(self.tensor(tensor, span)?));
        Ok(rest)
    }
}

fn no_body(wiring: &Wiring, span: Span) -> Fault {
    Fault::at(span, format!("the body `{}` is no fragment of this document", wiring.body))
}
