//! Layers that keep the shape of their data, some with a vector of parameters along one axis.

use ir_core::{AttrKind, Type};
use shape_infer::{About, NodeContext, RuleTable, ShapeError};

use super::declare::{Declare, operator};
use super::elementwise::{identity, same_tensor};
use super::relation::{Outcome, dims_and_axis};

const GAMMA_AND_BETA: &[&str] = &["gamma", "beta"];

pub(super) fn add(table: RuleTable) -> RuleTable {
    let norm = |name, arguments, axis: i64| {
        operator(name, arguments).with("axis", axis).with("epsilon", 1e-5).with("center", true).with("scale", true)
    };
    let lrn =
        operator("nn.lrn", 1).with("size", 5).with("axis", 1).with("bias", 2.0).with("alpha", 1e-4).with("beta", 0.75);
    table
        .op(norm("nn.batch_norm", 5, 1), batch_norm)
        .op(norm("nn.group_norm", 3, 1).with("num_groups", 0), |cx| along_axis(cx, GAMMA_AND_BETA))
        .op(norm("nn.instance_norm", 3, 1), instance_norm)
        .op(norm("nn.layer_norm", 3, -1), |cx| along_axis(cx, GAMMA_AND_BETA))
        .op(operator("nn.bias_add", 2).with("axis", 1), |cx| along_axis(cx, &["the bias"]))
        .op(operator("nn.prelu", 2).with("axis", 1), |cx| along_axis(cx, &["alpha"]))
        .op(operator("nn.softmax", 1).with("axis", -1), |cx| along_axis(cx, &[]))
        .op(operator("nn.fast_softmax", 1).with("axis", -1), |cx| along_axis(cx, &[]))
        .op(operator("nn.log_softmax", 1).with("axis", -1), |cx| along_axis(cx, &[]))
        .op(operator("nn.l2_normalize", 1).attr("eps", AttrKind::Float).optional_attr("axis", AttrKind::INTS), identity)
        .op(lrn, identity)
        .op(operator("nn.dropout", 1).with("rate", 0.5).impure(), dropout)
}

/// The result is like the data. Each further argument, named here, has an element for each index of `axis`.
pub(super) fn along_axis(cx: &mut NodeContext<'_>, parameters: &[&'static str]) -> Outcome {
    same_tensor(cx)?;
    require_parameters(cx, parameters)
}

fn require_parameters(cx: &mut NodeContext<'_>, names: &[&'static str]) -> Outcome {
    let (dims, axis) = dims_and_axis(cx)?;
    let vector = Type::tensor(cx.dtype(0), &dims[axis..=axis]);
    (1..).zip(names).try_for_each(|(operand, name)| {
        cx.require_type(operand, &vector).map_err(|error| error.about(format!("{name} and axis {axis} of the data")))
    })
}

fn instance_norm(cx: &mut NodeContext<'_>) -> Outcome {
    match cx.shape(0)?.rank() {
        Some(rank @ ..3) => Err(ShapeError::invalid(format!("the data must have rank 3 or more, but has rank {rank}"))),
        _ => along_axis(cx, GAMMA_AND_BETA),
    }
}

/// Gives the normalized data, and the new moving mean and variance.
fn batch_norm(cx: &mut NodeContext<'_>) -> Outcome {
    let data = Type::tensor(cx.dtype(0), cx.shape(0)?);
    match require_parameters(cx, &["gamma", "beta", "the moving mean", "the moving variance"]) {
        Ok(()) | Err(ShapeError::NotYetKnown) => {
            cx.set_type(0, Type::tuple([data, cx.operand(3).clone(), cx.operand(4).clone()]))
        }
        fault => fault,
    }
}

/// Gives the data and the mask.
fn dropout(cx: &mut NodeContext<'_>) -> Outcome {
    let data = Type::tensor(cx.dtype(0), cx.shape(0)?);
    cx.set_type(0, Type::tuple([data.clone(), data]))
}
