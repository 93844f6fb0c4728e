//! Sequences of tensors.
//!
//! A sequence's type says what all its items share. Its contents add each item's own fact while the sequence
//! is short, or else its length.

use std::sync::Arc;

use ir_core::{Constraint, DType, Dim, TensorShape, Type};
use shape_infer::{About, Contents, Fact, NodeContext, Runs, ShapeError, common};

use super::{first_element, graph_attr, require_same_dtype};
use crate::rules::attributes::dtype_attr;
use crate::rules::operands::with_size;
use crate::rules::tensor::join::joined_shape;

/// Longer sequences are not followed item by item, since each insertion copies the list.
pub(super) const MOST_ITEMS: usize = 256;

/// The number of items of a sequence, which may be unknown.
pub(in crate::rules) fn length_of(sequence: Option<&Contents>) -> Dim {
    match sequence {
        Some(Contents::Items(items)) => items.len().into(),
        Some(Contents::Length(length)) => Dim::clone(length),
        Some(Contents::Pieces(_, sizes)) => sizes[0].clone(),
        _ => Dim::unknown(),
    }
}

/// For a sequence that is one tensor cut up: the axis, its whole length, and that of each piece but the last.
fn cut_of(sequence: &Fact) -> Option<(usize, Dim, Dim)> {
    let Some(Contents::Pieces(axis, sizes)) = &sequence.contents else { return None };
    Some((*axis, sizes[1].clone(), sizes[2].clone()))
}

/// What is known of a sequence.
pub(super) struct Sequence {
    element: Type,
    length: Dim,
    items: Option<Vec<Fact>>,
}

impl Sequence {
    fn operand(cx: &NodeContext<'_>, operand: usize) -> Result<Self, ShapeError> {
        let element = match cx.operand(operand) {
            Type::Sequence(element) => Type::clone(element),
            Type::Unknown => Type::Unknown,
            other => return Err(ShapeError::invalid(format!("operand {operand} must be a sequence, but is {other}"))),
        };
        let items = if let Some(Contents::Items(items)) = cx.contents(operand) { Some(items.to_vec()) } else { None };
        Ok(Self { element, length: length_of(cx.contents(operand)), items })
    }

    pub(super) fn uniform(element: Type, length: Dim) -> Self {
        Self { element, length, items: None }
    }

    pub(super) fn of_items(cx: &NodeContext<'_>, dtype: Option<DType>, items: Vec<Fact>) -> Self {
        let shared = items.iter().map(|item| Fact::from(item.ty.clone())).reduce(|left, right| cx.join(&left, &right));
        let shape = shared.and_then(|shared| Some(shared.ty.as_tensor()?.shape().clone())).unwrap_or_default();
        let (element, length) = (Type::tensor(dtype, shape), items.len().into());
        Self { element, length, items: Some(items).filter(|items| items.len() <= MOST_ITEMS) }
    }

    /// States a sequence whose items are an axis of length `whole`, cut into pieces of `size` and a last one.
    pub(super) fn state_as_cut(
        self,
        cx: &mut NodeContext<'_>,
        axis: usize,
        [whole, size]: [Dim; 2],
    ) -> Result<(), ShapeError> {
        let contents = Contents::Pieces(axis, Arc::new([self.length, whole, size]));
        cx.set_fact(0, Fact::new(Type::sequence(self.element), contents))
    }

    /// Whether the items are not followed one by one, and may differ along this axis.
    pub(super) fn is_ragged_along(&self, axis: usize) -> bool {
        self.items.is_none() && self.element.dims().and_then(|dims| dims.get(axis)).is_some_and(Dim::is_unknown)
    }

    pub(super) fn state(self, cx: &mut NodeContext<'_>, result: usize) -> Result<(), ShapeError> {
        let contents = match self.items {
            Some(items) => Some(Contents::Items(items.into())),
            None => (!self.length.is_unknown()).then(|| Contents::Length(Arc::new(self.length))),
        };
        cx.set_fact(result, Fact::new(Type::sequence(self.element), contents))
    }
}

/// Requires `-length <= position <= last` of an operand, and gives its offset from the front if that is a constant.
fn position(cx: &mut NodeContext<'_>, operand: usize, length: &Dim, last: &Dim) -> Result<Option<usize>, ShapeError> {
    // Execution reads the first element, however many there are.
    let position = if cx.has_operand(operand) { first_element(cx.fact(operand)) } else { last.clone() };
    let outside = || ShapeError::invalid(format!("position {position} is outside a sequence of length {length}"));
    for inside in [
        Constraint::at_most(&position, last),
        Constraint::at_least(&position + length, 0),
        Constraint::at_least(last, 0),
    ] {
        cx.require_or(inside, outside)?;
    }
    let offset = if position.as_constant().is_some_and(i64::is_negative) { position + length } else { position };
    Ok(offset.as_constant().and_then(|offset| offset.try_into().ok()))
}

