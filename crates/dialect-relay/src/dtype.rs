//! Element types, as Relay spells them.

use ir_core::DType;

const NAMES: [(&str, DType); 23] = [
    ("float32", DType::F32),
    ("int32", DType::I32),
    ("int64", DType::I64),
    ("bool", DType::Bool),
    ("float16", DType::F16),
    ("float64", DType::F64),
    ("bfloat16", DType::BF16),
    ("int2", DType::I2),
    ("int4", DType::I4),
    ("int8", DType::I8),
    ("int16", DType::I16),
    ("uint1", DType::Bool),
    ("uint2", DType::U2),
    ("uint4", DType::U4),
    ("uint8", DType::U8),
    ("uint16", DType::U16),
    ("uint32", DType::U32),
    ("uint64", DType::U64),
    ("e4m3_float8", DType::F8E4M3Fn),
    ("e5m2_float8", DType::F8E5M2),
    // TVM reads these too, and never prints them.
    ("float", DType::F32),
    ("int", DType::I32),
    ("uint", DType::U32),
];

/// The element type of this name.
pub(crate) fn parse(name: &str) -> Option<DType> {
    NAMES.iter().find(|(known, _)| *known == name).map(|&(_, dtype)| dtype)
}

/// The name of an element type, if Relay has it.
pub(crate) fn name(dtype: DType) -> Option<&'static str> {
    NAMES.iter().find(|(_, known)| *known == dtype).map(|&(name, _)| name)
}
