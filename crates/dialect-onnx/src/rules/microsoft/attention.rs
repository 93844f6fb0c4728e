//! Attention that projects its own queries, keys and values, and the masks and biases of all attention.

use ir_core::Dim;
use shape_infer::{About, NodeContext, ShapeError};

use super::operands::{ANY, count_attr, expect, expect_one_of, is_set, sequence_count, wrong_rank};
use super::quantized::{per_channel, per_tensor};
use crate::rules::attributes::list_attr;
use crate::rules::nn::windows::per_axis;
use crate::rules::operands::scalar;

/// The sizes of the matrix that holds a score for each query and key.
pub(super) struct Scores {
    pub(super) batch: Dim,
    pub(super) heads: Dim,
    pub(super) queries: Dim,
    /// The cached keys and the new ones.
    pub(super) keys: Dim,
}

impl Scores {
    pub(super) fn dims(&self) -> [&Dim; 4] {
        [&self.batch, &self.heads, &self.queries, &self.keys]
    }

    /// Checks a bias that is added to the scores. Batches and heads may share one.
    pub(super) fn check_bias(&self, cx: &mut NodeContext<'_>, operand: usize) -> Result<(), ShapeError> {
        expect(cx, operand, [ANY, ANY, &self.queries, &self.keys])?;
        let [batch, heads, _, _] = cx.operand_dims(operand)?;
        expect_one_of(cx, operand, &batch, &[&self.batch, &Dim::ONE])?;
        expect_one_of(cx, operand, &heads, &[&self.heads, &Dim::ONE])
    }

    /// Checks a mask, which lists lengths, or marks keys, or marks pairs of a query and a key.
    fn check_mask(&self, cx: &mut NodeContext<'_>, operand: usize) -> Result<(), ShapeError> {
        let Self { batch, queries, keys, .. } = self;
        match cx.shape(operand)?.dims() {
            None => Ok(()),
            Some([length]) => expect_one_of(cx, operand, length, &[batch, &(2 * batch), &(3 * batch + 2)]),
            // A mask of one column is ignored, and may be shared by the batch.
            Some([rows, columns]) => {
                expect_one_of(cx, operand, columns, &[keys, &Dim::ONE])?;
                match cx.provably_equal(columns, &Dim::ONE) {
                    Some(false) => expect(cx, operand, [batch, ANY]),
                    _ => expect_one_of(cx, operand, rows, &[batch, &Dim::ONE]),
                }
            }
            Some([_, _, _]) => expect(cx, operand, [batch, queries, keys]),
            Some([_, _, side, _]) => {
                expect(cx, operand, [batch, &Dim::ONE, side, side])?;
                cx.require_at_least(side, keys).about("the side of the mask and the number of keys")
            }
            Some(_) => Err(wrong_rank(cx, operand, "from 1 to 4")),
        }
    }
}

/// Checks the weights and the bias at operands 1 and 2, and gives the width of the values that they make.
fn project(cx: &mut NodeContext<'_>, features: &Dim) -> Result<Dim, ShapeError> {
    expect(cx, 1, [features, ANY])?;
    let [_, all] = cx.operand_dims(1)?;
    expect(cx, 2, [&all])?;
    if list_attr(cx, "qkv_hidden_sizes")?.is_empty() {
        return cx.div_exact(&all, &3.into()).about("the columns of the weights");
    }
    let widths = per_axis(cx, "qkv_hidden_sizes", 3, 0)?;
    let [query, key, value] = [0, 1, 2].map(|at| Dim::from(widths[at]));
    cx.require_equal(&query, &key).about("the widths of the queries and the keys")?;
    cx.require_equal(&all, &(query + key + &value)).about("the columns of the weights and `qkv_hidden_sizes`")?;
    Ok(value)
}

