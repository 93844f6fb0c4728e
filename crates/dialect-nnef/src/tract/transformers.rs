//! The registry `tract_transformers`: attention, and what surrounds it.

use ir_core::{Dim, OpDecl};
use shape_infer::{About, NodeContext, ShapeError, common};

use super::core;
use crate::family::{Family, Inferred, family};
use crate::standard::attributes::{axis, check_length, list};
use crate::standard::elementwise;
use crate::standard::layout::input_dims;

pub(crate) const OPERATIONS: &[Family] = &[
    family(
        "tract_transformers_silu tract_transformers_rotate_half",
        "fragment _(input: tensor<scalar>) -> (y: tensor<scalar>)",
        elementwise::unary,
    ),
    family(
        "tract_transformers_gelu_approx",
        "fragment _(input: tensor<scalar>, fast_impl: logical = false) -> (output: tensor<scalar>)",
        elementwise::unary,
    ),
    family(
        "tract_transformers_rms_norm",
        "fragment _(input: tensor<scalar>, axis: integer, eps: scalar = 1e-6) -> (output: tensor<scalar>)",
        core::along_axis,
    ),
    family(
        "tract_transformers_apply_rope",
        "fragment _(input: tensor<scalar>, cos: tensor<scalar>, sin: tensor<scalar>) -> (output: tensor<scalar>)",
        stretched_input,
    ),
    family(
        "tract_transformers_scaled_masked_softmax",
        "fragment _(input: tensor<scalar>, mask: tensor<scalar>, scale: scalar,
            post_softmax_mask: logical = false) -> (output: tensor<scalar>)",
        stretched_input,
    ),
    family(
        "tract_transformers_diag_gather",
        "fragment _(input: tensor<scalar>, offset: integer, out_len: integer) -> (output: tensor<scalar>)",
        diag_gather,
    ),
    family(
        "tract_moe_ffn",
        "fragment _(x: tensor<scalar>, wg: tensor<scalar>, w1: tensor<scalar>, w2: tensor<scalar>,
            w3: tensor<scalar> = false, wg_bias: tensor<scalar> = false, w1_bias: tensor<scalar> = false,
            w3_bias: tensor<scalar> = false, w2_bias: tensor<scalar> = false, k: integer, activation: string,
            gate: string, act_alpha: scalar = false, act_limit: scalar = false, expert_layout: string = 'canonical')
            -> (output: tensor<scalar>)",
        elementwise::unary,
    ),
    family(
        "tract_transformers_sdpa",
        "fragment _(q: tensor<scalar>, k: tensor<scalar>, v: tensor<scalar>, mask: tensor<scalar> = false,
            scale: scalar = false, datum_type: string, acc_datum_type: string, is_causal: logical)
            -> (output: tensor<scalar>)",
        sdpa,
    ),
    family(
        "tract_transformers_dyn_kv_cache",
        "fragment _(input: tensor<scalar>, name: string, axis: integer, datum_type: string,
            past_sequence_shape: integer[], input_sequence_shape: integer[]) -> (output: tensor<scalar>)",
        kv_cache,
    )
    .refined(OpDecl::impure)
    .admitting_symbols(),
    family(
        "tract_transformers_quantized_dyn_kv_cache",
        "fragment _(input: tensor<scalar>, name: string, axis: integer, bits: integer, per_channel: logical,
            datum_type: string, past_sequence_shape: integer[], input_sequence_shape: integer[])
            -> (output: tensor<scalar>)",
        kv_cache,
    )
    .refined(OpDecl::impure)
    .admitting_symbols(),
    family(
        "tract_transformers_quantized_kv_sdpa tract_transformers_window_kv_sdpa",
        "fragment _(q: tensor<scalar>, k: tensor<scalar>, v: tensor<scalar>, axis: integer, window: integer = false,
            scale: scalar = false) -> (output: tensor<scalar>)",
        elementwise::unary,
    )
    .refined(OpDecl::impure),
    family(
        "tract_transformers_causal_conv1d_update tract_qwen35_causal_conv1d_update",
        "fragment _(input: tensor<scalar>, weight: tensor<scalar>, initial_state: tensor<scalar>)
            -> (output: tensor<scalar>, final_state: tensor<scalar>)",
        |cx| cx.same_type(0, 0).and_then(|()| cx.same_type(2, 1)),
    ),
    family(
        "tract_transformers_gdn_recurrent tract_qwen35_gdn_recurrent",
        "fragment _(query: tensor<scalar>, key: tensor<scalar>, value: tensor<scalar>, log_decay: tensor<scalar>,
            beta: tensor<scalar>, initial_state: tensor<scalar>) -> (output: tensor<scalar>,
            final_state: tensor<scalar>)",
        gdn_recurrent,
    ),
];

/// tract declares the input's shape, but a run broadcasts all the operands, with their *last* axes aligned.
fn stretched_input(cx: &mut NodeContext<'_>) -> Inferred {
    let shape = common::broadcast_operands(cx, 0..cx.operand_count())?;
    cx.set_result(0, cx.dtype(0), shape)
}

/// Takes `out_len` items from each row, starting one further left in each.
fn diag_gather(cx: &mut NodeContext<'_>) -> Inferred {
    let mut dims = input_dims(cx)?.to_vec();
    let [.., _, columns] = &mut dims[..] else { return Err(ShapeError::invalid("the input needs rows and columns")) };
    *columns = cx.attr("out_len")?;
    cx.set_result(0, cx.dtype(0), dims)
}

/// Attention over `[batch, heads, length, width]`, where the heads may be left out.
fn sdpa(cx: &mut NodeContext<'_>) -> Inferred {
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
fn kv_cache(cx: &mut NodeContext<'_>) -> Inferred {
    let (mut dims, past) = (input_dims(cx)?.to_vec(), list::<Dim>(cx, "past_sequence_shape")?);
    check_length("past_sequence_shape", past.len(), dims.len())?;
    let axis = axis(cx, dims.len())?;
    dims[axis] += &past[axis];
    cx.set_result(0, cx.dtype(0), dims)
}

/// The value may have more heads than the query and the key.
fn gdn_recurrent(cx: &mut NodeContext<'_>) -> Inferred {
    const VALUE: usize = 2;
    const INITIAL_STATE: usize = 5;
    cx.require_shape(1, cx.shape(0)?).about("the key, against the query")?;
    cx.set_dtype(0, cx.dtype(0))?;
    cx.same_shape(VALUE, 0)?;
    cx.same_type(INITIAL_STATE, 1)
}
