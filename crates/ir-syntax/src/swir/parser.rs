//! Reads `.swir` straight into a graph. After an error it goes on at the next line.

use std::borrow::Cow;

use ir_core::internal::Scanner;
use ir_core::{
    Attribute, Constraint, Diagnostic, Dialect, DialectId, Graph, GraphError, Limits, NodeId, OpId, ParseError,
    RegionId, Span, Symbol, Type, ValueId, closest_name,
};
use rustc_hash::FxHashMap;

use super::token::{Kind, is_plain_value_name};
use super::{VERSION, axis_name, split_path};
use crate::{Cursor, Reported, Separator};

type Parsed<T> = Result<T, Reported>;

pub(super) fn read(text: &str, dialects: &[&dyn Dialect], limits: &Limits) -> (Graph, Vec<Diagnostic>) {
    let mut parser = Parser {
        cursor: Cursor::new(text, limits),
        text,
        limits,
        dialects,
        graph: Graph::new(),
        ops: FxHashMap::default(),
        values: FxHashMap::default(),
        forward_uses: Vec::new(),
        preconditions: Vec::new(),
        is_abandoned: false,
    };
    if parser.header().is_ok() {
        while parser.statements(RegionId::MAIN).is_ok() && !parser.cursor.at(Kind::End) {
            parser.cursor.expected("a statement");
            parser.cursor.bump();
        }
        parser.finish();
    }
    (parser.graph, parser.cursor.finish())
}

struct Parser<'s> {
    cursor: Cursor<'s, Kind>,
    text: &'s str,
    limits: &'s Limits,
    dialects: &'s [&'s dyn Dialect],
    graph: Graph,
    ops: FxHashMap<&'s str, OpId>,
    /// Each value under its spelling. Spellings are unique in a file; scopes are for the verifier.
    values: FxHashMap<&'s str, ValueId>,
    forward_uses: Vec<(NodeId, usize, Span)>,
    preconditions: Vec<Constraint>,
    /// A region could not be entered or closed, so the braces that follow no longer mean anything.
    is_abandoned: bool,
}

impl<'s> AsMut<Cursor<'s, Kind>> for Parser<'s> {
    fn as_mut(&mut self) -> &mut Cursor<'s, Kind> {
        &mut self.cursor
    }
}

/// A value where it is defined: its spelling and its declared type.
type Definition = (Span, Type);

impl<'s> Parser<'s> {
    fn header(&mut self) -> Parsed<()> {
        if !self.eat_keyword("swir") {
            return Err(self.cursor.expected("the header `swir 1`"));
        }
        let span = self.cursor.peek().span;
        match self.number()? {
            1..=VERSION => Ok(()),
            version => Err(self.cursor.error(
                span,
                format!("this is version {version} of .swir, and this release reads up to version {VERSION}"),
            )),
        }
    }

    fn statements(&mut self, region: RegionId) -> Parsed<()> {
        while !self.cursor.at(Kind::End) && !self.cursor.at(Kind::CloseBrace) {
            let start = self.cursor.peek().span;
            if let Err(reported) = self.statement(region) {
                if self.is_abandoned {
                    return Err(reported);
                }
                self.skip_statement(start);
            }
        }
        Ok(())
    }

    /// Skips to the first line after the error on which no brace of this statement is open.
    fn skip_statement(&mut self, start: Span) {
        let (text, mut depth) = (self.text, 0_usize);
        let mut previous = self.cursor.previous().end().max(start.start());
        self.cursor.skip_until(|token| {
            let gap = text.get(previous..token.span.start()).unwrap_or_default();
            let is_next = depth == 0 && gap.contains(['\n', '\r']);
            previous = token.span.end();
            depth = (depth + usize::from(token.kind == Kind::OpenBrace))
                .saturating_sub(usize::from(token.kind == Kind::CloseBrace));
            is_next
        });
    }

    fn statement(&mut self, region: RegionId) -> Parsed<()> {
        let start = self.cursor.peek().span;
        match self.cursor.text(start) {
            "yield" => self.terminator(region),
            "dialect" | "function" | "input" | "output" | "require" if region != RegionId::MAIN => {
                Err(self.cursor.error(start, "this statement cannot stand inside a region"))
            }
            "dialect" => self.dialect(),
            "function" => self.function(),
            "input" => self.input(),
            "output" => self.output(),
            "require" => self.precondition(),
            _ => self.operation(region),
        }
    }

    fn dialect(&mut self) -> Parsed<()> {
        self.cursor.bump();
        let name = self.name()?;
        let version = self.cursor.at(Kind::Number).then(|| self.number()).transpose()?;
        self.add_dialect(&name, version);
        Ok(())
    }

