//! Sequences whose items are known, so that their users can read the tensors directly.

use ir_core::{Node, Tensor, Value};
use ir_rewrite::{Match, Pattern, any, any_run, constant, run, var};

use super::constants::ints;
use super::cuts::slice;
use super::facts::{Facts, fusible_as, int, made_by, position};
use super::templates::operands;
use super::{Rules, any_of, onnx, rule};

/// Each insertion that is merged copies the list of items, so merging stops at this length.
const MOST_ITEMS: usize = 256;

pub(super) fn rules() -> Rules {
    let items = || onnx("SequenceConstruct", [run("items")]);
    vec![
        rule("build-sequence", onnx("SequenceInsert", [var("sequence"), var("item"), any_run()]), build_sequence),
        rule("pick-item", onnx("SequenceAt", [items(), var("index")]), pick_item),
        rule("pick-piece", onnx("SequenceAt", [any_of(&["SplitToSequence"]).named("pieces"), any()]), pick_piece),
        rule("join-items", onnx("ConcatFromSequence", [items()]), |found| {
            let joined = onnx("Concat", [run("items")]).attr("axis", int(found.root(), "axis")?);
            (int(found.root(), "new_axis")? == 0).then_some(joined)
        }),
    ]
}

fn only_int(value: Value<'_>) -> Option<i64> {
    if let [only] = ints(value)?[..] { Some(only) } else { None }
}

fn build_sequence(found: &Match<'_>) -> Option<Pattern> {
    let sequence = found.value("sequence")?;
    let mut items = match made_by(sequence, "SequenceEmpty") {
        Some(_) => Vec::new(),
        None => operands(fusible_as(sequence, "SequenceConstruct").filter(|node| node.operands().len() < MOST_ITEMS)?),
    };
    let at = found.root().operand(2).map_or(Some(items.len() as i64), only_int)?;
    let at = if at == items.len() as i64 { items.len() } else { position(at, items.len())? };
    items.insert(at, found.value("item")?.into());
    Some(onnx("SequenceConstruct", items))
}

fn pick_item(found: &Match<'_>) -> Option<Pattern> {
    let items = found.run("items");
    items[position(only_int(found.value("index")?)?, items.len())?].map(Pattern::from)
}

fn pick_piece(found: &Match<'_>) -> Option<Pattern> {
    let (split, index) = (found.node("pieces")?, only_int(found.root().operand(1)?)?);
    let whole = split.operand(0)?;
    let sizes = found.sizes_of(whole)?;
    let axis = position(int(split, "axis")?, sizes.len())?;
    let drops_axis = int(split, "keepdims")? == 0;
    if drops_axis && split.operand(1).is_none() {
        return Some(onnx("Gather", [whole.into(), constant(Tensor::scalar(index))]).attr("axis", axis));
    }
    // A Slice keeps the axis. Given one length for all pieces, onnxruntime drops it, against the specification.
    if drops_axis && found.result_sizes()?.len() != sizes.len() {
        return None;
    }
    let (start, end) = piece(split, index, sizes[axis].as_constant())?;
    Some(slice(whole, &[(axis, [start, end, 1])], split))
}

/// Where one piece of a `SplitToSequence` starts and ends, on an axis of `size`.
fn piece(split: Node<'_>, index: i64, size: Option<i64>) -> Option<(i64, i64)> {
    let length = match split.operand(1) {
        None => 1,
        Some(lengths) if lengths.as_constant()?.shape().rank() == Some(0) => only_int(lengths).filter(|&it| it > 0)?,
        Some(lengths) => {
            let lengths = ints(lengths)?;
            let at = position(index, lengths.len())?;
            let start = lengths[..at].iter().try_fold(0_i64, |sum, &length| sum.checked_add(length))?;
            return Some((start, start.checked_add(lengths[at])?));
        }
    };
    let index = if index < 0 { index + (size?.checked_add(length - 1)?) / length } else { index };
    let start = index.checked_mul(length).filter(|&start| start >= 0)?;
    Some((start, start.checked_add(length)?))
}
