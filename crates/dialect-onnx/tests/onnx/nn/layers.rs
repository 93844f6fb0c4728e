//! Products, reductions, normalisations, attention and recurrent layers.

use crate::check;
use crate::tensor::check_nodes;

#[test]
fn products_contract_their_inner_sizes() {
    check_nodes(&[
        ("MatMul(f32[b, 1, n, k], f32[12, 8, m])", "f32[b, 12, n, m] if k == 8"),
        ("MatMul(f32[k], f32[b, k, m])", "f32[b, m]"),
        ("MatMul(f32[k], f32[k])", "f32[]"),
        ("MatMul(f32[2, 3], f32[4, 5])", "error: the inner sizes"),
        ("MatMulInteger(u8[n, 3], i8[3, 5])", "i32[n, 5]"),
        ("QLinearMatMul(u8[n, 3], f32[], u8[], u8[3, 5], f32[], u8[], f32[], u8[])", "u8[n, 5]"),
        ("Gemm(f32[3, n], f32[5, 3], f32[5], transA = 1, transB = 1)", "f32[n, 5]"),
        ("Gemm(f32[n, 3], f32[3, 5], f32[4])", "error: the bias"),
        ("Gemm@29(f32[b, 3, n], f32[3, 5], transA = 1)", "f32[b, n, 5]"),
        ("Gemm@29(f32[3], f32[3, 5], transA = 1)", "f32[5]"),
        ("Gemm@13(f32[3], f32[3, 5])", "f32[1, 5]"),
        ("Gemm@13(f32[3], f32[1, 5], transA = 1)", "f32[3, 5]"),
        ("Gemm@13(f32[*], f32[3, 5])", "f32[?, 5]"),
        ("Gemm@13(f32[2, 2, 3], f32[3, 5])", "error: expected rank 2"),
        ("GroupedMatMul(f32[n, 3], f32[g, 5, 3], i64[n, 2], f32[g, 5], transB = 1)", "f32[n, 2, 5]"),
        ("Einsum(f32[b, n, 3], f32[b, 3, m], equation = \"...ij, ...jk -> ...ki\")", "f32[b, m, n]"),
        ("Einsum(f32[n, m], equation = \"ba\")", "f32[m, n]"),
        ("Einsum(f32[b, 2], f32[1, b, 2], equation = \"...i,...i->...\")", "error: the ellipsis"),
        ("Einsum(f32[b, 2], f32[2], equation = \"...i,...i->...\")", "f32[b]"),
        ("Einsum(f32[2, 3], equation = \"ii\")", "error: label `i`"),
        ("Det(f32[b, n, n])", "f32[b]"),
        ("Det(f32[2, 3])", "error: must be square"),
    ]);
}

#[test]
fn reductions_drop_or_keep_their_axes() {
    check_nodes(&[
        ("ReduceMean@13(f32[n, c, h], axes = [-1])", "f32[n, c, 1]"),
        ("ReduceMean(f32[n, c, h], i64[2] {0, -3}, keepdims = 0)", "f32[c, h]"),
        ("ReduceL2(f32[n, c])", "f32[1, 1]"),
        ("ReduceL2(f32[*], keepdims = 0)", "f32[]"),
        ("ReduceSum(f32[n, c], i64[0], noop_with_empty_axes = 1)", "f32[n, c]"),
        ("ReduceSum(f32[n, 1], i64[1])", "f32[?, 1]"),
        ("ReduceSum(f32[n, c], i64[1], keepdims = 0)", "f32[?]"),
        ("ReduceSum(f32[n, c], i64[1] {2})", "error: axis 2 is out of range"),
        ("ReduceSum(f32[n, c], noop_with_empty_axes = 2)", "f32[1, 1]"),
        ("ReduceSum(i64[] {n}, i64[1] {0})", "i64[] {n}"),
        ("ReduceMean@10(f32[], axes = [-1], keepdims = 0)", "f32[]"),
        ("ArgMax(f32[])", "i64[]"),
        ("ArgMax(f32[n, 5], axis = 1, keepdims = 0)", "i64[n]"),
        ("ArgMax(f32[2, c], axis = 1)", "i64[2, 1] if c >= 1"),
        ("ArgMax(f32[2, 0], axis = 1)", "error: no element to choose"),
        ("ArgMax(f32[0, 0], axis = 1)", "i64[0, 1]"),
        ("TopK(f32[n, c], i64[1] {5}) -> 2", "f32[n, 5], i64[n, 5] if c >= 5"),
        ("ArgMax(f32[5, c], keepdims = 2)", "i64[c]"),
        ("TopK@1(f32[4, c], k = 2, axis = 0) -> 2", "f32[2, c], i64[2, c]"),
        ("TopK(f32[4], i64[1] {5}) -> 2", "error: 5 must be at most 4"),
    ]);
}

