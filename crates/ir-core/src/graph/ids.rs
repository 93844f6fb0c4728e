//! Small copyable ids. Each means something only in the graph that gave it out.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::num::NonZeroU32;

/// A graph with 2^32 parts would need hundreds of gigabytes, so this fails like running out of memory.
#[inline]
pub(super) fn narrow(index: usize) -> u32 {
    assert!(index < u32::MAX as usize, "a graph holds fewer than 2^32 of each thing");
    index as u32
}

/// The graph that gave an id out, in a debug build. In any other this takes no room, and tells nothing.
#[derive(Clone, Copy, Debug)]
pub(super) struct Owner(#[cfg(debug_assertions)] u32);

impl Owner {
    /// That of an id which any graph accepts.
    const ANY: Self = Self(
        #[cfg(debug_assertions)]
        0,
    );

    pub(super) fn new() -> Self {
        Self(
            #[cfg(debug_assertions)]
            (std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0) as u32 | 1),
        )
    }

    #[inline]
    fn admits(self, _graph: Self) -> bool {
        #[cfg(debug_assertions)]
        return self.0 == 0 || self.0 == _graph.0;
        #[cfg(not(debug_assertions))]
        true
    }
}

/// The owner is no part of an id's value, so that both kinds of build behave alike.
impl PartialEq for Owner {
    #[inline]
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Owner {}

impl PartialOrd for Owner {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Owner {
    #[inline]
    fn cmp(&self, _: &Self) -> Ordering {
        Ordering::Equal
    }
}

impl Hash for Owner {
    #[inline]
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

macro_rules! owned {
    ($($name:ident),*) => {$(
        impl $name {
            /// The id as it is given out.
            #[inline]
            pub(super) fn owned_by(self, graph: Owner) -> Self {
                Self(self.0, graph)
            }

            #[inline]
            pub(super) fn may_be_of(self, graph: Owner) -> bool {
                self.1.admits(graph)
            }
        }
    )*};
}

owned!(NodeId, ValueId, RegionId);

macro_rules! ids {
    ($($(#[$doc:meta])* $visibility:vis $name:ident $sigil:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(NonZeroU32, Owner);

        impl $name {
            #[inline]
            pub(super) fn new(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(narrow(index)), Owner::ANY)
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
    pub const MAIN: RegionId = RegionId(NonZeroU32::MIN, Owner::ANY);
}
