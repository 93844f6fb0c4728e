//! The operations of `tract_core` that resample an image or a signal.

use ir_core::{Dim, TensorShape};
use shape_infer::common::Window;
use shape_infer::{About, Contents, NodeContext, Real, ShapeError};

use crate::catalog::Inferred;
use crate::standard::attributes::{axis, check_length};
use crate::standard::elementwise::whole_numbers;
use crate::standard::layout::input_dims;

pub(super) fn resize(cx: &mut NodeContext<'_>) -> Inferred {
    const SCALES: usize = 1;
    const SIZES: usize = 2;
    if cx.has_operand(SCALES) == cx.has_operand(SIZES) {
        return Err(ShapeError::invalid("exactly one of `scales` and `sizes` must be given"));
    }
    let dims = input_dims(cx)?;
    let shape = match (whole_numbers(cx, SIZES), whole_numbers(cx, SCALES), cx.contents(SCALES)) {
        (Some(sizes), _, _) => check_length("sizes", sizes.len(), dims.len()).map(|()| sizes.into())?,
        (_, Some(scales), _) => {
            check_length("scales", scales.len(), dims.len())?;
            dims.iter().zip(scales).map(|(size, scale)| size * scale).collect()
        }
        (_, _, Some(Contents::Reals(scales))) => {
            check_length("scales", scales.len(), dims.len())?;
            dims.iter().zip(scales.iter()).map(|(size, scale)| scaled(size, scale)).collect()
        }
        _ => TensorShape::of_rank(dims.len()),
    };
    cx.set_result(0, cx.dtype(0), shape)
}

/// tract multiplies in `f32` and truncates.
fn scaled(size: &Dim, scale: &Real) -> Dim {
    match (size.as_constant(), scale) {
        (_, &Real::Constant(scale)) if scale.fract() == 0.0 => size * (scale as i64),
        (Some(size), &Real::Constant(scale)) => ((size as f32 * scale as f32) as i64).into(),
        _ => Dim::unknown(),
    }
}

pub(super) fn grid_sample(cx: &mut NodeContext<'_>) -> Inferred {
    let input = input_dims(cx)?;
    let grid = cx.operand_of_rank(1, input.len())?;
    let ([batch, channels, ..], [_, points @ .., coordinates]) = (&input[..], &grid[..]) else {
        return Err(ShapeError::invalid("the input needs a batch and a channel axis"));
    };
    cx.require_equal(coordinates, &points.len().into()).about("the coordinates of a point")?;
    cx.set_result(0, cx.dtype(0), [batch, channels].into_iter().chain(points).collect::<TensorShape>())
}

/// `axis` becomes two: the frames, and the frequencies of each.
pub(super) fn stft(cx: &mut NodeContext<'_>) -> Inferred {
    let mut dims = input_dims(cx)?.to_vec();
    let (axis, frame): (_, Dim) = (axis(cx, dims.len().saturating_sub(1))?, cx.attr("frame")?);
    cx.require_equal(&dims[dims.len() - 1], &2.into()).about("the real and imaginary parts")?;
    dims[axis] = Window::new(&frame).stride(cx.attr("stride")?).slide(cx, &dims[axis])?;
    dims.insert(axis + 1, frame);
    cx.set_result(0, cx.dtype(0), dims)
}
