//! The operations whose calls take more than making one node from the arguments: see [`Special`].

use ir_core::{Attribute, DType, Dim, Span, TensorShape};

use super::Expander;
use super::tensor::Parts;
use super::value::Value;
use crate::ast::Primitive;
use crate::catalog::Operation;
use crate::constants::DATA;
use crate::family::Special;
use crate::fault::{Fault, Outcome};
use crate::leniency::AS_TRACT;
use crate::library::Invocation;
use crate::tract::signal::SCALES;

impl<'s> Expander<'_, 's> {
    /// Checks and completes the parts of a built-in operation's node.
    pub(super) fn special(&mut self, operation: &Operation, parts: &mut Parts<'_>, span: Span) -> Outcome<()> {
        match operation.special {
            Some(Special::Input) => {
                Err(Fault::at(span, "an `external` must be assigned straight to an input of the graph"))
            }
            Some(Special::Variable) => self.variable(parts, span),
            Some(Special::Resize) => self.inline_scales(parts, span),
            Some(Special::Update) => self.update(parts, span),
            Some(special @ (Special::Softmax | Special::DiffersInTract)) => {
                // tract's `softmax` accepts more and changes no result, so it is safe wherever tract may be meant.
                let may_be_tracts = special == Special::Softmax && self.setting.is_flavour_assumed;
                parts.attributes.extend((self.has_tract_meaning() || may_be_tracts).then(|| (AS_TRACT, true.into())));
                Ok(())
            }
            Some(Special::Scan | Special::Extremum) | None => Ok(()),
        }
    }

    /// Checks a variable against its file, and attaches the weights.
    fn variable(&mut self, parts: &mut Parts<'_>, span: Span) -> Outcome<()> {
        let [(_, shape), (_, Attribute::String(label)), (_, Attribute::DType(dtype))] = parts.attributes.as_mut_slice()
        else {
            return Ok(());
        };
        self.variables.declare(label, shape, span)?;
        let refuse = |why: String| Fault::at(span, format!("`{label}.dat` does not fit: {why}"));
        let Some(header) = self.setting.container.weights().header(label) else { return Ok(()) };
        let header = header.map_err(|error| refuse(error.to_string()))?;
        let stored: TensorShape = header.shape.iter().copied().map(i64::from).collect();
        let declared: TensorShape = shape.get::<Vec<Dim>>().map_or_else(TensorShape::unknown, Into::into);
        // tract stores a block-quantized tensor, which has a type of its own, as a matrix.
        let is_flattened = || header.dtype.is_none() && declared.element_count() == stored.element_count();
        if declared != stored && !is_flattened() {
            return Err(refuse(format!("it has the shape {stored}, and the variable {shape}")));
        }
        match header.dtype {
            // tract declares every variable `scalar`, and goes by the file.
            Some(stored) if self.has_tract_meaning() || self.is_lenient() && !can_store(stored, *dtype) => {
                *dtype = stored
            }
            Some(stored) if !can_store(stored, *dtype) => {
                return Err(refuse(format!("it holds {stored}, and the variable is {}", Primitive::stored_as(*dtype))));
            }
            _ => {}
        }
        let data = self.setting.container.weights().tensor(label, &header);
        parts.attributes.extend(data.map(|data| (DATA, data.into())));
        Ok(())
    }

    /// Replaces the scales of a resize with a literal, if they are a variable whose file is at hand.
    fn inline_scales(&mut self, parts: &mut Parts<'_>, span: Span) -> Outcome<()> {
        let Some(Some(scales)) = parts.operands.get_mut(SCALES) else { return Ok(()) };
        let variable = self.graph.value(*scales)?.producer().filter(|node| node.op().name() == "variable");
        let header =
            variable.and_then(|node| self.setting.container.weights().header(node.attr("label")?.get()?)?.ok());
        if let Some(items) = header.and_then(|header| header.scales) {
            *scales = self.tensor(&Value::array(items.into_iter().map(|item| Value::Scalar(item.into()))), span)?;
        }
        Ok(())
    }

    fn update(&mut self, parts: &Parts<'_>, span: Span) -> Outcome<()> {
        let Some(&Some(variable)) = parts.operands.first() else { return Ok(()) };
        if self.graph.value(variable)?.producer().is_none_or(|producer| producer.op().name() != "variable") {
            return Err(Fault::at(span, "only a `variable` can be updated"));
        }
        self.variables.update(variable, span)
    }

    /// `min` or `max`. Of symbolic sizes it is a size, which needs no node.
    pub(super) fn extremum(&mut self, name: &str, invocation: &Invocation<'_, '_, 's>) -> Outcome<Value> {
        let operands = invocation.given().map(|(_, argument)| self.evaluate(argument));
        let operands = operands.collect::<Outcome<Vec<_>>>()?;
        match operands.iter().map(Value::dim).collect::<Vec<_>>().as_slice() {
            [Some(left), Some(right)] if left.is_symbolic() || right.is_symbolic() => {
                self.spend(left.effort() + right.effort(), invocation.span())?;
                Ok(if name == "min" { left.min(right) } else { left.max(right) }.into())
            }
            _ => self.apply_operation(name, &operands, invocation.span()),
        }
    }
}

/// Scalars may be stored as quantized integers.
fn can_store(stored: DType, declared: DType) -> bool {
    Primitive::stored_as(stored) == Primitive::stored_as(declared) || declared.is_float() && stored.is_integer()
}
