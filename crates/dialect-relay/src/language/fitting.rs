//! Compares and combines Relay types.
//!
//! Two types fit if they differ only in holes and in sizes that are not both constants. Nothing here changes what
//! the engine knows, except the three functions at the end, through which the rules state all that they find.

use std::sync::Arc;

use ir_core::{Attribute, DialectType, Dim, Symbol, Type};
use rustc_hash::FxHashMap;
use shape_infer::{About, NodeContext, ShapeError};

use crate::types::{FunctionType, any_size, data_name, has_holes, is_placeholder, of_one_value, shown};

/// What Relay's own typing knows of a type: the sizes that are no constants are forgotten.
pub(super) fn static_part(ty: &Type) -> Type {
    ty.map_dims(&mut |dim| if is_computed(dim) { Dim::unknown() } else { dim.clone() })
}

fn is_computed(dim: &Dim) -> bool {
    dim.is_symbolic() && !dim.mentions(is_placeholder)
}

/// Whether two types, neither a hole nor a tensor, are of one kind and so can be compared part by part.
fn are_alike(a: &Type, b: &Type) -> bool {
    match (a, b) {
        (Type::Tuple(a), Type::Tuple(b)) => a.len() == b.len(),
        (Type::Dialect(x), Type::Dialect(y)) => {
            x.name() == y.name() && x.params().len() == y.params().len() && data_name(a) == data_name(b)
        }
        _ => a == b,
    }
}

/// `a` with its holes filled from `b`. `size` chooses between two sizes, and is told if they are a value's own.
pub(super) fn merged(a: &Type, b: &Type, is_own: bool, size: &impl Fn(&Dim, &Dim, bool) -> Dim) -> Type {
    match (a, b) {
        (Type::Unknown, _) => b.clone(),
        (Type::Tensor(x), Type::Tensor(y)) => {
            let shape = match (a.dims(), b.dims()) {
                (Some(a), Some(b)) if a.len() == b.len() => a.iter().zip(b).map(|(a, b)| size(a, b, is_own)).collect(),
                (None, _) => y.shape().clone(),
                _ => x.shape().clone(),
            };
            Type::tensor(x.dtype().or(y.dtype()), shape)
        }
        (Type::Tuple(x), Type::Tuple(y)) if are_alike(a, b) => {
            Type::tuple(x.iter().zip(&**y).map(|(a, b)| merged(a, b, is_own, size)))
        }
        (Type::Dialect(x), Type::Dialect(y)) if are_alike(a, b) => {
            let params = x.params().iter().zip(y.params()).map(|pair| match pair {
                (Attribute::Type(a), Attribute::Type(b)) => merged(a, b, false, size).into(),
                (Attribute::None, param) | (param, _) => param.clone(),
            });
            DialectType::new(x.name()).with_params(params).into()
        }
        _ => a.clone(),
    }
}

fn known_first(a: &Dim, b: &Dim) -> Dim {
    if a.is_unknown() { b.clone() } else { a.clone() }
}

/// `a` with its holes and its unknown sizes filled from `b`.
pub(super) fn filled(a: &Type, b: &Type) -> Type {
    merged(a, b, true, &|a, b, _| known_first(a, b))
}

/// `known` with its holes filled from `lesson`. A function also learns the sizes of its untyped parameters.
pub(super) fn taught(known: &Type, lesson: &Type) -> Type {
    match FunctionType::of(known).zip(FunctionType::of(lesson)).filter(|_| are_alike(known, lesson)) {
        Some((function, _)) if function.is_polymorphic() => known.clone(),
        Some((function, lesson)) => {
            let parameters = function.parameters().zip(lesson.parameters()).map(|(own, given)| filled(own, given));
            FunctionType::build(function.type_parameters.clone(), parameters, taught(function.result, lesson.result))
        }
        None => merged(known, lesson, true, &|known, _, _| known.clone()),
    }
}

/// The type of a value that is declared to be of a type that it fits.
///
/// A declared `?` hides a constant, so that the value may share a branch or a list with one of another size.
pub(super) fn viewed_as(declared: &Type, found: &Type) -> Type {
    let size = |declared: &Dim, found: &Dim, is_own: bool| match is_own && declared.mentions(is_placeholder) {
        true if found.is_symbolic() => found.clone(),
        _ => known_first(declared, found),
    };
    of_one_value(&merged(declared, found, true, &size))
}

