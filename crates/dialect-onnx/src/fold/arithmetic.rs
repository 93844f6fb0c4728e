//! Elementwise arithmetic, logic, comparisons and casts.

use std::cmp::Ordering;

use ir_core::{DType, Tensor};
use ir_eval::{Evaluator, holds};
use shape_infer::FoldContext;

use super::Fold;
use super::operands::{data, dtype, flag, is_exact, opset};

pub(super) const FOLDS: &[(&str, Fold)] = &[
    ("Abs", |cx| cx.eval().map_either([cx.operand(0)?], |[x]| Some(x.abs()), |[x]| Some(x.abs()))),
    ("Neg", |cx| cx.eval().map_either([cx.operand(0)?], |[x]| Some(-x), |[x]| Some(-x))),
    ("Sign", |cx| {
        let floats = |[x]: [f64; 1]| x.partial_cmp(&0.0).map(|order| (order as i8).into());
        cx.eval().map_either([cx.operand(0)?], floats, |[x]| Some(x.signum()))
    }),
    ("Add", |cx| binary(cx, Evaluator::add)),
    ("Sub", |cx| binary(cx, Evaluator::sub)),
    ("Mul", |cx| binary(cx, Evaluator::mul)),
    ("Div", |cx| binary(cx, Evaluator::div)),
    ("Pow", |cx| binary(cx, pow)),
    ("Mod", modulo),
    ("Max", |cx| variadic(cx, Evaluator::max)),
    ("Min", |cx| variadic(cx, Evaluator::min)),
    ("Sum", |cx| variadic(cx, Evaluator::add)),
    ("Mean", |cx| {
        let count = cx.operands().count() as f64;
        cx.eval().map_floats(&variadic(cx, Evaluator::add)?, |sum| sum / count)
    }),
    ("Equal", |cx| compare(cx, Ordering::is_eq)),
    ("Greater", |cx| compare(cx, Ordering::is_gt)),
    ("GreaterOrEqual", |cx| compare(cx, Ordering::is_ge)),
    ("Less", |cx| compare(cx, Ordering::is_lt)),
    ("LessOrEqual", |cx| compare(cx, Ordering::is_le)),
    ("IsNaN", |cx| test(cx, &f64::is_nan)),
    ("IsInf", |cx| {
        let (negative, positive) = (flag(cx, "detect_negative")?, flag(cx, "detect_positive")?);
        test(cx, &|x| x.is_infinite() && if x < 0.0 { negative } else { positive })
    }),
    ("Not", |cx| test(cx, &|x| x == 0.0)),
    ("And", |cx| bitwise(cx, &|a, b| Some(a & b))),
    ("Or", |cx| bitwise(cx, &|a, b| Some(a | b))),
    ("Xor", |cx| bitwise(cx, &|a, b| Some(a ^ b))),
    ("BitwiseNot", |cx| cx.eval().map([cx.operand(0)?], cx.operand(0)?.dtype(), |[x]: [i128; 1]| Some(!x))),
    ("BitwiseAnd", |cx| bitwise(cx, &|a, b| Some(a & b))),
    ("BitwiseOr", |cx| bitwise(cx, &|a, b| Some(a | b))),
    ("BitwiseXor", |cx| bitwise(cx, &|a, b| Some(a ^ b))),
    ("BitShift", shift),
    ("Where", |cx| cx.eval().select(cx.operand(0)?, cx.operand(1)?, cx.operand(2)?)),
    ("Cast", |cx| cx.eval().cast(cx.operand(0)?, dtype(cx, "to")?)),
    ("CastLike", |cx| cx.eval().cast(cx.operand(0)?, cx.operand(1)?.dtype())),
    ("BitCast", |cx| {
        let (x, to) = (cx.operand(0)?, dtype(cx, "to")?);
        // Most bytes are no `bool`.
        let fits = x.dtype().bytes_for(8) == to.bytes_for(8) && (to != DType::Bool || x.dtype() == to);
        Tensor::from_bytes(to, x.shape(), x.bytes().ok()?.clone()).ok().filter(|_| fits)
    }),
];

type Binary = fn(&Evaluator, &Tensor, &Tensor) -> Option<Tensor>;

