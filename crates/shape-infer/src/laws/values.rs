//! Makes up sizes, operands and attributes that are likely to fit one another.

use ir_core::{AttrKind, Attribute, DType, DialectType, Dim, Symbol, Tensor, Type};
use rustc_hash::FxHashMap;

use super::dice::Dice;
use crate::notation::Operand;

/// The tensor that a node is about. Operands tend to be like it, and attributes to fit its rank.
pub(super) struct Theme {
    dtype: DType,
    sizes: Vec<i64>,
}

/// Elements are made up for tensors of no more than this many.
const MOST_ELEMENTS: i64 = 12;

pub(super) fn size(dice: &mut Dice) -> i64 {
    dice.pick([0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 6, 6, 8, 9])
}

pub(super) fn integer(dice: &mut Dice) -> i64 {
    dice.pick([-3, -2, -1, -1, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 3, 4, 7])
}

fn real(dice: &mut Dice) -> f64 {
    dice.pick([0.0, 0.5, 1.0, 1.0, 1.5, 2.0, 3.0])
}

pub(super) fn dtype(dice: &mut Dice) -> DType {
    let common = [DType::F32, DType::F32, DType::F32, DType::F32, DType::I64, DType::I64, DType::I32];
    if dice.chance(80) { dice.pick(common) } else { dice.pick([DType::Bool, DType::U8, DType::I8, DType::String]) }
}

/// The number of elements of a tensor whose elements are worth making up.
pub(super) fn element_count(ty: &Type) -> Option<usize> {
    let count = ty.as_tensor()?.shape().element_count().as_constant().filter(|&count| count <= MOST_ELEMENTS)?;
    usize::try_from(count).ok().filter(|_| ty.dtype() != Some(DType::String))
}

impl Theme {
    pub(super) fn new(dice: &mut Dice) -> Self {
        let rank = dice.pick([0, 1, 1, 2, 2, 2, 3, 3, 4, 4, 4, 5]);
        Self { dtype: dtype(dice), sizes: (0..rank).map(|_| size(dice)).collect() }
    }

    /// The theme that a node already has, if its first operand is a tensor.
    pub(super) fn of(operands: &[Operand]) -> Option<Self> {
        let Operand::Given(ty, _) = operands.first()? else { return None };
        Some(Self { dtype: ty.dtype()?, sizes: ty.dims()?.iter().map(Dim::as_constant).collect::<Option<_>>()? })
    }

    fn own_size(&self, dice: &mut Dice) -> i64 {
        dice.pick_any(&self.sizes).copied().filter(|_| dice.chance(70)).unwrap_or_else(|| size(dice))
    }

    fn list_length(&self, dice: &mut Dice) -> usize {
        let (rank, spatial) = (self.sizes.len(), self.sizes.len().saturating_sub(2));
        dice.pick([rank, rank, rank, spatial, spatial, 2 * rank, 2 * spatial, 1, 1, 2, 3, 4, 0])
    }

    /// Axes, sizes, steps or amounts.
    fn integers(&self, dice: &mut Dice, length: usize) -> Vec<i64> {
        match dice.below(6) {
            0 | 1 => {
                let mut axes: Vec<i64> = (0..).take(length.max(self.sizes.len())).collect();
                (0..length).map(|_| axes.swap_remove(dice.below(axes.len()))).collect()
            }
            2 => (0..length).map(|_| self.own_size(dice)).collect(),
            3 => (0..length).map(|_| integer(dice)).collect(),
            _ => (0..length).map(|_| dice.pick([1, 1, 2, 2, 3])).collect(),
        }
    }

    fn shape(&self, dice: &mut Dice, holds_indices: bool) -> Vec<i64> {
        match dice.below(if holds_indices { 24 } else { 12 }) {
            0..=4 => self.sizes.clone(),
            5 => self.sizes.iter().map(|&own| if dice.chance(60) { own } else { 1 }).collect(),
            6 => self.sizes.iter().map(|_| self.own_size(dice)).collect(),
            7 => (0..dice.below(5)).map(|_| self.own_size(dice)).collect(),
            8 | 9 => vec![self.own_size(dice)],
            10..=13 => Vec::new(),
            _ => vec![self.list_length(dice) as i64],
        }
    }

