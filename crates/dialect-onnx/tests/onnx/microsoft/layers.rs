//! Fused layers, and the small operators on tensors.

use super::check_nodes;

#[test]
fn fused_normalisations_and_activations_check_their_parameters() {
    check_nodes(&[
        (
            "SkipLayerNormalization(f16[b, s, 8], f16[1, s, 8], f16[8]) -> 4",
            "f16[b, s, 8], f32[b, s, 1], f32[b, s, 1], f16[b, s, 8]",
        ),
        ("SkipSimplifiedLayerNormalization(f32[t, h], f32[t, h], f32[8])", "f32[t, 8] if h == 8"),
        ("SkipLayerNormalization(f32[b, s, 8], f32[b, s, 4], f32[8])", "error: `skip`"),
        ("GroupNorm(f32[n, h, w, 8], f32[8], f32[8], groups = 4, activation = 0)", "f32[n, h, w, 8]"),
        (
            "GroupNorm(f32[n, 6, h, w], f32[6], f32[6], groups = 4, activation = 0, channels_last = 0)",
            "error: their groups",
        ),
        ("BiasGelu(f32[n, 8], f32[4])", "error: `B`"),
        ("BiasSplitGelu(f32[n, s, 8], f32[8])", "f32[n, s, 4]"),
        ("SwiGLU(f32[n, 8])", "f32[n, 4]"),
        ("SwiGLU(f32[n, 8], f32[n, 8])", "f32[n, 8]"),
        ("BitmaskDropout(f32[n, 16]) -> 2", "f32[n, 16], u32[(n + 1) // 2]"),
        ("HyperConnectionPreMix(f32[b, 24], f32[b, 4], num_branches = 4)", "f32[b, 6]"),
    ]);
}

#[test]
fn fused_products_transpose_first() {
    check_nodes(&[
        ("FusedMatMul(f32[b, k, m], f32[n, k], transA = 1, transB = 1)", "f32[b, m, n]"),
        ("FusedMatMul(f32[m, b, h, k], f32[b, h, k, n], transBatchA = 1)", "f32[b, h, m, n]"),
        ("FusedMatMul(f32[k], f32[b, k, n], transA = 1)", "f32[b, n]"),
        ("FusedMatMul(f32[m, k], f32[k, n], transBatchA = 1)", "error: `A`: the rank is 2"),
        ("GemmFastGelu(f32[b, s, 8], f32[8, 4], f32[4])", "f32[b, s, 4]"),
        ("CDist(f32[m, 3], f32[n, 3])", "f32[m, n]"),
        ("RouterGateUpProj(f16[t, 8], f16[8, 14], router_size = 4) -> 2", "f16[t, 4], f16[t, 5]"),
    ]);
}

#[test]
fn experts_agree_with_their_router() {
    check_nodes(&[
        ("MoE(f32[b, s, 8], f32[t, 4], f32[4, 12, 8], f32[4, 12], f32[4, 8, 6])", "f32[b, s, 8] if t == b*s"),
        ("MoE(f32[t, 8], f32[t, 4], f32[4, 8, 6], f32[4, 6], f32[4, 6, 8])", "f32[t, 8]"), // The older layout.
        ("MoE(f32[t, 8], f32[t, 4], f32[4, 6, 8], none, f32[3, 8, 6])", "error: `fc2_experts_weights`"),
        ("MoE(f32[t, 8], f32[t, 4], f32[4, 5, 8], none, f32[4, 8, 6])", "error: the number of weights"),
        ("MoEGroupRouter(f32[b, s, 8], f32[8], top_k = 2) -> 1", "f32[b*s, 8]"),
    ]);
}

#[test]
fn windows_slide_in_either_layout() {
    check_nodes(&[
        ("FusedConv(f32[n, 4, 9, 9], f32[6, 4, 3, 3], none, f32[n, 6, 7, 7])", "f32[n, 6, 7, 7]"),
        ("FusedConv(f32[n, 4, 9, 9], f32[6, 4, 3, 3], none, f32[n, 6, 9, 9])", "error: `Z`"),
        ("NhwcConv(f32[n, 9, 8, 4], f32[6, 3, 2, 4])", "f32[n, 7, 7, 6]"),
        ("NhwcFusedConv(f16[n, 9, 8, 4], f16[6, 4, 3, 2])", "f16[n, 7, 7, 6]"),
        ("NhwcMaxPool(u8[n, 8, 6, c], kernel_shape = [2, 2], strides = [2, 2])", "u8[n, 4, 3, c]"),
        ("ConvTransposeWithDynamicPads(f32[n, 4, 5], f32[4, 3, 3], i64[2] {1, 2}, strides = [2])", "f32[n, 3, 8]"),
        ("CropAndResize(f32[n, c, h, w], f32[r, 4], i32[r], i32[2] {5, 3})", "f32[r, c, 5, 3]"),
        ("UnfoldTensor(f32[b, w, 3], dim = 1, size = 4)", "f32[b, w - 3, 3, 4] if w >= 4"),
    ]);
}

#[test]
fn small_operators() {
    check_nodes(&[
        ("ExpandDims(i64[] {n}, i32[] {0})", "i64[1] {n}"),
        ("Range(i64[] {0}, i64[] {n})", "i64[n]"),
        ("Unique(f32[n]) -> 3", "f32[?], i64[n], i64[?]"),
        ("Rfft(f32[b, 16])", "f32[b, 9, 2]"),
        ("Irfft(f32[b, 9, 2], signal_ndim = 1)", "f32[b, 16]"),
        ("MurmurHash3(string[n], positive = 0)", "i32[n]"),
        ("Tokenizer(string[0, 3], mark = 0, mincharnum = 1, pad_value = \"\")", "string[0, 0]"),
        ("IsAllFinite(f32[n], f32[2, 2])", "bool[]"),
    ]);
}

#[test]
fn a_search_runs_to_its_greatest_length() {
    let search = |results: &str, call: &str| {
        format!(
            "x: i32[b, s]; l = i32[1] {{16}}; k = i32[1] {{3}}; p: f32[1]; e = f32[20, 20] @\"e\"; \
            {results} = com.microsoft.{call} eos_token_id=1 pad_token_id=0 decoder={{ids: i32[*]; o = Gather(e, ids)}}"
        )
    };
    crate::check(
        17,
        &[
            (&search("y", "GreedySearch(x, l)"), "i32[b, 16] where s <= 15"),
            (
                &search("y, z, w", "BeamSearch(x, l, , k, k, p)"),
                "i32[b, 3, 16], f32[b, 3], f32[16 - s, b, 3, 20] where s <= 15",
            ),
        ],
    );
}
