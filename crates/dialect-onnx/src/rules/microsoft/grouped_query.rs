//! Attention in which groups of query heads share their keys and values, over plain, sparse and paged caches.

use ir_core::{Constraint, DType, Dim};
use shape_infer::{About, NodeContext, ShapeError};

use super::attention::Scores;
use super::operands::{
    ANY, count_attr, expect, expect_count, expect_like, expect_one_of, has_pair, is_set, optional_count_attr,
    sequence_count, update_capacity,
};
use crate::rules::attributes::is_one;
use crate::rules::operands::scalar;

struct Heads {
    query: Dim,
    shared: Dim,
    size: Dim,
}

impl Heads {
    /// Reads the heads off the `width` of the query, which also holds the keys and values if there is no operand 1.
    fn new(cx: &mut NodeContext<'_>, width: &Dim) -> Result<Self, ShapeError> {
        let (query, shared) = (count_attr(cx, "num_heads")?, count_attr(cx, "kv_num_heads")?);
        cx.div_exact(&query, &shared).about("`num_heads` and `kv_num_heads`")?;
        let packed = if cx.has_operand(1) { query.clone() } else { &query + 2 * &shared };
        let size = cx.div_exact(width, &packed).about("the width of `query` and the number of heads in it")?;
        Ok(Self { query, shared, size })
    }

    /// Checks operands 0 to 2 of rank 3, and states the first result. Gives the batch and the number of queries too.
    fn of_batch(cx: &mut NodeContext<'_>) -> Result<(Self, Dim, Dim), ShapeError> {
        let [batch, queries, width] = cx.operand_dims(0)?;
        let heads = Self::new(cx, &width)?;
        has_pair(cx, 1, 2)?;
        expect(cx, 1, [&batch, ANY, &(&heads.shared * &heads.size)])?;
        expect_like(cx, 2, 1)?;
        cx.set_shape(0, [&batch, &queries, &(&heads.query * &heads.size)])?;
        Ok((heads, batch, queries))
    }
}

pub(super) fn group_query_attention(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let has_past = has_pair(cx, 3, 4)?;
    if !has_past && cx.attr::<&str>("k_quant_type")? == "NONE" {
        (1..3).try_for_each(|cache| cx.set_dtype(cache, cx.dtype(0)))?;
    }
    let (heads, batch, queries) = Heads::of_batch(cx)?;
    let is_packed = cx.attr::<Option<i64>>("kv_cache_bit_width")? == Some(4);
    let cached_size = if is_packed { heads.size.div_ceil(2) } else { heads.size.clone() };
    expect(cx, 3, [&batch, &heads.shared, ANY, &cached_size])?;
    expect_like(cx, 4, 3)?;
    expect_count(cx, 5, &batch)?;
    expect(cx, 11, [&heads.query])?;

    let total = scalar(cx, 6).about("`total_sequence_length`")?;
    let is_windowed = is_one(cx, "sliding_window_cache")?;
    // With `query_seqlens`, the total is only an upper bound.
    if !cx.has_operand(16) {
        let is_first_or_single = Constraint::at_most(&queries, 1).or(Constraint::equal(&queries, &total));
        cx.require_or(is_first_or_single.or(Constraint::equal(&batch, 1)), || {
            ShapeError::invalid("several tokens can be appended to a cache only in a batch of 1")
        })?;
    }
    if has_pair(cx, 7, 8)? {
        let [positions, pairs] = cx.operand_dims(7)?;
        expect_like(cx, 8, 7)?;
        cx.require_at_most(&(2 * pairs), &heads.size).about("the rotated features and the head size")?;
        if !is_windowed && !cx.has_operand(16) {
            cx.require_at_most(&total, positions).about("the total length and the rows of the rotary tables")?;
        }
    } else if is_one(cx, "do_rotary")? {
        return Err(ShapeError::invalid("`do_rotary` needs `cos_cache` and `sin_cache`"));
    }
    // A layer that reads another's cache brings no keys of its own.
    let [_, keys, _] = cx.operand_dims(1)?;
    expect_one_of(cx, 1, &keys, &[&queries, &Dim::ZERO])?;
    // The bias may have more columns than there are keys.
    let scores =
        Scores { batch: batch.clone(), heads: heads.query.clone(), queries: queries.clone(), keys: Dim::unknown() };
    scores.check_bias(cx, 10)?;

    // A cache that has room is filled in place, and one that has none grows to the total.
    let past = if has_past { cx.operand_dims::<4>(3)?[2].clone() } else { Dim::ZERO };
    let present = if is_windowed {
        past
    } else if total.is_unknown() {
        cx.fresh_size(1, 2)
    } else {
        past.max(&total)
    };
    (1..3).try_for_each(|cache| cx.set_shape(cache, [&batch, &heads.shared, &present, &cached_size]))?;
    cx.set_shape(3, [&batch, &heads.query, &queries, &total])
}

