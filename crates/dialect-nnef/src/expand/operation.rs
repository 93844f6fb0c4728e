//! Expands a call of a built-in, custom or unknown operation into one node.

use ir_core::{Attribute, OpId, Span, TensorShape, Type, ValueId};

use super::Expander;
use super::tensor::Parts;
use super::value::{Value, mismatch};
use crate::ast::{Call, Expr, ExprKind, Parameter, Pattern, Primitive, TypeSpec};
use crate::dialect::TRACT_PREFIX;
use crate::fault::{Fault, Outcome};
use crate::library::{Callee, Invocation};

const STEPS_PER_DECLARED_TYPE: usize = 4;

impl<'a, 's> Expander<'a, 's> {
    fn add_arguments(&mut self, invocation: &Invocation<'a, '_, 's>, parts: &mut Parts<'a>) -> Outcome<()> {
        let admits_symbols =
            self.has_tract_meaning() && matches!(invocation.callee, Callee::Builtin(it) if it.admits_symbols);
        for (parameter, argument) in invocation.arguments() {
            match (argument, &parameter.ty) {
                (Some(Expr { node: ExprKind::Name(name), span }), TypeSpec::Tensor(_)) => {
                    let value = self.look_up(name, *span)?;
                    parts.operands.push(Some(self.operand(&value, *span)?));
                }
                (Some(argument), ty) if ty.has_tensor() => {
                    let value = self.evaluate(argument)?;
                    self.operands(&value, ty, argument.span, parts)?;
                }
                (Some(argument), ty) => {
                    let spreads = !self.has_tract_meaning() || tract_spreads_tensors(invocation.callee, parameter);
                    let attribute =
                        self.with_new_symbols(admits_symbols, |this| this.attribute(argument, ty, spreads))?;
                    parts.attributes.push((&parameter.name.node, attribute));
                }
                (None, TypeSpec::Tensor(_)) => parts.operands.push(None),
                (None, _) => {}
            }
        }
        Ok(())
    }

    fn operands(&mut self, value: &Value, ty: &TypeSpec, span: Span, parts: &mut Parts<'_>) -> Outcome<()> {
        if let (Some(list), TypeSpec::Array(_) | TypeSpec::Tuple(_)) = (value.list(), ty) {
            self.spend(list.items.len(), span)?;
        }
        match (value.list(), ty) {
            (Some(list), TypeSpec::Array(item)) => {
                list.items.iter().try_for_each(|each| self.operands(each, item, span, parts))
            }
            (Some(list), TypeSpec::Tuple(types)) => {
                list.items.iter().zip(types).try_for_each(|(each, ty)| self.operands(each, ty, span, parts))
            }
            (None, TypeSpec::Tuple(_)) => Err(mismatch(span, ty, value)),
            _ => self.operand(value, span).map(|tensor| parts.operands.push(Some(tensor))),
        }
    }

    /// Makes the one node of a built-in or custom operation.
    pub(super) fn operation(
        &mut self,
        invocation: &Invocation<'a, '_, 's>,
        target: Option<&Pattern<'s>>,
    ) -> Outcome<Value> {
        let mut parts = Parts::default();
        self.add_arguments(invocation, &mut parts)?;
        self.node_of_parts(invocation, &mut parts, target)
    }

    /// The rest of [`Expander::operation`]. It is apart to keep its large frame off the stack during nested calls.
    fn node_of_parts(
        &mut self,
        invocation: &Invocation<'a, '_, 's>,
        parts: &mut Parts<'a>,
        target: Option<&Pattern<'s>>,
    ) -> Outcome<Value> {
        let (signature, span) = (invocation.signature(), invocation.span());
        if let Some(attribute) = signature.generic_attribute {
            let dtype = self.generic(invocation).and_then(Primitive::dtype);
            parts.attributes.push((attribute, dtype.ok_or_else(|| Fault::undeduced(&invocation.call.name))?.into()));
        }
        let Callee::Builtin(operation) = invocation.callee else {
            let dialect = self.graph.add_dialect(self.setting.custom, None);
            let op = self.graph.op_id(dialect, &invocation.call.name.node)?;
            return self.node_with_results(op, invocation, parts, target);
        };
        self.special(operation, parts, span)?;
        let op = self.builtin_id(operation)?;
        match signature.declaration.results.as_slice() {
            [Parameter { ty: TypeSpec::Tensor(_), .. }] => Ok(Value::Tensor(self.node(op, parts, span)?.value()?)),
            _ => self.node_with_results(op, invocation, parts, target),
        }
    }

    /// Makes a node, and gives its results in the form that its declaration has.
    fn node_with_results(
        &mut self,
        op: OpId,
        invocation: &Invocation<'_, '_, 's>,
        parts: &mut Parts<'_>,
        target: Option<&Pattern<'s>>,
    ) -> Outcome<Value> {
        let (declared, span) = (&invocation.signature().declaration.results, invocation.span());
        let length = self.array_length(invocation.callee, parts, target, span)?;
        let (mut layout, mut items) = (Vec::new(), Vec::new());
        for (position, result) in declared.iter().enumerate() {
            let target = if declared.len() == 1 { target } else { part_of(target, position) };
            layout.push(self.result_slots(&result.ty, length, target, &mut items, span)?);
        }
        let tensors = self.results(op, parts, items.len(), span)?;
        // No rule tells a custom operation's element types, but its declaration does.
        if let Callee::Custom(_) = invocation.callee {
            self.spend(STEPS_PER_DECLARED_TYPE * tensors.len(), span)?;
            for (&tensor, item) in tensors.iter().zip(items) {
                let item = if item == Some(Primitive::Generic) { self.generic(invocation) } else { item };
                let ty = Type::tensor(item.and_then(Primitive::dtype), TensorShape::unknown());
                self.graph.declare_type(tensor, ty)?;
            }
        }
        Ok(Value::results(layout.iter().map(|slots| fill(slots, &tensors)).collect()))
    }

