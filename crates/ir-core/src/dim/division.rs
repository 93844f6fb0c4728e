//! Floor division, remainder and exact division of sizes.

use super::sum::{Factors, Terms};
use super::{Atom, AtomKind, Dim, Term};

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

impl Dim {
    /// Division that rounds up.
    #[must_use]
    pub fn div_ceil(&self, divisor: impl Into<Dim>) -> Dim {
        let divisor = divisor.into();
        if divisor.bounds().min() >= Some(0) { (self + &divisor - 1) / divisor } else { -(-self / divisor) }
    }

    /// The size whose product with `divisor` is this one, whatever the symbols are, if there is one.
    ///
    /// ```
    /// # use ir_core::Dim;
    /// let (a, b) = (Dim::named("a"), Dim::named("b"));
    /// assert_eq!((6 * &a * (&b + 1)).cancel(&(2 * &b + 2)), Some(3 * &a));
    /// assert_eq!(a.cancel(&b), None);
    /// ```
    pub fn cancel(&self, divisor: &Dim) -> Option<Dim> {
        let (quotient, remainder) = self.long_division(divisor)?;
        (remainder == 0).then(|| quotient.derived_from(self, divisor))
    }

    /// Floor division for a divisor that is known not to be 0, which lets common factors cancel.
    pub fn div_cancelling(&self, divisor: &Dim) -> Dim {
        self.cancel(divisor).unwrap_or_else(|| {
            let (dividend, divisor) = self.without_common_factors(divisor);
            dividend / divisor
        })
    }

    /// The two sizes, each divided by the symbolic factors of `divisor` that they share.
    pub fn without_common_factors(&self, divisor: &Dim) -> (Dim, Dim) {
        let atoms = divisor.terms().first().into_iter().flat_map(|term| &term.factors).cloned().map(Dim::from);
        let mut pair = (self.clone(), divisor.clone());
        for atom in atoms.map(Some).chain([None]) {
            let factor = atom.unwrap_or_else(|| &pair.1 / pair.1.common_coefficient(pair.1.offset));
            if let Some(reduced) = pair.0.cancel(&factor).zip(pair.1.cancel(&factor)) {
                pair = reduced;
            }
        }
        pair
    }

    /// Divides as polynomials for as long as the leading term goes in exactly.
    pub(super) fn long_division(&self, divisor: &Dim) -> Option<(Dim, Dim)> {
        if self.unknown || divisor.unknown {
            return None;
        }
        let leading = |dim: &Dim| {
            dim.terms().first().cloned().unwrap_or(Term { factors: Factors::new(), coefficient: dim.offset })
        };
        let by = leading(divisor);
        if let ([term], 0, 0 | 1, true) =
            (self.terms(), self.offset, divisor.terms().len(), divisor.offset == 0 || divisor.sum.is_none())
            && let Some(quotient) = term.divided_by(&by)
        {
            return Some((Dim::from_term(quotient), Dim::ZERO));
        }
        let (mut quotient, mut remainder) = (Dim::ZERO, self.clone());
        while remainder != 0
            && let Some(step) = leading(&remainder).divided_by(&by)
        {
            let step = Dim::from_term(step);
            // Merging halves could bring back a higher term, and then this need not end.
            remainder = remainder.plus_multiple(-1, &(&step * divisor))?;
            quotient = quotient.plus_multiple(1, &step)?;
        }
        Some((quotient, remainder))
    }

    /// The greatest common divisor of the coefficients and `also`, or 1 if that does not fit.
    pub(crate) fn common_coefficient(&self, also: i64) -> i64 {
        let common = self.terms().iter().fold(also.unsigned_abs(), |d, term| gcd(d, term.coefficient.unsigned_abs()));
        i64::try_from(common).unwrap_or(1).max(1)
    }

    /// Writes this as `scale * base + offset`, where `base` has no offset, coprime coefficients and a positive
    /// leading one. Sizes that differ only in scale and offset share a base.
    pub(crate) fn scale_and_base(&self) -> (i64, Dim) {
        let sign = self.terms().first().map_or(1, |term| term.coefficient.signum());
        match sign * self.common_coefficient(0) {
            1 => (1, self.with_offset(0)),
            scale => (scale, self.terms_divided_by(scale)),
        }
    }