/// Self-attention with its mask and its cache at these operands. The cache stacks the keys on the values.
fn self_attention(cx: &mut NodeContext<'_>, mask: usize, cache: usize) -> Result<Scores, ShapeError> {
    let [batch, queries, features] = cx.operand_dims(0)?;
    let (heads, width) = (count_attr(cx, "num_heads")?, project(cx, &features)?);
    let head_size = cx.div_exact(&width, &heads).about("the hidden size and the number of heads")?;
    cx.set_shape(0, [&batch, &queries, &width])?;

    let two = Dim::from(2);
    expect(cx, cache, [&two, &batch, &heads, ANY, &head_size])?;
    let past = if cx.has_operand(cache) { cx.operand_dims::<5>(cache)?[3].clone() } else { Dim::ZERO };
    // A shared buffer is only partly filled. It comes back with the same size.
    let is_shared = cx.has_operand(cache) && is_set(cx, "past_present_share_buffer")?;
    let [keys, present] = if is_shared { [Dim::unknown(), past] } else { [&past + &queries, past + &queries] };
    cx.set_shape(1, [&two, &batch, &heads, &present, &head_size])?;
    let scores = Scores { batch, heads, queries, keys };
    scores.check_mask(cx, mask).map(|()| scores)
}

pub(super) fn attention(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    self_attention(cx, 3, 4)?.check_bias(cx, 5)
}

pub(super) fn q_attention(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    self_attention(cx, 5, 8)?;
    per_tensor(cx, [3, 6])?;
    let [_, columns] = cx.operand_dims(1)?;
    per_channel(cx, [4, 7], &columns)
}

pub(super) fn decoder_masked_self_attention(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [batch, queries, features] = cx.operand_dims(0)?;
    let width = project(cx, &features)?;
    cx.set_shape(0, [batch, queries, width])?;
    // The only kernel insists on a shared buffer.
    cx.same_shape(4, 1)
}

pub(super) fn packed_attention(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [tokens, features] = cx.operand_dims(0)?;
    let (width, batch) = (project(cx, &features)?, sequence_count(cx, 4)?);
    expect(cx, 3, [&batch, ANY])?;
    cx.set_shape(0, [tokens, width])
}

pub(super) fn q_ordered_attention(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [batch, queries, features] = cx.operand_dims(0)?;
    (5..8).try_for_each(|weights| expect(cx, weights, [&features, ANY]))?;
    let [_, width] = cx.operand_dims(7)?;
    cx.set_shape(0, [batch, queries, width])
}

/// LongformerAttention and QOrderedLongformerAttention.
pub(super) fn longformer_attention(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [batch, length, width] = cx.operand_dims(0)?;
    cx.div_exact(&length, &(2 * count_attr(cx, "window")?)).about("the length and twice the window")?;
    cx.set_shape(0, [batch, length, width])
}

pub(super) fn decoder_attention(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let ([queries, batch, width], heads) = (cx.operand_dims(0)?, count_attr(cx, "num_heads")?);
    let head_size = cx.div_exact(&width, &heads).about("the hidden size and the number of heads")?;
    expect(cx, 1, [ANY, &batch, &width])?;
    expect(cx, 2, [&width, &width])?;
    expect(cx, 3, [&width, &(2 * &width)])?;
    expect(cx, 4, [&(3 * &width)])?;
    cx.set_shape(0, [&queries, &batch, &width])?;
    // Switches that are data decide how the caches grow.
    let keys = cx.fresh_size(1, 2);
    (1..3).try_for_each(|cache| cx.set_shape(cache, [&batch, &heads, &keys, &head_size]))
}

pub(super) fn relative_position_bias(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [_, heads] = cx.operand_dims(0)?;
    let (queries, keys) = (scalar(cx, 1)?, scalar(cx, 2)?);
    cx.set_shape(0, [Dim::ONE, heads, queries, keys])
}

pub(super) fn gated_relative_position_bias(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [batch, length] = if cx.has_operand(6) {
        cx.operand_dims(6)?
    } else {
        let [batch, length, _] = cx.operand_dims(0)?;
        [batch, length]
    };
    cx.set_shape(0, [&batch, &count_attr(cx, "num_heads")?, &length, &length])
}

pub(super) fn remove_padding(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [batch, length, width] = cx.operand_dims(0)?;
    expect(cx, 1, [&batch])?;
    cx.set_shape(0, [ANY, &width])?;
    cx.set_shape(1, [&batch, &length])?;
    cx.set_shape(2, [batch + 1])?;
    cx.set_shape(3, [1])
}

pub(super) fn restore_padding(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let ([_, width], [batch, length]) = (cx.operand_dims(0)?, cx.operand_dims(1)?);
    cx.set_shape(0, [batch, length, width])
}
