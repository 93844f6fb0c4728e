//! Floating-point elements of shape computations, with the rounding that execution applies.
//!
//! A constant is computed as it would be at run time. A size becomes a [`Real::Ratio`], of which this always holds:
//! the float at run time equals the ratio whenever that is a binary fraction, and is otherwise too close to it for
//! floor, ceiling or a comparison to tell them apart. An operation that could break this gives an unknown. It
//! holds only while the ratio's parts fit the significand, which whoever reads one asks of [`super::precision`].

use ir_core::{DType, Dim};
use shape_infer::Real;

/// The largest denominator that a constant is recognised to have.
const MOST_DENOMINATOR: i64 = 1 << 10;

/// The constant that `dtype` holds when it is given `value`.
pub(crate) fn constant(value: f64, dtype: DType) -> Real {
    // A few bits of a moderate number survive in both 16-bit types.
    let is_short = || value == 0.0 || (value.to_bits().trailing_zeros() >= 45 && (1e-4..6e4).contains(&value.abs()));
    match dtype {
        DType::F64 => Real::Constant(value),
        DType::F32 => Real::Constant((value as f32).into()),
        DType::F16 | DType::BF16 if is_short() => Real::Constant(value),
        _ => Real::unknown(),
    }
}

/// The bits in the significand of a type that sizes are followed through, and 0 for any other.
pub(super) fn digits(dtype: DType) -> u32 {
    match dtype {
        DType::F32 => f32::MANTISSA_DIGITS,
        DType::F64 => f64::MANTISSA_DIGITS,
        _ => 0,
    }
}

/// A ratio of sizes as an element of `dtype`.
fn ratio(numerator: Dim, denominator: Dim, dtype: DType) -> Real {
    // A large constant would push even small sizes out of the significand.
    let fits = |part: &Dim| part.evaluate(|_| Some(1)).is_none_or(|small| small.unsigned_abs() >> digits(dtype) == 0);
    match numerator.as_constant().zip(denominator.as_constant()) {
        Some((numerator, denominator)) => constant(numerator as f64 / denominator as f64, dtype),
        None if fits(&numerator) && fits(&denominator) => Real::Ratio(numerator, denominator),
        None => Real::unknown(),
    }
}

/// An integer converted to `dtype`.
pub(crate) fn from_int(value: &Dim, dtype: DType) -> Real {
    ratio(value.clone(), Dim::ONE, dtype)
}

/// An element converted to another floating-point type.
pub(crate) fn convert(value: &Real, dtype: DType) -> Real {
    match value {
        Real::Constant(value) => constant(*value, dtype),
        Real::Ratio(numerator, denominator) => ratio(numerator.clone(), denominator.clone(), dtype),
        _ => Real::unknown(),
    }
}

/// An element as a numerator and a positive denominator, which are unknown for a constant that is no short fraction.
pub(crate) fn fraction(value: &Real) -> [Dim; 2] {
    match value {
        Real::Ratio(numerator, denominator) => [numerator.clone(), denominator.clone()],
        Real::Constant(value) => {
            let scaled = |denominator: i64| value * denominator as f64;
            let exact = (0..=MOST_DENOMINATOR.ilog2()).map(|bits| 1 << bits).find(|&by| scaled(by).fract() == 0.0);
            exact.map_or([Dim::unknown(), Dim::ONE], |by| [whole(scaled(by)), by.into()])
        }
        _ => [Dim::unknown(), Dim::ONE],
    }
}

/// The fraction that a factor such as 0.7 stands for, if it is so near that no product is rounded away from it.
fn factor(value: &Real, dtype: DType) -> Option<[Dim; 2]> {
    let Real::Constant(value) = *value else { return None };
    let tolerance = if dtype == DType::F32 { f64::from(f32::EPSILON) } else { f64::EPSILON } / 4.0;
    (1..=MOST_DENOMINATOR).find_map(|denominator| {
        let numerator = (value * denominator as f64).round();
        let error = value.mul_add(denominator as f64, -numerator);
        (error.abs() <= tolerance * numerator.abs()).then(|| [whole(numerator), denominator.into()])
    })
}

/// A float without a fraction as an integer, if it fits.
fn whole(value: f64) -> Dim {
    if value.abs() < i64::MAX as f64 { Dim::constant(value as i64) } else { Dim::unknown() }
}

/// Whether a fraction with this denominator is held without rounding.
pub(super) fn is_binary(denominator: &Dim) -> bool {
    denominator.as_constant().is_some_and(|value| value.unsigned_abs().is_power_of_two())
}

pub(crate) fn negate(value: &Real) -> Real {
    match value {
        Real::Constant(value) => Real::Constant(-value),
        Real::Ratio(numerator, denominator) => Real::Ratio(-numerator, denominator.clone()),
        _ => Real::unknown(),
    }
}

