//! The general operations of `tract_core`: types, sizes, indexing and summation.

use std::collections::BTreeMap;

use ir_core::{DType, Dim};
use shape_infer::common::elements;
use shape_infer::{About, Contents, NodeContext, Real, ShapeError, common};

use super::parse_dtype;
use crate::catalog::Inferred;
use crate::standard::attributes::{axis, list};
use crate::standard::elementwise::{convert, whole_numbers};
use crate::standard::layout::input_dims;
use crate::standard::slice::between;

fn dtype_attribute(cx: &NodeContext<'_>, name: &str) -> Result<DType, ShapeError> {
    let text = cx.attr(name)?;
    parse_dtype(text).ok_or_else(|| ShapeError::invalid(format!("tract has no element type `{text}`")))
}

/// The only item of an operand.
fn number(cx: &NodeContext<'_>, operand: usize) -> Dim {
    whole_numbers(cx, operand).and_then(|items| <[Dim; 1]>::try_from(items).ok()).map_or(Dim::unknown(), |[only]| only)
}

/// The sizes of operand 0, with `axis` resized.
fn with_axis(
    cx: &mut NodeContext<'_>,
    resize: impl FnOnce(&mut NodeContext<'_>, &Dim) -> Result<Dim, ShapeError>,
) -> Result<Vec<Dim>, ShapeError> {
    let mut dims = input_dims(cx)?.to_vec();
    let axis = axis(cx, dims.len())?;
    dims[axis] = resize(cx, &dims[axis])?;
    Ok(dims)
}

pub(super) fn test(cx: &mut NodeContext<'_>) -> Inferred {
    convert(cx, DType::Bool)
}

pub(super) fn cast(cx: &mut NodeContext<'_>) -> Inferred {
    convert(cx, dtype_attribute(cx, "to")?)
}

/// Works along `axis`, and keeps the type.
pub(super) fn along_axis(cx: &mut NodeContext<'_>) -> Inferred {
    cx.same_type(0, 0)?;
    axis(cx, cx.dims(0)?.len()).map(drop)
}

pub(super) fn shape_of(cx: &mut NodeContext<'_>) -> Inferred {
    let shape = cx.shape(0)?;
    cx.set_result(0, DType::I64, [shape.rank().map_or(Dim::unknown(), Dim::from)])?;
    cx.set_contents(0, shape.dims().map(Contents::ints));
    Ok(())
}

pub(super) fn range(cx: &mut NodeContext<'_>) -> Inferred {
    let [start, end, step] = [0, 1, 2].map(|operand| number(cx, operand));
    let length = match step.as_constant() {
        Some(0) => return Err(ShapeError::invalid("`step` must not be 0")),
        Some(1..) => (&end - &start).div_ceil(&step),
        Some(_) => (&start - &end).div_ceil(-&step),
        None => fractional_length(cx).unwrap_or(Dim::unknown()),
    };
    let length = cx.simplify(&length.max(0));
    cx.set_result(0, cx.dtype(0), [&length])?;
    cx.set_contents(
        0,
        cx.dtype(0).is_some_and(DType::is_integer).then(|| elements::progression(&start, &step, &[length])),
    );
    Ok(())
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
    let length = ((real(1)? - real(0)?) / real(2)?).ceil();
    length.is_finite().then(|| (length as i64).into())
}

pub(super) fn broadcast(cx: &mut NodeContext<'_>) -> Inferred {
    let shape = list::<Dim>(cx, "shape")?;
    cx.set_result(0, cx.dtype(0), &shape[..])?;
    common::broadcast_to(cx, &cx.dims(0)?, &shape)
}

/// Unlike NumPy's, this lets the result have a label that no operand has, for an axis of size 1.
pub(super) fn einsum(cx: &mut NodeContext<'_>) -> Inferred {
    cx.set_dtype(0, dtype_attribute(cx, "acc")?)?;
    let equation: &str = cx.attr("expr")?;
    let (inputs, output) = equation.split_once("->").ok_or(ShapeError::invalid("`expr` has no `->`"))?;
    let terms: Vec<&str> = inputs.split(',').map(str::trim).collect();
    if terms.len() != cx.operand_count() {
        return Err(ShapeError::invalid(format!(
            "`expr` has {} inputs, but there are {}",
            terms.len(),
            cx.operand_count()
        )));
    }
    let mut sizes = BTreeMap::new();
    for (operand, term) in terms.into_iter().enumerate() {
        let dims = cx.operand_of_rank(operand, term.chars().count())?;
        for (axis, (label, size)) in term.chars().zip(dims.iter()).enumerate() {
            let known = sizes.entry(label).or_insert(Dim::ONE);
            *known = common::broadcast_dim(cx, known, size, axis)
                .map_err(|error| error.about(format!("label `{label}`")))?;
        }
    }
    cx.set_shape(
        0,
        output.trim().chars().map(|label| sizes.get(&label).cloned().unwrap_or(Dim::ONE)).collect::<Vec<_>>(),
    )
}

pub(super) fn topk(cx: &mut NodeContext<'_>) -> Inferred {
    cx.set_dtype(1, DType::I64)?;
    let dims = with_axis(cx, |cx, _| Ok(number(cx, 1)))?;
    cx.set_result(0, cx.dtype(0), dims)?;
    cx.set_shape(1, cx.result(0).dims().unwrap_or_default().to_vec())
}

pub(super) fn one_hot(cx: &mut NodeContext<'_>) -> Inferred {
    cx.set_dtype(0, DType::F32)?;
    let mut dims = cx.dims(0)?.to_vec();
    dims.insert(axis(cx, dims.len() + 1)?, cx.attr("dim")?);
    cx.set_shape(0, dims)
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
    let depth = depth.as_constant().and_then(|depth| usize::try_from(depth).ok()).ok_or(ShapeError::NotYetKnown)?;
    let too_deep = || ShapeError::invalid(format!("{batch} batch axes and {depth} indices exceed rank {}", data.len()));
    cx.set_shape(0, [leading, data.get(batch.saturating_add(depth)..).ok_or_else(too_deep)?].concat())
}

/// `len` is only what tract believes before a run, and may be a symbol that it made up.
pub(super) fn dyn_slice(cx: &mut NodeContext<'_>) -> Inferred {
    let dims = with_axis(cx, |cx, size| between(cx, size, &number(cx, 1), &number(cx, 2)))?;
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
