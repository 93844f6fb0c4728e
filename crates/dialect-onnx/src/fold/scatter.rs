//! Operators that replace or update the elements at given positions.

use ir_core::Tensor;
use ir_eval::Number;
use shape_infer::FoldContext;

use super::Fold;
use super::gather::{Slices, element_offsets};
use super::operands::data;

pub(super) const FOLDS: &[(&str, Fold)] = &[
    ("Scatter", scatter_elements),
    ("ScatterElements", scatter_elements),
    ("ScatterND", |cx| {
        let slices =
            Slices::of(cx, 0).filter(|slices| cx.operand(2).and_then(Tensor::sizes).as_ref() == Some(&slices.sizes))?;
        scatter(cx, &slices.rows, slices.table[1])
    }),
];

fn scatter_elements(cx: &FoldContext<'_>) -> Option<Tensor> {
    (cx.operand(1)?.shape() == cx.operand(2)?.shape()).then(|| scatter(cx, &element_offsets(cx)?, 1))?
}

/// Sees the data and the updates as tables with rows of `length`, and sends each update to its row of the data.
fn scatter(cx: &FoldContext<'_>, rows: &[usize], length: usize) -> Option<Tensor> {
    let ((x, sizes), updates) = (data(cx)?, cx.operand(2)?);
    let count = cx.eval().reserve(x.dtype(), &sizes)?;
    let targets = &mut rows.iter().flat_map(|row| row * length..(row + 1) * length);
    let extreme = |pick: fn(f64, f64) -> f64| move |a: f64, b: f64| (!a.is_nan() && !b.is_nan()).then(|| pick(a, b));
    match (cx.attr::<Option<&str>>("reduction")?.unwrap_or("none"), x.dtype().is_float()) {
        ("none", _) => {
            let mut sources = vec![None; count];
            for (update, target) in targets.enumerate() {
                // The order of two updates of one element is not defined.
                sources[target].replace(update).is_none().then_some(())?;
            }
            let mut sources = sources.into_iter().enumerate();
            cx.eval().pick(&[x, updates], &sizes, &mut |_| {
                sources.next().map(|(own, update)| update.map_or((0, own), |update| (1, update)))
            })
        }
        ("add", true) => combine(cx, targets, &|a: f64, b| Some(a + b)),
        ("mul", true) => combine(cx, targets, &|a: f64, b| Some(a * b)),
        ("max", true) => combine(cx, targets, &extreme(f64::max)),
        ("min", true) => combine(cx, targets, &extreme(f64::min)),
        ("add", false) => combine(cx, targets, &|a: i128, b| Some(a.wrapping_add(b))),
        ("mul", false) => combine(cx, targets, &|a: i128, b| Some(a.wrapping_mul(b))),
        ("max", false) => combine(cx, targets, &|a: i128, b| Some(a.max(b))),
        ("min", false) => combine(cx, targets, &|a: i128, b| Some(a.min(b))),
        _ => None,
    }
}

fn combine<N: Number>(
    cx: &FoldContext<'_>,
    targets: &mut dyn Iterator<Item = usize>,
    function: &dyn Fn(N, N) -> Option<N>,
) -> Option<Tensor> {
    let ((x, sizes), eval) = (data(cx)?, cx.eval());
    let mut numbers = eval.numbers(x)?;
    for (target, update) in targets.zip(eval.numbers(cx.operand(2)?)?) {
        numbers[target] = function(numbers[target], update)?;
    }
    eval.tensor(x.dtype(), &sizes, &numbers)
}
