//! Roundabout ways in which exporters say something simple.

use crate::check;
use crate::tensor::check_nodes;

/// A Loop over a counter `a` that starts at `start`, and that stacks one number a trip.
fn counting(before: &str, start: &str, body: &str) -> String {
    format!(
        "x: f32[t]; u: f32[m]; v: f32[]; n = Size(x); k = Size(u); zero = i64[] {{0}}; one = i64[] {{1}}; \
        two = i64[] {{2}}; {before}; last, y = Loop(, go, {start}) \
        body={{i: i64[]; c: bool[]; a: _; {body}; r = Relu(v); return more, b, r}}; return y"
    )
}

#[test]
fn a_loop_that_stops_on_a_counter_has_a_length() {
    let (checked, unchecked) = ("go = Less(zero, n)", "go = bool[] {1}");
    let narrow = "w = Cast(n) to=6; z = i32[] {0}; o = i32[] {1}; go = Less(z, w)";
    check(
        17,
        &[
            (&counting(checked, "zero", "b = Add(a, one); more = Less(b, n)"), "f32[t]"),
            (&counting(checked, "zero", "b = Add(a, two); more = Less(b, n)"), "f32[(t + 1) // 2]"),
            (&counting(checked, "n", "b = Sub(a, one); more = Greater(b, zero)"), "f32[t]"),
            (&counting(unchecked, "zero", "b = Add(a, one); more = Less(b, n)"), "f32[max(t, 1)]"),
            (&counting(unchecked, "zero", "b = Identity(a); s = GreaterOrEqual(i, n); more = Not(s)"), "f32[t + 1]"),
            (
                &counting(unchecked, "zero", "b = Identity(a); p = Less(i, n); q = Less(i, k); more = And(p, q)"),
                "f32[min(m + 1, t + 1)]",
            ),
            (&counting(narrow, "z", "b = Add(a, o); more = Less(b, w)"), "f32[t] assuming 1073741824 - t"),
            // The first trip adds 1, but later ones add more.
            (&counting(unchecked, "one", "b = Add(a, a); more = Less(b, n)"), "f32['?y.0']"),
        ],
    );
}

#[test]
fn a_stacked_result_has_the_shape_of_its_first_trip() {
    let text = "x: f32[100]; u: f32[t]; m = Size(u); z = i64[1] {0}; w = i64[1] {4}; y = Loop(m, ) \
        body={i: i64[]; c: bool[]; a = Unsqueeze(i, z); b = Add(a, w); s = Slice(x, a, b); return c, s}";
    check(17, &[(text, "f32[t, 4] assuming t")]);
}

#[test]
fn a_later_node_settles_what_is_squeezed() {
    let squeeze_if_single = "x: f32[n, c, 2, 9]; w: f32[5, 2, 3]; o = i64[1] {1}; d = Shape(x) start=1 end=2; \
        e = Equal(d, o); s = If(e) then_branch={a = Squeeze(x, o)} else_branch={b = Identity(x)}; y = Conv(s, w)";
    check(
        17,
        &[
            (squeeze_if_single, "f32[n, 5, 7] where c == 1"),
            ("x: f32[n, 6, 1]; s = Squeeze(x); y = Transpose(s) perm=[1, 0]", "f32[6, n] where n != 1"),
            ("x: f32[n, 6, 1]; s = Squeeze(x); y = Transpose(s) perm=[0]", "f32[6] where n == 1"),
            ("x: f32[n, m]; s = Squeeze(x); y = Transpose(s) perm=[0]", "f32['?s.0']"),
        ],
    );
}

#[test]
fn ones_and_ratios_of_sizes_are_followed_through_floats() {
    let sized = |rest: &str| format!("x: f32[n]; d = Shape(x); o = f32[] {{1.0}}; {rest}");
    check(
        13,
        &[
            (&sized("e = Expand(o, d); y = NonZero(e)"), "i64[1, n]"),
            (&sized("e = Expand(o, d); b = Cast(e) to=9; y = NonZero(b)"), "i64[1, n]"),
            (&sized("e = ConstantOfShape(d); y = NonZero(e)"), "i64[1, 0]"),
            (&sized("e = Expand(o, d); z = Sub(e, o); y = NonZero(z)"), "i64[1, '?y.1']"),
            (
                &sized("f = Cast(d) to=1; g = Add(f, f); s = Div(g, f); y = Resize(x, , s)"),
                "f32[2*n] assuming n, 2097152 - n",
            ),
        ],
    );
    check_nodes(&[("OneHot(i64[2] {1, -1}, i64[] {3}, i64[2] {1, n})", "i64[2, 3] {1, n, 1, 1, 1, n}")]);
}

#[test]
fn the_pieces_of_a_split_tensor_keep_their_sizes() {
    let split = |rest: &str| format!("x: f32[n, 4]; p = i64[] {{3}}; s = SplitToSequence(x, p); {rest}");
    let unbound = "x: f32[n, m]; d = Shape(x); s = SplitToSequence(d) keepdims=0; z = i64[] {0}; o = i64[] {1}; \
        l = SequenceAt(s, o); y = Range(z, l, o)";
    check(
        17,
        &[
            (&split("i = i64[] {0}; y = SequenceAt(s, i)"), "f32[min(n, 3), 4] where n >= 1"),
            (&split("i = i64[] {-1}; y = SequenceAt(s, i)"), "f32[(n + 2) % 3 + 1, 4] where n >= 1"),
            (&split("y = ConcatFromSequence(s) axis=0"), "f32[n, 4] where n >= 1"),
            (unbound, "i64[m]"),
        ],
    );
}

#[test]
fn malformed_nodes_are_judged_as_onnxruntime_does() {
    check_nodes(&[
        ("Slice(f32[n], i64[] {0}, i64[] {1})", "error: operand 1: expected rank 1"),
        ("Squeeze(f32[1], i64[] {0})", "error: operand 1: expected rank 1"),
        ("ReduceSum(f32[n], i64[] {0})", "error: operand 1: expected rank 1"),
        ("Tile(f32[n], i64[1, 1] {2})", "error: operand 1: expected rank 1"),
        ("Unsqueeze(f32[n], i64[] {0})", "f32[1, n]"),
        ("Split@18(f32[8]) -> 2", "error: `split` or `num_outputs` must be given"),
        ("Split@18(f32[2*n]) -> 2", "f32[n], f32[n]"),
        ("Pad(f32[n], i64[2] {2, -2}, mode = \"reflect\")", "f32[n] if n == 0 or n >= 5"),
    ]);
}
