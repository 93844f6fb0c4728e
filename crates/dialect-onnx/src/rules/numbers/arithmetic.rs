//! Binary operations on single elements, as ONNX defines them: Div truncates, and narrow integers wrap.
//!
//! A boolean is 0 or 1. One that sizes decide is an expression with those two values, so it stays exact.

use ir_core::{DType, Dim};
use shape_infer::{NodeContext, Real, ShapeError};

use super::precision::{assume_exact, assume_within};
use super::real;

/// An operation on two elements.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    /// The remainder with the sign of the divisor.
    Mod,
    /// The remainder with the sign of the dividend.
    FMod,
    Pow,
    Min,
    Max,
    Equal,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    And,
    Or,
    Xor,
    BitwiseAnd,
    BitwiseOr,
    BitwiseXor,
    ShiftLeft,
    ShiftRight,
}

impl Binary {
    pub(crate) fn is_comparison(self) -> bool {
        matches!(self, Self::Equal | Self::Less | Self::LessOrEqual | Self::Greater | Self::GreaterOrEqual)
    }

    /// The result for two integers or booleans, before it wraps.
    pub(crate) fn on_ints(self, cx: &mut NodeContext<'_>, a: &Dim, b: &Dim) -> Result<Dim, ShapeError> {
        let on_constants = |operation: fn(i64, i64) -> i64| {
            a.as_constant().zip(b.as_constant()).map_or(Dim::unknown(), |(a, b)| operation(a, b).into())
        };
        Ok(match self {
            Self::Add | Self::Sub | Self::Mul if is_extreme(a) || is_extreme(b) => {
                let result = match self {
                    Self::Add => a + b,
                    Self::Sub => a - b,
                    _ => a * b,
                };
                let bounds = cx.bounds(&result);
                bounds.min().and(bounds.max()).map_or(Dim::unknown(), |_| result)
            }
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => divide(cx, a, b)?,
            Self::Mod => modulo(cx, a, b)?,
            Self::FMod if cx.is_non_negative(a) && cx.is_non_negative(b) => modulo(cx, a, b)?,
            Self::FMod => a - divide(cx, a, b)? * b,
            Self::Pow => power(a, b),
            Self::And if *a == 0 || *b == 0 => Dim::ZERO,
            Self::Or if *a == 1 || *b == 1 => Dim::ONE,
            Self::Min | Self::And => a.min(b),
            Self::Max | Self::Or => a.max(b),
            Self::Xor => is_non_zero(cx, &(a - b)),
            Self::Equal => 1 - is_non_zero(cx, &(a - b)),
            Self::Less => is_positive(cx, &(b - a)),
            Self::LessOrEqual => 1 - is_positive(cx, &(a - b)),
            Self::Greater => is_positive(cx, &(a - b)),
            Self::GreaterOrEqual => 1 - is_positive(cx, &(b - a)),
            Self::BitwiseAnd => on_constants(|a, b| a & b),
            Self::BitwiseOr => on_constants(|a, b| a | b),
            Self::BitwiseXor => on_constants(|a, b| a ^ b),
            Self::ShiftLeft => a * power(&Dim::constant(2), b),
            Self::ShiftRight => a / power(&Dim::constant(2), b),
        })
    }

    /// The result for two floats of `dtype`, unless this is a comparison.
    pub(crate) fn on_reals(self, cx: &mut NodeContext<'_>, a: &Real, b: &Real, dtype: DType) -> Real {
        let result = match (self, a, b) {
            (Self::Add, ..) => real::add(a, b, dtype),
            (Self::Sub, ..) => real::add(a, &real::negate(b), dtype),
            (Self::Mul, ..) => real::multiply(a, b, dtype),
            (Self::Div, ..) => real::divide(a, b, dtype, |divisor| is_non_negative_unless_empty(cx, &(divisor - 1))),
            (Self::Min, ..) => real::extremum(a, b, dtype, Dim::min),
            (Self::Max, ..) => real::extremum(a, b, dtype, Dim::max),
            (Self::FMod, Real::Constant(a), Real::Constant(b)) => real::constant(a % b, dtype),
            (Self::Pow, Real::Constant(a), Real::Constant(b)) => real::constant(libm::pow(*a, *b), dtype),
            (Self::Pow, _, Real::Constant(2.0)) => real::multiply(a, a, dtype),
            (Self::Mod | Self::FMod, ..) => match (real::fraction(a), real::fraction(b)) {
                ([a, one], [b, also_one]) if one == 1 && also_one == 1 && b.as_constant() > Some(0) => {
                    real::from_int(&self.on_ints(cx, &a, &b).unwrap_or(Dim::unknown()), dtype)
                }
                _ => Real::unknown(),
            },
            _ => Real::unknown(),
        };
        let stands = !result.is_unknown() && assume_exact(cx, a, dtype) && assume_exact(cx, b, dtype);
        if stands { result } else { Real::unknown() }
    }

