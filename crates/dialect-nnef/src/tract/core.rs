//! The general operations of `tract_core`: types, sizes, indexing and summation.

use ir_core::{Attribute, DType, Dim, Limit};
use shape_infer::common::elements;
use shape_infer::{About, Contents, NodeContext, Real, ShapeError, common};

use super::dtype::parse_dtype;
use crate::family::Inferred;
use crate::numbers::{EXACT_IN_F32, whole};
use crate::standard::attributes::{axis, list};
use crate::standard::convolution::convolved;
use crate::standard::elementwise::{convert, whole_numbers};
use crate::standard::layout::{self, input_dims};
use crate::standard::slice::between;

pub(super) const IS_NAN: &str = "fragment _(x: tensor<scalar>) -> (y: tensor<logical>)";
pub(super) const IS_INF: &str =
    "fragment _(input: tensor<scalar>, detect_positive: logical = true, detect_negative: logical = true)
    -> (output: tensor<logical>)";

/// An attribute that names an element type, unless it is left out or empty.
fn optional_dtype(cx: &NodeContext<'_>, name: &str) -> Result<Option<DType>, ShapeError> {
    let parse = |text| parse_dtype(text).map_err(|unknown| ShapeError::invalid(unknown.to_string()));
    cx.attr::<Option<&str>>(name)?.filter(|text| !text.is_empty()).map(parse).transpose()
}

/// The only item of an operand.
fn number(cx: &NodeContext<'_>, operand: usize) -> Dim {
    whole_numbers(cx, operand).and_then(|items| <[Dim; 1]>::try_from(items).ok()).map_or(Dim::unknown(), |[only]| only)
}

