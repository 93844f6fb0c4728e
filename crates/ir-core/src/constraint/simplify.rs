//! Decides constraints, and rewrites them into equivalent ones that speak of symbols more directly.
//!
//! `(h + 1) // 2 >= 4` becomes `h >= 7`, and `min(n, 512) == n` becomes `n <= 512`. Every step is an
//! equivalence under the known ranges, so the result admits exactly the same sizes.

use smallvec::{SmallVec, smallvec};

use super::{Comparison, Constraint, Relation};
use crate::Dim;
use crate::dim::{Atom, AtomKind, Extremum, Ranges};

/// Constraints that must all hold. Empty is true; an empty constraint among them is false.
type All = Vec<Constraint>;

/// A rewriting that would give more constraints than this is no simplification.
const MOST_CONSTRAINTS: usize = 8;
const MOST_STEPS: u32 = 32;

impl Constraint {
    /// Whether this holds, if either answer can be proved.
    pub fn decide(&self, ranges: &Ranges) -> Option<bool> {
        self.decide_by(|comparison| comparison.decide(ranges))
    }

    #[inline]
    pub(super) fn decide_by(&self, mut decide: impl FnMut(&Comparison) -> Option<bool>) -> Option<bool> {
        let mut verdict = Some(false);
        for comparison in &self.any_of {
            match decide(comparison) {
                Some(true) => return Some(true),
                Some(false) => {}
                None => verdict = None,
            }
        }
        verdict
    }

    /// Simpler constraints that together say the same, or `None` if this cannot hold.
    pub fn simplify(&self, ranges: &Ranges) -> Option<Vec<Constraint>> {
        if self.sizes().any(Dim::is_unknown) {
            return Some(Vec::new());
        }
        let mut simplifier = Simplifier { ranges, steps: MOST_STEPS };
        let mut all = match &self.any_of[..] {
            [only] => simplifier.comparison(only),
            cases => any(cases.iter().map(|case| simplifier.comparison(case))).unwrap_or_else(|| vec![self.clone()]),
        };
        all.retain_mut(|constraint| constraint.any_of.len() < 2 || constraint.drop_redundant_cases(ranges));
        all.dedup();
        all.iter().all(|constraint| !constraint.any_of.is_empty()).then_some(all)
    }

    /// Whether this plainly says all that `other` does.
    pub fn implies(&self, other: &Constraint) -> bool {
        let ranges = Ranges::default();
        self.any_of.iter().all(|case| other.any_of.iter().any(|wider| case == wider || case.implies(wider, &ranges)))
    }

    /// `broadcast(a, b) == a` as `b == 1 or b == a`, which reads better but proves less. Any other stays as it is.
    #[must_use]
    pub fn without_broadcast(self) -> Constraint {
        let [Comparison { excess, relation: Relation::Equal }] = &self.any_of[..] else { return self };
        let stretched = lone_compound(excess).and_then(|(atom, times, rest)| match atom.kind() {
            AtomKind::Broadcast(arguments) if arguments.len() == 2 => {
                let kept = arguments.iter().position(|argument| argument * times + &rest == 0)?;
                Some(
                    Constraint::equal(&arguments[1 - kept], 1)
                        .or(Constraint::equal(&arguments[1 - kept], &arguments[kept])),
                )
            }
            _ => None,
        });
        stretched
            .and_then(|plain| plain.simplify(&Ranges::default())?.try_into().ok())
            .map_or(self, |[plain]: [Constraint; 1]| plain)
    }

    /// Drops each case that implies another. Gives `false` if the cases together always hold.
    fn drop_redundant_cases(&mut self, ranges: &Ranges) -> bool {
        let cases = &mut self.any_of;
        cases.sort_by(|a, b| {
            let by_terms = (a.excess.complexity(), a.excess.terms()).cmp(&(b.excess.complexity(), b.excess.terms()));
            by_terms.then(b.excess.offset().cmp(&a.excess.offset())).then(a.relation.cmp(&b.relation))
        });
        cases.dedup();
        for at in (0..cases.len()).rev() {
            let mut others = cases.iter().enumerate().filter(|&(other, _)| other != at).map(|(_, case)| case);
            if let Some(opposite) = cases[at].negated(ranges)
                && others.clone().any(|other| opposite.implies(other, ranges))
            {
                return false;
            }
            if others.any(|other| cases[at].implies(other, ranges)) {
                cases.remove(at);
            }
        }
        true
    }
}

impl Comparison {
    pub(super) fn decide(&self, ranges: &Ranges) -> Option<bool> {
        match self.relation {
            Relation::Equal => ranges.equal(&self.excess, &Dim::ZERO),
            Relation::NotEqual => ranges.equal(&self.excess, &Dim::ZERO).map(|equal| !equal),
            Relation::AtLeast => ranges.decide_non_negative(&self.excess),
        }
    }

