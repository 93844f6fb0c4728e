//! Losses, gradients and optimisers.

use ir_core::TensorShape;
use shape_infer::common::broadcast_operands;
use shape_infer::{About, NodeContext, ShapeError};

use crate::rules::attributes::list_attr;
use crate::rules::operands::dims_of_rank_at_least;

/// NegativeLogLikelihoodLoss and SoftmaxCrossEntropyLoss.
pub(super) fn classification_loss(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let is_reduced = cx.choice_attr("reduction", &[("none", false), ("sum", true), ("mean", true)])?;
    if is_reduced { cx.set_shape(0, TensorShape::scalar()) } else { cx.same_shape(1, 0) }?;
    if cx.result_count() > 1 {
        cx.same_shape(0, 1)?;
    }
    let scores = dims_of_rank_at_least(cx, 0, 2)?;
    let labels = cx.operand_of_rank(1, scores.len() - 1).about("the labels")?;
    // Execution gathers a score and a weight for each label, so there may be more of either than are used.
    for (labelled, scored) in labels.iter().zip(scores[..1].iter().chain(&scores[2..])) {
        cx.require_at_most(labelled, scored).about("the labels and the scores")?;
    }
    cx.operand_of_rank(2, 1).about("the weights of the classes").map(drop)
}

pub(super) fn gradient(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (variables, others) = (list_attr(cx, "xs")?.len(), list_attr(cx, "zs")?.len());
    require_counts(cx, variables + others, variables)?;
    (0..cx.result_count()).try_for_each(|variable| cx.same_type(variable, variable))
}

/// Trailing results may be left out.
fn require_counts(cx: &NodeContext<'_>, operands: usize, results: usize) -> Result<(), ShapeError> {
    if cx.operand_count() == operands && cx.result_count() <= results {
        return Ok(());
    }
    Err(ShapeError::invalid(format!(
        "expected {operands} operands and {results} results, found {} and {}",
        cx.operand_count(),
        cx.result_count()
    )))
}

/// Adagrad and Momentum.
pub(super) fn optimize_with_one_state(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    optimize(cx, 1)
}

pub(super) fn adam(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    optimize(cx, 2)
}

/// After the rate and the step come all the tensors, all their gradients, then each kind of state for all of them.
/// The results are the new tensors, then the new states.
fn optimize(cx: &mut NodeContext<'_>, states: usize) -> Result<(), ShapeError> {
    let tensors = cx.operand_count().saturating_sub(2).div_ceil(2 + states);
    require_counts(cx, 2 + tensors * (2 + states), tensors * (1 + states))?;
    for tensor in 0..tensors {
        let operand = |kind: usize| 2 + kind * tensors + tensor;
        let dtype = cx.common_dtype((0..2 + states).map(operand))?;
        let shape = broadcast_operands(cx, (0..2 + states).map(operand))?;
        cx.set_result(tensor, dtype, shape)?;
        for state in 1..=states {
            let shape = broadcast_operands(cx, [0, 1, 1 + state].map(operand))?;
            cx.set_result(state * tensors + tensor, dtype, shape)?;
        }
    }
    Ok(())
}
