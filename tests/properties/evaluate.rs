//! Runs a network on shapes alone. It shares no code with the rules, and counts where they calculate.

use crate::network::{Assignment, Block, Id, Network, Shape, Step};

/// Every value that a run computed, in order. One inside a loop is there once for each trip.
pub(crate) type Trace = Vec<(Id, Shape)>;

/// The trace of a run, or `None` if it fails.
pub(crate) fn evaluate(network: &Network, assignment: Assignment) -> Option<Trace> {
    let mut run = Run { assignment, trace: Trace::new() };
    for input in &network.inputs {
        let sizes = input.sizes.iter().map(|size| size.under(assignment)).collect();
        run.trace.push((input.id, Shape { domain: input.domain, sizes }));
    }
    run.steps(&network.steps)?;
    Some(run.trace)
}

pub(crate) struct Run {
    pub assignment: Assignment,
    pub trace: Trace,
}

impl Run {
    pub(crate) fn value(&self, id: Id) -> Shape {
        self.trace.iter().rfind(|(known, _)| *known == id).expect("operands come first").1.clone()
    }

    pub(crate) fn steps(&mut self, steps: &[Step]) -> Option<()> {
        for step in steps {
            let operands: Vec<Shape> = step.operands.iter().map(|&id| self.value(id)).collect();
            let choice = step.choice.map_or(0, |choice| choice.under(self.assignment));
            let shape = match step.op {
                "branch" => self.block(&step.blocks[choice as usize % 2], None)?,
                "loop" | "counted_loop" => (0..choice)
                    .try_fold(operands[0].clone(), |carried, _| self.block(&step.blocks[0], Some(carried)))?,
                _ => apply(step, &operands)?,
            };
            self.trace.push((step.id, shape));
        }
        Some(())
    }

    fn block(&mut self, block: &Block, argument: Option<Shape>) -> Option<Shape> {
        self.trace.extend(block.parameter.zip(argument));
        self.steps(&block.steps)?;
        Some(self.value(block.result))
    }
}

fn need(condition: bool) -> Option<()> {
    condition.then_some(())
}

fn sizes_in(shape: &Shape, domain: &str) -> Option<Vec<i64>> {
    (shape.domain == domain).then(|| shape.sizes.clone())
}

fn apply(step: &Step, operands: &[Shape]) -> Option<Shape> {
    let first = &operands[0];
    let made = |domain, sizes| Some(Shape { domain, sizes });
    if let Some(domain) = step.op.strip_suffix("_encode") {
        let (tensor, axes) = (sizes_in(first, "tensor")?, step.attribute("axes"));
        need(tensor.len() == axes.len().max(1))?;
        return made(
            domain,
            if domain == "bias" { tensor } else { axes.iter().map(|&at| tensor[at as usize]).collect() },
        );
    }
    if let Some(domain) = step.op.strip_suffix("_decode") {
        let named = sizes_in(first, domain)?;
        let holder = |axis| step.attribute("axes").iter().position(|&at| at as usize == axis).unwrap_or(0);
        return made("tensor", (0..named.len()).map(|axis| named[holder(axis)]).collect());
    }
    match step.op {
        "relu" | "forward" | "identity" => Some(first.clone()),
        "eltwise_add" | "eltwise_div" => need(*first == operands[1]).map(|()| first.clone()),
        "fixed_2x3" => made("tensor", vec![2, 3]),
        "fixed_4x5" => made("tensor", vec![4, 5]),
        "opaque" => made("tensor", first.sizes.iter().rev().map(|size| size + 1).collect()),
        "matmul" => {
            let (left, right) = (sizes_in(first, "matrix")?, sizes_in(&operands[1], "matrix")?);
            need(left[1] == right[0]).and(made("matrix", vec![left[0], right[1]]))
        }
        "feature_bias_add" => {
            need(sizes_in(&operands[1], "bias")? == sizes_in(first, "feature")?[1..2]).map(|()| first.clone())
        }
        op if op.ends_with("2d") => made("feature", windowed(step, &sizes_in(first, "feature")?, operands.get(1))?),
        _ => made("tensor", on_tensor(step, sizes_in(first, "tensor")?, operands.get(1))?),
    }
}

