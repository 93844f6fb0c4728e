//! Sources, diagnostics, parser helpers and the text form of Shapewright graphs.

mod cursor;
mod render;
mod source;
pub mod swir;

pub use cursor::{Cursor, Reported, Separator, Token, TokenKind};
pub use render::{Style, plain_text, render};
pub use source::{Position, Source};
