//! Symbolic sizes: integer expressions over symbols, in a normal form.
//!
//! A [`Dim`] is a constant plus a sum of products of atoms. An atom is a symbol, or an
//! operation that multiplication does not distribute over (floor division, `min`, ...).
//! Every constructor normalises, so most equal sizes are structurally equal; `ranges`
//! and `elimination` prove the rest where they can.

mod arithmetic;
mod atom;
mod display;
mod division;
mod elimination;
mod expression;
mod extremum;
mod halves;
mod interval;
mod linear;
mod monomial;
mod pruning;
mod ranges;
mod rename;
mod sum;
mod symbol;

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub(crate) use atom::{Atom, AtomKind, Extremum};
pub use expression::Expression;
pub use interval::Interval;
pub use ranges::Ranges;
use sum::Sum;
pub(crate) use sum::Term;
pub use symbol::Symbol;

/// A size: a constant, a symbol, or an integer expression over symbols.
///
/// Symbols are never negative; an expression may be. `/` and `%` round down, as in Python.
/// The operators are total: overflow, a zero divisor or an overgrown expression gives
/// [`Dim::unknown`], which absorbs everything that it meets.
///
/// `==` and `Hash` are structural. [`Dim::provably_equal`] asks about values.
///
/// ```
/// use ir_core::Dim;
///
/// let (n, h) = (Dim::named("n"), Dim::named("h"));
/// assert_eq!(2 * &n + &n, 3 * &n);
/// assert_eq!(((&h - 1) / 2 + 1).to_string(), "(h + 1) // 2");
/// assert_eq!("(h // 2) // 2".parse::<Dim>()?, &h / 4);
/// # Ok::<(), ir_core::ParseError>(())
/// ```
#[derive(Clone)]
pub struct Dim {
    /// Shared between sizes that differ by a constant. `None` for a constant or the unknown.
    sum: Option<Arc<Sum>>,
    offset: i64,
    unknown: bool,
    /// Why it is unknown, if arithmetic gave it up. Like the origin, this is no part of the value.
    loss: Option<Loss>,
    /// Where inference first saw this size, or 0. It rides in the padding and is no part of the value.
    origin: u32,
}

/// Why arithmetic on known sizes gave the unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Loss {
    /// A number does not fit an `i64`.
    #[error("a number overflows 64 bits")]
    Overflow,
    /// The expression is larger than any that the algebra keeps.
    #[error("the greatest expression-size limit is exceeded")]
    Overgrown,
}

impl Dim {
    /// The size 0.
    pub const ZERO: Dim = Dim::constant(0);
    /// The size 1.
    pub const ONE: Dim = Dim::constant(1);

    /// Set in an origin when the size was computed from the size of that origin, rather than passed on.
    #[doc(hidden)]
    pub const DERIVED: u32 = 1 << 31;

    /// A constant. It allocates nothing.
    #[inline]
    pub const fn constant(value: i64) -> Self {
        Self { sum: None, offset: value, unknown: false, loss: None, origin: 0 }
    }

    /// A size about which nothing is known, not even that it equals another unknown.
    #[inline]
    pub const fn unknown() -> Self {
        Self { sum: None, offset: 0, unknown: true, loss: None, origin: 0 }
    }

    const fn lost(loss: Loss) -> Self {
        Self { sum: None, offset: 0, unknown: true, loss: Some(loss), origin: 0 }
    }

    #[doc(hidden)]
    pub fn loss(&self) -> Option<Loss> {
        self.loss
    }

    /// The symbol with this name. Any text is a name.
    pub fn named(name: &str) -> Self {
        Symbol::named(name).into()
    }

    /// Whether this is [`Dim::unknown`].
    #[inline]
    pub fn is_unknown(&self) -> bool {
        self.unknown
    }

    /// Whether this mentions a symbol.
    #[inline]
    pub fn is_symbolic(&self) -> bool {
        self.sum.is_some()
    }

    /// The value, if this is a constant.
    #[inline]
    pub fn as_constant(&self) -> Option<i64> {
        (self.sum.is_none() && !self.unknown).then_some(self.offset)
    }

    /// This size as the sum of one that has no constant term and a number: `2*n + 3` gives `2*n` and 3.
    #[inline]
    pub fn split_constant(&self) -> (Dim, i64) {
        (self.with_offset(0), self.offset)
    }

