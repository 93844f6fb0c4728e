//! Operators that rearrange or repeat the elements of one tensor.

use std::iter::repeat_n;

use ir_core::{AttrKind, Dim, Limit};
use shape_infer::{About, NodeContext, RuleTable, ShapeError, common};

use super::declare::{Declare, operator};
use super::elements;
use super::elementwise::same_tensor;
use super::layout::Layout;
use super::normalization::along_axis;
use super::relation::{
    Outcome, ShapeFn, axis_values, check_positive, dims_and_axis, keeping_dtype, require_integers, scaled,
};

pub(super) fn add(table: RuleTable) -> RuleTable {
    let like = operator("reshape_like", 2).with("lhs_begin", 0).optional_attr("lhs_end", AttrKind::Int);
    let like = like.with("rhs_begin", 0).optional_attr("rhs_end", AttrKind::Int);
    let dynamic = operator("dyn.reshape", 2).optional_attr("newshape", AttrKind::INTS).with("allowzero", false);
    let relayout = operator("layout_transform", 1).attr("src_layout", AttrKind::String);
    let repetition = operator("repeat", 1).attr("repeats", AttrKind::Int).optional_attr("axis", AttrKind::Int);
    table
        .op(operator("reshape", 1).attr("newshape", AttrKind::INTS).with("allowzero", false), in_order(reshape))
        .op(dynamic, in_order(dynamic_reshape))
        .op(like, in_order(reshape_like))
        .op(operator("nn.batch_flatten", 1), in_order(batch_flatten))
        .op(operator("expand_dims", 1).attr("axis", AttrKind::Int).with("num_newaxis", 1), in_order(expand_dims))
        .op(operator("squeeze", 1).optional_attr("axis", AttrKind::INTS), in_order(squeeze))
        .op(operator("transpose", 1).optional_attr("axes", AttrKind::INTS), keeping_dtype(transpose))
        .op(relayout.attr("dst_layout", AttrKind::String), keeping_dtype(layout_transform))
        .op(operator("reverse", 1).optional_attr("axis", AttrKind::Int), |cx| along_axis(cx, &[]))
        .op(operator("reverse_sequence", 2).with("seq_axis", 1).with("batch_axis", 0), reverse_sequence)
        .op(repetition, keeping_dtype(repeat))
        .op(operator("tile", 1).attr("reps", AttrKind::INTS), keeping_dtype(tile))
}

/// The relation of an operator that changes only the shape, and leaves the elements in their order.
pub(super) fn in_order(shape: impl ShapeFn) -> impl Fn(&mut NodeContext<'_>) -> Outcome {
    let relation = keeping_dtype(shape);
    move |cx| relation(cx).map(|()| elements::keep(cx))
}

fn reshape(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let entries = cx.attr("newshape")?;
    reshape_to(cx, entries)
}

fn dynamic_reshape(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let mut entries = axis_values(cx, 1)?;
    // The result has an axis for each entry, so the codes that change that number have no static meaning.
    if entries.iter().any(|entry| matches!(entry.as_constant(), Some(..-1))) {
        entries.fill(Dim::unknown());
    }
    for entry in entries.iter_mut().filter(|entry| entry.is_symbolic()) {
        if !cx.is_non_negative(entry) {
            *entry = Dim::unknown();
        } else if !cx.attr::<bool>("allowzero")? {
            cx.assume_positive(entry)?;
        }
    }
    reshape_to(cx, entries)
}

