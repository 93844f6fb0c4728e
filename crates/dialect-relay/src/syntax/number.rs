//! Scalar literals, from text and back to it.

use std::fmt;

/// A literal. Its width in bits is 16, 32 or 64.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scalar {
    Bool(bool),
    Int { value: i64, bits: u8 },
    Float { value: f64, bits: u8 },
}

/// Why a run of characters is no literal. A message puts the run first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum NumberError {
    #[error("is not a number")]
    Malformed,
    #[error("has an unknown suffix: use i16, i32, i64, f, f16, f32 or f64")]
    Suffix,
    #[error("does not fit {0} bits")]
    Range(u8),
}

impl Scalar {
    /// Reads a number with its run of minus signs and its suffix.
    pub(crate) fn parse(text: &str) -> Result<Self, NumberError> {
        let unsigned = text.trim_start_matches('-');
        let negative = (text.len() - unsigned.len()) % 2 == 1;
        let length = match unsigned.as_bytes() {
            [b'i', b'n', b'f', ..] | [b'n', b'a', b'n', ..] => 3,
            bytes => bytes.iter().take_while(|byte| !byte.is_ascii_alphabetic() || matches!(byte, b'e' | b'E')).count(),
        };
        let (digits, suffix) = unsigned.split_at(length);
        match suffix {
            "" if digits.bytes().all(|byte| byte.is_ascii_digit()) => parse_int(digits, negative).map(Self::int),
            "i16" => Self::Int { value: parse_int(digits, negative)?, bits: 16 }.checked(),
            "i32" => Self::Int { value: parse_int(digits, negative)?, bits: 32 }.checked(),
            "i64" => Ok(Self::Int { value: parse_int(digits, negative)?, bits: 64 }),
            "f16" => parse_float(digits, negative, 16),
            "" | "f" | "f32" => parse_float(digits, negative, 32),
            "f64" => parse_float(digits, negative, 64),
            _ => Err(NumberError::Suffix),
        }
    }

    /// Reads a number that has the suffix `f` even if it needs 64 bits.
    pub(crate) fn parse_double(text: &str) -> Option<Self> {
        let value = text.strip_suffix('f')?.parse().ok().filter(|value: &f64| value.is_finite())?;
        Some(Self::float(value))
    }

    /// An integer as it reads without a suffix.
    pub(crate) fn int(value: i64) -> Self {
        Self::Int { value, bits: if i32::try_from(value).is_ok() { 32 } else { 64 } }
    }

    /// A float with the suffix `f` if that can hold it.
    pub(crate) fn float(value: f64) -> Self {
        Self::Float { value, bits: 32 }.checked().unwrap_or(Self::Float { value, bits: 64 })
    }

    fn checked(self) -> Result<Self, NumberError> {
        const LARGEST_F16: f64 = 65504.0;
        let (fits, bits) = match self {
            Self::Int { value, bits: 16 } => (i16::try_from(value).is_ok(), 16),
            Self::Int { value, bits: 32 } => (i32::try_from(value).is_ok(), 32),
            Self::Float { value, .. } if !value.is_finite() => return Ok(self),
            Self::Float { value, bits: 16 } => (value.abs() <= LARGEST_F16, 16),
            Self::Float { value, bits: 32 } => ((value as f32).is_finite(), 32),
            _ => return Ok(self),
        };
        if fits { Ok(self) } else { Err(NumberError::Range(bits)) }
    }
}

fn parse_int(digits: &str, negative: bool) -> Result<i64, NumberError> {
    let magnitude: u64 = digits.parse().map_err(|error: std::num::ParseIntError| match error.kind() {
        std::num::IntErrorKind::PosOverflow => NumberError::Range(64),
        _ => NumberError::Malformed,
    })?;
    let value = if negative { 0_i64.checked_sub_unsigned(magnitude) } else { i64::try_from(magnitude).ok() };
    value.ok_or(NumberError::Range(64))
}

fn parse_float(digits: &str, negative: bool, bits: u8) -> Result<Scalar, NumberError> {
    let magnitude: f64 = digits.parse().map_err(|_| NumberError::Malformed)?;
    if magnitude.is_infinite() && digits != "inf" {
        return Err(NumberError::Range(bits));
    }
    Scalar::Float { value: if negative { -magnitude } else { magnitude }, bits }.checked()
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Bool(value) => f.write_str(if value { "True" } else { "False" }),
            Self::Int { value, bits: 32 } => write!(f, "{value}"),
            Self::Int { value, bits } => write!(f, "{value}i{bits}"),
            Self::Float { value, bits } => {
                // `Debug` gives the shortest digits that read back the same, with an exponent where that is shorter.
                let magnitude = if value.is_nan() { "nan".to_owned() } else { format!("{:?}", value.abs()) };
                let sign = if value.is_sign_negative() { "-" } else { "" };
                write!(f, "{sign}{}f", magnitude.strip_suffix(".0").unwrap_or(&magnitude))?;
                if bits == 32 { Ok(()) } else { write!(f, "{bits}") }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_their_plainest_spelling() {
        let cases = [
            ("007", "7"),
            ("--10", "10"),
            ("---10", "-10"),
            ("-2147483648", "-2147483648"),
            ("2147483648", "2147483648i64"),
            ("-9223372036854775808", "-9223372036854775808i64"),
            ("9223372036854775808", "does not fit 64 bits"),
            ("-32768i16", "-32768i16"),
            ("32768i16", "does not fit 16 bits"),
            ("2147483648i32", "does not fit 32 bits"),
            ("3.f", "3f"),
            ("1.5", "1.5f"),
            ("-0f", "-0f"),
            ("2.5E3f32", "2500f"),
            ("1e-05f", "1e-5f"),
            ("3.40282e+38f", "3.40282e38f"),
            ("1e39f", "does not fit 32 bits"),
            ("1e5f16", "does not fit 16 bits"),
            ("1e999f64", "does not fit 64 bits"),
            ("--inff", "inff"),
            ("-inff64", "-inff64"),
            ("nanf", "nanf"),
            ("1e2e3+..2", "is not a number"),
            ("1.5i32", "is not a number"),
            ("1f24", "has an unknown suffix: use i16, i32, i64, f, f16, f32 or f64"),
        ];
        for (text, expected) in cases {
            let found = Scalar::parse(text).map_or_else(|error| error.to_string(), |scalar| scalar.to_string());
            assert_eq!(found, expected, "{text}");
        }
    }
}
