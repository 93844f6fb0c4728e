//! Unifies Relay types, and instantiates a polymorphic function for a call.
//!
//! Two types unify if they differ only in holes and in sizes that are not both constants. Unification also fails when
//! it runs out of [`Budget`].

use std::sync::Arc;

use ir_core::{Dim, Symbol, Type};
use rustc_hash::FxHashMap;
use shape_infer::{NodeContext, ShapeError};

use super::budget::Budget;
use super::merge::{merged, refined, same_constructor, static_part};
use crate::types::{FunctionType, any_size, has_holes, is_named_parameter};

/// What holds of a value of either type, if they unify.
pub(super) fn joined(a: &Type, b: &Type, budget: &Budget) -> Option<Type> {
    if !budget.charge(a) || !budget.charge(b) {
        return None;
    }
    if a == b {
        return Some(a.clone());
    }
    let is_instance = |instance: &Type, of: &Type| {
        FunctionType::of(of).is_some_and(FunctionType::is_polymorphic) && unifies(instance, of, budget)
    };
    if let Some((instance, _)) =
        [(a, b), (b, a)].into_iter().find(|(instance, of)| !has_holes(instance) && is_instance(instance, of))
    {
        return Some(instance.clone());
    }
    let size = |a: &Dim, b: &Dim, of_value: bool| match a == b {
        true => a.clone(),
        false if !of_value && (a.mentions(Symbol::is_placeholder) || b.mentions(Symbol::is_placeholder)) => any_size(),
        false => Dim::unknown(),
    };
    // A hole may yet turn out to have other sizes than the symbolic ones beside it.
    let completed = |own, other| merged(own, &static_part(other), true, &|own, _, _| own.clone());
    (unifies(a, b, budget) && unifies(b, a, budget)).then(|| merged(&completed(a, b), &completed(b, a), true, &size))
}

pub(super) fn unifies(expected: &Type, found: &Type, budget: &Budget) -> bool {
    Unifier::new(budget).unify(expected, found, false)
}

/// What a function's type parameters and size parameters stand for in one call.
pub(super) struct Unifier<'e> {
    budget: &'e Budget,
    /// `None` until an argument mentions the parameter.
    variables: FxHashMap<Arc<str>, Option<Type>>,
    sizes: FxHashMap<Symbol, Dim>,
    /// The pairs of sizes that the solver must be told are equal.
    equalities: Vec<(Dim, Dim)>,
}

impl<'e> Unifier<'e> {
    /// A comparison in which every type variable stands for itself.
    pub(super) fn new(budget: &'e Budget) -> Self {
        Self { budget, variables: FxHashMap::default(), sizes: FxHashMap::default(), equalities: Vec::new() }
    }

    pub(super) fn of_call(function: FunctionType, budget: &'e Budget) -> Self {
        let variables = function.type_parameter_names().into_iter().map(|name| (name.into(), None)).collect();
        Self { variables, ..Self::new(budget) }
    }

    /// Unifies each argument with its parameter, or gives the position of the first that fails.
    pub(super) fn unify_arguments(
        &mut self,
        function: FunctionType,
        arguments: &[Type],
        of_value: bool,
    ) -> Result<(), usize> {
        // A polymorphic argument takes its instance from what the others have settled.
        for goes_last in [false, true] {
            for (position, (parameter, argument)) in function.parameters().zip(arguments).enumerate() {
                let is_polymorphic = FunctionType::of(argument).is_some_and(FunctionType::is_polymorphic);
                if is_polymorphic == goes_last && !self.unify(parameter, argument, of_value) {
                    return Err(position);
                }
            }
        }
        Ok(())
    }

