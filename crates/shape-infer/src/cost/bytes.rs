//! The bytes of types, and of a graph's weights and activations.

use ir_core::{Attribute, DType, Dim, Node, NodeId, Role, TensorType, Type, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Liveness, NodeCost};
use crate::{Contents, Shapes};

/// The bytes that a value of this type fills, or the unknown if the type does not tell.
///
/// A `bool` takes a byte, and narrower numbers are packed. A dialect's type is taken for a dense tensor if its one
/// parameter is an element type.
///
/// ```
/// use shape_infer::byte_size;
///
/// assert_eq!(byte_size(&"(f32[n, 3], bool[n])".parse()?).to_string(), "13*n");
/// assert_eq!(byte_size(&"i4[5]".parse()?), 3);
/// assert!(byte_size(&"string[5]".parse()?).is_unknown());
/// # Ok::<(), ir_core::ParseError>(())
/// ```
pub fn byte_size(ty: &Type) -> Dim {
    let dtype = match ty {
        Type::Tuple(fields) => return fields.iter().map(byte_size).sum(),
        Type::Dialect(custom) => match custom.parameters() {
            [Attribute::DType(dtype)] => Some(*dtype),
            _ => None,
        },
        _ => ty.dtype(),
    };
    let bits = dtype.and_then(|dtype| if dtype == DType::Bool { Some(8) } else { dtype.bits() });
    match (ty.dims().map(|dims| dims.iter().product::<Dim>()), bits.map(i64::from)) {
        (Some(count), Some(bits)) if bits % 8 == 0 => count * (bits / 8),
        (Some(count), Some(bits)) => (count * bits).div_ceil(8),
        _ => Dim::unknown(),
    }
}

/// Whether the node gives a weight: it is a constant, or an input that has a default.
pub(super) fn holds_weight(node: Node<'_>) -> bool {
    node.op().decl().is_constant() || default_of(node).is_some()
}

fn default_of(node: Node<'_>) -> Option<Type> {
    match (node.role() == Role::Pull).then(|| node.attr("default"))? {
        Some(Attribute::Tensor(tensor)) => Some(tensor.ty()),
        _ => None,
    }
}

/// Whether the value is an optional result that was not asked for: unread, and unnamed beside a named one.
pub(super) fn is_omitted(value: Value<'_>) -> bool {
    const MOST_OPTIONAL_RESULTS: usize = 16;
    let has_named = |node: Node<'_>| node.results().take(MOST_OPTIONAL_RESULTS).any(|other| other.name().is_some());
    value.name().is_none() && value.uses().next().is_none() && value.producer().is_some_and(has_named)
}

/// The bytes of each value of a graph.
pub(super) struct Sizes {
    /// By the index of the value. It is 0 for one that takes no memory of its own.
    bytes: Vec<Dim>,
    pub unsized_values: Vec<ValueId>,
}

impl Sizes {
    pub(super) fn new(shapes: &Shapes<'_>, liveness: &Liveness, views: &FxHashSet<NodeId>) -> Self {
        let graph = shapes.graph();
        let mut sizes = Self { bytes: vec![Dim::ZERO; graph.value_bound()], unsized_values: Vec::new() };
        let countable = |bytes: Dim| if shapes.is_countable(&bytes) { bytes } else { Dim::unknown() };
        let mut by_type = FxHashMap::<&TensorType, Dim>::default();
        for value in graph.values() {
            let (id, producer) = (value.id(), value.producer());
            let is_stored = |node: Node<'_>| shapes.can_run(node) && !views.contains(&node.id()) && !is_omitted(value);
            let bytes = match (producer.and_then(default_of), shapes.type_of(id), shapes.contents(id)) {
                (Some(default), ..) => countable(byte_size(&default)),
                // A value in the body of a function has no place among the steps, and its sizes differ by call.
                _ if liveness.range(id).is_none() && !producer.is_some_and(holds_weight) => {
                    if producer.is_some_and(is_stored) { Dim::unknown() } else { Dim::ZERO }
                }
                (_, Type::Sequence(_), Some(Contents::Items(items))) => {
                    countable(items.iter().map(|item| byte_size(&item.ty)).sum())
                }
                (_, Type::Unknown, _) => {
                    countable(value.as_constant().map_or(Dim::unknown(), |it| byte_size(&it.ty())))
                }
                (_, ty @ Type::Tensor(tensor), _) => {
                    by_type.entry(tensor).or_insert_with(|| countable(byte_size(ty))).clone()
                }
                (_, ty, _) => countable(byte_size(ty)),
            };
            sizes.unsized_values.extend(bytes.is_unknown().then_some(id));
            sizes.bytes[id.index()] = bytes;
        }
        sizes
    }

    pub(super) fn of(&self, value: ValueId) -> &Dim {
        &self.bytes[value.index()]
    }

    /// Each node's costs. A weight goes to its first reader, so that the nodes add up to the total.
    pub(super) fn by_node(&self, shapes: &Shapes<'_>, macs: &FxHashMap<NodeId, Dim>) -> Vec<NodeCost> {
        let graph = shapes.graph();
        let bytes_of = |node: Node<'_>| node.results().map(|result| self.of(result.id())).sum::<Dim>();
        let is_listed = |node: Node<'_>| {
            matches!(node.role(), Role::Pull | Role::Operation) && !holds_weight(node) && shapes.can_run(node)
        };
        let mut weights = FxHashMap::<NodeId, Dim>::default();
        for weight in graph.nodes().filter(|&node| holds_weight(node)) {
            let readers = weight.results().flat_map(Value::uses).map(|read| read.node());
            let first = readers.filter(|&reader| is_listed(reader)).map(Node::id).min();
            *weights.entry(first.unwrap_or(weight.id())).or_insert(Dim::ZERO) += bytes_of(weight);
        }
        let cost = |node: Node<'_>| {
            let (weight_bytes, is_listed) = (weights.remove(&node.id()), is_listed(node));
            (is_listed || weight_bytes.is_some()).then(|| NodeCost {
                node: node.id(),
                macs: macs.get(&node.id()).cloned().unwrap_or(Dim::ZERO),
                weight_bytes: weight_bytes.unwrap_or(Dim::ZERO),
                activation_bytes: if is_listed { bytes_of(node) } else { Dim::ZERO },
            })
        };
        graph.nodes().filter_map(cost).collect()
    }
}
