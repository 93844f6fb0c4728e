//! How the dialect's rules read their operands: by domain, and with one element type for the whole node.

use ir_core::{DType, Dim, Type};
use shape_infer::{About, NodeContext, ShapeError};

use super::Domain;

/// The element type of the node, from whichever of its operands and its result is first known to have one.
pub(super) fn element_type(cx: &NodeContext<'_>) -> Option<DType> {
    let types = (0..cx.operand_count()).map(|operand| cx.operand(operand));
    types.chain([cx.result(0)]).find_map(dtype_of)
}

fn dtype_of(ty: &Type) -> Option<DType> {
    match ty {
        Type::Dialect(custom) => custom.parameters().first()?.get(),
        _ => ty.dtype(),
    }
}

/// Requires an operand to be of a domain and of the node's element type.
pub(super) fn require_domain(cx: &mut NodeContext<'_>, operand: usize, domain: Domain) -> Result<(), ShapeError> {
    let (found, dtype) = (cx.operand(operand), element_type(cx));
    if Domain::of(found) == Some(domain) && dtype_of(found) == dtype {
        return Ok(());
    }
    let expected = domain.ty(dtype, std::iter::repeat_n(Dim::unknown(), domain.rank()));
    cx.require_type(operand, &expected).about(format!("operand {operand}"))
}

/// Like [`require_domain`], and gives the operand's sizes.
pub(super) fn sizes_in<const RANK: usize>(
    cx: &mut NodeContext<'_>,
    operand: usize,
    domain: Domain,
) -> Result<[Dim; RANK], ShapeError> {
    require_domain(cx, operand, domain)?;
    let sizes = cx.operand(operand).dims().and_then(<[Dim]>::first_chunk);
    sizes.cloned().ok_or(ShapeError::NotYetKnown)
}

/// Requires an operand to be a tensor of the node's element type.
pub(super) fn require_tensor(cx: &mut NodeContext<'_>, operand: usize) -> Result<(), ShapeError> {
    let expected = Type::tensor(element_type(cx), cx.shape(operand)?);
    cx.require_type(operand, &expected)
}

/// Reads an attribute that lists amounts of padding.
pub(super) fn padding(cx: &mut NodeContext<'_>, name: &'static str) -> Result<Vec<Dim>, ShapeError> {
    let amounts: Vec<Dim> = cx.attr(name)?;
    amounts.iter().try_for_each(|amount| cx.require_at_least(amount, 0)).about(name)?;
    Ok(amounts)
}
