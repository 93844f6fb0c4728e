//! Operators that read the elements at given positions.

use ir_core::{DType, Tensor};
use ir_eval::sizes;
use shape_infer::FoldContext;

use super::Fold;
use super::operands::{axis, data, data_with_axes, ints, list, naturals, position, positions};

pub(super) const FOLDS: &[(&str, Fold)] = &[
    ("Compress", compress),
    ("Gather", gather),
    ("GatherElements", |cx| {
        let (x, offsets) = (cx.operand(0)?, element_offsets(cx)?);
        take_flat(cx, &[x.element_count()?], &offsets, &cx.operand(1)?.sizes()?)
    }),
    ("GatherND", |cx| {
        let slices = Slices::of(cx, cx.attr::<Option<usize>>("batch_dims")?.unwrap_or(0))?;
        take_flat(cx, &slices.table, &slices.rows, &slices.sizes)
    }),
    ("NonZero", non_zero),
    ("ReverseSequence", reverse_sequence),
];

/// Sees the first operand as having the sizes `table`, and gives these rows of it under `sizes`.
fn take_flat(cx: &FoldContext<'_>, table: &[usize], rows: &[usize], sizes: &[usize]) -> Option<Tensor> {
    let eval = cx.eval();
    eval.reshape(&eval.take(&eval.reshape(cx.operand(0)?, table)?, 0, rows)?, sizes)
}

fn gather(cx: &FoldContext<'_>) -> Option<Tensor> {
    let ((x, from), indices) = (data(cx)?, cx.operand(1)?);
    let axis = axis(cx, from.len())?;
    let taken = cx.eval().take(x, axis, &positions(&ints(indices)?, from[axis])?)?;
    cx.eval().reshape(&taken, &[&from[..axis], &indices.sizes()?, &from[axis + 1..]].concat())
}

/// For each index of a GatherElements or ScatterElements, the offset in the data that it names.
pub(super) fn element_offsets(cx: &FoldContext<'_>) -> Option<Vec<usize>> {
    let ((_, from), indices) = (data(cx)?, cx.operand(1)?);
    let (axis, sizes) = (axis(cx, from.len())?, indices.sizes().filter(|sizes| sizes.len() == from.len())?);
    if (0..from.len()).any(|other| other != axis && sizes[other] > from[other]) {
        return None;
    }
    cx.eval().spend(indices.element_count()?.checked_mul(from.len())?)?;
    let mut offsets = positions(&ints(indices)?, from[axis])?;
    let mut slots = offsets.iter_mut();
    sizes::for_each_index(&sizes, &mut |index| {
        let slot = slots.next()?;
        let moved = index.iter().enumerate().map(|(other, &at)| if other == axis { *slot } else { at });
        sizes::offset(&from, moved).map(|offset| *slot = offset)
    })?;
    Some(offsets)
}

/// The slices of the data that the index tuples of a GatherND or ScatterND name.
pub(super) struct Slices {
    /// The sizes of the data as a table, with a row for each slice that could be named.
    pub(super) table: [usize; 2],
    /// The row that each tuple names.
    pub(super) rows: Vec<usize>,
    /// The sizes of those slices together.
    pub(super) sizes: Vec<usize>,
}

impl Slices {
    pub(super) fn of(cx: &FoldContext<'_>, batch_axes: usize) -> Option<Self> {
        let ((_, from), indices) = (data(cx)?, cx.operand(1)?);
        let index_sizes = indices.sizes()?;
        let (&length, tuples) = index_sizes.split_last().filter(|(length, _)| **length > 0)?;
        let (outer, inner) = from.split_at_checked(batch_axes.checked_add(length)?)?;
        let (batch, indexed) = outer.split_at(batch_axes);
        let per_batch = sizes::count(tuples.strip_prefix(batch)?)?;
        let table = [sizes::count(outer)?, sizes::count(inner)?];
        let row = |(at, tuple): (usize, &[i64])| {
            let step = |row: usize, (&index, &size): (&i64, &usize)| Some(row * size + position(index, size)?);
            tuple.iter().zip(indexed).try_fold(at / per_batch, step)
        };
        let rows = ints(indices)?.chunks(length).enumerate().map(row).collect::<Option<_>>()?;
        Some(Self { table, rows, sizes: [tuples, inner].concat() })
    }
}

/// The offsets of the elements that are not zero.
fn non_zero_offsets(cx: &FoldContext<'_>, x: &Tensor) -> Option<Vec<usize>> {
    cx.eval().spend(x.element_count().filter(|_| !matches!(x.dtype(), DType::C64 | DType::C128))?)?;
    Some(x.floats().ok()?.enumerate().filter(|&(_, number)| number != 0.0).map(|(at, _)| at).collect())
}

fn compress(cx: &FoldContext<'_>) -> Option<Tensor> {
    let ((x, from), chosen) = (data_with_axes(cx)?, non_zero_offsets(cx, cx.operand(1)?)?);
    match cx.attr::<Option<i64>>("axis")? {
        Some(axis) => cx.eval().take(x, position(axis, from.len())?, &chosen),
        None => take_flat(cx, &[x.element_count()?], &chosen, &[chosen.len()]),
    }
}

fn non_zero(cx: &FoldContext<'_>) -> Option<Tensor> {
    // The specification and execution differ on a scalar.
    let (x, from) = data_with_axes(cx)?;
    let offsets = non_zero_offsets(cx, x)?;
    cx.eval().tabulate(DType::I64, &[from.len(), offsets.len()], from.len(), &mut |index| {
        Some((offsets[index[1]] / sizes::count(&from[index[0] + 1..])? % from[index[0]]) as i128)
    })
}

fn reverse_sequence(cx: &FoldContext<'_>) -> Option<Tensor> {
    let ((x, from), lengths) = (data(cx)?, naturals(&list(cx, "sequence_lens", 1)?)?);
    let (batch, time): (usize, usize) = (cx.attr("batch_axis")?, cx.attr("time_axis")?);
    sizes::listed(&[batch, time], from.len().min(2))?;
    // Runtimes differ on what a sequence of no length gives.
    if lengths.len() != from[batch] || !lengths.iter().all(|length| (1..=from[time]).contains(length)) {
        return None;
    }
    cx.eval().pick(&[x], &from, &mut |index| {
        let length = lengths[index[batch]];
        let mirrored = |(axis, &at): (usize, &usize)| if axis == time && at < length { length - 1 - at } else { at };
        Some((0, sizes::offset(&from, index.iter().enumerate().map(mirrored))?))
    })
}
