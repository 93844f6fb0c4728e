//! The operators of `ai.onnx.ml`: classical models, and the preparation of their features.

mod features;
mod models;

use ir_core::{DType, Dim};
use shape_infer::{NodeContext, ShapeError};

use super::Rule;
use super::attributes::list_attr;
use super::operands::same_shape;

pub(super) const RULES: &[(&str, Rule)] = &[
    ("ArrayFeatureExtractor", features::array_feature_extractor),
    ("Binarizer", same_shape),
    ("CastMap", features::cast_map),
    ("CategoryMapper", features::swap_strings_and_integers),
    ("DictVectorizer", features::dict_vectorizer),
    ("FeatureVectorizer", features::feature_vectorizer),
    ("Imputer", same_shape),
    ("LabelEncoder", features::label_encoder),
    ("Normalizer", same_shape),
    ("OneHotEncoder", features::one_hot_encoder),
    ("Scaler", features::scaler),
    ("ZipMap", features::zip_map),
    ("LinearClassifier", models::linear_classifier),
    ("LinearRegressor", models::linear_regressor),
    ("SVMClassifier", models::svm_classifier),
    ("SVMRegressor", models::svm_regressor),
    ("TreeEnsemble", models::tree_regressor),
    ("TreeEnsembleClassifier", models::tree_classifier),
    ("TreeEnsembleRegressor", models::tree_regressor),
];

/// The type and the number of the labels, which one of two attributes lists as strings or as integers.
fn labels(cx: &NodeContext<'_>, strings: &str, integers: &str) -> Result<(DType, usize), ShapeError> {
    match (list_attr(cx, strings)?.len(), list_attr(cx, integers)?.len()) {
        (0, 0) => Err(ShapeError::invalid(format!("one of the attributes `{strings}` and `{integers}` must be given"))),
        (0, count) => Ok((DType::I64, count)),
        (count, _) => Ok((DType::String, count)),
    }
}

/// The number of samples in an operand, and of features in each. A vector is one sample.
fn samples_and_features(cx: &NodeContext<'_>, operand: usize) -> Result<[Dim; 2], ShapeError> {
    Ok(match cx.shape(operand)?.dims() {
        None => [Dim::unknown(), Dim::unknown()],
        Some([]) => return Err(ShapeError::invalid(format!("operand {operand} must have rank 1 or more"))),
        Some([features]) => [Dim::ONE, features.clone()],
        Some([samples, features]) => [samples.clone(), features.clone()],
        Some([samples, ..]) => [samples.clone(), Dim::unknown()],
    })
}
