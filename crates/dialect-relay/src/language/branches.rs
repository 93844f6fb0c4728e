//! The rules of `if` and `match`.

use ir_core::{Attribute, DType, Dim, Region, TensorShape, Type, Value};
use rustc_hash::FxHashSet;
use shape_infer::{About, Fact, NodeContext, ShapeError};

use super::Pattern;
use super::budget::{Budget, charge_for};
use super::facts::{mismatch, refine_operand, require, set_result};
use super::merge::{constants_of, merged, refined, static_part, viewed_as};
use super::unify::{Unifier, joined};
use crate::types::{FunctionType, has_holes, of_one_value, shown};

pub(super) fn if_else(cx: &mut NodeContext) -> Result<(), ShapeError> {
    let condition = require(cx, 0, &Type::tensor(DType::Bool, TensorShape::scalar())).about("the condition");
    // The branches have faults of their own, whatever is wrong with the condition.
    let branches = branches(cx, &[Vec::new(), Vec::new()]);
    condition.and(branches)
}

pub(super) fn match_arms(cx: &mut NodeContext) -> Result<(), ShapeError> {
    let mut arms = Vec::new();
    for (arm, pattern) in (1..).zip(cx.attr::<&[Attribute]>("patterns")?) {
        let mut variables = Vec::new();
        let subject = cx.operand(0).clone();
        let matched = bind(cx, pattern, &subject, &mut variables).about(format!("pattern {arm}"))?;
        if has_holes(&subject) {
            refine_operand(cx, 0, &matched)?;
        }
        arms.push(variables);
    }
    branches(cx, &arms)
}

/// Adds the types of a pattern's variables to `variables`, and gives what the pattern says of its subject.
fn bind(
    cx: &mut NodeContext,
    pattern: &Attribute,
    subject: &Type,
    variables: &mut Vec<Fact>,
) -> Result<Type, ShapeError> {
    charge_for(cx, subject)?;
    let budget = Budget::new(cx);
    let mut unify = |unifier: &mut Unifier, expected: &Type| {
        let is_unified = budget.charge(expected) && unifier.unify(expected, subject, false);
        budget.commit(cx)?;
        if is_unified { Ok(()) } else { Err(mismatch(cx, &unifier.instance(expected), subject)) }
    };
    match Pattern::of(pattern) {
        Pattern::Wildcard => Ok(Type::Unknown),
        Pattern::Variable(declared) => {
            unify(&mut Unifier::new(&budget), declared)?;
            variables.push(viewed_as(declared, &of_one_value(subject)).into());
            Ok(declared.clone())
        }
        Pattern::Tuple(fields) => {
            unify(&mut Unifier::new(&budget), &Type::tuple(fields.iter().map(|_| Type::Unknown)))?;
            let types = subject.parts().chain(std::iter::repeat(&Type::Unknown));
            let fields = fields.iter().zip(types).map(|(field, ty)| bind(cx, field, ty, variables));
            fields.collect::<Result<_, _>>().map(Type::Tuple)
        }
        Pattern::Constructor { ty, fields, .. } => {
            let constructor = FunctionType::of(ty).ok_or(ShapeError::Reported)?;
            let mut unifier = Unifier::of_call(constructor, &budget);
            unify(&mut unifier, constructor.result)?;
            for (field, ty) in fields.iter().zip(constructor.parameters()) {
                bind(cx, field, &unifier.instance(ty), variables)?;
            }
            Ok(unifier.instance(constructor.result))
        }
    }
}

/// Checks one region for each list of parameters, and gives the node the join of their results.
fn branches(cx: &mut NodeContext, parameters: &[Vec<Fact>]) -> Result<(), ShapeError> {
    let mut results = Vec::new();
    for (region, parameters) in parameters.iter().enumerate() {
        let facts = cx.check_region(region, parameters, &[])?;
        let result = facts.results.into_iter().next().unwrap_or_default().ty;
        charge_for(cx, &result)?;
        results.push(result);
    }
    let mut common = results.first().cloned().unwrap_or_default();
    let budget = Budget::new(cx);
    for result in &results {
        let mut both = joined(&common, result, &budget);
        if both.is_none() && follows_dynamic_operator(cx)? {
            let agreed = |own: &Dim, other: &Dim, _| if own == other { own.clone() } else { Dim::unknown() };
            both = joined(&merged(&common, result, true, &agreed), result, &budget);
        }
        budget.commit(cx)?;
        let differ = || ShapeError::invalid(format!("the branches differ: {} and {}", shown(&common), shown(result)));
        common = both.ok_or_else(differ)?;
    }
    let demanded = constants_of(&refined(&common, &static_part(cx.result(0))));
    for (region, result) in results.iter().enumerate().filter(|(_, result)| has_holes(result)) {
        let sizeless = result.map_dims(|_| Dim::unknown());
        let demand = refined(&sizeless, &demanded);
        if demand != sizeless {
            charge_for(cx, &demand)?;
            cx.check_region(region, &parameters[region], &[demand])?;
        }
    }
    set_result(cx, common)
}

/// Whether a branch's result comes from a `dyn` operator. A size that is a constant here may then be a `?` to Relay.
fn follows_dynamic_operator(cx: &mut NodeContext) -> Result<bool, ShapeError> {
    let mut pending: Vec<Value> = cx.node().regions().flat_map(Region::results).collect();
    cx.spend(pending.len())?;
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        let Some(node) = value.producer().filter(|node| seen.insert(node.id())) else { continue };
        cx.spend(1 + node.operands().len() + node.regions().len())?;
        if node.op().name().starts_with("dyn.") {
            return Ok(true);
        }
        pending.extend(node.operands().flatten().chain(node.regions().flat_map(Region::results)));
    }
    Ok(false)
}