/// The sizes of operand 0, with `axis` resized.
pub(super) fn with_axis(
    cx: &mut NodeContext<'_>,
    resize: impl FnOnce(&mut NodeContext<'_>, &Dim) -> Result<Dim, ShapeError>,
) -> Result<Vec<Dim>, ShapeError> {
    let mut dims = input_dims(cx)?.to_vec();
    let axis = axis(cx, dims.len())?;
    dims[axis] = resize(cx, &dims[axis])?;
    Ok(dims)
}

/// A tensor that `datum_type` and `shape` describe.
pub(super) fn declared(cx: &mut NodeContext<'_>) -> Inferred {
    cx.set_result(0, optional_dtype(cx, "datum_type")?, &list::<Dim>(cx, "shape")?[..])
}

/// `is_nan` and `is_inf`.
pub(super) fn classify(cx: &mut NodeContext<'_>) -> Inferred {
    convert(cx, DType::Bool)
}

/// Without `to`, the type is in `graph.quant`, and the reader adds a cast to that.
pub(super) fn cast(cx: &mut NodeContext<'_>) -> Inferred {
    match optional_dtype(cx, "to")? {
        Some(to) => convert(cx, to),
        None => cx.same_shape(0, 0),
    }
}

/// `datum_type` is the type to which compressed weights are unpacked.
pub(super) fn gather(cx: &mut NodeContext<'_>) -> Inferred {
    let Some(dtype) = optional_dtype(cx, "datum_type")? else { return layout::gather(cx) };
    cx.set_dtype(0, dtype)?;
    let (data, indices) = (cx.dims(0)?, cx.dims(1)?);
    cx.set_shape(0, common::gather(&data, axis(cx, data.len())?, &indices))
}

/// tract widens the data and the updates to a type that holds both, which is left open here if they differ.
pub(super) fn scatter(cx: &mut NodeContext<'_>) -> Inferred {
    const UPDATES: usize = 2;
    cx.set_dtype(0, cx.dtype(0).filter(|&dtype| cx.dtype(UPDATES) == Some(dtype)))?;
    cx.same_shape(0, 0)
}

pub(super) fn scatter_elements(cx: &mut NodeContext<'_>) -> Inferred {
    scatter(cx)?;
    axis(cx, cx.dims(0)?.len()).map(drop)
}

pub(super) fn quantized_conv(cx: &mut NodeContext<'_>) -> Inferred {
    cx.set_dtype(0, optional_dtype(cx, "output_dt")?.or(cx.dtype(0)))?;
    let output = convolved(cx)?;
    cx.set_shape(0, &output[..])
}

/// Works along `axis`, and keeps the type.
pub(super) fn along_axis(cx: &mut NodeContext<'_>) -> Inferred {
    cx.same_type(0, 0)?;
    axis(cx, cx.dims(0)?.len()).map(drop)
}

pub(super) fn scaled_rms_norm(cx: &mut NodeContext<'_>) -> Inferred {
    cx.set_dtype(0, optional_dtype(cx, "out_dt")?.or(cx.dtype(0)))?;
    cx.same_shape(0, 0)?;
    let dims = cx.dims(0)?;
    let length = dims[axis(cx, dims.len())?].clone();
    cx.require_shape(1, [length]).about("`scale`")
}

pub(super) fn clamped_swiglu(cx: &mut NodeContext<'_>) -> Inferred {
    cx.set_dtype(0, DType::F32)?;
    (0..2).try_for_each(|operand| cx.same_shape(operand, 0))
}

pub(super) fn shape_of(cx: &mut NodeContext<'_>) -> Inferred {
    let shape = cx.shape(0)?;
    cx.set_result(0, DType::I64, [shape.rank().map_or(Dim::unknown(), Dim::from)])?;
    cx.set_contents(0, shape.dims().map(Contents::ints));
    Ok(())
}

pub(super) fn range(cx: &mut NodeContext<'_>) -> Inferred {
    let [start, end, step] = [0, 1, 2].map(|operand| size_in_f32(cx, operand).unwrap_or_else(|| number(cx, operand)));
    let length = match fractional_length(cx) {
        Some(length) => length.max(0),
        None => common::range_length(cx, &start, &end, &step)?,
    };
    cx.set_result(0, cx.dtype(0), [&length])?;
    cx.set_contents(
        0,
        cx.dtype(0).is_some_and(DType::is_integer).then(|| elements::progression(&start, &step, &[length])),
    );
    Ok(())
}

/// The size that an operand was cast from, which is assumed to be small enough for an `f32` to hold.
fn size_in_f32(cx: &mut NodeContext<'_>, operand: usize) -> Option<Dim> {
    let Contents::Reals(items) = cx.contents(operand)? else { return None };
    let [Real::Ratio(size, denominator)] = &**items else { return None };
    let size = size.clone();
    let is_size = *denominator == 1 && cx.dtype(operand) == Some(DType::F32) && cx.is_non_negative(&size);
    (is_size && cx.assume_positive(&(i64::from(EXACT_IN_F32) - &size)).is_ok()).then_some(size)
}

/// The length of a range of floats, which tract finds in `f64`.
fn fractional_length(cx: &NodeContext<'_>) -> Option<Dim> {
    let real = |operand| match cx.contents(operand)? {
        Contents::Reals(items) if cx.dtype(operand) == Some(DType::F32) => match **items {
            [Real::Constant(real)] => Some(f64::from(real as f32)),
            _ => None,
        },
        _ => None,
    };
    whole(((real(1)? - real(0)?) / real(2)?).ceil()).map(Dim::from)
}

pub(super) fn broadcast(cx: &mut NodeContext<'_>) -> Inferred {
    let shape = list::<Dim>(cx, "shape")?;
    cx.set_result(0, cx.dtype(0), &shape[..])?;
    common::broadcast_to(cx, &cx.dims(0)?, &shape)?;
    cx.set_contents(0, cx.ints(0).and_then(|_| elements::expanded(cx.fact(0), &shape)));
    Ok(())
}

/// Earlier versions of tract write `acc`, and later ones `compute_dt` and `out_dt`.
pub(super) fn einsum(cx: &mut NodeContext<'_>) -> Inferred {
    let [output, computed, accumulated] = ["out_dt", "compute_dt", "acc"].map(|name| optional_dtype(cx, name));
    cx.set_dtype(0, output?.or(computed?).or(accumulated?))?;
    summed(cx)
}

/// The equation also has a term for the bias, and for each zero point and scale.
pub(super) fn quantized_einsum(cx: &mut NodeContext<'_>) -> Inferred {
    cx.set_dtype(0, optional_dtype(cx, "out_dt")?.or(optional_dtype(cx, "output")?))?;
    summed(cx)
}

/// Unlike NumPy, tract lets the result have a label that no operand has, for an axis of size 1.
fn summed(cx: &mut NodeContext<'_>) -> Inferred {
    let equation: String = cx.attr::<&str>("expr")?.split_whitespace().collect();
    let (inputs, output) = equation.split_once("->").ok_or(ShapeError::invalid("`expr` has no `->`"))?;
    cx.limits().check(Limit::Rank, output.chars().count())?;
    let ranks = inputs.split(',').map(|term| term.chars().count());
    cx.require_equal(&ranks.clone().count().into(), &cx.operand_count().into()).about("the inputs of `expr`")?;
    let shapes = ranks.enumerate().map(|(operand, rank)| cx.operand_of_rank(operand, rank));
    let shapes = shapes.collect::<Result<Vec<_>, _>>()?;
    let bound: String = output.chars().filter(|&label| inputs.contains(label)).collect();
    let added: Vec<i64> =
        (0..).zip(output.chars()).filter(|&(_, label)| !bound.contains(label)).map(|(at, _)| at).collect();
    let dims = common::einsum(cx, &format!("{inputs}->{bound}"), &shapes)?;
    cx.set_shape(0, common::unsqueeze(&dims, &added)?)
}

pub(super) fn topk(cx: &mut NodeContext<'_>) -> Inferred {
    cx.set_dtype(1, DType::I64)?;
    let dims = with_axis(cx, |cx, _| Ok(number(cx, 1)))?;
    cx.set_result(0, cx.dtype(0), dims)?;
    cx.set_shape(1, cx.result(0).dims().unwrap_or_default().to_vec())
}

/// The result has the type of the two values as they are written.
pub(super) fn one_hot(cx: &mut NodeContext<'_>) -> Inferred {
    let dtype = match cx.node().attr("value_off") {
        Some(Attribute::Float(_)) => Some(DType::F32),
        Some(Attribute::Bool(_)) => Some(DType::Bool),
        // A bare integer is `i32`, but this may have been a tensor of any integer type.
        _ => None,
    };
    cx.set_dtype(0, dtype)?;
    cx.set_shape(0, common::insert_axis(&cx.dims(0)?, cx.attr("axis")?, cx.attr::<Dim>("dim")?)?)
}

pub(super) fn gather_elements(cx: &mut NodeContext<'_>) -> Inferred {
    cx.set_dtype(0, cx.dtype(0))?;
    cx.same_shape(1, 0)?;
    let rank = cx.dims(0)?.len();
    axis(cx, rank)?;
    cx.operand_of_rank(1, rank).map(drop)
}

pub(super) fn gather_nd(cx: &mut NodeContext<'_>) -> Inferred {
    cx.set_dtype(0, cx.dtype(0))?;
    let (data, indices, batch): (_, _, usize) = (cx.dims(0)?, cx.dims(1)?, cx.attr("batch_dims")?);
    let (depth, leading) = indices.split_last().ok_or(ShapeError::invalid("`indices` must have an axis"))?;
    let too_many = || ShapeError::invalid(format!("{batch} batch axes exceed rank {}", data.len()));
    let dims = common::gather_nd(cx, data.get(batch..).ok_or_else(too_many)?, leading, depth)?;
    cx.set_shape(0, dims)
}

/// tract checks the range against a constant `len`. A symbolic `len` is ignored, as tract may have made it up.
pub(super) fn dyn_slice(cx: &mut NodeContext<'_>) -> Inferred {
    let dims = with_axis(cx, |cx, size| {
        let (length, stated) = (between(cx, size, &number(cx, 1), &number(cx, 2))?, cx.attr::<Dim>("len")?);
        if stated.as_constant().is_none() {
            return Ok(length);
        }
        cx.require_equal(&length, &stated).about("the range, against `len`")?;
        Ok(stated)
    })?;
    cx.set_result(0, cx.dtype(0), dims)
}

pub(super) fn downsample(cx: &mut NodeContext<'_>) -> Inferred {
    let (stride, modulo): (i64, i64) = (cx.attr("stride")?, cx.attr("modulo")?);
    if stride == 0 {
        return Err(ShapeError::invalid("`stride` must not be 0"));
    }
    let dims = with_axis(cx, |_, size| Ok((size - modulo).max(0).div_ceil(stride.saturating_abs())))?;
    cx.set_result(0, cx.dtype(0), dims)
}
