//! Follows [`Contents`] through the operations that move elements without changing them.
//!
//! A small tensor lists its elements. Of a larger one, only a summary is kept: that it is a progression, or
//! what its extremes are. Each function here gives the best of these that it can, or `None`.

mod indices;
mod movement;

use std::sync::Arc;

pub use indices::{require_coordinates, require_indices, unless_empty};
use ir_core::Dim;
pub use movement::{concatenated, expanded, gathered, reshaped, sliced, tiled, transposed};

use crate::{Contents, Fact, Real};

/// A tensor that is computed, not read from a constant, lists at most this many elements. A later release may raise it.
pub const MOST_COMPUTED: usize = 64;

/// The number of elements of a tensor with these sizes, if they are constants and it is small enough to list.
#[inline]
pub fn count(dims: &[Dim]) -> Option<usize> {
    // An empty axis must not hide a huge one, whose stride would overflow.
    let (mut count, mut extent) = (1, 1usize);
    for size in dims {
        let size = usize::try_from(size.as_constant()?).ok()?;
        extent = extent.checked_mul(size.max(1)).filter(|&extent| extent <= Contents::MOST_ELEMENTS)?;
        count *= size;
    }
    Some(count)
}

/// The contents of an integer tensor whose elements are `first`, `first + step` and so on.
pub fn progression(first: &Dim, step: &Dim, dims: &[Dim]) -> Contents {
    match count(dims).filter(|&count| count <= MOST_COMPUTED) {
        Some(count) => Contents::Ints(terms(first, step, count)),
        None => Contents::Progression(Arc::new([first.clone(), step.clone()])),
    }
}

/// The contents of a floating-point tensor whose elements are all `value`.
pub fn filled(value: f64, dims: &[Dim]) -> Contents {
    // Floats take part in shapes as a scale or two for each axis. More are weights or masks.
    const MOST_LISTED: usize = 16;
    match count(dims).filter(|&count| count <= MOST_LISTED) {
        Some(count) => Contents::Reals(std::iter::repeat_n(Real::Constant(value), count).collect()),
        None => Contents::Filled(Arc::new(Real::Constant(value))),
    }
}

fn terms(first: &Dim, step: &Dim, count: usize) -> Arc<[Dim]> {
    (0..count).map(|at| if *step == 0 { first.clone() } else { first + step * Dim::from(at) }).collect()
}

/// Each element of a small integer tensor. Those that are not known are [`Dim::unknown`].
#[inline]
pub fn ints(fact: &Fact) -> Option<Arc<[Dim]>> {
    match &fact.contents {
        Some(Contents::Ints(elements)) => Some(elements.clone()),
        Some(Contents::Progression(pair)) => Some(terms(&pair[0], &pair[1], count(fact.ty.dims()?)?)),
        _ => Some(terms(&Dim::unknown(), &Dim::ZERO, count(fact.ty.dims()?)?)),
    }
}

/// Each element of a small floating-point tensor. Those that are not known are [`Real::unknown`].
pub fn reals(fact: &Fact) -> Option<Arc<[Real]>> {
    match &fact.contents {
        Some(Contents::Reals(elements)) => Some(elements.clone()),
        _ => Some(std::iter::repeat_n(Real::unknown(), count(fact.ty.dims()?)?).collect()),
    }
}

/// The first element and the step, if the elements of an integer tensor are evenly spaced.
pub fn as_progression(fact: &Fact) -> Option<[Dim; 2]> {
    match fact.contents.as_ref()? {
        Contents::Progression(pair) => Some(<[Dim; 2]>::clone(pair)),
        Contents::Ints(elements) => {
            let first = elements.first().filter(|first| !first.is_unknown())?;
            let step = elements.get(1).map_or(Dim::ZERO, |second| second - first);
            let is_step = |pair: &[Dim]| match pair[1].as_constant().zip(pair[0].as_constant()) {
                Some((next, own)) => next.checked_sub(own).is_some_and(|difference| step == difference),
                None => &pair[1] - &pair[0] == step,
            };
            let is_even = !step.is_unknown() && elements.windows(2).all(is_step);
            is_even.then(|| [first.clone(), step])
        }
        _ => None,
    }
}

/// The value of every element of an integer tensor, if they all have the same.
pub fn uniform(fact: &Fact) -> Option<Dim> {
    match fact.contents.as_ref()? {
        Contents::Progression(pair) => (pair[1] == 0).then(|| pair[0].clone()),
        Contents::Ints(elements) => elements
            .first()
            .filter(|&first| !first.is_unknown() && elements.iter().all(|other| other == first))
            .cloned(),
        _ => None,
    }
}

/// The value of every element of a floating-point tensor, if they are all the same constant.
pub fn uniform_real(fact: &Fact) -> Option<f64> {
    let value = match fact.contents.as_ref()? {
        Contents::Filled(value) => &**value,
        Contents::Reals(elements) => elements.first().filter(|&first| elements.iter().all(|other| other == first))?,
        _ => return None,
    };
    if let Real::Constant(value) = value { Some(*value) } else { None }
}

/// The least and the greatest element of an integer tensor. They mean nothing if it is empty.
pub fn extremes(fact: &Fact) -> Option<[Dim; 2]> {
    let ends = match fact.contents.as_ref()? {
        Contents::Ints(elements) => enclose(elements.iter().map(|element| [element, element]))?,
        Contents::Extremes(ends) => <[Dim; 2]>::clone(ends),
        Contents::ColumnExtremes(columns) => enclose(columns.iter().map(<[Dim; 2]>::each_ref))?,
        Contents::Progression(pair) => {
            let [first, step] = &**pair;
            let last = first + step * (fact.ty.dims()?.iter().product::<Dim>() - 1);
            match step.bounds() {
                steps if steps.min() >= Some(0) => [first.clone(), last],
                steps if steps.max().is_some_and(|most| most <= 0) => [last, first.clone()],
                _ => return None,
            }
        }
        _ => return None,
    };
    (!ends.iter().any(Dim::is_unknown)).then_some(ends)
}

/// The extremes of several pairs of extremes.
fn enclose<'d>(mut pairs: impl Iterator<Item = [&'d Dim; 2]>) -> Option<[Dim; 2]> {
    let first = pairs.next()?.map(Dim::clone);
    Some(pairs.fold(first, |[least, greatest], [low, high]| [least.min(low), greatest.max(high)]))
}
