//! Operators on strings and tokens.

use ir_core::{Attribute, Dim, TensorShape};
use shape_infer::common::broadcast_operands;
use shape_infer::{About, NodeContext, ShapeError};

use crate::rules::attributes::list_attr;

pub(super) fn string_concat(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let shape = broadcast_operands(cx, [0, 1])?;
    cx.set_shape(0, shape)
}

pub(super) fn string_split(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(0, 1)?;
    cx.set_shape(0, cx.dims(0)?.iter().cloned().chain([Dim::unknown()]).collect::<TensorShape>())
}

pub(super) fn string_normalizer(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let keeps_all = list_attr(cx, "stopwords")?.is_empty();
    // Where no word is left, the result has one empty string.
    let kept = |words: &Dim| if keeps_all { words.max(1) } else { Dim::unknown() };
    if let [words] = &*cx.dims(0)? {
        return cx.set_shape(0, [kept(words)]);
    }
    let [rows, words] = cx.operand_dims(0)?;
    cx.require_equal(&rows, &Dim::ONE).about("the number of rows")?;
    cx.set_shape(0, [Dim::ONE, kept(&words)])
}

pub(super) fn tf_idf_vectorizer(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let last = list_attr(cx, "ngram_indexes")?.iter().filter_map(Attribute::get::<i64>).max();
    let features = Dim::from(last.ok_or_else(|| ShapeError::invalid("attribute `ngram_indexes` is empty"))?) + 1;
    if cx.dims(0)?.len() < 2 {
        return cx.set_shape(0, [features]);
    }
    let [rows, _] = cx.operand_dims(0)?;
    cx.set_shape(0, [rows, features])
}
