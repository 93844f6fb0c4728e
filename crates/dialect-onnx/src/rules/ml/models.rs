//! Classifiers and regressors: linear models, support vector machines and ensembles of trees.

use ir_core::{Attribute, DType, Dim};
use shape_infer::{About, NodeContext, ShapeError};

use super::{labels, samples_and_features};
use crate::rules::nn::operands::{list, positive};

/// States a classifier's results: a label for each sample, and a row of scores.
fn classify(cx: &mut NodeContext<'_>, samples: Dim, label: DType, scores: Dim) -> Result<(), ShapeError> {
    cx.set_result(0, label, [&samples])?;
    cx.set_shape(1, [samples, scores])
}

/// The number of samples, for a model whose attribute `weights` has `rows` numbers for each feature.
fn weighted_samples(cx: &mut NodeContext<'_>, weights: &str, rows: &Dim) -> Result<Dim, ShapeError> {
    let [samples, features] = samples_and_features(cx, 0)?;
    let given = Dim::from(list(cx, weights)?.len());
    cx.require_equal(&(features * rows), &given).about("the weights that the features need and those given")?;
    Ok(samples)
}

pub(super) fn linear_classifier(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (label, classes) = labels(cx, "classlabels_strings", "classlabels_ints")?;
    let rows = Some(list(cx, "intercepts")?.len()).filter(|&rows| rows > 0).unwrap_or(classes);
    let samples = weighted_samples(cx, "coefficients", &rows.into())?;
    // One row of weights decides between two classes, and each of them gets a score.
    classify(cx, samples, label, if (rows, classes) == (1, 2) { classes } else { rows }.into())
}

pub(super) fn linear_regressor(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let targets = positive(cx, "targets")?;
    let samples = weighted_samples(cx, "coefficients", &targets)?;
    cx.set_shape(0, [samples, targets])
}

pub(super) fn svm_classifier(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (label, count) = labels(cx, "classlabels_strings", "classlabels_ints")?;
    let classes = Dim::from(count);
    let vectors: Dim = list(cx, "vectors_per_class")?.iter().filter_map(Attribute::get::<Dim>).sum();
    if vectors == 0 {
        let samples = weighted_samples(cx, "coefficients", &classes)?;
        return classify(cx, samples, label, classes);
    }
    let samples = weighted_samples(cx, "support_vectors", &vectors)?;
    // Without probabilities, there is a score for each pair of classes.
    let scores = match count {
        _ if !list(cx, "prob_a")?.is_empty() => classes,
        ..=2 => 2.into(),
        _ => &classes * (&classes - 1) / 2,
    };
    classify(cx, samples, label, scores)
}

pub(super) fn svm_regressor(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let samples = match cx.attr::<i64>("n_supports")? {
        vectors @ 1.. => weighted_samples(cx, "support_vectors", &vectors.into())?,
        _ => weighted_samples(cx, "coefficients", &Dim::ONE)?,
    };
    cx.set_shape(0, [samples, Dim::ONE])
}

/// The number of samples, each of which must have every feature that a branch of a tree tests.
fn tree_samples(cx: &mut NodeContext<'_>) -> Result<Dim, ShapeError> {
    let [samples, features] = samples_and_features(cx, 0)?;
    // The older ensembles list their leaves among the nodes, and name the modes.
    let modes = list(cx, "nodes_modes").unwrap_or_default();
    let is_branch = |node: usize| modes.get(node).and_then(Attribute::get) != Some("LEAF");
    let tested = list(cx, "nodes_featureids")?.iter().enumerate().filter(|&(node, _)| is_branch(node));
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
