//! Computes the output of a graph of NNEF and canonical operations, an item at a time, from their definitions.
//!
//! A value of a canonical domain is an array with the domain's axes in order. Sizes come from inference.

use std::collections::HashMap;

use shapewright::Model;
use shapewright::ir::{FromAttribute, Node, Role};

use crate::array::{Array, indices};

/// The output `y`, for fixed inputs.
pub(crate) fn output(model: &Model) -> Array {
    let (graph, shapes, mut arrays) = (model.graph(), model.infer(), HashMap::new());
    assert_eq!(shapes.diagnostics(), []);
    for node in graph.main().schedule().into_iter().map(|id| graph.node(id).unwrap()) {
        let Some(result) = node.result(0).map(|result| result.id()) else { continue };
        let dims = shapes.type_of(result).dims().unwrap();
        let shape: Vec<usize> = dims.iter().map(|size| size.as_constant().unwrap() as usize).collect();
        let array = if node.role() == Role::Pull {
            Array::scattered(&shape, result.index())
        } else {
            let operands = node.operands().flatten().map(|operand| &arrays[&operand.id()]).collect();
            let step = Step { node, operands, shape: &shape };
            let items = indices(&shape).iter().enumerate().map(|(offset, index)| step.item(offset, index)).collect();
            Array { shape, items }
        };
        arrays.insert(result, array);
    }
    let (_, y) = graph.outputs().find(|(name, _)| *name == "y").unwrap();
    arrays[&y.id()].clone()
}

struct Step<'a> {
    node: Node<'a>,
    operands: Vec<&'a Array>,
    shape: &'a [usize],
}

