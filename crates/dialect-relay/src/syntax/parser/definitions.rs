//! The top level of a module: the header, functions, data types and the metadata section.

use ir_core::{Diagnostic, Span};

use super::{PARENS, Parsed, Parser, VERSION};
use crate::syntax::ast::{Block, Constructor, DataType, ExprId, Function, Global, TypeExpr};
use crate::syntax::token::Kind;

impl Parser<'_> {
    /// `module = [header] (def | typedef)* [bare] [metadata]`
    pub(super) fn module(&mut self) {
        // Spans and ids have 32 bits, and one byte can start two expressions.
        if i32::try_from(self.text.len()).is_err() {
            self.cursor.report(Diagnostic::error("a Relay file may hold at most 2 GiB"));
            return;
        }
        while !self.cursor.at(Kind::End) {
            self.names.start_definition(self.next_id());
            let parsed = match self.kind() {
                Kind::Hash => self.section(),
                Kind::Def => self.def(),
                Kind::Type | Kind::Extern => self.data_type(),
                Kind::UnclosedComment => Err(self.cursor.error(self.cursor.peek().span, "this comment is not closed")),
                _ if self.ast.globals.is_empty() && self.faults == 0 => self.bare(),
                _ => Err(self.cursor.expected("`def` or `type`")),
            };
            if parsed.is_err() {
                self.recover(0, |_| false);
            }
        }
        if self.ast.globals.is_empty() && self.ast.data_types.is_empty() && self.faults == 0 {
            self.cursor.expected("a definition");
        }
    }

    /// `header = "#" "[" "version" "=" STRING "]"`, `metadata = "#" "[" "metadata" "]" JSON`
    fn section(&mut self) -> Parsed<()> {
        self.cursor.bump();
        self.cursor.expect(Kind::OpenBracket)?;
        match self.cursor.text(self.cursor.peek().span) {
            "version" => {
                self.cursor.bump();
                self.cursor.expect(Kind::Assign)?;
                let span = self.cursor.expect(Kind::String)?.span;
                let version = self.cursor.text(span);
                if version.trim_matches('"') != VERSION {
                    self.cursor.error(span, format!("version {version} is not supported: only \"{VERSION}\" is"));
                }
                self.cursor.expect(Kind::CloseBracket)?;
            }
            "metadata" => {
                self.cursor.bump();
                let json_start = self.cursor.expect(Kind::CloseBracket)?.span.end();
                self.ast.metadata = Some(Span::new(json_start, self.text.len()));
                self.cursor.resume_at(self.text.len());
            }
            _ => return Err(self.cursor.expected("`version` or `metadata`")),
        }
        Ok(())
    }

    /// `def = "def" GLOBAL function`
    fn def(&mut self) -> Parsed<()> {
        let start = self.cursor.bump().span;
        let name = self.cursor.peek().span;
        if let Err(reported) = self.cursor.expect(Kind::Global) {
            // A name that only lacks its `@` is clear enough for the function to be checked.
            if !self.cursor.eat(Kind::Identifier) {
                return Err(reported);
            }
        }
        self.check_name_length(name)?;
        self.global(Some(name), start)
    }

    /// A function that does not parse is still defined, so that its callers are not blamed.
    fn global(&mut self, name: Option<Span>, start: Span) -> Parsed<()> {
        let (function, outcome) = match self.function(start, None) {
            Ok(function) => (function, Ok(())),
            Err(reported) => {
                let body = Block { statements: Vec::new(), result: self.invalid(start) };
                (Self::plain_function(Vec::new(), body, start, false), Err(reported))
            }
        };
        self.ast.globals.push(Global { name, function });
        outcome
    }

    /// `bare = "fn" function | statements`: what TVM prints for a function or an expression alone.
    fn bare(&mut self) -> Parsed<()> {
        let start = self.cursor.peek().span;
        if self.cursor.eat(Kind::Fn) {
            return self.global(None, start);
        }
        let is_call = self.cursor.at(Kind::Identifier) && self.kind_after_next() == Kind::OpenParen;
        if !is_call && !matches!(self.kind(), Kind::FreeVar | Kind::Let | Kind::GraphName) {
            return Err(self.cursor.expected("`def`, `type` or `fn`"));
        }
        self.free_variables = Some(Vec::new());
        let body = self.statements(Kind::End);
        let parameters = self.free_variables.take().unwrap_or_default();
        let function = Self::plain_function(parameters, body, start, true);
        self.ast.globals.push(Global { name: None, function });
        Ok(())
    }

    fn plain_function(parameters: Vec<ExprId>, body: Block, span: Span, intact: bool) -> Function {
        let (type_parameters, attributes) = (Vec::new(), Vec::new());
        Function { type_parameters, parameters, itself: None, attributes, result_type: None, body, span, intact }
    }

    /// `function = ["[" IDENT,* "]"] "(" parameter,* attribute,* ")" ["->" type] block`
    pub(super) fn function(&mut self, start: Span, itself: Option<Span>) -> Parsed<Function> {
        let faults = self.faults;
        self.scoped(|parser| {
            let itself = itself.map(|name| parser.bound_variable(name, None));
            let type_parameters = parser.type_parameters()?;
            let (parameters, attributes) = parser.parameters()?;
            let result_type = if parser.cursor.eat(Kind::Arrow) { Some(parser.type_expr()?) } else { None };
            let span = parser.cursor.since(start);
            let intact = parser.faults == faults;
            let body = parser.block()?;
            Ok(Function { type_parameters, parameters, itself, attributes, result_type, body, span, intact })
        })
    }

    fn parameters(&mut self) -> Parsed<(Vec<ExprId>, Vec<Span>)> {
        let (mut parameters, mut attributes) = (Vec::new(), Vec::new());
        self.cursor.expect(Kind::OpenParen)?;
        let braces = self.open_braces;
        while !self.cursor.eat(Kind::CloseParen) {
            let start = self.cursor.peek().span;
            let parsed = if self.at_attribute() {
                self.attribute().map(|attribute| attributes.push(attribute.span))
            } else {
                self.parameter().map(|parameter| {
                    self.bring_into_scope(parameter);
                    parameters.push(parameter);
                })
            };
            let is_separated = parsed.is_ok() && (self.cursor.eat(Kind::Comma) || self.cursor.at(Kind::CloseParen));
            if is_separated {
                continue;
            }
            if parsed.is_ok() {
                self.cursor.expected("`,` or `)`");
            } else {
                self.names.suppress_errors_for(self.cursor.text(start));
                parameters.push(self.invalid(start));
            }
            // The fault may lie inside any number of brackets, so only a name or the body is a safe place.
            let is_ahead = |parser: &Self| parser.cursor.at(Kind::Local) && parser.cursor.peek().span != start;
            self.recover(braces, |parser| is_ahead(parser) || matches!(parser.kind(), Kind::OpenBrace | Kind::Arrow));
            if !self.cursor.at(Kind::Local) {
                break;
            }
        }
        Ok((parameters, attributes))
    }

    /// `parameter = LOCAL ["{" attribute,* "}"] [":" type]`
    pub(super) fn parameter(&mut self) -> Parsed<ExprId> {
        let name = self.local_definition()?;
        let placement = self.placement()?;
        let declared = self.annotation()?;
        let variable = self.variable(name, declared);
        self.ast.placements.extend(placement.map(|placement| (variable, placement)));
        Ok(variable)
    }

    pub(super) fn placement(&mut self) -> Parsed<Option<Span>> {
        let start = self.cursor.peek().span;
        if !self.cursor.at(Kind::OpenBrace) {
            return Ok(None);
        }
        self.braced(|parser| parser.list_until(Kind::CloseBrace, Self::attribute))?;
        Ok(Some(self.cursor.since(start)))
    }

    fn bring_into_scope(&mut self, variable: ExprId) {
        self.names.bind_local(self.cursor.text(self.ast[variable].span), variable);
    }

    pub(super) fn bound_variable(&mut self, name: Span, declared: Option<TypeExpr>) -> ExprId {
        let variable = self.variable(name, declared);
        self.bring_into_scope(variable);
        variable
    }

    /// `typedef = ["extern"] "type" IDENT ["[" IDENT,* "]"] ["{" constructor,* "}"]`
    fn data_type(&mut self) -> Parsed<()> {
        let is_extern = self.cursor.eat(Kind::Extern);
        self.cursor.expect(Kind::Type)?;
        let name = self.identifier()?;
        let type_parameters = self.type_parameters()?;
        let mut constructors = Vec::new();
        let outcome = if self.cursor.eat(Kind::OpenBrace) {
            self.each_until(Kind::CloseBrace, |parser| parser.constructor().map(|parsed| constructors.push(parsed)))
        } else {
            Ok(())
        };
        if is_extern && let Some(first) = constructors.first() {
            self.cursor.error(first.name, "an extern type cannot have constructors");
        }
        self.ast.data_types.push(DataType { name, is_extern, type_parameters, constructors });
        outcome
    }

    /// `constructor = IDENT ["(" type,* ")"]`
    fn constructor(&mut self) -> Parsed<Constructor> {
        let name = self.identifier()?;
        let fields = self.optional_list(PARENS, Self::type_expr)?;
        Ok(Constructor { name, fields })
    }
}
