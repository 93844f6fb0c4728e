//! Reads the attributes and the small operands that steer a fold.

use ir_core::{DType, Tensor};
use shape_infer::FoldContext;

use crate::Domain;
use crate::dtype::{dtype_from_code, dtype_from_name};

pub(super) fn opset(cx: &FoldContext<'_>) -> u32 {
    cx.node().op().version().unwrap_or(Domain::Default.newest_opset())
}

/// The first operand and its sizes.
pub(super) fn data<'a>(cx: &FoldContext<'a>) -> Option<(&'a Tensor, Vec<usize>)> {
    cx.operand(0).and_then(|data| Some((data, data.sizes()?)))
}

/// Like [`data`], unless the operand is a scalar.
pub(super) fn data_with_axes<'a>(cx: &FoldContext<'a>) -> Option<(&'a Tensor, Vec<usize>)> {
    data(cx).filter(|(_, sizes)| !sizes.is_empty())
}

/// A position among `size`, where a negative one counts from the end.
pub(super) fn position(index: i64, size: usize) -> Option<usize> {
    let from_start = if index < 0 { index.checked_add_unsigned(size as u64)? } else { index };
    usize::try_from(from_start).ok().filter(|&at| at < size)
}

pub(super) fn positions(indices: &[i64], size: usize) -> Option<Vec<usize>> {
    indices.iter().map(|&index| position(index, size)).collect()
}

/// The axis that the attribute `axis` names.
pub(super) fn axis(cx: &FoldContext<'_>, rank: usize) -> Option<usize> {
    position(cx.attr("axis")?, rank)
}

/// The elements of a tensor of any rank.
pub(super) fn ints(tensor: &Tensor) -> Option<Vec<i64>> {
    tensor.ints().ok()?.map(|int| int.try_into().ok()).collect()
}

/// The element of a tensor that has just one.
pub(super) fn only_int(tensor: &Tensor) -> Option<i64> {
    ints(tensor).filter(|ints| ints.len() == 1)?.pop()
}

/// A list that is an attribute in early opsets and an operand in later ones. It is empty if it is left out.
pub(super) fn list(cx: &FoldContext<'_>, name: &str, operand: usize) -> Option<Vec<i64>> {
    match cx.operand(operand) {
        Some(vector) => ints(vector).filter(|_| vector.shape().rank() == Some(1)),
        None => cx.attr::<Option<_>>(name).map(Option::unwrap_or_default),
    }
}

/// The axes in such a list, or `0..count` if it is left out.
pub(super) fn axes_or_first(cx: &FoldContext<'_>, operand: usize, count: usize, rank: usize) -> Option<Vec<usize>> {
    let axes = list(cx, "axes", operand)?;
    let is_given = cx.operand(operand).is_some() || !axes.is_empty();
    positions(&if is_given { axes } else { (0..).take(count).collect() }, rank)
}

/// The numbers, if none is negative.
pub(super) fn naturals(numbers: &[i64]) -> Option<Vec<usize>> {
    numbers.iter().map(|&number| number.try_into().ok()).collect()
}

/// An attribute that is 0 or 1, and off in the opsets that lack it. Runtimes differ on other values.
pub(super) fn flag(cx: &FoldContext<'_>, name: &str) -> Option<bool> {
    match cx.attr::<Option<i64>>(name)? {
        None | Some(0) => Some(false),
        Some(1) => Some(true),
        Some(_) => None,
    }
}

/// A float attribute, which a file holds in single precision.
pub(super) fn float(cx: &FoldContext<'_>, name: &str) -> Option<f64> {
    cx.attr::<f64>(name).map(|value| (value as f32).into())
}

/// The element type that an attribute numbers or names.
pub(super) fn dtype(cx: &FoldContext<'_>, name: &str) -> Option<DType> {
    cx.attr(name).and_then(dtype_from_code).or_else(|| dtype_from_name(cx.attr(name)?))
}

/// The scalar that is zero, false or the empty string.
pub(super) fn zero(dtype: DType) -> Option<Tensor> {
    let sizes: [usize; 0] = [];
    match dtype {
        DType::String => Tensor::from_strings(sizes, [""]).ok(),
        // It has only powers of two.
        DType::F8E8M0 => None,
        _ => Tensor::from_bytes(dtype, sizes, vec![0; dtype.bytes_for(1)?]).ok(),
    }
}

/// Whether an integer is exact both in `dtype` and in `f64`, through which some of onnxruntime's kernels pass it.
pub(super) fn is_exact(dtype: DType, value: i128) -> bool {
    ir_eval::holds(dtype, value) && value.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS
}
