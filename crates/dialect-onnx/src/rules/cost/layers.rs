//! The costs of products, convolutions and recurrent layers, and the trips of scans.

use ir_core::{Attribute, Dim};
use shape_infer::CostContext;

use crate::rules::control::length_of;

/// A Gemm that has its second matrix at this operand.
pub(super) fn gemm(cx: &CostContext<'_, '_>, right: usize) -> Option<Dim> {
    Some(cx.result_elements(0)? * cx.dim(right, cx.is_set("transB").into())?)
}

pub(super) fn fused_mat_mul(cx: &mut CostContext<'_, '_>) -> Option<Dim> {
    // `transBatchA` makes the first axis the rows, which `transA` then makes the inner axis.
    match cx.is_set("transA") {
        true if cx.is_set("transBatchA") => Some(cx.result_elements(0)? * cx.dim(0, 0)?),
        is_transposed => cx.matmul(is_transposed),
    }
}

/// Each element of the input meets the weights of its channel.
pub(super) fn conv_transpose(cx: &mut CostContext<'_, '_>) -> Option<Dim> {
    Some(cx.elements(0)? * cx.dims(1)?.iter().skip(1).product::<Dim>())
}

/// Each step of each sequence uses every weight of every direction once.
pub(super) fn recurrent(cx: &mut CostContext<'_, '_>) -> Option<Dim> {
    if cx.has_operand(4) {
        // `sequence_lens` may end a sequence early.
        cx.mark_upper_bound();
    }
    Some(cx.dim(0, 0)? * cx.dim(0, 1)? * (cx.elements(1)? + cx.elements(2)?))
}

pub(super) fn linear_model(cx: &mut CostContext<'_, '_>) -> Option<Dim> {
    let rows: Dim = cx.dims(0)?.iter().rev().skip(1).product();
    Some(rows * Dim::from(cx.attr::<&[Attribute]>("coefficients")?.len()))
}

/// Each token goes through the layers of `k` experts. A layer is an operand, and the weights in each of its elements.
pub(super) fn experts(cx: &CostContext<'_, '_>, layers: [(usize, i64); 3]) -> Option<Dim> {
    let present = layers.into_iter().filter(|&(operand, _)| cx.has_operand(operand));
    let weights = present.map(|(operand, packed)| Some(cx.dim(operand, 1)? * cx.dim(operand, 2)? * packed));
    Some(cx.dim(1, 0)? * cx.attr::<Dim>("k")? * weights.sum::<Option<Dim>>()?)
}

pub(super) fn quantized_experts(cx: &mut CostContext<'_, '_>) -> Option<Dim> {
    cx.attr::<&str>("quant_type").filter(|&kind| kind == "int")?;
    let per_byte = |layer: &str| {
        let bits = cx.attr::<i64>(&format!("{layer}_expert_weight_bits")).or(cx.attr("expert_weight_bits"))?;
        matches!(bits, 2 | 4 | 8).then(|| 8 / bits)
    };
    experts(cx, [(2, per_byte("fc1")?), (5, per_byte("fc2")?), (8, per_byte("fc3")?)])
}

pub(super) fn scan_trips(cx: &CostContext<'_, '_>) -> Option<Dim> {
    let scanned = cx.node().operands().len().checked_sub(cx.attr("num_scan_inputs")?)?;
    if cx.node().op().version().is_some_and(|opset| opset < 9) {
        // Opset 8 scans each entry of a batch, as far as its first operand says.
        return (!cx.has_operand(0)).then_some(cx.dim(scanned, 0)? * cx.dim(scanned, 1)?);
    }
    let axis = cx.attr::<Vec<i64>>("scan_input_axes").and_then(|axes| axes.first().copied()).unwrap_or(0);
    cx.dim(scanned, axis.try_into().ok()?).cloned()
}

pub(super) fn sequence_length(cx: &CostContext<'_, '_>) -> Option<Dim> {
    Some(length_of(cx.shapes().contents(cx.node().operand(0)?.id()))).filter(|length| !length.has_fresh_symbol())
}
