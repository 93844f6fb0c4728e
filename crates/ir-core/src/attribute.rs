//! The compile-time parameters of operations, their kinds, and typed access to them.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::types::write_list;
use crate::{DType, Dim, Tensor, Type};

/// A compile-time parameter of an operation. Floats are compared by their bits.
///
/// Build one with `into()`, and read one with [`Attribute::get`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Attribute {
    /// Explicitly not set. It fits every [`AttrKind`].
    None,
    /// A truth value.
    Bool(bool),
    /// An integer.
    Int(i64),
    /// A floating-point number.
    Float(f64),
    /// Text.
    String(Arc<str>),
    /// A size that is no constant. `From<Dim>` turns a constant into an `Int`, so each size has one spelling.
    Dim(Dim),
    /// An element type.
    DType(DType),
    /// A type.
    Type(Type),
    /// A constant tensor.
    Tensor(Arc<Tensor>),
    /// The name of a function in the graph's table.
    Function(Arc<str>),
    /// One of the node's own regions, by its index. It also reads as that integer.
    Region(u32),
    /// Other attributes, in order.
    List(Arc<[Attribute]>),
}

/// What an operation accepts for one attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AttrKind {
    /// Anything.
    Any,
    /// [`Attribute::Bool`].
    Bool,
    /// [`Attribute::Int`] or [`Attribute::Region`].
    Int,
    /// [`Attribute::Float`] or [`Attribute::Int`].
    Float,
    /// [`Attribute::String`].
    String,
    /// [`Attribute::Dim`] or [`Attribute::Int`].
    Dim,
    /// [`Attribute::DType`].
    DType,
    /// [`Attribute::Type`].
    Type,
    /// [`Attribute::Tensor`].
    Tensor,
    /// [`Attribute::Function`].
    Function,
    /// A list whose items are all of one kind.
    List(&'static AttrKind),
}

impl AttrKind {
    /// A list of integers.
    pub const INTS: Self = Self::List(&Self::Int);
    /// A list of numbers.
    pub const FLOATS: Self = Self::List(&Self::Float);
    /// A list of sizes.
    pub const DIMS: Self = Self::List(&Self::Dim);
    /// A list of strings.
    pub const STRINGS: Self = Self::List(&Self::String);

    /// Whether `attribute` is of this kind.
    #[inline]
    pub fn accepts(self, attribute: &Attribute) -> bool {
        match (self, attribute) {
            (Self::List(kind), Attribute::List(items)) => kind.accepts_all(items),
            (Self::Any, _)
            | (_, Attribute::None)
            | (Self::Bool, Attribute::Bool(_))
            | (Self::Int | Self::Float | Self::Dim, Attribute::Int(_))
            | (Self::Int, Attribute::Region(_))
            | (Self::Float, Attribute::Float(_))
            | (Self::String, Attribute::String(_))
            | (Self::Dim, Attribute::Dim(_))
            | (Self::DType, Attribute::DType(_))
            | (Self::Type, Attribute::Type(_))
            | (Self::Tensor, Attribute::Tensor(_))
            | (Self::Function, Attribute::Function(_)) => true,
            _ => false,
        }
    }

    #[inline(never)]
    fn accepts_all(self, items: &[Attribute]) -> bool {
        items.iter().all(|item| self.accepts(item))
    }
}

impl fmt::Display for AttrKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Any => "anything",
            Self::Bool => "a boolean",
            Self::Int => "an integer",
            Self::Float => "a number",
            Self::String => "a string",
            Self::Dim => "a size",
            Self::DType => "an element type",
            Self::Type => "a type",
            Self::Tensor => "a tensor",
            Self::Function => "a function",
            Self::List(kind) => return write!(f, "a list, each item {kind}"),
        })
    }
}

impl Attribute {
    /// A reference to the function of this name.
    pub fn function(name: &str) -> Self {
        Self::Function(name.into())
    }

