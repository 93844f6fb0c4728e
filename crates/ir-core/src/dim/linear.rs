//! Sums that borrow their monomials from other sizes.
//!
//! Most sums are formed only to ask a question, such as whether one size is at least another. These take no
//! allocation and touch no reference count, and only one that is to be kept becomes a [`Dim`].

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::monomial::Monomial;
use super::sum::Terms;
use super::{Dim, Term};

/// A monomial and its coefficient.
pub(super) type Part<'a> = (&'a Monomial, i64);

/// A constant plus parts that meet the invariant of a [`Sum`](super::sum::Sum).
#[derive(Default)]
pub(super) struct Linear<'a> {
    pub parts: SmallVec<[Part<'a>; 6]>,
    pub offset: i64,
}

impl<'a> Linear<'a> {
    /// A size that is not unknown.
    #[inline]
    pub(super) fn of(size: &'a Dim) -> Self {
        let mut sum = Self { parts: SmallVec::new(), offset: size.offset };
        size.terms().iter().for_each(|term| sum.parts.push(term.parts()));
        sum
    }

    /// Multiplies by a number that is not 0. This gives `None` on overflow, and what is left then means nothing.
    #[inline]
    pub(super) fn scale(&mut self, factor: i64) -> Option<()> {
        for (_, coefficient) in &mut self.parts {
            *coefficient = coefficient.checked_mul(factor)?;
        }
        self.offset = self.offset.checked_mul(factor)?;
        Some(())
    }

    /// Adds a multiple, not 0, of a size. This gives `None` on overflow or for an unknown size.
    pub(super) fn add(&mut self, times: i64, size: &'a Dim) -> Option<()> {
        let offset = i128::from(self.offset) + i128::from(size.offset) * i128::from(times);
        self.offset = offset.try_into().ok().filter(|_| !size.unknown)?;
        // Both sides are sorted, so one pass finds every place.
        let mut at = 0;
        for Term { monomial, coefficient } in size.terms() {
            let coefficient = coefficient.checked_mul(times)?;
            let mut order = None;
            while let Some((own, _)) = self.parts.get(at)
                && order.insert(own.order(monomial)).is_lt()
            {
                at += 1;
            }
            match order {
                None | Some(Ordering::Less) => self.parts.push((monomial, coefficient)),
                Some(Ordering::Greater) => self.parts.insert(at, (monomial, coefficient)),
                Some(Ordering::Equal) => self.parts[at].1 = self.parts[at].1.checked_add(coefficient)?,
            }
            match self.parts[at].1 {
                0 => _ = self.parts.remove(at),
                _ => at += 1,
            }
        }
        Some(())
    }

    pub(super) fn to_dim(&self) -> Dim {
        let mut terms = Terms::with_capacity(self.parts.len());
        for &(monomial, coefficient) in &self.parts {
            terms.push(Term { monomial: monomial.clone(), coefficient });
        }
        Dim::from_sorted(terms, self.offset)
    }

    /// What [`Dim::complexity`] would give.
    pub(super) fn complexity(&self) -> usize {
        self.parts.iter().map(|&(monomial, times)| monomial.summary().size as usize + usize::from(times != 1)).sum()
    }
}
