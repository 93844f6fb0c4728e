//! Broadcasting. Two sizes broadcast if they are equal or either is 1, so two symbols need not be equal.

use ir_core::{Constraint, Dim, TensorShape, Type};

use crate::{NodeContext, ShapeError};

/// The size that two sizes broadcast to. `axis` is for the error.
#[inline]
pub fn broadcast_dim(cx: &mut NodeContext<'_>, left: &Dim, right: &Dim, axis: usize) -> Result<Dim, ShapeError> {
    match () {
        () if left == right || *right == 1 => Ok(left.clone()),
        () if *left == 1 => Ok(right.clone()),
        () => broadcast_unlike(cx, left, right, axis),
    }
}

fn broadcast_unlike(cx: &mut NodeContext<'_>, left: &Dim, right: &Dim, axis: usize) -> Result<Dim, ShapeError> {
    if left.is_unknown() || right.is_unknown() {
        let decisive = [left, right].into_iter().find(|size| !cx.bounds(size).contains(1));
        return Ok(decisive.cloned().unwrap_or(Dim::unknown()));
    }
    // Sizes that already met in an earlier broadcast need no new constraint.
    let (lefts, rights) = (left.broadcast_arguments(), right.broadcast_arguments());
    for a in lefts.iter().filter(|a| !rights.contains(a)) {
        for b in rights.iter().filter(|b| !lefts.contains(b)) {
            let compatible = Constraint::equal(a, b).or(Constraint::equal(a, 1)).or(Constraint::equal(b, 1));
            cx.require_or(compatible, || ShapeError::Broadcast { axis, left: left.clone(), right: right.clone() })?;
        }
    }
    if let Some(whole) = [(left, rights), (right, lefts)].into_iter().find_map(|(whole, parts)| {
        (!whole.is_symbolic() || parts.iter().all(|part| whole.broadcast_arguments().contains(part))).then_some(whole)
    }) {
        return Ok(whole.clone());
    }
    let both = cx.simplify(&left.broadcast(right));
    // An operand's own size keeps its origin.
    Ok([left, right].into_iter().find(|&size| *size == both).cloned().unwrap_or(both))
}

/// Broadcasts two shapes with their last axes aligned, as NumPy does.
pub fn broadcast(cx: &mut NodeContext<'_>, left: &[Dim], right: &[Dim]) -> Result<Vec<Dim>, ShapeError> {
    let mut dims = Vec::with_capacity(left.len().max(right.len()));
    push_broadcast(cx, &mut dims, left, right).map(|()| dims)
}

pub(super) fn push_broadcast(
    cx: &mut NodeContext<'_>,
    dims: &mut Vec<Dim>,
    left: &[Dim],
    right: &[Dim],
) -> Result<(), ShapeError> {
    let rank = left.len().max(right.len());
    push_aligned(cx, dims, (left, rank - left.len()), (right, rank - right.len()))
}

/// Broadcasts two shapes with their first axes aligned.
pub fn broadcast_leading(cx: &mut NodeContext<'_>, left: &[Dim], right: &[Dim]) -> Result<Vec<Dim>, ShapeError> {
    let mut dims = Vec::with_capacity(left.len().max(right.len()));
    push_aligned(cx, &mut dims, (left, 0), (right, 0)).map(|()| dims)
}

/// Broadcasts two shapes, each given with the axis of the result at which it starts.
fn push_aligned(
    cx: &mut NodeContext<'_>,
    dims: &mut Vec<Dim>,
    left: (&[Dim], usize),
    right: (&[Dim], usize),
) -> Result<(), ShapeError> {
    let rank = left.0.len().max(right.0.len());
    for axis in 0..rank {
        let [a, b] = [left, right].map(|(dims, start)| dims.get(axis.wrapping_sub(start)));
        dims.push(match a.zip(b) {
            Some((a, b)) => broadcast_dim(cx, a, b, axis)?,
            None => a.or(b).cloned().unwrap_or(Dim::ONE),
        });
    }
    Ok(())
}

/// The shape that the present ones of these operands [`broadcast`] to. Its rank is unknown if any of theirs is.
#[inline]
pub fn broadcast_operands(
    cx: &mut NodeContext<'_>,
    operands: impl IntoIterator<Item = usize>,
) -> Result<TensorShape, ShapeError> {
    let (mut so_far, mut is_complete) = (TensorShape::unknown(), true);
    for operand in operands {
        // Most operands add nothing, which shows without taking a share of their shape.
        if let (Some(left), Type::Tensor(right)) = (so_far.dims(), cx.operand(operand))
            && right.shape().dims().is_some_and(|right| is_absorbed(right, left))
        {
            continue;
        }
        let shape = cx.shape(operand)?;
        match (so_far.dims(), shape.dims()) {
            (_, None) => is_complete &= !cx.has_operand(operand),
            (None, _) => so_far = shape,
            (Some(left), Some(right)) if is_absorbed(left, right) => so_far = shape,
            (Some(left), Some(right)) => so_far = broadcast(cx, left, right)?.into(),
        }
    }
    Ok(if is_complete { so_far } else { TensorShape::unknown() })
}

/// Whether broadcasting `small` against `large` plainly gives `large`, which can then be shared.
#[inline]
fn is_absorbed(small: &[Dim], large: &[Dim]) -> bool {
    std::ptr::eq(small, large)
        || small.len() <= large.len() && small.iter().rev().zip(large.iter().rev()).all(|(a, b)| a == b || *a == 1)
}

/// Requires `from` to stretch to exactly `to`, with their last axes aligned.
pub fn broadcast_to(cx: &mut NodeContext<'_>, from: &[Dim], to: &[Dim]) -> Result<(), ShapeError> {
    let start = to.len().checked_sub(from.len()).ok_or_else(|| {
        ShapeError::invalid(format!("cannot broadcast rank {} to the lower rank {}", from.len(), to.len()))
    })?;
    for (axis, (left, right)) in (start..).zip(from.iter().zip(&to[start..])) {
        if *left != 1 && !right.broadcast_arguments().contains(left) && left != right {
            let stretches = Constraint::equal(left, right).or(Constraint::equal(left, 1));
            cx.require_or(stretches, || ShapeError::Broadcast { axis, left: left.clone(), right: right.clone() })?;
        }
    }
    Ok(())
}
