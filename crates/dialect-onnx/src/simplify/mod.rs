//! The rules that make an ONNX model smaller and keep all that it computes.
//!
//! Each file is one family of rules, apart from the helpers in `facts`, `constants`, `templates` and `weights`.
//!
//! Rewriting terminates because no rule adds to the number of nodes, and one that keeps it moves work in a single
//! direction. A rule declines unless it can prove its case at every size, 0 included.

mod activations;
mod affine;
mod broadcasting;
mod casts;
mod constants;
mod control;
mod cuts;
mod elementwise;
mod facts;
mod layout;
mod normalization;
mod padding;
mod products;
mod recurrent;
mod rows;
mod sequences;
mod sizes;
mod templates;
mod views;
mod weights;

use ir_core::Node;
use ir_rewrite::{Match, Pattern, Rule, RuleError, RuleSet, any_run, one_of, op};
use shape_infer::FoldBudget;

use crate::Domain;

/// Before this opset, operators broadcast in another way, so older models are left to folding and merging.
const FIRST_OPSET: u32 = 7;

/// The rules of the ONNX simplifier, with folding and merging turned on.
///
/// They hold at every size, so apply them [without assumptions](shape_infer::InferOptions::without_assumptions).
pub fn simplify() -> RuleSet {
    let families = [
        control::rules,
        sequences::rules,
        casts::rules,
        elementwise::rules,
        views::rules,
        layout::rules,
        cuts::rules,
        sizes::rules,
        activations::rules,
        normalization::rules,
        affine::rules,
        padding::rules,
        products::rules,
        rows::rules,
        broadcasting::rules,
        recurrent::rules,
    ];
    let rules = families.into_iter().flat_map(|family| family()).map(|rule| rule.expect("the rules fit the dialect"));
    RuleSet::from_iter(rules)
        .with_constants_folded(FoldBudget::default())
        .with_sizes_simplified_in("onnx")
        .with_duplicates_merged()
        .keeping(is_quantisation)
        .keeping(control::names_an_output)
        .keeping(control::gives_a_container_output)
        .with_faults_declined()
}

type Rules = Vec<Result<Rule, RuleError>>;

/// Gives what takes the place of a match's root, or declines.
type Replace = fn(&Match<'_>) -> Option<Pattern>;

/// A rule that changes intermediate values. It skips quantised operations, which a runtime must still recognise.
fn fusion(name: &str, pattern: Pattern, replace: Replace) -> Result<Rule, RuleError> {
    Rule::matching(name, pattern).when(|found| has_supported_opset(found) && !is_quantised(found.root())).to_fn(replace)
}

/// A rule that only removes a node or simplifies an operand, and so is safe beside quantisation.
fn rule(name: &str, pattern: Pattern, replace: Replace) -> Result<Rule, RuleError> {
    Rule::matching(name, pattern).when(has_supported_opset).to_fn(replace)
}

fn has_supported_opset(found: &Match<'_>) -> bool {
    facts::opset(found.root()) >= FIRST_OPSET
}

fn onnx(name: &str, operands: impl IntoIterator<Item = Pattern>) -> Pattern {
    op(&Domain::Default, name, operands)
}

/// A node of one of these operators, with any operands.
fn any_of(names: &[&str]) -> Pattern {
    one_of(names.iter().map(|name| onnx(name, [any_run()])))
}

/// Runtimes find the quantised kernels by these nodes, so each stays where it is.
fn is_quantisation(node: Node<'_>) -> bool {
    matches!(node.op().name(), "QuantizeLinear" | "DequantizeLinear")
}

/// Whether a runtime may run a node in integers, together with the quantisation beside it.
fn is_quantised(node: Node<'_>) -> bool {
    let mut producers = node.operands().flatten().filter_map(|operand| operand.producer());
    let mut users = node.results().flat_map(|result| result.uses()).map(|used| used.node());
    producers.any(|it| it.op().name() == "DequantizeLinear") || users.any(|it| it.op().name() == "QuantizeLinear")
}
