//! Transposes and reshapes that meet, directly or across elementwise operations.

use ir_core::{Node, Value};
use ir_rewrite::{Match, Pattern, any, copy_of};

use super::elementwise::{BROADCASTING, UNARY};
use super::facts::{Facts, fusible, int_list, made_by, operator, position};
use super::templates::operands;
use super::views::{RESHAPING, view_of, view_source};
use super::{Rules, any_of, fusion, is_quantised, onnx};

/// The most elementwise operations that two changes of layout are brought together across.
const LONGEST_CHAIN: usize = 8;

pub(super) fn rules() -> Rules {
    vec![
        fusion("merge-transposes", onnx("Transpose", [any()]), merge_transposes),
        fusion("merge-views-across", any_of(RESHAPING), merge_views_across),
    ]
}

/// For each axis of a Transpose's result, the operand's axis that it is.
pub(super) fn permutation(transpose: Node<'_>, rank: usize) -> Option<Vec<usize>> {
    match int_list(transpose, "perm").filter(|axes| !axes.is_empty()) {
        Some(axes) if axes.len() == rank => axes.into_iter().map(|axis| position(axis, rank)).collect(),
        Some(_) => None,
        None => Some((0..rank).rev().collect()),
    }
}

/// Elementwise nodes in a row, last first, each with the one operand that is more than a scalar.
struct Chain<'g> {
    links: Vec<(Node<'g>, usize)>,
    start: Value<'g>,
}

impl<'g> Chain<'g> {
    fn ending_in(found: &Match<'_>, end: Value<'g>) -> Self {
        let mut chain = Self { links: Vec::new(), start: end };
        while chain.links.len() < LONGEST_CHAIN
            && let Some(node) = fusible(chain.start)
            && (UNARY.contains(&operator(node)) || BROADCASTING.contains(&operator(node)))
        {
            let is_scalar = |value| found.sizes_of(value).is_some_and(<[_]>::is_empty);
            let operands = node.operands().enumerate().filter_map(|(index, operand)| Some((index, operand?)));
            let mut tensors = operands.filter(|&(_, operand)| !is_scalar(operand));
            let (Some((index, operand)), None) = (tensors.next(), tensors.next()) else { break };
            chain.links.push((node, index));
            chain.start = operand;
        }
        chain
    }

    /// The same operations on another value.
    fn applied_to(&self, x: Value<'_>) -> Pattern {
        self.links.iter().rev().fold(x.into(), |x, &(node, index)| {
            let mut operands = operands(node);
            operands[index] = x;
            copy_of(node, operands)
        })
    }
}

fn merge_transposes(found: &Match<'_>) -> Option<Pattern> {
    let (root, rank) = (found.root(), found.result_sizes()?.len());
    let chain = Chain::ending_in(found, root.operand(0)?);
    let first = made_by(chain.start, "Transpose").filter(|&node| !is_quantised(node))?;
    let inner = permutation(first, rank)?;
    let merged: Vec<usize> = permutation(root, rank)?.into_iter().map(|axis| inner[axis]).collect();
    let x = chain.applied_to(first.operand(0)?);
    Some(if merged.is_sorted() { x } else { copy_of(root, [x]).attr("perm", merged) })
}

fn merge_views_across(found: &Match<'_>) -> Option<Pattern> {
    let chain = Chain::ending_in(found, found.root().operand(0)?);
    let x = view_source(found, chain.start).filter(|_| !chain.links.is_empty())?;
    view_of(found, chain.applied_to(x), found.sizes_of(x)?, found.result_sizes()?)
}
