//! Pooling, sampling and the other operations that slide a window, apart from convolutions.
//!
//! A pool's attributes have an item for every axis, batch and channels included.

use ir_core::{Attribute, DType, Dim};
use shape_infer::common::Window;
use shape_infer::{About, NodeContext, ShapeError};

use super::attributes::{BORDERS, FILLED_BORDERS, PerAxis, check_choice, check_length, is_lenient, list, positive};
use crate::catalog::Inferred;

const METHODS: &[&str] = &["symmetric", "asymmetric", "aligned"];

/// A window on each of some axes.
pub(super) struct Windows {
    windows: PerAxis<Window>,
    /// In tract's flavour, the axes with explicit padding, each with the least size that fills its window.
    least_sizes: Vec<(usize, Dim)>,
}

impl Windows {
    /// Windows of these sizes with stride 1 and automatic padding.
    pub(super) fn plain(sizes: &[Dim]) -> Self {
        Self { windows: sizes.iter().map(|size| Window::new(size).same_padding()).collect(), least_sizes: Vec::new() }
    }

    /// Windows of these sizes, as the node's attributes place them. Empty padding is automatic, not zero.
    pub(super) fn of_node(cx: &NodeContext<'_>, sizes: &[Dim]) -> Result<Self, ShapeError> {
        let (strides, dilations) = (positive(cx, "stride")?, positive(cx, "dilation")?);
        let padding = list::<&[Attribute]>(cx, "padding")?;
        for (name, length) in [("stride", strides.len()), ("dilation", dilations.len()), ("padding", padding.len())] {
            if length > 0 {
                check_length(name, length, sizes.len())?;
            }
        }
        let (mut windows, mut least_sizes, is_lenient) = (PerAxis::new(), Vec::new(), is_lenient(cx));
        for (axis, size) in sizes.iter().enumerate() {
            let [stride, dilation] = [&strides, &dilations].map(|items| items.get(axis).copied().unwrap_or(1));
            let window = Window::new(size).stride(stride).dilation(dilation);
            windows.push(match padding.get(axis).copied().map(sides).transpose()? {
                Some([before, after]) => {
                    least_sizes.extend(is_lenient.then(|| (axis, (size - 1) * dilation + 1 - &before - &after)));
                    window.padding(before, after)
                }
                None => window.same_padding(),
            });
        }
        Ok(Self { windows, least_sizes })
    }

    /// The down-scaled sizes.
    pub(super) fn slide(&self, cx: &mut NodeContext<'_>, input: &[Dim]) -> Result<PerAxis<Dim>, ShapeError> {
        // tract still runs on an input that is smaller than the window, so there the fit is no constraint.
        for (axis, least) in &self.least_sizes {
            if let Some(size) = input.get(*axis).filter(|size| size.is_symbolic()) {
                cx.assume_positive(&(size - least + 1)).about("the room for the window")?;
            }
        }
        self.windows.iter().zip(input).map(|(window, size)| window.slide(cx, size)).collect()
    }

    /// The up-scaled sizes: `wanted` if that is not empty, and then they must scale down to `input`.
    pub(super) fn spread(
        &self,
        cx: &mut NodeContext<'_>,
        input: &[Dim],
        wanted: &[Dim],
    ) -> Result<PerAxis<Dim>, ShapeError> {
        if wanted.is_empty() {
            return self.windows.iter().zip(input).map(|(window, size)| window.spread(cx, size)).collect();
        }
        check_length("output_shape", wanted.len(), input.len())?;
        for (scaled_down, size) in self.slide(cx, wanted)?.iter().zip(input) {
            cx.require_equal(scaled_down, size).about("`output_shape` scaled down, against the input")?;
        }
        Ok(wanted.into())
    }
}

/// The padding before and after an axis.
pub(super) fn sides(pair: &[Attribute]) -> Result<[Dim; 2], ShapeError> {
    let sides = if let [before, after] = pair { before.get().zip(after.get()) } else { None };
    sides.map(<[Dim; 2]>::from).ok_or(ShapeError::invalid("an item of `padding` is no pair of integers"))
}

/// The pool's windows and the sizes of operand 0, whose rank `size` tells.
fn pooled(cx: &mut NodeContext<'_>, borders: &[&str]) -> Result<(Windows, PerAxis<Dim>), ShapeError> {
    check_choice(cx, "border", borders)?;
    let sizes: PerAxis<Dim> = positive(cx, "size")?.iter().map(Dim::from).collect();
    if let Some(rank) = cx.shape(0)?.rank() {
        check_length("size", sizes.len(), rank)?;
    }
    Ok((Windows::of_node(cx, &sizes)?, cx.operand_of_rank(0, sizes.len())?.iter().cloned().collect()))
}

fn scaled_down(cx: &mut NodeContext<'_>, borders: &[&str]) -> Result<PerAxis<Dim>, ShapeError> {
    let (windows, input) = pooled(cx, borders)?;
    windows.slide(cx, &input)
}

fn scale_up(cx: &mut NodeContext<'_>, borders: &[&str]) -> Inferred {
    let (windows, input) = pooled(cx, borders)?;
    let output = windows.spread(cx, &input, &list(cx, "output_shape")?)?;
    cx.set_result(0, cx.dtype(0), &output[..])
}

pub(super) fn pool(cx: &mut NodeContext<'_>) -> Inferred {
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
