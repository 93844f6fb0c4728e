//! tract's names for element types.

use ir_core::DType;

#[derive(Debug, thiserror::Error)]
#[error("tract has no element type `{0}`")]
pub(crate) struct UnknownDType(String);

/// An element type as tract spells it. Its symbolic sizes are `i64` here, and a quantized type is its storage.
pub(crate) fn parse_dtype(text: &str) -> Result<DType, UnknownDType> {
    let name = text.split_once('(').map_or(text, |(name, _)| name).to_ascii_lowercase();
    match name.as_str() {
        "tdim" => Ok(DType::I64),
        "complexf32" => Ok(DType::C64),
        "complexf64" => Ok(DType::C128),
        other => other.strip_prefix('q').unwrap_or(other).parse().map_err(|_| UnknownDType(text.to_owned())),
    }
}
