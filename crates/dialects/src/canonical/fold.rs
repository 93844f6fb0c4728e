//! Constant folding. A constant is a tensor, so nothing folds that gives a value of a domain.

use ir_core::Tensor;
use ir_eval::{Evaluator, Padding, sizes};
use shape_infer::FoldContext;

pub(super) fn fold(cx: &FoldContext<'_>) -> Option<Tensor> {
    let (x, eval) = (cx.operand(0)?, cx.eval());
    let bound = |bound: i128| cx.scratch().tensor(x.dtype(), &[], &[bound]);
    let binary = |operation: fn(&Evaluator, &Tensor, &Tensor) -> Option<Tensor>| {
        operation(eval, x, cx.operand(1).filter(|y| y.shape() == x.shape())?)
    };
    match cx.node().op().name() {
        "forward" => Some(x.clone()),
        "relu" => eval.clamp(x, Some(&bound(0)?), None),
        "relu6" => eval.clamp(x, Some(&bound(0)?), Some(&bound(6)?)),
        "tanh" => eval.map_floats(x, libm::tanh),
        "eltwise_sqrt" => eval.map_floats(x, f64::sqrt),
        "eltwise_add" => binary(Evaluator::add),
        "eltwise_sub" => binary(Evaluator::sub),
        "eltwise_mul" => binary(Evaluator::mul),
        "eltwise_div" => binary(Evaluator::div),
        "eltwise_max" => binary(Evaluator::max),
        "fixed_reshape" => eval.reshape(x, &cx.attr::<Vec<usize>>("shape").filter(|sizes| !sizes.contains(&0))?),
        "tensor_concat" => eval.concat(&[x, cx.operand(1)?], cx.attr("axis")?),
        "tensor_softmax" => eval.softmax(x, cx.attr("axis")?),
        "tensor_transpose" => eval.transpose(x, &cx.attr::<Vec<usize>>("perm")?),
        "tensor_broadcast" => broadcast(cx, x),
        "tensor_reduce" if x.dtype().is_float() && cx.attr("function") == Some("mean") => {
            let mean = |lane: &[f64]| (!lane.is_empty()).then(|| ir_eval::mean(lane));
            eval.reduce(x, &cx.attr::<Vec<usize>>("axes")?, x.dtype(), &mean)
        }
        "tensor_constant_pad" => {
            let amounts = pairs(cx, "front", "back")?;
            eval.pad(x, &amounts, Padding::Constant(cx.operand(1)?))
        }
        _ => None,
    }
}

/// The items of two list attributes of one length, side by side.
fn pairs(cx: &FoldContext<'_>, first: &str, second: &str) -> Option<Vec<[usize; 2]>> {
    let (first, second): (Vec<usize>, Vec<usize>) = (cx.attr(first)?, cx.attr(second)?);
    (first.len() == second.len()).then(|| first.into_iter().zip(second).map(Into::into).collect())
}

fn broadcast(cx: &FoldContext<'_>, x: &Tensor) -> Option<Tensor> {
    let grow =
        |from: Vec<usize>, [axis, size]: [usize; 2]| sizes::with_size(&from, axis, size).filter(|_| from[axis] == 1);
    cx.eval().broadcast(x, &pairs(cx, "axes", "sizes")?.into_iter().try_fold(x.sizes()?, grow)?)
}
