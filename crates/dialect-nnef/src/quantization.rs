//! Reads `graph.quant`, which says how each tensor was quantized.

use std::collections::BTreeMap;

use ir_core::{DType, Diagnostic, Limits};
use ir_syntax::Source;

use crate::ast::{Argument, Call, Expr, ExprKind, INFINITY, Spanned};
use crate::container::integer_type;
use crate::fault::{Fault, Outcome};
use crate::flavour::Flavour;
use crate::library::Library;
use crate::syntax::parse_quantization;

/// The tensors that the file describes, each with the integer type that stores it, if there is one of its width.
#[derive(Clone, Debug, Default)]
pub(crate) struct Quantizations(BTreeMap<String, Option<DType>>);

impl Quantizations {
    /// A diagnostic's span refers to the document, so a fault in this file has its place in its message.
    pub(crate) fn read(
        source: &Source,
        library: &Library<'_, '_>,
        limits: &Limits,
        errors: &mut Vec<Diagnostic>,
    ) -> Self {
        let parsed = parse_quantization(source.text(), limits);
        let (mut table, mut faults) = (BTreeMap::new(), parsed.errors);
        for (tensor, algorithm) in parsed.tree {
            let entry = storage(&algorithm, library).and_then(|storage| {
                let earlier = table.insert(tensor.node.to_string(), storage);
                earlier.map_or(Ok(()), |_| Err(Fault::at(tensor.span, format!("`{tensor}` is quantized twice"))))
            });
            faults.extend(entry.err().and_then(Fault::into_diagnostic));
        }
        errors.extend(faults.into_iter().map(|mut fault| {
            let place = source.position(fault.span.take().unwrap_or_default().start());
            fault.message = format!("{}:{}:{}: {}", source.name(), place.line, place.column, fault.message);
            fault
        }));
        Self(table)
    }

    pub(crate) fn storage(&self, tensor: &str) -> Option<DType> {
        *self.0.get(tensor)?
    }

    pub(crate) fn tensors(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

/// Checks an algorithm, and gives the type that it stores its levels in.
fn storage(algorithm: &Expr<'_>, library: &Library<'_, '_>) -> Outcome<Option<DType>> {
    let ExprKind::Call(call) = &algorithm.node else { return Err(Fault::at(algorithm.span, "expected a call")) };
    let callee = library.find(&call.name)?;
    if let Some(argument) =
        call.arguments.iter().find(|argument| !argument.value.node.is_plain(|name| name == INFINITY))
    {
        return Err(Fault::at(argument.value.span, "an argument here must be made of literals"));
    }
    // tract leaves out `symmetric`.
    if library.flavour == Flavour::Standard {
        let tensor = Argument { name: None, value: Spanned { node: ExprKind::Invalid, span: call.name.span } };
        let arguments = std::iter::once(tensor).chain(call.arguments.iter().cloned()).collect();
        let call = Call { name: call.name.clone(), generic: None, arguments };
        callee.signature().arguments(&call, |name| Err(library.unknown_parameter(callee, name)))?;
    }
    let argument = |wanted: &str| {
        let found =
            call.arguments.iter().find(|argument| argument.name.as_ref().is_some_and(|name| name.node == wanted));
        found.map(|argument| &argument.value.node)
    };
    let is_signed = match argument("signed") {
        Some(&ExprKind::Logical(is_signed)) => is_signed,
        // The standard's `linear_quantize` is unsigned, and tract's is signed.
        _ => library.flavour.is_lenient(),
    };
    Ok(if let Some(&ExprKind::Integer(bits)) = argument("bits") { integer_type(is_signed, bits) } else { None })
}
