//! Arithmetic on constant [`Tensor`](ir_core::Tensor)s, for folding nodes and for rewriting weights.
//!
//! Every operation is a method of an [`Evaluator`], and gives `None` rather than a doubtful answer: if the operands
//! do not fit together or cannot be read, if the result is not defined, or if it would pass a limit. This crate knows
//! no graph and no dialect.
//!
//! ```
//! use ir_core::Tensor;
//! use ir_eval::Evaluator;
//!
//! /// Scales each output channel of a convolution's filter, as a batch normalisation after it would.
//! fn scaled(filter: &Tensor, scale: &Tensor, variance: &Tensor, epsilon: f64) -> Option<Tensor> {
//!     let eval = Evaluator::new();
//!     let factor = eval.div(scale, &eval.map_floats(variance, |variance| (variance + epsilon).sqrt())?)?;
//!     eval.mul(filter, &eval.along_axis(&factor, 0, filter.shape().rank()?)?)
//! }
//!
//! let filter = Tensor::from_vec([2, 1, 2], vec![1.0f32, 2.0, 3.0, 4.0])?;
//! let (scale, variance) = (Tensor::vector(vec![1.0f32, 6.0]), Tensor::vector(vec![3.0f32, 8.0]));
//! assert_eq!(scaled(&filter, &scale, &variance, 1.0).unwrap().to_string(), "f32[2, 1, 2] {0.5, 1.0, 6.0, 8.0}");
//! # Ok::<(), ir_core::DataError>(())
//! ```
//!
//! Operations that only move elements take every element type. Those that compute see each element as a [`Number`]:
//! floats are computed in `f64` and only the result is rounded, and integers are computed exactly and then wrap.

mod arithmetic;
mod cells;
mod elementwise;
mod evaluator;
mod lanes;
mod layout;
mod number;
mod product;
mod select;
pub mod sizes;

pub use arithmetic::holds;
pub use evaluator::Evaluator;
pub use lanes::{log_sum_exp, mean};
pub use layout::Span;
pub use number::Number;
pub use select::Padding;
