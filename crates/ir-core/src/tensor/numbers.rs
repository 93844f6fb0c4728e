//! Decodes and encodes the elements of every numeric type, packed ones too. No format has a decoder of its own.

use half::{bf16, f16};

use super::{DataError, Tensor};
use crate::{DType, TensorShape};

/// Reading and making tensors of any numeric type.
impl Tensor {
    /// The elements of a tensor of integers or booleans. An `i128` holds any of them, a `u64` too.
    #[inline]
    pub fn ints(&self) -> Result<impl ExactSizeIterator<Item = i128> + Clone, DataError> {
        let dtype = self.dtype;
        self.expect(is_integral(dtype), "integers")?;
        Ok(self.codes()?.map(move |code| decode_int(dtype, code)))
    }

    /// The elements of any numeric tensor. A complex one gives two numbers each, and a long integer is rounded.
    pub fn floats(&self) -> Result<impl ExactSizeIterator<Item = f64> + Clone, DataError> {
        let dtype = part_of(self.dtype);
        self.expect(dtype != DType::String, "numbers")?;
        Ok(self.codes()?.map(move |code| decode_float(dtype, code)))
    }

    /// A tensor of an integer type or of `bool`. A number that the type cannot hold is an error.
    pub fn from_ints(
        dtype: DType,
        shape: impl Into<TensorShape>,
        elements: impl IntoIterator<Item = impl Into<i128>>,
    ) -> Result<Self, DataError> {
        let encode = |value: i128| {
            let code = value as u64 & mask(width(dtype));
            (is_integral(dtype) && decode_int(dtype, code) == value).then_some(code).ok_or_else(|| value.to_string())
        };
        Self::from_encoded(dtype, shape.into(), elements.into_iter().map(|value| encode(value.into())))
    }

    /// A tensor of a floating-point or complex type. Each number is rounded to the nearest that the type has.
    pub fn from_floats(
        dtype: DType,
        shape: impl Into<TensorShape>,
        elements: impl IntoIterator<Item = f64>,
    ) -> Result<Self, DataError> {
        let encode = |value: f64| encode_float(part_of(dtype), value).ok_or_else(|| value.to_string());
        Self::from_encoded(dtype, shape.into(), elements.into_iter().map(encode))
    }

    /// A tensor of the elements that have these bit patterns. Bits beyond an element's width are ignored.
    pub fn from_codes(
        dtype: DType,
        shape: impl Into<TensorShape>,
        codes: impl IntoIterator<Item = u64>,
    ) -> Result<Self, DataError> {
        Self::from_encoded(dtype, shape.into(), codes.into_iter().map(Ok))
    }

    /// The bit pattern of each element, or of each part of a complex one.
    #[inline]
    pub fn codes(&self) -> Result<impl ExactSizeIterator<Item = u64> + Clone, DataError> {
        self.expect(self.dtype != DType::String, "numbers")?;
        let (bytes, width) = (&self.bytes()?[..], width(self.dtype));
        let count = self.element_count().unwrap_or(0) * parts(self.dtype);
        Ok((0..count).map(move |index| code_at(bytes, index, width)))
    }

    /// Packs the codes. One that is an error is the text of a number that has none.
    fn from_encoded(
        dtype: DType,
        shape: TensorShape,
        codes: impl Iterator<Item = Result<u64, String>>,
    ) -> Result<Self, DataError> {
        let error = |cause| DataError::new(format!("a tensor of type {dtype}{shape}"), cause);
        let (width, mut bytes, mut count) = (width(dtype), Vec::new(), 0);
        bytes.reserve(codes.size_hint().0 * width.div_ceil(8));
        for code in codes {
            let code = code.map_err(|number| error(format!("{number} is no {dtype}")))? & mask(width);
            let shift = count * width % 8;
            if let Some(last) = bytes.last_mut().filter(|_| shift > 0) {
                *last |= (code << shift) as u8;
            }
            count += 1;
            let missing = (count * width).div_ceil(8) - bytes.len();
            bytes.extend(&(code >> ((8 - shift) % 8)).to_le_bytes()[..missing]);
        }
        match super::count_of(&shape).map(|needed| needed.saturating_mul(parts(dtype))) {
            Some(needed) if needed != count => Err(error(format!("it holds {count} numbers, but needs {needed}"))),
            _ => Self::from_bytes(dtype, shape, bytes),
        }
    }
}

pub(super) fn is_integral(dtype: DType) -> bool {
    dtype.is_integer() || dtype == DType::Bool
}

