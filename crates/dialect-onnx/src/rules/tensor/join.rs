//! Concatenation. Execution overlooks the other sizes of an empty operand, which the specification does not.

use std::sync::Arc;

use ir_core::Dim;
use shape_infer::common::{self, elements};
use shape_infer::{Contents, NodeContext, ShapeError};
use smallvec::SmallVec;

use crate::rules::operands::{set_tensor, with_size};

pub(super) fn concat(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    // Only the first opsets let the axis be left out.
    let axis = cx.attr::<Option<i64>>("axis")?.unwrap_or(1);
    let operands = 0..cx.operand_count();
    if let (0 | -1, Some((length, elements))) = (axis, joined_lists(cx)) {
        return set_tensor(cx, Arc::new([length]) as Arc<[Dim]>, Some(Contents::Ints(elements)));
    }
    let known = operands.clone().find_map(|operand| cx.operand(operand).dims()).or(cx.result(0).dims());
    let rank = known.ok_or(ShapeError::NotYetKnown)?.len();
    let mut shapes: SmallVec<[Arc<[Dim]>; 8]> = SmallVec::new();
    for operand in operands.clone() {
        shapes.push(cx.operand_of_rank(operand, rank)?);
    }
    let dims = joined_shape(cx, &shapes, axis)?;
    let contents = elements::concatenated(operands.map(|operand| cx.fact(operand)), common::axis(axis, rank)?, &dims);
    set_tensor(cx, dims, contents)
}

/// The length and the elements of the result, if every operand is a known list of sizes, as is usual in an export.
fn joined_lists(cx: &NodeContext<'_>) -> Option<(Dim, Arc<[Dim]>)> {
    let (mut total, mut all) = (None::<Dim>, SmallVec::<[&Dim; 8]>::new());
    for fact in (0..cx.operand_count()).map(|operand| cx.fact(operand)) {
        let (Some([length]), Some(Contents::Ints(elements))) = (fact.ty.dims(), &fact.contents) else { return None };
        total = Some(total.map_or_else(|| length.clone(), |so_far| so_far + length));
        elements.iter().for_each(|element| all.push(element));
    }
    let total = total.filter(|total| *total == all.len() as i64 && all.len() <= Contents::MOST_ELEMENTS)?;
    Some((total, all.iter().copied().cloned().collect()))
}

/// The shape of tensors joined along `axis`. Where their other sizes might differ, none is assumed to be empty
/// unless it is known to be.
pub(in crate::rules) fn joined_shape<S: AsRef<[Dim]>>(
    cx: &mut NodeContext<'_>,
    shapes: &[S],
    axis: i64,
) -> Result<Vec<Dim>, ShapeError> {
    let each = shapes.iter().map(S::as_ref);
    let Some(first) = each.clone().next().filter(|first| each.clone().all(|dims| dims.len() == first.len())) else {
        return common::concat(cx, shapes, axis);
    };
    let joined = common::axis(axis, first.len())?;
    let agree = |dims: &[Dim]| {
        (0..first.len()).all(|at| at == joined || cx.provably_equal(&dims[at], &first[at]) == Some(true))
    };
    if each.clone().skip(1).all(agree) {
        return common::concat(cx, shapes, axis);
    }

    let may_be_filled = |dims: &&[Dim]| dims.iter().all(|size| cx.provably_equal(size, &Dim::ZERO) != Some(true));
    let filled: Vec<&[Dim]> = each.clone().filter(may_be_filled).collect();
    // This comes first, or it would name only one of two sizes that are then made equal.
    filled.iter().copied().flatten().try_for_each(|size| cx.assume_positive(size))?;
    let others = if filled.is_empty() { first.to_vec() } else { common::concat(cx, &filled, axis)? };
    Ok(with_size(&others, joined, &each.map(|dims| &dims[joined]).sum()).to_vec())
}
