//! Statements about sizes: comparisons, joined by `or`.

mod simplify;

use std::fmt;

use smallvec::{SmallVec, smallvec};

use crate::{Dim, Interval, Symbol};

/// Something that sizes satisfy, such as `seq <= 512` or `n == 1 or n == 5`.
///
/// A comparison with an unknown size says nothing: it is neither true nor false.
///
/// ```
/// use ir_core::{Constraint, Dim};
///
/// let even = Constraint::equal(Dim::named("h") % 2, 0);
/// assert_eq!(even.to_string(), "h % 2 == 0");
/// assert_eq!(even.evaluate(|_| Some(7)), Some(false));
/// ```
#[derive(PartialEq, Eq, Hash)]
pub struct Constraint {
    any_of: SmallVec<[Comparison; 1]>,
}

impl Clone for Constraint {
    fn clone(&self) -> Self {
        self.map_sizes(Dim::clone)
    }
}

/// `excess`, the left side less the right, compared with 0.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Comparison {
    excess: Dim,
    relation: Relation,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Relation {
    Equal,
    NotEqual,
    AtLeast,
}

impl Relation {
    fn holds_of(self, excess: i64) -> bool {
        match self {
            Self::Equal => excess == 0,
            Self::NotEqual => excess != 0,
            Self::AtLeast => excess >= 0,
        }
    }
}

impl Constraint {
    fn compare(left: impl Into<Dim>, relation: Relation, right: impl Into<Dim>) -> Self {
        Self { any_of: smallvec![Comparison { excess: left.into() - right.into(), relation }] }
    }

    /// `left == right`.
    pub fn equal(left: impl Into<Dim>, right: impl Into<Dim>) -> Self {
        Self::compare(left, Relation::Equal, right)
    }

    /// `left != right`.
    pub fn not_equal(left: impl Into<Dim>, right: impl Into<Dim>) -> Self {
        Self::compare(left, Relation::NotEqual, right)
    }

    /// `left >= right`.
    pub fn at_least(left: impl Into<Dim>, right: impl Into<Dim>) -> Self {
        Self::compare(left, Relation::AtLeast, right)
    }

    /// `left <= right`.
    pub fn at_most(left: impl Into<Dim>, right: impl Into<Dim>) -> Self {
        Self::compare(right, Relation::AtLeast, left)
    }

    /// Reads what a person states of sizes: one constraint, or a range such as `seq=1..512` with both its ends.
    pub fn parse_stated(text: &str) -> Result<Vec<Self>, crate::ParseError> {
        let Some((name, range)) = text.rsplit_once('=').filter(|(name, _)| !name.contains(['<', '>', '=', '!'])) else {
            return Ok(vec![text.parse()?]);
        };
        let (symbol, (least, most)) = (Dim::named(name.trim()), range.split_once("..").unwrap_or((range, range)));
        Ok(vec![
            Self::at_least(&symbol, least.trim().parse::<Dim>()?),
            Self::at_most(&symbol, most.trim().parse::<Dim>()?),
        ])
    }

    /// The constraint that holds when either does.
    #[must_use]
    pub fn or(mut self, other: Constraint) -> Self {
        self.any_of.extend(other.any_of);
        self
    }

    /// The symbols mentioned, sorted and without repeats.
    pub fn symbols(&self) -> Vec<Symbol> {
        let mut symbols: Vec<Symbol> = self.sizes().flat_map(Dim::symbols).collect();
        symbols.sort();
        symbols.dedup();
        symbols
    }

    /// Replaces, all at once, each symbol for which `replacement` has a size.
    #[must_use]
    pub fn substitute(&self, mut replacement: impl FnMut(&Symbol) -> Option<Dim>) -> Self {
        self.map_sizes(|size| size.substitute(&mut replacement))
    }

    /// Whether this holds under the given sizes of symbols, if they decide it.
    pub fn evaluate(&self, mut size_of: impl FnMut(&Symbol) -> Option<i64>) -> Option<bool> {
        self.decide_by(|Comparison { excess, relation }| match excess.evaluate_directly(&mut size_of) {
            Some(excess) => Some(relation.holds_of(excess)),
            None => {
                let excess = excess.substitute(|symbol| size_of(symbol).map(Dim::constant));
                Comparison { excess, relation: *relation }.decide(&Default::default())
            }
        })
    }

