//! The operators of neural networks.

use super::Rule;

pub(super) const RULES: &[(&str, Rule)] = &[];
