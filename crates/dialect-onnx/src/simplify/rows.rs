//! Keeps a batch of rows as one matrix from product to product, where the reshapes need no computed size.
//!
//! A product with a bias becomes a Gemm beside a view that it already has. The view after it then moves down past
//! operations that treat each row alone, until it meets the view before the next product and both go.

use ir_core::{Dim, Node, Value};
use ir_rewrite::{Match, Pattern, absent, any, copy_of, var};

use super::elementwise::UNARY;
use super::facts::{Facts, fusible, int, is_used_once, operator};
use super::products::suits_gemm;
use super::views::{RESHAPING, view, view_of, view_source};
use super::{Rules, any_of, fusion, is_quantised, onnx};

const ARITHMETIC: &[&str] = &["Add", "Sub", "Mul", "Div", "Pow"];

pub(super) fn rules() -> Rules {
    let product = onnx("MatMul", [any(), any()]).named("product");
    vec![
        fusion("fuse-gemm-of-rows", onnx("Add", [product, var("bias")]), fuse_gemm),
        fusion("sink-view", any_of(&[UNARY, ARITHMETIC, &["LayerNormalization"]].concat()), sink_view),
    ]
}

/// The sizes of the matrix that has the same rows.
fn as_matrix(sizes: &[Dim]) -> Option<[Dim; 2]> {
    let (last, leading) = sizes.split_last().filter(|_| sizes.len() > 2)?;
    Some([leading.iter().product(), last.clone()])
}

/// The matrix that `value` is a view of.
fn viewed_matrix<'g>(found: &Match<'_>, value: Value<'g>, matrix: &[Dim]) -> Option<Value<'g>> {
    view_source(found, value).filter(|&x| found.sizes_of(x).is_some_and(|own| found.all_equal(own, matrix)))
}

/// Whether the graph has `value` as this matrix already, so that a second such view will be merged with it.
fn is_viewed_as(found: &Match<'_>, value: Value<'_>, matrix: &[Dim]) -> bool {
    let views = value.uses().map(|used| used.node()).filter(|&user| RESHAPING.contains(&operator(user)));
    let views = views.filter(|user| user.region().id() == found.root().region().id());
    views.filter_map(|user| found.sizes_of(user.result(0)?)).any(|own| found.all_equal(own, matrix))
}

fn fuse_gemm(found: &Match<'_>) -> Option<Pattern> {
    let (product, bias, result) = (fusible(found.value("product")?)?, found.value("bias")?, found.root().result(0)?);
    let (x, weights, to) = (product.operand(0)?, product.operand(1)?, found.result_sizes()?);
    if !suits_gemm(found, weights) || found.sizes_of(bias)?.len() != 1 || !found.has_result_sizes(product.result(0)?) {
        return None;
    }
    let matrix = as_matrix(found.sizes_of(x)?)?;
    // Three nodes take the place of two, so one of the views must merge with another.
    let is_fixed = |sizes: &[Dim]| sizes.iter().all(|size| size.as_constant() > Some(0));
    let is_fixed_view = |user: Node<'_>| {
        let sizes = user.result(0).and_then(|result| found.sizes_of(result));
        RESHAPING.contains(&operator(user)) && sizes.is_some_and(is_fixed) && !is_quantised(user)
    };
    let is_reshaped_next = is_used_once(result) && result.uses().any(|used| is_fixed_view(used.node()));
    let is_reshaped_before = view_source(found, x).is_some() && is_used_once(x);
    let rows = match viewed_matrix(found, x, &matrix) {
        Some(rows) => rows.into(),
        None if is_reshaped_before => view(found, view_source(found, x)?, &matrix)?,
        None if is_reshaped_next && is_fixed(to) => view(found, x, &matrix)?,
        None => return None,
    };
    view_of(found, onnx("Gemm", [rows, weights.into(), bias.into()]), &as_matrix(to)?, to)
}

fn sink_view(found: &Match<'_>) -> Option<Pattern> {
    let (root, to) = (found.root(), found.result_sizes()?);
    let is_norm = operator(root) == "LayerNormalization";
    root.operands().flatten().find_map(|operand| view_source(found, operand))?;
    if root.results().len() > 1 || (is_norm && int(root, "axis")? != -1) {
        return None;
    }
    let matrix = as_matrix(to)?;
    let (mut operands, mut frees_a_view) = (Vec::new(), false);
    for operand in root.operands() {
        let Some(operand) = operand else {
            operands.push(absent());
            continue;
        };
        if found.sizes_of(operand)?.len() <= 1 {
            operands.push(operand.into());
        } else if !found.has_result_sizes(operand) {
            return None;
        } else if let Some(rows) = viewed_matrix(found, operand, &matrix) {
            frees_a_view |= operand.uses().all(|used| used.node().id() == root.id());
            operands.push(rows.into());
        } else {
            operands.push(is_viewed_as(found, operand, &matrix).then(|| view(found, operand, &matrix))??);
        }
    }
    frees_a_view.then(|| view_of(found, copy_of(root, operands), &matrix, to))?
}
