//! Ties each use of a value to its definition. Spellings are unique in a file; scopes are for the verifier.
//!
//! A value that has no definition gets a stand-in, so that its users are well formed. Only one use is reported.

use std::borrow::Cow;
use std::collections::HashSet;

use indexmap::IndexMap;
use ir_core::{NodeId, RegionId, Span, Type, ValueId};

use super::{Parsed, Parser};
use crate::Cursor;
use crate::swir::token::{Kind, is_plain_value_name};

pub(super) struct Values<'s> {
    /// An `IndexMap` keeps its entries in file order, so a lookup of a recent name stays in the cache.
    defined: IndexMap<&'s str, ValueId>,
    /// The spellings that get no "not defined" error: they have had one, or a broken statement may define them.
    suppressed: HashSet<&'s str>,
    forward_uses: Vec<ForwardUse>,
}

/// An operand that was read before its definition.
struct ForwardUse {
    node: NodeId,
    region: RegionId,
    operand: usize,
    spelling: Span,
}

/// A value where it is defined.
pub(super) struct Definition {
    pub spelling: Span,
    pub ty: Type,
}

impl Values<'_> {
    /// Reserves one entry for each line, since growing a large table costs a cache miss for each entry.
    pub(super) fn for_text(text: &str) -> Self {
        const SHORTEST_DEFINITION: usize = "%10 = d.f()\n".len();
        let lines = text.bytes().filter(|&byte| byte == b'\n').count().min(text.len() / SHORTEST_DEFINITION);
        let defined = IndexMap::with_capacity(lines);
        Self { defined, suppressed: HashSet::new(), forward_uses: Vec::new() }
    }

    pub(super) fn get(&self, spelling: &str) -> Option<ValueId> {
        self.defined.get(spelling).copied()
    }
}

impl<'s> Parser<'s> {
    pub(super) fn definition(&mut self) -> Parsed<Definition> {
        Ok(Definition { spelling: self.cursor.expect(Kind::Value)?.span, ty: self.annotation()? })
    }

    pub(super) fn define_as(&mut self, Definition { spelling, ty }: Definition, value: ValueId) -> Parsed<()> {
        if ty != Type::Unknown {
            let declared = self.graph.declare_type(value, ty);
            self.or_report(declared, spelling)?;
        }
        self.define(spelling, value)
    }

    pub(super) fn define(&mut self, spelling: Span, value: ValueId) -> Parsed<()> {
        let text = self.cursor.text(spelling);
        if self.values.defined.insert(text, value).is_some() {
            let hint = "another value of that name needs a number, as in `%name~1`";
            self.cursor.error(spelling, format!("`{text}` is defined twice; {hint}"));
        }
        self.name_after(spelling, value)
    }

    fn name_after(&mut self, spelling: Span, value: ValueId) -> Parsed<()> {
        let name = self.value_name(spelling)?;
        let named = self.graph.set_name(value, &name);
        self.or_report(named, spelling)
    }

    /// The name that a value's spelling gives it, which is empty for a number.
    pub(super) fn value_name(&mut self, spelling: Span) -> Parsed<Cow<'s, str>> {
        let text = self.cursor.text(spelling).trim_start_matches('%');
        if text.starts_with('"') {
            return self.unquoted(spelling.start() + 1);
        }
        Ok(text.split('~').next().filter(|name| is_plain_value_name(name)).unwrap_or_default().into())
    }

    /// Notes the operands of a new node that are not defined yet.
    pub(super) fn defer_operands(&mut self, node: NodeId, region: RegionId, spellings: &[Option<Span>]) {
        for (operand, spelling) in spellings.iter().enumerate() {
            let later = spelling.filter(|&spelling| self.values.get(self.cursor.text(spelling)).is_none());
            self.values.forward_uses.extend(later.map(|spelling| ForwardUse { node, region, operand, spelling }));
        }
    }

    pub(super) fn resolve_forward_uses(&mut self) {
        for ForwardUse { node, region, operand, spelling } in std::mem::take(&mut self.values.forward_uses) {
            let _ = self.value_or_stand_in(spelling, region, "is not defined").and_then(|value| {
                let set = self.graph.set_operand(node, operand, value);
                self.or_report(set, spelling)
            });
        }
    }

    /// The value that a `yield` or an `output` in `region` reads.
    pub(super) fn earlier_value(&mut self, spelling: Span, region: RegionId) -> Parsed<ValueId> {
        self.value_or_stand_in(spelling, region, "is not defined above")
    }

    fn value_or_stand_in(&mut self, spelling: Span, region: RegionId, complaint: &str) -> Parsed<ValueId> {
        let text = self.cursor.text(spelling);
        if let Some(value) = self.values.get(text) {
            return Ok(value);
        }
        if self.values.suppressed.insert(text) && !self.is_stopped {
            self.cursor.error(spelling, format!("`{text}` {complaint}"));
        }
        let op = self.stand_in_op(spelling)?;
        let added = self.graph.build(op).within(region).span(spelling).value();
        let value = self.or_report(added, spelling)?;
        // A name that cannot be read is reported, and the stand-in serves without one.
        let _ = self.name_after(spelling, value);
        Ok(value)
    }

    /// Keeps a broken statement's values from being reported as undefined. Those in its regions are local to them.
    pub(super) fn suppress_errors_for_values_in(&mut self, statement: Span) {
        let mut tokens = Cursor::<Kind>::new(self.cursor.text(statement), self.limits);
        while !tokens.at(Kind::End) && !tokens.at(Kind::OpenBrace) {
            let token = tokens.bump();
            self.values.suppressed.extend((token.kind == Kind::Value).then(|| tokens.text(token.span)));
        }
    }
}
