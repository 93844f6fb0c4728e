//! Decides which nodes to replace by constants. The arithmetic is each dialect's own.
//!
//! A fold is worth it only while the file does not grow. Its results may take the bytes of the operands that nothing
//! else reads, and those of the node itself, so a tied weight is not stored twice and an `Expand` stays one.

use ir_core::{Dim, Node, Role, Tensor, Value};
use shape_infer::{Contents, FoldBudget, ShapeRule, Shapes};

use crate::Patch;

pub(crate) const FOLD_CONSTANTS: &str = "fold-constants";
pub(crate) const FOLD_SIZES: &str = "fold-sizes";

/// About what a node takes in a file, with its names and its declared type.
const BYTES_A_NODE: usize = 256;

/// Past this many users, a constant is taken to stay in the file whichever of them are folded.
const MOST_SHARERS: usize = 8;

/// The most bytes that a node's results may take as constants without making the file larger.
fn room_for_results(node: Node<'_>) -> usize {
    let mut operands: Vec<Value<'_>> = node.operands().flatten().collect();
    operands.sort_by_key(|value| value.id());
    operands.dedup_by_key(|value| value.id());
    operands.into_iter().filter_map(|value| bytes_freed(value, node)).fold(BYTES_A_NODE, usize::saturating_add)
}

/// The bytes of a constant that folding `node` frees. The users of a small one share them, if they can all be folded.
fn bytes_freed(operand: Value<'_>, node: Node<'_>) -> Option<usize> {
    let tensor = operand.as_constant()?;
    let users = operand.uses().map(|used| used.node());
    if users.clone().all(|user| user.id() == node.id()) {
        return tensor.byte_count();
    }
    let count = users.clone().take(MOST_SHARERS + 1).count();
    let may_fold = |user: Node<'_>| {
        user.role() == Role::Operation && user.operands().flatten().all(|it| it.as_constant().is_some())
    };
    (tensor.is_small() && count <= MOST_SHARERS && users.clone().all(may_fold))
        .then(|| Some(tensor.byte_count()? / count))?
}

/// The patch that replaces a node of constant operands by its results.
pub(crate) fn fold_constants(node: Node<'_>, rules: &dyn ShapeRule, budget: &mut FoldBudget) -> Option<Patch> {
    if node.op().decl().is_constant() {
        return None;
    }
    let operands = node.operands().map(|operand| operand.map_or(Some(None), |value| value.as_constant().map(Some)));
    let operands: Vec<Option<Tensor>> = operands.collect::<Option<_>>()?;
    let most = budget.result_bytes();
    budget.set_result_bytes(most.min(room_for_results(node)));
    let results = shape_infer::fold(rules, node, &operands, budget);
    budget.set_result_bytes(most);
    replace_by(FOLD_CONSTANTS, node, results?)
}

/// The patch that replaces a node by constants if inference knows its every element, as it does for a fixed shape.
pub(crate) fn fold_sizes(node: Node<'_>, shapes: &Shapes<'_>) -> Option<Patch> {
    let known = |value: Value<'_>| {
        let (ty, Contents::Ints(elements)) = (shapes.type_of(value.id()), shapes.contents(value.id())?) else {
            return None;
        };
        let numbers: Vec<i64> = elements.iter().map(Dim::as_constant).collect::<Option<_>>()?;
        Tensor::from_ints(ty.dtype()?, ty.as_tensor()?.shape(), numbers).ok()
    };
    let decl = node.op().decl();
    let is_foldable = decl.is_pure() && !decl.is_constant() && node.regions().len() == 0 && node.results().len() > 0;
    let results = is_foldable.then(|| node.results().map(known).collect::<Option<Vec<_>>>())??;
    let bytes: usize = results.iter().filter_map(Tensor::byte_count).sum();
    (bytes <= room_for_results(node)).then(|| replace_by(FOLD_SIZES, node, results))?
}

fn replace_by(name: &str, node: Node<'_>, results: Vec<Tensor>) -> Option<Patch> {
    let mut patch = Patch::new(name, node.graph());
    for (result, tensor) in node.results().zip(results) {
        let constant = patch.constant_beside(node.op().dialect(), tensor).ok()?.value().ok()?;
        patch.replace(result, constant);
    }
    patch.remove(node.id());
    Some(patch)
}
