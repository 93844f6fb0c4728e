//! The sizes of one symbol that meet some constraints, as arithmetic progressions with a common step.
//!
//! A constraint that divides only by constants repeats with a period. Writing the symbol as `period * k + residue`
//! makes its divisions exact, and what is left is decided on ranges of `k`, halved until each has one answer.

use ir_core::{Constraint, Dim, Expression, Interval, Ranges, Symbol};

/// A constraint with a longer period is listed as it is.
const LONGEST_PERIOD: i64 = 1 << 14;
/// So is one that is still undecided at this size.
const FARTHEST: i64 = 1 << 40;
/// The most times that ranges are cut for one constraint.
const MOST_CUTS: usize = 1 << 11;

/// Every size from `first` to `last`, by the step of its set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Progression {
    pub first: i64,
    /// `None` if it goes on for ever.
    pub last: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Progressions {
    pub step: i64,
    /// No two share a size.
    pub each: Vec<Progression>,
}

impl Progressions {
    /// Every size from 1.
    pub(super) fn all() -> Self {
        Self { step: 1, each: vec![Progression { first: 1, last: None }] }
    }

    pub(super) fn min(&self) -> Option<i64> {
        self.each.iter().map(|run| run.first).min()
    }

    /// The greatest size, unless there is none or no end.
    pub(super) fn max(&self) -> Option<i64> {
        self.each.iter().map(|run| run.last).collect::<Option<Vec<i64>>>()?.into_iter().max()
    }

    pub(super) fn only(&self) -> Option<i64> {
        self.min().filter(|&least| self.max() == Some(least))
    }

    pub(super) fn contains(&self, size: i64) -> bool {
        self.count(size, size) == 1
    }

    /// How many sizes lie from `low` to `high`.
    pub(super) fn count(&self, low: i64, high: i64) -> i64 {
        let up_to = |run: &Progression, end: i64| {
            ((end.min(run.last.unwrap_or(end)) - run.first).div_euclid(self.step) + 1).max(0)
        };
        self.each.iter().map(|run| up_to(run, high) - up_to(run, low - 1)).sum()
    }

    /// The least size above `size`.
    pub(super) fn after(&self, size: i64) -> Option<i64> {
        let next = |run: &Progression| {
            let steps = ((size - run.first).div_euclid(self.step) + 1).max(0);
            run.first
                .checked_add(steps.checked_mul(self.step)?)
                .filter(|&next| run.last.is_none_or(|last| next <= last))
        };
        self.each.iter().filter_map(next).min()
    }

    /// The greatest size below `size`.
    pub(super) fn before(&self, size: i64) -> Option<i64> {
        let previous = |run: &Progression| {
            let end = run.last.map_or(size - 1, |last| last.min(size - 1));
            (end >= run.first).then(|| end - (end - run.first) % self.step)
        };
        self.each.iter().filter_map(previous).max()
    }

    /// The same sizes, by a step with which the divisions of `symbol` in `constraint` repeat.
    pub(super) fn in_step_with(&self, constraint: &Constraint, symbol: &Symbol) -> Option<Self> {
        let step = constraint.sizes().try_fold(self.step, |step, size| common_period(step, period(size, symbol)?))?;
        let split = |run: Progression| {
            let firsts = (0..step / self.step).map(move |nth| run.first + nth * self.step);
            let firsts = firsts.take_while(move |&first| run.last.is_none_or(|last| first <= last));
            firsts.map(move |first| Progression { first, last: run.last.map(|last| last - (last - first) % step) })
        };
        Some(Self { step, each: self.each.iter().copied().flat_map(split).collect() })
    }

    /// `constraint` for the sizes of one progression. In it `symbol` counts steps, and the range is that count's.
    pub(super) fn along(&self, run: Progression, constraint: &Constraint, symbol: &Symbol) -> (Constraint, Interval) {
        let size = Dim::from(symbol.clone()) * self.step + run.first % self.step;
        let steps = Interval::new(Some(run.first / self.step), run.last.map(|last| last / self.step));
        (constraint.substitute(|other| (other == symbol).then(|| size.clone())), steps)
    }

    /// The sizes that also meet a constraint on `symbol` alone, if they can be found.
    pub(super) fn meeting(&self, constraint: &Constraint, symbol: &Symbol) -> Option<Self> {
        let (finer, mut budget) = (self.in_step_with(constraint, symbol)?, MOST_CUTS);
        let (step, mut each) = (finer.step, Vec::new());
        for &run in &finer.each {
            let (constraint, steps) = finer.along(run, constraint, symbol);
            let size = |count: i64| count * step + run.first % step;
            let held = ranges_that_hold(&constraint, symbol, steps, &mut budget)?;
            if held.iter().any(|(low, high)| high.unwrap_or(*low) > FARTHEST) {
                return None;
            }
            each.extend(held.into_iter().map(|(low, high)| Progression { first: size(low), last: high.map(size) }));
        }
        Some(Self { step, each })
    }
}

