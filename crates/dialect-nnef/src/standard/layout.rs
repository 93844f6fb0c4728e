//! Operations that introduce tensors, or move their items without computing any.

use std::sync::Arc;

use ir_core::{Attribute, DType, Dim, TensorShape};
use shape_infer::common::{Slice, elements};
use shape_infer::{About, Contents, Fact, NodeContext, Real, ShapeError, common};

use super::attributes::{BORDERS, PerAxis, axis, check_choice, check_length, forward_axes, items, list, positive};
use super::window::sides;
use crate::family::Inferred;
use crate::leniency::is_lenient;

/// The sizes of operand 0. While its rank is unknown, the first result at least gets its element type.
pub(crate) fn input_dims(cx: &mut NodeContext<'_>) -> Result<Arc<[Dim]>, ShapeError> {
    cx.dims(0).or_else(|pending| cx.set_dtype(0, cx.dtype(0)).and(Err(pending)))
}

/// States a result that is made of operand 0's items. `follow` tells what is known of them.
pub(crate) fn set_rearranged(
    cx: &mut NodeContext<'_>,
    dims: &[Dim],
    follow: impl FnOnce(&Fact, &[Dim]) -> Option<Contents>,
) -> Inferred {
    cx.set_result(0, cx.dtype(0), dims)?;
    cx.set_contents(0, cx.contents(0).and_then(|_| follow(cx.fact(0), dims)));
    Ok(())
}

/// Requires each item of `name` to be positive. tract has empty tensors, and allows 0.
fn extents(cx: &mut NodeContext<'_>, name: &'static str) -> Result<Arc<[Dim]>, ShapeError> {
    let sizes: Arc<[Dim]> = items(cx, name)?.iter().map(|size| size.get().unwrap_or_else(Dim::unknown)).collect();
    for size in sizes.iter().filter(|size| size.as_constant() < Some(1)) {
        let least = i64::from(!is_lenient(cx));
        cx.require_at_least(size, least).map_err(|error| error.about(format!("`{name}`")))?;
    }
    Ok(sizes)
}

/// A tensor that `dtype` and `shape` describe.
pub(super) fn declared(cx: &mut NodeContext<'_>) -> Inferred {
    let shape = extents(cx, "shape")?;
    cx.set_result(0, cx.attr::<DType>("dtype")?, shape)
}

pub(super) fn constant(cx: &mut NodeContext<'_>) -> Inferred {
    /// Floats matter to shapes only as the scales of a resize or the bounds of a range.
    const MOST_REALS: usize = 8;
    declared(cx)?;
    let (items, dtype): (&[Attribute], DType) = (cx.attr("value")?, cx.attr("dtype")?);
    let (count, volume): (Dim, Dim) = (items.len().into(), list::<Dim>(cx, "shape")?.into_iter().product());
    if count != 1 {
        cx.require_equal(&count, &volume).about("the length of `value`, against the volume of `shape`")?;
    }
    let contents = if count != volume {
        None
    } else if dtype.is_integer() && items.len() <= Contents::MOST_ELEMENTS {
        items.iter().map(Attribute::get).collect::<Option<_>>().map(Contents::Ints)
    } else if dtype.is_float() && items.len() <= MOST_REALS && is_lenient(cx) {
        items.iter().map(|item| item.get().map(Real::Constant)).collect::<Option<_>>().map(Contents::Reals)
    } else {
        None
    };
    cx.set_contents(0, contents);
    Ok(())
}

