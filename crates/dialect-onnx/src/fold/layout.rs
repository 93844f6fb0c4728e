//! Operators that rearrange or repeat all of their operands' elements.

use ir_core::Tensor;
use ir_eval::sizes;
use shape_infer::FoldContext;

use super::Fold;
use super::operands::{data, flag, ints, list, naturals, opset, position, positions};

pub(super) const FOLDS: &[(&str, Fold)] = &[
    ("Concat", |cx| {
        let axis = position(cx.attr::<Option<i64>>("axis")?.unwrap_or(1), data(cx)?.1.len())?;
        cx.eval().concat(&cx.operands().collect::<Vec<_>>(), axis)
    }),
    ("DepthToSpace", depth_to_space),
    ("Expand", |cx| {
        let (x, from) = data(cx)?;
        cx.eval().broadcast(x, &sizes::broadcast(&from, &naturals(&list(cx, "shape", 1)?)?)?)
    }),
    ("Flatten", flatten),
    ("Identity", |cx| cx.operand(0).cloned()),
    ("Reshape", reshape),
    ("SpaceToDepth", space_to_depth),
    ("Squeeze", squeeze),
    ("Tile", |cx| cx.eval().tile(cx.operand(0)?, &naturals(&list(cx, "repeats", 1)?)?)),
    ("Transpose", |cx| {
        let (x, from) = data(cx)?;
        cx.eval().transpose(x, &cx.attr::<Option<Vec<_>>>("perm")?.unwrap_or_else(|| (0..from.len()).rev().collect()))
    }),
    ("Unsqueeze", unsqueeze),
];

fn reshape(cx: &FoldContext<'_>) -> Option<Tensor> {
    let ((x, from), target, allows_zero) = (data(cx)?, list(cx, "shape", 1)?, flag(cx, "allowzero")?);
    let size = |(axis, &size): (usize, &i64)| match size {
        -1 => Some(1),
        0 if !allows_zero => from.get(axis).copied(),
        _ => size.try_into().ok(),
    };
    let mut sizes: Vec<usize> = target.iter().enumerate().map(size).collect::<Option<_>>()?;
    let mut open = (0..target.len()).filter(|&axis| target[axis] == -1);
    if let Some(axis) = open.next() {
        sizes[axis] = x.element_count()?.checked_div(sizes::count(&sizes)?)?;
    }
    cx.eval().reshape(x, &sizes).filter(|_| open.next().is_none())
}

fn flatten(cx: &FoldContext<'_>) -> Option<Tensor> {
    let ((x, from), axis) = (data(cx)?, cx.attr::<i64>("axis").filter(|&axis| axis >= 0 || opset(cx) >= 11)?);
    let (outer, inner) = from.split_at(position(axis, from.len() + usize::from(axis >= 0))?);
    cx.eval().reshape(x, &[sizes::count(outer)?, sizes::count(inner)?])
}

fn squeeze(cx: &FoldContext<'_>) -> Option<Tensor> {
    let (x, from) = data(cx)?;
    let axes = positions(&list(cx, "axes", 1)?, from.len())?;
    let is_kept = |axis: &usize| if axes.is_empty() { from[*axis] != 1 } else { !axes.contains(axis) };
    let sizes: Vec<usize> = (0..from.len()).filter(is_kept).map(|axis| from[axis]).collect();
    cx.eval().reshape(x, &sizes).filter(|_| axes.iter().all(|&axis| from[axis] == 1))
}

fn unsqueeze(cx: &FoldContext<'_>) -> Option<Tensor> {
    let (x, from) = data(cx)?;
    // Execution takes a scalar for a list of one.
    let is_scalar = |axes: &&Tensor| axes.shape().rank() == Some(0);
    let axes = cx.operand(1).filter(is_scalar).map_or_else(|| list(cx, "axes", 1), ints)?;
    let (rank, mut own) = (from.len() + axes.len(), from.into_iter());
    let is_new = sizes::listed(&positions(&axes, rank)?, rank)?.into_iter();
    cx.eval().reshape(x, &is_new.map(|is_new| if is_new { Some(1) } else { own.next() }).collect::<Option<Vec<_>>>()?)
}

/// The sizes of the images, the size of a block, and whether a block's cells come before the channel in the depth.
fn blocks(cx: &FoldContext<'_>) -> Option<([usize; 4], usize, bool)> {
    let is_block_first = match cx.attr("mode")? {
        None | Some("DCR") => true,
        Some("CRD") => false,
        Some(_) => return None,
    };
    let block = cx.attr("blocksize").filter(|block| (1..1 << 15).contains(block))?;
    Some((data(cx)?.1.try_into().ok()?, block, is_block_first))
}

/// Splits the operand's axes into `split`, reorders those, and merges them into `merged`.
fn shuffle(cx: &FoldContext<'_>, split: [usize; 6], perm: [usize; 6], merged: [usize; 4]) -> Option<Tensor> {
    let eval = cx.eval();
    eval.reshape(&eval.transpose(&eval.reshape(cx.operand(0)?, &split)?, &perm)?, &merged)
}

fn depth_to_space(cx: &FoldContext<'_>) -> Option<Tensor> {
    let ([batch, depth, height, width], block, is_block_first) = blocks(cx)?;
    let channels = Some(depth / (block * block)).filter(|channels| channels * block * block == depth)?;
    let merged = [batch, channels, height.checked_mul(block)?, width.checked_mul(block)?];
    match is_block_first {
        true => shuffle(cx, [batch, block, block, channels, height, width], [0, 3, 4, 1, 5, 2], merged),
        false => shuffle(cx, [batch, channels, block, block, height, width], [0, 1, 4, 2, 5, 3], merged),
    }
}

fn space_to_depth(cx: &FoldContext<'_>) -> Option<Tensor> {
    let ([batch, channels, height, width], block, is_block_first) = blocks(cx)?;
    let (rows, columns) = (height % block == 0 && width % block == 0).then(|| (height / block, width / block))?;
    let perm = if is_block_first { [0, 3, 5, 1, 2, 4] } else { [0, 1, 3, 5, 2, 4] };
    let merged = [batch, channels.checked_mul(block * block)?, rows, columns];
    shuffle(cx, [batch, channels, rows, block, columns, block], perm, merged)
}
