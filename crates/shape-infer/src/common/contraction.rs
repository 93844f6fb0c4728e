//! Products that sum over shared axes: matrix multiplication and Einstein summation.

use std::collections::BTreeMap;

use ir_core::Dim;

use super::broadcast::push_broadcast;
use super::{broadcast, broadcast_dim};
use crate::{About, NodeContext, ShapeError};

/// The shape of a matrix product as NumPy defines it: leading axes broadcast, and a vector acts as a matrix.
pub fn matmul(cx: &mut NodeContext<'_>, left: &[Dim], right: &[Dim]) -> Result<Vec<Dim>, ShapeError> {
    let scalar = || Err(ShapeError::invalid("an operand of a matrix product must have rank 1 or more"));
    let (left_batch, rows, left_inner) = match left {
        [] => return scalar(),
        [inner] => (&[][..], None, inner),
        [batch @ .., rows, inner] => (batch, Some(rows), inner),
    };
    let (right_batch, right_inner, columns) = match right {
        [] => return scalar(),
        [inner] => (&[][..], inner, None),
        [batch @ .., inner, columns] => (batch, inner, Some(columns)),
    };
    cx.require_equal(left_inner, right_inner).about("the inner sizes")?;
    let mut dims = Vec::with_capacity(left.len().max(right.len()));
    push_broadcast(cx, &mut dims, left_batch, right_batch).about("the batch axes")?;
    dims.extend(rows.into_iter().chain(columns).cloned());
    Ok(dims)
}

/// One operand's or the result's part of an equation: the labels before and after an optional ellipsis.
struct Subscripts<'e> {
    before: &'e str,
    after: Option<&'e str>,
}

impl<'e> Subscripts<'e> {
    fn parse(text: &'e str) -> Result<Self, ShapeError> {
        let (before, after) = text.split_once("...").map_or((text, None), |(before, after)| (before, Some(after)));
        let subscripts = Self { before, after };
        match subscripts.labels().find(|label| !label.is_alphabetic()) {
            Some(label) => Err(ShapeError::invalid(format!("the equation has {label:?} where a letter should be"))),
            None => Ok(subscripts),
        }
    }

    fn labels(&self) -> impl Iterator<Item = char> + use<'e> {
        self.before.chars().chain(self.after.unwrap_or_default().chars())
    }
}

/// The shape of an Einstein summation such as `bij,bjk->bik`, in NumPy's notation.
///
/// A label broadcasts between operands, but must have one size within each.
pub fn einsum<S: AsRef<[Dim]>>(cx: &mut NodeContext<'_>, equation: &str, shapes: &[S]) -> Result<Vec<Dim>, ShapeError> {
    let equation: String = equation.split_whitespace().collect();
    let (inputs, output) =
        equation.split_once("->").map_or((&*equation, None), |(inputs, output)| (inputs, Some(output)));
    let terms = inputs.split(',').count();
    if terms != shapes.len() {
        return Err(ShapeError::invalid(format!(
            "the equation has {terms} operands, but the node has {}",
            shapes.len()
        )));
    }
    let (mut sizes, mut batch) = (BTreeMap::<char, (Dim, usize)>::new(), Vec::new());
    for (term, dims) in inputs.split(',').zip(shapes.iter().map(S::as_ref)) {
        let subscripts = Subscripts::parse(term)?;
        let (labelled, start) = (subscripts.labels().count(), subscripts.before.chars().count());
        let unlabelled = dims.len().checked_sub(labelled).filter(|&extra| extra == 0 || subscripts.after.is_some());
        let end = start
            + unlabelled
                .ok_or_else(|| ShapeError::Rank { expected: labelled, found: dims.len() }.about(term.to_owned()))?;
        batch = broadcast(cx, &batch, &dims[start..end]).about("the ellipsis")?;
        let mut own = BTreeMap::new();
        for (axis, (label, size)) in subscripts.labels().zip(dims[..start].iter().chain(&dims[end..])).enumerate() {
            let about = |error: ShapeError| error.about(format!("label `{label}`"));
            cx.require_equal(own.entry(label).or_insert(size), size).map_err(about)?;
            let (known, count) = sizes.entry(label).or_insert((size.clone(), 0));
            (*known, *count) = (broadcast_dim(cx, known, size, axis).map_err(about)?, *count + 1);
        }
    }
    let Some(output) = output.map(Subscripts::parse).transpose()? else {
        batch.extend(sizes.into_values().filter(|(_, count)| *count == 1).map(|(size, _)| size));
        return Ok(batch);
    };
    let mut size_of = |label| {
        let missing = || ShapeError::invalid(format!("the result's label `{label}` is repeated or in no operand"));
        sizes.remove(&label).map(|(size, _)| size).ok_or_else(missing)
    };
    let mut dims = output.before.chars().map(&mut size_of).collect::<Result<Vec<Dim>, _>>()?;
    if let Some(after) = output.after {
        dims.extend(batch);
        dims.extend(after.chars().map(size_of).collect::<Result<Vec<Dim>, _>>()?);
    }
    Ok(dims)
}
