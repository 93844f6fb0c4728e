//! Constant tensors and their elements.
//!
//! Elements are shared little-endian bytes in row-major order, whatever format they came from. They are either in
//! memory or *stored* somewhere else and fetched on first use, so loading a model reads no weight.

mod file;
mod numbers;
mod storage;
mod text;
mod view;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use bytes::Bytes;
pub use file::{DataFile, DataFolder, FileRange, is_lfs_pointer, map_file};
pub use storage::{DataError, TensorSource};
use storage::{Place, Stored};
pub use view::{Element, View};

use crate::{DType, TensorShape, Type};

/// A constant tensor. Cloning one copies no element.
///
/// Two tensors are equal if their types and their elements' bits are. Names play no part, and a tensor whose
/// elements cannot be had equals only its own clones.
///
/// ```
/// use ir_core::Tensor;
///
/// let tensor = Tensor::from_vec([2, 2], vec![1.0f32, 2.0, 3.0, 4.5])?;
/// assert_eq!(tensor.view::<f32>()?.iter().sum::<f32>(), 10.5);
/// assert_eq!(tensor.bytes()?.len(), 16);
/// assert_eq!(tensor.to_string(), "f32[2, 2] {1.0, 2.0, 3.0, 4.5}");
/// # Ok::<(), ir_core::DataError>(())
/// ```
#[derive(Clone)]
pub struct Tensor {
    dtype: DType,
    shape: TensorShape,
    data: Data,
}

#[derive(Clone)]
enum Data {
    /// As many bytes as the type needs.
    Memory(Bytes),
    Stored(Arc<Stored>),
}

// It holds trait objects, which hide from the compiler that a panic cannot leave it half changed.
impl std::panic::UnwindSafe for Tensor {}
impl std::panic::RefUnwindSafe for Tensor {}

/// Making tensors.
impl Tensor {
    /// Tensors of up to this many elements are small: text forms spell them out, and readers keep them in memory.
    pub const SMALL: usize = 1024;

    /// A tensor of these bytes, laid out as [`bytes`](Self::bytes) describes. They are not copied.
    pub fn from_bytes(dtype: DType, shape: impl Into<TensorShape>, bytes: impl Into<Bytes>) -> Result<Self, DataError> {
        let bytes = bytes.into();
        let shape = shape.into();
        match check_length(dtype, &shape, &bytes) {
            Ok(()) => Ok(Self { dtype, shape, data: Data::Memory(bytes) }),
            Err(cause) => Err(DataError::new(format!("a tensor of type {dtype}{shape}"), cause)),
        }
    }

    /// A tensor of these elements. They are not copied.
    pub fn from_vec<T: Element>(shape: impl Into<TensorShape>, elements: Vec<T>) -> Result<Self, DataError> {
        Self::from_bytes(T::DTYPE, shape, view::into_bytes(elements))
    }

    /// A tensor of rank 1.
    pub fn vector<T: Element>(elements: Vec<T>) -> Self {
        Self { dtype: T::DTYPE, shape: [elements.len()].into(), data: Data::Memory(view::into_bytes(elements)) }
    }

    /// A tensor of rank 0.
    pub fn scalar<T: Element>(element: T) -> Self {
        Self { shape: TensorShape::scalar(), ..Self::vector(vec![element]) }
    }

    /// A tensor of strings, which need not be UTF-8.
    pub fn from_strings(
        shape: impl Into<TensorShape>,
        strings: impl IntoIterator<Item = impl AsRef<[u8]>>,
    ) -> Result<Self, DataError> {
        let mut bytes = Vec::new();
        for string in strings {
            bytes.extend((string.as_ref().len() as u64).to_le_bytes());
            bytes.extend(string.as_ref());
        }
        Self::from_bytes(DType::String, shape, bytes)
    }

    /// A tensor whose elements are not to be had, as when a model comes without its weights.
    pub fn absent(dtype: DType, shape: impl Into<TensorShape>, name: &str) -> Self {
        Self::stored(dtype, shape.into(), name, Place::Nowhere)
    }

