//! Shapewright's graph, types and symbolic sizes.

mod diagnostic;
mod limits;

pub use diagnostic::{Diagnostic, Note, Severity, Span, closest_name};
pub use limits::{Limit, LimitExceeded, Limits};
