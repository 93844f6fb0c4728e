//! Local names and what they are bound to.
//!
//! `%x` is lexically scoped. `%3` holds for the rest of the file, because TVM prints a shared subexpression once,
//! wherever it is first needed.

use std::collections::HashSet;

use indexmap::IndexMap;
use ir_core::{Diagnostic, Span, closest_name};

use super::{Parsed, Parser};
use crate::MOST_SUGGESTIONS;
use crate::syntax::ast::{ExprId, ExprKind, Operands, TypeExpr};
use crate::syntax::token::Kind;

/// An `IndexMap` keeps its entries in file order, so a lookup of a recent name stays in the cache.
type Bindings<'s> = IndexMap<&'s str, ExprId>;

#[derive(Default)]
pub(super) struct Names<'s> {
    locals: Bindings<'s>,
    /// Each binding of a local that is in scope, with the one that it shadows.
    shadowed: Vec<(&'s str, Option<ExprId>)>,
    graph: Bindings<'s>,
    /// Names, without their `%`, that are not reported as unbound, since skipped text may have bound them.
    suppressed: HashSet<&'s str>,
    /// The expressions before this index belong to earlier definitions.
    definition_start: usize,
}

impl<'s> Names<'s> {
    pub(super) fn start_definition(&mut self, first: ExprId) {
        self.definition_start = first.index();
        self.locals = Bindings::default();
        self.shadowed.clear();
        self.suppressed = HashSet::new();
    }

    pub(super) fn bind_local(&mut self, name: &'s str, id: ExprId) {
        self.shadowed.push((name, self.locals.insert(name, id)));
    }

    /// Binds a name for the rest of the definition, whatever scope is open.
    pub(super) fn bind_free(&mut self, name: &'s str, id: ExprId) {
        self.locals.insert(name, id);
    }

    pub(super) fn suppress_errors_for(&mut self, name: &'s str) {
        self.suppressed.insert(name.trim_start_matches('%'));
    }
}

impl<'s> Parser<'s> {
    /// Runs `parse`, then forgets the locals that it bound.
    pub(super) fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.names.shadowed.len();
        let parsed = parse(self);
        for (name, shadowed) in self.names.shadowed.drain(outer..).rev() {
            match shadowed {
                Some(id) => self.names.locals.insert(name, id),
                None => self.names.locals.swap_remove(name),
            };
        }
        parsed
    }

    /// A new variable, which is not yet in scope.
    pub(super) fn variable(&mut self, name: Span, declared: Option<TypeExpr>) -> ExprId {
        let id = self.push(ExprKind::Variable(declared.map(Box::new)), Operands::new(), name);
        self.ast.exprs[id.index()].name = Some(name);
        id
    }

    /// Names `value`, the right side of a binding, whose own expressions start at `first`.
    ///
    /// An alias takes the name if the value was bound earlier, is a block, or has a declared type to check.
    pub(super) fn name(&mut self, name: Span, declared: Option<TypeExpr>, value: ExprId, first: ExprId) -> ExprId {
        let expr = &self.ast[value];
        let is_taken = value < first || expr.name.is_some() || matches!(expr.kind, ExprKind::Sequence(_));
        let id = if is_taken || declared.is_some() {
            let span = declared.as_ref().map_or(name, |declared| name.to(declared.span));
            self.push(ExprKind::Alias(declared.map(Box::new)), Operands::from_slice(&[value]), span)
        } else {
            value
        };
        self.ast.exprs[id.index()].name = Some(name);
        id
    }

    /// Within one definition the first binding of a number holds, as in TVM.
    pub(super) fn bind_graph_name(&mut self, name: Span, id: ExprId) {
        let text = self.cursor.text(name);
        let bound = self.names.graph.entry(text).or_insert(id);
        if bound.index() < self.names.definition_start {
            *bound = id;
        } else if *bound != id {
            let first = self.ast[*bound].name;
            let again = Diagnostic::warning(format!("`{text}` is already bound, so this binding is ignored"));
            self.cursor.report(again.at(name).note(first, "the binding that holds"));
            self.ast.exprs[id.index()].name = None;
        }
    }

    pub(super) fn graph_name_use(&mut self) -> ExprId {
        let span = self.cursor.bump().span;
        self.names.graph.get(self.cursor.text(span)).copied().unwrap_or_else(|| self.unbound(span))
    }

    /// The longest name in scope that the token starts with: `%t.0` is a name if one was bound, else a projection.
    pub(super) fn local_use(&mut self) -> ExprId {
        // Each try hashes a prefix, so the tries are few.
        const MOST_TRIES: usize = 16;
        let span = self.cursor.bump().span;
        let text = self.cursor.text(span);
        if let Some(&id) = self.names.locals.get(text) {
            return id;
        }
        let ends = text.rmatch_indices(['.', '-', '/']).take(MOST_TRIES).map(|(end, _)| end);
        for end in ends.chain(text.find(['.', '-', '/'])) {
            if let Some(&id) = self.names.locals.get(&text[..end]) {
                self.cursor.resume_at(span.start() + end);
                return id;
            }
        }
        self.unbound(span)
    }

    /// The name after `let` or `free_var`, or of a parameter.
    pub(super) fn local_definition(&mut self) -> Parsed<Span> {
        let span = self.cursor.expect(Kind::Local)?.span;
        self.check_name_length(span)
    }

    #[cold]
    fn unbound(&mut self, span: Span) -> ExprId {
        let text = self.cursor.text(span);
        let is_suppressed = |name: &str| self.names.suppressed.contains(name.trim_start_matches('%'));
        if !is_suppressed(text) && !text.split_once('.').is_some_and(|(tuple, _)| is_suppressed(tuple)) {
            let mut error = Diagnostic::error(format!("`{text}` is not bound here")).at(span);
            if self.faults < MOST_SUGGESTIONS
                && !text[1..].starts_with(|first: char| first.is_ascii_digit())
                && let Some(close) = closest_name(&text[1..], self.names.locals.keys().map(|name| &name[1..]))
            {
                error = error.note(None, format!("did you mean `%{close}`?"));
            }
            self.cursor.report(error);
        }
        self.invalid(span)
    }
}
