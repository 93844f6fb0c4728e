//! Sharpens the fact about one value: meets it with a new one, and settles the result.
//!
//! A settled type is resolved, has no negative size, and has a fresh symbol in place of each unknown
//! size, so that what is learned about that size later reaches everything that was computed from it.

use std::sync::Arc;

use ir_core::{
    Attribute, Constraint, DialectType, Dim, Limit, Node, NodeId, Region, Role, Symbol, TensorShape, Type, Value,
};

use super::{Engine, Slot, Visit};
use crate::ShapeError;
use crate::origins::Origins;
use crate::solver::{Kind, Record};

/// Who states a type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Producer,
    User,
}

impl Engine<'_> {
    /// Changes a slot, and keeps its old state on the trail.
    #[inline]
    pub(super) fn change(&mut self, value: Value<'_>) -> &mut Slot {
        self.state.facts.change(value.id(), self.state.budget.visits as u32)
    }

    /// Applies what the solver has learned since the value was last looked at.
    #[inline(always)]
    pub(super) fn refresh(&mut self, value: Value<'_>) {
        if self.state.facts[value.id()].resolved_at != self.state.solver.epoch() {
            self.resolve_slot(value);
        }
    }

    #[inline(never)]
    fn resolve_slot(&mut self, value: Value<'_>) {
        let (solver, fact) = (&mut self.state.solver, &self.state.facts[value.id()].fact);
        if fact.may_have_dim(|dim| solver.may_resolve(dim))
            && !solver.is_spent()
            && fact.any_dim(|dim| solver.resolved_for_good(dim).is_some())
        {
            let resolved = fact.map_dims(|dim| solver.resolved_for_good(dim).unwrap_or_else(|| dim.clone()));
            self.change(value).fact = resolved;
        }
        self.state.facts.untracked(value.id()).resolved_at = self.state.solver.epoch();
    }

    /// Gives the values of a node, and of the nodes inside it, their final form.
    #[inline]
    pub(super) fn finish(&mut self, node: Node<'_>) {
        node.results().for_each(|result| self.finish_value(result));
        if node.region_count() > 0 {
            let owners = std::iter::once(node).chain(node.descendants());
            let parameters = owners.flat_map(Node::regions).flat_map(Region::parameters);
            parameters.chain(node.descendants().flat_map(Node::results)).for_each(|value| self.finish_value(value));
        }
        self.commit();
    }

    #[inline]
    fn finish_value(&mut self, value: Value<'_>) {
        self.refresh(value);
        let ranges = self.state.solver.ranges();
        let ty = &mut self.state.facts.untracked(value.id()).fact.ty;
        if ranges.knows_remainders() && ty.any_dim(|dim| ranges.without_exact_roundings(dim).is_some()) {
            *ty = ty.map_dims(|dim| {
                ranges.without_exact_roundings(dim).map_or(dim.clone(), |shorter| shorter.with_origin(dim.origin()))
            });
        }
    }

    /// A type from outside inference, checked against the limits and with no origins from another run.
    pub(crate) fn adopt(&self, ty: &Type) -> Result<Type, ShapeError> {
        ty.check_limits(&self.state.options.limits)?;
        Ok(ty.map_dims(|dim| dim.clone().with_origin(0)))
    }

    pub(crate) fn require(&mut self, constraint: Constraint, node: NodeId) -> bool {
        let mark = self.state.solver.mark();
        let record = Record { constraint: constraint.clone(), node: Some(node), kind: Kind::Requirement };
        let holds = self.state.solver.require(record).is_ok();
        if !holds {
            self.state.solver.roll_back(mark);
            self.note_contradiction(constraint, node);
        }
        holds
    }

    /// Requires two sizes to be equal, and gives the one that says more.
    #[inline]
    pub(crate) fn unify(&mut self, left: &Dim, right: &Dim, node: NodeId) -> Result<Dim, ShapeError> {
        if left == right || right.is_unknown() {
            return Ok(left.clone());
        }
        if left.is_unknown() {
            return Ok(right.clone());
        }
        let is_constant = !left.is_symbolic() && !right.is_symbolic();
        if is_constant || !self.require(Constraint::equal(left, right), node) {
            return Err(ShapeError::Mismatch { left: left.clone(), right: right.clone() });
        }
        let vagueness = |dim: &Dim| (dim.has_fresh_symbol(), dim.is_symbolic(), dim.complexity());
        Ok(self.state.solver.resolve(if vagueness(right) < vagueness(left) { right } else { left }))
    }

    /// The type that says all that `known` and `new` do. With `None` for the node, a new size replaces a known one.
    pub(crate) fn meet(&mut self, known: &Type, new: &Type, node: Option<NodeId>) -> Result<Type, ShapeError> {
        let mismatch = || ShapeError::Type { expected: new.clone(), found: known.clone() };
        Ok(match (known, new) {
            (ty, Type::Unknown) | (Type::Unknown, ty) => ty.clone(),
            (Type::Tensor(a), Type::Tensor(b)) => {
                if let Some((left, right)) = a.dtype().zip(b.dtype()).filter(|(left, right)| left != right) {
                    return Err(ShapeError::DType { left, right });
                }
                let shape = match (a.shape().dims(), b.shape().dims()) {
                    (None, _) => b.shape().clone(),
                    (Some(a), Some(b)) if a != b => TensorShape::from(self.meet_dims(a, b, node)?),
                    _ => a.shape().clone(),
                };
                Type::tensor(a.dtype().or(b.dtype()), shape)
            }
            _ if known == new => known.clone(),
            (Type::Tuple(a), Type::Tuple(b)) if a.len() == b.len() => {
                Type::Tuple(a.iter().zip(&**b).map(|(a, b)| self.meet(a, b, node)).collect::<Result<_, _>>()?)
            }
            (Type::Sequence(a), Type::Sequence(b)) => Type::sequence(self.meet(a, b, node)?),
            (Type::Optional(a), Type::Optional(b)) => Type::optional(self.meet(a, b, node)?),
            (Type::Dialect(a), Type::Dialect(b))
                if (a.name(), a.parameters().len(), a.dims().len())
                    == (b.name(), b.parameters().len(), b.dims().len()) =>
            {
                let params = a.parameters().iter().zip(b.parameters()).map(|pair| match pair {
                    (Attribute::Type(a), Attribute::Type(b)) => self.meet(a, b, node).map(Attribute::Type),
                    (Attribute::None, param) | (param, Attribute::None) => Ok(param.clone()),
                    (a, b) if a == b => Ok(a.clone()),
                    (&Attribute::DType(left), &Attribute::DType(right)) => Err(ShapeError::DType { left, right }),
                    _ => Err(mismatch()),
                });
                let params = params.collect::<Result<Vec<_>, _>>()?;
                DialectType::new(a.name())
                    .with_parameters(params)
                    .with_dims(self.meet_dims(a.dims(), b.dims(), node)?)
                    .into()
            }
            _ => return Err(mismatch()),
        })
    }

    fn meet_dims(&mut self, known: &[Dim], new: &[Dim], node: Option<NodeId>) -> Result<Vec<Dim>, ShapeError> {
        if known.len() != new.len() {
            return Err(ShapeError::Rank { expected: new.len(), found: known.len() });
        }
        let meet = |(known, new): (&Dim, &Dim)| match node {
            Some(node) => self.unify(known, new, node),
            None if new.is_unknown() || new == known => Ok(known.clone()),
            None => Ok(new.clone()),
        };
        known.iter().zip(new).map(meet).collect()
    }

    /// Adds `ty` to what is known of a value.
    pub(crate) fn refine(
        &mut self,
        value: Value<'_>,
        ty: Type,
        source: Source,
        visit: Visit,
    ) -> Result<(), ShapeError> {
        let slot = self.state.facts.untracked(value.id());
        // What a producer computed on an earlier visit is the same size in an older form, not a second opinion.
        let is_restated = source == Source::Producer && !slot.is_open && slot.stated_in != visit.number;
        if source == Source::Producer && ty.as_tensor().is_none_or(|tensor| tensor.shape().rank().is_some()) {
            slot.stated_in = visit.number;
        }
        let (mut ty, is_news) = match (&slot.fact.ty, ty) {
            (_, Type::Unknown) => return Ok(()),
            (Type::Unknown, ty) => (ty, true),
            (known, ty) if *known == ty => return Ok(()),
            (known, ty) => {
                let known = known.clone();
                let met = self.meet(&known, &ty, (!is_restated).then_some(visit.node))?;
                if met == known {
                    return Ok(());
                }
                (met, false)
            }
        };
        let made_symbols = self.settle(value, &mut ty, visit)?;
        if is_news || self.fact(value).ty != ty {
            let slot = self.change(value);
            slot.fact.ty = ty;
            slot.resolved_at = visit.epoch;
            slot.is_refined_by_user |= source == Source::User;
            slot.is_open |= made_symbols || source == Source::User;
            self.state.history.has_backward_flow |= source == Source::User;
        }
        Ok(())
    }

    /// Settles a new type of `value`, and says whether that took fresh symbols.
    fn settle(&mut self, value: Value<'_>, ty: &mut Type, visit: Visit) -> Result<bool, ShapeError> {
        ty.check_limits(&self.state.options.limits)?;
        self.charge_type(ty);
        let mut settle = |field: Option<u32>, ty: &mut Type| match self.are_settled(ty.dims().unwrap_or_default()) {
            true => Ok(false),
            false => self.settle_dims(value, field, ty.dims_mut().unwrap_or_default(), visit),
        };
        let Type::Tuple(fields) = ty else { return settle(None, ty) };
        (0..).zip(Arc::make_mut(fields)).try_fold(false, |made, (field, ty)| Ok(made | settle(Some(field), ty)?))
    }

    #[inline]
    pub(super) fn are_settled(&self, dims: &[Dim]) -> bool {
        let ranges = self.state.solver.ranges();
        dims.iter().all(|dim| Origins::is_passed_on(dim) && (dim.is_natural() || ranges.interval(dim).min() >= Some(0)))
    }

    pub(super) fn settle_dims(
        &mut self,
        value: Value<'_>,
        field: Option<u32>,
        dims: &mut [Dim],
        visit: Visit,
    ) -> Result<bool, ShapeError> {
        let mut made_symbols = false;
        for (axis, dim) in dims.iter_mut().enumerate() {
            if !Origins::is_passed_on(dim) {
                if dim.as_constant().is_none() {
                    made_symbols |= self.resolve_new_size(dim, (value, field, axis), visit);
                }
                self.state.origins.stamp(dim, value.id(), field, Some(axis));
            }
            if !dim.is_natural() && !self.require_non_negative(dim, visit) {
                return Err(ShapeError::NegativeSize { axis, size: dim.clone() });
            }
        }
        Ok(made_symbols)
    }

    #[inline(never)]
    fn require_non_negative(&mut self, size: &Dim, visit: Visit) -> bool {
        // An operand's sizes have passed this check, and looking at a few of them is cheaper than a proof.
        const MOST_OPERANDS: usize = 4;
        let operands = self.graph.node(visit.node).into_iter().flat_map(|node| node.operands().flatten());
        let is_had_by = |operand: Value<'_>| self.fact(operand).ty.dims().is_some_and(|dims| dims.contains(size));
        (size.is_symbolic() && operands.take(MOST_OPERANDS).any(is_had_by))
            || self.state.solver.ranges().is_non_negative(size)
            || self.require(Constraint::at_least(size, 0), visit.node)
    }

    /// Resolves a size that is not a constant, and says whether it had to give way to the fresh symbol of its place.
    #[inline(never)]
    fn resolve_new_size(&mut self, size: &mut Dim, place: (Value<'_>, Option<u32>, usize), visit: Visit) -> bool {
        if let Some(resolved) = self.state.solver.resolved_for_good(size) {
            *size = resolved;
        }
        self.state.solver.charge(size.effort());
        let is_open = self.is_open(size, visit);
        if is_open {
            *size = self.fresh_size(place.0, place.1, place.2);
        }
        is_open
    }

    /// Whether a size must give way to a fresh symbol. Where that is for being too large, this warns.
    fn is_open(&mut self, size: &Dim, visit: Visit) -> bool {
        let cause = match (size.loss(), self.state.options.limits.check(Limit::ExpressionSize, size.complexity())) {
            (None, Ok(())) => return size.is_unknown(),
            (None, Err(exceeded)) => exceeded.to_string(),
            (Some(loss), _) => loss.to_string(),
        };
        if let Ok(node) = self.graph.node(visit.node) {
            self.warn(node, format!("{cause}, so a size is left open"));
        }
        true
    }

    /// The symbol that stands for one axis of `value`, or what it has been solved to.
    pub(crate) fn fresh_size(&mut self, value: Value<'_>, field: Option<u32>, axis: usize) -> Dim {
        let symbol = Symbol::fresh(value.id(), field, axis as u32);
        if value.producer().is_some_and(|producer| producer.role() == Role::Pull) {
            // An axis that users filled in may as well have been filled in as 0, had they been visited in another order.
            let declared =
                value.declared_type().and_then(|ty| field.map_or(Some(ty), |at| ty.parts().nth(at as usize)));
            self.state.solver.declare_input(symbol.clone(), declared.and_then(Type::dims).is_some());
        }
        self.state.solver.declare_fresh(&symbol);
        self.state.facts.untracked(value.id()).is_open = true;
        self.state.solver.resolve(&symbol.into())
    }
}
