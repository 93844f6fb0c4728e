//! Follows the elements of small integer tensors, so that a shape computed from `shape_of` stays exact.
//!
//! Each function here runs after its relation has stated the result's type.

use ir_core::{DType, Dim};
use shape_infer::{Contents, NodeContext};

/// States the result's elements, if it has an element type that can hold sizes.
pub(super) fn state(cx: &mut NodeContext<'_>, elements: impl IntoIterator<Item = Dim>) {
    let is_narrow = match cx.result(0).dtype() {
        Some(DType::I32) => true,
        Some(DType::I64) => false,
        _ => return,
    };
    let wraps = |element: &Dim| is_narrow && element.as_constant().is_some_and(|value| i32::try_from(value).is_err());
    let elements = elements.into_iter().map(|element| if wraps(&element) { Dim::unknown() } else { element });
    cx.set_contents(0, Contents::ints(elements));
}

/// The result has the elements of the first argument, in their order.
pub(super) fn keep(cx: &mut NodeContext<'_>) {
    if let Some(elements) = cx.ints(0) {
        state(cx, elements.iter().cloned());
    }
}

/// The result combines two arguments, if they have one shape or either has a single element.
pub(super) fn combine(cx: &mut NodeContext<'_>, apply: fn(&Dim, &Dim) -> Dim) {
    let (Some(left), Some(right)) = (cx.ints(0), cx.ints(1)) else { return };
    match (&*left, &*right) {
        ([left], _) => state(cx, right.iter().map(|right| apply(left, right))),
        (_, [right]) => state(cx, left.iter().map(|left| apply(left, right))),
        _ if cx.operand(0) == cx.operand(1) => state(cx, left.iter().zip(&*right).map(|(a, b)| apply(a, b))),
        _ => {}
    }
}

/// The result has the elements at these positions of the first argument, if that is a vector.
pub(super) fn pick(cx: &mut NodeContext<'_>, positions: impl IntoIterator<Item = Option<i64>>) {
    let (Some(elements), Some([_])) = (cx.ints(0), cx.operand(0).dims()) else { return };
    let at = |position: Option<i64>| elements.get(usize::try_from(position?).ok()?).cloned();
    state(cx, positions.into_iter().map(|position| at(position).unwrap_or(Dim::unknown())));
}

/// The result, if it is a vector, has the elements of each field of the first argument in turn.
pub(super) fn chain(cx: &mut NodeContext<'_>) {
    let (Some(Contents::Items(fields)), Some([length])) = (cx.contents(0), cx.result(0).dims()) else { return };
    if length.as_constant().is_none_or(|length| length > Contents::MOST_ELEMENTS as i64) {
        return;
    }
    let mut elements = Vec::new();
    for field in fields.iter() {
        let Some(Contents::Ints(part)) = &field.contents else { return };
        elements.extend_from_slice(part);
    }
    state(cx, elements);
}
