//! Reads the small parts of a statement. Types, sizes and attributes are left to `ir-core`, which prints them.

use std::borrow::Cow;

use ir_core::internal::Scanner;
use ir_core::{Attribute, ParseError, Span, Type};

use super::{Parsed, Parser};
use crate::swir::token::Kind;
use crate::{Cursor, Separator};

type Scan<'s, T> = fn(&mut Scanner<'s>) -> Result<T, ParseError>;

impl<'s> Parser<'s> {
    pub(super) fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.cursor.text(self.cursor.peek().span) == keyword && self.cursor.eat(Kind::Word)
    }

    pub(super) fn end_of_line(&mut self) -> Parsed<()> {
        let is_ended = self.cursor.at(Kind::End) || self.cursor.at_line_start();
        if is_ended { Ok(()) } else { Err(self.cursor.expected("the end of the line")) }
    }

    /// Reads a word or a string.
    pub(super) fn name(&mut self) -> Parsed<Cow<'s, str>> {
        if self.cursor.at(Kind::String) {
            let start = self.cursor.bump().span.start();
            return self.unquoted(start);
        }
        self.cursor.expect(Kind::Word).map(|word| self.cursor.text(word.span).into())
    }

    /// The string whose opening quote is at `start`.
    pub(super) fn unquoted(&mut self, start: usize) -> Parsed<Cow<'s, str>> {
        match Scanner::new(self.text, start, self.limits).attribute() {
            Ok(Attribute::String(text)) => Ok(text.to_string().into()),
            _ => Err(self.cursor.error(Span::new(start, start + 1), "this string has a bad escape")),
        }
    }

    pub(super) fn number(&mut self) -> Parsed<u32> {
        let span = self.cursor.expect(Kind::Number)?.span;
        self.cursor.text(span).parse().map_err(|_| self.cursor.error(span, "this version number is too large"))
    }

    /// Reads items in parentheses.
    pub(super) fn list<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.cursor.expect(Kind::OpenParen)?;
        Cursor::collect_list(self, Separator::MayTrail(Kind::Comma), Kind::CloseParen, item)
    }

    /// Reads a colon and a type, if they are next.
    pub(super) fn annotation(&mut self) -> Parsed<Type> {
        if self.cursor.eat(Kind::Colon) { self.scan(Scanner::ty) } else { Ok(Type::Unknown) }
    }

    /// Reads a type or an attribute at the next token.
    pub(super) fn scan<T>(&mut self, read: Scan<'s, T>) -> Parsed<T> {
        self.scan_in(self.text, self.cursor.peek().span.start(), read)
    }

    /// Reads from `start` on, where `text` is the file up to some point.
    pub(super) fn scan_in<T>(&mut self, text: &'s str, start: usize, read: Scan<'s, T>) -> Parsed<T> {
        self.scanner.seek(text, start);
        let scanned = read(&mut self.scanner);
        self.is_stopped |= self.scanner.is_exhausted();
        self.cursor.resume_at(start + text.get(start..self.scanner.offset()).unwrap_or_default().trim_end().len());
        scanned.map_err(|error| self.cursor.error(Span::new(error.offset(), error.offset() + 1), error.to_string()))
    }
}
