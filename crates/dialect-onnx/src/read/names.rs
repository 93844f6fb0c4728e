//! The table of one scope's names.
//!
//! Entries lie in the file's order, and only a small index is read at random. So a table of a million names mostly fits
//! the processor's cache, and the latest names, which most operands ask for, are found without hashing.

use std::hash::Hasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use ir_core::ValueId;
use rustc_hash::FxHasher;

/// What a name stands for. `None` is a function's input that the call leaves out.
pub(super) type Binding = Option<ValueId>;

#[derive(Default)]
pub(super) struct Names<'a> {
    entries: Vec<(&'a [u8], Binding)>,
    index: HashTable<u32>,
}

#[inline]
fn hash(name: &[u8]) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write(name);
    hasher.finish()
}

impl<'a> Names<'a> {
    pub(super) fn reserve(&mut self, names: usize) {
        self.entries.reserve(names);
        self.index.reserve(names, |&at| hash(self.entries[at as usize].0));
    }

    #[inline]
    pub(super) fn get(&self, name: &[u8]) -> Option<Binding> {
        // Numbered names differ at the end.
        let is_it = |(known, _): &(&[u8], Binding)| known.last() == name.last() && *known == name;
        match &self.entries[..] {
            [.., latest] if is_it(latest) => Some(latest.1),
            [.., before, _] if is_it(before) => Some(before.1),
            entries => {
                self.index.find(hash(name), |&at| entries[at as usize].0 == name).map(|&at| entries[at as usize].1)
            }
        }
    }

    /// Binds a new name. One that is taken keeps its binding, which is the error.
    #[inline]
    pub(super) fn insert(&mut self, name: &'a [u8], binding: Binding) -> Result<(), Binding> {
        let entry = |at: &u32| self.entries[*at as usize];
        match self.index.entry(hash(name), |at| entry(at).0 == name, |at| hash(entry(at).0)) {
            Entry::Occupied(taken) => return Err(entry(taken.get()).1),
            // A name takes memory in its graph too, so there are fewer than 2^32.
            Entry::Vacant(vacant) => vacant.insert(self.entries.len() as u32),
        };
        self.entries.push((name, binding));
        Ok(())
    }
}
