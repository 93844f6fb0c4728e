//! The types of values. Any part of a type may be unknown, and cloning one never copies its parts.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smol_str::SmolStr;

use crate::{Attribute, DType, Dim, Limit, LimitExceeded, Limits, Symbol};

/// The sizes of a tensor's axes, or nothing if even the rank is unknown.
#[derive(Clone, Default, Eq)]
pub struct TensorShape(Option<Arc<[Dim]>>);

/// Most shapes that are compared are one shared slice, which needs no look at its sizes.
impl PartialEq for TensorShape {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Some(ours), Some(theirs)) => Arc::ptr_eq(ours, theirs) || ours == theirs,
            (ours, theirs) => ours.is_none() && theirs.is_none(),
        }
    }
}

impl Hash for TensorShape {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl TensorShape {
    /// The shape of unknown rank.
    pub const fn unknown() -> Self {
        Self(None)
    }

    /// The shape of rank 0.
    pub fn scalar() -> Self {
        Self(Some(Arc::default()))
    }

    /// The shape with `rank` unknown sizes.
    pub fn of_rank(rank: usize) -> Self {
        std::iter::repeat_n(Dim::unknown(), rank).collect()
    }

    /// The sizes, if the rank is known.
    #[inline]
    pub fn dims(&self) -> Option<&[Dim]> {
        self.0.as_deref()
    }

    /// The sizes as a shared slice, if the rank is known.
    #[inline]
    pub fn into_dims(self) -> Option<Arc<[Dim]>> {
        self.0
    }

    /// The number of axes, if it is known.
    #[inline]
    pub fn rank(&self) -> Option<usize> {
        self.dims().map(<[Dim]>::len)
    }

    /// The product of the sizes.
    pub fn element_count(&self) -> Dim {
        self.dims().map_or(Dim::unknown(), |dims| dims.iter().product())
    }
}

impl<T: Into<Dim>> FromIterator<T> for TensorShape {
    #[inline]
    fn from_iter<I: IntoIterator<Item = T>>(dims: I) -> Self {
        Self(Some(dims.into_iter().map(T::into).collect()))
    }
}

impl<T: Into<Dim>, const N: usize> From<[T; N]> for TensorShape {
    fn from(dims: [T; N]) -> Self {
        dims.into_iter().collect()
    }
}

impl<T: Into<Dim>> From<Vec<T>> for TensorShape {
    #[inline]
    fn from(dims: Vec<T>) -> Self {
        dims.into_iter().collect()
    }
}

impl<T: Into<Dim> + Clone> From<&[T]> for TensorShape {
    fn from(dims: &[T]) -> Self {
        dims.iter().cloned().collect()
    }
}

impl From<Arc<[Dim]>> for TensorShape {
    #[inline]
    fn from(dims: Arc<[Dim]>) -> Self {
        Self(Some(dims))
    }
}

impl From<&TensorShape> for TensorShape {
    fn from(shape: &TensorShape) -> Self {
        shape.clone()
    }
}

/// An element type and a shape.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct TensorType {
    dtype: Option<DType>,
    shape: TensorShape,
}

impl TensorType {
    /// A tensor type. Pass `None` or [`TensorShape::unknown`] for what is not known.
    #[inline]
    pub fn new(dtype: impl Into<Option<DType>>, shape: impl Into<TensorShape>) -> Self {
        Self { dtype: dtype.into(), shape: shape.into() }
    }

    /// The same shape with another element type.
    #[inline]
    #[must_use]
    pub fn with_dtype(self, dtype: impl Into<Option<DType>>) -> Self {
        Self { dtype: dtype.into(), ..self }
    }

    /// The element type, if it is known.
    #[inline]
    pub fn dtype(&self) -> Option<DType> {
        self.dtype
    }

    /// The shape.
    #[inline]
    pub fn shape(&self) -> &TensorShape {
        &self.shape
    }

    /// The shape, by value.
    #[inline]
    pub fn into_shape(self) -> TensorShape {
        self.shape
    }
}

