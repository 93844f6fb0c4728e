//! The usual elementwise operations.

use std::cmp::Ordering;

use ir_core::{DType, Tensor};

use crate::Evaluator;
use crate::cells::common_dtype;

/// Whether `dtype` is an integer type whose range includes `value`.
pub fn holds(dtype: DType, value: i128) -> bool {
    match dtype.bits().filter(|_| dtype.is_integer()) {
        Some(bits) if dtype.is_unsigned() => value >> bits == 0,
        Some(bits) => matches!(value >> (bits - 1), 0 | -1),
        None => false,
    }
}

/// Arithmetic. The operands have one element type, and broadcast.
impl Evaluator {
    /// `floats` or `ints` of the operands' elements, whichever they hold. The result has their type.
    pub fn map_either<const N: usize>(
        &self,
        operands: [&Tensor; N],
        floats: impl Fn([f64; N]) -> Option<f64>,
        ints: impl Fn([i128; N]) -> Option<i128>,
    ) -> Option<Tensor> {
        let dtype = common_dtype(&operands)?;
        if dtype.is_float() { self.map(operands, dtype, floats) } else { self.map(operands, dtype, ints) }
    }

    /// `a + b`.
    pub fn add(&self, a: &Tensor, b: &Tensor) -> Option<Tensor> {
        self.map_either([a, b], |[a, b]| Some(a + b), |[a, b]| Some(a + b))
    }

    /// `a - b`.
    pub fn sub(&self, a: &Tensor, b: &Tensor) -> Option<Tensor> {
        self.map_either([a, b], |[a, b]| Some(a - b), |[a, b]| Some(a - b))
    }

    /// `a * b`.
    pub fn mul(&self, a: &Tensor, b: &Tensor) -> Option<Tensor> {
        self.map_either([a, b], |[a, b]| Some(a * b), |[a, b]| Some(a.wrapping_mul(b)))
    }

    /// `a / b`. Integers round toward zero, and decline a division by zero or one that overflows.
    pub fn div(&self, a: &Tensor, b: &Tensor) -> Option<Tensor> {
        let dtype = a.dtype();
        self.map_either([a, b], |[a, b]| Some(a / b), |[a, b]| a.checked_div(b).filter(|&whole| holds(dtype, whole)))
    }

    /// The greater of the two, or NaN if either is.
    pub fn max(&self, a: &Tensor, b: &Tensor) -> Option<Tensor> {
        self.map_either([a, b], |[a, b]| Some(if a >= b || a.is_nan() { a } else { b }), |[a, b]| Some(a.max(b)))
    }

    /// The lesser of the two, or NaN if either is.
    pub fn min(&self, a: &Tensor, b: &Tensor) -> Option<Tensor> {
        self.map_either([a, b], |[a, b]| Some(if a <= b || a.is_nan() { a } else { b }), |[a, b]| Some(a.min(b)))
    }

    /// `x` raised to `low`, and then lowered to `high`, where those are given. A NaN is declined: runtimes differ on it.
    pub fn clamp(&self, x: &Tensor, low: Option<&Tensor>, high: Option<&Tensor>) -> Option<Tensor> {
        fn clamp<N: PartialOrd>([x, low, high]: [N; 3], has_high: bool) -> Option<N> {
            let raised = if x.partial_cmp(&low)?.is_lt() { low } else { x };
            Some(if has_high && raised.partial_cmp(&high)?.is_gt() { high } else { raised })
        }
        let (operands, has_high) = ([x, low.unwrap_or(x), high.unwrap_or(x)], high.is_some());
        self.map_either(operands, |floats| clamp(floats, has_high), |ints| clamp(ints, has_high))
    }

    /// A tensor of `bool` that says where the order of `a` and `b` passes `test`. It is false beside a NaN.
    pub fn compare(&self, a: &Tensor, b: &Tensor, test: fn(Ordering) -> bool) -> Option<Tensor> {
        let truth = |order: Option<Ordering>| Some(i128::from(order.is_some_and(test)));
        match common_dtype(&[a, b])?.is_float() {
            true => self.map([a, b], DType::Bool, |[a, b]: [f64; 2]| truth(a.partial_cmp(&b))),
            false => self.map([a, b], DType::Bool, |[a, b]: [i128; 2]| truth(a.partial_cmp(&b))),
        }
    }

    /// `x` with another element type, converted as a [`Number`](crate::Number) is.
    pub fn cast(&self, x: &Tensor, dtype: DType) -> Option<Tensor> {
        // `f64` is the quicker way, and is exact for all but long integers.
        let is_short = x.dtype().bits().is_some_and(|bits| bits <= 32);
        match x.dtype() {
            from if from == dtype => Some(x.clone()),
            from if from.is_float() || (is_short && dtype.is_float()) => self.map([x], dtype, |[x]: [f64; 1]| Some(x)),
            _ => self.map([x], dtype, |[x]: [i128; 1]| Some(x)),
        }
    }
}
