//! Globals and closures.
//!
//! `@main` is the main graph. If it is called or has type parameters, it is a function like any other, and the
//! main graph only calls it.

use ir_core::{Attribute, Diagnostic, RegionId, Type, ValueId};

use super::{Lowered, Lowering};
use crate::language::op;
use crate::module::{Header, MAIN};
use crate::syntax::ast::{ExprId, ExprKind, Function, Global};
use crate::types::of_one_value;

impl<'a> Lowering<'a> {
    pub(super) fn globals(&mut self) -> Lowered<()> {
        for global in &self.ast.globals {
            let (name, span) = (self.global_name(global), global.name.unwrap_or(global.function.span));
            if let Some(replaced) = self.globals.insert(name, &global.function) {
                let warning = Diagnostic::warning(format!("`{name}` is defined again"));
                self.diagnostics.push(warning.at(span).note(replaced.span, "this definition is dropped unchecked"));
            }
        }
        let mut globals = self.ast.exprs.iter().filter(|expr| matches!(expr.kind, ExprKind::Global));
        let is_main_called = globals.any(|global| self.text(global.span) == MAIN);
        for global in &self.ast.globals {
            let (name, function) = (self.global_name(global), &global.function);
            if !self.globals.get(name).is_some_and(|&last| std::ptr::eq(last, function)) {
                continue;
            }
            name.clone_into(&mut self.name);
            if name == MAIN && !is_main_called && function.type_parameters.is_empty() {
                let result = self.within(RegionId::MAIN, |lowering| lowering.function(function))?;
                self.graph.output(&self.name, result)?;
                continue;
            }
            let body = self.new_region(|lowering| lowering.function(function))?;
            self.graph.add_function(name, body, Vec::new(), Some(function.span))?;
            if name == MAIN && function.type_parameters.is_empty() && function.intact {
                self.within(RegionId::MAIN, |lowering| lowering.call_main(function))?;
            }
        }
        Ok(())
    }

    fn global_name(&self, global: &Global) -> &'a str {
        global.name.map_or(MAIN, |name| self.text(name))
    }

    fn call_main(&mut self, main: &Function) -> Lowered<()> {
        let inputs = main.parameters.iter().map(|&input| self.parameter(input)).collect::<Lowered<Vec<_>>>()?;
        let callee = self.node(op::GLOBAL, &[], main.span)?.attr("function", Attribute::function(MAIN)).value()?;
        let result = self.node(op::CALL, &[], main.span)?.operands([callee]).operands(inputs).value()?;
        self.graph.output(&self.name, result)?;
        Ok(())
    }

    pub(super) fn closure(&mut self, function: &Function) -> Lowered<ValueId> {
        let itself = function.itself.filter(|itself| self.live[itself.index()]);
        let body = self.new_region(|lowering| {
            itself.map(|itself| lowering.variable(itself, Type::Unknown)).transpose()?;
            lowering.function(function)
        })?;
        if !function.intact {
            // Its body is still checked, but its calls cannot be.
            self.node(op::CLOSURE, &[], function.span)?.region(body).attr("recursive", itself.is_some()).finish()?;
            return self.invalid(function.span);
        }
        let type_parameters = self.extras.headers.get(&body).map(|header| header.type_parameters.clone());
        let closure = self.node(op::CLOSURE, &[], function.span)?.region(body).attr("recursive", itself.is_some());
        Ok(closure.attr("type_parameters", type_parameters.unwrap_or_default()).value()?)
    }

    /// Fills the region at hand with a function's parameters and body, and gives its result.
    fn function(&mut self, function: &Function) -> Lowered<ValueId> {
        self.with_type_parameters(&function.type_parameters, |lowering, type_parameters| {
            if !type_parameters.is_empty() || !function.attributes.is_empty() {
                let attributes = function.attributes.iter().map(|&span| lowering.text(span).to_owned()).collect();
                lowering.extras.headers.insert(lowering.region, Header { type_parameters, attributes });
            }
            for &parameter in &function.parameters {
                lowering.parameter(parameter)?;
            }
            let result = lowering.block(&function.body)?;
            let declared = function.result_type.as_ref().map(|declared| lowering.type_of(declared));
            let span = function.result_type.as_ref().map_or(function.span, |declared| declared.span);
            Ok(lowering.node(op::RETURN, &[], span)?.operands([result]).attr("type", declared).value()?)
        })
    }

    fn parameter(&mut self, variable: ExprId) -> Lowered<ValueId> {
        let declared = self.declared_type(variable);
        self.variable(variable, of_one_value(&declared))
    }

    pub(super) fn declared_type(&mut self, variable: ExprId) -> Type {
        match &self.ast[variable].kind {
            ExprKind::Variable(Some(declared)) => self.type_of(declared),
            _ => Type::Unknown,
        }
    }

    /// Makes a variable the next parameter of the region at hand, or the next input of the graph.
    pub(super) fn variable(&mut self, variable: ExprId, ty: Type) -> Lowered<ValueId> {
        let span = self.ast[variable].span;
        let value = if self.region == RegionId::MAIN {
            let input = self.graph.input(self.text(span).trim_start_matches('%'), ty);
            let pull = self.graph.value(input)?.producer().map(|pull| pull.id());
            pull.map(|pull| self.graph.set_span(pull, span)).transpose()?;
            input
        } else {
            self.graph.add_parameter(self.region, ty)?
        };
        self.define(variable, value)?;
        Ok(value)
    }
}
