//! Operations that put a result together from pieces of their operands.

use ir_core::Tensor;

use crate::{Evaluator, sizes};

/// What [`Evaluator::pad`] puts beyond the ends of an axis.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Padding<'t> {
    /// The one element of this tensor.
    Constant(&'t Tensor),
    /// The element at the nearer end.
    Edge,
    /// The axis mirrored about its end, which is not repeated. An amount must be less than the axis.
    Reflect,
    /// The axis again, from its other end.
    Wrap,
}

/// Gives the source and the offset in it of the element at an index.
type Chooser<'c> = &'c mut dyn FnMut(&[usize]) -> Option<(usize, usize)>;

/// Joining and choosing. These take every element type.
impl Evaluator {
    /// The tensors one after the other along `axis`. They must agree on every other axis.
    pub fn concat(&self, parts: &[&Tensor], axis: usize) -> Option<Tensor> {
        let others = sizes::with_size(&parts.first()?.sizes()?, axis, 0)?;
        let mut joined = others.clone();
        for part in parts {
            let own = part.sizes().filter(|own| sizes::with_size(own, axis, 0).as_ref() == Some(&others))?;
            joined[axis] = joined[axis].checked_add(own[axis])?;
        }
        self.moved(parts, &joined, &mut |cells, _, result| {
            let rows = sizes::count(&joined[..axis])?;
            let mut parts: Vec<_> =
                cells.iter().filter(|part| !part.is_empty()).map(|part| part.chunks(part.len() / rows)).collect();
            for _ in 0..rows {
                parts.iter_mut().filter_map(Iterator::next).for_each(|row| result.extend_from_slice(row));
            }
            Some(())
        })
    }

    /// The entries of `axis` at these positions.
    pub fn take(&self, x: &Tensor, axis: usize, positions: &[usize]) -> Option<Tensor> {
        let size = *x.sizes()?.get(axis)?;
        positions.iter().all(|&at| at < size).then(|| self.take_by(x, axis, positions.len(), &|at| positions[at]))?
    }

    /// The tensor whose `axis` has `length` entries, entry `i` being that of `x` at `position(i)`.
    fn take_by(&self, x: &Tensor, axis: usize, length: usize, position: &dyn Fn(usize) -> usize) -> Option<Tensor> {
        let from = x.sizes()?;
        self.moved(&[x], &sizes::with_size(&from, axis, length)?, &mut |cells, width, result| {
            let entry = sizes::count(&from[axis + 1..])? * width;
            for row in cells[0].chunks((from[axis] * entry).max(1)) {
                for at in 0..length {
                    result.extend_from_slice(row.get(position(at) * entry..)?.get(..entry)?);
                }
            }
            Some(())
        })
    }

    /// A tensor of these sizes, each of whose elements is chosen from `sources`.
    ///
    /// Given an index of the result, `choose` says which source and which [offset](sizes::offset) in it. It is called
    /// in row-major order.
    pub fn pick(&self, sources: &[&Tensor], sizes: &[usize], choose: Chooser<'_>) -> Option<Tensor> {
        self.moved(sources, sizes, &mut |cells, width, result| {
            self.spend(sizes::count(sizes)?.checked_mul(sizes.len())?)?;
            sizes::for_each_index(sizes, &mut |index| {
                let (source, offset) = choose(index)?;
                result.extend_from_slice(cells.get(source)?.get(offset.checked_mul(width)?..)?.get(..width)?);
                Some(())
            })
        })
    }

    /// `yes` where `condition` holds and `no` elsewhere. All three broadcast.
    pub fn select(&self, condition: &Tensor, yes: &Tensor, no: &Tensor) -> Option<Tensor> {
        let sizes = sizes::broadcast(&condition.sizes()?, &sizes::broadcast(&yes.sizes()?, &no.sizes()?)?)?;
        self.reserve(yes.dtype(), &sizes)?;
        let condition = self.for_copies().broadcast(condition, &sizes)?;
        let conditions = condition.view::<bool>().ok()?;
        self.moved(
            &[&self.broadcast(no, &sizes)?, &self.broadcast(yes, &sizes)?],
            &sizes,
            &mut |cells, width, result| {
                for (at, holds) in conditions.iter().enumerate() {
                    result.extend_from_slice(&cells[usize::from(holds)][at * width..][..width]);
                }
                Some(())
            },
        )
    }

    /// `x` with this many more entries before and after each axis.
    pub fn pad(&self, x: &Tensor, amounts: &[[usize; 2]], padding: Padding<'_>) -> Option<Tensor> {
        let from = x.sizes().filter(|from| from.len() == amounts.len())?;
        let grown = |(size, [before, after]): (&usize, &[usize; 2])| size.checked_add(*before)?.checked_add(*after);
        let to: Vec<usize> = from.iter().zip(amounts).map(grown).collect::<Option<_>>()?;
        self.reserve(x.dtype(), &to)?;
        let mut padded = x.clone();
        for (axis, &[before, after]) in amounts.iter().enumerate().filter(|(_, amounts)| **amounts != [0, 0]) {
            let size = from[axis];
            let take = |position: &dyn Fn(usize) -> usize| self.take_by(&padded, axis, to[axis], position);
            padded = match padding {
                Padding::Constant(value) => {
                    let (value, sizes) = (self.reshape(value, &[])?, padded.sizes()?);
                    let margin = |amount| self.broadcast(&value, &sizes::with_size(&sizes, axis, amount)?);
                    self.concat(&[&margin(before)?, &padded, &margin(after)?], axis)
                }
                _ if size == 0 => None,
                Padding::Edge => take(&|at| at.saturating_sub(before).min(size - 1)),
                Padding::Reflect if before.max(after) >= size => None,
                Padding::Reflect => take(&|at| size - 1 - at.abs_diff(before).abs_diff(size - 1)),
                Padding::Wrap => take(&|at| (at + size - before % size) % size),
            }?;
        }
        Some(padded)
    }
}
