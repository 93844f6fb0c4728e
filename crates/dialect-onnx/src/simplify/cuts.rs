//! Slices, splits and concatenations.

use ir_core::{Node, Tensor, Value};
use ir_rewrite::{Match, Patch, Pattern, Rule, any, any_run, copy_of, var};

use super::constants::{ints, parameter};
use super::facts::{Facts, fusible_as, int, made_by, operator, opset, position};
use super::templates::vector;
use super::{Rules, any_of, fusion, has_supported_opset, is_quantised, onnx, rule};
use crate::Domain;

/// An axis, with the start, end and step of a slice along it.
type Cut = (usize, [i64; 3]);

/// Joining nested concatenations copies their operand lists, so it stops at this length.
const MOST_PARTS: usize = 256;

pub(super) fn rules() -> Rules {
    vec![
        rule("remove-lone-part", onnx("Concat", [var("x")]), |_| Some(var("x"))),
        rule("remove-lone-part", onnx("Split", [var("x"), any_run()]).results(1), |_| Some(var("x"))),
        rule("remove-empty-parts", any_of(&["Concat"]), remove_empty_parts),
        fusion("merge-concats", any_of(&["Concat"]), merge_concats),
        fusion("rejoin-split", any_of(&["Concat"]), rejoin_split),
        fusion("merge-slices", onnx("Slice", [any_of(&["Slice"]), any_run()]), merge_slices),
        fusion("pick-part", onnx("Slice", [onnx("Concat", [any(), any_run()]), any_run()]), pick_part),
        Rule::matching("slices-to-split", any_of(&["Slice", "Gather"]))
            .when(has_supported_opset)
            .to_patch(slices_to_split),
    ]
}

/// What a Slice cuts, if its parameters are constants.
pub(super) fn cuts_of(slice: Node<'_>, rank: usize) -> Option<Vec<Cut>> {
    let (starts, ends) = (parameter(slice, "starts", 1)?, parameter(slice, "ends", 2)?);
    let (axes, steps) = (parameter(slice, "axes", 3)?, parameter(slice, "steps", 4)?);
    let cut = |at: usize| {
        let axis = position(axes.get(at).copied().unwrap_or(at as i64), rank)?;
        Some((axis, [starts[at], *ends.get(at)?, steps.get(at).copied().unwrap_or(1)]))
    };
    (0..starts.len()).map(cut).collect()
}

/// A Slice in the opset of the node `beside`. Before opset 10, every step must be 1.
pub(super) fn slice(x: Value<'_>, cuts: &[Cut], beside: Node<'_>) -> Pattern {
    let [starts, ends, steps] = [0, 1, 2].map(|part| Vec::from_iter(cuts.iter().map(|(_, cut)| cut[part])));
    let axes = Vec::from_iter(cuts.iter().map(|&(axis, _)| axis as i64));
    match opset(beside) {
        10.. => onnx("Slice", [x.into(), vector(starts), vector(ends), vector(axes), vector(steps)]),
        _ => onnx("Slice", [x.into()]).attr("starts", starts).attr("ends", ends).attr("axes", axes),
    }
}

fn axis_of(found: &Match<'_>, node: Node<'_>) -> Option<usize> {
    position(int(node, "axis")?, found.sizes_of(node.result(0)?)?.len())
}

fn remove_empty_parts(found: &Match<'_>) -> Option<Pattern> {
    let (root, axis) = (found.root(), axis_of(found, found.root())?);
    let is_empty =
        |part: &Value<'_>| found.sizes_of(*part).and_then(|sizes| sizes.get(axis)).is_some_and(|it| *it == 0);
    let kept = Vec::from_iter(root.operands().flatten().filter(|part| !is_empty(part)));
    // Execution overlooks the other sizes of an empty operand, so the result's may be those of one that goes.
    let (first, result) = (found.sizes_of(*kept.first()?)?, found.result_sizes()?);
    let keeps_sizes =
        || first.iter().zip(result).enumerate().all(|(at, (own, all))| at == axis || found.equal(own, all));
    (kept.len() < root.operands().len() && keeps_sizes()).then(|| copy_of(root, kept.into_iter().map(Pattern::from)))
}

fn merge_concats(found: &Match<'_>) -> Option<Pattern> {
    let (root, axis) = (found.root(), axis_of(found, found.root())?);
    let mut parts = Vec::new();
    for part in root.operands().flatten() {
        match fusible_as(part, "Concat").filter(|&inner| axis_of(found, inner) == Some(axis)) {
            Some(inner) => parts.extend(inner.operands().flatten()),
            None => parts.push(part),
        }
    }
    let is_merged = (root.operands().len() + 1..=MOST_PARTS).contains(&parts.len());
    is_merged.then(|| copy_of(root, parts.into_iter().map(Pattern::from)))
}

