//! Padding, and the operators that move blocks of an image to its channels or its batch and back.

use ir_core::Dim;
use shape_infer::{About, NodeContext, RuleTable, ShapeError};

use super::declare::{Declare, PAIRS, operator};
use super::layout::Layout;
use super::relation::{Outcome, check_positive, keeping_dtype, scaled, wrong_length};

pub(super) fn add(table: RuleTable) -> RuleTable {
    let pixels = |name| operator(name, 1).with("block_size", 1).with("layout", "NCHW").with("mode", "DCR");
    let blocks = |name, margins| operator(name, 1).with("block_shape", [1, 1]).attr(margins, PAIRS);
    table
        .op(operator("nn.pad", 2).attr("pad_width", PAIRS).with("pad_mode", "constant"), keeping_dtype(pad))
        .op(operator("nn.mirror_pad", 1).with("mode", "SYMMETRIC").attr("pad_width", PAIRS), keeping_dtype(mirror_pad))
        .op(pixels("nn.depth_to_space"), keeping_dtype(depth_to_space))
        .op(pixels("nn.space_to_depth"), keeping_dtype(space_to_depth))
        .op(blocks("nn.space_to_batch_nd", "paddings").with("pad_value", 0.0), keeping_dtype(space_to_batch))
        .op(blocks("nn.batch_to_space_nd", "crops"), keeping_dtype(batch_to_space))
}

/// The sum of each `[before, after]` pair of an attribute.
fn margins(cx: &NodeContext<'_>, name: &str) -> Outcome<Vec<Dim>> {
    let malformed = |_| ShapeError::invalid(format!("`{name}` must be a list of [before, after] pairs"));
    let total = |[before, after]: [i64; 2]| {
        let overflow = || ShapeError::invalid(format!("`{name}` does not fit 64 bits"));
        before.checked_add(after).map(Dim::from).ok_or_else(overflow)
    };
    cx.attr::<Vec<[i64; 2]>>(name).map_err(malformed)?.into_iter().map(total).collect()
}

/// A negative width crops.
fn pad(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let margins = margins(cx, "pad_width")?;
    let dims = cx.operand_of_rank(0, margins.len()).about("the length of `pad_width`")?;
    Ok(dims.iter().zip(margins).map(|(size, margin)| if margin == 0 { size.clone() } else { size + margin }).collect())
}

fn mirror_pad(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let dims = pad(cx)?;
    match cx.attr::<Vec<[i64; 2]>>("pad_width")?.into_iter().flatten().find(|&width| width < 0) {
        Some(width) => Err(ShapeError::invalid(format!("`pad_width` must not be negative, but has {width}"))),
        None => Ok(dims),
    }
}

/// Channels that fill no whole block are dropped.
fn depth_to_space(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let (block, layout) = (cx.positive_attr("block_size")?, Layout::arranging(cx, "layout", &["NCHW"])?);
    let data = layout.view(cx, 0)?;
    layout.shape(|letter| match letter {
        b'N' => Ok(data.size(letter)),
        b'C' => Ok(data.size(letter) / block / block),
        _ => scaled(&data.size(letter), [block]),
    })
}

/// Rows and columns that fill no whole block are dropped.
fn space_to_depth(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let (block, layout) = (cx.positive_attr("block_size")?, Layout::arranging(cx, "layout", &["NCHW"])?);
    let data = layout.view(cx, 0)?;
    layout.shape(|letter| match letter {
        b'N' => Ok(data.size(letter)),
        b'C' => scaled(&data.size(letter), [block, block]),
        _ => Ok(data.size(letter) / block),
    })
}

/// The block size and the margin of each axis after the batch that is cut into blocks.
type Blocks = Vec<(i64, Dim)>;

/// The data's sizes and its blocks.
fn blocked(cx: &NodeContext<'_>, margins_name: &str) -> Outcome<(Vec<Dim>, Blocks)> {
    let (blocks, margins) = (cx.attr::<Vec<i64>>("block_shape")?, margins(cx, margins_name)?);
    if margins.len() != blocks.len() {
        return Err(wrong_length(margins_name, blocks.len(), margins.len()));
    }
    let dims = cx.dims(0)?;
    if blocks.len() >= dims.len() {
        return Err(wrong_length("block_shape", format!("less than the rank, {}", dims.len()), blocks.len()));
    }
    let checked = |(block, margin)| Ok((check_positive("block_shape", block)?, margin));
    Ok((dims.to_vec(), blocks.into_iter().zip(margins).map(checked).collect::<Outcome<_>>()?))
}

fn space_to_batch(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let (mut dims, blocks) = blocked(cx, "paddings")?;
    for (axis, (block, padding)) in (1..).zip(blocks) {
        dims[0] = scaled(&dims[0], [block])?;
        dims[axis] = cx.div_exact(&(&dims[axis] + padding), &block.into()).about("a padded axis and its block")?;
    }
    Ok(dims)
}

fn batch_to_space(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let (mut dims, blocks) = blocked(cx, "crops")?;
    let cells = scaled(&Dim::ONE, blocks.iter().map(|&(block, _)| block))?;
    dims[0] = cx.div_exact(&dims[0], &cells).about("the batch and `block_shape`")?;
    for (axis, (block, crop)) in (1..).zip(blocks) {
        dims[axis] = scaled(&dims[axis], [block])? - crop;
    }
    Ok(dims)
}
