//! Matches each call to what it calls, and expands a fragment into its body.

use ir_core::{Diagnostic, Severity, Span};

use super::value::Value;
use super::{BYTES_PER_STEP, Expander, Frame};
use crate::ast::{Assignment, Call, Declaration, Expr, ExprKind, Name, Pattern, Primitive};
use crate::catalog::Operation;
use crate::dialect::TRACT_PREFIX;
use crate::family::Special;
use crate::fault::{Fault, Outcome};
use crate::library::{Callee, Invocation};
use crate::scope::Scope;

/// The calls at each end of a long chain that an error shows.
const SHOWN_CALLS: usize = 8;

impl<'a, 's> Expander<'a, 's> {
    /// Evaluates the right side of an assignment, whose left side may tell how many results a call has.
    pub(super) fn right_side(&mut self, target: &Pattern<'s>, value: &Expr<'s>) -> Outcome<Value> {
        match &value.node {
            ExprKind::Call(call) => self.deeper(value.span, |expander| expander.call(call, Some(target))),
            _ => self.evaluate(value),
        }
    }

    pub(super) fn destructure(
        &mut self,
        target: &Pattern<'s>,
        value: Value,
        bind: fn(&mut Self, &Name<'s>, Value) -> Outcome<()>,
    ) -> Outcome<()> {
        let parts = match target {
            Pattern::Name(name) => return bind(self, name, value),
            Pattern::Array(parts) | Pattern::Tuple(parts) => parts,
        };
        let items = value.list().map_or(std::slice::from_ref(&value), |list| &list.items);
        let (wanted, found) = (parts.node.len(), items.len());
        if wanted != found {
            return Err(Fault::at(parts.span, format!("this takes {wanted} values, but is given {found}")));
        }
        self.spend(found, parts.span)?;
        parts.node.iter().zip(items).try_for_each(|(part, item)| self.destructure(part, item.clone(), bind))
    }

    pub(super) fn call(&mut self, call: &Call<'s>, target: Option<&Pattern<'s>>) -> Outcome<Value> {
        match self.resolve(call)? {
            Some(invocation) => self.invoke(&invocation, target),
            None => self.opaque(call, target),
        }
    }

    /// Matches a call to what it calls. `None` is an operation of tract's that this crate does not know.
    #[inline]
    pub(super) fn resolve<'c>(&mut self, call: &'c Call<'s>) -> Outcome<Option<Invocation<'a, 'c, 's>>> {
        let library = self.setting.library;
        let callee = match library.get(&call.name.node) {
            Some(callee) => callee?,
            None if self.is_lenient() && call.name.node.starts_with(TRACT_PREFIX) => return Ok(None),
            None => library.find(&call.name)?,
        };
        self.spend(callee.signature().cost + call.arguments.len() / 4, call.name.span)?;
        Invocation::new(call, callee, |name| self.unknown_argument(callee, name)).map(Some)
    }

    /// tract ignores an argument that it does not know, and newer versions write some.
    fn unknown_argument(&mut self, callee: Callee<'_, '_>, name: &Name<'_>) -> Outcome<()> {
        let fault = self.setting.library.unknown_parameter(callee, name);
        if !self.is_lenient() {
            return Err(fault);
        }
        let mut warning = fault.into_diagnostic().ok_or(Fault::AlreadyReported)?;
        warning.severity = Severity::Warning;
        if !self.is_repeating() {
            self.diagnostics.push(warning);
        }
        Ok(())
    }

    pub(super) fn invoke(
        &mut self,
        invocation: &Invocation<'a, '_, 's>,
        target: Option<&Pattern<'s>>,
    ) -> Outcome<Value> {
        match invocation.callee {
            Callee::Defined(_, body) => self.inline(invocation, body),
            Callee::Builtin(Operation { special: Some(Special::Scan), .. }) => self.scan(invocation),
            Callee::Builtin(Operation { special: Some(Special::Input), .. }) if self.is_lenient() => {
                self.unlisted_input(invocation)
            }
            Callee::Builtin(Operation { special: Some(Special::Extremum), name, .. }) if self.is_lenient() => {
                self.extremum(name, invocation)
            }
            _ => self.operation(invocation, target),
        }
    }

    /// What `?` stands for in a call.
    pub(super) fn generic(&self, invocation: &Invocation<'_, '_, '_>) -> Option<Primitive> {
        let deduced = || self.checker.as_ref()?.deductions.get(&invocation.span().start()).copied();
        match invocation.signature().stated_generic(invocation.call).or_else(deduced) {
            Some(Primitive::Generic) => self.frame.generic,
            other => other,
        }
    }

    fn inline(&mut self, invocation: &Invocation<'_, '_, 's>, body: &[Assignment<'s>]) -> Outcome<Value> {
        let mut scope = Scope::default();
        self.spend(invocation.signature().parameters().len() / 4, invocation.span())?;
        for (parameter, argument) in invocation.arguments() {
            let value = match (argument, &parameter.default) {
                (Some(argument), _) => self.evaluate(argument)?,
                (None, Some(default)) => self.default(default)?,
                (None, None) => Value::Faulty,
            };
            scope.bind(parameter.name.node.clone(), value);
        }
        let frame = Frame { generic: self.generic(invocation), ..self.frame };
        self.expand_body(&invocation.signature().declaration, body, scope, frame, invocation.span()).map(Value::results)
    }

