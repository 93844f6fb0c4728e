//! The data of a constant: TVM's binary form of an array, in base64.
//!
//! Weights are most of a file and inference needs only their types, so a long array is decoded on first use.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ir_core::{Bytes, DType, Tensor, TensorSource};

use super::MetadataError;
use crate::dtype;

/// The base64 characters that are decoded at once: room for the header of the highest rank, and for any tensor that
/// could hold a shape.
const HEAD: usize = 2048;

/// An array whose header has been read and agrees with the length of its text.
pub(crate) struct Array {
    dtype: DType,
    dims: Vec<i64>,
    /// Where the elements lie in the decoded bytes.
    elements: std::ops::Range<usize>,
    encoded: Bytes,
}

impl Array {
    pub(super) fn read(encoded: Bytes) -> Result<Self, MetadataError> {
        let head = BASE64_STANDARD.decode(&encoded[..encoded.len().min(HEAD)]).map_err(|_| MetadataError::Array)?;
        let mut rest = &head[..];
        let Header { dtype, element_bytes, dims, length } = Header::read(&mut rest).ok_or(MetadataError::Array)?;
        let dtype = dtype::parse(&dtype).ok_or(MetadataError::ElementType(dtype))?;

        let needed = dims.iter().try_fold(element_bytes, |bytes, &size| bytes.checked_mul(size));
        let padding = encoded.iter().rev().take(2).filter(|&&byte| byte == b'=').count();
        let (start, available) = (head.len() - rest.len(), (encoded.len() - padding) * 3 / 4);
        let end = usize::try_from(length).ok().and_then(|length| start.checked_add(length));
        match end.filter(|&end| needed == Some(length) && end <= available) {
            Some(end) => Ok(Self { dtype, dims, elements: start..end, encoded }),
            None => Err(MetadataError::Array),
        }
    }

    /// The bytes of text that reading this array has decoded.
    pub(crate) fn bytes_read(&self) -> usize {
        self.encoded.len().min(HEAD)
    }

    /// The array as a tensor. `name` stands for its elements where they are not at hand.
    pub(crate) fn into_tensor(self, name: &str) -> Result<Tensor, MetadataError> {
        let (dtype, dims) = (self.dtype, self.dims.clone());
        // TVM saves a whole byte for each element, however it has packed them, so only their type can be trusted.
        if matches!(dtype, DType::I2 | DType::I4 | DType::U2 | DType::U4) {
            return Ok(Tensor::absent(dtype, dims, name));
        }
        if self.encoded.len() > HEAD {
            return Ok(Tensor::from_source(dtype, dims, name, self));
        }
        self.decode().and_then(|bytes| Tensor::from_bytes(dtype, dims, bytes).ok()).ok_or(MetadataError::Array)
    }

    fn decode(&self) -> Option<Bytes> {
        let bytes = Bytes::from(BASE64_STANDARD.decode(&self.encoded).ok()?);
        (self.elements.end <= bytes.len()).then(|| bytes.slice(self.elements.clone()))
    }
}

impl TensorSource for Array {
    fn load(&self) -> Result<Bytes, String> {
        self.decode().ok_or_else(|| MetadataError::Array.to_string())
    }
}

/// What comes before the elements. All its numbers are little-endian.
struct Header {
    /// The element type as Relay spells it.
    dtype: String,
    element_bytes: i64,
    dims: Vec<i64>,
    /// The bytes of all the elements.
    length: i64,
}

impl Header {
    /// Reads a header from the front of `bytes`, and leaves the rest.
    fn read(bytes: &mut &[u8]) -> Option<Self> {
        const MAGIC: u64 = 0xDD5E_40F0_96B4_A13F;
        let natural = |bytes: &mut &[u8]| take(bytes).map(i64::from_le_bytes).filter(|&number| number >= 0);

        take(bytes).filter(|&magic| u64::from_le_bytes(magic) == MAGIC)?;
        let _reserved_and_device: [u8; 16] = take(bytes)?;
        let rank = u32::from_le_bytes(take(bytes)?);
        let [code, bits] = take(bytes)?;
        let _one_lane = take(bytes).filter(|&lanes| u16::from_le_bytes(lanes) == 1)?;
        let dtype = match (code, bits) {
            (0, _) => format!("int{bits}"),
            (1, _) => format!("uint{bits}"),
            (2, _) => format!("float{bits}"),
            (4, _) => format!("bfloat{bits}"),
            (6, 8) => "e4m3_float8".to_owned(),
            (7, 8) => "e5m2_float8".to_owned(),
            _ => return None,
        };
        let dims = (0..rank).map(|_| natural(bytes)).collect::<Option<_>>()?;
        Some(Self { dtype, element_bytes: bits.div_ceil(8).into(), dims, length: natural(bytes)? })
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (taken, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*taken)
}
