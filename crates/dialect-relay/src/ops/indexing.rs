//! Operators that read or write a tensor at indices that another tensor holds.

use ir_core::{AttrKind, DType, Dim};
use shape_infer::{About, NodeContext, RuleTable, ShapeError, common};

use super::declare::{Declare, operator};
use super::elements;
use super::elementwise::same_tensor;
use super::relation::{
    Outcome, dims_and_axis, field_dims, keeping_dtype, require_integers, require_scalar, state, tensor_fields,
};

pub(super) fn add(table: RuleTable) -> RuleTable {
    let by_coordinates = operator("gather_nd", 2).with("batch_dims", 0).optional_attr("index_rank", AttrKind::Int);
    table
        .op(operator("take", 2).with("batch_dims", 0).optional_attr("axis", AttrKind::Int).with("mode", "clip"), take)
        .op(operator("gather", 2).optional_attr("axis", AttrKind::Int), keeping_dtype(gather))
        .op(by_coordinates, keeping_dtype(gather_nd))
        .op(operator("adv_index", 1), advanced_index)
        .op(operator("scatter_elements", 3).with("axis", 0).with("reduction", "update"), scatter_elements)
        .op(operator("scatter_nd", 3).with("mode", "update"), scatter_nd)
        .op(operator("argwhere", 1), argwhere)
        .op(operator("sparse_to_dense", 3).attr("output_shape", AttrKind::DIMS), sparse_to_dense)
}

fn take(cx: &mut NodeContext<'_>) -> Outcome {
    require_integers(cx.operand(1))?;
    let dims = taken_shape(cx);
    state(cx, cx.dtype(0), dims)?;
    elements::follow(cx, |cx, dims| {
        // What an index outside the axis means depends on `mode`.
        let (data, axis) = dims_and_axis(cx).ok()?;
        let inside = 0..data[axis].as_constant()?;
        let is_plain = cx.attr("batch_dims") == Ok(0i64) && cx.constant_ints(1)?.iter().all(|at| inside.contains(at));
        common::elements::gathered(cx.fact(0), axis, cx.fact(1), dims).filter(|_| is_plain)
    });
    Ok(())
}

fn taken_shape(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    cx.shape(0)?;
    let indices = cx.dims(1)?;
    // Without an axis, the data is flattened.
    if cx.attr::<Option<i64>>("axis")?.is_none() {
        return Ok(indices.to_vec());
    }
    let (data, axis) = dims_and_axis(cx)?;
    let batch = batch_axes(cx, &data[..axis], &indices)?;
    Ok(common::gather(&data, axis, &indices[batch..]))
}

/// The number of leading axes that data and indices share. A negative `batch_dims` counts from the indices' end.
fn batch_axes(cx: &mut NodeContext<'_>, data: &[Dim], indices: &[Dim]) -> Outcome<usize> {
    let (given, most) = (cx.attr::<i64>("batch_dims")?, data.len().min(indices.len()));
    let count = usize::try_from(given).or_else(|_| common::axis(given, indices.len())).about("`batch_dims`")?;
    if count > most {
        return Err(ShapeError::invalid(format!("`batch_dims` must be at most {most}, but is {count}")));
    }
    for (data, indices) in data.iter().zip(&indices[..count]) {
        cx.require_equal(data, indices).about("the batch axes of the data and of the indices")?;
    }
    Ok(count)
}

fn gather(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    require_integers(cx.operand(1))?;
    let (data, axis) = dims_and_axis(cx)?;
    let mut expected = data.to_vec();
    expected[axis] = Dim::unknown();
    cx.require_shape(1, expected).about("the indices and the data")?;
    Ok(cx.dims(1)?.to_vec())
}

fn gather_nd(cx: &mut NodeContext<'_>) -> Outcome<Vec<Dim>> {
    let (data, indices) = (cx.dims(0)?, cx.dims(1)?);
    let batch = batch_axes(cx, &data, indices.get(1..).unwrap_or_default())?;
    addressed_shape(cx, &data[batch..], &indices)
}

/// The shape of the slices of `data` that `indices` addresses. The coordinates run along its first axis.
fn addressed_shape(cx: &mut NodeContext<'_>, data: &[Dim], indices: &[Dim]) -> Outcome<Vec<Dim>> {
    let (coordinates, outer) = indices.split_first().ok_or(ShapeError::invalid("the indices must not be a scalar"))?;
    common::gather_nd(cx, data, outer, coordinates)
}

/// The argument is a tuple of the data and the indices for each of its leading axes, which broadcast together.
fn advanced_index(cx: &mut NodeContext<'_>) -> Outcome {
    let fields = tensor_fields(cx)?;
    if fields.len() < 2 {
        return Err(ShapeError::invalid("expected a tuple of the data and one or more indices"));
    }
    let dims = field_dims(&fields).and_then(|shapes| {
        let outer = shapes[1..].iter().try_fold(Vec::new(), |so_far, dims| common::broadcast(cx, &so_far, dims));
        common::gather_nd(cx, shapes[0], &outer.about("the indices")?, &(shapes.len() - 1).into())
    });
    state(cx, fields[0].dtype(), dims)
}

fn scatter_elements(cx: &mut NodeContext<'_>) -> Outcome {
    require_integers(cx.operand(1))?;
    same_tensor(cx)?;
    let rank = dims_and_axis(cx)?.0.len();
    [1, 2].into_iter().try_for_each(|operand| cx.operand_of_rank(operand, rank).map(drop))
}

fn scatter_nd(cx: &mut NodeContext<'_>) -> Outcome {
    require_integers(cx.operand(1))?;
    same_tensor(cx)?;
    let updates = addressed_shape(cx, &cx.dims(0)?, &cx.dims(1)?)?;
    cx.require_shape(2, updates).about("the updates")
}

fn argwhere(cx: &mut NodeContext<'_>) -> Outcome {
    let rank = cx.shape(0)?.rank().map_or(Dim::unknown(), Dim::from);
    cx.set_result(0, DType::I32, [Dim::unknown(), rank])
}

/// The arguments are indices, the values at them, and the value of all other elements.
fn sparse_to_dense(cx: &mut NodeContext<'_>) -> Outcome {
    require_integers(cx.operand(0))?;
    require_scalar(cx, 2, "the default value")?;
    state(cx, cx.dtype(1), cx.attr("output_shape"))
}
