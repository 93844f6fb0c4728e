//! Relay's text as a tree: tokens, literals and the parser. The grammar is in `docs/relay.md`.
//!
//! Local names are resolved here, because only the names in scope tell `%input.1` from `%pair.1`.
//! Operators, globals and types are resolved when the tree is lowered to a graph.

pub(crate) mod ast;
pub(crate) mod number;
mod parser;
mod token;

pub(crate) use parser::{VERSION, parse, parse_type_comment};
pub(crate) use token::name_length;
