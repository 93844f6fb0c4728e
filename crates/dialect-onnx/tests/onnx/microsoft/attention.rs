//! Attention, its caches, and the layers that carry a state in its place.

use super::check_nodes;

#[test]
fn self_attention_projects_and_extends_its_cache() {
    let attention = |rest: &str| format!("Attention(f32[b, s, 8], f32[8, 24], f32[24], {rest}, num_heads = 2) -> 2");
    check_nodes(&[
        (&attention("none"), "f32[b, s, 8], f32[2, b, 2, s, 4]"),
        (&attention("none, f32[2, b, 2, p, 4]"), "f32[b, s, 8], f32[2, b, 2, p + s, 4]"),
        (
            &attention("none, f32[2, b, 2, p, 4], none, i32[1], past_present_share_buffer = 1"),
            "f32[b, s, 8], f32[2, b, 2, p, 4]",
        ),
        (&attention("none, f32[2, b, 3, p, 4]"), "error: `past`"),
        (&attention("i32[b, s, t]"), "f32[b, s, 8], f32[2, b, 2, s, 4] if t == s"),
        (&attention("i32[b, 1, 1, s, s]"), "error: `mask_index`: the rank is 5"),
        (&attention("none, none, f32[1, 3, s, s]"), "error: `attention_bias`: a size is 3, but must be 2 or 1"),
        ("Attention(f32[b, s, 8], f32[8, 14], f32[14], num_heads = 2, qkv_hidden_sizes = [4, 4, 6])", "f32[b, s, 6]"),
        ("PackedAttention(f32[t, 8], f32[8, 12], f32[12], i32[2, s], i32[3], num_heads = 2)", "f32[t, 4]"),
        ("QAttention(u8[b, s, 8], i8[8, 24], f32[24], f32[], f32[5], num_heads = 2)", "error: `weight_scale`"),
    ]);
}

#[test]
fn multi_head_attention_takes_every_packing() {
    let attention = |operands: &str| format!("MultiHeadAttention({operands}, num_heads = 2) -> 2");
    let with_keys = |length: &str| format!("f32[b, s, 8], f32[b, 2, {length}, 4]");
    let plain = "f32[b, s, 8], f32[b, s, 8], f32[b, s, 8], none, none, none, f32[b, 2, p, 4], f32[b, 2, p, 4]";
    check_nodes(&[
        (&attention("f32[b, s, 2, 3, 4]"), &with_keys("s")),
        (&attention("f32[b, s, 8], f32[b, k, 2, 2, 4]"), &with_keys("k")),
        (&attention("f32[b, s, 8], f32[b, 2, k, 4], f32[b, 2, k, 4]"), &with_keys("k")),
        (&attention("f32[b, s, 8], f32[b, k, 8], f32[b, k, 6]"), "f32[b, s, 6], f32[b, 2, k, 4]"),
        (&attention(plain), &with_keys("p + s")),
        (&attention(&format!("{plain}, i32[1]")), &with_keys("p")),
        (&attention("f32[b, s, 8], f32[b, k, 6], f32[b, k, 8]"), "error: `key`"),
        ("PackedMultiHeadAttention(f32[t, 2, 3, 4], none, none, none, i32[2, s], i32[3], num_heads = 2)", "f32[t, 8]"),
    ]);
}

#[test]
fn a_grouped_cache_grows_only_if_it_has_no_room() {
    let attention = |cache: &str, rest: &str| {
        format!(
            "GroupQueryAttention(f32[1, s, 64], none, none, {cache}, {cache}, i32[1], {rest}, num_heads = 4, kv_num_heads = 2) -> 2"
        )
    };
    let (cache, tables) = ("f32[1, 2, p, 8]", "f32[64, 4], f32[64, 4]");
    check_nodes(&[
        (&attention(cache, "i32[] {p + s}"), "f32[1, s, 32], f32[1, 2, p + s, 8]"),
        (&attention(cache, "i32[] {t}"), "f32[1, s, 32], f32[1, 2, max(p, t), 8]"),
        (&attention(cache, "i32[]"), "f32[1, s, 32], f32[1, 2, ?, 8]"),
        (&attention(cache, "i32[], sliding_window_cache = 1"), "f32[1, s, 32], f32[1, 2, p, 8]"),
        (&attention("none", &format!("i32[] {{s}}, {tables}")), "f32[1, s, 32], f32[1, 2, s, 8] if s <= 64"),
        (&attention("u8[1, 2, 9, 4]", "i32[] {5}, kv_cache_bit_width = 4"), "f32[1, s, 32], u8[1, 2, 9, 4]"),
        (&attention("f32[1, 2, p, 16]", "i32[]"), "error: `past_key`"),
        (&attention(cache, "i32[], do_rotary = 1"), "error: needs `cos_cache`"),
    ]);
}

