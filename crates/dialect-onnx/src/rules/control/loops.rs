//! Loop.
//!
//! The body takes a counter, a condition and the carried values. It gives the condition, the carried values
//! and the scanned ones, which are stacked over the trips. A short loop is followed trip by trip; any other
//! is widened until its facts hold in every trip.

use std::sync::Arc;

use ir_core::{DType, Dim, Node, Tensor, TensorShape, Type, Value};
use shape_infer::{About, Contents, CostContext, Fact, LoopFacts, NodeContext, Runs, ShapeError};

use super::counter::{Counted, count_trips};
use super::sequence::length_of;
use super::{first_element, graph_attr, is_flat, require_same_dtype, set_facts};
use crate::rules::operands::scalar;

/// The operands, and the body's parameters, that come before the carried values.
pub(super) const CONTROLS: usize = 2;
/// The most trips that are followed one by one, and the most nodes that a body may have for it.
const SHORT_TRIPS: i64 = 32;
const SHORT_BODY: usize = 128;

struct Loop<'a> {
    /// The index of the body among the node's regions.
    region: usize,
    /// Whether the body has no regions of its own.
    is_flat: bool,
    /// The body's own inputs and outputs.
    inputs: Vec<Value<'a>>,
    outputs: Vec<Value<'a>>,
    /// The body's parameters in the first trip, with nothing said of the counter's and the condition's values.
    first: Vec<Fact>,
    /// The maximum trip count. It is unknown if the loop has none.
    most_trips: Dim,
    /// The condition before the first trip.
    starts: Dim,
}

/// How following a loop trip by trip ended.
enum Unrolled {
    /// The body's results in each trip.
    Finished(Vec<Vec<Fact>>),
    /// A trip that must run, with these parameters, cannot.
    Failed(Vec<Fact>),
    Abandoned,
}

pub(super) fn repeat(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (carried, results) = (cx.operand_count().saturating_sub(CONTROLS), cx.result_count());
    if results < carried {
        return Err(ShapeError::invalid(format!("{carried} values are carried, but there are only {results} results")));
    }
    let (region, body) = graph_attr(cx, "body", CONTROLS + carried, 1 + results)?;
    let inputs: Vec<_> = body.parameters().collect();
    let mut first = vec![control(inputs[0], DType::I64), control(inputs[1], DType::Bool)];
    first.extend((CONTROLS..inputs.len()).map(|at| as_declared(cx.fact(at).clone(), inputs[at])));
    let most_trips = if cx.has_operand(0) { scalar(cx, 0)?.max(0) } else { Dim::unknown() };
    let starts = if cx.has_operand(1) { scalar(cx, 1)? } else { Dim::ONE };
    let repeat =
        Loop { region, is_flat: is_flat(body), inputs, outputs: body.results().collect(), first, most_trips, starts };

    let is_short = body.nodes().count() <= SHORT_BODY && repeat.is_flat;
    match if is_short { repeat.unroll(cx)? } else { Unrolled::Abandoned } {
        Unrolled::Finished(trips) => {
            // Widening leaves the facts inside the body true of every trip, and not of the last alone.
            repeat.widen(cx, &trips.len().into())?;
            repeat.state_unrolled(cx, &trips)
        }
        Unrolled::Failed(parameters) => repeat.demand(cx, &parameters),
        Unrolled::Abandoned => repeat.state_widened(cx),
    }
}

/// The number of trips, if inference found it: the length of a scanned result, or the limit of a loop that reaches it.
pub(in crate::rules) fn loop_trips(cx: &CostContext<'_, '_>) -> Option<Dim> {
    let (body, carried) = (cx.node().nested(0)?, cx.node().operands().len().saturating_sub(CONTROLS));
    let starts = !cx.has_operand(1) || cx.scalar(1) == Some(Dim::ONE);
    let reaches_limit = starts && never_stops(body.results().next()?, body.parameters().nth(1)?);
    let limit = cx.scalar(0).filter(|_| reaches_limit).map(|limit| limit.max(0));
    limit.or_else(|| cx.result_dims(carried)?.first().cloned()).filter(|trips| !trips.has_fresh_symbol())
}

