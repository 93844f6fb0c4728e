//! Compares Relay types, and finds the instance of a function that a call needs.
//!
//! Two types fit if they differ only in holes and in sizes that are not both constants. A comparison that runs out
//! of [`Effort`] fails.

use std::sync::Arc;

use ir_core::{Dim, Symbol, Type};
use rustc_hash::FxHashMap;
use shape_infer::{NodeContext, ShapeError};

use super::effort::Effort;
use super::merging::{are_alike, merged, refined, static_part};
use crate::types::{FunctionType, any_size, has_holes, is_placeholder};

/// What holds of a value of either type, if they fit.
pub(super) fn joined(a: &Type, b: &Type, effort: &Effort) -> Option<Type> {
    if !effort.covers(a) || !effort.covers(b) {
        return None;
    }
    if a == b {
        return Some(a.clone());
    }
    let is_instance = |instance: &Type, of: &Type| {
        FunctionType::of(of).is_some_and(FunctionType::is_polymorphic) && fits(instance, of, effort)
    };
    if let Some((instance, _)) =
        [(a, b), (b, a)].into_iter().find(|(instance, of)| !has_holes(instance) && is_instance(instance, of))
    {
        return Some(instance.clone());
    }
    let size = |a: &Dim, b: &Dim, is_own: bool| match a == b {
        true => a.clone(),
        false if !is_own && (a.mentions(is_placeholder) || b.mentions(is_placeholder)) => any_size(),
        false => Dim::unknown(),
    };
    // A hole may yet turn out to have other sizes than the symbolic ones beside it.
    let completed = |own, other| merged(own, &static_part(other), true, &|own, _, _| own.clone());
    (fits(a, b, effort) && fits(b, a, effort)).then(|| merged(&completed(a, b), &completed(b, a), true, &size))
}

pub(super) fn fits(expected: &Type, found: &Type, effort: &Effort) -> bool {
    Fitting::new(effort).fit(expected, found, false)
}

/// What a function's type parameters and size parameters stand for in one call.
pub(super) struct Fitting<'e> {
    effort: &'e Effort,
    /// `None` until an argument mentions the parameter.
    variables: FxHashMap<Arc<str>, Option<Type>>,
    sizes: FxHashMap<Symbol, Dim>,
    /// The sizes of values that must be equal, and may be.
    equalities: Vec<(Dim, Dim)>,
}

impl<'e> Fitting<'e> {
    /// A comparison in which every type variable stands for itself.
    pub(super) fn new(effort: &'e Effort) -> Self {
        Self { effort, variables: FxHashMap::default(), sizes: FxHashMap::default(), equalities: Vec::new() }
    }

    pub(super) fn of_call(function: FunctionType, effort: &'e Effort) -> Self {
        let variables = function.type_parameter_names().into_iter().map(|name| (name.into(), None)).collect();
        Self { variables, ..Self::new(effort) }
    }

    /// Fits each argument to its parameter, or gives the position of one that does not fit.
    pub(super) fn fit_arguments(
        &mut self,
        function: FunctionType,
        arguments: &[Type],
        is_own: bool,
    ) -> Result<(), usize> {
        // A polymorphic argument takes its instance from what the others have settled.
        for goes_last in [false, true] {
            for (position, (parameter, argument)) in function.parameters().zip(arguments).enumerate() {
                let is_polymorphic = FunctionType::of(argument).is_some_and(FunctionType::is_polymorphic);
                if is_polymorphic == goes_last && !self.fit(parameter, argument, is_own) {
                    return Err(position);
                }
            }
        }
        Ok(())
    }

