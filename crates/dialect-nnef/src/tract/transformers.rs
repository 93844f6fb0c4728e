//! The operations of `tract_transformers` that do not simply keep their input's type.

use ir_core::Dim;
use shape_infer::{About, NodeContext, ShapeError};

use crate::catalog::Inferred;
use crate::standard::attributes::{axis, check_length, list};
use crate::standard::layout::input_dims;

/// Attention over `[batch, heads, length, width]`, where the heads may be left out.
pub(super) fn sdpa(cx: &mut NodeContext<'_>) -> Inferred {
    let mut output = input_dims(cx)?.to_vec();
    let rank = output.len();
    if !(3..=4).contains(&rank) {
        return Err(ShapeError::invalid(format!("the query must have rank 3 or 4, but has rank {rank}")));
    }
    let (key, value) = (cx.operand_of_rank(1, rank)?, cx.operand_of_rank(2, rank)?);
    cx.require_equal(&output[0], &key[0]).about("the batch of the query and the key")?;
    cx.require_equal(&output[rank - 1], &key[rank - 1]).about("the width of the query and the key")?;
    for (key, value) in key.iter().zip(value.iter()).take(rank - 1) {
        cx.require_equal(key, value).about("the key and the value")?;
    }
    if rank == 4 {
        cx.div_exact(&output[1], &key[1]).about("the query's heads, over the key's")?;
    }
    output[rank - 1] = value[rank - 1].clone();
    cx.set_result(0, cx.dtype(0), output)
}

/// Gives its input after all that it was given in earlier runs.
pub(super) fn kv_cache(cx: &mut NodeContext<'_>) -> Inferred {
    let (mut dims, past) = (input_dims(cx)?.to_vec(), list::<Dim>(cx, "past_sequence_shape")?);
    check_length("past_sequence_shape", past.len(), dims.len())?;
    let axis = axis(cx, dims.len())?;
    dims[axis] += &past[axis];
    cx.set_result(0, cx.dtype(0), dims)
}

pub(super) fn gdn_recurrent(cx: &mut NodeContext<'_>) -> Inferred {
    const INITIAL_STATE: usize = 5;
    (0..=INITIAL_STATE).try_for_each(|operand| cx.shape(operand).map(drop))?;
    (0..3).try_for_each(|operand| cx.same_type(operand, 0))?;
    cx.same_type(INITIAL_STATE, 1)
}
