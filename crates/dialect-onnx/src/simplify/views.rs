//! Views: nodes that give the elements of their operand in the same order, under other sizes.
//!
//! Any chain of views is one view, and most can be written without computing a size.

use ir_core::{DType, Dim, Node, Value};
use ir_rewrite::{Match, Pattern};

use super::constants::{ints, parameter};
use super::cuts::cuts_of;
use super::facts::{Facts, int, operator, position};
use super::layout::permutation;
use super::templates::{vector, with_axes, with_operand};
use super::{Rules, any_of, fusion, is_quantised, onnx, rule};

/// The operators that are always views.
pub(super) const RESHAPING: &[&str] = &["Reshape", "Flatten", "Squeeze", "Unsqueeze"];

/// The operators that are views if they neither drop, repeat nor reorder anything.
const SOMETIMES_VIEWS: &[&str] =
    &["Transpose", "Expand", "Tile", "Slice", "Gather", "Pad", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceSum"];

pub(super) fn rules() -> Rules {
    let views = || any_of(&[RESHAPING, SOMETIMES_VIEWS].concat());
    vec![
        rule("remove-view", views(), |found| {
            viewed(found, found.root()).filter(|&x| found.has_result_sizes(x)).map(Pattern::from)
        }),
        fusion("merge-views", views(), merge_views),
        rule("fix-reshape-target", any_of(&["Reshape"]), fix_reshape_target),
        rule("fix-expand-target", any_of(&["Expand"]), fix_expand_target),
    ]
}

/// The value that a node is a view of.
pub(super) fn viewed<'g>(found: &Match<'_>, node: Node<'g>) -> Option<Value<'g>> {
    let name = operator(node);
    if !SOMETIMES_VIEWS.contains(&name) {
        return node.operand(0).filter(|_| RESHAPING.contains(&name));
    }
    let x = node.operand(0)?;
    let (from, to) = (found.sizes_of(x)?, found.sizes_of(node.result(0)?)?);
    let without_ones = |sizes: &[Dim]| Vec::from_iter(sizes.iter().filter(|size| **size != 1).cloned());
    let is_view = match name {
        "Transpose" => permutation(node, from.len())?.into_iter().filter(|&axis| from[axis] != 1).is_sorted(),
        "Pad" => parameter(node, "pads", 1)?.iter().all(|&pad| pad == 0),
        "Slice" => found.all_equal(from, to) && runs_forward(node, from),
        "Gather" => {
            let size = from[position(int(node, "axis")?, from.len())?].as_constant()?;
            let indices = ints(node.operand(1)?)?;
            indices.iter().map(|&index| if index < 0 { index + size } else { index }).eq(0..size)
        }
        "Expand" | "Tile" => {
            let (added, rest) = to.split_at(to.len().checked_sub(from.len())?);
            added.iter().all(|size| *size == 1) && found.all_equal(from, rest)
        }
        // A reduction. Runtimes differ on what one does with an empty tensor.
        _ => found.all_equal(&without_ones(from), &without_ones(to)) && from.iter().all(|it| found.at_least(it, 1)),
    };
    is_view.then_some(x)
}

fn runs_forward(slice: Node<'_>, sizes: &[Dim]) -> bool {
    parameter(slice, "steps", 4).is_some_and(|steps| steps.iter().all(|&step| step > 0))
        || cuts_of(slice, sizes.len()).is_some_and(|cuts| cuts.iter().all(|&(at, cut)| cut[2] > 0 || sizes[at] == 1))
}

/// The value that `value` is a view of, unless the view is part of a quantised operation.
pub(super) fn view_source<'g>(found: &Match<'_>, value: Value<'g>) -> Option<Value<'g>> {
    let node = value.producer()?;
    viewed(found, node).filter(|_| !is_quantised(node))
}

/// The elements of `x` under these sizes, by at most one node that has only constants beside `x`.
pub(super) fn view(found: &Match<'_>, x: Value<'_>, to: &[Dim]) -> Option<Pattern> {
    view_of(found, x.into(), found.sizes_of(x)?, to)
}

/// Like [`view`], for a value that is still to be built. It must have the element type of the root's result.
pub(super) fn view_of(found: &Match<'_>, x: Pattern, from: &[Dim], to: &[Dim]) -> Option<Pattern> {
    if found.all_equal(from, to) {
        return Some(x);
    }
    if found.dtype_of(found.root().result(0)?).is_some_and(lacks_view_kernels) {
        return None;
    }
    if let Some(target) = constant_target(found, from, to) {
        return Some(onnx("Reshape", [x, vector(target)]));
    }
    if let Some(axes) = added_ones(found, from, to) {
        return Some(with_axes("Unsqueeze", x, axes, found.root()));
    }
    if let Some(axes) = added_ones(found, to, from) {
        return Some(with_axes("Squeeze", x, axes, found.root()));
    }
    let product = |sizes: &[Dim]| sizes.iter().product::<Dim>();
    let splits_at = |&axis: &usize| found.all_equal(&[product(&from[..axis]), product(&from[axis..])], to);
    let axis = (to.len() == 2).then(|| (0..=from.len()).find(splits_at))??;
    Some(onnx("Flatten", [x]).attr("axis", axis))
}

/// The standard allows every view of these types, but onnxruntime has no Reshape of `i4` and no Flatten of 8-bit floats.
fn lacks_view_kernels(dtype: DType) -> bool {
    dtype.bits().is_some_and(|bits| (dtype.is_integer() && bits < 8) || (dtype.is_float() && bits <= 8))
}

/// The axes of `long` that `short` lacks, if they are all 1.
fn added_ones(found: &Match<'_>, short: &[Dim], long: &[Dim]) -> Option<Vec<i64>> {
    let (mut left, mut axes) = (short.iter().peekable(), Vec::new());
    for (axis, size) in (0..).zip(long) {
        if left.next_if(|own| found.equal(own, size)).is_none() {
            axes.push((*size == 1).then_some(axis)?);
        }
    }
    left.peek().is_none().then_some(axes)
}

/// One element of a Reshape's target, or -1 if the size is neither a positive constant nor copied from the operand.
fn target_element(found: &Match<'_>, from: &[Dim], axis: usize, size: &Dim) -> i64 {
    match size.as_constant() {
        Some(size @ 1..) => size,
        _ if from.get(axis).is_some_and(|own| found.equal(own, size)) => 0,
        _ => -1,
    }
}

/// A constant target for a Reshape. It has at most one -1, and then no empty axis, beside which -1 cannot be solved.
fn constant_target(found: &Match<'_>, from: &[Dim], to: &[Dim]) -> Option<Vec<i64>> {
    let target = Vec::from_iter(to.iter().enumerate().map(|(axis, size)| target_element(found, from, axis, size)));
    let is_non_empty = |(&element, size): (&i64, &Dim)| element != 0 || found.at_least(size, 1);
    match target.iter().filter(|&&element| element == -1).count() {
        0 => Some(target),
        1 => target.iter().zip(to).all(is_non_empty).then_some(target),
        _ => None,
    }
}

fn allows_zero(reshape: Node<'_>) -> bool {
    int(reshape, "allowzero").is_some_and(|allows| allows != 0)
}

fn merge_views(found: &Match<'_>) -> Option<Pattern> {
    let root = found.root();
    let x = view_source(found, root.operand(0)?)?;
    viewed(found, root)?;
    if let Some(merged) = found.result_sizes().and_then(|to| view(found, x, to)) {
        return Some(merged);
    }
    if operator(root) == "Reshape" {
        // The target must mean the same for another operand: no 0 may copy a size, or stand beside -1.
        let target = found.elements_of(root.operand(1)?)?;
        let is_literal = target.iter().all(|size| *size == -1 || found.at_least(size, 1))
            || (allows_zero(root) && target.iter().all(|size| found.at_least(size, 0)));
        return is_literal.then(|| with_operand(root, 0, x.into()));
    }
    None
}

fn fix_reshape_target(found: &Match<'_>) -> Option<Pattern> {
    let (root, to) = (found.root(), found.result_sizes()?);
    let (x, asked) = (root.operand(0)?, root.operand(1).filter(|target| target.as_constant().is_none())?);
    view(found, x, to).or_else(|| {
        // Keep the target as it is, -1 included, but write 0 for each size that the operand has on that axis.
        let (from, asked) = (found.sizes_of(x)?, found.elements_of(asked).filter(|_| !allows_zero(root))?);
        let copied = |axis: usize, size| found.equal(from.get(axis)?, size).then_some(0);
        let elements = asked.iter().enumerate().map(|(axis, size)| size.as_constant().or_else(|| copied(axis, size)));
        Some(with_operand(root, 1, vector(elements.collect::<Option<Vec<_>>>()?)))
    })
}

/// An Expand keeps an axis for which its target has 1.
fn fix_expand_target(found: &Match<'_>) -> Option<Pattern> {
    let (root, to) = (found.root(), found.result_sizes()?);
    root.operand(1).filter(|target| target.as_constant().is_none())?;
    let from = found.sizes_of(root.operand(0)?)?;
    let element = |(back, size): (usize, &Dim)| match from.iter().nth_back(back) {
        Some(own) if found.equal(own, size) => Some(1),
        _ => size.as_constant(),
    };
    let reversed: Vec<i64> = to.iter().rev().enumerate().map(element).collect::<Option<_>>()?;
    Some(with_operand(root, 1, vector(reversed.into_iter().rev())))
}
