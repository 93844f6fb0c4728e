//! Reads operations, and the regions inside them.

use std::borrow::Cow;
use std::collections::HashMap;

use ir_core::internal::Scanner;
use ir_core::{Attribute, DialectId, NodeId, OpId, RegionId, Span, closest_name};

use super::values::Definition;
use super::{Parsed, Parser};
use crate::Cursor;
use crate::swir::token::Kind;
use crate::swir::{STAND_IN_DIALECT, split_path};

/// What stands between an operation's parentheses.
#[derive(Default)]
struct Arguments<'s> {
    /// The spelling of each, or `None` for an absent one.
    operands: Vec<Option<Span>>,
    attributes: Vec<(Cow<'s, str>, Attribute)>,
}

impl<'s> Parser<'s> {
    pub(super) fn operation(&mut self, region: RegionId) -> Parsed<()> {
        let results = self.results()?;
        let node = self.call(region, results.len())?;
        for (index, definition) in results.into_iter().enumerate() {
            if let Some(value) = self.graph.node(node).ok().and_then(|node| node.result(index)) {
                self.define_as(definition, value.id())?;
            }
        }
        Ok(())
    }

    fn results(&mut self) -> Parsed<Vec<Definition>> {
        if !self.cursor.at(Kind::Value) {
            return Ok(Vec::new());
        }
        let mut results = vec![self.definition()?];
        while self.cursor.eat(Kind::Comma) {
            results.push(self.definition()?);
        }
        self.cursor.expect(Kind::Equals).map(|_| results)
    }

    fn call(&mut self, region: RegionId, results: usize) -> Parsed<NodeId> {
        let start = self.cursor.peek().span;
        let mut op = self.op()?;
        let Arguments { operands, attributes } = self.arguments()?;
        let span = self.cursor.since(start);
        let name = if self.eat_keyword("as") { self.name()? } else { "".into() };
        let mut regions = Vec::new();
        let outcome = self.regions(&mut regions);
        // Even broken regions need their node, or what they read from outside would be reported as out of scope.
        let has_unreadable_callee = attributes.iter().any(|(_, attribute)| self.is_unreadable_function(attribute));
        if outcome.is_err() || has_unreadable_callee {
            op = self.stand_in_op(span)?;
        }
        let mut is_resolved = true;
        let known = |spelling: &Option<Span>| {
            let value = self.values.get(self.cursor.text((*spelling)?));
            is_resolved &= value.is_some();
            value
        };
        let builder = self.graph.build(op).within(region).results(results).span(span).name(&name);
        let builder = builder.operands(operands.iter().map(known));
        let kept = attributes.into_iter().filter(|_| !has_unreadable_callee);
        let builder = kept.fold(builder, |builder, (name, value)| builder.attr(&name, value));
        let added = regions.into_iter().fold(builder, |builder, inner| builder.region(inner)).finish();
        let node = self.or_report(added, span)?;
        if !is_resolved {
            self.defer_operands(node, region, &operands);
        }
        outcome.map(|()| node)
    }

    fn is_unreadable_function(&self, attribute: &Attribute) -> bool {
        matches!(attribute, Attribute::Function(name) if self.unreadable_functions.contains(&**name))
    }

