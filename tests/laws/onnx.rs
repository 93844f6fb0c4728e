use shapewright::infer::laws::Laws;
use shapewright::onnx::Domain;

use crate::check;

const EXAMPLES: &[&str] = &[
    "AffineGrid(f32[2, 2, 3], i64[4] {2, 3, 4, 5})",
    "Attention(f32[2, 4, 3, 8], f32[2, 2, 5, 8], f32[2, 2, 5, 6], f32[3, 5])",
    "BitShift(u8[2, 3], u8[3], direction = \"LEFT\")",
    "Col2Im(f32[1, 4, 6], i64[2] {3, 4}, i64[2] {2, 2})",
    "Conv(f32[2, 4, 7, 6], f32[6, 2, 3, 2], f32[6], group = 2, strides = [2, 1], pads = [1, 0, 1, 2])",
    "ConvTranspose(f32[2, 4, 3], f32[4, 2, 3], strides = [2], output_padding = [1])",
    "DequantizePacked(u8[18], format = \"gguf:q4_0\", shape = [32])",
    "Einsum(f32[2, 3, 4], f32[2, 4, 5], equation = \"...ij,...jk->...ik\")",
    "GRU(f32[5, 2, 3], f32[1, 12, 3], f32[1, 12, 4], hidden_size = 4) -> 2",
    "LSTM(f32[5, 2, 3], f32[1, 8, 3], f32[1, 8, 2], hidden_size = 2) -> 3",
    "Loop(i64[] {3}, bool[] {1}, f32[2], f32[4, 5], body = 0, region(4) {1, 2, 3, 2}) -> 3",
    "MaxPool(f32[2, 3, 7], kernel_shape = [3], strides = [2], pads = [1, 1], ceil_mode = 1)",
    "Pad(f32[4, 3], i64[4] {1, -1, 2, 0})",
    "Reshape(f32[2, 3, 4], i64[3] {0, -1, 2})",
    "Resize(f32[1, 3, 4], none, f32[3] {1.0, 1.0, 1.5})",
    "Slice(f32[5, 6], i64[1] {-1}, i64[1] {1}, i64[1] {1}, i64[1] {-2})",
    "Split(f32[7, 2], num_outputs = 3) -> 3",
    "Unpack(u8[2], i64[] {4}, bits = 4)",
];

#[test]
fn standard_operators_obey_the_laws() {
    check(
        Laws::new(&Domain::Default, &Domain::Default)
            .examples(EXAMPLES.iter().copied())
            .attr("auto_pad", ["SAME_UPPER", "SAME_LOWER", "VALID"])
            .attr("direction", ["RIGHT", "bidirectional"])
            .attr("equation", ["ij,jk", "ii->i", "...->..."])
            .attr("keep_aspect_ratio_policy", ["not_larger", "not_smaller"])
            .attr("mode", ["reflect", "edge", "wrap", "linear", "CRD"])
            .attr("reduction", ["none", "sum", "add"]),
    );
}

#[test]
fn machine_learning_operators_obey_the_laws() {
    let examples = ["CastMap(onnx.map<i64, f32[]>)", "DictVectorizer(onnx.map<i64, f32[]>, int64_vocabulary = [1, 2])"];
    check(Laws::new(&Domain::Ml, &Domain::Ml).examples(examples).attr("map_form", ["SPARSE"]));
}

#[test]
fn preview_operators_obey_the_laws() {
    check(Laws::new(&Domain::Preview, &Domain::Preview));
    check(Laws::new(&Domain::Training, &Domain::Training));
}

#[test]
fn onnxruntimes_operators_obey_the_laws() {
    let examples = [
        "Attention(f32[2, 3, 8], f32[8, 24], f32[24], i32[2, 7], f32[2, 2, 2, 4, 4], num_heads = 2) -> 2",
        "CausalConvWithState(f32[2, 6, 5], f32[6, 1, 4]) -> 2",
        "EmbedLayerNormalization(i32[2, 3], none, f32[9, 4], f32[5, 4], none, f32[4], f32[4]) -> 2",
        "GatedDeltaNet(f32[2, 3, 2, 4], f32[2, 3, 2, 4], f32[2, 3, 4, 6]) -> 3",
        "GatherBlockQuantized(u8[3, 16], i64[2, 5], f32[3, 2], block_size = 16)",
        "GroupQueryAttention(f32[1, 3, 16], none, none, f32[1, 1, 2, 4], f32[1, 1, 2, 4], i32[1], i32[] {5}, \
            num_heads = 2, kv_num_heads = 1) -> 3",
        "MatMulBlockQuantizedFp4Weight(f16[2, 32], u8[5, 16], u8[5, 2], f32[])",
        "MatMulBlockQuantizedFp8Weight(f16[2, 8], f8e4m3fn[5, 8], f32[5, 1])",
        "MatMulInteger16(u16[2, 3], i16[3, 5])",
        "MatMulPacked(f16[2, 32], u8[5, 18], K = 32, N = 5, packed_type = 2)",
        "MatMulNBits(f32[2, 16], u8[3, 1, 8], f32[3], K = 16, N = 3, block_size = 16)",
        "MoE(f32[3, 8], f32[3, 4], f32[4, 12, 8], f32[4, 12], f32[4, 8, 6])",
        "MoEPacked(f16[3, 8], f32[3, 4], u8[4, 6, 5], u8[4, 6, 5], u8[4, 8, 5], gate_type = 2, down_type = 2)",
        "MultiHeadAttention(f32[2, 3, 8], f32[2, 5, 8], f32[2, 5, 6], num_heads = 2) -> 3",
        "NhwcConv(f32[2, 5, 4, 3], f32[6, 3, 2, 3])",
        "PagedAttention(f16[5, 16], none, none, f16[3, 8, 1, 4], f16[3, 8, 1, 4], i32[3], i32[2], i32[2, 3], \
            num_heads = 2, kv_num_heads = 1) -> 3",
        "RMSNormRotary(f16[2, 3, 2, 4], f32[4], i64[2, 3], f32[5, 2], f32[5, 2], rotary_embedding_dim = 4) -> 2",
        "RouterGateUpProj(f16[3, 8], f16[8, 14], router_size = 4) -> 2",
        "SparsePagedAttention(f16[5, 16], none, none, f16[3, 8, 1, 4], f16[3, 8, 1, 4], i32[3], i32[2], i32[2, 3], \
            none, i32[5, 4], i32[5], num_heads = 2, kv_num_heads = 1) -> 3",
        "RotaryEmbedding(f32[2, 3, 8], i64[2, 3], f32[5, 2], f32[5, 2], num_heads = 2)",
    ];
    check(Laws::new(&Domain::Microsoft, &Domain::Microsoft).examples(examples).attr("policy_mode", ["qsa", "csa"]));
}
