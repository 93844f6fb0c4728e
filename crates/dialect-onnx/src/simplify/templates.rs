//! The pieces that rules build their replacements from.

use ir_core::{Node, Tensor};
use ir_rewrite::{Pattern, absent, constant, copy_of};

use super::facts::opset;
use super::onnx;

pub(super) fn vector(elements: impl IntoIterator<Item = i64>) -> Pattern {
    constant(Tensor::vector(Vec::from_iter(elements)))
}

/// A template for each operand of a node as it is.
pub(super) fn operands(node: Node<'_>) -> Vec<Pattern> {
    node.operands().map(|operand| operand.map_or_else(absent, Pattern::from)).collect()
}

/// The node again, with one operand changed or added.
pub(super) fn with_operand(node: Node<'_>, index: usize, operand: Pattern) -> Pattern {
    let mut operands = operands(node);
    operands.resize_with(operands.len().max(index + 1), absent);
    operands[index] = operand;
    copy_of(node, operands)
}

/// A Squeeze or Unsqueeze in the opset of the node `beside`.
pub(super) fn with_axes(name: &str, x: Pattern, axes: Vec<i64>, beside: Node<'_>) -> Pattern {
    if opset(beside) >= 13 { onnx(name, [x, vector(axes)]) } else { onnx(name, [x]).attr("axes", axes) }
}
