//! What is known of the elements of a value, so that computations on shapes stay exact.

use std::sync::Arc;

use ir_core::{DType, Dim, Tensor};

use crate::Fact;

/// An element of a floating-point tensor.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Real {
    /// A number. Constants are compared by their bits.
    Constant(f64),
    /// The exact quotient of two sizes, the second of which is positive. Either may be unknown.
    Ratio(Dim, Dim),
}

impl Real {
    /// An element about which nothing is known.
    pub const fn unknown() -> Self {
        Self::Ratio(Dim::unknown(), Dim::ONE)
    }

    /// Whether nothing is known of this element.
    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Ratio(numerator, denominator) if numerator.is_unknown() || denominator.is_unknown())
    }
}

impl PartialEq for Real {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Constant(a), Self::Constant(b)) => a.to_bits() == b.to_bits(),
            (Self::Ratio(a, b), Self::Ratio(c, d)) => a == c && b == d,
            _ => false,
        }
    }
}

impl Eq for Real {}

/// What is known of the elements of a tensor, or of the items of a sequence, optional or tuple.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Contents {
    /// Each element of a small integer or boolean tensor, in row-major order. They are signed, and any may be unknown.
    Ints(Arc<[Dim]>),
    /// Each element of a small floating-point tensor, in row-major order.
    Reals(Arc<[Real]>),
    /// The least and the greatest element of an integer tensor of any size. Both occur, unless it is empty.
    Extremes(Arc<[Dim; 2]>),
    /// The first element of an integer tensor of any size, and the step from each to the next in row-major order.
    Progression(Arc<[Dim; 2]>),
    /// The [`Extremes`](Self::Extremes) at each position of the last axis, as for a list of coordinates.
    ColumnExtremes(Arc<[[Dim; 2]]>),
    /// The value of every element of a floating-point tensor of any size. It is a [`Real::Constant`].
    Filled(Arc<Real>),
    /// Each item of a sequence or tuple, or the zero or one of an optional.
    Items(Arc<[Fact]>),
    /// The number of items of a sequence.
    Length(Arc<Dim>),
    /// A sequence that is one tensor cut along an axis. The sizes are the number of pieces, the length of the whole
    /// axis, and that of each piece but the last. Any may be unknown.
    Pieces(usize, Arc<[Dim; 3]>),
}

impl Contents {
    /// Tensors with more elements than this are not followed element by element. A later release may raise it.
    pub const MOST_ELEMENTS: usize = 1024;

    /// The elements of a small integer tensor.
    pub fn ints(elements: impl IntoIterator<Item = impl Into<Dim>>) -> Self {
        Self::Ints(elements.into_iter().map(Into::into).collect())
    }

    /// Whether a constant's elements could decide a shape: a table of positions, or a pair of numbers for each axis.
    /// Any other is a weight, and inference does not fetch it.
    #[inline]
    pub fn are_followed(tensor: &Tensor) -> bool {
        const MOST_OF_OTHER_TYPES: usize = 16;
        let most = match tensor.dtype() {
            DType::I32 | DType::I64 => Self::MOST_ELEMENTS,
            DType::Bool => MOST_OF_OTHER_TYPES,
            dtype if dtype.is_integer() && dtype.bits() >= Some(8) => MOST_OF_OTHER_TYPES,
            dtype if dtype.is_float() && dtype.bits() >= Some(16) => MOST_OF_OTHER_TYPES,
            _ => return false,
        };
        tensor.element_count().is_some_and(|count| count <= most)
    }

    /// What is worth following of a constant.
    pub fn of(tensor: &Tensor) -> Option<Self> {
        let size = |element: i128| i64::try_from(element).map_or(Dim::unknown(), Dim::constant);
        match (Self::are_followed(tensor), tensor.dtype()) {
            // Exporters write thousands of these two types, so they skip the decoder of arbitrary widths.
            (true, DType::F32) => {
                let (elements, _) = tensor.bytes().ok()?.as_chunks();
                Some(Self::Reals(elements.iter().map(|&it| Real::Constant(f32::from_le_bytes(it).into())).collect()))
            }
            (true, DType::I64) => {
                let (elements, _) = tensor.bytes().ok()?.as_chunks();
                Some(Self::ints(elements.iter().map(|&bytes| i64::from_le_bytes(bytes))))
            }
            (true, dtype) if dtype.is_float() => Some(Self::Reals(tensor.floats().ok()?.map(Real::Constant).collect())),
            (true, _) => Some(Self::Ints(tensor.ints().ok()?.map(size).collect())),
            (false, DType::I32 | DType::I64) if !tensor.is_stored() => {
                let elements = tensor.ints().ok()?;
                Some(Self::Extremes(Arc::new([size(elements.clone().min()?), size(elements.max()?)])))
            }
            (false, _) => None,
        }
    }

    pub(crate) fn any_dim(&self, test: &mut dyn FnMut(&Dim) -> bool) -> bool {
        match self {
            Self::Ints(elements) => elements.iter().any(test),
            Self::Reals(elements) => {
                elements.iter().any(|real| matches!(real, Real::Ratio(a, b) if test(a) || test(b)))
            }
            Self::Extremes(pair) | Self::Progression(pair) => pair.iter().any(test),
            Self::ColumnExtremes(columns) => columns.iter().flatten().any(test),
            Self::Items(items) => items.iter().any(|item| item.any_dim(&mut *test)),
            Self::Length(length) => test(length),
            Self::Pieces(_, sizes) => sizes.iter().any(test),
            Self::Filled(_) => false,
        }
    }

    pub(crate) fn map_dims(&self, map: &mut dyn FnMut(&Dim) -> Dim) -> Self {
        match self {
            Self::Ints(elements) => Self::Ints(elements.iter().map(map).collect()),
            Self::Reals(elements) => {
                let real = |real: &Real| match real {
                    Real::Ratio(numerator, denominator) => Real::Ratio(map(numerator), map(denominator)),
                    constant => constant.clone(),
                };
                Self::Reals(elements.iter().map(real).collect())
            }
            Self::Extremes(ends) => Self::Extremes(Arc::new(ends.each_ref().map(map))),
            Self::Progression(pair) => Self::Progression(Arc::new(pair.each_ref().map(map))),
            Self::ColumnExtremes(columns) => {
                Self::ColumnExtremes(columns.iter().map(|ends| ends.each_ref().map(&mut *map)).collect())
            }
            Self::Items(items) => Self::Items(items.iter().map(|item| item.map_dims(&mut *map)).collect()),
            Self::Length(length) => Self::Length(Arc::new(map(length))),
            Self::Pieces(axis, sizes) => Self::Pieces(*axis, Arc::new(sizes.each_ref().map(map))),
            Self::Filled(_) => self.clone(),
        }
    }

    /// What holds of a value that has either these contents or the `other`.
    pub(crate) fn join(&self, other: &Self, join_dims: &impl Fn(&Dim, &Dim) -> Dim) -> Option<Self> {
        match (self, other) {
            _ if self == other => Some(self.clone()),
            (Self::Ints(a), Self::Ints(b)) if a.len() == b.len() => {
                Some(Self::Ints(a.iter().zip(&**b).map(|(a, b)| join_dims(a, b)).collect()))
            }
            (Self::Items(a), Self::Items(b)) if a.len() == b.len() => {
                Some(Self::Items(a.iter().zip(&**b).map(|(a, b)| a.join(b, join_dims)).collect()))
            }
            _ => None,
        }
    }
}
