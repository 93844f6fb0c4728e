//! Single elements of shape computations, with the wrapping and the rounding that execution applies.

pub(super) mod arithmetic;
pub(super) mod precision;
pub(super) mod real;
