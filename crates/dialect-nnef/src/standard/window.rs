//! Pooling, sampling and the other operations that slide a window, apart from convolutions.
//!
//! A pool's attributes have an item for every axis, batch and channels included.

use std::sync::Arc;

use ir_core::{Attribute, DType, Dim};
use shape_infer::common::{Rounding, Window};
use shape_infer::{About, NodeContext, ShapeError};

use super::attributes::{
    BORDERS, FILLED_BORDERS, PerAxis, check_choice, check_length, items, list, positive, positive_item,
};
use crate::family::Inferred;
use crate::leniency::is_lenient;

const METHODS: &[&str] = &["symmetric", "asymmetric", "aligned"];

/// A window on each of some axes. Where a list is empty, strides and dilations are 1, and padding is automatic.
pub(super) struct Windows<'a> {
    sizes: &'a [Dim],
    strides: &'a [Attribute],
    dilations: &'a [Attribute],
    padding: &'a [Attribute],
    rounding: Rounding,
}

impl<'a> Windows<'a> {
    /// Windows of these sizes with stride 1 and automatic padding.
    pub(super) fn plain(sizes: &'a [Dim]) -> Self {
        Self { sizes, strides: &[], dilations: &[], padding: &[], rounding: Rounding::Floor }
    }

    /// Windows of these sizes, as the node's attributes place them.
    pub(super) fn of_node(cx: &NodeContext<'a>, sizes: &'a [Dim]) -> Result<Self, ShapeError> {
        let list = |name| match items(cx, name)? {
            [] => Ok(&[][..]),
            items => check_length(name, items.len(), sizes.len()).map(|()| items),
        };
        Ok(Self {
            strides: list("stride")?,
            dilations: list("dilation")?,
            padding: list("padding")?,
            ..Self::plain(sizes)
        })
    }

    /// The window on an axis, which has `size` cells.
    #[inline]
    fn on(&self, axis: usize, size: &Dim) -> Result<Window, ShapeError> {
        let step = |items: &[Attribute], name| items.get(axis).map_or(Ok(1), |found| positive_item(found, name));
        let (stride, dilation) = (step(self.strides, "stride")?, step(self.dilations, "dilation")?);
        let window = Window::new(size).stride(stride).dilation(dilation);
        let Some(pair) = self.padding.get(axis) else { return Ok(window.same_padding()) };
        let [before, after] = sides(pair)?;
        Ok(window.padding(before, after).rounding(self.rounding))
    }

    /// Appends the down-scaled sizes to `output`.
    pub(super) fn slide(&self, cx: &mut NodeContext<'_>, input: &[Dim], output: &mut PerAxis<Dim>) -> Inferred {
        for (axis, (size, length)) in self.sizes.iter().zip(input).enumerate() {
            let window = self.on(axis, size)?;
            // tract still runs on an input that is smaller than the window, so there the fit is no constraint.
            if let Some(pair) = self.padding.get(axis).filter(|_| length.is_symbolic() && is_lenient(cx)) {
                let [before, after] = sides(pair)?;
                let room = length + before + after - window.extent(cx)? + 1;
                cx.assume_positive(&room).about("the room for the window")?;
            }
            output.push(window.slide(cx, length)?);
        }
        Ok(())
    }

    /// The up-scaled sizes: `wanted` if that is not empty, and then they must scale down to `input`.
    pub(super) fn spread(
        &self,
        cx: &mut NodeContext<'_>,
        input: &[Dim],
        wanted: &[Dim],
    ) -> Result<PerAxis<Dim>, ShapeError> {
        if wanted.is_empty() {
            let axes = self.sizes.iter().zip(input).enumerate();
            return axes.map(|(axis, (size, count))| self.on(axis, size)?.spread(cx, count)).collect();
        }
        check_length("output_shape", wanted.len(), input.len())?;
        let mut scaled_down = PerAxis::new();
        self.slide(cx, wanted, &mut scaled_down)?;
        for (scaled_down, size) in scaled_down.iter().zip(input) {
            cx.require_equal(scaled_down, size).about("`output_shape` scaled down, against the input")?;
        }
        Ok(wanted.into())
    }
}

/// The padding before and after an axis.
#[inline]
pub(super) fn sides(pair: &Attribute) -> Result<[Dim; 2], ShapeError> {
    let sides =
        if let Some([before, after]) = pair.get::<&[Attribute]>() { before.get().zip(after.get()) } else { None };
    sides.map(<[Dim; 2]>::from).ok_or_else(|| ShapeError::invalid("an item of `padding` is no pair of integers"))
}

/// The sizes of the pool's window, and those of operand 0, which must have as many axes.
fn pooled(cx: &mut NodeContext<'_>, borders: &[&str]) -> Result<(PerAxis<Dim>, Arc<[Dim]>), ShapeError> {
    check_choice(cx, "border", borders)?;
    let sizes: PerAxis<Dim> = positive(cx, "size")?.iter().map(Dim::from).collect();
    if let Some(rank) = cx.shape(0)?.rank() {
        check_length("size", sizes.len(), rank)?;
    }
    let input = cx.operand_of_rank(0, sizes.len())?;
    Ok((sizes, input))
}

