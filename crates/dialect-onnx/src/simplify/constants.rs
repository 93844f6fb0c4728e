//! Reads the numbers that a value is known to hold.

use ir_core::{Node, Tensor, TensorShape, Value};

use super::facts::{int_list, operator};

/// How many nodes [`splat`] looks through.
const MOST_SPLAT_DEPTH: usize = 8;

/// The elements of a small integer constant.
pub(super) fn ints(value: Value<'_>) -> Option<Vec<i64>> {
    let tensor = value.as_constant().filter(Tensor::is_small)?;
    tensor.ints().ok()?.map(|element| i64::try_from(element).ok()).collect()
}

/// A list that old opsets give as an attribute and new ones as an operand. It is empty if it is left out.
pub(super) fn parameter(node: Node<'_>, attribute: &str, operand: usize) -> Option<Vec<i64>> {
    node.operand(operand).map_or_else(|| Some(int_list(node, attribute).unwrap_or_default()), ints)
}

/// The number that a constant holds in every element. Integers must be small enough to be exact.
fn uniform(tensor: &Tensor) -> Option<f64> {
    fn only<T: PartialEq>(mut elements: impl Iterator<Item = T>) -> Option<T> {
        elements.next().filter(|first| elements.all(|element| element == *first))
    }
    match tensor.dtype().is_float() {
        true => only(tensor.floats().ok()?),
        false => i32::try_from(only(tensor.ints().ok()?)?).ok().map(f64::from),
    }
}

/// The number that a constant of one element holds.
pub(super) fn scalar(value: Value<'_>) -> Option<f64> {
    uniform(&value.as_constant().filter(|tensor| tensor.element_count() == Some(1))?)
}

/// The one element that a `ConstantOfShape` repeats.
pub(super) fn fill_value(node: Node<'_>) -> Option<Tensor> {
    let given = node.attr("value").and_then(|value| value.get::<&Tensor>());
    given.map_or(Some(Tensor::scalar(0.0_f32)), |tensor| tensor.reshaped(TensorShape::scalar()).ok())
}

/// The number that is in every element of `value`, whose shape need not be known.
pub(super) fn splat(value: Value<'_>) -> Option<f64> {
    splat_within(value, MOST_SPLAT_DEPTH)
}

fn splat_within(value: Value<'_>, depth: usize) -> Option<f64> {
    let node = value.producer()?;
    let of_operand = || splat_within(node.operand(0)?, depth.checked_sub(1)?);
    match operator(node) {
        "Constant" => uniform(&value.as_constant()?),
        "ConstantOfShape" => uniform(&fill_value(node)?),
        "Expand" | "Reshape" | "Squeeze" | "Unsqueeze" | "Slice" | "Split" | "Tile" | "Transpose" => of_operand(),
        "Cast" => of_operand().filter(|&number| number == 0.0 || number == 1.0),
        _ => None,
    }
}
