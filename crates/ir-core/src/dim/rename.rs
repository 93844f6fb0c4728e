//! Renames symbols. Substitution would prove again all that was proved in building a size, which is slow for a large one.

use super::monomial::Monomial;
use super::{Atom, AtomKind, Dim, Symbol, Term};

type Namer<'n> = &'n dyn Fn(&Symbol) -> Option<Symbol>;

impl Dim {
    /// The same expression with each symbol replaced by its `name`, or `None` if one has none.
    ///
    /// This is for showing a size: the result need not be in the form that building it anew would give.
    pub fn renamed(&self, name: Namer<'_>) -> Option<Dim> {
        if !self.is_symbolic() {
            return Some(self.clone());
        }
        let rename = |term: &Term| {
            let factors = term.factors().iter().map(|atom| atom.renamed(name)).collect::<Option<_>>()?;
            Some(Term { monomial: Monomial::of(factors)?, coefficient: term.coefficient })
        };
        Dim::from_terms(self.terms().iter().map(rename).collect::<Option<_>>()?, self.offset)
    }
}

impl Atom {
    fn renamed(&self, name: Namer<'_>) -> Option<Atom> {
        let pair = |[left, right]: &[Dim; 2]| Some([left.renamed(name)?, right.renamed(name)?]);
        let sorted = |arguments: &[Dim]| {
            let mut arguments: Vec<Dim> = arguments.iter().map(|size| size.renamed(name)).collect::<Option<_>>()?;
            arguments.sort_by(Dim::structural_cmp);
            Some(arguments)
        };
        let kind = match self.kind() {
            AtomKind::Symbol(symbol) => AtomKind::Symbol(name(symbol)?),
            AtomKind::Quotient(operands) => AtomKind::Quotient(pair(operands)?),
            AtomKind::Remainder(operands) => AtomKind::Remainder(pair(operands)?),
            AtomKind::Extremum(which, arguments) => AtomKind::Extremum(*which, sorted(arguments)?),
            AtomKind::Broadcast(arguments) => AtomKind::Broadcast(sorted(arguments)?),
        };
        Some(Atom::within(kind, self.summary().interval))
    }
}
