//! The rules that make an ONNX model smaller and keep all that it computes.

use ir_core::Node;
use ir_rewrite::RuleSet;
use shape_infer::FoldBudget;

/// The rules of the ONNX simplifier, with folding and merging turned on.
///
/// They hold at every size, so apply them [without assumptions](shape_infer::InferOptions::without_assumptions).
pub fn simplify() -> RuleSet {
    RuleSet::default()
        .with_constants_folded(FoldBudget::default())
        .with_sizes_simplified_in("onnx")
        .with_duplicates_merged()
        .keeping(is_quantisation)
        .with_faults_declined()
}

/// Runtimes find the quantised kernels by these nodes, so each stays where it is.
fn is_quantisation(node: Node<'_>) -> bool {
    matches!(node.op().name(), "QuantizeLinear" | "DequantizeLinear")
}