    /// A type with constant sizes that says all that `partial` does.
    fn complete(&self, dice: &mut Dice, partial: &Type, sizes: &mut FxHashMap<Symbol, i64>) -> Type {
        let any_tensor = Type::tensor(None, ir_core::TensorShape::unknown());
        let ty = match partial {
            Type::Unknown => match dice.below(16) {
                0 => Type::sequence(any_tensor),
                1 => Type::optional(any_tensor),
                2 | 3 => Type::tuple(vec![any_tensor; 1 + dice.below(3)]),
                _ => any_tensor,
            },
            Type::Dialect(custom) => {
                let known = |param: &Attribute| param.get::<Option<&Attribute>>().flatten().cloned();
                let params = custom.parameters().iter().map(|param| known(param).unwrap_or(self.dtype.into()));
                DialectType::clone(custom).with_parameters(params).into()
            }
            other => other.clone(),
        };
        let ty = ty.map_parts(|part| self.complete(dice, part, sizes));
        let mut constant = |(axis, dim): (usize, &Dim)| {
            let mut choose = || self.sizes.get(axis).copied().filter(|_| dice.chance(50)).unwrap_or_else(|| size(dice));
            let value = dim.evaluate(|symbol| Some(*sizes.entry(symbol.clone()).or_insert_with(&mut choose)));
            Dim::constant(value.filter(|&value| value >= 0).unwrap_or_else(choose))
        };
        let dims: Option<Vec<Dim>> = ty.dims().map(|dims| dims.iter().enumerate().map(&mut constant).collect());
        let Type::Tensor(tensor) = &ty else { return ty.with_dims(dims.unwrap_or_default()) };
        let dtype = tensor.dtype().unwrap_or_else(|| if dice.chance(70) { self.dtype } else { dtype(dice) });
        let holds_indices = dtype.is_integer() && dtype != self.dtype;
        Type::tensor(
            dtype,
            dims.unwrap_or_else(|| self.shape(dice, holds_indices).into_iter().map(Dim::from).collect()),
        )
    }

    /// An operand that is fully known and has the type `partial`, often with elements.
    pub(super) fn operand(&self, dice: &mut Dice, partial: &Type) -> Operand {
        let ty = self.complete(dice, partial, &mut FxHashMap::default());
        let has_elements = dice.chance(if ty.dtype().is_some_and(DType::is_float) { 30 } else { 85 });
        let elements = self.elements(dice, &ty).filter(|_| has_elements);
        Operand::Given(ty, elements)
    }

    pub(super) fn elements(&self, dice: &mut Dice, ty: &Type) -> Option<Vec<Attribute>> {
        let (count, dtype) = (element_count(ty)?, ty.dtype()?);
        let integers = self.integers(dice, count).into_iter();
        Some(match dtype {
            DType::Bool => integers.map(|value| (value & 1).into()).collect(),
            _ if dtype.is_float() => integers.map(|_| real(dice).into()).collect(),
            _ if dtype.is_unsigned() => integers.map(|value| value.abs().into()).collect(),
            _ => integers.map(Attribute::from).collect(),
        })
    }

    pub(super) fn attribute(&self, dice: &mut Dice, kind: AttrKind) -> Attribute {
        match kind {
            AttrKind::Bool => dice.chance(50).into(),
            AttrKind::Int => integer(dice).into(),
            AttrKind::Dim => if dice.chance(50) { integer(dice) } else { self.own_size(dice) }.into(),
            AttrKind::Float => real(dice).into(),
            AttrKind::String => dice.pick(["", "x"]).into(),
            AttrKind::DType => dtype(dice).into(),
            AttrKind::Type => self.complete(dice, &Type::Unknown, &mut FxHashMap::default()).into(),
            AttrKind::Tensor => {
                let (dtype, sizes) = (dtype(dice), self.shape(dice, true));
                let elements = self.elements(dice, &Type::tensor(dtype, sizes.clone())).map(Attribute::from);
                let tensor = elements.and_then(|list| match list.get::<Vec<i64>>() {
                    Some(ints) if !dtype.is_float() => Tensor::from_ints(dtype, sizes.clone(), ints).ok(),
                    _ => Tensor::from_floats(dtype, sizes.clone(), list.get::<Vec<f64>>()?).ok(),
                });
                tensor.unwrap_or_else(|| Tensor::absent(dtype, sizes, "weights")).into()
            }
            AttrKind::List(&item) => {
                let length = self.list_length(dice);
                match item {
                    AttrKind::Int | AttrKind::Dim => self.integers(dice, length).into(),
                    AttrKind::List(_) if dice.chance(70) => (0..length).map(|_| self.integers(dice, 2)).collect(),
                    _ => (0..length).map(|_| self.attribute(dice, item)).collect(),
                }
            }
            AttrKind::Any => {
                let kind = dice.pick([AttrKind::Int, AttrKind::INTS, AttrKind::Float, AttrKind::Tensor]);
                self.attribute(dice, kind)
            }
            _ => Attribute::None,
        }
    }
}
