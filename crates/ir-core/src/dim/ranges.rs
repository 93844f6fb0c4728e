//! Bounds of sizes, given what is known about their parts.
//!
//! Interval arithmetic answers most questions. It cannot see that `h - h // 2` is never negative,
//! so when it is not enough, atoms are eliminated one at a time: a quotient by its linear bounds,
//! an extremum by cases. A fixed amount of fuel keeps that cheap; running out only loses a proof.

use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::FxHashMap;

use super::{Atom, AtomKind, Dim, Extremum, Interval};

const FUEL: u32 = 48;
const STEPS_PER_ELIMINATION: usize = 16;

/// Known ranges of symbols and of larger expressions.
#[derive(Clone, Debug, Default)]
pub struct Ranges {
    atoms: FxHashMap<Atom, Interval>,
    /// Keyed by the base of [`Dim::scale_and_base`].
    sums: FxHashMap<Dim, Interval>,
    /// The union of the symbol masks of every key ever inserted.
    mask: u64,
    /// The same, for the keys of `sums`.
    sums_mask: u64,
    /// Some key ever inserted is a sum with a quotient in it.
    has_quotients: bool,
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

    /// Sets or forgets the range of a base expression, and gives the one it had.
    pub fn replace(&mut self, base: &Dim, range: Option<Interval>) -> Option<Interval> {
        self.mask |= base.symbol_mask();
        self.sums_mask |= if base.as_atom().is_none() { base.symbol_mask() } else { 0 };
        self.has_quotients |= base.terms().len() > 1 && base.atoms().any(|atom| atom.as_constant_quotient().is_some());
        match (base.as_atom(), range) {
            (Some(atom), Some(range)) => self.atoms.insert(atom.clone(), range),
            (Some(atom), None) => self.atoms.remove(atom),
            (None, Some(range)) => self.sums.insert(base.clone(), range),
            (None, None) => self.sums.remove(base),
        }
    }

    /// The intersection of `range` and the range that was stated for a base expression.
    pub fn narrowed(&self, base: &Dim, range: Interval) -> Interval {
        let stated = base.as_atom().map_or_else(|| self.sums.get(base), |atom| self.atoms.get(atom));
        stated.map_or(range, |stated| stated.intersect(range))
    }

    /// A quick range of `dim`, by interval arithmetic alone.
    #[inline]
    pub fn interval(&self, dim: &Dim) -> Interval {
        match &dim.sum {
            None if dim.unknown => Interval::ALL,
            None => Interval::exactly(dim.offset),
            Some(sum) if sum.summary.mask & self.mask == 0 => sum.summary.interval.plus(Interval::exactly(dim.offset)),
            Some(_) => self.interval_of_terms(dim).plus(Interval::exactly(dim.offset)),
        }
    }

    fn interval_of_terms(&self, dim: &Dim) -> Interval {
        if let Some(atom) = dim.as_shifted_atom() {
            return self.interval_of_atom(atom);
        }
        let terms = dim.terms().iter().map(|term| term.interval(|atom| self.interval_of_atom(atom)));
        let range = terms.fold(Interval::exactly(0), Interval::plus);
        let may_be_key = !self.sums.is_empty() && dim.symbol_mask() & !self.sums_mask == 0;
        if !may_be_key || matches!(dim.terms(), [term] if term.as_atom().is_some()) {
            return range;
        }
        let (scale, base) = dim.scale_and_base();
        self.sums.get(&base).map_or(range, |known| range.intersect(known.times(Interval::exactly(scale))))
    }

    fn interval_of_atom(&self, atom: &Atom) -> Interval {
        let always = atom.summary().interval;
        if atom.summary().mask & self.mask == 0 {
            return always;
        }
        let known = self.atoms.get(atom).copied().unwrap_or(Interval::ALL);
        match atom.kind() {
            AtomKind::Symbol(_) => always.intersect(known),
            compound => always.intersect(known).intersect(compound.interval(|argument| self.interval(argument))),
        }
    }

