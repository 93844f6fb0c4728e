//! The representation of a [`Dim`]: sums of terms, which are products of atoms.
//!
//! Sums and atoms are immutable and shared, and each caches a [`Summary`], so that the common
//! questions (equal? mentions a bound symbol? never negative?) are answered without a walk.

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHasher};
use smallvec::{SmallVec, smallvec};

use super::{Dim, Interval, Loss, Ranges, Symbol};

/// Past this many operators and operands a size becomes unknown. It also bounds every recursion over a size.
pub(super) const SIZE_BUDGET: u32 = 512;

#[derive(Clone, Copy)]
pub(super) struct Summary {
    pub hash: u64,
    pub mask: u64,
    pub size: u32,
    /// Holds whatever the symbols are.
    pub interval: Interval,
}

/// At least one term, sorted by [`product_order`], with no two of the same factors and no zero coefficient.
pub(super) struct Sum {
    pub terms: Terms,
    pub summary: Summary,
    /// Every atom is a symbol.
    pub is_polynomial: bool,
}

pub(super) type Terms = SmallVec<[Term; 1]>;
pub(crate) type Factors = SmallVec<[Atom; 2]>;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Term {
    /// Sorted, with repeats for powers. Empty only while a constant is on its way into [`Dim::from_terms`].
    pub factors: Factors,
    pub coefficient: i64,
}

#[derive(Clone)]
pub(crate) struct Atom(Arc<(AtomKind, Summary)>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Extremum {
    Min,
    Max,
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) enum AtomKind {
    Symbol(Symbol),
    /// Dividend and divisor. A constant divisor is at least 2.
    Quotient([Dim; 2]),
    /// Dividend and a symbolic divisor. A remainder by a constant is spelled with its quotient, so that the two cancel.
    Remainder([Dim; 2]),
    /// Two or more sorted arguments, none of which provably loses.
    Extremum(Extremum, Vec<Dim>),
    /// Two or more sorted symbolic arguments, each of which is 1 or the result.
    Broadcast(Vec<Dim>),
}

impl AtomKind {
    fn arguments(&self) -> &[Dim] {
        match self {
            Self::Symbol(_) => &[],
            Self::Quotient(pair) | Self::Remainder(pair) => pair,
            Self::Extremum(_, arguments) | Self::Broadcast(arguments) => arguments,
        }
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Symbol(_) => 0,
            Self::Quotient(_) => 1,
            Self::Remainder(_) => 2,
            Self::Extremum(Extremum::Min, _) => 3,
            Self::Extremum(Extremum::Max, _) => 4,
            Self::Broadcast(_) => 5,
        }
    }

    /// The range of the atom, given the range of each argument.
    pub(super) fn interval(&self, of: impl Fn(&Dim) -> Interval) -> Interval {
        let fold = |join: fn(Interval, Interval) -> Interval| {
            self.arguments().iter().map(&of).reduce(join).unwrap_or(Interval::ALL)
        };
        match self {
            Self::Symbol(_) => Interval::at_least(0),
            Self::Quotient([dividend, divisor]) => of(dividend).quotient(of(divisor)),
            Self::Remainder([_, divisor]) => Interval::remainder_by(of(divisor)),
            Self::Extremum(Extremum::Min, _) => fold(Interval::lesser),
            Self::Extremum(Extremum::Max, _) => fold(Interval::greater),
            Self::Broadcast(_) => fold(Interval::broadcast),
        }
    }
}

impl Atom {
    pub(super) fn new(kind: AtomKind) -> Self {
        let interval = kind.interval(|argument| Ranges::default().bounds(argument));
        Self::within(kind, interval)
    }

    /// An atom whose range is already known.
    pub(super) fn within(kind: AtomKind, interval: Interval) -> Self {
        let own_mask = if let AtomKind::Symbol(symbol) = &kind { symbol.mask() } else { 0 };
        let summary = Summary {
            hash: FxBuildHasher.hash_one(&kind),
            mask: kind.arguments().iter().fold(own_mask, |mask, argument| mask | argument.symbol_mask()),
            size: kind.arguments().iter().fold(1, |size, argument| size.saturating_add(argument.complexity() as u32)),
            interval,
        };
        Self(Arc::new((kind, summary)))
    }

    #[inline]
    pub(crate) fn kind(&self) -> &AtomKind {
        &self.0.0
    }

    #[inline]
    pub(super) fn summary(&self) -> &Summary {
        &self.0.1
    }

