//! Reductions, and the operators that pick elements along an axis.

use ir_core::{Constraint, Dim, TensorShape};
use shape_infer::common::{self, axis, elements};
use shape_infer::{About, Contents, NodeContext, ShapeError};
use smallvec::SmallVec;

use crate::rules::attributes::is_one;
use crate::rules::numbers::arithmetic::{Binary, fits, is_non_negative_unless_empty};
use crate::rules::operands::{require_vectors, scalar, with_size};

type Positions = SmallVec<[usize; 6]>;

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
    require_vectors(cx, [1])?;
    let keeps = is_one(cx, "keepdims")?;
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
    let reduces_all = listed.is_empty() && !is_one(cx, "noop_with_empty_axes")?;
    if reduces_all && !keeps {
        cx.set_shape(0, TensorShape::scalar())?;
    }
    let dims = cx.dims(0)?;
    // Execution does not look at the axes of a scalar.
    let mut positions: Positions = match reduces_all || dims.is_empty() {
        true => (0..dims.len()).collect(),
        false => listed.into_iter().map(|listed| axis(listed, dims.len())).collect::<Result<_, _>>()?,
    };
    positions.sort_unstable();
    positions.dedup();
    cx.set_shape(0, common::reduce(&dims, &positions, keeps))?;
    Ok(positions)
}

/// A reduction whose elements are not followed.
pub(super) fn reduce(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    reduce_shape(cx).map(drop)
}

/// A reduction by `op`, which is `Add`, `Mul`, `Min` or `Max`.
pub(super) fn reduce_by(cx: &mut NodeContext<'_>, op: Binary) -> Result<(), ShapeError> {
    let positions = reduce_shape(cx)?;
    let contents = reduced_contents(cx, op, &positions);
    cx.set_contents(0, contents);
    Ok(())
}

fn reduced_contents(cx: &mut NodeContext<'_>, op: Binary, positions: &[usize]) -> Option<Contents> {
    let (contents, dtype, from) = (cx.contents(0)?.clone(), cx.dtype(0)?, cx.dims(0).ok()?);
    let to = cx.result(0).dims()?.to_vec();
    let terms: Dim = positions.iter().map(|&position| &from[position]).product();
    let is_extremum = matches!(op, Binary::Min | Binary::Max);
    // Execution does not promise that an integer reduction wraps.
    let checked = |cx: &mut NodeContext<'_>, value: Dim| if fits(cx, &value, dtype) { value } else { Dim::unknown() };
    let uniform = |cx: &mut NodeContext<'_>, value: Dim| elements::progression(&checked(cx, value), &Dim::ZERO, &to);
    match contents {
        // A sum of floats depends on the order of its terms.
        Contents::Reals(values) if is_extremum || terms == 1 || terms == 2 => {
            Some(Contents::Reals(combine_along(&values, &from, positions, |a, b| op.on_reals(cx, a, b, dtype))?.into()))
        }
        Contents::Reals(_) | Contents::Filled(_) => None,
        _ if terms == 0 => (!is_extremum).then(|| uniform(cx, Dim::constant((op == Binary::Mul).into()))),
        _ if !is_extremum && elements::count(&from).is_none() => {
            elements::uniform(cx.fact(0)).filter(|_| op == Binary::Add).map(|term| uniform(cx, term * terms))
        }
        _ if !is_extremum || matches!(contents, Contents::Ints(_)) => {
            let values = elements::ints(cx.fact(0))?;
            let folded =
                combine_along(&values, &from, positions, |a, b| op.on_ints(cx, a, b).unwrap_or(Dim::unknown()))?;
            Some(Contents::ints(folded.into_iter().map(|value| checked(cx, value))))
        }
        _ => {
            let [least, greatest] = elements::extremes(cx.fact(0)).filter(|_| to.iter().all(|size| *size == 1))?;
            let has_elements = from.iter().all(|size| is_non_negative_unless_empty(cx, &(size - 1)));
            has_elements.then(|| Contents::ints([if op == Binary::Min { least } else { greatest }]))
        }
    }
}

/// Combines the listed elements of a tensor that is not empty along the axes at `positions`.
fn combine_along<T: Clone>(
    elements: &[T],
    dims: &[Dim],
    positions: &[usize],
    mut combine: impl FnMut(&T, &T) -> T,
) -> Option<Vec<T>> {
    let constant = |size: &Dim| usize::try_from(size.as_constant()?).ok().filter(|&size| size > 0);
    let sizes: Vec<usize> = dims.iter().map(constant).collect::<Option<_>>()?;
    let mut folded = Vec::new();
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
    Some(folded)
}

/// ArgMin and ArgMax.
pub(super) fn arg_extreme(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let dims = cx.dims(0)?;
    if dims.is_empty() {
        return cx.set_shape(0, dims);
    }
    let position = axis(cx.attr("axis")?, dims.len())?;
    if !cx.is_non_negative(&(&dims[position] - 1)) {
        let others = common::reduce(&dims, &[position], false);
        let has_choice = elements::unless_empty(cx, Constraint::at_least(&dims[position], 1), &others)?;
        cx.require_or(has_choice, || ShapeError::invalid(format!("axis {position} has no element to choose")))?;
    }
    cx.set_shape(0, common::reduce(&dims, &[position], is_one(cx, "keepdims")?))
}

pub(super) fn top_k(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    require_vectors(cx, [1]).about("k")?;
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
