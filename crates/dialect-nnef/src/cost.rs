//! The multiply-adds of the standard's operations and of tract's.

use ir_core::Dim;
use shape_infer::CostContext;

use crate::dialect::Tract;

/// The cost of an operation of one of tract's registries, or else of the standard.
pub(crate) fn cost(registry: Option<Tract>, cx: &mut CostContext<'_, '_>) -> Option<Dim> {
    use Tract::{Core, Transformers};
    match (registry, cx.node().op().name()) {
        (None, "matmul" | "linear") => cx.matmul(cx.is_set("transposeA")),
        (None, "conv") | (Some(Core), "qconv") => Some(positions(cx.result_dims(0)?) * cx.elements(1)?),
        (None, "deconv") => Some(positions(cx.dims(0)?) * cx.elements(1)?),
        (None, "separable_conv") => Some(positions(cx.result_dims(0)?) * (cx.elements(1)? + cx.elements(2)?)),
        (None, "separable_deconv") => Some(positions(cx.dims(0)?) * (cx.elements(1)? + cx.elements(2)?)),
        (Some(Core), "einsum") => einsum(cx, cx.node().operands().len()),
        // The other operands are the bias, the zero points and the scales.
        (Some(Core), "einsum_q") => einsum(cx, 2),
        (Some(Core), "gru_seq" | "lstm_seq") => {
            let input_weights = if cx.is_set("projected") { Dim::ZERO } else { cx.elements(1)? };
            Some(cx.dim(0, 0)? * cx.dim(0, 1)? * (input_weights + cx.elements(2)?))
        }
        (Some(Core), "scan") => {
            cx.repeats(trips(cx).unwrap_or(Dim::unknown()));
            Some(Dim::ZERO)
        }
        (Some(Core), "fft" | "stft" | "istft") => None,
        (Some(Transformers), "sdpa") => cx.attention(cx.elements(0)?, cx.dim(1, -2)?),
        (
            Some(Transformers),
            "apply_rope"
            | "diag_gather"
            | "dyn_kv_cache"
            | "gelu_approx"
            | "quantized_dyn_kv_cache"
            | "rms_norm"
            | "rotate_half"
            | "scaled_masked_softmax"
            | "silu",
        ) => Some(Dim::ZERO),
        (Some(Transformers), _) => None,
        _ => Some(Dim::ZERO),
    }
}

/// The places at which a filter is applied: every axis but the channels.
fn positions(dims: &[Dim]) -> Dim {
    dims.iter().take(1).chain(dims.iter().skip(2)).product()
}

fn einsum(cx: &CostContext<'_, '_>, factors: usize) -> Option<Dim> {
    cx.einsum(cx.attr("expr")?, (0..factors).map(|operand| cx.operand(operand)))
}

fn trips(cx: &CostContext<'_, '_>) -> Option<Dim> {
    let [axis, step] = *cx.attr::<Vec<[i64; 2]>>("scan")?.first()?;
    Some(cx.dim(0, axis.try_into().ok()?)?.div_ceil(step.saturating_abs()))
}
