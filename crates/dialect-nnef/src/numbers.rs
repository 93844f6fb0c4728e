//! Turns floats into sizes without rounding or saturating in silence.

/// Past this, `f32` has gaps between the integers.
pub(crate) const EXACT_IN_F32: u32 = 1 << f32::MANTISSA_DIGITS;

/// The integer that equals `real`, if an `i64` does.
pub(crate) fn whole(real: f64) -> Option<i64> {
    (real.fract() == 0.0 && (i64::MIN as f64..i64::MAX as f64).contains(&real)).then_some(real as i64)
}

/// Like [`whole`], for a number that has passed through `f32`.
pub(crate) fn whole_in_f32(real: f64) -> Option<i64> {
    whole(real).filter(|integer| integer.unsigned_abs() <= EXACT_IN_F32.into())
}
