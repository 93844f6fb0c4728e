//! A recursive-descent parser with one function for each rule of the grammar.
//!
//! A function that fails has recorded why. The loops over definitions, parameters and statements catch the
//! failure, skip ahead and go on, so one run reports every independent fault.

mod attributes;
mod blocks;
mod definitions;
mod expressions;
mod names;
mod types;

use ir_core::{Diagnostic, Limits, Span};
use ir_syntax::{Cursor, Reported, Separator};

use super::ast::{Ast, Expr, ExprId, ExprKind, MetaRef, Operands, TypeExpr};
use super::number::Scalar;
use super::token::Kind;
use crate::LONGEST_NAME;
use names::Names;

/// The version of the text format.
pub(crate) const VERSION: &str = "0.0.5";

type Parsed<T> = Result<T, Reported>;

/// Parses a module, and returns what was understood together with every fault.
pub(crate) fn parse(text: &str, limits: &Limits) -> (Ast, Vec<Diagnostic>) {
    let mut parser = Parser::new(text, 0, limits);
    parser.module();
    parser.ast.has_faults = parser.faults > 0;
    (parser.ast, parser.cursor.finish())
}

/// The type in a `/* ty=TYPE */` comment that directly follows `offset`.
pub(crate) fn parse_type_comment(text: &str, offset: usize, limits: &Limits) -> Option<TypeExpr> {
    let rest = text.get(offset..)?.trim_start().strip_prefix("/*")?.trim_start().strip_prefix("ty=")?;
    Parser::new(text, text.len() - rest.len(), limits).type_expr().ok()
}

struct Parser<'s> {
    cursor: Cursor<'s, Kind>,
    text: &'s str,
    ast: Ast,
    names: Names<'s>,
    /// The parameters that `free_var` has declared, while a bare expression is parsed.
    free_variables: Option<Vec<ExprId>>,
    /// How many `{` have been read and not closed.
    open_braces: usize,
    /// How often text has been skipped or replaced by [`ExprKind::Invalid`].
    faults: usize,
    /// Where the last failed search for a closing `)` ended.
    no_paren_before: usize,
}

impl<'s> AsMut<Cursor<'s, Kind>> for Parser<'s> {
    fn as_mut(&mut self) -> &mut Cursor<'s, Kind> {
        &mut self.cursor
    }
}

impl<'s> Parser<'s> {
    fn new(text: &'s str, offset: usize, limits: &Limits) -> Self {
        Self {
            cursor: Cursor::starting_at(text, offset, limits),
            text,
            ast: Ast::default(),
            names: Names::default(),
            free_variables: None,
            open_braces: 0,
            faults: 0,
            no_paren_before: 0,
        }
    }

    fn kind(&self) -> Kind {
        self.cursor.peek().kind
    }

    fn kind_after_next(&self) -> Kind {
        self.cursor.lookahead().next().map_or(Kind::End, |token| token.kind)
    }

    fn next_id(&self) -> ExprId {
        ExprId(u32::try_from(self.ast.exprs.len()).expect("`module` refuses a text that has room for more"))
    }

    fn push(&mut self, kind: ExprKind, operands: Operands, span: Span) -> ExprId {
        let id = self.next_id();
        self.ast.exprs.push(Expr { kind, operands, span, name: None });
        id
    }

    fn invalid(&mut self, span: Span) -> ExprId {
        self.faults += 1;
        self.push(ExprKind::Invalid, Operands::new(), span)
    }

    /// Runs `item` for each element of `X,*`, then reads the token that closes the list.
    fn each_until(&mut self, close: Kind, item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        Cursor::list(self, Separator::MayTrail(Kind::Comma), close, item)
    }

    fn list_until<T>(&mut self, close: Kind, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        Cursor::collect_list(self, Separator::MayTrail(Kind::Comma), close, item)
    }

