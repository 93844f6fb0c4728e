//! A short cut for the statement that nearly all of a real network consists of: `y = f(x, k = [1, 2]);` on one line.
//!
//! It builds the tree that the parser would, straight from the bytes and in about half the time. It reports nothing:
//! at anything else, valid or not, it gives up, and the parser reads that statement from its start.

use std::borrow::Cow;

use ir_core::Span;

use super::declaration::primitive_of;
use super::lexer::{self, Kind};
use crate::ast::{Argument, Assignment, Call, Expr, ExprKind, Name, Pattern, Spanned};

/// A call, an array and a tuple.
const DEEPEST: usize = 3;

/// Room for a convolution's arguments, and for its shapes.
const USUAL_ARGUMENTS: usize = 8;
const USUAL_ITEMS: usize = 4;

/// The flat statement that starts with the plain name at `target`, and the offset past its `;`.
/// Its brackets may nest no deeper than `nesting`.
#[inline]
pub(super) fn statement(text: &str, target: Span, nesting: usize) -> Option<(Assignment<'_>, usize)> {
    let mut scanner = Scanner { text, rest: text.as_bytes().get(target.end()..)? };
    let target = Pattern::Name(Spanned { node: Cow::Borrowed(text.get(target.range())?), span: target });
    scanner.expect(b'=')?;
    let value = scanner.call(nesting.min(DEEPEST).checked_sub(1)?)?;
    scanner.expect(b';')?;
    Some((Assignment { target, value }, scanner.at()))
}

struct Scanner<'s> {
    text: &'s str,
    rest: &'s [u8],
}

impl<'s> Scanner<'s> {
    #[inline(always)]
    fn at(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    #[inline(always)]
    fn skip_spaces(&mut self) {
        while let [b' ', after @ ..] = self.rest {
            self.rest = after;
        }
    }

    #[inline(always)]
    fn eat(&mut self, wanted: u8) -> bool {
        loop {
            match self.rest {
                [byte, after @ ..] if *byte == wanted => {
                    self.rest = after;
                    return true;
                }
                [b' ', after @ ..] => self.rest = after,
                _ => return false,
            }
        }
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8) -> Option<()> {
        self.eat(byte).then_some(())
    }

    /// Moves past a token that the lexer found, and gives its kind and its text.
    #[inline(always)]
    fn take(&mut self, (kind, length): (Kind, usize)) -> Option<(Kind, &'s str)> {
        let start = self.at();
        self.rest = self.rest.get(length..)?;
        Some((kind, self.text.get(start..start + length)?))
    }

    #[inline(always)]
    fn word(&mut self) -> Option<(Kind, &'s str)> {
        let [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] = self.rest else { return None };
        self.take(lexer::word(self.rest))
    }

    #[inline(always)]
    fn name(&mut self) -> Option<Name<'s>> {
        self.skip_spaces();
        let (start, (Kind::Name, name)) = (self.at(), self.word()?) else { return None };
        Some(Spanned { node: Cow::Borrowed(name), span: Span::new(start, self.at()) })
    }

