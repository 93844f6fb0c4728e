//! A window sliding along one axis, as in convolution and pooling.

use ir_core::Dim;

use crate::{About, NodeContext, ShapeError};

/// What becomes of a last window that does not fit the padded input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rounding {
    /// It is dropped.
    #[default]
    Floor,
    /// It is kept.
    Ceil,
    /// It is kept if it starts before the trailing padding.
    CeilInside,
    /// It is dropped, unless it is the only one and overhangs by less than a stride, as C's division has it.
    ///
    /// A symbolic size is assumed to hold one whole window, which keeps the count a plain quotient.
    TowardZero,
}

/// A window on one axis. A new one has stride and dilation 1 and no padding.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Window {
    size: Dim,
    stride: i64,
    dilation: i64,
    /// `None` is as much as it takes to cover the input.
    padding: Option<[Dim; 2]>,
    rounding: Rounding,
    may_be_empty: bool,
}

impl Window {
    /// A window of this many cells.
    pub fn new(size: impl Into<Dim>) -> Self {
        let padding = Some([Dim::ZERO; 2]);
        Self { size: size.into(), stride: 1, dilation: 1, padding, rounding: Rounding::Floor, may_be_empty: false }
    }

    /// Sets the distance between windows.
    pub fn stride(self, stride: i64) -> Self {
        Self { stride, ..self }
    }

    /// Sets the distance between the cells of a window.
    pub fn dilation(self, dilation: i64) -> Self {
        Self { dilation, ..self }
    }

    /// Sets the padding before and after the input.
    pub fn padding(self, before: impl Into<Dim>, after: impl Into<Dim>) -> Self {
        Self { padding: Some([before.into(), after.into()]), ..self }
    }

    /// Pads so that there is one window for each stride of the input.
    pub fn same_padding(self) -> Self {
        Self { padding: None, ..self }
    }

    /// Sets what becomes of a last window that does not fit.
    pub fn rounding(self, rounding: Rounding) -> Self {
        Self { rounding, ..self }
    }

    /// Lets the number of windows be 0, though not negative.
    pub fn may_be_empty(self) -> Self {
        Self { may_be_empty: true, ..self }
    }

    /// The distance from the window's first cell to just past its last.
    pub fn extent(&self, cx: &mut NodeContext<'_>) -> Result<Dim, ShapeError> {
        if let (Some(size @ 1..), 1.., 1) = (self.size.as_constant(), self.stride, self.dilation) {
            return Ok(size.into());
        }
        cx.require_at_least(&self.stride.into(), 1).about("the stride")?;
        cx.require_at_least(&self.dilation.into(), 1).about("the dilation")?;
        cx.require_at_least(&self.size, 1).about("the window's size")?;
        Ok((&self.size - 1) * self.dilation + 1)
    }

    /// The number of windows on an axis of `input`.
    ///
    /// There must be at least one, except under same padding or [`may_be_empty`](Self::may_be_empty).
    pub fn slide(&self, cx: &mut NodeContext<'_>, input: &Dim) -> Result<Dim, ShapeError> {
        let count = match (self.plain_count(cx, input), &self.padding) {
            (Some(count), _) => count,
            (None, None) => self.extent(cx).map(|_| input.div_ceil(self.stride))?,
            (None, Some([before, after])) => self.count(cx, &(input + before + after), after)?,
        };
        // An axis that keeps its size keeps its origin.
        Ok(if count == *input { input.clone() } else { count })
    }

    /// The usual case, which requires nothing: the window is constant, and a whole one is known to fit.
    #[inline]
    fn plain_count(&self, cx: &NodeContext<'_>, input: &Dim) -> Option<Dim> {
        let size = self.size.as_constant()?;
        let is_usual = matches!(self.rounding, Rounding::Floor | Rounding::TowardZero);
        if !is_usual || size.min(self.stride).min(self.dilation) < 1 {
            return None;
        }
        let spare = match &self.padding {
            None => input.as_constant().map(|_| -1)?,
            Some([before, after]) => {
                let extent = (size - 1).checked_mul(self.dilation)?.checked_add(1)?;
                before.as_constant()?.checked_add(after.as_constant()?)?.checked_sub(extent)?
            }
        };
        let least_slack = cx.engine.state.solver.ranges().interval(input).min()?.checked_add(spare)?;
        (least_slack >= 0).then(|| match input.as_constant() {
            Some(_) => Dim::constant(least_slack / self.stride) + 1,
            None if self.stride == 1 => input + (spare + 1),
            None => (input + spare) / self.stride + 1,
        })
    }

    /// The number of windows on a padded axis, whose last `trailing` cells are padding.
    fn count(&self, cx: &mut NodeContext<'_>, padded: &Dim, trailing: &Dim) -> Result<Dim, ShapeError> {
        let extent = &self.extent(cx)?;
        let (stride, slack) = (self.stride, padded - extent);
        let rounding = match (self.rounding, slack.as_constant()) {
            (Rounding::TowardZero, Some(..0)) => Rounding::Ceil,
            (Rounding::TowardZero, _) if stride == 1 || cx.is_non_negative(&slack) => Rounding::Floor,
            (Rounding::TowardZero, _) if cx.is_non_negative(&(-1 - &slack)) => Rounding::Ceil,
            (rounding, _) => rounding,
        };
        let mut least = if rounding == Rounding::Floor { extent.clone() } else { extent - (stride - 1) };
        if self.may_be_empty {
            least -= stride;
        }
        cx.require_at_least(padded, least).about("the window does not fit the padded input")?;
        Ok(match rounding {
            Rounding::Floor => slack / stride + 1,
            Rounding::Ceil => slack.div_ceil(stride) + 1,
            Rounding::CeilInside => {
                // Whether a window can start in the trailing padding does not depend on the input's size.
                let spare = trailing - extent;
                (padded - trailing + (&spare + stride).min(0) + spare.max(0)).div_ceil(stride)
            }
            Rounding::TowardZero => {
                let count = slack / stride + 1;
                cx.assume_positive(&count).about("the number of windows")?;
                count
            }
        })
    }

    /// The size of the axis that has `count` windows, as in a transposed convolution.
    pub fn spread(&self, cx: &mut NodeContext<'_>, count: &Dim) -> Result<Dim, ShapeError> {
        let extent = self.extent(cx)?;
        Ok(match &self.padding {
            None => count * self.stride,
            Some([before, after]) => (count - 1) * self.stride + extent - before - after,
        })
    }
}
