//! Operators that keep every element and change only where it stands.

use std::sync::Arc;

use ir_core::{Attribute, Constraint, Dim, Limit, TensorShape};
use shape_infer::common::{self, elements};
use shape_infer::{About, Contents, NodeContext, ShapeError};
use smallvec::SmallVec;

use crate::rules::attributes::is_one;
use crate::rules::operands::{
    Constants, constants, dims_of_rank_at_least, parameter, require_vectors, set_rank, set_tensor,
};

/// States that the result holds the elements of the first operand, in their order, under new sizes.
#[inline]
fn set_reshaped(cx: &mut NodeContext<'_>, dims: impl Into<Arc<[Dim]>>) -> Result<(), ShapeError> {
    let dims = dims.into();
    let contents = elements::reshaped(cx.fact(0), &dims);
    set_tensor(cx, dims, contents)
}

pub(super) fn reshape(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    require_vectors(cx, [1])?;
    let asked = parameter(cx, "shape", 1)?.ok_or_else(|| ShapeError::Attribute { name: "shape".into() })?;
    cx.limits().check(Limit::Rank, asked.len())?;
    let zero_copies = !is_one(cx, "allowzero")?;
    let input = cx.shape(0)?;

    let mut target: SmallVec<[Option<Dim>; 6]> = SmallVec::with_capacity(asked.len());
    for (axis, size) in asked.iter().enumerate() {
        target.push(target_size(cx, size, axis, zero_copies.then_some(&input))?);
    }
    let unknown = [Dim::unknown()];
    let from = input.dims().unwrap_or(&unknown);
    let is_inferred = target.contains(&None);
    if is_inferred && !zero_copies && target.contains(&Some(Dim::ZERO)) {
        let rest = inferred_beside_zero(from, &target);
        return cx.set_shape(0, target.into_iter().map(|size| size.unwrap_or(rest.clone())).collect::<TensorShape>());
    }
    // One size that the data decides can only be what the others leave.
    let mut open = target.iter_mut().filter(|size| size.as_ref().is_some_and(Dim::is_unknown));
    if let (Some(only), None, false) = (open.next(), open.next(), is_inferred)
        && !from.contains(&Dim::ZERO)
        && !asked.contains(&Dim::ZERO)
    {
        *only = None;
    }
    let rest = common::remaining_size(cx, from, &target)?;
    // A target that means just what it says is shared.
    let is_literal = target.iter().zip(&*asked).all(|(size, asked)| size.as_ref() == Some(asked));
    let dims =
        if is_literal { asked } else { target.iter().map(|size| size.as_ref().unwrap_or(&rest).clone()).collect() };
    set_reshaped(cx, dims)
}

/// What -1 stands for beside a literal 0. The specification forbids this, but execution solves it from the sizes that
/// are not 0.
fn inferred_beside_zero(from: &[Dim], target: &[Option<Dim>]) -> Dim {
    let (mut left, mut divisor) = (from.to_vec(), Dim::ONE);
    for size in target.iter().flatten() {
        match left.iter().position(|own| own == size && !size.is_unknown()) {
            Some(shared) => drop(left.swap_remove(shared)),
            None => divisor *= size.max(1),
        }
    }
    match divisor.as_constant() {
        Some(_) => left.iter().map(|size| size.max(1)).product::<Dim>() / divisor,
        None => Dim::unknown(),
    }
}

/// What one element of Reshape's target asks for. `copied` is the shape that a 0 copies from, if it does.
#[inline]
fn target_size(
    cx: &mut NodeContext<'_>,
    asked: &Dim,
    axis: usize,
    copied: Option<&TensorShape>,
) -> Result<Option<Dim>, ShapeError> {
    let own = copied.and_then(|shape| shape.dims()?.get(axis));
    Ok(Some(match (asked.as_constant(), copied.map(TensorShape::rank)) {
        (Some(-1), _) => return Ok(None),
        (Some(..-1), _) => return Err(ShapeError::NegativeSize { axis, size: asked.clone() }),
        (Some(0), Some(Some(rank))) if axis >= rank => {
            return Err(ShapeError::invalid(format!(
                "the 0 at axis {axis} copies a size, but the input has rank {rank}"
            )));
        }
        (Some(0), Some(_)) => own.cloned().unwrap_or(Dim::unknown()),
        (Some(_), _) => asked.clone(),
        // If this is 0, copying changes nothing.
        _ if own == Some(asked) || asked.is_unknown() => asked.clone(),
        _ if cx.is_non_negative(&(asked - i64::from(copied.is_some()))) => asked.clone(),
        // Neither 0 nor -1 is meant, unless the size can never be positive.
        _ if cx.is_non_negative(&-asked) => Dim::unknown(),
        (_, None) => cx.assume_positive(&(asked + 1)).map(|()| asked.clone())?,
        (_, Some(_)) => cx.assume_positive(asked).map(|()| asked.clone())?,
    }))
}

pub(super) fn flatten(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let axis: i64 = cx.attr("axis")?;
    let Some(dims) = cx.shape(0)?.into_dims() else {
        return cx.set_shape(0, [if axis == 0 { Dim::ONE } else { Dim::unknown() }, Dim::unknown()]);
    };
    let at = if usize::try_from(axis) == Ok(dims.len()) { dims.len() } else { common::axis(axis, dims.len())? };
    set_reshaped(cx, [dims[..at].iter().product(), dims[at..].iter().product()])
}

