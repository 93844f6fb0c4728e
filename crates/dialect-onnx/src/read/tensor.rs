//! Reads constant tensors: always the type, and the elements only of those small enough to decide a shape.

use ir_core::{DType, Limit, Tensor, TensorData, TensorShape};

use super::{Reader, Step, Stop};
use crate::dtype::dtype_from_code;
use crate::proto::{Storage, TensorProto};

/// The most elements read of a tensor of `dtype`: a table of positions, or a pair of numbers for each axis.
fn most_elements_read(dtype: DType) -> Option<usize> {
    use DType::*;
    match dtype {
        I32 | I64 => Some(1024),
        Bool | I8 | I16 | U8 | U16 | U32 | U64 | F16 | BF16 | F32 | F64 => Some(16),
        _ => None,
    }
}

impl<'a> Reader<'a> {
    /// A constant. Elements that are not read are referred to by `unique_name`, or by their place in the file.
    pub(super) fn tensor(&mut self, proto: &TensorProto<'a>, unique_name: Option<&str>) -> Step<Tensor> {
        let Some(dtype) = dtype_from_code(proto.data_type) else {
            return Err(Stop::invalid(format_args!("there is no element type {}", proto.data_type)));
        };
        self.limits.check(Limit::Rank, proto.dims.len())?;
        if let Some(size) = proto.dims.iter().find(|&&size| size < 0) {
            return Err(Stop::invalid(format_args!("a tensor cannot have size {size}")));
        }
        let count =
            proto.dims.iter().fold(1usize, |count, &size| count.saturating_mul(size.try_into().unwrap_or(usize::MAX)));
        let is_small = most_elements_read(dtype).is_some_and(|most| count <= most);
        let elements = if is_small { self.elements(proto, dtype, count)? } else { None };
        let data = elements.unwrap_or_else(|| match unique_name {
            Some(name) => TensorData::reference(name),
            None => {
                let offset = proto.message.as_ptr().addr().saturating_sub(self.file.as_ptr().addr());
                TensorData::reference(&format!("byte {offset}"))
            }
        });
        Ok(Tensor::new(dtype, TensorShape::from(&proto.dims[..]), data))
    }

    fn elements(&mut self, proto: &TensorProto<'a>, dtype: DType, count: usize) -> Step<Option<TensorData>> {
        let width = dtype.bits().map_or(1, |bits| bits.div_ceil(8) as usize);
        let from_bytes = |bytes: &[u8]| numbers(dtype, bytes.chunks_exact(width).map(little_endian));
        let mismatch = |found: usize, needed: usize, unit: &str| {
            Stop::invalid(format_args!("the tensor holds {found} {unit}, but its type needs {needed}"))
        };
        Ok(match proto.storage {
            _ if count == 0 => from_bytes(&[]),
            Storage::Absent => None,
            Storage::Raw(bytes) if bytes.len() == count * width => from_bytes(bytes),
            Storage::Raw(bytes) => return Err(mismatch(bytes.len(), count * width, "bytes")),
            Storage::Typed => {
                let (mut elements, mut found) = (Vec::with_capacity(count), 0);
                proto.for_each_element(|bits| {
                    found += 1;
                    elements.extend((found <= count).then_some(bits));
                })?;
                if found != count {
                    return Err(mismatch(found, count, "elements"));
                }
                numbers(dtype, elements.into_iter())
            }
            Storage::External => {
                let bytes = self.external.read(&proto.external_data()?, count * width, &mut self.diagnostics);
                bytes.as_deref().and_then(from_bytes)
            }
        })
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// The numbers that these bit patterns stand for, unless one is too large to hold.
fn numbers(dtype: DType, bits: impl Iterator<Item = u64>) -> Option<TensorData> {
    let unused = 64 - dtype.bits()?;
    Some(match dtype {
        DType::Bool => TensorData::Ints(bits.map(|bits| i64::from(bits != 0)).collect()),
        DType::F16 => TensorData::Floats(bits.map(|bits| half_precision(bits as u16)).collect()),
        DType::BF16 => TensorData::Floats(bits.map(|bits| f32::from_bits((bits as u32) << 16).into()).collect()),
        DType::F32 => TensorData::Floats(bits.map(|bits| f32::from_bits(bits as u32).into()).collect()),
        DType::F64 => TensorData::Floats(bits.map(f64::from_bits).collect()),
        _ if dtype.is_unsigned() => {
            TensorData::Ints(bits.map(|bits| i64::try_from(bits << unused >> unused).ok()).collect::<Option<_>>()?)
        }
        _ => TensorData::Ints(bits.map(|bits| (bits << unused).cast_signed() >> unused).collect()),
    })
}

fn half_precision(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 0x1f), f64::from(bits & 0x3ff));
    let magnitude = match exponent {
        0 => fraction * 2f64.powi(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * 2f64.powi(exponent - 25),
    };
    if bits >> 15 == 0 { magnitude } else { -magnitude }
}
