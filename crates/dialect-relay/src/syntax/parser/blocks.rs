//! Runs of bindings, which a loop parses however long they are, and the constructs that hold them.

use ir_core::Span;
use ir_syntax::{Cursor, TokenKind};

use super::{PARENS, Parsed, Parser};
use crate::syntax::ast::{Arm, Block, ExprId, ExprKind, Operands, Pattern, Statement};
use crate::syntax::token::Kind;

/// One step of a block.
enum Item {
    /// Something must follow it.
    Binding(Option<Statement>),
    /// The block's value, unless a `;` follows.
    Expression(ExprId),
}

impl Parser<'_> {
    /// `block = "{" statements "}"`
    pub(super) fn block(&mut self) -> Parsed<Block> {
        self.braced(|parser| {
            let faults = parser.faults;
            let block = parser.statements(Kind::CloseBrace);
            // After a fault, a missing brace is most likely one that was skipped.
            if !parser.cursor.eat(Kind::CloseBrace) && parser.faults == faults {
                return Err(parser.cursor.expected("`}`"));
            }
            Ok(block)
        })
    }

    /// `statements = (item ";")* expression`, up to `close`. A faulty item is skipped.
    pub(super) fn statements(&mut self, close: Kind) -> Block {
        let braces = self.open_braces;
        let mut statements = Vec::new();
        let result = self.scoped(|parser| {
            loop {
                match parser.statement(&mut statements, close) {
                    Ok(Some(result)) => return result,
                    Ok(None) => {}
                    Err(_) => {
                        let span = parser.cursor.peek().span;
                        parser.recover(braces, |parser| {
                            matches!(parser.kind(), Kind::Semicolon | Kind::CloseBrace) || parser.at_binding()
                        });
                        if !parser.cursor.eat(Kind::Semicolon) && !parser.at_binding() {
                            return parser.invalid(span);
                        }
                    }
                }
            }
        });
        Block { statements, result }
    }

    /// Parses an item and its `;`, or else the block's value.
    fn statement(&mut self, statements: &mut Vec<Statement>, close: Kind) -> Parsed<Option<ExprId>> {
        match self.item()? {
            Item::Expression(value) if self.cursor.at(close) || self.at_top_level() => return Ok(Some(value)),
            Item::Expression(value) => {
                statements.push(Statement::Evaluate(value));
                self.semicolon(&format!("`;` or {}", close.describe()))?;
            }
            Item::Binding(statement) => {
                statements.extend(statement);
                self.semicolon("`;`")?;
            }
        }
        Ok(None)
    }

    fn semicolon(&mut self, wanted: &str) -> Parsed<()> {
        if self.cursor.eat(Kind::Semicolon) {
            Ok(())
        } else if self.cursor.at_line_start() {
            // The line that lacks its end is at fault, not the next one.
            Err(self.cursor.error(self.cursor.previous(), format!("expected {wanted} after this")))
        } else {
            Err(self.cursor.expected(wanted))
        }
    }

    pub(super) fn at_binding(&self) -> bool {
        match self.kind() {
            Kind::Let | Kind::FreeVar => true,
            Kind::GraphName => self.kind_after_next() == Kind::Assign,
            _ => false,
        }
    }

    /// `item = GRAPH "=" expression | "let" parameter "=" expression | "free_var" parameter | expression`
    fn item(&mut self) -> Parsed<Item> {
        if !self.at_binding() {
            return self.expression().map(Item::Expression);
        }
        let first = self.cursor.bump();
        let next = self.cursor.peek().span;
        let (statement, name) = match first.kind {
            Kind::Let => (self.let_binding().map(Some), next),
            Kind::FreeVar => (self.free_variable(first.span).map(|()| None), next),
            _ => (self.graph_binding(first.span).map(Some), first.span),
        };
        if statement.is_err() {
            let invalid = self.invalid(name);
            match first.kind {
                Kind::GraphName => self.bind_graph_name(name, invalid),
                _ if self.cursor.text(name).starts_with('%') => self.names.bind_local(self.cursor.text(name), invalid),
                _ => {}
            }
        }
        statement.map(Item::Binding)
    }

    fn graph_binding(&mut self, name: Span) -> Parsed<Statement> {
        self.check_name_length(name)?;
        self.cursor.bump();
        let first = self.next_id();
        let value = self.expression()?;
        let id = self.name(name, None, value, first);
        self.bind_graph_name(name, id);
        Ok(Statement::Name(id))
    }

    fn let_binding(&mut self) -> Parsed<Statement> {
        let name = self.local_definition()?;
        let placement = self.placement()?;
        let declared = self.annotation()?;
        self.cursor.expect(Kind::Assign)?;
        let first = self.next_id();
        let value = if self.cursor.at(Kind::Fn) { self.recursive_closure(name)? } else { self.expression()? };
        let id = self.name(name, declared, value, first);
        self.ast.placements.extend(placement.map(|placement| (id, placement)));
        self.names.bind_local(self.cursor.text(name), id);
        Ok(Statement::Evaluate(id))
    }

    fn free_variable(&mut self, keyword: Span) -> Parsed<()> {
        let parameter = self.parameter()?;
        let Some(parameters) = &mut self.free_variables else {
            return Err(self.cursor.error(keyword, "a function cannot have free variables"));
        };
        parameters.push(parameter);
        self.names.bind_free(self.cursor.text(self.ast[parameter].span), parameter);
        Ok(())
    }

    /// Statements that only a bracket or a comma ends. Their faults are left to the enclosing block.
    pub(super) fn sequence(&mut self, first: Option<ExprId>) -> Parsed<ExprId> {
        let start = self.cursor.peek().span;
        let mut statements = Vec::from_iter(first.map(Statement::Evaluate));
        let result = self.scoped(|parser| {
            loop {
                match parser.item()? {
                    Item::Expression(value) if !parser.cursor.at(Kind::Semicolon) => return Ok(value),
                    Item::Expression(value) => statements.push(Statement::Evaluate(value)),
                    Item::Binding(statement) => statements.extend(statement),
                }
                parser.semicolon("`;`")?;
            }
        });
        let block = Block { statements, result: result? };
        Ok(self.push(ExprKind::Sequence(Box::new(block)), Operands::new(), self.cursor.since(start)))
    }

    /// `"if" "(" expression ")" block "else" (block | if)`
    pub(super) fn if_else(&mut self) -> Parsed<ExprId> {
        let start = self.cursor.bump().span;
        self.cursor.expect(Kind::OpenParen)?;
        let condition = self.argument()?;
        self.cursor.expect(Kind::CloseParen)?;
        let span = self.cursor.since(start);
        let then = self.block()?;
        self.cursor.expect(Kind::Else)?;
        let otherwise = if self.cursor.at(Kind::If) {
            Block { statements: Vec::new(), result: Cursor::nested(self, Self::if_else)? }
        } else {
            self.block()?
        };
        Ok(self.push(ExprKind::If(Box::new([then, otherwise])), Operands::from_slice(&[condition]), span))
    }

    /// `("match" | "match?") expression "{" (pattern "=>" statements),* "}"`
    pub(super) fn match_arms(&mut self) -> Parsed<ExprId> {
        let keyword = self.cursor.bump();
        let subject = self.expression()?;
        let span = self.cursor.since(keyword.span);
        let arms = self.braced(|parser| parser.list_until(Kind::CloseBrace, |parser| parser.scoped(Self::arm)))?;
        let kind = ExprKind::Match { arms: arms.into(), partial: keyword.kind == Kind::PartialMatch };
        Ok(self.push(kind, Operands::from_slice(&[subject]), span))
    }

    fn arm(&mut self) -> Parsed<Arm> {
        let start = self.cursor.peek().span;
        let pattern = self.pattern()?;
        let pattern_span = self.cursor.since(start);
        self.cursor.expect(Kind::FatArrow)?;
        let body = if self.cursor.at(Kind::OpenBrace) {
            self.block()?
        } else {
            let mut result = self.argument()?;
            if self.cursor.eat(Kind::Semicolon) {
                result = Cursor::nested(self, |parser| parser.sequence(Some(result)))?;
            }
            Block { statements: Vec::new(), result }
        };
        Ok(Arm { pattern, pattern_span, body })
    }

    /// `pattern = "_" | LOCAL [":" type] | IDENT ["(" pattern,* ")"] | "(" pattern,* ")"`
    fn pattern(&mut self) -> Parsed<Pattern> {
        Cursor::nested(self, |parser| {
            let start = parser.cursor.peek().span;
            if parser.cursor.eat(Kind::Underscore) {
                Ok(Pattern::Wildcard)
            } else if parser.cursor.at(Kind::Local) {
                let (name, declared) = (parser.local_definition()?, parser.annotation()?);
                Ok(Pattern::Variable(parser.bound_variable(name, declared)))
            } else if parser.cursor.eat(Kind::Identifier) {
                Ok(Pattern::Constructor(start, parser.optional_list(PARENS, Self::pattern)?))
            } else if parser.cursor.eat(Kind::OpenParen) {
                parser.list_until(Kind::CloseParen, Self::pattern).map(Pattern::Tuple)
            } else {
                Err(parser.cursor.expected("a pattern"))
            }
        })
    }
}
