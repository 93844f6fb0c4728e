//! Lowers convolutions and pools over two spatial axes. The canonical ones have no dilation, and no groups but one
//! a channel.

use dialects::canonical::AxisMap;
use ir_core::{Dim, Value};
use ir_rewrite::Pattern;

use super::{Source, op};

fn image<'g>(node: &Source<'_, 'g>, value: Value<'_>) -> Option<&'g [Dim; 4]> {
    node.dims(value)?.try_into().ok()
}

fn feature(node: &Source<'_, '_>) -> Option<Pattern> {
    Some(op("feature_encode", [node.operand(0)?.into()]).attr("axes", AxisMap::NCHW))
}

fn decoded(feature: Pattern) -> Pattern {
    op("feature_decode", [feature]).attr("axes", AxisMap::NCHW)
}

/// The two spatial items of a list, if any others are `neutral`. An empty list is all neutral.
fn spatial<T: Clone + PartialEq>(items: Vec<T>, neutral: T) -> Option<[T; 2]> {
    match items.split_last_chunk() {
        Some((others, last)) => others.iter().all(|item| *item == neutral).then(|| last.clone()),
        None => Some([neutral.clone(), neutral]),
    }
}

/// Where a window goes.
struct Placement {
    stride: [i64; 2],
    /// Top, bottom, left and right.
    pad: Vec<Dim>,
}

impl Placement {
    /// The placement of a window of the size `kernel` that takes the `large` image to the `small` one. A transposed
    /// convolution `is_exact`: it drops no partial window, so the padding at the end must make up the size.
    fn of(node: &Source<'_, '_>, kernel: &[Dim], [large, small]: [&[Dim; 4]; 2], is_exact: bool) -> Option<Self> {
        (spatial(node.attr("dilation")?, 1i64)? == [1, 1]).then_some(())?;
        let (stride, padding): (_, Vec<[Dim; 2]>) = (spatial(node.attr("stride")?, 1)?, node.attr("padding")?);
        let is_automatic = padding.is_empty();
        let mut pad = Vec::new();
        for (axis, [before, after]) in spatial(padding, [Dim::ZERO, Dim::ZERO])?.into_iter().enumerate() {
            let overhang = (&small[2 + axis] - 1) * stride[axis] + &kernel[axis] - &large[2 + axis];
            let total = if is_exact { overhang } else { overhang.max(Dim::ZERO) };
            let before = if is_automatic { &total / 2 } else { before };
            let after = if is_automatic || is_exact { total - &before } else { after };
            pad.extend([before, after]);
        }
        Some(Self { stride, pad })
    }

    /// Whether padding is read as `border` says, or there is none to read.
    fn has_border(&self, node: &Source<'_, '_>, border: &str) -> bool {
        node.attr("border") == Some(border) || self.pad.iter().all(|amount| *amount == 0)
    }

    fn apply(&self, node: &Source<'_, '_>, to: Pattern) -> Option<Pattern> {
        Some(to.attr("stride", self.stride).attr("pad", node.sizes(&self.pad, 0)?))
    }
}

/// Places a convolution, adds its bias and decodes it.
fn finish(node: &Source<'_, '_>, placement: &Placement, convolution: Pattern) -> Option<Pattern> {
    placement.has_border(node, "constant").then_some(())?;
    let feature = placement.apply(node, convolution)?;
    Some(decoded(match node.operand(2).filter(|&bias| !node.is_filled_with(bias, 0.0)) {
        Some(bias) => op("feature_bias_add", [feature, node.bias(bias, &image(node, node.result)?[1])?]),
        None => feature,
    }))
}

pub(super) fn conv(node: &Source<'_, '_>) -> Option<Pattern> {
    let (input, filter) = (image(node, node.operand(0)?)?, node.operand(1)?);
    let [filters, depth, rows, columns] = image(node, filter)?;
    let placement = Placement::of(node, &[rows.clone(), columns.clone()], [input, image(node, node.result)?], false)?;
    let (name, encoder, filter) = if node.attr("groups") == Some(1i64) {
        ("conv2d", "filter_encode", filter.into())
    } else {
        // The filters of one channel are next to each other, so they only need an axis of their own.
        let by_channel = [input[1].clone(), filters / &input[1], rows.clone(), columns.clone()];
        ("depthwise_conv2d", "depthwise_filter_encode", node.reshaped(filter, &by_channel).filter(|_| *depth == 1)?)
    };
    finish(node, &placement, op(name, [feature(node)?, op(encoder, [filter]).attr("axes", AxisMap::NCHW)]))
}

pub(super) fn deconv(node: &Source<'_, '_>) -> Option<Pattern> {
    let filter = node.operand(1).filter(|_| node.attr("groups") == Some(1i64))?;
    let images = [image(node, node.result)?, image(node, node.operand(0)?)?];
    let filter_dims = image(node, filter)?;
    // tract lays the filter out the other way round.
    if node.attr("as_tract") == Some(true) || filter_dims[0] != images[1][1] {
        return None;
    }
    let placement = Placement::of(node, &filter_dims[2..], images, true)?;
    // The filter is that of the convolution being reversed, so the output channels come second.
    let filter = op("filter_encode", [filter.into()]).attr("axes", [1, 0, 2, 3]);
    finish(node, &placement, op("transposed_conv2d", [feature(node)?, filter]))
}

fn pool(node: &Source<'_, '_>, name: &str) -> Option<(Placement, Pattern)> {
    let window = spatial(node.attr("size")?, Dim::ONE)?;
    let placement = Placement::of(node, &window, [image(node, node.operand(0)?)?, image(node, node.result)?], false)?;
    let pool = placement.apply(node, op(name, [feature(node)?]).attr("window", window))?;
    Some((placement, pool))
}

/// The canonical pool never takes its maximum from the padding, as NNEF's does by default.
pub(super) fn max_pool(node: &Source<'_, '_>) -> Option<Pattern> {
    let (placement, pool) = pool(node, "max_pool2d")?;
    placement.has_border(node, "ignore").then(|| decoded(pool))
}

pub(super) fn avg_pool(node: &Source<'_, '_>) -> Option<Pattern> {
    let (placement, pool) = pool(node, "avg_pool2d")?;
    let conventions = [("constant", "full"), ("ignore", "valid")];
    let (_, convention) = conventions.into_iter().find(|(border, _)| placement.has_border(node, border))?;
    Some(decoded(pool.attr("convention", convention)))
}
