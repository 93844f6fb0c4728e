//! The attributes that say how a window slides: `strides`, `dilations`, `pads` and `auto_pad`.

use std::sync::Arc;

use ir_core::Dim;
use shape_infer::common::Window;
use shape_infer::{NodeContext, ShapeError};
use smallvec::{SmallVec, smallvec};

use crate::rules::attributes::list_attr;

/// Numbers for the spatial axes.
pub(super) type PerAxis = SmallVec<[i64; 6]>;

/// The sizes of a batch of images: the batch, the channels, then the spatial axes.
pub(crate) type ImageDims = SmallVec<[Dim; 5]>;

/// Where a batch of images has its channels. Rules compute with the channels first.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Layout {
    ChannelsFirst,
    ChannelsLast,
}

impl Layout {
    /// The sizes of a tensor in this layout, with the channels moved to axis 1.
    pub(crate) fn read(self, dims: Arc<[Dim]>) -> Arc<[Dim]> {
        match (self, &*dims) {
            (Self::ChannelsLast, [batch, spatial @ .., channels]) => {
                [batch, channels].into_iter().chain(spatial).cloned().collect()
            }
            _ => dims,
        }
    }

    /// The reverse of [`read`](Self::read).
    pub(crate) fn arrange(self, mut dims: ImageDims) -> ImageDims {
        if self == Self::ChannelsLast && dims.len() > 1 {
            dims[1..].rotate_left(1);
        }
        dims
    }
}

/// A list attribute that must have `length` items, each of which is `default` if it is left out.
#[inline(always)]
fn numbers(cx: &NodeContext<'_>, name: &str, length: usize, default: i64) -> Result<PerAxis, ShapeError> {
    match list_attr(cx, name)? {
        [] => Ok(smallvec![default; length]),
        items if items.len() == length => {
            let mut numbers = PerAxis::new();
            for item in items {
                numbers.push(item.get().ok_or_else(|| ShapeError::Attribute { name: name.into() })?);
            }
            Ok(numbers)
        }
        items => Err(ShapeError::invalid(format!(
            "attribute `{name}` has length {}, but the spatial axes call for {length}",
            items.len()
        ))),
    }
}

/// A list attribute that must have `length` items, none under `least`, which is also their default.
#[inline]
pub(crate) fn per_axis(cx: &NodeContext<'_>, name: &str, length: usize, least: i64) -> Result<PerAxis, ShapeError> {
    let items = numbers(cx, name, length, least)?;
    match items.iter().find(|&&item| item < least) {
        Some(item) => Err(ShapeError::invalid(format!("attribute `{name}` has {item}, but must have {least} or more"))),
        None => Ok(items),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Padding {
    Explicit,
    Valid,
    Same,
}

/// A node's windows, but for their sizes.
pub(super) struct Windows {
    pub(super) strides: PerAxis,
    pub(super) dilations: PerAxis,
    /// All the leading amounts, then all the trailing ones. A negative one crops.
    pads: PerAxis,
    /// Whether the padding is as much as gives one window for each stride.
    pub(super) is_same: bool,
}

impl Windows {
    /// Reads the attributes of a node with this many spatial axes.
    pub(super) fn of(cx: &NodeContext<'_>, axes: usize) -> Result<Self, ShapeError> {
        use Padding::{Explicit, Same, Valid};
        let padding = match cx.attr::<Option<&str>>("auto_pad")? {
            None | Some("" | "NOTSET") => Explicit,
            Some(_) => cx.choice_attr(
                "auto_pad",
                &[("NOTSET", Explicit), ("VALID", Valid), ("SAME_UPPER", Same), ("SAME_LOWER", Same)],
            )?,
        };
        Ok(Self {
            strides: per_axis(cx, "strides", axes, 1)?,
            dilations: per_axis(cx, "dilations", axes, 1)?,
            pads: if padding == Explicit { numbers(cx, "pads", 2 * axes, 0)? } else { smallvec![0; 2 * axes] },
            is_same: padding == Same,
        })
    }

    /// The window of `size` cells on a spatial axis, with only the padding that is written out.
    pub(super) fn explicit(&self, axis: usize, size: impl Into<Dim>) -> Window {
        let window = Window::new(size).stride(self.strides[axis]).dilation(self.dilations[axis]);
        window.padding(self.pads[axis], self.pads[self.strides.len() + axis])
    }

    /// The window of `size` cells on a spatial axis.
    pub(super) fn on(&self, axis: usize, size: impl Into<Dim>) -> Window {
        let window = self.explicit(axis, size);
        if self.is_same { window.same_padding() } else { window }
    }
}
