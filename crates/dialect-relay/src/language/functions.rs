//! The rules of functions and calls.
//!
//! A global is inferred once, by the engine, and each call takes an instance of its signature. A closure is
//! inferred where it stands, and again whenever a call gives it the type of a parameter.

use ir_core::{Attribute, Dim, Graph, Region, Role, Symbol, Type, Value};
use rustc_hash::FxHashMap;
use shape_infer::{About, Fact, NodeContext, ShapeError};

use super::budget::{Budget, charge_for};
use super::facts::{is_open, mismatch, refine_operand, set_result};
use super::merge::{constants_of, filled, merged, static_part};
use super::op;
use super::unify::Unifier;
use crate::types::{FunctionType, any_size, counted, map_own_sizes, of_one_value, shown, size_parameter};

pub(super) fn constructor(cx: &mut NodeContext) -> Result<(), ShapeError> {
    set_result(cx, cx.attr::<&Type>("type")?.clone())
}

fn declared_result(body: Region<'_>) -> &Type {
    let returning = body.results().next().and_then(Value::producer).filter(|node| node.op().name() == op::RETURN);
    returning.and_then(|node| node.attr("type")?.get()).unwrap_or(&Type::Unknown)
}

/// A parameter's declared type, with a placeholder for each `?`.
fn declared_parameter(parameter: Value) -> Type {
    let declared = parameter.declared_type().unwrap_or(&Type::Unknown);
    map_own_sizes(declared, &mut |dim| if dim.is_unknown() { any_size() } else { dim.clone() })
}

/// `ty` with a `?` for each symbolic size.
fn for_any_size(ty: &Type) -> Type {
    ty.map_dims(|dim| if dim.is_symbolic() { any_size() } else { dim.clone() })
}

/// The type that an untyped parameter takes from an argument. The sizes of an untyped weight are yet to be found.
fn as_parameter(graph: &Graph, argument: &Type) -> Type {
    let is_untyped =
        |value: Value| value.declared_type().is_none() && value.producer().is_none_or(|node| node.role() == Role::Pull);
    let is_pending = |symbol: &Symbol| symbol.value().and_then(|id| graph.value(id).ok()).is_some_and(is_untyped);
    for_any_size(&argument.map_dims(|dim| if dim.mentions(is_pending) { Dim::unknown() } else { dim.clone() }))
}

pub(super) fn global(cx: &mut NodeContext) -> Result<(), ShapeError> {
    let name: &str = cx.attr("function")?;
    let (Some(function), Some(signature)) = (cx.node().graph().function(name), cx.signature(name)) else {
        return Err(ShapeError::NotYetKnown);
    };
    let mut sizes = SizeParameters::default();
    let parameters: Vec<_> = function
        .body()
        .parameters()
        .zip(&signature.parameters)
        .map(|(parameter, inferred)| sizes.parameter(parameter, inferred))
        .collect();
    let mut inferred = sizes.result(signature.results.first().unwrap_or(&Type::Unknown));
    // A function's type cannot say what its body assumed, so no caller may rely on sizes that rest on that.
    if !signature.assumptions().is_empty() {
        inferred = map_own_sizes(&inferred, &mut |_| Dim::unknown());
    }
    let result = filled(&inferred, &sizes.result(declared_result(function.body())));

    let mut type_parameters = Vec::new();
    parameters.iter().chain([&result]).for_each(|ty| free_variables(ty, &mut type_parameters));
    type_parameters.sort_unstable();
    type_parameters.dedup();
    let type_parameters = Attribute::from(type_parameters);
    set_result(cx, FunctionType::build(type_parameters, parameters, result))
}

/// A global sees no type parameters but its own, so they are the free variables of its signature.
fn free_variables<'t>(ty: &'t Type, found: &mut Vec<&'t str>) {
    if let Type::Variable(name) = ty {
        return found.push(name);
    }
    let outer = found.len();
    ty.parts().for_each(|part| free_variables(part, found));
    if let Some(function) = FunctionType::of(ty).filter(|function| function.is_polymorphic()) {
        let (bound, inner) = (function.type_parameter_names(), found.split_off(outer));
        found.extend(inner.into_iter().filter(|name| !bound.contains(name)));
    }
}

/// Numbers the open sizes of a global's parameters, and restates its result in those numbers.
#[derive(Default)]
struct SizeParameters {
    numbered: FxHashMap<Symbol, Dim>,
    count: usize,
}

