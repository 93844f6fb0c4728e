//! Parses expressions, by precedence climbing.

use ir_core::Span;
use ir_syntax::Cursor;

use super::declaration::primitive_of;
use super::lexer::{Kind, unquote};
use super::{Parse, Parser};
use crate::ast::{Argument, BinaryOp, Builtin, Call, Comprehension, Expr, ExprKind, IfElse, Name, Precedence, UnaryOp};

#[inline]
fn binary_operator(kind: Kind) -> Option<BinaryOp> {
    Some(match kind {
        Kind::In => BinaryOp::In,
        Kind::And => BinaryOp::And,
        Kind::Or => BinaryOp::Or,
        Kind::Less => BinaryOp::Less,
        Kind::LessOrEqual => BinaryOp::LessOrEqual,
        Kind::Greater => BinaryOp::Greater,
        Kind::GreaterOrEqual => BinaryOp::GreaterOrEqual,
        Kind::Equal => BinaryOp::Equal,
        Kind::NotEqual => BinaryOp::NotEqual,
        Kind::Plus => BinaryOp::Add,
        Kind::Minus => BinaryOp::Subtract,
        Kind::Star => BinaryOp::Multiply,
        Kind::Slash => BinaryOp::Divide,
        Kind::Caret => BinaryOp::Power,
        _ => return None,
    })
}

