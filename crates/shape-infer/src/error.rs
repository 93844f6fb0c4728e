//! Why a rule stopped.

use std::borrow::Cow;

use ir_core::{Constraint, DType, Dim, LimitExceeded, Type};

/// Why a node cannot run. It holds the facts that disagree; the engine adds the node, its place and their origins.
///
/// The first three variants stop a rule without finding fault with its node. Rules build the others, so their fields
/// are final: a new kind of fault gets a new variant.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant and fields are")]
pub enum ShapeError {
    /// The rule needs something that is not known yet. What it has stated stands, and it runs again if more is learned.
    #[error("not known yet")]
    NotYetKnown,
    /// The rule does not cover this operation. The results stay unknown, with one warning.
    #[error("no shape rule")]
    NoRule,
    /// The node stands for a fault that was reported elsewhere. Its results count as errored, and nothing is said.
    #[error("already reported")]
    Reported,
    #[error("expected rank {expected}, found rank {found}")]
    Rank { expected: usize, found: usize },
    #[error("sizes {left} and {right} must be equal")]
    Mismatch { left: Dim, right: Dim },
    #[error("cannot broadcast {left} with {right} on axis {axis}")]
    Broadcast { axis: usize, left: Dim, right: Dim },
    #[error("{left} must be at least {right}")]
    TooSmall { left: Dim, right: Dim },
    #[error("{left} must be at most {right}")]
    TooLarge { left: Dim, right: Dim },
    #[error("{left} must be divisible by {right}")]
    Indivisible { left: Dim, right: Dim },
    #[error("axis {axis} would have the negative size {size}")]
    NegativeSize { axis: usize, size: Dim },
    #[error("{0} cannot hold")]
    Unsatisfiable(Constraint),
    #[error("element types {left} and {right} must be equal")]
    DType { left: DType, right: DType },
    #[error("expected {expected}, found {found}")]
    Type { expected: Type, found: Type },
    #[error("axis {axis} is out of range for rank {rank}")]
    Axis { axis: i64, rank: usize },
    #[error("attribute `{name}` is missing or malformed")]
    Attribute { name: String },
    #[error(transparent)]
    Limit(#[from] LimitExceeded),
    /// Any other cause, in words.
    #[error("{0}")]
    Invalid(Cow<'static, str>),
    /// Another error, with the part of the node that it concerns. See [`About`].
    #[error("{subject}: {cause}")]
    #[non_exhaustive]
    About { subject: Cow<'static, str>, cause: Box<ShapeError> },
}

impl ShapeError {
    /// An error that no other variant describes. Put the offending sizes in the message.
    pub fn invalid(cause: impl Into<Cow<'static, str>>) -> Self {
        Self::Invalid(cause.into())
    }

    /// The sizes that disagree, whose origins are worth showing.
    pub(crate) fn sizes(&self) -> Vec<&Dim> {
        match self {
            Self::Mismatch { left, right }
            | Self::Broadcast { left, right, .. }
            | Self::TooSmall { left, right }
            | Self::TooLarge { left, right }
            | Self::Indivisible { left, right } => vec![left, right],
            Self::NegativeSize { size, .. } => vec![size],
            Self::Unsatisfiable(constraint) => constraint.sizes().collect(),
            Self::About { cause, .. } => cause.sizes(),
            _ => Vec::new(),
        }
    }

    /// Replaces each size that the message shows.
    pub(crate) fn map_sizes(&mut self, map: &impl Fn(&Dim) -> Dim) {
        match self {
            Self::Mismatch { left, right }
            | Self::Broadcast { left, right, .. }
            | Self::TooSmall { left, right }
            | Self::TooLarge { left, right }
            | Self::Indivisible { left, right } => (*left, *right) = (map(left), map(right)),
            Self::NegativeSize { size, .. } => *size = map(size),
            Self::Unsatisfiable(constraint) => *constraint = constraint.map_sizes(map),
            Self::Type { expected, found } => (*expected, *found) = (expected.map_dims(map), found.map_dims(map)),
            Self::About { cause, .. } => cause.map_sizes(map),
            _ => {}
        }
    }
}

/// Says which part of a node an error concerns: `cx.require_equal(&c, &k).about("input channels")?`.
pub trait About {
    /// Prefixes an error's message with `subject`.
    #[must_use]
    fn about(self, subject: impl Into<Cow<'static, str>>) -> Self;
}

impl About for ShapeError {
    fn about(self, subject: impl Into<Cow<'static, str>>) -> Self {
        match self {
            Self::NotYetKnown | Self::NoRule | Self::Reported | Self::Limit(_) => self,
            cause => Self::About { subject: subject.into(), cause: Box::new(cause) },
        }
    }
}

impl<T> About for Result<T, ShapeError> {
    #[inline]
    fn about(self, subject: impl Into<Cow<'static, str>>) -> Self {
        self.map_err(|error| error.about(subject))
    }
}
