//! Proves lower bounds that interval arithmetic cannot, such as that `h - h // 2` is never negative.
//!
//! Atoms are eliminated one at a time: a quotient by its linear bounds, an extremum by cases. A fixed amount of fuel
//! keeps that cheap, and running out only loses a proof.

use smallvec::SmallVec;

use super::linear::{Linear, Part};
use super::sum::{Class, SIZE_BUDGET};
use super::{Atom, AtomKind, Dim, Extremum, Interval, Ranges};

/// The eliminations that one proof may take.
pub(super) const FUEL: u32 = 48;
const STEPS_PER_ELIMINATION: usize = 16;

/// Whether no symbol occurs in two parts, so that interval arithmetic loses nothing between them.
#[inline]
pub(super) fn are_independent<'a>(mut parts: impl ExactSizeIterator<Item = Part<'a>>) -> bool {
    parts.len() <= 1 || parts.all(|(monomial, _)| monomial.as_atom().is_some_and(|atom| atom.as_symbol().is_some()))
}

/// Which lower bounds are worth a search, as the window of alpha-beta pruning.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    /// A bound up to this is of no use.
    useless: i64,
    /// A bound above this is of no more use.
    enough: i64,
}

impl Goal {
    pub(super) const BEST: Self = Self { useless: i64::MIN, enough: i64::MAX };
    pub(super) const NON_NEGATIVE: Self = Self { useless: -1, enough: 0 };
    pub(super) const SIGN: Self = Self { useless: -1, enough: 1 };

    /// The goal for `divisor` times the sum, whose bound is then divided and rounded up.
    fn times(self, divisor: i64) -> Self {
        let enough = self.enough.saturating_sub(1).saturating_mul(divisor).saturating_add(1);
        Self { useless: self.useless.saturating_mul(divisor), enough }
    }
}

/// An atom of a sum, whose cofactor there has a known sign.
struct Elimination<'a> {
    atom: &'a Atom,
    cofactor: Dim,
    /// The cofactor is not negative, so the sum rises with the atom.
    rising: bool,
}

impl Elimination<'_> {
    /// For an atom that equals one of its arguments: whether a lower bound must hold for each, or any one will do.
    fn needs_every_case(&self) -> Option<bool> {
        match self.atom.kind() {
            AtomKind::Extremum(which, _) => Some((*which == Extremum::Min) == self.rising),
            AtomKind::Broadcast(_) => Some(true),
            _ => None,
        }
    }
}

impl Ranges {
    /// A lower bound of `sum`.
    pub(super) fn lower_bound(&self, sum: &Linear<'_>, goal: Goal, fuel: &mut u32) -> i64 {
        self.improved(sum, self.interval_of_sum(sum), goal, fuel)
    }

    /// The same for a sum that has just been formed, and may have halves to merge.
    pub(super) fn lower_bound_of_new(&self, sum: &Linear<'_>, goal: Goal, fuel: &mut u32) -> i64 {
        match sum.with_halves_merged() {
            Some(merged) => self.lower_bound(&Linear::of(&merged), goal, fuel),
            None => self.lower_bound(sum, goal, fuel),
        }
    }

    /// The same, given what interval arithmetic makes of the sum.
    #[inline]
    pub(super) fn improved(&self, sum: &Linear<'_>, quick: Interval, goal: Goal, fuel: &mut u32) -> i64 {
        let goal = Goal { useless: goal.useless.max(quick.low), enough: goal.enough.min(quick.high) };
        if goal.useless >= goal.enough || *fuel == 0 || are_independent(sum.parts.iter().copied()) {
            return quick.low;
        }
        self.search(sum, goal, fuel).map_or(quick.low, |bound| bound.max(quick.low))
    }

    #[inline(never)]
    fn search(&self, sum: &Linear<'_>, goal: Goal, fuel: &mut u32) -> Option<i64> {
        let complexity = Some(sum.complexity()).filter(|&parts| parts <= SIZE_BUDGET as usize)?;
        *fuel -= 1;
        self.charge(STEPS_PER_ELIMINATION + complexity);
        self.eliminate(sum, &self.next_elimination(sum)?, goal, fuel)
    }

