//! Convolution and its reverse. Their attributes have an item for each spatial axis, and `groups = 0` is depthwise.

use std::sync::Arc;

use ir_core::{Constraint, Dim};
use shape_infer::{About, NodeContext, ShapeError};

use super::attributes::{FILLED_BORDERS, PerAxis, check_choice, check_length, is_lenient, is_tracts, list};
use super::dtype;
use super::window::Windows;
use crate::catalog::Inferred;

type Dims = PerAxis<Dim>;

/// Like [`operand_dims`]. While their rank is unknown, the result at least gets its element type.
fn operands<const N: usize>(cx: &mut NodeContext<'_>) -> Result<[Arc<[Dim]>; N], ShapeError> {
    let dtype = dtype::accumulated(cx, 0..N)?;
    operand_dims(cx).or_else(|error| cx.set_dtype(0, dtype).and(Err(error)))
}

/// The sizes of the input and its filters. They have one rank, which is at least 2.
fn operand_dims<const N: usize>(cx: &mut NodeContext<'_>) -> Result<[Arc<[Dim]>; N], ShapeError> {
    check_choice(cx, "border", FILLED_BORDERS)?;
    let rank = (0..N).find_map(|operand| cx.operand(operand).dims()).ok_or(ShapeError::NotYetKnown)?.len();
    if rank < 2 {
        return Err(ShapeError::invalid(format!("the input needs a batch and a channel axis, but has rank {rank}")));
    }
    let dims: PerAxis<_> = (0..N).map(|operand| cx.operand_of_rank(operand, rank)).collect::<Result<_, _>>()?;
    Ok(std::array::from_fn(|operand| dims[operand].clone()))
}

/// Checks the bias, which follows `filters` filters, and states the result.
fn finish(cx: &mut NodeContext<'_>, filters: usize, output: &[Dim]) -> Inferred {
    let bias = cx.shape(1 + filters)?;
    if let Some(dims) = bias.dims() {
        // tract drops a bias's axes of size 1, wherever they are.
        let channels = if is_lenient(cx) { bias.element_count() } else { channels_of_bias(cx, dims)? };
        if channels != output[1] {
            let fits = Constraint::equal(&channels, &output[1]).or(Constraint::equal(&channels, 1));
            let message =
                || ShapeError::invalid(format!("the bias has {channels} channels, and the output {}", output[1]));
            cx.require_or(fits, message)?;
        }
    }
    let dtype = dtype::accumulated(cx, 0..1 + filters)?;
    cx.set_result(0, dtype, output)
}

fn channels_of_bias(cx: &mut NodeContext<'_>, dims: &[Dim]) -> Result<Dim, ShapeError> {
    for (_, size) in dims.iter().enumerate().filter(|&(axis, _)| axis != 1) {
        cx.require_equal(size, &Dim::ONE).about("a bias has the shape [1, channels], so its other axes")?;
    }
    Ok(dims.get(1).cloned().unwrap_or(Dim::ONE))
}

/// The number of groups, or `None` for one a channel.
fn groups(cx: &NodeContext<'_>) -> Result<Option<Dim>, ShapeError> {
    match cx.attr::<i64>("groups")? {
        0 => Ok(None),
        count @ 1.. => Ok(Some(count.into())),
        count => Err(ShapeError::invalid(format!("`groups` must not be negative, but is {count}"))),
    }
}

/// Checks a filter of `[filters, channels / groups, ...]` against the number of channels that it reads.
fn check_channels(cx: &mut NodeContext<'_>, channels: &Dim, filter: &[Dim], groups: Option<Dim>) -> Inferred {
    let groups = groups.unwrap_or_else(|| channels.clone());
    cx.require_equal(channels, &(&filter[1] * &groups)).about("the channels, against the filter's times `groups`")?;
    if groups != 1 {
        cx.div_exact(&filter[0], &groups).about("the filters, over `groups`")?;
    }
    Ok(())
}

