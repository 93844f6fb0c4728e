//! Operators that choose elements by a condition. How many they choose usually depends on the data.

use ir_core::Dim;
use shape_infer::common::{self, elements};
use shape_infer::{Contents, Fact, NodeContext, Real, ShapeError};

use super::elementwise::broadcast_all;
use crate::rules::numbers::arithmetic::{is_non_zero, is_positive};
use crate::rules::operands::{dims_of_rank_at_least, require_scalar, set_tensor};

/// Where.
pub(super) fn choose(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    broadcast_all(cx)?;
    cx.set_contents(0, chosen(cx));
    Ok(())
}

fn chosen(cx: &NodeContext<'_>) -> Option<Contents> {
    cx.contents(0)?;
    let (ty, dims) = (cx.result(0), cx.result(0).dims()?);
    if let Some(always) = elements::uniform(cx.fact(0)).and_then(|condition| condition.as_constant()) {
        return elements::expanded(cx.fact(if always == 0 { 2 } else { 1 }), dims);
    }
    elements::count(dims).filter(|&count| count <= elements::MOST_COMPUTED)?;
    let [conditions, left, right] = [0, 1, 2].map(|at| Fact::new(ty.clone(), elements::expanded(cx.fact(at), dims)));
    let conditions = elements::ints(&conditions)?;
    Some(match left.contents.as_ref().or(right.contents.as_ref())? {
        Contents::Reals(_) => {
            let (left, right) = (elements::reals(&left)?, elements::reals(&right)?);
            let element = |(condition, (a, b)): (&Dim, (&Real, &Real))| match condition.as_constant() {
                Some(0) => b.clone(),
                Some(_) => a.clone(),
                None => Real::unknown(),
            };
            Contents::Reals(conditions.iter().zip(left.iter().zip(&*right)).map(element).collect())
        }
        _ => {
            let (left, right) = (elements::ints(&left)?, elements::ints(&right)?);
            let pairs = conditions.iter().zip(left.iter().zip(&*right));
            Contents::ints(pairs.map(|(condition, (a, b))| either(cx, condition, a, b)))
        }
    })
}

/// `a` if the boolean `condition` holds, or else `b`.
fn either(cx: &NodeContext<'_>, condition: &Dim, a: &Dim, b: &Dim) -> Dim {
    if *condition == 0 || a == b {
        return b.clone();
    }
    if *condition == 1 {
        return a.clone();
    }
    let (is_greater, is_less) = (is_positive(cx, &(a - b)), is_positive(cx, &(b - a)));
    match condition {
        _ if condition.is_unknown() => Dim::unknown(),
        _ if *condition == is_greater || *condition == 1 - &is_less => a.max(b),
        _ if *condition == is_less || *condition == 1 - &is_greater => a.min(b),
        _ if *condition == 1 - is_non_zero(cx, &(a - b)) => b.clone(),
        _ => b + condition * (a - b),
    }
}

pub(crate) fn trilu(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    require_scalar(cx, 1)?;
    cx.same_shape(0, 0)?;
    dims_of_rank_at_least(cx, 0, 2).map(drop)
}

/// The number of elements of an operand that are not 0, if its contents decide that.
fn count_non_zero(cx: &NodeContext<'_>, operand: usize) -> Dim {
    let is_filled = elements::uniform_real(cx.fact(operand)).map(|value| Dim::constant((value != 0.0).into()));
    match (elements::uniform(cx.fact(operand)).or(is_filled), cx.constant_ints(operand), cx.operand(operand).dims()) {
        (_, Some(values), _) => values.iter().filter(|&&value| value != 0).count().into(),
        (Some(value), _, Some(dims)) => is_non_zero(cx, &value) * dims.iter().product::<Dim>(),
        (.., Some(dims)) if dims.contains(&Dim::ZERO) => Dim::ZERO,
        _ => Dim::unknown(),
    }
}

pub(super) fn non_zero(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    // Execution gives a scalar one coordinate, where the specification gives it none.
    let rank = cx.shape(0)?.rank().map_or(Dim::unknown(), |rank| rank.max(1).into());
    let dims = [rank, count_non_zero(cx, 0)];
    // Before Range existed, exporters took the positions of a list of ones.
    let contents = match (cx.operand(0).dims(), cx.constant_ints(0)) {
        (Some([_]), Some(values)) => {
            Some(Contents::ints(values.iter().enumerate().filter(|(_, value)| **value != 0).map(|(at, _)| at)))
        }
        (Some([length]), None) if *length == dims[1] => Some(elements::progression(&Dim::ZERO, &Dim::ONE, &dims)),
        _ => None,
    };
    set_tensor(cx, dims, contents)
}

/// The sizes of the first operand and the position of `axis`. With no `axis`, the operand is flattened.
fn along_axis_or_flat(cx: &NodeContext<'_>) -> Result<(Vec<Dim>, usize), ShapeError> {
    let Some(axis) = cx.attr("axis")? else { return Ok((vec![cx.shape(0)?.element_count()], 0)) };
    let dims = cx.dims(0)?;
    Ok((dims.to_vec(), common::axis(axis, dims.len())?))
}

pub(super) fn compress(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    // Execution flattens a condition of any rank.
    let conditions = cx.shape(1)?.element_count();
    let (mut dims, axis) = along_axis_or_flat(cx)?;
    // Conditions past the end of the axis are ignored.
    let do_all_count = cx.is_non_negative(&(&dims[axis] - conditions));
    dims[axis] = if do_all_count { count_non_zero(cx, 1) } else { Dim::unknown() };
    cx.set_shape(0, dims)
}

pub(super) fn unique(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (mut dims, axis) = along_axis_or_flat(cx)?;
    let distinct = cx.fresh_size(0, axis);
    let all = std::mem::replace(&mut dims[axis], distinct.clone());
    cx.set_shape(0, dims)?;
    cx.set_shape(1, [&distinct])?;
    cx.set_shape(2, [all])?;
    cx.set_shape(3, [distinct])
}
