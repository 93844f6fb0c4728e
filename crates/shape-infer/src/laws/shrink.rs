//! Makes a failing graph small: first the graph itself, then how much of it is hidden from the rule.

use ir_core::{Attribute, Type};

use super::dice::Dice;
use super::{Law, Laws, Violation};
use crate::notation::{Call, Operand};
use crate::{Contents, Fact};

/// A smaller graph may only fail when it is blurred in just the right way.
const BLURS_TRIED: usize = 32;

impl Laws<'_> {
    /// Each step is taken to a strictly simpler graph, so this ends.
    pub(super) fn shrink(&self, mut violation: Violation) -> Violation {
        let law = violation.law;
        let mut dice = Dice::new(self.seed);
        let mut breaks = |calls: Vec<Call>| {
            let mut found = (0..BLURS_TRIED).filter_map(|_| self.try_calls(&calls, &mut dice).err());
            found.find(|violation| violation.law == law)
        };
        while let Some(smaller) = self.simpler(&violation.sharp).into_iter().find_map(&mut breaks) {
            violation = *smaller;
        }
        if matches!(law, Law::NoPanic | Law::Folding | Law::Broadcasting) {
            return violation;
        }
        let sharp = violation.sharp.clone();
        let Ok(Ok(known)) = self.infer(&sharp) else { return violation };
        let breaks = |blurred: Vec<Call>| self.try_blurred(law, &sharp, &known, &blurred).err();
        while let Some(clearer) = sharper(&violation.blurred, &sharp).into_iter().find_map(breaks) {
            violation = *clearer;
        }
        violation
    }

    fn simpler(&self, calls: &[Call]) -> Vec<Vec<Call>> {
        let mut simpler: Vec<_> = (0..calls.len()).rev().map(|at| self.without(calls, at)).collect();
        for (at, call) in calls.iter().enumerate() {
            simpler.extend(simpler_calls(call).into_iter().map(|call| replaced(calls, at, call)));
        }
        simpler.retain(|other| other != calls && !other.is_empty());
        simpler
    }

    /// The graph without one call, whose results become inputs.
    fn without(&self, calls: &[Call], dropped: usize) -> Vec<Call> {
        let found = self.infer(&calls[..=dropped]).ok().and_then(Result::ok);
        let results = found.and_then(|mut found| found.nodes.pop()).map(|node| node.results).unwrap_or_default();
        let mut rest = calls.to_vec();
        rest.remove(dropped);
        for operand in rest.iter_mut().flat_map(|call| &mut call.operands) {
            match operand {
                Operand::Result { call, index } if *call == dropped => {
                    *operand = as_input(results.get(*index).cloned().unwrap_or_default());
                }
                Operand::Result { call, .. } if *call > dropped => *call -= 1,
                _ => {}
            }
        }
        rest
    }
}

fn as_input(Fact { ty, contents }: Fact) -> Operand {
    let constant = |size: &ir_core::Dim| size.as_constant().map_or(ir_core::Dim::unknown(), Into::into);
    let elements = match contents {
        Some(Contents::Ints(elements)) => Some(elements.iter().map(|size| constant(size).into()).collect()),
        _ => None,
    };
    Operand::Given(ty.map_dims(|size| constant(size)), elements)
}

fn replaced<T: Clone>(items: &[T], at: usize, item: T) -> Vec<T> {
    let mut items = items.to_vec();
    items[at] = item;
    items
}

fn simpler_calls(call: &Call) -> Vec<Call> {
    let mut simpler = vec![Call { results: None, ..call.clone() }];
    simpler.extend(call.operands.split_last().map(|(_, rest)| Call { operands: rest.to_vec(), ..call.clone() }));
    for (at, (name, value)) in call.attributes.iter().enumerate() {
        let others = [&call.attributes[..at], &call.attributes[at + 1..]].concat();
        let smaller =
            simpler_values(value).into_iter().map(|value| replaced(&call.attributes, at, (name.clone(), value)));
        simpler.extend([others].into_iter().chain(smaller).map(|attributes| Call { attributes, ..call.clone() }));
    }
    const AXES_TRIED: usize = 6;
    let without_axis = |ty: &Type, axis: usize| match ty.as_tensor().and(ty.dims()).filter(|dims| axis < dims.len()) {
        Some(dims) => ty.with_dims([&dims[..axis], &dims[axis + 1..]].concat()),
        None => ty.clone(),
    };
    simpler.extend((0..AXES_TRIED).map(|axis| call.map_types(|ty| without_axis(ty, axis))));
    for size in call.sizes() {
        simpler.extend([1, 2, 3].into_iter().filter(|&less| less < size).map(|less| call.with_size(size, less)));
    }
    for (at, operand) in call.operands.iter().enumerate() {
        if let Operand::Given(ty, Some(_)) = operand {
            simpler.push(Call {
                operands: replaced(&call.operands, at, Operand::Given(ty.clone(), None)),
                ..call.clone()
            });
        }
    }
    simpler
}

fn simpler_values(value: &Attribute) -> Vec<Attribute> {
    match value {
        Attribute::Int(value) => (0..=2).filter(|&less| less < value.saturating_abs()).map(Attribute::Int).collect(),
        Attribute::List(items) => {
            let shorter = items.split_last().map(|(_, rest)| rest.into());
            let with_simpler =
                |(at, item)| simpler_values(item).into_iter().map(move |item| replaced(items, at, item).into());
            shorter.into_iter().chain(items.iter().enumerate().flat_map(with_simpler)).collect()
        }
        _ => Vec::new(),
    }
}

/// The blurred graph with one operand, or one call's attributes, as they are in the sharp one.
fn sharper(blurred: &[Call], sharp: &[Call]) -> Vec<Vec<Call>> {
    let mut sharper = Vec::new();
    for (at, (call, known)) in blurred.iter().zip(sharp).enumerate() {
        let operands = known.operands.iter().enumerate();
        let calls = operands
            .map(|(at, operand)| Call { operands: replaced(&call.operands, at, operand.clone()), ..call.clone() })
            .chain([Call { attributes: known.attributes.clone(), ..call.clone() }]);
        sharper.extend(calls.filter(|other| other != call).map(|call| replaced(blurred, at, call)));
    }
    sharper
}
