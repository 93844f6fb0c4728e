//! Elementwise operators, and those that make, measure and rearrange tensors.

mod contents;
mod elementwise;
mod execution;
mod movement;

use dialect_onnx::Domain;

/// Checks single nodes, in the notation of [`shape_infer::testing`].
#[track_caller]
pub(crate) fn check_nodes(cases: &[(&str, &str)]) {
    shape_infer::testing::check_rule(&Domain::Default, &Domain::Default, cases);
}
