//! Shape computations of several nodes, as exporters write them.

use crate::check;

/// Checks what `steps` make of `n`, the length of an input as a scalar, by using their result `r` as a size.
#[track_caller]
fn check_sizes(cases: &[(&str, &str)]) {
    let prelude = "x: f32[n]; zero = i64[] {0}; one = i64[] {1}; first = i64[1] {0}; n = Size(x); f = Cast(n) to=1";
    for (steps, expected) in cases {
        let model = format!("{prelude}; {steps}; i = Cast(r) to=7; s = Unsqueeze(i, first); y = ConstantOfShape(s)");
        check(21, &[(&model, expected)]);
    }
}

#[test]
fn sizes_pass_through_floats() {
    check_sizes(&[
        ("c = f32[] {0.5}; m = Mul(f, c); r = Floor(m)", "f32[n // 2] assuming 16777216 - n"),
        ("c = f32[] {7.0}; d = Div(f, c); e = Ceil(d); r = Mul(e, c)", "f32[7*((n + 6) // 7)] assuming 4194304 - n"),
        ("c = f32[] {1.5}; r = Mul(f, c)", "f32[3*n // 2] assuming 4194304 - n"),
        ("c = f32[] {0.7}; r = Mul(f, c)", "f32[7*n // 10] assuming 524288 - n"),
        ("c = f32[] {3.0}; d = Div(f, c); r = Round(d)", "f32[(n + 1) // 3] assuming 4194304 - n"),
        ("c = f32[] {4.0}; r = Max(f, c)", "f32[max(n, 4)] assuming 16777216 - n"),
        ("c = f32[] {3e38}; r = Min(f, c)", "f32[n] assuming 16777216 - n"),
        ("c = f32[] {196.0}; r = Sqrt(c)", "f32[14]"),
        ("c = f32[] {16777216.0}; d = f32[] {1.0}; r = Add(c, d)", "f32[16777216]"),
        (
            "a = f32[] {0.0}; c = f32[] {2.0}; p = Range(a, f, c); r = Size(p)",
            "f32[(n + 1) // 2] assuming 16777216 - n",
        ),
    ]);
}

#[test]
fn that_a_size_fits_a_narrow_type_is_assumed_once_for_each_symbol() {
    check_sizes(&[
        ("r = Cast(n) to=6", "f32[n] assuming 2147483648 - n"),
        ("r = Cast(n) to=12", "f32[n] assuming 4294967296 - n"),
        ("r = Cast(n) to=13", "f32[n]"),
        ("a = Cast(n) to=6; b = Add(a, a); r = Add(b, a)", "f32[3*n] assuming 536870912 - n"),
        ("a = Cast(n) to=6; r = Mul(a, a)", "f32[n*n] assuming 2147483648 - n, 2147483648 - n*n"),
        ("c = i64[] {512}; m = Min(n, c); r = Cast(m) to=6", "f32[min(n, 512)]"),
        ("r = Identity(f)", "f32[n] assuming 16777216 - n"),
        ("r = Cast(f) to=11", "f32[n] assuming 16777216 - n"),
        ("c = f32[] {8.0}; r = Less(c, f)", "f32[min(max(n - 8, 0), 1)] assuming 16777216 - n"),
        // This float decides no size.
        ("root = Sqrt(f); scaled = Div(x, root); r = Size(scaled)", "f32[n]"),
    ]);
}

#[test]
fn a_size_that_turns_out_too_large_to_fit_is_rounded() {
    let model = "x: f32[n]; s = Shape(x); f = Cast(s) to=1; i = Cast(f) to=7; y = ConstantOfShape(i)
        ; w: f32[20000001]; z = SwiGLU(x, w); return y";
    check(28, &[(model, "f32[20000000] where n == 20000001")]);
}

#[test]
fn a_range_of_floats_is_counted_in_double_precision() {
    let range = |start, limit, delta| {
        format!("a = f32[] {{{start:?}}}; b = f32[] {{{limit:?}}}; c = f32[] {{{delta:?}}}; y = Range(a, b, c)")
    };
    let [tenths, quarters, units] = [range(0.1, 0.4, 0.1), range(0.1, 1.1, 0.25), range(-0.3, 1.7, 1.0)];
    check(21, &[(&tenths, "f32[3]"), (&quarters, "f32[5]"), (&units, "f32[3]")]);
}

#[test]
fn sizes_pass_through_reductions() {
    check_sizes(&[
        ("none = Shape(n); r = ReduceProd(none) keepdims=0", "f32[1]"),
        ("l = Shape(x); ones = ConstantOfShape(l) value=i64[1] {1}; r = ReduceSum(ones) keepdims=0", "f32[n]"),
        ("p = Range(zero, n, one); m = ReduceMax(p) keepdims=0; r = Add(m, one)", "f32[n] assuming n"),
        (
            "l = Unsqueeze(f, first); c = f32[1] {8.0}; both = Concat(l, c) axis=0; r = ReduceMin(both) keepdims=0",
            "f32[min(n, 8)] assuming 16777216 - n",
        ),
    ]);
}

#[test]
fn a_sum_that_may_wrap_is_left_open() {
    let model = "x: f32[n]; start = i64[1] {0}; most = i64[1] {9223372036854775807}; n = Shape(x)
        ; end = Add(n, most); y = Slice(x, start, end)";
    check(21, &[(model, "f32['?y.0']")]);
}

