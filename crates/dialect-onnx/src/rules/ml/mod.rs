//! The operators of classical machine learning.

use super::Rule;

pub(super) const RULES: &[(&str, Rule)] = &[];
