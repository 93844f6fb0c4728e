//! Reads graphs: their inputs, initializers, declarations and outputs.

use ir_core::{RegionId, Role, Tensor, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::types::admits;
use super::{Reader, Step, Stop};
use crate::constant::INITIALIZER;
use crate::proto::{GraphProto, NodeProto, SparseTensorProto, TensorProto, ValueInfoProto};

struct Initializer<'a> {
    name: &'a str,
    tensor: Tensor,
    /// That of a dense one. A sparse tensor keeps its own.
    message: Option<&'a [u8]>,
}

impl<'a> Reader<'a> {
    pub(super) fn main_graph(&mut self, parts: &[&'a [u8]]) -> Step<()> {
        let proto = GraphProto::decode(parts)?;
        self.graph.reserve(proto.nodes.len() + proto.initializers.len() + proto.inputs.len() + proto.outputs.len());
        self.nodes.reserve(proto.nodes.len());
        let results = self.contents(&proto, RegionId::MAIN)?;
        for (output, value) in proto.outputs.iter().zip(results) {
            self.graph.output(output.name, value)?;
        }
        self.close_scope()
    }

    /// A graph that is an attribute of a node.
    pub(super) fn nested_graph(&mut self, message: &'a [u8], owner: &NodeProto<'a>) -> Step<RegionId> {
        self.open_scope(true)?;
        let region = self.graph.add_region();
        let results = self.contents(&GraphProto::decode(&[message])?, region)?;
        self.record_region(region, message)?;
        // No runtime holds a nested graph to its inputs' shapes, and exporters write those of the first trip.
        // Only a loop's counter and condition are made to the shape that is declared.
        let parameters = self.graph.region(region)?.parameters().skip(if owner.op_type == "Loop" { 2 } else { 0 });
        let declared: Vec<_> =
            parameters.filter_map(|value| Some((value.id(), value.declared_type()?.without_shapes()))).collect();
        declared.into_iter().try_for_each(|(parameter, ty)| self.graph.declare_type(parameter, ty))?;
        self.graph.set_results(region, results)?;
        self.close_scope()?;
        Ok(region)
    }

    /// Fills a region, and gives the values that are the graph's outputs.
    fn contents(&mut self, proto: &GraphProto<'a>, region: RegionId) -> Step<Vec<ValueId>> {
        self.scopes.reserve(proto.nodes.len() + proto.initializers.len() + proto.inputs.len());
        self.inputs_and_initializers(proto, region)?;
        for node in &proto.nodes {
            self.node(node, region)?;
        }
        for declared in proto.value_infos.iter().chain(&proto.outputs) {
            self.hint(declared)?;
        }
        proto.outputs.iter().map(|output| self.result(output.name)).collect()
    }

    /// The value that a graph gives back under `name`.
    fn result(&mut self, name: &'a str) -> Step<ValueId> {
        self.resolve(name.as_bytes())?.ok_or_else(|| Stop::invalid(format_args!("graph output `{name}` is no value")))
    }

    fn inputs_and_initializers(&mut self, proto: &GraphProto<'a>, region: RegionId) -> Step<()> {
        let initializers = self.initializers(proto)?;
        // An initializer that the caller may override is only a default, and says nothing of a run.
        let mut constants = FxHashSet::default();
        if !self.inputs_may_be_overridden {
            constants = initializers.iter().map(|initializer| initializer.name).collect();
        }
        let mut inputs = FxHashMap::default();
        for input in proto.inputs.iter().filter(|input| !constants.contains(input.name)) {
            let value = self.input(input, region).map_err(|stop| stop.at(format_args!("input `{}`", input.name)))?;
            inputs.insert(input.name, value);
        }
        for initializer in initializers {
            let name = initializer.name;
            let added = match inputs.get(name) {
                Some(&input) => self.default(input, initializer),
                None => self.initializer(initializer, region),
            };
            added.map_err(|stop| stop.at(format_args!("initializer `{name}`")))?;
        }
        Ok(())
    }

    fn initializers(&mut self, proto: &GraphProto<'a>) -> Step<Vec<Initializer<'a>>> {
        let mut initializers = Vec::with_capacity(proto.initializers.len());
        let mut add = |name, message, tensor: Step<Tensor>| {
            let tensor = tensor.map_err(|stop| stop.at(format_args!("initializer `{name}`")))?;
            initializers.push(Initializer { name, tensor, message });
            Ok::<_, Stop>(())
        };
        for &message in &proto.initializers {
            let dense = TensorProto::decode(message)?;
            add(dense.name, Some(message), self.tensor(&dense, ""))?;
        }
        for message in &proto.sparse_initializers {
            let sparse = SparseTensorProto::decode(message)?;
            add(sparse.values.name, None, self.sparse_tensor(&sparse, ""))?;
        }
        Ok(initializers)
    }

    fn input(&mut self, input: &ValueInfoProto<'a>, region: RegionId) -> Step<ValueId> {
        let ty = self.types.of_entry(input)?;
        if region == RegionId::MAIN {
            let value = self.graph.input(input.name, ty);
            return self.bind(input.name, Some(value)).map(|()| value);
        }
        let parameter = self.graph.add_parameter(region, ty)?;
        self.define(input.name, parameter).map(|()| parameter)
    }

    /// The node that owns a nested graph gives all of its inputs, so only those of the main graph have defaults.
    fn default(&mut self, input: ValueId, Initializer { tensor, message, .. }: Initializer<'a>) -> Step<()> {
        let input = self.graph.value(input)?;
        let Some(pull) = input.producer().map(|pull| pull.id()) else { return Ok(()) };
        if let Some(declared) = input.declared_type().filter(|declared| !admits(declared, &tensor)) {
            return Err(Stop::invalid(format_args!("it is {}, but its input is {declared}", tensor.ty())));
        }
        self.graph.set_attr(pull, "default", tensor)?;
        message.map_or(Ok(()), |message| self.record(pull, self.sources.tensors, message))
    }

    fn initializer(&mut self, Initializer { name, tensor, message }: Initializer<'a>, region: RegionId) -> Step<()> {
        let constant = self.default_operator("Constant")?;
        let node = self.graph.build(constant).within(region).attr("value", tensor).attr(INITIALIZER, true).finish()?;
        message.map_or(Ok(()), |message| self.record(node, self.sources.tensors, message))?;
        let value = self.graph.node(node)?.result(0).map(|value| value.id());
        value.map_or(Ok(()), |value| self.define(name, value))
    }

    /// Records what the file declares of a node's result, which inference weighs but does not trust.
    fn hint(&mut self, declared: &ValueInfoProto<'a>) -> Step<()> {
        let Some(value) = self.scopes.local(declared.name).filter(|_| !declared.type_proto.is_empty()) else {
            return Ok(());
        };
        if self.graph.value(value)?.producer().is_some_and(|node| node.role() == Role::Operation) {
            let ty = self.types.of_entry(declared);
            self.graph.declare_type(value, ty.map_err(|stop| stop.at(format_args!("value `{}`", declared.name)))?)?;
        }
        Ok(())
    }
}
