//! Hides some of what is known about a graph's inputs.
//!
//! A symbol's name ends in the size that it stands for, so a blurred graph carries its own substitution.

use ir_core::{AttrKind, Attribute, Dim, OpTable, Symbol, TensorShape, Type};

use super::dice::Dice;
use crate::notation::{Call, Operand};

/// The size that a symbol made here stands for.
pub(super) fn size_of(symbol: &Symbol) -> Option<i64> {
    symbol.name()?.strip_prefix(['m', 'n'])?.parse().ok()
}

/// `size`, or an expression that has its value. Equal sizes often get the same symbol, and often do not.
fn symbolic(size: &Dim, dice: &mut Dice, share: usize) -> Dim {
    let Some(value) = size.as_constant().filter(|&value| value != i64::MIN && dice.chance(share)) else {
        return size.clone();
    };
    let letter = dice.pick(['n', 'n', 'm']);
    let symbol = |value: i64| Dim::named(&format!("{letter}{}", value.abs())) * if value < 0 { -1 } else { 1 };
    match dice.below(10) {
        0 if value > 0 => symbol(value - 1) + 1,
        1 if value % 2 == 0 => symbol(value / 2) * 2,
        2 if (-2..100).contains(&value) => symbol(value + 2) - 2,
        _ => symbol(value),
    }
}

fn map_sizes(value: &Attribute, map: &mut impl FnMut(&Dim) -> Dim) -> Attribute {
    match value {
        Attribute::List(items) => items.iter().map(|item| map_sizes(item, map)).collect(),
        _ => value.get().map_or(value.clone(), |size| map(&size).into()),
    }
}

fn holds_sizes(kind: AttrKind) -> bool {
    if let AttrKind::List(&item) = kind { holds_sizes(item) } else { kind == AttrKind::Dim }
}

/// The graph with symbols for some sizes, in types, elements and the attributes that may hold them.
pub(super) fn symbolize(calls: &[Call], operations: &OpTable, dice: &mut Dice) -> Vec<Call> {
    let share = dice.pick([25, 60, 100]);
    let mut size = |size: &Dim| symbolic(size, dice, share);
    let blur = |call: &Call| {
        let mut call = call.map_given(|ty, elements| match elements {
            Some(elements) if ty.dtype().is_some_and(|dtype| dtype.is_integer()) => {
                Operand::Given(ty.clone(), Some(elements.iter().map(|item| map_sizes(item, &mut size)).collect()))
            }
            Some(_) => Operand::Given(ty.clone(), elements.clone()),
            None => Operand::Given(ty.map_dims(&mut size), None),
        });
        let decl = operations.find(&call.op, call.version);
        for (name, value) in &mut call.attributes {
            if decl.and_then(|decl| decl.find_attr(name)).is_some_and(|attr| holds_sizes(attr.kind())) {
                *value = map_sizes(value, &mut size);
            }
        }
        call
    };
    calls.iter().map(blur).collect()
}

/// The call with a symbol for every size of the inputs whose elements are unknown.
pub(super) fn symbolize_types(call: &Call) -> Call {
    let symbol = |size: &Dim| size.as_constant().map_or(size.clone(), |value| Dim::named(&format!("n{value}")));
    call.map_given(|ty, elements| {
        Operand::Given(if elements.is_some() { ty.clone() } else { ty.map_dims(symbol) }, elements.clone())
    })
}

fn vaguer(ty: &Type, hides_dtypes: bool, dice: &mut Dice, share: usize) -> Type {
    let ty = ty.map_parts(|part| vaguer(part, hides_dtypes, dice, share));
    let sizes = ty.dims().unwrap_or_default().iter();
    let sizes: Vec<Dim> = sizes.map(|size| if dice.chance(share) { Dim::unknown() } else { size.clone() }).collect();
    match ty {
        _ if hides_dtypes && dice.chance(share / 3) => Type::Unknown,
        Type::Tensor(tensor) => {
            let has_rank = tensor.shape().rank().is_some() && !dice.chance(share / 2);
            let dtype = tensor.dtype().filter(|_| !(hides_dtypes && dice.chance(share / 2)));
            Type::tensor(dtype, if has_rank { sizes.into() } else { TensorShape::unknown() })
        }
        other => other.with_dims(sizes),
    }
}

/// The graph with some sizes, ranks and elements unknown, and if it `hides_dtypes` element types and whole types too.
pub(super) fn forget(calls: &[Call], hides_dtypes: bool, dice: &mut Dice) -> Vec<Call> {
    let share = dice.pick([20, 45, 75]);
    let mut blur = |ty: &Type, elements: &Option<Vec<Attribute>>| match elements {
        Some(elements) if !dice.chance(share) => {
            let mut size = |size: &Dim| if dice.chance(share / 2) { Dim::unknown() } else { size.clone() };
            let is_float = ty.dtype().is_some_and(|dtype| dtype.is_float());
            let element = |item: &Attribute| if is_float { item.clone() } else { map_sizes(item, &mut size) };
            Operand::Given(ty.clone(), Some(elements.iter().map(element).collect()))
        }
        _ => Operand::Given(vaguer(ty, hides_dtypes, dice, share), None),
    };
    calls.iter().map(|call| call.map_given(&mut blur)).collect()
}

/// Whether a symbol that stands for 0 is anywhere in the call.
pub(super) fn has_symbol_for_zero(call: &Call) -> bool {
    let mut is_found = false;
    let mut look = |size: &Dim| {
        is_found |= size.mentions(|symbol| size_of(symbol) == Some(0));
        size.clone()
    };
    for operand in &call.operands {
        let Operand::Given(ty, elements) = operand else { continue };
        _ = (ty.map_dims(&mut look), map_sizes(&elements.clone().into(), &mut look));
    }
    call.attributes.iter().for_each(|(_, value)| _ = map_sizes(value, &mut look));
    is_found
}
