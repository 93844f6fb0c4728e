//! Operators that draw random numbers.

use ir_core::Dim;
use shape_infer::{NodeContext, ShapeError};

use crate::rules::attributes::dtype_attr;

/// RandomNormal and RandomUniform.
pub(super) fn random(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.set_result(0, dtype_attr(cx, "dtype")?, cx.attr::<Vec<Dim>>("shape")?)
}

/// Bernoulli, RandomNormalLike and RandomUniformLike.
pub(super) fn random_like(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.set_dtype(0, dtype_attr(cx, "dtype")?.or(cx.dtype(0)))?;
    cx.same_shape(0, 0)
}

pub(super) fn multinomial(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [batch, _] = cx.operand_dims(0)?;
    cx.set_result(0, dtype_attr(cx, "dtype")?, [batch, Dim::from(cx.positive_attr("sample_size")?)])
}

pub(super) fn dropout(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    (0..cx.result_count()).try_for_each(|result| cx.same_shape(0, result))
}
