//! Applies a function to the elements of tensors that broadcast.
//!
//! The operands are read a block at a time, so neither a widened nor a broadcast copy of one is ever made.

use ir_core::{DType, Tensor};

use crate::number::Reader;
use crate::{Evaluator, Number, sizes};

/// The number of elements that are computed at a time. A block of each operand fits the cache.
const BLOCK: usize = 1024;

/// Computes a block of the result from a block of each operand.
type Kernel<'k, In, Out> = &'k dyn Fn(&[Vec<In>], &mut [Out]) -> Option<()>;

/// Functions of your own, element by element.
impl Evaluator {
    /// A tensor of `dtype` with `function` of the operands' elements. They broadcast, and may differ in type.
    ///
    /// ```
    /// use ir_core::{DType, Tensor};
    ///
    /// let (x, limit) = (Tensor::vector(vec![1.5f32, 7.0]), Tensor::scalar(3_i64));
    /// let over = ir_eval::Evaluator::new().map([&x, &limit], DType::F16, |[x, limit]: [f64; 2]| Some(x - limit));
    /// assert_eq!(over.unwrap().to_string(), "f16[2] {-1.5, 4.0}");
    /// ```
    pub fn map<In: Number, Out: Number, const N: usize>(
        &self,
        operands: [&Tensor; N],
        dtype: DType,
        function: impl Fn([In; N]) -> Option<Out>,
    ) -> Option<Tensor> {
        self.map_blocks(&operands, dtype, &|blocks: &[Vec<In>], results: &mut [Out]| {
            let blocks: [&[In]; N] = std::array::from_fn(|operand| &blocks[operand][..results.len()]);
            for (at, result) in results.iter_mut().enumerate() {
                *result = function(std::array::from_fn(|operand| blocks[operand][at]))?;
            }
            Some(())
        })
    }

    /// `function` of each element of a tensor of floats.
    pub fn map_floats(&self, x: &Tensor, function: impl Fn(f64) -> f64) -> Option<Tensor> {
        self.map([x], Some(x.dtype()).filter(|dtype| dtype.is_float())?, |[x]| Some(function(x)))
    }

    fn map_blocks<In: Number, Out: Number>(
        &self,
        operands: &[&Tensor],
        dtype: DType,
        kernel: Kernel<'_, In, Out>,
    ) -> Option<Tensor> {
        let sizes = operands.iter().try_fold(Vec::new(), |sizes, x| sizes::broadcast(&sizes, &x.sizes()?))?;
        self.encoded(dtype, &sizes, &mut |count, bytes| {
            let operands: Vec<_> = operands.iter().map(|x| Broadcast::new(x, &sizes)).collect::<Option<_>>()?;
            let mut blocks = vec![vec![In::default(); count.min(BLOCK)]; operands.len()];
            let mut results = vec![Out::default(); count.min(BLOCK)];
            for start in (0..count).step_by(BLOCK) {
                results.truncate(count - start);
                for (operand, block) in operands.iter().zip(&mut blocks) {
                    operand.read(start, &mut block[..results.len()])?;
                }
                kernel(&blocks, &mut results)?;
                Out::encode(dtype, &results, bytes)?;
            }
            Some(())
        })
    }
}

/// An operand, read as if it had the sizes of the result.
struct Broadcast {
    reader: Reader,
    /// The size and the operand's stride of each axis, last first. Neighbours that act as one axis are merged.
    axes: Vec<(usize, usize)>,
}

impl Broadcast {
    fn new(x: &Tensor, sizes: &[usize]) -> Option<Self> {
        let own = x.sizes()?.into_iter().rev().chain(std::iter::repeat(1));
        let (mut axes, mut step) = (Vec::<(usize, usize)>::new(), 1);
        for (&size, own) in sizes.iter().rev().zip(own).filter(|&(&size, _)| size != 1) {
            let stride = if own == 1 { 0 } else { step };
            match axes.last_mut() {
                Some((inner, inner_stride)) if (*inner_stride == 0) == (stride == 0) => *inner *= size,
                _ => axes.push((size, stride)),
            }
            step *= own;
        }
        Some(Self { reader: Reader::new(x)?, axes })
    }

    /// Fills `block` with the elements from `position` on. Each run along the last axis is a copy or a repeat.
    fn read<N: Number>(&self, mut position: usize, mut block: &mut [N]) -> Option<()> {
        let (row, stride) = self.axes.first().copied().unwrap_or((1, 0));
        while !block.is_empty() {
            let step = |(offset, rest), &(size, stride): &(usize, usize)| (offset + rest % size * stride, rest / size);
            let (offset, _) = self.axes.iter().fold((0, position), step);
            let length = block.len().min(row - position % row);
            let run = block.split_off_mut(..length)?;
            if stride == 0 {
                self.reader.read(offset, &mut run[..1])?;
                run.fill(run[0]);
            } else {
                self.reader.read(offset, run)?;
            }
            position += length;
        }
        Some(())
    }
}
