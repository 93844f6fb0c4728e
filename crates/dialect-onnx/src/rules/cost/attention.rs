//! The costs of attention. Each operator lays out its queries, keys and cache in its own way.

use ir_core::Dim;
use shape_infer::CostContext;

/// The standard's Attention and FlexAttention.
pub(super) fn attention(cx: &mut CostContext<'_, '_>) -> Option<Dim> {
    let past = if cx.has_operand(4) { cx.dim(4, 2)? } else { &Dim::ZERO };
    cx.attention(cx.elements(0)?, &(past + cx.dim(1, -2)?))
}

/// The `new` keys and those in the cache at operand `past`. A shared buffer is filled as far as operand `filled` says.
fn keys(cx: &mut CostContext<'_, '_>, new: &Dim, past: usize, filled: Option<usize>) -> Option<Dim> {
    if !cx.has_operand(past) {
        return Some(new.clone());
    }
    let (length, filled) = (cx.dim(past, -2)?, filled.filter(|&operand| cx.has_operand(operand)));
    // MultiHeadAttention has no such attribute, and shares its buffer whenever it is told how full that is.
    let is_implied = cx.node().op().decl().find_attr("past_present_share_buffer").is_none() && filled.is_some();
    if !is_implied && !cx.is_set("past_present_share_buffer") {
        return Some(length + new);
    }
    filled.and_then(|operand| cx.scalar(operand)).map(|filled| filled + new).or_else(|| {
        cx.mark_upper_bound();
        Some(length.clone())
    })
}

/// Attention that first projects its input to queries, keys and values.
pub(super) fn self_attention(cx: &mut CostContext<'_, '_>, past: usize, filled: Option<usize>) -> Option<Dim> {
    let ([batch, length, _], [.., value_width]) = (cx.dims(0)?, cx.result_dims(0)?) else { return None };
    let (columns, keys) = (cx.dim(1, 1)?, keys(cx, length, past, filled)?);
    let query_width = (columns - value_width) / 2;
    Some(cx.elements(0)? * columns + cx.attention(batch * length * query_width, &keys)?)
}

pub(super) fn multi_head_attention(cx: &mut CostContext<'_, '_>, past: usize) -> Option<Dim> {
    let (queries, new) = match cx.has_operand(1) {
        // The query holds the keys and the values too.
        false => (cx.result_elements(0)?, cx.dim(0, 1)?),
        true => (cx.elements(0)?, cx.dim(1, if cx.dims(1)?.len() == 4 { 2 } else { 1 })?),
    };
    let keys = keys(cx, new, past, Some(past + 2))?;
    cx.attention(queries, &keys)
}

pub(super) fn group_query_attention(cx: &mut CostContext<'_, '_>) -> Option<Dim> {
    let keys = cx.scalar(6).or_else(|| {
        // The cache that comes back has room for every key.
        cx.mark_upper_bound();
        cx.result_dims(1)?.get(2).cloned()
    })?;
    cx.attention(cx.result_elements(0)?, &keys)
}

/// Each token adds an outer product to the state, and the query reads that. A delta rule first reads it with the key.
pub(super) fn linear_attention(cx: &mut CostContext<'_, '_>) -> Option<Dim> {
    let key_size = cx.dim(0, -1)? / cx.attr::<Dim>("q_num_heads")?;
    let passes = if cx.attr::<&str>("update_rule")?.ends_with("delta") { 2 } else { 1 };
    Some((passes * cx.elements(2)? + cx.result_elements(0)?) * key_size)
}
