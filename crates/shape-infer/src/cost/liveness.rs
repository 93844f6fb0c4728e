//! When each activation is alive, if the nodes run one at a time in the graph's order.

use std::ops::RangeInclusive;

use ir_core::{Node, NodeId, Region, Role, Value, ValueId};
use rustc_hash::FxHashSet;

use super::bytes::{holds_weight, is_omitted};
use crate::Shapes;

/// The steps of a run, and those during which each activation takes memory.
///
/// A value lives from its node to its last reader; an input from the first step, and an output to the last. A node
/// comes after the steps of its own regions, and is the reader of all that they read from outside.
#[derive(Clone, Debug, Default)]
pub struct Liveness {
    steps: Vec<NodeId>,
    /// By the index of the value.
    ranges: Vec<Option<(ValueId, RangeInclusive<usize>)>>,
}

impl Liveness {
    /// The node of each step. Inputs, outputs and constants are no steps.
    pub fn steps(&self) -> &[NodeId] {
        &self.steps
    }

    /// The steps during which a value is alive. A weight, a view and a value in a function have none.
    pub fn range(&self, value: ValueId) -> Option<RangeInclusive<usize>> {
        self.ranges.get(value.index())?.as_ref().map(|(_, range)| range.clone())
    }

    /// Each activation with its steps, oldest first.
    pub fn ranges(&self) -> impl Iterator<Item = (ValueId, RangeInclusive<usize>)> {
        self.ranges.iter().flatten().cloned()
    }

    /// The values that are alive during a step. This looks at every value.
    pub fn live_at(&self, step: usize) -> impl Iterator<Item = ValueId> {
        self.ranges().filter(move |(_, range)| range.contains(&step)).map(|(value, _)| value)
    }

    pub(super) fn new(shapes: &Shapes<'_>, views: &FxHashSet<NodeId>) -> Self {
        let graph = shapes.graph();
        let Schedule { steps, births } = Schedule::new(shapes, views);
        // The last step for which each node holds on to what it reads.
        let mut holds = vec![None; graph.node_bound()];
        steps.iter().enumerate().for_each(|(step, node)| holds[node.index()] = Some(step));

        let mut ranges = vec![None; graph.value_bound()];
        // Backwards, so that the life of a view is known before those of the values that it refers to.
        for &(value, born) in births.iter().rev() {
            let readers = value.uses().filter_map(|read| value.region().enclosing(read.node()));
            let until = |reader: Node<'_>| match reader.role() {
                Role::Push => steps.len().checked_sub(1),
                _ => holds[reader.id().index()],
            };
            let last = readers.filter_map(until).fold(born, usize::max);
            match value.producer().filter(|node| views.contains(&node.id())) {
                Some(view) => holds[view.id().index()] = holds[view.id().index()].max(Some(last)),
                None => ranges[value.id().index()] = Some((value.id(), born..=last)),
            }
        }
        Self { steps, ranges }
    }
}

struct Schedule<'g> {
    steps: Vec<NodeId>,
    /// Each activation with its first step, in the order of the steps.
    births: Vec<(Value<'g>, usize)>,
}

enum Pending<'g> {
    Region(Region<'g>),
    /// A node whose regions are yet to be laid out.
    Node(Node<'g>),
    Step(Node<'g>),
}

impl<'g> Schedule<'g> {
    fn new(shapes: &Shapes<'g>, views: &FxHashSet<NodeId>) -> Self {
        let graph = shapes.graph();
        let inputs = graph.inputs().map(|(_, value)| value).filter(|value| !value.producer().is_some_and(holds_weight));
        let (mut steps, mut births) = (Vec::new(), Vec::from_iter(inputs.map(|input| (input, 0))));
        let mut pending = vec![Pending::Region(graph.main())];
        while let Some(next) = pending.pop() {
            match next {
                Pending::Region(region) if region.owner().is_some() && !region.nodes().all(|it| shapes.can_run(it)) => {
                }
                Pending::Region(region) => {
                    births.extend(region.parameters().map(|parameter| (parameter, steps.len())));
                    let is_step = |node: &Node<'_>| node.role() == Role::Operation && !holds_weight(*node);
                    pending.extend(region.terminator().filter(|_| region.owner().is_some()).map(Pending::Step));
                    pending.extend(region.scheduled().rev().filter(is_step).map(Pending::Node));
                }
                Pending::Node(node) if node.region_count() > 0 && !views.contains(&node.id()) => {
                    pending.push(Pending::Step(node));
                    pending.extend(node.regions().rev().map(Pending::Region));
                }
                Pending::Node(node) | Pending::Step(node) => {
                    births.extend(node.results().filter(|&it| !is_omitted(it)).map(|result| (result, steps.len())));
                    steps.push(node.id());
                }
            }
        }
        Self { steps, births }
    }
}
