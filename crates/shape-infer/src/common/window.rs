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
}

impl Window {
    /// A window of this many cells.
    pub fn new(size: impl Into<Dim>) -> Self {
        Self { size: size.into(), stride: 1, dilation: 1, padding: Some([Dim::ZERO; 2]), rounding: Rounding::Floor }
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

    /// The distance from the window's first cell to just past its last.
    fn extent(&self, cx: &mut NodeContext<'_>) -> Result<Dim, ShapeError> {
        cx.require_at_least(&self.stride.into(), 1).about("the stride")?;
        cx.require_at_least(&self.dilation.into(), 1).about("the dilation")?;
        cx.require_at_least(&self.size, 1).about("the window's size")?;
        Ok((&self.size - 1) * self.dilation + 1)
    }

    /// The number of windows on an axis of `input`. There must be at least one, except under same padding.
    pub fn slide(&self, cx: &mut NodeContext<'_>, input: &Dim) -> Result<Dim, ShapeError> {
        let extent = self.extent(cx)?;
        let count = match &self.padding {
            None => input.div_ceil(self.stride),
            Some([before, after]) => {
                let overhang = if self.rounding == Rounding::Floor { 0 } else { self.stride - 1 };
                let padded = input + before + after;
                cx.require_at_least(&padded, &extent - overhang).about("the window does not fit the padded input")?;
                let count = (padded - extent + overhang) / self.stride + 1;
                match self.rounding {
                    Rounding::CeilInside => count.min((input + before).div_ceil(self.stride).max(&count - 1)),
                    _ => count,
                }
            }
        };
        // An axis that keeps its size keeps its origin.
        Ok(if count == *input { input.clone() } else { count })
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
