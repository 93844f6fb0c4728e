//! The multiply-adds of Relay's operators, and the regions that its constructs run.

use ir_core::{Dim, Node, Value};
use shape_infer::CostContext;

use crate::language::op;

/// The cost of an operation that has a type relation.
pub(crate) fn cost(cx: &mut CostContext<'_, '_>) -> Option<Dim> {
    match cx.node().op().name() {
        "nn.dense" | "nn.matmul" | "nn.batch_matmul" | "nn.contrib_dense_pack" | "qnn.dense" | "qnn.batch_matmul" => {
            return cx.matmul(cx.is_set("transpose_a"));
        }
        "nn.conv1d" | "nn.conv2d" | "nn.conv3d" | "qnn.conv2d" => {
            let layout = cx.attr("out_layout").filter(|layout: &&str| !layout.is_empty()).or(cx.attr("data_layout"))?;
            return Some(extent(layout, cx.result_dims(0)?, false) * cx.elements(1)?);
        }
        "nn.conv1d_transpose" | "nn.conv2d_transpose" | "nn.conv3d_transpose" | "qnn.conv2d_transpose" => {
            return Some(extent(cx.attr("data_layout")?, cx.dims(0)?, false) * cx.elements(1)?);
        }
        "nn.contrib_conv2d_NCHWc"
        | "nn.contrib_depthwise_conv2d_NCHWc"
        | "nn.contrib_conv2d_winograd_without_weight_transform" => return with_packed_weight(cx),
        "einsum" => return cx.einsum(cx.attr("equation")?, cx.operand(0).parts()),
        "image.affine_grid" | op::UNCHECKED | op::INVALID => return None,
        op::IF | op::MATCH => cx.branches(),
        op::CALL => call(cx)?,
        op::CLOSURE | op::CONSTRUCTOR | op::FIELD | op::GLOBAL | op::LET | op::RETURN | op::TUPLE => cx.mark_view(),
        _ => {}
    }
    Some(Dim::ZERO)
}

/// The product of the sizes on a layout's channel axes if `of_channels`, and on all its other axes if not.
fn extent(layout: &str, dims: &[Dim], of_channels: bool) -> Dim {
    let axes = layout.chars().filter(char::is_ascii_alphabetic).zip(dims);
    axes.filter(|(letter, _)| letter.eq_ignore_ascii_case(&'C') == of_channels).map(|(_, size)| size).product()
}

/// A convolution with a packed weight costs as much as the plain one that its attributes describe.
fn with_packed_weight(cx: &CostContext<'_, '_>) -> Option<Dim> {
    let channels = extent(cx.attr("data_layout")?, cx.dims(0)?, true) / cx.attr::<Dim>("groups")?;
    let kernel: Dim = match &cx.attr::<Vec<Dim>>("kernel_size")?[..] {
        [side] => side * side,
        sizes => sizes.iter().product(),
    };
    Some(cx.result_elements(0)? * channels * kernel)
}

/// Follows a call whose callee is written in the program. One that is computed, or is a parameter, is not counted.
fn call(cx: &mut CostContext<'_, '_>) -> Option<()> {
    const MOST_ALIASES: usize = 64;
    let source = |node: &Node<'_>| node.op().name() != op::LET;
    let bindings = std::iter::successors(Some(cx.node()), |node| node.operand(0).and_then(Value::producer));
    let callee = bindings.skip(1).take(MOST_ALIASES).find(source)?;
    match callee.op().name() {
        op::GLOBAL => cx.calls(callee.graph().function(callee.attr("function")?.get()?)?.body(), 1),
        op::CLOSURE => cx.calls(callee.nested(0)?, 1),
        op::CONSTRUCTOR => cx.mark_view(),
        _ => return None,
    }
    Some(())
}
