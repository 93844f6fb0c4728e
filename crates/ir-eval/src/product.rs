//! Products of matrices.

use std::num::Wrapping;

use ir_core::{DType, Tensor};
use ndarray::{ArrayView2, LinalgScalar};

use crate::cells::common_dtype;
use crate::number::sealed::Coded;
use crate::{Evaluator, sizes};

/// Products.
impl Evaluator {
    /// The product of matrices, as NumPy has it: leading axes broadcast, and a vector is a row on the left or a column
    /// on the right.
    pub fn matmul(&self, a: &Tensor, b: &Tensor) -> Option<Tensor> {
        let dtype = common_dtype(&[a, b]).filter(|&dtype| dtype != DType::Bool)?;
        let (left, right) = (a.sizes()?, b.sizes()?);
        let (left_batch, rows, inner) = match &left[..] {
            [] => return None,
            &[inner] => (&[][..], None, inner),
            [batch @ .., rows, inner] => (batch, Some(*rows), *inner),
        };
        let (right_batch, columns) = match &right[..] {
            &[length] if length == inner => (&[][..], None),
            [batch @ .., length, columns] if *length == inner => (batch, Some(*columns)),
            _ => return None,
        };
        let batch = sizes::broadcast(left_batch, right_batch)?;
        let sizes: Vec<usize> = batch.iter().copied().chain(rows).chain(columns).collect();
        let stack =
            Stack { batch, own: [left_batch, right_batch], sizes: [rows.unwrap_or(1), inner, columns.unwrap_or(1)] };
        self.encoded(dtype, &sizes, &mut |count, bytes| {
            self.spend(count.checked_mul(inner)?)?;
            if dtype.is_float() {
                return stack.multiply([self.numbers(a)?, self.numbers(b)?], &mut |it| f64::encode(dtype, it, bytes));
            }
            // The low bits of a sum of products depend only on the low bits of its terms.
            let low_bits = |x: &Tensor| Some(x.ints().ok()?.map(|int| Wrapping(int as i64)).collect());
            stack.multiply([low_bits(a)?, low_bits(b)?], &mut |product| {
                i128::encode(dtype, &product.iter().map(|int| int.0.into()).collect::<Vec<_>>(), bytes)
            })
        })
    }
}

/// The sizes of a stack of products.
struct Stack<'s> {
    batch: Vec<usize>,
    /// Each operand's own leading sizes, which broadcast to `batch`.
    own: [&'s [usize]; 2],
    /// The rows, the inner size and the columns.
    sizes: [usize; 3],
}

impl Stack<'_> {
    fn multiply<T: LinalgScalar>(&self, operands: [Vec<T>; 2], emit: &mut dyn FnMut(&[T]) -> Option<()>) -> Option<()> {
        sizes::for_each_index(&self.batch, &mut |index| {
            let matrix = |side: usize| {
                let (own, shape) = (self.own[side], (self.sizes[side], self.sizes[side + 1]));
                let index = index[index.len() - own.len()..].iter().zip(own).map(|(at, size)| at % size);
                let start = sizes::offset(own, index)? * shape.0 * shape.1;
                ArrayView2::from_shape(shape, operands[side].get(start..)?).ok()
            };
            emit(matrix(0)?.dot(&matrix(1)?).as_standard_layout().as_slice()?)
        })
    }
}
