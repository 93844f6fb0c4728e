//! The syntax tree of an NNEF document, and the parsers that build one.
//!
//! A tree borrows its names and strings from the text. Every node prints as NNEF that parses back
//! to an equal node. Parentheses and comments are not kept.
//!
//! ```
//! use dialect_nnef::ast;
//! use ir_core::Limits;
//!
//! let text = "fragment twice(x:tensor<scalar>)->(y:tensor<scalar>)";
//! let declaration = ast::parse_declaration(text, &Limits::default()).into_result().unwrap().unwrap();
//! assert_eq!(declaration.name.node, "twice");
//! assert_eq!(declaration.to_string(), "fragment twice(x: tensor<scalar>) -> (y: tensor<scalar>)");
//! ```

pub use crate::syntax::tree::*;
pub use crate::syntax::{Parsed, parse_declaration, parse_document, parse_fragments, parse_parameters};
