//! What is known of each value, and the means to take it back.

use std::ops::Index;

use ir_core::{Graph, SideTable, Type, ValueId};

use super::trail::{Change, Trail};
use crate::{Fact, Status};

/// What is known of one value.
#[derive(Clone, Debug, Default)]
pub(crate) struct Slot {
    pub fact: Fact,
    pub status: Status,
    /// The solver's epoch when the fact was last resolved.
    pub(super) resolved_at: u32,
    /// The visit of the last full run by which the fact was known. No later visit added to it.
    pub(super) changed_at: u32,
    /// The visit in which the producer last stated a shape.
    pub(super) stated_in: u32,
    /// The type holds something that its producer did not compute: a fresh symbol, or what a user required of it.
    pub(super) is_open: bool,
    /// A user of the value refined its type.
    pub(super) is_refined_by_user: bool,
    /// The fact changed after its producer's first visit.
    pub(super) is_sharpened: bool,
}

impl Slot {
    #[inline]
    pub(super) fn is_blank(&self) -> bool {
        matches!(self.fact, Fact { ty: Type::Unknown, contents: None }) && self.status == Status::Inferred
    }
}

/// The slots of a graph's values. Whatever a rule states goes through [`change`](Self::change), so it can be undone.
#[derive(Clone, Debug)]
pub(crate) struct Facts {
    slots: SideTable<ValueId, Slot>,
    trail: Trail,
}

impl Facts {
    pub(super) fn new(graph: &Graph) -> Self {
        Self { slots: SideTable::new(graph), trail: Trail::default() }
    }

    pub(super) fn grow(&mut self, graph: &Graph) {
        self.slots.grow(graph);
    }

    /// The slot of a value, unless that is newer than these facts.
    pub(crate) fn get(&self, value: ValueId) -> Option<&Slot> {
        self.slots.get(value)
    }

    /// A slot to change in the visit of this number. Its old state goes on the trail.
    #[inline]
    pub(super) fn change(&mut self, value: ValueId, visit: u32) -> &mut Slot {
        let slot = &mut self.slots[value];
        self.trail.record(value, slot);
        slot.changed_at = visit;
        slot
    }

    /// A slot to change for good, or to note something about that need not be undone.
    #[inline]
    pub(super) fn untracked(&mut self, value: ValueId) -> &mut Slot {
        &mut self.slots[value]
    }

    /// A point to go back to.
    #[inline]
    pub(super) fn mark(&mut self) -> usize {
        self.trail.mark()
    }

    /// The values that have changed since a mark. One may be listed twice.
    #[inline]
    pub(super) fn changed_since(&self, mark: usize) -> impl ExactSizeIterator<Item = ValueId> + use<'_> {
        self.trail.since(mark).iter().map(|change| change.value)
    }

    /// Those of them whose types a user has ever refined, and whose facts are no longer the same.
    #[inline]
    pub(super) fn refined_by_users_since(&self, mark: usize) -> impl Iterator<Item = ValueId> + use<'_> {
        let is_refined = |change: &&Change| {
            let slot = &self.slots[change.value];
            slot.is_refined_by_user && change.before.as_ref().is_none_or(|before| before.fact != slot.fact)
        };
        self.trail.since(mark).iter().filter(is_refined).map(|change| change.value)
    }

    /// Undoes the changes since a mark to the values that pass `test`. The other changes stay for good.
    pub(super) fn roll_back(&mut self, mark: usize, test: impl Fn(ValueId) -> bool) {
        for Change { value, before } in self.trail.unwind(mark).filter(|change| test(change.value)) {
            self.slots[value] = before.map_or_else(Slot::default, |before| *before);
        }
    }

    /// Makes every change permanent.
    #[inline]
    pub(super) fn commit(&mut self) {
        self.trail.clear();
    }
}

impl Index<ValueId> for Facts {
    type Output = Slot;

    #[inline]
    fn index(&self, value: ValueId) -> &Slot {
        &self.slots[value]
    }
}
