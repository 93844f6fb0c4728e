//! Resolves the names of values.
//!
//! Files are meant to list nodes in dependency order, but runtimes do not insist. So a name that is not
//! defined yet gets a placeholder, which its definition replaces. What is left at the end is undefined.

use ir_core::{Diagnostic, Limit, RegionId, Severity, ValueId};
use rustc_hash::FxHashMap;

use super::names::Names;
use super::{Reader, Step};

/// The graphs and function bodies being read, outermost first.
#[derive(Default)]
pub(super) struct Scopes<'a> {
    outer: Vec<Scope<'a>>,
    current: Scope<'a>,
}

#[derive(Default)]
struct Scope<'a> {
    defined: Names<'a>,
    placeholders: FxHashMap<&'a [u8], ValueId>,
    sees_outer_names: bool,
}

impl Scopes<'_> {
    pub(super) fn reserve(&mut self, names: usize) {
        self.current.defined.reserve(names);
    }

    /// The value that the innermost graph itself defines under `name`.
    pub(super) fn local(&self, name: &str) -> Option<ValueId> {
        self.current.defined.get(name.as_bytes())?
    }

    #[inline]
    fn visible(&self, name: &[u8]) -> Option<Option<ValueId>> {
        self.current.defined.get(name).or_else(|| self.visible_outside(name))
    }

    fn visible_outside(&self, name: &[u8]) -> Option<Option<ValueId>> {
        let inner = std::iter::once(&self.current).chain(self.outer.iter().rev());
        let mut seen = inner.zip(self.outer.iter().rev()).take_while(|(inner, _)| inner.sees_outer_names);
        seen.find_map(|(_, outer)| outer.defined.get(name))
    }
}

impl<'a> Reader<'a> {
    /// Starts a nested graph, which sees the names around it, or a function's body, which does not.
    pub(super) fn open_scope(&mut self, sees_outer_names: bool) -> Step<()> {
        self.limits.check(Limit::Nesting, self.scopes.outer.len() + 1)?;
        let outer = std::mem::replace(&mut self.scopes.current, Scope { sees_outer_names, ..Scope::default() });
        self.scopes.outer.push(outer);
        Ok(())
    }

    /// Ends the innermost scope. A name that it lacks may yet be defined around it.
    pub(super) fn close_scope(&mut self) -> Step<()> {
        let closed = std::mem::replace(&mut self.scopes.current, self.scopes.outer.pop().unwrap_or_default());
        let mut placeholders: Vec<_> = closed.placeholders.into_iter().collect();
        placeholders.sort_unstable_by_key(|&(_, placeholder)| placeholder);
        for (name, placeholder) in placeholders {
            if !closed.sees_outer_names {
                self.report_undefined(name, placeholder)?;
            } else if let Some(earlier) = self.scopes.current.placeholders.insert(name, placeholder) {
                // Keeping the older one moves each use at most once a level.
                self.scopes.current.placeholders.insert(name, earlier);
                self.replace_placeholder(placeholder, earlier)?;
            }
        }
        Ok(())
    }

    /// The value that an operand names, unless it is left out.
    #[inline]
    pub(super) fn resolve(&mut self, name: &'a [u8]) -> Step<Option<ValueId>> {
        if name.is_empty() {
            return Ok(None);
        }
        self.scopes.visible(name).map_or_else(|| self.placeholder(name).map(Some), Ok)
    }

    #[cold]
    fn placeholder(&mut self, name: &'a [u8]) -> Step<ValueId> {
        if let Some(&placeholder) = self.scopes.current.placeholders.get(name) {
            return Ok(placeholder);
        }
        let constant = self.default_operator("Constant")?;
        let placeholder = self.graph.build(constant).within(RegionId::MAIN).value()?;
        self.scopes.current.placeholders.insert(name, placeholder);
        Ok(placeholder)
    }

    /// Makes `name` stand for a value in the innermost scope, and gives the value that name in the graph.
    #[inline(always)]
    pub(super) fn define(&mut self, name: &'a str, value: ValueId) -> Step<()> {
        if !self.functions.is_expanding() {
            self.graph.set_name(value, name)?;
        }
        self.bind(name, Some(value))
    }

    /// Makes `name` stand for a value in the innermost scope.
    #[inline]
    pub(super) fn bind(&mut self, name: &'a str, value: Option<ValueId>) -> Step<()> {
        if name.is_empty() {
            return Ok(());
        }
        let scope = &mut self.scopes.current;
        if let Err(first) = scope.defined.insert(name.as_bytes(), value) {
            return self.report_redefined(name, first, value);
        }
        if scope.placeholders.is_empty() { Ok(()) } else { self.fill_placeholder(name, value) }
    }

    #[cold]
    fn fill_placeholder(&mut self, name: &'a str, value: Option<ValueId>) -> Step<()> {
        let placeholder = self.scopes.current.placeholders.remove(name.as_bytes());
        placeholder.zip(value).map_or(Ok(()), |(placeholder, value)| self.replace_placeholder(placeholder, value))
    }

    #[cold]
    fn replace_placeholder(&mut self, placeholder: ValueId, value: ValueId) -> Step<()> {
        // `Graph::replace_uses` would spare a node that reads its own result, and so hide that cycle.
        let placeholder = self.graph.value(placeholder)?;
        let producer = placeholder.producer().map(|node| node.id());
        let uses: Vec<_> = placeholder.uses().map(|used| (used.node().id(), used.position())).collect();
        uses.into_iter().try_for_each(|(node, operand)| self.graph.set_operand(node, operand, value))?;
        Ok(producer.map_or(Ok(()), |node| self.graph.erase(node))?)
    }

    fn report_undefined(&mut self, name: &[u8], placeholder: ValueId) -> Step<()> {
        let cause = format!("nothing defines `{}`", String::from_utf8_lossy(name));
        let first_user = self.graph.value(placeholder)?.uses().last().map(|used| used.node());
        let error = first_user.map_or(Diagnostic::error(&cause), |node| node.diagnostic(Severity::Error, &cause));
        self.diagnostics.push(error);
        Ok(())
    }

    #[cold]
    fn report_redefined(&mut self, name: &str, first: Option<ValueId>, second: Option<ValueId>) -> Step<()> {
        let producer = |value: Option<ValueId>| self.graph.value(value?).ok()?.producer();
        let cause = match producer(first) {
            Some(node) => format!("`{name}` is already defined by {node}"),
            None => format!("`{name}` is already an input"),
        };
        let error = producer(second).map_or(Diagnostic::error(&cause), |node| node.diagnostic(Severity::Error, &cause));
        self.diagnostics.push(error);
        Ok(())
    }
}
