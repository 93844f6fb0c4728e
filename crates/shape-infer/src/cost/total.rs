//! Sums that may be longer than one size can hold.

use std::fmt;

use ir_core::{Dim, Symbol};
use rustc_hash::FxHashMap;

/// A sum of sizes, which prints as one formula.
///
/// A [`Dim`] that outgrows its budget becomes unknown, and the sum over a large network can. A total is then kept in
/// several parts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Total {
    /// Never empty.
    parts: Vec<Dim>,
}

impl Total {
    /// Adds up sizes, in time about linear in their number.
    pub fn of<'d>(sizes: impl IntoIterator<Item = &'d Dim>) -> Self {
        // Layers repeat, so equal sizes are counted first and added once.
        let (mut distinct, mut places) = (Vec::<(&Dim, i64)>::new(), FxHashMap::default());
        for size in sizes.into_iter().filter(|size| **size != 0) {
            let place = *places.entry(size).or_insert(distinct.len());
            match distinct.get_mut(place) {
                Some((_, count)) => *count += 1,
                None => distinct.push((size, 1)),
            }
        }
        let mut terms = Vec::with_capacity(distinct.len());
        for (size, count) in distinct {
            match size * count {
                all if all.is_unknown() => terms.extend((0..count).map(|_| size.clone())),
                all => terms.push(all),
            }
        }
        Self { parts: merged(&terms) }
    }

    /// The sizes that add up to the total. Nearly always there is one.
    pub fn parts(&self) -> &[Dim] {
        &self.parts
    }

    /// The total as one size, which is unknown if it is too large for that.
    pub fn to_dim(&self) -> Dim {
        self.parts.iter().sum()
    }

    /// The value, if this is a constant.
    pub fn as_constant(&self) -> Option<i64> {
        self.parts.iter().try_fold(0_i64, |sum, part| sum.checked_add(part.as_constant()?))
    }

    /// The value under the given sizes of symbols, if it has one.
    pub fn evaluate(&self, mut size_of: impl FnMut(&Symbol) -> Option<i64>) -> Option<i64> {
        self.parts.iter().try_fold(0_i64, |sum, part| sum.checked_add(part.evaluate(&mut size_of)?))
    }

    /// The total with each part replaced, as by [`Shapes::readable`](crate::Shapes::readable).
    #[must_use]
    pub fn map_sizes(&self, map: impl FnMut(&Dim) -> Dim) -> Self {
        Self { parts: self.parts.iter().map(map).collect() }
    }
}

/// Adds the sizes as far as they fit in one. It goes by halves, since each addition copies both of its sides.
fn merged(sizes: &[Dim]) -> Vec<Dim> {
    if sizes.len() <= 1 {
        return vec![sizes.first().cloned().unwrap_or(Dim::ZERO)];
    }
    let (left, right) = sizes.split_at(sizes.len() / 2);
    let mut parts = merged(left);
    for part in merged(right) {
        match parts.last_mut().map(|last| (&*last + &part, last)) {
            Some((sum, last)) if !sum.is_unknown() => *last = sum,
            _ => parts.push(part),
        }
    }
    parts
}

impl From<Dim> for Total {
    fn from(size: Dim) -> Self {
        Self { parts: vec![size] }
    }
}

/// As a [`Dim`] prints, in the alternate form too.
impl fmt::Display for Total {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parts.iter().enumerate().try_for_each(|(at, part)| {
            f.write_str(if at == 0 { "" } else { " + " })?;
            fmt::Display::fmt(part, f)
        })
    }
}
