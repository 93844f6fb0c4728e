//! Operators that move the ends of axes, inwards or outwards.

use ir_core::Tensor;
use ir_eval::{Padding, Span, sizes};
use shape_infer::FoldContext;

use super::Fold;
use super::operands::{axes_or_first, data, data_with_axes, float, list, naturals, position, zero};

pub(super) const FOLDS: &[(&str, Fold)] = &[("CenterCropPad", center_crop_pad), ("Pad", pad), ("Slice", slice)];

fn slice(cx: &FoldContext<'_>) -> Option<Tensor> {
    let ((x, from), starts, ends) = (data_with_axes(cx)?, list(cx, "starts", 1)?, list(cx, "ends", 2)?);
    let axes = axes_or_first(cx, 3, starts.len(), from.len())?;
    let steps = if cx.operand(4).is_some() { list(cx, "steps", 4)? } else { vec![1; starts.len()] };
    if [ends.len(), axes.len(), steps.len()] != [starts.len(); 3] {
        return None;
    }
    let cut = |(at, &axis): (usize, &usize)| Some((axis, span(from[axis], starts[at], ends[at], steps[at])?));
    cx.eval().slice(x, &axes.iter().enumerate().map(cut).collect::<Option<Vec<_>>>()?)
}

fn span(size: usize, start: i64, end: i64, step: i64) -> Option<Span> {
    let size = size as i64;
    let from_start = |index: i64| if index < 0 { index + size } else { index };
    // Execution reads the greatest integer of either width as "to the end", whichever way the slice runs.
    let end = (end != i64::MAX && end != i64::from(i32::MAX)).then(|| from_start(end));
    let (start, distance) = match step {
        0 => return None,
        _ if size == 0 => (0, 0),
        1.. => {
            let start = from_start(start).clamp(0, size);
            (start, end.unwrap_or(size).clamp(0, size) - start)
        }
        _ => {
            let start = from_start(start).clamp(0, size - 1);
            (start, start - end.unwrap_or(-1).clamp(-1, size - 1))
        }
    };
    let length = (distance.max(0) as u64).div_ceil(step.unsigned_abs());
    Some(Span::new(start as usize, length as usize).step(step.try_into().ok()?))
}

pub(super) fn split(cx: &FoldContext<'_>) -> Option<Vec<Tensor>> {
    let ((x, from), count) = (data(cx)?, cx.node().results().len());
    let axis = position(cx.attr::<Option<i64>>("axis")?.unwrap_or(0), from.len())?;
    let (size, given) = (from[axis], naturals(&list(cx, "split", 1)?)?);
    let lengths = match (given.is_empty(), cx.attr::<Option<usize>>("num_outputs")?) {
        (false, None) => given,
        (true, None) => vec![size.checked_div(count)?; count],
        (true, Some(asked @ 1..)) if asked == count => {
            let chunk = size.div_ceil(count);
            let last = size.checked_sub(chunk * (count - 1)).filter(|&last| last > 0)?;
            std::iter::repeat_n(chunk, count - 1).chain([last]).collect()
        }
        _ => return None,
    };
    if lengths.len() != count || lengths.iter().try_fold(size, |left, &length| left.checked_sub(length))? != 0 {
        return None;
    }
    cx.eval().reserve(x.dtype(), &from)?;
    let mut end = 0;
    let piece = |length| {
        end += length;
        cx.eval().slice(x, &[(axis, Span::new(end - length, length))])
    };
    lengths.into_iter().map(piece).collect()
}

fn pad(cx: &FoldContext<'_>) -> Option<Tensor> {
    let (x, from) = data_with_axes(cx)?;
    let axes = axes_or_first(cx, 3, from.len(), from.len())?;
    let pads = cx.attr("paddings").or_else(|| list(cx, "pads", 1)).filter(|pads| pads.len() == 2 * axes.len())?;
    let value = match (cx.operand(2), float(cx, "value")) {
        (Some(value), _) => value.clone(),
        (None, Some(value)) => cx.scratch().tensor(x.dtype(), &[], &[value])?,
        (None, None) => zero(x.dtype())?,
    };
    let padding = match cx.attr("mode")? {
        "constant" => Padding::Constant(&value),
        // Runtimes differ on whether these see the entries that are cropped.
        _ if pads.iter().any(|&amount| amount < 0) => return None,
        "edge" => Padding::Edge,
        "reflect" => Padding::Reflect,
        "wrap" => Padding::Wrap,
        _ => return None,
    };
    crop_and_pad(cx, &axes, &|at| [pads[at], pads[axes.len() + at]], padding)
}

fn center_crop_pad(cx: &FoldContext<'_>) -> Option<Tensor> {
    let (x, from) = data_with_axes(cx)?;
    let axes = axes_or_first(cx, 2, from.len(), from.len())?;
    let to = naturals(&list(cx, "shape", 1)?).filter(|to| to.len() == axes.len())?;
    let amounts = |at: usize| {
        let growth = to[at] as i64 - from[axes[at]] as i64;
        [growth / 2, growth - growth / 2]
    };
    crop_and_pad(cx, &axes, &amounts, Padding::Constant(&zero(x.dtype())?))
}

/// Adds `amounts(i)` before and after `axes[i]`. A negative amount crops.
fn crop_and_pad(
    cx: &FoldContext<'_>,
    axes: &[usize],
    amounts: &dyn Fn(usize) -> [i64; 2],
    padding: Padding<'_>,
) -> Option<Tensor> {
    let (x, from) = data(cx)?;
    sizes::listed(axes, from.len())?;
    let (mut spans, mut margins) = (Vec::new(), vec![[0; 2]; from.len()]);
    for (at, &axis) in axes.iter().enumerate() {
        let [front, back] = amounts(at).map(|amount| amount.min(0).unsigned_abs() as usize);
        if [front, back] != [0, 0] {
            spans.push((axis, Span::new(front, from[axis].checked_sub(front)?.checked_sub(back)?)));
        }
        margins[axis] = amounts(at).map(|amount| amount.max(0) as usize);
    }
    let cropped = if spans.is_empty() { x.clone() } else { cx.eval().slice(x, &spans)? };
    cx.eval().pad(&cropped, &margins, padding)
}