/// What holds of a value of either type, if they fit.
pub(super) fn joined(a: &Type, b: &Type) -> Option<Type> {
    if a == b {
        return Some(a.clone());
    }
    let is_instance = |instance: &Type, of: &Type| {
        FunctionType::of(of).is_some_and(FunctionType::is_polymorphic) && fits(instance, of)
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
    (fits(a, b) && fits(b, a)).then(|| merged(&completed(a, b), &completed(b, a), true, &size))
}

fn fits(expected: &Type, found: &Type) -> bool {
    Fitting::default().fit(expected, found, false)
}

/// What a function's type parameters and size parameters stand for in one call.
#[derive(Default)]
pub(super) struct Fitting {
    /// `None` until an argument mentions the parameter.
    variables: FxHashMap<Arc<str>, Option<Type>>,
    sizes: FxHashMap<Symbol, Dim>,
    /// The sizes of values that must be equal, and may be.
    equalities: Vec<(Dim, Dim)>,
}

impl Fitting {
    pub(super) fn new(function: FunctionType) -> Self {
        let variables = function.type_parameter_names().into_iter().map(|name| (name.into(), None)).collect();
        Self { variables, ..Self::default() }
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
                Some((expected, found)) if found.is_polymorphic() => self.fit_instance(expected, found),
                _ => {
                    let is_own = is_own && matches!(expected, Type::Tuple(_));
                    expected.parts().zip(found.parts()).all(|(expected, found)| self.fit(expected, found, is_own))
                }
            },
        }
    }

    fn fit_instance(&mut self, expected: FunctionType, polymorphic: FunctionType) -> bool {
        let arguments: Vec<_> = expected.parameters().map(|parameter| self.instance(parameter)).collect();
        let mut inner = Self::new(polymorphic);
        inner.fit_arguments(polymorphic, &arguments, false).is_ok()
            && self.fit(expected.result, &inner.instance(polymorphic.result), false)
    }

    fn bind(&mut self, name: &Arc<str>, found: &Type) -> bool {
        let bound = match self.variables.get(name) {
            Some(Some(earlier)) => joined(earlier, found),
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
        let mut backwards = Self::new(function);
        if backwards.fit(function.result, &static_part(known), false) {
            for (name, lesson) in backwards.variables {
                let bound = self.variables.entry(name).or_default().get_or_insert_default();
                *bound = taught(bound, &lesson.unwrap_or_default());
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
        self.substituted(&ty.map_dims(&mut |dim| dim.substitute(size)), &[])
    }

    /// `hidden` are the type parameters of the function types around `ty`.
    fn substituted(&self, ty: &Type, hidden: &[&str]) -> Type {
        match (ty, FunctionType::of(ty).filter(|function| function.is_polymorphic())) {
            _ if self.variables.is_empty() => ty.clone(),
            (Type::Variable(name), _) if !hidden.contains(&&**name) => {
                self.variables.get(name).map_or_else(|| ty.clone(), |bound| bound.clone().unwrap_or_default())
            }
            (_, Some(function)) => {
                let hidden = [hidden, &function.type_parameter_names()].concat();
                ty.map_parts(|part| self.substituted(part, &hidden))
            }
            _ => ty.map_parts(|part| self.substituted(part, hidden)),
        }
    }

    pub(super) fn require_sizes(&self, cx: &mut NodeContext) -> Result<(), ShapeError> {
        self.equalities.iter().try_for_each(|(expected, found)| cx.require_equal(expected, found).map(drop))
    }
}

pub(super) fn mismatch(cx: &NodeContext, expected: &Type, found: &Type) -> ShapeError {
    match expected.check_limits(cx.limits()) {
        Ok(()) => ShapeError::invalid(format!("expected {}, found {}", shown(expected), shown(found))),
        Err(exceeded) => exceeded.into(),
    }
}

/// Requires an operand to fit a type, and fills its holes from that.
pub(super) fn require(cx: &mut NodeContext, operand: usize, expected: &Type) -> Result<(), ShapeError> {
    let mut fitting = Fitting::default();
    if !fitting.fit(expected, cx.operand(operand), true) {
        return Err(mismatch(cx, expected, cx.operand(operand)));
    }
    fitting.require_sizes(cx)?;
    teach(cx, operand, expected)
}

/// Whether a type has anything left to learn.
pub(super) fn is_open(ty: &Type) -> bool {
    has_holes(ty) || ty.any_dim(&mut Dim::is_unknown)
}

/// Fills the holes of an operand from a type that it fits.
pub(super) fn teach(cx: &mut NodeContext, operand: usize, lesson: &Type) -> Result<(), ShapeError> {
    if !is_open(cx.operand(operand)) {
        return Ok(());
    }
    lesson.check_limits(cx.limits())?;
    cx.require_type(operand, &taught(cx.operand(operand), &of_one_value(lesson)))
}

/// States the node's result. Inside a function, cell or data type, a size that is known stays as it is.
pub(super) fn state(cx: &mut NodeContext, ty: Type) -> Result<(), ShapeError> {
    let known = cx.result(0);
    if *known == Type::Unknown {
        return cx.set_type(0, ty);
    }
    if !fits(known, &ty) {
        return Err(mismatch(cx, known, &ty)).about("a use of the result");
    }
    let size = |new: &Dim, known: &Dim, is_own: bool| if is_own { new.clone() } else { known_first(known, new) };
    cx.set_type(0, merged(&ty, known, true, &size))
}
