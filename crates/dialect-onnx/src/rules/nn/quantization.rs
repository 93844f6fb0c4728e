//! Quantisation, and the packing of small codes into words.

use ir_core::{Constraint, DType, Dim, TensorShape};
use shape_infer::common::axis;
use shape_infer::{About, NodeContext, ShapeError};

use crate::rules::attributes::dtype_attr;
use crate::rules::operands::{expect, scalar, with_size};

/// Checks a scale and a zero point, which apply to the whole tensor, along an axis, or to blocks along an axis.
fn check_scale(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let scale = cx.dims(1)?;
    if matches!(&*scale, []) || *scale == [Dim::ONE] {
        return scalar(cx, 2).about("the zero point of a single scale").map(drop);
    }
    let (input, block) = (cx.dims(0)?, cx.attr::<Option<i64>>("block_size")?.unwrap_or(0));
    let position = axis(cx.attr::<Option<i64>>("axis")?.unwrap_or(1), input.len());
    if let ([length], 0) = (&*scale, block) {
        // A length that is a symbol may yet be 1, for which the axis does not matter.
        let along = position.map_or(Dim::ONE, |position| input[position].clone());
        let mismatch = || ShapeError::Mismatch { left: length.clone(), right: along.clone() };
        let fits = Constraint::equal(length, &along).or(Constraint::equal(length, 1));
        cx.require_or(fits, mismatch).about("the scales and the size of their axis")?;
        return cx
            .require_equal(&cx.shape(2)?.element_count(), length)
            .about("the zero points and the scales")
            .map(drop);
    }
    if block < 1 {
        return Err(ShapeError::invalid(format!("a scale of rank {} needs a positive `block_size`", scale.len())));
    }
    let position = position?;
    let blocks = with_size(&input, position, &input[position].div_ceil(block));
    expect(cx, 1, "the scale of each block", &blocks)?;
    expect(cx, 2, "the zero point of each block", &blocks)
}

pub(crate) fn quantize_linear(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let default = (!cx.has_operand(2)).then_some(DType::U8);
    cx.set_dtype(0, dtype_attr(cx, "output_dtype")?.or(default)).about("`output_dtype` and the zero point")?;
    cx.same_shape(0, 0)?;
    check_scale(cx)
}

pub(crate) fn dequantize_linear(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.set_dtype(0, dtype_attr(cx, "output_dtype")?.or(cx.dtype(1)))?;
    cx.same_shape(0, 0)?;
    check_scale(cx)
}

pub(super) fn dynamic_quantize_linear(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(0, 0)?;
    cx.set_shape(1, TensorShape::scalar())?;
    cx.set_shape(2, TensorShape::scalar())
}

/// The elements and the bytes in a block of each packed format.
#[rustfmt::skip]
const BLOCKS: &[(&str, (i64, i64))] = &[
    ("gguf:q1_0", (128, 18)), ("gguf:q2_0", (64, 18)), ("gguf:q4_0", (32, 18)), ("gguf:q4_1", (32, 20)),
    ("gguf:q5_0", (32, 22)), ("gguf:q5_1", (32, 24)), ("gguf:q8_0", (32, 34)), ("gguf:q8_1", (32, 36)),
    ("gguf:q2_k", (256, 84)), ("gguf:q3_k", (256, 110)), ("gguf:q4_k", (256, 144)), ("gguf:q5_k", (256, 176)),
    ("gguf:q6_k", (256, 210)), ("gguf:q8_k", (256, 292)), ("gguf:iq1_s", (256, 50)), ("gguf:iq1_m", (256, 56)),
    ("gguf:iq2_xxs", (256, 66)), ("gguf:iq2_xs", (256, 74)), ("gguf:iq2_s", (256, 82)), ("gguf:iq3_xxs", (256, 98)),
    ("gguf:iq3_s", (256, 110)), ("gguf:iq4_nl", (32, 18)), ("gguf:iq4_xs", (256, 136)), ("gguf:tq1_0", (256, 54)),
    ("gguf:tq2_0", (256, 66)), ("gguf:mxfp4", (32, 17)), ("gguf:nvfp4", (64, 36)),
];

pub(super) fn dequantize_packed(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (elements, bytes) = cx.choice_attr("format", BLOCKS)?;
    let dims: Vec<Dim> = cx.attr("shape")?;
    let (row, leading) = dims.split_last().ok_or_else(|| ShapeError::invalid("attribute `shape` is empty"))?;
    let blocks = cx.div_exact(row, &elements.into()).about("the last axis and the elements of a block")?;
    expect(cx, 0, "the packed bytes", &[leading.iter().product::<Dim>() * blocks * bytes])?;
    cx.set_result(0, dtype_attr(cx, "output_dtype")?, dims)
}

/// The number of words of this type that `codes` codes are packed into.
fn words(cx: &NodeContext<'_>, codes: &Dim, word: Option<DType>) -> Result<Dim, ShapeError> {
    let (radix, group) = match (cx.attr::<Option<i64>>("bits")?, cx.attr("radix")?, cx.attr("group_size")?) {
        (Some(bits @ 1..=8), None, None) => (1 << bits, 1),
        (None, Some(radix @ 2..=256_i64), Some(group @ 1..=63_i64)) => (radix, group),
        _ => return Err(ShapeError::invalid("give `bits` from 1 to 8, or `radix` from 2 to 256 and a `group_size`")),
    };
    let too_many = || ShapeError::invalid(format!("a group of {group} codes of radix {radix} does not fit 63 bits"));
    let values = (0..group).try_fold(1_i64, |values, _| values.checked_mul(radix)).ok_or_else(too_many)?;
    let bits = codes.div_ceil(group) * i64::from((values - 1).ilog2() + 1);
    Ok(word.and_then(DType::bits).map_or(Dim::unknown(), |word| bits.div_ceil(i64::from(word))))
}

pub(super) fn pack(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let word = dtype_attr(cx, "output_type")?;
    cx.set_dtype(0, word)?;
    let dims = cx.dims(0)?;
    let position = axis(cx.attr("axis")?, dims.len())?;
    cx.set_shape(0, with_size(&dims, position, &words(cx, &dims[position], word)?))
}

pub(super) fn unpack(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (count, dims) = (scalar(cx, 1).about("`count`")?, cx.dims(0)?);
    let position = axis(cx.attr("axis")?, dims.len())?;
    cx.require_equal(&dims[position], &words(cx, &count, cx.dtype(0))?).about("the words given and those needed")?;
    cx.set_shape(0, with_size(&dims, position, &count))
}
