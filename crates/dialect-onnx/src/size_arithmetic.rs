//! Computes sizes at run time, as vectors of one `i64`.

use ir_core::{Dialect, Graph, SizeArithmetic, SizeOperator, Tensor, ValueId};

use crate::Domain;

const ONNX: &Domain = &Domain::Default;

pub(crate) struct Vectors;

fn has_opset(graph: &Graph, first: u32) -> bool {
    graph.dialects().all(|(name, version)| name != ONNX.name() || version.is_none_or(|version| version >= first))
}

impl SizeArithmetic for Vectors {
    fn measure(&self, graph: &mut Graph, tensor: ValueId, axis: usize) -> Option<ValueId> {
        if has_opset(graph, 15) {
            return graph.op(ONNX, "Shape", [tensor]).attr("start", axis).attr("end", axis + 1).value().ok();
        }
        let operands = [graph.op(ONNX, "Shape", [tensor]).value().ok()?, self.numbers(graph, &[axis as i64])?];
        graph.op(ONNX, "Gather", operands).value().ok()
    }

    fn numbers(&self, graph: &mut Graph, numbers: &[i64]) -> Option<ValueId> {
        graph.constant(ONNX, Tensor::vector(numbers.to_vec())).ok()?.value().ok()
    }

    fn apply(&self, graph: &mut Graph, operator: SizeOperator, left: ValueId, right: ValueId) -> Option<ValueId> {
        // Each with the first opset in which it takes an `i64`.
        let (name, first) = match operator {
            SizeOperator::Add => ("Add", 7),
            SizeOperator::Subtract => ("Sub", 7),
            SizeOperator::Multiply => ("Mul", 7),
            SizeOperator::Divide => ("Div", 7),
            SizeOperator::Remainder => ("Mod", 10),
            SizeOperator::Min => ("Min", 12),
            SizeOperator::Max => ("Max", 12),
            _ => return None,
        };
        has_opset(graph, first).then(|| graph.op(ONNX, name, [left, right]).value().ok())?
    }

    fn join(&self, graph: &mut Graph, parts: &[ValueId]) -> Option<ValueId> {
        has_opset(graph, 4).then(|| graph.op(ONNX, "Concat", parts.iter().copied()).attr("axis", 0).value().ok())?
    }
}
