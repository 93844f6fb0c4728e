//! Follows the elements of small integer tensors, so that a shape computed from `shape_of` stays exact.

use std::sync::Arc;

use ir_core::{DType, Dim};
use shape_infer::common::elements::{expanded, reshaped};
use shape_infer::{Contents, NodeContext};

/// States the result's elements, which `compute` gives from its sizes, if its element type can hold sizes.
///
/// Call this after stating the result's type.
pub(super) fn follow(cx: &mut NodeContext<'_>, compute: impl FnOnce(&NodeContext<'_>, &[Dim]) -> Option<Contents>) {
    let (Some(dtype @ (DType::I32 | DType::I64)), Some(dims)) = (cx.result(0).dtype(), cx.result(0).dims()) else {
        return;
    };
    let Some(mut elements) = listed(compute(cx, dims)) else { return };
    let wraps = |element: &Dim| element.as_constant().is_some_and(|value| i32::try_from(value).is_err());
    if dtype == DType::I32 && elements.iter().any(wraps) {
        elements =
            elements.iter().map(|element| if wraps(element) { Dim::unknown() } else { element.clone() }).collect();
    }
    cx.set_contents(0, Contents::Ints(elements));
}

fn listed(contents: Option<Contents>) -> Option<Arc<[Dim]>> {
    if let Contents::Ints(elements) = contents? { Some(elements) } else { None }
}

/// The result has the elements of the first argument, in their order.
pub(super) fn keep(cx: &mut NodeContext<'_>) {
    follow(cx, |cx, dims| reshaped(cx.fact(0), dims));
}

/// The result combines the elements of two arguments that broadcast to it.
pub(super) fn combine(cx: &mut NodeContext<'_>, apply: fn(&Dim, &Dim) -> Dim) {
    follow(cx, |cx, dims| {
        let (left, right) = (listed(expanded(cx.fact(0), dims))?, listed(expanded(cx.fact(1), dims))?);
        Some(Contents::ints(left.iter().zip(&*right).map(|(left, right)| apply(left, right))))
    });
}
