//! Finds the nodes whose sizes execution and the specification disagree on.
//!
//! Our rules follow execution. ONNX's checker follows the specification, and refuses a model that declares otherwise.
//! So no size is declared for the results of such a node, or for anything that is computed from them.

use ir_core::{Attribute, Dialect, Dim, Node, Role, Value, ValueId};
use rustc_hash::FxHashSet;
use shape_infer::{Contents, Real, Shapes};

use crate::Domain;

pub(super) fn disputed_values(shapes: &Shapes<'_>) -> FxHashSet<ValueId> {
    let mut pending: Vec<Node<'_>> = shapes.graph().nodes().filter(|&node| is_disputed(node, shapes)).collect();
    let mut disputed = FxHashSet::default();
    while let Some(node) = pending.pop() {
        let node = if node.role() == Role::Yield { node.region().owner().unwrap_or(node) } else { node };
        let values = node.results().chain(node.regions().flat_map(|region| region.parameters()));
        pending
            .extend(values.filter(|value| disputed.insert(value.id())).flat_map(Value::uses).map(|used| used.node()));
    }
    disputed
}

fn is_disputed(node: Node<'_>, shapes: &Shapes<'_>) -> bool {
    if node.op().dialect() != Domain::Default.name() {
        return false;
    }
    let text = |name| node.attr(name).and_then(Attribute::get::<&str>).unwrap_or_default();
    let list = |name| node.attr(name).and_then(Attribute::get::<Vec<i64>>).unwrap_or_default();
    let int = |name| node.attr(name).and_then(Attribute::get::<i64>).unwrap_or(0);
    let dims = |operand| node.operand(operand).and_then(|value| shapes.type_of(value.id()).dims());
    let contents = |operand| node.operand(operand).and_then(|value| shapes.contents(value.id()));
    let rank = |operand| dims(operand).map(<[Dim]>::len);
    let is_empty = |operand| dims(operand).is_some_and(|dims| dims.contains(&Dim::ZERO));
    let has_int = |operand, test: &dyn Fn(i64) -> bool| matches!(contents(operand), Some(Contents::Ints(ints)) if ints.iter().filter_map(Dim::as_constant).any(test));
    let is_same = || text("auto_pad").starts_with("SAME");
    let has_odd_switch = || {
        ["allowzero", "ceil_mode", "keepdims", "noop_with_empty_axes"]
            .into_iter()
            .any(|name| !matches!(int(name), 0 | 1))
    };
    match node.op().name() {
        "MaxPool" | "AveragePool" | "LpPool" => {
            (is_same() && list("dilations").iter().any(|&step| step != 1))
                || is_window_disputed(node, shapes)
                || has_odd_switch()
        }
        "ConvTranspose" => is_same() || list("output_shape").len() + 2 > rank(0).unwrap_or(usize::MAX),
        "Resize" | "Upsample" => {
            // Single and double precision round alike only if the scale is a short binary fraction.
            let is_inexact = |scale: &Real| matches!(scale, Real::Constant(scale) if (scale * 256.0).fract() != 0.0);
            let has_inexact =
                |operand| matches!(contents(operand), Some(Contents::Reals(all)) if all.iter().any(is_inexact));
            text("coordinate_transformation_mode") == "tf_crop_and_resize" || has_inexact(1) || has_inexact(2)
        }
        "Range" => node.operand(0).and_then(|start| shapes.type_of(start.id()).dtype()).is_some_and(|it| it.is_float()),
        "Slice" => has_int(4, &|step| step < 0) && has_int(2, &|end| end >= i32::MAX.into()),
        "NonZero" => rank(0) == Some(0),
        "Squeeze" => {
            is_empty(1) || node.attr("axes").and_then(Attribute::get::<Vec<i64>>).is_some_and(|it| it.is_empty())
        }
        "SplitToSequence" => int("keepdims") == 0 && node.operand(1).is_some(),
        "Concat" => (0..node.operands().len()).any(is_empty),
        "STFT" => rank(0) == Some(2),
        name => (name.starts_with("Reduce") || name == "Reshape") && has_odd_switch(),
    }
}

/// Under `ceil_mode`, execution drops a last window that would start in the padding. Before opset 22 the checker does
/// not. Nor does it know that a window may overhang its input.
fn is_window_disputed(node: Node<'_>, shapes: &Shapes<'_>) -> bool {
    let list = |name| node.attr(name).and_then(Attribute::get::<Vec<i64>>).unwrap_or_default();
    let (kernel, strides, pads) = (list("kernel_shape"), list("strides"), list("pads"));
    let rounds_up = node.attr("ceil_mode") == Some(&Attribute::Int(1));
    let may_start_in_padding = |(axis, &window): (usize, &i64)| {
        let after = pads.get(kernel.len() + axis).copied().unwrap_or(0);
        after.saturating_add(strides.get(axis).copied().unwrap_or(1)) > window
    };
    let is_empty =
        node.result(0).and_then(|it| shapes.type_of(it.id()).dims()).is_some_and(|it| it.contains(&Dim::ZERO));
    is_empty || (rounds_up && kernel.iter().enumerate().any(may_start_in_padding))
}
