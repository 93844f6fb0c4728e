//! Where each size first appeared.
//!
//! A size carries a small tag that indexes [`Origins`]. A rule that only passes a size on passes its tag on too, so an
//! explanation skips those nodes for free, and arithmetic leaves the tag of one of its inputs.

use ir_core::{Dim, Graph, Type, Value, ValueId};
use rustc_hash::FxHashMap;

/// The place where a size first appeared.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin {
    value: ValueId,
    field: Option<u32>,
    /// `None` for an element of the value.
    axis: Option<u32>,
    /// The tag of a size that this one was computed from, or 0. It is always an older one.
    parent: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Origins {
    /// Indexed by tag, less 1.
    places: Vec<Origin>,
    /// The tag to follow once another's value is erased. An update leaves the old tags on facts that it did not change.
    heirs: FxHashMap<u32, u32>,
}

impl Origins {
    /// Has room for a small graph's origins. Most values of a large one only pass sizes on.
    pub(crate) fn new(graph: &Graph) -> Self {
        const MOST_RESERVED: usize = 4096;
        Self { places: Vec::with_capacity((2 * graph.value_bound()).min(MOST_RESERVED)), heirs: FxHashMap::default() }
    }

    /// Whether a size is the very one that some value already has, and not a new or a computed one.
    #[inline]
    pub(crate) fn is_passed_on(size: &Dim) -> bool {
        size.origin() != 0 && size.origin() & Dim::DERIVED == 0
    }

    /// Tags a size that `value` is the first to have.
    #[inline]
    pub(crate) fn stamp(&mut self, size: &mut Dim, value: ValueId, field: Option<u32>, axis: Option<usize>) {
        let Some(tag) = u32::try_from(self.places.len() + 1).ok().filter(|&tag| tag < Dim::DERIVED) else { return };
        let parent = Some(size.origin() & !Dim::DERIVED).filter(|&parent| parent < tag).unwrap_or(0);
        self.places.push(Origin { value, field, axis: axis.map(|axis| axis as u32), parent });
        *size = std::mem::replace(size, Dim::ZERO).with_origin(tag);
    }

    /// Notes that a value of type `new` took the place of one of type `old`.
    pub(crate) fn hand_over(&mut self, old: &Type, new: &Type) {
        let sizes = old.dims().unwrap_or_default().iter().zip(new.dims().unwrap_or_default());
        let moved = sizes.filter(|(old, new)| old == new && old.origin() != new.origin());
        self.heirs.extend(moved.map(|(old, new)| (old.origin(), new.origin())));
        old.parts().zip(new.parts()).for_each(|(old, new)| self.hand_over(old, new));
    }

    /// The origin of `size`, then of what that was computed from, and so on.
    pub(crate) fn trace<'g>(&self, graph: &'g Graph, size: &Dim) -> impl Iterator<Item = (Value<'g>, Origin)> {
        let at = |tag: u32| Some((tag, *self.places.get((tag as usize).checked_sub(1)?)?));
        let next = move |(tag, origin): &(u32, Origin)| {
            let heir = self.heirs.get(tag).filter(|_| graph.value(origin.value).is_err());
            at(heir.copied().unwrap_or(origin.parent))
        };
        // An heir may be younger, so only the count rules out a circle.
        let steps = std::iter::successors(at(size.origin() & !Dim::DERIVED), next).take(self.places.len());
        steps.filter_map(|(_, origin)| Some((graph.value(origin.value).ok()?, origin)))
    }
}

impl Origin {
    pub(crate) fn describe(self, value: Value<'_>) -> String {
        let part = self.axis.map_or("an element".to_owned(), |axis| format!("axis {axis}"));
        let field = self.field.map(|field| format!(" of field {field}")).unwrap_or_default();
        match value.producer() {
            Some(producer) => format!("{part}{field} of {producer}"),
            None => format!("{part}{field} of parameter `{value}`"),
        }
    }

    /// The size at this place in `ty`.
    pub(crate) fn size_in(self, ty: &Type) -> Option<&Dim> {
        let ty = self.field.map_or(Some(ty), |field| ty.parts().nth(field as usize))?;
        ty.dims()?.get(self.axis? as usize)
    }
}
