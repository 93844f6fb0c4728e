//! Takes in what a rule states of its results.
//!
//! These are fast paths: a result's element type or shape is nearly always unknown until its rule states it, so there is
//! nothing to meet it with. Otherwise they fall back on [`Engine::refine`].

use std::sync::Arc;

use ir_core::{DType, Dim, Limit, Tensor, TensorShape, Type, Value};

use super::{Engine, Source, Visit};
use crate::origins::Origins;
use crate::{Contents, ShapeError};

impl Engine<'_> {
    /// Gives a result the settled type of an operand, and the operand whatever more is known of the result.
    #[inline]
    pub(crate) fn share_type(&mut self, from: Value<'_>, to: Value<'_>, visit: Visit) -> Result<(), ShapeError> {
        let (ty, resolved_at) = (self.fact(from).ty.clone(), self.state.facts[from.id()].resolved_at);
        if !matches!((&self.fact(to).ty, &ty), (Type::Unknown, Type::Tensor(_) | Type::Dialect(_))) {
            self.refine(to, ty, Source::Producer, visit)?;
            let both = self.fact(to).ty.clone();
            return if both == self.fact(from).ty { Ok(()) } else { self.refine(from, both, Source::User, visit) };
        }
        self.charge_type(&ty);
        let slot = self.change(to);
        (slot.fact.ty, slot.resolved_at, slot.stated_in) = (ty, resolved_at, visit.number);
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn state_dtype(
        &mut self,
        value: Value<'_>,
        dtype: Option<DType>,
        visit: Visit,
    ) -> Result<(), ShapeError> {
        let ty = Type::tensor(dtype, TensorShape::unknown());
        match &self.fact(value).ty {
            Type::Unknown => {}
            Type::Tensor(old) if dtype.is_some() && old.dtype().is_none() && old.shape().rank().is_none() => {}
            _ => return self.refine(value, ty, Source::Producer, visit),
        }
        let slot = self.change(value);
        (slot.fact.ty, slot.resolved_at) = (ty, visit.epoch);
        Ok(())
    }

    pub(crate) fn state_tensor(
        &mut self,
        value: Value<'_>,
        dtype: Option<DType>,
        mut dims: Arc<[Dim]>,
        visit: Visit,
    ) -> Result<(), ShapeError> {
        let dtype = match &self.fact(value).ty {
            Type::Unknown => dtype,
            Type::Tensor(old) if old.shape().rank().is_none() && (old.dtype().is_none() || dtype.is_none()) => {
                dtype.or(old.dtype())
            }
            _ => return self.refine(value, Type::tensor(dtype, dims), Source::Producer, visit),
        };
        self.state.options.limits.check(Limit::Rank, dims.len())?;
        let made_symbols =
            !self.are_settled(&dims) && self.settle_dims(value, None, Arc::make_mut(&mut dims), visit)?;
        let slot = self.change(value);
        (slot.fact.ty, slot.resolved_at, slot.stated_in) = (Type::tensor(dtype, dims), visit.epoch, visit.number);
        slot.is_open |= made_symbols;
        Ok(())
    }

    /// States a constant. An exported model has one for every two other nodes, mostly a single integer.
    #[inline]
    pub(crate) fn state_constant(&mut self, value: Value<'_>, tensor: &Tensor, visit: Visit) -> Result<(), ShapeError> {
        let Some(mut element) = single_integer(tensor).filter(|_| self.state.facts[value.id()].is_blank()) else {
            match tensor.shape().clone().into_dims() {
                Some(dims) => self.state_tensor(value, Some(tensor.dtype()), dims, visit)?,
                None => self.state_dtype(value, Some(tensor.dtype()), visit)?,
            }
            Contents::of(tensor).into_iter().for_each(|contents| self.set_contents(value, contents));
            return Ok(());
        };
        let origins = &mut self.state.origins;
        let shape = if tensor.shape().rank() == Some(0) {
            tensor.shape().clone()
        } else {
            let mut length = Dim::ONE;
            origins.stamp(&mut length, value.id(), None, Some(0));
            TensorShape::from(Arc::new([length]) as Arc<[Dim]>)
        };
        origins.stamp(&mut element, value.id(), None, None);
        let slot = self.change(value);
        (slot.fact.ty, slot.resolved_at, slot.stated_in) = (Type::tensor(DType::I64, shape), visit.epoch, visit.number);
        slot.fact.contents = Some(Contents::Ints(Arc::new([element])));
        Ok(())
    }

    /// Replaces what is known of a value's elements.
    pub(crate) fn set_contents(&mut self, value: Value<'_>, mut contents: Contents) {
        let (solver, origins) = (&mut self.state.solver, &mut self.state.origins);
        let is_new = |dim: &Dim| !dim.is_unknown() && !Origins::is_passed_on(dim);
        if let Contents::Ints(elements) = &mut contents
            && elements.iter().any(is_new)
        {
            for element in Arc::make_mut(elements).iter_mut().filter(|element| is_new(element)) {
                if element.is_symbolic() {
                    solver.charge(element.effort());
                    *element = solver.resolve(element);
                }
                origins.stamp(element, value.id(), None, None);
            }
        }
        if self.fact(value).contents.as_ref() != Some(&contents) {
            self.change(value).fact.contents = Some(contents);
        }
    }
}

/// The element of an `i64[]` or `i64[1]`.
#[inline]
fn single_integer(tensor: &Tensor) -> Option<Dim> {
    let is_candidate =
        tensor.dtype() == DType::I64 && matches!(tensor.shape().rank(), Some(0 | 1)) && !tensor.is_stored();
    let bytes = is_candidate.then(|| tensor.bytes().ok())??;
    Some(i64::from_le_bytes(bytes[..].try_into().ok()?).into())
}
