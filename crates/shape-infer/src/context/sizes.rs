//! What a rule may ask about sizes, and require of them.

use ir_core::{Constraint, Dim, Interval};

use crate::{NodeContext, ShapeError};

/// Asking about sizes, under everything that is known so far.
impl NodeContext<'_> {
    /// Whether a constraint holds, if either answer can be proved.
    pub fn proves(&self, constraint: &Constraint) -> Option<bool> {
        self.engine.state.solver.decide(constraint)
    }

    /// Whether two sizes are equal, if either answer can be proved.
    #[inline]
    pub fn provably_equal(&self, left: &Dim, right: &Dim) -> Option<bool> {
        self.engine.state.solver.equal(left, right)
    }

    /// Whether `size >= 0` can be proved.
    #[inline]
    pub fn is_non_negative(&self, size: &Dim) -> bool {
        self.engine.state.solver.ranges().is_non_negative(&self.simplify(size))
    }

    /// The range of a size.
    pub fn bounds(&self, size: &Dim) -> Interval {
        self.engine.state.solver.ranges().bounds(&self.simplify(size))
    }

    /// The simplest known form of a size. Results are simplified without asking.
    #[inline]
    pub fn simplify(&self, size: &Dim) -> Dim {
        self.engine.state.solver.resolve(size)
    }
}

/// Requiring things of sizes. What can be neither proved nor refuted is solved, or kept as a constraint on the
/// inputs. A requirement that involves an unknown size is ignored.
impl NodeContext<'_> {
    /// Requires a constraint to hold.
    pub fn require(&mut self, constraint: Constraint) -> Result<(), ShapeError> {
        self.require_or(constraint.clone(), || ShapeError::Unsatisfiable(constraint))
    }

    /// Like [`require`](Self::require), with an error that says more.
    pub fn require_or(&mut self, constraint: Constraint, error: impl FnOnce() -> ShapeError) -> Result<(), ShapeError> {
        if self.engine.require(constraint, self.node.id()) { Ok(()) } else { Err(error()) }
    }

    /// Requires two sizes to be equal, and gives the one that says more.
    #[inline]
    pub fn require_equal(&mut self, left: &Dim, right: &Dim) -> Result<Dim, ShapeError> {
        self.engine.unify(left, right, self.node.id())
    }

    /// Requires `size >= least`.
    #[inline]
    pub fn require_at_least(&mut self, size: &Dim, least: impl Into<Dim>) -> Result<(), ShapeError> {
        let least = least.into();
        self.require_ordered(&least, size, || ShapeError::TooSmall { left: size.clone(), right: least.clone() })
    }

    /// Requires `size <= most`.
    #[inline]
    pub fn require_at_most(&mut self, size: &Dim, most: impl Into<Dim>) -> Result<(), ShapeError> {
        let most = most.into();
        self.require_ordered(size, &most, || ShapeError::TooLarge { left: size.clone(), right: most.clone() })
    }

    #[inline]
    fn require_ordered(&mut self, low: &Dim, high: &Dim, error: impl FnOnce() -> ShapeError) -> Result<(), ShapeError> {
        // The difference of two constants may overflow, and an unknown one would pass.
        if let Some((low, high)) = low.as_constant().zip(high.as_constant()) {
            return if low <= high { Ok(()) } else { Err(error()) };
        }
        let excess = high - low;
        if self.engine.state.solver.ranges().interval(&excess).min() >= Some(0) {
            return Ok(());
        }
        self.require_or(Constraint::at_least(excess, 0), error)
    }

    /// Assumes `size >= 1`, where a closed form needs it. The assumption is listed unless it can be proved.
    ///
    /// Where the assumption may not be made, as when the rest of the model contradicts it, this gives
    /// [`ShapeError::NotYetKnown`].
    #[inline]
    pub fn assume_positive(&mut self, size: &Dim) -> Result<(), ShapeError> {
        let is_known = self.engine.state.solver.ranges().interval(size).min() >= Some(1);
        if is_known { Ok(()) } else { self.add_assumption(size) }
    }

    /// Requires the divisor not to be 0, and divides, rounding down. Unlike `/`, this cancels common factors.
    pub fn div_floor(&mut self, dividend: &Dim, divisor: &Dim) -> Result<Dim, ShapeError> {
        if self.engine.state.solver.ranges().interval(divisor).contains(0) {
            self.require_or(Constraint::not_equal(divisor, 0), || ShapeError::invalid("division by zero"))?;
        }
        let (dividend, divisor) = (self.simplify(dividend), self.simplify(divisor));
        Ok(if divisor.is_symbolic() { dividend.div_cancelling(&divisor) } else { dividend / divisor })
    }

    /// Like [`div_floor`](Self::div_floor), and requires the division to leave no remainder.
    pub fn div_exact(&mut self, dividend: &Dim, divisor: &Dim) -> Result<Dim, ShapeError> {
        if divisor.as_constant() > Some(0)
            && let Some(quotient) = self.simplify(dividend).cancel(divisor)
        {
            return Ok(quotient);
        }
        let quotient = self.div_floor(dividend, divisor)?;
        if &quotient * divisor != *dividend {
            let indivisible = || ShapeError::Indivisible { left: dividend.clone(), right: divisor.clone() };
            let (dividend, divisor) = self.simplify(dividend).without_common_factors(&self.simplify(divisor));
            if dividend.cancel(&divisor).is_none() {
                self.require_or(Constraint::equal(dividend % divisor, 0), indivisible)?;
            }
        }
        Ok(quotient)
    }

    /// The symbol that stands for one axis of a result, for a size that depends on data but has bounds to state.
    ///
    /// Put it at that axis of that result, and anywhere else that has the same size.
    pub fn fresh_size(&mut self, result: usize, axis: usize) -> Dim {
        self.node.result(result).map_or(Dim::unknown(), |value| self.engine.fresh_size(value, None, axis))
    }
}
