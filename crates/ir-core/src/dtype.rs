//! Element types of tensors.

use std::fmt;
use std::str::FromStr;

use crate::ParseError;

#[derive(PartialEq)]
enum Class {
    Signed,
    Unsigned,
    Float,
    Other,
}

macro_rules! dtypes {
    ($($variant:ident $name:literal $class:ident $bits:literal,)*) => {
        /// The type of a tensor's elements.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum DType {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl DType {
            /// Every element type.
            pub const ALL: &[DType] = &[$(Self::$variant),*];

            fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }

            #[inline]
            fn facts(self) -> (&'static str, Class, u32) {
                match self {
                    $(Self::$variant => ($name, Class::$class, $bits),)*
                }
            }
        }
    };
}

dtypes! {
    Bool "bool" Other 1,
    I2 "i2" Signed 2,
    I4 "i4" Signed 4,
    I8 "i8" Signed 8,
    I16 "i16" Signed 16,
    I32 "i32" Signed 32,
    I64 "i64" Signed 64,
    U2 "u2" Unsigned 2,
    U4 "u4" Unsigned 4,
    U8 "u8" Unsigned 8,
    U16 "u16" Unsigned 16,
    U32 "u32" Unsigned 32,
    U64 "u64" Unsigned 64,
    F16 "f16" Float 16,
    BF16 "bf16" Float 16,
    F32 "f32" Float 32,
    F64 "f64" Float 64,
    F8E4M3Fn "f8e4m3fn" Float 8,
    F8E4M3Fnuz "f8e4m3fnuz" Float 8,
    F8E5M2 "f8e5m2" Float 8,
    F8E5M2Fnuz "f8e5m2fnuz" Float 8,
    F8E8M0 "f8e8m0" Float 8,
    F6E2M3 "f6e2m3" Float 6,
    F6E3M2 "f6e3m2" Float 6,
    F4E2M1 "f4e2m1" Float 4,
    C64 "c64" Other 64,
    C128 "c128" Other 128,
    String "string" Other 0,
}

impl DType {
    /// The name in reports and in `.swir`, such as `f32`.
    pub fn name(self) -> &'static str {
        self.facts().0
    }

    /// The width of one element, unless it varies.
    pub fn bits(self) -> Option<u32> {
        Some(self.facts().2).filter(|&bits| bits != 0)
    }

    /// The bytes that `count` elements fill, unless their width varies. A `bool` takes a whole byte.
    #[inline]
    pub fn bytes_for(self, count: usize) -> Option<usize> {
        let bits = if self == Self::Bool { 8 } else { self.bits()? };
        Some(count.checked_mul(bits as usize)?.div_ceil(8))
    }

    /// Whether this is a signed or an unsigned integer. `bool` is neither.
    #[inline]
    pub fn is_integer(self) -> bool {
        matches!(self.facts().1, Class::Signed | Class::Unsigned)
    }

    /// Whether this is an unsigned integer.
    pub fn is_unsigned(self) -> bool {
        self.facts().1 == Class::Unsigned
    }

    /// Whether this is a real floating-point number.
    #[inline]
    pub fn is_float(self) -> bool {
        self.facts().1 == Class::Float
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for DType {
    type Err = ParseError;

    fn from_str(name: &str) -> Result<Self, ParseError> {
        Self::named(name).ok_or_else(|| ParseError::new(0, "expected an element type"))
    }
}
