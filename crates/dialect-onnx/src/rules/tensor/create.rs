//! Operators that make a tensor from attributes, from sizes, or from the shape of another.

use std::sync::Arc;

use ir_core::{DType, Dim, Tensor, TensorShape};
use shape_infer::common::{self, elements};
use shape_infer::{About, Contents, NodeContext, Real, ShapeError};

use crate::constant::{tensor_of, value_attribute};
use crate::rules::attributes::dtype_attr;
use crate::rules::numbers::arithmetic::Binary;
use crate::rules::numbers::precision::exact;
use crate::rules::numbers::real;
use crate::rules::operands::{list, require_scalar, require_vectors, scalar, set_tensor};

pub(super) fn constant(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let ambiguous = || ShapeError::invalid("exactly one attribute must give the value");
    let (name, value) = value_attribute(cx.node()).ok_or_else(ambiguous)?;
    match value.get::<&Tensor>() {
        Some(tensor) => cx.set_constant(0, tensor),
        None => cx.set_constant(0, &tensor_of(name, value).ok_or_else(ambiguous)?),
    }
}

pub(super) fn constant_of_shape(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    require_vectors(cx, [0])?;
    let value = cx.attr::<Option<&Tensor>>("value")?;
    if let Some(value) = value.filter(|value| value.element_count() != Some(1)) {
        cx.require_equal(&value.shape().element_count(), &Dim::ONE).about("the number of elements of `value`")?;
    }
    cx.set_dtype(0, value.map_or(DType::F32, Tensor::dtype))?;
    let dims = list(cx, 0)?;
    let contents = match value.filter(|value| Contents::are_followed(value)) {
        // A model may make each weight this way, so a float is read without the allocation of `Contents::of`.
        Some(value) if value.dtype().is_float() => {
            value.floats().ok().and_then(|mut it| it.next()).map(|value| elements::filled(value, &dims))
        }
        Some(value) => match Contents::of(value) {
            Some(Contents::Ints(value)) => value.first().map(|value| elements::progression(value, &Dim::ZERO, &dims)),
            _ => None,
        },
        None => value.is_none().then(|| elements::filled(0.0, &dims)),
    };
    set_tensor(cx, dims, contents)
}

pub(super) fn eye_like(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.set_dtype(0, dtype_attr(cx, "dtype")?.or(cx.dtype(0)))?;
    let dims = cx.operand_of_rank(0, 2)?;
    cx.set_shape(0, dims)
}

pub(super) fn one_hot(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let depth = scalar(cx, 1)?;
    cx.require_at_least(&depth, 1).about("the depth")?;
    cx.require_shape(2, [2]).about("`values`")?;
    let dims = common::insert_axis(&cx.dims(0)?, cx.attr("axis")?, depth)?;
    let contents = marked(cx, &dims, common::axis(cx.attr("axis")?, dims.len())?);
    set_tensor(cx, dims, contents)
}

/// The elements of a small OneHot of integers, from which exporters make the repeats of a Tile.
fn marked(cx: &NodeContext<'_>, dims: &[Dim], axis: usize) -> Option<Contents> {
    let total = elements::count(dims).filter(|&count| count <= elements::MOST_COMPUTED)?;
    let (depth, inner) = (dims[axis].as_constant()?, elements::count(&dims[axis + 1..])?);
    let (indices, values) = (cx.ints(0)?, cx.ints(2)?);
    let element = |at: usize| {
        let (row, offset) = (at / inner, at % inner);
        let (outer, class) = (row / depth as usize, row as i64 % depth);
        let index = indices.get(outer * inner + offset)?.as_constant()?;
        values.get(usize::from(index == class || index == class - depth)).cloned()
    };
    Some(Contents::ints((0..total).map(|at| element(at).unwrap_or(Dim::unknown()))))
}

pub(crate) fn range(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    if let Some(dtype) = cx.dtype(0).filter(|dtype| dtype.is_float()) {
        return float_range(cx, dtype);
    }
    let (start, limit) = (scalar(cx, 0)?, scalar(cx, 1)?);
    // The Range of `com.microsoft` may leave out its step.
    let delta = if cx.has_operand(2) { scalar(cx, 2)? } else { Dim::ONE };
    let dims = [common::range_length(cx, &start, &limit, &delta)?];
    let contents = (!start.is_unknown() && !delta.is_unknown()).then(|| elements::progression(&start, &delta, &dims));
    set_tensor(cx, dims, contents)
}

fn float_range(cx: &mut NodeContext<'_>, dtype: DType) -> Result<(), ShapeError> {
    (0..3).try_for_each(|operand| require_scalar(cx, operand))?;
    let [start, limit, delta] = [0, 1, 2].map(|operand| {
        let values = elements::reals(cx.fact(operand)).unwrap_or_default();
        values.first().map_or(Real::unknown(), |value| exact(cx, value, dtype))
    });
    let delta = if cx.has_operand(2) { delta } else { Real::Constant(1.0) };
    if real::compare(&delta, &Real::Constant(0.0)) == 0 {
        return Err(ShapeError::invalid("`delta` must not be 0"));
    }
    // Execution counts the elements in double precision, whatever their type.
    let span = Binary::Sub.on_reals(cx, &limit, &start, DType::F64);
    let steps = Binary::Div.on_reals(cx, &span, &delta, DType::F64);
    let length = real::ceil(&exact(cx, &steps, DType::F64)).max(0);
    cx.set_shape(0, [length])
}

pub(super) fn shape(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let Some(dims) = cx.shape(0)?.into_dims() else { return cx.set_shape(0, [Dim::unknown()]) };
    let clamped = |axis: i64| common::axis(axis, dims.len()).unwrap_or(if axis < 0 { 0 } else { dims.len() });
    let start = cx.attr::<Option<i64>>("start")?.map_or(0, clamped);
    let end = cx.attr::<Option<i64>>("end")?.map_or(dims.len(), clamped).max(start);
    let sizes = if end - start == dims.len() { dims } else { Arc::from(&dims[start..end]) };
    set_tensor(cx, [sizes.len()], Some(Contents::Ints(sizes)))
}

pub(super) fn size(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let count = cx.shape(0)?.element_count();
    set_tensor(cx, TensorShape::scalar(), Some(Contents::ints([count])))
}
