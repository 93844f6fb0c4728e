//! Sums of sizes as coefficients of numbered monomials, which are cheap to add and to compare.
//!
//! A monomial is a product of atoms, such as symbols and quotients. The solver is asked only about atoms, once each.

use std::cell::OnceCell;
use std::rc::Rc;

use ir_core::{Constraint, Dim, Expression, Symbol};
use rustc_hash::FxHashMap;

use super::Total;
use crate::Shapes;

/// The work that a graph may take, in terms visited: some to start with, and some for each node.
const BUDGET: (usize, usize) = (1 << 16, 256);
/// What a question to the solver counts as.
const TERMS_A_PROOF: usize = 64;
/// The size at which polynomials are ranked. The ranking only decides what is compared with what.
const SAMPLE_SIZE: i64 = 512;
/// Symbols are dealt into this many groups, so that the number of [`Corners`] does not grow with theirs.
const GROUPS: usize = 3;
const CORNERS: usize = 1 << GROUPS;

/// The number and the coefficient of each monomial, sorted, with no coefficient 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Polynomial(Vec<(usize, i128)>);

impl Polynomial {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// Adds `other` times `sign`.
    pub(super) fn add(&mut self, sign: i128, other: &Self) {
        other.0.iter().for_each(|&(monomial, coefficient)| self.add_term(monomial, sign * coefficient));
    }

    /// `other - self`, with the common factor of its coefficients taken out.
    pub(super) fn direction_to(&self, other: &Self) -> Self {
        fn gcd(a: i128, b: i128) -> i128 {
            if b == 0 { a } else { gcd(b, a % b) }
        }
        let mut difference = other.minus(self);
        let factor = difference.0.iter().map(|term| term.1.abs()).fold(0, gcd);
        difference.0.iter_mut().for_each(|term| term.1 /= factor);
        difference
    }

    fn minus(&self, other: &Self) -> Self {
        let (mut ours, mut terms) = (self.0.iter().copied().peekable(), Vec::with_capacity(self.len() + other.len()));
        for &(monomial, coefficient) in &other.0 {
            terms.extend(std::iter::from_fn(|| ours.next_if(|own| own.0 < monomial)));
            let left = ours.next_if(|own| own.0 == monomial).map_or(0, |own| own.1) - coefficient;
            terms.extend((left != 0).then_some((monomial, left)));
        }
        terms.extend(ours);
        Self(terms)
    }

    fn add_term(&mut self, monomial: usize, coefficient: i128) {
        match self.0.binary_search_by_key(&monomial, |term| term.0) {
            Ok(at) if self.0[at].1 == -coefficient => _ = self.0.remove(at),
            Ok(at) => self.0[at].1 += coefficient,
            Err(_) if coefficient == 0 => {}
            Err(at) => self.0.insert(at, (monomial, coefficient)),
        }
    }
}

struct Monomial {
    atoms: Vec<Dim>,
    product: OnceCell<Dim>,
    /// The least value of each atom, if none can be negative.
    least: Option<Vec<i64>>,
    sample: i128,
    corners: Corners,
}

/// What is known of one atom.
#[derive(Clone, Copy)]
struct Measures {
    least: Option<i64>,
    sample: i64,
    corners: [i64; CORNERS],
}

/// The values at the points where each group of symbols is either at its least or large.
pub(super) type Corners = [i128; CORNERS];

/// The monomials of one graph, and what is known of their order.
pub(super) struct Polynomials<'s, 'g> {
    shapes: &'s Shapes<'g>,
    monomials: Vec<Monomial>,
    numbers: FxHashMap<Vec<Dim>, usize>,
    by_size: FxHashMap<Dim, Rc<Polynomial>>,
    ratios: FxHashMap<(usize, usize), i128>,
    proofs: FxHashMap<(Dim, Dim), Option<i64>>,
    atoms: FxHashMap<Dim, Measures>,
    /// The group of each symbol, and its least and a large size.
    ends: FxHashMap<Symbol, (usize, [i64; 2])>,
    budget: usize,
}

