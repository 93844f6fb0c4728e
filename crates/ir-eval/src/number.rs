//! The two types that all arithmetic is done in, and their conversions from and to elements.
//!
//! Only these short loops exist once for each element type. An operation exists once or twice.

use ir_core::{DType, Tensor, bf16, f16};

use crate::{Evaluator, sizes};

/// What an element is computed as: `f64` or `i128`.
///
/// | | reads | becomes a float | becomes an integer | becomes a `bool` |
/// | --- | --- | --- | --- | --- |
/// | `f64` | any real number | rounded | truncated, and declined if out of range | true unless 0 |
/// | `i128` | integers and `bool` | rounded | wrapped | true unless 0 |
///
/// A float of 16 bits is rounded by way of `f32`. Packed types and floats of 8 bits can be read, but not computed.
pub trait Number: Copy + Default + PartialOrd + sealed::Coded {}

impl Number for f64 {}
impl Number for i128 {}

pub(crate) mod sealed {
    use ir_core::DType;

    pub trait Coded: Sized {
        /// Fills `numbers` from the elements at the start of `bytes`.
        fn decode(dtype: DType, bytes: &[u8], numbers: &mut [Self]) -> Option<()>;
        /// Appends the elements that `numbers` become.
        fn encode(dtype: DType, numbers: &[Self], bytes: &mut Vec<u8>) -> Option<()>;
    }
}

fn read<const WIDTH: usize, T>(bytes: &[u8], numbers: &mut [T], decode: impl Fn([u8; WIDTH]) -> T) {
    numbers.iter_mut().zip(bytes.as_chunks().0).for_each(|(number, &cell)| *number = decode(cell));
}

fn write<const WIDTH: usize, T: Copy>(numbers: &[T], bytes: &mut Vec<u8>, encode: impl Fn(T) -> [u8; WIDTH]) {
    let start = bytes.len();
    bytes.resize(start + numbers.len() * WIDTH, 0);
    bytes[start..].as_chunks_mut().0.iter_mut().zip(numbers).for_each(|(cell, &number)| *cell = encode(number));
}

/// Implements [`sealed::Coded`]. `reads` lists the element types that it decodes besides integers and `bool`, and
/// `accepts` says whether numbers may be encoded as integers of a range.
macro_rules! coded {
    ($number:ty, reads { $($read:pat => $decode:expr,)* } accepts $accepts:expr) => {
        coded!(@ $number, { $($read => $decode,)* } $accepts,
            I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64);
    };
    (@ $number:ty, { $($read:pat => $decode:expr,)* } $accepts:expr, $($dtype:ident $int:ty),*) => {
        impl sealed::Coded for $number {
            fn decode(dtype: DType, bytes: &[u8], numbers: &mut [Self]) -> Option<()> {
                match dtype {
                    $($read => read(bytes, numbers, $decode),)*
                    $(DType::$dtype => read(bytes, numbers, |cell| <$int>::from_le_bytes(cell) as Self),)*
                    DType::Bool => read(bytes, numbers, |[byte]| Self::from(byte != 0)),
                    _ => return None,
                }
                Some(())
            }

            fn encode(dtype: DType, numbers: &[Self], bytes: &mut Vec<u8>) -> Option<()> {
                match dtype {
                    $(DType::$dtype if $accepts(numbers, <$int>::MIN.into(), <$int>::MAX.into()) => {
                        write(numbers, bytes, |number| (number as $int).to_le_bytes());
                    })*
                    DType::Bool => write(numbers, bytes, |number| [u8::from(number != Self::default())]),
                    DType::F16 => write(numbers, bytes, |number| f16::from_f32(number as f32).to_le_bytes()),
                    DType::BF16 => write(numbers, bytes, |number| bf16::from_f32(number as f32).to_le_bytes()),
                    DType::F32 => write(numbers, bytes, |number| (number as f32).to_le_bytes()),
                    DType::F64 => write(numbers, bytes, |number| (number as f64).to_le_bytes()),
                    _ => return None,
                }
                Some(())
            }
        }
    };
}

