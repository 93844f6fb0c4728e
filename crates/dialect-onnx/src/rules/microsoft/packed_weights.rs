//! Products and look-ups whose weights are quantised in blocks and packed into bytes.

use ir_core::{Constraint, DType, Dim};
use shape_infer::common::{axis, gather};
use shape_infer::{About, NodeContext, ShapeError};

use super::operands::{count_attr, expect, expect_count, expect_one_of, is_set, rows_and_width, with_width};
use crate::rules::attributes::dtype_attr;

/// States that a result is the first operand, with its last axis taken from `inner` features to `outer` ones.
fn project(cx: &mut NodeContext<'_>, result: usize, inner: &Dim, outer: &Dim) -> Result<(), ShapeError> {
    let (rows, features) = rows_and_width(cx, 0)?;
    cx.require_equal(&features, inner).about("the inner sizes")?;
    cx.set_shape(result, with_width(&rows, outer))
}

/// A product with a matrix whose sizes are the attributes `K` and `N`.
pub(super) fn mat_mul_packed(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    project(cx, 0, &count_attr(cx, "K")?, &count_attr(cx, "N")?)
}

pub(super) fn mat_mul_n_bits(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (inner, outer) = (count_attr(cx, "K")?, count_attr(cx, "N")?);
    let (block, bits) = (count_attr(cx, "block_size")?, count_attr(cx, "bits")?);
    let row_blocks = inner.div_ceil(&block);
    let (blocks, bytes) = (&outer * &row_blocks, cx.shape(1)?.element_count());
    let mut counts = vec![(2, "scales", blocks.clone())];
    if !is_set(cx, "weight_prepacked")? {
        counts.push((1, "bytes of weights", &blocks * (block * &bits).div_ceil(8)));
        match cx.dtype(3) {
            Some(DType::U8) => counts.push((3, "bytes of zero points", &outer * (row_blocks * bits).div_ceil(8))),
            Some(dtype) if dtype.is_float() => counts.push((3, "zero points", blocks)),
            _ => {}
        }
    }
    for (operand, things, needed) in counts {
        let found = cx.shape(operand)?.element_count();
        // Empty weights stand for a matrix of zeros, which needs none of these.
        cx.require_or(Constraint::equal(&found, &needed).or(Constraint::equal(&bytes, 0)), || {
            ShapeError::invalid(format!("there are {found} {things}, but the attributes call for {needed}"))
        })?;
    }
    expect(cx, 5, [&outer])?;
    project(cx, 0, &inner, &outer)
}

pub(super) fn mat_mul_n_bits_mlp(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(0, 1)?;
    mat_mul_packed(cx)
}

pub(super) fn mat_mul_n_bits_qkv(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(0, 3)?;
    let mut widths = ["Nq", "Nkv", "Nkv"].into_iter().enumerate();
    widths.try_for_each(|(result, width)| project(cx, result, &count_attr(cx, "K")?, &count_attr(cx, width)?))
}

pub(super) fn mat_mul_bnb4(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [inner, outer] = if is_set(cx, "transB")? { ["K", "N"] } else { ["N", "K"] };
    let (inner, outer) = (count_attr(cx, inner)?, count_attr(cx, outer)?);
    for (operand, subject, covered) in [(1, "`B`", 2.into()), (2, "`absmax`", count_attr(cx, "block_size")?)] {
        cx.require_at_least(&cx.shape(operand)?.element_count(), (&inner * &outer).div_ceil(covered)).about(subject)?;
    }
    project(cx, 0, &inner, &outer)
}

/// A product with small floats, of which each element of the weights holds `packed`.
pub(super) fn mat_mul_small_floats(cx: &mut NodeContext<'_>, packed: i64, bias: usize) -> Result<(), ShapeError> {
    let [outer, stored] = cx.operand_dims(1)?;
    let inner = stored * packed;
    expect_count(cx, 2, &(&outer * inner.div_ceil(count_attr(cx, "block_size")?)))?;
    expect(cx, bias, [&outer])?;
    project(cx, 0, &inner, &outer)
}

pub(super) fn gather_block_quantized(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let dtype = cx.dtype(0).ok_or(ShapeError::NotYetKnown)?;
    let (rows, stored) = rows_and_width(cx, 0)?;
    let packed = match (dtype, cx.attr::<i64>("bits")?) {
        (DType::U8, bits @ (2 | 4 | 8)) => 8 / bits,
        (DType::U8, bits) => return Err(ShapeError::invalid(format!("`bits` is {bits}, but must be 2, 4 or 8"))),
        _ => 1,
    };
    let data = with_width(&rows, &(stored * packed));
    let (gathered, quantized) =
        (axis(cx.attr("gather_axis")?, data.len())?, axis(cx.attr("quantize_axis")?, data.len())?);

    let scales = cx.operand_of_rank(2, data.len())?;
    cx.operand_of_rank(3, data.len())?;
    for (at, (size, found)) in data.iter().zip(&*scales).enumerate() {
        match at == quantized {
            true if is_set(cx, "block_size")? => {
                expect_one_of(cx, 2, found, &[&size.div_ceil(count_attr(cx, "block_size")?)])?;
            }
            true => {}
            false if dtype.is_float() => expect_one_of(cx, 2, found, &[size, &Dim::ONE])?,
            false => expect_one_of(cx, 2, found, &[size])?,
        }
    }
    // An index out of range gives zeros, so the table does not limit the indices.
    cx.set_shape(0, gather(&data, gathered, &cx.dims(1)?))
}

pub(super) fn gather_packed(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.set_dtype(0, dtype_attr(cx, "output_dtype")?)?;
    cx.set_shape(0, with_width(&cx.dims(1)?, &count_attr(cx, "K")?))
}