#[test]
fn paged_and_sparse_caches_keep_their_size() {
    let (pages, heads) = ("f16[n, 16, 2, 8]", "num_heads = 4, kv_num_heads = 2");
    let cache = "f16[b, 2, p, 8]";
    check_nodes(&[
        (
            &format!(
                "PagedAttention(f16[t, 64], none, none, {pages}, {pages}, i32[3], i32[2], i32[2, m], {heads}) -> 2"
            ),
            "f16[t, 32], f16[n, 16, 2, 8]",
        ),
        (
            &format!(
                "SparseAttention(f16[b, s, 64], none, none, {cache}, {cache}, i32[1, r], i32[1, c], i32[], i32[b], {heads}, sparse_block_size = 16) -> 3"
            ),
            "f16[b, s, 32], f16[b, 2, p, 8], f16[b, 2, p, 8]",
        ),
        (
            "PackedSparseAttentionIndexerMerge(i32[r, c], i32[r], i32[n], max_output_entries = 6, policy_mode = \"append_range\") -> 3",
            "i32[n, 6], i32[n], i32[n]",
        ),
    ]);
}

#[test]
fn positions_are_limited_by_their_tables() {
    let tables = "f32[16, 4], f32[16, 4]";
    check_nodes(&[
        (&format!("RotaryEmbedding(f32[b, s, 32], i64[b, s], {tables})"), "f32[b, s, 32] if s <= 16"),
        (&format!("RotaryEmbedding(f32[b, 2, s, 8], i64[1], {tables}, is_packed_batching = 1)"), "f32[b, 2, s, 8]"),
        (&format!("RotaryEmbedding(f32[b, 2, s, 6], i64[1], {tables})"), "error: `cos_cache`"),
        (
            "EmbedLayerNormalization(i32[2, s], none, f32[30, 8], f32[16, 8], none, f32[8], f32[8]) -> 2",
            "f32[2, s, 8], i32[2] if s <= 16",
        ),
        ("RelativePositionBias(f32[32, 4], i64[] {q}, i64[] {k}, max_distance = 8)", "f32[1, 4, q, k]"),
        ("RemovePadding(f32[b, s, 8], i32[b]) -> 4", "f32[?, 8], i32[b, s], i32[b + 1], i32[1]"),
        ("RestorePadding(f32[t, 8], i32[b, s])", "f32[b, s, 8]"),
    ]);
}

#[test]
fn a_recurrent_state_does_not_grow() {
    let linear = "LinearAttention(f32[b, s, 16], f32[b, s, 8], f32[b, s, 12], q_num_heads = 4, kv_num_heads = 2";
    check_nodes(&[
        (&format!("{linear}) -> 2"), "f32[b, s, 24], f32[b, 2, 4, 6]"),
        (&format!("{linear}, state_window = 3) -> 2"), "f32[b, s, 24], f32[3, b, 2, 4, 6]"),
        ("GatedDeltaNet(f32[b, s, 2, 4], f32[b, s, 2, 4], f32[b, s, 4, 6]) -> 2", "f32[b, s, 4, 6], f32[b, 4, 6, 4]"),
        (
            "GatedDeltaNet(f32[t, 40], none, none, i32[3], none, none, f32[2, 4, 6, 4]) -> 2",
            "f32[t, 4, 6], f32[2, 4, 6, 4]",
        ),
        ("CausalConvWithState(f32[b, 6, s], f32[6, 1, 4]) -> 2", "f32[b, 6, s], f32[b, 6, 3]"),
        (
            "CausalConvWithState(f32[b, s, 2, 3], f32[6, 1, 3], channels_last = 1, dilation = 2) -> 2",
            "f32[b, s, 2, 3], f32[b, 4, 2, 3]",
        ),
        ("CausalConvWithState(f32[b, 5, s], f32[6, 1, 4]) -> 2", "error: the channels"),
    ]);
}
