//! Products of atoms. A size is a linear combination of these, so adding and scaling never look inside one.

use std::cmp::Ordering;
use std::hash::Hasher;
use std::sync::Arc;

use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::sum::Summary;
use super::{Atom, Interval};

pub(super) type Factors = SmallVec<[Atom; 4]>;

/// Pushing a few atoms costs a third of what collecting them does.
#[inline]
pub(super) fn factors_of<'a>(atoms: impl IntoIterator<Item = &'a Atom>) -> Factors {
    let mut factors = Factors::new();
    atoms.into_iter().for_each(|atom| factors.push(atom.clone()));
    factors
}

#[derive(Clone)]
pub(crate) enum Monomial {
    Atom(Atom),
    Product(Arc<Product>),
}

pub(crate) struct Product {
    summary: Summary,
    /// Two or more, sorted, with repeats for powers.
    factors: Factors,
}

impl Monomial {
    /// The product of atoms in any order, or `None` if there are none.
    pub(super) fn of(mut factors: Factors) -> Option<Self> {
        if factors.len() < 2 {
            return factors.pop().map(Self::Atom);
        }
        if !factors.is_sorted() {
            factors.sort();
        }
        let (mut summary, mut hasher) = (Summary::of_constant(1), FxHasher::default());
        for factor in factors.iter().map(Atom::summary) {
            hasher.write_u64(factor.hash);
            summary.include(factor);
            summary.interval = summary.interval.times(factor.interval);
        }
        summary.hash = hasher.finish();
        Some(Self::Product(Arc::new(Product { summary, factors })))
    }

    #[inline]
    pub(crate) fn factors(&self) -> &[Atom] {
        match self {
            Self::Atom(atom) => std::slice::from_ref(atom),
            Self::Product(product) => &product.factors,
        }
    }

    /// The only factor, if there is just one.
    #[inline]
    pub(crate) fn as_atom(&self) -> Option<&Atom> {
        if let Self::Atom(atom) = self { Some(atom) } else { None }
    }

    #[inline]
    pub(super) fn summary(&self) -> &Summary {
        match self {
            Self::Atom(atom) => atom.summary(),
            Self::Product(product) => &product.summary,
        }
    }

    /// The range of the product, given the range of each factor.
    #[inline]
    pub(super) fn interval(&self, of: impl Fn(&Atom) -> Interval) -> Interval {
        match self {
            Self::Atom(atom) => of(atom),
            Self::Product(product) => product.factors.iter().map(of).fold(Interval::exactly(1), Interval::times),
        }
    }

    /// The factors that are left when those of a divisor are taken out, if it has them all.
    pub(super) fn without(&self, divisor: &[Atom]) -> Option<Factors> {
        let (mut left, mut divisor) = (Factors::new(), divisor.iter().peekable());
        for atom in self.factors() {
            if divisor.next_if_eq(&atom).is_none() {
                left.push(atom.clone());
            }
        }
        divisor.peek().is_none().then_some(left)
    }

    /// Higher degree first, then by atoms. Multiplication respects this order, which long division relies on.
    #[inline]
    pub(super) fn order(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Atom(ours), Self::Atom(theirs)) => ours.cmp(theirs),
            (Self::Atom(_), Self::Product(_)) => Ordering::Greater,
            (Self::Product(_), Self::Atom(_)) => Ordering::Less,
            (Self::Product(ours), Self::Product(theirs)) => {
                theirs.factors.len().cmp(&ours.factors.len()).then_with(|| ours.factors.cmp(&theirs.factors))
            }
        }
    }
}

impl PartialEq for Monomial {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.summary().hash == other.summary().hash && self.factors() == other.factors()
    }
}

impl Eq for Monomial {}