coded!(i128, reads {} accepts |_, _: i128, _: i128| true);
coded!(f64, reads {
    DType::F16 => |cell| f16::from_le_bytes(cell).to_f32().into(),
    DType::BF16 => |cell| bf16::from_le_bytes(cell).to_f32().into(),
    DType::F32 => |cell| f32::from_le_bytes(cell).into(),
    DType::F64 => f64::from_le_bytes,
} accepts truncate_into);

/// Whether the whole part of each number is in a range. Both bounds that are compared with are exact in `f64`.
fn truncate_into(numbers: &[f64], least: i128, greatest: i128) -> bool {
    let (start, end) = (least as f64, (greatest + 1) as f64);
    numbers.iter().all(|&number| number - start > -1.0 && number < end)
}

/// The elements of a tensor, ready to be read as numbers.
pub(crate) struct Reader {
    tensor: Tensor,
    width: usize,
}

impl Reader {
    pub(crate) fn new(x: &Tensor) -> Option<Self> {
        // Packed types and floats of 8 bits have no decoder, so they are widened first.
        let is_narrow = x.dtype().bits()? < 8 || (x.dtype().is_float() && x.dtype().bits()? == 8);
        let tensor = match x.dtype() {
            dtype if is_narrow && dtype.is_float() => Tensor::vector(x.floats().ok()?.map(|it| it as f32).collect()),
            dtype if is_narrow && dtype.is_integer() => Tensor::vector(x.ints().ok()?.map(|it| it as i8).collect()),
            _ => x.clone(),
        };
        Some(Self { width: tensor.dtype().bytes_for(1)?, tensor })
    }

    /// Fills `numbers` with the elements from `offset` on.
    pub(crate) fn read<N: Number>(&self, offset: usize, numbers: &mut [N]) -> Option<()> {
        N::decode(self.tensor.dtype(), self.tensor.bytes().ok()?.get(offset * self.width..)?, numbers)
    }
}

/// Between tensors and plain numbers.
impl Evaluator {
    /// The elements of `x`, in row-major order.
    pub fn numbers<N: Number>(&self, x: &Tensor) -> Option<Vec<N>> {
        // A tensor without its elements may claim any size.
        x.bytes().ok()?;
        let count = x.element_count()?;
        self.spend(count)?;
        let mut numbers = vec![N::default(); count];
        Reader::new(x)?.read(0, &mut numbers).map(|()| numbers)
    }

    /// A tensor of these numbers.
    pub fn tensor<N: Number>(&self, dtype: DType, sizes: &[usize], numbers: &[N]) -> Option<Tensor> {
        self.encoded(dtype, sizes, &mut |_, bytes| N::encode(dtype, numbers, bytes))
    }

    /// A tensor with `element(index)` at each index. It is called in row-major order, and costs `steps` each time.
    pub fn tabulate<N: Number>(
        &self,
        dtype: DType,
        sizes: &[usize],
        steps: usize,
        element: &mut dyn FnMut(&[usize]) -> Option<N>,
    ) -> Option<Tensor> {
        self.encoded(dtype, sizes, &mut |count, bytes| {
            self.spend(count.checked_mul(steps.checked_add(sizes.len())?)?)?;
            sizes::for_each_index(sizes, &mut |index| N::encode(dtype, &[element(index)?], bytes))
        })
    }

    /// A tensor whose bytes `fill` appends, given the number of elements. It is not called for an empty one.
    pub(crate) fn encoded(
        &self,
        dtype: DType,
        sizes: &[usize],
        fill: &mut dyn FnMut(usize, &mut Vec<u8>) -> Option<()>,
    ) -> Option<Tensor> {
        let (count, mut bytes) = (self.reserve(dtype, sizes)?, Vec::new());
        bytes.try_reserve_exact(dtype.bytes_for(count)?).ok()?;
        if count > 0 {
            fill(count, &mut bytes)?;
        }
        Tensor::from_bytes(dtype, sizes, bytes).ok()
    }
}
