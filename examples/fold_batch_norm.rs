//! Folds each BatchNormalization into the convolution before it, with the model's real weights.
//!
//! Run it with `cargo run --release --example fold_batch_norm -- IN.onnx OUT.onnx`.

use std::error::Error;

use shapewright::ir::Tensor;
use shapewright::onnx::Domain::Default as Onnx;
use shapewright::rewrite::{Match, Pattern, Rule, RuleSet, absent, constant, one_of, op, var};

/// The new convolution, or `None` if some weight is not a constant of `f32`.
fn folded(found: &Match<'_>) -> Option<Pattern> {
    let floats = |name| Some(found.constant(name)?.view::<f32>().ok()?.to_vec());
    let (mut filter, mean, variance) = (floats("filter")?, floats("mean")?, floats("variance")?);
    let (scale, shift, epsilon) = (floats("scale")?, floats("shift")?, found.attr::<f64>("epsilon")? as f32);
    let mut bias = if found.value("bias").is_some() { floats("bias")? } else { vec![0.0; scale.len()] };

    let per_channel = filter.len().checked_div(scale.len()).filter(|&length| length > 0)?;
    for (channel, weights) in filter.chunks_mut(per_channel).enumerate() {
        let factor = scale[channel] / (variance[channel] + epsilon).sqrt();
        weights.iter_mut().for_each(|weight| *weight *= factor);
        bias[channel] = (bias[channel] - mean[channel]) * factor + shift[channel];
    }
    let filter = Tensor::from_vec(found.dims("filter")?, filter).ok()?;
    Some(op(&Onnx, "Conv", [var("x"), constant(filter), constant(Tensor::vector(bias))]).attrs_of("conv"))
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, source, target] = &Vec::from_iter(std::env::args_os())[..] else {
        return Err("usage: fold_batch_norm IN.onnx OUT.onnx".into());
    };
    let conv = op(&Onnx, "Conv", [var("x"), var("filter"), one_of([var("bias"), absent()])]).node("conv").used_once();
    let operands = [conv, var("scale"), var("shift"), var("mean"), var("variance")];
    // In training mode it has further results.
    let norm = op(&Onnx, "BatchNormalization", operands).attr_var("epsilon", "epsilon").results(1);
    let rules = RuleSet::from_iter([Rule::matching("fold-batch-norm", norm).to_fn(folded)?]);

    let mut model = shapewright::load(source)?;
    print!("{}", model.rewrite_with(&rules)?);
    model.save(&model.infer(), target)?.iter().for_each(|warning| eprintln!("{warning}"));
    Ok(())
}
