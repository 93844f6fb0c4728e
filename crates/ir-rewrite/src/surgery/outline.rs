//! Moves nodes into a region or a function of their own, which one new node runs.

use std::collections::BTreeMap;

use ir_core::{AttrKind, Attribute, Copier, Dialect, Node, NodeId, Region, RegionId, Role, Type, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};
use shape_infer::Shapes;

use crate::patch::reads;
use crate::{Patch, RewriteError};

/// The nodes of a region that pass `test`, in groups that can each be [outlined](Patch::outline).
///
/// No path leaves a group and comes back to it, through other groups or not. A constant joins the group that alone
/// reads it. The groups, and the nodes of each, are in an order in which they can run.
pub fn partition<'g>(region: Region<'g>, test: impl Fn(Node<'g>) -> bool) -> Vec<Vec<NodeId>> {
    // A node's phase is the most times that a path to it goes between nodes that fail the test and nodes that pass.
    // So the nodes that pass have odd phases, and each odd phase is a group.
    let (mut phases, mut groups) = (FxHashMap::<NodeId, usize>::default(), BTreeMap::<usize, Vec<NodeId>>::new());
    let is_constant = |node: &Node<'_>| node.op().decl().is_constant();
    let (constants, others): (Vec<_>, Vec<_>) = region.scheduled().partition(is_constant);
    for &node in &others {
        let side = usize::from(node.role() == Role::Operation && test(node));
        let latest = node.dependencies().filter_map(|needed| phases.get(&needed.id()).copied()).max().unwrap_or(0);
        phases.insert(node.id(), latest + (latest + side) % 2);
    }
    for constant in constants.into_iter().filter(|&node| test(node)) {
        let users = constant.results().flat_map(Value::uses).filter_map(|used| region.enclosing(used.node()));
        let mut of_users = users.map(|user| phases.get(&user.id()).copied());
        if let Some(phase) = of_users.next().flatten().filter(|&first| of_users.all(|other| other == Some(first))) {
            groups.entry(phase).or_default().push(constant.id());
        }
    }
    others.iter().for_each(|node| groups.entry(phases[&node.id()]).or_default().push(node.id()));
    groups.into_iter().filter(|(phase, _)| phase % 2 == 1).map(|(_, nodes)| nodes).collect()
}

/// Nodes that have been copied into a region of a patch.
struct Outlined<'g> {
    patch: Patch,
    body: RegionId,
    /// The patch's link for each parameter.
    operands: Vec<ValueId>,
    /// The host's value for each result.
    results: Vec<Value<'g>>,
}

impl Patch {
    /// Replaces `nodes`, which are of one region and each after what it reads, by one node of the operation `op`.
    ///
    /// Its one region holds them and reads nothing from outside: its parameters are the node's operands, and its results
    /// the node's. [`NodeContext::run_region`](shape_infer::NodeContext::run_region) is the rule for that.
    pub fn outline(
        shapes: &Shapes<'_>,
        nodes: &[NodeId],
        dialect: &(impl Dialect + ?Sized),
        op: &str,
    ) -> Result<Self, RewriteError> {
        let Outlined { mut patch, body, operands, results } = Outlined::of(shapes, nodes, |_| Type::Unknown)?;
        let node = patch.op(dialect, op, operands).region(body).results(results.len()).finish()?;
        patch.standing_for(node, &results)
    }

    /// Like [`outline`](Self::outline), into a function of this name whose parameters have their inferred types.
    ///
    /// The new node names the function in its attribute of [that kind](AttrKind::Function).
    /// [`NodeContext::call`](shape_infer::NodeContext::call) is the rule for it.
    pub fn outline_function(
        shapes: &Shapes<'_>,
        nodes: &[NodeId],
        name: &str,
        dialect: &(impl Dialect + ?Sized),
        op: &str,
    ) -> Result<Self, RewriteError> {
        let parameter_type = |value: Value<'_>| shapes.readable_type(shapes.type_of(value.id()));
        let Outlined { mut patch, body, operands, results } = Outlined::of(shapes, nodes, parameter_type)?;
        patch.add_function(name, body, Vec::new(), None)?;
        let node = patch.op(dialect, op, operands).results(results.len()).finish()?;
        let decl = patch.node(node)?.op().decl();
        let callee =
            decl.attrs().iter().find(|attr| attr.kind() == AttrKind::Function).map(|attr| attr.name().to_owned());
        let callee = callee.ok_or_else(|| RewriteError::NoCall { node: format!("{}.{op}", dialect.name()) })?;
        patch.set_attr(node, &callee, Attribute::function(name))?;
        patch.standing_for(node, &results)
    }

    fn standing_for(mut self, node: NodeId, results: &[Value<'_>]) -> Result<Self, RewriteError> {
        let own: Vec<ValueId> = self.node(node)?.results().map(Value::id).collect();
        results.iter().zip(own).for_each(|(&old, new)| _ = self.replace(old, new));
        Ok(self)
    }
}

impl<'g> Outlined<'g> {
    fn of(
        shapes: &Shapes<'g>,
        ids: &[NodeId],
        parameter_type: impl Fn(Value<'g>) -> Type,
    ) -> Result<Self, RewriteError> {
        let (host, inside) = (shapes.graph(), FxHashSet::from_iter(ids.iter().copied()));
        let nodes: Vec<Node<'g>> = ids.iter().map(|&id| host.node(id)).collect::<Result<_, _>>()?;
        let (mut patch, mut copier) = (Patch::new("outline", host), Copier::for_draft());
        let (body, mut operands) = (patch.add_region(), Vec::new());
        let is_outer = |value: &Value<'_>| value.producer().is_none_or(|node| !inside.contains(&node.id()));
        for value in nodes.iter().flat_map(|&node| reads(node)).filter(is_outer) {
            if copier.get(value.id()).is_none() {
                copier.map(value.id(), patch.add_parameter(body, parameter_type(value))?);
                operands.push(patch.link(value));
            }
        }
        nodes.iter().try_for_each(|&node| copier.node(node, &mut patch, body).map(drop))?;
        let is_read_outside = |value: &Value<'_>| {
            value
                .uses()
                .any(|used| value.region().enclosing(used.node()).is_none_or(|user| !inside.contains(&user.id())))
        };
        let results: Vec<Value<'g>> = nodes.iter().flat_map(|node| node.results()).filter(is_read_outside).collect();
        let given: Vec<ValueId> = results.iter().map(|&value| copier.value(value)).collect::<Result<_, _>>()?;
        patch.set_results(body, given)?;
        ids.iter().rev().for_each(|&node| _ = patch.remove(node));
        Ok(Self { patch, body, operands, results })
    }
}