impl<'s, 'g> Polynomials<'s, 'g> {
    pub(super) fn new(shapes: &'s Shapes<'g>) -> Self {
        let (monomials, numbers, by_size, ratios, proofs, atoms, ends) = Default::default();
        let budget = BUDGET.0 + BUDGET.1 * shapes.graph().node_count();
        Self { shapes, monomials, numbers, by_size, ratios, proofs, atoms, ends, budget }
    }

    pub(super) fn has_budget(&self) -> bool {
        self.budget > 0
    }

    pub(super) fn spend(&mut self, terms: usize) -> Option<()> {
        self.budget = self.budget.saturating_sub(terms);
        self.has_budget().then_some(())
    }

    /// A known size, term by term.
    pub(super) fn of(&mut self, size: &Dim) -> Rc<Polynomial> {
        if let Some(known) = self.by_size.get(size) {
            return known.clone();
        }
        let mut sum = Polynomial::default();
        for term in if let Expression::Sum(terms) = size.expression() { terms } else { vec![size.clone()] } {
            let mut atoms = if let Expression::Product(factors) = term.expression() { factors } else { vec![term] };
            let coefficient = atoms.pop_if(|last| !last.is_symbolic()).and_then(|number| number.as_constant());
            sum.add_term(self.number(atoms), coefficient.unwrap_or(1).into());
        }
        self.by_size.entry(size.clone()).or_insert(sum.into()).clone()
    }

