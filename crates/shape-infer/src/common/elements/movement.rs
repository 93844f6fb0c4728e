//! The contents of a tensor that is reshaped, broadcast, transposed, sliced, gathered from or joined.

use std::sync::Arc;

use ir_core::Dim;
use smallvec::SmallVec;

use super::{MOST_COMPUTED, as_progression, count, extremes, ints, progression, reals, uniform};
use crate::common::Slice;
use crate::{Contents, Fact, Real};

/// One axis of a [`View`].
#[derive(Clone, Copy)]
struct Axis {
    length: i64,
    stride: i64,
}

/// A strided view of a listed tensor, which is small enough that no position overflows.
struct View {
    start: i64,
    axes: SmallVec<[Axis; 4]>,
}

impl View {
    /// The view of all of a small tensor.
    fn of(dims: &[Dim]) -> Option<Self> {
        count(dims)?;
        let mut axes: SmallVec<[Axis; 4]> = SmallVec::new();
        let mut stride = 1;
        for size in dims.iter().rev() {
            let length = size.as_constant()?;
            axes.push(Axis { length, stride });
            stride *= length;
        }
        axes.reverse();
        Some(Self { start: 0, axes })
    }

    fn read(&self, contents: &Contents) -> Option<Contents> {
        let position = |index: i64| {
            let step =
                |(rest, position), axis: &Axis| (rest / axis.length, position + rest % axis.length * axis.stride);
            usize::try_from(self.axes.iter().rev().fold((index, self.start), step).1).ok()
        };
        pick(contents, (0..self.axes.iter().map(|axis| axis.length).product()).map(position))
    }
}

/// The listed elements at these positions. An element with no position is unknown.
fn pick(contents: &Contents, positions: impl Iterator<Item = Option<usize>>) -> Option<Contents> {
    fn pick_from<T: Clone>(elements: &[T], unknown: &T, positions: impl Iterator<Item = Option<usize>>) -> Arc<[T]> {
        positions.map(|at| at.and_then(|at| elements.get(at)).unwrap_or(unknown).clone()).collect()
    }
    match contents {
        Contents::Ints(elements) => Some(Contents::Ints(pick_from(elements, &Dim::unknown(), positions))),
        Contents::Reals(elements) => Some(Contents::Reals(pick_from(elements, &Real::unknown(), positions))),
        _ => None,
    }
}

#[inline]
fn is_listed(contents: &Contents) -> bool {
    matches!(contents, Contents::Ints(_) | Contents::Reals(_))
}

fn is_computable(dims: &[Dim]) -> bool {
    count(dims).is_some_and(|count| count <= MOST_COMPUTED)
}

/// Whether all the elements lie along `axis`.
fn is_line(dims: &[Dim], axis: usize) -> bool {
    dims.iter().enumerate().all(|(at, size)| at == axis || *size == 1)
}

/// What stays true of a tensor whose elements all appear, in any order and number, in one of sizes `to`.
fn shuffled(fact: &Fact, to: &[Dim]) -> Option<Contents> {
    if let Some(value) = super::uniform_real(fact) {
        return Some(super::filled(value, to));
    }
    match extremes(fact)? {
        [least, greatest] if least == greatest => Some(progression(&least, &Dim::ZERO, to)),
        ends => Some(Contents::Extremes(Arc::new(ends))),
    }
}

/// The contents of a tensor whose elements keep their order under the new sizes `to`.
#[inline]
pub fn reshaped(fact: &Fact, to: &[Dim]) -> Option<Contents> {
    match fact.contents.as_ref()? {
        Contents::ColumnExtremes(columns) if to.last() != Some(&columns.len().into()) => shuffled(fact, to),
        contents => Some(contents.clone()),
    }
}

/// The contents of a tensor that is broadcast to the sizes `to`.
#[inline]
pub fn expanded(fact: &Fact, to: &[Dim]) -> Option<Contents> {
    let (contents, from) = (fact.contents.as_ref()?, fact.ty.dims()?);
    let (added, aligned) = to.split_at(to.len().checked_sub(from.len())?);
    if aligned == from && added.iter().all(|size| *size == 1) {
        return Some(contents.clone());
    }
    if matches!(contents, Contents::ColumnExtremes(_)) {
        return reshaped(fact, to);
    }
    if !is_listed(contents) || !is_computable(to) {
        return shuffled(fact, to);
    }
    let (source, mut view) = (View::of(from)?, View::of(to)?);
    for (at, axis) in view.axes.iter_mut().enumerate() {
        let own = at.checked_sub(added.len()).and_then(|at| source.axes.get(at));
        axis.stride = own.filter(|own| own.length != 1).map_or(0, |own| own.stride);
    }
    view.read(contents)
}

/// The contents of a tensor that is repeated along each axis until it has the sizes `to`.
pub fn tiled(fact: &Fact, to: &[Dim]) -> Option<Contents> {
    let contents = fact.contents.as_ref()?;
    if !is_listed(contents) || !is_computable(to) {
        return shuffled(fact, to);
    }
    let (source, target) = (View::of(fact.ty.dims()?)?, View::of(to)?);
    let repeated = |(own, all): (&Axis, &Axis)| [Axis { length: all.length / own.length.max(1), stride: 0 }, *own];
    View { start: 0, axes: source.axes.iter().zip(&target.axes).flat_map(repeated).collect() }.read(contents)
}

