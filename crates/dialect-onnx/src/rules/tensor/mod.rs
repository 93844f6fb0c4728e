//! Elementwise operators, and those that make, measure and rearrange tensors.

use super::Rule;

pub(super) const RULES: &[(&str, Rule)] = &[];
