//! Convolution and pooling. Only the plain cases fold: a window fits, and no padding is negative.

use ir_core::Tensor;
use ir_eval::{mean, sizes};
use shape_infer::FoldContext;

use super::Fold;
use super::operands::{data, flag, opset};
use super::reduction::{are_finite, sum};

pub(super) const FOLDS: &[(&str, Fold)] = &[
    ("AveragePool", average_pool),
    ("Conv", conv),
    ("GlobalAveragePool", |cx| global_pool(cx, mean)),
    ("GlobalMaxPool", |cx| global_pool(cx, greatest)),
    ("LpPool", |cx| {
        let p = cx.attr::<f64>("p").filter(|&p| p >= 1.0)?;
        pool(cx, &|cells, _| Some(libm::pow(sum(cells, |x| libm::pow(x.abs(), p)), p.recip())))
    }),
    ("MaxPool", |cx| pool(cx, &|cells, _| Some(greatest(cells)))),
];

fn greatest(cells: &[f64]) -> f64 {
    cells.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

/// How a window slides along one axis.
struct Sweep {
    stride: usize,
    dilation: usize,
    before: usize,
    /// The size of the axis with its padding.
    padded: usize,
}

/// The windows on the spatial axes of a batch of images.
struct Windows {
    image: Vec<usize>,
    kernel: Vec<usize>,
    sweeps: Vec<Sweep>,
    /// The number of windows on each axis.
    counts: Vec<usize>,
}

impl Windows {
    fn of(cx: &FoldContext<'_>, kernel: &[usize]) -> Option<Self> {
        // With numbers this small, nothing below overflows.
        let is_small = |numbers: &[usize], least| numbers.iter().all(|number| (least..1 << 15).contains(number));
        let (image, rank) = (data(cx)?.1.get(2..)?.to_vec(), kernel.len());
        let numbers = |name, length, least| {
            let given = cx.attr::<Option<Vec<usize>>>(name)?.unwrap_or(vec![least; length]);
            (given.len() == length && is_small(&given, least)).then_some(given)
        };
        let (strides, dilations, pads) =
            (numbers("strides", rank, 1)?, numbers("dilations", rank, 1)?, numbers("pads", 2 * rank, 0)?);
        if rank == 0 || image.len() != rank || image.contains(&0) || !is_small(kernel, 1) {
            return None;
        }
        let (mut sweeps, mut counts) = (Vec::new(), Vec::new());
        for (axis, &size) in image.iter().enumerate() {
            let (stride, dilation) = (strides[axis], dilations[axis]);
            let extent = (kernel[axis] - 1) * dilation + 1;
            let same = ((size - 1) / stride * stride + extent).checked_sub(size).filter(|_| dilation == 1);
            let (before, after) = match cx.attr("auto_pad")? {
                "" | "NOTSET" => (pads[axis], pads[rank + axis]),
                _ if pads.iter().any(|&amount| amount > 0) => return None,
                "VALID" => (0, 0),
                "SAME_UPPER" => (same? / 2, same?.div_ceil(2)),
                "SAME_LOWER" => (same?.div_ceil(2), same? / 2),
                _ => return None,
            };
            let padded = before + size + after;
            let slack = padded.checked_sub(extent)?;
            let last = if flag(cx, "ceil_mode")? { slack.div_ceil(stride) } else { slack / stride };
            // Rounding up adds no window that would start in the trailing padding.
            counts.push(if last > slack / stride && last * stride >= before + size { last } else { last + 1 });
            sweeps.push(Sweep { stride, dilation, before, padded });
        }
        Some(Self { image, kernel: kernel.to_vec(), sweeps, counts })
    }

    /// The cost of one window.
    fn steps(&self) -> Option<usize> {
        sizes::count(&self.kernel)?.checked_mul(4 * self.kernel.len())
    }

    /// For each cell of a window that is inside the padded image, its offset in the image unless it is padding.
    fn cells(&self, window: &[usize]) -> Option<Vec<Option<usize>>> {
        let mut cells = Vec::new();
        sizes::for_each_index(&self.kernel, &mut |cell| {
            let axes = self.sweeps.iter().zip(window).zip(cell);
            let padded = axes.map(|((sweep, window), cell)| (sweep, window * sweep.stride + cell * sweep.dilation));
            if padded.clone().all(|(sweep, at)| at < sweep.padded) {
                cells.push(sizes::offset(&self.image, padded.map(|(sweep, at)| at.wrapping_sub(sweep.before))));
            }
            Some(())
        })?;
        Some(cells)
    }
}

/// The elements of an operand, if all are finite. Whether padding meets an infinity depends on the runtime's method.
fn finite_numbers(cx: &FoldContext<'_>, operand: usize) -> Option<Vec<f64>> {
    cx.eval().numbers(cx.operand(operand)?).filter(|numbers| are_finite(numbers))
}

/// Gives `function` the elements in each window, and their number with the padding counted.
fn pool(cx: &FoldContext<'_>, function: &dyn Fn(&[f64], usize) -> Option<f64>) -> Option<Tensor> {
    let ((x, from), windows) = (data(cx)?, Windows::of(cx, &cx.attr::<Vec<usize>>("kernel_shape")?)?);
    let (numbers, area) = (finite_numbers(cx, 0)?, sizes::count(&windows.image)?);
    cx.eval().tabulate(x.dtype(), &[&from[..2], &windows.counts].concat(), windows.steps()?, &mut |index| {
        let (image, cells) = (&numbers[(index[0] * from[1] + index[1]) * area..], windows.cells(&index[2..])?);
        let inside: Vec<f64> = cells.iter().flatten().map(|&at| image[at]).collect();
        function(&inside, cells.len()).filter(|_| !inside.is_empty())
    })
}

fn average_pool(cx: &FoldContext<'_>) -> Option<Tensor> {
    let (counts_padding, whole) = (flag(cx, "count_include_pad")?, sizes::count(&cx.attr::<Vec<_>>("kernel_shape")?)?);
    pool(cx, &|cells, with_padding| match counts_padding {
        // Before opset 19, runtimes differ on whether cells beyond the padding count.
        true => (with_padding == whole || opset(cx) >= 19).then(|| sum(cells, |x| x) / with_padding as f64),
        false => Some(mean(cells)),
    })
}

fn global_pool(cx: &FoldContext<'_>, function: fn(&[f64]) -> f64) -> Option<Tensor> {
    let (x, from) = data(cx).filter(|(_, from)| from.len() >= 3 && !from.contains(&0))?;
    cx.eval().reduce(x, &Vec::from_iter(2..from.len()), x.dtype(), &|lane| are_finite(lane).then(|| function(lane)))
}

fn conv(cx: &FoldContext<'_>) -> Option<Tensor> {
    let ((x, from), filter, groups) = (data(cx)?, cx.operand(1)?.sizes()?, cx.attr::<usize>("group")?);
    let (&[filters @ (1..), depth @ (1..)], kernel) = filter.split_first_chunk()? else { return None };
    let windows = Windows::of(cx, kernel)?;
    let fits = depth.checked_mul(groups) == Some(from[1])
        && filters.checked_rem(groups) == Some(0)
        && cx.attr::<Option<Vec<usize>>>("kernel_shape")?.is_none_or(|stated| stated == kernel)
        && cx.operand(2).is_none_or(|bias| bias.sizes() == Some(vec![filters]));
    fits.then_some(())?;
    let (numbers, weights) = (finite_numbers(cx, 0)?, finite_numbers(cx, 1)?);
    let bias = if cx.operand(2).is_some() { finite_numbers(cx, 2)? } else { vec![0.0; filters] };
    let (area, taps) = (sizes::count(&windows.image)?, sizes::count(kernel)?);
    let sizes = [&[from[0], filters], &windows.counts[..]].concat();
    cx.eval().tabulate(x.dtype(), &sizes, windows.steps()?.checked_add(depth * taps)?, &mut |index| {
        let (filter, cells) = (index[1], windows.cells(&index[2..])?);
        let first_channel = index[0] * from[1] + filter / (filters / groups) * depth;
        let product = |channel: usize| {
            let (image, weights) =
                (&numbers[(first_channel + channel) * area..], &weights[(filter * depth + channel) * taps..]);
            cells.iter().zip(weights).filter_map(|(&cell, weight)| Some(image[cell?] * weight)).sum::<f64>()
        };
        Some(bias[filter] + (0..depth).map(product).sum::<f64>())
    })
}
