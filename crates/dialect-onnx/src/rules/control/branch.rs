//! If.

use ir_core::{Constraint, Dim};
use shape_infer::{About, Fact, NodeContext, Runs, ShapeError};

use super::{graph_attr, is_flat, require_same_dtype, set_facts};
use crate::rules::operands::scalar;

pub(super) fn branch(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (then, then_branch) = graph_attr(cx, "then_branch", 0, cx.result_count())?;
    let (otherwise, else_branch) = graph_attr(cx, "else_branch", 0, cx.result_count())?;
    let condition = scalar(cx, 0)?;
    if let Some(is_false) = cx.provably_equal(&condition, &Dim::ZERO) {
        let (taken, skipped) = if is_false { (otherwise, then) } else { (then, otherwise) };
        cx.rule_out_region(skipped)?;
        return take(cx, taken);
    }
    // With one branch unable to run, every successful run takes the other.
    let Some(if_true) = cx.infer_region(then, Runs::Maybe, &[])? else {
        cx.require(Constraint::equal(condition, 0))?;
        return take(cx, otherwise);
    };
    let Some(if_false) = cx.infer_region(otherwise, Runs::Maybe, &[])? else {
        cx.require(Constraint::not_equal(condition, 0))?;
        return if is_flat(then_branch) { take(cx, then) } else { set_facts(cx, if_true) };
    };
    // A later node may need a rank that only one branch gives, as after an If that squeezes an axis.
    match [&if_true, &if_false].map(|results| has_wanted_ranks(cx, results)) {
        [true, false] if is_flat(then_branch) => {
            return insist(cx, Constraint::not_equal(condition, 0), then, otherwise);
        }
        [false, true] if is_flat(else_branch) => return insist(cx, Constraint::equal(condition, 0), otherwise, then),
        _ => {}
    }
    for (result, (if_true, if_false)) in if_true.iter().zip(&if_false).enumerate() {
        require_same_dtype(&if_true.ty, &if_false.ty).about(format!("result {result} of the two branches"))?;
        cx.set_fact(result, select(cx, &condition, if_true, if_false))?;
    }
    Ok(())
}

/// Whether a branch's results have the ranks that the node's results are known to have.
fn has_wanted_ranks(cx: &NodeContext<'_>, results: &[Fact]) -> bool {
    let mut pairs = results.iter().enumerate().filter_map(|(at, given)| given.ty.dims().zip(cx.result(at).dims()));
    pairs.all(|(given, wanted)| given.len() == wanted.len())
}

/// Requires the condition under which one branch is taken and the other skipped.
fn insist(cx: &mut NodeContext<'_>, condition: Constraint, taken: usize, skipped: usize) -> Result<(), ShapeError> {
    cx.require(condition)?;
    cx.rule_out_region(skipped)?;
    take(cx, taken)
}

fn take(cx: &mut NodeContext<'_>, region: usize) -> Result<(), ShapeError> {
    let results = cx.infer_region(region, Runs::Always, &[])?;
    set_facts(cx, results.unwrap_or_default())
}

/// Joins the two branches' facts. A size on which they differ stays exact if the condition is a formula of sizes.
fn select(cx: &NodeContext<'_>, condition: &Dim, if_true: &Fact, if_false: &Fact) -> Fact {
    let mut joined = cx.join(if_true, if_false);
    if let (Some(common), Some(if_true), Some(if_false)) = (joined.ty.dims(), if_true.ty.dims(), if_false.ty.dims()) {
        let size = |(common, (if_true, if_false)): (&Dim, (&Dim, &Dim))| match common.is_unknown() {
            true => if_false + condition * (if_true - if_false),
            false => common.clone(),
        };
        joined.ty = joined.ty.with_dims(common.iter().zip(if_true.iter().zip(if_false)).map(size));
    }
    joined
}
