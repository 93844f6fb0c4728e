//! Reads the attributes that many operations share, and checks them as the standard demands.

use ir_core::{Attribute, FromAttribute};
use shape_infer::{About, NodeContext, ShapeError, common};
use smallvec::SmallVec;

use crate::catalog::Inferred;
use crate::flavour::{self, AS_TRACT};

/// One item for each of a few axes.
pub(crate) type PerAxis<T> = SmallVec<[T; 6]>;

pub(crate) fn is_lenient(cx: &NodeContext<'_>) -> bool {
    flavour::is_lenient(cx.node().graph())
}

/// Whether the node has tract's meaning, where that is not the standard's.
pub(crate) fn is_tracts(cx: &NodeContext<'_>) -> bool {
    cx.attr(AS_TRACT) == Ok(true)
}

/// A list attribute. An operation that has no such attribute has an empty one.
pub(crate) fn list<'a, T: FromAttribute<'a>>(cx: &NodeContext<'a>, name: &str) -> Result<PerAxis<T>, ShapeError> {
    let items: Option<&[Attribute]> = cx.attr(name)?;
    let items = items.unwrap_or_default().iter().map(Attribute::get);
    items.collect::<Option<_>>().ok_or_else(|| ShapeError::invalid(format!("an item of `{name}` has the wrong type")))
}

pub(crate) fn check_length(name: &str, found: usize, wanted: usize) -> Inferred {
    if found == wanted {
        return Ok(());
    }
    Err(ShapeError::invalid(format!("`{name}` must have {wanted} items, but has {found}")))
}

/// A list of positive integers.
pub(crate) fn positive(cx: &NodeContext<'_>, name: &str) -> Result<PerAxis<i64>, ShapeError> {
    let items = list(cx, name)?;
    match items.iter().find(|&&item| item < 1) {
        Some(item) => Err(ShapeError::invalid(format!("the items of `{name}` must be positive, but one is {item}"))),
        None => Ok(items),
    }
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