    fn arguments(&mut self) -> Parsed<Arguments<'s>> {
        let mut arguments = Arguments::default();
        self.list(|parser| {
            match parser.cursor.peek().kind {
                Kind::Value => arguments.operands.push(Some(parser.cursor.bump().span)),
                _ if parser.eat_keyword("_") => arguments.operands.push(None),
                Kind::Word | Kind::String => {
                    let name = parser.name()?;
                    parser.cursor.expect(Kind::Equals)?;
                    arguments.attributes.push((name, parser.scan(Scanner::attribute)?));
                }
                _ => return Err(parser.cursor.expected("an operand or an attribute")),
            }
            Ok(())
        })?;
        Ok(arguments)
    }

    fn op(&mut self) -> Parsed<OpId> {
        let token = self.cursor.peek();
        let path = self.cursor.text(token.span);
        if let Some(&op) = self.ops.get(path) {
            self.cursor.bump();
            return Ok(op);
        }
        let split = match token.kind {
            Kind::String => {
                let split = (self.name()?, self.cursor.expect(Kind::Dot).and_then(|_| self.name())?);
                Some(split).filter(|(dialect, _)| self.graph.has_dialect(dialect) || self.is_given(dialect))
            }
            Kind::Word => {
                self.cursor.bump();
                let split = split_path(path, |dialect| self.graph.has_dialect(dialect));
                let split = split.or_else(|| split_path(path, |dialect| self.is_given(dialect)));
                split.map(|(dialect, name)| (dialect.into(), name.into()))
            }
            _ => return Err(self.cursor.expected("an operation")),
        };
        let Some((dialect, name)) = split else {
            let span = self.cursor.since(token.span);
            return Err(self.cursor.error(span, self.unknown_operation(self.cursor.text(span))));
        };
        let dialect = self.add_dialect(&dialect, None);
        let found = self.graph.op_id_or_opaque(dialect, &name);
        let op = self.or_report(found, token.span)?;
        self.ops.extend((token.kind == Kind::Word).then_some((path, op)));
        Ok(op)
    }

    fn unknown_operation(&self, path: &str) -> String {
        const KEYWORDS: [&str; 7] = ["dialect", "function", "input", "output", "region", "require", "yield"];
        const MOST_CANDIDATES: usize = 16;
        let suggest = |name| format!("did you mean `{name}`?");
        let Some((dialect, _)) = path.split_once('.') else {
            let keyword = closest_name(path, KEYWORDS).filter(|&keyword| keyword != path);
            let hint = keyword.map_or("an operation is written `dialect.name`".into(), suggest);
            return format!("`{path}` starts no statement; {hint}");
        };
        let listed = self.graph.dialects().map(|(name, _)| name).take(MOST_CANDIDATES);
        let closest = closest_name(dialect, listed.chain(self.dialects.iter().map(|given| given.name())));
        format!("`{path}` is in no known dialect; {}", closest.map_or("list it in a `dialect` line".into(), suggest))
    }

    fn is_given(&self, dialect: &str) -> bool {
        self.dialects.iter().any(|given| given.name() == dialect)
    }

    pub(super) fn add_dialect(&mut self, name: &str, version: Option<u32>) -> DialectId {
        if !self.graph.has_dialect(name) {
            // A path that was met before may now start with a longer dialect.
            self.ops = HashMap::new();
        }
        match self.dialects.iter().find(|dialect| dialect.name() == name) {
            Some(&dialect) => self.graph.add_dialect(dialect, version),
            None => self.graph.add_opaque_dialect(name, version),
        }
    }

    /// The operation of a node that stands for something that could not be read.
    pub(super) fn stand_in_op(&mut self, span: Span) -> Parsed<OpId> {
        let dialect = self.graph.add_opaque_dialect(STAND_IN_DIALECT, None);
        let op = self.graph.op_id_or_opaque(dialect, "unreadable");
        self.or_report(op, span)
    }

    /// Reads a node's regions. `regions` lists them even if this fails.
    fn regions(&mut self, regions: &mut Vec<RegionId>) -> Parsed<()> {
        while self.eat_keyword("region") {
            let region = self.graph.add_region();
            let outcome = self.parameters(region).and_then(|()| self.body(region));
            // A region past the nesting limit is left out, or the verifier would report the limit a second time.
            let is_entered = || self.graph.region(region).is_ok_and(|region| region.nodes().next().is_some());
            regions.extend((outcome.is_ok() || is_entered()).then_some(region));
            outcome?;
        }
        Ok(())
    }

    pub(super) fn parameters(&mut self, region: RegionId) -> Parsed<()> {
        for Definition { spelling, ty } in self.list(Self::definition)? {
            let added = self.graph.add_parameter(region, ty);
            let parameter = self.or_report(added, spelling)?;
            self.define(spelling, parameter)?;
        }
        Ok(())
    }

    /// Reads the statements in braces. An error fails the region only if it has no `yield`, which may be the cause.
    pub(super) fn body(&mut self, region: RegionId) -> Parsed<()> {
        self.cursor.expect(Kind::OpenBrace)?;
        let statements = Cursor::nested(self, |parser| Ok(parser.statements(region)));
        let statements = statements.inspect_err(|_| self.is_stopped = true)?;
        if self.is_stopped {
            return statements;
        }
        self.cursor.expect(Kind::CloseBrace).inspect_err(|_| self.is_stopped = true)?;
        if self.has_terminator(region) { Ok(()) } else { statements }
    }

    pub(super) fn terminator(&mut self, region: RegionId) -> Parsed<()> {
        let start = self.cursor.bump().span;
        if self.has_terminator(region) {
            return Err(self.cursor.error(start, "this region already has a `yield`"));
        }
        let results = self.list(|parser| {
            let spelling = parser.cursor.expect(Kind::Value)?.span;
            parser.earlier_value(spelling, region)
        })?;
        let added = self.graph.set_results(region, results);
        let terminator = self.or_report(added, start)?;
        self.set_span(terminator, start)
    }

    fn has_terminator(&self, region: RegionId) -> bool {
        self.graph.region(region).is_ok_and(|region| region.terminator().is_some())
    }
}
