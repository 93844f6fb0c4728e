//! Moves a constant scale and shift of each channel into the weights of the layer beside it.

use ir_core::{Node, Value};
use ir_rewrite::{Match, Pattern, absent, constant, copy_of};

use super::activations::is_activation;
use super::facts::{Facts, either_order, float, fusible, int, is_used_once, operator, position};
use super::templates::{operands, with_operand};
use super::views::RESHAPING;
use super::weights::{changeable, elements, is_negligible, scaled, tensor};
use super::{Rules, any_of, fusion, onnx};

/// How many nodes a scale may pass on its way to some weights.
const LONGEST_PATH: usize = 6;

pub(super) fn rules() -> Rules {
    vec![
        fusion("fold-batch-norm", any_of(&["BatchNormalization"]).named("norm"), fold_batch_norm),
        fusion("fold-scale", any_of(&["Mul", "Div"]), fold_arithmetic),
        fusion("fold-scale", any_of(&["MatMul", "Gemm", "Conv", "ConvTranspose"]), fold_scale_before),
        fusion("fold-bias", any_of(&["Add", "Sub"]), fold_arithmetic),
    ]
}

/// `x * scale + shift`. Each list has one number for all channels, or one for each.
struct Affine {
    /// The axis of the channels, where 0 is the last. It is `None` if every element is treated alike.
    axis_from_end: Option<usize>,
    scale: Vec<f64>,
    shift: Vec<f64>,
}

fn of_channel(numbers: &[f64], channel: usize) -> f64 {
    numbers[channel % numbers.len()]
}

impl Affine {
    fn scales(&self) -> bool {
        self.scale.iter().any(|&scale| scale != 1.0)
    }

    fn shifts(&self) -> bool {
        self.shift.iter().any(|&shift| shift != 0.0)
    }

    fn runs_along(&self, axis_from_end: usize) -> bool {
        self.axis_from_end.is_none_or(|own| own == axis_from_end)
    }

    /// The weights scaled, where each run of `length` elements is of the channel that `channel` gives.
    fn weights(&self, weights: Value<'_>, length: usize, channel: impl Fn(usize) -> usize) -> Option<Pattern> {
        if !self.scales() {
            return Some(weights.into());
        }
        scaled(&changeable(weights)?, length, |run| of_channel(&self.scale, channel(run))).map(constant)
    }

    /// What takes the place of a bias, or of none, in a layer that has these `channels` and gives `result`.
    fn bias(&self, found: &Match<'_>, bias: Option<Value<'_>>, channels: usize, result: Value<'_>) -> Option<Pattern> {
        let old = match bias {
            None if !self.shifts() => return Some(absent()),
            None => vec![0.0],
            Some(bias) => elements(bias).filter(|old| old.len() == channels || old.len() == 1)?,
        };
        // The file must not grow, as it would if one number were spread over many channels or a tied bias copied.
        let freed = if bias.is_some_and(is_used_once) { old.len() } else { 0 };
        let dtype = found.dtype_of(result)?;
        if channels > freed.max(self.scale.len()).max(self.shift.len()) && !is_negligible(dtype, channels) {
            return None;
        }
        let new = |at| of_channel(&old, at) * of_channel(&self.scale, at) + of_channel(&self.shift, at);
        tensor(dtype, &[channels], (0..channels).map(new)).map(constant)
    }
}

fn is_in_inference_mode(norm: Node<'_>) -> bool {
    norm.results().len() == 1 && int(norm, "training_mode").unwrap_or(0) == 0 && int(norm, "spatial").unwrap_or(1) == 1
}