#[test]
fn reductions_of_sizes_stay_exact() {
    check_nodes(&[
        ("ReduceProd(i64[3] {n, 3, 4}, keepdims = 0)", "i64[] {12*n}"),
        ("ReduceSum(i64[2, 3] {n, 1, 2, 3, 4, 5}, i64[1] {0})", "i64[1, 3] {n + 3, 5, 7}"),
        ("ReduceSum(i64[2, 3] {n, 1, 2, 3, 4, 5}, i64[1] {1})", "i64[2, 1] {n + 3, 12}"),
        ("ReduceMin(i64[2] {n, 8})", "i64[1] {min(n, 8)}"),
        ("ReduceMax(i64[2] {n, 8})", "i64[1] {max(n, 8)}"),
        ("ReduceProd(i32[2] {65536, 65536})", "i32[1] {?}"),
    ]);
    let positions = "x: f32[n]; one = i64[] {1}; two = i64[] {2}; zero = i64[] {0}; n = Size(x); m = Add(n, two)";
    let last = |start| format!("{positions}; p = Range({start}, m, one); s = ReduceMax(p); y = ConstantOfShape(s)");
    // The second range may be empty, and then has no greatest element.
    check(21, &[(&last("zero"), "f32[n + 1]"), (&last("two"), "f32[n + 1] assuming n")]);
}

#[test]
fn normalisations_check_their_parameters() {
    check_nodes(&[
        ("Softmax(f32[n, c])", "f32[n, c]"),
        ("Softmax@11(f32[n])", "error: axis 1 is out of range"),
        (
            "BatchNormalization(f32[n, c, h], f32[4], f32[4], f32[4], f32[4]) -> 3",
            "f32[n, 4, h], f32[4], f32[4] if c == 4",
        ),
        ("BatchNormalization(f32[n], f32[1], f32[1], f32[1], f32[1])", "f32[n]"),
        ("BatchNormalization@7(f32[n, 2, 3], f32[2], f32[2], f32[2], f32[2], spatial = 2)", "error: the scale"),
        ("BatchNormalization@7(f32[n, 2, 3], f32[2, 3], f32[2, 3], f32[2, 3], f32[2, 3], spatial = 0)", "f32[n, 2, 3]"),
        ("BatchNormalization(f32[n, 4], f32[4], f32[4], f32[3], f32[4])", "error: the mean"),
        ("InstanceNormalization(f32[n, 4, h], f32[4], f32[3])", "error: the bias"),
        ("GroupNormalization@18(f32[n, c, h], f32[2], f32[2], num_groups = 2)", "f32[n, c, h] if c % 2 == 0"),
        ("GroupNormalization(f32[n, 4, h], f32[2], f32[2], num_groups = 2)", "error: the scale"),
        ("LayerNormalization(f16[n, s, 8], f16[8], axis = 1) -> 3", "f16[n, s, 8], f32[n, 1, 1], f32[n, 1, 1]"),
        ("RMSNormalization(f32[n, d], f32[8])", "f32[n, 8] if d == 8"),
        ("MeanVarianceNormalization(f32[n, c, h])", "f32[n, c, h]"),
        ("LRN(f32[n, c, h, w], size = 3)", "f32[n, c, h, w]"),
    ]);
}