    /// A tensor whose bytes lie in a file beside its model. The file is not opened until they are asked for.
    pub fn in_file(dtype: DType, shape: impl Into<TensorShape>, name: &str, range: FileRange) -> Self {
        Self::stored(dtype, shape.into(), name, Place::File(range))
    }

    /// A tensor whose bytes `source` gives when they are first asked for.
    pub fn from_source(dtype: DType, shape: impl Into<TensorShape>, name: &str, source: impl TensorSource) -> Self {
        Self::stored(dtype, shape.into(), name, Place::Source(Box::new(source)))
    }

    fn stored(dtype: DType, shape: TensorShape, name: &str, place: Place) -> Self {
        Self { dtype, shape, data: Data::Stored(Arc::new(Stored::new(name, place))) }
    }

    /// The same elements in memory, under another shape of the same size. They are not copied.
    pub fn reshaped(&self, shape: impl Into<TensorShape>) -> Result<Self, DataError> {
        let reshaped = Self::from_bytes(self.dtype, shape, self.bytes()?.clone())?;
        // Packed elements may differ in number and still fill as many bytes.
        match reshaped.element_count() == self.element_count() {
            true => Ok(reshaped),
            false => Err(self.error(format!("it does not fit the shape {}", reshaped.shape))),
        }
    }
}

/// Reading tensors.
impl Tensor {
    /// The element type.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The shape. Only a tensor whose elements are absent can have a size that is no number.
    pub fn shape(&self) -> &TensorShape {
        &self.shape
    }

    /// The element type and the shape together.
    pub fn ty(&self) -> Type {
        Type::tensor(self.dtype, &self.shape)
    }

    /// The sizes, if all are numbers.
    pub fn sizes(&self) -> Option<Vec<usize>> {
        self.shape.dims()?.iter().map(|size| usize::try_from(size.as_constant()?).ok()).collect()
    }

    /// The number of elements, if the sizes are numbers.
    #[inline]
    pub fn element_count(&self) -> Option<usize> {
        count_of(&self.shape)
    }

    /// Whether there are at most [`SMALL`](Self::SMALL) elements.
    pub fn is_small(&self) -> bool {
        self.element_count().is_some_and(|count| count <= Self::SMALL)
    }

    /// The length of [`bytes`](Self::bytes), if it is known without fetching them.
    pub fn byte_count(&self) -> Option<usize> {
        match &self.data {
            Data::Memory(bytes) => Some(bytes.len()),
            Data::Stored(_) => self.dtype.bytes_for(self.element_count()?),
        }
    }

    /// The elements, little-endian and in row-major order. Those of a mapped file are a slice of it.
    ///
    /// A `bool` takes a byte. Narrower types are packed from the lowest bit of each byte up, and a complex number is
    /// its real and then its imaginary part. A string is its length as a `u64`, and then its bytes.
    #[inline]
    pub fn bytes(&self) -> Result<&Bytes, DataError> {
        match &self.data {
            Data::Memory(bytes) => Ok(bytes),
            Data::Stored(stored) => stored.load(self.dtype, &self.shape),
        }
    }

