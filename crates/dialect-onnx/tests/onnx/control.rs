//! Branches and loops.

use crate::check;

/// `x` and a condition `c`, then an If between two bodies.
fn branches(condition: &str, then: &str, otherwise: &str) -> String {
    format!("x: f32[n, 2]; w: f32[3]; {condition}; y = If(c) then_branch={{{then}}} else_branch={{{otherwise}}}")
}

#[test]
fn a_branch_gives_what_both_sides_share() {
    let (same, doubled, unfit) = ("a = Relu(x)", "b = Concat(x, x) axis=0", "b = Add(x, w)");
    check(
        17,
        &[
            (&branches("c: bool[]", same, "b = Neg(x)"), "f32[n, 2]"),
            (&branches("c: bool[]", same, doubled), "f32['?y.0', 2]"),
            (&branches("c: bool[]", same, "b = Relu(w)"), "f32[*]"),
            (&branches("c = bool[] {1}", same, doubled), "f32[n, 2]"),
            (&branches("c = bool[1] {0}", same, doubled), "f32[2*n, 2]"),
            (&branches("c = bool[] {1}", same, unfit), "f32[n, 2]"),
            (&branches("c = bool[] {0}", same, unfit), "error: cannot broadcast 2 with 3"),
            (&branches("c: bool[]", unfit, unfit), "error: cannot broadcast 2 with 3"),
            (&branches("c: bool[2]", same, same), "error: operand 0 must be a scalar"),
            (&branches("c: bool[]", same, "b = Shape(x)"), "error: element types f32 and i64 must be equal"),
            (&branches("c: bool[]", same, "return x, x"), "error: outputs of `else_branch` is 2, but must be 1"),
        ],
    );
}

#[test]
fn only_a_branch_that_must_run_constrains_the_inputs() {
    let (free, narrow) = ("a = Relu(x)", "k = i64[1] {0}; b = Squeeze(x, k)");
    check(
        17,
        &[
            (&branches("c: bool[]", free, narrow), "f32[*]"),
            (&branches("c = bool[] {0}", free, narrow), "f32[2] where n == 1"),
        ],
    );
}

/// A Loop that carries `x`. `controls` defines the trip count `m`, and `body` turns `v` into its results.
fn repeat(controls: &str, results: &str, body: &str) -> String {
    format!("x: f32[n, 2]; {controls}; {results} = Loop(m, , x) body={{i: i64[]; c: bool[]; v: f32[1, 2]; {body}}}")
}

const THRICE: &str = "m = i64[] {3}";
const T_TIMES: &str = "u: f32[t]; m = Size(u)";
const ONLY_IF_EMPTY: &str = "u: f32[t]; k = Size(u); one = i64[] {1}; m = Sub(one, k)";

#[test]
fn a_loop_keeps_or_grows_its_sizes() {
    let (keep, grow) = ("r = Relu(v); return c, r", "r = Concat(v, x) axis=0; return c, r");
    check(
        17,
        &[
            (&repeat("m: i64[]", "y", keep), "f32[n, 2]"),
            (&repeat(THRICE, "y", grow), "f32[4*n, 2]"),
            (&repeat(T_TIMES, "y", grow), "f32[n*(t + 1), 2]"),
            (&repeat("m = i64[] {-2}", "y", grow), "f32[n, 2]"),
            (&repeat("m: i64[]", "y", grow), "f32['?y.0', 2]"),
            (&repeat(T_TIMES, "y", "r = Concat(v, v) axis=0; return c, r"), "f32['?y.0', 2]"),
            (&repeat(THRICE, "y", "r = Shape(v); return c, r"), "error: element types"),
            (&repeat(THRICE, "y", "w = f32[3] @\"w\"; r = Add(v, w); return c, r"), "error: cannot broadcast 2 with 3"),
            (&repeat(THRICE, "y", "return c"), "error: outputs of `body` is 1, but must be 2"),
        ],
    );
}

#[test]
fn an_empty_start_does_not_decide_a_size_that_the_body_replaces() {
    let text = "x: f32[2, 4]; past: f32[p, 1]; m: i64[]; \
        y = Loop(m, , past) body={i: i64[]; c: bool[]; v: _; r = Concat(v, x) axis=0; return c, r}";
    check(17, &[(text, "f32['?y.0', '?y.1'] assuming ?, ?")]);
}

