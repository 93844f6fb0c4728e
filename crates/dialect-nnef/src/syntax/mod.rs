//! Text to [`ast`](crate::ast) and back.
//!
//! The parser reads a statement again only to skip it after a fault, so its time is linear in the text. It knows
//! nothing of types or of which operations exist.

mod declaration;
mod expression;
mod lexer;
mod parser;
mod print;
mod quantization;
#[cfg(test)]
mod round_trip;
mod statement;
pub(crate) mod tree;

use ir_core::{Diagnostic, Limits};

use self::lexer::Kind;
pub(crate) use self::lexer::is_identifier;
pub(crate) use self::parser::Parser;
use self::tree::{Declaration, Document, Expr, Fragment, Name, Parameter};

/// What a parser understood, and every fault that it met.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Parsed<T> {
    /// The tree, less the parts that were faulty.
    pub tree: T,
    /// The faults, in the order of the text.
    pub errors: Vec<Diagnostic>,
}

impl<T> Parsed<T> {
    /// The tree if the text had no fault.
    pub fn into_result(self) -> Result<T, Vec<Diagnostic>> {
        if self.errors.is_empty() { Ok(self.tree) } else { Err(self.errors) }
    }
}

/// Parses a whole document.
pub fn parse_document<'s>(text: &'s str, limits: &Limits) -> Parsed<Document<'s>> {
    run(text, limits, |parser| {
        let mut document = parser.head();
        document.body.extend(std::iter::from_fn(|| parser.next_assignment()));
        document
    })
}

/// Parses a list of fragments, such as a library of operations.
pub fn parse_fragments<'s>(text: &'s str, limits: &Limits) -> Parsed<Vec<Fragment<'s>>> {
    run(text, limits, Parser::fragments)
}

/// Parses `fragment NAME(...) -> (...)`, with or without a final `;`.
pub fn parse_declaration<'s>(text: &'s str, limits: &Limits) -> Parsed<Option<Declaration<'s>>> {
    run(text, limits, |parser| {
        let declaration = parser.declaration().ok()?;
        parser.cursor.eat(Kind::Semicolon);
        Some(declaration)
    })
}

/// Parses `NAME: TYPE = DEFAULT, ...`, without parentheses round it.
pub fn parse_parameters<'s>(text: &'s str, limits: &Limits) -> Parsed<Vec<Parameter<'s>>> {
    run(text, limits, |parser| parser.list(Kind::End, Parser::parameter).unwrap_or_default())
}

/// Parses one expression.
pub(crate) fn parse_expression<'s>(text: &'s str, limits: &Limits) -> Parsed<Option<Expr<'s>>> {
    run(text, limits, |parser| parser.expression().ok())
}

/// Parses a `graph.quant`: tensors' names, each with its algorithm.
pub(crate) fn parse_quantization<'s>(text: &'s str, limits: &Limits) -> Parsed<Vec<(Name<'s>, Expr<'s>)>> {
    run(text, limits, Parser::quantization_entries)
}

fn run<'s, T>(text: &'s str, limits: &Limits, parse: impl FnOnce(&mut Parser<'s>) -> T) -> Parsed<T> {
    let mut parser = Parser::new(text, limits);
    let tree = parse(&mut parser);
    Parsed { tree, errors: parser.finish() }
}
