//! Embeddings of tokens and of their positions.

use ir_core::{DType, Dim};
use shape_infer::common::gather;
use shape_infer::{About, NodeContext, ShapeError};

use super::operands::{
    ANY, count_attr, expect, expect_like, expect_one_of, is_set, optional_count_attr, sequence_count, update_capacity,
    wrong_rank,
};
use super::quantized::per_tensor;

/// EmbedLayerNormalization and QEmbedLayerNormalization.
fn embed_and_normalize(cx: &mut NodeContext<'_>, positions: Option<usize>) -> Result<(), ShapeError> {
    let ([batch, length], [_, width]) = (cx.operand_dims(0)?, cx.operand_dims(2)?);
    [1, 7].into_iter().try_for_each(|ids| expect(cx, ids, [&batch, &length]))?;
    (3..5).try_for_each(|table| expect(cx, table, [ANY, &width]))?;
    (5..7).try_for_each(|parameter| expect(cx, parameter, [&width]))?;
    match positions.filter(|&operand| cx.has_operand(operand)) {
        Some(positions) => {
            expect(cx, positions, [ANY, &length])?;
            let [rows, _] = cx.operand_dims(positions)?;
            expect_one_of(cx, positions, &rows, &[&batch, &Dim::ONE])?;
        }
        None => {
            let [rows, _] = cx.operand_dims(3)?;
            if !cx.is_non_negative(&(&rows - &length)) && batch != 0 {
                // An empty batch looks nothing up.
                cx.assume_positive(&batch)?;
                cx.require_at_most(&length, rows).about("the length and the rows of `position_embedding`")?;
            }
        }
    }
    cx.set_shape(1, [&batch])?;
    [0, 2].into_iter().try_for_each(|result| cx.set_shape(result, [&batch, &length, &width]))
}

pub(super) fn embed_layer_normalization(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    embed_and_normalize(cx, Some(8))
}

pub(super) fn q_embed_layer_normalization(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    per_tensor(cx, 8..18)?;
    embed_and_normalize(cx, None)
}

pub(super) fn torch_embedding(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let table = cx.operand_of_rank(0, 2)?;
    cx.set_shape(0, gather(&table, 0, &cx.dims(1)?))
}

pub(super) fn word_conv_embedding(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let ([words, _], [filters, _, _, features]) = (cx.operand_dims(0)?, cx.operand_dims(1)?);
    expect(cx, 2, [&filters])?;
    expect(cx, 3, [ANY, &features])?;
    cx.set_shape(0, [words, filters])
}

/// Checks the input and the tables of a rotary embedding, and gives the batch and the length.
fn rotate(cx: &mut NodeContext<'_>) -> Result<[Dim; 2], ShapeError> {
    cx.same_shape(0, 0)?;
    let [_, pairs] = cx.operand_dims(2)?;
    expect_like(cx, 3, 2)?;
    let dims = cx.dims(0)?;
    let (batch, length, head_size) = match (&*dims, optional_count_attr(cx, "num_heads")?) {
        ([batch, length, width], Some(heads)) => (batch, length, width / heads),
        ([batch, length, width], None) => {
            cx.require_at_most(&(2 * &pairs), width).about("the rotated features and the hidden size")?;
            (batch, length, Dim::unknown())
        }
        ([batch, _, length, head_size], _) => (batch, length, head_size.clone()),
        _ => return Err(wrong_rank(cx, 0, "3 or 4")),
    };
    let rotated = optional_count_attr(cx, "rotary_embedding_dim")?.unwrap_or(head_size.clone());
    cx.require_at_most(&rotated, &head_size).about("`rotary_embedding_dim` and the head size")?;
    expect_one_of(cx, 2, &pairs, &[&(rotated / 2), &(head_size / 2)])?;
    Ok([batch.clone(), length.clone()])
}

pub(super) fn rotary_embedding(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [batch, length] = rotate(cx)?;
    if !is_set(cx, "is_packed_batching")? {
        let [positions, _] = cx.operand_dims(2)?;
        cx.require_at_most(&length, positions).about("the length and the rows of the rotary tables")?;
    }
    match &*cx.dims(1)? {
        // One number is the position of the first token.
        [] => Ok(()),
        [_] => expect(cx, 1, [&Dim::ONE]),
        _ => expect(cx, 1, [&batch, &length]),
    }
}

pub(super) fn m_rotary_embedding(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [batch, length] = rotate(cx)?;
    expect(cx, 1, [&3.into(), &batch, &length])
}

pub(super) fn gemma_rotary_embedding(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [batch, length, size] = cx.operand_dims(0)?;
    expect(cx, 1, [&batch, ANY, &length, &size])?;
    (0..2).try_for_each(|result| cx.same_shape(1, result))
}

pub(super) fn rms_norm_rotary(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.set_dtype(0, if is_set(cx, "output_fp16")? { DType::F16 } else { DType::BF16 })?;
    let [batch, length, heads, stride] = cx.operand_dims(0)?;
    let width = optional_count_attr(cx, "input_width")?.unwrap_or(stride);
    expect(cx, 1, [&width])?;
    if is_set(cx, "flatten_batch")? {
        cx.set_shape(0, [Dim::ONE, batch * length, &heads * &width])?;
        // The schema does not say whether this result is flattened too.
        return cx.set_shape(1, [ANY, ANY, &heads, &width]);
    }
    cx.set_shape(0, [&batch, &length, &(&heads * &width)])?;
    cx.set_shape(1, [batch, length, heads, width])
}

/// The number of earlier tokens that an n-gram reaches, and of hashes for each token.
fn history_and_hashes(cx: &NodeContext<'_>) -> Result<[Dim; 2], ShapeError> {
    let history = count_attr(cx, "max_ngram_size")? - 1;
    let hashes = &history * count_attr(cx, "n_head_per_ngram")?;
    Ok([history, hashes])
}

pub(super) fn n_gram_hash_mapping(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let ([batch, length], [history, hashes]) = (cx.operand_dims(0)?, history_and_hashes(cx)?);
    expect(cx, 2, [&hashes])?;
    expect(cx, 3, [&batch, &history])?;
    cx.set_shape(0, [&batch, &length, &hashes])?;
    cx.set_shape(1, [batch, history])
}

pub(super) fn varlen_n_gram_hash_mapping(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let ([tokens], [history, hashes]) = (cx.operand_dims(0)?, history_and_hashes(cx)?);
    let batch = sequence_count(cx, 3)?;
    expect(cx, 2, [&hashes])?;
    expect(cx, 4, [&batch, &history])?;
    cx.set_shape(0, [tokens, hashes])?;
    (1..3).try_for_each(|result| cx.set_shape(result, [&batch, &history]))?;
    cx.set_shape(3, [batch, update_capacity(cx)?, history])
}