pub(super) fn sparse_attention(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (heads, batch, _) = Heads::of_batch(cx)?;
    expect(cx, 3, [&batch, &heads.shared, ANY, &heads.size])?;
    expect_like(cx, 4, 3)?;
    cx.same_shape(3, 1)?;
    cx.same_shape(4, 2)
}

pub(super) fn dynamic_sparse_attention(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.set_dtype(0, if is_set(cx, "output_bf16")? { Some(DType::BF16) } else { cx.dtype(0) })?;
    let (heads, batch, queries) = Heads::of_batch(cx)?;
    expect(cx, 7, [&(&batch * queries), ANY])?;
    let present = cx.fresh_size(1, 2);
    (1..3).try_for_each(|cache| cx.set_shape(cache, [&batch, &heads.shared, &present, &heads.size]))
}

/// PagedAttention and SparsePagedAttention, whose sequences are packed into one axis.
pub(super) fn paged_attention(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(3, 1)?;
    cx.same_shape(4, 2)?;
    let [tokens, width] = cx.operand_dims(0)?;
    let (heads, batch) = (Heads::new(cx, &width)?, sequence_count(cx, 5)?);
    (1..3).try_for_each(|operand| expect(cx, operand, [&tokens, &(&heads.shared * &heads.size)]))?;
    expect(cx, 6, [&batch])?;
    expect(cx, 7, [&batch, ANY])?;
    let value_size = optional_count_attr(cx, "v_head_size")?.unwrap_or(heads.size);
    cx.set_shape(0, [tokens, heads.query * value_size])
}

/// Whether an indexer selects tokens, and not blocks of compressed keys.
fn selects_tokens(cx: &NodeContext<'_>) -> Result<bool, ShapeError> {
    cx.choice_attr("policy_mode", &[("qsa", true), ("csa", false)])
}

/// The most entries that an indexer selects for a query.
fn selection_capacity(cx: &NodeContext<'_>) -> Result<Dim, ShapeError> {
    if selects_tokens(cx)? {
        Ok(count_attr(cx, "token_budget")? + count_attr(cx, "compress_ratio")? - 1)
    } else {
        count_attr(cx, "index_topk")
    }
}

pub(super) fn sparse_attention_indexer(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let ([batch, queries, _], [_, past, head_size]) = (cx.operand_dims(0)?, cx.operand_dims(7)?);
    cx.set_shape(0, [&batch, &queries, &selection_capacity(cx)?])?;
    let present = if cx.has_operand(12) {
        past
    } else if selects_tokens(cx)? {
        past + queries
    } else {
        Dim::unknown()
    };
    cx.set_shape(1, [&batch, &present, &head_size])?;
    cx.set_shape(2, [&2.into(), &batch, ANY, &(2 * head_size)])
}

pub(super) fn packed_sparse_attention_indexer(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    (2..6).try_for_each(|state| cx.same_shape(10 + state, state))?;
    let ([tokens, _], [batch, _, head_size]) = (cx.operand_dims(0)?, cx.operand_dims(12)?);
    let capacity = optional_count_attr(cx, "max_output_entries")?.map_or_else(|| selection_capacity(cx), Ok)?;
    cx.set_shape(0, [&tokens, &capacity])?;
    cx.set_shape(1, [&tokens])?;
    cx.set_shape(6, [&batch, &update_capacity(cx)?, &head_size])?;
    cx.set_shape(7, [tokens])?;
    cx.set_shape(8, [batch])
}

pub(super) fn packed_sparse_attention_indexer_merge(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [queries] = cx.operand_dims(2)?;
    cx.set_shape(0, [&queries, &count_attr(cx, "max_output_entries")?])?;
    (1..3).try_for_each(|result| cx.set_shape(result, [&queries]))
}
