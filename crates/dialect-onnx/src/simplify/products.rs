//! Products of matrices, which Gemm does together with their transposes and their bias.

use ir_core::{DType, Node, Value};
use ir_rewrite::{Match, Pattern, copy_of, var};

use super::facts::{Facts, fusible, fusible_as, int, operator, opset};
use super::layout::permutation;
use super::templates::{operands, with_operand};
use super::{Rules, any_of, fusion, onnx};

pub(super) fn rules() -> Rules {
    let product = || any_of(&["MatMul", "Gemm"]);
    vec![
        fusion("fuse-gemm", onnx("Add", [product().named("product"), var("bias")]), fuse_bias),
        fusion("fuse-gemm-transpose", product(), fuse_transposes),
    ]
}

/// Whether the right operand of a product is a matrix that is never empty, of a type for which runtimes have Gemm.
pub(super) fn suits_gemm(found: &Match<'_>, right: Value<'_>) -> bool {
    let is_non_empty_matrix = |sizes: &[_]| sizes.len() == 2 && sizes.iter().all(|size| found.at_least(size, 1));
    matches!(found.dtype_of(right), Some(DType::F32 | DType::F64))
        && found.sizes_of(right).is_some_and(is_non_empty_matrix)
}

fn is_of_matrices(found: &Match<'_>, product: Node<'_>) -> Option<bool> {
    Some(found.sizes_of(product.operand(0)?)?.len() == 2 && suits_gemm(found, product.operand(1)?))
}

fn fuse_bias(found: &Match<'_>) -> Option<Pattern> {
    let (result, bias) = (found.value("product")?, found.value("bias")?);
    let product = fusible(result).filter(|product| product.operand(2).is_none())?;
    if !is_of_matrices(found, product)? || !found.has_result_sizes(result) {
        return None;
    }
    Some(match operator(product) {
        "Gemm" => with_operand(product, 2, bias.into()).attr("beta", 1.0),
        _ => onnx("Gemm", operands(product).into_iter().chain([bias.into()])),
    })
}

fn fuse_transposes(found: &Match<'_>) -> Option<Pattern> {
    let root = found.root();
    ["transA", "transB"].into_iter().enumerate().find_map(|(index, flag)| {
        let transpose = fusible_as(root.operand(index)?, "Transpose")?;
        let mut operands = operands(root);
        operands[index] = transpose.operand(0)?.into();
        let gemm = match operator(root) {
            "Gemm" => copy_of(root, operands),
            // Before opset 11, Gemm must have a bias.
            _ => (opset(root) >= 11).then(|| onnx("Gemm", operands))?,
        };
        let is_flipped = int(root, flag).is_some_and(|flag| flag != 0);
        (is_of_matrices(found, root)? && permutation(transpose, 2)? == [1, 0])
            .then(|| gemm.attr(flag, i64::from(!is_flipped)))
    })
}
