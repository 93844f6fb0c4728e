//! Checks operands under the names that their signature gives them. An absent operand passes every check.

use ir_core::{Constraint, Dim};
use shape_infer::{About, NodeContext, ShapeError};

use crate::Domain;
use crate::rules::operands::dims_of_rank_at_least;

/// Says which operand an error is about.
#[cold]
fn about(cx: &NodeContext<'_>, operand: usize, error: ShapeError) -> ShapeError {
    let signature = Domain::Microsoft.operator(cx.node().op()).map(|operator| &operator.signature);
    match signature.and_then(|signature| signature.operands.get(operand)) {
        Some(parameter) => error.about(format!("`{}`", parameter.name)),
        None => error,
    }
}

/// Stands for a size that [`expect`] leaves free.
pub(super) const ANY: &Dim = &Dim::unknown();

/// Requires an operand to have these sizes.
pub(super) fn expect<'d>(
    cx: &mut NodeContext<'_>,
    operand: usize,
    dims: impl IntoIterator<Item = &'d Dim>,
) -> Result<(), ShapeError> {
    if !cx.has_operand(operand) {
        return Ok(());
    }
    let dims: Vec<Dim> = dims.into_iter().cloned().collect();
    cx.require_shape(operand, dims).map_err(|error| about(cx, operand, error))
}

/// Requires an operand to have the shape of another.
pub(super) fn expect_like(cx: &mut NodeContext<'_>, operand: usize, other: usize) -> Result<(), ShapeError> {
    cx.shape(other)?.dims().map_or(Ok(()), |dims| expect(cx, operand, dims))
}

/// Requires a size that belongs to an operand to be one of several.
pub(super) fn expect_one_of(
    cx: &mut NodeContext<'_>,
    operand: usize,
    size: &Dim,
    choices: &[&Dim],
) -> Result<(), ShapeError> {
    if size.is_unknown() || choices.iter().any(|&choice| choice == size || choice.is_unknown()) {
        return Ok(());
    }
    let Some(fits) = choices.iter().map(|&choice| Constraint::equal(size, choice)).reduce(Constraint::or) else {
        return Ok(());
    };
    let misfit = || {
        let mut choices: Vec<_> = choices.iter().map(ToString::to_string).collect();
        choices.dedup();
        ShapeError::invalid(format!("a size is {size}, but must be {}", choices.join(" or ")))
    };
    cx.require_or(fits, misfit).map_err(|error| about(cx, operand, error))
}

/// Requires an operand to have this many elements, in any shape.
pub(super) fn expect_count(cx: &mut NodeContext<'_>, operand: usize, count: &Dim) -> Result<(), ShapeError> {
    let found = cx.shape(operand)?.element_count();
    let outcome = cx.require_equal(&found, count).map_err(|error| error.about("the number of elements"));
    outcome.map(drop).map_err(|error| about(cx, operand, error))
}

/// The error for an operand whose rank is none of those `allowed`.
pub(super) fn wrong_rank(cx: &NodeContext<'_>, operand: usize, allowed: &str) -> ShapeError {
    let found = cx.operand(operand).dims().map_or(0, <[Dim]>::len);
    about(cx, operand, ShapeError::invalid(format!("the rank is {found}, but must be {allowed}")))
}

/// Whether two operands that go together are given.
pub(super) fn has_pair(cx: &NodeContext<'_>, first: usize, second: usize) -> Result<bool, ShapeError> {
    match (cx.has_operand(first), cx.has_operand(second)) {
        (true, true) => Ok(true),
        (false, false) => Ok(false),
        _ => Err(ShapeError::invalid(format!("operands {first} and {second} must be given together"))),
    }
}

/// The leading sizes of an operand, and its last one.
pub(super) fn rows_and_width(cx: &NodeContext<'_>, operand: usize) -> Result<(Vec<Dim>, Dim), ShapeError> {
    let dims = dims_of_rank_at_least(cx, operand, 1)?;
    let last = dims.len() - 1;
    Ok((dims[..last].to_vec(), dims[last].clone()))
}

/// The shape of `rows` of this width.
pub(super) fn with_width(rows: &[Dim], width: &Dim) -> Vec<Dim> {
    rows.iter().chain([width]).cloned().collect()
}

/// The number of sequences that an operand of cumulative lengths describes.
pub(super) fn sequence_count(cx: &mut NodeContext<'_>, operand: usize) -> Result<Dim, ShapeError> {
    let [offsets] = cx.operand_dims(operand)?;
    Ok(offsets - 1)
}

/// An attribute that counts something, and so is at least 1.
pub(super) fn count_attr(cx: &NodeContext<'_>, name: &str) -> Result<Dim, ShapeError> {
    cx.positive_attr(name).map(Dim::from)
}

/// The same, unless it is 0, left out, or not an attribute of this operator.
pub(super) fn optional_count_attr(cx: &NodeContext<'_>, name: &str) -> Result<Option<Dim>, ShapeError> {
    if is_set(cx, name)? { count_attr(cx, name).map(Some) } else { Ok(None) }
}

/// Whether an integer attribute is given and is not 0.
pub(super) fn is_set(cx: &NodeContext<'_>, name: &str) -> Result<bool, ShapeError> {
    Ok(cx.attr::<Option<i64>>(name)?.is_some_and(|value| value != 0))
}

/// The number of steps that a node records so that they can be replayed.
pub(super) fn update_capacity(cx: &NodeContext<'_>) -> Result<Dim, ShapeError> {
    cx.attr::<i64>("state_update_capacity").map(Dim::from)
}