fn fold_batch_norm(found: &Match<'_>) -> Option<Pattern> {
    let norm = found.node("norm").filter(|&norm| is_in_inference_mode(norm))?;
    let x = norm.operand(0).filter(|&x| fusible(x).is_some())?;
    let [scale, bias, mean, variance] = [1, 2, 3, 4].map(|index| elements(norm.operand(index)?));
    let (scale, epsilon) = (scale.filter(|scale| !scale.is_empty())?, float(norm, "epsilon")?);
    let scale =
        Vec::from_iter(scale.iter().zip(variance?).map(|(scale, variance)| scale / (variance + epsilon).sqrt()));
    let shift = bias?.into_iter().zip(mean?).zip(&scale).map(|((bias, mean), scale)| bias - mean * scale).collect();
    let axis_from_end = Some(found.sizes_of(x)?.len().checked_sub(2)?);
    absorb(found, x, &Affine { axis_from_end, scale, shift }, LONGEST_PATH)
}

/// The one axis, counted from the last, along which a constant varies. `Some(None)` is a constant of one element.
fn varying_axis(constant: Value<'_>) -> Option<Option<usize>> {
    let sizes = constant.as_constant()?.sizes().filter(|sizes| !sizes.contains(&0))?;
    let mut axes = sizes.iter().rev().enumerate().filter(|&(_, &size)| size > 1).map(|(axis, _)| axis);
    Some(axes.next()).filter(|_| axes.next().is_none())
}

fn fold_arithmetic(found: &Match<'_>) -> Option<Pattern> {
    let (root, name) = (found.root(), operator(found.root()));
    let orders = if matches!(name, "Mul" | "Add") { 2 } else { 1 };
    either_order(root).take(orders).find_map(|(x, operand)| {
        let axis_from_end = varying_axis(operand).filter(|_| fusible(x).is_some() && found.has_result_sizes(x))?;
        let numbers = elements(operand)?;
        let (scale, shift) = match name {
            "Mul" => (numbers, vec![0.0]),
            "Div" => (numbers.into_iter().map(f64::recip).collect(), vec![0.0]),
            "Add" => (vec![1.0], numbers),
            _ => (vec![1.0], numbers.into_iter().map(|number| -number).collect()),
        };
        absorb(found, x, &Affine { axis_from_end, scale, shift }, LONGEST_PATH)
    })
}

/// What is multiplied by a single number to give `value`, and that number.
fn scaled_by_number<'g>(found: &Match<'_>, value: Value<'g>) -> Option<(Value<'g>, f64)> {
    let node = fusible(value).filter(|&node| !is_activation(node))?;
    let (orders, power) = match operator(node) {
        "Mul" => (2, 1),
        "Div" => (1, -1),
        _ => return None,
    };
    either_order(node).take(orders).find_map(|(x, number)| {
        let keeps_rank = found.sizes_of(x)?.len() == found.sizes_of(value)?.len();
        (keeps_rank && varying_axis(number)?.is_none()).then(|| Some((x, elements(number)?.first()?.powi(power))))?
    })
}

/// A number that scales a layer's input joins its weights, or the number that scales its other operand.
fn fold_scale_before(found: &Match<'_>) -> Option<Pattern> {
    let root = found.root();
    let ((x, number), other) = (scaled_by_number(found, root.operand(0)?)?, root.operand(1)?);
    let mut operands = operands(root);
    (operands[0], operands[1]) = match scaled_by_number(found, other) {
        Some((y, own)) if ((number * own) as f32).is_normal() => {
            let both = tensor(found.dtype_of(x)?, &[], std::iter::once(number * own))?;
            (onnx("Mul", [x.into(), constant(both)]), y.into())
        }
        _ => (x.into(), constant(scaled(&changeable(other)?, 1, |_| number)?)),
    };
    Some(copy_of(root, operands))
}

