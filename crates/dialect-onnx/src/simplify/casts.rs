//! Casts that change nothing, and pairs of them that are one.

use ir_core::DType;
use ir_rewrite::{Match, Pattern, copy_of, var};

use super::facts::Facts;
use super::{Rules, any_of, fusion, onnx, rule};
use crate::dtype::code_of;

pub(super) fn rules() -> Rules {
    vec![
        rule("remove-cast", any_of(&["Cast", "CastLike"]), |found| {
            let x = found.root().operand(0)?;
            (found.dtype_of(x)? == found.dtype_of(found.root().result(0)?)?).then(|| x.into())
        }),
        rule("resolve-cast-like", onnx("CastLike", [var("x"), var("like")]), |found| {
            let to = code_of(found.dtype_of(found.value("like")?)?)?;
            let cast = onnx("Cast", [var("x")]).attr("to", to);
            Some(found.root().attrs().fold(cast, |cast, (name, value)| cast.attr(name, value.clone())))
        }),
        fusion("merge-casts", onnx("Cast", [onnx("Cast", [var("x")]).named("once")]), merge_casts),
    ]
}

/// Whether `wide` has every value of `narrow`.
fn holds_all_of(wide: DType, narrow: DType) -> bool {
    use DType::*;
    let digits = |dtype| match dtype {
        Bool => Some(1),
        I8 | I16 | I32 | I64 => dtype.bits().map(|bits| bits - 1),
        U8 | U16 | U32 | U64 => dtype.bits(),
        F16 => Some(11),
        F32 => Some(24),
        F64 => Some(53),
        _ => None,
    };
    let keeps_fraction = wide.is_float() || !narrow.is_float();
    let keeps_sign = !wide.is_unsigned() || narrow == Bool || narrow.is_unsigned();
    let keeps_digits = digits(wide).zip(digits(narrow)).is_some_and(|(wide, narrow)| wide >= narrow);
    wide == narrow || (narrow == BF16 && matches!(wide, F32 | F64)) || (keeps_fraction && keeps_sign && keeps_digits)
}

fn merge_casts(found: &Match<'_>) -> Option<Pattern> {
    use DType::*;
    let (root, x) = (found.root(), found.value("x")?);
    let (from, through) = (found.dtype_of(x)?, found.dtype_of(found.value("once")?)?);
    let to = found.dtype_of(root.result(0)?)?;
    // An integer that is out of range wraps, and a float does not.
    let converts_alike = matches!(to, Bool | F16 | F32 | F64)
        || holds_all_of(to, from)
        || (matches!(to, I8 | I16 | I32 | I64 | U8 | U16 | U32 | U64) && from.is_float() == through.is_float());
    (holds_all_of(through, from) && converts_alike)
        .then(|| if to == from { x.into() } else { copy_of(root, [x.into()]) })
}