/// The type of each half of a complex number. Any other type is its own.
pub(super) fn part_of(dtype: DType) -> DType {
    match dtype {
        DType::C64 => DType::F32,
        DType::C128 => DType::F64,
        real => real,
    }
}

fn parts(dtype: DType) -> usize {
    if part_of(dtype) == dtype { 1 } else { 2 }
}

/// The bits that one code takes in memory.
#[inline]
fn width(dtype: DType) -> usize {
    if dtype == DType::Bool { 8 } else { part_of(dtype).bits().unwrap_or(8) as usize }
}

#[inline]
fn mask(width: usize) -> u64 {
    u64::MAX >> (64 - width)
}

#[inline]
fn code_at(bytes: &[u8], index: usize, width: usize) -> u64 {
    let (rest, shift) = (&bytes[index * width / 8..], index * width % 8);
    let word = match rest.first_chunk() {
        Some(&word) => u64::from_le_bytes(word),
        None => rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    word >> shift & mask(width)
}

#[inline]
fn decode_int(dtype: DType, code: u64) -> i128 {
    let unused = 64 - width(dtype);
    match dtype {
        DType::Bool => (code != 0).into(),
        _ if dtype.is_unsigned() => code.into(),
        _ => ((code << unused).cast_signed() >> unused).into(),
    }
}

fn decode_float(dtype: DType, code: u64) -> f64 {
    match dtype {
        DType::F64 => f64::from_bits(code),
        DType::F32 => f32::from_bits(code as u32).into(),
        DType::F16 => f16::from_bits(code as u16).into(),
        DType::BF16 => bf16::from_bits(code as u16).into(),
        DType::F8E8M0 if code == 0xff => f64::NAN,
        DType::F8E8M0 => 2f64.powi(code as i32 - 127),
        DType::F8E4M3Fn if code & 0x7f == 0x7f => f64::NAN,
        DType::F8E4M3Fn => minifloat(code, [4, 3], 7),
        DType::F8E4M3Fnuz | DType::F8E5M2Fnuz if code == 0x80 => f64::NAN,
        DType::F8E4M3Fnuz => minifloat(code, [4, 3], 8),
        DType::F8E5M2Fnuz => minifloat(code, [5, 2], 16),
        // It is the upper half of an `f16`.
        DType::F8E5M2 => f16::from_bits((code as u16) << 8).into(),
        DType::F6E2M3 => minifloat(code, [2, 3], 1),
        DType::F6E3M2 => minifloat(code, [3, 2], 3),
        DType::F4E2M1 => minifloat(code, [2, 1], 1),
        _ => decode_int(dtype, code) as f64,
    }
}

/// A finite number with a sign, and an exponent and a fraction of these widths.
fn minifloat(code: u64, [exponent_bits, fraction_bits]: [usize; 2], bias: i32) -> f64 {
    let (exponent, fraction) = (code >> fraction_bits & mask(exponent_bits), code & mask(fraction_bits));
    let digits = fraction + (u64::from(exponent > 0) << fraction_bits);
    let magnitude = digits as f64 * 2f64.powi(exponent.max(1) as i32 - bias - fraction_bits as i32);
    if code >> (exponent_bits + fraction_bits) == 0 { magnitude } else { -magnitude }
}

/// The code of the nearest number of the type, or on a tie the even one.
pub(super) fn encode_float(dtype: DType, value: f64) -> Option<u64> {
    let mut codes = (0..=mask(width(dtype))).map(|code| (code, decode_float(dtype, code)));
    match dtype {
        DType::F64 => Some(value.to_bits()),
        DType::F32 => Some((value as f32).to_bits().into()),
        DType::F16 => Some(f16::from_f64(value).to_bits().into()),
        DType::BF16 => Some(bf16::from_f64(value).to_bits().into()),
        _ if !dtype.is_float() => None,
        _ if value.is_nan() => codes.find(|(_, number)| number.is_nan()).map(|(code, _)| code),
        // These types have at most 256 numbers, so the nearest is found by looking at each.
        _ => {
            let numbers = codes.filter(|&(_, number)| number.is_finite() || number == value);
            let greatest = numbers.clone().map(|(_, number)| number.abs()).fold(0.0, f64::max);
            let value = value.clamp(-greatest, greatest);
            let rank = |&(code, number): &(u64, f64)| {
                let distance = if number == value { 0.0 } else { (number - value).abs() };
                // The bits of floats that are not negative are in the order of their values.
                (distance.to_bits(), number.is_sign_negative() != value.is_sign_negative(), code % 2)
            };
            numbers.min_by_key(rank).map(|(code, _)| code)
        }
    }
}
