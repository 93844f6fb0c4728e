//! Arithmetic on the weights that a fusion changes.
//!
//! Only `f32` and `f64` are changed: in a narrower type, rounding a scaled weight would cost too much precision.

use ir_core::{DType, Tensor, Value};

use super::facts::is_used_once;

/// The size of the largest constant that a fusion may add to the file without freeing another.
const MOST_ADDED_BYTES: usize = 1024;

/// Whether a new constant of `count` elements is too small to matter to the size of the file.
pub(super) fn is_negligible(dtype: DType, count: usize) -> bool {
    dtype.bytes_for(count).is_some_and(|bytes| bytes <= MOST_ADDED_BYTES)
}

/// The elements of a constant, if they are all finite.
pub(super) fn elements(value: Value<'_>) -> Option<Vec<f64>> {
    let tensor = value.as_constant().filter(|tensor| matches!(tensor.dtype(), DType::F32 | DType::F64))?;
    tensor.floats().ok()?.map(|element| element.is_finite().then_some(element)).collect()
}

/// A constant that can be changed without storing it twice.
pub(super) fn changeable(value: Value<'_>) -> Option<Tensor> {
    let tensor = value.as_constant()?;
    (is_used_once(value) || is_negligible(tensor.dtype(), tensor.element_count()?)).then_some(tensor)
}

/// A tensor of these elements, unless one is out of range.
pub(super) fn tensor(dtype: DType, sizes: &[usize], elements: impl Iterator<Item = f64>) -> Option<Tensor> {
    match dtype {
        DType::F32 => {
            let elements = Vec::from_iter(elements.map(|element| element as f32));
            elements.iter().all(|it| it.is_finite()).then(|| Tensor::from_vec(sizes, elements).ok())?
        }
        DType::F64 => {
            let elements = Vec::from_iter(elements);
            elements.iter().all(|it| it.is_finite()).then(|| Tensor::from_vec(sizes, elements).ok())?
        }
        _ => None,
    }
}

/// The weights with each run of `length` elements multiplied by the factor for that run's index.
pub(super) fn scaled(weights: &Tensor, length: usize, factor: impl Fn(usize) -> f64) -> Option<Tensor> {
    let (sizes, dtype) = (weights.sizes()?, weights.dtype());
    let factors =
        (0..weights.element_count()?.checked_div(length)?).flat_map(|run| std::iter::repeat_n(factor(run), length));
    match weights.view::<f32>() {
        Ok(view) => tensor(dtype, &sizes, view.iter().zip(factors).map(|(weight, by)| f64::from(weight) * by)),
        Err(_) => tensor(dtype, &sizes, weights.floats().ok()?.zip(factors).map(|(weight, by)| weight * by)),
    }
}
