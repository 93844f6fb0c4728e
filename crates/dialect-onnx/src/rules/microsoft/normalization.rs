//! Normalisations, most of them fused with a residual connection or a gate.

use ir_core::Dim;
use shape_infer::{About, NodeContext, ShapeError};

use super::operands::{
    ANY, count_attr, expect, expect_like, expect_one_of, is_set, optional_count_attr, rows_and_width, with_width,
    wrong_rank,
};
use crate::rules::operands::dims_of_rank_at_least;

/// SkipLayerNormalization and SkipSimplifiedLayerNormalization.
pub(super) fn skip_layer_normalization(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    [0, 3].into_iter().try_for_each(|result| cx.same_shape(0, result))?;
    let (rows, width) = rows_and_width(cx, 0)?;
    let ([length] | [_, length]) = &*rows else { return Err(wrong_rank(cx, 0, "2 or 3")) };
    match cx.shape(1)?.rank() {
        None => {}
        Some(2) => expect(cx, 1, [length, &width])?,
        // Execution repeats `skip` along the batch, whatever the two sizes are.
        Some(3) if rows.len() == 2 => expect(cx, 1, [ANY, length, &width])?,
        Some(_) => return Err(wrong_rank(cx, 1, "2, or that of `input`")),
    }
    (2..5).try_for_each(|parameter| expect(cx, parameter, [&width]))?;
    (1..3).try_for_each(|statistic| cx.set_shape(statistic, with_width(&rows, &Dim::ONE)))
}

/// GroupNorm and SkipGroupNorm.
pub(super) fn group_norm(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    (0..2).try_for_each(|result| cx.same_shape(0, result))?;
    let dims = dims_of_rank_at_least(cx, 0, 3)?;
    let channels = &dims[if is_set(cx, "channels_last")? { dims.len() - 1 } else { 1 }];
    cx.div_exact(channels, &count_attr(cx, "groups")?).about("the channels and their groups")?;
    [1, 2, 4].into_iter().try_for_each(|parameter| expect(cx, parameter, [channels]))
}

pub(super) fn gated_rms_norm(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(0, 0)?;
    expect_like(cx, 2, 0)?;
    let ((_, width), group) = (rows_and_width(cx, 0)?, cx.shape(1)?.element_count());
    cx.div_exact(&width, &group).about("the last axis and `scale`").map(drop)
}

pub(super) fn engram_gate(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [batch, length, streams, width] = cx.operand_dims(0)?;
    expect_like(cx, 1, 0)?;
    expect(cx, 2, [&batch, &length, &width])?;
    (3..6).try_for_each(|scale| expect(cx, scale, [&streams, &width]))?;
    (0..2).try_for_each(|result| cx.same_shape(0, result))
}

/// The shape of one of the residual streams in operand 0. They share its last axis if `num_branches` counts them.
fn one_stream(cx: &mut NodeContext<'_>) -> Result<Vec<Dim>, ShapeError> {
    let Some(streams) = optional_count_attr(cx, "num_branches")? else {
        let mut dims = dims_of_rank_at_least(cx, 0, 2)?.to_vec();
        dims.remove(dims.len() - 2);
        return Ok(dims);
    };
    let (rows, all) = rows_and_width(cx, 0)?;
    Ok(with_width(&rows, &cx.div_exact(&all, &streams).about("the last axis and `num_branches`")?))
}

/// Requires an operand to have gates for each row of a stream, in whatever axes follow.
fn expect_gates(cx: &mut NodeContext<'_>, operand: usize, stream: &[Dim]) -> Result<(), ShapeError> {
    let (rows, rank) = (&stream[..stream.len() - 1], cx.shape(operand)?.rank());
    rank.map_or(Ok(()), |rank| expect(cx, operand, rows.iter().chain(std::iter::repeat(ANY)).take(rank)))
}

pub(super) fn branchwise_rms_norm(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(0, 0)?;
    let (stream, all) = (one_stream(cx)?, cx.dims(0)?);
    let (width, scales) = (&stream[stream.len() - 1], cx.shape(1)?.element_count());
    expect_one_of(cx, 1, &scales, &[width, &all[stream.len() - 1..].iter().product()])
}

pub(super) fn hyper_connection_pre_mix(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let stream = one_stream(cx)?;
    expect_gates(cx, 1, &stream)?;
    cx.set_shape(0, stream)
}

pub(super) fn hyper_connection_post_mix(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(0, 0)?;
    let stream = one_stream(cx)?;
    (2..4).try_for_each(|gates| expect_gates(cx, gates, &stream))?;
    expect(cx, 1, &stream)
}

pub(super) fn hyper_connection_low_rank_mix(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let stream = one_stream(cx)?;
    cx.set_shape(0, stream)?;
    let (rows, _) = rows_and_width(cx, 0)?;
    cx.set_shape(1, with_width(&rows, &count_attr(cx, "num_branches")?))?;
    cx.same_shape(0, 2)
}
