//! The sizes that equal one of their arguments: minimum, maximum and broadcast.

use smallvec::SmallVec;

use super::{Atom, AtomKind, Dim, Extremum, Loss, Ranges};

/// Pairwise comparison is quadratic, so longer argument lists become unknown.
const MOST_ARGUMENTS: usize = 32;

pub(super) type Arguments = SmallVec<[Dim; 4]>;

impl Dim {
    /// The smaller of the two.
    #[must_use]
    pub fn min(&self, other: impl Into<Dim>) -> Dim {
        self.apply(&other.into(), |a, b| Some(a.extremum_with(Extremum::Min, b)))
    }

    /// The larger of the two.
    #[must_use]
    pub fn max(&self, other: impl Into<Dim>) -> Dim {
        self.apply(&other.into(), |a, b| Some(a.extremum_with(Extremum::Max, b)))
    }

    /// The size that two sizes broadcast to, supposing that they are equal or one of them is 1.
    ///
    /// This is not their maximum: 0 against 1 is 0. Two constants that do not broadcast give the unknown.
    #[must_use]
    pub fn broadcast(&self, other: impl Into<Dim>) -> Dim {
        self.apply(&other.into(), |a, b| Some(Dim::broadcast_all([a, b], &Ranges::default())))
    }

    #[inline]
    fn extremum_with(&self, which: Extremum, other: &Dim) -> Dim {
        if self.sum != other.sum {
            return Dim::extremum(which, [self, other], &Ranges::default());
        }
        if (self.offset < other.offset) == (which == Extremum::Min) { self.clone() } else { other.clone() }
    }

    pub(super) fn extremum<'a>(which: Extremum, arguments: impl IntoIterator<Item = &'a Dim>, ranges: &Ranges) -> Dim {
        let mut flat = Arguments::new();
        for argument in arguments {
            match argument.as_shifted_atom().map(Atom::kind) {
                Some(AtomKind::Extremum(inner, nested)) if *inner == which => {
                    nested.iter().for_each(|inner| flat.push(inner + argument.offset));
                }
                _ => flat.push(argument.clone()),
            }
        }
        Dim::flat_extremum(which, &mut flat, ranges)
    }

    fn flat_extremum(which: Extremum, flat: &mut Arguments, ranges: &Ranges) -> Dim {
        // Every size fits an i64, so formats use the extremes to mean "no bound".
        let loses = |a: &Dim, b: &Dim| match which {
            Extremum::Min => *a == i64::MAX || (*b != i64::MAX && ranges.is_at_least(a, b)),
            Extremum::Max => *a == i64::MIN || (*b != i64::MIN && ranges.is_at_least(b, a)),
        };
        choice(flat, loses, |mut winners| {
            // The first argument keeps no offset, so that min(n - 1, 4) and min(n, 5) - 1 are one form.
            let fits = |&shift: &i64| winners.iter().all(|winner| winner.offset.checked_sub(shift).is_some());
            let shift = Some(winners[0].offset).filter(fits).unwrap_or(0);
            winners.iter_mut().for_each(|winner| winner.offset -= shift);
            Dim::from(Atom::new(AtomKind::Extremum(which, winners))) + shift
        })
    }

    pub(super) fn broadcast_all<'a>(arguments: impl IntoIterator<Item = &'a Dim>, ranges: &Ranges) -> Dim {
        let mut flat = Arguments::new();
        arguments.into_iter().flat_map(Dim::broadcast_arguments).for_each(|argument| flat.push(argument.clone()));
        let mut constants = flat.iter().filter_map(Dim::as_constant).filter(|&size| size != 1);
        if let Some(size) = constants.next() {
            let agrees = constants.all(|other| other == size) && !flat.iter().any(Dim::is_unknown);
            return if agrees { Dim::constant(size) } else { Dim::unknown() };
        }
        // `a` adds nothing to `b` if it is 1 whenever `b` is.
        let loses = |a: &Dim, b: &Dim| {
            *a == 1
                || !ranges.interval(b).contains(1)
                || (a.symbol_mask() & b.symbol_mask() != 0
                    && ranges.is_non_negative(&(a - 1))
                    && ranges.is_at_least(b, a))
        };
        choice(&mut flat, loses, |winners| Atom::new(AtomKind::Broadcast(winners)).into())
    }

    /// The sizes that were broadcast to give this one: just itself, if it is no broadcast.
    pub fn broadcast_arguments(&self) -> &[Dim] {
        match self.as_atom().map(Atom::kind) {
            Some(AtomKind::Broadcast(arguments)) => arguments,
            _ => std::slice::from_ref(self),
        }
    }
}

/// Drops each argument that loses to another, and builds an atom if more than one is left.
fn choice(arguments: &mut Arguments, loses: impl Fn(&Dim, &Dim) -> bool, build: impl FnOnce(Vec<Dim>) -> Dim) -> Dim {
    arguments.sort_by(Dim::structural_cmp);
    arguments.dedup();
    if let Some(unknown) = arguments.iter().find(|argument| argument.is_unknown()) {
        return unknown.clone();
    }
    if arguments.len() > MOST_ARGUMENTS {
        return Dim::lost(Loss::Overgrown);
    }
    for at in (0..arguments.len()).rev() {
        if arguments.iter().enumerate().any(|(other, winner)| other != at && loses(&arguments[at], winner)) {
            arguments.remove(at);
        }
    }
    match &arguments[..] {
        [] => Dim::unknown(),
        [only] => only.clone(),
        _ => build(arguments.drain(..).collect()),
    }
}
