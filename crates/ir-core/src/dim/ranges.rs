//! Bounds of sizes, given what is known about their parts.
//!
//! Interval arithmetic answers most questions, and [elimination](super::elimination) takes over where it cannot.

use std::sync::atomic::{AtomicUsize, Ordering};

use hashbrown::HashTable;
use rustc_hash::FxHashMap;

use super::division::common_divisor;
use super::elimination::{FUEL, Goal, are_independent};
use super::linear::{Linear, Part};
use super::monomial::Monomial;
use super::sum::{SMALL_DIVISOR, Summary, hash_of};
use super::{Atom, AtomKind, Dim, Interval, Term};

/// Known ranges of symbols and of larger expressions.
#[derive(Clone, Debug, Default)]
pub struct Ranges {
    atoms: FxHashMap<Atom, Interval>,
    /// Keyed by the base of [`Dim::scale_and_base`], which a lookup need not build.
    pub(super) sums: HashTable<(Dim, Interval)>,
    /// The union of the symbol masks of every key ever inserted.
    pub(super) mask: u64,
    /// The same, without the symbols whose ranges have all been wider than any small divisor.
    pub(super) narrow_mask: u64,
    /// The same, for the keys of `atoms` that are no symbols.
    compounds_mask: u64,
    /// The same, for the keys of `sums`.
    pub(super) sums_mask: u64,
    /// Some key ever inserted is a sum with a quotient in it.
    pub(super) has_quotients: bool,
    effort: Meter,
}

/// Counts work that is done through a shared reference. No answer depends on it.
#[derive(Debug, Default)]
struct Meter(AtomicUsize);

impl Clone for Meter {
    fn clone(&self) -> Self {
        Self(self.0.load(Ordering::Relaxed).into())
    }
}

impl Ranges {
    /// What the proofs under these ranges have cost so far, in steps of the expansion limit.
    #[inline]
    pub fn effort(&self) -> usize {
        self.effort.0.load(Ordering::Relaxed)
    }

    pub(super) fn charge(&self, steps: usize) {
        self.effort.0.store(self.effort() + steps, Ordering::Relaxed);
    }

    /// Sets or forgets the range of a base expression, and gives the one it had.
    pub fn replace(&mut self, base: &Dim, range: Option<Interval>) -> Option<Interval> {
        let mask_if = |holds: bool| if holds { base.symbol_mask() } else { 0 };
        let is_narrow = |range: Interval| range.high.saturating_sub(range.low.max(0)) <= SMALL_DIVISOR;
        self.mask |= base.symbol_mask();
        self.narrow_mask |= mask_if(base.as_symbol().is_none() || range.is_some_and(is_narrow));
        self.compounds_mask |= mask_if(base.as_atom().is_some() && base.as_symbol().is_none());
        match (base.as_atom(), range) {
            (Some(atom), Some(range)) => self.atoms.insert(atom.clone(), range),
            (Some(atom), None) => self.atoms.remove(atom),
            (None, range) => self.replace_sum(base, range),
        }
    }

    fn replace_sum(&mut self, base: &Dim, range: Option<Interval>) -> Option<Interval> {
        self.sums_mask |= base.symbol_mask();
        self.has_quotients |= base.terms().len() > 1 && base.atoms().any(|atom| atom.as_constant_quotient().is_some());
        let old = self.sums.find_entry(hash_of_terms(base), |(key, _)| key == base).ok().map(|old| old.remove().0.1);
        if let Some(range) = range {
            self.sums.insert_unique(hash_of_terms(base), (base.clone(), range), |(key, _)| hash_of_terms(key));
        }
        old
    }

    /// The intersection of `range` and the range that was stated for a base expression.
    pub fn narrowed(&self, base: &Dim, range: Interval) -> Interval {
        let of_sum = || self.sums.find(hash_of_terms(base), |(key, _)| key == base).map(|(_, stated)| stated);
        base.as_atom().map_or_else(of_sum, |atom| self.atoms.get(atom)).map_or(range, |stated| stated.intersect(range))
    }

