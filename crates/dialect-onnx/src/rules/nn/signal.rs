//! Fourier transforms, and the windows and filter banks that go with them.

use ir_core::{Constraint, Dim};
use shape_infer::common::axis;
use shape_infer::{About, NodeContext, ShapeError};

use crate::rules::attributes::dtype_attr;
use crate::rules::operands::{dims_of_rank_at_least, scalar};

/// The frequencies in the one-sided spectrum of a real signal.
fn one_side(length: &Dim) -> Dim {
    length / 2 + 1
}

fn require_real_or_complex(cx: &mut NodeContext<'_>, parts: &Dim) -> Result<(), ShapeError> {
    let neither =
        || ShapeError::invalid(format!("the last axis has size {parts}, but must have 1 (real) or 2 (complex)"));
    cx.require_or(Constraint::equal(parts, 1).or(Constraint::equal(parts, 2)), neither)
}

/// BlackmanWindow, HammingWindow and HannWindow.
pub(super) fn window(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let size = scalar(cx, 0).about("the size")?;
    cx.set_result(0, dtype_attr(cx, "output_datatype")?, [size])
}

pub(super) fn mel_weight_matrix(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (bins, length) = (scalar(cx, 0).about("`num_mel_bins`")?, scalar(cx, 1).about("`dft_length`")?);
    cx.set_result(0, dtype_attr(cx, "output_datatype")?, [one_side(&length), bins])
}

pub(super) fn dft(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let mut dims = dims_of_rank_at_least(cx, 0, 2)?.to_vec();
    let last = dims.len() - 1;
    require_real_or_complex(cx, &dims[last])?;
    let (is_one_sided, is_inverse): (bool, bool) = (cx.attr("onesided")?, cx.attr("inverse")?);
    let gives_real = is_one_sided && is_inverse;
    if gives_real {
        cx.require_equal(&dims[last], &2.into()).about("a one-sided spectrum must be complex")?;
    }
    dims[last] = if gives_real { 1 } else { 2 }.into();

    let listed = match cx.has_operand(2) {
        true => scalar(cx, 2).about("the axis")?.as_constant(),
        false => cx.attr::<Option<i64>>("axis")?.or(Some(-2)),
    };
    let Some(listed) = listed else {
        if is_one_sided || cx.has_operand(1) {
            dims[..last].fill(Dim::unknown());
        }
        return cx.set_shape(0, dims);
    };
    let position = axis(listed, dims.len())?;
    if position == last {
        return Err(ShapeError::invalid(format!("axis {listed} holds the real and imaginary parts, not a signal")));
    }
    let length = match cx.has_operand(1) {
        true => scalar(cx, 1).about("`dft_length`")?,
        false if gives_real => 2 * (&dims[position] - 1),
        false => dims[position].clone(),
    };
    dims[position] = if is_one_sided && !is_inverse { one_side(&length) } else { length };
    cx.set_shape(0, dims)
}

pub(super) fn stft(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    // onnxruntime takes a real signal without its last axis too.
    let [batch, samples, parts] = match cx.shape(0)?.dims() {
        Some([batch, samples]) => [batch.clone(), samples.clone(), Dim::ONE],
        Some(_) => cx.operand_dims(0)?,
        None => [Dim::unknown(), Dim::unknown(), Dim::ONE],
    };
    require_real_or_complex(cx, &parts)?;
    let mut frame = if cx.has_operand(3) { scalar(cx, 3).about("`frame_length`")? } else { samples.clone() };
    if cx.has_operand(2) {
        // Execution reads only the window's first size.
        let window = match cx.shape(2)?.rank() {
            Some(_) => dims_of_rank_at_least(cx, 2, 1)?[0].clone(),
            None => Dim::unknown(),
        };
        frame = match cx.has_operand(3) {
            true => cx.require_equal(&window, &frame).about("the window and `frame_length`")?,
            false => window,
        };
    }
    let step = scalar(cx, 1).about("`frame_step`")?;
    cx.require_at_least(&step, 1).about("`frame_step`")?;
    cx.require_at_least(&samples, &frame).about("the frame does not fit the signal")?;
    let frames = cx.div_floor(&(samples - &frame), &step)? + 1;
    let bins = if cx.attr("onesided")? { one_side(&frame) } else { frame };
    cx.set_shape(0, [batch, frames, bins, 2.into()])
}