    fn negated(&self, ranges: &Ranges) -> Option<Comparison> {
        let excess = match self.relation {
            Relation::AtLeast => -1 - &self.excess,
            Relation::Equal if ranges.interval(&self.excess).low == 0 => &self.excess - 1,
            Relation::Equal => return None,
            Relation::NotEqual => return Some(Comparison { relation: Relation::Equal, ..self.clone() }),
        };
        Some(Comparison { excess, relation: Relation::AtLeast })
    }

    fn implies(&self, other: &Comparison, ranges: &Ranges) -> bool {
        if self.excess.symbol_mask() & other.excess.symbol_mask() == 0 {
            return false;
        }
        if let Some((base, range)) = self.as_range()
            && let (Some(symbol), Some(size)) = (base.as_symbol(), range.as_constant())
        {
            let excess = other.excess.substitute(|found| (found == symbol).then_some(Dim::constant(size)));
            return Comparison { excess, relation: other.relation }.decide(ranges) == Some(true);
        }
        self.relation != Relation::NotEqual
            && other.relation == Relation::AtLeast
            && (ranges.is_non_negative(&(&other.excess - &self.excess))
                || (self.relation == Relation::Equal && ranges.is_non_negative(&(&other.excess + &self.excess))))
    }
}

fn truth(holds: bool) -> All {
    if holds { Vec::new() } else { vec![Constraint { any_of: SmallVec::new() }] }
}

/// Distributes `or` over `and`, unless that grows too large.
fn any(alternatives: impl IntoIterator<Item = All>) -> Option<All> {
    let mut alternatives = alternatives.into_iter();
    let first = alternatives.next().unwrap_or_else(|| truth(false));
    alternatives.try_fold(Some(first).filter(|all| all.len() <= MOST_CONSTRAINTS)?, |so_far, next| {
        let pairs = so_far.iter().flat_map(|left| next.iter().map(|right| left.clone().or(right.clone())));
        (so_far.len() * next.len() <= MOST_CONSTRAINTS).then(|| pairs.collect())
    })
}

struct Simplifier<'r> {
    ranges: &'r Ranges,
    steps: u32,
}

