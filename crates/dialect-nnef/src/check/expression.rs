//! Finds the types of expressions.

use ir_core::{Limit, Span};

use super::Checker;
use super::types::Ty;
use crate::ast::{
    BinaryOp, Builtin, Call, Comprehension, Expr, ExprKind, INFINITY, IfElse, Name, Parameter, Primitive, TypeSpec,
    UnaryOp,
};
use crate::fault::{Fault, Outcome};
use crate::library::{Callee, Invocation};

fn mismatch(span: Span, wanted: impl std::fmt::Display, found: &Ty) -> Fault {
    Fault::at(span, format!("expected {wanted}, found {found}"))
}

impl<'s> Checker<'_, 's> {
    pub(super) fn type_of(&mut self, expr: &Expr<'s>) -> Outcome<Ty> {
        match &expr.node {
            ExprKind::Integer(_) => Ok(Ty::INTEGER),
            ExprKind::Scalar(_) => Ok(Ty::SCALAR),
            ExprKind::Logical(_) => Ok(Ty::LOGICAL),
            ExprKind::String(_) => Ok(Ty::STRING),
            ExprKind::Name(name) => self.name(name, expr.span),
            ExprKind::Array(items) => self.array(items, expr.span),
            ExprKind::Tuple(items) => self.tuple(items, expr.span),
            ExprKind::Unary(operator, operand) => self.unary(*operator, operand),
            ExprKind::Binary(first, rest) => self.binary(first, rest),
            ExprKind::Index(sequence, index) => self.index(sequence, index),
            ExprKind::Range(sequence, begin, end) => self.range(sequence, [begin.as_deref(), end.as_deref()]),
            ExprKind::IfElse(choice) => self.if_else(choice),
            ExprKind::Comprehension(comprehension) => self.comprehension(comprehension, expr.span),
            ExprKind::Builtin(builtin, argument) => self.builtin(*builtin, argument),
            ExprKind::Call(call) => self.call(call),
            ExprKind::Invalid => Err(Fault::AlreadyReported),
        }
    }

    /// Passes a type on if it is within the limits. `b = (a, a); c = (b, b); ...` doubles at each line.
    #[inline]
    pub(super) fn bounded(&mut self, ty: Ty, span: Span) -> Outcome<Ty> {
        const ORDINARY_SIZE: usize = 8;
        let (size, depth) = ty.measure();
        if size > ORDINARY_SIZE {
            self.budget.charge(size, span)?;
            [(Limit::TypeSize, size), (Limit::Nesting, depth)]
                .into_iter()
                .try_for_each(|(limit, amount)| self.limits.check(limit, amount))
                .map_err(|exceeded| Fault::at(span, exceeded))?;
        }
        Ok(ty)
    }

    fn name(&mut self, name: &str, span: Span) -> Outcome<Ty> {
        match self.scope.get(name) {
            Some(Ty::Array(_) | Ty::Tuple(_)) if self.budget.is_exceeded() => Err(Fault::AlreadyReported),
            Some(ty) => {
                self.uses_faulty_name |= *ty == Ty::Unknown;
                self.bounded(ty.clone(), span)
            }
            None if name == INFINITY => Ok(Ty::SCALAR),
            None => Err(self.scope.missing(name, span)),
        }
    }

    fn demand(&mut self, expr: &Expr<'s>, wanted: &Ty) -> Outcome<()> {
        let found = self.type_of(expr)?;
        if found == Ty::Unknown || found == *wanted { Ok(()) } else { Err(mismatch(expr.span, wanted, &found)) }
    }

    /// The type that `expr` has in common with the expressions before it.
    fn alike(&mut self, before: Ty, expr: &Expr<'s>) -> Outcome<Ty> {
        let found = self.type_of(expr)?;
        let common = before.common(&found).ok_or_else(|| mismatch(expr.span, &before, &found))?;
        self.bounded(common, expr.span)
    }

    fn array(&mut self, items: &[Expr<'s>], span: Span) -> Outcome<Ty> {
        let mut item_type = Ty::Unknown;
        for item in items {
            item_type = self.alike(item_type, item)?;
        }
        self.bounded(item_type.array(), span)
    }

    fn tuple(&mut self, items: &[Expr<'s>], span: Span) -> Outcome<Ty> {
        let mut types = Vec::with_capacity(items.len());
        for item in items {
            types.push(self.type_of(item)?);
        }
        // The name may be faulty for being too large a type, and a tuple of it would report that limit again.
        if self.uses_faulty_name { Ok(Ty::Unknown) } else { self.bounded(Ty::Tuple(types), span) }
    }

    fn unary(&mut self, operator: UnaryOp, operand: &Expr<'s>) -> Outcome<Ty> {
        let ty = self.type_of(operand)?;
        let applies = match operator {
            UnaryOp::Plus | UnaryOp::Minus => ty.is_numeric(),
            UnaryOp::Not => ty.fits(&TypeSpec::Tensor(Some(Primitive::Logical)), &mut None),
        };
        if applies { Ok(ty) } else { Err(Fault::at(operand.span, format!("`{operator}` does not apply to {ty}"))) }
    }

    fn binary(&mut self, first: &Expr<'s>, rest: &[(BinaryOp, Expr<'s>)]) -> Outcome<Ty> {
        let mut left = self.type_of(first)?;
        for (operator, operand) in rest {
            let (right, span) = (self.type_of(operand)?, first.span.to(operand.span));
            let Some(combined) = left.combine(*operator, &right) else {
                return Err(Fault::at(span, format!("`{operator}` does not apply to {left} and {right}")));
            };
            left = self.bounded(combined, span)?;
        }
        Ok(left)
    }

    fn index(&mut self, sequence: &Expr<'s>, index: &Expr<'s>) -> Outcome<Ty> {
        let ty = self.type_of(sequence)?;
        self.demand(index, &Ty::INTEGER)?;
        match (ty, &index.node) {
            (Ty::Array(item), _) => Ok(*item),
            (ty @ (Ty::Unknown | Ty::Primitive(Primitive::String)), _) => Ok(ty),
            (Ty::Tuple(items), &ExprKind::Integer(position)) => {
                let item = usize::try_from(position).ok().and_then(|position| items.into_iter().nth(position));
                item.ok_or_else(|| Fault::at(index.span, format!("the tuple has no item {position}")))
            }
            (Ty::Tuple(_), _) => Err(Fault::at(index.span, "the subscript of a tuple must be a literal")),
            (ty, _) => Err(mismatch(sequence.span, "an array, a tuple or a string", &ty)),
        }
    }

    fn range(&mut self, sequence: &Expr<'s>, bounds: [Option<&Expr<'s>>; 2]) -> Outcome<Ty> {
        let ty = self.sequence(sequence)?;
        bounds.into_iter().flatten().try_for_each(|bound| self.demand(bound, &Ty::INTEGER))?;
        Ok(ty)
    }

    fn sequence(&mut self, expr: &Expr<'s>) -> Outcome<Ty> {
        match self.type_of(expr)? {
            ty @ (Ty::Unknown | Ty::Array(_) | Ty::Primitive(Primitive::String)) => Ok(ty),
            ty => Err(mismatch(expr.span, "an array or a string", &ty)),
        }
    }

    fn if_else(&mut self, choice: &IfElse<'s>) -> Outcome<Ty> {
        let then = self.type_of(&choice.then)?;
        self.demand(&choice.condition, &Ty::LOGICAL)?;
        self.alike(then, &choice.otherwise)
    }

    fn comprehension(&mut self, comprehension: &Comprehension<'s>, span: Span) -> Outcome<Ty> {
        let mut variables = Vec::new();
        for (name, array) in &comprehension.iterators {
            variables.push(match self.type_of(array)? {
                Ty::Array(item) => (name, *item),
                Ty::Unknown => (name, Ty::Unknown),
                ty => return Err(mismatch(array.span, "an array", &ty)),
            });
        }
        let hidden = self.scope.shadow(variables);
        let filter = comprehension.filter.iter().try_for_each(|filter| self.demand(filter, &Ty::LOGICAL));
        let item = filter.and_then(|()| self.type_of(&comprehension.item));
        self.scope.unshadow(hidden);
        self.bounded(item?.array(), span)
    }

    fn builtin(&mut self, builtin: Builtin, argument: &Expr<'s>) -> Outcome<Ty> {
        match builtin {
            Builtin::LengthOf => self.sequence(argument).map(|_| Ty::INTEGER),
            Builtin::RangeOf => self.sequence(argument).map(|_| Ty::INTEGER.array()),
            Builtin::ShapeOf => match self.type_of(argument)? {
                Ty::Unknown | Ty::Primitive(_) | Ty::Tensor(_) => Ok(Ty::INTEGER.array()),
                ty => Err(mismatch(argument.span, "a tensor", &ty)),
            },
            Builtin::Convert(target) => match self.type_of(argument)? {
                Ty::Unknown | Ty::Primitive(_) => Ok(Ty::Primitive(target)),
                ty => Err(mismatch(argument.span, "an integer, a scalar, a logical or a string", &ty)),
            },
        }
    }

    fn call(&mut self, call: &Call<'s>) -> Outcome<Ty> {
        let (library, callee) = (self.library, self.library.find(&call.name)?);
        self.budget.charge(callee.signature().cost, call.name.span)?;
        self.invocation(&Invocation::new(call, callee, |name| Err(library.unknown_parameter(callee, name)))?)
    }

    pub(super) fn invocation(&mut self, invocation: &Invocation<'_, '_, 's>) -> Outcome<Ty> {
        let Invocation { call, callee, .. } = *invocation;
        self.call_is_allowed(call, callee)?;
        let mut generic = callee.signature().stated_generic(call);
        for (parameter, argument) in invocation.given() {
            self.argument(argument, &parameter.ty, &parameter.name, &mut generic)?;
        }
        self.results(call, callee, generic)
    }

    fn call_is_allowed(&self, call: &Call<'s>, callee: Callee<'_, 's>) -> Outcome<()> {
        let (name, signature) = (&call.name, callee.signature());
        let refuse = |why: &str| Err(Fault::at(name.span, format!("`{name}` {why}")));
        if self.fragment.is_some() && matches!(name.node.as_ref(), "external" | "variable" | "update") {
            return refuse("may only be used in the graph's body");
        }
        if call.generic.is_some() && signature.declaration.generic.is_none() {
            return refuse("is not generic");
        }
        if call.generic == Some(Primitive::Generic) && !self.fragment.as_ref().is_some_and(|facts| facts.is_generic) {
            return refuse("is given `?` outside a generic fragment");
        }
        let mut positional = call.arguments.iter().take_while(|each| each.name.is_none()).zip(signature.parameters());
        match positional.find(|(_, parameter)| !parameter.ty.has_tensor()) {
            Some((argument, parameter)) => Err(Fault::at(
                argument.value.span,
                format!("an attribute must be named: write `{} = ...`", parameter.name),
            )),
            None => Ok(()),
        }
    }

    /// Checks `expr` against a part of the type of `parameter`. Literals and tensors' names need no [`Ty`] built.
    #[inline(always)]
    pub(super) fn argument(
        &mut self,
        expr: &Expr<'s>,
        wanted: &TypeSpec,
        parameter: &Name<'_>,
        generic: &mut Option<Primitive>,
    ) -> Outcome<()> {
        let fits = match (&expr.node, wanted) {
            (ExprKind::Integer(_), TypeSpec::Primitive(Primitive::Integer))
            | (ExprKind::String(_), TypeSpec::Primitive(Primitive::String)) => true,
            (ExprKind::Name(name), _) => {
                self.scope.get(name).is_some_and(|found| matches!(found, Ty::Tensor(_)) && found.fits(wanted, generic))
            }
            _ => false,
        };
        if fits { Ok(()) } else { self.compound_argument(expr, wanted, parameter, generic) }
    }

    fn compound_argument(
        &mut self,
        expr: &Expr<'s>,
        wanted: &TypeSpec,
        parameter: &Name<'_>,
        generic: &mut Option<Primitive>,
    ) -> Outcome<()> {
        match (&expr.node, wanted) {
            (ExprKind::Array(items), TypeSpec::Array(wanted)) => {
                items.iter().try_for_each(|item| self.argument(item, wanted, parameter, generic))
            }
            (ExprKind::Tuple(items), TypeSpec::Tuple(wanted)) if items.len() == wanted.len() => {
                items.iter().zip(wanted).try_for_each(|(item, wanted)| self.argument(item, wanted, parameter, generic))
            }
            _ => {
                let found = self.type_of(expr)?;
                if found.fits(wanted, generic) {
                    return Ok(());
                }
                let wanted = Ty::instance(wanted, generic.unwrap_or(Primitive::Generic));
                Err(mismatch(expr.span, format_args!("{wanted} for `{parameter}`"), &found))
            }
        }
    }

    fn results(&mut self, call: &Call<'s>, callee: Callee<'_, 's>, generic: Option<Primitive>) -> Outcome<Ty> {
        let (name, declaration) = (&call.name, &callee.signature().declaration);
        let generic = match generic {
            Some(generic) => generic,
            None if declaration.generic.is_none() => Primitive::Generic,
            // An argument whose assignment was faulty may have been the one to tell.
            None if self.uses_faulty_name => return Ok(Ty::Unknown),
            None => return Err(Fault::undeduced(name)),
        };
        if declaration.generic.is_some() && !matches!(callee, Callee::Builtin(_)) {
            self.deductions.insert(name.span.start(), generic);
        }
        let instance = |result: &Parameter<'_>| Ty::instance(&result.ty, generic);
        match declaration.results.as_slice() {
            [only @ Parameter { ty: TypeSpec::Tensor(_), .. }] => Ok(instance(only)),
            [only] => self.bounded(instance(only), name.span),
            several => self.bounded(Ty::Tuple(several.iter().map(instance).collect()), name.span),
        }
    }
}
