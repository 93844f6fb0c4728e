//! A tensor's bytes seen as Rust's own numbers.

use std::fmt;
use std::marker::PhantomData;

use bytes::Bytes;
use half::{bf16, f16};

use crate::DType;

/// A Rust type that is the element of some [`DType`].
pub trait Element: sealed::Plain {
    /// That type.
    const DTYPE: DType;
}

mod sealed {
    pub trait Plain: bytemuck::NoUninit + bytemuck::CheckedBitPattern + Send + Sync {
        /// The element whose little-endian bytes start `bytes`.
        fn read(bytes: &[u8]) -> Option<Self>;
    }
}

macro_rules! elements {
    ($($rust:ty => $dtype:ident,)*) => {$(
        impl Element for $rust {
            const DTYPE: DType = DType::$dtype;
        }

        impl sealed::Plain for $rust {
            #[inline]
            fn read(bytes: &[u8]) -> Option<Self> {
                bytes.first_chunk().copied().map(Self::from_le_bytes)
            }
        }
    )*};
}

elements! {
    i8 => I8, i16 => I16, i32 => I32, i64 => I64,
    u8 => U8, u16 => U16, u32 => U32, u64 => U64,
    f16 => F16, bf16 => BF16, f32 => F32, f64 => F64,
}

impl Element for bool {
    const DTYPE: DType = DType::Bool;
}

impl sealed::Plain for bool {
    #[inline]
    fn read(bytes: &[u8]) -> Option<Self> {
        bytes.first().map(|&byte| byte != 0)
    }
}

pub(super) fn into_bytes<T: Element>(elements: Vec<T>) -> Bytes {
    struct Owner<T>(Vec<T>);

    impl<T: Element> AsRef<[u8]> for Owner<T> {
        fn as_ref(&self) -> &[u8] {
            bytemuck::cast_slice(&self.0)
        }
    }

    let native = Bytes::from_owner(Owner(elements));
    match cfg!(target_endian = "little") {
        true => native,
        false => native.chunks(size_of::<T>()).flat_map(|element| element.iter().rev().copied()).collect(),
    }
}

/// The elements of a tensor, read in place. Files do not align their tensors, so this is not always a slice.
#[derive(Clone, Copy)]
pub struct View<'t, T> {
    bytes: &'t [u8],
    element: PhantomData<T>,
}

impl<'t, T: Element> View<'t, T> {
    pub(super) fn new(bytes: &'t [u8]) -> Self {
        Self { bytes, element: PhantomData }
    }

    /// The number of elements.
    pub fn len(self) -> usize {
        self.bytes.len() / size_of::<T>()
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.bytes.is_empty()
    }

    /// The element at a position in row-major order.
    #[inline]
    pub fn get(self, index: usize) -> Option<T> {
        T::read(self.bytes.get(index.checked_mul(size_of::<T>())?..)?)
    }

    /// The elements, in row-major order.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = T> + DoubleEndedIterator + Clone {
        self.bytes.chunks_exact(size_of::<T>()).map(|chunk| T::read(chunk).expect("a chunk is one element"))
    }

    /// The elements as a slice, if the bytes happen to be aligned for one.
    pub fn as_slice(self) -> Option<&'t [T]> {
        bytemuck::checked::try_cast_slice(self.bytes).ok().filter(|_| cfg!(target_endian = "little"))
    }

    /// A copy of the elements.
    pub fn to_vec(self) -> Vec<T> {
        self.iter().collect()
    }
}

impl<T: Element + fmt::Debug> fmt::Debug for View<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