    /// The terms without the offset, where `divisor` divides every coefficient.
    pub(crate) fn terms_divided_by(&self, divisor: i64) -> Dim {
        let divide = |term: &Term| Some(term.with_coefficient(term.coefficient.checked_div(divisor)?));
        let terms: Option<Terms> = self.terms().iter().map(divide).collect();
        terms.map_or(Dim::unknown(), |terms| Dim::from_sorted(terms, 0))
    }

    #[inline]
    pub(super) fn quotient(&self, divisor: &Dim) -> Option<Dim> {
        match divisor.as_constant() {
            Some(0) => Some(Dim::unknown()),
            Some(1) => Some(self.clone()),
            Some(by) if by < 0 => Some(-self / by.checked_neg()?),
            Some(by) if self.sum.is_none() => Some(Dim::constant(self.offset.div_euclid(by))),
            Some(by) => Some(self.quotient_by_constant(by)),
            None => {
                let common = divisor.common_coefficient(self.common_coefficient(self.offset));
                let common = if divisor.offset % common == 0 && *self != 0 { common } else { 1 };
                Some(Atom::new(AtomKind::Quotient([self / common, divisor / common])).into())
            }
        }
    }

    pub(super) fn remainder(&self, divisor: &Dim) -> Option<Dim> {
        Some(match divisor.as_constant() {
            Some(by) if by > 0 && self.sum.is_none() => Dim::constant(self.offset.rem_euclid(by)),
            Some(_) => self - self / divisor * divisor,
            None => Atom::new(AtomKind::Remainder([self.clone(), divisor.clone()])).into(),
        })
    }

    /// Moves whole multiples of `divisor` out of the division, which leaves an offset in `0..divisor` inside.
    fn quotient_by_constant(&self, divisor: i64) -> Dim {
        let (mut whole, rest): (Terms, Terms) =
            self.terms().iter().cloned().partition(|term| term.coefficient % divisor == 0);
        whole.iter_mut().for_each(|term| term.coefficient /= divisor);
        let inside = match whole.is_empty() {
            true => self.with_offset(self.offset.rem_euclid(divisor)),
            false => Dim::from_sorted(rest, self.offset.rem_euclid(divisor)),
        };
        let whole = Dim::from_sorted(whole, self.offset.div_euclid(divisor));
        match inside.terms().first() {
            None => whole,
            Some(leading) if leading.coefficient < 0 => whole - (divisor - 1 - inside) / divisor,
            Some(_) => whole + inside.fraction(divisor),
        }
    }

    /// Divides a size that holds no whole multiple of `divisor`.
    fn fraction(self, divisor: i64) -> Dim {
        let common = self.common_coefficient(divisor);
        if common > 1 {
            return (self.terms_divided_by(common) + self.offset / common) / (divisor / common);
        }
        // (x // a + rest) // b is (x + a*rest) // (a*b), which keeps a chain of strided windows one division deep.
        for atom in self.terms().iter().filter(|term| term.coefficient == 1).filter_map(Term::as_atom) {
            if let Some((dividend, inner)) = atom.as_constant_quotient() {
                let merged = (dividend + (&self - Dim::from(atom.clone())) * inner) / (Dim::constant(inner) * divisor);
                if !merged.unknown {
                    return merged;
                }
            }
        }
        self.exhausted_by(divisor).unwrap_or_else(|| Atom::new(AtomKind::Quotient([self, divisor.into()])).into())
    }

    /// `((x + a) // b + c) // divisor` where the merged divisor is past `i64` and `x` is not, so it is 0 or 1.
    fn exhausted_by(&self, divisor: i64) -> Option<Dim> {
        let (dividend, inner) = self.as_shifted_atom()?.as_constant_quotient()?;
        let x = dividend.as_shifted_atom()?;
        let range = x.summary().interval;
        let fits = x.as_symbol().is_some() || (range.low >= 0 && range.max().is_some());
        if !fits || inner.checked_mul(divisor).is_some() {
            return None;
        }
        let least_for_one = i128::from(inner) * i128::from(divisor - self.offset) - i128::from(dividend.offset);
        Some(i64::try_from(least_for_one).map_or(Dim::ZERO, |least| (Dim::from(x.clone()) / least).min(1)))
    }
}

impl Term {
    fn divided_by(&self, divisor: &Term) -> Option<Term> {
        if self.coefficient.checked_rem(divisor.coefficient)? != 0 {
            return None;
        }
        let mut factors = self.factors.clone();
        for atom in &divisor.factors {
            factors.remove(factors.iter().position(|factor| factor == atom)?);
        }
        Some(Term { factors, coefficient: self.coefficient / divisor.coefficient })
    }
}
