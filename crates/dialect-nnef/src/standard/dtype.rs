//! The element type that an operation computes in.
//!
//! In the standard, the operands all have that type. tract converts them as it needs.

use std::ops::Range;

use ir_core::{DType, Role, Value};
use shape_infer::{NodeContext, ShapeError};

use crate::leniency::is_lenient;

/// The type of the present ones among `operands`.
pub(crate) fn shared(cx: &mut NodeContext<'_>, operands: Range<usize>) -> Result<Option<DType>, ShapeError> {
    if !is_lenient(cx) {
        return cx.common_dtype(operands);
    }
    let present = operands.filter(|&operand| cx.has_operand(operand));
    let dominant = present.map(Some).reduce(|left, right| dominant(cx, left?, right?));
    Ok(dominant.flatten().and_then(|operand| cx.dtype(operand)))
}

/// The type of a sum of products.
pub(crate) fn accumulated(cx: &mut NodeContext<'_>, operands: Range<usize>) -> Result<Option<DType>, ShapeError> {
    if !is_lenient(cx) {
        return cx.common_dtype(operands);
    }
    // The first operand decides, but a variable without its file may not be of the type that it declares.
    let starts_with_weights =
        cx.node().operand(0).and_then(Value::producer).is_some_and(|node| node.op().name() == "variable");
    let dtype = if starts_with_weights { shared(cx, operands)? } else { cx.dtype(0) };
    // Narrow integers are widened if they are quantized, which no type here shows.
    Ok(dtype.filter(|dtype| dtype.is_float() || dtype.bits() > Some(16)))
}

/// The operand whose type tract converts the other to, if that can be told.
fn dominant(cx: &NodeContext<'_>, left: usize, right: usize) -> Option<usize> {
    let (left_type, right_type) = (cx.dtype(left)?, cx.dtype(right)?);
    if left_type == right_type {
        return Some(left);
    }
    // A computed tensor has priority over a constant, and a constant of several items over one of a single item.
    let priority = |operand| {
        let is_single = cx.operand(operand).dims().is_some_and(|dims| dims.iter().all(|size| *size == 1));
        if cx.node().operand(operand).is_some_and(is_constant) { u8::from(!is_single) } else { 2 }
    };
    let (kept, converted) = match (priority(left), priority(right)) {
        (2, 2) if left_type.is_float() != right_type.is_float() => return None,
        (2, 2) => return Some(if left_type.bits() > right_type.bits() { left } else { right }),
        (left_priority, right_priority) if left_priority > right_priority => (left, right),
        _ => (right, left),
    };
    // An `i64` may be one of tract's symbolic sizes, which follow other rules.
    match (cx.dtype(kept)?, cx.dtype(converted)?) {
        (DType::I64, other) if other.is_float() => None,
        (kept_type, DType::I64) if kept_type.is_integer() && cx.ints(converted).is_some() => Some(converted),
        _ => Some(kept),
    }
}

/// Whether tract folds a value while it loads the model. A long computation is taken to depend on an input.
fn is_constant(value: Value<'_>) -> bool {
    const MOST_STEPS: usize = 32;
    let mut pending = vec![value];
    for _ in 0..MOST_STEPS {
        let Some(value) = pending.pop() else { return true };
        match value.producer() {
            Some(node) if node.op().name() == "shape_of" => {}
            Some(node) if node.role() == Role::Operation => pending.extend(node.operands().flatten().take(MOST_STEPS)),
            _ => return false,
        }
    }
    false
}
