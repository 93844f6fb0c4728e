//! Constant tensors, as attributes hold them.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::types::write_list;
use crate::{Attribute, DType, TensorShape, Type};

/// The elements of a [`Tensor`], in row-major order. Floats are compared by their bits.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum TensorData {
    /// Integers, or booleans as 0 and 1.
    Ints(Vec<i64>),
    /// Floating-point numbers.
    Floats(Vec<f64>),
    /// Strings.
    Strings(Vec<String>),
    /// Elements kept elsewhere, such as a model's weights, under a name that identifies them.
    Reference(Arc<str>),
}

impl TensorData {
    /// Elements kept elsewhere under `name`.
    pub fn reference(name: &str) -> Self {
        Self::Reference(name.into())
    }

    /// The number of elements, unless they are kept elsewhere.
    pub fn count(&self) -> Option<usize> {
        match self {
            Self::Ints(elements) => Some(elements.len()),
            Self::Floats(elements) => Some(elements.len()),
            Self::Strings(elements) => Some(elements.len()),
            Self::Reference(_) => None,
        }
    }

    /// Whether these are the kind of elements that `dtype` needs.
    pub(crate) fn fits(&self, dtype: DType) -> bool {
        let is_integral = dtype.is_integer() || dtype == DType::Bool;
        match self {
            Self::Ints(_) => !dtype.is_float() && dtype != DType::String,
            Self::Floats(_) => !is_integral && dtype != DType::String,
            Self::Strings(_) => dtype == DType::String,
            Self::Reference(_) => true,
        }
    }
}

impl PartialEq for TensorData {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Ints(a), Self::Ints(b)) => a == b,
            (Self::Floats(a), Self::Floats(b)) => a.iter().map(|x| x.to_bits()).eq(b.iter().map(|x| x.to_bits())),
            (Self::Strings(a), Self::Strings(b)) => a == b,
            (Self::Reference(a), Self::Reference(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for TensorData {}

impl Hash for TensorData {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Ints(elements) => elements.hash(state),
            Self::Floats(elements) => elements.iter().for_each(|element| element.to_bits().hash(state)),
            Self::Strings(elements) => elements.hash(state),
            Self::Reference(name) => name.hash(state),
        }
    }
}

/// A constant tensor. The verifier checks that its data fits its element type and its shape.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tensor {
    dtype: DType,
    shape: TensorShape,
    data: TensorData,
}

impl Tensor {
    /// A constant of the given type and elements.
    pub fn new(dtype: DType, shape: impl Into<TensorShape>, data: TensorData) -> Self {
        Self { dtype, shape: shape.into(), data }
    }

    /// The element type.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The shape.
    pub fn shape(&self) -> &TensorShape {
        &self.shape
    }

    /// The element type and the shape together.
    pub fn ty(&self) -> Type {
        Type::tensor(self.dtype, &self.shape)
    }

    /// The elements.
    pub fn data(&self) -> &TensorData {
        &self.data
    }
}

/// `i64[2] {3, 4}`, or `f32[64, 3] @"name"` for elements kept elsewhere.
impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{} ", self.dtype, self.shape)?;
        match &self.data {
            TensorData::Ints(elements) => write_list(f, ["{", "}"], elements),
            TensorData::Floats(elements) => write_list(f, ["{", "}"], elements.iter().copied().map(Attribute::Float)),
            TensorData::Strings(elements) => write_list(f, ["{", "}"], elements.iter().map(|text| format!("{text:?}"))),
            TensorData::Reference(name) => write!(f, "@{name:?}"),
        }
    }
}
