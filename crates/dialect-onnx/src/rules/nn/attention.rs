//! Attention, and rotary position embedding.

use ir_core::{Constraint, Dim, Type};
use shape_infer::common::broadcast_to;
use shape_infer::{About, Fact, NodeContext, Runs, ShapeError};

use crate::rules::attributes::dtype_attr;
use crate::rules::operands::expect;

/// An operand as `[batch, heads, length, head size]`. One of rank 3 packs the heads that an attribute counts.
fn heads_of(cx: &mut NodeContext<'_>, operand: usize, count: &str) -> Result<[Dim; 4], ShapeError> {
    match &*cx.dims(operand)? {
        [batch, length, packed] => {
            let heads = Dim::from(cx.positive_attr(count)?);
            let size = cx.div_exact(packed, &heads).about("the hidden size and the number of heads")?;
            Ok([batch.clone(), heads, length.clone(), size])
        }
        _ => cx.operand_dims(operand),
    }
}

/// The sizes that queries, keys and values agree on.
struct Heads {
    batch: Dim,
    query_heads: Dim,
    shared_heads: Dim,
    queries: Dim,
    keys: Dim,
    key_size: Dim,
    value_size: Dim,
}

impl Heads {
    fn new(cx: &mut NodeContext<'_>, [query, key, value]: [[Dim; 4]; 3]) -> Result<Self, ShapeError> {
        let [batch, query_heads, queries, query_size] = query;
        let [key_batch, key_heads, keys, key_size] = key;
        let [value_batch, value_heads, values, value_size] = value;
        cx.require_equal(&batch, &key_batch).about("the batch sizes of the queries and the keys")?;
        cx.require_equal(&batch, &value_batch).about("the batch sizes of the queries and the values")?;
        let key_size = cx.require_equal(&query_size, &key_size).about("the head sizes of the queries and the keys")?;
        let keys = cx.require_equal(&keys, &values).about("the lengths of the keys and the values")?;
        let shared_heads = cx.require_equal(&key_heads, &value_heads).about("the heads of the keys and the values")?;
        cx.div_exact(&query_heads, &shared_heads).about("the heads of the queries and the keys")?;
        Ok(Self { batch, query_heads, shared_heads, queries, keys, key_size, value_size })
    }

    /// The sizes of a tensor with a row of this length for each query.
    fn for_each_query(&self, length: &Dim) -> [Dim; 4] {
        [&self.batch, &self.query_heads, &self.queries, length].map(Dim::clone)
    }

    fn cache(&self, length: &Dim, size: &Dim) -> [Dim; 4] {
        [&self.batch, &self.shared_heads, length, size].map(Dim::clone)
    }
}

pub(super) fn attention(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    if cx.has_operand(4) != cx.has_operand(5) {
        return Err(ShapeError::invalid("`past_key` and `past_value` must be given together"));
    }
    let rank = (0..3).find_map(|operand| cx.operand(operand).dims()).ok_or(ShapeError::NotYetKnown)?.len();
    (0..3).try_for_each(|operand| cx.operand_of_rank(operand, rank).map(drop))?;
    let operands =
        [heads_of(cx, 0, "q_num_heads")?, heads_of(cx, 1, "kv_num_heads")?, heads_of(cx, 2, "kv_num_heads")?];
    let heads = Heads::new(cx, operands)?;

    let past = if cx.has_operand(4) { cx.operand_dims::<4>(4)?[2].clone() } else { Dim::ZERO };
    expect(cx, 4, "the past keys", &heads.cache(&past, &heads.key_size))?;
    expect(cx, 5, "the past values", &heads.cache(&past, &heads.value_size))?;
    expect(cx, 6, "the unpadded lengths", std::slice::from_ref(&heads.batch))?;
    let total = past + &heads.keys;
    let scores = heads.for_each_query(&total);
    // A mask's last axis may be short, and is then padded.
    if let Some([leading @ .., _]) = cx.shape(3)?.dims() {
        broadcast_to(cx, leading, &scores[..3]).about("the mask")?;
    }

    match rank {
        3 => cx.set_shape(0, [&heads.batch, &heads.queries, &(&heads.query_heads * &heads.value_size)])?,
        _ => cx.set_shape(0, heads.for_each_query(&heads.value_size))?,
    }
    cx.set_shape(1, heads.cache(&total, &heads.key_size))?;
    cx.set_shape(2, heads.cache(&total, &heads.value_size))?;
    cx.set_shape(3, scores)
}