    fn add_dialect(&mut self, name: &str, version: Option<u32>) -> DialectId {
        match self.dialects.iter().find(|dialect| dialect.name() == name) {
            Some(&dialect) => self.graph.add_dialect(dialect, version),
            None => self.graph.add_opaque_dialect(name, version),
        }
    }

    fn function(&mut self) -> Parsed<()> {
        self.cursor.bump();
        self.cursor.expect(Kind::At)?;
        let (span, name) = (self.cursor.peek().span, self.name()?);
        let body = self.parameters()?;
        let results = match self.cursor.eat(Kind::Arrow) {
            true => self.list(|parser| parser.scan(Scanner::ty))?,
            false => Vec::new(),
        };
        self.body(body)?;
        let added = self.graph.add_function(&name, body, results, Some(span));
        self.accept(added, span)
    }

    fn input(&mut self) -> Parsed<()> {
        let start = self.cursor.bump().span;
        let (spelling, name) = self.entry()?;
        let ty = self.annotation();
        let value = self.graph.input(&name, ty.clone().unwrap_or_default());
        let pull = self.graph.value(value).ok().and_then(|value| value.producer()).map(|pull| pull.id());
        pull.map_or(Ok(()), |pull| self.place(pull, start))?;
        self.define(spelling, value).and(ty.map(drop))
    }

    fn output(&mut self) -> Parsed<()> {
        let start = self.cursor.bump().span;
        let (spelling, name) = self.entry()?;
        let (ty, value) = (self.annotation()?, self.defined(spelling)?);
        let added = self.graph.output(&name, value).and_then(|push| match ty {
            Type::Unknown => Ok(push),
            ty => self.graph.set_attr(push, "type", ty).map(|()| push),
        });
        let push = self.accept(added, start)?;
        self.place(push, start)
    }

    /// Reads the value of an input or output, and the name that it goes by.
    fn entry(&mut self) -> Parsed<(Span, Cow<'s, str>)> {
        let spelling = self.cursor.expect(Kind::Value)?.span;
        Ok((spelling, if self.eat_keyword("as") { self.name()? } else { self.value_name(spelling)? }))
    }

    fn precondition(&mut self) -> Parsed<()> {
        // The `%` of a value on the next line would read as a remainder.
        let start = self.cursor.bump().span.end();
        let end = self.text[start..].find(['\n', '\r']).map_or(self.text.len(), |length| start + length);
        let precondition = self.scan_in(&self.text[..end], start, Scanner::constraint)?;
        self.preconditions.push(precondition);
        Ok(())
    }

    fn terminator(&mut self, region: RegionId) -> Parsed<()> {
        let start = self.cursor.bump().span;
        let results =
            self.list(|parser| parser.cursor.expect(Kind::Value).and_then(|token| parser.defined(token.span)))?;
        if self.graph.region(region).is_ok_and(|region| region.terminator().is_some()) {
            return Err(self.cursor.error(start, "this region already has a `yield`"));
        }
        let added = self.graph.set_results(region, results);
        let terminator = self.accept(added, start)?;
        self.place(terminator, start)
    }

    fn operation(&mut self, region: RegionId) -> Parsed<()> {
        let mut results = Vec::new();
        let node = self.results(&mut results).and_then(|()| self.call(region, results.len()));
        // The results of a broken statement are still defined, so that their uses are not reported too.
        let defining = node.or_else(|_| {
            let swir = self.graph.add_opaque_dialect("swir", None);
            let span = results.first().map(|(span, _): &Definition| *span).ok_or(node.unwrap_err())?;
            let op = self.graph.op_id_or_opaque(swir, "unreadable");
            let added =
                op.and_then(|op| self.graph.build(op).within(region).results(results.len()).span(span).finish());
            self.accept(added, span)
        })?;
        for (index, (spelling, ty)) in results.into_iter().enumerate() {
            let Some(value) =
                self.graph.node(defining).ok().and_then(|node| node.result(index)).map(|value| value.id())
            else {
                continue;
            };
            self.define(spelling, value)?;
            if ty != Type::Unknown {
                let declared = self.graph.declare_type(value, ty);
                self.accept(declared, spelling)?;
            }
        }
        node.map(drop)
    }

    fn results(&mut self, results: &mut Vec<Definition>) -> Parsed<()> {
        if !self.cursor.at(Kind::Value) {
            return Ok(());
        }
        loop {
            results.push(self.definition()?);
            if !self.cursor.eat(Kind::Comma) {
                return self.cursor.expect(Kind::Equals).map(drop);
            }
        }
    }

