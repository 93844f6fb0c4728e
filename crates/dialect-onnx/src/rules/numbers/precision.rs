//! Assumes, and so lists, that sizes fit the narrow types that a model computes them in.
//!
//! A model passes many expressions of a few symbols through `i32` or `f32`. Bounding the symbols, not the
//! expressions, keeps the list to a line for each: `16777216 - h >= 1`.

use ir_core::{DType, Dim, Interval, Ranges};
use shape_infer::{NodeContext, Real};

use super::real;

/// No symbol is assumed to be under a lower power of two than this, since real inputs could break that.
const FEWEST_BITS: u32 = 16;

/// The bits that a rounded quotient leaves spare, so that its error cannot reach the next half.
pub(crate) const GUARD_BITS: u32 = 2;

/// Whether `-2^bits <= value < 2^bits`, which is assumed if it holds for small sizes. `bits` is under 63.
pub(crate) fn assume_within(cx: &mut NodeContext<'_>, value: &Dim, bits: u32) -> bool {
    let limit = 1_i64 << bits;
    let is_within = |value: i64| (-limit..limit).contains(&value);
    let is_proved = |bounds: Interval| bounds.min().is_some_and(is_within) && bounds.max().is_some_and(is_within);
    if !value.is_symbolic() {
        return value.as_constant().is_none_or(is_within);
    }
    if is_proved(cx.bounds(value)) {
        return true;
    }
    let value = cx.simplify(value);
    if !value.evaluate(|_| Some(1)).is_none_or(is_within) {
        return false;
    }
    let symbols = Vec::from_iter(value.symbols().into_iter().map(Dim::from));
    let suffices = |cap: &i64| {
        let mut ranges = Ranges::default();
        for symbol in &symbols {
            let known = cx.bounds(symbol);
            let [least, most] = [known.min().unwrap_or(0), known.max().unwrap_or(i64::MAX)].map(|end| end.min(cap - 1));
            ranges.replace(symbol, Some(Interval::new(Some(least), Some(most))));
        }
        // Putting the cap into the size is slower, but keeps what is known of its sums.
        let capped = || value.substitute(|symbol| Some(Dim::from(symbol.clone()).min(cap - 1)));
        is_proved(ranges.bounds(&value)) || is_proved(cx.bounds(&capped()))
    };
    let margins = match (FEWEST_BITS..=bits).rev().map(|bits| 1 << bits).find(suffices) {
        Some(cap) => symbols.iter().map(|symbol| cap - symbol).collect(),
        None => vec![limit - &value, value + limit + 1],
    };
    margins.iter().all(|margin| cx.assume_positive(margin).is_ok())
}

/// Whether an element of `dtype` may be taken at its word, which for a ratio assumes that its parts fit the
/// significand. Whatever derives something from a ratio asks this, so one that decides nothing costs no assumption.
pub(crate) fn assume_exact(cx: &mut NodeContext<'_>, value: &Real, dtype: DType) -> bool {
    let Real::Ratio(numerator, denominator) = value else { return true };
    let spare = if real::is_binary(denominator) { 0 } else { GUARD_BITS };
    let bits = real::digits(dtype).saturating_sub(spare);
    value.is_unknown() || (assume_within(cx, numerator, bits) && assume_within(cx, denominator, bits))
}

/// The element itself if it is [exact](assume_exact), or else an unknown one.
pub(crate) fn exact(cx: &mut NodeContext<'_>, value: &Real, dtype: DType) -> Real {
    if assume_exact(cx, value, dtype) { value.clone() } else { Real::unknown() }
}
