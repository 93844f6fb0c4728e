//! Shortens sums by the one identity between quotients: `x == x // 2 + (x + 1) // 2`.
//!
//! Nested quotients are merged, so where `x` is itself `y // a` its halves are `y // 2a` and `(y + a) // 2a`.

use super::{Atom, Dim, Term};

impl Dim {
    /// Trades a half for its whole less the other half, wherever that cancels a term.
    #[inline]
    pub(super) fn with_halves_merged(mut self) -> Dim {
        if self.sum.as_ref().is_some_and(|sum| !sum.is_polynomial) {
            for _ in 1..self.terms().len() {
                let Some(shorter) = self.terms().iter().find_map(|term| self.without_half(term)) else { break };
                self = shorter;
            }
        }
        self
    }

    fn without_half(&self, half: &Term) -> Option<Dim> {
        let atom = half.as_atom()?;
        let (dividend, divisor) = atom.as_constant_quotient().filter(|(_, divisor)| divisor % 2 == 0)?;
        let (times, inner) = (half.coefficient, divisor / 2);
        let offset_over = |term: &Term, wanted: i64| {
            let (other, by) = term.as_atom().and_then(Atom::as_constant_quotient)?;
            (by == wanted && other.sum == dividend.sum).then_some(other.offset)
        };
        let has = |test: &dyn Fn(&Term) -> bool| self.terms().iter().any(test);
        let is_cancelled = |part: &Term| {
            let opposite = part.coefficient.checked_mul(times).and_then(i64::checked_neg);
            has(&|term| Some(term.coefficient) == opposite && term.factors == part.factors)
        };
        let has_whole = match inner {
            1 => dividend.terms().iter().all(is_cancelled),
            _ => has(&|term| {
                Some(term.coefficient) == times.checked_neg()
                    && offset_over(term, inner) == Some(dividend.offset % inner)
            }),
        };
        // Of two halves the larger goes, so that their difference is the remainder.
        if !has_whole && !has(&|term| offset_over(term, divisor) == Some(dividend.offset - inner)) {
            return None;
        }
        let (whole, other_half) = (dividend / inner, (dividend + inner) / divisor);
        let rest = self.plus_multiple(times.checked_neg()?, &atom.clone().into())?;
        let merged = rest.plus_multiple(times, &whole)?.plus_multiple(-times, &other_half)?;
        (merged.terms().len() <= self.terms().len()).then_some(merged)
    }
}
