//! Finds common subexpressions: the nodes that repeat another.

use ir_core::{Attribute, Dim, Node, OpId, Region, RegionId, Tensor, Type, Value, ValueId};
use rustc_hash::FxHashMap;
use shape_infer::{Contents, Shapes};

use crate::RuleSet;
use crate::bindings::non_default_attrs;
use crate::stage::Staged;

pub(crate) const MERGE_DUPLICATES: &str = "merge-duplicates";
pub(crate) const MERGE_SIZES: &str = "merge-sizes";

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

/// A replacement for each node that repeats an earlier one of its own region, or one of a region around it.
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
            // Two equal nodes may have been given different types by their users, as empty lists are.
            let has_same_types = |first: &Node<'_>| {
                node.results()
                    .zip(first.results())
                    .all(|(a, b)| !shapes.contradicts(shapes.type_of(a.id()), shapes.type_of(b.id())))
            };
            // An outer node cannot serve a region if it is computed from the node that owns that region.
            let makes_no_cycle = |first: &Node<'_>| {
                first.region().id() == region.id() || first.op().decl().is_constant() || {
                    let owner = first.region().enclosing(node);
                    !first.result(0).is_some_and(|value| shapes.depends_on(value, owner.as_slice()))
                }
            };
            let find = |key| region.ancestors().find_map(|scope| firsts.get(&scope.id())?.get(key)).copied();
            match keys.iter().flatten().filter_map(find).find(|first| has_same_types(first) && makes_no_cycle(first)) {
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
    // A tensor whose elements cannot be read is compared as an attribute of its node.
    if let Some(tensor) = node.result(0).and_then(Value::as_constant).filter(|tensor| tensor.bytes().is_ok()) {
        return Key::Constant(node.op().dialect(), tensor);
    }
    let survivor = |value: Value<'_>| merged.get(&value.id()).copied().unwrap_or(value.id());
    let mut operands: Vec<_> = node.operands().map(|operand| operand.map(survivor)).collect();
    if node.op().decl().is_commutative() {
        operands.sort();
    }
    Key::Expression { op: node.op().id(), operands, attrs: non_default_attrs(node), results: node.results().len() }
}

fn sizes_of<'s>(node: Node<'_>, shapes: &'s Shapes<'_>) -> Option<Key<'s>> {
    let value = node.result(0).filter(|_| node.results().len() == 1)?.id();
    let (ty, Contents::Ints(elements)) = (shapes.type_of(value), shapes.contents(value)?) else { return None };
    let is_known = ty.is_exact() && !elements.iter().any(Dim::is_unknown) && elements.iter().any(Dim::is_symbolic);
    is_known.then_some(Key::Sizes(ty, elements))
}