    /// The tightest range of `dim` that can be found.
    pub fn bounds(&self, dim: &Dim) -> Interval {
        let quick = self.interval(dim);
        if has_independent_terms(dim) {
            return quick;
        }
        let low = self.lower_bound(dim, i64::MAX, &mut { FUEL });
        let high = match self.lower_bound(&-dim, i64::MAX, &mut { FUEL }) {
            i64::MIN => i64::MAX,
            negated => -negated,
        };
        quick.intersect(Interval { low, high })
    }

    /// Whether `dim >= 0` can be proved.
    #[inline]
    pub fn is_non_negative(&self, dim: &Dim) -> bool {
        dim.is_natural() || self.lower_bound(dim, 0, &mut { FUEL }) >= 0
    }

    /// Whether `dim < 0` can be proved.
    pub(crate) fn is_negative(&self, dim: &Dim) -> bool {
        self.interval(dim).high < 0 || (!has_independent_terms(dim) && self.is_non_negative(&(-1 - dim)))
    }

    /// Whether the two are equal, if either answer can be proved.
    pub fn equal(&self, left: &Dim, right: &Dim) -> Option<bool> {
        if left == right && !left.unknown {
            return Some(true);
        }
        let difference = left - right;
        let bounds = self.bounds(&difference);
        if !bounds.contains(0) || difference.offset % difference.common_coefficient(0) != 0 {
            return Some(false);
        }
        (bounds.as_constant() == Some(0)).then_some(true)
    }

    /// A lower bound of `dim`. The search stops once it has reached `enough`.
    #[inline]
    fn lower_bound(&self, dim: &Dim, enough: i64, fuel: &mut u32) -> i64 {
        let quick = self.interval(dim).low;
        if quick >= enough || *fuel == 0 || has_independent_terms(dim) {
            return quick;
        }
        *fuel -= 1;
        self.effort.0.fetch_add(STEPS_PER_ELIMINATION + dim.complexity(), Ordering::Relaxed);
        self.next_elimination(dim).map_or(quick, |step| quick.max(self.eliminate(&step, enough, fuel)))
    }

