//! Operands that are expanded, or given leading axes, where their user would broadcast them anyway.

use ir_core::{Dim, Value};
use ir_rewrite::{Match, Pattern, any, constant};

use super::constants::fill_value;
use super::elementwise::BROADCASTING;
use super::facts::{Facts, operator, opset};
use super::templates::with_operand;
use super::views::view_source;
use super::{Rules, any_of, fusion, onnx};

pub(super) fn rules() -> Rules {
    vec![
        fusion("broadcast-implicitly", any_of(BROADCASTING), broadcast_elements),
        fusion("broadcast-implicitly", onnx("MatMul", [any(), any()]), broadcast_matrices),
    ]
}

fn without_leading_ones(sizes: &[Dim]) -> &[Dim] {
    &sizes[sizes.iter().take_while(|size| **size == 1).count()..]
}

/// The tensor that `value` is a broadcast of, with its sizes.
fn unexpanded<'g>(found: &Match<'g>, value: Value<'g>) -> Option<(Pattern, &'g [Dim])> {
    let node = value.producer()?;
    let x = match operator(node) {
        "ConstantOfShape" => return Some((constant(fill_value(node)?), &[])),
        "Expand" => node.operand(0)?,
        _ => {
            let x = view_source(found, value)?;
            let (own, viewed) = (found.sizes_of(x)?, found.sizes_of(value)?);
            found.all_equal(without_leading_ones(own), without_leading_ones(viewed)).then_some(x)?
        }
    };
    Some((x.into(), found.sizes_of(x)?))
}

/// Whether each size of `result` is that of some operand. They are known not to broadcast to more than `result`.
fn broadcast_to(found: &Match<'_>, operands: &[&[Dim]], result: &[Dim]) -> bool {
    let is_given = |(back, size): (usize, &Dim)| {
        operands.iter().filter_map(|own| own.iter().nth_back(back)).any(|own| found.equal(own, size))
    };
    operands.iter().all(|own| own.len() <= result.len()) && result.iter().rev().enumerate().all(is_given)
}

fn broadcast_elements(found: &Match<'_>) -> Option<Pattern> {
    // Max and Min broadcast only from opset 8.
    let root = Some(found.root()).filter(|&root| opset(root) >= 8)?;
    root.operands().enumerate().find_map(|(index, operand)| {
        let (x, sizes) = unexpanded(found, operand?)?;
        let mut all: Vec<&[Dim]> = root.operands().map(|other| found.sizes_of(other?)).collect::<Option<_>>()?;
        all[index] = sizes;
        broadcast_to(found, &all, found.result_sizes()?).then(|| with_operand(root, index, x))
    })
}

fn broadcast_matrices(found: &Match<'_>) -> Option<Pattern> {
    let root = found.root();
    (0..2).find_map(|index| {
        let operand = root.operand(index)?;
        let (x, sizes) = unexpanded(found, operand)?;
        let (batch, matrix) = sizes.split_last_chunk::<2>()?;
        let (other, _) = found.sizes_of(root.operand(1 - index)?)?.split_last_chunk::<2>()?;
        let (result, _) = found.result_sizes()?.split_last_chunk::<2>()?;
        let is_same_matrix = found.all_equal(matrix, found.sizes_of(operand)?.last_chunk::<2>()?);
        // onnxruntime refuses to broadcast a batch axis of 1 against an empty one.
        let is_non_empty = result.iter().all(|size| found.at_least(size, 1)) || batch.is_empty() && index == 1;
        (is_same_matrix && is_non_empty && broadcast_to(found, &[batch, other], result))
            .then(|| with_operand(root, index, x))
    })
}