    fn call(&mut self, region: RegionId, results: usize) -> Parsed<NodeId> {
        let start = self.cursor.peek().span;
        let op = self.op()?;
        let (mut operands, mut attributes) = (Vec::new(), Vec::new());
        self.list(|parser| {
            match parser.cursor.peek().kind {
                Kind::Value => operands.push(Some(parser.cursor.bump().span)),
                _ if parser.eat_keyword("_") => operands.push(None),
                Kind::Word | Kind::String => {
                    let name = parser.name()?;
                    parser.cursor.expect(Kind::Equals)?;
                    attributes.push((name, parser.scan(Scanner::attribute)?));
                }
                _ => return Err(parser.cursor.expected("an operand or an attribute")),
            }
            Ok(())
        })?;
        let span = self.cursor.since(start);
        let name = if self.eat_keyword("as") { self.name()? } else { "".into() };
        let mut regions = Vec::new();
        while self.eat_keyword("region") {
            let inner = self.parameters()?;
            self.body(inner)?;
            regions.push(inner);
        }
        let known = |spelling: &Option<Span>| self.values.get(self.cursor.text((*spelling)?)).copied();
        let builder = self
            .graph
            .build(op)
            .within(region)
            .results(results)
            .span(span)
            .name(&name)
            .operands(operands.iter().map(known));
        let builder = attributes.into_iter().fold(builder, |builder, (name, value)| builder.attr(&name, value));
        let added = regions.into_iter().fold(builder, |builder, inner| builder.region(inner)).finish();
        let node = self.accept(added, span)?;
        for (index, spelling) in operands.into_iter().enumerate() {
            let later = spelling.filter(|&spelling| !self.values.contains_key(self.cursor.text(spelling)));
            self.forward_uses.extend(later.map(|spelling| (node, index, spelling)));
        }
        Ok(node)
    }

    fn op(&mut self) -> Parsed<OpId> {
        let token = self.cursor.peek();
        let path = self.cursor.text(token.span);
        if let Some(&op) = self.ops.get(path) {
            self.cursor.bump();
            return Ok(op);
        }
        let (dialect, name) = match token.kind {
            Kind::String => (self.name()?, self.cursor.expect(Kind::Dot).and_then(|_| self.name())?),
            Kind::Word => {
                const MOST_CANDIDATES: usize = 16;
                let listed = self.graph.dialects().map(|(name, _)| name).take(MOST_CANDIDATES);
                let given = || self.dialects.iter().map(|dialect| dialect.name());
                let split = split_path(path, |name| self.graph.has_dialect(name))
                    .or_else(|| split_path(path, |name| given().any(|given| given == name)));
                let Some((dialect, name)) = split else {
                    let closest = closest_name(path.split('.').next().unwrap_or(path), listed.chain(given()));
                    let hint =
                        closest.map_or("list it in a `dialect` line".into(), |name| format!("did you mean `{name}`?"));
                    return Err(self.cursor.error(token.span, format!("`{path}` is in no known dialect; {hint}")));
                };
                self.cursor.bump();
                (dialect.into(), name.into())
            }
            _ => return Err(self.cursor.expected("an operation")),
        };
        let dialect = self.add_dialect(&dialect, None);
        let found = self.graph.op_id_or_opaque(dialect, &name);
        let op = self.accept(found, token.span)?;
        self.ops.extend((token.kind == Kind::Word).then_some((path, op)));
        Ok(op)
    }

    /// Reads the parameters of a new region.
    fn parameters(&mut self) -> Parsed<RegionId> {
        let region = self.graph.add_region();
        for (spelling, ty) in self.list(Self::definition)? {
            let added = self.graph.add_parameter(region, ty);
            let parameter = self.accept(added, spelling)?;
            self.define(spelling, parameter)?;
        }
        Ok(region)
    }

    fn body(&mut self, region: RegionId) -> Parsed<()> {
        self.cursor.expect(Kind::OpenBrace)?;
        let body = Cursor::nested(self, |parser| parser.statements(region));
        let closed = body.and_then(|()| self.cursor.expect(Kind::CloseBrace));
        self.is_abandoned = closed.is_err();
        closed.map(drop)
    }