    /// For each comparison, its left side less its right.
    pub fn sizes(&self) -> impl Iterator<Item = &Dim> {
        self.any_of.iter().map(|comparison| &comparison.excess)
    }

    /// The constraint with each of its [sizes](Self::sizes) replaced.
    #[must_use]
    pub fn map_sizes(&self, mut map: impl FnMut(&Dim) -> Dim) -> Self {
        let mut any_of = SmallVec::with_capacity(self.any_of.len());
        self.any_of.iter().for_each(|old| any_of.push(Comparison { excess: map(&old.excess), relation: old.relation }));
        Self { any_of }
    }

    /// The base expression and its range, if that is all that this simplified constraint says.
    pub fn as_range(&self) -> Option<(Dim, Interval)> {
        if let [only] = &self.any_of[..] { only.as_range() } else { None }
    }

    /// Solves a simplified equation for `symbol`: gives `(k, e)` with `k * symbol == e`, `k > 0` and `e` free of it.
    pub fn solve_for(&self, symbol: &Symbol) -> Option<(i64, Dim)> {
        let [Comparison { excess, relation: Relation::Equal }] = &self.any_of[..] else { return None };
        let atom = excess.atoms().find(|atom| atom.as_symbol() == Some(symbol))?;
        let (cofactor, rest) = excess.split(atom);
        let times = cofactor.as_constant().filter(|_| !rest.mentions(|other| other == symbol))?;
        Some((times.checked_abs()?, rest * -times.signum())).filter(|(_, value)| !value.is_unknown())
    }
}

impl Comparison {
    fn as_range(&self) -> Option<(Dim, Interval)> {
        let (scale, base) = self.excess.scale_and_base();
        let edge = self.excess.offset().checked_mul(-scale.signum()).filter(|_| !base.is_unknown())?;
        match (self.relation, scale) {
            (Relation::Equal, 1 | -1) => Some((base, Interval::exactly(edge))),
            (Relation::AtLeast, 1) => Some((base, Interval::at_least(edge))),
            (Relation::AtLeast, -1) => Some((base, Interval::at_most(edge))),
            _ => None,
        }
    }

    /// The two sides as a person would arrange them, and whether they are swapped.
    fn sides(&self) -> (Dim, Dim, bool) {
        let excess = &self.excess;
        let isolate = |sign: i64, rest: Dim| ((excess - &rest) * sign, -rest * sign, sign < 0);
        if let Some((times, _, _, rest)) = excess.take_remainder().filter(|(.., rest)| !rest.is_symbolic()) {
            return isolate(times.signum(), rest);
        }
        if let Some((factors, rest)) = excess.take_product() {
            return isolate(factors[0].as_constant().map_or(1, i64::signum), rest);
        }
        let negative: Dim =
            excess.terms().iter().filter(|term| term.coefficient < 0).cloned().map(Dim::from_term).sum();
        let offset = Dim::constant(excess.offset());
        match (excess - &negative).is_symbolic() {
            true => isolate(1, negative + offset),
            false => isolate(-1, offset),
        }
    }
}

/// Python's syntax. As for [`Dim`], `{:#}` spells out broadcasts.
impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.any_of.is_empty() {
            return f.write_str("0 == 1");
        }
        for (at, comparison) in self.any_of.iter().enumerate() {
            let (left, right, swapped) = match comparison.sides() {
                (left, right, _) if left.is_unknown() || right.is_unknown() => {
                    (comparison.excess.clone(), Dim::ZERO, false)
                }
                sides => sides,
            };
            f.write_str(if at == 0 { "" } else { " or " })?;
            left.fmt(f)?;
            f.write_str(match comparison.relation {
                Relation::Equal => " == ",
                Relation::NotEqual => " != ",
                Relation::AtLeast if swapped => " <= ",
                Relation::AtLeast => " >= ",
            })?;
            right.fmt(f)?;
        }
        Ok(())
    }
}

impl fmt::Debug for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}
