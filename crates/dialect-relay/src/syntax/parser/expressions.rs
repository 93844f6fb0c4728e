//! Expressions: infix operators, calls, projections and what they apply to.

use ir_core::Span;
use ir_syntax::Cursor;

use super::{Parsed, Parser};
use crate::syntax::ast::{ExprId, ExprKind, NamedValue, Operands, Value};
use crate::syntax::number::Scalar;
use crate::syntax::token::Kind;

/// The operator that an infix token calls, and its precedence. All are left-associative.
fn infix_operator(token: Kind) -> Option<(&'static str, u8)> {
    Some(match token {
        Kind::Star => ("multiply", 4),
        Kind::Slash => ("divide", 4),
        Kind::Plus => ("add", 3),
        Kind::Minus => ("subtract", 3),
        Kind::Less => ("less", 2),
        Kind::LessEqual => ("less_equal", 2),
        Kind::Greater => ("greater", 2),
        Kind::GreaterEqual => ("greater_equal", 2),
        Kind::Equal => ("equal", 1),
        Kind::NotEqual => ("not_equal", 1),
        _ => return None,
    })
}

impl Parser<'_> {
    /// `expression = postfix (OPERATOR postfix)*`
    pub(super) fn expression(&mut self) -> Parsed<ExprId> {
        Cursor::nested(self, |parser| {
            let first = parser.primary()?;
            parser.postfix_and_infix(first, 0)
        })
    }

    /// An expression that starts with a closure, in whose body `name` stands for the closure.
    pub(super) fn recursive_closure(&mut self, name: Span) -> Parsed<ExprId> {
        Cursor::nested(self, |parser| {
            let closure = parser.closure(Some(name))?;
            parser.postfix_and_infix(closure, 0)
        })
    }

    /// Extends a primary with calls, projections and the infix operators above `min_precedence`.
    fn postfix_and_infix(&mut self, primary: ExprId, min_precedence: u8) -> Parsed<ExprId> {
        let mut left = self.postfix(primary)?;
        while let Some((operator, precedence)) =
            infix_operator(self.kind()).filter(|&(_, precedence)| precedence > min_precedence)
        {
            let span = self.cursor.bump().span;
            let right = self.primary()?;
            let right = self.postfix_and_infix(right, precedence)?;
            left = self.push(ExprKind::Infix(operator), Operands::from_slice(&[left, right]), span);
        }
        Ok(left)
    }

    /// `postfix = primary (arguments | FIELD)*`
    fn postfix(&mut self, mut value: ExprId) -> Parsed<ExprId> {
        loop {
            let start = self.cursor.previous();
            let mut operands = Operands::from_slice(&[value]);
            let kind = match self.kind() {
                // Attributes of a function's call only guide TVM's lowering.
                Kind::OpenParen => self.arguments(&mut operands).map(|_| ExprKind::Call)?,
                Kind::Field => ExprKind::Field(self.field_index()?),
                _ => return Ok(value),
            };
            value = self.push(kind, operands, self.cursor.since(start));
        }
    }

    fn field_index(&mut self) -> Parsed<usize> {
        let span = self.cursor.bump().span;
        self.cursor.text(span)[1..].parse().map_err(|_| self.cursor.error(span, "no tuple has this many fields"))
    }

    /// `arguments = "(" argument,* attribute,* ")"`. Adds the arguments to `operands`.
    fn arguments(&mut self, operands: &mut Operands) -> Parsed<Vec<NamedValue>> {
        let mut attributes = Vec::new();
        self.cursor.expect(Kind::OpenParen)?;
        self.each_until(Kind::CloseParen, |parser| {
            if parser.at_attribute() {
                attributes.push(parser.attribute()?);
            } else if parser.at_attribute_node() {
                let reference = parser.meta_ref()?;
                attributes.push(NamedValue { name: None, value: Value::Meta(reference), span: reference.span });
            } else if attributes.is_empty() {
                operands.push(parser.argument()?);
            } else {
                return Err(parser.cursor.expected("an attribute, as arguments come first"));
            }
            Ok(())
        })?;
        Ok(attributes)
    }

    /// Whether `meta[relay.attrs.*]` is next.
    fn at_attribute_node(&self) -> bool {
        self.cursor.at(Kind::Meta)
            && self.cursor.lookahead().nth(1).is_some_and(|key| self.cursor.text(key.span).ends_with("Attrs"))
    }

    /// `argument = expression | binding ";" statements`
    pub(super) fn argument(&mut self) -> Parsed<ExprId> {
        if self.at_binding() { Cursor::nested(self, |parser| parser.sequence(None)) } else { self.expression() }
    }

    fn primary(&mut self) -> Parsed<ExprId> {
        match self.kind() {
            Kind::GraphName => Ok(self.graph_name_use()),
            Kind::Local => Ok(self.local_use()),
            Kind::Identifier => self.application(),
            Kind::OpenParen => self.parenthesized(),
            Kind::OpenBrace => self.nested_block(),
            Kind::Fn => self.closure(None),
            Kind::If => self.if_else(),
            Kind::Match | Kind::PartialMatch => self.match_arms(),
            Kind::Ref => self.reference_operation(ExprKind::Ref, 1),
            Kind::RefRead => self.reference_operation(ExprKind::RefRead, 1),
            Kind::RefWrite => self.reference_operation(ExprKind::RefWrite, 2),
            _ => self.leaf(),
        }
    }

    fn leaf(&mut self) -> Parsed<ExprId> {
        let start = self.cursor.peek().span;
        let kind = match self.kind() {
            Kind::Number => match self.number() {
                Ok(number) => ExprKind::Literal(number),
                Err(_) => return Ok(self.invalid(start)),
            },
            Kind::True | Kind::False => ExprKind::Literal(Scalar::Bool(self.cursor.bump().kind == Kind::True)),
            Kind::Meta => ExprKind::Constant(self.meta_ref()?),
            Kind::Global => {
                self.cursor.bump();
                ExprKind::Global
            }
            _ => return Err(self.cursor.expected("an expression")),
        };
        Ok(self.push(kind, Operands::new(), self.cursor.since(start)))
    }

    /// `IDENT [arguments]`: an operator or a constructor.
    fn application(&mut self) -> Parsed<ExprId> {
        let callee = self.cursor.bump().span;
        let mut operands = Operands::new();
        let kind = if self.cursor.at(Kind::OpenParen) {
            ExprKind::Apply { callee, attributes: self.arguments(&mut operands)?.into() }
        } else {
            ExprKind::Identifier
        };
        Ok(self.push(kind, operands, self.cursor.since(callee)))
    }

    /// `"(" ")" | "(" statements ")" | "(" argument "," argument,* ")"`
    fn parenthesized(&mut self) -> Parsed<ExprId> {
        let open = self.cursor.bump().span;
        let mut fields = Operands::new();
        if !self.cursor.at(Kind::CloseParen) {
            let mut first = self.argument()?;
            if self.cursor.at(Kind::Semicolon) && self.closes_ahead() {
                self.cursor.bump();
                first = self.sequence(Some(first))?;
            }
            if self.cursor.eat(Kind::CloseParen) {
                return Ok(first);
            }
            if matches!(self.kind(), Kind::Semicolon | Kind::CloseBrace) {
                return Err(self.cursor.error(open, "this `(` is not closed"));
            }
            if !self.cursor.eat(Kind::Comma) {
                return Err(self.cursor.expected("`,` or `)`"));
            }
            fields.push(first);
        }
        self.each_until(Kind::CloseParen, |parser| parser.argument().map(|field| fields.push(field)))?;
        Ok(self.push(ExprKind::Tuple, fields, self.cursor.since(open)))
    }

    /// Whether the innermost `(` is closed within its block, which tells `(a; b)` from a forgotten `)`.
    fn closes_ahead(&mut self) -> bool {
        let mut depth = 0_usize;
        // Text that a failed search has crossed is not searched again, which keeps parsing linear.
        let is_new = self.cursor.peek().span.start() >= self.no_paren_before;
        for token in self.cursor.lookahead().take_while(|_| is_new) {
            match token.kind {
                Kind::CloseParen if depth == 0 => return true,
                Kind::OpenParen | Kind::OpenBrace => depth += 1,
                Kind::CloseParen | Kind::CloseBrace if depth > 0 => depth -= 1,
                Kind::CloseBrace | Kind::Def | Kind::End => {
                    self.no_paren_before = token.span.start();
                    break;
                }
                _ => {}
            }
        }
        false
    }

    fn nested_block(&mut self) -> Parsed<ExprId> {
        let start = self.cursor.peek().span;
        let block = self.block()?;
        Ok(self.push(ExprKind::Sequence(Box::new(block)), Operands::new(), self.cursor.since(start)))
    }

    /// `"fn" function`
    fn closure(&mut self, itself: Option<Span>) -> Parsed<ExprId> {
        let start = self.cursor.bump().span;
        let function = Box::new(self.function(start, itself)?);
        let span = function.span;
        Ok(self.push(ExprKind::Closure(function), Operands::new(), span))
    }

    /// `"ref" arguments | "ref_read" arguments | "ref_write" arguments`
    fn reference_operation(&mut self, kind: ExprKind, count: usize) -> Parsed<ExprId> {
        let keyword = self.cursor.bump().span;
        let mut operands = Operands::new();
        let attributes = self.arguments(&mut operands)?;
        if operands.len() != count || !attributes.is_empty() {
            let wanted = if count == 1 { "one argument" } else { "two arguments" };
            let message = format!("`{}` takes {wanted} and no attributes", self.cursor.text(keyword));
            return Err(self.cursor.error(self.cursor.since(keyword), message));
        }
        Ok(self.push(kind, operands, self.cursor.since(keyword)))
    }
}
