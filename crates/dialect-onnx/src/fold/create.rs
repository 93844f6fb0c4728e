//! Operators that make a tensor from sizes and a few numbers.

use ir_core::{DType, Tensor};
use ir_eval::sizes;
use shape_infer::FoldContext;

use super::Fold;
use super::operands::{
    axis, data, data_with_axes, dtype, flag, is_exact, list, naturals, only_int, opset, position, zero,
};

pub(super) const FOLDS: &[(&str, Fold)] = &[
    ("ConstantOfShape", |cx| {
        let value = cx.attr::<Option<&Tensor>>("value")?.cloned().or_else(|| zero(DType::F32))?;
        cx.eval().broadcast(&cx.eval().reshape(&value, &[])?, &naturals(&list(cx, "input", 0)?)?)
    }),
    ("EyeLike", eye_like),
    ("OneHot", one_hot),
    ("Range", range),
    ("Shape", shape),
    ("Size", |cx| Some(Tensor::scalar(i64::try_from(cx.operand(0)?.element_count()?).ok()?))),
    ("Trilu", trilu),
];

fn shape(cx: &FoldContext<'_>) -> Option<Tensor> {
    let (_, sizes) = data(cx)?;
    let rank = sizes.len() as i64;
    let bound = |name, default| {
        let axis = cx.attr::<Option<i64>>(name)?.unwrap_or(default);
        Some(if axis < 0 { axis + rank } else { axis }.clamp(0, rank) as usize)
    };
    let chosen = sizes.get(bound("start", 0)?..bound("end", rank)?).unwrap_or_default();
    Some(Tensor::vector(chosen.iter().map(|&size| size as i64).collect()))
}

/// How far to the right of the main diagonal an element of a stack of matrices lies.
fn diagonal(index: &[usize]) -> Option<i64> {
    index.last_chunk().map(|&[row, column]| column as i64 - row as i64)
}

fn eye_like(cx: &FoldContext<'_>) -> Option<Tensor> {
    let (x, sizes) = data(cx).filter(|(_, sizes)| sizes.len() == 2)?;
    let dtype = if cx.attr::<Option<i64>>("dtype")?.is_some() { dtype(cx, "dtype")? } else { x.dtype() };
    let k: i64 = cx.attr("k")?;
    cx.eval().tabulate(dtype, &sizes, 1, &mut |index| Some(i128::from(diagonal(index)? == k)))
}

fn trilu(cx: &FoldContext<'_>) -> Option<Tensor> {
    let (x, sizes) = data(cx).filter(|(_, sizes)| sizes.len() >= 2)?;
    let (k, is_upper) = (cx.operand(1).map_or(Some(0), only_int)?, flag(cx, "upper")?);
    cx.eval().pick(&[x, &zero(x.dtype())?], &sizes, &mut |index| {
        let is_kept = if is_upper { diagonal(index)? >= k } else { diagonal(index)? <= k };
        Some(if is_kept { (0, sizes::offset(&sizes, index.iter().copied())?) } else { (1, 0) })
    })
}

fn one_hot(cx: &FoldContext<'_>) -> Option<Tensor> {
    // Runtimes differ on how an index with a fraction is rounded.
    let whole = |x: &Tensor| -> Option<Vec<i64>> {
        x.floats().ok()?.map(|number| (number.fract() == 0.0).then_some(number as i64)).collect()
    };
    let ((indices, from), values) =
        (data_with_axes(cx)?, cx.operand(2).filter(|values| values.sizes() == Some(vec![2]))?);
    let (indices, &[depth @ (1..)]) = (whole(indices)?, &naturals(&whole(cx.operand(1)?)?)?[..]) else { return None };
    if opset(cx) < 11 && indices.iter().any(|&index| index < 0) {
        return None;
    }
    let (axis, mut sizes) = (axis(cx, from.len() + 1)?, from.clone());
    sizes.insert(axis, depth);
    cx.eval().pick(&[values], &sizes, &mut |index| {
        let source = sizes::offset(&from, index[..axis].iter().chain(&index[axis + 1..]).copied())?;
        Some((0, usize::from(position(indices[source], depth) == Some(index[axis]))))
    })
}

fn range(cx: &FoldContext<'_>) -> Option<Tensor> {
    let dtype = cx.operand(0)?.dtype();
    let scalar = |operand| cx.operand(operand).filter(|x| x.element_count() == Some(1))?.floats().ok()?.next();
    let (start, limit, delta) = (scalar(0)?, scalar(1)?, scalar(2)?);
    let length =
        Some(((limit - start) / delta).ceil()).filter(|length| length.is_finite() && delta.is_finite())? as usize;
    // onnxruntime adds the step again and again, so its rounding errors add up.
    let round: fn(f64) -> f64 = match dtype {
        DType::F32 => |sum| (sum as f32).into(),
        DType::F64 => |sum| sum,
        _ if [start, limit, delta, limit - start].iter().all(|&it| is_exact(dtype, it.abs() as i128 + 1)) => |sum| sum,
        _ => return None,
    };
    let mut elements = std::iter::successors(Some(start), |last| Some(round(last + delta)));
    cx.eval().tabulate(dtype, &[length], 1, &mut |_| elements.next())
}
