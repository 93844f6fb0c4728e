//! Convolution and its reverse. Their attributes have an item for each spatial axis, and `groups = 0` is depthwise.

use std::sync::Arc;

use ir_core::{Constraint, DType, Dim};
use shape_infer::{About, NodeContext, ShapeError};
use smallvec::smallvec;

use super::attributes::{FILLED_BORDERS, PerAxis, check_choice, check_length, list};
use super::dtype;
use super::window::Windows;
use crate::family::Inferred;
use crate::leniency::{has_tract_meaning, is_lenient};

type Dims = PerAxis<Dim>;

/// States the result of a convolution with `N - 1` filters. While `shape` is not known, it still gets its element type.
fn convolution<const N: usize>(
    cx: &mut NodeContext<'_>,
    shape: impl FnOnce(&mut NodeContext<'_>, [Arc<[Dim]>; N]) -> Result<Dims, ShapeError>,
) -> Inferred {
    let dtype = dtype::accumulated(cx, 0..N)?;
    match operand_dims(cx).and_then(|operands| shape(cx, operands)) {
        Ok(output) => finish(cx, N, dtype, &output),
        Err(error) => cx.set_dtype(0, dtype).and(Err(error)),
    }
}

/// The sizes of the input and its filters. They have one rank, which is at least 2.
fn operand_dims<const N: usize>(cx: &mut NodeContext<'_>) -> Result<[Arc<[Dim]>; N], ShapeError> {
    check_choice(cx, "border", FILLED_BORDERS)?;
    let rank = (0..N).find_map(|operand| cx.operand(operand).dims()).ok_or(ShapeError::NotYetKnown)?.len();
    if rank < 2 {
        return Err(ShapeError::invalid(format!("the input needs a batch and a channel axis, but has rank {rank}")));
    }
    let mut all = std::array::from_fn(|_| Arc::default());
    for (operand, dims) in all.iter_mut().enumerate() {
        *dims = cx.operand_of_rank(operand, rank)?;
    }
    Ok(all)
}

/// Checks the bias, which is the operand at `position`, and states the result.
fn finish(cx: &mut NodeContext<'_>, position: usize, dtype: Option<DType>, output: &[Dim]) -> Inferred {
    let bias = cx.shape(position)?;
    if let Some(dims) = bias.dims() {
        // tract drops a bias's axes of size 1, wherever they are.
        let channels = if is_lenient(cx) { bias.element_count() } else { channels_of_bias(cx, dims)? };
        if channels != output[1] && channels != 1 {
            let fits = Constraint::equal(&channels, &output[1]).or(Constraint::equal(&channels, 1));
            let message =
                || ShapeError::invalid(format!("the bias has {channels} channels, and the output {}", output[1]));
            cx.require_or(fits, message)?;
        }
    }
    cx.set_result(0, dtype, output)
}

fn channels_of_bias(cx: &mut NodeContext<'_>, dims: &[Dim]) -> Result<Dim, ShapeError> {
    for (_, size) in dims.iter().enumerate().filter(|&(axis, _)| axis != 1) {
        cx.require_equal(size, &Dim::ONE).about("a bias has the shape [1, channels], so its other axes")?;
    }
    Ok(dims.get(1).cloned().unwrap_or(Dim::ONE))
}

/// The number of groups, or `None` for one group per channel.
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
    windows: &Windows<'_>,
) -> Result<Dims, ShapeError> {
    check_channels(cx, &input[1], filter, groups)?;
    let mut output = smallvec![input[0].clone(), filter[0].clone()];
    windows.slide(cx, &input[2..], &mut output)?;
    Ok(output)
}

/// The shape that `filter` convolves to `input`. That is `wanted`, unless it is empty.
fn deconvolve(
    cx: &mut NodeContext<'_>,
    (input, filter): (&[Dim], &[Dim]),
    groups: Option<Dim>,
    windows: &Windows<'_>,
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

fn filtered(cx: &mut NodeContext<'_>, [input, filter]: [Arc<[Dim]>; 2]) -> Result<Dims, ShapeError> {
    convolve(cx, &input, &filter, groups_of_filter(cx, &filter)?, &Windows::of_node(cx, &filter[2..])?)
}

/// Like [`groups`]. tract takes 0 for one group per filter, which is used where the standard's cannot fit.
fn groups_of_filter(cx: &NodeContext<'_>, filter: &[Dim]) -> Result<Option<Dim>, ShapeError> {
    let fits_only_tract = || filter[1].as_constant() > Some(1) && is_lenient(cx);
    Ok(groups(cx)?.or_else(|| fits_only_tract().then(|| filter[0].clone())))
}

pub(super) fn conv(cx: &mut NodeContext<'_>) -> Inferred {
    convolution(cx, filtered)
}

/// The shape that `conv` gives. Its operands may be of any element types.
pub(crate) fn convolved(cx: &mut NodeContext<'_>) -> Result<Dims, ShapeError> {
    operand_dims(cx).and_then(|operands| filtered(cx, operands))
}

pub(super) fn deconv(cx: &mut NodeContext<'_>) -> Inferred {
    convolution(cx, |cx, [input, filter]| {
        let (windows, wanted) = (Windows::of_node(cx, &filter[2..])?, list(cx, "output_shape")?);
        // A lenient graph falls back on tract's reading where the standard has none.
        let fits_only_tract =
            cx.provably_equal(&input[1], &filter[0]) == Some(false) || !wanted.is_empty() && wanted.len() < input.len();
        if !(has_tract_meaning(cx) || fits_only_tract && is_lenient(cx)) {
            return deconvolve(cx, (&input, &filter), groups(cx)?, &windows, &wanted);
        }
        // tract lays the filter out as for `conv`, and takes only an `output_shape` of the spatial axes.
        check_channels(cx, &input[1], &filter, groups_of_filter(cx, &filter)?)?;
        let spatial = windows.spread(cx, &input[2..], if wanted.len() == input.len() - 2 { &wanted } else { &[] })?;
        Ok([input[0].clone(), filter[0].clone()].into_iter().chain(spatial).collect())
    })
}

pub(super) fn separable_conv(cx: &mut NodeContext<'_>) -> Inferred {
    convolution(cx, |cx, [input, plane, point]| {
        let filtered =
            convolve(cx, &input, &plane, None, &Windows::of_node(cx, &plane[2..])?).about("`plane_filter`")?;
        convolve(cx, &filtered, &point, groups(cx)?, &Windows::plain(&point[2..])).about("`point_filter`")
    })
}

pub(super) fn separable_deconv(cx: &mut NodeContext<'_>) -> Inferred {
    convolution(cx, |cx, [input, plane, point]| {
        let (windows, wanted) = (Windows::of_node(cx, &plane[2..])?, list(cx, "output_shape")?);
        let filtered =
            deconvolve(cx, (&input, &point), groups(cx)?, &Windows::plain(&point[2..]), &[]).about("`point_filter`")?;
        deconvolve(cx, (&filtered, &plane), None, &windows, &wanted).about("`plane_filter`")
    })
}
