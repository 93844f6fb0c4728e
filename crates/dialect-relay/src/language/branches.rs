//! The rules of `if` and `match`.

use ir_core::{Attribute, DType, Dim, TensorShape, Type};
use shape_infer::{About, Fact, NodeContext, ShapeError};

use super::Pattern;
use super::fitting::{Fitting, joined, mismatch, require, state, static_part, taught, teach, viewed_as};
use super::functions::constants_of;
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
        let matched = bind(cx, pattern, cx.operand(0), &mut variables).about(format!("pattern {arm}"))?;
        if has_holes(cx.operand(0)) {
            teach(cx, 0, &matched)?;
        }
        arms.push(variables);
    }
    branches(cx, &arms)
}

/// Adds the types of a pattern's variables to `variables`, and gives what the pattern says of its subject.
fn bind(cx: &NodeContext, pattern: &Attribute, subject: &Type, variables: &mut Vec<Fact>) -> Result<Type, ShapeError> {
    let fit = |fitting: &mut Fitting, expected: &Type| match fitting.fit(expected, subject, false) {
        true => Ok(()),
        false => Err(mismatch(cx, &fitting.instance(expected), subject)),
    };
    match Pattern::of(pattern) {
        Pattern::Wildcard => Ok(Type::Unknown),
        Pattern::Variable(declared) => {
            fit(&mut Fitting::default(), declared)?;
            variables.push(viewed_as(declared, &of_one_value(subject)).into());
            Ok(declared.clone())
        }
        Pattern::Tuple(fields) => {
            fit(&mut Fitting::default(), &Type::tuple(fields.iter().map(|_| Type::Unknown)))?;
            let types = subject.parts().chain(std::iter::repeat(&Type::Unknown));
            let fields = fields.iter().zip(types).map(|(field, ty)| bind(cx, field, ty, variables));
            fields.collect::<Result<_, _>>().map(Type::Tuple)
        }
        Pattern::Constructor { ty, fields, .. } => {
            let constructor = FunctionType::of(ty).ok_or(ShapeError::Reported)?;
            let mut fitting = Fitting::new(constructor);
            fit(&mut fitting, constructor.result)?;
            for (field, ty) in fields.iter().zip(constructor.parameters()) {
                let ty = fitting.instance(ty);
                ty.check_limits(cx.limits())?;
                bind(cx, field, &ty, variables)?;
            }
            Ok(fitting.instance(constructor.result))
        }
    }
}

/// Checks one region for each list of parameters, and states what holds of the result of any.
fn branches(cx: &mut NodeContext, parameters: &[Vec<Fact>]) -> Result<(), ShapeError> {
    let mut results = Vec::new();
    for (region, parameters) in parameters.iter().enumerate() {
        let facts = cx.check_region(region, parameters, &[])?;
        results.push(facts.results.into_iter().next().unwrap_or_default().ty);
    }
    let mut common = results.first().cloned().unwrap_or_default();
    for result in &results {
        let differ = || ShapeError::invalid(format!("the branches differ: {} and {}", shown(&common), shown(result)));
        common = joined(&common, result).ok_or_else(differ)?;
    }
    let lesson = constants_of(&taught(&common, &static_part(cx.result(0))));
    for (region, result) in results.iter().enumerate().filter(|(_, result)| has_holes(result)) {
        let sizeless = result.map_dims(&mut |_| Dim::unknown());
        let demand = taught(&sizeless, &lesson);
        if demand != sizeless {
            cx.check_region(region, &parameters[region], &[demand])?;
        }
    }
    state(cx, common)
}