/// The two operands, ready to broadcast. Before opset 7 only the second does, on request and from `axis` on.
fn pair<'a>(cx: &FoldContext<'a>) -> Option<(&'a Tensor, Tensor)> {
    let ((a, left), b) = (data(cx)?, cx.operand(1)?);
    if opset(cx) >= 7 || a.shape() == b.shape() {
        return Some((a, b.clone()));
    }
    let mut right = b.sizes().filter(|_| flag(cx, "broadcast") == Some(true))?;
    if let Some(axis) = cx.attr::<Option<usize>>("axis")? {
        right.resize(left.len().checked_sub(axis).filter(|&rank| rank >= right.len())?, 1);
    }
    ir_eval::sizes::broadcast(&left, &right).filter(|sizes| *sizes == left)?;
    Some((a, cx.eval().reshape(b, &right)?))
}

fn binary(cx: &FoldContext<'_>, operation: Binary) -> Option<Tensor> {
    pair(cx).and_then(|(a, b)| operation(cx.eval(), a, &b))
}

fn variadic(cx: &FoldContext<'_>, operation: Binary) -> Option<Tensor> {
    let first = cx.operand(0)?;
    let mut rest = cx.operands().skip(1);
    let fits = opset(cx) >= 8 || rest.clone().all(|other| other.shape() == first.shape());
    fits.then(|| rest.try_fold(first.clone(), |so_far, next| operation(cx.eval(), &so_far, next)))?
}

fn compare(cx: &FoldContext<'_>, test: fn(Ordering) -> bool) -> Option<Tensor> {
    pair(cx).and_then(|(a, b)| cx.eval().compare(a, &b, test))
}

fn test(cx: &FoldContext<'_>, test: &dyn Fn(f64) -> bool) -> Option<Tensor> {
    cx.eval().map([cx.operand(0)?], DType::Bool, |[x]| Some(i128::from(test(x))))
}

fn bitwise(cx: &FoldContext<'_>, operation: &dyn Fn(i128, i128) -> Option<i128>) -> Option<Tensor> {
    pair(cx).and_then(|(a, b)| cx.eval().map([a, &b], a.dtype(), |[a, b]| operation(a, b)))
}

fn shift(cx: &FoldContext<'_>) -> Option<Tensor> {
    let bits = cx.operand(0)?.dtype().bits()?;
    // Since opset 28, an amount that is out of range shifts every bit out.
    let beyond = (opset(cx) >= 28).then_some(bits);
    let amount = |amount: i128| u32::try_from(amount).ok().filter(|&amount| amount < bits).or(beyond);
    match cx.attr("direction")? {
        "LEFT" => bitwise(cx, &|x, by| Some(x << amount(by)?)),
        "RIGHT" => bitwise(cx, &|x, by| Some(x >> amount(by)?)),
        _ => None,
    }
}

fn pow(eval: &Evaluator, base: &Tensor, exponent: &Tensor) -> Option<Tensor> {
    let dtype = base.dtype();
    if dtype.is_float() {
        return eval.map([base, exponent], dtype, |[base, exponent]: [f64; 2]| Some(libm::pow(base, exponent)));
    }
    // Runtimes compute a power of integers in floats, so only a small and whole one is certain.
    eval.map([base, exponent], dtype, |[base, exponent]: [f64; 2]| {
        let exponent = Some(exponent as u32).filter(|&whole| f64::from(whole) == exponent)?;
        (base as i128).checked_pow(exponent).filter(|&power| is_exact(dtype, power) && is_exact(dtype, power.abs() + 1))
    })
}

fn modulo(cx: &FoldContext<'_>) -> Option<Tensor> {
    let (a, b, has_sign_of_dividend) = (cx.operand(0)?, cx.operand(1)?, flag(cx, "fmod")?);
    let dtype = a.dtype();
    let ints = |[a, b]: [i128; 2]| {
        // The processor traps where the quotient overflows.
        let remainder = a.checked_div(b).filter(|&quotient| holds(dtype, quotient)).map(|_| a % b)?;
        match has_sign_of_dividend {
            true => (is_exact(dtype, a) && is_exact(dtype, b)).then_some(remainder),
            false => Some((remainder + b) % b),
        }
    };
    let floats = |[a, b]: [f64; 2]| match a % b {
        remainder if has_sign_of_dividend => Some(remainder),
        0.0 => Some(0_f64.copysign(b)),
        remainder => Some(if (remainder < 0.0) == (b < 0.0) { remainder } else { remainder + b }),
    };
    let is_defined = has_sign_of_dividend || !dtype.is_float() || opset(cx) >= 28;
    is_defined.then(|| cx.eval().map_either([a, b], floats, ints))?
}
