//! Nodes that only pass values on: identities, branches with a known condition, and sequences of known items.

use ir_core::{Node, Role, Tensor, Value};
use ir_rewrite::{Match, Patch, Pattern, Rule, any, any_run, constant, run, var};

use super::cuts::slice;
use super::facts::{Facts, fusible, int, ints, made_by, operands, operator, position, scalar};
use super::{Rules, any_of, has_rules, onnx, rule};

pub(super) fn rules() -> Rules {
    let items = || onnx("SequenceConstruct", [run("items")]);
    vec![
        rule("remove-identity", onnx("Identity", [var("x")]), remove_identity),
        Rule::matching("remove-dropout", any_of(&["Dropout"])).when(has_rules).to_patch(remove_dropout),
        Rule::matching("take-branch", onnx("If", [var("condition")])).to_patch(take_branch),
        rule("build-sequence", onnx("SequenceInsert", [var("sequence"), var("item"), any_run()]), build_sequence),
        rule("pick-item", onnx("SequenceAt", [items(), var("index")]), pick_item),
        rule("pick-piece", onnx("SequenceAt", [any_of(&["SplitToSequence"]).named("pieces"), any()]), pick_piece),
        rule("join-items", onnx("ConcatFromSequence", [items()]), |found| {
            let joined = onnx("Concat", [run("items")]).attr("axis", int(found.root(), "axis")?);
            (int(found.root(), "new_axis")? == 0).then_some(joined)
        }),
    ]
}

fn is_output(value: Value<'_>) -> bool {
    value.uses().any(|used| used.node().role() != Role::Operation)
}

/// Whether a node is an Identity that gives an output its name. Two such nodes are no duplicates in a file.
pub(super) fn names_an_output(node: Node<'_>) -> bool {
    operator(node) == "Identity" && node.results().any(is_output)
}

/// A file needs a node of its own for each output, so the writer would put some identities back.
fn remove_identity(found: &Match<'_>) -> Option<Pattern> {
    let (root, x) = (found.root(), found.value("x")?);
    let is_computed_here = |node: Node<'_>| node.role() == Role::Operation && node.region().id() == root.region().id();
    let may_be_output = x.producer().is_some_and(is_computed_here) && !is_output(x);
    (may_be_output || !is_output(root.result(0)?)).then(|| x.into())
}

fn remove_dropout(found: &Match<'_>) -> Option<Patch> {
    let root = found.root();
    let may_train = root.operand(2).is_some_and(|mode| scalar(mode) != Some(0.0));
    if may_train || root.result(1).is_some_and(|mask| mask.uses().next().is_some()) {
        return None;
    }
    let mut patch = found.patch();
    let data = patch.link(root.operand(0)?);
    patch.replace(root.result(0)?, data).remove(root.id());
    Some(patch)
}

fn take_branch(found: &Match<'_>) -> Option<Patch> {
    let [condition] = found.elements_of(found.value("condition")?)? else { return None };
    let name = if condition.as_constant()? == 0 { "else_branch" } else { "then_branch" };
    Patch::inline_region(found.root(), usize::try_from(int(found.root(), name)?).ok()?, &[]).ok()
}

fn only_int(value: Value<'_>) -> Option<i64> {
    if let [only] = ints(value)?[..] { Some(only) } else { None }
}

fn build_sequence(found: &Match<'_>) -> Option<Pattern> {
    let sequence = found.value("sequence")?;
    let mut items = match made_by(sequence, "SequenceEmpty") {
        Some(_) => Vec::new(),
        None => operands(fusible(sequence).filter(|&node| operator(node) == "SequenceConstruct")?),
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
    if split.operand(1).is_none() && int(split, "keepdims")? == 0 {
        return Some(onnx("Gather", [whole.into(), constant(Tensor::scalar(index))]).attr("axis", axis));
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