    /// Resolves what could only be resolved once the whole file was read.
    fn finish(&mut self) {
        for (node, index, spelling) in std::mem::take(&mut self.forward_uses) {
            if let Ok(value) = self.defined(spelling) {
                let set = self.graph.set_operand(node, index, value);
                let _ = self.accept(set, spelling);
            }
        }
        let inputs: FxHashMap<&str, ValueId> = self.graph.inputs().map(|(name, value)| (name, value.id())).collect();
        let unnamed_axis = |symbol: &Symbol| {
            let (input, axis) = symbol.name()?.strip_prefix('?')?.rsplit_once('.')?;
            let axis = axis.parse().ok().filter(|&axis| axis_name(input, axis) == *symbol)?;
            Some(Symbol::fresh(*inputs.get(input)?, None, axis).into())
        };
        let preconditions: Vec<_> = self.preconditions.iter().map(|stated| stated.substitute(unnamed_axis)).collect();
        preconditions.into_iter().for_each(|precondition| self.graph.add_precondition(precondition));
    }

    fn definition(&mut self) -> Parsed<Definition> {
        Ok((self.cursor.expect(Kind::Value)?.span, self.annotation()?))
    }

    fn annotation(&mut self) -> Parsed<Type> {
        if self.cursor.eat(Kind::Colon) { self.scan(Scanner::ty) } else { Ok(Type::Unknown) }
    }

    fn define(&mut self, spelling: Span, value: ValueId) -> Parsed<()> {
        let text = self.cursor.text(spelling);
        if self.values.insert(text, value).is_some() {
            self.cursor
                .error(spelling, format!("`{text}` is defined twice; write `{text}~1` for another value of that name"));
        }
        let name = self.value_name(spelling)?;
        let named = self.graph.set_name(value, &name);
        self.accept(named, spelling)
    }

    fn defined(&mut self, spelling: Span) -> Parsed<ValueId> {
        let text = self.cursor.text(spelling);
        self.values.get(text).copied().ok_or_else(|| self.cursor.error(spelling, format!("`{text}` is not defined")))
    }

    /// The name that a value's spelling gives it, which is empty for a number.
    fn value_name(&mut self, spelling: Span) -> Parsed<Cow<'s, str>> {
        let text = &self.cursor.text(spelling)[1..];
        if text.starts_with('"') {
            return self.unquoted(spelling.start() + 1);
        }
        Ok(text.split('~').next().filter(|name| is_plain_value_name(name)).unwrap_or_default().into())
    }

    fn name(&mut self) -> Parsed<Cow<'s, str>> {
        let token = if self.cursor.at(Kind::String) { self.cursor.bump() } else { self.cursor.expect(Kind::Word)? };
        if token.kind == Kind::String {
            self.unquoted(token.span.start())
        } else {
            Ok(self.cursor.text(token.span).into())
        }
    }

    fn unquoted(&mut self, start: usize) -> Parsed<Cow<'s, str>> {
        match Scanner::new(self.text, start, self.limits).attribute() {
            Ok(Attribute::String(text)) => Ok(text.to_string().into()),
            _ => Err(self.cursor.error(Span::new(start, start + 1), "this string has a bad escape")),
        }
    }

    fn number(&mut self) -> Parsed<u32> {
        let span = self.cursor.expect(Kind::Number)?.span;
        self.cursor.text(span).parse().map_err(|_| self.cursor.error(span, "this version number is too large"))
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.cursor.text(self.cursor.peek().span) == keyword && self.cursor.eat(Kind::Word)
    }

    /// Reads items in parentheses.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.cursor.expect(Kind::OpenParen)?;
        let mut items = Vec::new();
        let item = |parser: &mut Self| item(parser).map(|each| items.push(each));
        Cursor::list(self, Separator::MayTrail(Kind::Comma), Kind::CloseParen, item)?;
        Ok(items)
    }

    /// Reads a type or an attribute at the next token.
    fn scan<T>(&mut self, read: fn(&mut Scanner<'s>) -> Result<T, ParseError>) -> Parsed<T> {
        self.scan_in(self.text, self.cursor.peek().span.start(), read)
    }

    fn scan_in<T>(
        &mut self,
        text: &'s str,
        start: usize,
        read: fn(&mut Scanner<'s>) -> Result<T, ParseError>,
    ) -> Parsed<T> {
        let mut scanner = Scanner::new(text, start, self.limits);
        let scanned = read(&mut scanner);
        self.cursor.resume_at(text[..scanner.offset()].trim_end().len().max(start));
        scanned.map_err(|error| self.cursor.error(Span::new(error.offset(), error.offset() + 1), error.to_string()))
    }

    /// Gives a node the span from `start` to here.
    fn place(&mut self, node: NodeId, start: Span) -> Parsed<()> {
        let placed = self.graph.set_span(node, self.cursor.since(start));
        self.accept(placed, start)
    }

    fn accept<T>(&mut self, outcome: Result<T, GraphError>, span: Span) -> Parsed<T> {
        outcome.map_err(|error| self.cursor.error(span, error.to_string()))
    }
}
