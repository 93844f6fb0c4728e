//! Addition and multiplication of sizes, and the operator traits.

use std::iter::{Product, Sum};
use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Rem, Sub, SubAssign};

use super::linear::Linear;
use super::monomial::{Monomial, factors_of};
use super::sum::Terms;
use super::{Dim, Loss, Term};

/// Multiplying out more terms than this could not fit the size budget anyway.
const MOST_PRODUCTS: usize = 1024;

impl Dim {
    /// `self + sign * other`, where `sign` is 1 or -1.
    #[inline]
    fn plus(&self, sign: i64, other: &Dim) -> Option<Dim> {
        let offset =
            if sign > 0 { self.offset.checked_add(other.offset)? } else { self.offset.checked_sub(other.offset)? };
        if other.sum.is_none() { Some(self.with_offset(offset)) } else { self.plus_terms(sign, other, offset) }
    }

    fn plus_terms(&self, sign: i64, other: &Dim, offset: i64) -> Option<Dim> {
        let keeps_terms = sign > 0 && self.sum.is_none();
        if keeps_terms && other.terms().len() == 1 {
            return Some(other.with_offset(offset));
        }
        if sign < 0 && self.sum == other.sum {
            return Some(Dim::constant(offset));
        }
        let mut sum = Linear::of(self);
        sum.add(sign, other)?;
        Some(
            sum.with_halves_merged()
                .unwrap_or_else(|| if keeps_terms { other.with_offset(offset) } else { sum.to_dim() }),
        )
    }

    /// `self + factor * other`, term by term. Unlike `+`, it does not [merge halves](Linear::with_halves_merged).
    pub(super) fn plus_multiple(&self, factor: i64, other: &Dim) -> Option<Dim> {
        let mut sum = Linear::of(self);
        sum.add(factor, other)?;
        Some(sum.to_dim()).filter(|sum| !sum.unknown && !self.unknown)
    }

    #[inline]
    fn scaled(&self, factor: i64) -> Option<Dim> {
        let offset = self.offset.checked_mul(factor)?;
        match factor {
            _ if self.sum.is_none() || factor == 0 => Some(Dim::constant(offset)),
            1 => Some(self.clone()),
            _ => self.with_terms_scaled(factor, offset),
        }
    }

    fn with_terms_scaled(&self, factor: i64, offset: i64) -> Option<Dim> {
        self.map_coefficients(offset, |coefficient| coefficient.checked_mul(factor))
    }

    #[inline]
    fn times(&self, other: &Dim) -> Option<Dim> {
        match (&self.sum, &other.sum) {
            (_, None) => self.scaled(other.offset),
            (None, _) => other.scaled(self.offset),
            _ => self.multiplied_out(other, 1),
        }
    }

    /// `self * other * scale`, where `scale` is not 0.
    fn multiplied_out(&self, other: &Dim, scale: i64) -> Option<Dim> {
        if self.terms().len() * other.terms().len() > MOST_PRODUCTS {
            return Some(Dim::lost(Loss::Overgrown));
        }
        let mut terms = Terms::new();
        for left in self.terms() {
            for right in other.terms() {
                let factors = factors_of(left.factors().iter().chain(right.factors()));
                let coefficient = left.coefficient.checked_mul(right.coefficient)?.checked_mul(scale)?;
                terms.push(Term { monomial: Monomial::of(factors)?, coefficient });
            }
        }
        for (dim, factor) in [(self, other.offset), (other, self.offset)] {
            for term in dim.terms().iter().filter(|_| factor != 0) {
                terms.push(term.with_coefficient(term.coefficient.checked_mul(factor)?.checked_mul(scale)?));
            }
        }
        Dim::from_terms(terms, self.offset.checked_mul(other.offset)?.checked_mul(scale)?)
    }

    /// Applies `operation`, which gives `None` on overflow. That, or an unknown operand, makes the result unknown.
    #[inline]
    pub(super) fn apply(&self, other: &Dim, operation: impl FnOnce(&Dim, &Dim) -> Option<Dim>) -> Dim {
        if self.unknown || other.unknown {
            return Dim { loss: self.loss.or(other.loss), ..Dim::unknown() };
        }
        operation(self, other).map_or(Dim::lost(Loss::Overflow), |result| result.derived_from(self, other))
    }
}

