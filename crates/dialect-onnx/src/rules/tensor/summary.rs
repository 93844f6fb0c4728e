//! Binary operations on integer tensors that are too large to list, such as positions made by Range.

use std::sync::Arc;

use ir_core::{DType, Dim};
use shape_infer::common::elements;
use shape_infer::{Contents, Fact, NodeContext, ShapeError};

use crate::rules::numbers::arithmetic::{Binary, fits};

/// What is known of the elements of `left op right`, which has the sizes `dims`.
pub(super) fn combine(
    cx: &mut NodeContext<'_>,
    op: Binary,
    [left, right]: [&Fact; 2],
    dims: &[Dim],
    dtype: DType,
) -> Result<Option<Contents>, ShapeError> {
    let (Some([a, b]), Some([c, d])) = (elements::extremes(left), elements::extremes(right)) else { return Ok(None) };
    if op.is_comparison() {
        let verdict = compare(cx, op, [&a - &d, &b - &c])?;
        return Ok(verdict.map(|verdict| elements::progression(&verdict, &Dim::ZERO, dims)));
    }
    let is_natural = |cx: &NodeContext<'_>| cx.is_non_negative(&a) && cx.is_non_negative(&c);
    let ends = match op {
        _ if !vary_independently(left, right) && a != b && c != d => return Ok(None),
        Binary::Add | Binary::Min | Binary::Max | Binary::And | Binary::Or => [(&a, &c), (&b, &d)],
        Binary::Sub => [(&a, &d), (&b, &c)],
        Binary::Mul if is_natural(cx) || (c == d && cx.is_non_negative(&c)) => [(&a, &c), (&b, &d)],
        Binary::Mul if c == d && cx.is_non_negative(&-&c) => [(&b, &c), (&a, &c)],
        Binary::Div if c == d && c.as_constant() > Some(0) && is_natural(cx) => [(&a, &c), (&b, &c)],
        _ => return Ok(None),
    };
    let [least, greatest] = ends.map(|(x, y)| op.on_ints(cx, x, y));
    let ends = [least?, greatest?];
    if !ends.iter().all(|end| !end.is_unknown() && fits(cx, end, dtype)) {
        return Ok(None);
    }
    Ok(Some(match progression(op, [left, right], dims) {
        Some([first, step]) => elements::progression(&first, &step, dims),
        None if ends[0] == ends[1] => elements::progression(&ends[0], &Dim::ZERO, dims),
        None => Contents::Extremes(Arc::new(ends)),
    }))
}

/// The result of a comparison, if it is the same for every difference between the two given.
fn compare(cx: &mut NodeContext<'_>, op: Binary, [least, greatest]: [Dim; 2]) -> Result<Option<Dim>, ShapeError> {
    if op == Binary::Equal && least != greatest {
        let are_apart = cx.is_non_negative(&(least - 1)) || cx.is_non_negative(&(-1 - greatest));
        return Ok(are_apart.then_some(Dim::ZERO));
    }
    // The other comparisons are monotonic, so one end of the range can decide them.
    let [when_low, when_high] = if matches!(op, Binary::Less | Binary::LessOrEqual) { [0, 1] } else { [1, 0] };
    let [low, high] = [op.on_ints(cx, &least, &Dim::ZERO)?, op.on_ints(cx, &greatest, &Dim::ZERO)?];
    Ok(if low == when_low || least == greatest { Some(low) } else { (high == when_high).then_some(high) })
}

/// Whether every element of one operand meets every element of the other, so that their extremes meet too.
fn vary_independently(left: &Fact, right: &Fact) -> bool {
    let dims = left.ty.dims().zip(right.ty.dims());
    dims.is_some_and(|(left, right)| left.iter().rev().zip(right.iter().rev()).all(|(a, b)| *a == 1 || *b == 1))
}

/// The first element and the step of the result, if the operation keeps its elements evenly spaced.
fn progression(op: Binary, operands: [&Fact; 2], dims: &[Dim]) -> Option<[Dim; 2]> {
    let [left, right] = operands.map(|fact| {
        let is_stretched =
            || fact.ty.dims().is_none_or(|own| own.iter().product::<Dim>() != dims.iter().product::<Dim>());
        elements::as_progression(fact).filter(|[_, step]| *step == 0 || !is_stretched())
    });
    let ([a, a_step], [b, b_step]) = (left?, right?);
    match op {
        Binary::Add => Some([a + b, a_step + b_step]),
        Binary::Sub => Some([a - b, a_step - b_step]),
        Binary::Mul if a_step == 0 || b_step == 0 => Some([&a * &b, a * b_step + b * a_step]),
        _ => None,
    }
}