#[test]
fn attention_joins_its_cache() {
    check_nodes(&[
        ("Attention(f32[b, 8, q, 4], f32[b, 2, k, 4], f32[b, 2, k, 6], bool[q, k])", "f32[b, 8, q, 6]"),
        (
            "Attention(f32[b, q, 32], f32[b, k, 8], f32[b, k, 12], none, f32[b, 2, p, 4], f32[b, 2, p, 6], \
             q_num_heads = 8, kv_num_heads = 2) -> 4",
            "f32[b, q, 48], f32[b, 2, k + p, 4], f32[b, 2, k + p, 6], f32[b, 8, q, k + p]",
        ),
        ("Attention(f32[b, 8, q, 4], f32[b, 3, k, 4], f32[b, 3, k, 6])", "error: 8 must be divisible by 3"),
        ("Attention(f32[b, 2, q, 4], f32[b, 2, k, 5], f32[b, 2, k, 6])", "error: the head sizes"),
        ("Attention(f32[b, 2, 3, 4], f32[b, 2, k, 4], f32[b, 2, k, 6], bool[5, k])", "error: the mask"),
        ("Attention(f32[*], f32[*], f32[*], none, f32[*])", "error: must be given together"),
        (
            "LinearAttention(f32[b, t, 16], f32[b, t, 8], f32[b, t, 12], q_num_heads = 4, kv_num_heads = 2, \
             update_rule = \"linear\") -> 3",
            "f32[b, t, 24], f32[b, 2, 4, 6], f32[b, t, 2, 4, 6]",
        ),
        (
            "LinearAttention(f32[*], f32[*], f32[*], q_num_heads = 1, kv_num_heads = 1) -> 2",
            "error: needs the operand `decay`",
        ),
        ("RotaryEmbedding(f32[b, s, 16], f32[99, 4], f32[99, 4], i64[b, s], num_heads = 2)", "f32[b, s, 16]"),
        (
            "RotaryEmbedding(f32[b, 2, s, 8], f32[b, s, 4], f32[b, s, 4], rotary_embedding_dim = 4)",
            "error: the cosine cache",
        ),
    ]);
    let flex = "q: f32[b, 4, n, 8]; k: f32[b, 2, m, 8]; v: f32[b, 2, m, 6]; y = ai.onnx.preview.FlexAttention(q, k, v)";
    let modified = |op| format!("{flex} score_mod={{ s: f32[*]; t = {op}(s) }}");
    check(21, &[(&modified("Tanh"), "f32[b, 4, n, 6]"), (&modified("Flatten"), "error: the modified scores")]);
}

#[test]
fn recurrent_layers_follow_direction_and_layout() {
    check_nodes(&[
        ("RNN(f32[t, b, 3], f32[1, 5, 3], f32[1, 5, 5]) -> 2", "f32[t, 1, b, 5], f32[1, b, 5]"),
        ("GRU(f32[b, t, 3], f32[1, 15, 3], f32[1, 15, 5], layout = 1) -> 2", "f32[b, t, 1, 5], f32[b, 1, 5]"),
        (
            "LSTM(f32[t, b, i], f32[2, 20, 3], f32[2, 20, 5], f32[2, 40], direction = \"bidirectional\") -> 3",
            "f32[t, 2, b, 5], f32[2, b, 5], f32[2, b, 5] if i == 3",
        ),
        ("LSTM(f32[t, b, 3], f32[1, 20, 4], f32[1, 20, 5], hidden_size = 5)", "error: the input weights"),
        ("RNN(f32[t, 2, 3], f32[1, 5, 3], f32[1, 5, 5], none, none, f32[1, 4, 5])", "error: the initial hidden state"),
    ]);
}
