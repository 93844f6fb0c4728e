//! Counts the trips of a Loop that stops when a counter reaches a bound, as `while i < n` does.
//!
//! The first trip suggests how far each carried integer steps. The body is then inferred for a trip whose number is
//! a symbol. That proves each step by induction, and gives both sides of each comparison as a formula of the trip.

use ir_core::{DType, Dim, Value};
use shape_infer::common::elements;
use shape_infer::{Contents, Fact, NodeContext, ShapeError};

use super::loops::CONTROLS;
use crate::Domain;
use crate::rules::numbers::arithmetic::is_positive;
use crate::rules::numbers::precision::assume_within;

/// The most nodes that may stand between the comparisons and the condition. A malformed graph may have a cycle.
const MOST_NODES: usize = 32;
/// A loop with a 32-bit counter is counted only under the assumption of fewer than `2^NARROW_BITS` trips.
const NARROW_BITS: u32 = 30;
/// An axis that no result has. Its symbol stands for the number of a trip.
const TRIP_AXIS: usize = 1 << 30;

/// A carried integer that changes by the same amount in every trip.
#[derive(Clone)]
struct Counter {
    /// Its position among the carried values.
    carried: usize,
    start: Dim,
    step: i64,
}

impl Counter {
    fn after(&self, trips: &Dim) -> Dim {
        &self.start + trips * self.step
    }
}

/// A loop whose number of trips is a formula.
pub(super) struct Counted {
    pub(super) trips: Dim,
    counters: Vec<Counter>,
}

impl Counted {
    /// What a carried value is after the last trip, if it is a counter.
    pub(super) fn final_value(&self, carried: usize) -> Option<Dim> {
        self.counters.iter().find(|counter| counter.carried == carried).map(|counter| counter.after(&self.trips))
    }
}

/// `low < high`, or `low <= high` if it is not strict.
struct Comparison<'a> {
    low: Value<'a>,
    high: Value<'a>,
    is_strict: bool,
}

/// The comparisons that together make `condition` true, if it is nothing else.
///
/// `taken` is the body's own condition input, which is true in every trip.
fn comparisons<'a>(condition: Value<'a>, taken: Value<'a>) -> Option<Vec<Comparison<'a>>> {
    let (mut found, mut pending) = (Vec::new(), vec![(condition, true)]);
    for _ in 0..MOST_NODES {
        let Some((value, holds)) = pending.pop() else { return Some(found).filter(|found| !found.is_empty()) };
        if value.id() == taken.id() && holds {
            continue;
        }
        let node = value.producer().filter(|node| Domain::of_dialect(node.op().dialect()) == Some(Domain::Default))?;
        let first = node.operand(0)?;
        let (low, high, is_strict) = match (node.op().name(), holds) {
            ("Identity" | "Cast" | "Squeeze" | "Unsqueeze" | "Reshape" | "Not", _) => {
                pending.push((first, holds != (node.op().name() == "Not")));
                continue;
            }
            ("And", true) | ("Or", false) => {
                pending.extend([(first, holds), (node.operand(1)?, holds)]);
                continue;
            }
            (name @ ("Less" | "LessOrEqual"), _) => (first, node.operand(1)?, name == "Less"),
            (name @ ("Greater" | "GreaterOrEqual"), _) => (node.operand(1)?, first, name == "Greater"),
            _ => return None,
        };
        found.push(match holds {
            true => Comparison { low, high, is_strict },
            false => Comparison { low: high, high: low, is_strict: !is_strict },
        });
    }
    None
}

/// The value of an integer tensor of one element, which may be unknown.
fn only_element(fact: &Fact) -> Dim {
    match elements::ints(fact).as_deref() {
        Some([element]) => element.clone(),
        _ => Dim::unknown(),
    }
}

