//! The parser's state, and the steps that all parts of the grammar share.

use std::borrow::Cow;

use ir_core::{Diagnostic, Limits, Span};
use ir_syntax::{Cursor, Reported, Separator, TokenKind};

use super::lexer::{self, Kind};
use super::tree::{Name, Spanned};

pub(super) type Parse<T> = Result<T, Reported>;

/// The reader drives this itself, a statement at a time, so that a large graph's tree is never held whole.
pub(crate) struct Parser<'s> {
    pub(super) cursor: Cursor<'s, Kind>,
    pub(super) text: &'s str,
    /// Whether a `{` has been read and its `}` has not.
    pub(super) in_body: bool,
    /// Whether the text so far names tract, which reserves no words.
    pub(super) allows_keywords: bool,
    /// Whether a list may end in a comma, as in the `graph.quant` that tract writes.
    pub(super) allows_trailing_commas: bool,
    /// Where the innermost argument starts.
    pub(super) argument_start: usize,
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

    /// Demands the end of the text, and gives every fault.
    pub(crate) fn finish(mut self) -> Vec<Diagnostic> {
        if !self.cursor.at(Kind::End) {
            self.cursor.expected(Kind::End.describe());
        }
        self.cursor.finish()
    }

    /// `node`, placed from `start` to the last token read.
    #[inline]
    pub(super) fn since<T>(&self, start: Span, node: T) -> Spanned<T> {
        Spanned { node, span: self.cursor.since(start) }
    }

    /// The kind of the token after the next.
    #[inline]
    pub(super) fn next_kind(&self) -> Kind {
        self.cursor.lookahead().next().map_or(Kind::End, |token| token.kind)
    }

    #[inline]
    pub(super) fn at_name(&self) -> bool {
        let kind = self.cursor.peek().kind;
        matches!(kind, Kind::Name | Kind::EscapedName) || self.allows_keywords && kind.is_keyword()
    }

    pub(super) fn name(&mut self) -> Parse<Name<'s>> {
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
    pub(super) fn plain_name(&mut self) -> Name<'s> {
        let span = self.cursor.bump().span;
        Spanned { node: Cow::Borrowed(self.cursor.text(span)), span }
    }

    pub(super) fn comma(&self) -> Separator<Kind> {
        if self.allows_trailing_commas { Separator::MayTrail(Kind::Comma) } else { Separator::Between(Kind::Comma) }
    }

    /// Items between commas, then `close`.
    pub(super) fn list<T>(&mut self, close: Kind, item: impl FnMut(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        Cursor::collect_list(self, self.comma(), close, item)
    }

    pub(super) fn parenthesized<T>(&mut self, item: impl FnMut(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        self.cursor.expect(Kind::OpenParen)?;
        self.list(Kind::CloseParen, item)
    }
}
