//! Normalisations, Softmax among them. Each keeps its input's shape.

use ir_core::Dim;
use shape_infer::common::{self, axis, broadcast_to};
use shape_infer::{About, NodeContext, ShapeError};

use crate::rules::attributes::{dtype_attr, is_one};
use crate::rules::operands::{dims_of_rank_at_least, expect};
use crate::rules::opset;

const SCALE_AND_BIAS: [(usize, &str); 2] = [(1, "the scale"), (2, "the bias")];

pub(super) fn lrn(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.positive_attr("size")?;
    cx.same_shape(0, 0)?;
    dims_of_rank_at_least(cx, 0, 2).map(drop)
}

pub(super) fn batch_normalization(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(0, 0)?;
    (1..cx.result_count()).try_for_each(|statistic| cx.same_shape(3, statistic))?;
    let dims = dims_of_rank_at_least(cx, 0, 1)?;
    let parameters = match &dims[1..] {
        [] => &[Dim::ONE],
        features if opset(cx) < 9 && !is_one(cx, "spatial")? => features,
        features => &features[..1],
    };
    for (operand, subject) in (1..).zip(["the scale", "the bias", "the mean", "the variance"]) {
        expect(cx, operand, subject, parameters)?;
    }
    Ok(())
}

pub(super) fn instance_normalization(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(0, 0)?;
    let dims = dims_of_rank_at_least(cx, 0, 3)?;
    SCALE_AND_BIAS.into_iter().try_for_each(|(operand, subject)| expect(cx, operand, subject, &dims[1..2]))
}

pub(super) fn group_normalization(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(0, 0)?;
    let (dims, groups) = (dims_of_rank_at_least(cx, 0, 2)?, Dim::from(cx.positive_attr("num_groups")?));
    cx.div_exact(&dims[1], &groups).about("the channels and their groups")?;
    let length = if opset(cx) < 21 { &groups } else { &dims[1] };
    for (operand, subject) in SCALE_AND_BIAS {
        let count = cx.shape(operand)?.element_count();
        broadcast_to(cx, &[count], std::slice::from_ref(length)).about(subject)?;
    }
    Ok(())
}

/// LayerNormalization and RMSNormalization.
pub(crate) fn layer_normalization(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let statistics = 1..cx.result_count();
    for statistic in statistics.clone() {
        cx.set_dtype(statistic, dtype_attr(cx, "stash_type")?)?;
    }
    cx.same_shape(0, 0)?;
    let dims = cx.dims(0)?;
    let first = axis(cx.attr("axis")?, dims.len())?;
    for (operand, subject) in SCALE_AND_BIAS {
        if let Some(parameter) = cx.shape(operand)?.dims() {
            broadcast_to(cx, parameter, &dims).about(subject)?;
        }
    }
    for statistic in statistics {
        cx.set_shape(statistic, common::reduce(&dims, &Vec::from_iter(first..dims.len()), true))?;
    }
    Ok(())
}