    /// The result of this comparison for two floats of `dtype`.
    pub(crate) fn compare_reals(
        self,
        cx: &mut NodeContext<'_>,
        [a, b]: [&Real; 2],
        dtype: DType,
    ) -> Result<Dim, ShapeError> {
        let order = real::compare(a, b);
        let stands = !order.is_unknown() && assume_exact(cx, a, dtype) && assume_exact(cx, b, dtype);
        if stands { self.on_ints(cx, &order, &Dim::ZERO) } else { Ok(Dim::unknown()) }
    }
}

/// Whether this is a constant such as `INT64_MAX`, which even a small size can push out of 64 bits.
#[inline]
fn is_extreme(value: &Dim) -> bool {
    value.as_constant().is_some_and(|value| value.unsigned_abs() >= 1 << 62)
}

/// The boolean `value > 0`.
pub(crate) fn is_positive(cx: &NodeContext<'_>, value: &Dim) -> Dim {
    cx.simplify(&value.max(0).min(1))
}

/// The boolean `value != 0`.
pub(crate) fn is_non_zero(cx: &NodeContext<'_>, value: &Dim) -> Dim {
    match cx.provably_equal(value, &Dim::ZERO) {
        Some(is_zero) => Dim::constant((!is_zero).into()),
        None => cx.simplify(&value.max(-value).min(1)),
    }
}

/// Whether `value >= 0`. If that fails only where one input size is 0, as for `n - 1`, that size is assumed not to be.
pub(crate) fn is_non_negative_unless_empty(cx: &mut NodeContext<'_>, value: &Dim) -> bool {
    if cx.is_non_negative(value) {
        return true;
    }
    let value = cx.simplify(value);
    let [symbol] = &value.symbols()[..] else { return false };
    let size = Dim::from(symbol.clone());
    !symbol.is_fresh()
        && value.evaluate(|_| Some(1)).is_none_or(|least| least >= 0)
        && value.substitute(|_| Some(&size + 1)).bounds().min() >= Some(0)
        && cx.assume_positive(&size).is_ok()
}

/// Division that rounds towards 0.
fn divide(cx: &mut NodeContext<'_>, dividend: &Dim, divisor: &Dim) -> Result<Dim, ShapeError> {
    if !cx.is_non_negative(divisor) {
        let is_negative = cx.is_non_negative(&-divisor);
        return if is_negative { divide(cx, &-dividend, &-divisor) } else { Ok(Dim::unknown()) };
    }
    if is_non_negative_unless_empty(cx, dividend) {
        return cx.div_floor(dividend, divisor);
    }
    if let Some(exact) = dividend.cancel(divisor) {
        return Ok(exact);
    }
    let above_zero = cx.div_floor(&dividend.max(0), divisor)?;
    // A dividend such as `n - 1` is never far enough below 0 to count.
    if divisor.as_constant().is_some_and(|by| (dividend + by).bounds().min() > Some(0)) {
        return Ok(above_zero);
    }
    Ok(above_zero - cx.div_floor(&(-dividend).max(0), divisor)?)
}

/// The remainder with the sign of the divisor, which must not be 0.
fn modulo(cx: &mut NodeContext<'_>, dividend: &Dim, divisor: &Dim) -> Result<Dim, ShapeError> {
    let is_exact = cx.div_floor(dividend, divisor)? * divisor == *dividend && !dividend.is_unknown();
    Ok(if is_exact { Dim::ZERO } else { dividend % divisor })
}

fn power(base: &Dim, exponent: &Dim) -> Dim {
    // A higher power of anything but 0 or 1 overflows.
    let exponent =
        exponent.as_constant().and_then(|exponent| usize::try_from(exponent).ok()).filter(|&times| times < 64);
    exponent.map_or(Dim::unknown(), |times| std::iter::repeat_n(base, times).product())
}

/// The value that an integer of `dtype` holds when it is given `value`.
#[inline]
pub(crate) fn wrap(cx: &mut NodeContext<'_>, value: Dim, dtype: DType) -> Dim {
    if fits(cx, &value, dtype) {
        return value;
    }
    match range_of(dtype) {
        Some([least, greatest]) if greatest < i64::MAX => (value - least) % (greatest - least + 1) + least,
        _ => Dim::unknown(),
    }
}

/// Whether an integer of `dtype` holds `value` as it is. Of a type of 32 bits, that may be an assumption.
pub(crate) fn fits(cx: &mut NodeContext<'_>, value: &Dim, dtype: DType) -> bool {
    match dtype {
        DType::I64 | DType::Bool => true,
        DType::U64 => cx.is_non_negative(value),
        DType::U32 => cx.is_non_negative(value) && assume_within(cx, value, u32::BITS),
        DType::I32 => assume_within(cx, value, i32::BITS - 1),
        _ => range_of(dtype).is_some_and(|[least, greatest]| {
            let bounds = cx.bounds(value);
            bounds.min() >= Some(least) && bounds.max().is_some_and(|most| most <= greatest)
        }),
    }
}

/// The least and the greatest value of an integer type, as far as an `i64` reaches.
fn range_of(dtype: DType) -> Option<[i64; 2]> {
    let unused = 64 - dtype.bits().filter(|_| dtype.is_integer())?;
    let signed = [i64::MIN >> unused, i64::MAX >> unused];
    Some(if dtype.is_unsigned() { [0, signed[1].saturating_sub(signed[0])] } else { signed })
}