/// Whether a constraint holds throughout the ranges, or nowhere in them.
pub(super) fn verdict(constraint: &Constraint, ranges: &Ranges) -> Option<bool> {
    constraint.decide(ranges).or_else(|| {
        let left = constraint.map_sizes(|size| cancelled(size, ranges)).simplify(ranges);
        left.map_or(Some(false), |left| left.is_empty().then_some(true))
    })
}

/// `size` without what both sides of a division have as a factor: `4*n*k // (8*k)` is `n // 2`.
fn cancelled(size: &Dim, ranges: &Ranges) -> Dim {
    let is_positive = |size: &Dim| ranges.is_non_negative(&(size - 1));
    let is_below = |low: &Dim, high: &Dim| ranges.is_non_negative(low) && ranges.is_non_negative(&(high - low - 1));
    match size.expression() {
        Expression::Sum(terms) => terms.iter().map(|term| cancelled(term, ranges)).sum(),
        Expression::Product(factors) => factors.iter().map(|factor| cancelled(factor, ranges)).product(),
        Expression::Quotient(dividend, divisor) if is_below(&dividend, &divisor) => Dim::ZERO,
        Expression::Remainder(dividend, divisor) if is_below(&dividend, &divisor) => dividend,
        Expression::Quotient(dividend, divisor) if is_positive(&divisor) => {
            cancelled(&dividend, ranges).div_cancelling(&divisor)
        }
        Expression::Remainder(dividend, divisor) if is_positive(&divisor) => {
            let dividend = cancelled(&dividend, ranges);
            &dividend - dividend.div_cancelling(&divisor) * divisor
        }
        _ => size.clone(),
    }
}

/// The parts of `whole` in which a constraint on one symbol holds, in order, with no two that touch.
fn ranges_that_hold(
    constraint: &Constraint,
    symbol: &Symbol,
    whole: Interval,
    budget: &mut usize,
) -> Option<Vec<(i64, Option<i64>)>> {
    let (base, mut ranges) = (Dim::from(symbol.clone()), Ranges::default());
    let (mut pending, mut held) = (vec![(whole.min()?, whole.max())], Vec::<(i64, Option<i64>)>::new());
    while let Some((low, high)) = pending.pop() {
        ranges.replace(&base, Some(Interval::new(Some(low), high)));
        let holds = match high == Some(low) {
            // One that divides by zero says nothing.
            true => Some(constraint.evaluate(|_| Some(low)) != Some(false)),
            false => verdict(constraint, &ranges),
        };
        match (holds, held.last_mut()) {
            (Some(true), Some((_, end))) if *end == Some(low - 1) => *end = high,
            (Some(true), _) => held.push((low, high)),
            (Some(false), _) => {}
            (None, _) => {
                *budget = budget.checked_sub(1).filter(|_| low <= FARTHEST)?;
                let halfway = || high.map_or(2 * low + 16, |high| low + (high - low) / 2);
                let is_inside = |&edge: &i64| low <= edge && edge < high.unwrap_or(FARTHEST);
                let middle = edges(constraint, &base).find(is_inside).unwrap_or_else(halfway);
                pending.extend([(middle + 1, high), (low, Some(middle))]);
            }
        }
    }
    Some(held)
}

/// The sizes after which a linear comparison may change its answer. Cutting there saves the search.
fn edges(constraint: &Constraint, symbol: &Dim) -> impl Iterator<Item = i64> {
    let root = move |size: &Dim| {
        let offset = size.evaluate(|_| Some(0))?;
        let slope = size.evaluate(|_| Some(1))?.checked_sub(offset)?;
        (*size == symbol * slope + offset).then(|| offset.checked_neg()?.checked_div(slope))?
    };
    constraint.sizes().filter_map(root).flat_map(|root| [root.saturating_sub(1), root])
}

/// A step of `symbol` that makes each division by a constant in `size` come out even.
fn period(size: &Dim, symbol: &Symbol) -> Option<i64> {
    use Expression::*;
    let of_all = |sizes: &[Dim]| sizes.iter().try_fold(1, |step, size| common_period(step, period(size, symbol)?));
    if !size.mentions(|other| other == symbol) {
        return Some(1);
    }
    match size.expression() {
        Sum(sizes) | Product(sizes) | Min(sizes) | Max(sizes) | Broadcast(sizes) => of_all(&sizes),
        Quotient(dividend, divisor) | Remainder(dividend, divisor) => match divisor.as_constant() {
            Some(number) => common_period(1, period(&dividend, symbol)?.checked_mul(number.checked_abs()?)?),
            None => of_all(&[dividend, divisor]),
        },
        _ => Some(1),
    }
}

/// The least common multiple, unless it is too long.
fn common_period(left: i64, right: i64) -> Option<i64> {
    let multiples =
        (1..).map_while(|times: i64| times.checked_mul(left.max(right)).filter(|&it| 0 < it && it <= LONGEST_PERIOD));
    multiples.into_iter().find(|multiple| multiple.checked_rem(left.min(right)) == Some(0))
}