/// Counts the trips of the loop whose body is `region`, if it stops on counters alone.
///
/// `first` has the parameters of the first trip, `starts` is the condition before it, and `most` is the limit on trips.
/// `invariants` finds what holds of the carried values in every trip.
pub(super) fn count_trips(
    cx: &mut NodeContext<'_>,
    region: usize,
    first: &[Fact],
    [starts, most]: [&Dim; 2],
    invariants: impl FnOnce(&mut NodeContext<'_>) -> Result<Vec<Fact>, ShapeError>,
) -> Result<Option<Counted>, ShapeError> {
    let Some(body) = cx.node().nested(region) else { return Ok(None) };
    let controls = body.results().next().zip(body.parameters().nth(1));
    let Some(exits) = controls.and_then(|(given, taken)| comparisons(given, taken)) else { return Ok(None) };
    let carried = first.len() - CONTROLS;
    let sides = exits.iter().flat_map(|exit| [exit.low, exit.high]);
    let watched: Vec<_> = body.results().skip(1).take(carried).chain(sides).collect();

    let mut parameters = first[..CONTROLS].to_vec();
    parameters.extend(invariants(cx)?.iter().zip(&first[CONTROLS..]).map(|(later, first)| cx.join(first, later)));
    let Some(after_first) = cx.probe_region(region, first, &watched)? else { return Ok(None) };
    let guess = |(carried, (before, after)): (usize, (&Fact, &Fact))| {
        let start = only_element(before);
        let step = (only_element(after) - &start).as_constant().filter(|_| before.ty == after.ty)?;
        Some(Counter { carried, start, step })
    };
    let mut counters: Vec<_> = first[CONTROLS..].iter().zip(&after_first).enumerate().filter_map(guess).collect();

    let is_narrow = after_first.iter().any(|fact| fact.ty.dtype() == Some(DType::I32) && fact.contents.is_some());
    let symbol = cx.fresh_size(0, TRIP_AXIS);
    let trip = if is_narrow { symbol.min(1_i64 << NARROW_BITS) } else { symbol.clone() };
    let Some(facts) = prove_steps(cx, region, &parameters, &watched, &trip, &mut counters)? else { return Ok(None) };

    // Count as for a `while` loop, which also compares before the first trip. `would_start` is that comparison.
    let (mut trips, mut would_start) = (most.clone(), Dim::ONE);
    for (exit, sides) in exits.iter().zip(facts[carried..].chunks(2)) {
        // The loop goes on while this is positive.
        let margin = only_element(&sides[1]) - only_element(&sides[0]) + i64::from(!exit.is_strict);
        let in_trip = |number: i64| margin.substitute(|it| (Some(it) == symbol.as_symbol()).then(|| number.into()));
        let Some(pace @ 1..) = (in_trip(0) - in_trip(1)).as_constant() else { return Ok(None) };
        if margin != in_trip(0) - &trip * pace {
            return Ok(None);
        }
        trips = trips.min(in_trip(-1).div_ceil(pace));
        would_start = would_start.min(is_positive(cx, &in_trip(-1)));
    }
    let trips = if *starts == would_start { trips.max(0) } else { starts * trips.max(1).min(most) };
    let trips = cx.simplify(&trips);
    let is_followed = !trips.is_unknown() && (!is_narrow || assume_within(cx, &trips, NARROW_BITS));
    Ok(is_followed.then_some(Counted { trips, counters }))
}

/// Gives the facts of `watched` in the trip of this number, and drops each counter that does not keep its step.
fn prove_steps(
    cx: &mut NodeContext<'_>,
    region: usize,
    invariants: &[Fact],
    watched: &[Value<'_>],
    trip: &Dim,
    counters: &mut Vec<Counter>,
) -> Result<Option<Vec<Fact>>, ShapeError> {
    loop {
        let mut parameters = invariants.to_vec();
        parameters[0].contents = Some(Contents::ints([trip]));
        for counter in &*counters {
            parameters[CONTROLS + counter.carried].contents = Some(Contents::ints([counter.after(trip)]));
        }
        let Some(facts) = cx.probe_region(region, &parameters, watched)? else { return Ok(None) };
        let guessed = counters.len();
        counters.retain(|counter| only_element(&facts[counter.carried]) == counter.after(&(trip + 1)));
        if counters.len() == guessed {
            return Ok(Some(facts));
        }
    }
}
