//! Asks the rules for each node's multiply-adds, and follows loops, branches and calls.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use ir_core::{Dim, Limit, Node, NodeId, Region, RegionId, Role, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::context::{Flow, Remarks};
use super::polynomial::Polynomials;
use super::{CostContext, Total, Uncounted};
use crate::context::Instance;
use crate::{ShapeRule, Shapes};

#[derive(Default)]
pub(super) struct Counted {
    /// A node that is not here does none.
    pub macs: FxHashMap<NodeId, Dim>,
    pub uncounted: BTreeMap<NodeId, Uncounted>,
    pub upper_bounds: BTreeSet<NodeId>,
    pub views: FxHashSet<NodeId>,
}

/// The nodes that do multiply-adds in one run of a region, at any depth. Every count is known.
type Tally = BTreeMap<NodeId, Dim>;

struct Counter<'c, 's, 'g> {
    shapes: &'s Shapes<'g>,
    rules: &'c dyn ShapeRule,
    polynomials: &'c mut Polynomials<'s, 'g>,
    /// The body of each function that was called. It is `None` while it is being counted.
    bodies: FxHashMap<RegionId, Option<Rc<Tally>>>,
    depth: usize,
    steps: usize,
    counted: Counted,
}

pub(super) fn count<'s, 'g>(
    shapes: &'s Shapes<'g>,
    rules: &dyn ShapeRule,
    polynomials: &mut Polynomials<'s, 'g>,
) -> Counted {
    let (bodies, counted) = Default::default();
    let mut counter = Counter { shapes, rules, polynomials, bodies, depth: 0, steps: 0, counted };
    for (node, macs) in counter.region(shapes.graph().main()) {
        if shapes.is_countable(&macs) {
            counter.counted.macs.entry(node).or_insert(macs);
        } else {
            counter.leave_out(node, Uncounted::OpenShape);
        }
    }
    counter.counted
}

impl<'g> Counter<'_, '_, 'g> {
    fn region(&mut self, region: Region<'g>) -> Tally {
        let (mut tally, shapes) = (Tally::new(), self.shapes);
        self.depth += 1;
        for node in region.nodes().filter(|&node| node.role() == Role::Operation && shapes.can_run(node)) {
            if !node.op().decl().is_constant() {
                self.node(node, &mut tally);
            }
        }
        self.depth -= 1;
        tally
    }

    fn node(&mut self, node: Node<'g>, tally: &mut Tally) {
        let mut remarks = Remarks::default();
        let mut cx = CostContext::new(node, self.shapes, &mut remarks);
        let Some(own) = self.rules.recognizes(node.op().dialect()).then(|| self.rules.cost(&mut cx)).flatten() else {
            let reason = if remarks.met_open_shape.get() { Uncounted::OpenShape } else { Uncounted::NoRule };
            self.counted.macs.extend(node.descendants().map(|inner| (inner.id(), Dim::unknown())));
            return self.leave_out(node.id(), reason);
        };
        self.add(tally, node.id(), own);
        self.counted.views.extend(remarks.is_view.then(|| node.id()));
        self.counted.upper_bounds.extend(remarks.is_upper_bound.then(|| node.id()));
        match remarks.flow {
            Flow::None if remarks.is_view || node.region_count() == 0 => {}
            _ if self.is_past_limits() => self.leave_out(node.id(), Uncounted::TooLarge),
            Flow::None => self.repeat(node, &Dim::unknown(), tally),
            Flow::Repeat(trips) => self.repeat(node, &trips, tally),
            Flow::Branch => self.branch(node, tally),
            Flow::Call(body, arguments) => self.call(node, body, &arguments, tally),
        }
    }

    fn is_past_limits(&self) -> bool {
        let limits = &self.shapes.options().limits;
        limits.check(Limit::Nesting, self.depth).and(limits.check(Limit::Expansion, self.steps)).is_err()
    }

    fn add(&mut self, tally: &mut Tally, node: NodeId, macs: Dim) {
        if macs == 0 {
            return;
        }
        self.steps += 1 + macs.effort();
        match tally.remove(&node).map_or(macs.clone(), |earlier| earlier + macs) {
            sum if sum.loss().is_some() => self.leave_out(node, Uncounted::TooLarge),
            sum if sum.is_unknown() => self.leave_out(node, Uncounted::OpenShape),
            sum => _ = tally.insert(node, sum),
        }
    }

    fn leave_out(&mut self, node: NodeId, reason: Uncounted) {
        self.counted.uncounted.entry(node).or_insert(reason);
        self.counted.macs.insert(node, Dim::unknown());
    }

    fn repeat(&mut self, node: Node<'g>, trips: &Dim, tally: &mut Tally) {
        let inner: Tally = node.regions().flat_map(|region| self.region(region)).collect();
        if !trips.is_unknown() {
            inner.into_iter().for_each(|(inner, macs)| self.add(tally, inner, macs * trips));
        } else if !inner.is_empty() {
            self.leave_out(node.id(), Uncounted::UnknownTrips { each: Total::of(inner.values()).to_dim() });
            self.counted.macs.extend(inner.into_keys().map(|inner| (inner, Dim::unknown())));
        }
    }

    fn branch(&mut self, node: Node<'g>, tally: &mut Tally) {
        let shapes = self.shapes;
        let open = node.regions().filter(|region| region.nodes().all(|inner| shapes.can_run(inner)));
        let mut arms: Vec<Tally> = open.map(|region| self.region(region)).collect();
        let sums: Vec<_> = arms.iter().map(|arm| self.polynomials.sum(arm.values())).collect();
        if sums.iter().any(|sum| *sum != sums[0]) {
            self.counted.upper_bounds.insert(node.id());
        }
        let Some(costliest) = (0..sums.len()).max_by_key(|&arm| self.polynomials.sample(&sums[arm])) else { return };
        if sums.iter().all(|sum| self.polynomials.dominates(&sums[costliest], sum)) {
            arms.swap_remove(costliest).into_iter().for_each(|(inner, macs)| self.add(tally, inner, macs));
        } else {
            // Which arm costs most depends on the sizes, so the count belongs to no node inside.
            let most = arms.iter().map(|arm| Total::of(arm.values()).to_dim()).reduce(|most, arm| most.max(&arm));
            self.add(tally, node.id(), most.unwrap_or(Dim::ZERO));
        }
    }

    fn call(&mut self, node: Node<'g>, body: Region<'g>, arguments: &[Value<'g>], tally: &mut Tally) {
        let inner = match self.bodies.get(&body.id()) {
            Some(Some(inner)) => inner.clone(),
            Some(None) => return self.leave_out(node.id(), Uncounted::Recursion),
            None => {
                self.bodies.insert(body.id(), None);
                let inner = Rc::new(self.region(body));
                self.bodies.insert(body.id(), Some(inner.clone()));
                inner
            }
        };
        let mut instance = Instance::default();
        for (parameter, argument) in body.parameters().zip(arguments) {
            instance.learn(self.shapes.type_of(parameter.id()), self.shapes.type_of(argument.id()));
        }
        for (&inner, macs) in &*inner {
            // A function's symbols are all its own, but a closure also sees those around it.
            let macs = if body.owner().is_some() { instance.size_in_scope(macs) } else { instance.size(macs) };
            self.add(tally, inner, macs);
        }
    }
}