/// Implements an operator for every pairing of `Dim`, `&Dim` and `i64`.
macro_rules! operator {
    ($trait:ident, $method:ident, $operation:expr) => {
        impl $trait<&Dim> for &Dim {
            type Output = Dim;
            #[inline]
            fn $method(self, other: &Dim) -> Dim {
                self.apply(other, $operation)
            }
        }
        operator!(@forward $trait, $method, Dim, Dim, |a, b| (&a, &b));
        operator!(@forward $trait, $method, Dim, &Dim, |a, b| (&a, b));
        operator!(@forward $trait, $method, &Dim, Dim, |a, b| (a, &b));
        operator!(@forward $trait, $method, Dim, i64, |a, b| (&a, &Dim::constant(b)));
        operator!(@forward $trait, $method, &Dim, i64, |a, b| (a, &Dim::constant(b)));
        operator!(@forward $trait, $method, i64, Dim, |a, b| (&Dim::constant(a), &b));
        operator!(@forward $trait, $method, i64, &Dim, |a, b| (&Dim::constant(a), b));
    };
    (@forward $trait:ident, $method:ident, $left:ty, $right:ty, |$a:ident, $b:ident| ($x:expr, $y:expr)) => {
        impl $trait<$right> for $left {
            type Output = Dim;
            #[inline]
            fn $method(self, $b: $right) -> Dim {
                let $a = self;
                <&Dim as $trait<&Dim>>::$method($x, $y)
            }
        }
    };
}

operator!(Add, add, |a, b| a.plus(1, b));
operator!(Sub, sub, |a, b| a.plus(-1, b));
operator!(Mul, mul, Dim::times);
operator!(Div, div, Dim::quotient);
operator!(Rem, rem, Dim::remainder);

impl Neg for &Dim {
    type Output = Dim;
    fn neg(self) -> Dim {
        self * -1
    }
}

impl Neg for Dim {
    type Output = Dim;
    fn neg(self) -> Dim {
        -&self
    }
}

impl<T: Into<Dim>> AddAssign<T> for Dim {
    fn add_assign(&mut self, other: T) {
        *self = &*self + other.into();
    }
}

impl<T: Into<Dim>> SubAssign<T> for Dim {
    fn sub_assign(&mut self, other: T) {
        *self = &*self - other.into();
    }
}

impl<T: Into<Dim>> MulAssign<T> for Dim {
    fn mul_assign(&mut self, other: T) {
        *self = &*self * other.into();
    }
}

impl<T: Into<Dim>> Sum<T> for Dim {
    fn sum<I: Iterator<Item = T>>(dims: I) -> Dim {
        dims.map(T::into).reduce(|sum, dim| sum + dim).unwrap_or(Dim::ZERO)
    }
}

impl<T: Into<Dim>> Product<T> for Dim {
    fn product<I: Iterator<Item = T>>(dims: I) -> Dim {
        // Constants are gathered first, and scale the last product as it is formed.
        let (mut constant, mut earlier, mut last) = (Dim::ONE, None::<Dim>, None);
        for dim in dims.map(T::into) {
            if !dim.is_symbolic() {
                constant = constant.apply(&dim, |a, b| a.offset.checked_mul(b.offset).map(Dim::constant));
            } else if let Some(before) = last.replace(dim) {
                earlier = Some(if let Some(earlier) = earlier { earlier * before } else { before });
            }
        }
        match (earlier, last, constant.as_constant()) {
            (Some(earlier), Some(last), Some(scale @ 1..)) if earlier.is_symbolic() => {
                let product = earlier.apply(&last, |a, b| a.multiplied_out(b, scale));
                product.apply(&constant, |product, _| Some(product.clone()))
            }
            (Some(earlier), Some(last), _) => earlier * last * constant,
            (_, last, _) => last.unwrap_or(Dim::ONE) * constant,
        }
    }
}
