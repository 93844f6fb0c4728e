//! Takes out of a size the cases that the known ranges rule out.

use super::sum::{Class, Summary};
use super::{Atom, AtomKind, Dim, Ranges};

impl Ranges {
    /// `dim` without the cases that the known ranges rule out, or `None` if there are none.
    #[inline]
    pub fn simplified(&self, dim: &Dim) -> Option<Dim> {
        self.may_simplify(dim).then(|| dim.replace_atoms(|atom| self.simplified_atom(atom)))?
    }

    /// A quick filter: if this is false, [`simplified`](Self::simplified) gives `None`.
    #[inline]
    pub fn may_simplify(&self, dim: &Dim) -> bool {
        dim.sum.as_ref().is_some_and(|sum| self.bears_on(&sum.summary))
    }

    #[inline]
    fn bears_on(&self, summary: &Summary) -> bool {
        match summary.class {
            Class::Polynomial => false,
            // A quotient by a constant goes only once it has a single value, which takes a narrow range.
            Class::QuasiPolynomial => summary.mask & self.narrow_mask != 0,
            Class::General => summary.mask & self.mask != 0,
        }
    }

    fn simplified_atom(&self, atom: &Atom) -> Option<Dim> {
        if !self.bears_on(atom.summary()) {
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
            AtomKind::Extremum(which, arguments) => Dim::extremum(*which, arguments, self),
            AtomKind::Broadcast(arguments) => Dim::broadcast_all(arguments, self),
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
        if dim.class() == Class::Polynomial {
            return None;
        }
        let correction = dim.terms().iter().find_map(|term| {
            let atom = term.as_atom()?;
            let (dividend, divisor) = atom.as_constant_quotient().filter(|(_, by)| term.coefficient % by == 0)?;
            let remainder = dividend - Dim::from(atom.clone()) * divisor;
            let known = self.interval(&remainder).as_constant()?;
            Some((remainder - known) * (term.coefficient / divisor))
        })?;
        Some(dim + correction).filter(|shorter| !shorter.unknown)
    }
}
