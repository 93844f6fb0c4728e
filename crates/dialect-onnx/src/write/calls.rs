//! Puts calls of the model's own functions back together.
//!
//! The reader expands each call in place. If its nodes are all as they were read, the call is written in their place.
//! If any has changed, they are written as the nodes that they are.

use ir_core::{Attribute, Node, Tensor, Value};
use rustc_hash::FxHashSet;

use super::graph::Body;
use super::layout::Placement;
use super::{Writer, Written};
use crate::proto::{FunctionProto, GraphProto, NodeProto, find_field};
use crate::read::kind;

impl<'g> Writer<'_, 'g> {
    /// Writes the call that `nodes` start with the expansion of, if that is intact. Says how many nodes it stands for.
    pub(super) fn call(&mut self, nodes: &[Node<'g>], body: &mut Body<'g>) -> Written<usize> {
        let Some(message) = nodes[0].encoded_as(kind::CALL) else { return Ok(0) };
        let is_part = |node: Node<'g>| node.encoded_as(kind::CALL).is_some_and(|own| std::ptr::eq(own, message));
        // What is left of a call that was found broken, here or around this region, is not tried again.
        if !self.seen_calls.insert(message.as_ptr().addr()) {
            return Ok(0);
        }
        let expansion = &nodes[..nodes.iter().take_while(|&&node| is_part(node)).count()];
        let call = NodeProto::decode(message)?;
        let all = || expansion.iter().flat_map(|&node| std::iter::once(node).chain(node.descendants()));
        // Only the results of the call have names.
        let (results, inner): (Vec<Value<'g>>, Vec<_>) =
            all().flat_map(Node::results).partition(|it| it.name().is_some());
        let outer = all()
            .flat_map(Node::operands)
            .flatten()
            .filter(|it| !it.producer().or(it.region().owner()).is_some_and(&is_part));
        let read: FxHashSet<&[u8]> = outer.map(|value| self.names.get(value.id()).as_bytes()).collect();
        let passed: FxHashSet<&[u8]> = call.inputs.iter().copied().filter(|name| !name.is_empty()).collect();
        let given = call.outputs.iter().copied().filter(|name| !name.is_empty());

        let is_intact = all().all(|node| node.is_as_read() && is_part(node) && !self.moves_a_tensor(node))
            && results.iter().map(|value| self.names.get(value.id())).eq(given)
            && inner.iter().flat_map(|value| value.uses()).all(|used| is_part(used.node()))
            && (self.graph.is_as_read() || read == passed)
            && (self.declarations.still_hold() || !self.may_declare_shapes(expansion));
        if !is_intact {
            self.inlined.insert([call.domain, call.op_type]);
            return Ok(0);
        }
        self.called.insert([call.domain, call.op_type]);
        body.nodes.put(GraphProto::NODE, message);
        body.node_names.insert(call.name.to_owned());
        body.defined.extend(results);
        Ok(expansion.len())
    }

    fn moves_a_tensor(&self, node: Node<'g>) -> bool {
        let mut external = node.attrs().filter_map(|(_, value)| Attribute::get::<&Tensor>(value));
        external.any(|it| it.file_range().is_some() && !matches!(self.layout.placement(it), Placement::Kept(_)))
    }

    /// A function's own declarations are copied unseen, which is wrong once the inputs have other shapes.
    fn may_declare_shapes(&self, expansion: &[Node<'g>]) -> bool {
        let declares =
            |function: &FunctionProto<'g>| !matches!(find_field(function.message, FunctionProto::VALUE_INFO), Ok(None));
        expansion.iter().any(|node| node.regions().len() > 0) || self.original.functions.iter().any(declares)
    }
}