    /// A list between `open` and `close`, or no items if `open` is not next.
    fn optional_list<T>(
        &mut self,
        (open, close): (Kind, Kind),
        item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        if self.cursor.eat(open) { self.list_until(close, item) } else { Ok(Vec::new()) }
    }

    /// Reads `{`, then runs `inside`, which reads the `}`. If it fails, recovery finds the brace still open.
    fn braced<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.cursor.expect(Kind::OpenBrace)?;
        self.open_braces += 1;
        let parsed = inside(self)?;
        self.open_braces -= 1;
        Ok(parsed)
    }

    /// Whether the next token can only stand outside every function.
    fn at_top_level(&self) -> bool {
        matches!(self.kind(), Kind::Def | Kind::Type | Kind::Extern | Kind::Hash | Kind::End)
    }

    /// After a fault, skips to the first token that `stop` accepts with only `braces` braces open.
    fn recover(&mut self, braces: usize, mut stop: impl FnMut(&Self) -> bool) {
        self.faults += 1;
        while !(self.at_top_level() || self.open_braces <= braces && stop(self)) {
            let token = self.cursor.bump();
            match token.kind {
                Kind::OpenBrace => self.open_braces += 1,
                Kind::CloseBrace => self.open_braces = self.open_braces.saturating_sub(1),
                Kind::Local | Kind::GraphName | Kind::Identifier => {
                    self.names.suppress_errors_for(self.cursor.text(token.span))
                }
                _ => {}
            }
        }
        self.open_braces = braces;
    }

    fn identifier(&mut self) -> Parsed<Span> {
        let span = self.cursor.expect(Kind::Identifier)?.span;
        self.check_name_length(span)
    }

    fn check_name_length(&mut self, span: Span) -> Parsed<Span> {
        if span.range().len() > LONGEST_NAME {
            return Err(self.cursor.error(span, format!("this name may have at most {LONGEST_NAME} bytes")));
        }
        Ok(span)
    }

    /// `["[" IDENT,* "]"]`
    fn type_parameters(&mut self) -> Parsed<Vec<Span>> {
        // Each use of a type variable searches the lists around it.
        const MOST: usize = 256;
        let names = self.optional_list(BRACKETS, Self::identifier)?;
        match names.get(MOST) {
            Some(&extra) => Err(self.cursor.error(extra, format!("a list may have at most {MOST} type parameters"))),
            None => Ok(names),
        }
    }

    fn number(&mut self) -> Parsed<Scalar> {
        const LONGEST_QUOTE: usize = 40;
        let span = self.cursor.expect(Kind::Number)?.span;
        let text = self.cursor.text(span);
        Scalar::parse(text).map_err(|error| self.cursor.error(span, format!("`{text:.LONGEST_QUOTE$}` {error}")))
    }

    /// A whole number from 0 up, that fits `T`.
    fn natural<T: TryFrom<i64>>(&mut self, what: &str) -> Parsed<T> {
        let natural = match self.number()? {
            Scalar::Int { value: value @ 0.., .. } => T::try_from(value).ok(),
            _ => None,
        };
        natural.ok_or_else(|| self.cursor.error(self.cursor.previous(), format!("{what} is a whole number from 0 up")))
    }

    /// `"meta" "[" IDENT "]" "[" INTEGER "]"`
    fn meta_ref(&mut self) -> Parsed<MetaRef> {
        let start = self.cursor.bump().span;
        self.cursor.expect(Kind::OpenBracket)?;
        let key = self.identifier()?;
        self.cursor.expect(Kind::CloseBracket)?;
        self.cursor.expect(Kind::OpenBracket)?;
        let index = self.natural("an index into the metadata")?;
        self.cursor.expect(Kind::CloseBracket)?;
        Ok(MetaRef { key, index, span: self.cursor.since(start) })
    }
}

const PARENS: (Kind, Kind) = (Kind::OpenParen, Kind::CloseParen);
const BRACKETS: (Kind, Kind) = (Kind::OpenBracket, Kind::CloseBracket);