impl SizeParameters {
    /// The type that callers must pass. A `?` accepts any size even if the body fixes it, as in TVM. A named size
    /// that inference has fixed is demanded of them, since the result's type rests on its value.
    fn parameter(&mut self, parameter: Value, inferred: &Type) -> Type {
        let declared = declared_parameter(parameter);
        // A `?` takes the symbol that the body knows it by, and a name stays, so that equal sizes share a number.
        let seen = merged(&declared, &for_any_size(inferred), true, &|declared, _, _| declared.clone());
        let seen = merged(&seen, inferred, true, &|declared, inferred, of_value| match *declared == any_size() {
            true if of_value && inferred.as_symbol().is_some() => inferred.clone(),
            false if of_value && declared.is_symbolic() && inferred.as_constant().is_some() => inferred.clone(),
            false if !of_value && declared.is_symbolic() => any_size(),
            _ => declared.clone(),
        });
        map_own_sizes(&seen, &mut |size| match size.as_symbol().filter(|symbol| !symbol.is_placeholder()) {
            Some(symbol) if !symbol.is_fresh() && self.numbered.contains_key(symbol) => self.numbered[symbol].clone(),
            Some(symbol) => {
                self.count += 1;
                let numbered = size_parameter(self.count, !symbol.is_fresh());
                self.numbered.entry(symbol.clone()).or_insert_with(|| numbered.clone());
                numbered
            }
            None if size.is_symbolic() => any_size(),
            None => size.clone(),
        })
    }

    fn result(&self, ty: &Type) -> Type {
        ty.map_dims(|size| match size.mentions(Symbol::is_placeholder) {
            true => any_size(),
            false => size.substitute(|symbol| Some(self.numbered.get(symbol).cloned().unwrap_or_else(Dim::unknown))),
        })
    }
}

pub(super) fn closure(cx: &mut NodeContext) -> Result<(), ShapeError> {
    // A round can only fill holes that the last one left, so a few are enough.
    const MOST_ROUNDS: usize = 8;
    let Some(body) = cx.node().regions().next() else { return Ok(()) };
    let is_recursive: bool = cx.attr("recursive")?;
    let type_parameters = Attribute::from(cx.attr::<Option<Vec<&str>>>("type_parameters")?.unwrap_or_default());
    let own = usize::from(is_recursive);
    let declared = body.parameters().skip(own).map(declared_parameter);
    let declared = FunctionType::build(type_parameters, declared, declared_result(body).clone());

    let mut ty = filled(&declared, cx.result(0));
    for _ in 0..MOST_ROUNDS {
        charge_for(cx, &ty)?;
        let Some(function) = FunctionType::of(&ty) else { break };
        let given = is_recursive.then(|| ty.clone()).into_iter().chain(function.parameters().map(of_one_value));
        let facts = cx.check_region(0, &Vec::from_iter(given.map(Fact::from)), &[constants_of(function.result)])?;
        let parameters = facts.parameters.iter().skip(own).map(|parameter| parameter.ty.clone());
        let result = facts.results.first().map(|result| result.ty.clone()).unwrap_or_default();
        let mut found = filled(&ty, &FunctionType::build(Attribute::None, parameters, result));
        if let Some(itself) = facts.parameters[..own.min(facts.parameters.len())].first() {
            found = filled(&found, &itself.ty);
        }
        if std::mem::replace(&mut ty, found) == ty || !is_recursive {
            break;
        }
    }
    set_result(cx, ty)
}

pub(super) fn call(cx: &mut NodeContext) -> Result<(), ShapeError> {
    let arguments: Vec<_> = (1..cx.operand_count()).map(|operand| cx.operand(operand).clone()).collect();
    let known = cx.result(0).clone();
    [&cx.operand(0).clone(), &known].into_iter().chain(&arguments).try_for_each(|ty| charge_for(cx, ty))?;
    if is_open(cx.operand(0)) {
        let parameters = arguments.iter().map(|argument| as_parameter(cx.node().graph(), argument));
        refine_operand(cx, 0, &FunctionType::build(Attribute::None, parameters, static_part(&known)))?;
    }

    let callee = cx.operand(0).clone();
    let no_function = || ShapeError::invalid(format!("expected a function, found {}", shown(&callee)));
    let function = FunctionType::of(&callee).ok_or_else(no_function)?;
    if function.parameters().len() != arguments.len() {
        let wanted = counted(function.parameters().len(), "argument");
        return Err(ShapeError::invalid(format!("the function takes {wanted}, found {}", arguments.len())));
    }
    let budget = Budget::new(cx);
    let mut unifier = Unifier::of_call(function, &budget);
    let outcome = unifier.unify_arguments(function, &arguments, true);
    budget.commit(cx)?;
    if let Err(position) = outcome {
        let expected = function.parameters().nth(position).map(|parameter| unifier.instance(parameter));
        let error = mismatch(cx, &expected.unwrap_or_default(), &arguments[position]);
        return Err(error.about(format!("argument {}", position + 1)));
    }
    unifier.require_sizes(cx)?;
    let global = cx.node().operand(0).and_then(Value::producer).filter(|node| node.op().name() == op::GLOBAL);
    if let Some(name) = global.and_then(|node| node.attr("function")?.get()) {
        cx.require_demands_of(name, 1)?;
    }
    unifier.learn_from_result(function, &known);
    budget.commit(cx)?;
    for (operand, parameter) in (1..).zip(function.parameters()) {
        if is_open(cx.operand(operand)) {
            refine_operand(cx, operand, &unifier.instance(parameter))?;
        }
    }
    let result = unifier.instance(function.result);
    charge_for(cx, &result)?;
    set_result(cx, of_one_value(&result))
}
