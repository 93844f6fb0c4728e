//! Writes a graph as a flat document.
//!
//! The document is standard NNEF where the graph allows. Symbols, escaped names and tract's operations put it in
//! tract's flavour. The only fragments are custom operations' declarations and the bodies of tract's loops.

mod build;
mod call;
mod document;
mod error;
mod extras;
mod folder;
mod literal;
mod quantization;
mod scan;
mod writer;

pub use self::document::print;
pub use self::error::PrintError;
pub use self::extras::Extras;
pub use self::folder::print_folder;