fn convolve(
    cx: &mut NodeContext<'_>,
    input: &[Dim],
    filter: &[Dim],
    groups: Option<Dim>,
    windows: &Windows,
) -> Result<Dims, ShapeError> {
    check_channels(cx, &input[1], filter, groups)?;
    Ok([input[0].clone(), filter[0].clone()].into_iter().chain(windows.slide(cx, &input[2..])?).collect())
}

/// The shape that `filter` convolves to `input`. That is `wanted`, unless it is empty.
fn deconvolve(
    cx: &mut NodeContext<'_>,
    (input, filter): (&[Dim], &[Dim]),
    groups: Option<Dim>,
    windows: &Windows,
    wanted: &[Dim],
) -> Result<Dims, ShapeError> {
    cx.require_equal(&input[1], &filter[0]).about("the channels, against the filter's first axis")?;
    let channels = if wanted.is_empty() {
        &filter[1] * groups.as_ref().unwrap_or(&input[1])
    } else {
        check_length("output_shape", wanted.len(), input.len())?;
        cx.require_equal(&wanted[0], &input[0]).about("the batch of `output_shape`")?;
        wanted[1].clone()
    };
    check_channels(cx, &channels, filter, groups.or_else(|| wanted.is_empty().then(|| input[1].clone())))?;
    let spatial = windows.spread(cx, &input[2..], wanted.get(2..).unwrap_or_default())?;
    Ok([input[0].clone(), channels].into_iter().chain(spatial).collect())
}

pub(super) fn conv(cx: &mut NodeContext<'_>) -> Inferred {
    let dtype = dtype::accumulated(cx, 0..2)?;
    let output = convolved(cx).or_else(|error| cx.set_dtype(0, dtype).and(Err(error)))?;
    finish(cx, 1, &output)
}

/// The shape that `conv` gives. Its operands may be of any element types.
pub(crate) fn convolved(cx: &mut NodeContext<'_>) -> Result<Dims, ShapeError> {
    let [input, filter] = operand_dims(cx)?;
    convolve(cx, &input, &filter, groups(cx)?, &Windows::of_node(cx, &filter[2..])?)
}

pub(super) fn deconv(cx: &mut NodeContext<'_>) -> Inferred {
    let [input, filter] = operands(cx)?;
    let (windows, wanted) = (Windows::of_node(cx, &filter[2..])?, list(cx, "output_shape")?);
    // A lenient graph falls back on tract's reading where the standard has none.
    let is_foreign =
        cx.provably_equal(&input[1], &filter[0]) == Some(false) || !wanted.is_empty() && wanted.len() < input.len();
    if !(is_tracts(cx) || is_foreign && is_lenient(cx)) {
        let output = deconvolve(cx, (&input, &filter), groups(cx)?, &windows, &wanted)?;
        return finish(cx, 1, &output);
    }
    // tract lays the filter out as for `conv`, and takes only an `output_shape` of the spatial axes.
    check_channels(cx, &input[1], &filter, groups(cx)?)?;
    let spatial = windows.spread(cx, &input[2..], if wanted.len() == input.len() - 2 { &wanted } else { &[] })?;
    let output: Dims = [input[0].clone(), filter[0].clone()].into_iter().chain(spatial).collect();
    finish(cx, 1, &output)
}

pub(super) fn separable_conv(cx: &mut NodeContext<'_>) -> Inferred {
    let [input, plane, point] = operands(cx)?;
    let filtered = convolve(cx, &input, &plane, None, &Windows::of_node(cx, &plane[2..])?).about("`plane_filter`")?;
    let output = convolve(cx, &filtered, &point, groups(cx)?, &Windows::plain(&point[2..])).about("`point_filter`")?;
    finish(cx, 2, &output)
}

pub(super) fn separable_deconv(cx: &mut NodeContext<'_>) -> Inferred {
    let [input, plane, point] = operands(cx)?;
    let (windows, wanted) = (Windows::of_node(cx, &plane[2..])?, list(cx, "output_shape")?);
    let filtered =
        deconvolve(cx, (&input, &point), groups(cx)?, &Windows::plain(&point[2..]), &[]).about("`point_filter`")?;
    let output = deconvolve(cx, (&filtered, &plane), None, &windows, &wanted).about("`plane_filter`")?;
    finish(cx, 2, &output)
}
