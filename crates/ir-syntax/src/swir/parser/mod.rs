//! Reads `.swir` straight into a graph: the file, its statements, and going on after an error.
//!
//! `nodes` reads operations with their regions, `values` ties each use of a value to its definition, and `terminals`
//! reads names, numbers and types.

mod nodes;
mod terminals;
mod values;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use ir_core::internal::Scanner;
use ir_core::{Constraint, Diagnostic, Dialect, Graph, GraphError, Limits, NodeId, OpId, RegionId, Span, Type};
use values::Values;

use super::token::Kind;
use super::{ReadOptions, STAND_IN_DIALECT, VERSION};
use crate::{Cursor, Reported};

type Parsed<T> = Result<T, Reported>;

pub(super) fn read(text: &str, options: &ReadOptions<'_>) -> (Graph, Vec<Diagnostic>) {
    let ReadOptions { limits, folder, dialects } = options;
    let mut parser = Parser {
        cursor: Cursor::new(text, limits),
        scanner: Scanner::new(text, 0, limits).with_folder(folder.clone()),
        text,
        limits,
        dialects,
        graph: Graph::new(),
        ops: HashMap::new(),
        values: Values::for_text(text),
        unreadable_functions: HashSet::new(),
        preconditions: Vec::new(),
        is_stopped: false,
    };
    if let Ok(is_braced) = parser.header() {
        parser.file(is_braced);
    }
    (parser.graph, parser.cursor.finish())
}

struct Parser<'s> {
    cursor: Cursor<'s, Kind>,
    scanner: Scanner<'s>,
    text: &'s str,
    limits: &'s Limits,
    dialects: &'s [&'s dyn Dialect],
    graph: Graph,
    /// The operation that each unquoted path stands for, under the dialects so far.
    ops: HashMap<&'s str, OpId>,
    values: Values<'s>,
    /// The functions that did not parse. A reference to one is not reported as well.
    unreadable_functions: HashSet<Cow<'s, str>>,
    preconditions: Vec<Constraint>,
    /// The file is cut short or past a limit, so parsing stops and no more errors are reported.
    is_stopped: bool,
}

impl<'s> AsMut<Cursor<'s, Kind>> for Parser<'s> {
    fn as_mut(&mut self) -> &mut Cursor<'s, Kind> {
        &mut self.cursor
    }
}

impl<'s> Parser<'s> {
    /// Reads the first line, and says whether it opens a brace.
    fn header(&mut self) -> Parsed<bool> {
        if !self.eat_keyword("swir") {
            return Err(self.cursor.expected(&format!("the header `swir {VERSION}`")));
        }
        let span = self.cursor.peek().span;
        match self.number()? {
            1..=VERSION if self.cursor.eat(Kind::OpenBrace) => Ok(true),
            1..=VERSION if self.cursor.at(Kind::End) => Err(self.cursor.expected("a statement")),
            1..=VERSION => self.end_of_line().map(|()| false),
            0 => Err(self.cursor.error(span, "there is no version 0 of .swir")),
            version => Err(self.cursor.error(
                span,
                format!("this is version {version} of .swir, and this release reads up to version {VERSION}"),
            )),
        }
    }

