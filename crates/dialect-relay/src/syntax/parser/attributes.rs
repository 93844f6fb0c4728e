//! The attributes of calls and functions.

use ir_core::Span;
use ir_syntax::Cursor;

use super::{Parsed, Parser};
use crate::syntax::ast::{NamedValue, Value};
use crate::syntax::number::Scalar;
use crate::syntax::token::Kind;

impl Parser<'_> {
    pub(super) fn at_attribute(&self) -> bool {
        self.cursor.at(Kind::Identifier) && self.kind_after_next() == Kind::Assign
    }

    /// `attribute = IDENT "=" value`
    pub(super) fn attribute(&mut self) -> Parsed<NamedValue> {
        let name = self.identifier()?;
        self.cursor.expect(Kind::Assign)?;
        let value = self.value()?;
        // The attributes left out hold positions, whose width never becomes that of a size.
        self.ast.has_wide_sizes |=
            is_wide(&value) && !matches!(self.cursor.text(name), "axis" | "axes" | "begin" | "end" | "strides");
        Ok(NamedValue { name: Some(name), value, span: self.cursor.since(name) })
    }

    /// `value = literal | STRING | META | "?" | "None" | "nullptr" | "[" value,* "]" | "(" value ")" | opaque`
    fn value(&mut self) -> Parsed<Value> {
        let token = self.cursor.peek();
        let value = match token.kind {
            // TVM prints an attribute of double precision with the suffix of single precision.
            Kind::Number => match Scalar::parse_double(self.cursor.text(token.span)) {
                Some(double) => Value::Scalar(double),
                None => return self.number().map(Value::Scalar),
            },
            Kind::Meta => return self.meta_ref().map(Value::Meta),
            Kind::OpenBracket | Kind::OpenParen => return Cursor::nested(self, Self::bracketed_value),
            Kind::True | Kind::False => Value::Scalar(Scalar::Bool(token.kind == Kind::True)),
            Kind::String => Value::String(Span::new(token.span.start() + 1, token.span.end() - 1)),
            Kind::Question => Value::Any,
            Kind::Identifier if matches!(self.cursor.text(token.span), "None" | "nullptr") => Value::None,
            Kind::Identifier | Kind::OpenBrace | Kind::Fn | Kind::Global | Kind::QuotedGlobal => {
                return self.opaque_value();
            }
            _ => return Err(self.cursor.expected("a value")),
        };
        self.cursor.bump();
        Ok(value)
    }

    fn bracketed_value(&mut self) -> Parsed<Value> {
        if self.cursor.bump().kind == Kind::OpenBracket {
            return self.list_until(Kind::CloseBracket, Self::value).map(Value::List);
        }
        let value = self.value()?;
        self.cursor.expect(Kind::CloseParen)?;
        Ok(value)
    }

    /// Any tokens with balanced brackets, such as `VirtualDevice(device_type=1, target=Target(kind='llvm'))`.
    fn opaque_value(&mut self) -> Parsed<Value> {
        let mut depth = 0_usize;
        loop {
            match self.kind() {
                Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace => depth += 1,
                Kind::Comma | Kind::Semicolon | Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace
                    if depth == 0 =>
                {
                    return Ok(Value::Opaque);
                }
                Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace => depth -= 1,
                Kind::Def | Kind::End => return Err(self.cursor.expected("the rest of the attribute")),
                _ => {}
            }
            self.cursor.bump();
        }
    }
}

fn is_wide(value: &Value) -> bool {
    match value {
        Value::List(items) => items.iter().any(is_wide),
        _ => matches!(value, Value::Scalar(Scalar::Int { bits: 64, .. })),
    }
}
