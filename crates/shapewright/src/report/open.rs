//! Traces each open value to the node at which knowledge was lost.

use indexmap::IndexMap;
use ir_core::{DType, Dim, Node, Value, ValueId};
use rustc_hash::FxHashMap;
use shape_infer::{Contents, Status};

use super::Report;

impl<'m> Report<'m> {
    /// Each node at which open values start, with their number, in the order in which the nodes run.
    pub fn open_values(&self) -> Vec<(Node<'m>, usize)> {
        let (losses, mut counts) = (self.losses(), IndexMap::new());
        let reached = self.named_values([]).filter(|(_, value)| self.shapes.status(value.id()) != Status::Unreachable);
        for node in reached.filter_map(|(_, value)| losses.get(&value.id())) {
            counts.entry(node.id()).or_insert((*node, 0)).1 += 1;
        }
        counts.into_values().collect()
    }

    /// For each open value, the node at which knowledge of it was lost.
    pub(super) fn losses(&self) -> FxHashMap<ValueId, Node<'m>> {
        let graph = self.graph();
        // `shapeless` holds the values of unknown shape, and the sizes read from them. A node that uses one cannot know
        // its result, so the loss is traced past it.
        let (mut losses, mut shapeless) = (FxHashMap::default(), FxHashMap::<ValueId, Node<'m>>::default());
        let nodes = graph.regions().flat_map(|region| region.schedule()).filter_map(|node| graph.node(node).ok());
        for (node, result) in nodes.flat_map(|node| node.results().map(move |result| (node, result))) {
            let ty = self.shapes.type_of(result.id());
            let upstream = |known: &FxHashMap<ValueId, Node<'m>>| {
                node.operands().flatten().find_map(|it| known.get(&it.id()).copied())
            };
            let shapeless_since = upstream(&shapeless).filter(|_| !self.shapes.lacks_rule(node.id()));
            if self.is_unknown_size(result) {
                shapeless.extend(shapeless_since.map(|start| (result.id(), start)));
            }
            if ty.is_exact() {
                continue;
            }
            let mut measured = None;
            ty.any_dim(|dim| dim.mentions(|symbol| symbol.value().inspect(|&value| measured = Some(value)).is_some()));
            let inherited = match measured {
                _ if self.shapes.lacks_rule(node.id()) => None,
                Some(value) if value == result.id() => shapeless_since,
                Some(value) => losses.get(&value).copied().or_else(|| graph.value(value).ok()?.producer()),
                None => shapeless_since.or_else(|| upstream(&losses)),
            };
            let start = inherited.unwrap_or(node);
            losses.insert(result.id(), start);
            shapeless
                .extend((ty.dims().is_none() || self.shapes.lacks_rule(node.id())).then_some((result.id(), start)));
        }
        losses
    }

    fn is_unknown_size(&self, value: Value<'_>) -> bool {
        let ty = self.shapes.type_of(value.id());
        let is_known =
            matches!(self.shapes.contents(value.id()), Some(Contents::Ints(all)) if !all.iter().any(Dim::is_unknown));
        !is_known && ty.dtype().is_some_and(DType::is_integer) && ty.dims().is_some_and(|dims| dims.len() <= 1)
    }
}
