//! Types as they are written.

use ir_syntax::Cursor;

use super::{BRACKETS, Parsed, Parser};
use crate::syntax::ast::{DimExpr, TypeExpr, TypeKind};
use crate::syntax::token::Kind;

impl Parser<'_> {
    /// `[":" type]`
    pub(super) fn annotation(&mut self) -> Parsed<Option<TypeExpr>> {
        if self.cursor.eat(Kind::Colon) { self.type_expr().map(Some) } else { Ok(None) }
    }

    /// `type = tensor | "(" type,* ")" | "_" | function type | "ref" "(" type ")" | IDENT ["[" type,* "]"]`
    pub(super) fn type_expr(&mut self) -> Parsed<TypeExpr> {
        let start = self.cursor.peek().span;
        let kind = Cursor::nested(self, Self::type_kind)?;
        Ok(TypeExpr { kind, span: self.cursor.since(start) })
    }

    fn type_kind(&mut self) -> Parsed<TypeKind> {
        let start = self.cursor.peek().span;
        if self.cursor.eat(Kind::Identifier) {
            return match self.cursor.text(start) {
                "Tensor" => self.tensor_type(),
                _ => Ok(TypeKind::Named(start, self.optional_list(BRACKETS, Self::type_expr)?)),
            };
        }
        if self.cursor.eat(Kind::OpenParen) {
            self.list_until(Kind::CloseParen, Self::type_expr).map(TypeKind::Tuple)
        } else if self.cursor.eat(Kind::Underscore) {
            Ok(TypeKind::Hole)
        } else if self.cursor.eat(Kind::Fn) {
            self.function_type()
        } else if self.cursor.eat(Kind::Ref) {
            self.cursor.expect(Kind::OpenParen)?;
            let held = self.type_expr()?;
            self.cursor.expect(Kind::CloseParen)?;
            Ok(TypeKind::Reference(Box::new(held)))
        } else if self.cursor.at(Kind::Meta) {
            // TVM prints a type that it has not inferred as `meta[IncompleteType][N]`.
            self.meta_ref().map(|_| TypeKind::Hole)
        } else {
            Err(self.cursor.expected("a type"))
        }
    }

    /// `tensor = "Tensor" "[" "(" dim,* ")" "," DTYPE "]"`
    fn tensor_type(&mut self) -> Parsed<TypeKind> {
        self.cursor.expect(Kind::OpenBracket)?;
        self.cursor.expect(Kind::OpenParen)?;
        let dims = self.list_until(Kind::CloseParen, Self::dim)?;
        if !self.cursor.eat(Kind::Comma) {
            return Err(self.cursor.expected("`,` and an element type"));
        }
        let dtype = self.identifier()?;
        self.cursor.expect(Kind::CloseBracket)?;
        Ok(TypeKind::Tensor { dims, dtype })
    }

    /// `dim = INTEGER | "?" | META`
    fn dim(&mut self) -> Parsed<DimExpr> {
        match self.kind() {
            Kind::Number => {
                let size: i64 = self.natural("a dimension")?;
                let is_wide = self.cursor.text(self.cursor.previous()).ends_with("i64") || size > i32::MAX.into();
                self.ast.has_wide_sizes |= is_wide;
                Ok(DimExpr::Size { size, is_wide })
            }
            Kind::Meta => self.meta_ref().map(DimExpr::Meta),
            _ if self.cursor.eat(Kind::Question) => Ok(DimExpr::Any),
            _ => Err(self.cursor.expected("a dimension")),
        }
    }

    /// `"fn" ["[" IDENT,* "]"] "(" type,* ")" "->" type`
    fn function_type(&mut self) -> Parsed<TypeKind> {
        let type_parameters = self.type_parameters()?;
        self.cursor.expect(Kind::OpenParen)?;
        let parameters = self.list_until(Kind::CloseParen, Self::type_expr)?;
        self.cursor.expect(Kind::Arrow)?;
        Ok(TypeKind::Function { type_parameters, parameters, result: Box::new(self.type_expr()?) })
    }
}