    /// `of_value` is true outside any function, reference or data type. Only there is a size that of one tensor, so
    /// that an equality can be required of it.
    pub(super) fn unify(&mut self, expected: &Type, found: &Type, of_value: bool) -> bool {
        match (expected, found) {
            (Type::Unknown, _) => true,
            (Type::Variable(name), _) if self.variables.contains_key(name) => self.bind(name, found),
            (_, Type::Unknown) => {
                self.variables.is_empty() || expected.parts().all(|part| self.unify(part, found, false))
            }
            (Type::Tensor(_), Type::Tensor(_)) => {
                let sizes = |(a, b): (&[Dim], &[Dim])| {
                    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| self.unify_size(a, b, of_value))
                };
                expected.dtype().zip(found.dtype()).is_none_or(|(a, b)| a == b)
                    && expected.dims().zip(found.dims()).is_none_or(sizes)
            }
            _ if !same_constructor(expected, found) => false,
            _ => match FunctionType::of(expected).zip(FunctionType::of(found)) {
                Some((expected, found)) if found.is_polymorphic() => {
                    let budget = self.budget;
                    budget.nested(|| self.unify_instance(expected, found))
                }
                _ => {
                    let of_value = of_value && matches!(expected, Type::Tuple(_));
                    expected.parts().zip(found.parts()).all(|(expected, found)| self.unify(expected, found, of_value))
                }
            },
        }
    }

    fn unify_instance(&mut self, expected: FunctionType, polymorphic: FunctionType) -> bool {
        let arguments: Vec<_> = expected.parameters().map(|parameter| self.instance(parameter)).collect();
        let mut inner = Self::of_call(polymorphic, self.budget);
        let is_in_budget = arguments.iter().chain(polymorphic.parameters()).all(|ty| self.budget.charge(ty));
        if !is_in_budget || inner.unify_arguments(polymorphic, &arguments, false).is_err() {
            return false;
        }
        let result = inner.instance(polymorphic.result);
        self.budget.charge(&result) && self.unify(expected.result, &result, false)
    }

    fn bind(&mut self, name: &Arc<str>, found: &Type) -> bool {
        let bound = match self.variables.get(name) {
            Some(Some(earlier)) => joined(earlier, found, self.budget),
            _ => Some(found.clone()),
        };
        bound.is_some_and(|bound| self.variables.insert(name.clone(), Some(bound)).is_some())
    }

    fn unify_size(&mut self, expected: &Dim, found: &Dim, of_value: bool) -> bool {
        if let Some((expected, found)) = expected.as_constant().zip(found.as_constant()) {
            return expected == found;
        }
        if !of_value || expected == found || *expected == any_size() {
            return true;
        }
        let expected = match expected.as_symbol().filter(|symbol| symbol.is_placeholder()) {
            Some(parameter) => self.sizes.entry(parameter.clone()).or_insert_with(|| found.clone()),
            None => expected,
        };
        if expected != found && !expected.mentions(Symbol::is_placeholder) {
            self.equalities.push((expected.clone(), found.clone()));
        }
        true
    }

    /// Lets what is known of a call's result settle the type parameters that its arguments left open.
    pub(super) fn learn_from_result(&mut self, function: FunctionType, known: &Type) {
        let mut backwards = Self::of_call(function, self.budget);
        if backwards.unify(function.result, &static_part(known), false) {
            for (name, demanded) in backwards.variables {
                let bound = self.variables.entry(name).or_default().get_or_insert_default();
                *bound = refined(bound, &demanded.unwrap_or_default());
            }
        }
    }

    /// `ty` with this call's types and sizes in place of the parameters. A `?` that is bound to a constant
    /// becomes unknown, because TVM types it as `?`.
    pub(super) fn instance(&self, ty: &Type) -> Type {
        if self.sizes.is_empty() {
            return self.substituted(ty, &[]);
        }
        let size = |symbol: &Symbol| {
            let size = self.sizes.get(symbol)?;
            Some(if size.is_symbolic() || is_named_parameter(symbol) { size.clone() } else { Dim::unknown() })
        };
        self.substituted(&ty.map_dims(|dim| dim.substitute(size)), &[])
    }

    /// `shadowed` are the type parameters that the function types around `ty` bind anew.
    fn substituted(&self, ty: &Type, shadowed: &[&str]) -> Type {
        match (ty, FunctionType::of(ty).filter(|function| function.is_polymorphic())) {
            _ if self.variables.is_empty() => ty.clone(),
            (Type::Variable(name), _) if !shadowed.contains(&&**name) => {
                self.variables.get(name).map_or_else(|| ty.clone(), |bound| bound.clone().unwrap_or_default())
            }
            (_, Some(function)) => {
                let mut shadowed = [shadowed, &function.type_parameter_names()].concat();
                shadowed.retain(|name| self.variables.contains_key(*name));
                ty.map_parts(|part| self.substituted(part, &shadowed))
            }
            _ => ty.map_parts(|part| self.substituted(part, shadowed)),
        }
    }

    pub(super) fn require_sizes(&self, cx: &mut NodeContext) -> Result<(), ShapeError> {
        self.equalities.iter().try_for_each(|(expected, found)| cx.require_equal(expected, found).map(drop))
    }
}
