//! Ranges of integers, with arithmetic that only ever rounds outwards.

use std::fmt;

/// A range of integers that may be open at either end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    /// `i64::MIN` means no bound.
    pub(crate) low: i64,
    /// `i64::MAX` means no bound.
    pub(crate) high: i64,
}

/// Stands for "no bound" in 128 bits. Any product with it that is not 0 lands outside `i64`, and so does any sum.
const FAR: i128 = 1 << 100;

impl Interval {
    pub(crate) const ALL: Interval = Interval { low: i64::MIN, high: i64::MAX };

    /// The values from `min` to `max`. `None` is no bound.
    pub fn new(min: Option<i64>, max: Option<i64>) -> Self {
        Self { low: min.unwrap_or(i64::MIN), high: max.unwrap_or(i64::MAX) }
    }

    /// The least value, if there is one.
    pub fn min(self) -> Option<i64> {
        (self.low != i64::MIN).then_some(self.low)
    }

    /// The greatest value, if there is one.
    pub fn max(self) -> Option<i64> {
        (self.high != i64::MAX).then_some(self.high)
    }

    /// Whether `value` is in the range.
    #[inline]
    pub fn contains(self, value: i64) -> bool {
        self.low <= value && value <= self.high
    }

    /// The only value, if there is just one.
    pub fn as_constant(self) -> Option<i64> {
        self.min().filter(|&low| self.max() == Some(low))
    }

    #[inline]
    pub(crate) fn exactly(value: i64) -> Self {
        Self { low: value, high: value }
    }

    pub(crate) fn at_least(low: i64) -> Self {
        Self { low, high: i64::MAX }
    }

    pub(crate) fn at_most(high: i64) -> Self {
        Self { low: i64::MIN, high }
    }

    #[inline]
    fn wide(self) -> (i128, i128) {
        (self.min().map_or(-FAR, i128::from), self.max().map_or(FAR, i128::from))
    }

    #[inline]
    fn from_wide(low: i128, high: i128) -> Self {
        let narrow = |bound: i128| bound.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
        Self { low: narrow(low), high: narrow(high) }
    }

    #[inline]
    pub(crate) fn intersect(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    #[inline]
    pub(crate) fn plus(self, other: Self) -> Self {
        let sum = |a: i64, b: i64, open: i64| if a == open || b == open { open } else { a.saturating_add(b) };
        Self { low: sum(self.low, other.low, i64::MIN), high: sum(self.high, other.high, i64::MAX) }
    }

    #[inline]
    pub(crate) fn shifted(self, offset: i64) -> Self {
        if offset == 0 { self } else { self.plus(Self::exactly(offset)) }
    }

    #[inline]
    pub(crate) fn scaled(self, factor: i64) -> Self {
        if factor == 1 { self } else { Self::exactly(factor).times(self) }
    }

    #[inline]
    pub(crate) fn times(self, other: Self) -> Self {
        match self.low >= 0 && other.low >= 0 {
            true => Self { low: self.low.saturating_mul(other.low), high: self.high.saturating_mul(other.high) },
            false => self.times_with_signs(other),
        }
    }

    fn times_with_signs(self, other: Self) -> Self {
        // Mostly this is a negative coefficient times a size.
        if self.low > i64::MIN && self.low <= self.high && self.high < 0 && other.low >= 0 {
            let low = other.max().map_or(i64::MIN, |high| high.saturating_mul(self.low));
            return Self { low, high: other.low.saturating_mul(self.high) };
        }
        let ((a, b), (c, d)) = (self.wide(), other.wide());
        let corners = [a.saturating_mul(c), a.saturating_mul(d), b.saturating_mul(c), b.saturating_mul(d)];
        Self::from_wide(corners.into_iter().fold(FAR, i128::min), corners.into_iter().fold(-FAR, i128::max))
    }

    /// The range of a floor division that succeeds.
    #[inline]
    pub(crate) fn quotient(self, divisor: Self) -> Self {
        if divisor.low < 0 {
            return Self::ALL;
        }
        let (least, most) = (divisor.low.max(1), divisor.high.max(1));
        Self {
            low: self.min().map_or(i64::MIN, |low| low.div_euclid(if low < 0 { least } else { most })),
            high: self.max().map_or(i64::MAX, |high| high.div_euclid(if high < 0 { most } else { least })),
        }
    }

    pub(crate) fn remainder_by(divisor: Self) -> Self {
        if divisor.low < 0 {
            return Self::ALL;
        }
        Self { low: 0, high: divisor.max().map_or(i64::MAX, |high| high.max(1) - 1) }
    }

    pub(crate) fn lesser(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.min(other.high) }
    }

    pub(crate) fn greater(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.max(other.high) }
    }

    pub(crate) fn broadcast(self, other: Self) -> Self {
        let greater = self.greater(other);
        if self.low >= 1 && other.low >= 1 { greater } else { Self { low: self.low.min(other.low), ..greater } }
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let low = self.min().map(|low| low.to_string()).unwrap_or_default();
        let high = self.max().map(|high| format!("={high}")).unwrap_or_default();
        write!(f, "{low}..{high}")
    }
}
