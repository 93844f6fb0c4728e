//! Loop.
//!
//! The body takes a counter, a condition and the carried values. It gives the condition, the carried values
//! and the scanned ones, which are stacked over the trips.

use std::sync::Arc;

use ir_core::{DType, Dim, Node, Tensor, TensorData, TensorShape, Type, Value};
use shape_infer::{About, Contents, Fact, NodeContext, Runs, ShapeError};

use super::sequence::length_of;
use super::{graph_attr, only_element, require_same_dtype};

/// The operands, and the body's parameters, that come before the carried values.
const CONTROLS: usize = 2;

pub(super) fn repeat(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let carried = cx.operand_count().saturating_sub(CONTROLS);
    if cx.result_count() < carried {
        return Err(ShapeError::invalid(format!(
            "{carried} values are carried, but there are only {} results",
            cx.result_count()
        )));
    }
    let (index, body) = graph_attr(cx, "body", CONTROLS + carried, 1 + cx.result_count())?;
    let (parameters, yielded): (Vec<_>, Vec<_>) = (body.parameters().collect(), body.results().collect());

    let most_trips = if cx.has_operand(0) { only_element(cx, 0)?.max(0) } else { Dim::unknown() };
    let starts = if cx.has_operand(1) { only_element(cx, 1)? } else { Dim::ONE };
    let must_start = starts == 1 && (!cx.has_operand(0) || cx.is_non_negative(&(&most_trips - 1)));
    let mut trips = match never_stops(yielded[0], parameters[1]) {
        _ if starts == 0 || most_trips == 0 => Dim::ZERO,
        true => &starts * &most_trips,
        false => Dim::unknown(),
    };
    if trips.is_unknown() {
        // The length of the first scanned result names the number of trips, if there is one.
        trips = cx.fresh_size(carried, 0);
        cx.require_at_most(&trips, &most_trips)?;
        cx.require_at_least(&trips, i64::from(must_start))?;
    }

    let mut first = vec![control(parameters[0], DType::I64), control(parameters[1], DType::Bool)];
    first.extend((CONTROLS..parameters.len()).map(|at| as_declared(cx.fact(at).clone(), parameters[at])));
    let pairs: Vec<_> = (0..carried).map(|at| (CONTROLS + at, 1 + at)).collect();
    let facts = cx.infer_loop(index, &first, &pairs, &trips)?;
    let Some(each_trip) = facts.results else {
        if must_start {
            // This reports what is wrong with the body as an error.
            return cx.infer_region(index, Runs::Always, &first).map(drop);
        }
        return facts.carried.into_iter().enumerate().try_for_each(|(result, fact)| cx.set_fact(result, fact));
    };

    require_same_dtype(&each_trip[0].ty, &first[1].ty).about("the body's condition")?;
    for (result, (mut last, (parameter, from))) in facts.carried.into_iter().zip(pairs).enumerate() {
        require_same_dtype(&first[parameter].ty, &each_trip[from].ty).about(format!("carried value {result}"))?;
        if let (None, Some(step)) = (&last.contents, items_added(yielded[from], parameters[parameter])) {
            last.contents = Some(Contents::Length(Arc::new(length_of(&first[parameter]) + &trips * step)));
        }
        cx.set_fact(result, last)?;
    }
    (carried..cx.result_count()).try_for_each(|result| stack(cx, result, &each_trip[1 + result].ty, &trips))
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
        Some(dims) if cx.equal(trips, &Dim::ZERO) != Some(true) => {
            cx.assume_positive(trips)?;
            std::iter::once(trips).chain(dims).collect()
        }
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
    let constant = ancestry(source).next().filter(|node| node.op().name() == "Constant");
    let data = constant.and_then(|node| node.attr("value")?.get()).map(Tensor::data);
    source.id() == taken.id() || matches!(data, Some(TensorData::Ints(elements)) if *elements == [1])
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
