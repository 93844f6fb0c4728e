//! Parses expressions, by precedence climbing.
//!
//! Nearly all of a network's text is names, integers and lists of them. The functions that read those write each
//! node straight into its place in the tree: passing it up through `Result`s stalls the processor on every copy.

use ir_core::Span;
use ir_syntax::Cursor;

use super::declaration::primitive_of;
use super::lexer::{Kind, unquote};
use super::parser::{Parse, Parser};
use super::tree::{
    Argument, BinaryOp, Builtin, Call, Comprehension, Expr, ExprKind, IfElse, Name, Precedence, Spanned, UnaryOp,
};

/// Room for a convolution's arguments and for an image's shape, so that a list seldom grows.
const USUAL_ARGUMENTS: usize = 8;
const USUAL_ITEMS: usize = 4;

/// The place of an expression that is yet to be read.
#[inline]
pub(super) fn blank<'s>() -> Expr<'s> {
    Spanned { node: ExprKind::Invalid, span: Span::default() }
}

/// Appends an item, and lends it to be filled in.
#[inline(always)]
fn pushed<T>(items: &mut Vec<T>, item: T) -> &mut T {
    let position = items.len();
    items.push(item);
    &mut items[position]
}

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
    pub(super) fn expression(&mut self) -> Parse<Expr<'s>> {
        let mut expr = blank();
        self.expression_into(&mut expr).map(|()| expr)
    }

    #[inline(always)]
    pub(super) fn expression_into(&mut self, expr: &mut Expr<'s>) -> Parse<()> {
        self.operand_into(expr)?;
        match self.cursor.peek().kind {
            Kind::Comma | Kind::CloseParen | Kind::CloseBracket | Kind::Semicolon => Ok(()),
            _ => self.extend(expr),
        }
    }

    /// Adds to an operand the subscripts, the operators and the `if` that follow it.
    fn extend(&mut self, expr: &mut Expr<'s>) -> Parse<()> {
        let value = self.operators_after(std::mem::replace(expr, blank()), Precedence::IfElse)?;
        *expr = if self.cursor.at(Kind::If) { Cursor::nested(self, |parser| parser.if_else(value))? } else { value };
        Ok(())
    }

    fn if_else(&mut self, then: Expr<'s>) -> Parse<Expr<'s>> {
        self.cursor.bump();
        let condition = self.expression()?;
        self.cursor.expect(Kind::Else)?;
        let otherwise = self.expression()?;
        Ok(self.since(then.span, ExprKind::IfElse(Box::new(IfElse { then, condition, otherwise }))))
    }

    /// An expression whose operators all bind tighter than `floor`.
    fn tighter_than(&mut self, floor: Precedence) -> Parse<Expr<'s>> {
        let mut first = blank();
        self.operand_into(&mut first)?;
        self.operators_after(first, floor)
    }

    fn operators_after(&mut self, first: Expr<'s>, floor: Precedence) -> Parse<Expr<'s>> {
        let mut left = self.subscripts(first)?;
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
            // A parenthesis counts its own level, so that each `+ (` of `a + (b + (c + ...` is one and not two.
            rest.push((operator, if is_bracketed { parse(self) } else { Cursor::nested(self, parse) }?));
        }
        Ok(self.since(first.span, ExprKind::Binary(Box::new(first), rest)))
    }

    /// Reads an operand, without its subscripts.
    #[inline(always)]
    fn operand_into(&mut self, expr: &mut Expr<'s>) -> Parse<()> {
        let (token, node) = (self.cursor.peek(), &mut expr.node);
        match token.kind {
            Kind::Name => {
                let name = self.plain_name();
                self.name_or_call_into(name, node)?;
            }
            Kind::IntegerLiteral => *node = ExprKind::Integer(self.integer(false)?),
            _ => self.other_operand_into(node)?,
        }
        expr.span = self.cursor.since(token.span);
        Ok(())
    }

    fn other_operand_into(&mut self, node: &mut ExprKind<'s>) -> Parse<()> {
        let token = self.cursor.peek();
        *node = match token.kind {
            // The call has counted the level, so that each `concat([` of `concat([concat([...` is one and not two.
            Kind::OpenBracket if token.span.start() == self.argument_start => return self.array_into(node),
            Kind::OpenBracket => return Cursor::nested(self, |parser| parser.array_into(node)),
            Kind::OpenParen => return Cursor::nested(self, |parser| parser.parentheses_into(node)),
            Kind::ScalarLiteral => ExprKind::Scalar(self.scalar()?),
            Kind::StringLiteral => {
                self.cursor.bump();
                ExprKind::String(unquote(self.cursor.text(token.span)))
            }
            Kind::Minus => self.prefixed(UnaryOp::Minus)?,
            Kind::Plus => self.prefixed(UnaryOp::Plus)?,
            Kind::Bang => self.prefixed(UnaryOp::Not)?,
            kind if kind == Kind::EscapedName || self.at_keyword_as_name() => {
                return self.name().and_then(|name| self.name_or_call_into(name, node));
            }
            _ => self.logical_or_builtin()?,
        };
        Ok(())
    }

    /// Before a `(`, a keyword is still the built-in function of that name.
    fn at_keyword_as_name(&self) -> bool {
        self.at_name() && self.next_kind() != Kind::OpenParen
    }

    fn logical_or_builtin(&mut self) -> Parse<ExprKind<'s>> {
        let token = self.cursor.peek();
        match token.kind {
            Kind::True | Kind::False => Ok(ExprKind::Logical(self.cursor.bump().kind == Kind::True)),
            Kind::UnclosedString => Err(self.cursor.error(token.span, "this string is not closed on its line")),
            Kind::ShapeOf => self.builtin(Builtin::ShapeOf),
            Kind::LengthOf => self.builtin(Builtin::LengthOf),
            Kind::RangeOf => self.builtin(Builtin::RangeOf),
            kind => match primitive_of(kind).filter(|_| kind != Kind::Question) {
                Some(primitive) => self.builtin(Builtin::Convert(primitive)),
                None => Err(self.cursor.expected("an expression")),
            },
        }
    }

    /// The sign is applied digit by digit, since the least integer has no positive counterpart.
    #[inline(always)]
    fn integer(&mut self, is_negative: bool) -> Parse<i64> {
        let span = self.cursor.bump().span;
        let sign = if is_negative { -1 } else { 1 };
        let append = |value: i64, digit: &u8| value.checked_mul(10)?.checked_add(sign * i64::from(digit - b'0'));
        let value = self.text.as_bytes().get(span.range()).and_then(|digits| digits.iter().try_fold(0, append));
        value.ok_or_else(|| self.cursor.error(span, "this integer does not fit in 64 bits"))
    }

    fn scalar(&mut self) -> Parse<f64> {
        let value = self.cursor.text(self.cursor.peek().span).parse().map_err(|_| self.cursor.expected("a number"))?;
        self.cursor.bump();
        Ok(value)
    }

    fn prefixed(&mut self, operator: UnaryOp) -> Parse<ExprKind<'s>> {
        self.cursor.bump();
        // A sign is part of a literal, unless what follows the literal binds tighter: `-2 ^ 2` is -4.
        let is_sign = || operator == UnaryOp::Minus && !matches!(self.next_kind(), Kind::Caret | Kind::OpenBracket);
        match self.cursor.peek().kind {
            Kind::IntegerLiteral if is_sign() => return self.integer(true).map(ExprKind::Integer),
            Kind::ScalarLiteral if is_sign() => return self.scalar().map(|size| ExprKind::Scalar(-size)),
            _ => {}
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

    fn parentheses_into(&mut self, node: &mut ExprKind<'s>) -> Parse<()> {
        self.cursor.bump();
        if self.cursor.at(Kind::CloseParen) {
            return Err(self.cursor.expected("an expression"));
        }
        let mut items = self.items(Kind::CloseParen)?;
        *node = if items.len() == 1 { items.remove(0).node } else { ExprKind::Tuple(items) };
        Ok(())
    }

    fn array_into(&mut self, node: &mut ExprKind<'s>) -> Parse<()> {
        self.cursor.bump();
        let ends_an_item = |next| matches!(next, Kind::Comma | Kind::CloseBracket);
        if self.cursor.at(Kind::For) && !(self.at_name() && ends_an_item(self.next_kind())) {
            self.cursor.bump();
            *node = self.comprehension()?;
        } else {
            *node = ExprKind::Array(self.items(Kind::CloseBracket)?);
        }
        Ok(())
    }

    #[inline(always)]
    fn items(&mut self, close: Kind) -> Parse<Vec<Expr<'s>>> {
        let mut items = Vec::with_capacity(USUAL_ITEMS);
        Cursor::list(self, self.comma(), close, |parser| parser.expression_into(pushed(&mut items, blank())))?;
        Ok(items)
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
        let start = sequence.span;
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

    #[inline(always)]
    fn name_or_call_into(&mut self, name: Name<'s>, node: &mut ExprKind<'s>) -> Parse<()> {
        if self.cursor.at(Kind::OpenParen) || self.cursor.at(Kind::Less) && self.at_generic_argument() {
            let mut call = Box::new(Call { name, generic: None, arguments: Vec::with_capacity(USUAL_ARGUMENTS) });
            Cursor::nested(self, |parser| parser.arguments_into(&mut call))?;
            *node = ExprKind::Call(call);
        } else {
            *node = ExprKind::Name(name.node);
        }
        Ok(())
    }

    /// At a `<`, tells `f<scalar>(x)` from `a < scalar(b)`.
    fn at_generic_argument(&self) -> bool {
        let mut kinds = self.cursor.lookahead().map(|token| token.kind);
        kinds.next().and_then(primitive_of).is_some() && kinds.next() == Some(Kind::Greater)
    }

    /// Reads all of a call that follows its name.
    fn arguments_into(&mut self, call: &mut Call<'s>) -> Parse<()> {
        if self.cursor.eat(Kind::Less) {
            call.generic = Some(self.primitive()?);
            self.cursor.expect(Kind::Greater)?;
        }
        self.cursor.expect(Kind::OpenParen)?;
        Cursor::list(self, self.comma(), Kind::CloseParen, |parser| {
            parser.argument_into(pushed(&mut call.arguments, Argument { name: None, value: blank() }))
        })
    }

    #[inline(always)]
    fn argument_into(&mut self, argument: &mut Argument<'s>) -> Parse<()> {
        if self.at_name() && self.next_kind() == Kind::Assign {
            argument.name = Some(if self.cursor.at(Kind::Name) { self.plain_name() } else { self.name()? });
            self.cursor.bump();
        }
        self.argument_start = self.cursor.peek().span.start();
        self.expression_into(&mut argument.value)
    }
}
