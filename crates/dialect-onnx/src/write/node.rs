//! Writes one node.

use ir_core::{Attribute, Node, Op, Value};

use super::graph::Body;
use super::model::domain_name;
use super::{WriteError, Writer, Written};
use crate::Domain;
use crate::proto::{Edit, GraphProto, Message, NodeProto};
use crate::read::{NEWER, dialect_name, kind};

impl<'g> Writer<'_, 'g> {
    pub(super) fn node(&mut self, node: Node<'g>, body: &mut Body<'g>) -> Written<()> {
        let (op, message) = (node.op(), node.encoded_as(kind::NODE).unwrap_or_default());
        self.note_domain(node)?;
        body.defined.extend(node.results());
        if !message.is_empty() && self.is_unchanged(node) {
            body.nodes.put_encoded(GraphProto::NODE, message);
            return Ok(());
        }
        let dialect = domain_of(op);
        let (mut old, mut edit) = (NodeProto::decode(message)?, Edit::of(message));
        if (dialect_name(old.domain), old.op_type) != (dialect, op.name()) {
            // A node that replaces one of another operator keeps only what is said about it.
            edit.change_text(NodeProto::OP_TYPE, old.op_type, op.name());
            edit.change_text(NodeProto::DOMAIN, old.domain, domain_name(dialect));
            edit.clear(&[NodeProto::OVERLOAD, NodeProto::DEVICE_CONFIGURATIONS]);
            old.attributes.clear();
            old.outputs.clear();
        }
        edit.change_text(NodeProto::NAME, old.name, &self.node_name(node, body));
        edit.set(NodeProto::INPUT, self.value_names(NodeProto::INPUT, node.operands()));
        // The graph leaves out the last results if they have no names.
        let unnamed = old.outputs.iter().skip(node.results().len()).take_while(|name| name.is_empty()).map(|_| None);
        edit.set(NodeProto::OUTPUT, self.value_names(NodeProto::OUTPUT, node.results().map(Some).chain(unnamed)));
        edit.set(NodeProto::ATTRIBUTE, self.attributes(node, &old.attributes)?);
        body.nodes.put(GraphProto::NODE, edit.finish()?);
        Ok(())
    }

    fn note_domain(&mut self, node: Node<'g>) -> Written<()> {
        if self.seen_operators.insert(node.op_id()) {
            let (dialect, version) = (domain_of(node.op()), node.op().version());
            if Domain::of_dialect(dialect).is_none() && version.is_none() && !dialect.contains('.') {
                return Err(WriteError::OtherDialect(node.to_string()));
            }
            self.domains.insert((dialect, version));
        }
        Ok(())
    }

    /// Whether the node's message can be copied whole. Regions and weights may be written in another way.
    fn is_unchanged(&self, node: Node<'g>) -> bool {
        fn has_weight(attribute: &Attribute) -> bool {
            match attribute {
                Attribute::Tensor(tensor) => tensor.is_stored() || !tensor.is_small(),
                Attribute::List(items) => items.iter().any(has_weight),
                _ => false,
            }
        }
        // A function that gives back its input makes a second name for one value.
        self.graph.is_as_read()
            && self.original.functions.is_empty()
            && node.is_as_read()
            && node.region_count() == 0
            && node.results().all(|result| result.name().is_some())
            && !node.attrs().any(|(_, value)| has_weight(value))
    }

    fn value_names(&self, number: u32, values: impl Iterator<Item = Option<Value<'g>>>) -> Message<'g> {
        values.fold(Message::new(), |names, value| names.text(number, value.map_or("", |it| self.names.get(it.id()))))
    }

    /// Runtimes refuse two nodes of one name in a graph, which an edit can bring together.
    fn node_name(&mut self, node: Node<'g>, body: &mut Body<'g>) -> String {
        let mut name = node.name().unwrap_or_default().to_owned();
        while !name.is_empty() && !self.graph.is_as_read() && !body.node_names.insert(name.clone()) {
            name = self.names.fresh(&name);
        }
        name
    }
}

/// The dialect of the domain that an operator is written in.
fn domain_of(op: Op<'_>) -> &str {
    op.dialect().strip_suffix(NEWER).filter(|known| Domain::of_dialect(known).is_some()).unwrap_or(op.dialect())
}
