//! The registry `tract_onnx`: what tract keeps of ONNX that it has no other form for.

use ir_core::{DType, Dim};
use shape_infer::{NodeContext, ShapeError};

use super::{core, signal};
use crate::family::{Family, Inferred, Special, family};
use crate::standard::elementwise;

pub(crate) const OPERATIONS: &[Family] = &[
    family(
        "tract_onnx_lrn",
        "fragment _(input: tensor<scalar>, alpha: scalar = 0.0001, beta: scalar = 0.75, bias: scalar = 1.0,
            size: integer) -> (output: tensor<scalar>)",
        elementwise::unary,
    ),
    // Earlier versions of tract write these in place of `tract_core`'s.
    family("tract_onnx_is_nan", core::IS_NAN, core::classify),
    family("tract_onnx_isinf", core::IS_INF, core::classify),
    family("tract_onnx_grid_sample", signal::GRID_SAMPLE, signal::grid_sample),
    family(
        "tract_onnx_resize",
        "fragment _(input: tensor<scalar>, scales: tensor<scalar>, roi: tensor<scalar> = false,
            coord_transformer: string = 'half_pixel', interpolator: string = 'nearest', nearest_mode: string = 'floor',
            cubic_coeff_a: scalar = -0.75, exclude_outside: logical = false, antialias: logical = false,
            extrapolation_value: scalar = 0.0, output_symbols: string = '', sizes: integer[] = [])
            -> (output: tensor<scalar>)",
        signal::onnx_resize,
    )
    .special(Special::Resize),
    family(
        "tract_onnx_random",
        "fragment _(datum_type: string, shape: integer[], dist: string, parameters: scalar[], seed: integer = false)
            -> (output: tensor<scalar>)",
        core::declared,
    )
    .refined(ir_core::OpDecl::impure),
    family(
        "tract_onnx_multinomial",
        "fragment _(input: tensor<scalar>, dtype: integer = 6, sample_size: integer = 1, seed: scalar = false)
            -> (output: tensor<integer>)",
        multinomial,
    )
    .refined(ir_core::OpDecl::impure),
    family(
        "tract_onnx_non_zero",
        "fragment _(input: tensor<>, count_symbol: string = false) -> (output: tensor<integer>)",
        non_zero,
    ),
    family(
        "tract_onnx_non_max_suppression",
        "fragment _(boxes: tensor<scalar>, scores: tensor<scalar>, max_output_boxes_per_class: tensor<integer> = 0,
            iou_threshold: tensor<scalar> = 0.0, score_threshold: tensor<scalar> = false, center_point_box: integer = 0)
            -> (output: tensor<integer>)",
        |cx| cx.set_result(0, DType::I64, [Dim::unknown(), 3.into()]),
    ),
    family(
        "tract_onnx_ml_direct_lookup",
        "fragment _(input: tensor<integer>, values: tensor<>, fallback: tensor<>) -> (output: tensor<>)",
        |cx| cx.set_dtype(0, cx.dtype(1)).and_then(|()| cx.same_shape(0, 0)),
    ),
    family(
        "tract_onnx_ml_reverse_lookup",
        "fragment _(input: tensor<>, keys: tensor<>, fallback: integer) -> (output: tensor<integer>)",
        |cx| cx.set_dtype(0, DType::I32).and_then(|()| cx.same_shape(0, 0)),
    ),
    family(
        "tract_onnx_ml_tree_ensemble_classifier",
        "fragment _(input: tensor<scalar>, trees: tensor<scalar>, nodes: tensor<scalar>, leaves: tensor<scalar>,
            max_used_feature: integer, n_classes: integer, aggregate_fn: string) -> (output: tensor<scalar>)",
        |cx| for_each_row(cx, DType::F32, "n_classes"),
    ),
];

/// States a matrix with a row for each of the input's, and as many columns as the attribute says.
fn for_each_row(cx: &mut NodeContext<'_>, dtype: DType, columns: &str) -> Inferred {
    cx.set_dtype(0, dtype)?;
    let [rows, _] = cx.operand_dims(0)?;
    cx.set_shape(0, [rows, cx.attr(columns)?])
}

/// `dtype` is ONNX's code for the type.
fn multinomial(cx: &mut NodeContext<'_>) -> Inferred {
    match cx.attr::<i64>("dtype")? {
        6 => for_each_row(cx, DType::I32, "sample_size"),
        7 => for_each_row(cx, DType::I64, "sample_size"),
        other => Err(ShapeError::invalid(format!("`dtype` must be 6 or 7, but is {other}"))),
    }
}

/// The count depends on the data.
fn non_zero(cx: &mut NodeContext<'_>) -> Inferred {
    cx.set_result(0, DType::I64, [cx.shape(0)?.rank().map_or(Dim::unknown(), Dim::from), Dim::unknown()])
}
