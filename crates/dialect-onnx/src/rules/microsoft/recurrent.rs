//! Layers that carry a state from token to token: linear attention, causal convolutions and LSTMs.

use ir_core::Dim;
use shape_infer::{About, NodeContext, ShapeError};

use super::operands::{
    ANY, count_attr, expect, expect_count, expect_like, has_pair, is_set, optional_count_attr, rows_and_width,
    sequence_count, update_capacity, with_width, wrong_rank,
};
use crate::rules::operands::dims_of_rank_at_least;

/// The shape of a state, with a leading axis if the node keeps the states after its last few tokens.
fn windowed(cx: &NodeContext<'_>, state: impl IntoIterator<Item = Dim>) -> Result<Vec<Dim>, ShapeError> {
    Ok(optional_count_attr(cx, "state_window")?.into_iter().chain(state).collect())
}

pub(super) fn linear_attention(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    if !cx.has_operand(3) {
        cx.set_dtype(1, cx.dtype(0))?;
    }
    let ([batch, steps, query_width], [_, _, value_width]) = (cx.operand_dims(0)?, cx.operand_dims(2)?);
    let (query_heads, shared_heads) = (count_attr(cx, "q_num_heads")?, count_attr(cx, "kv_num_heads")?);
    let key_size = cx.div_exact(&query_width, &query_heads).about("the width of `query` and its heads")?;
    let value_size = cx.div_exact(&value_width, &shared_heads).about("the width of `value` and its heads")?;
    [1, 2, 4, 5].into_iter().try_for_each(|operand| expect(cx, operand, [&batch, &steps, ANY]))?;
    cx.set_shape(0, [&batch, &steps, &(query_heads.max(&shared_heads) * &value_size)])?;
    let state = windowed(cx, [batch, shared_heads, key_size, value_size])?;
    expect(cx, 3, &state)?;
    cx.set_shape(1, state)
}

pub(super) fn linear_attention_gate(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    (0..2).try_for_each(|result| cx.same_shape(0, result))?;
    if cx.result_count() > 1 {
        expect_like(cx, 3, 0)?;
    }
    let (_, heads) = rows_and_width(cx, 0)?;
    (1..3).try_for_each(|parameter| expect_count(cx, parameter, &heads))
}

pub(super) fn gated_delta_net(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (tokens, [heads, value_size, key_size]) = if has_pair(cx, 1, 2)? {
        expect_like(cx, 1, 0)?;
        let (_, key_size) = rows_and_width(cx, 0)?;
        match &*cx.dims(2)? {
            [tokens @ .., heads, size] if matches!(tokens.len(), 1 | 2) => {
                (tokens.to_vec(), [heads.clone(), size.clone(), key_size])
            }
            _ => return Err(wrong_rank(cx, 2, "3 or 4")),
        }
    } else {
        let [_, heads, value_size, key_size] = cx.operand_dims(6)?;
        (rows_and_width(cx, 0)?.0, [heads, value_size, key_size])
    };
    let batch = match &*tokens {
        _ if cx.has_operand(3) => sequence_count(cx, 3)?,
        [batch, _] => batch.clone(),
        _ => cx.operand_dims::<4>(6)?[0].clone(),
    };
    if cx.has_operand(1) {
        expect(cx, 0, tokens.iter().chain([ANY, ANY]))?;
    }
    expect(cx, 5, tokens.iter().chain([&heads]))?;
    let state = [&batch, &heads, &value_size, &key_size];
    expect(cx, 6, state)?;
    cx.set_shape(0, with_width(&with_width(&tokens, &heads), &value_size))?;
    cx.set_shape(1, state)?;

    let decays = match cx.operand(4).dims() {
        Some(decay) if decay.len() == tokens.len() + 2 => &heads * &key_size,
        None if cx.has_operand(4) => Dim::unknown(),
        _ => heads.clone(),
    };
    let values = heads * value_size;
    let keys = match cx.operand(0).dims() {
        Some([.., key_heads, _]) if cx.has_operand(1) => key_heads * key_size,
        Some([.., packed]) => (packed - &values) / 2,
        _ => Dim::unknown(),
    };
    let capacity = update_capacity(cx)?;
    cx.set_shape(2, [batch, if capacity == 0 { capacity } else { capacity * (decays + keys + values) }])
}

pub(super) fn mamba2_verify(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let ([rows, _], [_, channels, _]) = (cx.operand_dims(0)?, cx.operand_dims(1)?);
    let inner = count_attr(cx, "heads")? * count_attr(cx, "head_dim")?;
    [0, 4].into_iter().try_for_each(|result| cx.set_shape(result, [&rows, &inner]))?;
    (1..3).try_for_each(|state| cx.same_shape(state, state))?;
    cx.set_shape(3, [rows, channels])
}

