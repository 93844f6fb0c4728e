//! Operators on images, sampling grids and boxes.

use ir_core::{Dim, TensorShape};
use shape_infer::{About, NodeContext, ShapeError};

use super::windows::per_axis;
use crate::rules::operands::{dims_of_rank_at_least, expect, vector};

pub(super) fn affine_grid(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let size = vector(cx, 1)?;
    let ([batch, _, spatial @ ..], 4 | 5) = (&*size, size.len()) else {
        return Err(ShapeError::invalid(format!("`size` has length {}, but must have 4 or 5", size.len())));
    };
    let axes = Dim::from(spatial.len());
    expect(cx, 0, "`theta`", &[batch.clone(), axes.clone(), &axes + 1])?;
    let [batch, ..] = cx.operand_dims::<3>(0)?;
    cx.set_shape(0, [&batch].into_iter().chain(spatial).chain([&axes]).collect::<TensorShape>())
}

pub(crate) fn grid_sample(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let rank = dims_of_rank_at_least(cx, usize::from(cx.operand(0).dims().is_none()), 3)?.len();
    let (input, grid) = (cx.operand_of_rank(0, rank)?, cx.operand_of_rank(1, rank)?);
    cx.require_equal(&input[0], &grid[0]).about("the batch sizes of the input and the grid")?;
    cx.require_equal(&grid[rank - 1], &(rank - 2).into()).about("the grid's coordinates and the spatial axes")?;
    cx.set_shape(0, input[..2].iter().chain(&grid[1..rank - 1]).collect::<TensorShape>())
}

/// Pools each region of interest, given as this many numbers, to a patch. Gives the number of regions.
fn pool_regions(cx: &mut NodeContext<'_>, numbers: i64, [height, width]: [Dim; 2]) -> Result<Dim, ShapeError> {
    let [_, channels, _, _] = cx.operand_dims(0)?;
    let [regions, found] = cx.operand_dims(1)?;
    cx.require_equal(&found, &numbers.into()).about("the numbers that describe a region")?;
    cx.set_shape(0, [regions.clone(), channels, height, width])?;
    Ok(regions)
}

pub(super) fn max_roi_pool(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let patch = per_axis(cx, "pooled_shape", 2, 1)?;
    pool_regions(cx, 5, [patch[0].into(), patch[1].into()]).map(drop)
}

pub(super) fn roi_align(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let regions =
        pool_regions(cx, 4, [cx.positive_attr("output_height")?, cx.positive_attr("output_width")?].map(Dim::from))?;
    expect(cx, 2, "the batch indices", &[regions])
}

pub(super) fn non_max_suppression(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [batch, _, boxes] = cx.operand_dims(1)?;
    expect(cx, 0, "the boxes", &[batch, boxes, 4.into()])?;
    // With no limit given, the limit is 0.
    let selected = if cx.has_operand(2) { Dim::unknown() } else { Dim::ZERO };
    cx.set_shape(0, [selected, 3.into()])
}

pub(super) fn image_decoder(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.operand_of_rank(0, 1)?;
    let channels: i64 = cx.choice_attr("pixel_format", &[("RGB", 3), ("BGR", 3), ("Grayscale", 1)])?;
    cx.set_shape(0, [Dim::unknown(), Dim::unknown(), channels.into()])
}