impl<'s> Parser<'s> {
    #[inline]
    pub(super) fn expression(&mut self) -> Parse<Expr<'s>> {
        let value = self.tighter_than(Precedence::IfElse)?;
        if self.cursor.at(Kind::If) { Cursor::nested(self, |parser| parser.if_else(value)) } else { Ok(value) }
    }

    fn if_else(&mut self, then: Expr<'s>) -> Parse<Expr<'s>> {
        self.cursor.bump();
        let condition = self.expression()?;
        self.cursor.expect(Kind::Else)?;
        let otherwise = self.expression()?;
        Ok(self.since(then.span, ExprKind::IfElse(Box::new(IfElse { then, condition, otherwise }))))
    }

    /// An expression whose operators all bind tighter than `floor`.
    #[inline]
    fn tighter_than(&mut self, floor: Precedence) -> Parse<Expr<'s>> {
        let mut left = self.operand()?;
        while let Some(level) = self.operator().map(BinaryOp::precedence).filter(|&level| level > floor) {
            left = self.chain(left, level)?;
        }
        Ok(left)
    }

    #[inline]
    fn operator(&self) -> Option<BinaryOp> {
        binary_operator(self.cursor.peek().kind)
    }

    /// The run of operators of one level that follows `first`.
    fn chain(&mut self, first: Expr<'s>, level: Precedence) -> Parse<Expr<'s>> {
        let mut rest = Vec::new();
        while let Some(operator) = self.operator().filter(|operator| operator.precedence() == level) {
            self.cursor.bump();
            let is_bracketed = self.cursor.at(Kind::OpenParen);
            let parse = |parser: &mut Self| parser.tighter_than(level);
            // `a + (b + (c + ...` is one level of nesting a parenthesis, which counts itself.
            rest.push((operator, if is_bracketed { parse(self) } else { Cursor::nested(self, parse) }?));
        }
        Ok(self.since(first.span, ExprKind::Binary(Box::new(first), rest)))
    }

    fn operand(&mut self) -> Parse<Expr<'s>> {
        let token = self.cursor.peek();
        let node = match token.kind {
            Kind::Name | Kind::EscapedName => self.name_or_call(),
            Kind::IntegerLiteral | Kind::ScalarLiteral => self.number(false),
            // `concat([concat([...` is one level of nesting a call.
            Kind::OpenBracket if token.span.start() == self.argument_start => self.array(),
            Kind::OpenBracket => Cursor::nested(self, Self::array),
            Kind::OpenParen => Cursor::nested(self, Self::parentheses),
            Kind::Minus => self.prefixed(UnaryOp::Minus),
            Kind::Plus => self.prefixed(UnaryOp::Plus),
            Kind::Bang => self.prefixed(UnaryOp::Not),
            _ if self.at_keyword_as_name() => self.name_or_call(),
            _ => self.word_or_string(),
        }?;
        let operand = self.since(token.span, node);
        if self.cursor.at(Kind::OpenBracket) { self.subscripts(operand) } else { Ok(operand) }
    }

    /// Before a `(`, a keyword is still the built-in function of that name.
    fn at_keyword_as_name(&self) -> bool {
        self.at_name() && self.next_kind() != Kind::OpenParen
    }

    fn word_or_string(&mut self) -> Parse<ExprKind<'s>> {
        let token = self.cursor.peek();
        let node = match token.kind {
            Kind::True | Kind::False => ExprKind::Logical(token.kind == Kind::True),
            Kind::StringLiteral => ExprKind::String(unquote(self.cursor.text(token.span))),
            Kind::UnclosedString => return Err(self.cursor.error(token.span, "this string is not closed on its line")),
            Kind::ShapeOf => return self.builtin(Builtin::ShapeOf),
            Kind::LengthOf => return self.builtin(Builtin::LengthOf),
            Kind::RangeOf => return self.builtin(Builtin::RangeOf),
            kind => match primitive_of(kind).filter(|_| kind != Kind::Question) {
                Some(primitive) => return self.builtin(Builtin::Convert(primitive)),
                None => return Err(self.cursor.expected("an expression")),
            },
        };
        self.cursor.bump();
        Ok(node)
    }

    fn number(&mut self, is_negative: bool) -> Parse<ExprKind<'s>> {
        let token = self.cursor.bump();
        let digits = self.cursor.text(token.span);
        let number = if token.kind == Kind::ScalarLiteral {
            digits.parse().ok().map(|size: f64| ExprKind::Scalar(if is_negative { -size } else { size }))
        } else if is_negative {
            digits.parse().ok().and_then(|size| 0_i64.checked_sub_unsigned(size)).map(ExprKind::Integer)
        } else {
            digits.parse().ok().map(ExprKind::Integer)
        };
        number.ok_or_else(|| self.cursor.error(token.span, "this integer does not fit in 64 bits"))
    }

    fn prefixed(&mut self, operator: UnaryOp) -> Parse<ExprKind<'s>> {
        self.cursor.bump();
        let at_number = matches!(self.cursor.peek().kind, Kind::IntegerLiteral | Kind::ScalarLiteral);
        let binds_tighter = |kind| matches!(kind, Kind::Caret | Kind::OpenBracket);
        if operator == UnaryOp::Minus && at_number && !binds_tighter(self.next_kind()) {
            return self.number(true);
        }
        let operand = Cursor::nested(self, |parser| parser.tighter_than(Precedence::Prefix))?;
        Ok(ExprKind::Unary(operator, Box::new(operand)))
    }

    fn builtin(&mut self, builtin: Builtin) -> Parse<ExprKind<'s>> {
        self.cursor.bump();
        self.cursor.expect(Kind::OpenParen)?;
        let argument = Cursor::nested(self, Self::expression)?;
        self.cursor.expect(Kind::CloseParen)?;
        Ok(ExprKind::Builtin(builtin, Box::new(argument)))
    }

    fn parentheses(&mut self) -> Parse<ExprKind<'s>> {
        self.cursor.bump();
        if self.cursor.at(Kind::CloseParen) {
            return Err(self.cursor.expected("an expression"));
        }
        let items = self.list(Kind::CloseParen, Self::expression)?;
        Ok(<[_; 1]>::try_from(items).map_or_else(ExprKind::Tuple, |[only]| only.node))
    }

    fn array(&mut self) -> Parse<ExprKind<'s>> {
        self.cursor.bump();
        let is_item = |next| matches!(next, Kind::Comma | Kind::CloseBracket);
        if self.cursor.at(Kind::For) && !(self.at_name() && is_item(self.next_kind())) {
            self.cursor.bump();
            return self.comprehension();
        }
        self.list(Kind::CloseBracket, Self::expression).map(ExprKind::Array)
    }

    fn comprehension(&mut self) -> Parse<ExprKind<'s>> {
        let first = self.iterator()?;
        let iterators = self.more_after(first, Self::iterator)?;
        let filter = self.cursor.eat(Kind::If).then(|| self.expression()).transpose()?;
        self.cursor.expect(Kind::Yield)?;
        let item = self.expression()?;
        self.cursor.expect(Kind::CloseBracket)?;
        Ok(ExprKind::Comprehension(Box::new(Comprehension { iterators, filter, item })))
    }

    /// `NAME in ARRAY`. An `if` after the array belongs to the comprehension.
    fn iterator(&mut self) -> Parse<(Name<'s>, Expr<'s>)> {
        let name = self.name()?;
        self.cursor.expect(Kind::In)?;
        Ok((name, self.tighter_than(Precedence::IfElse)?))
    }

    fn subscripts(&mut self, sequence: Expr<'s>) -> Parse<Expr<'s>> {
        if !self.cursor.eat(Kind::OpenBracket) {
            return Ok(sequence);
        }
        Cursor::nested(self, |parser| {
            let item = parser.subscript(sequence)?;
            parser.subscripts(item)
        })
    }

    fn subscript(&mut self, sequence: Expr<'s>) -> Parse<Expr<'s>> {
        let start: Span = sequence.span;
        let node = match self.bound_before(Kind::Colon)? {
            Some(index) if !self.cursor.at(Kind::Colon) => ExprKind::Index(Box::new(sequence), index),
            begin => {
                self.cursor.bump();
                ExprKind::Range(Box::new(sequence), begin, self.bound_before(Kind::CloseBracket)?)
            }
        };
        self.cursor.expect(Kind::CloseBracket)?;
        Ok(self.since(start, node))
    }

    fn bound_before(&mut self, next: Kind) -> Parse<Option<Box<Expr<'s>>>> {
        if self.cursor.at(next) { Ok(None) } else { self.expression().map(|bound| Some(Box::new(bound))) }
    }

    #[inline]
    fn name_or_call(&mut self) -> Parse<ExprKind<'s>> {
        let name = self.name()?;
        if self.cursor.at(Kind::OpenParen) || self.at_generic_argument() {
            Cursor::nested(self, |parser| parser.call(name))
        } else {
            Ok(ExprKind::Name(name.node))
        }
    }

    /// Tells `f<scalar>(x)` from `a < scalar(b)`.
    #[inline]
    fn at_generic_argument(&self) -> bool {
        self.cursor.at(Kind::Less) && {
            let mut kinds = self.cursor.lookahead().map(|token| token.kind);
            kinds.next().and_then(primitive_of).is_some() && kinds.next() == Some(Kind::Greater)
        }
    }

    fn call(&mut self, name: Name<'s>) -> Parse<ExprKind<'s>> {
        let mut generic = None;
        if self.cursor.eat(Kind::Less) {
            generic = Some(self.primitive()?);
            self.cursor.expect(Kind::Greater)?;
        }
        let arguments = self.parenthesized(Self::argument)?;
        Ok(ExprKind::Call(Box::new(Call { name, generic, arguments })))
    }

    fn argument(&mut self) -> Parse<Argument<'s>> {
        let mut name = None;
        if self.at_name() && self.next_kind() == Kind::Assign {
            name = Some(self.name()?);
            self.cursor.bump();
        }
        self.argument_start = self.cursor.peek().span.start();
        Ok(Argument { name, value: self.expression()? })
    }
}