pub(super) fn squeeze(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    require_vectors(cx, [1])?;
    let dims = cx.dims(0)?;
    let kept = match parameter(cx, "axes", 1)?.filter(|axes| !axes.is_empty()) {
        Some(axes) => match constants(&axes) {
            // Execution lets an axis be listed twice.
            Some(axes) => {
                let from_start = |&axis: &i64| common::axis(axis, dims.len()).map(|position| position as i64);
                let mut axes = axes.iter().map(from_start).collect::<Result<Constants, _>>()?;
                axes.sort_unstable();
                axes.dedup();
                common::squeeze(cx, &dims, &axes)?
            }
            None if axes.len() == 1 && !dims.is_empty() => return set_rank(cx, dims.len() - 1),
            None => return Ok(()),
        },
        None => without_ones(cx, &dims)?,
    };
    set_reshaped(cx, kept)
}

/// The sizes that are not 1. Where some may or may not be, only a node that needs a certain rank can settle it.
fn without_ones(cx: &mut NodeContext<'_>, dims: &[Dim]) -> Result<Vec<Dim>, ShapeError> {
    let are_ones: Vec<_> = dims.iter().map(|size| cx.provably_equal(size, &Dim::ONE)).collect();
    let count = |answer| are_ones.iter().filter(|&&is_one| is_one == answer).count();
    let (least, open) = (count(Some(false)), count(None));
    let drops_open = match cx.result(0).dims().map(<[Dim]>::len) {
        _ if open == 0 => false,
        Some(rank) if rank <= least => true,
        Some(rank) if rank >= least + open => false,
        _ => return Err(ShapeError::NotYetKnown),
    };
    let mut kept = Vec::new();
    for (size, is_one) in dims.iter().zip(are_ones) {
        if is_one.is_none() {
            let settled = if drops_open { Constraint::equal(size, 1) } else { Constraint::not_equal(size, 1) };
            cx.require(settled).about("the rank that the result must have")?;
        }
        kept.extend((!is_one.unwrap_or(drops_open)).then(|| size.clone()));
    }
    Ok(kept)
}

pub(super) fn unsqueeze(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    // This is how an exporter starts every list of sizes.
    if let (Some([]), Some(size @ Contents::Ints(_)), Some(Contents::Ints(axes))) =
        (cx.operand(0).dims(), cx.contents(0), cx.contents(1))
        && **axes == [0]
    {
        return set_tensor(cx, Arc::new([Dim::ONE]) as Arc<[Dim]>, Some(size.clone()));
    }
    let axes = parameter(cx, "axes", 1)?.unwrap_or_default();
    let dims = match (cx.shape(0)?.into_dims(), cx.result(0).dims()) {
        (Some(dims), _) => dims,
        (None, Some(result)) => cx.operand_of_rank(0, result.len().saturating_sub(axes.len()))?,
        (None, None) => return Ok(()),
    };
    match constants(&axes) {
        Some(axes) => set_reshaped(cx, common::unsqueeze(&dims, &axes)?),
        None => set_rank(cx, dims.len() + axes.len()),
    }
}

pub(super) fn transpose(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let given = cx.attr::<Option<&[Attribute]>>("perm")?.filter(|axes| !axes.is_empty());
    let given: Option<Constants> = given.map(|axes| axes.iter().filter_map(|axis| axis.get()).collect());
    let dims = match (cx.shape(0)?.into_dims(), &given) {
        (Some(dims), _) => dims,
        (None, Some(axes)) => cx.operand_of_rank(0, axes.len())?,
        (None, None) => return Ok(()),
    };
    let permutation = given.unwrap_or_else(|| (0..).take(dims.len()).map(|axis| -1 - axis).collect());
    let result = common::transpose(&dims, &permutation)?;
    let contents = match cx.contents(0) {
        Some(_) => elements::transposed(cx.fact(0), &common::axes(&permutation, dims.len())?, &result),
        None => None,
    };
    set_tensor(cx, result, contents)
}

fn block_size(cx: &NodeContext<'_>) -> Result<Dim, ShapeError> {
    if cx.attr::<Option<&str>>("mode")?.is_some() {
        cx.choice_attr("mode", &[("DCR", ()), ("CRD", ())])?;
    }
    cx.positive_attr("blocksize").map(Dim::from)
}

pub(super) fn depth_to_space(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let block = block_size(cx)?;
    let [batch, channels, height, width] = cx.operand_dims(0)?;
    let channels = cx.div_exact(&channels, &(&block * &block)).about("the channels")?;
    cx.set_shape(0, [batch, channels, height * &block, width * &block])
}

pub(super) fn space_to_depth(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let block = block_size(cx)?;
    let [batch, channels, height, width] = cx.operand_dims(0)?;
    let height = cx.div_exact(&height, &block).about("the height")?;
    let width = cx.div_exact(&width, &block).about("the width")?;
    cx.set_shape(0, [batch, channels * &block * &block, height, width])
}

pub(super) fn reverse_sequence(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let batch_axis = match (cx.attr("batch_axis")?, cx.attr("time_axis")?) {
        (0i64, 1i64) => 0,
        (1, 0) => 1,
        _ => return Err(ShapeError::invalid("one of `batch_axis` and `time_axis` must be 0, and the other 1")),
    };
    cx.same_shape(0, 0)?;
    let dims = dims_of_rank_at_least(cx, 0, 2)?;
    cx.require_shape(1, [&dims[batch_axis]]).about("`sequence_lens`")
}