impl Loop<'_> {
    fn carried(&self) -> usize {
        self.first.len() - CONTROLS
    }

    fn must_start(&self, cx: &NodeContext<'_>) -> bool {
        self.starts == 1 && (!cx.has_operand(0) || cx.is_non_negative(&(&self.most_trips - 1)))
    }

    /// Infers a trip that must run: what it needs becomes a constraint, and what is wrong with it an error.
    fn demand(&self, cx: &mut NodeContext<'_>, parameters: &[Fact]) -> Result<(), ShapeError> {
        cx.infer_region(self.region, Runs::Always, parameters).map(drop)
    }

    fn unroll(&self, cx: &mut NodeContext<'_>) -> Result<Unrolled, ShapeError> {
        let most = if cx.has_operand(0) { self.most_trips.as_constant() } else { Some(i64::MAX) };
        let may_be_short = |&most: &i64| most <= SHORT_TRIPS || !never_stops(self.outputs[0], self.inputs[1]);
        let Some(most) = most.filter(|_| self.must_start(cx)).filter(may_be_short) else {
            return Ok(Unrolled::Abandoned);
        };
        let (mut parameters, mut trips) = (self.first_trip(), Vec::new());
        for trip in 0..SHORT_TRIPS {
            parameters[0].contents = Some(Contents::ints([trip]));
            let Some(results) = cx.infer_region(self.region, Runs::Maybe, &parameters)? else {
                return Ok(Unrolled::Failed(parameters));
            };
            self.check_dtypes(&results)?;
            let this_trip = parameters.clone();
            for (at, result) in (CONTROLS..parameters.len()).zip(&results[1..]) {
                parameters[at] = as_declared(result.clone(), self.inputs[at]);
            }
            let goes_on = first_element(&results[0]);
            trips.push(results);
            if trip + 1 == most || goes_on == 0 {
                // The last trip reaches furthest, so what it demands of the inputs is kept.
                self.demand(cx, &this_trip)?;
                return Ok(Unrolled::Finished(trips));
            } else if goes_on != 1 {
                break;
            }
        }
        Ok(Unrolled::Abandoned)
    }

    fn state_unrolled(&self, cx: &mut NodeContext<'_>, trips: &[Vec<Fact>]) -> Result<(), ShapeError> {
        let (Some(first), Some(last)) = (trips.first(), trips.last()) else { return Ok(()) };
        (0..self.carried()).try_for_each(|result| cx.set_fact(result, last[1 + result].clone()))?;
        for result in self.carried()..cx.result_count() {
            // A runtime takes the shape of the first trip, and asks only that the others fill it.
            let count = |trip: &[Fact]| trip[1 + result].ty.dims().map_or(Dim::unknown(), |dims| dims.iter().product());
            for trip in trips {
                let subject = || format!("the elements of result {result} in two trips");
                cx.require_equal(&count(first), &count(trip)).map_err(|error| error.about(subject()))?;
            }
            stack(cx, result, &first[1 + result].ty, &trips.len().into())?;
        }
        Ok(())
    }

    fn widen(&self, cx: &mut NodeContext<'_>, trips: &Dim) -> Result<LoopFacts, ShapeError> {
        let pairs: Vec<_> = (0..self.carried()).map(|at| (CONTROLS + at, 1 + at)).collect();
        cx.infer_loop(self.region, &self.first, &pairs, trips)
    }

    fn state_widened(&self, cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
        let counted = self.counted(cx)?;
        let trips = match &counted {
            Some(counted) => counted.trips.clone(),
            None => self.trips(cx)?,
        };
        let LoopFacts { carried, results, .. } = self.widen(cx, &trips)?;
        let Some(mut each_trip) = results else {
            if self.must_start(cx) {
                return self.demand(cx, &self.first);
            }
            return set_facts(cx, carried);
        };
        self.check_dtypes(&each_trip)?;
        self.sharpen_scanned(cx, &mut each_trip, &trips)?;
        for (at, mut last) in carried.into_iter().enumerate() {
            if let (None, Some(step)) = (&last.contents, items_added(self.outputs[1 + at], self.inputs[CONTROLS + at]))
            {
                let length = length_of(self.first[CONTROLS + at].contents.as_ref()) + &trips * step;
                last.contents = Some(Contents::Length(Arc::new(length)));
            }
            if let Some(value) = counted.as_ref().and_then(|counted| counted.final_value(at)) {
                last.contents = Some(Contents::ints([value]));
            }
            cx.set_fact(at, last)?;
        }
        (self.carried()..cx.result_count()).try_for_each(|result| stack(cx, result, &each_trip[1 + result].ty, &trips))
    }

    /// The body's parameters in the first trip.
    fn first_trip(&self) -> Vec<Fact> {
        let mut parameters = self.first.clone();
        parameters[0].contents = Some(Contents::ints([0]));
        parameters[1].contents = Some(Contents::ints([1]));
        parameters
    }

    /// The trips of a loop that stops when a counter reaches a bound.
    fn counted(&self, cx: &mut NodeContext<'_>) -> Result<Option<Counted>, ShapeError> {
        let is_limit_known = !cx.has_operand(0) || !self.most_trips.is_unknown();
        let condition = self.outputs[0];
        if !self.is_flat || !is_limit_known || self.starts.is_unknown() || never_stops(condition, self.inputs[1]) {
            return Ok(None);
        }
        let most = if cx.has_operand(0) { self.most_trips.clone() } else { i64::MAX.into() };
        let invariants = |cx: &mut NodeContext<'_>| Ok(self.widen(cx, &Dim::unknown())?.carried);
        count_trips(cx, self.region, &self.first_trip(), [&self.starts, &most], invariants)
    }

    /// A scanned result has the shape of its first trip, in which the counter is known.
    fn sharpen_scanned(&self, cx: &mut NodeContext<'_>, each_trip: &mut [Fact], trips: &Dim) -> Result<(), ShapeError> {
        let start = 1 + self.carried();
        if !self.is_flat || each_trip[start..].iter().all(|scanned| scanned.ty.is_exact()) {
            return Ok(());
        }
        let first = cx.probe_region(self.region, &self.first_trip(), &self.outputs[start..])?;
        for (scanned, first) in each_trip[start..].iter_mut().zip(first.unwrap_or_default()) {
            if !scanned.ty.is_exact() && first.ty.dims().is_some() {
                *scanned = first;
            }
        }
        self.widen(cx, trips).map(drop)
    }

    /// The number of trips. If that depends on data, the length of the first scanned result names it.
    fn trips(&self, cx: &mut NodeContext<'_>) -> Result<Dim, ShapeError> {
        if self.starts == 0 || self.most_trips == 0 {
            return Ok(Dim::ZERO);
        }
        let all = &self.starts * &self.most_trips;
        if !all.is_unknown() && never_stops(self.outputs[0], self.inputs[1]) {
            return Ok(all);
        }
        let trips = cx.fresh_size(self.carried(), 0);
        cx.require_at_most(&trips, &self.most_trips)?;
        cx.require_at_least(&trips, i64::from(self.must_start(cx)))?;
        Ok(trips)
    }

    /// The condition and each carried value keep their element types from trip to trip.
    fn check_dtypes(&self, results: &[Fact]) -> Result<(), ShapeError> {
        self.first.iter().skip(1).zip(results).enumerate().try_for_each(|(output, (before, after))| {
            require_same_dtype(&before.ty, &after.ty)
                .map_err(|error| error.about(format!("output {output} of the body")))
        })
    }
}

