//! Writes a region as a graph: its nodes, initializers, inputs and outputs.

use std::collections::hash_map::Entry;

use ir_core::{Attribute, Dialect, Node, Region, RegionId, Role, Tensor, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::types::{type_proto, value_info};
use super::{WriteError, Writer, Written};
use crate::Domain;
use crate::constant::is_initializer;
use crate::proto::{Edit, GraphProto, Message, NodeProto, TensorProto, ValueInfoProto};
use crate::read::kind;

/// One graph, as far as it has been written.
#[derive(Default)]
pub(super) struct Body<'g> {
    pub nodes: Message<'g>,
    /// The values that those nodes define.
    pub defined: Vec<Value<'g>>,
    pub node_names: FxHashSet<String>,
    /// Each with the node that holds it: a constant, or an input whose default it is.
    initializers: Vec<(Node<'g>, &'g Tensor)>,
}

impl<'g> Writer<'_, 'g> {
    /// `parts` make up `old`, the graph that the region was read from.
    pub(super) fn region(
        &mut self,
        region: Region<'g>,
        parts: &[&'g [u8]],
        old: &GraphProto<'g>,
    ) -> Written<Message<'g>> {
        let mut body = Body::default();
        let nodes = self.in_written_order(region);
        let mut rest = &nodes[..];
        while let Some(&node) = rest.first() {
            let count = self.call(rest, &mut body)?;
            rest = &rest[count.max(1)..];
            match self.initializer_of(node) {
                _ if count > 0 => {}
                Some(tensor) => body.initializers.push((node, tensor)),
                None if node.role() == Role::Operation => self.node(node, &mut body)?,
                None => {}
            }
        }
        // The file's own come first, in its order.
        body.initializers
            .sort_by_key(|(node, _)| node.encoded_as(kind::TENSOR).map_or(usize::MAX, |it| it.as_ptr().addr()));

        let mut edit = Edit::of_parts(parts);
        if parts.is_empty() {
            edit.change_text(GraphProto::NAME, "", if region.id() == RegionId::MAIN { "main" } else { "nested" });
        }
        let outputs = self.outputs(region, &mut body)?;
        edit.set(GraphProto::INPUT, self.declare_inputs(region, old, &body)?);
        edit.set(GraphProto::OUTPUT, self.declare_outputs(region, old, &outputs)?);
        edit.set(GraphProto::VALUE_INFO, self.declare_values(region, old, &body, &outputs)?);
        self.initializers(region, old, &body, &mut edit)?;
        Ok(edit.set(GraphProto::NODE, body.nodes).finish()?)
    }

    /// Runtimes accept nodes out of order, so those of an untouched file stay as they are.
    fn in_written_order(&self, region: Region<'g>) -> Vec<Node<'g>> {
        match self.graph.is_as_read() {
            true => region.nodes().collect(),
            false => region.schedule().into_iter().filter_map(|id| self.graph.node(id).ok()).collect(),
        }
    }

    fn initializer_of(&self, node: Node<'g>) -> Option<&'g Tensor> {
        let may_be_one = node.is_as_read() || self.may_have_initializers(node.region().id());
        match node.role() {
            Role::Pull => node.attr("default")?.get(),
            _ => node.attr("value").filter(|_| is_initializer(node) && may_be_one).and_then(Attribute::get),
        }
    }

    fn name_of_result(&self, node: Node<'g>) -> &str {
        node.result(0).map_or("", |value| self.names.get(value.id()))
    }

    fn initializers(
        &self,
        region: Region<'g>,
        old: &GraphProto<'g>,
        body: &Body<'g>,
        edit: &mut Edit<'g>,
    ) -> Written<()> {
        let (mut dense, mut sparse) = (Message::new(), Message::new());
        for &(node, tensor) in &body.initializers {
            let name = Some(self.name_of_result(node));
            match Self::sparse_tensor(tensor, name)? {
                Some(message) => sparse.put(GraphProto::SPARSE_INITIALIZER, message),
                None => {
                    let original = node.encoded_as(kind::TENSOR);
                    dense.put(GraphProto::INITIALIZER, self.tensor(tensor, name, original, node.is_as_read())?);
                }
            }
        }
        // The default of a nested graph's input is never used, so the graph does not hold it.
        for &message in old.initializers.iter().filter(|_| region.parameters().len() > 0) {
            let name = TensorProto::decode(message)?.name;
            if region.parameters().any(|parameter| self.names.get(parameter.id()) == name) {
                dense.put(GraphProto::INITIALIZER, message);
            }
        }
        edit.set(GraphProto::INITIALIZER, dense).set(GraphProto::SPARSE_INITIALIZER, sparse);
        Ok(())
    }

    /// The name and value of each output. One that cannot be the value itself goes through an Identity.
    fn outputs(&mut self, region: Region<'g>, body: &mut Body<'g>) -> Written<Vec<(String, Value<'g>)>> {
        let mut outputs: Vec<(String, Value<'g>)> = Vec::new();
        if region.id() == RegionId::MAIN {
            outputs.extend(self.graph.outputs().map(|(name, value)| (name.to_owned(), value)));
        }
        let mut given = FxHashSet::default();
        for value in region.results() {
            let is_own = value.region().id() == region.id() && value.producer().is_some() && given.insert(value.id());
            let own = self.names.get(value.id()).to_owned();
            let is_as_read = region.terminator().is_some_and(Node::is_as_read);
            outputs.push((if is_own || is_as_read { own } else { self.names.fresh(&own) }, value));
        }
        let mut aliases = FxHashSet::default();
        for (name, value) in outputs.iter().filter(|(name, value)| name != self.names.get(value.id())) {
            if aliases.insert(name) {
                if self.default_opset() < self.declarations.first_opset_with_identity(*value) {
                    return Err(WriteError::Inexpressible(format!("a second name for `{value}` in this opset")));
                }
                let ends =
                    Message::new().text(NodeProto::INPUT, self.names.get(value.id())).text(NodeProto::OUTPUT, name);
                body.nodes.put(GraphProto::NODE, ends.text(NodeProto::OP_TYPE, "Identity"));
                self.domains.insert((Domain::Default.name(), Some(self.default_opset())));
            }
        }
        Ok(outputs)
    }

    fn declare_inputs(&self, region: Region<'g>, old: &GraphProto<'g>, body: &Body<'g>) -> Written<Message<'g>> {
        let known = by_name(old);
        let mut inputs: Vec<(&str, Type)> = Vec::new();
        for (position, parameter) in region.parameters().enumerate() {
            let ty = self.declarations.parameter(parameter, old.inputs.get(position));
            inputs.push((self.names.get(parameter.id()), ty));
        }
        for (name, input) in self.graph.inputs().filter(|_| region.id() == RegionId::MAIN) {
            inputs.push((name, self.declarations.input(name, input)?));
        }
        if self.lists_initializers_as_inputs() {
            let places: FxHashMap<&str, usize> = old.inputs.iter().map(|input| input.name).zip(0..).collect();
            let constants = body.initializers.iter().filter(|(node, _)| node.role() == Role::Operation);
            let listed =
                constants.filter(|(node, _)| !node.is_as_read() || places.contains_key(self.name_of_result(*node)));
            let own = inputs.len();
            inputs.extend(listed.map(|&(node, tensor)| (self.name_of_result(node), tensor.ty())));
            if inputs[..own].iter().map(|(name, _)| places.get(name)).is_sorted_by(|a, b| a.is_some() && a < b) {
                inputs.sort_by_key(|(name, _)| places.get(name).copied().unwrap_or(usize::MAX));
            }
        }
        let mut fields = Message::new();
        for (name, ty) in inputs {
            fields.put(GraphProto::INPUT, value_info(known.get(name).copied(), name, &ty)?);
        }
        Ok(fields)
    }

    fn declare_outputs(
        &self,
        region: Region<'g>,
        old: &GraphProto<'g>,
        outputs: &[(String, Value<'g>)],
    ) -> Written<Message<'g>> {
        let (mut fields, known) = (Message::new(), by_name(old));
        let as_output: FxHashMap<&str, _> = old.outputs.iter().map(|output| (output.name, output)).collect();
        for (position, (name, value)) in outputs.iter().enumerate() {
            let (old, ty) = if region.id() == RegionId::MAIN {
                let own = as_output.get(&**name).copied();
                (own.or(known.get(&**name).copied()), self.declarations.output(*value, own))
            } else {
                let own = old.outputs.get(position).filter(|_| old.outputs.len() == outputs.len());
                (own, self.declarations.nested(*value, own))
            };
            fields.put(GraphProto::OUTPUT, value_info(old, name, &ty)?);
        }
        Ok(fields)
    }

    /// Brings the `value_info` up to date. The main graph also gains an entry for each result that has none.
    fn declare_values(
        &self,
        region: Region<'g>,
        old: &GraphProto<'g>,
        body: &Body<'g>,
        outputs: &[(String, Value<'g>)],
    ) -> Written<Message<'g>> {
        let is_main = region.id() == RegionId::MAIN;
        let held = body.initializers.iter().filter_map(|(node, _)| node.result(0));
        let values = body.defined.iter().copied().chain(held).take_while(|_| !old.value_infos.is_empty());
        let values: FxHashMap<&str, Value<'g>> = values.map(|value| (self.names.get(value.id()), value)).collect();
        let outputs: FxHashSet<&str> = outputs.iter().map(|(name, _)| &**name).collect();
        let (mut fields, mut declared) = (Message::new(), outputs.clone());
        for entry in &old.value_infos {
            let ty = match values.get(entry.name) {
                Some(&value) if !is_main => self.declarations.nested(value, Some(entry)),
                Some(&value) if outputs.contains(entry.name) => self.declarations.output(value, Some(entry)),
                Some(&value) if value.producer().is_some_and(|it| it.role() == Role::Operation) => {
                    self.declarations.result(value)
                }
                _ if self.graph.is_as_read() && self.declarations.still_hold() => {
                    fields.put(GraphProto::VALUE_INFO, entry.message);
                    continue;
                }
                _ => continue,
            };
            declared.insert(entry.name);
            fields.put(GraphProto::VALUE_INFO, value_info(Some(entry), entry.name, &ty)?);
        }
        let was_bare = old.value_infos.is_empty() && !self.original.graphs.is_empty();
        if is_main && !(was_bare && self.options.keeps_bare_files_bare) {
            self.declare_new_values(&body.defined, &declared, &mut fields)?;
        }
        Ok(fields)
    }

    fn declare_new_values(
        &self,
        values: &[Value<'g>],
        declared: &FxHashSet<&str>,
        fields: &mut Message<'g>,
    ) -> Written<()> {
        let encode = |value| match self.declarations.result(value) {
            Type::Unknown => Written::Ok(Vec::new()),
            ty => Ok(Vec::from_iter(type_proto(&[], &ty)?.pieces()).concat()),
        };
        // Most values share their type with many others.
        #[allow(clippy::mutable_key_type, reason = "fetching a tensor in a type does not change its hash")]
        let mut encoded: FxHashMap<&Type, Vec<u8>> = FxHashMap::default();
        for &value in values {
            let name = self.names.get(value.id());
            if name.is_empty() || declared.contains(name) {
                continue;
            }
            let ty = match self.declarations.deciding_type(value).map(|ty| encoded.entry(ty)) {
                Some(Entry::Occupied(known)) => known.into_mut(),
                Some(Entry::Vacant(new)) => new.insert(encode(value)?),
                None => &encode(value)?,
            };
            if !ty.is_empty() {
                fields.put_texts(
                    GraphProto::VALUE_INFO,
                    [(ValueInfoProto::NAME, name.as_bytes()), (ValueInfoProto::TYPE, ty)],
                );
            }
        }
        Ok(())
    }
}

/// What a graph says of each name. An input's entry wins over any other.
fn by_name<'a, 'g>(graph: &'a GraphProto<'g>) -> FxHashMap<&'g str, &'a ValueInfoProto<'g>> {
    graph.value_infos.iter().chain(&graph.outputs).chain(&graph.inputs).map(|entry| (entry.name, entry)).collect()
}
