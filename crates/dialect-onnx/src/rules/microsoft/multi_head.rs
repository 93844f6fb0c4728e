//! Attention over queries, keys and values that are already projected, each with the same number of heads.

use ir_core::Dim;
use shape_infer::{About, NodeContext, ShapeError};

use super::attention::Scores;
use super::operands::{ANY, count_attr, expect, expect_one_of, has_pair, is_set, sequence_count, wrong_rank};

/// The sizes of the query, the key and the value, however operands 0 to 2 pack them.
struct Projections {
    /// Its `keys` are only the new ones.
    scores: Scores,
    key_size: Dim,
    value_size: Dim,
}

impl Projections {
    fn new(cx: &mut NodeContext<'_>) -> Result<Self, ShapeError> {
        let heads = count_attr(cx, "num_heads")?;
        let per_head = |cx: &mut NodeContext<'_>, width: &Dim| {
            cx.div_exact(width, &heads).about("the hidden size and the number of heads")
        };
        // Only a query that comes alone can have another rank than 3.
        let query = if cx.has_operand(1) { cx.operand_of_rank(0, 3)? } else { cx.dims(0)? };
        let (batch, queries, key_size) = match &*query {
            [batch, queries, width] if cx.has_operand(1) => (batch, queries, per_head(cx, width)?),
            [batch, queries, all_three] => (batch, queries, per_head(cx, &(all_three / 3))?),
            [batch, queries, _, _, size] => {
                expect(cx, 0, [ANY, ANY, &heads, &3.into(), ANY])?;
                (batch, queries, size.clone())
            }
            _ => return Err(wrong_rank(cx, 0, "3 or 5")),
        };
        let (keys, value_size) = match cx.shape(1)?.dims() {
            _ if !cx.has_operand(1) => (queries.clone(), key_size.clone()),
            None => (Dim::unknown(), Dim::unknown()),
            Some([_, keys, _]) => {
                has_pair(cx, 1, 2)?;
                expect(cx, 1, [batch, keys, &query[2]])?;
                expect(cx, 2, [batch, keys, ANY])?;
                let [_, _, width] = cx.operand_dims(2)?;
                (keys.clone(), per_head(cx, &width)?)
            }
            Some([_, _, keys, _]) => {
                has_pair(cx, 1, 2)?;
                expect(cx, 1, [batch, &heads, keys, &key_size])?;
                expect(cx, 2, [batch, &heads, keys, &key_size])?;
                (keys.clone(), key_size.clone())
            }
            Some([_, keys, _, _, _]) => {
                expect(cx, 1, [batch, keys, &heads, &2.into(), &key_size])?;
                (keys.clone(), key_size.clone())
            }
            Some(_) => return Err(wrong_rank(cx, 1, "from 3 to 5")),
        };
        let scores = Scores { batch: batch.clone(), heads, queries: queries.clone(), keys };
        Ok(Self { scores, key_size, value_size })
    }

    /// Checks the projections' bias and the caches that start at `past`, states the results, and gives the scores.
    fn attend(self, cx: &mut NodeContext<'_>, bias: usize, past: usize, is_shared: bool) -> Result<Scores, ShapeError> {
        let Self { scores: Scores { batch, heads, queries, keys }, key_size, value_size } = self;
        expect(cx, bias, [&(&heads * (2 * &key_size + &value_size))])?;
        cx.set_shape(0, [&batch, &queries, &(&heads * &value_size)])?;

        let [keys, present] = if has_pair(cx, past, past + 1)? {
            expect(cx, past, [&batch, &heads, ANY, &key_size])?;
            let [_, _, length, _] = cx.operand_dims(past)?;
            // onnxruntime wants the keys' head size here, even if the new values have another.
            expect(cx, past + 1, [&batch, &heads, &length, &key_size])?;
            if is_shared { [Dim::unknown(), length] } else { [&length + &keys, length + keys] }
        } else {
            [keys.clone(), keys]
        };
        cx.set_shape(1, [&batch, &heads, &present, &key_size])?;
        cx.set_shape(2, [&batch, &heads, &present, &value_size])?;
        let scores = Scores { batch, heads, queries, keys };
        cx.set_shape(3, scores.dims()).map(|()| scores)
    }
}

pub(super) fn multi_head_attention(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let is_shared = cx.has_operand(8);
    let scores = Projections::new(cx)?.attend(cx, 3, 6, is_shared)?;
    let Scores { batch, queries, keys, .. } = &scores;
    match cx.shape(4)?.dims() {
        None => {}
        Some([length]) => expect_one_of(cx, 4, length, &[batch, &(3 * batch + 2)])?,
        Some([_, _]) => expect(cx, 4, [batch, keys])?,
        Some([_, _, _]) => expect(cx, 4, [batch, queries, keys])?,
        Some(_) => return Err(wrong_rank(cx, 4, "from 1 to 3")),
    }
    scores.check_bias(cx, 5)
}

pub(super) fn decoder_masked_multi_head_attention(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    expect(cx, 0, [ANY, &Dim::ONE, ANY])?;
    let is_shared = is_set(cx, "past_present_share_buffer")?;
    Projections::new(cx)?.attend(cx, 10, 5, is_shared).map(drop)
}

pub(super) fn packed_multi_head_attention(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let batch = sequence_count(cx, 5)?;
    expect(cx, 4, [&batch, ANY])?;
    if !has_pair(cx, 1, 2)? {
        let [tokens, heads, _, head_size] = cx.operand_dims(0)?;
        return cx.set_shape(0, [tokens, heads * head_size]);
    }
    let [tokens, width] = cx.operand_dims(0)?;
    expect(cx, 1, [&tokens, &width])?;
    expect(cx, 2, [&tokens, ANY])?;
    cx.same_shape(2, 0)
}