#[test]
fn a_loop_stacks_one_result_a_trip() {
    let stoppable = "stop: bool[]; m = i64[] {3}";
    check(
        17,
        &[
            (&repeat(THRICE, "y, z", "return c, v, v"), "f32[n, 2], f32[3, n, 2]"),
            (&repeat(THRICE, "y, z", "t = bool[] {1}; return t, v, i"), "f32[n, 2], i64[3]"),
            (&repeat("m = i64[] {0}", "y, z", "return c, v, v"), "f32[n, 2], f32[*]"),
            (&repeat(ONLY_IF_EMPTY, "y, z", "return c, v, v"), "f32[n, 2], f32[*]"),
            (&repeat(T_TIMES, "y, z", "return c, v, i"), "f32[n, 2], i64[t]"),
            (&repeat(T_TIMES, "y, z", "return c, v, v"), "f32[n, 2], f32[t, n, 2] assuming t"),
            (&repeat(stoppable, "y, z, w", "return stop, v, i, v"), "f32[n, 2], i64['?z.0'], f32['?z.0', n, 2]"),
        ],
    );
}

#[test]
fn a_short_loop_is_followed_trip_by_trip() {
    let (double, until_two) = ("r = Concat(v, v) axis=0", "two = i64[] {2}; on = Less(i, two)");
    check(
        17,
        &[
            (&repeat(THRICE, "y", &format!("{double}; return c, r")), "f32[8*n, 2]"),
            (
                &repeat("m = i64[] {1000}", "y, z", &format!("{double}; {until_two}; return on, r, i")),
                "f32[8*n, 2], i64[3]",
            ),
            (&repeat("m = i64[] {1000}", "y", &format!("{double}; return c, r")), "f32['?y.0', 2]"),
            (&repeat(THRICE, "y", "r = Gather(v, i); return c, v"), "f32[n, 2] where n >= 3"),
            (&repeat(THRICE, "y", "r = Gather(v, i) axis=1; return c, v"), "error: index"),
            (&repeat(THRICE, "y, z", "r = Concat(v, v) axis=1; return c, r, r"), "error: result 1 in two trips"),
        ],
    );
}

#[test]
fn a_list_built_in_a_loop_has_a_length() {
    let text = "x: f32[n, 2]; u: f32[t]; m = Size(u); e = SequenceEmpty(); \
        s = Loop(m, , e) body={i: i64[]; c: bool[]; v: _; r = SequenceInsert(v, x); return c, r}; \
        y = ConcatFromSequence(s) axis=1 new_axis=1";
    check(17, &[(text, "f32[n, t, 2] where t >= 1")]);
}

#[test]
fn a_scan_walks_one_axis() {
    let scan = |inputs: &str, operands: &str, attributes: &str| {
        let body = "{a: _; e: _; r = Add(a, e); return r, r}";
        format!("{inputs}; y, z = Scan({operands}) num_scan_inputs=1 {attributes} body={body}")
    };
    let plain = "s: f32[k]; x: f32[5, k]";
    check(
        17,
        &[
            (&scan(plain, "s, x", ""), "f32[k], f32[5, k]"),
            (&scan(plain, "s, x", "scan_output_axes=[-1]"), "f32[k], f32[k, 5]"),
            (&scan("s: f32[k]; x: f32[k, t]", "s, x", "scan_input_axes=[1]"), "f32[k], f32[t, k] assuming t"),
            (&scan(plain, "s, x", "scan_input_axes=[2]"), "error: axis 2 is out of range for rank 2"),
            (&scan(plain, "s, x", "scan_input_axes=[0, 0]"), "error: `scan_input_axes` has 2 axes for 1 values"),
            (
                "a: f32[2]; b: f32[3]; y = Scan(a, b) num_scan_inputs=2 body={p: _; q: _; return p}",
                "error: scanned axis",
            ),
            ("a: f32[2]; y = Scan(a) num_scan_inputs=2 body={p: _; return p}", "error: num_scan_inputs of 2"),
        ],
    );
    check(8, &[(&scan("s: f32[b, k]; x: f32[b, 5, k]", ", s, x", ""), "f32[b, k], f32[b, 5, k] assuming b")]);
}
