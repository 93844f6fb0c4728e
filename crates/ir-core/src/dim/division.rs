//! Floor division, remainder and exact division of sizes.

use super::{Atom, AtomKind, Dim, Term};

fn gcd(a: u64, b: u64) -> u64 {
    match (a, b) {
        (1, _) | (_, 1) => 1,
        (0, other) | (other, 0) => other,
        _ => gcd(b, a % b),
    }
}

/// The greatest common divisor of some numbers, or 1 if that is 0 or does not fit.
#[inline]
pub(super) fn common_divisor(numbers: impl Iterator<Item = i64>) -> i64 {
    i64::try_from(numbers.map(i64::unsigned_abs).fold(0, gcd)).unwrap_or(1).max(1)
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
        if let Some(by @ 1..) = divisor.as_constant() {
            let mut numbers = self.terms().iter().map(|term| term.coefficient).chain([self.offset]);
            return (!self.unknown && numbers.all(|number| number % by == 0)).then(|| self / divisor);
        }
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
        let atoms = divisor.terms().first().into_iter().flat_map(Term::factors).cloned().map(Dim::from);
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
        let is_one_term = |dim: &Dim| dim.terms().len() + usize::from(dim.offset != 0) == 1;
        if is_one_term(self)
            && is_one_term(divisor)
            && let Some(quotient) = self.leading_quotient(divisor)
        {
            return Some((quotient, Dim::ZERO));
        }
        let (mut quotient, mut remainder) = (Dim::ZERO, self.clone());
        while remainder != 0
            && let Some(step) = remainder.leading_quotient(divisor)
        {
            // Merging halves could bring back a higher term, and then this need not end.
            remainder = remainder.plus_multiple(-1, &(&step * divisor))?;
            quotient = quotient.plus_multiple(1, &step)?;
        }
        Some((quotient, remainder))
    }

    /// The leading term divided by that of `divisor`, if it goes in exactly.
    fn leading_quotient(&self, divisor: &Dim) -> Option<Dim> {
        let [ours, theirs] = [self, divisor].map(|dim| dim.terms().first());
        let by = theirs.map_or(divisor.offset, |term| term.coefficient);
        let own = ours.map_or(self.offset, |term| term.coefficient);
        let coefficient = (own.checked_rem(by)? == 0).then(|| own / by)?;
        Some(match (ours, theirs) {
            (None, None) => Dim::constant(coefficient),
            (Some(ours), None) => Dim::from_term(ours.with_coefficient(coefficient)),
            (ours, Some(theirs)) => Dim::from_factors(ours?.monomial.without(theirs.factors())?, coefficient),
        })
    }

    /// The greatest common divisor of the coefficients and `also`, or 1 if that does not fit.
    pub(crate) fn common_coefficient(&self, also: i64) -> i64 {
        common_divisor(self.terms().iter().map(|term| term.coefficient).chain([also]))
    }

    /// Writes this as `scale * base + offset`, where `base` has no offset, coprime coefficients and a positive
    /// leading one. Sizes that differ only in scale and offset share a base.
    pub(crate) fn scale_and_base(&self) -> (i64, Dim) {
        match self.scale() {
            1 => (1, self.with_offset(0)),
            scale => (scale, self.terms_divided_by(scale)),
        }
    }

    pub(crate) fn scale(&self) -> i64 {
        self.terms().first().map_or(1, |term| term.coefficient.signum()) * self.common_coefficient(0)
    }

    /// The terms without the offset, where `divisor` divides every coefficient.
    pub(crate) fn terms_divided_by(&self, divisor: i64) -> Dim {
        self.map_coefficients(0, |coefficient| coefficient.checked_div(divisor)).unwrap_or(Dim::unknown())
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
        let (carried, left) = (self.offset.div_euclid(divisor), self.offset.rem_euclid(divisor));
        let is_multiple = |term: &&Term| term.coefficient % divisor == 0;
        let (whole, inside) = match self.terms().iter().filter(is_multiple).count() {
            0 => (Dim::constant(carried), self.with_offset(left)),
            all if all == self.terms().len() => return self.terms_divided_by(divisor) + carried,
            _ => {
                let whole = self.terms().iter().filter(is_multiple);
                let whole = whole.map(|term| term.with_coefficient(term.coefficient / divisor)).collect();
                let rest = self.terms().iter().filter(|term| !is_multiple(term)).cloned().collect();
                (Dim::from_sorted(whole, carried), Dim::from_sorted(rest, left))
            }
        };
        match inside.terms()[0].coefficient < 0 {
            true => whole - (divisor - 1 - inside) / divisor,
            false => whole + inside.fraction(divisor),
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
                let merged = (dividend + self.without_term(atom) * inner) / (Dim::constant(inner) * divisor);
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