    pub(super) fn sum<'d>(&mut self, sizes: impl Iterator<Item = &'d Dim>) -> Polynomial {
        let mut sum = Polynomial::default();
        sizes.for_each(|size| sum.add(1, &self.of(size)));
        sum
    }

    fn number(&mut self, atoms: Vec<Dim>) -> usize {
        if let Some(&known) = self.numbers.get(&atoms) {
            return known;
        }
        let (mut sample, mut corners, mut least) = (1_i128, [1_i128; CORNERS], Some(Vec::new()));
        for atom in &atoms {
            let own = self.measure(atom);
            sample = sample.saturating_mul(own.sample.into());
            corners
                .iter_mut()
                .zip(own.corners)
                .for_each(|(product, value)| *product = product.saturating_mul(value.into()));
            least = least.zip(own.least).map(|(mut others, own)| {
                others.push(own);
                others
            });
        }
        self.numbers.insert(atoms.clone(), self.monomials.len());
        self.monomials.push(Monomial { atoms, product: OnceCell::new(), least, sample, corners });
        self.monomials.len() - 1
    }

    fn measure(&mut self, atom: &Dim) -> Measures {
        *self.atoms.entry(atom.clone()).or_insert_with(|| {
            let mut size_at = |corner: usize, symbol: &Symbol| {
                let next_group = self.ends.len() % GROUPS;
                let (group, ends) = *self.ends.entry(symbol.clone()).or_insert_with(|| {
                    let bounds = self.shapes.bounds(&symbol.clone().into());
                    let least = bounds.min().unwrap_or(0);
                    (next_group, [least, least.saturating_add(SAMPLE_SIZE).min(bounds.max().unwrap_or(i64::MAX))])
                });
                Some(ends[corner >> group & 1])
            };
            Measures {
                least: self.shapes.bounds(atom).min().filter(|&least| least >= 0),
                sample: sample_of(atom),
                corners: std::array::from_fn(|corner| atom.evaluate(|symbol| size_at(corner, symbol)).unwrap_or(0)),
            }
        })
    }

    /// A sum cannot [dominate](Self::dominates) one that is greater at any corner, and comparing these costs far less.
    pub(super) fn corners(&self, sum: &Polynomial) -> Corners {
        std::array::from_fn(|corner| {
            let terms =
                sum.0.iter().map(|&(number, times)| self.monomials[number].corners[corner].saturating_mul(times));
            terms.fold(0, i128::saturating_add)
        })
    }

    /// The value at one large size of every symbol.
    pub(super) fn sample(&self, sum: &Polynomial) -> i128 {
        let terms = sum.0.iter().map(|&(number, times)| self.monomials[number].sample.saturating_mul(times));
        terms.fold(0, i128::saturating_add)
    }

    /// The sum as sizes again, unless a coefficient overflows.
    pub(super) fn total(&self, sum: &Polynomial) -> Option<Total> {
        let term = |&(number, times): &(usize, i128)| {
            let Monomial { atoms, product, .. } = &self.monomials[number];
            Some(product.get_or_init(|| atoms.iter().product()) * i64::try_from(times).ok()?)
        };
        Some(Total::of(&sum.0.iter().map(term).collect::<Option<Vec<_>>>()?))
    }

    /// Whether `left >= right` can be proved, by paying for each term that `left` lacks with terms that it has to spare.
    pub(super) fn dominates(&mut self, left: &Polynomial, right: &Polynomial) -> bool {
        let mut terms = left.minus(right).0;
        self.spend(left.len() + right.len());
        if terms.iter().any(|&(number, _)| self.monomials[number].least.is_none()) {
            return false;
        }
        // A debt of high degree has the fewest ways to be paid, so it goes first and takes the lowest that will do.
        terms.sort_by_key(|&(number, times)| (times < 0, self.monomials[number].sample));
        let first_debt = terms.partition_point(|term| term.1 > 0);
        let (spare, debts) = terms.split_at_mut(first_debt);
        debts.iter().rev().all(|&(owed_in, mut balance)| {
            for (number, available) in spare.iter_mut().filter(|term| term.1 > 0) {
                if let ratio @ 1.. = self.ratio(*number, owed_in) {
                    let taken = (*available).min((ratio - 1 - balance) / ratio);
                    (*available, balance) = (*available - taken, balance + taken * ratio);
                }
                if balance >= 0 {
                    break;
                }
            }
            balance >= 0
        })
    }

    /// A number `r` for which `greater >= r * lesser` is proved. It is 0 if there is no better one.
    fn ratio(&mut self, greater: usize, lesser: usize) -> i128 {
        if self.spend(1).is_none() || self.monomials[greater].atoms.len() < self.monomials[lesser].atoms.len() {
            return 0;
        }
        if let Some(&known) = self.ratios.get(&(greater, lesser)) {
            return known;
        }
        let ratio = self.match_atoms(greater, lesser).unwrap_or(0).into();
        self.ratios.insert((greater, lesser), ratio);
        ratio
    }

    /// Pairs each atom of `lesser` with one of `greater` that is no less, and multiplies the least values of the rest.
    fn match_atoms(&mut self, greater: usize, lesser: usize) -> Option<i64> {
        let Monomial { atoms, least, .. } = &self.monomials[greater];
        let mut free: Vec<(Dim, i64)> = atoms.iter().cloned().zip(least.clone()?).collect();
        let mut unmatched = self.monomials[lesser].atoms.clone();
        unmatched.retain(|atom| free.iter().position(|(own, _)| own == atom).map(|at| free.remove(at)).is_none());
        let mut ratio = 1_i64;
        for atom in &unmatched {
            let (at, times) =
                free.iter().enumerate().find_map(|(at, (own, _))| Some((at, self.atom_ratio(own, atom)?)))?;
            ratio = ratio.saturating_mul(times);
            free.remove(at);
        }
        Some(free.iter().map(|(_, least)| *least).fold(ratio, i64::saturating_mul))
    }

    /// Like [`ratio`](Self::ratio), for atoms. It tries their ratio at the sample size, as 2 for `h` and `h // 2`, then 1.
    fn atom_ratio(&mut self, greater: &Dim, lesser: &Dim) -> Option<i64> {
        if greater.symbol_mask() & lesser.symbol_mask() == 0 {
            return None;
        }
        let pair = (greater.clone(), lesser.clone());
        if let Some(&known) = self.proofs.get(&pair) {
            return known;
        }
        let [ours, theirs] = [greater, lesser].map(|atom| self.measure(atom));
        let likely = ours.sample.checked_div(theirs.sample).filter(|&ratio| ratio > 1);
        let proved = likely.into_iter().chain([1]).find(|&ratio| {
            ours.corners.iter().zip(theirs.corners).all(|(&own, other)| own >= other.saturating_mul(ratio))
                && self.spend(TERMS_A_PROOF).is_some()
                && self.shapes.proves(&Constraint::at_least(greater, ratio * lesser)) == Some(true)
        });
        *self.proofs.entry(pair).or_insert(proved)
    }
}

fn sample_of(atom: &Dim) -> i64 {
    atom.evaluate(|_| Some(SAMPLE_SIZE)).unwrap_or(SAMPLE_SIZE)
}
