//! Addition and multiplication of sizes, and the operator traits.

use std::cmp::Ordering;
use std::iter::{Product, Sum};
use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Rem, Sub, SubAssign};

use smallvec::SmallVec;

use super::sum::{Factors, Terms, product_order, room_for};
use super::{Dim, Loss, Term};

/// Multiplying out more terms than this could not fit the size budget anyway.
const MOST_PRODUCTS: usize = 1024;

impl Dim {
    /// `self + sign * other`, where `sign` is 1 or -1.
    #[inline]
    fn plus(&self, sign: i64, other: &Dim) -> Option<Dim> {
        let offset =
            if sign > 0 { self.offset.checked_add(other.offset)? } else { self.offset.checked_sub(other.offset)? };
        if other.sum.is_none() {
            return Some(self.with_offset(offset));
        }
        self.plus_terms(sign, other, offset).map(Dim::with_halves_merged)
    }

    /// `self + factor * other`, term by term. Unlike `+`, it does not [merge halves](Self::with_halves_merged).
    pub(super) fn plus_multiple(&self, factor: i64, other: &Dim) -> Option<Dim> {
        let offset = self.offset.checked_add(other.offset.checked_mul(factor)?)?;
        let other = other.scaled(factor).filter(|other| !other.unknown && !self.unknown)?;
        self.plus_terms(1, &other, offset).filter(|sum| !sum.unknown)
    }

    fn plus_terms(&self, sign: i64, other: &Dim, offset: i64) -> Option<Dim> {
        if sign > 0 && self.sum.is_none() {
            return Some(other.with_offset(offset));
        }
        if sign < 0 && self.sum == other.sum {
            return Some(Dim::constant(offset));
        }
        // Both sides are sorted, so they merge in one pass.
        let (mut ours, mut terms) =
            (self.terms().iter().peekable(), room_for(self.terms().len() + other.terms().len()));
        for term in other.terms() {
            let mut coefficient = term.coefficient.checked_mul(sign)?;
            while let Some(own) = ours.peek() {
                match product_order(&own.factors, &term.factors) {
                    Ordering::Less => terms.push(Term::clone(own)),
                    Ordering::Equal => coefficient = coefficient.checked_add(own.coefficient)?,
                    Ordering::Greater => break,
                }
                ours.next();
            }
            if coefficient != 0 {
                terms.push(term.with_coefficient(coefficient));
            }
        }
        ours.for_each(|own| terms.push(own.clone()));
        Some(Dim::from_sorted(terms, offset))
    }

    fn scaled_terms(&self, factor: i64) -> Option<Terms> {
        let mut terms = Terms::with_capacity(self.terms().len());
        for term in self.terms() {
            terms.push(term.with_coefficient(term.coefficient.checked_mul(factor)?));
        }
        Some(terms)
    }

    #[inline]
    fn scaled(&self, factor: i64) -> Option<Dim> {
        let offset = self.offset.checked_mul(factor)?;
        match factor {
            _ if self.sum.is_none() || factor == 0 => Some(Dim::constant(offset)),
            1 => Some(self.clone()),
            _ => Some(Dim::from_sorted(self.scaled_terms(factor)?, offset)),
        }
    }

    #[inline]
    fn times(&self, other: &Dim) -> Option<Dim> {
        match (&self.sum, &other.sum) {
            (_, None) => self.scaled(other.offset),
            (None, _) => other.scaled(self.offset),
            _ => self.multiplied_out(other),
        }
    }

    fn multiplied_out(&self, other: &Dim) -> Option<Dim> {
        if self.terms().len() * other.terms().len() > MOST_PRODUCTS {
            return Some(Dim::lost(Loss::Overgrown));
        }
        let mut terms = SmallVec::new();
        for left in self.terms() {
            for right in other.terms() {
                let mut factors: Factors = left.factors.iter().chain(&right.factors).cloned().collect();
                factors.sort();
                terms.push(Term { factors, coefficient: left.coefficient.checked_mul(right.coefficient)? });
            }
        }
        for (dim, factor) in [(self, other.offset), (other, self.offset)] {
            if factor != 0 {
                terms.extend(dim.scaled_terms(factor)?);
            }
        }
        Dim::from_terms(terms, self.offset.checked_mul(other.offset)?)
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
        // Constants are gathered first, so that each costs no new expression.
        let (mut constant, mut symbolic) = (Dim::ONE, None);
        for dim in dims.map(T::into) {
            match symbolic {
                _ if !dim.is_symbolic() => constant *= dim,
                None => symbolic = Some(dim),
                Some(product) => symbolic = Some(product * dim),
            }
        }
        symbolic.unwrap_or(Dim::ONE) * constant
    }
}