/// A literal 0 copies a size. A symbolic size that comes to 0 is an empty axis, as in tract.
pub(super) fn reshape(cx: &mut NodeContext<'_>) -> Inferred {
    let (start, count, shape): (i64, i64, _) =
        (cx.attr("axis_start")?, cx.attr("axis_count")?, list::<Dim>(cx, "shape")?);
    // The standard gives 0 and -1 meanings of their own. tract takes a symbol's value as it is.
    for size in shape.iter().filter(|size| size.is_symbolic()) {
        match is_lenient(cx) {
            true => break,
            false if cx.is_non_negative(&-size) => return Err(ShapeError::NotYetKnown),
            false => cx.assume_positive(size)?,
        }
    }
    if (start, count) == (0, -1) && cx.shape(0)?.rank().is_none() {
        let stated = |size: &Dim| if matches!(size.as_constant(), Some(..1)) { Dim::unknown() } else { size.clone() };
        return cx.set_result(0, cx.dtype(0), shape.iter().map(stated).collect::<TensorShape>());
    }
    let dims = input_dims(cx)?;
    let outside =
        || ShapeError::invalid(format!("{count} axes from axis {start} do not lie within rank {}", dims.len()));
    let (before, rest) =
        usize::try_from(start).ok().and_then(|start| dims.split_at_checked(start)).ok_or_else(outside)?;
    let length = if count == -1 { Some(rest.len()) } else { usize::try_from(count).ok() };
    let (reshaped, after) = length.and_then(|length| rest.split_at_checked(length)).ok_or_else(outside)?;
    let target = |(axis, size): (usize, &Dim)| match size.as_constant() {
        Some(-1) => Ok(None),
        Some(0) => rest.get(axis).cloned().map(Some).ok_or(ShapeError::invalid("a 0 in `shape` has no size to copy")),
        Some(size @ ..0) => {
            Err(ShapeError::invalid(format!("an item of `shape` must be at least -1, but one is {size}")))
        }
        _ => Ok(Some(size.clone())),
    };
    let target = shape.iter().enumerate().map(target).collect::<Result<PerAxis<_>, _>>()?;
    let middle = common::reshape(cx, reshaped, &target)?;
    set_rearranged(cx, &[before, &middle, after].concat(), elements::reshaped)
}

pub(super) fn squeeze(cx: &mut NodeContext<'_>) -> Inferred {
    let dims = input_dims(cx)?;
    let squeezed = common::squeeze(cx, &dims, &forward_axes(cx)?)?;
    set_rearranged(cx, &squeezed, elements::reshaped)
}

pub(super) fn unsqueeze(cx: &mut NodeContext<'_>) -> Inferred {
    let dims = common::unsqueeze(&input_dims(cx)?, &forward_axes(cx)?)?;
    set_rearranged(cx, &dims, elements::reshaped)
}

/// `axes` permutes the leading axes, and the others stay.
pub(super) fn transpose(cx: &mut NodeContext<'_>) -> Inferred {
    let (dims, axes) = (input_dims(cx)?, forward_axes(cx)?);
    let (leading, others) = dims.split_at(axes.len().min(dims.len()));
    let mut permuted = common::transpose(leading, &axes)?;
    permuted.extend_from_slice(others);
    cx.set_result(0, cx.dtype(0), permuted)
}

pub(super) fn split(cx: &mut NodeContext<'_>) -> Inferred {
    let (mut dims, ratios) = (input_dims(cx)?.to_vec(), positive(cx, "ratios")?);
    check_length("ratios", ratios.len(), cx.result_count())?;
    let axis = axis(cx, dims.len())?;
    let unit = cx.div_exact(&dims[axis], &ratios.iter().sum()).about("the axis, over the sum of `ratios`")?;
    let mut start = Dim::ZERO;
    ratios.iter().enumerate().try_for_each(|(result, &ratio)| {
        dims[axis] = &unit * ratio;
        cx.set_result(result, cx.dtype(0), &dims[..])?;
        cx.set_contents(result, part(cx, axis, &start, &dims));
        start += &dims[axis];
        Ok(())
    })
}

/// The items of the part of operand 0 that begins at `start` on `axis`, and has the sizes `dims`.
fn part(cx: &NodeContext<'_>, axis: usize, start: &Dim, dims: &[Dim]) -> Option<Contents> {
    cx.contents(0)?;
    elements::sliced(cx.fact(0), &[(axis, Slice::consecutive(start.clone(), dims.get(axis)?.clone()))], dims)
}

/// States the element type of joined tensors. tract converts them to the first one's.
fn joined_dtype(cx: &mut NodeContext<'_>) -> Inferred {
    if cx.operand_count() == 0 {
        return Err(ShapeError::invalid("`values` must not be empty"));
    }
    let dtype = if is_lenient(cx) { cx.dtype(0) } else { cx.common_dtype(0..cx.operand_count())? };
    cx.set_dtype(0, dtype)
}

