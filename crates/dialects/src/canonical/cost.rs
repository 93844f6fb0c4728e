//! The multiply-adds of the canonical operations.

use ir_core::Dim;
use shape_infer::CostContext;

pub(super) fn cost(cx: &CostContext<'_, '_>) -> Option<Dim> {
    let window = || Some(cx.dim(1, 2)? * cx.dim(1, 3)?);
    match cx.node().op().name() {
        "matmul" => cx.matmul(false),
        "conv2d" => cx.convolution(1),
        "depthwise_conv2d" => Some(cx.result_elements(0)? * window()?),
        "transposed_conv2d" => Some(cx.elements(0)? * cx.dim(1, 0)? * window()?),
        _ => Some(Dim::ZERO),
    }
}
