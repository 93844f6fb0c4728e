//! Checks and infers element types, for any operator, from its signature.

use ir_core::DType;
use shape_infer::{About, NodeContext, ShapeError};

use crate::signature::{DTypeSet, Element, Parameter, Signature};

/// Checks the operands' element types, and states those of the results that follow from them.
///
/// Says whether some result's element type is still open. With no `opset`, a variable may stand for any type.
pub(super) fn infer(cx: &mut NodeContext<'_>, signature: &Signature, opset: Option<u32>) -> Result<bool, ShapeError> {
    let mut bound = [None; Signature::MOST_VARIABLES];
    let mut is_any_untyped = false;
    for (operand, parameter) in signature.operands.of(cx.operand_count()) {
        match (parameter.element, cx.dtype(operand)) {
            (_, None) if !cx.has_operand(operand) && parameter.count.is_variadic() => {
                return Err(ShapeError::invalid(format!("operand {operand} is required but absent")));
            }
            (Element::Any, _) => {}
            (_, None) => is_any_untyped |= cx.has_operand(operand),
            (Element::Fixed(expected), Some(found)) if found == expected => {}
            (Element::Fixed(expected), Some(found)) => return Err(refusal(expected.into(), parameter, found)),
            (Element::Variable(variable), Some(found)) => match bound[variable].replace(found) {
                None => allow_for(signature, variable, opset, parameter, found)?,
                Some(first) if first != found => return Err(disagreement(cx, signature, operand, [first, found])),
                Some(_) => {}
            },
        }
    }
    if is_any_untyped {
        refine_operands(cx, signature, &mut bound, opset)?;
    }

    let mut is_any_open = false;
    for (result, parameter) in signature.results.of(cx.result_count()) {
        if parameter.element != Element::Any {
            let dtype = dtype_of(parameter, signature, &bound, opset);
            is_any_open |= dtype.is_none();
            cx.set_dtype(result, dtype)?;
        }
    }
    Ok(is_any_open)
}

/// Checks the element types that the operator's own rule gave to the results.
pub(super) fn check_results(cx: &NodeContext<'_>, signature: &Signature, opset: Option<u32>) -> Result<(), ShapeError> {
    for (result, parameter) in signature.results.of(cx.result_count()) {
        if let (Element::Variable(variable), Some(found)) = (parameter.element, cx.result(result).dtype()) {
            allow_for(signature, variable, opset, parameter, found)?;
        }
    }
    Ok(())
}

/// Gives each untyped operand the element type that the signature, another operand or a result implies.
fn refine_operands(
    cx: &mut NodeContext<'_>,
    signature: &Signature,
    bound: &mut [Option<DType>],
    opset: Option<u32>,
) -> Result<(), ShapeError> {
    for (result, parameter) in signature.results.of(cx.result_count()) {
        if let Element::Variable(variable) = parameter.element {
            bound[variable] = bound[variable].or(cx.result(result).dtype());
        }
    }
    for (operand, parameter) in signature.operands.of(cx.operand_count()) {
        if parameter.element != Element::Any {
            // This refuses a sequence or a map, which has no element type either.
            cx.shape(operand)?;
            if let Some(dtype) = dtype_of(parameter, signature, bound, opset) {
                cx.require_dtype(operand, dtype)?;
            }
        }
    }
    Ok(())
}

#[inline]
fn dtype_of(
    parameter: &Parameter,
    signature: &Signature,
    bound: &[Option<DType>],
    opset: Option<u32>,
) -> Option<DType> {
    match parameter.element {
        Element::Any => None,
        Element::Fixed(dtype) => Some(dtype),
        Element::Variable(variable) => bound[variable].or_else(|| signature.variables[variable].allowed(opset?).only()),
    }
}

#[inline]
fn allow_for(
    signature: &Signature,
    variable: usize,
    opset: Option<u32>,
    parameter: &Parameter,
    found: DType,
) -> Result<(), ShapeError> {
    let variable = &signature.variables[variable];
    match opset {
        Some(opset) if !variable.allows(found, opset) => Err(refusal(variable.allowed(opset), parameter, found)),
        _ => Ok(()),
    }
}

#[cold]
fn refusal(allowed: DTypeSet, parameter: &Parameter, found: DType) -> ShapeError {
    let one_of = if allowed.only().is_some() { "" } else { "one of " };
    ShapeError::invalid(format!("`{}` has element type {found}, but must have {one_of}{allowed}", parameter.name))
}

#[cold]
fn disagreement(cx: &NodeContext<'_>, signature: &Signature, operand: usize, [left, right]: [DType; 2]) -> ShapeError {
    let element = signature.operands.get(operand).map(|parameter| parameter.element);
    let first =
        signature.operands.of(operand).find(|&(at, other)| Some(other.element) == element && cx.dtype(at).is_some());
    ShapeError::DType { left, right }.about(format!("operands {} and {operand}", first.map_or(0, |(at, _)| at)))
}
