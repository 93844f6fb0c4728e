//! Operators whose result has the shape of their one operand.

use ir_core::{DType, Dim, TensorShape, Type};
use shape_infer::common::{self, elements};
use shape_infer::{Contents, Fact, NodeContext, Real, ShapeError};

use super::elementwise;
use crate::rules::numbers::arithmetic::{Binary, fits, is_non_negative_unless_empty, is_positive, wrap};
use crate::rules::numbers::precision::exact;
use crate::rules::numbers::real;
use crate::rules::operands::scalar;

/// An operation on one element that takes part in shape computations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unary {
    Abs,
    Ceil,
    Floor,
    Neg,
    Not,
    Reciprocal,
    Relu,
    Round,
    Sign,
    Sqrt,
}

impl Unary {
    fn on_int(self, cx: &mut NodeContext<'_>, value: &Dim) -> Dim {
        match self {
            Self::Abs => value.max(-value),
            Self::Neg => -value,
            Self::Not => 1 - value,
            Self::Relu => value.max(0),
            // Exporters spell floor division with the signs of its operands.
            Self::Sign if is_non_negative_unless_empty(cx, &(value - 1)) => Dim::ONE,
            Self::Sign => is_positive(cx, value) - is_positive(cx, &-value),
            Self::Ceil | Self::Floor | Self::Round | Self::Reciprocal | Self::Sqrt => Dim::unknown(),
        }
    }

    fn on_real(self, cx: &mut NodeContext<'_>, value: &Real, dtype: DType) -> Real {
        match (self, value) {
            (Self::Abs, _) => Binary::Max.on_reals(cx, value, &real::negate(value), dtype),
            (Self::Ceil, _) => real::from_int(&real::ceil(&exact(cx, value, dtype)), dtype),
            (Self::Floor, _) => real::from_int(&real::floor(&exact(cx, value, dtype)), dtype),
            (Self::Neg, _) => real::negate(value),
            (Self::Reciprocal, _) => Binary::Div.on_reals(cx, &Real::Constant(1.0), value, dtype),
            (Self::Relu, _) => Binary::Max.on_reals(cx, value, &Real::Constant(0.0), dtype),
            (Self::Round, _) => real::from_int(&real::round(&exact(cx, value, dtype)), dtype),
            (Self::Sign, _) => real::from_int(&self.on_int(cx, &real::compare(value, &Real::Constant(0.0))), dtype),
            (Self::Sqrt, Real::Constant(value)) => real::constant(value.sqrt(), dtype),
            (Self::Sqrt | Self::Not, _) => Real::unknown(),
        }
    }
}

pub(super) fn identity(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_type(0, 0)?;
    cx.set_contents(0, cx.contents(0).cloned());
    Ok(())
}

#[inline]
pub(super) fn unary(cx: &mut NodeContext<'_>, op: Unary) -> Result<(), ShapeError> {
    cx.same_shape(0, 0)?;
    let Some((contents, dtype)) = cx.contents(0).cloned().zip(cx.dtype(0)) else { return Ok(()) };
    let contents = match contents {
        Contents::Ints(values) => {
            let element = |value| {
                let value = op.on_int(cx, value);
                wrap(cx, value, dtype)
            };
            Some(Contents::Ints(values.iter().map(element).collect()))
        }
        Contents::Reals(values) => {
            Some(Contents::Reals(values.iter().map(|value| op.on_real(cx, value, dtype)).collect()))
        }
        _ if matches!(op, Unary::Neg | Unary::Not) => {
            let from =
                Fact::new(Type::tensor(dtype, TensorShape::scalar()), Contents::ints([i64::from(op == Unary::Not)]));
            elementwise::combine(cx, Binary::Sub, &from, &cx.fact(0).clone())?.contents
        }
        _ => None,
    };
    cx.set_contents(0, contents);
    Ok(())
}

/// CumSum, for which `op` is `Add`, and CumProd.
pub(super) fn cumulative(cx: &mut NodeContext<'_>, op: Binary) -> Result<(), ShapeError> {
    let axis = scalar(cx, 1)?;
    cx.same_shape(0, 0)?;
    let dims = cx.dims(0)?;
    let axis = common::axis(axis.as_constant().ok_or(ShapeError::NotYetKnown)?, dims.len())?;
    let (is_exclusive, is_reversed) = (cx.attr::<i64>("exclusive")? != 0, cx.attr::<i64>("reverse")? != 0);
    let is_line = dims.iter().enumerate().all(|(at, size)| at == axis || *size == 1);
    let Some(dtype) = cx.dtype(0).filter(|_| !is_reversed) else { return Ok(()) };

    if let Some(values) = cx.ints(0).filter(|_| is_line) {
        let mut total = Dim::constant((op == Binary::Mul).into());
        let mut totals = Vec::with_capacity(values.len());
        for value in &*values {
            let next = op.on_ints(cx, &total, value)?;
            totals.push(wrap(cx, if is_exclusive { total } else { next.clone() }, dtype));
            total = next;
        }
        cx.set_contents(0, Contents::ints(totals));
    } else if op == Binary::Add && elements::uniform(cx.fact(0)) == Some(Dim::ONE) {
        // Counting ones is one way to make positions.
        let first = Dim::constant((!is_exclusive).into());
        let last = &dims[axis] + &first - 1;
        if !fits(cx, &last, dtype) {
            return Ok(());
        }
        let counts = if is_line {
            elements::progression(&first, &Dim::ONE, &dims)
        } else {
            Contents::Extremes([first, last].into())
        };
        cx.set_contents(0, counts);
    }
    Ok(())
}
