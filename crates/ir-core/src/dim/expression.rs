//! Takes a size apart, for whatever must compute or reason about one outside this crate.

use super::monomial::Monomial;
use super::{Atom, AtomKind, Dim, Extremum, Symbol, Term};

/// The outermost operator of a size, with its operands. A later release may take a size apart differently.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Expression {
    /// [`Dim::unknown`].
    Unknown,
    /// A number.
    Constant(i64),
    /// A symbol.
    Symbol(Symbol),
    /// Two or more sizes, added. A constant comes last.
    Sum(Vec<Dim>),
    /// Two or more sizes, multiplied. A constant comes last.
    Product(Vec<Dim>),
    /// A dividend and a divisor. The quotient is rounded down.
    Quotient(Dim, Dim),
    /// A dividend and a divisor. The remainder has the sign of the divisor.
    Remainder(Dim, Dim),
    /// The least of two or more sizes.
    Min(Vec<Dim>),
    /// The greatest of two or more sizes.
    Max(Vec<Dim>),
    /// Two or more sizes, each of which is 1 or the result.
    Broadcast(Vec<Dim>),
}

impl Dim {
    /// The outermost operator, with its operands.
    ///
    /// ```
    /// use ir_core::{Dim, Expression};
    ///
    /// let n = Dim::named("n");
    /// assert_eq!((2 * &n + 1).expression(), Expression::Sum(vec![2 * &n, Dim::ONE]));
    /// assert_eq!((&n / 4).expression(), Expression::Quotient(n, 4.into()));
    /// ```
    pub fn expression(&self) -> Expression {
        let with = |number: i64, neutral: i64| (number != neutral).then(|| Dim::constant(number));
        match (self.terms(), self.offset()) {
            _ if self.is_unknown() => Expression::Unknown,
            ([], number) => Expression::Constant(number),
            ([Term { monomial: Monomial::Atom(atom), coefficient: 1 }], 0) => atom.expression(),
            ([term], 0) => {
                let factors = term.factors().iter().cloned().map(Dim::from);
                Expression::Product(factors.chain(with(term.coefficient, 1)).collect())
            }
            (terms, offset) => {
                Expression::Sum(terms.iter().cloned().map(Dim::from_term).chain(with(offset, 0)).collect())
            }
        }
    }
}

impl Atom {
    fn expression(&self) -> Expression {
        match self.kind() {
            AtomKind::Symbol(symbol) => Expression::Symbol(symbol.clone()),
            AtomKind::Quotient([dividend, divisor]) => Expression::Quotient(dividend.clone(), divisor.clone()),
            AtomKind::Remainder([dividend, divisor]) => Expression::Remainder(dividend.clone(), divisor.clone()),
            AtomKind::Extremum(Extremum::Min, sizes) => Expression::Min(sizes.clone()),
            AtomKind::Extremum(Extremum::Max, sizes) => Expression::Max(sizes.clone()),
            AtomKind::Broadcast(sizes) => Expression::Broadcast(sizes.clone()),
        }
    }
}