    fn file(&mut self, is_braced: bool) {
        let at_last_brace = |cursor: &Cursor<'s, Kind>| {
            is_braced && cursor.lookahead().next().is_some_and(|next| next.kind == Kind::End)
        };
        loop {
            let _ = self.statements(RegionId::MAIN);
            if self.is_stopped || !self.cursor.at(Kind::CloseBrace) || at_last_brace(&self.cursor) {
                break;
            }
            self.cursor.expected("a statement");
            while self.cursor.at(Kind::CloseBrace) && !at_last_brace(&self.cursor) {
                self.cursor.bump();
            }
        }
        if is_braced && self.cursor.at(Kind::End) && !self.is_stopped {
            self.cursor.error(self.cursor.previous(), "the file is cut short: its last `}` is missing");
            self.is_stopped = true;
        }
        self.resolve_forward_uses();
        self.graph.add_written_preconditions(&self.preconditions);
    }

    /// Reads up to the end of a region. It fails if any statement did.
    fn statements(&mut self, region: RegionId) -> Parsed<()> {
        let mut outcome = Ok(());
        while !(self.is_stopped || self.cursor.at(Kind::End) || self.cursor.at(Kind::CloseBrace)) {
            let start = self.cursor.peek().span;
            if let Err(reported) = self.statement(region) {
                outcome = Err(reported);
                self.skip_statement(start);
                self.suppress_errors_for_values_in(self.cursor.since(start));
            }
        }
        outcome
    }

    /// Skips to the first line on which no brace of this statement is open, or to the end of its region.
    fn skip_statement(&mut self, start: Span) {
        let mut depth = 0_usize;
        while !(self.is_stopped || self.cursor.at(Kind::End)) {
            let is_past_start = self.cursor.peek().span.start() > start.start();
            if depth == 0 && is_past_start && (self.cursor.at_line_start() || self.at_end_of_region()) {
                return;
            }
            match self.cursor.bump().kind {
                Kind::OpenBrace => depth += 1,
                Kind::CloseBrace => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
    }

    /// Whether the next token closes a region. A `}` before punctuation closes the elements of a constant.
    fn at_end_of_region(&self) -> bool {
        let is_punctuation = |kind| matches!(kind, Kind::Comma | Kind::CloseParen | Kind::Invalid);
        self.cursor.at(Kind::CloseBrace) && !self.cursor.lookahead().take(1).any(|next| is_punctuation(next.kind))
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
        let (span, name) = (self.cursor.peek().span, self.name()?);
        if name == STAND_IN_DIALECT {
            return Err(self.cursor.error(span, format!("`{name}` is reserved for what could not be read")));
        }
        if self.graph.has_dialect(&name) {
            return Err(self.cursor.error(span, format!("dialect `{name}` is listed twice, or after its first use")));
        }
        let version = self.cursor.at(Kind::Number).then(|| self.number()).transpose();
        self.add_dialect(&name, version.unwrap_or_default());
        let newest = self.dialects.iter().find(|dialect| dialect.name() == name).and_then(|it| it.newest_version());
        match version.unwrap_or_default().zip(newest) {
            Some((0, _)) => return Err(self.cursor.error(span, format!("there is no version 0 of `{name}`"))),
            Some((version, newest)) if version > newest => {
                let cause = format!("version {version} of `{name}` is not known; the rules of {newest} are used");
                self.cursor.report(Diagnostic::warning(cause).at(span));
            }
            _ => {}
        }
        version.and_then(|_| self.end_of_line())
    }

    fn function(&mut self) -> Parsed<()> {
        self.cursor.bump();
        self.cursor.expect(Kind::At)?;
        let (span, name) = (self.cursor.peek().span, self.name()?);
        let body = self.graph.add_region();
        let results = self.signature_and_body(body).inspect_err(|_| _ = self.unreadable_functions.insert(name.clone()));
        let added = self.graph.add_function(&name, body, results?, Some(span));
        self.or_report(added, span)
    }

    /// Fills a function's body, and gives the types of its results.
    fn signature_and_body(&mut self, body: RegionId) -> Parsed<Vec<Type>> {
        self.parameters(body)?;
        let results = match self.cursor.eat(Kind::Arrow) {
            true => self.list(|parser| parser.scan(Scanner::ty))?,
            false => Vec::new(),
        };
        self.body(body).map(|()| results)
    }

    fn input(&mut self) -> Parsed<()> {
        let start = self.cursor.bump().span;
        let (spelling, name) = self.entry()?;
        let ty = self.annotation();
        let value = self.graph.input(&name, ty.clone().unwrap_or_default());
        let pull = self.graph.value(value).ok().and_then(|value| value.producer()).map(|pull| pull.id());
        pull.map_or(Ok(()), |pull| self.set_span(pull, start))?;
        self.define(spelling, value).and(ty.map(drop))?;
        if let Some(pull) = pull.filter(|_| self.cursor.eat(Kind::Equals)) {
            let default = self.scan(Scanner::attribute)?;
            let set = self.graph.set_attr(pull, "default", default);
            self.or_report(set, start)?;
        }
        Ok(())
    }

    fn output(&mut self) -> Parsed<()> {
        let start = self.cursor.bump().span;
        let (spelling, name) = self.entry()?;
        let (ty, value) = (self.annotation()?, self.earlier_value(spelling, RegionId::MAIN)?);
        let added = self.graph.output(&name, value).and_then(|push| match ty {
            Type::Unknown => Ok(push),
            ty => self.graph.set_attr(push, "type", ty).map(|()| push),
        });
        let push = self.or_report(added, start)?;
        self.set_span(push, start)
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
        self.end_of_line().map(|()| self.preconditions.push(precondition))
    }

    /// Gives a node the span from `start` to here.
    fn set_span(&mut self, node: NodeId, start: Span) -> Parsed<()> {
        let placed = self.graph.set_span(node, self.cursor.since(start));
        self.or_report(placed, start)
    }

    /// Reports a refused edit of the graph at `span`.
    fn or_report<T>(&mut self, outcome: Result<T, GraphError>, span: Span) -> Parsed<T> {
        outcome.map_err(|error| self.cursor.error(span, error.to_string()))
    }
}
