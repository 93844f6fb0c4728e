//! tract's operations that resample an image or a signal.

use ir_core::{Dim, TensorShape};
use shape_infer::common::Window;
use shape_infer::{About, Contents, NodeContext, Real, ShapeError};

use crate::catalog::Inferred;
use crate::standard::attributes::{axis, check_length};
use crate::standard::elementwise::whole_numbers;
use crate::standard::layout::input_dims;

const SCALES: usize = 1;

pub(super) const GRID_SAMPLE: &str =
    "fragment _(input: tensor<scalar>, grid: tensor<scalar>, mode: string = 'bilinear',
    padding_mode: string = 'zeros', align_corners: logical = false) -> (output: tensor<scalar>)";

pub(super) fn resize(cx: &mut NodeContext<'_>) -> Inferred {
    const SIZES: usize = 2;
    if cx.has_operand(SCALES) == cx.has_operand(SIZES) {
        return Err(ShapeError::invalid("exactly one of `scales` and `sizes` must be given"));
    }
    let Some(sizes) = whole_numbers(cx, SIZES) else { return rescale(cx) };
    check_length("sizes", sizes.len(), input_dims(cx)?.len())?;
    cx.set_result(0, cx.dtype(0), sizes)
}

/// Multiplies each size by its scale, if the scales are known.
pub(super) fn rescale(cx: &mut NodeContext<'_>) -> Inferred {
    let dims = input_dims(cx)?;
    let shape = match (whole_numbers(cx, SCALES), cx.contents(SCALES)) {
        (Some(scales), _) => {
            check_length("scales", scales.len(), dims.len())?;
            dims.iter().zip(scales).map(|(size, scale)| size * scale).collect()
        }
        (_, Some(Contents::Reals(scales))) => {
            check_length("scales", scales.len(), dims.len())?;
            dims.iter().zip(scales.iter()).map(|(size, scale)| scaled(size, scale)).collect()
        }
        _ => TensorShape::of_rank(dims.len()),
    };
    cx.set_result(0, cx.dtype(0), shape)
}

/// tract multiplies in `f32` and truncates. That is plain arithmetic only for a scale with few binary places.
fn scaled(size: &Dim, scale: &Real) -> Dim {
    const PARTS: u8 = 16;
    let &Real::Constant(scale) = scale else { return Dim::unknown() };
    let whole = |real: f32| (real.abs() < i64::MAX as f32).then_some(real as i64);
    let parts = scale as f32 * f32::from(PARTS);
    let product = match size.as_constant() {
        Some(size) if scale.fract() != 0.0 => whole(size as f32 * scale as f32).map(Dim::from),
        _ => whole(parts).filter(|_| parts.fract() == 0.0).map(|parts| size * parts / i64::from(PARTS)),
    };
    product.unwrap_or_else(Dim::unknown)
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

/// The reverse of [`stft`].
pub(super) fn istft(cx: &mut NodeContext<'_>) -> Inferred {
    let mut dims = input_dims(cx)?.to_vec();
    let (axis, frame): (_, Dim) = (axis(cx, dims.len().saturating_sub(2))?, cx.attr("frame")?);
    let frames = dims.remove(axis);
    dims[axis] = Window::new(frame).stride(cx.attr("stride")?).spread(cx, &frames)?;
    cx.set_result(0, cx.dtype(0), dims)
}
