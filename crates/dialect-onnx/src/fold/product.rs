//! Products of matrices, and Einsum.

use ir_core::{DType, Tensor};
use ir_eval::sizes;
use shape_infer::FoldContext;

use super::Fold;
use super::operands::{flag, float, opset};

pub(super) const FOLDS: &[(&str, Fold)] =
    &[("Einsum", einsum), ("Gemm", gemm), ("MatMul", |cx| cx.eval().matmul(cx.operand(0)?, cx.operand(1)?))];

fn gemm(cx: &FoldContext<'_>) -> Option<Tensor> {
    let (alpha, beta, scratch) = (float(cx, "alpha")?, float(cx, "beta")?, cx.scratch());
    let dtype = Some(cx.operand(0)?.dtype()).filter(|dtype| dtype.is_float())?;
    let perm = |name| Some(if flag(cx, name)? { [1, 0] } else { [0, 1] });
    let (left, right) = (perm("transA")?, perm("transB")?);
    let sizes = [*cx.operand(0)?.sizes()?.get(left[0])?, *cx.operand(1)?.sizes()?.get(right[1])?];
    cx.eval().reserve(dtype, &sizes)?;
    let matrix = |at, perm: [usize; 2]| scratch.cast(&scratch.transpose(cx.operand(at)?, &perm)?, DType::F64);
    let product = scratch.matmul(&matrix(0, left)?, &matrix(1, right)?)?;

    let bias = cx.operand(2).cloned().unwrap_or(Tensor::scalar(0.0));
    let may_broadcast = opset(cx) >= 7 || flag(cx, "broadcast")?;
    bias.sizes().filter(|own| *own == sizes || may_broadcast && sizes::broadcast(own, &sizes) == Some(sizes.into()))?;
    // A bias that counts for nothing is not read, so a NaN in it does not spread.
    let add = |[product, bias]: [f64; 2]| Some(alpha * product + if beta == 0.0 { 0.0 } else { beta * bias });
    cx.eval().map([&product, &bias], dtype, add)
}

/// An axis in an equation. The axes of an ellipsis are numbered, and come first in an implicit result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Label {
    Ellipsis(usize),
    Letter(u8),
}

/// The labels of one term, in which an ellipsis stands for `span` axes.
fn labels(term: &str, span: usize) -> Option<Vec<Label>> {
    let (head, tail, span) = term.split_once("...").map_or((term, "", 0), |(head, tail)| (head, tail, span));
    let letters = |text: &str| -> Option<Vec<Label>> {
        text.bytes().map(|letter| letter.is_ascii_alphabetic().then_some(Label::Letter(letter))).collect()
    };
    Some([letters(head)?, (0..span).map(Label::Ellipsis).collect(), letters(tail)?].concat())
}

/// The labels of each operand and of the result.
fn parse(equation: &str, ranks: &[usize]) -> Option<(Vec<Vec<Label>>, Vec<Label>)> {
    let equation = equation.replace(' ', "");
    let (left, right) = equation.split_once("->").map_or((&*equation, None), |(left, right)| (left, Some(right)));
    let terms = Some(left.split(',').collect::<Vec<_>>()).filter(|terms| terms.len() == ranks.len())?;
    let with_ellipsis = terms.iter().zip(ranks).find(|(term, _)| term.contains("..."));
    let span = with_ellipsis.map_or(Some(0), |(term, rank)| rank.checked_sub(term.len() - "...".len()))?;
    let operand = |(term, &rank): (&&str, &usize)| labels(term, span).filter(|labels| labels.len() == rank);
    let operands: Vec<_> = terms.iter().zip(ranks).map(operand).collect::<Option<_>>()?;
    let result = match right {
        Some(term) => labels(term, span).filter(|_| span == 0 || term.contains("..."))?,
        None => {
            let mut all = operands.concat();
            all.sort_unstable();
            let is_kept = |run: &&[Label]| run.len() == 1 || matches!(run[0], Label::Ellipsis(_));
            all.chunk_by(PartialEq::eq).filter(is_kept).map(|run| run[0]).collect()
        }
    };
    Some((operands, result))
}

/// Sums over every combination of the labels, which is only quick enough for the small operands that constants are.
fn einsum(cx: &FoldContext<'_>) -> Option<Tensor> {
    let dtype = Some(cx.operand(0)?.dtype()).filter(|dtype| dtype.is_float())?;
    let shapes: Vec<Vec<usize>> =
        cx.operands().map(|x| x.sizes().filter(|sizes| !sizes.contains(&0))).collect::<Option<_>>()?;
    let (terms, kept) = parse(cx.attr("equation")?, &shapes.iter().map(Vec::len).collect::<Vec<_>>())?;

    // Each label has a slot: first those of the result, and then those that are summed over.
    let mut slots: Vec<(Label, Option<usize>)> = kept.iter().map(|&label| (label, None)).collect();
    let mut slot_of = |(&label, &size): (&Label, &usize)| {
        let slot = slots.iter().position(|slot| slot.0 == label).unwrap_or(slots.len());
        slots.resize(slots.len().max(slot + 1), (label, None));
        (*slots[slot].1.get_or_insert(size) == size).then_some(slot)
    };
    let terms = terms.iter().zip(&shapes).map(|(term, sizes)| term.iter().zip(sizes).map(&mut slot_of).collect());
    let terms: Vec<Vec<usize>> = terms.collect::<Option<_>>()?;
    let sizes: Vec<usize> = slots.iter().map(|slot| slot.1).collect::<Option<_>>()?;
    let (outer, inner) = sizes.split_at(kept.len());

    let numbers: Vec<Vec<f64>> = cx.operands().map(|x| cx.eval().numbers(x)).collect::<Option<_>>()?;
    let steps = sizes::count(inner)?.checked_mul(terms.iter().map(|term| term.len() + 1).sum())?;
    cx.eval().tabulate(dtype, outer, steps, &mut |outer| {
        let mut sum = 0.0;
        sizes::for_each_index(inner, &mut |inner| {
            let at = |&slot: &usize| outer.get(slot).copied().unwrap_or_else(|| inner[slot - outer.len()]);
            let factor = |x: usize| Some(numbers[x][sizes::offset(&shapes[x], terms[x].iter().map(at))?]);
            (0..terms.len()).map(factor).product::<Option<f64>>().map(|product| sum += product)
        })?;
        Some(sum)
    })
}
