//! The attributes with which convolution and pooling describe their window.

use ir_core::{Attribute, Dim, FromAttribute};
use shape_infer::common::Window;
use shape_infer::{About, NodeContext, ShapeError};

use super::relation::{Outcome, scaled, wrong_length};

/// The letters of the spatial axes of a 1-, 2- and 3-dimensional operator.
pub(super) const SPATIAL_AXES: [&str; 3] = ["W", "HW", "DHW"];

/// A list attribute with an entry for each spatial axis.
pub(super) struct PerAxis<'a> {
    name: &'static str,
    entries: &'a [Attribute],
}

impl<'a> PerAxis<'a> {
    /// Reads the list. TVM ignores entries past the last axis.
    pub(super) fn read(cx: &NodeContext<'a>, name: &'static str, axes: usize) -> Outcome<Self> {
        let entries: &[Attribute] = cx.attr(name)?;
        if entries.len() < axes { Err(wrong_length(name, axes, entries.len())) } else { Ok(Self { name, entries }) }
    }

    /// One entry.
    pub(super) fn get<T: FromAttribute<'a>>(&self, axis: usize) -> Outcome<T> {
        self.entries.get(axis).and_then(Attribute::get).ok_or_else(|| ShapeError::Attribute { name: self.name.into() })
    }
}

/// The `strides`, `dilation` and `padding` of a call.
pub(super) struct Windows<'a> {
    axes: usize,
    strides: PerAxis<'a>,
    dilation: PerAxis<'a>,
    padding: PerAxis<'a>,
}

impl<'a> Windows<'a> {
    /// Reads the attributes of an operator with this many spatial axes.
    pub(super) fn read(cx: &NodeContext<'a>, axes: usize) -> Outcome<Self> {
        let padding = PerAxis::read(cx, "padding", 0)?;
        if ![1, axes, 2 * axes].contains(&padding.entries.len()) {
            let expected = if axes == 1 { "1 or 2".into() } else { format!("1, {axes} or {}", 2 * axes) };
            return Err(wrong_length("padding", expected, padding.entries.len()));
        }
        let (strides, dilation) = (PerAxis::read(cx, "strides", axes)?, PerAxis::read(cx, "dilation", axes)?);
        Ok(Self { axes, strides, dilation, padding })
    }

    /// The window of this size on one spatial axis.
    pub(super) fn on(&self, axis: usize, size: Dim) -> Outcome<Window> {
        // The full list has every leading side and then every trailing one. A shorter list repeats.
        let side = |index: usize| self.padding.get::<Dim>(index % self.padding.entries.len());
        let dilation = self.dilation.get(axis)?;
        scaled(&size, [dilation]).about("the dilated window")?;
        let window = Window::new(size).stride(self.strides.get(axis)?).dilation(dilation);
        Ok(window.padding(side(axis)?, side(self.axes + axis)?))
    }
}
