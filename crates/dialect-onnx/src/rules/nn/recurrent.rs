//! Recurrent layers, which differ only in their number of gates.

use ir_core::Dim;
use shape_infer::{NodeContext, ShapeError};

use crate::rules::operands::expect;

pub(super) fn rnn(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    recurrent(cx, 1)
}

pub(super) fn gru(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    recurrent(cx, 3)
}

pub(super) fn lstm(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    recurrent(cx, 4)
}

fn recurrent(cx: &mut NodeContext<'_>, gates: i64) -> Result<(), ShapeError> {
    let directions =
        Dim::constant(cx.choice_attr("direction", &[("forward", 1), ("reverse", 1), ("bidirectional", 2)])?);
    let is_batch_first = cx.attr::<Option<bool>>("layout")? == Some(true);
    let [first, second, features] = cx.operand_dims(0)?;
    let (steps, batch) = if is_batch_first { (second, first) } else { (first, second) };
    let hidden = match cx.attr::<Option<i64>>("hidden_size")? {
        Some(_) => Dim::from(cx.positive_attr("hidden_size")?),
        None => cx.operand_dims::<3>(2)?[2].clone(),
    };

    expect(cx, 1, "the input weights", &[directions.clone(), gates * &hidden, features])?;
    expect(cx, 2, "the recurrence weights", &[directions.clone(), gates * &hidden, hidden.clone()])?;
    expect(cx, 3, "the bias", &[directions.clone(), 2 * gates * &hidden])?;
    expect(cx, 4, "the sequence lengths", std::slice::from_ref(&batch))?;
    expect(cx, 7, "the peephole weights", &[directions.clone(), 3 * &hidden])?;

    let (all, state) = match is_batch_first {
        true => ([&batch, &steps, &directions, &hidden], [&batch, &directions, &hidden]),
        false => ([&steps, &directions, &batch, &hidden], [&directions, &batch, &hidden]),
    };
    expect(cx, 5, "the initial hidden state", &state.map(Dim::clone))?;
    expect(cx, 6, "the initial cell state", &state.map(Dim::clone))?;
    cx.set_shape(0, all)?;
    (1..cx.result_count()).try_for_each(|result| cx.set_shape(result, state))
}