/// Applies the entries of a `newshape`, from left to right, to the axes of the data.
fn reshape_to(cx: &mut NodeContext<'_>, entries: Vec<Dim>) -> Outcome<Vec<Dim>> {
    let allows_zero: bool = cx.attr("allowzero")?;
    let is_code = |value: &i64| *value < 0 || (*value == 0 && !allows_zero);
    let Some(dims) = cx.shape(0)?.into_dims() else {
        if entries.iter().any(|entry| matches!(entry.as_constant(), Some(..-1))) {
            return Err(ShapeError::NotYetKnown);
        }
        let size = |entry: Dim| if entry.as_constant().filter(is_code).is_some() { Dim::unknown() } else { entry };
        return Ok(entries.into_iter().map(size).collect());
    };

    let (mut entries, mut sources) = (entries.into_iter(), dims.iter());
    let exhausted = || ShapeError::invalid(format!("`newshape` refers to more than the data's {} axes", dims.len()));
    let mut target = Vec::with_capacity(entries.len());
    // A -1 is solved only from the sizes that no code copies, so it is still defined if a copied size is 0.
    let (mut loose_sources, mut loose_target) = (Vec::new(), Vec::new());
    while let Some(entry) = entries.next() {
        match entry.as_constant().filter(is_code) {
            code @ (None | Some(-1)) => {
                loose_sources.extend(sources.next().cloned());
                loose_target.push(code.is_none().then_some(entry));
                target.push(None);
            }
            Some(0) => target.push(Some(sources.next().ok_or_else(exhausted)?.clone())),
            Some(-2) => target.extend(sources.by_ref().cloned().map(Some)),
            Some(-3) => {
                let (first, second) = sources.next().zip(sources.next()).ok_or_else(exhausted)?;
                target.push(Some(first * second));
            }
            Some(-4) => {
                let whole = sources.next().ok_or_else(exhausted)?;
                target.extend(split_axis(cx, whole, [entries.next(), entries.next()])?.into_iter().map(Some));
            }
            Some(code) => return Err(meaningless(code)),
        }
        cx.limits().check(Limit::Rank, target.len())?;
    }
    loose_sources.extend(sources.cloned());
    // Without a -1 the whole element counts are compared, so a copied 0 lets the other sizes differ.
    if !loose_target.contains(&None) {
        loose_sources.extend(target.iter().flatten().cloned());
        loose_target.extend(target.iter().flatten().cloned().map(Some));
    }
    let mut loose = common::reshape(cx, &loose_sources, &loose_target)?.into_iter();
    Ok(target.into_iter().filter_map(|size| size.or_else(|| loose.next())).collect())
}

fn meaningless(code: i64) -> ShapeError {
    ShapeError::invalid(format!("{code} has no meaning at its place in `newshape`"))
}

/// The two sizes that the entries after a -4 cut an axis into. One of them may be -1.
fn split_axis(cx: &mut NodeContext<'_>, whole: &Dim, parts: [Option<Dim>; 2]) -> Outcome<Vec<Dim>> {
    let [Some(first), Some(second)] = parts else {
        return Err(ShapeError::invalid("-4 in `newshape` must be followed by two sizes"));
    };
    if let Some(code) = [&first, &second].into_iter().find_map(|part| part.as_constant().filter(|&code| code < -1)) {
        return Err(meaningless(code));
    }
    let parts = [first, second].map(|part| (part != -1).then_some(part));
    common::reshape(cx, std::slice::from_ref(whole), &parts).about("the axis that -4 splits")
}

/// Replaces a run of the data's axes by a run of the second argument's.
fn reshape_like(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let (dims, like) = (cx.dims(0)?, cx.dims(1)?);
    let position = |name: &str, rank: usize| match cx.attr::<Option<i64>>(name)? {
        Some(axis) if usize::try_from(axis) != Ok(rank) => common::axis(axis, rank).about(format!("`{name}`")),
        _ => Ok(rank),
    };
    let before = &dims[..position("lhs_begin", dims.len())?];
    let run = like.get(position("rhs_begin", like.len())?..position("rhs_end", like.len())?).unwrap_or_default();
    let after = &dims[position("lhs_end", dims.len())?..];
    let target: Vec<_> = before.iter().chain(run).chain(after).cloned().map(Some).collect();
    common::reshape(cx, &dims, &target)
}

fn batch_flatten(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    match cx.shape(0)?.dims() {
        None => Ok(vec![Dim::unknown(); 2]),
        Some([]) => Err(ShapeError::invalid("the data must not be a scalar")),
        Some([batch, others @ ..]) => Ok(vec![batch.clone(), others.iter().product()]),
    }
}

