//! The bounds that keep a hostile or broken file from costing unbounded time, memory or stack.

use std::fmt;

/// Something that a file could make arbitrarily large.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Limit {
    /// How deep expressions, calls, types and regions nest. The default fits a 2 MiB stack.
    Nesting,
    /// The nodes, array elements and steps that expanding a model's functions and loops may cost.
    Expansion,
    /// The axes of one tensor.
    Rank,
    /// The operators and operands of one symbolic size.
    ExpressionSize,
    /// The parts of one type, counted as a tree. A part with long sizes counts as several.
    TypeSize,
    /// The bytes that an archive unpacks to.
    ArchiveSize,
    /// Roughly the bytes that the types in one report, picture or written model print as.
    OutputSize,
}

impl Limit {
    /// Every limit.
    pub const ALL: &[Limit] = &[
        Self::Nesting,
        Self::Expansion,
        Self::Rank,
        Self::ExpressionSize,
        Self::TypeSize,
        Self::ArchiveSize,
        Self::OutputSize,
    ];

    /// The name used in messages and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Nesting => "nesting",
            Self::Expansion => "expansion",
            Self::Rank => "rank",
            Self::ExpressionSize => "expression-size",
            Self::TypeSize => "type-size",
            Self::ArchiveSize => "archive-size",
            Self::OutputSize => "output-size",
        }
    }

    fn default_value(self) -> usize {
        match self {
            Self::Nesting => 128,
            Self::Expansion => 4_000_000,
            Self::Rank => 64,
            Self::ExpressionSize => 256,
            Self::TypeSize => 200_000,
            Self::ArchiveSize => 2 << 30,
            Self::OutputSize => 256 << 20,
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A value for each [`Limit`].
///
/// ```
/// use ir_core::{Limit, Limits};
///
/// let limits = Limits::default().with(Limit::Rank, 8);
/// assert!(limits.check(Limit::Rank, 8).is_ok());
/// assert_eq!(limits.check(Limit::Rank, 9).unwrap_err().to_string(), "the rank limit of 8 is exceeded");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limits([usize; Limit::ALL.len()]);

impl Default for Limits {
    fn default() -> Self {
        Self(std::array::from_fn(|index| Limit::ALL[index].default_value()))
    }
}

impl Limits {
    /// The bytes of stack that reading and inference need under the nesting limit. The default needs 2 MiB.
    pub fn stack_size(&self) -> usize {
        const BYTES_PER_LEVEL: usize = 16 << 10;
        self.get(Limit::Nesting).saturating_mul(BYTES_PER_LEVEL).clamp(2 << 20, usize::MAX / 2)
    }

    /// The largest amount allowed.
    #[inline]
    pub fn get(&self, limit: Limit) -> usize {
        self.0[limit as usize]
    }

    /// Changes one limit.
    #[must_use]
    pub fn with(mut self, limit: Limit, most: usize) -> Self {
        self.0[limit as usize] = most;
        self
    }

    /// Refuses an `amount` over the limit.
    #[inline]
    pub fn check(&self, limit: Limit, amount: usize) -> Result<(), LimitExceeded> {
        let most = self.get(limit);
        if amount > most { Err(LimitExceeded { limit, most }) } else { Ok(()) }
    }
}

/// A model went past one of the [`Limits`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the {limit} limit of {most} is exceeded")]
#[non_exhaustive]
pub struct LimitExceeded {
    /// Which limit.
    pub limit: Limit,
    /// Its value.
    pub most: usize,
}
