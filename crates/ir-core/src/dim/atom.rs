//! The factors of a size: symbols, and the operations that multiplication does not distribute over.

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use super::extremum::Arguments;
use super::sum::{Class, SMALL_DIVISOR, Summary};
use super::{Dim, Interval, Ranges, Symbol};

#[derive(Clone)]
pub(crate) struct Atom(Arc<AtomData>);

struct AtomData {
    summary: Summary,
    /// Where two of these differ, they order their atoms without a look at names or arguments.
    sort_key: u64,
    kind: AtomKind,
}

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
    #[inline]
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
        let interval = kind.interval(Dim::bounds);
        Self::within(kind, interval)
    }

    /// An atom whose range is already known.
    pub(super) fn within(kind: AtomKind, interval: Interval) -> Self {
        let (mask, class) = match &kind {
            AtomKind::Symbol(symbol) => (symbol.mask(), Class::Polynomial),
            AtomKind::Quotient([dividend, divisor])
                if dividend.class() == Class::Polynomial
                    && divisor.as_constant().is_some_and(|by| by <= SMALL_DIVISOR) =>
            {
                (0, Class::QuasiPolynomial)
            }
            _ => (0, Class::General),
        };
        let mut summary = Summary { hash: FxBuildHasher.hash_one(&kind), mask, size: 1, class, interval };
        for argument in kind.arguments() {
            summary.include(
                argument.sum.as_ref().map_or(&Summary { size: 1, ..Summary::of_constant(0) }, |it| &it.summary),
            );
        }
        let within_kind = match &kind {
            AtomKind::Symbol(symbol) => symbol.sort_key(),
            compound => compound.arguments()[0].atoms().next().map_or(u64::MAX, |first| first.0.sort_key),
        };
        Self(Arc::new(AtomData { summary, sort_key: u64::from(kind.rank()) << 61 | within_kind >> 3, kind }))
    }

    #[inline]
    pub(crate) fn kind(&self) -> &AtomKind {
        &self.0.kind
    }

    #[inline]
    pub(super) fn summary(&self) -> &Summary {
        &self.0.summary
    }

    pub(crate) fn arguments(&self) -> &[Dim] {
        self.kind().arguments()
    }

    #[inline]
    pub(crate) fn as_symbol(&self) -> Option<&Symbol> {
        if let AtomKind::Symbol(symbol) = self.kind() { Some(symbol) } else { None }
    }

    /// The dividend and divisor, if this divides by a constant.
    #[inline]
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
        let old = self.arguments();
        let (first, replacement) = old.iter().enumerate().find_map(|(at, argument)| Some((at, replace(argument)?)))?;
        let mut arguments = Arguments::new();
        old[..first].iter().for_each(|argument| arguments.push(argument.clone()));
        arguments.push(replacement);
        old[first + 1..].iter().for_each(|it| arguments.push(replace(it).unwrap_or_else(|| it.clone())));
        Some(match self.kind() {
            AtomKind::Symbol(_) => self.clone().into(),
            AtomKind::Quotient(_) => &arguments[0] / &arguments[1],
            AtomKind::Remainder(_) => &arguments[0] % &arguments[1],
            AtomKind::Extremum(which, _) => Dim::extremum(*which, &arguments, &Ranges::default()),
            AtomKind::Broadcast(_) => Dim::broadcast_all(&arguments, &Ranges::default()),
        })
    }

    #[inline(never)]
    fn cmp_in_depth(&self, other: &Self) -> Ordering {
        let (ours, theirs) = (self.arguments(), other.arguments());
        let by_arguments = || {
            let first_difference =
                ours.iter().zip(theirs).map(|(a, b)| a.structural_cmp(b)).find(|order| order.is_ne());
            first_difference.unwrap_or(ours.len().cmp(&theirs.len()))
        };
        self.as_symbol().cmp(&other.as_symbol()).then_with(by_arguments)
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

/// By kind, and then by name or by arguments.
impl Ord for Atom {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        if Arc::ptr_eq(&self.0, &other.0) {
            return Ordering::Equal;
        }
        self.0.sort_key.cmp(&other.0.sort_key).then_with(|| self.cmp_in_depth(other))
    }
}

impl PartialOrd for Atom {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
