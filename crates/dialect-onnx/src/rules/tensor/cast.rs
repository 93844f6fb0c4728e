//! Conversions between element types.

use ir_core::{DType, Dim};
use shape_infer::common::elements;
use shape_infer::{Contents, Fact, NodeContext, Real, ShapeError};

use crate::dtype::dtype_from_name;
use crate::rules::attributes::dtype_attr;
use crate::rules::numbers::arithmetic::{fits, is_non_zero, wrap};
use crate::rules::numbers::precision::exact;
use crate::rules::numbers::real;
use crate::rules::operands::result_dtype;
use crate::rules::opset;

/// The first opset in which `to` is a number, not a name.
const NUMBERED_TYPES: u32 = 6;

pub(super) fn cast(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let to = if opset(cx) >= NUMBERED_TYPES { dtype_attr(cx, "to")? } else { dtype_from_name(cx.attr("to")?) };
    cx.set_dtype(0, to.ok_or_else(names_no_type)?)?;
    cast_like(cx)
}

pub(super) fn cast_like(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    cx.same_shape(0, 0)?;
    if let (Some(_), Some(to)) = (cx.contents(0), result_dtype(cx)) {
        let contents = convert(cx, &cx.fact(0).clone(), to);
        cx.set_contents(0, contents);
    }
    Ok(())
}

pub(super) fn bit_cast(cx: &mut NodeContext<'_>) -> Result<(), ShapeError> {
    let to = dtype_attr(cx, "to")?.ok_or_else(names_no_type)?;
    // A boolean is stored in a byte.
    let width = |dtype: DType| if dtype == DType::Bool { Some(8) } else { dtype.bits() };
    if let Some(from) = cx.dtype(0).filter(|&from| width(from) != width(to)) {
        return Err(ShapeError::invalid(format!("element types {from} and {to} must have the same width")));
    }
    cx.set_dtype(0, to)?;
    cx.same_shape(0, 0)
}

fn names_no_type() -> ShapeError {
    ShapeError::invalid("attribute `to` names no element type")
}

/// The exponents of Pow, whose type is free, as the kind of number that the base is.
pub(super) fn exponent(cx: &mut NodeContext<'_>, exponents: &Fact, base: Option<DType>) -> Option<Contents> {
    match exponents.contents.as_ref()? {
        _ if base?.is_float() => convert(cx, exponents, DType::F64),
        Contents::Reals(values) => {
            let whole = |[numerator, denominator]: [Dim; 2]| if denominator == 1 { numerator } else { Dim::unknown() };
            Some(Contents::Ints(values.iter().map(real::fraction).map(whole).collect()))
        }
        Contents::Filled(_) => None,
        contents => Some(contents.clone()),
    }
}

/// The contents of a tensor after a cast.
#[inline]
fn convert(cx: &mut NodeContext<'_>, fact: &Fact, to: DType) -> Option<Contents> {
    let (contents, from) = (fact.contents.as_ref()?, fact.ty.dtype()?);
    if from == to || (to == DType::I64 && !from.is_float()) {
        return Some(contents.clone());
    }
    Some(match contents {
        Contents::Ints(values) if to == DType::Bool => {
            Contents::ints(values.iter().map(|value| is_non_zero(cx, value)))
        }
        Contents::Ints(values) if to.is_integer() => {
            Contents::ints(values.iter().map(|value| wrap(cx, value.clone(), to)))
        }
        Contents::Ints(values) if to.is_float() && values.len() <= elements::MOST_COMPUTED => {
            Contents::Reals(values.iter().map(|value| real::from_int(value, to)).collect())
        }
        Contents::Reals(values) if to == DType::Bool => {
            // Rounding keeps a sign, so this holds of any size.
            Contents::ints(values.iter().map(|value| is_non_zero(cx, &real::compare(value, &Real::Constant(0.0)))))
        }
        // A float that is out of range has no defined result, and the narrowest types round instead of truncating.
        Contents::Reals(values) if to.is_integer() && to.bits() >= Some(8) => {
            Contents::ints(values.iter().map(|value| {
                let whole = real::truncate(&exact(cx, value, from));
                if fits(cx, &whole, to) { whole } else { Dim::unknown() }
            }))
        }
        Contents::Reals(values) if to.is_float() => {
            Contents::Reals(values.iter().map(|value| real::convert(&exact(cx, value, from), to)).collect())
        }
        Contents::Filled(value) => {
            let single = Fact::new(fact.ty.with_dims([Dim::ONE]), Contents::Reals([Real::clone(value)].into()));
            let converted = Fact::new(single.ty.clone(), convert(cx, &single, to));
            let dims = fact.ty.dims()?;
            match elements::uniform_real(&converted) {
                Some(value) => elements::filled(value, dims),
                None => elements::progression(&elements::uniform(&converted)?, &Dim::ZERO, dims),
            }
        }
        _ if to == DType::Bool => {
            elements::progression(&is_non_zero(cx, &elements::uniform(fact)?), &Dim::ZERO, fact.ty.dims()?)
        }
        _ if to.is_integer() && elements::extremes(fact)?.iter().all(|end| fits(cx, end, to)) => contents.clone(),
        _ => return None,
    })
}
