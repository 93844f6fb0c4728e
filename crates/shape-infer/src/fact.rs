//! All that is known of one value.

use ir_core::{Attribute, DialectType, Dim, TensorShape, Type};

use crate::{Contents, Real};

/// A value's type, and what is known of its elements.
///
/// Contents are kept apart from the type so that a rule which copies a type never copies stale elements.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fact {
    /// The type.
    pub ty: Type,
    /// The elements or items.
    pub contents: Option<Contents>,
}

impl From<Type> for Fact {
    fn from(ty: Type) -> Self {
        Self { ty, contents: None }
    }
}

impl Fact {
    /// A type with contents.
    pub fn new(ty: Type, contents: impl Into<Option<Contents>>) -> Self {
        Self { ty, contents: contents.into() }
    }

    #[inline]
    pub(crate) fn any_dim(&self, mut test: impl FnMut(&Dim) -> bool) -> bool {
        self.ty.any_dim(&mut test) || self.contents.as_ref().is_some_and(|contents| contents.any_dim(&mut test))
    }

    /// A quick form of [`any_dim`](Self::any_dim). It looks only into tensors and listed numbers, and is true of the rest.
    #[inline]
    pub(crate) fn may_have_dim(&self, test: impl Fn(&Dim) -> bool) -> bool {
        let any = |sizes: &[Dim]| sizes.iter().any(&test);
        let in_type = match &self.ty {
            Type::Tensor(tensor) => tensor.shape().dims().is_some_and(any),
            other => !matches!(other, Type::Unknown),
        };
        in_type
            || self.contents.as_ref().is_some_and(|contents| match contents {
                Contents::Ints(elements) => any(elements),
                Contents::Reals(elements) => elements.iter().any(|real| matches!(real, Real::Ratio(..))),
                _ => true,
            })
    }

    pub(crate) fn map_dims(&self, mut map: impl FnMut(&Dim) -> Dim) -> Self {
        Self {
            ty: self.ty.map_dims(&mut map),
            contents: self.contents.as_ref().map(|contents| contents.map_dims(&mut map)),
        }
    }

    /// What holds of a value that has either fact. Joining only ever forgets, so a loop over it ends.
    pub(crate) fn join(&self, other: &Self, join_dims: &impl Fn(&Dim, &Dim) -> Dim) -> Self {
        let contents = self.contents.as_ref().zip(other.contents.as_ref()).and_then(|(a, b)| a.join(b, join_dims));
        let ty = match (&self.ty, &other.ty) {
            // Any type is true of the items of an empty sequence, so only its element type counts.
            (Type::Sequence(a), Type::Sequence(b))
                if a.dtype() == b.dtype() && self.has_no_items() != other.has_no_items() =>
            {
                if self.has_no_items() { &other.ty } else { &self.ty }.clone()
            }
            (left, right) => join_types(left, right, join_dims),
        };
        Self { ty, contents }
    }

    fn has_no_items(&self) -> bool {
        matches!(&self.contents, Some(Contents::Items(items)) if items.is_empty())
    }
}

fn join_types(left: &Type, right: &Type, join_dims: &impl Fn(&Dim, &Dim) -> Dim) -> Type {
    let join = |a: &Type, b: &Type| join_types(a, b, join_dims);
    let dims = left.dims().zip(right.dims()).filter(|(a, b)| a.len() == b.len());
    let dims = dims.map(|(a, b)| a.iter().zip(b).map(|(a, b)| join_dims(a, b)));
    match (left, right, dims) {
        _ if left == right => left.clone(),
        (Type::Tensor(a), Type::Tensor(b), dims) => {
            let dtype = a.dtype().filter(|_| a.dtype() == b.dtype());
            Type::tensor(dtype, dims.map_or(TensorShape::unknown(), TensorShape::from_iter))
        }
        (Type::Tuple(a), Type::Tuple(b), _) if a.len() == b.len() => {
            Type::tuple(a.iter().zip(&**b).map(|(a, b)| join(a, b)))
        }
        (Type::Sequence(a), Type::Sequence(b), _) => Type::sequence(join(a, b)),
        (Type::Optional(a), Type::Optional(b), _) => Type::optional(join(a, b)),
        (Type::Dialect(a), Type::Dialect(b), Some(dims))
            if a.name() == b.name() && a.parameters().len() == b.parameters().len() =>
        {
            let params = a.parameters().iter().zip(b.parameters()).map(|pair| match pair {
                (Attribute::Type(a), Attribute::Type(b)) => join(a, b).into(),
                (a, b) if a == b => a.clone(),
                _ => Attribute::None,
            });
            DialectType::new(a.name()).with_parameters(params).with_dims(dims).into()
        }
        _ => Type::Unknown,
    }
}