    pub(crate) fn arguments(&self) -> &[Dim] {
        self.kind().arguments()
    }

    #[inline]
    pub(crate) fn as_symbol(&self) -> Option<&Symbol> {
        if let AtomKind::Symbol(symbol) = self.kind() { Some(symbol) } else { None }
    }

    /// The dividend and divisor, if this divides by a constant.
    pub(crate) fn as_constant_quotient(&self) -> Option<(&Dim, i64)> {
        let AtomKind::Quotient([dividend, divisor]) = self.kind() else { return None };
        Some((dividend, divisor.as_constant()?))
    }

    pub(crate) fn complexity(&self) -> u32 {
        self.summary().size
    }

    pub(super) fn contains(&self, other: &Atom) -> bool {
        self.arguments().iter().flat_map(Dim::atoms).any(|inner| inner == other || inner.contains(other))
    }

    /// The same operation on new arguments, or `None` if `replace` changes none.
    pub(super) fn replace_arguments(&self, mut replace: impl FnMut(&Dim) -> Option<Dim>) -> Option<Dim> {
        let mut changed = false;
        let new = |old: &Dim| replace(old).inspect(|_| changed = true).unwrap_or_else(|| old.clone());
        let arguments: Vec<Dim> = self.arguments().iter().map(new).collect();
        changed.then(|| match self.kind() {
            AtomKind::Symbol(_) => self.clone().into(),
            AtomKind::Quotient(_) => &arguments[0] / &arguments[1],
            AtomKind::Remainder(_) => &arguments[0] % &arguments[1],
            AtomKind::Extremum(which, _) => Dim::extremum(*which, arguments, &Ranges::default()),
            AtomKind::Broadcast(_) => Dim::broadcast_all(arguments, &Ranges::default()),
        })
    }
}

impl PartialEq for Atom {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || (self.summary().hash == other.summary().hash && self.kind() == other.kind())
    }
}

impl Eq for Atom {}

impl Hash for Atom {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.summary().hash);
    }
}

impl Ord for Atom {
    fn cmp(&self, other: &Self) -> Ordering {
        if Arc::ptr_eq(&self.0, &other.0) {
            return Ordering::Equal;
        }
        let (ours, theirs) = (self.arguments(), other.arguments());
        let by_arguments = || {
            let first_difference =
                ours.iter().zip(theirs).map(|(a, b)| a.structural_cmp(b)).find(|order| order.is_ne());
            first_difference.unwrap_or(ours.len().cmp(&theirs.len()))
        };
        (self.kind().rank(), self.as_symbol()).cmp(&(other.kind().rank(), other.as_symbol())).then_with(by_arguments)
    }
}

impl PartialOrd for Atom {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Sum {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.summary.hash == other.summary.hash && self.terms == other.terms
    }
}

impl Eq for Sum {}

/// An empty list for up to this many terms. Two mostly merge into the one that fits inline.
#[inline]
pub(super) fn room_for(terms: usize) -> Terms {
    if terms > 2 { Terms::with_capacity(terms) } else { Terms::new() }
}

/// Higher degree first, then by atoms. Multiplication respects this order, which long division relies on.
pub(super) fn product_order(left: &[Atom], right: &[Atom]) -> Ordering {
    right.len().cmp(&left.len()).then_with(|| left.cmp(right))
}

impl Clone for Term {
    #[inline]
    fn clone(&self) -> Self {
        self.with_coefficient(self.coefficient)
    }
}

impl Term {
    #[inline]
    pub(super) fn with_coefficient(&self, coefficient: i64) -> Self {
        // `SmallVec` clones through a general loop, which costs more than the one atom that most terms have.
        let factors = if let [atom] = &self.factors[..] { smallvec![atom.clone()] } else { self.factors.clone() };
        Self { factors, coefficient }
    }

    #[inline]
    pub(super) fn interval(&self, of: impl Fn(&Atom) -> Interval) -> Interval {
        self.factors.iter().fold(Interval::exactly(self.coefficient), |product, atom| product.times(of(atom)))
    }

    /// The only factor, if there is just one.
    #[inline]
    pub(crate) fn as_atom(&self) -> Option<&Atom> {
        if let [atom] = &self.factors[..] { Some(atom) } else { None }
    }
}

impl From<Atom> for Dim {
    fn from(atom: Atom) -> Self {
        match atom.summary().interval.as_constant() {
            Some(value) => Dim::constant(value),
            None => Dim::from_sorted(smallvec![Term { factors: smallvec![atom], coefficient: 1 }], 0),
        }
    }
}