fn scaled_down(cx: &mut NodeContext<'_>, borders: &[&str]) -> Result<PerAxis<Dim>, ShapeError> {
    let ((sizes, input), mut output) = (pooled(cx, borders)?, PerAxis::new());
    // Only tract's own pools have `ceil`.
    let rounding = if cx.attr("ceil") == Ok(Some(true)) { Rounding::CeilInside } else { Rounding::Floor };
    Windows { rounding, ..Windows::of_node(cx, &sizes)? }.slide(cx, &input, &mut output)?;
    Ok(output)
}

fn scale_up(cx: &mut NodeContext<'_>, borders: &[&str]) -> Inferred {
    let (sizes, input) = pooled(cx, borders)?;
    let output = Windows::of_node(cx, &sizes)?.spread(cx, &input, &list(cx, "output_shape")?)?;
    cx.set_result(0, cx.dtype(0), &output[..])
}

pub(crate) fn pool(cx: &mut NodeContext<'_>) -> Inferred {
    let output = scaled_down(cx, BORDERS)?;
    cx.set_result(0, cx.dtype(0), &output[..])
}

pub(super) fn argmax_pool(cx: &mut NodeContext<'_>) -> Inferred {
    let output = scaled_down(cx, BORDERS)?;
    cx.set_result(0, DType::I64, &output[..])
}

pub(super) fn pool_with_index(cx: &mut NodeContext<'_>) -> Inferred {
    let output = scaled_down(cx, BORDERS)?;
    cx.set_result(0, cx.dtype(0), &output[..])?;
    cx.set_result(1, DType::I64, &output[..])
}

pub(super) fn sample(cx: &mut NodeContext<'_>) -> Inferred {
    let output = scaled_down(cx, FILLED_BORDERS)?;
    cx.require_shape(1, &output[..]).about("`index`")?;
    cx.set_result(0, cx.dtype(0), &output[..])
}

pub(super) fn debox(cx: &mut NodeContext<'_>) -> Inferred {
    scale_up(cx, BORDERS)
}

pub(super) fn desample(cx: &mut NodeContext<'_>) -> Inferred {
    scale_up(cx, &["constant"])?;
    cx.require_shape(1, cx.shape(0)?).about("`index`")
}

pub(super) fn normalization(cx: &mut NodeContext<'_>) -> Inferred {
    pooled(cx, BORDERS)?;
    cx.same_type(0, 0)
}

/// Scales each spatial axis by its item of `factor`.
fn resample(
    cx: &mut NodeContext<'_>,
    scale: fn(&mut NodeContext<'_>, &Dim, i64) -> Result<Dim, ShapeError>,
) -> Inferred {
    let factors = positive(cx, "factor")?;
    // tract lets the factors be for any number of last axes.
    let rank = cx.shape(0)?.rank().filter(|&rank| rank >= factors.len() && is_lenient(cx)).unwrap_or(2 + factors.len());
    let mut dims = cx.operand_of_rank(0, rank).about("`factor` is for the spatial axes")?.to_vec();
    for (size, factor) in dims.iter_mut().skip(rank - factors.len()).zip(factors) {
        *size = scale(cx, size, factor)?;
    }
    cx.set_result(0, cx.dtype(0), dims)
}

pub(super) fn downsample(cx: &mut NodeContext<'_>) -> Inferred {
    // tract takes the `box` that the standard defines these by, and so does not mind a remainder.
    resample(cx, |cx, size, factor| match (is_lenient(cx), cx.node().op().name()) {
        (true, "nearest_downsample") => Ok(size.div_ceil(factor)),
        (true, _) => Ok(size / factor),
        (false, _) => cx.div_exact(size, &factor.into()).about("`factor`"),
    })
}

pub(super) fn upsample(cx: &mut NodeContext<'_>) -> Inferred {
    resample(cx, |_, size, factor| Ok(size * factor))
}

pub(super) fn multilinear_upsample(cx: &mut NodeContext<'_>) -> Inferred {
    check_choice(cx, "method", METHODS)?;
    check_choice(cx, "border", FILLED_BORDERS)?;
    upsample(cx)
}

/// The standard gives `batch_index` the shape `[N, 1]`, and Khronos' tools `[N]`. Both are taken.
pub(super) fn roi(cx: &mut NodeContext<'_>) -> Inferred {
    check_choice(cx, "method", METHODS)?;
    check_choice(cx, "resize_method", METHODS)?;
    let sizes = positive(cx, "output_size")?;
    if cx.node().attr("sampling_rate").is_some() {
        check_length("sampling_rate", positive(cx, "sampling_rate")?.len(), sizes.len())?;
    }
    let input = cx.operand_of_rank(0, 2 + sizes.len()).about("`output_size` is for the spatial axes")?;
    let [count, corners] = cx.operand_dims(1)?;
    cx.require_equal(&corners, &(2 * sizes.len()).into()).about("the coordinates of a region")?;
    if let Some(rank) = cx.shape(2)?.rank() {
        cx.require_shape(2, &[count.clone(), Dim::ONE][..rank.clamp(1, 2)]).about("`batch_index`")?;
    }
    let output: Vec<Dim> = [count, input[1].clone()].into_iter().chain(sizes.iter().map(Dim::from)).collect();
    cx.set_result(0, cx.dtype(0), output)
}
