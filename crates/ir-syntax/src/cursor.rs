//! The state of a hand-written recursive-descent parser: tokens, errors and depth.
//!
//! A parsing function returns `Err(Reported)` once it has recorded its error. The loop over
//! statements catches that, skips to a token of its choice and goes on, so one run reports
//! every independent fault.

use std::ops::Range;

use ir_core::{Diagnostic, Limit, Limits, Span};

/// The kinds of token of one language, and its lexer.
pub trait TokenKind: Copy + Eq {
    /// Stands after the last token.
    const END: Self;

    /// The first token of `text` past any blanks and comments, and its bytes, of which there is at least one.
    /// Text that is no token needs a kind too.
    fn first_in(text: &str) -> Option<(Self, Range<usize>)>;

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

/// The kind of token that separates the items of a [list](Cursor::list), and where it may stand.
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
#[derive(Debug)]
pub struct Cursor<'s, K> {
    text: &'s str,
    /// The offset just past `current`.
    lexed: usize,
    current: Token<K>,
    previous: Span,
    diagnostics: Vec<Diagnostic>,
    errors: usize,
    depth: usize,
    limits: Limits,
}

impl<'s, K: TokenKind> Cursor<'s, K> {
    /// A cursor at the first token of `text`.
    pub fn new(text: &'s str, limits: &Limits) -> Self {
        Self::starting_at(text, 0, limits)
    }

    /// A cursor at the first token from a byte offset on. Its spans still count from the start of `text`.
    pub fn starting_at(text: &'s str, offset: usize, limits: &Limits) -> Self {
        let mut lexed = offset;
        let current = Self::lex(text, &mut lexed);
        Self {
            text,
            lexed,
            current,
            previous: Span::new(offset, offset),
            diagnostics: Vec::new(),
            errors: 0,
            depth: 0,
            limits: limits.clone(),
        }
    }

    /// The token at `offset`, which moves past it.
    #[inline]
    fn lex(text: &str, offset: &mut usize) -> Token<K> {
        let (kind, bytes) = match text.get(*offset..).and_then(K::first_in) {
            Some((kind, bytes)) => (kind, *offset + bytes.start..*offset + bytes.end),
            None => (K::END, text.len()..text.len()),
        };
        *offset = bytes.end;
        Token { kind, span: bytes.into() }
    }

    /// The next token, which stays unread.
    #[inline]
    pub fn peek(&self) -> Token<K> {
        self.current
    }

    /// The tokens after the next one, without end: [`TokenKind::END`] repeats.
    pub fn lookahead(&self) -> impl Iterator<Item = Token<K>> + use<'s, K> {
        let (text, mut offset) = (self.text, self.lexed);
        std::iter::repeat_with(move || Self::lex(text, &mut offset))
    }

    /// Whether the next token is of this kind.
    #[inline]
    pub fn at(&self, kind: K) -> bool {
        self.current.kind == kind
    }

    /// Whether a line ends between the last token read and the next.
    #[inline]
    pub fn at_line_start(&self) -> bool {
        self.text(Span::new(self.previous.end(), self.current.span.start())).contains(['\n', '\r'])
    }

    /// Reads the next token.
    #[inline]
    pub fn bump(&mut self) -> Token<K> {
        self.previous = self.current.span;
        std::mem::replace(&mut self.current, Self::lex(self.text, &mut self.lexed))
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
        // A no-break space would look like any other.
        let visible =
            |c: char| if c.is_whitespace() && !c.is_ascii() { c.escape_unicode().to_string() } else { c.into() };
        let found: String = self.text(span).chars().take(LONGEST_QUOTE).map(visible).collect();
        self.error(span, format!("expected {wanted}, found `{found}`"))
    }

    /// Reports an error.
    pub fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.report(Diagnostic::error(message).at(span))
    }

    /// Records a diagnostic, unless the last one was about the same place, which makes this a follow-on error.
    ///
    /// After ten thousand errors, one more says that the rest are not listed.
    #[cold]
    pub fn report(&mut self, diagnostic: Diagnostic) -> Reported {
        const MOST_ERRORS: usize = 10_000;
        let place = |diagnostic: &Diagnostic| (diagnostic.severity, diagnostic.span);
        if diagnostic.span.is_none() || self.diagnostics.last().map(place) != Some(place(&diagnostic)) {
            self.errors += usize::from(diagnostic.is_error());
            if self.errors <= MOST_ERRORS {
                self.diagnostics.push(diagnostic);
            } else if diagnostic.is_error() && self.errors == MOST_ERRORS + 1 {
                self.diagnostics.push(Diagnostic::error("further errors are not listed").at(diagnostic.span));
            }
        }
        Reported(())
    }

    /// Skips to the first token that `stop` accepts, or to the end, and leaves it unread.
    pub fn skip_until(&mut self, mut stop: impl FnMut(Token<K>) -> bool) {
        while !self.at(K::END) && !stop(self.current) {
            self.bump();
        }
    }

    /// Goes on reading at a byte offset, after text that the parser has read without the lexer.
    pub fn resume_at(&mut self, offset: usize) {
        self.lexed = offset;
        self.previous = Span::new(offset, offset);
        self.current = Self::lex(self.text, &mut self.lexed);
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

    /// Reads a [list](Self::list), and gives its items.
    #[inline]
    pub fn collect_list<P: AsMut<Self>, T>(
        parser: &mut P,
        separator: Separator<K>,
        close: K,
        mut item: impl FnMut(&mut P) -> Result<T, Reported>,
    ) -> Result<Vec<T>, Reported> {
        let mut items = Vec::new();
        Self::list(parser, separator, close, |parser| item(parser).map(|each| items.push(each)))?;
        Ok(items)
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
        self.text.get(span.range()).unwrap_or_default()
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
