//! Scan: a loop over one axis of each scanned operand.
//!
//! The operands, the body's values and the results all start with the carried ones. In opset 8 each of them
//! has a batch axis in front, and an extra first operand may shorten the scan for each entry of the batch.

use ir_core::{Dim, TensorShape, Type};
use shape_infer::{About, Fact, NodeContext, ShapeError, common};

use super::{graph_attr, require_same_dtype};
use crate::rules::opset;

pub(super) fn scan(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let is_batched = opset(cx) < 9;
    let skipped = usize::from(is_batched);
    let (inputs, outputs) = (cx.operand_count() - skipped, cx.result_count());
    let scanned: usize = cx.attr("num_scan_inputs")?;
    let Some(carried) = inputs.checked_sub(scanned).filter(|&carried| scanned > 0 && carried <= outputs) else {
        let cause = format!("num_scan_inputs of {scanned} does not fit {inputs} operands and {outputs} results");
        return Err(ShapeError::invalid(cause));
    };
    let (body, _) = graph_attr(cx, "body", inputs, outputs)?;
    let input_axes = axes(cx, "scan_input_axes", scanned)?;
    let output_axes = axes(cx, "scan_output_axes", outputs - carried)?;

    let (mut batch, mut length) = (Dim::unknown(), Dim::unknown());
    let mut first = Vec::with_capacity(inputs);
    for input in 0..inputs {
        let operand = skipped + input;
        let mut shape = cx.shape(operand)?;
        if is_batched {
            shape = without_axis(cx, &shape, 0, &mut batch).about("the batch axis")?;
        }
        if let Some(scanned) = input.checked_sub(carried) {
            shape = without_axis(cx, &shape, input_axes[scanned], &mut length).about("the scanned axis")?;
        }
        first.push(Fact::from(Type::tensor(cx.dtype(operand), shape)));
    }

    let trips = if is_batched && cx.has_operand(0) { Dim::unknown() } else { length.clone() };
    if outputs > carried {
        // With nothing to scan, a runtime cannot know the shapes of the scanned results.
        cx.assume_positive(&length)?;
        if is_batched {
            cx.assume_positive(&batch)?;
        }
    }
    let pairs: Vec<_> = (0..carried).map(|at| (at, at)).collect();
    let facts = cx.infer_loop(body, &first, &pairs, &trips)?;
    let each_trip = facts.results.unwrap_or_default();
    for (at, (before, after)) in first.iter().zip(&each_trip).take(carried).enumerate() {
        require_same_dtype(&before.ty, &after.ty).about(format!("carried value {at}"))?;
    }
    for (result, fact) in facts.carried.iter().chain(each_trip.iter().skip(carried)).enumerate() {
        let scanned = result.checked_sub(carried).map(|scanned| (output_axes[scanned], &length));
        state_result(cx, result, &fact.ty, scanned, is_batched.then_some(&batch))?;
    }
    Ok(())
}

/// States a result: the type that it has in one trip, with the axes that the body does not see.
fn state_result(
    cx: &mut NodeContext<'_>,
    result: usize,
    ty: &Type,
    scanned: Option<(i64, &Dim)>,
    batch: Option<&Dim>,
) -> Result<(), ShapeError> {
    let mut dims = ty.dims().map(<[Dim]>::to_vec);
    if let Some(dims) = &mut dims {
        if let Some((axis, length)) = scanned {
            *dims = common::insert_axis(dims, axis, length)?;
        }
        dims.splice(..0, batch.cloned());
    }
    cx.set_result(result, ty.dtype(), dims.map_or(TensorShape::unknown(), TensorShape::from))
}

/// An attribute with one axis for each of `count` values. The default is the first axis.
fn axes(cx: &NodeContext<'_>, name: &str, count: usize) -> Result<Vec<i64>, ShapeError> {
    match cx.attr::<Option<Vec<i64>>>(name)? {
        None => Ok(vec![0; count]),
        Some(axes) if axes.len() == count => Ok(axes),
        Some(axes) => Err(ShapeError::invalid(format!("`{name}` has {} axes for {count} values", axes.len()))),
    }
}

/// `shape` without one axis, whose size must equal `shared` and adds to what is known of it.
fn without_axis(
    cx: &mut NodeContext<'_>,
    shape: &TensorShape,
    axis: i64,
    shared: &mut Dim,
) -> Result<TensorShape, ShapeError> {
    let Some(dims) = shape.dims() else { return Ok(TensorShape::unknown()) };
    let axis = common::axis(axis, dims.len())?;
    *shared = cx.require_equal(shared, &dims[axis])?;
    Ok(common::reduce(dims, &[axis], false).into())
}
