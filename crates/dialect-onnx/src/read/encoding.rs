//! Records the message that each node and region came from, so that the writer loses nothing that the graph omits.

use std::ops::Range;

use ir_core::{Bytes, Constraint, Dim, Graph, NodeId, RegionId, SourceId, Type};
use rustc_hash::FxHashMap;

use super::{Reader, Step, Stop};
use crate::proto::{FunctionProto, ModelProto, NodeProto, key_and_value};
use crate::write::PRECONDITION;

/// The kinds of encoding.
pub(crate) mod kind {
    pub(crate) const MODEL: &str = "onnx.ModelProto";
    pub(crate) const GRAPH: &str = "onnx.GraphProto";
    pub(crate) const NODE: &str = "onnx.NodeProto";
    /// Of an initializer, or of an input's default.
    pub(crate) const TENSOR: &str = "onnx.TensorProto";
    /// Of each node that a call of a function expands to: the call's own `NodeProto`.
    pub(crate) const CALL: &str = "onnx.call";
}

#[derive(Clone, Copy)]
pub(super) struct Sources {
    model: SourceId,
    graphs: SourceId,
    pub nodes: SourceId,
    pub tensors: SourceId,
    calls: SourceId,
}

impl Sources {
    pub(super) fn new(graph: &mut Graph, file: &Bytes) -> Self {
        let [model, graphs, nodes, tensors, calls] =
            [kind::MODEL, kind::GRAPH, kind::NODE, kind::TENSOR, kind::CALL].map(|kind| graph.add_source(kind, file));
        Self { model, graphs, nodes, tensors, calls }
    }
}

impl<'a> Reader<'a> {
    #[inline]
    pub(super) fn range_of(&self, message: &[u8]) -> Range<usize> {
        let start = if message.is_empty() { 0 } else { message.as_ptr().addr() - self.file.as_ptr().addr() };
        start..start + message.len()
    }

    /// A node of a function's body has other names and attributes in each call, so its message is no use.
    #[inline(always)]
    pub(super) fn record(&mut self, node: NodeId, source: SourceId, message: &[u8]) -> Step<()> {
        if !self.functions.is_expanding() {
            self.graph.set_encoding(node, source, self.range_of(message))?;
        }
        Ok(())
    }

    pub(super) fn record_region(&mut self, region: RegionId, message: &[u8]) -> Step<()> {
        if !self.functions.is_expanding() {
            self.graph.set_region_encoding(region, self.sources.graphs, self.range_of(message))?;
        }
        Ok(())
    }

    pub(super) fn expand_and_record(
        &mut self,
        call: &NodeProto<'a>,
        message: &[u8],
        function: &'a FunctionProto<'a>,
        region: RegionId,
    ) -> Step<()> {
        let first = self.graph.node_bound();
        self.expand_call(call, function, region)?;
        if self.functions.is_expanding() {
            return Ok(());
        }
        let added = self.graph.nodes().rev().map(|node| node.id()).take_while(|node| node.index() >= first);
        Vec::from_iter(added).into_iter().try_for_each(|node| self.record(node, self.sources.calls, message))
    }

    /// Puts back the formulas that the writer had to declare as names, by its `'2*n' == 2*n`. Gives the other preconditions.
    fn restore_formulas(&mut self, mut preconditions: Vec<Constraint>) -> Step<Vec<Constraint>> {
        let mut formulas = FxHashMap::default();
        for name in self.graph.input_symbols() {
            let Some(formula) = name.name().and_then(|text| text.parse::<Dim>().ok()) else { continue };
            let definition = Constraint::equal(name.clone(), &formula).to_string();
            if let Some(at) = preconditions.iter().position(|stated| stated.to_string() == definition) {
                preconditions.remove(at);
                formulas.insert(name, formula);
            }
        }
        let restored = |ty: &Type| {
            Some(ty.map_dims(|size| size.substitute(|name| formulas.get(name).cloned()))).filter(|new| new != ty)
        };
        let types =
            Vec::from_iter(self.graph.declared_types().filter_map(|(value, ty)| Some((value.id(), restored(ty)?))));
        types.into_iter().try_for_each(|(value, ty)| self.graph.declare_type(value, ty))?;
        Ok(preconditions)
    }

    /// Takes the preconditions from the model's metadata, and hands the graph over.
    pub(super) fn finish(&mut self, model: &ModelProto<'_>) -> Step<()> {
        for entry in &model.metadata {
            let Ok((PRECONDITION, lines)) = key_and_value(entry) else { continue };
            let parsed: Result<Vec<Constraint>, _> = lines.lines().map(str::parse).collect();
            let refusal = |error| Stop::invalid(error).at(format_args!("metadata `{PRECONDITION}`"));
            let others = self.restore_formulas(parsed.map_err(refusal)?)?;
            self.graph.add_written_preconditions(&others);
        }
        self.graph.set_region_encoding(RegionId::MAIN, self.sources.model, 0..self.file.len())?;
        self.graph.mark_as_read();
        Ok(())
    }
}