    /// The attribute as a `T`, if it is one.
    ///
    /// ```
    /// let pads = ir_core::Attribute::from([[1, 2], [3, 4]]);
    /// assert_eq!(pads.get::<Vec<[i64; 2]>>(), Some(vec![[1, 2], [3, 4]]));
    /// assert_eq!(pads.get::<&str>(), None);
    /// ```
    #[inline]
    pub fn get<'a, T: FromAttribute<'a>>(&'a self) -> Option<T> {
        T::from_attribute(self)
    }

    /// Calls `visit` with this attribute or, for a list, with each item at any depth.
    pub fn for_each_item<'a>(&'a self, visit: &mut impl FnMut(&'a Attribute)) {
        match self {
            Self::List(items) => items.iter().for_each(|item| item.for_each_item(visit)),
            single => visit(single),
        }
    }

    /// This attribute or, for a list, each item at any depth, replaced by what `map` has for it.
    #[must_use]
    pub fn map_items(&self, map: &mut impl FnMut(&Attribute) -> Option<Attribute>) -> Attribute {
        match self {
            Self::List(items) => items.iter().map(|item| item.map_items(map)).collect(),
            single => map(single).unwrap_or_else(|| single.clone()),
        }
    }

    /// The symbols of every size in it, those of types too, with repeats.
    pub fn symbols(&self) -> Vec<crate::Symbol> {
        let mut symbols = Vec::new();
        self.for_each_item(&mut |item| match item {
            Self::Dim(size) => symbols.extend(size.symbols()),
            Self::Type(ty) => symbols.extend(ty.symbols()),
            _ => {}
        });
        symbols
    }

    /// This attribute with every size in it replaced, those of types too.
    #[must_use]
    pub fn map_dims(&self, mut map: impl FnMut(&Dim) -> Dim) -> Attribute {
        self.map_items(&mut |item| match item {
            Self::Dim(size) => Some(map(size).into()),
            Self::Type(ty) => Some(ty.map_dims(&mut map).into()),
            _ => None,
        })
    }
}

/// A Rust type that an [`Attribute`] can be read as.
pub trait FromAttribute<'a>: Sized {
    /// The value, if the attribute is of this type.
    fn from_attribute(attribute: &'a Attribute) -> Option<Self>;
}

macro_rules! readable_as {
    ($($target:ty { $($pattern:pat => $value:expr),* })*) => {$(
        impl<'a> FromAttribute<'a> for $target {
            #[inline]
            fn from_attribute(attribute: &'a Attribute) -> Option<Self> {
                match attribute {
                    $($pattern => $value,)*
                    _ => None,
                }
            }
        }
    )*};
}

readable_as! {
    bool { Attribute::Bool(value) => Some(*value), Attribute::Int(value) => Some(*value != 0) }
    i64 { Attribute::Int(value) => Some(*value), Attribute::Region(index) => Some((*index).into()) }
    usize { Attribute::Int(value) => usize::try_from(*value).ok(), Attribute::Region(index) => Some(*index as usize) }
    f64 { Attribute::Float(value) => Some(*value), Attribute::Int(value) => Some(*value as f64) }
    &'a str { Attribute::String(text) | Attribute::Function(text) => Some(text) }
    Dim { Attribute::Dim(dim) => Some(dim.clone()), Attribute::Int(value) => Some(Dim::constant(*value)) }
    DType { Attribute::DType(dtype) => Some(*dtype) }
    &'a Type { Attribute::Type(ty) => Some(ty) }
    &'a Tensor { Attribute::Tensor(tensor) => Some(tensor) }
    &'a [Attribute] { Attribute::List(items) => Some(items) }
}

impl<'a> FromAttribute<'a> for &'a Attribute {
    fn from_attribute(attribute: &'a Attribute) -> Option<Self> {
        Some(attribute)
    }
}

impl<'a, T: FromAttribute<'a>> FromAttribute<'a> for Option<T> {
    fn from_attribute(attribute: &'a Attribute) -> Option<Self> {
        if matches!(attribute, Attribute::None) { Some(None) } else { attribute.get().map(Some) }
    }
}

