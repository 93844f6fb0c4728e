//! Which operators a model may use, and what onnxruntime adds to the default domain.

use dialect_onnx::ReadOptions;

use crate::model::{graph, wrap};
use crate::tensor::check_nodes;
use crate::{agrees, check, outcome};

#[test]
fn an_operator_outside_its_opsets_is_an_error() {
    let unknown = "_; warning: onnx.Gelo `y`: this operation has no shape rule; did you mean `Gelu`?";
    check(
        13,
        &[
            (
                "x: f32[n]; y = Gelu(x)",
                "error: this operator begins with opset 20 of `onnx`, but the model is at opset 13",
            ),
            ("x: f32[n]; y = Upsample(x, x)", "error: this operator ends with opset 9"),
            ("x: f32[n]; y = LayerNormalization(x, x) spare=1", "f32[n]"),
            ("x: f32[n]; y = com.microsoft.Gelu(x)", "f32[n]"),
        ],
    );
    check(20, &[("x: f32[n]; y = Gelo(x)", unknown)]);
}

#[test]
fn a_domain_must_be_imported_unless_onnxruntime_does_that() {
    for (operator, expected) in [
        ("custom.Op", "error: the model uses the domain `custom`, but does not import it"),
        ("com.microsoft.Gelu", "f32[n]; warning: the model does not import `com.microsoft`; opset 1 is taken"),
    ] {
        let file = wrap(17, graph(&format!("x: f32[n]; y = {operator}(x)")));
        let found = outcome(&file.0, &ReadOptions::default());
        assert!(agrees(&found, expected), "{found}");
    }
}

#[test]
fn onnxruntime_adds_to_the_default_domain() {
    check_nodes(&[
        ("SimplifiedLayerNormalization(f16[b, s, 8], f16[8]) -> 2", "f16[b, s, 8], f32[b, s, 1]"),
        ("Crop@8(f32[n, 3, h, 9], border = [1, 2, 3, 1])", "f32[n, 3, h - 3, 5] if h >= 3"),
        ("Crop@8(f32[n, 3, 9, 9], border = [1, 2, 0, 0], scale = [4, 5])", "f32[n, 3, 4, 5]"),
        ("DynamicSlice@8(f32[n, 9], i64[1] {1}, i64[1] {-2}, i64[1] {1})", "f32[n, 6]"),
        ("ImageScaler@8(f32[n, c, h, w], bias = [0.0, 0.0, 0.0])", "f32[n, 3, h, w] if c == 3"),
    ]);
}