pub(super) fn flex_attention(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let operands = [cx.operand_dims(0)?, cx.operand_dims(1)?, cx.operand_dims(2)?];
    let heads = Heads::new(cx, operands)?;
    let scores = Type::tensor(dtype_attr(cx, "softmax_precision")?, heads.for_each_query(&heads.keys));
    for modifier in 0..cx.node().regions().len() {
        let results = cx.infer_region(modifier, Runs::Always, &[Fact::new(scores.clone(), None)])?;
        for modified in results.unwrap_or_default() {
            cx.unify(&scores, &modified.ty).about("the modified scores")?;
        }
    }
    cx.set_shape(0, heads.for_each_query(&heads.value_size))
}

pub(super) fn linear_attention(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let rules =
        [("linear", [false, false]), ("gated", [true, false]), ("delta", [false, true]), ("gated_delta", [true, true])];
    for (is_needed, (operand, name)) in
        cx.choice_attr("update_rule", &rules)?.into_iter().zip([(4, "decay"), (5, "beta")])
    {
        if is_needed && !cx.has_operand(operand) {
            return Err(ShapeError::invalid(format!("the update rule needs the operand `{name}`")));
        }
    }
    if !cx.has_operand(3) {
        (1..cx.result_count()).try_for_each(|state| cx.set_dtype(state, cx.dtype(0)))?;
    }
    (0..3).try_for_each(|operand| cx.operand_of_rank(operand, 3).map(drop))?;
    let has_value_heads = cx.attr::<Option<bool>>("v_num_heads")? == Some(true);
    let [batch, query_heads, steps, key_size] = heads_of(cx, 0, "q_num_heads")?;
    let [_, value_heads, _, value_size] =
        heads_of(cx, 2, if has_value_heads { "v_num_heads" } else { "kv_num_heads" })?;
    let key_heads = Dim::from(cx.positive_attr("kv_num_heads")?);
    let result_heads = if has_value_heads { &value_heads } else { &query_heads };
    cx.div_exact(result_heads, &key_heads).about("the heads of the result and the keys")?;

    let packed = |size: Dim| [batch.clone(), steps.clone(), size];
    let state = [&batch, &value_heads, &key_size, &value_size].map(Dim::clone);
    expect(cx, 1, "the keys", &packed(key_heads * &key_size))?;
    expect(cx, 2, "the values", &packed(Dim::unknown()))?;
    expect(cx, 3, "the past state", &state)?;
    for (operand, subject, other) in [(4, "the decay", &value_heads * &key_size), (5, "beta", Dim::ONE)] {
        expect(cx, operand, subject, &packed(Dim::unknown()))?;
        let [.., size] = cx.operand_dims::<3>(operand)?;
        cx.require(Constraint::equal(&size, &value_heads).or(Constraint::equal(&size, other))).about(subject)?;
    }
    cx.set_shape(0, packed(result_heads * &value_size))?;
    cx.set_shape(1, state)?;
    cx.set_shape(2, [batch, steps, value_heads, key_size, value_size])
}

pub(super) fn rotary_embedding(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(0, 0)?;
    let [batch, _, length, head_size] = heads_of(cx, 0, "num_heads")?;
    let rotated = match cx.attr::<i64>("rotary_embedding_dim")? {
        0 => head_size.clone(),
        rotated => rotated.into(),
    };
    cx.require_at_most(&rotated, head_size).about("`rotary_embedding_dim` and the head size")?;
    let cache = if cx.has_operand(3) {
        expect(cx, 3, "the position ids", &[batch, length])?;
        vec![cx.operand_dims::<2>(1)?[0].clone(), rotated / 2]
    } else {
        vec![batch, length, rotated / 2]
    };
    expect(cx, 1, "the cosine cache", &cache)?;
    expect(cx, 2, "the sine cache", &cache)
}
