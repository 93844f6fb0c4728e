//! Reads the attributes that many operations share, and checks them as the standard demands.

use ir_core::{Attribute, FromAttribute};
use shape_infer::{About, NodeContext, ShapeError, common};
use smallvec::SmallVec;

use crate::family::Inferred;
use crate::leniency::is_lenient;

/// One item for each of a few axes.
pub(crate) type PerAxis<T> = SmallVec<[T; 6]>;

/// The items of a list attribute. An operation that has no such attribute has none.
#[inline]
pub(crate) fn items<'a>(cx: &NodeContext<'a>, name: &str) -> Result<&'a [Attribute], ShapeError> {
    cx.attr::<Option<_>>(name).map(Option::unwrap_or_default)
}

/// An item of the list attribute `name`.
#[inline]
pub(crate) fn item<'a, T: FromAttribute<'a>>(item: &'a Attribute, name: &str) -> Result<T, ShapeError> {
    item.get().ok_or_else(|| ShapeError::invalid(format!("an item of `{name}` has the wrong type")))
}

/// Like [`items`], each as a `T`.
#[inline]
pub(crate) fn list<'a, T: FromAttribute<'a>>(cx: &NodeContext<'a>, name: &str) -> Result<PerAxis<T>, ShapeError> {
    let mut list = PerAxis::new();
    for each in items(cx, name)? {
        list.push(item(each, name)?);
    }
    Ok(list)
}

#[inline]
pub(crate) fn check_length(name: &str, found: usize, wanted: usize) -> Inferred {
    if found == wanted {
        return Ok(());
    }
    Err(ShapeError::invalid(format!("`{name}` must have {wanted} items, but has {found}")))
}

/// An item of the attribute `name`, which is a positive integer.
#[inline]
pub(crate) fn positive_item(found: &Attribute, name: &str) -> Result<i64, ShapeError> {
    match item(found, name)? {
        positive @ 1.. => Ok(positive),
        other => Err(ShapeError::invalid(format!("the items of `{name}` must be positive, but one is {other}"))),
    }
}

/// A list of positive integers.
pub(crate) fn positive(cx: &NodeContext<'_>, name: &str) -> Result<PerAxis<i64>, ShapeError> {
    items(cx, name)?.iter().map(|found| positive_item(found, name)).collect()
}

/// NNEF never counts axes from the end.
fn check_forward(axis: i64) -> Inferred {
    if axis < 0 { Err(ShapeError::invalid(format!("an axis must not be negative, but one is {axis}"))) } else { Ok(()) }
}

/// The attribute `axis`, among this many.
pub(crate) fn axis(cx: &NodeContext<'_>, rank: usize) -> Result<usize, ShapeError> {
    let axis = cx.attr("axis")?;
    check_forward(axis)?;
    common::axis(axis, rank)
}

/// The attribute `axes`, as it stands.
pub(crate) fn forward_axes(cx: &NodeContext<'_>) -> Result<PerAxis<i64>, ShapeError> {
    let axes = list(cx, "axes")?;
    axes.iter().try_for_each(|&axis| check_forward(axis)).map(|()| axes)
}

/// The attribute `axes`, which are distinct and among this many.
pub(crate) fn axes(cx: &NodeContext<'_>, rank: usize) -> Result<Vec<usize>, ShapeError> {
    common::axes(&forward_axes(cx)?, rank).about("`axes`")
}

/// Requires a string attribute, if the operation has it, to be one of these.
pub(crate) fn check_choice(cx: &NodeContext<'_>, name: &str, choices: &[&str]) -> Inferred {
    match cx.attr::<Option<&str>>(name)? {
        // tract has spellings of its own.
        Some(chosen) if !choices.contains(&chosen) && !is_lenient(cx) => {
            Err(ShapeError::invalid(format!("`{name}` must be one of '{}', but is '{chosen}'", choices.join("', '"))))
        }
        _ => Ok(()),
    }
}

pub(crate) const BORDERS: &[&str] = &["ignore", "constant", "replicate", "reflect", "reflect-even"];

/// All but `'ignore'`: the borders that give the padding a value.
pub(crate) const FILLED_BORDERS: &[&str] = BORDERS.split_at(1).1;
