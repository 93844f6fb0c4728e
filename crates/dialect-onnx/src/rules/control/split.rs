//! SplitToSequence.

use ir_core::{DType, Dim, TensorShape, Type};
use shape_infer::common::{self, Slice, elements};
use shape_infer::{About, Fact, NodeContext, ShapeError};

use super::sequence::{MOST_ITEMS, Sequence};
use crate::rules::operands::{scalar, with_size};

/// A tensor that is cut along one axis.
struct Whole<'d> {
    dtype: Option<DType>,
    dims: &'d [Dim],
    axis: usize,
}

pub(super) fn split_to_sequence(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (dtype, keeps_axis): (_, bool) = (cx.dtype(0), cx.attr("keepdims")?);
    let Some(dims) = cx.shape(0)?.into_dims() else { return shapeless(dtype, Dim::unknown()).state(cx, 0) };
    let whole = Whole { dtype, dims: &dims, axis: common::axis(cx.attr("axis")?, dims.len())? };
    let mut size = Dim::unknown();
    let pieces = match (cx.shape(1)?.dims(), cx.ints(1)) {
        _ if !cx.has_operand(1) => whole.slices(cx, keeps_axis),
        (Some([]), _) => {
            size = scalar(cx, 1)?;
            whole.chunks(cx, &size, keeps_axis)?
        }
        // Execution takes an empty list for none.
        (Some([count]), _) if *count == 0 => whole.slices(cx, keeps_axis),
        (Some([_]), Some(sizes)) => {
            sizes.iter().try_for_each(|size| cx.require_at_least(size, 0)).about("the size of a piece")?;
            cx.require_equal(whole.length(), &sizes.iter().sum()).about("the split axis and the sum of the pieces")?;
            whole.pieces(cx, &sizes)
        }
        (Some([count]), None) => {
            cx.assume_positive(count)?;
            Sequence::uniform(whole.piece(&Dim::unknown()), count.clone())
        }
        (Some(more), _) => {
            return Err(ShapeError::Rank { expected: 1, found: more.len() }.about("the sizes of the pieces"));
        }
        (None, _) if keeps_axis => Sequence::uniform(whole.piece(&Dim::unknown()), Dim::unknown()),
        (None, _) => shapeless(dtype, Dim::unknown()),
    };
    if pieces.is_ragged_along(whole.axis) && !whole.length().is_unknown() {
        return pieces.state_as_cut(cx, whole.axis, [whole.length().clone(), size]);
    }
    pieces.state(cx, 0)
}

/// So many pieces of unknown rank.
fn shapeless(dtype: Option<DType>, count: Dim) -> Sequence {
    Sequence::uniform(Type::tensor(dtype, TensorShape::unknown()), count)
}

impl Whole<'_> {
    fn length(&self) -> &Dim {
        &self.dims[self.axis]
    }

    fn piece(&self, size: &Dim) -> Type {
        Type::tensor(self.dtype, with_size(self.dims, self.axis, size))
    }

    fn pieces(&self, cx: &NodeContext<'_>, sizes: &[Dim]) -> Sequence {
        Sequence::of_items(cx, self.dtype, self.items(cx, sizes).collect())
    }

    /// The pieces of these sizes, with their elements if those of the whole are known.
    fn items(&self, cx: &NodeContext<'_>, sizes: &[Dim]) -> impl Iterator<Item = Fact> {
        sizes.iter().scan(Dim::ZERO, |start, size| {
            let cut = (self.axis, Slice::consecutive(start.clone(), size.clone()));
            *start += size;
            let contents = elements::sliced(cx.fact(0), &[cut], &with_size(self.dims, self.axis, size));
            Some(Fact::new(self.piece(size), contents))
        })
    }

    /// One piece for each entry of the axis.
    fn slices(&self, cx: &NodeContext<'_>, keeps_axis: bool) -> Sequence {
        let slice = Type::tensor(self.dtype, common::reduce(self.dims, &[self.axis], keeps_axis));
        if let Some(count @ 1..=MOST_ITEMS) = elements::count(&self.dims[self.axis..=self.axis])
            && cx.contents(0).is_some()
        {
            let ones = vec![Dim::ONE; count];
            let items = self
                .items(cx, &ones)
                .map(|item| Fact::new(slice.clone(), slice.dims().and_then(|dims| elements::reshaped(&item, dims))));
            return Sequence::of_items(cx, self.dtype, items.collect());
        }
        Sequence::uniform(slice, self.length().clone())
    }

    /// Pieces of one size, but for a shorter last one.
    fn chunks(&self, cx: &mut NodeContext<'_>, size: &Dim, keeps_axis: bool) -> Result<Sequence, ShapeError> {
        if *size == 1 {
            return Ok(self.slices(cx, keeps_axis));
        }
        cx.require_at_least(size, 1).about("the size of a piece")?;
        let count = cx.div_floor(&(self.length() + size - 1), size)?;
        // The specification ignores `keepdims` here, but execution drops the axis, and fails unless that has size 1.
        if !keeps_axis && !cx.is_non_negative(&(size.min(self.length()) - 2)) {
            return Ok(shapeless(self.dtype, count));
        }
        let last = self.length() - (&count - 1) * size;
        Ok(match count.as_constant().and_then(|count| usize::try_from(count).ok()) {
            _ if cx.provably_equal(&last, size) == Some(true) => Sequence::uniform(self.piece(size), count),
            Some(count @ 1..=MOST_ITEMS) => self.pieces(cx, &[vec![size.clone(); count - 1], vec![last]].concat()),
            _ => Sequence::uniform(self.piece(&Dim::unknown()), count),
        })
    }
}