fn rejoin_split(found: &Match<'_>) -> Option<Pattern> {
    let root = found.root();
    let split = made_by(root.operand(0)?, "Split")?;
    let is_in_order = root.operands().flatten().map(Value::id).eq(split.results().map(Value::id));
    (is_in_order && axis_of(found, split)? == axis_of(found, root)?).then(|| split.operand(0).map(Pattern::from))?
}

fn merge_slices(found: &Match<'_>) -> Option<Pattern> {
    let (root, rank) = (found.root(), found.result_sizes()?.len());
    let first = fusible_as(root.operand(0)?, "Slice")?;
    let mut cuts = cuts_of(first, rank)?;
    for (axis, outer) in cuts_of(root, rank)? {
        match cuts.iter_mut().find(|(known, _)| *known == axis) {
            None => cuts.push((axis, outer)),
            Some((_, inner)) => {
                // A bound that counts from the end depends on where the first slice was clamped.
                let ([start @ (0..), end @ (0..), 1], [skip @ (0..), take @ (0..), step @ (1..)]) = (*inner, outer)
                else {
                    return None;
                };
                *inner = [start.saturating_add(skip), end.min(start.saturating_add(take)), step];
            }
        }
    }
    Some(slice(first.operand(0)?, &cuts, root))
}

/// The axis and the range along it that a node takes from its first operand, if that axis has a fixed size.
fn range_of(found: &Match<'_>, node: Node<'_>) -> Option<(usize, i64, i64)> {
    let sizes = found.sizes_of(node.operand(0)?)?;
    let (axis, start, end) = match operator(node) {
        "Slice" => match cuts_of(node, sizes.len())?[..] {
            [(axis, [start, end, 1])] => (axis, start, end),
            _ => return None,
        },
        "Gather" if found.sizes_of(node.operand(1)?)?.len() == 1 => {
            let indices = ints(node.operand(1)?)?;
            let (first, last) = (*indices.first()?, *indices.last()?);
            let axis = position(int(node, "axis")?, sizes.len())?;
            let is_range = first >= 0 && last < sizes[axis].as_constant()? && indices.into_iter().eq(first..=last);
            is_range.then(|| (axis, first, last + 1))?
        }
        _ => return None,
    };
    let size = sizes[axis].as_constant()?;
    let [start, end] = [start, end].map(|bound| if bound < 0 { (bound + size).max(0) } else { bound.min(size) });
    (start < end).then_some((axis, start, end))
}

fn pick_part(found: &Match<'_>) -> Option<Pattern> {
    let (axis, start, _) = range_of(found, found.root())?;
    let concat = found.root().operand(0)?.producer().filter(|&concat| axis_of(found, concat) == Some(axis))?;
    let mut offset = 0_i64;
    for part in concat.operands().flatten() {
        if offset == start && found.has_result_sizes(part) {
            return Some(part.into());
        }
        offset = offset.checked_add(found.sizes_of(part)?.get(axis)?.as_constant()?)?;
    }
    None
}

/// Starts at the slice that takes the beginning of an axis, and looks for those that take the rest.
fn slices_to_split(found: &Match<'_>) -> Option<Patch> {
    let root = found.root();
    let (whole, (axis, 0, mut end)) = (root.operand(0)?, range_of(found, root)?) else { return None };
    // `recompute-sizes` would undo the Split of a list of sizes.
    if found.elements_of(whole).is_some() || is_quantised(root) {
        return None;
    }
    let size = found.sizes_of(whole)?[axis].as_constant()?;
    let users = whole.uses().filter(|used| used.position() == 0).map(|used| used.node());
    let siblings = users.filter(|&node| node.region().id() == root.region().id() && !is_quantised(node));
    let ranges = Vec::from_iter(siblings.filter_map(|node| Some((node, range_of(found, node)?))));
    let (mut pieces, mut lengths) = (vec![root], vec![end]);
    while end < size {
        let &(next, (.., stop)) = ranges.iter().find(|(_, (own, start, _))| (*own, *start) == (axis, end))?;
        pieces.push(next);
        lengths.push(stop - end);
        end = stop;
    }
    let mut patch = (pieces.len() > 1).then(|| found.patch())?;
    let x = patch.link(whole);
    let split = if opset(root) >= 13 {
        let lengths = patch.constant(&Domain::Default, Tensor::vector(lengths)).ok()?.value().ok()?;
        patch.op(&Domain::Default, "Split", [x, lengths])
    } else {
        patch.op(&Domain::Default, "Split", [x]).attr("split", lengths)
    };
    let split = split.attr("axis", axis).results(pieces.len()).finish().ok()?;
    let results = Vec::from_iter(patch.node(split).ok()?.results().map(Value::id));
    for (piece, result) in pieces.into_iter().zip(results) {
        patch.replace(piece.result(0)?, result);
    }
    Some(patch)
}
