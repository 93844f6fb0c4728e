//! The representation of a [`Dim`]: a sum of terms, each a coefficient times a [`Monomial`].
//!
//! Sums, products and atoms are immutable and shared, and each caches a [`Summary`], so that the common
//! questions (equal? mentions a bound symbol? never negative?) are answered without a walk.

use std::cmp::Ordering;
use std::hash::Hasher;
use std::sync::Arc;

use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::linear::Linear;
use super::monomial::{Factors, Monomial, factors_of};
use super::{Atom, Dim, Interval, Loss};

/// Past this many operators and operands a size becomes unknown. It also bounds every recursion over a size.
pub(super) const SIZE_BUDGET: u32 = 512;

/// The greatest divisor of a [`Class::QuasiPolynomial`], which covers the strides of any network.
pub(super) const SMALL_DIVISOR: i64 = 1024;

/// The hardest operation in a size.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Class {
    /// Every atom is a symbol.
    Polynomial,
    /// Polynomials are also divided by constants up to [`SMALL_DIVISOR`].
    QuasiPolynomial,
    /// There are cases, or other divisions.
    General,
}

#[derive(Clone, Copy)]
pub(super) struct Summary {
    pub hash: u64,
    pub mask: u64,
    pub size: u32,
    pub class: Class,
    /// Holds whatever the symbols are.
    pub interval: Interval,
}

impl Summary {
    #[inline]
    pub(super) fn of_constant(value: i64) -> Self {
        Self { hash: 0, mask: 0, size: 0, class: Class::Polynomial, interval: Interval::exactly(value) }
    }

    /// Takes in what does not depend on how `part` is joined to the rest.
    #[inline]
    pub(super) fn include(&mut self, part: &Summary) {
        self.mask |= part.mask;
        self.size = self.size.saturating_add(part.size);
        self.class = self.class.max(part.class);
    }

    #[inline]
    fn of_sum(terms: &[Term]) -> Self {
        let of_term = |Term { monomial, coefficient }: &Term| {
            let own = monomial.summary();
            let size = own.size.saturating_add(u32::from(*coefficient != 1));
            Self { size, interval: own.interval.scaled(*coefficient), ..*own }
        };
        let add = |mut sum: Self, term: Self| {
            sum.include(&term);
            Self { interval: sum.interval.plus(term.interval), ..sum }
        };
        let summary = terms.iter().map(of_term).reduce(add).unwrap_or(Self::of_constant(0));
        Self { hash: hash_of(terms.iter().map(Term::parts)), ..summary }
    }
}

/// The hash that a sum of these terms has.
#[inline]
pub(super) fn hash_of<'a>(terms: impl Iterator<Item = (&'a Monomial, i64)>) -> u64 {
    let mut hasher = FxHasher::default();
    for (monomial, coefficient) in terms {
        hasher.write_i64(coefficient);
        hasher.write_u64(monomial.summary().hash);
    }
    hasher.finish()
}

/// At least one term, sorted by [`Monomial::order`], with no two of the same monomial and no zero coefficient.
pub(super) struct Sum {
    pub terms: Terms,
    pub summary: Summary,
}

impl PartialEq for Sum {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.summary.hash == other.summary.hash && self.terms == other.terms
    }
}

impl Eq for Sum {}

pub(super) type Terms = SmallVec<[Term; 2]>;

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Term {
    pub monomial: Monomial,
    pub coefficient: i64,
}

impl Term {
    #[inline]
    pub(super) fn parts(&self) -> (&Monomial, i64) {
        (&self.monomial, self.coefficient)
    }

    #[inline]
    pub(super) fn with_coefficient(&self, coefficient: i64) -> Self {
        Self { monomial: self.monomial.clone(), coefficient }
    }

    #[inline]
    pub(crate) fn factors(&self) -> &[Atom] {
        self.monomial.factors()
    }

    /// The only factor, if there is just one.
    #[inline]
    pub(crate) fn as_atom(&self) -> Option<&Atom> {
        self.monomial.as_atom()
    }
}

impl Ord for Term {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.factors(), self.coefficient).cmp(&(other.factors(), other.coefficient))
    }
}

impl PartialOrd for Term {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl From<Atom> for Dim {
    fn from(atom: Atom) -> Self {
        match atom.summary().interval.as_constant() {
            Some(value) => Dim::constant(value),
            None => Dim::from_term(Term { monomial: Monomial::Atom(atom), coefficient: 1 }),
        }
    }
}

impl Dim {
    /// Builds a size from terms that already meet the invariant of [`Sum`].
    #[inline]
    pub(super) fn from_sorted(terms: Terms, offset: i64) -> Dim {
        if terms.is_empty() {
            return Dim::constant(offset);
        }
        let summary = Summary::of_sum(&terms);
        if summary.size > SIZE_BUDGET {
            return Dim::lost(Loss::Overgrown);
        }
        Dim { sum: Some(Arc::new(Sum { terms, summary })), ..Dim::constant(offset) }
    }