    /// Whether the cached bounds show that this is never negative. [`Ranges::is_non_negative`] proves more.
    #[inline]
    pub fn is_natural(&self) -> bool {
        !self.unknown && self.offset >= 0 && self.sum.as_ref().is_none_or(|sum| sum.summary.interval.low >= 0)
    }

    /// The symbol, if this is exactly one.
    pub fn as_symbol(&self) -> Option<&Symbol> {
        self.as_atom()?.as_symbol()
    }

    /// The symbols mentioned, sorted and without repeats.
    pub fn symbols(&self) -> Vec<Symbol> {
        let mut symbols = Vec::new();
        self.any_symbol(&mut |symbol| {
            symbols.push(symbol.clone());
            false
        });
        symbols.sort();
        symbols.dedup();
        symbols
    }

    /// Whether some symbol in this size passes `test`.
    pub fn mentions(&self, mut test: impl FnMut(&Symbol) -> bool) -> bool {
        self.any_symbol(&mut test)
    }

    /// Whether this mentions a [fresh](Symbol::is_fresh) symbol.
    pub fn has_fresh_symbol(&self) -> bool {
        self.mentions(Symbol::is_fresh)
    }

    /// This size, or the unknown if it mentions a fresh symbol. Those mean nothing outside their graph.
    #[must_use]
    pub fn without_fresh_symbols(&self) -> Dim {
        if self.has_fresh_symbol() { Dim::unknown() } else { self.clone() }
    }

    fn any_symbol(&self, test: &mut dyn FnMut(&Symbol) -> bool) -> bool {
        self.atoms().any(|atom| match atom.as_symbol() {
            Some(symbol) => test(symbol),
            None => atom.arguments().iter().any(|argument| argument.any_symbol(test)),
        })
    }

    /// Replaces, all at once, each symbol for which `replacement` has a size.
    #[must_use]
    pub fn substitute(&self, mut replacement: impl FnMut(&Symbol) -> Option<Dim>) -> Dim {
        self.substituted(&mut replacement).unwrap_or_else(|| self.clone())
    }

    fn substituted(&self, replacement: &mut dyn FnMut(&Symbol) -> Option<Dim>) -> Option<Dim> {
        self.replace_atoms(|atom| match atom.as_symbol() {
            Some(symbol) => replacement(symbol),
            None => atom.replace_arguments(|argument| argument.substituted(replacement)),
        })
    }

    /// The value under the given sizes of symbols, if it has one.
    pub fn evaluate(&self, mut size_of: impl FnMut(&Symbol) -> Option<i64>) -> Option<i64> {
        // A size may have a value though a symbol has none, as `n * m` does where `n` is 0.
        self.evaluate_directly(&mut size_of)
            .or_else(|| self.substitute(|symbol| size_of(symbol).map(Dim::constant)).as_constant())
    }

    /// The value by `i64` arithmetic, which allocates nothing. It gives up on a symbol without a size, an overflow,
    /// a divisor below 1, a symbolic remainder and a broadcast.
    pub(crate) fn evaluate_directly(&self, size_of: &mut dyn FnMut(&Symbol) -> Option<i64>) -> Option<i64> {
        self.terms().iter().try_fold((!self.unknown).then_some(self.offset)?, |sum, term| {
            let product = term.factors().iter().try_fold(term.coefficient, |product, atom| {
                let mut values = atom.arguments().iter().map(|argument| argument.evaluate_directly(size_of));
                product.checked_mul(match atom.kind() {
                    AtomKind::Symbol(symbol) => size_of(symbol)?,
                    AtomKind::Quotient(_) => values.next()??.div_euclid(values.next()?.filter(|&by| by > 0)?),
                    AtomKind::Extremum(Extremum::Min, _) => values.try_fold(i64::MAX, |a, b| Some(a.min(b?)))?,
                    AtomKind::Extremum(Extremum::Max, _) => values.try_fold(i64::MIN, |a, b| Some(a.max(b?)))?,
                    AtomKind::Remainder(_) | AtomKind::Broadcast(_) => return None,
                })
            });
            sum.checked_add(product?)
        })
    }

    /// A range that holds this size, whatever its symbols are.
    pub fn bounds(&self) -> Interval {
        match &self.sum {
            None if !self.unknown => Interval::exactly(self.offset),
            Some(sum) if sum.terms.len() == 1 => sum.summary.interval.shifted(self.offset),
            _ => Ranges::default().bounds(self),
        }
    }