/// A type that a dialect defines, as data, so that inference can unify two of them without knowing the dialect.
///
/// Parameters that are [`Attribute::Type`]s unify as types, [`Attribute::None`] is one not known yet, and
/// any other must be equal. Sizes unify like a tensor's. It prints as `canonical.bias<f32>[64]`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct DialectType {
    name: SmolStr,
    parameters: Vec<Attribute>,
    dims: Vec<Dim>,
}

impl DialectType {
    /// A type with no parameters. Start the name with the dialect's: `relay.ref`.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), parameters: Vec::new(), dims: Vec::new() }
    }

    /// Sets the type and attribute parameters.
    #[must_use]
    pub fn with_parameters(self, parameters: impl IntoIterator<Item = impl Into<Attribute>>) -> Self {
        Self { parameters: parameters.into_iter().map(Into::into).collect(), ..self }
    }

    /// Sets the size parameters.
    #[must_use]
    pub fn with_dims(self, dims: impl IntoIterator<Item = impl Into<Dim>>) -> Self {
        Self { dims: dims.into_iter().map(Into::into).collect(), ..self }
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type and attribute parameters.
    pub fn parameters(&self) -> &[Attribute] {
        &self.parameters
    }

    /// The size parameters.
    pub fn dims(&self) -> &[Dim] {
        &self.dims
    }
}

/// What is known of a value's type.
///
/// ```
/// use ir_core::{DType, Dim, Type};
///
/// let image = Type::tensor(DType::F32, [Dim::named("batch"), 3.into()]);
/// assert_eq!(image.to_string(), "f32[batch, 3]");
/// assert_eq!("(?[*], sequence<i64[?]>, _)".parse::<Type>()?.parts().count(), 3);
/// # Ok::<(), ir_core::ParseError>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// Nothing is known: `_`.
    #[default]
    Unknown,
    /// `f32[n, 3]`. An unknown element type or size is `?`, and an unknown rank is `[*]`.
    Tensor(TensorType),
    /// `(f32[2], bool[])`.
    Tuple(Arc<[Type]>),
    /// `sequence<T>`: any number of values, each of which has the type.
    Sequence(Arc<Type>),
    /// `optional<T>`: a value of the type, or nothing.
    Optional(Arc<Type>),
    /// `$T`: a parameter of a polymorphic function, which equals only itself.
    Variable(Arc<str>),
    /// A dialect's own type.
    Dialect(Arc<DialectType>),
}

impl Type {
    /// A tensor type. Pass `None` or [`TensorShape::unknown`] for what is not known.
    #[inline]
    pub fn tensor(dtype: impl Into<Option<DType>>, shape: impl Into<TensorShape>) -> Self {
        Self::Tensor(TensorType::new(dtype, shape))
    }

    /// A tuple type.
    pub fn tuple(fields: impl IntoIterator<Item = Type>) -> Self {
        Self::Tuple(fields.into_iter().collect())
    }

    /// A sequence type.
    pub fn sequence(element: Type) -> Self {
        Self::Sequence(Arc::new(element))
    }

    /// An optional type.
    pub fn optional(inner: Type) -> Self {
        Self::Optional(Arc::new(inner))
    }

    /// The tensor type, if this is one.
    #[inline]
    pub fn as_tensor(&self) -> Option<&TensorType> {
        if let Self::Tensor(tensor) = self { Some(tensor) } else { None }
    }

    /// The element type, if this is a tensor and it is known.
    #[inline]
    pub fn dtype(&self) -> Option<DType> {
        self.as_tensor()?.dtype
    }

    /// The sizes of a tensor of known rank, or the size parameters of a dialect's type.
    #[inline]
    pub fn dims(&self) -> Option<&[Dim]> {
        match self {
            Self::Tensor(tensor) => tensor.shape.dims(),
            Self::Dialect(custom) => Some(&custom.dims),
            _ => None,
        }
    }