#[test]
fn only_operands_with_elements_must_agree_to_be_joined() {
    let join = |past| format!("past: f32[{past}]; new: f32[b, s]; y = Concat(past, new) axis=1");
    check(21, &[(&join("b, p"), "f32[b, p + s]")]);
    check(21, &[(&join("a, p"), "f32[a, p + s] where b == a assuming a, p, b, s")]);
    check(21, &[(&join("a, 0"), "f32[b, s] assuming b, s")]);
}

#[test]
fn a_pool_may_overhang_an_axis_that_is_always_too_short() {
    let model = "x: f32[1, 1, n]; start = i64[1] {0}; two = i64[1] {2}; short = Slice(x, start, two, two)
        ; y = MaxPool(short) kernel_shape=[3] strides=[2]";
    check(21, &[(model, "f32[1, 1, min(n, 2) // 2]")]);
}

#[test]
fn a_size_that_rounding_could_change_is_left_open() {
    check_sizes(&[
        ("c = f32[] {41.0}; d = Div(f, c); r = Mul(d, c)", "f32['?y.0'] assuming 16777216 - n"),
        ("c = f32[] {0.6}; m = Mul(f, c); r = Ceil(m)", "f32['?y.0']"),
        ("c = f32[] {1e9}; m = Add(f, c); r = Sub(m, c)", "f32['?y.0']"),
        ("r = Cast(n) to=10", "f32['?y.0']"),
    ]);
}

#[test]
fn a_choice_between_sizes_stays_exact() {
    check_sizes(&[
        ("c = i64[] {8}; less = Less(n, c); r = Where(less, n, c)", "f32[min(n, 8)]"),
        ("c = i64[] {8}; more = GreaterOrEqual(n, c); r = Where(more, n, c)", "f32[max(n, 8)]"),
        ("c = i64[] {-1}; keep = Equal(n, c); r = Where(keep, one, n)", "f32[n]"),
    ]);
}

#[test]
fn positions_keep_their_order() {
    check_sizes(&[
        ("p = Range(zero, n, one); q = Add(p, n); last = i64[] {-1}; r = Gather(q, last)", "f32[2*n - 1] where n >= 1"),
        ("p = Range(n, zero, minus); minus = i64[] {-1}; r = Gather(p, zero)", "f32[n] where n >= 1"),
    ]);
}

#[test]
fn a_matrix_of_amounts_becomes_pads() {
    let model = "x: f32[n, h]; more: f32[p]; amount = Shape(more); rest = i64[3] {1, 0, 0}
        ; all = Concat(amount, rest) axis=0; pairs = i64[2] {-1, 2}; matrix = Reshape(all, pairs)
        ; back = i64[1] {-1}; far = i64[1] {-9223372036854775807}; rows = i64[1] {0}
        ; flipped = Slice(matrix, back, far, rows, back); turned = Transpose(flipped)
        ; pads = Reshape(turned, back); y = Pad(x, pads)";
    check(21, &[(model, "f32[n, h + p + 1]")]);
}

#[test]
fn a_table_limits_the_positions_that_read_it() {
    let prelude = "x: f32[seq]; cache: f32[past]; table: f32[512, 8]; zero = i64[] {0}; one = i64[] {1}
        ; seq = Size(x); past = Size(cache); total = Add(past, seq); positions = Range(zero, seq, one)";
    for (steps, expected) in [
        ("y = Gather(table, positions)", "f32[seq, 8] where seq <= 512 assuming seq"),
        ("p = Range(past, total, one); y = Gather(table, p)", "f32[seq, 8] where past + seq <= 512 assuming seq"),
        (
            "p = Add(positions, one); q = Cast(p) to=6; y = Gather(table, q)",
            "f32[seq, 8] where seq <= 511 assuming 2147483648 - seq, seq",
        ),
        ("most = i64[] {511}; p = Min(positions, most); y = Gather(table, p)", "f32[seq, 8]"),
        // The extremes of the two operands never meet, so they say nothing of the difference.
        ("p = Sub(positions, positions); y = Gather(table, p)", "f32[seq, 8]"),
        (
            "s = Shape(x); ones = ConstantOfShape(s) value=i64[1] {1}; p = CumSum(ones, zero); y = Gather(table, p)",
            "f32[seq, 8] where seq <= 511 assuming seq",
        ),
        (
            "last = i64[1] {-1}; column = Unsqueeze(positions, last); both = Concat(column, column) axis=1
            ; y = GatherND(table, both)",
            "f32[seq] where seq <= 8 assuming seq",
        ),
    ] {
        check(21, &[(&format!("{prelude}; {steps}"), expected)]);
    }
}

#[test]
fn a_size_that_data_decides_flows_on() {
    let model =
        "x: f32[n]; found = NonZero(x); rows = Transpose(found); y = GatherND(x, rows); z = Concat(y, y) axis=0";
    check(21, &[(model, "f32[2*'?found.1']")]);
}

#[test]
fn a_broadcast_reads_as_the_size_that_it_must_equal() {
    let model = "p: f32[a]; q: f32[b]; scores = Concat(p, q) axis=0; mask: f32[total]
        ; y = Add(scores, mask); z = SwiGLU(y, scores); return y";
    check(28, &[(model, "f32[a + b] where total == 1 or a + b == total")]);
}
