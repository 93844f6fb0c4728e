//! The shape rules of the canonical and test dialects.

mod canonical;
mod test_dialect;