    /// The same sizes as [`dims`](Self::dims), for changing in place. They are copied first if they are shared.
    #[inline]
    pub fn dims_mut(&mut self) -> Option<&mut [Dim]> {
        match self {
            Self::Tensor(tensor) => tensor.shape.0.as_mut().map(Arc::make_mut),
            Self::Dialect(custom) => Some(&mut Arc::make_mut(custom).dims),
            _ => None,
        }
    }

    /// The types directly inside this one.
    pub fn parts(&self) -> impl Iterator<Item = &Type> {
        let (types, parameters): (&[Type], &[Attribute]) = match self {
            Self::Tuple(fields) => (fields, &[]),
            Self::Sequence(inner) | Self::Optional(inner) => (std::slice::from_ref(&**inner), &[]),
            Self::Dialect(custom) => (&[], &custom.parameters),
            Self::Unknown | Self::Tensor(_) | Self::Variable(_) => (&[], &[]),
        };
        types.iter().chain(parameters.iter().filter_map(Attribute::get))
    }

    /// Whether any size in this type, at any depth, passes `test`.
    #[inline]
    pub fn any_dim(&self, mut test: impl FnMut(&Dim) -> bool) -> bool {
        self.dims().unwrap_or_default().iter().any(&mut test)
            || (self.as_tensor().is_none() && self.any_dim_of_parts(&mut test))
    }

    fn any_dim_of_parts(&self, test: &mut dyn FnMut(&Dim) -> bool) -> bool {
        self.parts().any(|part| part.any_dim(&mut *test))
    }

    /// The symbols of every size, at any depth, in order and with repeats.
    pub fn symbols(&self) -> Vec<Symbol> {
        let mut symbols = Vec::new();
        self.any_dim(|size| {
            symbols.extend(size.symbols());
            false
        });
        symbols
    }

    /// This type with no rank or size known, at any depth. Element types stay.
    #[must_use]
    pub fn without_shapes(&self) -> Type {
        match self.as_tensor() {
            Some(tensor) => Type::tensor(tensor.dtype, TensorShape::unknown()),
            None => self.map_parts(Self::without_shapes).without_sizes(),
        }
    }

    /// This type with every size unknown, at any depth. Ranks stay.
    #[must_use]
    pub fn without_sizes(&self) -> Type {
        self.map_dims(|_| Dim::unknown())
    }

    /// Whether every part is known, with each size a constant or an expression of named symbols.
    pub fn is_exact(&self) -> bool {
        let is_known = match self {
            Self::Unknown => false,
            Self::Tensor(tensor) => tensor.dtype.is_some() && tensor.shape.0.is_some(),
            Self::Dialect(custom) => !custom.parameters.contains(&Attribute::None),
            _ => true,
        };
        let is_open =
            |dim: &Dim| dim.is_unknown() || dim.mentions(|symbol| symbol.is_fresh() || symbol.is_placeholder());
        is_known && !self.dims().unwrap_or_default().iter().any(is_open) && self.parts().all(Type::is_exact)
    }

    /// This type with new [`dims`](Self::dims). Any type that has none stays as it is.
    #[must_use]
    pub fn with_dims(&self, dims: impl IntoIterator<Item = Dim>) -> Type {
        match self {
            Self::Tensor(tensor) => Self::tensor(tensor.dtype, TensorShape::from_iter(dims)),
            Self::Dialect(custom) => DialectType::clone(custom).with_dims(dims).into(),
            _ => self.clone(),
        }
    }

    /// This type with each of its [`parts`](Self::parts) replaced.
    #[must_use]
    pub fn map_parts(&self, mut map: impl FnMut(&Type) -> Type) -> Type {
        match self {
            Self::Tuple(fields) => Self::tuple(fields.iter().map(map)),
            Self::Sequence(element) => Self::sequence(map(element)),
            Self::Optional(inner) => Self::optional(map(inner)),
            Self::Dialect(custom) => {
                let parameters =
                    custom.parameters.iter().map(|param| param.get().map_or(param.clone(), |ty| map(ty).into()));
                DialectType::clone(custom).with_parameters(parameters).into()
            }
            Self::Unknown | Self::Tensor(_) | Self::Variable(_) => self.clone(),
        }
    }

