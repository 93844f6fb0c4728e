//! What an analysis computes about each node or value, kept beside the graph.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use super::{Graph, NodeId, ValueId};

/// An id that a [`SideTable`] can be indexed by.
pub trait TableKey: Copy {
    /// The id's place in a table.
    fn position(self) -> usize;

    /// One more than the greatest place of any such id in `graph`.
    fn bound(graph: &Graph) -> usize;
}

impl TableKey for NodeId {
    #[inline]
    fn position(self) -> usize {
        self.index()
    }

    fn bound(graph: &Graph) -> usize {
        graph.node_bound()
    }
}

impl TableKey for ValueId {
    #[inline]
    fn position(self) -> usize {
        self.index()
    }

    fn bound(graph: &Graph) -> usize {
        graph.value_bound()
    }
}

/// One item for each node, or for each value, of a graph. Indexing by an id that is newer than the table panics.
///
/// ```
/// use ir_core::{Graph, SideTable, Type, ValueId};
///
/// let mut graph = Graph::new();
/// let x = graph.input("x", Type::Unknown);
/// let mut reads: SideTable<ValueId, u32> = SideTable::new(&graph);
/// reads[x] += 1;
///
/// let y = graph.input("y", Type::Unknown);
/// assert_eq!(reads.get(y), None);
/// reads.grow(&graph);
/// assert_eq!((reads[x], reads[y]), (1, 0));
/// ```
#[derive(Clone, Debug)]
pub struct SideTable<K, V> {
    items: Vec<V>,
    key: PhantomData<K>,
}

impl<K: TableKey, V: Default> SideTable<K, V> {
    /// A table of defaults.
    pub fn new(graph: &Graph) -> Self {
        let mut table = Self { items: Vec::new(), key: PhantomData };
        table.grow(graph);
        table
    }

    /// Adds a default for each id that the graph has given out since the table was made or last grew.
    pub fn grow(&mut self, graph: &Graph) {
        self.items.resize_with(K::bound(graph).max(self.items.len()), V::default);
    }
}

impl<K: TableKey, V> SideTable<K, V> {
    /// The item of an id, unless that is newer than the table.
    #[inline]
    pub fn get(&self, id: K) -> Option<&V> {
        self.items.get(id.position())
    }
}

impl<K: TableKey, V> Index<K> for SideTable<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, id: K) -> &V {
        &self.items[id.position()]
    }
}

impl<K: TableKey, V> IndexMut<K> for SideTable<K, V> {
    #[inline]
    fn index_mut(&mut self, id: K) -> &mut V {
        &mut self.items[id.position()]
    }
}