impl Simplifier<'_> {
    fn comparison(&mut self, comparison: &Comparison) -> All {
        if let Some(holds) = comparison.decide(self.ranges) {
            return truth(holds);
        }
        let Comparison { excess, relation } = comparison;
        let reduced = match (relation, excess.scale()) {
            (Relation::AtLeast, -1) | (_, 1) => excess.clone(),
            (Relation::AtLeast, scale) => {
                excess.terms_divided_by(scale.abs()) + excess.offset().div_euclid(scale.abs())
            }
            (_, scale) => excess.terms_divided_by(scale) + Dim::constant(excess.offset()) / scale,
        };
        let excess = if reduced.is_unknown() { excess.clone() } else { reduced };
        let rewritten = self.steps.checked_sub(1).and_then(|steps| {
            self.steps = steps;
            match relation {
                Relation::Equal => self.zero(&excess),
                Relation::NotEqual => self.non_zero(&excess),
                Relation::AtLeast => self.non_negative(&excess),
            }
        });
        rewritten.unwrap_or_else(|| vec![Constraint { any_of: smallvec![Comparison { excess, relation: *relation }] }])
    }

    fn of(&mut self, excess: Dim, relation: Relation) -> Option<All> {
        (!excess.is_unknown()).then(|| self.comparison(&Comparison { excess, relation }))
    }

    fn all_of(&mut self, parts: impl IntoIterator<Item = Dim>, relation: Relation) -> Option<All> {
        let mut all = All::new();
        for part in parts {
            all.append(&mut self.of(part, relation)?);
        }
        Some(all)
    }

    fn any_of(&mut self, parts: impl IntoIterator<Item = Dim>, relation: Relation) -> Option<All> {
        any(parts.into_iter().map(|part| self.of(part, relation)).collect::<Option<Vec<All>>>()?)
    }

    fn zero(&mut self, excess: &Dim) -> Option<All> {
        if let Some((factor, cofactor)) = common_factor(excess) {
            return self.any_of([factor, cofactor], Relation::Equal);
        }
        if let Some((factors, rest)) = self.natural_factors(excess).filter(|(_, rest)| *rest == 0 || *rest == -1) {
            return match rest == 0 {
                true => self.any_of(factors, Relation::Equal),
                false => self.all_of(factors.into_iter().map(|factor| factor - 1), Relation::Equal),
            };
        }
        if let Some(AtomKind::Broadcast(arguments)) = excess.as_shifted_atom().map(Atom::kind)
            && excess.offset() == -1
        {
            return self.all_of(arguments.iter().map(|argument| argument - 1), Relation::Equal);
        }
        // Two inequalities are simpler than the equation only if they get rid of its one compound atom.
        lone_compound(excess)?;
        let halves = self.all_of([excess.clone(), -excess], Relation::AtLeast)?;
        let is_simpler = halves.iter().flat_map(Constraint::sizes).all(|size| size.complexity() < excess.complexity());
        is_simpler.then_some(halves)
    }

    fn non_zero(&mut self, excess: &Dim) -> Option<All> {
        let bounds = self.ranges.bounds(excess);
        match (bounds.low, bounds.high) {
            (0, _) => self.of(excess - 1, Relation::AtLeast),
            (_, 0) => self.of(-1 - excess, Relation::AtLeast),
            _ => self.all_of(<[Dim; 2]>::from(common_factor(excess)?), Relation::NotEqual),
        }
    }

    fn non_negative(&mut self, excess: &Dim) -> Option<All> {
        if let Some((factor, cofactor)) = common_factor(excess)
            && self.ranges.is_non_negative(&factor)
        {
            return any([self.of(factor, Relation::Equal)?, self.of(cofactor, Relation::AtLeast)?]);
        }
        match self.natural_factors(excess) {
            Some((_, rest)) if rest.offset() >= 0 => return Some(truth(true)),
            Some((factors, rest)) if rest == -1 => {
                return self.all_of(factors.into_iter().map(|factor| factor - 1), Relation::AtLeast);
            }
            _ => {}
        }
        let (atom, times, rest) = lone_compound(excess)?;
        match (atom.kind(), atom.as_constant_quotient()) {
            (_, Some((dividend, divisor))) if times == 1 => self.of(dividend + rest * divisor, Relation::AtLeast),
            (_, Some((dividend, divisor))) if times == -1 => {
                self.of((rest + 1) * divisor - 1 - dividend, Relation::AtLeast)
            }
            (AtomKind::Quotient([dividend, divisor]), None) if times.unsigned_abs() == 1 => {
                let (dividend, least) = (dividend.as_constant()?, if times > 0 { -rest } else { rest + 1 });
                if dividend < 0 || least.as_constant()? < 1 || !self.ranges.is_non_negative(divisor) {
                    return None;
                }
                // The quotient reaches `least` just where the divisor is at most `dividend // least`.
                let slack = dividend / least - divisor;
                self.of(if times > 0 { slack } else { -1 - slack }, Relation::AtLeast)
            }
            (AtomKind::Extremum(which, arguments), _) => {
                let cases = arguments.iter().map(|argument| argument * times + &rest);
                match (*which == Extremum::Min) == (times > 0) {
                    true => self.all_of(cases, Relation::AtLeast),
                    false => self.any_of(cases, Relation::AtLeast),
                }
            }
            (AtomKind::Broadcast(arguments), _) if times == 1 && rest == -1 => {
                self.all_of(arguments.iter().map(|argument| argument - 1), Relation::AtLeast)
            }
            _ => None,
        }
    }

    /// Sees `excess` as a product of two or more sizes that are never negative, plus a constant.
    fn natural_factors(&self, excess: &Dim) -> Option<(Vec<Dim>, Dim)> {
        let (mut factors, rest) = match excess.terms() {
            [term] if term.coefficient == 1 && term.factors().len() > 1 => {
                (excess.atoms().cloned().map(Dim::from).collect(), Dim::constant(excess.offset()))
            }
            _ => excess.take_product()?,
        };
        factors.retain(|factor| *factor != 1);
        factors.iter().all(|factor| self.ranges.is_non_negative(factor)).then_some((factors, rest))
    }
}

/// An atom that divides every term, and its cofactor if that is no constant.
fn common_factor(excess: &Dim) -> Option<(Dim, Dim)> {
    let leading = excess.terms().first().filter(|term| excess.offset() == 0 && term.factors().len() > 1)?;
    let atom = leading.factors().iter().find(|atom| excess.terms().iter().all(|term| term.factors().contains(atom)))?;
    Some((atom.clone().into(), excess.split(atom).0))
}

/// Sees `excess` as `times * atom + rest`, for its largest atom that is no symbol.
fn lone_compound(excess: &Dim) -> Option<(&Atom, i64, Dim)> {
    let atom = excess.atoms().filter(|atom| atom.as_symbol().is_none()).max_by_key(|atom| atom.complexity())?;
    let (cofactor, rest) = excess.split(atom);
    // Clearing one of several quotients would only scale the others.
    let clears = atom.as_constant_quotient().is_none() || rest.atoms().all(|other| other.as_symbol().is_some());
    Some((atom, cofactor.as_constant().filter(|_| clears)?, rest))
}
