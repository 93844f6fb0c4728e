//! The sizes that equal one of their arguments: minimum, maximum and broadcast.

use super::{Atom, AtomKind, Dim, Extremum, Loss, Ranges};

/// Pairwise comparison is quadratic, so longer argument lists become unknown.
const MOST_ARGUMENTS: usize = 32;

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
        self.apply(&other.into(), |a, b| Some(Dim::broadcast_all(vec![a.clone(), b.clone()], &Ranges::default())))
    }

    #[inline]
    fn extremum_with(&self, which: Extremum, other: &Dim) -> Dim {
        if self.sum != other.sum {
            return Dim::extremum(which, vec![self.clone(), other.clone()], &Ranges::default());
        }
        if (self.offset < other.offset) == (which == Extremum::Min) { self.clone() } else { other.clone() }
    }

    pub(super) fn extremum(which: Extremum, arguments: Vec<Dim>, ranges: &Ranges) -> Dim {
        let mut flat = Vec::with_capacity(arguments.len());
        for argument in arguments {
            match argument.as_shifted_atom().map(Atom::kind) {
                Some(AtomKind::Extremum(inner, nested)) if *inner == which => {
                    flat.extend(nested.iter().map(|inner| inner + argument.offset));
                }
                _ => flat.push(argument),
            }
        }
        // Every size fits an i64, so formats use the extremes to mean "no bound".
        let loses = |a: &Dim, b: &Dim| match which {
            Extremum::Min => *a == i64::MAX || (*b != i64::MAX && ranges.is_non_negative(&(a - b))),
            Extremum::Max => *a == i64::MIN || (*b != i64::MIN && ranges.is_non_negative(&(b - a))),
        };
        choice(flat, loses, |winners| {
            // The first argument keeps no offset, so that min(n - 1, 4) and min(n, 5) - 1 are one form.
            let shift = winners[0].offset;
            let shifted: Vec<Dim> = winners.iter().map(|winner| winner - shift).collect();
            let (winners, shift) = if shifted.iter().any(Dim::is_unknown) { (winners, 0) } else { (shifted, shift) };
            Dim::from(Atom::new(AtomKind::Extremum(which, winners))) + shift
        })
    }

    pub(super) fn broadcast_all(arguments: Vec<Dim>, ranges: &Ranges) -> Dim {
        let flat: Vec<Dim> = arguments.iter().flat_map(Dim::broadcast_arguments).cloned().collect();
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
                    && ranges.is_non_negative(&(b - a)))
        };
        choice(flat, loses, |winners| Atom::new(AtomKind::Broadcast(winners)).into())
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
fn choice(mut arguments: Vec<Dim>, loses: impl Fn(&Dim, &Dim) -> bool, build: impl FnOnce(Vec<Dim>) -> Dim) -> Dim {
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
        _ => build(arguments),
    }
}
