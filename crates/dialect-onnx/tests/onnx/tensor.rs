//! Elementwise operators, and those that make, measure and rearrange tensors.
