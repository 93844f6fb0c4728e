//! The operators of `com.microsoft`.

mod attention;
mod binding;
mod layers;
mod quantized;

use dialect_onnx::Domain;

/// Checks single nodes, in the notation of [`shape_infer::testing`].
#[track_caller]
fn check_nodes(cases: &[(&str, &str)]) {
    shape_infer::testing::check_rule(&Domain::Microsoft, &Domain::Microsoft, cases);
}
