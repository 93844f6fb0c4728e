//! Parses `graph.quant`, whose entries are `"TENSOR": ALGORITHM;`.

use ir_syntax::Reported;

use super::lexer::{self, Kind};
use super::parser::{Parse, Parser};
use super::tree::{Expr, Name, Spanned};

impl<'s> Parser<'s> {
    pub(super) fn quantization_entries(&mut self) -> Vec<(Name<'s>, Expr<'s>)> {
        let mut entries = Vec::new();
        self.allows_trailing_commas = true;
        while !self.cursor.at(Kind::End) {
            match self.quantization_entry() {
                Ok(entry) => entries.push(entry),
                Err(Reported { .. }) => self.skip_past_semicolon(),
            }
        }
        entries
    }

    fn quantization_entry(&mut self) -> Parse<(Name<'s>, Expr<'s>)> {
        let tensor = if self.cursor.at(Kind::EscapedName) {
            self.name()?
        } else {
            let span = self.cursor.expect(Kind::StringLiteral)?.span;
            Spanned { node: lexer::unquote(self.cursor.text(span)), span }
        };
        self.cursor.expect(Kind::Colon)?;
        let algorithm = self.expression()?;
        self.semicolon()?;
        Ok((tensor, algorithm))
    }

    fn skip_past_semicolon(&mut self) {
        self.cursor.skip_until(|token| token.kind == Kind::Semicolon);
        self.cursor.eat(Kind::Semicolon);
    }
}
