//! Writes a node's attributes.

use ir_core::{AttrKind, Attribute, Node};
use rustc_hash::FxHashMap;

use super::types::type_proto;
use super::{WriteError, Writer, Written};
use crate::Domain;
use crate::constant::INITIALIZER;
use crate::dtype::code_of;
use crate::proto::{AttributeProto, AttributeValue, Edit, GraphProto, Message, NodeProto, Payload, VALUE_FIELDS};
use crate::read::kind;
use crate::strings::bytes_of;

/// The kinds of value. Each is the pair of its `AttributeType`s: for one, and for a list.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Kind([usize; 2]);

impl Kind {
    const FLOAT: Self = Self([1, 6]);
    const INT: Self = Self([2, 7]);
    const STRING: Self = Self([3, 8]);
    const TENSOR: Self = Self([4, 9]);
    const GRAPH: Self = Self([5, 10]);
    const SPARSE: Self = Self([11, 12]);
    const TYPE: Self = Self([13, 14]);
}

impl<'g> Writer<'_, 'g> {
    /// `originals` are the attributes of the node that this one was read from, if that had the same operator.
    pub(super) fn attributes(&mut self, node: Node<'g>, originals: &[&'g [u8]]) -> Written<Message<'g>> {
        let mut unwritten: FxHashMap<&str, &Attribute> = node.attrs().collect();
        unwritten.retain(|&name, value| {
            **value != Attribute::None && !(name == INITIALIZER && node.op().decl().is_constant())
        });
        let mut fields = Message::new();
        for &message in originals {
            let old = AttributeProto::decode(message)?;
            match unwritten.remove(old.name) {
                Some(value) if !node.is_as_read() || holds_messages(&old.value) => {
                    fields
                        .put(NodeProto::ATTRIBUTE, self.attribute(node, old.name, value, Some((message, old.value)))?);
                }
                // The reader passes over the private notes of tools.
                None if !old.name.starts_with("__") => {}
                _ => fields.put(NodeProto::ATTRIBUTE, message),
            }
        }
        for (name, value) in node.attrs().filter(|(name, _)| unwritten.contains_key(name)) {
            fields.put(NodeProto::ATTRIBUTE, self.attribute(node, name, value, None)?);
        }
        Ok(fields)
    }

    fn attribute(
        &mut self,
        node: Node<'g>,
        name: &str,
        value: &'g Attribute,
        old: Option<(&'g [u8], AttributeValue<'g>)>,
    ) -> Written<Message<'g>> {
        let refusal = || WriteError::Inexpressible(format!("the attribute `{name}` of {node}"));
        let (items, is_list) = match value {
            Attribute::List(items) => (&items[..], true),
            single => (std::slice::from_ref(single), false),
        };
        let kind = kind_of(node, name, items, old.as_ref().map(|(_, value)| value)).ok_or_else(refusal)?;
        let old_tensors: &[&'g [u8]] = match &old {
            Some((_, AttributeValue::One(Payload::Tensor, message))) => std::slice::from_ref(message),
            Some((_, AttributeValue::Many(Payload::Tensor, messages))) => messages,
            _ => &[],
        };
        let code = kind.0[usize::from(is_list)];
        let (number, mut fields) = (VALUE_FIELDS[code - 1], Message::new());
        for (position, item) in items.iter().enumerate() {
            fields = match (kind, item) {
                (Kind::FLOAT, _) => fields.float(number, item.get::<f64>().ok_or_else(refusal)? as f32),
                (Kind::INT, &Attribute::Bool(flag)) => fields.int(number, flag.into()),
                (Kind::INT, &Attribute::DType(dtype)) => fields.int(number, code_of(dtype).ok_or_else(refusal)?),
                (Kind::INT, &Attribute::Int(int)) => fields.int(number, int),
                (Kind::STRING, Attribute::String(text)) => fields.text(number, bytes_of(text)),
                (Kind::TYPE, Attribute::Type(ty)) => fields.nested(number, type_proto(&[], ty)?),
                (Kind::SPARSE, Attribute::Tensor(tensor)) => {
                    fields.nested(number, Self::sparse_tensor(tensor, None)?.ok_or_else(refusal)?)
                }
                (Kind::TENSOR, Attribute::Tensor(tensor)) => {
                    let original = old_tensors.get(position).copied();
                    fields.nested(number, self.tensor(tensor, None, original, node.is_as_read())?)
                }
                (Kind::GRAPH, _) => {
                    let region = item.get().and_then(|index| node.nested(index)).ok_or_else(refusal)?;
                    let parts = region.encoded_as(kind::GRAPH);
                    fields
                        .nested(number, self.region(region, parts.as_slice(), &GraphProto::decode(parts.as_slice())?)?)
                }
                _ => return Err(refusal()),
            };
        }
        // A `Constant` has one attribute for a dense tensor, and another for a sparse one.
        let name = match kind {
            Kind::TENSOR if node.op().decl().is_constant() => "value",
            Kind::SPARSE if node.op().decl().is_constant() => "sparse_value",
            _ => name,
        };
        let mut edit = Edit::of(old.map_or(&[], |(message, _)| message));
        edit.clear(&VALUE_FIELDS).change_text(AttributeProto::NAME, "", name).set(number, fields);
        Ok(edit.set_int(AttributeProto::TYPE, code as i64).finish()?)
    }
}

/// A graph's names or a tensor's place may change though its node has not.
fn holds_messages(value: &AttributeValue<'_>) -> bool {
    use {AttributeValue::*, Payload::*};
    matches!(value, One(Graph | Tensor | SparseTensor, _) | Many(Graph | Tensor | SparseTensor, _))
}

/// The items tell, except that a number may be of either kind and an empty list of any.
fn kind_of(node: Node<'_>, name: &str, items: &[Attribute], old: Option<&AttributeValue<'_>>) -> Option<Kind> {
    let declared = node.op().decl().find_attr(name).map(|attr| match attr.kind() {
        AttrKind::List(&item) => item,
        single => single,
    });
    let is_graph = || {
        let signature =
            Domain::of_dialect(node.op().dialect()).and_then(|domain| Some(&domain.operator(node.op())?.signature));
        signature.is_some_and(|signature| signature.is_graph(name))
    };
    let is_sparse = |item: &Attribute| item.get().is_some_and(super::tensor::is_sparse);
    Some(match (items.first(), declared, old) {
        (Some(Attribute::Region(_)), ..) => Kind::GRAPH,
        (Some(Attribute::Int(_)), ..) if node.regions().len() > 0 && is_graph() => Kind::GRAPH,
        (_, Some(AttrKind::Float), _) | (None, None, Some(AttributeValue::Floats(_))) => Kind::FLOAT,
        _ if items.iter().any(|item| matches!(item, Attribute::Float(_))) => Kind::FLOAT,
        (Some(Attribute::String(_)), ..)
        | (None, Some(AttrKind::String), _)
        | (None, None, Some(AttributeValue::Many(Payload::String, _))) => Kind::STRING,
        (Some(Attribute::Tensor(_)), ..) if items.iter().all(is_sparse) => Kind::SPARSE,
        (Some(Attribute::Tensor(_)), ..) => Kind::TENSOR,
        (Some(Attribute::Type(_)), ..) => Kind::TYPE,
        (None | Some(Attribute::Int(_) | Attribute::Bool(_) | Attribute::DType(_)), ..) => Kind::INT,
        _ => return None,
    })
}
