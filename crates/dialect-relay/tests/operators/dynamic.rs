//! The `dyn` operators, whose sizes are exact if an argument's elements are known, and open if not.

use crate::check;

#[test]
fn known_elements_give_exact_sizes() {
    check(&[
        ("dyn.zeros(i64[2] {n, 3}, dtype = u8)", "u8[n, 3]"),
        ("dyn.full(f16[], i64[1] {n})", "f16[n]"),
        ("dyn.one_hot(i32[4], f32[], f32[], i32[] {n}, axis = 0, dtype = f32)", "f32[n, 4]"),
        ("dyn.tile(f32[2], i64[2] {n, 3})", "f32[n, 6]"),
        ("dyn.expand_dims(f32[2, 3], i64[] {-1}, num_newaxis = 2)", "f32[2, 3, 1, 1]"),
        ("dyn.squeeze(f32[2, 1, 3], i64[1] {1})", "f32[2, 3]"),
        ("dyn.topk(f32[n, 9], i64[1] {4}, dtype = i64)", "(f32[n, 4], i64[n, 4])"),
        ("dyn.nn.pad(f32[n, 3], i64[2, 2] {1, 2, 0, m}, f32[])", "f32[n + 3, m + 3]"),
        ("dyn.image.resize2d(f32[1, 3, 4, 4], i64[2] {h, 7}, f32[4])", "f32[1, 3, h, 7]"),
    ]);
}

#[test]
fn unknown_elements_leave_only_their_sizes_open() {
    check(&[
        ("dyn.ones(i64[2], dtype = u8)", "u8[?, ?]"),
        ("dyn.one_hot(i32[4], f32[], f32[], i32[], dtype = f32)", "f32[4, ?]"),
        ("dyn.tile(f32[5, 2], i64[1])", "f32[5, ?]"),
        ("dyn.expand_dims(f32[2, 3], i64[])", "f32[?, ?, ?]"),
        ("dyn.squeeze(f32[2, 1, 3], i64[1])", "f32[?, ?]"),
        (r#"dyn.topk(f32[n, 9], i64[], ret_type = "values")"#, "f32[n, ?]"),
        ("dyn.nn.pad(f32[n, 3], i64[2, 2], f32[])", "f32[?, ?]"),
        (r#"dyn.nn.upsampling(f32[1, 4, 4, 3], f32[], f32[], layout = "NHWC")"#, "f32[1, ?, ?, 3]"),
    ]);
}

#[test]
fn arguments_must_fit_the_data() {
    check(&[
        ("dyn.squeeze(f32[1], i64[2])", "error: cannot squeeze 2 of 1 axes"),
        ("dyn.nn.pad(f32[n, 3], i64[3, 2], f32[])", "error: the widths"),
        ("dyn.full(f32[2], i64[1])", "error: the fill value"),
    ]);
}