/// The channels of a depthwise causal convolution, and the number of earlier steps that it reads.
fn channels_and_history(cx: &mut NodeContext<'_>) -> Result<[Dim; 2], ShapeError> {
    let filter = dims_of_rank_at_least(cx, 1, 3)?;
    cx.require_equal(&filter[1], &Dim::ONE).about("axis 1 of a depthwise filter")?;
    Ok([filter[0].clone(), (&filter[filter.len() - 1] - 1) * count_attr(cx, "dilation")?])
}

pub(super) fn causal_conv_with_state(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let mut dims = dims_of_rank_at_least(cx, 0, 3)?.to_vec();
    let [channels, history] = channels_and_history(cx)?;
    let history = optional_count_attr(cx, "state_length")?.unwrap_or(history);
    let is_channels_last = is_set(cx, "channels_last")?;
    let rank = match cx.attr::<i64>("ndim")? {
        axes @ 1..=3 => axes as usize + 2,
        axes => return Err(ShapeError::invalid(format!("attribute `ndim` is {axes}, but must be 1, 2 or 3"))),
    };
    cx.operand_of_rank(1, rank)?;
    if !is_channels_last {
        cx.operand_of_rank(0, rank)?;
    }
    if let Some(selected) = optional_count_attr(cx, "input_channels")? {
        dims[2] = selected;
    }
    let given = if is_channels_last { dims[2..].iter().product() } else { dims[1].clone() };
    cx.require_equal(&given, &channels).about("the channels of the input and of the filter")?;
    expect(cx, 2, [&channels])?;

    let batch = dims[0].clone();
    let state = match cx.attr::<i64>("state_channels_last")? {
        0 if is_channels_last => vec![batch.clone(), channels.clone(), history],
        1 if !is_channels_last => vec![batch.clone(), history, channels.clone()],
        _ if is_channels_last => [&batch, &history].into_iter().chain(&dims[2..]).cloned().collect(),
        _ => with_width(&dims[..dims.len() - 1], &history),
    };
    let state = windowed(cx, state)?;
    expect(cx, 3, &state)?;
    cx.set_shape(0, dims)?;
    cx.set_shape(1, state)?;
    cx.set_shape(2, [batch, update_capacity(cx)?, channels])
}

pub(super) fn varlen_causal_conv_with_state(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let ([channels, history], batch) = (channels_and_history(cx)?, sequence_count(cx, 2)?);
    expect(cx, 0, [ANY, &channels])?;
    expect(cx, 3, [&channels])?;
    expect(cx, 4, [&batch, &channels, &history])?;
    cx.same_shape(0, 0)?;
    cx.same_shape(4, 1)?;
    cx.set_shape(2, [batch, update_capacity(cx)?, channels])
}

/// Checks the operands that every LSTM has, and states its results. Gives the directions and the hidden size.
fn lstm(cx: &mut NodeContext<'_>) -> Result<[Dim; 2], ShapeError> {
    let directions =
        Dim::constant(cx.choice_attr("direction", &[("forward", 1), ("reverse", 1), ("bidirectional", 2)])?);
    let ([steps, batch, _], hidden) = (cx.operand_dims(0)?, count_attr(cx, "hidden_size")?);
    let state = [&directions, &batch, &hidden];
    expect(cx, 3, [&directions, &(8 * &hidden)])?;
    expect(cx, 4, [&batch])?;
    (5..7).try_for_each(|initial| expect(cx, initial, state))?;
    expect(cx, 7, [&directions, &(3 * &hidden)])?;
    cx.set_shape(0, [&steps, &directions, &batch, &hidden])?;
    (1..3).try_for_each(|result| cx.set_shape(result, state))?;
    Ok([directions, hidden])
}

pub(super) fn dynamic_quantize_lstm(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let ([directions, hidden], [_, _, features]) = (lstm(cx)?, cx.operand_dims(0)?);
    // The weights are those of LSTM, transposed.
    expect(cx, 1, [&directions, &features, &(4 * &hidden)])?;
    expect(cx, 2, [&directions, &hidden, &(4 * &hidden)])
}

pub(super) fn attn_lstm(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [directions, hidden] = lstm(cx)?;
    let [_, batch, _] = cx.operand_dims(0)?;
    expect(cx, 11, [&batch, ANY, ANY])?;
    expect(cx, 12, [&batch])?;
    expect(cx, 1, [&directions, &(4 * &hidden), ANY])?;
    expect(cx, 2, [&directions, &(4 * &hidden), &hidden])
}
