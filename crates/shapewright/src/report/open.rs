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

    pub(super) fn losses(&self) -> FxHashMap<ValueId, Node<'m>> {
        let graph = self.graph();
        // A blind value has an unknown rank, or is a size that was measured on one. What reads it loses through no fault of its own.
        let (mut losses, mut blind) = (FxHashMap::default(), FxHashMap::<ValueId, Node<'m>>::default());
        let nodes = graph.regions().flat_map(|region| region.schedule()).filter_map(|node| graph.node(node).ok());
        for (node, result) in nodes.flat_map(|node| node.results().map(move |result| (node, result))) {
            let ty = self.shapes.type_of(result.id());
            let upstream = |known: &FxHashMap<ValueId, Node<'m>>| {
                node.operands().flatten().find_map(|it| known.get(&it.id()).copied())
            };
            let blinded_by = upstream(&blind).filter(|_| !self.shapes.lacks_rule(node.id()));
            if self.is_unknown_size(result) {
                blind.extend(blinded_by.map(|start| (result.id(), start)));
            }
            if ty.is_exact() {
                continue;
            }
            let mut measured = None;
            ty.any_dim(|dim| dim.mentions(|symbol| symbol.value().inspect(|&value| measured = Some(value)).is_some()));
            let inherited = match measured {
                _ if self.shapes.lacks_rule(node.id()) => None,
                Some(value) if value == result.id() => blinded_by,
                Some(value) => losses.get(&value).copied().or_else(|| graph.value(value).ok()?.producer()),
                None => blinded_by.or_else(|| upstream(&losses)),
            };
            let start = inherited.unwrap_or(node);
            losses.insert(result.id(), start);
            blind.extend((ty.dims().is_none() || self.shapes.lacks_rule(node.id())).then_some((result.id(), start)));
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