impl Dim {
    /// Builds a size from terms that already meet the invariant of [`Sum`].
    pub(super) fn from_sorted(terms: Terms, offset: i64) -> Dim {
        if terms.is_empty() {
            return Dim::constant(offset);
        }
        let mut summary = Summary { hash: 0, mask: 0, size: 0, interval: Interval::exactly(0) };
        let (mut hasher, mut is_polynomial) = (FxHasher::default(), true);
        for Term { factors, coefficient } in &terms {
            let mut interval = Interval::exactly(*coefficient);
            hasher.write_i64(*coefficient);
            summary.size = summary.size.saturating_add(u32::from(*coefficient != 1));
            for atom in factors {
                hasher.write_u64(atom.summary().hash);
                interval = interval.times(atom.summary().interval);
                summary.mask |= atom.summary().mask;
                summary.size = summary.size.saturating_add(atom.summary().size);
                is_polynomial &= atom.as_symbol().is_some();
            }
            summary.interval = summary.interval.plus(interval);
        }
        summary.hash = hasher.finish();
        if summary.size > SIZE_BUDGET {
            return Dim::lost(Loss::Overgrown);
        }
        Dim { sum: Some(Arc::new(Sum { terms, summary, is_polynomial })), ..Dim::constant(offset) }
    }

    /// Builds a size from terms in any order, or gives `None` on overflow.
    pub(super) fn from_terms(mut terms: SmallVec<[Term; 4]>, mut offset: i64) -> Option<Dim> {
        terms.sort_by(|left, right| product_order(&left.factors, &right.factors));
        let mut merged = room_for(terms.len());
        for term in terms {
            match merged.last_mut() {
                _ if term.factors.is_empty() => offset = offset.checked_add(term.coefficient)?,
                Some(last) if last.factors == term.factors => {
                    last.coefficient = last.coefficient.checked_add(term.coefficient)?;
                }
                _ => merged.push(term),
            }
        }
        merged.retain(|term| term.coefficient != 0);
        Some(Dim::from_sorted(merged, offset))
    }

    #[inline]
    pub(crate) fn terms(&self) -> &[Term] {
        self.sum.as_ref().map_or(&[], |sum| &sum.terms)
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
        self.terms().iter().flat_map(|term| &term.factors)
    }

    /// The atom, if this is one atom plus a constant.
    pub(crate) fn as_shifted_atom(&self) -> Option<&Atom> {
        if let [term @ Term { coefficient: 1, .. }] = self.terms() { term.as_atom() } else { None }
    }

    pub(crate) fn as_atom(&self) -> Option<&Atom> {
        self.as_shifted_atom().filter(|_| self.offset == 0)
    }

    /// Splits this into `atom * cofactor + rest`, where `atom` is no factor of `rest`.
    pub(crate) fn split(&self, atom: &Atom) -> (Dim, Dim) {
        let (mut cofactor, mut rest) = (SmallVec::new(), room_for(self.terms().len()));
        for term in self.terms() {
            let mut term = term.clone();
            match term.factors.iter().position(|factor| factor == atom) {
                Some(at) => {
                    term.factors.remove(at);
                    cofactor.push(term);
                }
                None => rest.push(term),
            }
        }
        (Dim::from_terms(cofactor, 0).unwrap_or(Dim::unknown()), Dim::from_sorted(rest, self.offset))
    }

    /// Replaces outermost atoms, or gives `None` if `replace` changes none.
    pub(super) fn replace_atoms(&self, mut replace: impl FnMut(&Atom) -> Option<Dim>) -> Option<Dim> {
        let mut kept = Terms::new();
        let mut replaced: Option<Dim> = None;
        for term in self.terms() {
            let mut remaining = Term { factors: Factors::new(), coefficient: term.coefficient };
            let mut product: Option<Dim> = None;
            for atom in &term.factors {
                match replace(atom) {
                    Some(new) => product = Some(product.map_or_else(|| new.clone(), |product| product * &new)),
                    None => remaining.factors.push(atom.clone()),
                }
            }
            match product {
                None => kept.push(remaining),
                Some(product) => replaced = Some(product * Dim::from_term(remaining) + replaced.unwrap_or(Dim::ZERO)),
            }
        }
        Some(replaced? + Dim::from_sorted(kept, self.offset))
    }

    pub(crate) fn from_term(term: Term) -> Dim {
        if term.factors.is_empty() { Dim::constant(term.coefficient) } else { Dim::from_sorted(smallvec![term], 0) }
    }
}
