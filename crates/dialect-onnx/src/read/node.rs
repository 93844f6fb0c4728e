//! Reads nodes.

use ir_core::{NodeBuilder, NodeId, OpId, RegionId, ValueId};
use rustc_hash::FxHashMap;

use super::attribute::Attributes;
use super::{Reader, Step};
use crate::proto::NodeProto;

/// A node with longer attributes is not remembered. Those seldom repeat, and may be weights.
const LONGEST_REMEMBERED: usize = 256;

/// An operator, the length of its first attribute, and the bytes from there to the end of its last.
type Likeness<'a> = (OpId, usize, &'a [u8]);

#[derive(Default)]
pub(super) struct Nodes<'a> {
    /// The first node of each likeness. A model repeats a few dozen of them thousands of times.
    models: FxHashMap<Likeness<'a>, NodeId>,
    /// Those of the node that is being added.
    operands: Vec<Option<ValueId>>,
}

impl Nodes<'_> {
    pub(super) fn reserve(&mut self, nodes: usize) {
        const USUAL_KINDS: usize = 48;
        self.models.reserve(nodes.min(USUAL_KINDS));
    }
}

/// What a new node starts from.
enum Start<'a> {
    Bare,
    Like(NodeId),
    New(Box<Attributes<'a>>),
}

impl<'a> Reader<'a> {
    pub(super) fn node(&mut self, message: &'a [u8], region: RegionId) -> Step<()> {
        let mut node = NodeProto::default();
        node.merge(message)?;
        let added = self.charge_expansion(message).and_then(|()| match self.callee(&node) {
            Some(function) => self.expand_and_record(&node, message, function, region),
            None => self.operation(&node, region).and_then(|id| self.record(id, self.sources.nodes, message)),
        });
        added.map_err(|stop| stop.at(format_args!("{} `{}`", node.op_type, node.label())))
    }

    fn operation(&mut self, node: &NodeProto<'a>, region: RegionId) -> Step<NodeId> {
        self.charge_elements(node.inputs.len() + node.outputs.len() + node.attributes.len())?;
        let op = self.operator(node.domain, node.op_type)?;
        let start = match self.likeness(op, node).and_then(|likeness| self.nodes.models.get(&likeness)) {
            Some(&model) => Start::Like(model),
            None if node.attributes.is_empty() && !self.opsets.has_newer => Start::Bare,
            None => return self.first_of_its_kind(op, node, region),
        };
        self.add_operation(op, start, node, region)
    }

    #[inline]
    fn likeness(&self, op: OpId, node: &NodeProto<'a>) -> Option<Likeness<'a>> {
        let (first, last) = node.attributes.first().zip(node.attributes.last())?;
        let encoded = self.file.get(self.range_of(first).start..self.range_of(last).end)?;
        (encoded.len() <= LONGEST_REMEMBERED).then_some((op, first.len(), encoded))
    }

    #[inline(never)]
    fn first_of_its_kind(&mut self, op: OpId, node: &NodeProto<'a>, region: RegionId) -> Step<NodeId> {
        let attributes = Box::new(self.attributes(node)?);
        // In a newer opset, whether the operator is still the one that we know depends on the whole node.
        let is_repeatable = attributes.regions.is_empty() && !attributes.depend_on_call && !self.opsets.has_newer;
        let op = self.unless_changed(op, node, &attributes)?;
        let id = self.add_operation(op, Start::New(attributes), node, region)?;
        self.nodes.models.extend(self.likeness(op, node).filter(|_| is_repeatable).map(|likeness| (likeness, id)));
        Ok(id)
    }

    /// Apart from reading the attributes, so that nested graphs do not each hold this much stack.
    #[inline(never)]
    fn add_operation(&mut self, op: OpId, start: Start<'a>, node: &NodeProto<'a>, region: RegionId) -> Step<NodeId> {
        self.nodes.operands.clear();
        for input in &node.inputs {
            let operand = self.resolve(input)?;
            self.nodes.operands.push(operand);
        }
        // Whether an optional result is asked for can change the others, so unnamed last ones do not count.
        let mut outputs = &node.outputs[..];
        while let [others @ .., ""] = outputs
            && outputs.len() > self.graph.operation(op)?.decl().result_count().min()
        {
            outputs = others;
        }

        let builder = match start {
            Start::Bare => self.graph.build(op),
            Start::Like(model) => self.graph.build_like(model),
            Start::New(attributes) => {
                attributes.regions.into_iter().fold(self.graph.build(op), NodeBuilder::region).attrs(attributes.values)
            }
        };
        let builder = builder.within(region).name(&self.functions.name_in_call(node)).results(outputs.len());
        let id = builder.operands(self.nodes.operands.iter().copied()).finish()?;
        for (index, name) in outputs.iter().enumerate() {
            if let Some(result) = self.graph.node(id)?.result(index) {
                self.define(name, result.id())?;
            }
        }
        Ok(id)
    }
}
