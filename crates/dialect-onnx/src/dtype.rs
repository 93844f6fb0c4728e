//! ONNX's numbering of element types, and the types that only it has.

use ir_core::DType::{self, *};
use ir_core::{Attribute, DialectType, Dim, Type};

/// Each `TensorProto.DataType` from 1 on.
const DATA_TYPES: [(DType, &str); 28] = [
    (F32, "FLOAT"),
    (U8, "UINT8"),
    (I8, "INT8"),
    (U16, "UINT16"),
    (I16, "INT16"),
    (I32, "INT32"),
    (I64, "INT64"),
    (String, "STRING"),
    (Bool, "BOOL"),
    (F16, "FLOAT16"),
    (F64, "DOUBLE"),
    (U32, "UINT32"),
    (U64, "UINT64"),
    (C64, "COMPLEX64"),
    (C128, "COMPLEX128"),
    (BF16, "BFLOAT16"),
    (F8E4M3Fn, "FLOAT8E4M3FN"),
    (F8E4M3Fnuz, "FLOAT8E4M3FNUZ"),
    (F8E5M2, "FLOAT8E5M2"),
    (F8E5M2Fnuz, "FLOAT8E5M2FNUZ"),
    (U4, "UINT4"),
    (I4, "INT4"),
    (F4E2M1, "FLOAT4E2M1"),
    (F8E8M0, "FLOAT8E8M0"),
    (U2, "UINT2"),
    (I2, "INT2"),
    (F6E2M3, "FLOAT6E2M3"),
    (F6E3M2, "FLOAT6E3M2"),
];

/// The element type that ONNX numbers `code`, as in the `to` attribute of Cast.
///
/// ```
/// assert_eq!(dialect_onnx::dtype_from_code(7), Some(ir_core::DType::I64));
/// ```
pub fn dtype_from_code(code: i64) -> Option<DType> {
    DATA_TYPES.get(usize::try_from(code).ok()?.checked_sub(1)?).map(|&(dtype, _)| dtype)
}

/// The element type that the first opsets spell `name`.
pub(crate) fn dtype_from_name(name: &str) -> Option<DType> {
    DATA_TYPES.iter().find(|(_, known)| *known == name).map(|&(dtype, _)| dtype)
}

/// The number that ONNX gives an element type, as the attribute `to` of Cast holds it.
pub fn code_of(dtype: DType) -> Option<i64> {
    DATA_TYPES.iter().zip(1..).find(|((known, _), _)| *known == dtype).map(|(_, code)| code)
}

const MAP: &str = "onnx.map";

/// `onnx.map<key, value>`.
pub(crate) fn map_type(key: impl Into<Option<DType>>, value: Type) -> Type {
    DialectType::new(MAP).with_parameters([Attribute::from(key.into()), value.into()]).into()
}

/// The key and value types of a map.
pub(crate) fn as_map(ty: &Type) -> Option<(Option<DType>, &Type)> {
    match ty {
        Type::Dialect(map) if map.name() == MAP => {
            Some((map.parameters().first()?.get(), map.parameters().get(1)?.get()?))
        }
        _ => None,
    }
}

pub(crate) const SPARSE: &str = "onnx.sparse";

/// `onnx.sparse<f32>[n, 3]`. It has no sizes if its rank is unknown.
pub(crate) fn sparse_type(dtype: Option<DType>, dims: impl IntoIterator<Item = Dim>) -> Type {
    DialectType::new(SPARSE).with_parameters([dtype]).with_dims(dims).into()
}

pub(crate) const OPAQUE: &str = "onnx.opaque";

/// `onnx.opaque<"domain", "name">`.
pub(crate) fn opaque_type(domain: &str, name: &str) -> Type {
    DialectType::new(OPAQUE).with_parameters([domain, name]).into()
}