    /// How many tensors a built-in operation's array of results has, if its arguments decide that.
    fn array_length(
        &mut self,
        callee: Callee<'_, 's>,
        parts: &Parts<'_>,
        target: Option<&Pattern<'s>>,
        span: Span,
    ) -> Outcome<Option<usize>> {
        let integer = |name| parts.attribute(name).and_then(Attribute::get::<usize>);
        let Callee::Builtin(operation) = callee else { return Ok(None) };
        Ok(match (operation.name, parts.operands.as_slice()) {
            ("split", _) => parts.attribute("ratios").and_then(Attribute::get::<&[Attribute]>).map(<[_]>::len),
            ("copy_n", _) => integer("times"),
            ("unstack", &[Some(tensor)]) if written_length(target).is_none() => {
                let shape = self.shape_of(tensor, span)?;
                integer("axis").and_then(|axis| usize::try_from(shape.get(axis)?.as_constant()?).ok())
            }
            _ => None,
        })
    }

    /// A value in the form of `ty` with a result's position for each tensor. `items` grows by their item types.
    ///
    /// An array has `length` items, or else as many as its part of `target`.
    fn result_slots(
        &mut self,
        ty: &TypeSpec,
        length: Option<usize>,
        target: Option<&Pattern<'s>>,
        items: &mut Vec<Option<Primitive>>,
        span: Span,
    ) -> Outcome<Value> {
        let types: Vec<&TypeSpec> = match ty {
            TypeSpec::Tuple(types) => types.iter().collect(),
            TypeSpec::Array(item) => {
                let unknown = || Fault::at(span, "the number of results is not known: assign them as `[a, b, ...]`");
                let length = length.or(written_length(target)).ok_or_else(unknown)?;
                self.spend(length, span)?;
                vec![item; length]
            }
            TypeSpec::Tensor(_) | TypeSpec::Primitive(_) => {
                items.push(if let TypeSpec::Tensor(item) = ty { *item } else { None });
                return Ok(Value::count(items.len() - 1));
            }
        };
        let slots = (0..).zip(types).map(|(at, ty)| self.result_slots(ty, length, part_of(target, at), items, span));
        slots.collect::<Outcome<Vec<_>>>().map(Value::array)
    }

    fn results(&mut self, op: OpId, parts: &mut Parts<'_>, count: usize, span: Span) -> Outcome<Vec<ValueId>> {
        let node = self.node(op, parts, span)?.results(count).finish()?;
        Ok(self.graph.node(node)?.results().map(|result| result.id()).collect())
    }

    /// An operation of tract's that this crate does not know. It is kept, and inference warns of it.
    pub(super) fn opaque(&mut self, call: &Call<'s>, target: Option<&Pattern<'s>>) -> Outcome<Value> {
        let (mut parts, span) = (Parts::default(), call.name.span);
        for argument in &call.arguments {
            let value = self.evaluate(&argument.value)?;
            self.spend(value.size(), span)?;
            match argument.name.as_ref().zip(value.as_attribute()) {
                Some((name, attribute)) => parts.attributes.push((&name.node, attribute)),
                None => self.operands(&value, &TypeSpec::Array(Box::new(TypeSpec::Tensor(None))), span, &mut parts)?,
            }
        }
        let dialect = self.graph.add_opaque_dialect("tract", None);
        let op = self.graph.op_id_or_opaque(dialect, call.name.node.strip_prefix(TRACT_PREFIX).unwrap_or_default())?;
        let count = written_length(target).unwrap_or(1);
        Ok(Value::results(self.results(op, &mut parts, count, span)?.into_iter().map(Value::Tensor).collect()))
    }
}

/// Whether tract takes every item of a tensor that is given for this parameter, and not only the first.
fn tract_spreads_tensors(callee: Callee<'_, '_>, parameter: &Parameter<'_>) -> bool {
    let Callee::Builtin(operation) = callee else { return true };
    matches!((operation.name, &*parameter.name.node), ("reshape" | "tile", _) | ("slice", "begin" | "end"))
}

/// The parts of a left side that takes a value apart.
fn parts_of<'p, 's>(target: Option<&'p Pattern<'s>>) -> Option<&'p [Pattern<'s>]> {
    match target? {
        Pattern::Array(parts) | Pattern::Tuple(parts) => Some(&parts.node),
        Pattern::Name(_) => None,
    }
}

fn part_of<'p, 's>(target: Option<&'p Pattern<'s>>, position: usize) -> Option<&'p Pattern<'s>> {
    parts_of(target)?.get(position)
}

fn written_length(target: Option<&Pattern<'_>>) -> Option<usize> {
    parts_of(target).map(<[_]>::len)
}

/// Replaces each position in `slots` with the tensor at that position.
fn fill(slots: &Value, tensors: &[ValueId]) -> Value {
    match (slots, slots.list()) {
        (_, Some(list)) => Value::array(list.items.iter().map(|slot| fill(slot, tensors))),
        (&Value::Integer(position), _) => usize::try_from(position)
            .ok()
            .and_then(|at| tensors.get(at))
            .map_or(Value::Faulty, |&each| Value::Tensor(each)),
        _ => Value::Faulty,
    }
}