    /// Picks the atom to eliminate: outer ones before those inside them, and a split into cases that must
    /// all hold before a split into cases of which one may be chosen.
    fn next_elimination<'a>(&self, sum: &Linear<'a>) -> Option<Elimination<'a>> {
        let mut atoms = SmallVec::<[&Atom; 8]>::new();
        sum.parts.iter().flat_map(|(monomial, _)| monomial.factors()).for_each(|atom| atoms.push(atom));
        atoms.sort_by(|a, b| b.complexity().cmp(&a.complexity()).then_with(|| a.cmp(b)));
        let mut steps = atoms.chunk_by(|a, b| a == b).filter_map(|repeats| {
            let atom = repeats[0];
            let alone = sum.parts.iter().find(|(monomial, _)| monomial.as_atom() == Some(atom));
            let cofactor = match (alone, repeats.len()) {
                (Some(&(_, coefficient)), 1) => Dim::constant(coefficient),
                _ => sum.to_dim().split(atom).0,
            };
            let sign = self.interval(&cofactor);
            (sign.low >= 0 || sign.high <= 0).then_some(Elimination { atom, cofactor, rising: sign.low >= 0 })
        });
        let first = steps.next()?;
        if first.needs_every_case() != Some(false) {
            return Some(first);
        }
        steps.find(|step| step.needs_every_case() == Some(true) && !first.atom.contains(step.atom)).or(Some(first))
    }

    fn eliminate(&self, sum: &Linear<'_>, step: &Elimination<'_>, mut goal: Goal, fuel: &mut u32) -> Option<i64> {
        let Elimination { atom, rising, .. } = *step;
        // The range of a quotient says all there is, unless its symbols are in other atoms too.
        let is_tied = |dividend: &Dim| {
            let mut others = sum.parts.iter().flat_map(|(monomial, _)| monomial.factors()).filter(|it| *it != atom);
            dividend.terms().len() > 1
                || dividend.class() != Class::Polynomial
                || dividend.symbol_mask() & self.sums_mask != 0
                || others.any(|other| other.summary().mask & dividend.symbol_mask() != 0)
        };
        if let Some((dividend, divisor)) = atom.as_constant_quotient().filter(|(dividend, _)| is_tied(dividend)) {
            let nearest = dividend - if rising { divisor - 1 } else { 0 };
            let scaled = self.bound_with(sum, step, (&nearest, divisor), goal.times(divisor), fuel)?;
            return Some(scaled.div_euclid(divisor) + i64::from(scaled % divisor != 0));
        }
        let mut with = |value: &Dim, goal: Goal| self.bound_with(sum, step, (value, 1), goal, fuel);
        let Some(needs_every_case) = step.needs_every_case() else {
            let range = self.interval_of_atom(atom);
            return with(&Dim::constant(if rising { range.min() } else { range.max() }?), goal);
        };
        let mut bound = None;
        for case in atom.arguments() {
            if needs_every_case {
                goal.enough = goal.enough.min(with(case, goal).filter(|&own| own > goal.useless)?);
                bound = Some(goal.enough);
            } else if bound < Some(goal.enough) {
                bound = bound.max(with(case, goal));
                goal.useless = goal.useless.max(bound.unwrap_or(i64::MIN));
            }
        }
        bound
    }

    /// A lower bound of `divisor * sum`, with the fraction `value / divisor` in the atom's place, if one is found.
    fn bound_with(
        &self,
        sum: &Linear<'_>,
        Elimination { atom, cofactor, .. }: &Elimination<'_>,
        (value, divisor): (&Dim, i64),
        goal: Goal,
        fuel: &mut u32,
    ) -> Option<i64> {
        let product = cofactor.is_symbolic().then(|| cofactor * value);
        let mut replaced = Linear { parts: SmallVec::new(), offset: sum.offset.checked_mul(divisor)? };
        for &(monomial, coefficient) in sum.parts.iter().filter(|(monomial, _)| !monomial.factors().contains(atom)) {
            replaced.parts.push((monomial, coefficient.checked_mul(divisor)?));
        }
        match &product {
            Some(product) => replaced.add(1, product)?,
            None => replaced.add(cofactor.as_constant()?, value)?,
        }
        Some(self.lower_bound_of_new(&replaced, goal, fuel)).filter(|&bound| bound != i64::MIN)
    }
}