    /// `is_own` says that sizes are those of one value, which can be required to be equal.
    pub(super) fn fit(&mut self, expected: &Type, found: &Type, is_own: bool) -> bool {
        match (expected, found) {
            (Type::Unknown, _) => true,
            (Type::Variable(name), _) if self.variables.contains_key(name) => self.bind(name, found),
            (_, Type::Unknown) => {
                self.variables.is_empty() || expected.parts().all(|part| self.fit(part, found, false))
            }
            (Type::Tensor(_), Type::Tensor(_)) => {
                let sizes = |(a, b): (&[Dim], &[Dim])| {
                    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| self.fit_size(a, b, is_own))
                };
                expected.dtype().zip(found.dtype()).is_none_or(|(a, b)| a == b)
                    && expected.dims().zip(found.dims()).is_none_or(sizes)
            }
            _ if !are_alike(expected, found) => false,
            _ => match FunctionType::of(expected).zip(FunctionType::of(found)) {
                Some((expected, found)) if found.is_polymorphic() => {
                    let effort = self.effort;
                    effort.deeper(|| self.fit_instance(expected, found))
                }
                _ => {
                    let is_own = is_own && matches!(expected, Type::Tuple(_));
                    expected.parts().zip(found.parts()).all(|(expected, found)| self.fit(expected, found, is_own))
                }
            },
        }
    }

    fn fit_instance(&mut self, expected: FunctionType, polymorphic: FunctionType) -> bool {
        let arguments: Vec<_> = expected.parameters().map(|parameter| self.instance(parameter)).collect();
        let mut inner = Self::of_call(polymorphic, self.effort);
        let are_covered = arguments.iter().chain(polymorphic.parameters()).all(|ty| self.effort.covers(ty));
        if !are_covered || inner.fit_arguments(polymorphic, &arguments, false).is_err() {
            return false;
        }
        let result = inner.instance(polymorphic.result);
        self.effort.covers(&result) && self.fit(expected.result, &result, false)
    }

    fn bind(&mut self, name: &Arc<str>, found: &Type) -> bool {
        let bound = match self.variables.get(name) {
            Some(Some(earlier)) => joined(earlier, found, self.effort),
            _ => Some(found.clone()),
        };
        bound.is_some_and(|bound| self.variables.insert(name.clone(), Some(bound)).is_some())
    }

    fn fit_size(&mut self, expected: &Dim, found: &Dim, is_own: bool) -> bool {
        if let Some((expected, found)) = expected.as_constant().zip(found.as_constant()) {
            return expected == found;
        }
        if !is_own || expected == found || *expected == any_size() {
            return true;
        }
        let expected = match expected.as_symbol().filter(|symbol| is_placeholder(symbol)) {
            Some(parameter) => self.sizes.entry(parameter.clone()).or_insert_with(|| found.clone()),
            None => expected,
        };
        if expected != found && !expected.mentions(is_placeholder) {
            self.equalities.push((expected.clone(), found.clone()));
        }
        true
    }

    /// Lets what is known of a call's result settle the type parameters that its arguments left open.
    pub(super) fn learn_from_result(&mut self, function: FunctionType, known: &Type) {
        let mut backwards = Self::of_call(function, self.effort);
        if backwards.fit(function.result, &static_part(known), false) {
            for (name, demanded) in backwards.variables {
                let bound = self.variables.entry(name).or_default().get_or_insert_default();
                *bound = refined(bound, &demanded.unwrap_or_default());
            }
        }
    }

    /// `ty` in this call. A size parameter is a `?` to Relay, so like any other it passes on no constant.
    pub(super) fn instance(&self, ty: &Type) -> Type {
        if self.sizes.is_empty() {
            return self.substituted(ty, &[]);
        }
        let size = |symbol: &Symbol| {
            Some(Some(self.sizes.get(symbol)?.clone()).filter(Dim::is_symbolic).unwrap_or_else(Dim::unknown))
        };
        self.substituted(&ty.map_dims(|dim| dim.substitute(size)), &[])
    }

    /// `hidden` are the type parameters of the function types around `ty`.
    fn substituted(&self, ty: &Type, hidden: &[&str]) -> Type {
        match (ty, FunctionType::of(ty).filter(|function| function.is_polymorphic())) {
            _ if self.variables.is_empty() => ty.clone(),
            (Type::Variable(name), _) if !hidden.contains(&&**name) => {
                self.variables.get(name).map_or_else(|| ty.clone(), |bound| bound.clone().unwrap_or_default())
            }
            (_, Some(function)) => {
                let mut hidden = [hidden, &function.type_parameter_names()].concat();
                hidden.retain(|name| self.variables.contains_key(*name));
                ty.map_parts(|part| self.substituted(part, &hidden))
            }
            _ => ty.map_parts(|part| self.substituted(part, hidden)),
        }
    }

    pub(super) fn require_sizes(&self, cx: &mut NodeContext) -> Result<(), ShapeError> {
        self.equalities.iter().try_for_each(|(expected, found)| cx.require_equal(expected, found).map(drop))
    }
}
