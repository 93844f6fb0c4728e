//! Parses all that precedes the graph's body: the version, extensions, fragments and the graph's head.

use ir_core::Span;
use ir_syntax::Cursor;

use super::lexer::Kind;
use super::parser::{Parse, Parser};
use super::tree::{
    Declaration, Document, Extension, Fragment, Generic, GraphDeclaration, Name, Parameter, Primitive, Spanned,
    TypeSpec,
};
use crate::dialect::{TRACT_PREFIX, TRACT_SIGNATURE};

fn starts_a_section(kind: Kind) -> bool {
    matches!(kind, Kind::Extension | Kind::Fragment | Kind::Graph)
}

pub(super) fn primitive_of(kind: Kind) -> Option<Primitive> {
    match kind {
        Kind::Integer => Some(Primitive::Integer),
        Kind::Scalar => Some(Primitive::Scalar),
        Kind::Logical => Some(Primitive::Logical),
        Kind::String => Some(Primitive::String),
        Kind::Question => Some(Primitive::Generic),
        _ => None,
    }
}

impl<'s> Parser<'s> {
    /// Reads up to the `{` of the graph. [`Parser::next_assignment`] then gives the body.
    pub(crate) fn head(&mut self) -> Document<'s> {
        let mut document = Document { version: self.version().ok(), ..Document::default() };
        if document.version.is_none() {
            self.cursor.skip_until(|token| starts_a_section(token.kind));
        }
        while self.cursor.eat(Kind::Extension) {
            if self.extensions(&mut document.extensions).is_err() {
                self.cursor.skip_until(|token| starts_a_section(token.kind));
            }
        }
        document.fragments = self.fragments();
        document.graph = self.graph_declaration().ok();
        self.open_body();
        document
    }

    fn version(&mut self) -> Parse<Spanned<(u32, u32)>> {
        self.cursor.expect(Kind::Version)?;
        let span = self.cursor.peek().span;
        let numbers = self.cursor.text(span).split_once('.');
        let Some(node) = numbers.and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok())) else {
            return Err(self.cursor.expected("a version such as `1.0`"));
        };
        self.cursor.bump();
        self.semicolon()?;
        Ok(Spanned { node, span })
    }

    /// The rest of an `extension` line: a list of names, or one name and free text.
    fn extensions(&mut self, extensions: &mut Vec<Extension<'s>>) -> Parse<()> {
        let mut name = self.name()?;
        self.allows_keywords |= name.node.starts_with(TRACT_PREFIX);
        if self.free_text_follows(&name) {
            let start = name.span.end();
            let rest = self.text.get(start..).unwrap_or_default();
            let raw = rest.split(';').next().unwrap_or_default();
            let text_start = start + raw.len() - raw.trim_start().len();
            let text = Spanned { node: raw.trim(), span: Span::new(text_start, text_start + raw.trim().len()) };
            extensions.push(Extension { name, text });
            self.cursor.resume_at(start + raw.len());
            return self.semicolon();
        }
        loop {
            extensions.push(Extension { text: Spanned { node: "", span: name.span }, name });
            if !self.cursor.eat(Kind::Comma) && !self.at_name() {
                return self.semicolon();
            }
            name = self.name()?;
        }
    }

    fn free_text_follows(&self, name: &Name<'_>) -> bool {
        if name.node.starts_with("KHR_") {
            return false;
        }
        let mut kinds = std::iter::once(self.cursor.peek()).chain(self.cursor.lookahead()).map(|token| token.kind);
        let after_names = kinds.find(|kind| !matches!(kind, Kind::Name | Kind::Comma));
        name.node.starts_with(TRACT_PREFIX) || after_names != Some(Kind::Semicolon)
    }

    /// Reads fragments up to the graph or the end.
    pub(super) fn fragments(&mut self) -> Vec<Fragment<'s>> {
        let mut fragments = Vec::new();
        loop {
            match self.cursor.peek().kind {
                Kind::Fragment => fragments.extend(self.fragment()),
                Kind::Graph | Kind::End => return fragments,
                _ => {
                    self.cursor.expected("`fragment` or `graph`");
                    self.cursor.skip_until(|token| matches!(token.kind, Kind::Fragment | Kind::Graph));
                }
            }
        }
    }

    fn fragment(&mut self) -> Option<Fragment<'s>> {
        self.cursor.bump();
        let name = self.name();
        self.allows_keywords |= name.as_ref().is_ok_and(|name| name.node == TRACT_SIGNATURE);
        let declaration = name.clone().and_then(|name| self.declaration_after(name)).ok();
        if declaration.is_none() {
            self.cursor.skip_until(|token| {
                matches!(token.kind, Kind::OpenBrace | Kind::Semicolon | Kind::Fragment | Kind::Graph)
            });
        }
        let is_defined = !self.cursor.eat(Kind::Semicolon);
        let is_readable = !is_defined || self.cursor.at(Kind::OpenBrace);
        let body = is_defined.then(|| {
            self.open_body();
            std::iter::from_fn(|| self.next_assignment()).collect()
        });
        let fragment = declaration.filter(|_| is_readable).map(|declaration| Fragment { declaration, body });
        if fragment.is_none() {
            self.unreadable_fragments.extend(name);
        }
        fragment
    }

    pub(super) fn declaration(&mut self) -> Parse<Declaration<'s>> {
        self.cursor.expect(Kind::Fragment)?;
        let name = self.name()?;
        self.declaration_after(name)
    }

    fn declaration_after(&mut self, name: Name<'s>) -> Parse<Declaration<'s>> {
        let mut generic = None;
        if self.cursor.eat(Kind::Less) {
            self.cursor.expect(Kind::Question)?;
            let default = self.cursor.eat(Kind::Assign).then(|| self.primitive()).transpose()?;
            self.cursor.expect(Kind::Greater)?;
            generic = Some(Generic { default });
        }
        let parameters = self.parenthesized(Self::parameter)?;
        self.cursor.expect(Kind::Arrow)?;
        let results = self.parenthesized(Self::typed_name)?;
        Ok(Declaration { name, generic, parameters, results })
    }

    fn typed_name(&mut self) -> Parse<Parameter<'s>> {
        let name = self.name()?;
        self.cursor.expect(Kind::Colon)?;
        Ok(Parameter { name, ty: self.type_spec()?, default: None })
    }

    pub(super) fn parameter(&mut self) -> Parse<Parameter<'s>> {
        let mut parameter = self.typed_name()?;
        if self.cursor.eat(Kind::Assign) {
            parameter.default = Some(self.expression()?);
        }
        Ok(parameter)
    }

    pub(super) fn primitive(&mut self) -> Parse<Primitive> {
        let primitive = primitive_of(self.cursor.peek().kind)
            .ok_or_else(|| self.cursor.expected("`integer`, `scalar`, `logical`, `string` or `?`"))?;
        self.cursor.bump();
        Ok(primitive)
    }

    fn type_spec(&mut self) -> Parse<TypeSpec> {
        let ty = if self.cursor.eat(Kind::Tensor) {
            self.cursor.expect(Kind::Less)?;
            let item = (!self.at_closing_angle()).then(|| self.primitive()).transpose()?;
            self.closing_angle()?;
            TypeSpec::Tensor(item)
        } else if self.cursor.at(Kind::OpenParen) {
            let start = self.cursor.peek().span;
            let items = Cursor::nested(self, |parser| parser.parenthesized(Self::type_spec))?;
            if items.len() < 2 {
                return Err(self.cursor.error(start, "a tuple has at least two items"));
            }
            TypeSpec::Tuple(items)
        } else if primitive_of(self.cursor.peek().kind).is_some() {
            TypeSpec::Primitive(self.primitive()?)
        } else {
            return Err(self.cursor.expected("a type"));
        };
        self.array_suffixes(ty)
    }

    fn at_closing_angle(&self) -> bool {
        matches!(self.cursor.peek().kind, Kind::Greater | Kind::GreaterOrEqual)
    }

    /// Reads a `>`, even the one in `tensor<scalar>=0.0`, which the lexer joined to the `=`.
    fn closing_angle(&mut self) -> Parse<()> {
        if self.cursor.at(Kind::GreaterOrEqual) {
            self.cursor.resume_at(self.cursor.peek().span.start() + 1);
            return Ok(());
        }
        self.cursor.expect(Kind::Greater).map(drop)
    }

    fn array_suffixes(&mut self, item: TypeSpec) -> Parse<TypeSpec> {
        if !self.cursor.eat(Kind::OpenBracket) {
            return Ok(item);
        }
        self.cursor.expect(Kind::CloseBracket)?;
        Cursor::nested(self, |parser| parser.array_suffixes(TypeSpec::Array(Box::new(item))))
    }

    fn graph_declaration(&mut self) -> Parse<GraphDeclaration<'s>> {
        self.cursor.expect(Kind::Graph)?;
        let name = self.name()?;
        let inputs = self.parenthesized(Self::name)?;
        self.cursor.expect(Kind::Arrow)?;
        Ok(GraphDeclaration { name, inputs, outputs: self.parenthesized(Self::name)? })
    }
}
