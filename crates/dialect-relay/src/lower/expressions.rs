//! The node that each kind of expression becomes.

use ir_core::{Attribute, Dialect, Span, ValueId};

use super::{Lowered, Lowering};
use crate::Relay;
use crate::language::{self, op};
use crate::operator_names::is_known_to_tvm;
use crate::syntax::ast::{Block, Expr, ExprKind, NamedValue};
use crate::types::FunctionType;

impl Lowering<'_> {
    /// Lowers an expression whose operands have values.
    pub(super) fn expression(&mut self, expr: &Expr) -> Lowered<ValueId> {
        match &expr.kind {
            ExprKind::Apply { callee, attributes } => self.application(expr, *callee, attributes),
            ExprKind::Identifier => self.identifier(expr),
            ExprKind::Infix(operator) => self.plain(operator, expr),
            ExprKind::Literal(scalar) => self.literal(*scalar, expr.span),
            ExprKind::Constant(reference) => self.constant(*reference),
            ExprKind::Global => self.global(expr.span),
            ExprKind::Call => self.plain(op::CALL, expr),
            ExprKind::Tuple => self.plain(op::TUPLE, expr),
            ExprKind::Field(index) => self.with_attribute(op::FIELD, expr, "index", (*index).into()),
            ExprKind::Alias(declared) => {
                let declared = declared.as_ref().map(|declared| self.type_of(declared));
                self.with_attribute(op::LET, expr, "type", declared.into())
            }
            ExprKind::Ref => self.plain(op::REF, expr),
            ExprKind::RefRead => self.plain(op::REF_READ, expr),
            ExprKind::RefWrite => self.plain(op::REF_WRITE, expr),
            ExprKind::Sequence(block) => self.block(block),
            ExprKind::If(branches) => self.if_else(expr, branches),
            ExprKind::Match { arms, partial } => self.match_arms(expr, arms, *partial),
            ExprKind::Closure(function) => self.closure(function),
            ExprKind::Variable(_) => self.out_of_scope(expr.span),
            ExprKind::Invalid => self.invalid(expr.span),
        }
    }

    fn plain(&mut self, operation: &str, expr: &Expr) -> Lowered<ValueId> {
        Ok(self.node(operation, &expr.operands, expr.span)?.value()?)
    }

    fn with_attribute(&mut self, operation: &str, expr: &Expr, name: &str, value: Attribute) -> Lowered<ValueId> {
        Ok(self.node(operation, &expr.operands, expr.span)?.attrs([(name, value)]).value()?)
    }

    /// A value in place of one whose fault has been reported.
    pub(super) fn invalid(&mut self, span: Span) -> Lowered<ValueId> {
        Ok(self.node(op::INVALID, &[], span)?.value()?)
    }

    fn out_of_scope(&mut self, variable: Span) -> Lowered<ValueId> {
        let name = self.text(variable);
        self.error(variable, format!("`{name}` is out of scope where a graph name that depends on it is used"));
        self.invalid(variable)
    }

    fn if_else(&mut self, expr: &Expr, [then, otherwise]: &[Block; 2]) -> Lowered<ValueId> {
        let then = self.new_region(|lowering| lowering.block(then))?;
        let otherwise = self.new_region(|lowering| lowering.block(otherwise))?;
        Ok(self.node(op::IF, &expr.operands, expr.span)?.region(then).region(otherwise).value()?)
    }

    fn global(&mut self, span: Span) -> Lowered<ValueId> {
        let name = self.text(span);
        match self.globals.get(name) {
            Some(function) if !function.intact => self.invalid(span),
            Some(_) => Ok(self.node(op::GLOBAL, &[], span)?.attr("function", Attribute::function(name)).value()?),
            // Its definition lacks the `@`, which has been reported.
            None if self.globals.contains_key(&name[1..]) => self.invalid(span),
            None => {
                let globals = |lowering: &Self| lowering.globals.keys().copied().collect();
                self.unknown_name(span, format!("`{name}` is not defined"), globals);
                self.invalid(span)
            }
        }
    }

    /// A constructor without fields is its own value. One with fields is a function.
    fn identifier(&mut self, expr: &Expr) -> Lowered<ValueId> {
        let name = self.text(expr.span);
        match self.constructors.get(name).and_then(|(_, ty)| FunctionType::of(ty)) {
            Some(constructor) if constructor.parameters().len() > 0 => self.constructor(expr.span),
            None if self.graph.op_id(self.dialect, name).is_ok() && !language::is_construct(name) => {
                self.error(expr.span, format!("the operator `{name}` must be called"));
                self.invalid(expr.span)
            }
            _ => self.application(expr, expr.span, &[]),
        }
    }

    fn constructor(&mut self, span: Span) -> Lowered<ValueId> {
        let name = self.text(span);
        let ty = self.constructors.get(name).map(|(_, ty)| ty.clone());
        Ok(self.node(op::CONSTRUCTOR, &[], span)?.attr("name", name).attr("type", ty).value()?)
    }

    fn application(&mut self, expr: &Expr, callee: Span, attributes: &[NamedValue]) -> Lowered<ValueId> {
        let name = self.text(callee);
        if self.constructors.contains_key(name) {
            if let Some(attribute) = attributes.first() {
                self.error(attribute.span, "a constructor takes no attributes");
            }
            let constructor = self.constructor(callee)?;
            let fields: Vec<_> = expr.operands.iter().map(|field| self.values[field.index()]).collect();
            return Ok(self.node(op::CALL, &[], expr.span)?.operands([constructor]).operands(fields).value()?);
        }
        let operator = self.graph.op_id_or_opaque(self.dialect, name)?;
        let operation = self.graph.operation(operator)?;
        let has_rule = !operation.is_opaque() && !language::is_construct(name);
        let keeps_text = operation.decl().attrs().first().is_some_and(|only| only.name() == op::UNREAD_ATTRIBUTES);
        if has_rule && !keeps_text {
            let value = self.operator_call(expr, operator, attributes)?;
            return self.with_index_width(name, expr, value);
        }
        if has_rule || is_known_to_tvm(name) {
            return self.with_attribute(name, expr, op::UNREAD_ATTRIBUTES, self.attribute_text(attributes).into());
        }
        let operators = Relay.operations();
        self.unknown_name(callee, format!("there is no operator or constructor `{name}`"), |lowering| {
            let operators = operators.iter().map(|operator| operator.name());
            operators
                .filter(|name| !language::is_construct(name))
                .chain(lowering.constructors.keys().copied())
                .collect()
        });
        self.invalid(expr.span)
    }
}
