//! `.swir`, the text form of a graph of any dialects.
//!
//! It is printed and parsed from the operations' declarations alone. Every later release reads each earlier version.
//!
//! ```
//! use ir_syntax::swir;
//!
//! let text = r#"swir 2 {
//! dialect mine
//!
//! input %x: f32[batch, 8]
//! %y = mine.scale(%x, by = 0.5)
//! output %y
//! }
//! "#;
//! let graph = swir::parse(text, &[])?;
//! assert_eq!(swir::print(&graph), text);
//! # Ok::<(), ir_core::Diagnostic>(())
//! ```

mod parser;
mod printer;
mod token;

use std::fmt;

use ir_core::{DataFolder, Diagnostic, Dialect, Graph, Limits, Value};

use crate::Source;

/// The newest version of the format, which is the one written.
pub const VERSION: u32 = 2;

/// The dialect of the nodes that stand for what could not be read. No file may list it.
///
/// Bind it to a rule that gives `ShapeError::Reported`, and inference adds nothing to the reader's errors.
pub const STAND_IN_DIALECT: &str = "swir";

/// How to [`read`] a graph.
#[derive(Clone, Default)]
#[must_use]
pub struct ReadOptions<'a> {
    limits: Limits,
    folder: DataFolder,
    dialects: Vec<&'a dyn Dialect>,
}

impl<'a> ReadOptions<'a> {
    /// Sets the limits on nesting and on the size and cost of expressions. Inference checks those on types.
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Sets the folder of the files that tensors name. Without it none is read.
    pub fn with_data_folder(self, folder: DataFolder) -> Self {
        Self { folder, ..self }
    }

    /// Declares a dialect's operations. Those of any other dialect that the text lists are kept as opaque ones.
    pub fn with_dialect(mut self, dialect: &'a dyn Dialect) -> Self {
        self.dialects.push(dialect);
        self
    }
}

impl fmt::Debug for ReadOptions<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReadOptions").field("limits", &self.limits).finish_non_exhaustive()
    }
}

/// What [`read`] understood of a text, and what was wrong with it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Model {
    /// As much of the graph as could be understood, with nodes of [`STAND_IN_DIALECT`] for the rest.
    pub graph: Graph,
    /// Every fault of syntax and naming. Errors of shape are for inference to find.
    pub diagnostics: Vec<Diagnostic>,
}

/// Reads as much of a graph as can be understood, with every error.
pub fn read(source: &Source, options: &ReadOptions<'_>) -> Model {
    let (graph, diagnostics) = parser::read(source.text(), options);
    Model { graph, diagnostics }
}

/// Reads a graph of these dialects, or gives the first error. This is the short way for tests.
pub fn parse(text: &str, dialects: &[&dyn Dialect]) -> Result<Graph, Diagnostic> {
    let options = ReadOptions { dialects: dialects.to_vec(), ..ReadOptions::default() };
    let Model { graph, diagnostics } = read(&Source::new("text", text), &options);
    diagnostics.into_iter().find(Diagnostic::is_error).map_or(Ok(graph), Err)
}

/// The text of a graph.
pub fn print(graph: &Graph) -> String {
    print_with_comments(graph, |_| None)
}

/// The text of a graph, with a comment on each result for which `comment` has one, such as its inferred type.
pub fn print_with_comments(graph: &Graph, comment: impl Fn(Value<'_>) -> Option<String>) -> String {
    printer::print(graph, &comment)
}

/// Splits `path` after the longest dialect that it starts with. Both kinds of name may hold dots.
fn split_path(path: &str, is_dialect: impl Fn(&str) -> bool) -> Option<(&str, &str)> {
    // Each try hashes the name, so trying every dot would be quadratic. A dialect of more parts goes in quotes.
    const MOST_PARTS: usize = 16;
    let splits = path.match_indices('.').take(MOST_PARTS).map(|(dot, _)| (&path[..dot], &path[dot + 1..]));
    splits.filter(|(dialect, _)| is_dialect(dialect)).last()
}