/// States that the result's items are the operands', joined along `axis`. tract may have converted them.
fn join_contents(cx: &mut NodeContext<'_>, axis: usize) {
    let parts = (0..cx.operand_count()).map(|operand| cx.fact(operand));
    let dims = cx.result(0).dims().filter(|_| parts.clone().all(|part| part.ty.dtype().is_some_and(DType::is_integer)));
    cx.set_contents(0, dims.and_then(|dims| elements::concatenated(parts, axis, dims)));
}

pub(super) fn concat(cx: &mut NodeContext<'_>) -> Inferred {
    joined_dtype(cx)?;
    let axis = axis(cx, usize::MAX)?;
    let shape = common::concat_operands(cx, 0..cx.operand_count(), cx.attr("axis")?)?;
    cx.set_shape(0, shape)?;
    join_contents(cx, axis);
    Ok(())
}

pub(super) fn stack(cx: &mut NodeContext<'_>) -> Inferred {
    joined_dtype(cx)?;
    let count = cx.operand_count();
    let shape = (0..count).find_map(|operand| cx.dims(operand).ok()).ok_or(ShapeError::NotYetKnown)?;
    (0..count).try_for_each(|operand| cx.require_shape(operand, &shape[..]))?;
    let axis = axis(cx, shape.len() + 1)?;
    cx.set_shape(0, common::insert_axis(&shape, cx.attr("axis")?, count)?)?;
    join_contents(cx, axis);
    Ok(())
}

pub(super) fn unstack(cx: &mut NodeContext<'_>) -> Inferred {
    let mut dims = input_dims(cx)?.to_vec();
    let axis = axis(cx, dims.len())?;
    let size = std::mem::replace(&mut dims[axis], Dim::ONE);
    cx.require_equal(&size, &cx.result_count().into()).about("the axis, against the number of results")?;
    let without_axis = common::reduce(&dims, &[axis], false);
    (0..cx.result_count()).try_for_each(|result| {
        cx.set_result(result, cx.dtype(0), &without_axis[..])?;
        let listed = part(cx, axis, &result.into(), &dims).filter(|items| matches!(items, Contents::Ints(_)));
        cx.set_contents(result, listed);
        Ok(())
    })
}

/// The sizes of operand 0, for which the attribute `name` has one item each.
fn dims_for(cx: &mut NodeContext<'_>, name: &str, items: usize) -> Result<Arc<[Dim]>, ShapeError> {
    check_length(name, items, cx.shape(0)?.rank().unwrap_or(items))?;
    cx.operand_of_rank(0, items)
}

pub(super) fn pad(cx: &mut NodeContext<'_>) -> Inferred {
    check_choice(cx, "border", BORDERS)?;
    let padding = items(cx, "padding")?;
    let dims = dims_for(cx, "padding", padding.len())?;
    let padded = dims.iter().zip(padding).map(|(size, pair)| sides(pair).map(|[before, after]| size + before + after));
    cx.set_result(0, cx.dtype(0), padded.collect::<Result<TensorShape, _>>()?)
}

pub(super) fn tile(cx: &mut NodeContext<'_>) -> Inferred {
    let repeats = extents(cx, "repeats")?;
    let dims = dims_for(cx, "repeats", repeats.len())?;
    let tiled: PerAxis<Dim> = dims.iter().zip(repeats.iter()).map(|(size, times)| size * times).collect();
    set_rearranged(cx, &tiled, elements::tiled)
}

pub(crate) fn gather(cx: &mut NodeContext<'_>) -> Inferred {
    cx.set_dtype(0, cx.dtype(0))?;
    let (dims, indices) = (cx.dims(0)?, cx.fact(1).clone());
    let axis = axis(cx, dims.len())?;
    let gathered = common::gather(&dims, axis, &cx.dims(1)?);
    set_rearranged(cx, &gathered, |data, to| elements::gathered(data, axis, &indices, to))
}
