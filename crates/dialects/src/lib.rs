//! The dialects that belong to no file format.
//!
//! [`canonical`] has the operations of convolutional networks, over values whose axes are named and not
//! numbered. [`test`](mod@test) has a few operations that exercise the engine.

pub mod canonical;
pub mod test;

pub use canonical::{Canonical, CanonicalRule};
pub use test::TestDialect;