/// The counter or the condition: a scalar, unless the body declares it with one axis.
fn control(parameter: Value<'_>, dtype: DType) -> Fact {
    let rank = parameter.declared_type().and_then(Type::dims).map_or(0, <[Dim]>::len);
    Type::tensor(dtype, vec![1; rank.min(1)]).into()
}

/// A body may take as an optional what the loop is given plainly.
fn as_declared(fact: Fact, parameter: Value<'_>) -> Fact {
    match (parameter.declared_type(), &fact.ty) {
        (Some(Type::Optional(_)), Type::Tensor(_) | Type::Sequence(_)) => Type::optional(fact.ty).into(),
        _ => fact,
    }
}

/// States a scanned result.
fn stack(cx: &mut NodeContext<'_>, result: usize, each_trip: &Type, trips: &Dim) -> Result<(), ShapeError> {
    let shape = match each_trip.dims() {
        Some([]) => TensorShape::from([trips]),
        // After no trips, a runtime has to make up the other sizes and even the rank.
        Some(dims) if cx.assume_positive(trips).is_ok() => std::iter::once(trips).chain(dims).collect(),
        _ => TensorShape::unknown(),
    };
    cx.set_result(result, each_trip.dtype(), shape)
}

/// The nodes that lead to `value` through their first operands, nearest first.
fn ancestry(value: Value<'_>) -> impl Iterator<Item = Node<'_>> {
    // A malformed graph may have a cycle.
    const LONGEST: usize = 64;
    let nodes = std::iter::successors(value.producer(), |node| node.operand(0)?.producer());
    nodes.take_while(|node| crate::Domain::of_dialect(node.op().dialect()).is_some()).take(LONGEST)
}

/// Whether the condition that a body gives is true in every trip: it is the one that it took, or a constant.
fn never_stops(given: Value<'_>, taken: Value<'_>) -> bool {
    let copies = ancestry(given).take_while(|node| matches!(node.op().name(), "Identity" | "Cast"));
    let source = copies.last().and_then(|node| node.operand(0)).unwrap_or(given);
    let is_true = |tensor: Tensor| tensor.ints().is_ok_and(|elements| elements.eq([1]));
    source.id() == taken.id() || source.as_constant().is_some_and(is_true)
}

/// How many more items the sequence that a body gives has than the one that it took, if that is plain to see.
fn items_added(given: Value<'_>, taken: Value<'_>) -> Option<i64> {
    let mut added = 0;
    for node in ancestry(given) {
        match node.op().name() {
            "SequenceInsert" => added += 1,
            "SequenceErase" => added -= 1,
            "Identity" => {}
            _ => return None,
        }
        if node.operand(0)?.id() == taken.id() {
            return Some(added).filter(|&added| added != 0);
        }
    }
    None
}
