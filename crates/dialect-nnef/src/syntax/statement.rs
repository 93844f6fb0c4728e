//! Parses the statements of a body, and finds the next statement after a faulty one.

use ir_core::Span;
use ir_syntax::{Cursor, Reported};

use super::expression::blank;
use super::lexer::Kind;
use super::parser::{Parse, Parser};
use super::tree::{Assignment, Expr, ExprKind, Name, Pattern};

impl<'s> Parser<'s> {
    /// Reads a `{`, skipping what stands before it.
    pub(super) fn open_body(&mut self) {
        if !self.cursor.at(Kind::OpenBrace) {
            self.cursor.expected("`{`");
            self.cursor.skip_until(|token| matches!(token.kind, Kind::OpenBrace | Kind::Fragment | Kind::Graph));
        }
        self.in_body = self.cursor.eat(Kind::OpenBrace);
    }

    /// Reads a `}`. If the file ends after a whole statement, the error points just past that statement.
    fn close_body(&mut self) {
        let previous = self.cursor.previous();
        if self.cursor.at(Kind::End) && self.cursor.text(previous) == ";" {
            self.cursor.resume_at(previous.end());
        }
        self.cursor.expect(Kind::CloseBrace).ok();
        self.in_body = false;
    }

    /// The next statement of the open body, or `None` once that is closed.
    pub(crate) fn next_assignment(&mut self) -> Option<Assignment<'s>> {
        if self.in_body && self.at_end_of_body() {
            self.close_body();
        }
        if !self.in_body {
            return None;
        }
        let start = self.cursor.peek().span;
        let mut assignment = Assignment { target: Pattern::Name(Name::unplaced("".into())), value: blank() };
        match self.assignment_into(&mut assignment) {
            Ok(()) => Some(assignment),
            Err(Reported { .. }) => Some(self.recover(start)),
        }
    }

    /// Whether a body ends here, or should have.
    fn at_end_of_body(&self) -> bool {
        match self.cursor.peek().kind {
            Kind::CloseBrace | Kind::End => true,
            Kind::Fragment | Kind::Graph => self.next_kind() == Kind::Name,
            _ => false,
        }
    }

    fn assignment_into(&mut self, Assignment { target, value }: &mut Assignment<'s>) -> Parse<()> {
        let start = self.cursor.peek().span;
        *target = if self.cursor.at(Kind::Name) { Pattern::Name(self.plain_name()) } else { self.pattern()? };
        if self.cursor.at(Kind::Comma) {
            let parts = self.more_after(target.clone(), Self::pattern)?;
            *target = Pattern::Tuple(self.since(start, parts));
        }
        self.cursor.expect(Kind::Assign)?;
        self.expression_into(value)?;
        if self.cursor.at(Kind::Comma) {
            let start = value.span;
            let items = self.more_after(std::mem::replace(value, blank()), Self::expression)?;
            *value = self.since(start, ExprKind::Tuple(items));
        }
        self.semicolon()
    }

    /// `first`, and an item after each comma that follows.
    pub(super) fn more_after<T>(&mut self, first: T, item: fn(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        let mut items = vec![first];
        while self.cursor.eat(Kind::Comma) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn pattern(&mut self) -> Parse<Pattern<'s>> {
        let start = self.cursor.peek().span;
        if self.cursor.eat(Kind::OpenBracket) {
            let parts = Cursor::nested(self, |parser| parser.list(Kind::CloseBracket, Self::pattern))?;
            Ok(Pattern::Array(self.since(start, parts)))
        } else if self.cursor.at(Kind::OpenParen) {
            let parts = Cursor::nested(self, |parser| parser.parenthesized(Self::pattern))?;
            Ok(<[_; 1]>::try_from(parts).map_or_else(|parts| Pattern::Tuple(self.since(start, parts)), |[only]| only))
        } else {
            self.name().map(Pattern::Name)
        }
    }

    /// Reads a `;`. One that is missing at the end of a line is reported there, not on the next line.
    #[inline]
    pub(super) fn semicolon(&mut self) -> Parse<()> {
        if self.cursor.eat(Kind::Semicolon) {
            return Ok(());
        }
        Err(match self.indentation(self.cursor.peek().span) {
            Some(_) => self.cursor.error(self.cursor.previous(), "expected `;` after this"),
            None => self.cursor.expected("`;`"),
        })
    }

    /// How far a token is indented, if it is the first on its line.
    fn indentation(&self, token: Span) -> Option<usize> {
        let before = self.text.get(..token.start())?;
        let line_start = before.trim_end_matches([' ', '\t']);
        line_start.ends_with(['\n', '\r']).then(|| before.len() - line_start.len())
    }

    /// Skips the rest of the faulty statement that began at `start`.
    ///
    /// Gives a statement that stands for it and assigns the names on its left, so that their uses
    /// are not reported as further faults.
    #[cold]
    fn recover(&mut self, start: Span) -> Assignment<'s> {
        let fault = self.cursor.peek().span.start().max(start.end());
        let indentation = self.indentation(start);
        self.cursor.resume_at(start.start());
        let (mut names, mut on_the_left) = (Vec::new(), true);
        loop {
            let kind = self.cursor.peek().kind;
            on_the_left &= kind != Kind::Assign;
            if on_the_left && self.at_name() {
                names.extend(self.name().map(Pattern::Name));
            } else {
                self.cursor.bump();
            }
            let is_past_fault = self.cursor.peek().span.start() >= fault;
            if self.cursor.at(Kind::End) || is_past_fault && self.at_fresh_start(kind, indentation) {
                break;
            }
        }
        let value: Expr<'s> = self.since(start, ExprKind::Invalid);
        Assignment { target: Pattern::Tuple(self.since(start, names)), value }
    }

    /// Whether a statement seems to start here, after a token of kind `previous`.
    ///
    /// Neither sign is enough alone: a `;` may be the fault itself, and a line may continue a long call.
    fn at_fresh_start(&self, previous: Kind, faulty_indentation: Option<usize>) -> bool {
        let indentation = self.indentation(self.cursor.peek().span);
        let could_start = self.at_name() || matches!(self.cursor.peek().kind, Kind::OpenBracket | Kind::OpenParen);
        match previous {
            _ if self.at_end_of_body() => true,
            Kind::Semicolon => could_start || indentation.is_some(),
            Kind::Comma => false,
            _ => could_start && indentation.is_some_and(|depth| depth <= faulty_indentation.unwrap_or(usize::MAX)),
        }
    }
}