    /// A default sees none of the caller's names, and each call evaluates it again.
    fn default(&mut self, default: &Expr<'s>) -> Outcome<Value> {
        let outer = std::mem::take(&mut self.scope);
        self.loops += 1;
        let value = self.evaluate(default);
        self.loops -= 1;
        self.scope = outer;
        value
    }

    /// Runs a fragment's body, called at `span`, and gives its results.
    pub(super) fn expand_body(
        &mut self,
        declaration: &Declaration<'s>,
        body: &[Assignment<'s>],
        scope: Scope<'s, Value>,
        mut frame: Frame,
        span: Span,
    ) -> Outcome<Vec<Value>> {
        frame.calls += 1;
        self.check_nesting(frame.calls, span)?;
        let text = body.last().map_or(declaration.name.span, |last| declaration.name.span.to(last.value.span));
        self.spend(1 + text.range().len() / BYTES_PER_STEP, span)?;
        frame.call_site = Some(self.graph.add_call_site(&declaration.name.node, span, frame.call_site));
        let outer = (std::mem::replace(&mut self.scope, scope), std::mem::replace(&mut self.frame, frame));
        let results = self.run_body(declaration, body);
        (self.scope, self.frame) = outer;
        results.map_err(|fault| called_from(fault, &declaration.name, span))
    }

    fn run_body(&mut self, declaration: &Declaration<'s>, body: &[Assignment<'s>]) -> Outcome<Vec<Value>> {
        for Assignment { target, value } in body {
            let value = self.right_side(target, value)?;
            self.destructure(target, value, |expander, name, value| {
                expander.scope.bind(name.node.clone(), value);
                Ok(())
            })?;
        }
        let names = declaration.results.iter().map(|result| &result.name);
        names.map(|name| self.scope.get(&name.node).cloned().ok_or_else(|| Fault::unassigned(name))).collect()
    }
}

/// Moves a fault out to the call that led to it, and keeps its old place as a note.
#[cold]
fn called_from(fault: Fault, fragment: &Name<'_>, call: Span) -> Fault {
    let Some(inner) = fault.into_diagnostic() else { return Fault::AlreadyReported };
    let mut outer = Diagnostic::error(inner.message).at(call).note(inner.span, format!("in `{fragment}`"));
    outer.notes.extend(inner.notes);
    if outer.notes.len() > 2 * SHOWN_CALLS {
        outer.notes.remove(SHOWN_CALLS);
        outer.notes[SHOWN_CALLS].message = "and after further calls".to_owned();
    }
    outer.into()
}
