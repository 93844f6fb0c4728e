//! Reductions, and the operators that pick elements along an axis.

use ir_core::{Constraint, DType, Dim, TensorShape};
use shape_infer::common::{self, axis, elements};
use shape_infer::{About, Contents, NodeContext, ShapeError};
use smallvec::SmallVec;

use super::operands::{scalar, with_size};

type Positions = SmallVec<[usize; 6]>;

/// Whether reduced axes stay. Execution takes any value but 1 for no.
fn keeps_axes(cx: &NodeContext<'_>) -> Result<bool, ShapeError> {
    Ok(cx.attr::<i64>("keepdims")? == 1)
}

/// The axes that a reduction lists, by attribute or by operand, if they are known.
fn listed_axes(cx: &NodeContext<'_>) -> Result<Option<Vec<i64>>, ShapeError> {
    Ok(match cx.has_operand(1) {
        false => Some(cx.attr::<Option<_>>("axes")?.unwrap_or_default()),
        true if cx.shape(1)?.element_count() == 0 => Some(Vec::new()),
        true => cx.constant_ints(1),
    })
}

/// States the shape of a reduction, and gives the positions of the axes that it reduces.
fn reduce_shape(cx: &mut NodeContext<'_>) -> Result<Positions, ShapeError> {
    let keeps = keeps_axes(cx)?;
    let Some(listed) = listed_axes(cx)? else {
        let dims = cx.dims(0)?;
        if keeps {
            let either = |size: &Dim| if *size == 1 { Dim::ONE } else { Dim::unknown() };
            cx.set_shape(0, dims.iter().map(either).collect::<TensorShape>())?;
        } else if cx.shape(1)?.element_count() == 1 {
            // More axes than one might repeat, which leaves the rank open.
            cx.set_shape(0, TensorShape::of_rank(dims.len().saturating_sub(1)))?;
        }
        return Err(ShapeError::NotYetKnown);
    };
    let reduces_all = listed.is_empty() && cx.attr::<Option<bool>>("noop_with_empty_axes")? != Some(true);
    if reduces_all && !keeps {
        cx.set_shape(0, TensorShape::scalar())?;
    }
    let dims = cx.dims(0)?;
    let mut positions: Positions = match reduces_all {
        true => (0..dims.len()).collect(),
        false => listed.into_iter().map(|listed| axis(listed, dims.len())).collect::<Result<_, _>>()?,
    };
    positions.sort_unstable();
    positions.dedup();
    cx.set_shape(0, common::reduce(&dims, &positions, keeps))?;
    Ok(positions)
}

/// States the elements of a reduction of a small integer tensor that is not empty.
fn fold(cx: &mut NodeContext<'_>, positions: &[usize], combine: fn(&Dim, &Dim) -> Dim) -> Option<()> {
    cx.contents(0)?;
    let elements = elements::ints(cx.fact(0)).filter(|elements| !elements.is_empty())?;
    let constant = |size: &Dim| usize::try_from(size.as_constant()?).ok().filter(|&size| size > 0);
    let sizes: Vec<usize> = cx.operand(0).dims()?.iter().map(constant).collect::<Option<_>>()?;
    let mut folded: Vec<Dim> = Vec::new();
    for (mut rest, element) in elements.iter().enumerate() {
        let (mut target, mut stride) = (0, 1);
        for (axis, size) in sizes.iter().enumerate().rev() {
            if !positions.contains(&axis) {
                target += rest % size * stride;
                stride *= size;
            }
            rest /= size;
        }
        // Row-major order reaches the targets for the first time in their own order.
        match folded.get_mut(target) {
            Some(so_far) => *so_far = combine(so_far, element),
            None => folded.push(element.clone()),
        }
    }
    let is_wide = cx.dtype(0) == Some(DType::I64);
    let wraps = |element: &Dim| !is_wide && element.as_constant().is_some_and(|value| i32::try_from(value).is_err());
    cx.set_contents(0, Contents::ints(folded.into_iter().map(|it| if wraps(&it) { Dim::unknown() } else { it })));
    Some(())
}

/// A reduction whose elements are not followed.
pub(super) fn reduce(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    reduce_shape(cx).map(drop)
}

pub(super) fn reduce_sum(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let positions = reduce_shape(cx)?;
    fold(cx, &positions, |left, right| left + right);
    Ok(())
}

pub(super) fn reduce_prod(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let positions = reduce_shape(cx)?;
    fold(cx, &positions, |left, right| left * right);
    Ok(())
}

pub(super) fn reduce_min(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    reduce_extreme(cx, |left, right| left.min(right), |[least, _]| least)
}

pub(super) fn reduce_max(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    reduce_extreme(cx, |left, right| left.max(right), |[_, greatest]| greatest)
}

fn reduce_extreme(
    cx: &mut NodeContext<'_>,
    combine: fn(&Dim, &Dim) -> Dim,
    end: fn(&[Dim; 2]) -> &Dim,
) -> Result<(), ShapeError> {
    let positions = reduce_shape(cx)?;
    if matches!(cx.contents(0), Some(Contents::Ints(_))) {
        fold(cx, &positions, combine);
        return Ok(());
    }
    let Some(ends) = elements::extremes(cx.fact(0)) else { return Ok(()) };
    let is_covered = |(axis, size): (usize, &Dim)| {
        *size == 1 || (positions.contains(&axis) && cx.proves(&Constraint::at_least(size, 1)) == Some(true))
    };
    if cx.dims(0)?.iter().enumerate().all(is_covered) {
        cx.set_contents(0, Contents::ints([end(&ends)]));
    }
    Ok(())
}

/// ArgMin and ArgMax.
pub(super) fn arg_extreme(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let dims = cx.dims(0)?;
    let position = axis(cx.attr("axis")?, dims.len())?;
    cx.set_shape(0, common::reduce(&dims, &[position], keeps_axes(cx)?))
}

pub(super) fn top_k(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let k = if cx.has_operand(1) { scalar(cx, 1).about("k")? } else { cx.attr("k")? };
    let dims = cx.dims(0)?;
    let position = axis(cx.attr("axis")?, dims.len())?;
    // Both results have the one size, even if nothing is known of it.
    let k = if k.is_unknown() { cx.fresh_size(0, position) } else { k };
    cx.require_at_most(&k, &dims[position]).about("k and the size of its axis")?;
    let dims = with_size(&dims, position, &k);
    cx.set_shape(0, dims.clone())?;
    cx.set_shape(1, dims)
}
