//! The shape functions that most dialects need, written once.
//!
//! They work on sizes, not on a node's attributes, so a rule's own job is to translate its dialect's
//! conventions. Those that take the context state what the operation requires.

mod axes;
mod broadcast;
mod concat;
mod contraction;
pub mod elements;
mod indexing;
mod reshape;
mod slice;
mod window;

pub use axes::{axes, axis, insert_axis, reduce, squeeze, transpose, unsqueeze};
pub use broadcast::{broadcast, broadcast_dim, broadcast_leading, broadcast_operands, broadcast_to};
pub use concat::{concat, concat_operands, split_equally};
pub use contraction::{einsum, matmul};
pub use indexing::{gather, gather_nd, range_length};
pub use reshape::{remaining_size, reshape};
pub use slice::{Slice, slice};
pub use window::{Rounding, Window};
