//! Damaged and outsized files get a clear refusal, on the 2 MiB stack that a test has.

use dialect_onnx::ReadOptions;
use ir_core::{Limit, Limits};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::model::model;
use crate::{check, outcome};

/// A model with some of everything that the reader knows.
fn sample() -> Vec<u8> {
    let text = "function local.F(a) axis=0 { r = Concat(a, a) axis=@axis }; \
        x: f32[n, 3, h, w]; k = f32[4, 3, 3, 3] @\"k\"; s = i64[2] {0, -1}; m = i64[] {3}; c: bool[]; \
        a = Conv(x, k) strides=[2, 2] pads=[1, 1, 1, 1]; b = Reshape(a, s); declare b: f32[n, ?]; d = local.F(b); \
        e, f = Loop(m, c, d) body={i: i64[]; p: bool[]; v: _; r = Relu(v); return p, r, i}; \
        q = SplitToSequence(e, m); y = If(c) then_branch={t = SequenceAt(q, m)} else_branch={return e}";
    model(17, text)
}

#[test]
fn a_truncated_file_is_invalid() {
    let file = model(17, "x: f32[n]; y = Softmax(x) axis=0");
    for length in 0..file.len() {
        let found = outcome(&file[..length], &ReadOptions::default());
        assert!(found.starts_with("error: "), "{length} bytes give {found}");
    }
    assert!(outcome(&file[..20], &ReadOptions::default()).ends_with("in the field at byte 2"));
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_damaged_file_never_panics(damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..3)) {
        let mut file = sample();
        for (place, byte) in damage {
            // Small bytes are sizes and axes, and so get past the decoder.
            *place.get_mut(&mut file) = if byte < 128 { byte % 8 } else { byte };
        }
        outcome(&file, &ReadOptions::default());
    }
}

#[test]
fn nesting_is_limited() {
    let branches = |depth| {
        let wrap = |inner, _| format!("y = If(c) then_branch={{{inner}}} else_branch={{return x}}");
        format!("x: f32[n]; c: bool[]; {}", (0..depth).fold("y = Relu(x)".to_owned(), wrap))
    };
    let calls = |depth: usize| {
        let functions: String =
            (0..depth).map(|at| format!("function local.F{at}(a) {{ r = local.F{}(a) }};", at + 1)).collect();
        format!("{functions} function local.F{depth}(a) {{ r = Relu(a) }}; x: f32[n]; y = local.F0(x)")
    };
    let too_deep = "error: the nesting limit of 128 is exceeded";
    check(
        17,
        &[(&branches(128), "f32[n]"), (&branches(129), too_deep), (&calls(127), "f32[n]"), (&calls(128), too_deep)],
    );
}

#[test]
fn nested_dead_branches_are_visited_once_each() {
    for [live, dead] in [["then", "else"], ["else", "then"]] {
        let wrap = |inner, _| format!("y = If(c) {live}_branch={{{inner}}} {dead}_branch={{e = Add(x, w)}}");
        let text = format!("x: f32[2]; w: f32[3]; c: bool[]; {}", (0..12).fold("y = Relu(x)".to_owned(), wrap));
        let graph = crate::read_valid(&model(17, &text)).graph;
        let shapes = shape_infer::infer(&graph, &dialect_onnx::rules());
        assert!(shapes.is_valid() && shapes.visits() < 2 * graph.node_count(), "{} visits", shapes.visits());
    }
}

#[test]
fn the_expansion_of_functions_is_limited() {
    let doubling = |at: usize| format!("function local.F{at}(a) {{ t = local.F{0}(a); r = local.F{0}(t) }};", at + 1);
    let functions: String = (0..60).map(doubling).collect();
    let file = model(17, &format!("{functions} function local.F60(a) {{ r = Relu(a) }}; x: f32[n]; y = local.F0(x)"));
    let options = ReadOptions::default().with_limits(Limits::default().with(Limit::Expansion, 10_000));
    assert!(outcome(&file, &options).ends_with("the expansion limit of 10000 is exceeded"));
}

#[test]
fn rank_is_limited() {
    let text = format!("x: f32[{}]; return x", ["1"; 64].join(", "));
    assert!(outcome(&model(17, &text), &ReadOptions::default()).starts_with("f32[1, 1"));
    let options = ReadOptions::default().with_limits(Limits::default().with(Limit::Rank, 8));
    assert_eq!(outcome(&model(17, &text), &options), "error: input `x`: the rank limit of 8 is exceeded");
}

#[test]
fn each_copy_of_a_long_list_counts_as_expansion() {
    let options = ReadOptions::default().with_limits(Limits::default().with(Limit::Expansion, 400));
    let (operands, elements) = (["a"; 1000].join(", "), ["1"; 1000].join(", "));
    for body in [format!("Sum({operands})"), format!("Constant() value_ints=[{elements}]")] {
        let once = format!("function local.F(a) {{ r = {body} }}; x: f32[n]; y = local.F(x)");
        assert!(!outcome(&model(17, &once), &options).contains("limit"));
        let twice = model(17, &format!("{once}; z = local.F(x)"));
        assert!(outcome(&twice, &options).ends_with("the expansion limit of 400 is exceeded"));
    }
}

#[test]
fn the_deepest_loops_fit_the_stack() {
    for (open, close) in [
        ("y = Loop(m, c, x) body={i: i64[]; p: bool[]; v: _;", "return p, y}"),
        ("y = Scan(x, x) num_scan_inputs=1 body={v: _; row: _;", "return y}"),
    ] {
        let nest = (0..128).fold("y = Relu(x)".to_owned(), |inner, _| format!("{open} {inner}; {close}"));
        check(17, &[(&format!("x: f32[2]; m: i64[]; c: bool[]; {nest}"), "f32[2]")]);
    }
}