/// The contents of the tensor of sizes `to` whose axis `i` is axis `permutation[i]` of this one.
pub fn transposed(fact: &Fact, permutation: &[usize], to: &[Dim]) -> Option<Contents> {
    let (contents, from) = (fact.contents.as_ref()?, fact.ty.dims()?);
    if permutation.iter().filter(|&&axis| from.get(axis).is_some_and(|size| *size != 1)).is_sorted() {
        return reshaped(fact, to);
    }
    if !is_listed(contents) {
        return shuffled(fact, to);
    }
    let source = View::of(from)?;
    let axes = permutation.iter().map(|&axis| source.axes.get(axis).copied()).collect::<Option<_>>()?;
    View { start: 0, axes }.read(contents)
}

/// The contents of the tensor of sizes `to` that is left when each of `cuts`, an axis and its part, is taken.
pub fn sliced(fact: &Fact, cuts: &[(usize, Slice)], to: &[Dim]) -> Option<Contents> {
    let (contents, from) = (fact.contents.as_ref()?, fact.ty.dims()?);
    if let Some(view) = is_listed(contents).then(|| sliced_view(from, cuts)).flatten() {
        return view.read(contents);
    }
    let [first, step] = as_progression(fact)?;
    match cuts.iter().find(|(axis, _)| is_line(from, *axis)) {
        Some((_, cut)) => Some(progression(&(first + &step * &cut.start), &(step * cut.step), to)),
        None => (step == 0).then(|| progression(&first, &step, to)),
    }
}

fn sliced_view(from: &[Dim], cuts: &[(usize, Slice)]) -> Option<View> {
    let mut view = View::of(from)?;
    for (axis, cut) in cuts {
        let axis = view.axes.get_mut(*axis)?;
        let length = cut.length.as_constant().filter(|length| (0..=axis.length).contains(length))?;
        // A start or a step that reaches past the axis is never followed.
        view.start += cut.start.as_constant()?.clamp(0, axis.length) * axis.stride;
        *axis = Axis { length, stride: axis.stride * cut.step.clamp(-axis.length, axis.length) };
    }
    Some(view)
}

/// The contents of the tensor of sizes `to` that `indices` take from an axis of `data`.
///
/// A negative index counts from the end.
pub fn gathered(data: &Fact, axis: usize, indices: &Fact, to: &[Dim]) -> Option<Contents> {
    let (contents, from) = (data.contents.as_ref()?, data.ty.dims()?);
    let size = from.get(axis)?;
    let from_start = |index: &Dim| match index.as_constant() {
        Some(..0) => index + size,
        _ if index.bounds().min() >= Some(0) => index.clone(),
        _ => Dim::unknown(),
    };
    let (Some(Contents::Ints(chosen)), Some(total)) = (&indices.contents, count(to)) else {
        return uniform(data).map(|value| progression(&value, &Dim::ZERO, to));
    };
    if !is_listed(contents) {
        let [first, step] = as_progression(data).filter(|[_, step]| *step == 0 || is_line(from, axis))?;
        let element = |at: usize| &first + &step * chosen.get(at).filter(|_| step != 0).map_or(Dim::ZERO, from_start);
        return Some(Contents::Ints((0..total).map(element).collect()));
    }
    let (length, inner) = (count(&from[axis..=axis])?, count(&from[axis + 1..])?);
    let position = |at: usize| {
        let (row, offset) = (at.checked_div(inner)?, at % inner);
        let outer = row.checked_div(chosen.len())?;
        let index = usize::try_from(from_start(&chosen[row % chosen.len()]).as_constant()?).ok()?;
        (index < length).then(|| (outer * length + index) * inner + offset)
    };
    pick(contents, (0..total).map(position))
}

/// The contents of the tensor of sizes `to` that joins `parts` along `axis`.
pub fn concatenated<'f>(parts: impl Iterator<Item = &'f Fact> + Clone, axis: usize, to: &[Dim]) -> Option<Contents> {
    let known = parts.clone().find_map(|part| part.contents.as_ref())?;
    let Some(total) = count(to) else { return columns(parts, axis, to) };
    let rows = count(to.get(..axis)?)?;
    match known {
        Contents::Reals(_) => interleave(parts.map(reals), rows, total).map(Contents::Reals),
        _ if parts.clone().any(|part| matches!(part.contents, Some(Contents::Extremes(_)))) => columns(parts, axis, to),
        _ => interleave(parts.map(ints), rows, total).map(Contents::Ints),
    }
}

/// The first row of each part, then the second of each, and so on.
fn interleave<T: Clone>(parts: impl Iterator<Item = Option<Arc<[T]>>>, rows: usize, total: usize) -> Option<Arc<[T]>> {
    let parts: SmallVec<[Arc<[T]>; 8]> = parts.collect::<Option<_>>()?;
    let mut elements = Vec::with_capacity(total);
    for row in 0..rows {
        for part in &parts {
            let width = part.len() / rows;
            elements.extend_from_slice(&part[row * width..][..width]);
        }
    }
    Some(elements.into())
}

/// The extremes of each column, if the parts are single columns joined along the last axis.
fn columns<'f>(parts: impl Iterator<Item = &'f Fact>, axis: usize, to: &[Dim]) -> Option<Contents> {
    let column = |part: &Fact| {
        let is_column = axis + 1 == to.len() && *part.ty.dims()?.last()? == 1;
        is_column.then(|| extremes(part).unwrap_or([Dim::unknown(), Dim::unknown()]))
    };
    parts.map(column).collect::<Option<_>>().map(Contents::ColumnExtremes)
}
