//! Constant folding of the standard operators.
//!
//! A fold gives what onnxruntime gives, up to the rounding of floats. It declines where a run would fail, and where the
//! result is undefined or differs between platforms. Quantising and dequantising have no fold on purpose: runtimes
//! look for those nodes, and their results are larger than the weights. Functions such as `exp` come from the `libm`
//! crate, so that a fold gives the same bits on every machine.

mod activation;
mod arithmetic;
mod create;
mod cut;
mod gather;
mod layout;
mod normalization;
mod operands;
mod order;
mod product;
mod reduction;
mod resize;
mod scatter;
mod window;

use ir_core::Tensor;
use shape_infer::FoldContext;

use crate::Domain;
use crate::signature::{Element, Signature};

/// Folds an operator of one result, in any opset.
type Fold = fn(&FoldContext<'_>) -> Option<Tensor>;

/// Folds an operator of several results. It may give optional ones that the node leaves out.
type FoldMany = fn(&FoldContext<'_>) -> Option<Vec<Tensor>>;

const FOLDS: &[&[(&str, Fold)]] = &[
    activation::FOLDS,
    arithmetic::FOLDS,
    create::FOLDS,
    cut::FOLDS,
    gather::FOLDS,
    layout::FOLDS,
    normalization::FOLDS,
    order::FOLDS,
    product::FOLDS,
    reduction::FOLDS,
    resize::FOLDS,
    scatter::FOLDS,
    window::FOLDS,
];

const FOLDS_OF_MANY: &[(&str, FoldMany)] =
    &[("LayerNormalization", normalization::layer), ("Split", cut::split), ("TopK", order::top_k)];

pub(crate) fn fold(domain: Domain, cx: &FoldContext<'_>) -> Option<Vec<Tensor>> {
    let op = Some(cx.node().op()).filter(|_| domain == Domain::Default)?;
    // An opset that we do not know may have changed what an operator computes.
    let opset = Some(operands::opset(cx)).filter(|&opset| opset <= domain.newest_opset())?;
    let signature = &domain.operator(op)?.signature;
    if !is_well_typed(cx, signature, opset, &[]) {
        return None;
    }
    let mut results = match FOLDS.iter().copied().flatten().find(|(name, _)| *name == op.name()) {
        Some((_, fold)) => vec![fold(cx)?],
        None => FOLDS_OF_MANY.iter().find(|(name, _)| *name == op.name())?.1(cx)?,
    };
    results.truncate(cx.node().results().len());
    is_well_typed(cx, signature, opset, &results).then_some(results)
}

/// Whether the operands and `results` have element types that the signature allows together.
fn is_well_typed(cx: &FoldContext<'_>, signature: &Signature, opset: u32, results: &[Tensor]) -> bool {
    let operands = signature.operands.of(cx.node().operands().len()).map(|(at, it)| (it, cx.operand(at)));
    let results = signature.results.of(results.len()).map(|(at, it)| (it, results.get(at)));
    let mut bound = [None; Signature::MOST_VARIABLES];
    operands.chain(results).all(|(parameter, tensor)| match (parameter.element, tensor.map(Tensor::dtype)) {
        (_, None) => !parameter.count.is_variadic(),
        (Element::Any, _) => true,
        (Element::Fixed(fixed), Some(dtype)) => fixed == dtype,
        (Element::Variable(at), Some(dtype)) => {
            signature.variables[at].allows(dtype, opset) && *bound[at].get_or_insert(dtype) == dtype
        }
    })
}

#[cfg(test)]
#[test]
fn the_manual_lists_the_operators_that_fold() {
    use std::collections::BTreeSet;

    // A packaged crate comes without the manual.
    let Ok(page) = std::fs::read_to_string("../../docs/onnx-operators.md") else { return };
    let section = page.split("## ").find(|section| section.starts_with("Constant folding")).unwrap();
    let rows = section.lines().skip_while(|line| !line.starts_with('|')).take_while(|line| line.starts_with('|'));
    let listed: BTreeSet<_> = rows.flat_map(|row| row.split('`').skip(1).step_by(2)).collect();
    let names = FOLDS.iter().copied().flatten().map(|fold| fold.0).chain(FOLDS_OF_MANY.iter().map(|fold| fold.0));
    assert_eq!(listed, names.collect());
}
