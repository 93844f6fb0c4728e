//! Text to [`ast`](crate::ast) and back.
//!
//! The parser reads a statement again only to skip it after a fault, so its time is linear in the text. It knows
//! nothing of types or of which operations exist.

mod declaration;
mod expression;
mod lexer;
mod print;
#[cfg(test)]
mod round_trip;
mod statement;

use std::borrow::Cow;

use ir_core::{Diagnostic, Limits, Span};
use ir_syntax::{Cursor, Reported, Separator, TokenKind};

use self::lexer::Kind;
pub(crate) use self::lexer::is_identifier;
use crate::ast::{Declaration, Document, Expr, Fragment, Name, Parameter, Spanned};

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
    Parser::run(text, limits, |parser| {
        let mut document = parser.head();
        document.body.extend(std::iter::from_fn(|| parser.next_assignment()));
        document
    })
}

/// Parses a list of fragments, such as a library of operations.
pub fn parse_fragments<'s>(text: &'s str, limits: &Limits) -> Parsed<Vec<Fragment<'s>>> {
    Parser::run(text, limits, Parser::fragments)
}

/// Parses `fragment NAME(...) -> (...)`, with or without a final `;`.
pub fn parse_declaration<'s>(text: &'s str, limits: &Limits) -> Parsed<Option<Declaration<'s>>> {
    Parser::run(text, limits, |parser| {
        let declaration = parser.declaration().ok()?;
        parser.cursor.eat(Kind::Semicolon);
        Some(declaration)
    })
}

/// Parses `NAME: TYPE = DEFAULT, ...`, without parentheses round it.
pub fn parse_parameters<'s>(text: &'s str, limits: &Limits) -> Parsed<Vec<Parameter<'s>>> {
    Parser::run(text, limits, |parser| parser.list(Kind::End, Parser::parameter).unwrap_or_default())
}

/// Parses one expression.
pub(crate) fn parse_expression<'s>(text: &'s str, limits: &Limits) -> Parsed<Option<Expr<'s>>> {
    Parser::run(text, limits, |parser| parser.expression().ok())
}

/// Parses a `graph.quant`: tensors' names, each with its algorithm.
pub(crate) fn parse_quantization<'s>(text: &'s str, limits: &Limits) -> Parsed<Vec<(Name<'s>, Expr<'s>)>> {
    Parser::run(text, limits, |parser| {
        let mut entries = Vec::new();
        parser.allows_trailing_commas = true;
        while !parser.cursor.at(Kind::End) {
            match parser.quantization_entry() {
                Ok(entry) => entries.push(entry),
                Err(Reported { .. }) => parser.skip_past_semicolon(),
            }
        }
        entries
    })
}

type Parse<T> = Result<T, Reported>;

/// The reader drives this itself, a statement at a time, so that a large graph's tree is never held whole.
pub(crate) struct Parser<'s> {
    cursor: Cursor<'s, Kind>,
    text: &'s str,
    /// Whether a `{` has been read and its `}` has not.
    in_body: bool,
    /// Whether the text so far names tract, which reserves no words.
    allows_keywords: bool,
    /// tract allows one in `graph.quant`.
    allows_trailing_commas: bool,
    /// Where the innermost argument starts.
    argument_start: usize,
    /// The names of fragments whose declarations were faulty. A call of one is no further fault.
    pub(crate) unreadable_fragments: Vec<Name<'s>>,
}

impl<'s> AsMut<Cursor<'s, Kind>> for Parser<'s> {
    fn as_mut(&mut self) -> &mut Cursor<'s, Kind> {
        &mut self.cursor
    }
}

impl<'s> Parser<'s> {
    pub(crate) fn new(text: &'s str, limits: &Limits) -> Self {
        let mut cursor = Cursor::new(text, limits);
        if let Some(rest) = text.strip_prefix('\u{feff}') {
            cursor.resume_at(text.len() - rest.len());
        }
        Self {
            cursor,
            text,
            in_body: false,
            allows_keywords: false,
            allows_trailing_commas: false,
            argument_start: usize::MAX,
            unreadable_fragments: Vec::new(),
        }
    }

    fn run<T>(text: &'s str, limits: &Limits, parse: impl FnOnce(&mut Self) -> T) -> Parsed<T> {
        let mut parser = Self::new(text, limits);
        let tree = parse(&mut parser);
        Parsed { tree, errors: parser.finish() }
    }

    /// Demands the end of the text, and gives every fault.
    pub(crate) fn finish(mut self) -> Vec<Diagnostic> {
        if !self.cursor.at(Kind::End) {
            self.cursor.expected(Kind::End.describe());
        }
        self.cursor.finish()
    }

    /// `node`, placed from `start` to the last token read.
    #[inline]
    fn since<T>(&self, start: Span, node: T) -> Spanned<T> {
        Spanned { node, span: self.cursor.since(start) }
    }

    /// The kind of the token after the next.
    #[inline]
    fn next_kind(&self) -> Kind {
        self.cursor.lookahead().next().map_or(Kind::End, |token| token.kind)
    }

    #[inline]
    fn at_name(&self) -> bool {
        let kind = self.cursor.peek().kind;
        matches!(kind, Kind::Name | Kind::EscapedName) || self.allows_keywords && kind.is_keyword()
    }

    fn name(&mut self) -> Parse<Name<'s>> {
        if !self.at_name() {
            return Err(self.cursor.expected("a name"));
        }
        if !self.cursor.at(Kind::EscapedName) {
            return Ok(self.plain_name());
        }
        let span = self.cursor.bump().span;
        Ok(Spanned { node: lexer::unquote(self.cursor.text(span).trim_start_matches('i')), span })
    }

    /// Takes the next token for a name, as it is spelt.
    #[inline(always)]
    fn plain_name(&mut self) -> Name<'s> {
        let span = self.cursor.bump().span;
        Spanned { node: Cow::Borrowed(self.cursor.text(span)), span }
    }

    fn comma(&self) -> Separator<Kind> {
        if self.allows_trailing_commas { Separator::MayTrail(Kind::Comma) } else { Separator::Between(Kind::Comma) }
    }

    /// Items between commas, then `close`.
    fn list<T>(&mut self, close: Kind, item: impl FnMut(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        Cursor::collect_list(self, self.comma(), close, item)
    }

    fn parenthesized<T>(&mut self, item: impl FnMut(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        self.cursor.expect(Kind::OpenParen)?;
        self.list(Kind::CloseParen, item)
    }

    fn quantization_entry(&mut self) -> Parse<(Name<'s>, Expr<'s>)> {
        let tensor = if self.cursor.at(Kind::EscapedName) {
            self.name()?
        } else {
            let span = self.cursor.expect(Kind::StringLiteral)?.span;
            Spanned { node: lexer::unquote(self.cursor.text(span)), span }
        };
        self.cursor.expect(Kind::Colon)?;
        let algorithm = self.expression()?;
        self.semicolon()?;
        Ok((tensor, algorithm))
    }

    fn skip_past_semicolon(&mut self) {
        self.cursor.skip_until(|token| token.kind == Kind::Semicolon);
        self.cursor.eat(Kind::Semicolon);
    }
}