pub(super) fn add(left: &Real, right: &Real, dtype: DType) -> Real {
    if let (Real::Constant(left), Real::Constant(right)) = (left, right) {
        return constant(left + right, dtype);
    }
    let ([a, b], [c, d]) = (fraction(left), fraction(right));
    if is_binary(&b) || is_binary(&d) { ratio(a * &d + c * &b, b * d, dtype) } else { Real::unknown() }
}

pub(super) fn multiply(left: &Real, right: &Real, dtype: DType) -> Real {
    match (left, right) {
        (Real::Constant(left), Real::Constant(right)) => return constant(left * right, dtype),
        (Real::Constant(_), _) => return multiply(right, left, dtype),
        _ => {}
    }
    let ([a, b], [c, d]) = (fraction(left), fraction(right));
    let is_exact = is_binary(&d) && (is_binary(&b) || is_binary(&c));
    match c.is_unknown() {
        false if is_exact => ratio(a * c, b * d, dtype),
        true if is_binary(&b) => factor(right, dtype).map_or(Real::unknown(), |[c, d]| ratio(a * c, b * d, dtype)),
        _ => Real::unknown(),
    }
}

/// `is_positive` is asked about a divisor that is a size.
pub(super) fn divide(left: &Real, right: &Real, dtype: DType, is_positive: impl FnOnce(&Dim) -> bool) -> Real {
    if let (Real::Constant(left), Real::Constant(right)) = (left, right) {
        return constant(left / right, dtype);
    }
    let ([a, b], [c, d]) = (fraction(left), fraction(right));
    match c.as_constant() {
        _ if a.is_unknown() || c.is_unknown() || !is_binary(&d) => Real::unknown(),
        Some(0) => Real::unknown(),
        Some(by) => ratio(a * d * by.signum(), b * c * by.signum(), dtype),
        None if is_positive(&c) => ratio(a * d, b * c, dtype),
        None => Real::unknown(),
    }
}

/// An integer with the sign of `left - right`.
pub(crate) fn compare(left: &Real, right: &Real) -> Dim {
    let is_past_sizes = |value: f64| value.abs() >= i64::MAX as f64;
    match (left, right) {
        (Real::Constant(left), Real::Constant(right)) => {
            return left.partial_cmp(right).map_or(Dim::unknown(), |order| Dim::constant(order as i64));
        }
        (Real::Constant(_), _) => return -compare(right, left),
        (_, &Real::Constant(right)) if is_past_sizes(right) && !left.is_unknown() => return whole(-right.signum()),
        _ => {}
    }
    let ([a, b], [c, d]) = (fraction(left), fraction(right));
    if is_binary(&b) || is_binary(&d) { a * d - c * b } else { Dim::unknown() }
}

/// The lesser of the two if `pick` is [`Dim::min`], and the greater if it is [`Dim::max`].
pub(super) fn extremum(left: &Real, right: &Real, dtype: DType, pick: fn(&Dim, Dim) -> Dim) -> Real {
    if let Some(order) = compare(left, right).as_constant() {
        return if pick(&Dim::ZERO, order.into()) == 0 { right.clone() } else { left.clone() };
    }
    let ([a, b], [c, d]) = (fraction(left), fraction(right));
    ratio(pick(&(a * &d), c * &b), b * d, dtype)
}

pub(crate) fn floor(value: &Real) -> Dim {
    match value {
        Real::Constant(value) => whole(value.floor()),
        Real::Ratio(numerator, denominator) => numerator.cancel(denominator).unwrap_or_else(|| numerator / denominator),
        _ => Dim::unknown(),
    }
}

pub(crate) fn ceil(value: &Real) -> Dim {
    match value {
        Real::Ratio(numerator, denominator) => floor(&Real::Ratio(numerator + denominator - 1, denominator.clone())),
        constant => -floor(&negate(constant)),
    }
}

/// The nearest integer, and the even one of two.
pub(crate) fn round(value: &Real) -> Dim {
    if let Real::Constant(value) = value {
        return whole(value.round_ties_even());
    }
    let [a, b] = fraction(value);
    if b.as_constant().is_some_and(|b| b % 2 == 1) {
        return (2 * a + &b) / (2 * b);
    }
    // Counts the halves that are reached (1.5, 3.5, ...) and those that are passed (0.5, 2.5, ...).
    (2 * &a + &b) / (4 * &b) + (2 * a + 3 * &b - 1) / (4 * b)
}

/// The integer next to `value` on the side of 0.
pub(crate) fn truncate(value: &Real) -> Dim {
    match value {
        Real::Constant(value) => whole(value.trunc()),
        Real::Ratio(numerator, denominator) if *denominator == 1 => numerator.clone(),
        Real::Ratio(numerator, denominator) => {
            let part = |numerator: Dim| floor(&Real::Ratio(numerator.max(0), denominator.clone()));
            part(numerator.clone()) - part(-numerator)
        }
        _ => Dim::unknown(),
    }
}
