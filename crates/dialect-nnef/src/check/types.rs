//! The types of expressions, and the implicit casts between them.

use std::fmt;

use crate::ast::{BinaryOp, Precedence, Primitive, TypeSpec};

/// A [`TypeSpec`] that may have holes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Ty {
    /// Fits everything: the item of `[]`, or a name whose assignment was faulty.
    Unknown,
    Primitive(Primitive),
    Tensor(Option<Primitive>),
    Array(Box<Ty>),
    Tuple(Vec<Ty>),
}

impl Ty {
    pub(super) const INTEGER: Self = Self::Primitive(Primitive::Integer);
    pub(super) const LOGICAL: Self = Self::Primitive(Primitive::Logical);
    pub(super) const SCALAR: Self = Self::Primitive(Primitive::Scalar);
    pub(super) const STRING: Self = Self::Primitive(Primitive::String);

    /// `spec`, with `generic` for `?`.
    pub(super) fn instance(spec: &TypeSpec, generic: Primitive) -> Self {
        let resolve = |primitive| if primitive == Primitive::Generic { generic } else { primitive };
        match spec {
            TypeSpec::Primitive(primitive) => Self::Primitive(resolve(*primitive)),
            TypeSpec::Tensor(item) => Self::Tensor(item.map(resolve)),
            TypeSpec::Array(item) => Self::instance(item, generic).array(),
            TypeSpec::Tuple(items) => Self::Tuple(items.iter().map(|item| Self::instance(item, generic)).collect()),
        }
    }

    pub(super) fn array(self) -> Self {
        Self::Array(Box::new(self))
    }

    /// The number of parts and the depth.
    pub(super) fn measure(&self) -> (usize, usize) {
        let parts = match self {
            Self::Array(item) => std::slice::from_ref(item.as_ref()),
            Self::Tuple(items) => items,
            _ => return (1, 0),
        };
        parts.iter().map(Self::measure).fold((1, 1), |(size, depth), part| (size + part.0, depth.max(part.1 + 1)))
    }

    /// Whether this casts to `wanted`. The first `?` that `wanted` meets decides `generic`.
    pub(super) fn fits(&self, wanted: &TypeSpec, generic: &mut Option<Primitive>) -> bool {
        match (self, wanted) {
            (Self::Unknown, _) | (Self::Primitive(_) | Self::Tensor(_), TypeSpec::Tensor(None)) => true,
            (Self::Primitive(found), TypeSpec::Primitive(wanted))
            | (Self::Primitive(found) | Self::Tensor(Some(found)), TypeSpec::Tensor(Some(wanted))) => {
                found == if *wanted == Primitive::Generic { generic.get_or_insert(*found) } else { wanted }
            }
            (Self::Array(item), TypeSpec::Array(wanted)) => item.fits(wanted, generic),
            (Self::Tuple(items), TypeSpec::Tuple(wanted)) => {
                items.len() == wanted.len() && items.iter().zip(wanted).all(|(item, wanted)| item.fits(wanted, generic))
            }
            _ => false,
        }
    }

    /// The type that both cast to.
    pub(super) fn common(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Unknown, known) | (known, Self::Unknown) => Some(known.clone()),
            (Self::Primitive(_) | Self::Tensor(_), Self::Tensor(None))
            | (Self::Tensor(None), Self::Primitive(_) | Self::Tensor(_)) => Some(Self::Tensor(None)),
            (Self::Primitive(primitive), Self::Tensor(Some(item)))
            | (Self::Tensor(Some(item)), Self::Primitive(primitive)) => {
                (primitive == item).then_some(Self::Tensor(Some(*item)))
            }
            (Self::Array(left), Self::Array(right)) => left.common(right).map(Self::array),
            (Self::Tuple(left), Self::Tuple(right)) if left.len() == right.len() => {
                left.iter().zip(right).map(|(left, right)| left.common(right)).collect::<Option<_>>().map(Self::Tuple)
            }
            _ => (self == other).then(|| self.clone()),
        }
    }

    /// The type of `self operator right`, if the operator applies.
    pub(super) fn combine(&self, operator: BinaryOp, right: &Self) -> Option<Self> {
        use Primitive::{Integer, Logical, Scalar, String};
        match (self, operator, right) {
            (Self::Unknown, _, _) | (_, _, Self::Unknown) => return Some(Self::Unknown),
            (_, BinaryOp::In, Self::Array(item)) => return self.common(item).map(|_| Self::LOGICAL),
            (Self::Array(_) | Self::Primitive(String), BinaryOp::Multiply, Self::Primitive(Integer)) => {
                return Some(self.clone());
            }
            _ => {}
        }
        let operands = self.common(right)?;
        match (operator.precedence(), &operands) {
            (Precedence::Logic, Self::Primitive(Logical) | Self::Tensor(Some(Logical))) => Some(operands),
            (Precedence::Comparison, Self::Primitive(Integer | Scalar)) => Some(Self::LOGICAL),
            (Precedence::Comparison, Self::Tensor(Some(Scalar))) => Some(Self::Tensor(Some(Logical))),
            (_, Self::Primitive(_)) if matches!(operator, BinaryOp::Equal | BinaryOp::NotEqual) => Some(Self::LOGICAL),
            (_, Self::Array(_) | Self::Primitive(String)) if operator == BinaryOp::Add => Some(operands),
            (Precedence::Sum | Precedence::Product | Precedence::Power, _) => operands.is_numeric().then_some(operands),
            _ => None,
        }
    }

    /// Whether arithmetic applies. The standard has none for tensors of integers.
    pub(super) fn is_numeric(&self) -> bool {
        matches!(
            self,
            Self::Unknown
                | Self::Primitive(Primitive::Integer | Primitive::Scalar)
                | Self::Tensor(Some(Primitive::Scalar))
        )
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown => f.write_str("_"),
            Self::Primitive(primitive) => primitive.fmt(f),
            Self::Tensor(item) => TypeSpec::Tensor(*item).fmt(f),
            Self::Array(item) => write!(f, "{item}[]"),
            Self::Tuple(items) => write!(f, "({})", items.iter().map(Self::to_string).collect::<Vec<_>>().join(", ")),
        }
    }
}
