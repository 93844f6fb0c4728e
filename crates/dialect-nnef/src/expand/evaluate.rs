//! Evaluates expressions. Attributes are computed, and whatever involves a tensor becomes nodes.
//!
//! The type checker has not seen a document in tract's flavour, so nothing here relies on it.

use std::rc::Rc;

use ir_core::{Dim, Span};

use super::operators::convert;
use super::value::{List, Value, mismatch};
use super::{BYTES_PER_STEP, Expander};
use crate::ast::{BinaryOp, Builtin, Comprehension, Expr, ExprKind, INFINITY, IfElse, Precedence, UnaryOp};
use crate::fault::{Fault, Outcome};

impl<'s> Expander<'_, 's> {
    pub(super) fn evaluate(&mut self, expr: &Expr<'s>) -> Outcome<Value> {
        self.deeper(expr.span, |expander| expander.evaluate_form(expr))
    }

    fn evaluate_form(&mut self, expr: &Expr<'s>) -> Outcome<Value> {
        match &expr.node {
            &ExprKind::Integer(value) => Ok(Value::Integer(value)),
            &ExprKind::Scalar(value) => Ok(Value::Scalar(value)),
            &ExprKind::Logical(value) => Ok(Value::Logical(value)),
            ExprKind::String(text) => self.string(text, expr.span),
            ExprKind::Name(name) => self.look_up(name, expr.span),
            ExprKind::Array(items) => self.items(items, Value::Array, expr.span),
            ExprKind::Tuple(items) => self.items(items, Value::Tuple, expr.span),
            ExprKind::Unary(operator, operand) => self.unary(*operator, operand, expr.span),
            ExprKind::Binary(first, rest) => self.binary(first, rest),
            ExprKind::Index(sequence, index) => self.index(sequence, index),
            ExprKind::Range(sequence, begin, end) => self.range(sequence, begin.as_deref(), end.as_deref(), expr.span),
            ExprKind::IfElse(choice) => self.if_else(choice),
            ExprKind::Comprehension(comprehension) => self.comprehension(comprehension, expr.span),
            ExprKind::Builtin(builtin, argument) => self.builtin(*builtin, argument),
            ExprKind::Call(call) => self.call(call, None),
            ExprKind::Invalid => Err(Fault::AlreadyReported),
        }
    }

    fn string(&mut self, text: &str, span: Span) -> Outcome<Value> {
        self.spend(text.len() / BYTES_PER_STEP, span)?;
        Ok(Value::String(text.into()))
    }

    #[inline]
    pub(super) fn look_up(&mut self, name: &str, span: Span) -> Outcome<Value> {
        match self.scope.get(name) {
            Some(Value::Faulty) => Err(Fault::AlreadyReported),
            Some(value) => Ok(value.clone()),
            None if name == INFINITY => Ok(Value::Scalar(f64::INFINITY)),
            None => self.symbols.find(name).map(Value::Symbolic).ok_or_else(|| self.scope.missing(name, span)),
        }
    }

    fn items(&mut self, items: &[Expr<'s>], wrap: fn(Rc<List>) -> Value, span: Span) -> Outcome<Value> {
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            values.push(self.evaluate(item)?);
        }
        self.list(values, span).map(wrap)
    }

    fn list(&self, items: Vec<Value>, span: Span) -> Outcome<Rc<List>> {
        let list = List::new(items);
        self.check_nesting(list.depth, span)?;
        Ok(list)
    }

    fn unary(&mut self, operator: UnaryOp, operand: &Expr<'s>, span: Span) -> Outcome<Value> {
        match self.evaluate(operand)? {
            tensor @ Value::Tensor(_) => self.apply_operation(operator.operation(), &[tensor], span),
            value => {
                self.spend(value.size() - 1, span)?;
                operator.apply(value).map_err(|error| Fault::at(span, error))
            }
        }
    }

    fn binary(&mut self, first: &Expr<'s>, rest: &[(BinaryOp, Expr<'s>)]) -> Outcome<Value> {
        let mut left = self.evaluate(first)?;
        for (operator, operand) in rest {
            let right = self.evaluate(operand)?;
            left = self.combine(left, *operator, right, first.span.to(operand.span))?;
        }
        Ok(left)
    }

    fn combine(&mut self, left: Value, operator: BinaryOp, right: Value, span: Span) -> Outcome<Value> {
        let means_tensor = |operand: &Value, other: &Value| match (operand, other) {
            (Value::Tensor(_), _) => true,
            // tract's operators work item by item, where the standard's join and repeat arrays.
            (Value::Array(_), Value::Scalar(_)) => self.is_lenient(),
            (Value::Array(_), _) => self.has_tract_meaning(),
            (Value::Symbolic(_), Value::Scalar(_)) => self.is_lenient(),
            (Value::Symbolic(_), _) => self.is_lenient() && operator.precedence() == Precedence::Comparison,
            _ => false,
        };
        match operator.operation().filter(|_| means_tensor(&left, &right) || means_tensor(&right, &left)) {
            Some(operation) => self.apply_operation(operation, &[left, right], span),
            None => {
                self.spend(operator.cost(&left, &right), span)?;
                let result = operator.apply(&left, &right).map_err(|error| Fault::at(span, error))?;
                self.spend(result.dim().as_ref().map_or(0, Dim::effort), span).map(|()| result)
            }
        }
    }

    /// A subscript from 0 up to, but without, `end`.
    fn position(&mut self, expr: &Expr<'s>, end: usize, length: usize) -> Outcome<usize> {
        let value = self.evaluate(expr)?;
        match self.as_items(value, expr.span)? {
            Value::Integer(position) => usize::try_from(position).ok().filter(|&at| at < end).ok_or_else(|| {
                Fault::at(expr.span, format!("the subscript {position} is out of range for a length of {length}"))
            }),
            other => Err(mismatch(expr.span, "an integer", &other)),
        }
    }

    /// In tract, a tensor may stand for its items.
    fn as_items(&mut self, value: Value, span: Span) -> Outcome<Value> {
        if let Value::Tensor(tensor) = value { self.contents(tensor, span) } else { Ok(value) }
    }

    fn sequence(&mut self, expr: &Expr<'s>) -> Outcome<(Value, usize)> {
        let value = self.evaluate(expr)?;
        self.measured(value, expr.span)
    }

    /// An array, a tuple or a string, with its length.
    fn measured(&mut self, value: Value, span: Span) -> Outcome<(Value, usize)> {
        let value = self.as_items(value, span)?;
        let length = match (&value, value.list()) {
            (_, Some(list)) => list.items.len(),
            (Value::String(text), _) => self.spend(text.len(), span).map(|()| text.chars().count())?,
            _ => return Err(mismatch(span, "an array or a string", &value)),
        };
        Ok((value, length))
    }

    fn index(&mut self, sequence: &Expr<'s>, index: &Expr<'s>) -> Outcome<Value> {
        let whole = self.evaluate(sequence)?;
        let (value, length) = self.measured(whole.clone(), sequence.span)?;
        let position = self.position(index, length, length)?;
        match (value.list().and_then(|list| list.items.get(position).cloned()), whole) {
            (Some(item), Value::Tensor(tensor)) => self.item_of(tensor, item, sequence.span),
            (Some(item), _) => Ok(item),
            (None, _) => Ok(part(&value, position, 1)),
        }
    }

    fn range(
        &mut self,
        sequence: &Expr<'s>,
        begin: Option<&Expr<'s>>,
        end: Option<&Expr<'s>>,
        span: Span,
    ) -> Outcome<Value> {
        let (value, length) = self.sequence(sequence)?;
        let begin = begin.map_or(Ok(0), |begin| self.position(begin, length + 1, length))?;
        let count = end.map_or(Ok(length), |end| self.position(end, length + 1, length))?.saturating_sub(begin);
        self.spend(count, span)?;
        Ok(part(&value, begin, count))
    }

    fn holds(&mut self, condition: &Expr<'s>) -> Outcome<bool> {
        match self.evaluate(condition)? {
            Value::Logical(holds) => Ok(holds),
            other => Err(mismatch(condition.span, "a logical", &other)),
        }
    }

    fn if_else(&mut self, choice: &IfElse<'s>) -> Outcome<Value> {
        let taken = if self.holds(&choice.condition)? { &choice.then } else { &choice.otherwise };
        self.evaluate(taken)
    }

    fn comprehension(&mut self, comprehension: &Comprehension<'s>, span: Span) -> Outcome<Value> {
        let arrays = self.iterated_arrays(comprehension)?;
        let mut items = Vec::new();
        for step in 0..arrays.first().map_or(0, |array| array.items.len()) {
            self.spend(arrays.len() + span.range().len() / BYTES_PER_STEP, span)?;
            let names = comprehension.iterators.iter().map(|(name, _)| name);
            let hidden = self.scope.shadow(names.zip(arrays.iter().filter_map(|array| array.items.get(step).cloned())));
            self.loops += 1;
            let item = self.yielded(comprehension);
            self.loops -= 1;
            self.scope.unshadow(hidden);
            items.extend(item?);
        }
        self.list(items, span).map(Value::Array)
    }

    fn iterated_arrays(&mut self, comprehension: &Comprehension<'s>) -> Outcome<Vec<Rc<List>>> {
        let mut arrays: Vec<Rc<List>> = Vec::new();
        for (_, expr) in &comprehension.iterators {
            match (self.evaluate(expr)?, arrays.first()) {
                (Value::Array(array), Some(first)) if array.items.len() != first.items.len() => {
                    let (wanted, found) = (first.items.len(), array.items.len());
                    return Err(Fault::at(expr.span, format!("this has {found} items, and the first array {wanted}")));
                }
                (Value::Array(array), _) => arrays.push(array),
                (other, _) => return Err(mismatch(expr.span, "an array", &other)),
            }
        }
        Ok(arrays)
    }

    fn yielded(&mut self, comprehension: &Comprehension<'s>) -> Outcome<Option<Value>> {
        match &comprehension.filter {
            Some(filter) if !self.holds(filter)? => Ok(None),
            _ => self.evaluate(&comprehension.item).map(Some),
        }
    }

    fn builtin(&mut self, builtin: Builtin, argument: &Expr<'s>) -> Outcome<Value> {
        let span = argument.span;
        match builtin {
            Builtin::LengthOf => self.sequence(argument).map(|(_, length)| Value::count(length)),
            Builtin::RangeOf => {
                let (_, length) = self.sequence(argument)?;
                self.spend(length, span).map(|()| Value::array((0..length).map(Value::count)))
            }
            Builtin::ShapeOf => {
                let dims: Vec<Dim> = match self.evaluate(argument)? {
                    Value::Tensor(tensor) => self.shape_of(tensor, span)?,
                    // In tract, an array may stand for a tensor.
                    array @ Value::Array(_) => self.tensor(&array, span).and_then(|it| self.shape_of(it, span))?,
                    _ => Vec::new(),
                };
                Ok(Value::array(dims.into_iter().map(Value::from)))
            }
            Builtin::Convert(target) => {
                let value = self.evaluate(argument)?;
                self.spend(value.size() - 1, span)?;
                convert(value, target).map_err(|error| Fault::at(span, error))
            }
        }
    }
}

/// `count` characters of a string, or items of a list, from `begin`.
fn part(sequence: &Value, begin: usize, count: usize) -> Value {
    match sequence {
        Value::String(text) => Value::String(text.chars().skip(begin).take(count).collect()),
        _ => Value::array(
            sequence.list().and_then(|list| list.items.get(begin..begin + count)).unwrap_or_default().to_vec(),
        ),
    }
}
