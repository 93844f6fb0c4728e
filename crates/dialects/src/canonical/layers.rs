//! The operations on domains: element-wise ones, encoders and decoders, pooling, convolutions and products.

use ir_core::{AttrKind, Dim, OpDecl, Type};
use shape_infer::common::Window;
use shape_infer::{About, NodeContext, RuleTable, ShapeError};

use super::operands::{element_type, padding, require_domain, require_tensor, sizes_in};
use super::{AxisMap, Domain};

pub(super) fn declare(mut table: RuleTable) -> RuleTable {
    let op = |name, operands: usize| OpDecl::new(name).operands(operands);
    for name in ["forward", "relu", "relu6", "tanh", "eltwise_sqrt"] {
        table = table.op(op(name, 1), unary);
    }
    for name in ["eltwise_add", "eltwise_mul", "eltwise_max"] {
        table = table.op(op(name, 2).commutative(), binary);
    }
    for &domain in Domain::ALL {
        let coder = |name| if domain == Domain::Bias { op(name, 1) } else { op(name, 1).attr("axes", AttrKind::INTS) };
        table = table
            .op(coder(domain.encoder()), move |cx| encode(cx, domain))
            .op(coder(domain.decoder()), move |cx| decode(cx, domain));
    }
    let sliding = |name, operands| {
        op(name, operands).attr_or("stride", AttrKind::INTS, [1; 2]).attr_or("pad", AttrKind::DIMS, [0; 4])
    };
    let pooling = |name| sliding(name, 1).attr_or("window", AttrKind::INTS, [1; 2]);
    table
        .op(op("eltwise_sub", 2), binary)
        .op(op("eltwise_div", 2), binary)
        .op(pooling("max_pool2d"), pool2d)
        .op(pooling("avg_pool2d").optional_attr("convention", AttrKind::String), pool2d)
        .op(sliding("conv2d", 2), |cx| conv2d(cx, Window::slide))
        .op(sliding("transposed_conv2d", 2), |cx| conv2d(cx, Window::spread))
        .op(sliding("depthwise_conv2d", 2), depthwise_conv2d)
        .op(op("feature_bias_add", 2), feature_bias_add)
        .op(op("matmul", 2), matmul)
}

fn unary(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_type(0, 0)?;
    match cx.operand(0) {
        Type::Unknown | Type::Tensor(_) => Ok(()),
        ty if Domain::of(ty).is_some() => Ok(()),
        ty => Err(ShapeError::invalid(format!("expected a tensor or a canonical domain, found {ty}"))),
    }
}

fn binary(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    // In the common case there is nothing to unify.
    if cx.operand(0) == cx.operand(1) && cx.result(0) == &Type::Unknown {
        return unary(cx);
    }
    cx.require_type(0, &cx.operand(1).clone())?;
    unary(cx)?;
    // The first operand now has all that the second and the result knew.
    cx.require_type(1, &cx.operand(0).clone())
}

fn axis_map(cx: &NodeContext<'_>, domain: Domain) -> Result<AxisMap, ShapeError> {
    let malformed = || ShapeError::invalid(format!("`axes` must list each axis from 0 to {} once", domain.rank() - 1));
    AxisMap::of(cx.node()).ok_or_else(malformed)
}

fn encode(cx: &mut NodeContext<'_>, domain: Domain) -> Result<(), ShapeError> {
    let map = axis_map(cx, domain)?;
    require_tensor(cx, 0)?;
    let dims = cx.operand_of_rank(0, domain.rank())?;
    cx.set_type(0, domain.ty(element_type(cx), map.tensor_axes().iter().map(|&axis| &dims[axis])))
}

fn decode(cx: &mut NodeContext<'_>, domain: Domain) -> Result<(), ShapeError> {
    let map = axis_map(cx, domain)?;
    require_domain(cx, 0, domain)?;
    let dims = map.decode(cx.operand(0).dims().ok_or(ShapeError::NotYetKnown)?);
    cx.set_result(0, element_type(cx), dims)
}

/// How a window takes one axis of the input to that of the result.
type Sweep = fn(&Window, &mut NodeContext<'_>, &Dim) -> Result<Dim, ShapeError>;

/// States the feature of `depth` channels that sweeping a window of this height and width over `input` gives.
fn set_swept(
    cx: &mut NodeContext<'_>,
    input: [Dim; 4],
    depth: Dim,
    [rows, columns]: [Dim; 2],
    sweep: Sweep,
) -> Result<(), ShapeError> {
    let [count, _, height, width] = input;
    let [vertical, horizontal] = cx.attr("stride")?;
    let [top, bottom, left, right] =
        padding(cx, "pad")?.try_into().map_err(|_| ShapeError::invalid("`pad` must be [top, bottom, left, right]"))?;
    let height = sweep(&Window::new(rows).stride(vertical).padding(top, bottom), cx, &height).about("the height")?;
    let width = sweep(&Window::new(columns).stride(horizontal).padding(left, right), cx, &width).about("the width")?;
    cx.set_type(0, Domain::Feature.ty(element_type(cx), [count, depth, height, width]))
}

fn pool2d(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    if cx.attr::<Option<&str>>("convention")?.is_some() {
        cx.choice_attr("convention", &[("full", ()), ("valid", ())])?;
    }
    let input: [Dim; 4] = sizes_in(cx, 0, Domain::Feature)?;
    let depth = input[1].clone();
    set_swept(cx, input, depth, cx.attr("window")?, Window::slide)
}

fn conv2d(cx: &mut NodeContext<'_>, sweep: Sweep) -> Result<(), ShapeError> {
    let input: [Dim; 4] = sizes_in(cx, 0, Domain::Feature)?;
    let [filters, depth, rows, columns] = sizes_in(cx, 1, Domain::Filter)?;
    cx.require_equal(&input[1], &depth).about("the input channels")?;
    set_swept(cx, input, filters, [rows, columns], sweep)
}

fn depthwise_conv2d(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let input: [Dim; 4] = sizes_in(cx, 0, Domain::Feature)?;
    let [depth, multiplier, rows, columns] = sizes_in(cx, 1, Domain::DepthwiseFilter)?;
    let depth = cx.require_equal(&input[1], &depth).about("the input channels")?;
    set_swept(cx, input, depth * multiplier, [rows, columns], Window::slide)
}

fn feature_bias_add(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [_, depth, _, _] = sizes_in(cx, 0, Domain::Feature)?;
    let [length] = sizes_in(cx, 1, Domain::Bias)?;
    cx.require_equal(&depth, &length).about("the channels and the bias")?;
    cx.same_type(0, 0)
}

fn matmul(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [rows, left_inner] = sizes_in(cx, 0, Domain::Matrix)?;
    let [right_inner, columns] = sizes_in(cx, 1, Domain::Matrix)?;
    cx.require_equal(&left_inner, &right_inner).about("the inner sizes")?;
    cx.set_type(0, Domain::Matrix.ty(element_type(cx), [rows, columns]))
}
