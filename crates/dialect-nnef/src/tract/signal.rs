//! tract's operations that resample an image or a signal.

use ir_core::{Dim, TensorShape};
use shape_infer::common::Window;
use shape_infer::{About, Contents, NodeContext, Real, ShapeError};

use crate::family::Inferred;
use crate::numbers::whole_in_f32;
use crate::standard::attributes::{axis, check_length, list};
use crate::standard::elementwise::whole_numbers;
use crate::standard::layout::input_dims;

pub(crate) const SCALES: usize = 1;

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

/// ONNX's resize has `sizes` where no scales give them.
pub(super) fn onnx_resize(cx: &mut NodeContext<'_>) -> Inferred {
    let sizes = list::<Dim>(cx, "sizes")?;
    if sizes.is_empty() {
        return rescale(cx);
    }
    check_length("sizes", sizes.len(), input_dims(cx)?.len())?;
    cx.set_result(0, cx.dtype(0), &sizes[..])
}

/// Multiplies each size by its scale, if the scales are known.
fn rescale(cx: &mut NodeContext<'_>) -> Inferred {
    let dims = input_dims(cx)?;
    let Some(scales) = scales(cx) else { return cx.set_result(0, cx.dtype(0), TensorShape::of_rank(dims.len())) };
    check_length("scales", scales.len(), dims.len())?;
    let scaled = dims.iter().zip(scales).map(|(size, scale)| scaled(size, scale).unwrap_or_else(Dim::unknown));
    cx.set_result(0, cx.dtype(0), scaled.collect::<TensorShape>())
}

/// The scales as tract sees them. One that is not known is NaN.
fn scales(cx: &NodeContext<'_>) -> Option<Vec<f32>> {
    let real = |real: &Real| if let Real::Constant(real) = real { *real as f32 } else { f32::NAN };
    match cx.contents(SCALES)? {
        Contents::Reals(scales) => Some(scales.iter().map(real).collect()),
        Contents::Ints(scales) => {
            Some(scales.iter().map(|it| it.as_constant().map_or(f32::NAN, |it| it as f32)).collect())
        }
        _ => None,
    }
}

/// tract multiplies a constant size in `f32` and truncates. It scales a symbolic one by a fraction, which is plain
/// for a scale with few binary places.
fn scaled(size: &Dim, scale: f32) -> Option<Dim> {
    const PARTS: u8 = 16;
    match size.as_constant() {
        _ if scale == 1.0 => Some(size.clone()),
        Some(size) => whole_in_f32((size as f32 * scale).trunc().into()).map(Dim::from),
        None => whole_in_f32((scale * f32::from(PARTS)).into()).map(|parts| size * parts / i64::from(PARTS)),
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
    // tract gives no frames for a signal that is just too short, so the fit is no constraint.
    if dims[axis].is_symbolic() {
        cx.assume_positive(&(&dims[axis] - &frame + 1)).about("the room for a frame")?;
    }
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