    /// Builds a size from terms in any order, or gives `None` on overflow.
    pub(super) fn from_terms(mut terms: Terms, offset: i64) -> Option<Dim> {
        if terms.len() > 1 {
            terms.sort_by(|left, right| left.monomial.order(&right.monomial));
            for at in 1..terms.len() {
                if terms[at - 1].monomial == terms[at].monomial {
                    let earlier = std::mem::take(&mut terms[at - 1].coefficient);
                    terms[at].coefficient = terms[at].coefficient.checked_add(earlier)?;
                }
            }
            terms.retain(|term| term.coefficient != 0);
        }
        Some(Dim::from_sorted(terms, offset))
    }

    pub(crate) fn from_term(term: Term) -> Dim {
        let mut terms = Terms::new();
        terms.push(term);
        Dim::from_sorted(terms, 0)
    }

    /// The product of some atoms and a coefficient that is not 0.
    pub(super) fn from_factors(factors: Factors, coefficient: i64) -> Dim {
        let term = Monomial::of(factors).map(|monomial| Term { monomial, coefficient });
        term.map_or(Dim::constant(coefficient), Dim::from_term)
    }

    /// The same monomials with other coefficients, of which none is 0. `map` gives `None` on overflow.
    #[inline]
    pub(super) fn map_coefficients(&self, offset: i64, map: impl Fn(i64) -> Option<i64>) -> Option<Dim> {
        let mut terms = Terms::with_capacity(self.terms().len());
        for term in self.terms() {
            terms.push(term.with_coefficient(map(term.coefficient)?));
        }
        Some(Dim::from_sorted(terms, offset))
    }

    #[inline]
    pub(crate) fn terms(&self) -> &[Term] {
        self.sum.as_ref().map_or(&[], |sum| &sum.terms)
    }

    #[inline]
    pub(super) fn class(&self) -> Class {
        self.sum.as_ref().map_or(Class::Polynomial, |sum| sum.summary.class)
    }

    #[inline]
    pub(crate) fn offset(&self) -> i64 {
        self.offset
    }

    #[inline]
    pub(crate) fn with_offset(&self, offset: i64) -> Dim {
        Dim { offset, origin: 0, ..self.clone() }
    }

    /// The outermost atoms, with repeats.
    pub(crate) fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.terms().iter().flat_map(Term::factors)
    }

    /// The atom, if this is one atom plus a constant.
    #[inline]
    pub(crate) fn as_shifted_atom(&self) -> Option<&Atom> {
        if let [term @ Term { coefficient: 1, .. }] = self.terms() { term.as_atom() } else { None }
    }

    pub(crate) fn as_atom(&self) -> Option<&Atom> {
        self.as_shifted_atom().filter(|_| self.offset == 0)
    }

    /// Splits this into `atom * cofactor + rest`, where `atom` is no factor of `rest`.
    pub(crate) fn split(&self, atom: &Atom) -> (Dim, Dim) {
        let (mut cofactor, mut constant, mut rest) = (Terms::new(), 0, Terms::new());
        for term in self.terms() {
            let others = term.factors().contains(atom).then(|| term.monomial.without(std::slice::from_ref(atom)));
            match others.flatten().map(Monomial::of) {
                Some(Some(monomial)) => cofactor.push(Term { monomial, coefficient: term.coefficient }),
                Some(None) => constant = term.coefficient,
                None => rest.push(term.clone()),
            }
        }
        // Taking one factor out of each keeps the terms in order.
        (Dim::from_sorted(cofactor, constant), Dim::from_sorted(rest, self.offset))
    }

    /// This size without the term that is a multiple of `atom` alone.
    pub(super) fn without_term(&self, atom: &Atom) -> Dim {
        match self.terms() {
            [only] if only.as_atom() == Some(atom) => Dim::constant(self.offset),
            terms => {
                Dim::from_sorted(terms.iter().filter(|it| it.as_atom() != Some(atom)).cloned().collect(), self.offset)
            }
        }
    }

    /// Replaces outermost atoms, or gives `None` if `replace` changes none.
    #[inline]
    pub(super) fn replace_atoms(&self, mut replace: impl FnMut(&Atom) -> Option<Dim>) -> Option<Dim> {
        if let Some(atom) = self.as_shifted_atom() {
            return Some(replace(atom)? + self.offset);
        }
        let (mut kept, mut replaced) = (Linear { offset: self.offset, ..Linear::default() }, None::<Dim>);
        for term in self.terms() {
            let (mut others, mut product) = (SmallVec::<[&Atom; 4]>::new(), None::<Dim>);
            for atom in term.factors() {
                match replace(atom) {
                    Some(new) => product = Some(if let Some(so_far) = product { so_far * new } else { new }),
                    None => others.push(atom),
                }
            }
            match product {
                None => kept.parts.push(term.parts()),
                Some(product) => {
                    let others = Dim::from_factors(factors_of(others), term.coefficient);
                    replaced = Some(product * others + replaced.unwrap_or(Dim::ZERO));
                }
            }
        }
        Some(replaced? + kept.to_dim())
    }
}
