//! The undo log of the facts.

use ir_core::ValueId;

use super::facts::Slot;

/// A value's slot as it was before a change.
#[derive(Clone, Debug)]
pub(super) struct Change {
    pub value: ValueId,
    /// `None` if nothing was known, which is the case for nearly every change.
    pub before: Option<Box<Slot>>,
}

/// The changes that may still be taken back, oldest first.
///
/// Every value that has changed since a mark has an entry after that mark, and the first of those has its state there.
#[derive(Clone, Debug, Default)]
pub(super) struct Trail {
    changes: Vec<Change>,
    /// The length at the latest mark. No rollback stops after it, so repeated changes to a value there share one entry.
    marked: usize,
}

impl Trail {
    #[inline]
    pub(super) fn mark(&mut self) -> usize {
        self.marked = self.changes.len();
        self.marked
    }

    /// Keeps the state of a slot that is about to change.
    #[inline]
    pub(super) fn record(&mut self, value: ValueId, slot: &Slot) {
        if self.changes.len() <= self.marked || self.changes.last().is_none_or(|last| last.value != value) {
            self.changes.push(Change { value, before: (!slot.is_blank()).then(|| boxed(slot)) });
        }
    }

    #[inline]
    pub(super) fn since(&self, mark: usize) -> &[Change] {
        &self.changes[mark..]
    }

    /// Removes the changes since a mark, and gives them newest first.
    pub(super) fn unwind(&mut self, mark: usize) -> impl Iterator<Item = Change> {
        self.changes.drain(mark..).rev()
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.changes.clear();
    }
}

#[inline(never)]
fn boxed(slot: &Slot) -> Box<Slot> {
    Box::new(slot.clone())
}
