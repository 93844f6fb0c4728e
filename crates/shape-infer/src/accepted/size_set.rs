//! The sizes of one symbol as a person would say them: a range, a period and a few exceptions.

use std::collections::BTreeSet;
use std::fmt;

use super::progressions::{Progression, Progressions};

/// The most sizes that are named one by one.
const MOST_LISTED: i64 = 32;

/// The sizes from `min` to `max` whose remainder by `modulus` is among `residues`, less `except`, and `also`.
///
/// It prints in words, as "a multiple of 16, from 16". It says nothing of the size 0.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SizeSet {
    /// Where the regular sizes start.
    pub min: i64,
    /// Where they end, if they do.
    pub max: Option<i64>,
    /// Their period.
    pub modulus: i64,
    /// Their remainders, in order. There are none if no size is accepted.
    pub residues: Vec<i64>,
    /// The regular sizes that are not accepted.
    pub except: Vec<i64>,
    /// The accepted sizes that are not regular.
    pub also: Vec<i64>,
}

impl SizeSet {
    fn regular(min: i64, max: Option<i64>, (modulus, residues): (i64, Vec<i64>)) -> Self {
        Self { min, max, modulus, residues, except: Vec::new(), also: Vec::new() }
    }

    /// The plainest description of `sizes`. If each needs too many exceptions, the error has a set that holds them all.
    pub(super) fn describing(sizes: &Progressions) -> Result<Self, Self> {
        let Some(least) = sizes.min() else { return Ok(Self::regular(1, None, (1, Vec::new()))) };
        let most = sizes.max();
        let length = |run: &Progression| run.last.map_or(i64::MAX, |last| last - run.first);
        let longest = sizes.each.iter().map(length).max().unwrap_or(0);
        let residues = |shortest: i64| {
            let long = sizes.each.iter().filter(|run| length(run) >= shortest);
            shortest_period(sizes.step, long.map(|run| run.first % sizes.step).collect())
        };
        let ends = sizes.each.iter().map(|run| run.last.unwrap_or(run.first));
        let horizon = ends.max().unwrap_or(least) + sizes.step;
        let mins = || std::iter::successors(Some(least), |&size| sizes.after(size)).take(MOST_LISTED as usize);
        let maxes = || std::iter::successors(most, |&size| sizes.before(size)).take(MOST_LISTED as usize);
        let cost = |set: &Self| set.differences(sizes, horizon);
        let fitted = |period: (i64, Vec<i64>)| {
            let whole = Self::regular(least, most, period);
            if cost(&whole) == 0 {
                return whole;
            }
            let starts =
                mins().filter(|&min| min <= horizon && whole.is_regular(min)).map(|min| Self { min, ..whole.clone() });
            let start = starts.min_by_key(cost).unwrap_or(whole);
            let ends = maxes().filter(|&max| start.is_regular(max)).map(|max| Self { max: Some(max), ..start.clone() });
            ends.min_by_key(cost).unwrap_or(start.clone())
        };
        let periods = most.into_iter().flat_map(|_| [(1, vec![0]), residues(0)]).chain([residues(longest / 2)]);
        match periods.map(fitted).min_by_key(cost).filter(|set| cost(set) <= MOST_LISTED) {
            Some(set) => Ok(set.with_exceptions(sizes, horizon)),
            None => Err(Self::regular(least, most, residues(0))),
        }
    }

    /// How many regular sizes there are up to `end`, from 1.
    fn count_to(&self, end: i64) -> i64 {
        let from_zero = |end: i64| {
            let in_last_period = self.residues.partition_point(|&residue| residue <= end % self.modulus);
            end / self.modulus * self.residues.len() as i64 + in_last_period as i64
        };
        (from_zero(end.min(self.max.unwrap_or(end))) - from_zero(self.min - 1)).max(0)
    }

    /// The part of `sizes` that has these residues.
    fn in_phase(&self, sizes: &Progressions) -> Progressions {
        let is_in_phase = |first: i64| self.residues.binary_search(&(first % self.modulus)).is_ok();
        Progressions { each: sizes.each.iter().copied().filter(|run| is_in_phase(run.first)).collect(), ..*sizes }
    }

    /// How many sizes up to the `horizon` are regular and not accepted, or accepted and not regular.
    fn differences(&self, sizes: &Progressions, horizon: i64) -> i64 {
        let shared = self.in_phase(sizes).count(self.min, self.max.unwrap_or(horizon));
        self.count_to(horizon) + sizes.count(1, horizon) - 2 * shared
    }

    fn with_exceptions(mut self, sizes: &Progressions, horizon: i64) -> Self {
        let shared = self.in_phase(sizes);
        let shared_to = |end: i64| {
            if end < self.min { 0 } else { shared.count(self.min, self.max.map_or(end, |max| max.min(end))) }
        };
        let except = steps_of(|end| self.count_to(end) - shared_to(end), horizon);
        (self.except, self.also) = (except, steps_of(|end| sizes.count(1, end) - shared_to(end), horizon));
        self
    }

