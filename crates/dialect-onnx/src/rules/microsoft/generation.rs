//! Text generation: searches that run a decoder token by token, and their helpers.

use ir_core::{Dim, TensorShape, Type};
use shape_infer::{About, Fact, NodeContext, Runs, ShapeError};

use super::operands::{ANY, expect, wrong_rank};
use crate::rules::operands::{dims_of_rank_at_least, scalar};

/// The sizes that all kinds of search have.
struct Search {
    batch: Dim,
    /// The length of a finished sequence.
    length: Dim,
    /// The number of tokens that are generated.
    steps: Dim,
    vocabulary: Dim,
}

impl Search {
    fn new(cx: &mut NodeContext<'_>) -> Result<Self, ShapeError> {
        // Other models have an encoder, and their input is not the start of the sequence.
        let continues_input = cx.attr::<i64>("model_type")? == 0;
        let vocabulary = infer_graphs(cx, continues_input)?;
        let (input, length) = (dims_of_rank_at_least(cx, 0, 2)?, scalar(cx, 1).about("`max_length`")?);
        let steps = if continues_input { &length - &input[1] } else { Dim::unknown() };
        cx.require_at_least(&steps, 1).about("what the input leaves of `max_length`")?;
        Ok(Self { batch: input[0].clone(), length, steps, vocabulary })
    }
}

/// Infers the encoder and the decoders, and gives the size of the vocabulary.
fn infer_graphs(cx: &mut NodeContext<'_>, is_decoder_only: bool) -> Result<Dim, ShapeError> {
    let decoder: usize = cx.attr("decoder")?;
    let mut vocabulary = Dim::unknown();
    for region in 0..cx.node().regions().len() {
        // A decoder takes a matrix of tokens first. Without an encoder, their positions and their mask follow.
        let matrices = if region != decoder {
            0
        } else if is_decoder_only {
            3
        } else {
            1
        };
        let parameters = vec![Fact::from(Type::tensor(None, TensorShape::of_rank(2))); matrices];
        let results = cx.infer_region(region, Runs::Maybe, &parameters)?.unwrap_or_default();
        if let Some([_, _, logits]) = results.first().and_then(|first| first.ty.dims()).filter(|_| region == decoder) {
            vocabulary = logits.clone();
        }
    }
    Ok(match cx.attr::<i64>("vocab_size")? {
        stated @ 1.. => stated.into(),
        _ => vocabulary,
    })
}

/// GreedySearch and Sampling.
pub(super) fn greedy_search(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let Search { batch, length, vocabulary, .. } = Search::new(cx)?;
    cx.set_shape(0, [&batch, &length])?;
    cx.set_shape(1, [batch, vocabulary])
}

/// BeamSearch and WhisperBeamSearch.
pub(super) fn beam_search(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let Search { batch, length, steps, vocabulary } = Search::new(cx)?;
    let (beams, returned) = (scalar(cx, 3)?, scalar(cx, 4)?);
    cx.require_at_most(&returned, &beams).about("`num_return_sequences` and `num_beams`")?;
    let returned = if returned.is_unknown() { cx.fresh_size(0, 1) } else { returned };
    cx.set_shape(0, [&batch, &returned, &length])?;
    cx.set_shape(1, [&batch, &returned])?;
    cx.set_shape(2, [&steps, &batch, &beams, &vocabulary])?;
    cx.set_shape(3, [&batch, &returned, ANY, ANY, ANY])?;
    cx.set_shape(4, [batch])
}

pub(super) fn n_gram_repeat_block(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let [batch, _] = cx.operand_dims(0)?;
    expect(cx, 1, [&batch, ANY])?;
    cx.same_shape(1, 0)
}

pub(super) fn bifurcation_detector(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    (0..2).try_for_each(|tokens| expect(cx, tokens, [ANY]))?;
    cx.same_shape(2, 1)?;
    // How many of the predicted tokens are accepted depends on their values.
    if cx.has_operand(3) { cx.set_shape(0, [ANY]) } else { cx.same_shape(1, 0) }
}

pub(super) fn speculative_prefix_commit(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(3, 1)?;
    cx.same_shape(4, 2)?;
    let batch = if let [batch, _] = &*cx.dims(0)? { batch.clone() } else { Dim::ONE };
    cx.set_shape(0, [batch])
}

pub(super) fn tokenizer(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let mut dims = dims_of_rank_at_least(cx, 0, 1)?.to_vec();
    if dims.len() > 2 {
        return Err(wrong_rank(cx, 0, "1 or 2"));
    }
    if dims.contains(&Dim::ZERO) {
        // An empty input gets no axis of tokens, and loses its strings.
        let last = dims.len() - 1;
        dims[last] = Dim::ZERO;
    } else {
        dims.iter().try_for_each(|size| cx.assume_positive(size))?;
        dims.push(Dim::unknown());
    }
    cx.set_shape(0, dims)
}