    /// A quick range of `dim`, by interval arithmetic alone.
    #[inline]
    pub fn interval(&self, dim: &Dim) -> Interval {
        match &dim.sum {
            None if dim.unknown => Interval::ALL,
            None => Interval::exactly(dim.offset),
            Some(sum) if sum.summary.mask & self.mask == 0 => sum.summary.interval.shifted(dim.offset),
            Some(sum) => self.interval_of_terms(&sum.terms).shifted(dim.offset),
        }
    }

    fn interval_of_terms(&self, terms: &[Term]) -> Interval {
        self.interval_of_parts(terms.iter().map(Term::parts))
    }

    #[inline(never)]
    pub(super) fn interval_of_sum(&self, sum: &Linear<'_>) -> Interval {
        self.interval_of_parts(sum.parts.iter().copied()).shifted(sum.offset)
    }

    #[inline(always)]
    fn interval_of_parts<'a>(&self, mut parts: impl ExactSizeIterator<Item = Part<'a>> + Clone) -> Interval {
        let all = parts.clone();
        let Some((first, coefficient)) = parts.next() else { return Interval::exactly(0) };
        if let (Some(atom), 0) = (first.as_atom(), parts.len()) {
            return self.interval_of_atom(atom).scaled(coefficient);
        }
        let (mut range, mut mask) = (Interval::exactly(0), 0);
        for (monomial, coefficient) in all.clone() {
            range = range.plus(monomial.interval(|atom| self.interval_of_atom(atom)).scaled(coefficient));
            mask |= monomial.summary().mask;
        }
        if mask & !self.sums_mask == 0 { range.intersect(self.stated_interval(all)) } else { range }
    }

    /// What the range that was stated for their base says of the sum of some parts.
    #[inline(never)]
    fn stated_interval<'a>(&self, parts: impl Iterator<Item = Part<'a>> + Clone) -> Interval {
        let mut coefficients = parts.clone().map(|(_, coefficient)| coefficient).peekable();
        let scale = coefficients.peek().map_or(1, |leading| leading.signum()) * common_divisor(coefficients);
        let is_base = |key: &Dim| {
            let mut parts = parts.clone();
            let is_next = |term: &Term| {
                let scaled = term.coefficient.checked_mul(scale);
                scaled.is_some_and(|scaled| parts.next() == Some((&term.monomial, scaled)))
            };
            key.offset == 0 && key.terms().iter().all(is_next) && parts.next().is_none()
        };
        let hash = hash_of(parts.clone().map(|(monomial, coefficient)| (monomial, coefficient.wrapping_div(scale))));
        let stated = self.sums.find(hash, |(key, _)| is_base(key));
        stated.map_or(Interval::ALL, |(_, range)| range.scaled(scale))
    }

    #[inline]
    pub(super) fn interval_of_atom(&self, atom: &Atom) -> Interval {
        if atom.summary().mask & self.mask == 0 { atom.summary().interval } else { self.narrowed_atom(atom) }
    }

    fn narrowed_atom(&self, atom: &Atom) -> Interval {
        let Summary { interval, mask, .. } = *atom.summary();
        let known = || self.atoms.get(atom).map_or(interval, |stated| stated.intersect(interval));
        match atom.kind() {
            AtomKind::Symbol(_) => known(),
            compound => {
                let known = if mask & !self.compounds_mask == 0 { known() } else { interval };
                known.intersect(compound.interval(|argument| self.interval(argument)))
            }
        }
    }

    /// The tightest range of `dim` that can be found.
    #[inline]
    pub fn bounds(&self, dim: &Dim) -> Interval {
        if are_independent(dim.terms().iter().map(Term::parts)) {
            return self.interval(dim);
        }
        self.bounds_of(&mut Linear::of(dim), Goal::BEST)
    }

    /// The same for a sum, which this uses up. The goal is for each end, seen as a lower bound.
    fn bounds_of(&self, sum: &mut Linear<'_>, goal: Goal) -> Interval {
        let quick = self.interval_of_sum(sum);
        if are_independent(sum.parts.iter().copied()) {
            return quick;
        }
        let low = self.improved(sum, quick, goal, &mut { FUEL });
        let negated = sum.scale(-1).map_or(i64::MIN, |()| self.lower_bound(sum, goal, &mut { FUEL }));
        quick.intersect(Interval { low, high: negated.saturating_neg() })
    }

    /// Whether `dim >= 0` can be proved.
    #[inline]
    pub fn is_non_negative(&self, dim: &Dim) -> bool {
        dim.is_natural() || (dim.is_symbolic() && self.proves_non_negative(dim))
    }

    fn proves_non_negative(&self, dim: &Dim) -> bool {
        let quick = self.interval(dim);
        quick.low >= 0 || self.improved(&Linear::of(dim), quick, Goal::NON_NEGATIVE, &mut { FUEL }) >= 0
    }

    /// Whether `left >= right` can be proved.
    pub fn is_at_least(&self, left: &Dim, right: &Dim) -> bool {
        let mut difference = Linear::of(left);
        !left.unknown
            && difference.add(-1, right).is_some()
            && (self.lower_bound_of_new(&difference, Goal::NON_NEGATIVE, &mut { FUEL }) >= 0
                || self.follows_from_a_cap(&difference))
    }

    /// Whether `sum >= 0` follows from the upper bound of a longer sum, as `a <= 8` does from `a + b <= 8`.
    fn follows_from_a_cap(&self, sum: &Linear<'_>) -> bool {
        const MOST_TRIED: usize = 8;
        let follows = |(base, range): &(Dim, Interval)| {
            let has = |monomial: &Monomial| base.terms().iter().any(|term| term.monomial == *monomial);
            range.max().filter(|_| sum.parts.iter().any(|&(monomial, times)| times < 0 && has(monomial)))?;
            // The sum is the room below the cap, which is not negative, plus this.
            let mut rest = Linear { parts: sum.parts[..].into(), offset: sum.offset.checked_sub(range.high)? };
            rest.add(1, base)?;
            (self.interval_of_sum(&rest).low >= 0).then_some(())
        };
        self.sums.len() <= MOST_TRIED && self.sums.iter().any(|stated| follows(stated).is_some())
    }

    /// Whether `dim >= 0`, if either answer can be proved.
    pub(crate) fn decide_non_negative(&self, dim: &Dim) -> Option<bool> {
        let quick = self.interval(dim);
        if quick.low >= 0 || quick.high < 0 || are_independent(dim.terms().iter().map(Term::parts)) {
            return (quick.low >= 0 || quick.high < 0).then_some(quick.low >= 0);
        }
        if self.improved(&Linear::of(dim), quick, Goal::NON_NEGATIVE, &mut { FUEL }) >= 0 {
            return Some(true);
        }
        self.is_at_least(&Dim::constant(-1), dim).then_some(false)
    }

    /// Whether the two are equal, if either answer can be proved.
    pub fn equal(&self, left: &Dim, right: &Dim) -> Option<bool> {
        if left.unknown || left == right {
            return (!left.unknown).then_some(true);
        }
        let mut difference = Linear::of(left);
        difference.add(-1, right)?;
        match right.is_symbolic().then(|| difference.with_halves_merged()).flatten() {
            Some(merged) => self.is_zero(&mut Linear::of(&merged)),
            None => self.is_zero(&mut difference),
        }
    }

    fn is_zero(&self, sum: &mut Linear<'_>) -> Option<bool> {
        if sum.offset % common_divisor(sum.parts.iter().map(|&(_, coefficient)| coefficient)) != 0 {
            return Some(false);
        }
        let bounds = self.bounds_of(sum, Goal::SIGN);
        if bounds.contains(0) { (bounds.as_constant() == Some(0)).then_some(true) } else { Some(false) }
    }
}

fn hash_of_terms(size: &Dim) -> u64 {
    size.sum.as_ref().map_or(0, |sum| sum.summary.hash)
}
