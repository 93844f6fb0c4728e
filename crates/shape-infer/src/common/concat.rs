//! Joining tensors along an axis, and cutting one up.

use ir_core::{Dim, TensorShape};

use crate::{About, NodeContext, ShapeError};

/// The shape of tensors joined along `axis`. Their ranks and other sizes must agree.
pub fn concat<S: AsRef<[Dim]>>(cx: &mut NodeContext<'_>, shapes: &[S], axis: i64) -> Result<Vec<Dim>, ShapeError> {
    let (first, others) = shapes.split_first().ok_or_else(|| ShapeError::invalid("there is nothing to concatenate"))?;
    let mut dims = first.as_ref().to_vec();
    let joined = super::axis(axis, dims.len())?;
    for other in others.iter().map(S::as_ref) {
        if other.len() != dims.len() {
            return Err(ShapeError::Rank { expected: dims.len(), found: other.len() });
        }
        for (axis, (size, other)) in dims.iter_mut().zip(other).enumerate() {
            if axis == joined {
                *size += other;
            } else if size != other {
                *size = cx.require_equal(size, other).map_err(|error| error.about(format!("axis {axis}")))?;
            }
        }
    }
    Ok(dims)
}

/// The shape of these operands joined along `axis`. The rank of any one of them, or of result 0, is required of all.
pub fn concat_operands(
    cx: &mut NodeContext<'_>,
    operands: impl IntoIterator<Item = usize, IntoIter: Clone>,
    axis: i64,
) -> Result<TensorShape, ShapeError> {
    let operands = operands.into_iter();
    let known = operands.clone().find_map(|operand| cx.operand(operand).dims()).or(cx.result(0).dims());
    let Some(rank) = known.map(<[Dim]>::len) else { return Ok(TensorShape::unknown()) };
    let shapes = operands.map(|operand| cx.operand_of_rank(operand, rank)).collect::<Result<Vec<_>, _>>()?;
    concat(cx, &shapes, axis).map(TensorShape::from)
}

/// The shape of each of `parts` equal pieces cut along `axis`.
pub fn split_equally(cx: &mut NodeContext<'_>, dims: &[Dim], axis: i64, parts: usize) -> Result<Vec<Dim>, ShapeError> {
    let (mut piece, axis) = (dims.to_vec(), super::axis(axis, dims.len())?);
    piece[axis] = cx.div_exact(&dims[axis], &parts.into()).about("the split axis")?;
    Ok(piece)
}
