//! Shortens sums by the one identity between quotients: `x == x // 2 + (x + 1) // 2`.
//!
//! Nested quotients are merged, so where `x` is itself `y // a` its halves are `y // 2a` and `(y + a) // 2a`.

use super::linear::{Linear, Part};
use super::{Atom, Dim};

impl Linear<'_> {
    /// The sum with a half traded for its whole less the other half, wherever that cancels a term. `None` if nowhere.
    #[inline]
    pub(super) fn with_halves_merged(&self) -> Option<Dim> {
        if self.parts.len() < 2 {
            return None;
        }
        let mut merged = self.without_a_half()?;
        for _ in 2..self.parts.len() {
            let Some(shorter) = Linear::of(&merged).without_a_half() else { break };
            merged = shorter;
        }
        Some(merged)
    }

    #[inline]
    fn without_a_half(&self) -> Option<Dim> {
        self.parts.iter().find_map(|&(monomial, times)| {
            let half = monomial.as_atom()?;
            let (dividend, divisor) = half.as_constant_quotient().filter(|(_, divisor)| divisor % 2 == 0)?;
            self.without_half((half, times), dividend, divisor)
        })
    }

    fn without_half(&self, (half, times): (&Atom, i64), dividend: &Dim, divisor: i64) -> Option<Dim> {
        let inner = divisor / 2;
        let offset_over = |(monomial, _): &Part<'_>, wanted: i64| {
            let (other, by) = monomial.as_atom().and_then(Atom::as_constant_quotient)?;
            (by == wanted && other.sum == dividend.sum).then_some(other.offset)
        };
        let has_whole = match inner {
            1 => dividend.terms().iter().all(|term| {
                let opposite = term.coefficient.checked_mul(times).and_then(i64::checked_neg);
                opposite.is_some_and(|opposite| self.parts.contains(&(&term.monomial, opposite)))
            }),
            _ => self.parts.iter().any(|part| {
                Some(part.1) == times.checked_neg() && offset_over(part, inner) == Some(dividend.offset % inner)
            }),
        };
        // Of two halves the larger goes, so that their difference is the remainder.
        if !has_whole && !self.parts.iter().any(|part| offset_over(part, divisor) == Some(dividend.offset - inner)) {
            return None;
        }
        let (whole, other_half) = (dividend / inner, (dividend + inner) / divisor);
        let others = self.parts.iter().copied().filter(|(monomial, _)| monomial.as_atom() != Some(half));
        let mut merged = Linear { parts: others.collect(), offset: self.offset };
        merged.add(times, &whole)?;
        merged.add(times.checked_neg()?, &other_half)?;
        Some(merged.to_dim()).filter(|size| !size.unknown && merged.parts.len() <= self.parts.len())
    }
}