    /// The elements as `T`, which must be the element type. For any type, see [`floats`](Self::floats).
    pub fn view<T: Element>(&self) -> Result<View<'_, T>, DataError> {
        self.expect(self.dtype == T::DTYPE, T::DTYPE.name())?;
        Ok(View::new(self.bytes()?))
    }

    /// The elements of a tensor of strings.
    pub fn strings(&self) -> Result<impl Iterator<Item = &[u8]>, DataError> {
        self.expect(self.dtype == DType::String, "strings")?;
        let mut rest = &self.bytes()?[..];
        Ok(std::iter::from_fn(move || take_string(&mut rest)))
    }

    /// What the model calls a stored tensor. One in memory has no name.
    pub fn name(&self) -> Option<&str> {
        self.as_stored().map(|stored| stored.name.as_str())
    }

    /// Whether the elements are fetched on first use, as a model's weights are.
    pub fn is_stored(&self) -> bool {
        self.as_stored().is_some()
    }

    /// Where the bytes are, if they are in a file beside the model.
    pub fn file_range(&self) -> Option<&FileRange> {
        if let Place::File(range) = &self.as_stored()?.place { Some(range) } else { None }
    }

    /// The source that the tensor was [made from](Self::from_source), if it is an `S`.
    pub fn source<S: TensorSource>(&self) -> Option<&S> {
        let Place::Source(source) = &self.as_stored()?.place else { return None };
        (&**source as &dyn std::any::Any).downcast_ref()
    }

    fn as_stored(&self) -> Option<&Stored> {
        if let Data::Stored(stored) = &self.data { Some(stored) } else { None }
    }

    fn expect(&self, holds: bool, wanted: &str) -> Result<(), DataError> {
        if holds { Ok(()) } else { Err(self.error(format!("its elements are {}, not {wanted}", self.dtype))) }
    }

    fn error(&self, cause: String) -> DataError {
        match self.as_stored() {
            Some(stored) => stored.error(cause),
            None => DataError::new(format!("a tensor of type {}", self.ty()), cause),
        }
    }
}

#[inline]
fn count_of(shape: &TensorShape) -> Option<usize> {
    let dims = shape.dims()?;
    let mut sizes = dims.iter().map(|size| usize::try_from(size.as_constant()?).ok());
    let product = sizes.clone().try_fold(1usize, |count, size| count.checked_mul(size?));
    // A product may overflow before it meets a 0.
    product.or_else(|| (dims.iter().any(|size| *size == 0) && sizes.all(|size| size.is_some())).then_some(0))
}

fn take_string<'b>(rest: &mut &'b [u8]) -> Option<&'b [u8]> {
    let (length, tail) = rest.split_first_chunk()?;
    let (string, tail) = tail.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
    *rest = tail;
    Some(string)
}

#[inline]
fn check_length(dtype: DType, shape: &TensorShape, mut bytes: &[u8]) -> Result<(), String> {
    let count = count_of(shape).ok_or("its sizes are not numbers that fit in memory")?;
    let (found, needed, unit) = match dtype {
        DType::String => (std::iter::from_fn(|| take_string(&mut bytes)).count(), count, "strings"),
        _ => (bytes.len(), dtype.bytes_for(count).unwrap_or(usize::MAX), "bytes"),
    };
    match found == needed {
        true if dtype == DType::String && !bytes.is_empty() => Err("its last string is cut short".to_owned()),
        true => Ok(()),
        false => Err(format!("it holds {found} {unit}, but its type needs {needed}")),
    }
}

impl PartialEq for Tensor {
    fn eq(&self, other: &Self) -> bool {
        let shares_storage =
            matches!((&self.data, &other.data), (Data::Stored(a), Data::Stored(b)) if Arc::ptr_eq(a, b));
        let has_same_bytes = || match (self.bytes(), other.bytes()) {
            (Ok(ours), Ok(theirs)) => std::ptr::eq(&ours[..], &theirs[..]) || ours == theirs,
            _ => false,
        };
        self.dtype == other.dtype && self.shape == other.shape && (shares_storage || has_same_bytes())
    }
}

impl Eq for Tensor {}

/// Only the two ends of a long tensor count, so that hashing a model's weights touches little of them.
impl Hash for Tensor {
    fn hash<H: Hasher>(&self, state: &mut H) {
        const END: usize = 256;
        (self.dtype, &self.shape).hash(state);
        match self.bytes() {
            Ok(bytes) if bytes.len() > 2 * END => (&bytes[..END], &bytes[bytes.len() - END..]).hash(state),
            Ok(bytes) => bytes[..].hash(state),
            Err(_) => self.as_stored().map(std::ptr::from_ref).hash(state),
        }
    }
}