    /// Picks the atom to eliminate: outer ones before those inside them, and a split into cases that must
    /// all hold before a split into cases of which one may be chosen.
    fn next_elimination<'d>(&self, dim: &'d Dim) -> Option<Elimination<'d>> {
        let mut atoms: Vec<&Atom> = dim.atoms().collect();
        atoms.sort_by(|a, b| b.summary().size.cmp(&a.summary().size).then_with(|| a.cmp(b)));
        atoms.dedup();
        let mut steps = atoms.into_iter().filter_map(|atom| {
            let (cofactor, rest) = dim.split(atom);
            let sign = self.interval(&cofactor);
            (sign.low >= 0 || sign.high <= 0).then_some(Elimination { atom, cofactor, rest, rising: sign.low >= 0 })
        });
        let first = steps.next()?;
        if first.needs_every_case() != Some(false) {
            return Some(first);
        }
        steps.find(|step| step.needs_every_case() == Some(true) && !first.atom.contains(step.atom)).or(Some(first))
    }

    fn eliminate(&self, step: &Elimination<'_>, enough: i64, fuel: &mut u32) -> i64 {
        let Elimination { atom, cofactor, rest, rising } = step;
        if let Some((dividend, divisor)) = atom.as_constant_quotient() {
            let nearest = if *rising { dividend - (divisor - 1) } else { dividend.clone() };
            let enough = enough.saturating_mul(divisor);
            return match self.lower_bound(&(cofactor * nearest + rest * divisor), enough, fuel) {
                i64::MIN => i64::MIN,
                scaled => scaled.div_euclid(divisor) + i64::from(scaled % divisor != 0),
            };
        }
        let mut with = |value: &Dim| self.lower_bound(&(cofactor * value + rest), enough, fuel);
        let bound = match step.needs_every_case() {
            Some(true) => atom.arguments().iter().map(&mut with).min(),
            Some(false) => atom.arguments().iter().map(&mut with).max(),
            None => {
                let range = self.interval_of_atom(atom);
                (if *rising { range.min() } else { range.max() }).map(|end| with(&Dim::constant(end)))
            }
        };
        bound.unwrap_or(i64::MIN)
    }

    /// `dim` without the cases that the known ranges rule out, or `None` if there are none.
    #[inline]
    pub fn simplified(&self, dim: &Dim) -> Option<Dim> {
        self.may_simplify(dim).then(|| dim.replace_atoms(|atom| self.simplified_atom(atom)))?
    }

    /// A quick filter: if this is false, [`simplified`](Self::simplified) gives `None`.
    #[inline]
    pub fn may_simplify(&self, dim: &Dim) -> bool {
        dim.sum.as_ref().is_some_and(|sum| !sum.is_polynomial && sum.summary.mask & self.mask != 0)
    }

    fn simplified_atom(&self, atom: &Atom) -> Option<Dim> {
        if atom.as_symbol().is_some() || atom.summary().mask & self.mask == 0 {
            return None;
        }
        if let Some(value) = self.interval_of_atom(atom).as_constant() {
            return Some(Dim::constant(value));
        }
        if let Some(rebuilt) = atom.replace_arguments(|argument| self.simplified(argument)) {
            return Some(self.simplified(&rebuilt).unwrap_or(rebuilt));
        }
        if let Some(argument) = self.required_argument(atom) {
            return Some(argument.clone());
        }
        let simpler = match atom.kind() {
            AtomKind::Extremum(which, arguments) => Dim::extremum(*which, arguments.clone(), self),
            AtomKind::Broadcast(arguments) => Dim::broadcast_all(arguments.clone(), self),
            AtomKind::Quotient([dividend, divisor]) if divisor.is_symbolic() => self.cancelled(dividend, divisor)?,
            AtomKind::Remainder([dividend, divisor]) => self.cancelled(dividend, divisor).map(|_| Dim::ZERO)?,
            AtomKind::Quotient(_) | AtomKind::Symbol(_) => return None,
        };
        (simpler.as_atom() != Some(atom)).then_some(simpler)
    }

    /// The argument that a broadcast is known to equal: `a`, once `broadcast(a, b) == a` has been required.
    fn required_argument<'a>(&self, atom: &'a Atom) -> Option<&'a Dim> {
        let AtomKind::Broadcast(arguments) = atom.kind() else { return None };
        let is_required =
            |argument: &&Dim| self.interval(&(Dim::from(atom.clone()) - *argument)).as_constant() == Some(0);
        if self.sums.is_empty() { None } else { arguments.iter().find(is_required) }
    }

    fn cancelled(&self, dividend: &Dim, divisor: &Dim) -> Option<Dim> {
        dividend.cancel(divisor).filter(|_| !self.interval(divisor).contains(0))
    }

    /// Whether any remainder may be known. If not, [`without_exact_roundings`](Self::without_exact_roundings) has no work.
    #[inline]
    pub fn knows_remainders(&self) -> bool {
        self.has_quotients
    }

    /// `dim` with each `c * (x // c)` replaced by `x` where `c` is known to divide `x`.
    ///
    /// This is for the final answer only: while inference runs, the longer form cancels better.
    pub fn without_exact_roundings(&self, dim: &Dim) -> Option<Dim> {
        if dim.sum.as_ref()?.is_polynomial {
            return None;
        }
        let correction = dim.terms().iter().find_map(|term| {
            let atom = term.as_atom()?;
            let (dividend, divisor) = atom.as_constant_quotient()?;
            let remainder = dividend - Dim::from(atom.clone()) * divisor;
            let known = self.interval(&remainder).as_constant().filter(|_| term.coefficient % divisor == 0)?;
            Some((remainder - known) * (term.coefficient / divisor))
        })?;
        Some(dim + correction).filter(|shorter| !shorter.unknown)
    }
}

/// A size seen as `atom * cofactor + rest`, where the cofactor's sign is known.
struct Elimination<'d> {
    atom: &'d Atom,
    cofactor: Dim,
    rest: Dim,
    /// The cofactor is not negative, so the size rises with the atom.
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

/// Whether no symbol occurs in two terms, so that interval arithmetic loses nothing between them.
#[inline]
fn has_independent_terms(dim: &Dim) -> bool {
    dim.terms().len() <= 1
        || dim.terms().iter().all(|term| term.as_atom().is_some_and(|atom| atom.as_symbol().is_some()))
}
