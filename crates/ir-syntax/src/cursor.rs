//! The state of a hand-written recursive-descent parser: tokens, errors and depth.
//!
//! A parsing function returns `Err(Reported)` once it has recorded its error. The loop over
//! statements catches that, skips to a token of its choice and goes on, so one run reports
//! every independent fault.

use ir_core::{Diagnostic, Limit, Limits, Span};
use logos::{Lexer, Logos};

/// The kinds of token of one language: a `logos` enum without payloads.
pub trait TokenKind: Copy + Eq {
    /// Stands after the last token.
    const END: Self;
    /// Stands for text that is no token.
    const INVALID: Self;

    /// The kind as a message names it: `` `;` `` or `a number`.
    fn describe(self) -> &'static str;
}

/// A kind of token and its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Token<K> {
    /// What the token is.
    pub kind: K,
    /// Where it stands.
    pub span: Span,
}

/// The kind of token that parts the items of a [list](Cursor::list), and where it may stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Separator<K> {
    /// Only between two items.
    Between(K),
    /// Also after the last item.
    MayTrail(K),
}

/// Parsing failed, and the cursor holds the reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reported(());

/// A position in a stream of tokens, with one token of lookahead at hand and more on request.
pub struct Cursor<'s, K: Logos<'s, Source = str>> {
    lexer: Lexer<'s, K>,
    current: Token<K>,
    previous: Span,
    diagnostics: Vec<Diagnostic>,
    depth: usize,
    limits: Limits,
}

impl<'s, K> Cursor<'s, K>
where
    K: TokenKind + Logos<'s, Source = str, Extras: Default + Clone>,
{
    /// A cursor at the first token of `text`.
    pub fn new(text: &'s str, limits: &Limits) -> Self {
        let mut lexer = K::lexer(text);
        let current = Self::lex(&mut lexer);
        Self { lexer, current, previous: Span::default(), diagnostics: Vec::new(), depth: 0, limits: limits.clone() }
    }

    #[inline]
    fn lex(lexer: &mut Lexer<'s, K>) -> Token<K> {
        let kind = lexer.next().map_or(K::END, |kind| kind.unwrap_or(K::INVALID));
        Token { kind, span: lexer.span().into() }
    }

    /// The next token, which stays unread.
    #[inline]
    pub fn peek(&self) -> Token<K> {
        self.current
    }

    /// The tokens after the next one, without end: [`TokenKind::END`] repeats.
    pub fn lookahead(&self) -> impl Iterator<Item = Token<K>> + use<'s, K> {
        let mut lexer = self.lexer.clone();
        std::iter::repeat_with(move || Self::lex(&mut lexer))
    }

    /// Whether the next token is of this kind.
    #[inline]
    pub fn at(&self, kind: K) -> bool {
        self.current.kind == kind
    }

    /// Reads the next token.
    #[inline]
    pub fn bump(&mut self) -> Token<K> {
        self.previous = self.current.span;
        std::mem::replace(&mut self.current, Self::lex(&mut self.lexer))
    }

    /// Reads the next token if it is of this kind.
    #[inline]
    pub fn eat(&mut self, kind: K) -> bool {
        let found = self.at(kind);
        if found {
            self.bump();
        }
        found
    }

    /// Reads a token of this kind, or reports what stands there instead.
    #[inline]
    pub fn expect(&mut self, kind: K) -> Result<Token<K>, Reported> {
        if self.at(kind) { Ok(self.bump()) } else { Err(self.expected(kind.describe())) }
    }

    /// Reports that the next token is not `wanted`.
    #[cold]
    pub fn expected(&mut self, wanted: &str) -> Reported {
        const LONGEST_QUOTE: usize = 40;
        let Token { kind, span } = self.current;
        if kind == K::END {
            return self.error(self.previous, format!("expected {wanted}, found the end of the file"));
        }
        let found: String = self.text(span).chars().take(LONGEST_QUOTE).collect();
        self.error(span, format!("expected {wanted}, found `{found}`"))
    }

    /// Reports an error.
    pub fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.report(Diagnostic::error(message).at(span))
    }

    /// Records a diagnostic, unless the last one was about the same place: that would be its echo.
    #[cold]
    pub fn report(&mut self, diagnostic: Diagnostic) -> Reported {
        let place = |said: &Diagnostic| (said.severity, said.span);
        if diagnostic.span.is_none() || self.diagnostics.last().map(place) != Some(place(&diagnostic)) {
            self.diagnostics.push(diagnostic);
        }
        Reported(())
    }

    /// Skips to the first token that `stop` accepts, or to the end, and leaves it unread.
    pub fn skip_until(&mut self, mut stop: impl FnMut(Token<K>) -> bool) {
        while !self.at(K::END) && !stop(self.current) {
            self.bump();
        }
    }

    /// Goes on reading at a byte offset, after text that the parser took as it stands.
    pub fn resume_at(&mut self, offset: usize) {
        let text = self.lexer.source();
        let offset = if text.is_char_boundary(offset) { offset } else { text.len() };
        self.lexer = K::lexer(text);
        self.lexer.bump(offset);
        self.previous = Span::new(offset, offset);
        self.current = Self::lex(&mut self.lexer);
    }

    /// Runs `parse` one level deeper, or reports the nesting limit. Every recursion of a parser goes through here.
    #[inline]
    pub fn nested<P: AsMut<Self>, T>(
        parser: &mut P,
        parse: impl FnOnce(&mut P) -> Result<T, Reported>,
    ) -> Result<T, Reported> {
        let cursor = parser.as_mut();
        if let Err(exceeded) = cursor.limits.check(Limit::Nesting, cursor.depth + 1) {
            return Err(cursor.error(cursor.current.span, exceeded.to_string()));
        }
        cursor.depth += 1;
        let parsed = parse(parser);
        parser.as_mut().depth -= 1;
        parsed
    }

    /// Runs `item` for each item of a list, then reads the token that closes it. The list may be empty.
    #[inline]
    pub fn list<P: AsMut<Self>>(
        parser: &mut P,
        separator: Separator<K>,
        close: K,
        mut item: impl FnMut(&mut P) -> Result<(), Reported>,
    ) -> Result<(), Reported> {
        let (Separator::Between(comma) | Separator::MayTrail(comma)) = separator;
        let mut is_closed = parser.as_mut().eat(close);
        while !is_closed {
            item(parser)?;
            let cursor = parser.as_mut();
            let has_comma = cursor.eat(comma);
            is_closed = (!has_comma || matches!(separator, Separator::MayTrail(_))) && cursor.eat(close);
            if !has_comma && !is_closed {
                return Err(cursor.expected_either(comma, close));
            }
        }
        Ok(())
    }

    #[cold]
    fn expected_either(&mut self, first: K, second: K) -> Reported {
        self.expected(&format!("{} or {}", first.describe(), second.describe()))
    }

    /// The span from `start` to the last token read.
    #[inline]
    pub fn since(&self, start: Span) -> Span {
        start.to(self.previous)
    }

    /// The text under a span.
    #[inline]
    pub fn text(&self, span: Span) -> &'s str {
        self.lexer.source().get(span.range()).unwrap_or_default()
    }

    /// The span of the last token read.
    #[inline]
    pub fn previous(&self) -> Span {
        self.previous
    }

    /// Everything reported, in order.
    pub fn finish(self) -> Vec<Diagnostic> {
        self.diagnostics
    }
}

impl<'s, K: Logos<'s, Source = str>> std::fmt::Debug for Cursor<'s, K> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Cursor").finish_non_exhaustive()
    }
}
