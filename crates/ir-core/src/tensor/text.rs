//! The printed form of a tensor, and reading it back. Every bit of a tensor in memory survives the trip.

use std::fmt;

use base64::Engine;
use base64::display::Base64Display;
use base64::prelude::BASE64_STANDARD;

use super::numbers::{encode_float, is_integral, part_of};
use super::{FileRange, Tensor};
use crate::text::{Parsed, Scanner};
use crate::types::write_list;
use crate::{Attribute, DType, ParseError, TensorShape};

/// `i64[2] {3, 4}` if it is small, `f32[64, 64] bytes "..."` in base64 if not, and `f32[64, 64] @"name"` if it is
/// stored. One in a file goes on with `in "location" at offset`.
impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{} ", self.dtype, self.shape)?;
        if let Some(name) = self.name() {
            write!(f, "@{name:?}")?;
            let place = |range: &FileRange| write!(f, " in {:?} at {}", range.file.location(), range.offset);
            return self.file_range().map_or(Ok(()), place);
        }
        match self.is_small().then(|| self.literals()).flatten() {
            Some(literals) => write_list(f, ["{", "}"], literals),
            None => {
                write!(f, "bytes \"{}\"", Base64Display::new(self.bytes().map_err(|_| fmt::Error)?, &BASE64_STANDARD))
            }
        }
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_small() || self.is_stored() { write!(f, "{self}") } else { write!(f, "{} {{..}}", self.ty()) }
    }
}

impl Tensor {
    /// The elements as attributes, unless that would lose a bit, as of a NaN's payload.
    fn literals(&self) -> Option<Vec<Attribute>> {
        let dtype = part_of(self.dtype);
        let float = |(number, code): (f64, u64)| {
            // The fewest digits that give the same `f32`, rather than those of the `f64` that it widens to.
            let short = (number as f32).to_string().parse().ok();
            let mut spellings = short.into_iter().chain((!number.is_nan()).then_some(number));
            spellings.find(|&spelling| encode_float(dtype, spelling) == Some(code)).map(Attribute::Float)
        };
        match dtype {
            DType::String => self.strings().ok()?.map(|string| Some(str::from_utf8(string).ok()?.into())).collect(),
            _ if is_integral(dtype) => self.ints().ok()?.map(|int| i64::try_from(int).ok().map(Into::into)).collect(),
            _ => self.floats().ok()?.zip(self.codes().ok()?).map(float).collect(),
        }
    }
}

impl Scanner<'_> {
    /// Whether what follows a tensor type is the rest of a tensor.
    pub(crate) fn is_at_elements(&mut self) -> bool {
        self.rest().starts_with(['{', '@']) || self.rest().starts_with("bytes")
    }

    /// Reads the elements of a constant, or where they are kept.
    pub(crate) fn tensor(&mut self, dtype: DType, shape: &TensorShape) -> Parsed<Tensor> {
        if self.eat("@\"") {
            let name = self.quoted('"')?;
            if !self.eat("in") {
                return Ok(Tensor::absent(dtype, shape, &name));
            }
            let location = self.expect("\"").and_then(|()| self.quoted('"'))?;
            let start = self.expect("at").map(|()| self.offset())?;
            let offset = self.integer()?.try_into().map_err(|_| ParseError::new(start, "an offset is not negative"))?;
            return Ok(Tensor::in_file(dtype, shape, &name, FileRange::new(self.folder.file(&location), offset, None)));
        }
        let is_encoded = self.eat("bytes");
        let start = self.expect(if is_encoded { "\"" } else { "{" }).map(|()| self.offset())?;
        let tensor = if is_encoded {
            let text = self.take_while(|c| c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '='));
            self.expect("\"")?;
            let bytes = BASE64_STANDARD.decode(text).map_err(|_| ParseError::new(start, "expected base64"))?;
            Some(Tensor::from_bytes(dtype, shape, bytes))
        } else {
            from_literals(dtype, shape, &self.list("}", Self::attribute)?.into())
        };
        let tensor = tensor.ok_or_else(|| ParseError::new(start, format!("expected elements of type {dtype}")))?;
        tensor.map_err(|error| ParseError::new(start, error.to_string()))
    }
}

fn from_literals(dtype: DType, shape: &TensorShape, list: &Attribute) -> Option<Result<Tensor, super::DataError>> {
    Some(match dtype {
        DType::String => Tensor::from_strings(shape, list.get::<Vec<&str>>()?),
        DType::Bool => Tensor::from_vec(shape, list.get::<Vec<bool>>()?),
        _ if dtype.is_integer() => Tensor::from_ints(dtype, shape, list.get::<Vec<i64>>()?),
        _ => {
            let numbers: Vec<f64> = list.get()?;
            // A complex tensor may list its real parts alone.
            match part_of(dtype) != dtype && super::count_of(shape) == Some(numbers.len()) {
                true => Tensor::from_floats(dtype, shape, numbers.into_iter().flat_map(|real| [real, 0.0])),
                false => Tensor::from_floats(dtype, shape, numbers),
            }
        }
    })
}