fn windowed(step: &Step, input: &[i64], kernel: Option<&Shape>) -> Option<Vec<i64>> {
    let (channels, window) = match (step.op, kernel) {
        ("depthwise_conv2d", Some(kernel)) => {
            let kernel = sizes_in(kernel, "depthwise_filter").filter(|kernel| kernel[0] == input[1])?;
            (kernel[0] * kernel[1], kernel[2..].to_vec())
        }
        (_, Some(kernel)) => {
            let kernel = sizes_in(kernel, "filter").filter(|kernel| kernel[1] == input[1])?;
            (kernel[0], kernel[2..].to_vec())
        }
        (_, None) => (input[1], step.attribute("window").to_vec()),
    };
    let mut sizes = vec![input[0], channels];
    for axis in 0..2 {
        let (size, window, stride) = (input[2 + axis], window[axis], step.attribute("stride")[axis]);
        let (before, after) = (step.attribute("pad")[2 * axis], step.attribute("pad")[2 * axis + 1]);
        need(window >= 1)?;
        sizes.push(if step.op == "transposed_conv2d" {
            let last_start = -before + (size - 1) * stride;
            Some(last_start + window - after).filter(|&end| end >= 0)?
        } else {
            let starts = (-before..=size + after - window).step_by(stride as usize);
            Some(starts.count() as i64).filter(|&count| count >= 1)?
        });
    }
    Some(sizes)
}

fn on_tensor(step: &Step, mut sizes: Vec<i64>, other: Option<&Shape>) -> Option<Vec<i64>> {
    let axes: Vec<usize> =
        [step.attribute("axis"), step.attribute("axes")].concat().iter().map(|&at| at as usize).collect();
    need(axes.iter().all(|&axis| axis < sizes.len()))?;
    let count: i64 = sizes.iter().product();
    match step.op {
        "tensor_softmax" => {}
        "same_shape" => need(sizes_in(other?, "tensor")? == sizes)?,
        "tensor_bias_add" => need(sizes_in(other?, "bias")? == [sizes[axes[0]]])?,
        "tensor_reduce" => axes.iter().for_each(|&axis| sizes[axis] = 1),
        "tensor_broadcast" => need(std::mem::replace(&mut sizes[axes[0]], step.attribute("sizes")[0]) == 1)?,
        "tensor_transpose" => {
            need(step.attribute("perm").len() == sizes.len())?;
            sizes = step.attribute("perm").iter().map(|&axis| sizes[axis as usize]).collect();
        }
        "tensor_concat" => {
            let other = sizes_in(other?, "tensor").filter(|other| other.len() == sizes.len())?;
            need((0..sizes.len()).all(|axis| axis == axes[0] || sizes[axis] == other[axis]))?;
            sizes[axes[0]] += other[axes[0]];
        }
        "tensor_constant_pad" => {
            need(
                sizes_in(other?, "tensor")?.iter().product::<i64>() == 1
                    && step.attribute("front").len() == sizes.len(),
            )?;
            (0..sizes.len())
                .for_each(|axis| sizes[axis] += step.attribute("front")[axis] + step.attribute("back")[axis]);
        }
        "fixed_reshape" => {
            sizes = step.attribute("shape").to_vec();
            need(count > 0 && sizes.iter().product::<i64>() == count)?;
        }
        "regroup" => {
            let width = step.attribute("width")[0];
            need(count % width == 0)?;
            sizes = vec![count / width, width];
        }
        "slice" => {
            let (&[start, end, stride], size) = (step.attribute("range").try_into().ok()?, sizes[axes[0]]);
            let from_start = |index: i64| if index < 0 { (index + size).max(0) } else { index.min(size) };
            sizes[axes[0]] = (from_start(start)..from_start(end)).step_by(stride as usize).count() as i64;
        }
        "broadcast" => {
            let other = sizes_in(other?, "tensor")?;
            sizes.splice(..0, vec![1; other.len().saturating_sub(sizes.len())]);
            for (size, &other) in sizes.iter_mut().rev().zip(other.iter().rev()) {
                need(*size == other || *size == 1 || other == 1)?;
                *size = if *size == 1 { other } else { *size };
            }
        }
        op => panic!("the evaluator does not know `{op}`"),
    }
    Some(sizes)
}
