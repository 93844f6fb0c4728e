//! The 128 bytes that open a tensor's `.dat` file. The data after them is read only if it could be the scales
//! of a resize.

use std::io::Read;

use ir_core::{Bytes, DType, Tensor};

pub(super) const LENGTH: usize = 128;
const MAGIC: [u8; 2] = [0x4e, 0xef];
const MOST_AXES: usize = 8;
const KHRONOS: u32 = 0;

/// Why a `.dat` file has no usable header.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum HeaderError {
    #[error("its header cannot be read: {0}")]
    Unreadable(std::io::ErrorKind),
    #[error("it is no NNEF tensor file")]
    Magic,
    #[error("it claims rank {0}, and the format allows {MOST_AXES}")]
    Rank(u32),
}

/// What a tensor file says about its tensor.
#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub(crate) shape: Vec<u32>,
    /// `None` for a vendor's own item type or an odd width.
    pub(crate) dtype: Option<DType>,
    pub(crate) bits: u32,
    /// The items of an `f32` vector that is no longer than a shape.
    pub(crate) scales: Option<Vec<f32>>,
}

impl Header {
    pub(super) fn read(mut file: impl Read) -> Result<Self, HeaderError> {
        let mut bytes = [0; LENGTH];
        file.read_exact(&mut bytes).map_err(|error| HeaderError::Unreadable(error.kind()))?;
        if !bytes.starts_with(&MAGIC) {
            return Err(HeaderError::Magic);
        }
        let (words, _) = bytes.as_chunks::<4>();
        let word = |index: usize| u32::from_le_bytes(words[index]);
        let (rank, bits, code, has_sign) = (word(2), word(11), word(12), word(13) != 0);
        let axes = usize::try_from(rank).ok().filter(|&axes| axes <= MOST_AXES).ok_or(HeaderError::Rank(rank))?;
        let dtype = if code >> 16 == KHRONOS { item_type(code, bits, has_sign) } else { None };
        let shape: Vec<u32> = (3..3 + axes).map(word).collect();
        let scales = match (&shape[..], dtype) {
            (&[length], Some(DType::F32)) => short_vector(file, length),
            _ => None,
        };
        Ok(Self { shape, dtype, bits, scales })
    }
}

/// The `.dat` file of a tensor.
pub(crate) fn tensor_file(tensor: &Tensor) -> Result<Bytes, String> {
    const VERSION: [u8; 2] = [1, 0];
    let (dtype, items) = (tensor.dtype(), tensor.bytes().map_err(|error| error.cause().to_owned())?);
    let pack = |eight: &[u8]| eight.iter().zip((0..8).rev()).map(|(&item, bit)| u8::from(item != 0) << bit).sum();
    let items: Bytes = if dtype == DType::Bool { items.chunks(8).map(pack).collect() } else { items.clone() };
    let bits = dtype.bits().unwrap_or(0);
    let code = [0, 1, 4, 5].into_iter().find(|&code| item_type(code, bits, false) == Some(dtype));
    let sizes = tensor.sizes().filter(|sizes| sizes.len() <= MOST_AXES);
    let words = code.zip(sizes).and_then(|(code, mut sizes)| {
        let rank = sizes.len();
        sizes.resize(MOST_AXES, 0);
        let words = [items.len(), rank].into_iter().chain(sizes).chain([bits as usize, code as usize]);
        words.map(|word| u32::try_from(word).ok()).collect::<Option<Vec<u32>>>()
    });
    let words = words.ok_or_else(|| format!("a tensor file cannot hold {}", tensor.ty()))?;
    let mut file: Vec<u8> =
        MAGIC.into_iter().chain(VERSION).chain(words.into_iter().flat_map(u32::to_le_bytes)).collect();
    file.resize(LENGTH, 0);
    file.extend(&items);
    Ok(file.into())
}

/// `None` also if the data is missing, since no weight is needed.
fn short_vector(mut data: impl Read, length: u32) -> Option<Vec<f32>> {
    let mut items = [[0; 4]; MOST_AXES];
    let items = items.get_mut(..usize::try_from(length).ok()?)?;
    data.read_exact(items.as_flattened_mut()).ok()?;
    Some(items.iter().copied().map(f32::from_le_bytes).collect())
}

/// `has_sign` is the deprecated way to mark code 1 as signed.
fn item_type(code: u32, bits: u32, has_sign: bool) -> Option<DType> {
    match (code, bits) {
        (0, 16) => Some(DType::F16),
        (0, 32) => Some(DType::F32),
        (0, 64) => Some(DType::F64),
        (1, _) => integer_type(has_sign, bits.into()),
        (2, _) => integer_type(false, bits.into()),
        (3 | 4, _) => integer_type(true, bits.into()),
        (5, _) => Some(DType::Bool),
        _ => None,
    }
}

pub(crate) fn integer_type(is_signed: bool, bits: i64) -> Option<DType> {
    let (signed, unsigned) = match bits {
        8 => (DType::I8, DType::U8),
        16 => (DType::I16, DType::U16),
        32 => (DType::I32, DType::U32),
        64 => (DType::I64, DType::U64),
        _ => return None,
    };
    Some(if is_signed { signed } else { unsigned })
}
