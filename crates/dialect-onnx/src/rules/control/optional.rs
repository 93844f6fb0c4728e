//! Optionals. One whose presence is known has no item or one as its contents.

use ir_core::{Dim, TensorShape, Type};
use shape_infer::{Contents, Fact, NodeContext, ShapeError};

pub(super) fn wrap(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let (inner, items) = match cx.attr::<Option<&Type>>("type")? {
        _ if cx.has_operand(0) => (cx.operand(0).clone(), vec![cx.fact(0).clone()]),
        Some(declared) => (declared.clone(), Vec::new()),
        None => return Err(ShapeError::invalid("an empty optional needs the attribute `type`")),
    };
    cx.set_fact(0, Fact::new(Type::optional(inner), Contents::Items(items.into())))
}

pub(super) fn has_element(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let answer = match (cx.operand(0), cx.contents(0)) {
        _ if !cx.has_operand(0) => Dim::ZERO,
        (Type::Optional(_), Some(Contents::Items(items))) => items.len().into(),
        (Type::Tensor(_) | Type::Sequence(_), _) => Dim::ONE,
        _ => Dim::unknown(),
    };
    cx.set_shape(0, TensorShape::scalar())?;
    cx.set_contents(0, Contents::ints([answer]));
    Ok(())
}

pub(super) fn get_element(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let element = match (cx.operand(0), cx.contents(0)) {
        (Type::Optional(_), Some(Contents::Items(items))) => {
            items.first().cloned().ok_or(ShapeError::invalid("the optional is empty"))?
        }
        (Type::Optional(inner), _) => Type::clone(inner).into(),
        _ => cx.fact(0).clone(),
    };
    cx.set_fact(0, element)
}
