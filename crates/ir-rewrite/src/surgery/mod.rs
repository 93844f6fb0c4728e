//! Cutting and joining graphs, and moving nodes into and out of regions and functions.

mod extract;
mod inline;
mod join;
mod outline;

pub use extract::extract;
pub use inline::remove_unused_functions;
pub use join::{Symbols, join};
pub use outline::partition;
