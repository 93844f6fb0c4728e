//! Changes a valid node a little: into another valid one, or into one that no sane model has.

use ir_core::{Attribute, DType, Dim, Type};

use super::dice::Dice;
use super::generate::{Generator, TO_BE_FILLED};
use super::judge::Judged;
use super::strategy;
use super::values::{self, Theme};
use crate::notation::{Call, Operand};

impl Call {
    /// This call with each operand that is an input replaced.
    pub(super) fn map_given(&self, mut map: impl FnMut(&Type, &Option<Vec<Attribute>>) -> Operand) -> Call {
        let operand = |operand: &Operand| match operand {
            Operand::Given(ty, elements) => map(ty, elements),
            other => other.clone(),
        };
        Call { operands: self.operands.iter().map(operand).collect(), ..self.clone() }
    }

    /// This call with the types of its inputs replaced. Known elements are cut or repeated to fit.
    pub(super) fn map_types(&self, mut map: impl FnMut(&Type) -> Type) -> Call {
        self.map_given(|old, elements| {
            let ty = map(old);
            let fitted = elements.as_ref().zip(values::element_count(&ty)).and_then(|(elements, count)| {
                Some(elements.iter().cycle().take(count).cloned().collect::<Vec<_>>()).filter(|all| all.len() == count)
            });
            Operand::Given(ty.clone(), if ty == *old { elements.clone() } else { fitted })
        })
    }

    /// This call with one size of its inputs replaced wherever it stands, so that equal sizes stay equal.
    pub(super) fn with_size(&self, old: i64, new: i64) -> Call {
        self.map_types(|ty| ty.map_dims(|size| if *size == old { new.into() } else { size.clone() }))
    }

    /// This call with all sizes of each input made 0 or 1, in each combination over the first three inputs.
    pub(super) fn corners(&self) -> impl Iterator<Item = Call> {
        (0..1 << self.operands.len().min(3)).map(|corner: i64| {
            let mut sizes = (0..3).cycle().map(|bit| Dim::from(corner >> bit & 1));
            self.map_given(|ty, elements| match (elements, sizes.next()) {
                (None, Some(size)) => Operand::Given(ty.map_dims(|_| size.clone()), None),
                _ => Operand::Given(ty.clone(), elements.clone()),
            })
        })
    }

    /// The constant sizes of the inputs.
    pub(super) fn sizes(&self) -> Vec<i64> {
        let mut sizes = Vec::new();
        for operand in &self.operands {
            let Operand::Given(ty, _) = operand else { continue };
            ty.any_dim(|size| {
                sizes.extend(size.as_constant());
                false
            });
        }
        sizes
    }
}

/// `value` with one of its numbers replaced.
fn with_number(value: &Attribute, dice: &mut Dice, integer: i64, real: f64) -> Attribute {
    match value {
        Attribute::Int(_) => integer.into(),
        Attribute::Float(_) => real.into(),
        Attribute::List(items) => {
            let mut items = items.to_vec();
            if let Some(item) = dice.pick_mut(&mut items) {
                *item = with_number(item, dice, integer, real);
            }
            items.into()
        }
        other => other.clone(),
    }
}

impl Generator<'_> {
    /// One attempt at a valid node that is like this one.
    pub(super) fn vary(&mut self, call: &Call) -> Judged<Option<Call>> {
        self.theme = Theme::of(&call.operands).unwrap_or_else(|| Theme::new(&mut self.dice));
        let mut call = call.clone();
        for _ in 0..=self.dice.below(2) {
            call = self.changed(call);
        }
        self.fill(call)
    }

    fn changed(&mut self, mut call: Call) -> Call {
        let Some(decl) = self.laws.operations.find(&call.op, call.version) else { return call };
        let dice = &mut self.dice;
        let (size, integer) = (values::size(dice), values::integer(dice));
        match dice.below(10) {
            0 | 1 => return dice.pick_any(&call.sizes()).map_or(call.clone(), |&old| call.with_size(old, size)),
            2 => {
                return call.map_types(|ty| ty.map_dims(|old| if dice.chance(20) { size.into() } else { old.clone() }));
            }
            3 | 4 => self.reset_attribute(&mut call, |_, value| value),
            5 => self.change_number(&mut call, integer, 1.5),
            6 => {
                call.operands.iter_mut().skip(1).filter(|_| dice.chance(50)).for_each(|operand| *operand = TO_BE_FILLED)
            }
            7 => call.operands.resize(self.count(decl.operand_count()), TO_BE_FILLED),
            8 => call.results = Some(self.count(decl.result_count())),
            _ => call.version = self.version_of(&call.op),
        }
        call
    }

    /// Sets one of the declared attributes to what `adjust` makes of a plausible value.
    fn reset_attribute(&mut self, call: &mut Call, adjust: impl FnOnce(&mut Dice, Attribute) -> Attribute) {
        let decl = self.laws.operations.find(&call.op, call.version);
        if let Some(attr) = decl.and_then(|decl| self.dice.pick_any(decl.attrs())) {
            let (name, value) = self.attribute(attr);
            call.attributes.retain(|(other, _)| *other != name);
            call.attributes.push((name, adjust(&mut self.dice, value)));
        }
    }

    /// Replaces one number in the attributes or in the elements of the operands.
    fn change_number(&mut self, call: &mut Call, integer: i64, real: f64) {
        let holds = |ty: &Type| match ty.dtype() {
            Some(DType::Bool) => matches!(integer, 0 | 1),
            dtype => integer >= 0 || !dtype.is_some_and(DType::is_unsigned),
        };
        let elements = call.operands.iter_mut().flat_map(|operand| match operand {
            Operand::Given(ty, Some(elements)) if holds(ty) => elements.as_mut_slice(),
            _ => &mut [],
        });
        let mut places: Vec<&mut Attribute> =
            elements.chain(call.attributes.iter_mut().map(|(_, value)| value)).collect();
        if let Some(place) = self.dice.pick_mut(&mut places) {
            **place = with_number(place, &mut self.dice, integer, real);
        }
    }

    /// This node with extreme numbers, lists of the wrong length or operands of any type.
    pub(super) fn spoil(&mut self, call: &Call) -> Call {
        let mut call = call.clone();
        for _ in 0..=self.dice.below(2) {
            let dice = &mut self.dice;
            let integer = dice.pick([0, -1, -9, i64::MAX, i64::MAX - 1, i64::MIN, 1 << 62]);
            let real = dice.pick([0.0, -1.0, 1e300, f64::INFINITY, f64::NAN]);
            match dice.below(8) {
                0..=2 => self.change_number(&mut call, integer, real),
                3 => self.reset_attribute(&mut call, |dice, value| with_number(&value, dice, integer, real)),
                4 => {
                    self.reset_attribute(&mut call, |dice, value| if dice.chance(70) { value } else { Attribute::None })
                }
                5 => {
                    let extreme = Dim::constant(integer.max(0));
                    call = call.map_types(|ty| ty.map_dims(|old| if dice.chance(30) { &extreme } else { old }.clone()));
                }
                choice => {
                    let partial = if choice == 6 { dice.draw(strategy::types()) } else { Type::Unknown };
                    let other =
                        if choice == 6 { Operand::Given(partial, None) } else { self.theme.operand(dice, &partial) };
                    if let Some(operand) = dice.pick_mut(&mut call.operands) {
                        *operand = other;
                    }
                }
            }
        }
        call
    }
}
