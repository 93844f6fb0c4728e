//! Gives each value the name that it is written under.
//!
//! ONNX ties nodes together by name, so one name may stand for only one value in a graph and the graphs inside it.
//! Inputs and outputs always keep theirs. Any other value keeps its own if that is free.

use std::borrow::Cow;

use ir_core::{Graph, Node, Region, Role, SideTable, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{WriteError, Written};
use crate::read::kind;

pub(super) struct Names<'g> {
    graph: &'g Graph,
    /// `None` for an optional result that is not asked for.
    written: SideTable<ValueId, Option<Cow<'g, str>>>,
    /// The names are those of an ONNX file, so the reader has found that none clash.
    are_as_read: bool,
    /// The names of the regions around the one being named.
    visible: FxHashMap<Cow<'g, str>, Value<'g>>,
    /// Every name of the graph, and those made up since. It is `None` until the first is made up.
    taken: Option<FxHashSet<Cow<'g, str>>>,
}

impl<'g> Names<'g> {
    pub(super) fn of(graph: &'g Graph) -> Written<Self> {
        let are_as_read = graph.is_as_read() && graph.main().encoded_as(kind::MODEL).is_some();
        let mut visible = FxHashMap::default();
        visible.reserve(if are_as_read { 0 } else { graph.value_bound() });
        let mut names = Self { graph, written: SideTable::new(graph), are_as_read, visible, taken: None };
        // Of two outputs that are one value, the one that has the value's own name needs no Identity.
        let (own, others): (Vec<_>, Vec<_>) = graph.outputs().partition(|&(name, value)| value.name() == Some(name));
        for (name, value) in graph.inputs().chain(own).chain(others) {
            if name.is_empty() || names.visible.insert(name.into(), value).is_some_and(|other| other.id() != value.id())
            {
                return Err(WriteError::Inexpressible(format!(
                    "an input or output that shares or lacks a name: `{name}`"
                )));
            }
            names.written[value.id()].get_or_insert(name.into());
        }
        names.name_region(graph.main());
        Ok(names)
    }

    pub(super) fn get(&self, value: ValueId) -> &str {
        self.written[value].as_deref().unwrap_or_default()
    }

    /// A name that nothing else has.
    pub(super) fn fresh(&mut self, stem: &str) -> String {
        let (graph, outer) = (self.graph, self.graph.inputs().chain(self.graph.outputs()).map(|(name, _)| name));
        let taken = self
            .taken
            .get_or_insert_with(|| graph.values().filter_map(Value::name).chain(outer).map(Cow::from).collect());
        let mut candidates = (taken.len()..).map(|number| format!("{stem}_{number}"));
        candidates.find(|name| taken.insert(name.clone().into())).expect("the numbers do not run out")
    }

    fn name_region(&mut self, region: Region<'g>) {
        let mut hidden = Vec::new();
        for value in region.parameters().chain(region.nodes().flat_map(Node::results)) {
            if self.written[value.id()].is_some() {
                continue;
            }
            let name: Cow<'g, str> = match value.name() {
                None if is_unwanted(value) => continue,
                Some(own) if self.are_as_read => {
                    self.written[value.id()] = Some(own.into());
                    continue;
                }
                Some(own) if self.visible.get(own).is_none_or(|&outer| may_hide(value, outer)) => own.into(),
                own => self.fresh(own.or(value.producer().map(|node| node.op().name())).unwrap_or("input")).into(),
            };
            self.written[value.id()] = Some(name.clone());
            hidden.push((name.clone(), self.visible.insert(name, value)));
        }
        region.nodes().flat_map(Node::regions).for_each(|nested| self.name_region(nested));
        for (name, outer) in hidden.into_iter().filter(|_| region.owner().is_some()) {
            match outer {
                Some(outer) => self.visible.insert(name, outer),
                None => self.visible.remove(&name),
            };
        }
    }
}

/// Whether a value is an optional result that nothing reads. Naming it would ask the operator for it.
fn is_unwanted(value: Value<'_>) -> bool {
    let Some(node) = value.producer().filter(|node| node.role() == Role::Operation) else { return false };
    let count = node.op().decl().result_count();
    let is_optional = match node.op().is_opaque() {
        // Only the file can tell which results an unknown operator may do without.
        true => node.encoded_as(kind::NODE).is_some(),
        // In training, a runtime stores the statistics whether or not they have names.
        false if node.op().name() == "BatchNormalization" => node.encoded_as(kind::NODE).is_some(),
        false => value.position() >= count.min() && count.max().is_some(),
    };
    is_optional && value.uses().next().is_none() && node.results().len() > 1
}

/// Whether a nested graph's value may have the name of one around it. Files do that for the result of the owner.
fn may_hide(inner: Value<'_>, outer: Value<'_>) -> bool {
    let is_owner = |node: Node<'_>| inner.region().ancestors().filter_map(Region::owner).any(|it| it.id() == node.id());
    let is_as_read = outer.producer().or(outer.region().owner()).is_some_and(|node| node.graph().is_as_read());
    inner.region().id() != outer.region().id() && (is_as_read || outer.producer().is_some_and(is_owner))
}
