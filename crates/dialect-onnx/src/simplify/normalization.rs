//! Normalisations that were exported as their formulas.

use ir_core::{DType, Dim, Node, Tensor, Value};
use ir_rewrite::{Match, Pattern, any, any_run, constant, one_of, var};

use super::constants::{parameter, scalar, splat};
use super::facts::{Facts, fusible, int, operator, opset, position};
use super::templates::with_operand;
use super::{Rules, fusion, onnx};

/// A normalisation that has no scale is given one of ones, if that takes no more elements than this.
const MOST_ONES: i64 = 4096;

pub(super) fn rules() -> Rules {
    let mean = |x, name| onnx("ReduceMean", [x, any_run()]).node(name).used_once();
    let normalised = |x: Pattern, again: &str| {
        let two = any().such_that(|value, _| scalar(value) == Some(2.0));
        let square = one_of([onnx("Pow", [var(again), two]), onnx("Mul", [var(again), var(again)])]).used_once();
        let variance = onnx("Add", [mean(square, "second"), var("epsilon")]).used_once();
        onnx("Div", [x, onnx("Sqrt", [variance]).used_once()])
    };
    let scaled =
        |normalised: Pattern| one_of([onnx("Mul", [normalised.clone().used_once(), var("scale")]), normalised]);
    let centred = onnx("Sub", [var("x"), mean(var("x"), "first")]).named("centred");
    let shifted = onnx("Add", [onnx("LayerNormalization", [any(), any()]).named("norm"), var("bias")]);
    let unscaled = |name| onnx("Mul", [onnx(name, [any(), var("ones")]).named("norm"), var("scale")]);
    vec![
        fusion("fuse-layer-norm", scaled(normalised(centred, "centred")), fuse_layer_norm),
        fusion("fuse-layer-norm", shifted, |found| {
            let (norm, bias) = (fusible(found.value("norm")?)?, found.value("bias")?);
            let is_like_scale = found.all_equal(found.sizes_of(bias)?, found.sizes_of(norm.operand(1)?)?);
            is_like_scale.then(|| with_operand(norm, 2, bias.into()))
        }),
        fusion("fuse-layer-norm", unscaled("LayerNormalization"), take_scale),
        fusion("fuse-rms-norm", unscaled("RMSNormalization"), take_scale),
        fusion("fuse-rms-norm", scaled(normalised(var("x"), "x")), |found| {
            (opset(found.root()) >= 23).then(|| fuse(found, "RMSNormalization"))?
        }),
    ]
}

fn take_scale(found: &Match<'_>) -> Option<Pattern> {
    let (norm, ones, scale) = (fusible(found.value("norm")?)?, found.value("ones")?, found.value("scale")?);
    let is_unscaled = splat(ones)? == 1.0 && found.dtype_of(ones)? == found.dtype_of(scale)?;
    (is_unscaled && spans(found, scale, found.sizes_of(ones)?)).then(|| with_operand(norm, 1, scale.into()))
}

/// The first axis that a mean runs over, if it runs over all from there on and keeps them.
fn first_reduced(mean: Node<'_>, rank: usize) -> Option<usize> {
    let axes = parameter(mean, "axes", 1)?.into_iter().map(|axis| position(axis, rank));
    let mut axes: Vec<usize> = axes.collect::<Option<_>>()?;
    axes.sort_unstable();
    let first = *axes.first()?;
    (int(mean, "keepdims")? == 1 && axes.into_iter().eq(first..rank)).then_some(first)
}

fn fuse_layer_norm(found: &Match<'_>) -> Option<Pattern> {
    let rank = found.dims("x")?.len();
    let is_one_mean = first_reduced(found.node("first")?, rank)? == first_reduced(found.node("second")?, rank)?;
    // Before opset 17 this operator is onnxruntime's own.
    (opset(found.root()) >= 17 && is_one_mean).then(|| fuse(found, "LayerNormalization"))?
}

fn fuse(found: &Match<'_>, name: &str) -> Option<Pattern> {
    let x = found.value("x").filter(|&x| found.dtype_of(x) == Some(DType::F32) && found.has_result_sizes(x))?;
    let sizes = found.sizes_of(x)?;
    let axis = first_reduced(found.node("second")?, sizes.len())?;
    let normalised = Some(&sizes[axis..]).filter(|sizes| sizes.iter().all(|size| found.at_least(size, 1)))?;
    let scale = match operator(found.root()) {
        "Mul" => found.value("scale").filter(|&scale| spans(found, scale, normalised))?.into(),
        _ => ones(normalised)?,
    };
    let norm = onnx(name, [x.into(), scale]).attr("axis", axis as i64 - sizes.len() as i64);
    Some(norm.attr("epsilon", scalar(found.value("epsilon")?)?))
}

fn spans(found: &Match<'_>, value: Value<'_>, sizes: &[Dim]) -> bool {
    found.sizes_of(value).is_some_and(|own| found.all_equal(own, sizes))
}

fn ones(sizes: &[Dim]) -> Option<Pattern> {
    let count = sizes.iter().product::<Dim>().as_constant().filter(|&count| count <= MOST_ONES)?;
    Tensor::from_vec(sizes, vec![1.0_f32; count as usize]).ok().map(constant)
}
