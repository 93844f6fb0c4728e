//! Choosing, dropping, adding and reordering axes.

use ir_core::Dim;
use smallvec::{SmallVec, smallvec};

use crate::{About, NodeContext, ShapeError};

/// The position of an axis, where a negative one counts from the end.
#[inline]
pub fn axis(axis: i64, rank: usize) -> Result<usize, ShapeError> {
    let position = match usize::try_from(axis) {
        Ok(position) => Some(position),
        Err(_) => usize::try_from(axis.unsigned_abs()).ok().and_then(|from_end| rank.checked_sub(from_end)),
    };
    position.filter(|&position| position < rank).ok_or(ShapeError::Axis { axis, rank })
}

/// The positions of distinct axes, in the order given.
pub fn axes(axes: &[i64], rank: usize) -> Result<Vec<usize>, ShapeError> {
    let mut positions = Vec::with_capacity(axes.len().min(rank));
    for_each_axis(axes, rank, |position| positions.push(position)).map(|()| positions)
}

/// Visits the position of each axis, and refuses one that is listed twice.
#[inline]
fn for_each_axis(axes: &[i64], rank: usize, mut visit: impl FnMut(usize)) -> Result<(), ShapeError> {
    let mut is_listed: SmallVec<[bool; 16]> = smallvec![false; rank];
    for &given in axes {
        let position = axis(given, rank)?;
        if std::mem::replace(&mut is_listed[position], true) {
            return Err(ShapeError::invalid(format!("axis {position} is listed twice")));
        }
        visit(position);
    }
    Ok(())
}

/// The shape after reducing over the axes at `positions`, which stay as 1 if `keep` is set.
pub fn reduce(dims: &[Dim], positions: &[usize], keep: bool) -> Vec<Dim> {
    let reduced = |(axis, size): (usize, &Dim)| {
        if positions.contains(&axis) { keep.then_some(Dim::ONE) } else { Some(size.clone()) }
    };
    dims.iter().enumerate().filter_map(reduced).collect()
}

/// The shape without the given axes, each of which must be 1.
pub fn squeeze(cx: &mut NodeContext<'_>, dims: &[Dim], dropped: &[i64]) -> Result<Vec<Dim>, ShapeError> {
    let positions = axes(dropped, dims.len())?;
    for &position in &positions {
        cx.require_equal(&dims[position], &Dim::ONE).about("a squeezed axis")?;
    }
    Ok(reduce(dims, &positions, false))
}

/// The shape with a 1 at each of the given axes of the result.
pub fn unsqueeze(dims: &[Dim], added: &[i64]) -> Result<Vec<Dim>, ShapeError> {
    let rank = dims.len() + added.len();
    let mut is_added: SmallVec<[bool; 16]> = smallvec![false; rank];
    for &given in added {
        if std::mem::replace(&mut is_added[axis(given, rank)?], true) {
            return Err(ShapeError::invalid(format!("axis {given} is listed twice")));
        }
    }
    let mut old = dims.iter().cloned();
    Ok(is_added.iter().map(|&is_added| if is_added { None } else { old.next() }.unwrap_or(Dim::ONE)).collect())
}

/// The shape with a new axis of `size`, which is axis `added` of the result.
pub fn insert_axis(dims: &[Dim], added: i64, size: impl Into<Dim>) -> Result<Vec<Dim>, ShapeError> {
    let (before, after) = dims.split_at(axis(added, dims.len() + 1)?);
    Ok([before, &[size.into()], after].concat())
}

/// The shape whose axis `i` is axis `permutation[i]` of `dims`.
pub fn transpose(dims: &[Dim], permutation: &[i64]) -> Result<Vec<Dim>, ShapeError> {
    if permutation.len() != dims.len() {
        return Err(ShapeError::Rank { expected: permutation.len(), found: dims.len() }.about("the permutation"));
    }
    let mut permuted = Vec::with_capacity(dims.len());
    for_each_axis(permutation, dims.len(), |position| permuted.push(dims[position].clone()))
        .about("the permutation")?;
    Ok(permuted)
}
