//! Operators that cut a box out of a tensor.

use ir_core::{AttrKind, Dim};
use shape_infer::{About, NodeContext, RuleTable, ShapeError, common};

use super::declare::{Declare, operator};
use super::elements;
use super::relation::{Outcome, axis_values, keeping_dtype, state, wrong_length};

const BOUNDS: [&str; 3] = ["begin", "end", "strides"];

pub(super) fn add(table: RuleTable) -> RuleTable {
    let fixed = BOUNDS.iter().fold(operator("strided_slice", 1), |decl, name| decl.attr(name, AttrKind::INTS));
    let dynamic =
        BOUNDS.iter().fold(operator("dyn.strided_slice", 4), |decl, name| decl.optional_attr(name, AttrKind::INTS));
    let [fixed, dynamic] =
        [fixed, dynamic].map(|decl| decl.with("slice_mode", "end").optional_attr("axes", AttrKind::INTS));
    table
        .op(fixed, strided_slice)
        .op(dynamic, keeping_dtype(dynamic_strided_slice))
        .op(operator("slice_like", 2).optional_attr("axes", AttrKind::INTS), keeping_dtype(slice_like))
}

/// What `strided_slice` takes of one axis.
#[derive(Clone, Copy)]
struct Cut {
    begin: i64,
    end: i64,
    stride: i64,
}

impl Cut {
    /// Fills in the entries that are missing. With `is_sized`, the end is a length and the stride is ignored.
    fn new([begin, end, stride]: [Option<i64>; 3], is_sized: bool) -> Self {
        let stride = stride.filter(|_| !is_sized).unwrap_or(1);
        // Unlike in Python, a backward slice with no end stops short of index 0.
        let (first, last) = if stride < 0 { (i64::MAX, 0) } else { (0, i64::MAX) };
        let begin = begin.unwrap_or(first);
        let end = if is_sized { end.filter(|&size| size >= 0).map(|size| begin.saturating_add(size)) } else { end };
        Self { begin, end: end.unwrap_or(last), stride }
    }

    fn apply(self, cx: &mut NodeContext<'_>, size: &Dim) -> Outcome<common::Slice> {
        // TVM counts a slice's length in 32 bits, so importers write that type's extremes for "no bound".
        let is_far = |index: i64| size.is_symbolic() && index.unsigned_abs() >= i32::MAX.unsigned_abs().into();
        let [begin, end] = [self.begin, self.end]
            .map(|index| Dim::from(if is_far(index) { index.signum() * i64::MAX } else { index }));
        let slice = common::slice(cx, size, Some(&begin), Some(&end), self.stride)?;
        let is_constant = size.as_constant().is_some();
        if is_constant
            && slice.length == 0
            && common::slice(cx, size, Some(&end), Some(&begin), self.stride)?.length != 0
        {
            let cause = format!("a slice by {} of an axis of size {size} cannot go from {begin} to {end}", self.stride);
            return Err(ShapeError::invalid(cause));
        }
        Ok(slice)
    }
}

fn is_sized(cx: &NodeContext<'_>) -> Outcome<bool> {
    cx.choice_attr("slice_mode", &[("end", false), ("size", true)])
}

fn strided_slice(cx: &mut NodeContext<'_>) -> Outcome {
    let [begin, end, strides] = BOUNDS.map(|name| cx.attr::<Vec<Option<i64>>>(name));
    let (bounds, is_sized) = ([begin?, end?, strides?], is_sized(cx)?);
    let mut dims = match cx.dims(0) {
        Ok(dims) => dims.to_vec(),
        Err(error) => return state(cx, cx.dtype(0), Err(error)),
    };
    let axes = match cx.attr::<Option<Vec<i64>>>("axes")? {
        Some(axes) => match BOUNDS.iter().zip(&bounds).find(|(_, list)| list.len() != axes.len()) {
            Some((name, list)) => return Err(wrong_length(name, axes.len(), list.len())),
            None => common::axes(&axes, dims.len())?,
        },
        None => (0..dims.len()).collect(),
    };
    let mut slices = Vec::with_capacity(axes.len());
    for (entry, axis) in axes.into_iter().enumerate() {
        let cut = Cut::new(bounds.each_ref().map(|list| list.get(entry).copied().flatten()), is_sized);
        let slice = cut.apply(cx, &dims[axis])?;
        dims[axis] = slice.length.clone();
        slices.push((axis, slice));
    }
    cx.set_result(0, cx.dtype(0), dims)?;
    elements::follow(cx, |cx, dims| common::elements::sliced(cx.fact(0), &slices, dims));
    Ok(())
}

/// The bounds are arguments, with an entry for each of the leading axes.
fn dynamic_strided_slice(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let (mut dims, is_sized) = (cx.dims(0)?.to_vec(), is_sized(cx)?);
    let (begin, end, strides) = (axis_values(cx, 1)?, cx.ints(2).unwrap_or_default(), cx.ints(3).unwrap_or_default());
    if begin.len() > dims.len() {
        return Err(wrong_length("begin", format!("at most {}", dims.len()), begin.len()));
    }
    for (axis, (size, begin)) in dims.iter_mut().zip(&begin).enumerate() {
        *size = match (end.get(axis), strides.get(axis).and_then(Dim::as_constant)) {
            (Some(end), Some(stride @ 1..)) if !is_sized => {
                common::slice(cx, size, Some(begin), Some(end), stride)?.length
            }
            _ => Dim::unknown(),
        };
    }
    Ok(dims)
}

/// Some axes of the data, or all that both arguments have, shrink to the sizes of the second argument.
fn slice_like(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let (mut dims, like) = (cx.dims(0)?.to_vec(), cx.dims(1)?);
    let axes = match cx.attr::<Option<Vec<i64>>>("axes")? {
        Some(axes) if axes.is_empty() => return Err(wrong_length("axes", "at least 1", 0)),
        Some(axes) => common::axes(&axes, dims.len())?,
        None => (0..dims.len().min(like.len())).collect(),
    };
    for axis in axes {
        let missing = || ShapeError::invalid(format!("the second argument has no axis {axis}"));
        let size = like.get(axis).ok_or_else(missing)?;
        cx.require_at_most(size, &dims[axis]).map_err(|error| error.about(format!("axis {axis} of the slice")))?;
        dims[axis] = size.clone();
    }
    Ok(dims)
}
