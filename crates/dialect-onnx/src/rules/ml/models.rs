//! Classifiers and regressors: linear models, support vector machines and ensembles of trees.

use ir_core::{Attribute, DType, Dim};
use shape_infer::{About, NodeContext, ShapeError};

use super::{labels, samples_and_features};
use crate::rules::attributes::list_attr;

/// States a classifier's results: a label for each sample, and a row of scores.
fn classify(cx: &mut NodeContext<'_>, samples: Dim, label: DType, scores: Dim) -> Result<(), ShapeError> {
    cx.set_result(0, label, [&samples])?;
    cx.set_shape(1, [samples, scores])
}

/// The number of samples and of features in a model's input, which is one sample or a matrix of them.
fn model_input(cx: &mut NodeContext<'_>) -> Result<[Dim; 2], ShapeError> {
    if cx.shape(0)?.rank() > Some(2) { cx.operand_dims(0) } else { samples_and_features(cx, 0) }
}

/// The number of samples, for a linear model with `rows` coefficients for each feature. Spare ones are ignored.
fn linear_samples(cx: &mut NodeContext<'_>, rows: &Dim) -> Result<Dim, ShapeError> {
    let [samples, features] = model_input(cx)?;
    let given = list_attr(cx, "coefficients")?.len();
    cx.require_at_most(&(features * rows), given).about("the coefficients that the features need")?;
    Ok(samples)
}

/// The number of samples, for a support vector machine whose attribute `name` holds `count` vectors of features.
fn svm_samples(cx: &mut NodeContext<'_>, name: &str, count: &Dim) -> Result<Dim, ShapeError> {
    let [samples, features] = model_input(cx)?;
    let given = Dim::from(list_attr(cx, name)?.len());
    cx.require_equal(&features, &(given / count)).about("the features of the input and of the model")?;
    Ok(samples)
}

pub(super) fn linear_classifier(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let intercepts = list_attr(cx, "intercepts")?.len();
    let (label, classes) = match labels(cx, "classlabels_strings", "classlabels_ints") {
        // Execution needs no labels to tell on which side of one plane a sample is.
        Err(_) if intercepts == 1 => (DType::I64, 0),
        labels => labels?,
    };
    let rows = if intercepts > 0 { intercepts } else { classes };
    let samples = linear_samples(cx, &rows.into())?;
    // One row of weights decides between two classes, and each of them gets a score.
    classify(cx, samples, label, if (rows, classes) == (1, 2) { classes } else { rows }.into())
}

pub(super) fn linear_regressor(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let targets = Dim::from(cx.positive_attr("targets")?);
    let samples = linear_samples(cx, &targets)?;
    cx.set_shape(0, [samples, targets])
}

pub(super) fn svm_classifier(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (label, count) = labels(cx, "classlabels_strings", "classlabels_ints")?;
    let classes = Dim::from(count);
    let vectors: Dim = list_attr(cx, "vectors_per_class")?.iter().filter_map(Attribute::get::<Dim>).sum();
    if vectors == 0 {
        let samples = svm_samples(cx, "coefficients", &classes)?;
        return classify(cx, samples, label, classes);
    }
    let samples = svm_samples(cx, "support_vectors", &vectors)?;
    // Without probabilities, there is a score for each pair of classes.
    let scores = match count {
        _ if !list_attr(cx, "prob_a")?.is_empty() => classes,
        ..=2 => 2.into(),
        _ => &classes * (&classes - 1) / 2,
    };
    classify(cx, samples, label, scores)
}

pub(super) fn svm_regressor(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let samples = match cx.attr::<i64>("n_supports")? {
        vectors @ 1.. => svm_samples(cx, "support_vectors", &vectors.into())?,
        _ => svm_samples(cx, "coefficients", &Dim::ONE)?,
    };
    cx.set_shape(0, [samples, Dim::ONE])
}

/// The number of samples, each of which must have every feature that a branch of a tree tests.
fn tree_samples(cx: &mut NodeContext<'_>) -> Result<Dim, ShapeError> {
    let [samples, features] = model_input(cx)?;
    // The older ensembles list their leaves among the nodes, and name the modes.
    let modes = list_attr(cx, "nodes_modes").unwrap_or_default();
    let is_branch = |node: usize| modes.get(node).and_then(Attribute::get) != Some("LEAF");
    let tested = list_attr(cx, "nodes_featureids")?.iter().enumerate().filter(|&(node, _)| is_branch(node));
    if let Some(last) = tested.filter_map(|(_, feature)| feature.get::<i64>()).max() {
        cx.require_at_least(&features, Dim::from(last) + 1).about("the features, for those that the trees test")?;
    }
    Ok(samples)
}

pub(super) fn tree_classifier(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (label, classes) = labels(cx, "classlabels_strings", "classlabels_int64s")?;
    let samples = tree_samples(cx)?;
    classify(cx, samples, label, classes.into())
}

/// TreeEnsemble and TreeEnsembleRegressor.
pub(super) fn tree_regressor(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let samples = tree_samples(cx)?;
    cx.set_shape(0, [samples, cx.attr::<Option<Dim>>("n_targets")?.unwrap_or(Dim::unknown())])
}