fn expand_dims(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    with_new_axes(cx, cx.attr("axis")?)
}

/// The data's shape with `num_newaxis` ones before `axis`.
pub(super) fn with_new_axes(cx: &NodeContext<'_>, axis: i64) -> Outcome<Vec<Dim>> {
    let count = usize::try_from(cx.attr::<i64>("num_newaxis")?);
    let count = count.map_err(|_| ShapeError::invalid("`num_newaxis` must not be negative"))?;
    cx.limits().check(Limit::Rank, count)?;
    let mut dims = cx.dims(0)?.to_vec();
    let axis = common::axis(axis, dims.len() + 1)?;
    dims.splice(axis..axis, repeat_n(Dim::ONE, count));
    Ok(dims)
}

fn squeeze(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let dims = cx.dims(0)?;
    if let Some(axes) = cx.attr::<Option<Vec<i64>>>("axis")? {
        // An axis may be listed twice.
        let positions = axes.into_iter().map(|axis| common::axis(axis, dims.len())).collect::<Outcome<Vec<_>>>()?;
        let distinct = (0..).zip(0..dims.len()).filter(|(_, position)| positions.contains(position));
        return common::squeeze(cx, &dims, &Vec::from_iter(distinct.map(|(axis, _)| axis)));
    }
    // A size that may or may not be 1 leaves the rank open.
    let kept = |size: &Dim| cx.provably_equal(size, &Dim::ONE).map(|is_one| (!is_one).then(|| size.clone()));
    let kept: Option<Vec<_>> = dims.iter().map(kept).collect();
    Ok(kept.ok_or(ShapeError::NotYetKnown)?.into_iter().flatten().collect())
}

fn transpose(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let Some(axes) = cx.attr::<Option<Vec<i64>>>("axes")? else {
        return Ok(cx.dims(0)?.iter().rev().cloned().collect());
    };
    common::transpose(&cx.operand_of_rank(0, axes.len()).about("the length of `axes`")?, &axes)
}

fn layout_transform(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let (source, target) = (Layout::read(cx, "src_layout")?, Layout::read(cx, "dst_layout")?);
    if !source.converts_to(&target) {
        return Err(ShapeError::invalid(format!("{source} and {target} must arrange the same axes")));
    }
    let data = source.view(cx, 0)?;
    target.shape(|letter| Ok(data.size(letter)))
}

/// The second argument has the length of each sequence of the batch.
fn reverse_sequence(cx: &mut NodeContext<'_>) -> Outcome {
    require_integers(cx.operand(1))?;
    same_tensor(cx)?;
    let dims = cx.dims(0)?;
    common::axis(cx.attr("seq_axis")?, dims.len())?;
    let batch = common::axis(cx.attr("batch_axis")?, dims.len())?;
    cx.require_shape(1, &dims[batch..=batch]).about("the lengths")
}

fn repeat(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let (repeats, (dims, axis)) = (cx.positive_attr("repeats")?, dims_and_axis(cx)?);
    let mut dims = dims.to_vec();
    dims[axis] = scaled(&dims[axis], [repeats])?;
    Ok(dims)
}

fn tile(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let counts: Vec<i64> = cx.attr("reps")?;
    tiled(&cx.dims(0)?, &counts, |size, &count| scaled(size, [check_positive("reps", count)?]))
}

/// The data's axes and the counts are aligned at their ends.
pub(super) fn tiled<C>(data: &[Dim], counts: &[C], times: impl Fn(&Dim, &C) -> Outcome<Dim>) -> Outcome<Vec<Dim>> {
    let mut dims = vec![Dim::ONE; counts.len().saturating_sub(data.len())];
    dims.extend_from_slice(data);
    for (size, count) in dims.iter_mut().rev().zip(counts.iter().rev()) {
        *size = times(size, count)?;
    }
    Ok(dims)
}
