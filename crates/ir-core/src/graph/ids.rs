//! Small copyable ids. Each means something only in the graph that gave it out.

use std::fmt;
use std::num::NonZeroU32;

/// A graph with 2^32 parts would need hundreds of gigabytes, so this fails like running out of memory.
#[inline]
pub(super) fn narrow(index: usize) -> u32 {
    u32::try_from(index).ok().filter(|&index| index < u32::MAX).expect("a graph holds fewer than 2^32 of each thing")
}

macro_rules! ids {
    ($($(#[$doc:meta])* $visibility:vis $name:ident $sigil:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(NonZeroU32);

        impl $name {
            #[inline]
            pub(super) fn new(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(narrow(index)))
            }

            /// A small number that is unique in the graph, for side tables.
            #[inline]
            $visibility fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}{}", $sigil, self.index())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{self}")
            }
        }
    )*};
}

ids! {
    /// A node of one [`Graph`](crate::Graph).
    pub NodeId "#";
    /// A node's result or a region's parameter, in one [`Graph`](crate::Graph).
    pub ValueId "%";
    /// A region of one [`Graph`](crate::Graph).
    pub RegionId "^";
    /// An operation that one [`Graph`](crate::Graph) knows.
    pub OpId "op";
    /// A dialect that one [`Graph`](crate::Graph) knows.
    pub DialectId "dialect";
    /// A call in a source text that was expanded into nodes of one [`Graph`](crate::Graph).
    pub CallSiteId "call";
    /// A file that parts of one [`Graph`](crate::Graph) were read from.
    pub SourceId "source";
    pub(super) OperandId "operand";
    pub(super) DeclarationId "declaration";
}

impl RegionId {
    /// The outermost region of any graph.
    pub const MAIN: RegionId = RegionId(NonZeroU32::MIN);
}
