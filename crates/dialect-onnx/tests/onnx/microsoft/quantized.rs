//! Operators on quantised tensors and packed weights.

use super::check_nodes;

const SCALE: &str = "f32[], u8[]";

#[test]
fn quantised_operators_follow_their_plain_forms() {
    check_nodes(&[
        (&format!("QLinearAdd(u8[n, 1], {SCALE}, u8[3], {SCALE}, {SCALE})"), "u8[n, 3]"),
        (&format!("QLinearSigmoid(u8[n], f32[2], u8[], {SCALE})"), "error: `X_scale`"),
        (&format!("QLinearConcat({SCALE}, u8[n, 2], {SCALE}, u8[n, m], {SCALE}, axis = 1)"), "u8[n, m + 2]"),
        (&format!("QLinearConcat({SCALE}, u8[n, 2], f32[], axis = 1)"), "error: must be followed by"),
        (&format!("QLinearGlobalAveragePool(u8[n, h, w, 4], {SCALE}, {SCALE}, channels_last = 1)"), "u8[n, 1, 1, 4]"),
        (&format!("QLinearReduceMean(u8[n, 3], {SCALE}, {SCALE}, axes = [1], keepdims = 0)"), "u8[n]"),
        (&format!("QGemm(u8[n, 3], {SCALE}, u8[3, 5], {SCALE})"), "f32[n, 5]"),
        (&format!("QGemm(u8[n, 3], {SCALE}, u8[3, 5], {SCALE}, none, {SCALE})"), "u8[n, 5]"),
        ("DynamicQuantizeMatMul(f32[n, 3], i8[3, 5], f32[4])", "error: `b_scale`"),
        ("MatMulInteger16(u16[n, 3], u16[3, 5])", "u32[n, 5]"),
        ("ReduceSumInteger(i8[n, 3], axes = [0], keepdims = 1)", "i32[1, 3]"),
    ]);
}

#[test]
fn packed_weights_take_their_sizes_from_attributes() {
    let product = |operands: &str| format!("MatMulNBits({operands}, K = 40, N = 10, block_size = 16)");
    check_nodes(&[
        (&product("f32[b, k], u8[10, 3, 8], f32[30], u8[20]"), "f32[b, 10] if k == 40"),
        (&product("f32[b, 40], u8[0, 3, 8], f32[0]"), "f32[b, 10]"),
        (&product("f32[b, 40], u8[10, 3, 8], f32[20]"), "error: there are 20 scales, but the attributes call for 30"),
        (&product("f32[b, 40], u8[10, 3, 4], f32[30]"), "error: there are 120 bytes of weights"),
        (
            "MatMulBnb4(f32[b, 6], u8[96], f32[12], K = 32, N = 6, block_size = 16, quant_type = 1, transB = 0)",
            "f32[b, 32]",
        ),
        ("MatMulFpQ4(f32[b, 8], u8[m], i64[2] {8, 5})", "f32[b, 5]"),
        ("MatMulBlockQuantizedFp4Weight(f16[b, 32], u8[5, 16], u8[5, 2], f32[])", "f16[b, 5]"),
        ("GatherBlockQuantized(u8[30, 16], i64[b, s], f32[30, 2], block_size = 16)", "f32[b, s, 32]"),
        ("GatherBlockQuantized(i4[30, 40], i64[n], f16[30, 3], block_size = 32)", "error: `scales`"),
        ("GatherPacked(u8[30, 18], i64[b, s], K = 32, packed_type = 2)", "bf16[b, s, 32]"),
    ]);
}
