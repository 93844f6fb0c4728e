//! The rules of constants, annotations, tuples and references.

use ir_core::{Tensor, Type};
use shape_infer::{Contents, Fact, NodeContext, ShapeError};

use super::facts::{refine_operand, require, set_result};
use super::merge::{static_part, viewed_as};
use crate::types::{has_holes, of_one_value, reference, referent, shown};

pub(super) fn constant(cx: &mut NodeContext) -> Result<(), ShapeError> {
    let value: Option<&Tensor> = cx.attr("value")?;
    value.map_or(Ok(()), |value| cx.set_constant(0, value))
}

/// `let` and `return`: the operand, under its declared type.
pub(super) fn annotation(cx: &mut NodeContext) -> Result<(), ShapeError> {
    let declared = cx.attr::<Option<&Type>>("type")?.unwrap_or(&Type::Unknown);
    if *declared != Type::Unknown {
        require(cx, 0, declared)?;
    }
    learn_from_result(cx, 0, &cx.result(0).clone())?;
    cx.set_contents(0, cx.contents(0).cloned());
    set_result(cx, viewed_as(declared, cx.operand(0)))
}

fn learn_from_result(cx: &mut NodeContext, operand: usize, known: &Type) -> Result<(), ShapeError> {
    if *known == Type::Unknown || known == cx.operand(operand) { Ok(()) } else { refine_operand(cx, operand, known) }
}

pub(super) fn tuple(cx: &mut NodeContext) -> Result<(), ShapeError> {
    if let Type::Tuple(known) = cx.result(0).clone() {
        known.iter().enumerate().try_for_each(|(field, known)| learn_from_result(cx, field, known))?;
    }
    let fields = 0..cx.operand_count();
    // A shape that is computed in the graph reaches `concatenate` through a tuple.
    if fields.clone().any(|field| cx.ints(field).is_some()) {
        let item = |field| Fact::new(cx.operand(field).clone(), cx.ints(field).map(Contents::Ints));
        cx.set_contents(0, Contents::Items(fields.clone().map(item).collect()));
    }
    set_result(cx, Type::tuple(fields.map(|field| cx.operand(field).clone())))
}

pub(super) fn field(cx: &mut NodeContext) -> Result<(), ShapeError> {
    let index: usize = cx.attr("index")?;
    let fields = match cx.operand(0) {
        Type::Tuple(fields) => fields.clone(),
        Type::Unknown => return Err(ShapeError::NotYetKnown),
        other => return Err(ShapeError::invalid(format!("expected a tuple, found {}", shown(other)))),
    };
    let absent = || ShapeError::invalid(format!("a tuple of {} has no field {index}", fields.len()));
    let field = fields.get(index).ok_or_else(absent)?;
    set_result(cx, field.clone())?;
    if let Some(Contents::Items(items)) = cx.contents(0) {
        cx.set_contents(0, items.get(index).and_then(|item| item.contents.clone()));
    }
    if has_holes(field) && cx.result(0) != field {
        let demanded = (0..fields.len()).map(|at| if at == index { cx.result(0).clone() } else { Type::Unknown });
        refine_operand(cx, 0, &Type::tuple(demanded))?;
    }
    Ok(())
}

/// A reference may come to hold another value, so only the sizes that its type fixes are known of what it holds.
pub(super) fn new_reference(cx: &mut NodeContext) -> Result<(), ShapeError> {
    learn_from_result(cx, 0, &referent(cx.result(0)).cloned().unwrap_or_default())?;
    set_result(cx, reference(static_part(cx.operand(0))))
}

pub(super) fn read_reference(cx: &mut NodeContext) -> Result<(), ShapeError> {
    let held = held(cx, &cx.result(0).clone())?;
    set_result(cx, of_one_value(&held))
}

pub(super) fn write_reference(cx: &mut NodeContext) -> Result<(), ShapeError> {
    let held = held(cx, &cx.operand(1).clone())?;
    require(cx, 1, &held)?;
    set_result(cx, Type::tuple([]))
}

/// The type that the reference in the first operand holds. `example`, a value that it holds, fills any holes.
fn held(cx: &mut NodeContext, example: &Type) -> Result<Type, ShapeError> {
    refine_operand(cx, 0, &reference(static_part(example)))?;
    let no_reference = || ShapeError::invalid(format!("expected a reference, found {}", shown(cx.operand(0))));
    referent(cx.operand(0)).map(static_part).ok_or_else(no_reference)
}
