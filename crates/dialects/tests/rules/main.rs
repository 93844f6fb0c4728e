//! The shape rules of the canonical and test dialects.

mod canonical;
mod cost;
mod fold;
mod test_dialect;