    /// This type with every size, at any depth, replaced.
    #[must_use]
    pub fn map_dims(&self, mut map: impl FnMut(&Dim) -> Dim) -> Type {
        let mapped = self.map_dims_of_parts(&mut map);
        self.dims().map(|dims| mapped.with_dims(dims.iter().map(map))).unwrap_or(mapped)
    }

    fn map_dims_of_parts(&self, map: &mut dyn FnMut(&Dim) -> Dim) -> Type {
        self.map_parts(|part| part.map_dims(&mut *map))
    }

    /// Refuses a type of too high a rank, too deep or too large. Its cost is bounded by the limits.
    #[inline]
    pub fn check_limits(&self, limits: &Limits) -> Result<(), LimitExceeded> {
        match self {
            Self::Tensor(tensor) => limits.check(Limit::Rank, tensor.shape.rank().unwrap_or(0)),
            _ => self.check_part(limits, 0, &mut 0),
        }
    }

    fn check_part(&self, limits: &Limits, depth: usize, seen: &mut usize) -> Result<(), LimitExceeded> {
        // Whatever prints a type sees it as a tree, so long sizes count too.
        const BYTES_PER_PART: usize = 256;
        let dims = self.dims().unwrap_or_default();
        limits.check(Limit::Rank, dims.len())?;
        *seen += 1 + dims.iter().map(|size| size.printed_length(|_| 0)).sum::<usize>() / BYTES_PER_PART;
        limits.check(Limit::TypeSize, *seen)?;
        limits.check(Limit::Nesting, depth)?;
        self.parts().try_for_each(|part| part.check_part(limits, depth + 1, seen))
    }
}

impl From<TensorType> for Type {
    fn from(tensor: TensorType) -> Self {
        Self::Tensor(tensor)
    }
}

impl From<DialectType> for Type {
    fn from(custom: DialectType) -> Self {
        Self::Dialect(Arc::new(custom))
    }
}

/// Writes `open`, the items with commas between them, and `close`.
pub(crate) fn write_list<T: fmt::Display>(
    f: &mut fmt::Formatter<'_>,
    [open, close]: [&str; 2],
    items: impl IntoIterator<Item = T>,
) -> fmt::Result {
    f.write_str(open)?;
    for (at, item) in items.into_iter().enumerate() {
        write!(f, "{}{item}", if at == 0 { "" } else { ", " })?;
    }
    f.write_str(close)
}

impl fmt::Display for TensorShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.dims() {
            Some(dims) => write_list(f, ["[", "]"], dims),
            None => f.write_str("[*]"),
        }
    }
}

impl fmt::Display for TensorType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.dtype.map_or("?", DType::name), self.shape)
    }
}

impl fmt::Display for DialectType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name.contains('.') && self.name.split('.').all(crate::text::is_word) {
            true => f.write_str(&self.name)?,
            false => write!(f, "!{:?}", self.name)?,
        }
        if !self.parameters.is_empty() {
            write_list(f, ["<", ">"], &self.parameters)?;
        }
        if self.dims.is_empty() { Ok(()) } else { write_list(f, ["[", "]"], &self.dims) }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown => f.write_str("_"),
            Self::Tensor(tensor) => write!(f, "{tensor}"),
            Self::Tuple(fields) => write_list(f, ["(", ")"], fields.iter()),
            Self::Sequence(element) => write!(f, "sequence<{element}>"),
            Self::Optional(inner) => write!(f, "optional<{inner}>"),
            Self::Variable(name) if crate::text::is_word(name) => write!(f, "${name}"),
            Self::Variable(name) => write!(f, "${name:?}"),
            Self::Dialect(custom) => write!(f, "{custom}"),
        }
    }
}

macro_rules! debug_as_display {
    ($($name:ty),*) => {$(
        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{self}")
            }
        }
    )*};
}

debug_as_display!(TensorShape, TensorType, DialectType, Type);
