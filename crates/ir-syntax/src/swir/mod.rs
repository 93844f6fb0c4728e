//! `.swir`, the text form of a graph of any dialects.
//!
//! It is printed and parsed from the operations' declarations alone. Every later release reads version 1.
//!
//! ```
//! use ir_syntax::swir;
//!
//! let text = r#"swir 1
//! dialect mine
//!
//! input %x: f32[batch, 8]
//! %y = mine.scale(%x, by = 0.5)
//! output %y
//! "#;
//! let graph = swir::parse(text, &[])?;
//! assert_eq!(swir::print(&graph), text);
//! # Ok::<(), ir_core::Diagnostic>(())
//! ```

mod parser;
mod printer;
mod token;

use ir_core::{Diagnostic, Dialect, Graph, Limits, Symbol, Value};

use crate::Source;

/// The newest version of the format, which is the one written.
pub const VERSION: u32 = 1;

/// Reads as much of a graph as can be understood, with every error.
///
/// Operations are looked up in `dialects`. Those of any other dialect that the text lists are kept as opaque ones.
pub fn read(source: &Source, dialects: &[&dyn Dialect], limits: &Limits) -> (Graph, Vec<Diagnostic>) {
    parser::read(source.text(), dialects, limits)
}

/// Reads a graph or gives the first error. This is the short way for tests.
pub fn parse(text: &str, dialects: &[&dyn Dialect]) -> Result<Graph, Diagnostic> {
    let (graph, diagnostics) = read(&Source::new("text", text), dialects, &Limits::default());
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

/// The name under which a precondition mentions an axis that its input leaves unnamed.
fn axis_name(input: &str, axis: u32) -> Symbol {
    Symbol::named(&format!("?{input}.{axis}"))
}

/// The longest of `dialects` that `path` starts with. Both kinds of name may hold dots.
fn split_path<'p, 'd>(path: &'p str, dialects: impl Iterator<Item = &'d str>) -> Option<(&'p str, &'p str)> {
    let splits = dialects
        .filter_map(|dialect| Some((path.get(..dialect.len())?, path.strip_prefix(dialect)?.strip_prefix('.')?)));
    splits.max_by_key(|(dialect, _)| dialect.len())
}
