//! Finds what a graph can do without: nodes that nothing needs, and nodes that repeat another.

use ir_core::{
    Attribute, Dim, Graph, GraphError, Node, NodeId, OpId, Region, RegionId, Role, Tensor, Type, Value, ValueId,
};
use rustc_hash::FxHashMap;
use shape_infer::{Contents, Shapes};

use crate::RuleSet;
use crate::bindings::settings;
use crate::stage::Staged;

pub(crate) const MERGE_DUPLICATES: &str = "merge-duplicates";
pub(crate) const MERGE_SIZES: &str = "merge-sizes";

fn is_dead(node: Node<'_>) -> bool {
    node.results().all(|result| result.uses().next().is_none())
        && node.op().decl().is_pure()
        && node.descendants().all(|inner| inner.role() == Role::Yield || inner.op().decl().is_pure())
}

/// What erasing nodes left behind.
#[derive(Default)]
pub(crate) struct Erased {
    /// How many nodes went because they were dead.
    pub dead: usize,
    /// The values that lost a user. Some are gone themselves.
    pub released: Vec<ValueId>,
}

impl Erased {
    /// Erases `doomed`, the dead ones among `suspects`, and every node that is dead without them.
    pub(crate) fn erase(
        graph: &mut Graph,
        mut doomed: Vec<NodeId>,
        mut suspects: Vec<NodeId>,
    ) -> Result<Self, GraphError> {
        let mut erased = Self::default();
        // One of them may read another, which must then wait.
        while !doomed.is_empty() {
            let (count, mut waiting) = (doomed.len(), Vec::new());
            for node in doomed {
                match graph.node(node).map(|node| node.results().find(|result| result.uses().next().is_some())) {
                    Ok(Some(used)) => waiting.push((node, used.id())),
                    _ => erased.erase_one(graph, node, &mut suspects)?,
                }
            }
            if waiting.len() == count {
                return Err(GraphError::StillUsed(waiting[0].1));
            }
            doomed = waiting.into_iter().rev().map(|(node, _)| node).collect();
        }
        while let Some(node) = suspects.pop() {
            if graph.node(node).is_ok_and(is_dead) {
                erased.dead += 1;
                erased.erase_one(graph, node, &mut suspects)?;
            }
        }
        Ok(erased)
    }

    fn erase_one(&mut self, graph: &mut Graph, id: NodeId, suspects: &mut Vec<NodeId>) -> Result<(), GraphError> {
        // It may have gone with the node whose region held it.
        let Ok(node) = graph.node(id) else { return Ok(()) };
        for operand in std::iter::once(node).chain(node.descendants()).flat_map(Node::operands).flatten() {
            self.released.push(operand.id());
            suspects.extend(operand.producer().map(Node::id));
        }
        graph.erase(id)
    }
}

/// All that decides the results of a pure node without regions.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Expression {
        op: OpId,
        operands: Vec<Option<ValueId>>,
        attrs: Vec<(&'a str, &'a Attribute)>,
        results: usize,
    },
    /// Constants are equal by their tensors, in whatever form they hold them.
    Constant(&'a str, Tensor),
    /// A small tensor whose every element is a known size, however it is computed.
    Sizes(&'a Type, &'a [Dim]),
}

/// Replaces each node that repeats another of its own region or one around it by that other.
pub(crate) fn duplicates(shapes: &Shapes<'_>, set: &RuleSet) -> Vec<Staged> {
    let graph = shapes.graph();
    let mut firsts: FxHashMap<RegionId, FxHashMap<Key<'_>, Node<'_>>> = FxHashMap::default();
    let (mut staged, mut merged) = (Vec::new(), FxHashMap::default());
    let mut regions: Vec<Region<'_>> =
        graph.functions().map(|function| function.body()).chain([graph.main()]).collect();
    while let Some(region) = regions.pop() {
        for node in region.scheduled() {
            regions.extend(node.regions());
            if !node.op().decl().is_pure() || node.regions().len() > 0 {
                continue;
            }
            let by_form = set.applies(MERGE_DUPLICATES, node).then(|| form_of(node, &merged));
            let keys = [by_form, set.applies(MERGE_SIZES, node).then(|| sizes_of(node, shapes)).flatten()];
            // A node that its users gave a type, such as an empty list, is not interchangeable with its like.
            let agrees = |first: &Node<'_>| {
                node.results()
                    .zip(first.results())
                    .all(|(a, b)| !shapes.contradicts(shapes.type_of(a.id()), shapes.type_of(b.id())))
            };
            // A region of the first node's own operand would come to need that node.
            let is_apart = |first: &Node<'_>| {
                first.region().id() == region.id() || first.op().decl().is_constant() || {
                    let owner = first.region().enclosing(node);
                    !first.result(0).is_some_and(|value| shapes.depends_on(value, owner.as_slice()))
                }
            };
            let find = |key| region.ancestors().find_map(|scope| firsts.get(&scope.id())?.get(key)).copied();
            match keys.iter().flatten().filter_map(find).find(|first| agrees(first) && is_apart(first)) {
                Some(first) => {
                    let pairs: Vec<_> = node.results().map(Value::id).zip(first.results().map(Value::id)).collect();
                    merged.extend(pairs.iter().copied());
                    staged.push(Staged {
                        rule: MERGE_DUPLICATES.into(),
                        removed: vec![node.id()],
                        pairs,
                        ..Staged::default()
                    });
                }
                None => keys
                    .into_iter()
                    .flatten()
                    .for_each(|key| _ = firsts.entry(region.id()).or_default().entry(key).or_insert(node)),
            }
        }
    }
    staged
}

fn form_of<'g>(node: Node<'g>, merged: &FxHashMap<ValueId, ValueId>) -> Key<'g> {
    // The elements of a tensor that cannot be read are the same only where the node's own form says so.
    if let Some(tensor) = node.result(0).and_then(Value::as_constant).filter(|tensor| tensor.bytes().is_ok()) {
        return Key::Constant(node.op().dialect(), tensor);
    }
    let survivor = |value: Value<'_>| merged.get(&value.id()).copied().unwrap_or(value.id());
    let mut operands: Vec<_> = node.operands().map(|operand| operand.map(survivor)).collect();
    if node.op().decl().is_commutative() {
        operands.sort();
    }
    Key::Expression { op: node.op().id(), operands, attrs: settings(node), results: node.results().len() }
}

fn sizes_of<'s>(node: Node<'_>, shapes: &'s Shapes<'_>) -> Option<Key<'s>> {
    let value = node.result(0).filter(|_| node.results().len() == 1)?.id();
    let (ty, Contents::Ints(elements)) = (shapes.type_of(value), shapes.contents(value)?) else { return None };
    let is_known = ty.is_exact() && !elements.iter().any(Dim::is_unknown) && elements.iter().any(Dim::is_symbolic);
    is_known.then_some(Key::Sizes(ty, elements))
}