    /// Runs `item` for each item of a list, and reads the byte that closes it.
    #[inline(always)]
    fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        if self.eat(close) {
            return Some(());
        }
        loop {
            item(self)?;
            if !self.eat(b',') {
                return self.expect(close);
            }
        }
    }

    #[inline(always)]
    fn call(&mut self, nesting: usize) -> Option<Expr<'s>> {
        let name = self.name()?;
        let mut generic = None;
        if self.eat(b'<') {
            generic = Some(primitive_of(self.word()?.0)?);
            self.expect(b'>')?;
        }
        self.expect(b'(')?;
        let mut arguments = Vec::with_capacity(USUAL_ARGUMENTS);
        self.list(b')', |scanner| scanner.argument(nesting).map(|argument| arguments.push(argument)))?;
        let span = Span::new(name.span.start(), self.at());
        Some(Spanned { node: ExprKind::Call(Box::new(Call { name, generic, arguments })), span })
    }

    #[inline(always)]
    fn argument(&mut self, nesting: usize) -> Option<Argument<'s>> {
        Some(match self.value(nesting)? {
            Spanned { node: ExprKind::Name(node), span } if self.eat(b'=') => {
                Argument { name: Some(Spanned { node, span }), value: self.value(nesting)? }
            }
            value => Argument { name: None, value },
        })
    }

    /// A name or a literal. No operator can follow, as each caller then demands a comma or a bracket.
    #[inline(always)]
    fn value(&mut self, nesting: usize) -> Option<Expr<'s>> {
        self.skip_spaces();
        let (rest, start) = (self.rest, self.at());
        let node = match rest {
            [digit @ b'0'..=b'9', after @ ..] if matches!(after, [b',' | b')' | b']', ..]) => {
                self.rest = after;
                ExprKind::Integer((digit - b'0').into())
            }
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => match self.take(lexer::number(rest))? {
                (Kind::IntegerLiteral, digits) => ExprKind::Integer(digits.parse().ok()?),
                (_, digits) => ExprKind::Scalar(digits.parse().ok()?),
            },
            [b'[', ..] => ExprKind::Array(self.items(b']', nesting)?),
            [b'(', ..] => ExprKind::Tuple(self.items(b')', nesting).filter(|items| items.len() > 1)?),
            [quote @ (b'"' | b'\''), ..] => match self.take(lexer::string(rest, 1, *quote))? {
                (Kind::StringLiteral, token) => ExprKind::String(lexer::unquote(token)),
                _ => return None,
            },
            _ => match self.word()? {
                (Kind::Name, name) => ExprKind::Name(Cow::Borrowed(name)),
                (kind @ (Kind::True | Kind::False), _) => ExprKind::Logical(kind == Kind::True),
                _ => return None,
            },
        };
        Some(Spanned { node, span: Span::new(start, self.at()) })
    }

    /// The values from the opening bracket in hand up to `close`.
    fn items(&mut self, close: u8, nesting: usize) -> Option<Vec<Expr<'s>>> {
        let (nesting, mut items) = (nesting.checked_sub(1)?, Vec::with_capacity(USUAL_ITEMS));
        self.rest = self.rest.get(1..)?;
        self.list(close, |scanner| scanner.value(nesting).map(|item| items.push(item)))?;
        Some(items)
    }
}

#[cfg(test)]
mod tests {
    use ir_core::Limits;
    use ir_syntax::TokenKind;

    use crate::syntax::{Kind, Parser};

    /// Whether the short cut takes a statement. If so, its tree and its spans must be the parser's.
    fn is_taken(text: &str) -> bool {
        let Some((Kind::Name, target)) = Kind::first_in(text) else { return false };
        let Some((quick, end)) = super::statement(text, target.into(), 8) else { return false };
        let mut parser = Parser::new(text.get(..end).unwrap(), &Limits::default());
        assert_eq!(format!("{:?}", parser.assignment().ok()), format!("{:?}", Some(quick)), "{text}");
        assert_eq!(parser.finish(), [], "{text}");
        true
    }

    #[test]
    fn the_short_cut_agrees_with_the_parser_on_whatever_it_takes() {
        let samples = [
            "y = f();",
            "y=f<scalar>(x,[i, b],-0.5,k=[(1,-20), (3 ,4)] , e=[]) ;",
            r#"_y = f(s = 'a\'é', t = "", on = true, big = -9223372036854775808, tiny = 1e-5, whole = 2.);"#,
        ];
        for sample in samples {
            assert!(is_taken(sample), "{sample}");
            for (at, character) in sample.char_indices() {
                let (before, after) = (&sample[..at], &sample[at + character.len_utf8()..]);
                for edit in ["", " ", "\n", " in ", "i", "e"].into_iter().chain("0.,;=-+^<>()[]'\\#é".split("")) {
                    is_taken(&format!("{before}{edit}{after}"));
                    is_taken(&format!("{before}{edit}{character}{after}"));
                }
            }
        }
    }
}
