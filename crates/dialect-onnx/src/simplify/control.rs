//! Nodes that only pass values on: identities, dropout in inference, and branches with a known condition.

use ir_core::{Node, Role, Value};
use ir_rewrite::{Match, Patch, Pattern, Rule, var};

use super::constants::scalar;
use super::facts::{Facts, int, operator};
use super::{Rules, any_of, has_supported_opset, onnx, rule};

pub(super) fn rules() -> Rules {
    vec![
        rule("remove-identity", onnx("Identity", [var("x")]), remove_identity),
        Rule::matching("remove-dropout", any_of(&["Dropout"])).when(has_supported_opset).to_patch(remove_dropout),
        Rule::matching("take-branch", onnx("If", [var("condition")])).to_patch(take_branch),
    ]
}

fn is_output(value: Value<'_>) -> bool {
    value.uses().any(|used| used.node().role() != Role::Operation)
}

/// Whether a node is an Identity that names an output. It is not merged with its like, as each output needs a node.
pub(super) fn names_an_output(node: Node<'_>) -> bool {
    operator(node) == "Identity" && node.results().any(is_output)
}

/// Whether a node gives an output that is no tensor. Merging it would make the writer add an Identity, which takes no
/// sequence before opset 14, no optional before 16, and never a sequence of maps.
pub(super) fn gives_a_container_output(node: Node<'_>) -> bool {
    #[rustfmt::skip]
    const OPERATORS: &[&str] = &[
        "Optional", "SequenceConstruct", "SequenceEmpty", "SequenceErase", "SequenceInsert", "SplitToSequence", "ZipMap",
    ];
    OPERATORS.contains(&node.op().name()) && node.results().any(is_output)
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
