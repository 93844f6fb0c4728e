//! Mixtures of experts, and their routers.

use ir_core::Dim;
use shape_infer::{About, NodeContext, ShapeError};

use super::operands::{ANY, count_attr, expect, expect_count, expect_one_of, is_set, rows_and_width, with_width};

/// Checks the router's scores, and that `weights` have a matrix for each expert. Gives the experts and the width.
fn mixture(cx: &mut NodeContext<'_>, weights: [usize; 3]) -> Result<[Dim; 2], ShapeError> {
    cx.same_shape(0, 0)?;
    cx.positive_attr("k")?;
    let (rows, width) = rows_and_width(cx, 0)?;
    expect(cx, 1, [&rows.iter().product(), ANY])?;
    let [_, experts] = cx.operand_dims(1)?;
    weights.into_iter().try_for_each(|operand| expect(cx, operand, [&experts, ANY, ANY]))?;
    Ok([experts, width])
}

/// Requires the first layer to be as large as the second, or twice as large if it includes the gate.
///
/// Only the numbers of elements are compared, since older files have their matrices transposed.
fn match_layers(cx: &mut NodeContext<'_>, first: usize, second: usize) -> Result<(), ShapeError> {
    let (up, down) = (cx.shape(first)?.element_count(), cx.shape(second)?.element_count());
    expect_one_of(cx, first, &up, &[&down, &(2 * &down)]).about("the number of weights")
}

pub(super) fn moe(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [experts, width] = mixture(cx, [2, 4, 6])?;
    for (weights, bias) in [(2, 3), (6, 7)] {
        let [_, rows, columns] = cx.operand_dims(weights)?;
        expect_one_of(cx, weights, &width, &[&columns, &rows])?;
        expect(cx, bias, [&experts, &(rows + columns - &width)])?;
    }
    let [_, rows, columns] = cx.operand_dims(4)?;
    expect_one_of(cx, 4, &width, &[&rows, &columns])?;
    expect(cx, 5, [&experts, &width])?;
    match_layers(cx, 2, 4)
}

pub(super) fn q_moe(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [experts, width] = mixture(cx, [2, 5, 8])?;
    expect(cx, 4, [&experts, ANY])?;
    expect(cx, 7, [&experts, &width])?;
    if cx.attr::<&str>("quant_type")? != "int" {
        return Ok(());
    }
    if let Some([_, _] | [_, _, _]) = cx.operand(6).dims() {
        let rank = cx.dims(6)?.len();
        expect(cx, 6, [&experts, &width, ANY].into_iter().take(rank))?;
    }
    let has_mixed_widths = is_set(cx, "fc1_expert_weight_bits")? || is_set(cx, "fc2_expert_weight_bits")?;
    if has_mixed_widths { Ok(()) } else { match_layers(cx, 2, 5) }
}

pub(super) fn moe_packed(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [_, width] = mixture(cx, [2, 3, 4])?;
    expect(cx, 4, [ANY, &width, ANY])
}

pub(super) fn moe_group_router(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let ((rows, width), experts) = (rows_and_width(cx, 0)?, cx.shape(1)?.element_count());
    expect(cx, 2, [&experts, &width])?;
    if !cx.has_operand(2) {
        expect_count(cx, 1, &width)?;
    }
    (0..3).try_for_each(|result| cx.set_shape(result, [&rows.iter().product(), &experts]))
}

pub(super) fn router_gate_up_proj(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let ((rows, features), experts) = (rows_and_width(cx, 0)?, count_attr(cx, "router_size")?);
    expect(cx, 1, [&features, ANY])?;
    let [_, all] = cx.operand_dims(1)?;
    let inner = cx.div_exact(&(all - &experts), &2.into()).about("the columns of the gate and the up projection")?;
    cx.set_shape(0, with_width(&rows, &experts))?;
    cx.set_shape(1, with_width(&rows, &inner))
}