    /// `Some(true)` if the two are always equal, `Some(false)` if never, `None` if that is not known.
    pub fn provably_equal(&self, other: &Dim) -> Option<bool> {
        Ranges::default().equal(self, other)
    }

    /// The number of operators and operands in the normal form, which may differ between releases.
    #[inline]
    pub fn complexity(&self) -> usize {
        self.sum.as_ref().map_or(1, |sum| sum.summary.size as usize)
    }

    /// Roughly the bytes that this size prints as, given the length of each fresh symbol's name.
    #[inline]
    pub fn printed_length(&self, of_fresh: impl Fn(&Symbol) -> usize) -> usize {
        const BYTES_PER_PART: usize = 4;
        let mut bytes = BYTES_PER_PART * self.complexity();
        self.mentions(|symbol| {
            bytes += symbol.name().map_or_else(|| of_fresh(symbol), str::len);
            false
        });
        bytes
    }

    /// Roughly what it costs to build this size, in steps of the expansion limit. A small one costs none.
    #[inline]
    pub fn effort(&self) -> usize {
        const SMALL: usize = 8;
        const STEPS_PER_PART: usize = 24;
        match &self.sum {
            None if self.loss == Some(Loss::Overgrown) => sum::SIZE_BUDGET as usize * STEPS_PER_PART,
            None => 0,
            Some(sum) if sum.summary.class == sum::Class::Polynomial => self.complexity().saturating_sub(SMALL),
            Some(_) => self.complexity().saturating_sub(SMALL) * STEPS_PER_PART,
        }
    }

    /// A Bloom filter of the symbols: two sizes with disjoint masks share none.
    #[doc(hidden)]
    #[inline]
    pub fn symbol_mask(&self) -> u64 {
        self.sum.as_ref().map_or(0, |sum| sum.summary.mask)
    }

    #[doc(hidden)]
    #[inline]
    pub fn origin(&self) -> u32 {
        self.origin
    }

    #[doc(hidden)]
    #[inline]
    #[must_use]
    pub fn with_origin(mut self, origin: u32) -> Self {
        self.origin = origin;
        self
    }

    /// Keeps the origin of a size that this one was computed from.
    #[inline]
    fn derived_from(self, left: &Dim, right: &Dim) -> Self {
        let prefer_right = left.origin == 0 || (right.origin != 0 && right.is_symbolic() && !left.is_symbolic());
        let origin = if prefer_right { right.origin } else { left.origin };
        self.with_origin(if origin == 0 { 0 } else { origin | Self::DERIVED })
    }

    /// A total order with no meaning, for sorting into a normal form.
    pub(crate) fn structural_cmp(&self, other: &Dim) -> Ordering {
        let key = |dim: &Dim| (dim.sum.is_none(), dim.unknown);
        key(self).cmp(&key(other)).then_with(|| self.terms().cmp(other.terms())).then(self.offset.cmp(&other.offset))
    }
}

impl PartialEq for Dim {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.offset == other.offset && self.unknown == other.unknown && self.sum == other.sum
    }
}

impl Eq for Dim {}

impl PartialEq<i64> for Dim {
    #[inline]
    fn eq(&self, other: &i64) -> bool {
        self.as_constant() == Some(*other)
    }
}

impl Hash for Dim {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_i64(self.offset);
        state.write_u64(self.sum.as_ref().map_or(u64::from(self.unknown), |sum| sum.summary.hash));
    }
}

impl From<i64> for Dim {
    #[inline]
    fn from(value: i64) -> Self {
        Self::constant(value)
    }
}

impl From<i32> for Dim {
    #[inline]
    fn from(value: i32) -> Self {
        Self::constant(value.into())
    }
}

impl From<usize> for Dim {
    #[inline]
    fn from(value: usize) -> Self {
        i64::try_from(value).map_or(Self::lost(Loss::Overflow), Self::constant)
    }
}

impl From<&i64> for Dim {
    #[inline]
    fn from(value: &i64) -> Self {
        Self::constant(*value)
    }
}

impl From<&Dim> for Dim {
    #[inline]
    fn from(dim: &Dim) -> Self {
        dim.clone()
    }
}

impl From<Symbol> for Dim {
    fn from(symbol: Symbol) -> Self {
        Atom::new(AtomKind::Symbol(symbol)).into()
    }
}