impl<'a> Step<'a> {
    fn attr<T: FromAttribute<'a>>(&self, name: &str) -> Option<T> {
        self.node.attr(name)?.get()
    }

    fn list(&self, name: &str) -> Vec<usize> {
        self.attr(name).unwrap_or_default()
    }

    /// The attribute `axes`, or `axis` alone.
    fn axes(&self) -> Vec<usize> {
        self.attr("axis").map_or_else(|| self.list("axes"), |axis| vec![axis])
    }

    fn item(&self, offset: usize, index: &[usize]) -> f64 {
        let (name, arrays) = (self.node.op().name(), &self.operands);
        let at = |operand: usize| arrays.get(operand).map_or(0.0, |array| array.at(index));
        match name.trim_start_matches("tensor_").trim_start_matches("eltwise_") {
            "constant" => self.attr::<Vec<f64>>("value").unwrap()[0],
            "forward" | "broadcast" | "bias_encode" => at(0),
            "reshape" | "unsqueeze" | "fixed_reshape" => arrays[0].items[offset],
            "relu" => at(0).max(0.0),
            "relu6" => at(0).clamp(0.0, 6.0),
            "clamp" => at(0).clamp(at(1), at(2)),
            "add" | "add_n" => (0..arrays.len()).map(at).sum(),
            "sub" => at(0) - at(1),
            "mul" => at(0) * at(1),
            "bias_add" => at(0) + arrays[1].items[index[self.axes()[0]]],
            "feature_bias_add" => at(0) + arrays[1].items[index[1]],
            "transpose" => self.scattered(&self.attr("perm").unwrap_or_else(|| self.axes()), index),
            _ if name.ends_with("_encode") => self.scattered(&self.axes(), index),
            _ if name.ends_with("_decode") => {
                arrays[0].at(&self.axes().iter().map(|&axis| index[axis]).collect::<Vec<_>>())
            }
            "mean_reduce" | "reduce" => mean(&arrays[0].along(&self.axes(), index)),
            "softmax" => {
                1.0 / arrays[0].along(&self.axes(), index).iter().map(|item| (item - at(0)).exp()).sum::<f64>()
            }
            "concat" => {
                arrays.iter().flat_map(|part| part.along(&self.axes(), index)).nth(index[self.axes()[0]]).unwrap()
            }
            "matmul" => self.product(index, ["transposeA", "transposeB"].map(|name| self.attr(name) == Some(true))),
            "linear" => self.product(index, [false, true]) + at(2),
            "conv" | "conv2d" | "depthwise_conv2d" => self.convolved(index) + at(2),
            "deconv" | "transposed_conv2d" => self.deconvolved(index) + at(2),
            "max_pool" | "max_pool2d" => self.pooled(index).into_iter().fold(f64::MIN, f64::max),
            "avg_pool" | "avg_pool2d" => mean(&self.pooled(index)),
            _ => panic!("{name} cannot be evaluated"),
        }
    }

    /// The operand's item whose axis `axes[i]` is at `index[i]`.
    fn scattered(&self, axes: &[usize], index: &[usize]) -> f64 {
        let mut source = index.to_vec();
        axes.iter().zip(index).for_each(|(&axis, &at)| source[axis] = at);
        self.operands[0].at(&source)
    }

    fn product(&self, index: &[usize], [flips_left, flips_right]: [bool; 2]) -> f64 {
        let line = |operand: usize, summed: usize| self.operands[operand].along(&[summed], &[index[operand]; 2]);
        line(0, usize::from(!flips_left)).iter().zip(line(1, usize::from(flips_right))).map(|(a, b)| a * b).sum()
    }

    /// Where a tap of a window at `place` of the small image lies on a spatial axis of the large one.
    fn reach(&self, axis: usize, [place, tap]: [usize; 2], [large, small, kernel]: [usize; 3]) -> Option<usize> {
        let spatial = |items: Vec<usize>| items.iter().rev().nth(1 - axis).copied();
        let [stride, dilation] = ["stride", "dilation"].map(|name| spatial(self.list(name)).unwrap_or(1));
        let befores =
            self.attr::<Vec<[usize; 2]>>("padding").unwrap_or_default().iter().map(|sides| sides[0]).collect();
        let automatic = ((small - 1) * stride + (kernel - 1) * dilation + 1).saturating_sub(large) / 2;
        let before = self.list("pad").get(2 * axis).copied().or(spatial(befores)).unwrap_or(automatic);
        (place * stride + tap * dilation).checked_sub(before).filter(|&at| at < large)
    }

    /// The input's item under one tap of the window for `index`, unless that is padding.
    fn under(&self, index: &[usize], channel: usize, tap: &[usize], kernel: &[usize]) -> Option<f64> {
        let input = self.operands[0];
        let reach = |axis: usize| {
            self.reach(axis, [index[2 + axis], tap[axis]], [input.shape[2 + axis], self.shape[2 + axis], kernel[axis]])
        };
        Some(input.at(&[index[0], channel, reach(0)?, reach(1)?]))
    }

    fn convolved(&self, index: &[usize]) -> f64 {
        let mut filter = self.operands[1].clone();
        if self.node.op().name() == "depthwise_conv2d" {
            filter.shape.splice(..2, [self.shape[1], 1]);
        }
        let groups = self.operands[0].shape[1] / filter.shape[1];
        let first_channel = index[1] / (self.shape[1] / groups) * filter.shape[1];
        let term = |tap: &Vec<usize>| {
            let item = self.under(index, first_channel + tap[0], &tap[1..], &filter.shape[2..])?;
            Some(item * filter.at(&[index[1], tap[0], tap[1], tap[2]]))
        };
        indices(&filter.shape[1..]).iter().filter_map(term).sum()
    }

    fn deconvolved(&self, index: &[usize]) -> f64 {
        let (input, filter) = (self.operands[0], self.operands[1]);
        let sizes = |axis: usize| [self.shape[2 + axis], input.shape[2 + axis], filter.shape[2 + axis]];
        let landing = |axis: usize| {
            let [_, places, taps] = sizes(axis);
            let lands =
                move |pair: &Vec<usize>| self.reach(axis, [pair[0], pair[1]], sizes(axis)) == Some(index[2 + axis]);
            indices(&[places, taps]).into_iter().filter(lands).collect::<Vec<_>>()
        };
        let (rows, columns) = (landing(0), landing(1));
        let term = |choice: &Vec<usize>| {
            let (channel, row, column) = (choice[0], &rows[choice[1]], &columns[choice[2]]);
            let [a, b] = if self.node.op().name() == "deconv" { [channel, index[1]] } else { [index[1], channel] };
            input.at(&[index[0], channel, row[0], column[0]]) * filter.at(&[a, b, row[1], column[1]])
        };
        indices(&[input.shape[1], rows.len(), columns.len()]).iter().map(term).sum()
    }

    /// The items in the window, with zeros for the padding if it counts.
    fn pooled(&self, index: &[usize]) -> Vec<f64> {
        let kernel = self.attr("window").unwrap_or_else(|| self.list("size")[2..].to_vec());
        let counts = self.attr("border") == Some("constant") || self.attr("convention") == Some("full");
        indices(&kernel)
            .iter()
            .filter_map(|tap| self.under(index, index[1], tap, &kernel).or(counts.then_some(0.0)))
            .collect()
    }
}

fn mean(items: &[f64]) -> f64 {
    items.iter().sum::<f64>() / items.len() as f64
}