impl<'a, T: FromAttribute<'a>> FromAttribute<'a> for Vec<T> {
    fn from_attribute(attribute: &'a Attribute) -> Option<Self> {
        attribute.get::<&[Attribute]>()?.iter().map(Attribute::get).collect()
    }
}

impl<'a, T: FromAttribute<'a>, const N: usize> FromAttribute<'a> for [T; N] {
    fn from_attribute(attribute: &'a Attribute) -> Option<Self> {
        attribute.get::<Vec<T>>()?.try_into().ok()
    }
}

macro_rules! made_from {
    ($($source:ty, $value:ident => $attribute:expr;)*) => {$(
        impl From<$source> for Attribute {
            #[inline]
            fn from($value: $source) -> Self {
                $attribute
            }
        }
    )*};
}

made_from! {
    bool, value => Self::Bool(value);
    i32, value => Self::Int(value.into());
    i64, value => Self::Int(value);
    usize, value => Dim::from(value).into();
    f64, value => Self::Float(value);
    &str, text => Self::String(text.into());
    String, text => Self::String(text.into());
    Dim, dim => dim.as_constant().map_or(Self::Dim(dim.with_origin(0)), Self::Int);
    DType, dtype => Self::DType(dtype);
    Type, ty => Self::Type(ty);
    Tensor, tensor => Self::Tensor(Arc::new(tensor));
    &Attribute, attribute => attribute.clone();
}

impl<T: Into<Attribute>> From<Option<T>> for Attribute {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::None, T::into)
    }
}

impl<T: Into<Attribute>> FromIterator<T> for Attribute {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(T::into).collect())
    }
}

impl<T: Into<Attribute>> From<Vec<T>> for Attribute {
    fn from(items: Vec<T>) -> Self {
        items.into_iter().collect()
    }
}

impl<T: Into<Attribute>, const N: usize> From<[T; N]> for Attribute {
    fn from(items: [T; N]) -> Self {
        items.into_iter().collect()
    }
}

impl<T: Into<Attribute> + Clone> From<&[T]> for Attribute {
    fn from(items: &[T]) -> Self {
        items.iter().cloned().collect()
    }
}

impl PartialEq for Attribute {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::None, Self::None) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::String(a), Self::String(b)) | (Self::Function(a), Self::Function(b)) => a == b,
            (Self::Dim(a), Self::Dim(b)) => a == b,
            (Self::DType(a), Self::DType(b)) => a == b,
            (Self::Type(a), Self::Type(b)) => a == b,
            (Self::Tensor(a), Self::Tensor(b)) => a == b,
            (Self::Region(a), Self::Region(b)) => a == b,
            (Self::List(a), Self::List(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Attribute {}

impl Hash for Attribute {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Self::None => {}
            Self::Bool(value) => value.hash(state),
            Self::Int(value) => value.hash(state),
            Self::Float(value) => value.to_bits().hash(state),
            Self::String(text) | Self::Function(text) => text.hash(state),
            Self::Dim(dim) => dim.hash(state),
            Self::DType(dtype) => dtype.hash(state),
            Self::Type(ty) => ty.hash(state),
            Self::Tensor(tensor) => tensor.hash(state),
            Self::Region(index) => index.hash(state),
            Self::List(items) => items.hash(state),
        }
    }
}

impl fmt::Display for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("none"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) if value.is_nan() => f.write_str("nan"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::String(text) => write!(f, "{text:?}"),
            Self::Dim(dim) => write!(f, "dim({dim})"),
            Self::DType(dtype) => write!(f, "{dtype}"),
            Self::Type(ty) => write!(f, "{ty}"),
            Self::Tensor(tensor) => write!(f, "{tensor}"),
            Self::Function(name) => write!(f, "@{name:?}"),
            Self::Region(index) => write!(f, "region({index})"),
            Self::List(items) => write_list(f, ["[", "]"], items.iter()),
        }
    }
}
