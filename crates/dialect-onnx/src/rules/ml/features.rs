//! Operators that encode, scale and gather features.

use ir_core::{DType, Dim, Tensor, TensorShape, Type};
use shape_infer::{About, NodeContext, ShapeError};

use super::{labels, samples_and_features};
use crate::dtype::{as_map, map_type};
use crate::rules::attributes::list_attr;
use crate::rules::opset;

pub(super) fn scaler(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(0, 0)?;
    let ([_, features], scales) = (samples_and_features(cx, 0)?, list_attr(cx, "scale")?.len());
    if scales > 1 {
        cx.require_equal(&features, &scales.into()).about("the features and their scales")?;
    }
    Ok(())
}

/// CategoryMapper, and the first LabelEncoder.
pub(super) fn swap_strings_and_integers(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.set_dtype(0, cx.dtype(0).map(|dtype| if dtype == DType::String { DType::I64 } else { DType::String }))?;
    cx.same_shape(0, 0)
}

/// The type and the number of a LabelEncoder's `keys` or `values`.
fn table_column(cx: &NodeContext<'_>, column: &str) -> Result<(DType, Dim), ShapeError> {
    if let Some(tensor) = cx.attr::<Option<&Tensor>>(&format!("{column}_tensor"))? {
        return Ok((tensor.dtype(), tensor.shape().element_count()));
    }
    for (suffix, dtype) in [("strings", DType::String), ("int64s", DType::I64), ("floats", DType::F32)] {
        if let count @ 1.. = list_attr(cx, &format!("{column}_{suffix}"))?.len() {
            return Ok((dtype, count.into()));
        }
    }
    Err(ShapeError::invalid(format!("one of the attributes `{column}_*` must be given")))
}

pub(super) fn label_encoder(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    if opset(cx) < 2 {
        return swap_strings_and_integers(cx);
    }
    let ((key, keys), (value, values)) = (table_column(cx, "keys")?, table_column(cx, "values")?);
    cx.require_equal(&keys, &values).about("the keys and the values")?;
    cx.require_dtype(0, key).about("the input and the keys")?;
    cx.set_dtype(0, value)?;
    cx.same_shape(0, 0)
}

pub(super) fn one_hot_encoder(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (_, categories) = labels(cx, "cats_strings", "cats_int64s")?;
    cx.set_shape(0, cx.dims(0)?.iter().cloned().chain([categories.into()]).collect::<TensorShape>())
}

pub(super) fn array_feature_extractor(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (dims, picked) = (cx.dims(0)?, cx.shape(1)?.element_count());
    let (features, samples) = dims.split_last().ok_or(ShapeError::invalid("operand 0 must have rank 1 or more"))?;
    if let Some(last) = cx.constant_ints(1).and_then(|indices| indices.into_iter().max()) {
        cx.require_at_least(features, Dim::from(last) + 1).about("the features, for the greatest index")?;
    }
    // A vector is one sample, and gives a matrix.
    let samples = if samples.is_empty() { &[Dim::ONE] } else { samples };
    cx.set_shape(0, samples.iter().chain([&picked]).collect::<TensorShape>())
}

pub(super) fn feature_vectorizer(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let widths: Vec<Dim> = cx.attr("inputdimensions")?;
    cx.require_equal(&widths.len().into(), &cx.operand_count().into()).about("`inputdimensions` and the operands")?;
    let mut samples = Dim::unknown();
    for operand in 0..cx.operand_count() {
        let [found, _] = samples_and_features(cx, operand)?;
        samples = cx.require_equal(&samples, &found).about("the numbers of samples")?;
    }
    cx.set_shape(0, [samples, widths.into_iter().sum()])
}

/// The element type of the values in the operand, which must be a map.
fn map_values(cx: &NodeContext<'_>) -> Result<Option<DType>, ShapeError> {
    match (cx.operand(0), as_map(cx.operand(0))) {
        (_, Some((_, value))) => Ok(value.dtype()),
        (Type::Unknown, None) => Ok(None),
        (other, None) => Err(ShapeError::invalid(format!("operand 0 must be a map, but is {other}"))),
    }
}

pub(super) fn cast_map(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    map_values(cx)?;
    let targets = [("TO_FLOAT", DType::F32), ("TO_INT64", DType::I64), ("TO_STRING", DType::String)];
    let is_sparse = cx.choice_attr("map_form", &[("DENSE", false), ("SPARSE", true)])?;
    let length = if is_sparse { Dim::from(cx.positive_attr("max_map")?) } else { Dim::unknown() };
    cx.set_result(0, cx.choice_attr("cast_to", &targets)?, [Dim::ONE, length])
}

pub(super) fn dict_vectorizer(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (_, words) = labels(cx, "string_vocabulary", "int64_vocabulary")?;
    cx.set_result(0, map_values(cx)?, [1, words])
}

pub(super) fn zip_map(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (key, classes) = labels(cx, "classlabels_strings", "classlabels_int64s")?;
    let [_, scores] = samples_and_features(cx, 0)?;
    cx.require_equal(&scores, &classes.into()).about("the scores and their labels")?;
    cx.set_type(0, Type::sequence(map_type(key, Type::tensor(DType::F32, TensorShape::unknown()))))
}