    fn is_regular(&self, size: i64) -> bool {
        self.min <= size && self.max.is_none_or(|max| size <= max) && self.residues.contains(&(size % self.modulus))
    }

    /// Whether a size is in the set.
    pub fn contains(&self, size: i64) -> bool {
        (self.is_regular(size) && !self.except.contains(&size)) || self.also.contains(&size)
    }

    /// Whether it is every size from 1.
    pub fn is_all(&self) -> bool {
        *self == Self::regular(1, None, (1, vec![0]))
    }

    /// The one size in the set, if it has just one.
    pub fn only(&self) -> Option<i64> {
        Some(self.min).filter(|&min| self.max == Some(min) && self.also.is_empty())
    }

    /// Its sizes from `start` upwards.
    pub fn up_from(&self, start: i64) -> impl Iterator<Item = i64> {
        let next = move |from: i64| {
            let end = if self.residues.is_empty() { 0 } else { self.max.unwrap_or(i64::MAX) };
            let regular = (from.max(self.min)..=end).find(|&size| self.contains(size));
            self.also.iter().copied().find(|&size| size >= from).into_iter().chain(regular).min()
        };
        std::iter::successors(next(start), move |size| next(size.checked_add(1)?))
    }

    /// Its sizes from `start` downwards.
    pub fn down_from(&self, start: i64) -> impl Iterator<Item = i64> {
        let next = move |from: i64| {
            let end = if self.residues.is_empty() { 0 } else { self.max.map_or(from, |max| max.min(from)) };
            let regular = (self.min..=end).rev().find(|&size| self.contains(size));
            self.also.iter().copied().rfind(|&size| size <= from).max(regular)
        };
        std::iter::successors(next(start), move |size| next(size - 1))
    }

    /// The words for the period, or `None` if every size in the range is regular.
    pub(super) fn period_in_words(&self) -> Option<String> {
        match self.residues[..] {
            _ if self.modulus == 1 => None,
            [0] => Some(format!("a multiple of {}", self.modulus)),
            _ => {
                let periods = if self.residues.len() == 1 { 3 } else { 2 };
                let end = self.max.unwrap_or(i64::MAX).min(self.min + periods * self.modulus - 1);
                let start: Vec<i64> = (self.min..=end).filter(|&size| self.is_regular(size)).collect();
                Some(format!("{}, and so on every {}", listed(&start), self.modulus))
            }
        }
    }
}

/// The sizes up to `horizon` at which a count that never falls goes up.
fn steps_of(count_to: impl Fn(i64) -> i64, horizon: i64) -> Vec<i64> {
    let nth = |nth: i64| {
        let (mut low, mut high) = (1, horizon);
        while low < high {
            let middle = low + (high - low) / 2;
            (low, high) = if count_to(middle) >= nth { (low, middle) } else { (middle + 1, high) };
        }
        low
    };
    (1..=count_to(horizon)).map(nth).collect()
}

fn shortest_period(step: i64, residues: BTreeSet<i64>) -> (i64, Vec<i64>) {
    let repeats =
        |&period: &i64| step % period == 0 && residues.iter().all(|it| residues.contains(&((it + period) % step)));
    let modulus = (1..step).find(repeats).unwrap_or(step);
    (modulus, residues.into_iter().take_while(|&residue| residue < modulus).collect())
}

/// Sizes in order, with each run of three or more as `1..4`.
fn listed(sizes: &[i64]) -> String {
    let words = sizes.chunk_by(|a, b| a + 1 == *b).flat_map(|run| match run {
        [first, _, .., last] => vec![format!("{first}..{last}")],
        _ => run.iter().map(i64::to_string).collect(),
    });
    words.collect::<Vec<_>>().join(", ")
}

impl fmt::Display for SizeSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const FEW: usize = 16;
        let is_irregular = self.modulus > 1 || !self.also.is_empty() || !self.except.is_empty();
        let few: Vec<i64> = self.up_from(1).take(FEW + 1).collect();
        if few.is_empty() {
            return f.write_str("no size");
        } else if few.len() <= 2 || (few.len() <= FEW && is_irregular) {
            return write!(f, "only {}", listed(&few));
        }
        match (self.period_in_words(), self.min, self.max) {
            (None, 1, None) => f.write_str("any size"),
            (None, 1, Some(max)) => write!(f, "up to {max}"),
            (None, min, None) => write!(f, "from {min}"),
            (None, min, Some(max)) => write!(f, "from {min} to {max}"),
            (Some(period), min, max) => {
                let from = if self.residues == [0] { format!(", from {min}") } else { String::new() };
                write!(f, "{period}{from}{}", max.map(|max| format!(", up to {max}")).unwrap_or_default())
            }
        }?;
        let lists = [("except", &self.except), ("and also", &self.also)];
        lists
            .iter()
            .filter(|(_, sizes)| !sizes.is_empty())
            .try_for_each(|(how, sizes)| write!(f, ", {how} {}", listed(sizes)))
    }
}
