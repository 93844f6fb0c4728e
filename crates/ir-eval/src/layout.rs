//! Operations whose result is a strided view of their operand: reshaping, transposing, slicing and repeating.

use ir_core::Tensor;
use ndarray::{ArrayViewD, ArrayViewMutD, Axis, Slice};

use crate::{Evaluator, sizes};

/// The positions `start`, `start + step` and so on along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    start: usize,
    length: usize,
    step: isize,
}

impl Span {
    /// `length` consecutive positions from `start` on.
    pub fn new(start: usize, length: usize) -> Self {
        Self { start, length, step: 1 }
    }

    /// Sets the distance from one position to the next. A negative one runs backwards.
    #[must_use]
    pub fn step(self, step: isize) -> Self {
        Self { step, ..self }
    }

    /// The same positions as a slice, if they are all on an axis of `size`.
    fn within(self, size: usize) -> Option<Slice> {
        let step = match self.length {
            0 => return Some(Slice::from(0..0)),
            1 => 1,
            _ => Some(self.step).filter(|&step| step != 0)?,
        };
        let last = self.start.checked_add_signed(isize::try_from(self.length - 1).ok()?.checked_mul(step)?)?;
        let (low, high) = (self.start.min(last), self.start.max(last));
        (high < size).then(|| Slice::new(low as isize, Some(high as isize + 1), step))
    }
}

/// How a view of the operand becomes the result.
enum View<'v> {
    Transposed(&'v [usize]),
    Sliced(&'v [Slice]),
    Broadcast,
}

/// Changing the layout. These take every element type.
impl Evaluator {
    /// The same elements under other sizes. They are not copied.
    pub fn reshape(&self, x: &Tensor, sizes: &[usize]) -> Option<Tensor> {
        sizes::count(sizes)?;
        x.reshaped(sizes).ok()
    }

    /// The elements laid along one axis of `rank`, so that they broadcast over the others. They are not copied.
    pub fn along_axis(&self, x: &Tensor, axis: usize, rank: usize) -> Option<Tensor> {
        self.reshape(x, &sizes::with_size(&vec![1; rank], axis, x.element_count()?)?)
    }

    /// The tensor whose axis `i` is axis `perm[i]` of `x`.
    pub fn transpose(&self, x: &Tensor, perm: &[usize]) -> Option<Tensor> {
        let from = x.sizes().filter(|from| from.len() == perm.len())?;
        sizes::listed(perm, from.len())?;
        let to: Vec<usize> = perm.iter().map(|&axis| from[axis]).collect();
        if perm.iter().filter(|&&axis| from[axis] != 1).is_sorted() {
            return self.reshape(x, &to);
        }
        self.copy_of(x, &to, View::Transposed(perm))
    }

    /// The part of `x` that lies in a span on each of the axes given. The other axes are kept whole.
    pub fn slice(&self, x: &Tensor, spans: &[(usize, Span)]) -> Option<Tensor> {
        let mut to = x.sizes().filter(|from| sizes::count(from).is_some())?;
        sizes::listed(&spans.iter().map(|&(axis, _)| axis).collect::<Vec<_>>(), to.len())?;
        let mut slices = vec![Slice::from(..); to.len()];
        for &(axis, span) in spans {
            (slices[axis], to[axis]) = (span.within(to[axis])?, span.length);
        }
        self.copy_of(x, &to, View::Sliced(&slices))
    }

    /// `x` repeated along its axes of size 1, and along new leading axes, until it has these sizes.
    pub fn broadcast(&self, x: &Tensor, sizes: &[usize]) -> Option<Tensor> {
        let from = x.sizes().filter(|from| sizes::broadcast(from, sizes).as_deref() == Some(sizes))?;
        if sizes::count(&from) == sizes::count(sizes) {
            return self.reshape(x, sizes);
        }
        self.copy_of(x, sizes, View::Broadcast)
    }

    /// `x` repeated as a whole, this many times along each axis.
    pub fn tile(&self, x: &Tensor, repeats: &[usize]) -> Option<Tensor> {
        let from = x.sizes().filter(|from| from.len() == repeats.len())?;
        let pairs = || repeats.iter().zip(&from);
        let spaced = self.reshape(x, &from.iter().flat_map(|&size| [1, size]).collect::<Vec<_>>())?;
        let tiled = self.broadcast(&spaced, &pairs().flat_map(|(&times, &size)| [times, size]).collect::<Vec<_>>())?;
        self.reshape(&tiled, &pairs().map(|(times, size)| times * size).collect::<Vec<_>>())
    }

    fn copy_of(&self, x: &Tensor, to: &[usize], view: View<'_>) -> Option<Tensor> {
        let from = x.sizes()?;
        self.moved(&[x], to, &mut |cells, width, result| {
            result.resize(sizes::count(to)? * width, 0);
            let copy = match width {
                1 => View::copy::<1>,
                2 => View::copy::<2>,
                4 => View::copy::<4>,
                8 => View::copy::<8>,
                _ => View::copy::<16>,
            };
            copy(&view, (cells[0], &from), (result, to))
        })
    }
}

impl View<'_> {
    /// Cells are arrays of bytes, since a tensor in a file need not be aligned.
    fn copy<const WIDTH: usize>(&self, from: (&[u8], &[usize]), to: (&mut [u8], &[usize])) -> Option<()> {
        let whole = ArrayViewD::from_shape(from.1, from.0.as_chunks::<WIDTH>().0).ok()?;
        let mut source = match self {
            Self::Transposed(perm) => whole.view().permuted_axes(*perm),
            Self::Sliced(slices) => whole.slice_each_axis(|axis| slices[axis.axis.index()]),
            Self::Broadcast => whole.broadcast(to.1)?,
        };
        // Neighbouring axes that step through memory as one make a longer inner loop.
        let mut inner = source.ndim().saturating_sub(1);
        for outer in (0..inner).rev() {
            if !source.merge_axes(Axis(outer), Axis(inner)) {
                inner = outer;
            }
        }
        let source = source.squeeze();
        copy_in_blocks(ArrayViewMutD::from_shape(source.shape(), to.0.as_chunks_mut().0).ok()?, source);
        Some(())
    }
}

/// Halves a copy that jumps about in memory, until each part fits the cache.
fn copy_in_blocks<T: Copy>(mut to: ArrayViewMutD<'_, T>, from: ArrayViewD<'_, T>) {
    const BLOCK: usize = 4096;
    let jumps = from.strides().last().is_some_and(|stride| stride.abs() > 1);
    let Some(longest) = from.axes().max_by_key(|axis| axis.len).filter(|_| jumps && from.len() > BLOCK) else {
        return to.assign(&from);
    };
    let (to, from) = (to.split_at(longest.axis, longest.len / 2), from.split_at(longest.axis, longest.len / 2));
    copy_in_blocks(to.0, from.0);
    copy_in_blocks(to.1, from.1);
}