/// Computes `affine` of `value` by the nodes that give `value`, with other weights.
fn absorb(found: &Match<'_>, value: Value<'_>, affine: &Affine, steps: usize) -> Option<Pattern> {
    let (node, steps) = (fusible(value)?, steps.checked_sub(1)?);
    let sizes = found.sizes_of(value)?;
    let channels_at = |axis_from_end: usize| {
        let size = sizes.iter().nth_back(axis_from_end).filter(|_| affine.runs_along(axis_from_end))?;
        usize::try_from(size.as_constant()?).ok().filter(|&channels| channels > 0)
    };
    let layer = |weights: Pattern, channels| {
        let mut operands = operands(node);
        operands.resize_with(operands.len().max(3), absent);
        (operands[1], operands[2]) = (weights, affine.bias(found, node.operand(2), channels, value)?);
        operands.truncate(if node.operand(2).is_none() && !affine.shifts() { 2 } else { operands.len() });
        Some(copy_of(node, operands))
    };
    let weight_sizes = || node.operand(1)?.as_constant()?.sizes();
    let is_one_scale = affine.axis_from_end.is_none() && !affine.shifts();
    let through = |index| Some(with_operand(node, index, absorb(found, node.operand(index)?, affine, steps)?));
    match operator(node) {
        "Conv" => {
            let channels = channels_at(sizes.len().checked_sub(2)?)?;
            let filter = if affine.scales() { weight_sizes()?.get(1..)?.iter().product() } else { 1 };
            layer(affine.weights(node.operand(1)?, filter, |run| run)?, channels)
        }
        "ConvTranspose" => {
            let (channels, sizes) = (channels_at(sizes.len().checked_sub(2)?)?, weight_sizes()?);
            let [inputs, outputs, ref window @ ..] = sizes[..] else { return None };
            // The weights are [inputs, outputs of a group, window..], so each run is one input and one output.
            let runs_per_group =
                (inputs * outputs).checked_div(usize::try_from(int(node, "group")?).ok()?).filter(|&it| it > 0)?;
            let channel = |run| run / runs_per_group * outputs + run % outputs;
            layer(affine.weights(node.operand(1)?, window.iter().product(), channel)?, channels)
        }
        "BatchNormalization" | "InstanceNormalization" if is_in_inference_mode(node) => {
            layer(affine.weights(node.operand(1)?, 1, |run| run)?, channels_at(sizes.len().checked_sub(2)?)?)
        }
        "LayerNormalization" if position(int(node, "axis")?, sizes.len())? + 1 == sizes.len() => {
            let channels = channels_at(0).filter(|&channels| weight_sizes() == Some(vec![channels]))?;
            let is_a_row = node.operand(2).is_none_or(|bias| varying_axis(bias) == Some(Some(0)));
            layer(affine.weights(node.operand(1)?, 1, |run| run).filter(|_| is_a_row)?, channels)
        }
        "Gemm" if float(node, "beta")? == 1.0 => {
            let channels = channels_at(0)?;
            let is_a_row = node.operand(2).is_none_or(|bias| matches!(varying_axis(bias), Some(None | Some(0))));
            let length = if int(node, "transB")? == 0 { 1 } else { *weight_sizes()?.last()? };
            layer(affine.weights(node.operand(1).filter(|_| is_a_row)?, length, |run| run)?, channels)
        }
        "MatMul" if !affine.shifts() => match weight_sizes() {
            Some(own) if own.len() >= 2 && affine.runs_along(0) => {
                Some(with_operand(node, 1, affine.weights(node.operand(1)?, 1, |run| run)?))
            }
            _ => is_one_scale.then(|| through(0).or_else(|| through(1)))?,
        },
        // The bias of a MatMul.
        "Add" => either_order(node).find_map(|(product, bias)| {
            let is_product = product.producer().is_some_and(|node| operator(node) == "MatMul");
            let fits = is_product && varying_axis(bias)? == Some(0) && found.all_equal(found.sizes_of(product)?, sizes);
            let bias = affine.bias(found, Some(bias), channels_at(0).filter(|_| fits)?, value)?;
            let scale = Affine { axis_from_end: affine.axis_from_end, scale: affine.scale.clone(), shift: vec![0.0] };
            let product = if scale.scales() { absorb(found, product, &scale, steps)? } else { product.into() };
            Some(copy_of(node, [product, bias]))
        }),
        name if is_one_scale && (name == "Transpose" || RESHAPING.contains(&name)) => through(0),
        _ => None,
    }
}