pub(super) fn empty(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let dtype = dtype_attr(cx, "dtype")?.unwrap_or(DType::F32);
    Sequence::of_items(cx, Some(dtype), Vec::new()).state(cx, 0)
}

pub(super) fn construct(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let items = (0..cx.operand_count()).map(|operand| cx.fact(operand).clone()).collect();
    Sequence::of_items(cx, cx.dtype(0), items).state(cx, 0)
}

pub(super) fn length(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let length = Sequence::operand(cx, 0)?.length;
    cx.set_fact(0, Fact::new(Type::tensor(None, TensorShape::scalar()), Contents::ints([length])))
}

pub(super) fn at(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let Sequence { element, length, items } = Sequence::operand(cx, 0)?;
    let offset = position(cx, 1, &length, &(&length - 1))?;
    cx.set_dtype(0, element.dtype())?;
    if let (Some((axis, whole, size)), Some(dims)) = (cut_of(cx.fact(0)), element.dims()) {
        let position = first_element(cx.fact(1));
        let before = if cx.is_non_negative(&position) {
            position
        } else if cx.is_non_negative(&(-1 - &position)) {
            position + length
        } else {
            Dim::unknown()
        };
        return cx.set_shape(0, with_size(dims, axis, &size.min(whole - before * &size)));
    }
    cx.set_fact(0, items.zip(offset).and_then(|(items, at)| items.into_iter().nth(at)).unwrap_or(element.into()))
}

pub(super) fn insert(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let Sequence { element, length, items } = Sequence::operand(cx, 0)?;
    require_same_dtype(&element, cx.operand(1)).about("the sequence and the new item")?;
    let offset = position(cx, 2, &length, &length)?;
    let (dtype, item) = (element.dtype().or(cx.dtype(1)), cx.fact(1).clone());
    let longer = match items.zip(offset) {
        Some((mut items, at)) if at <= items.len() => {
            items.insert(at, item);
            Sequence::of_items(cx, dtype, items)
        }
        _ if length == 0 => Sequence::of_items(cx, dtype, vec![item]),
        _ => Sequence::uniform(Sequence::of_items(cx, dtype, vec![element.into(), item]).element, length + 1),
    };
    longer.state(cx, 0)
}

pub(super) fn erase(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let Sequence { element, length, items } = Sequence::operand(cx, 0)?;
    let offset = position(cx, 1, &length, &(&length - 1))?;
    let shorter = match items.zip(offset) {
        Some((mut items, at)) if at < items.len() => {
            items.remove(at);
            Sequence::of_items(cx, element.dtype(), items)
        }
        _ => Sequence::uniform(element, length - 1),
    };
    shorter.state(cx, 0)
}

pub(super) fn concat(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let Sequence { element, length, items } = Sequence::operand(cx, 0)?;
    let (axis, is_stacked): (i64, bool) = (cx.attr("axis")?, cx.attr("new_axis")?);
    cx.require_at_least(&length, 1).about("the length of the sequence")?;
    cx.set_dtype(0, element.dtype())?;
    let piece = |ty: &Type| {
        let dims = ty.dims().ok_or(ShapeError::NotYetKnown)?;
        if is_stacked { common::unsqueeze(dims, &[axis]) } else { Ok(dims.to_vec()) }
    };
    let dims = if let Some(items) = items {
        let pieces = items.iter().map(|item| piece(&item.ty)).collect::<Result<Vec<_>, _>>()?;
        joined_shape(cx, &pieces, axis)?
    } else {
        let mut dims = piece(&element)?;
        let axis = common::axis(axis, dims.len())?;
        dims[axis] = match cut_of(cx.fact(0)) {
            Some((cut, whole, _)) if cut == axis && !is_stacked => whole,
            _ => &dims[axis] * length,
        };
        dims
    };
    cx.set_shape(0, dims)
}

/// The body runs once for each item. It takes an item of each sequence, and any other operand whole.
pub(super) fn map(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (body, _) = graph_attr(cx, "body", cx.operand_count(), cx.result_count())?;
    let (mut length, mut parameters) = (Dim::unknown(), Vec::new());
    for operand in 0..cx.operand_count() {
        parameters.push(if operand == 0 || matches!(cx.operand(operand), Type::Sequence(_)) {
            let sequence = Sequence::operand(cx, operand)?;
            length = cx.require_equal(&length, &sequence.length).about("the lengths of the sequences")?;
            sequence.element.into()
        } else {
            cx.fact(operand).clone()
        });
    }
    let runs = if cx.is_non_negative(&(&length - 1)) { Runs::Always } else { Runs::Maybe };
    let results = cx.infer_region(body, runs, &parameters)?.unwrap_or_else(|| vec![Fact::default(); cx.result_count()]);
    results
        .into_iter()
        .enumerate()
        .try_for_each(|(result, item)| Sequence::uniform(item.ty, length.clone()).state(cx, result))
}
