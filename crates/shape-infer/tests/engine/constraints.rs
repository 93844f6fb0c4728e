//! What cannot be solved is kept, in its simplest form and only once.

use shape_infer::{InferOptions, infer_with};

use crate::toy::toy;
use crate::{check, graph, summary};

fn needs(constraints: &[&str]) -> String {
    let needs = constraints.iter().map(|constraint| format!("; t.need(that = {constraint:?})"));
    format!("input %X: f32[a, b]{}", needs.collect::<String>())
}

#[test]
fn constraints_are_solved_merged_and_revisited() {
    let cases: [(&[&str], &str); 14] = [
        (&["a >= 3", "a >= 7", "a >= 5"], "X: f32[a, b]; a >= 7"),
        (&["a >= 3", "a <= 3"], "X: f32[3, b]; a == 3"),
        (&["b == a"], "X: f32[a, a]; b == a"),
        (&["a == 2*b", "a <= 10"], "X: f32[2*b, b]; a == 2*b; b <= 5"),
        (&["a <= 10", "a == 2*b"], "X: f32[2*b, b]; a == 2*b; b <= 5"),
        (&["a >= b", "b >= a"], "X: f32[a, a]; b == a"),
        (&["a + b == 10", "a == 4"], "X: f32[4, 6]; a == 4; b == 6"),
        (&["a == 1 or a == 5", "a == 1 or a == 5"], "X: f32[a, b]; a == 1 or a == 5"),
        (&["a == 1 or a == 5", "a >= 2"], "X: f32[5, b]; a == 5"),
        (&["a % 32 == 0", "a % 32 == 0", "a >= 1"], "X: f32[a, b]; a % 32 == 0; a >= 1"),
        (&["a >= b", "b <= 3", "a >= 3"], "X: f32[a, b]; b <= 3; a >= 3"),
        (&["a <= 9", "a + b <= 9"], "X: f32[a, b]; a + b <= 9"),
        (&["a == b or a == 1 or b == 1", "broadcast(a, b) == a"], "X: f32[a, b]; b == 1 or a == b"),
        (&["a*b == 6", "b == 2"], "X: f32[3, 2]; b == 2; a == 3"),
    ];
    let texts = cases.map(|(constraints, expected)| (needs(constraints), expected));
    check(&texts.each_ref().map(|(text, expected)| (text.as_str(), *expected)));
}

#[test]
fn broadcasting_symbols_does_not_make_them_equal() {
    check(&[
        (
            "input %x: f32[a]; input %y: f32[b]; %s = t.add(%x, %y); %t = t.add(%s, %y); %Z = t.add(%x, %t)",
            "Z: f32[broadcast(a, b)]; a == 1 or b == 1 or a == b",
        ),
        ("input %X: f32[n]; input %y: f32[5]; %Z = t.add(%X, %y)", "X: f32[n]; Z: f32[5]; n == 1 or n == 5"),
        ("input %x: f32[0]; input %y: f32[1]; %Z = t.add(%x, %y)", "Z: f32[0]"),
    ]);
}

#[test]
fn a_slice_clamps_until_a_use_says_that_it_does_not() {
    let slice = "input %x: f32[n]; input %table: f32[512]; %P = t.head(%table, end = dim(n))";
    check(&[
        (slice, "P: f32[min(n, 512)]"),
        (&format!("{slice}; %Y = t.add(%x, %P)"), "P: f32[n]; Y: f32[n]; n <= 512"),
    ]);
}

#[test]
fn windows_and_reshapes_say_which_sizes_they_accept() {
    check(&[
        (
            "input %x: f32[h]; %a = t.pool(%x, size = 3, stride = 2); %Y = t.pool(%a, size = 3, stride = 2)",
            "Y: f32[(h - 3) // 4]; h >= 7",
        ),
        (
            "input %x: f32[h]; %a = t.pool(%x, size = 3); %b = t.pool(%x, size = 1); %c = t.reshape(%b, to = [dim(h // 8), -1])",
            "h >= 3; h % (h // 8) == 0; assuming h // 8",
        ),
        ("input %x: f32[b, s, 6]; %Y = t.reshape(%x, to = [dim(b), -1, 2])", "Y: f32[b, 3*s, 2]; assuming b"),
        (
            "input %x: f32[h]; %a = t.reshape(%x, to = [-1, 4]); %b = t.reshape(%a, to = [-1]); %Y = t.id(%b)",
            "Y: f32[h]; h % 4 == 0",
        ),
    ]);
}

#[test]
fn a_precondition_is_known_from_the_start() {
    check(&[("input %x: f32[n]; require n <= 4; %Y = t.head(%x, end = 9)", "Y: f32[n]; n <= 4")]);
}

#[test]
fn a_fixed_size_is_held_to_the_preconditions() {
    let graph = graph("input %X: f32[n, m]; require n <= 4; require m == n + 1");
    let at = |size| summary(&infer_with(&graph, &toy(), &InferOptions::default().with_size("n", size)));
    assert_eq!(at(3), "X: f32[3, 4]; m == 4");
    assert_eq!(at(5), "X: f32[5, 6]; m == 6; error: the precondition n <= 4 cannot hold, as n is fixed to 5");
}

#[test]
fn a_solution_is_held_to_every_constraint_however_many_there_are() {
    let excluded = (0..300).map(|at| format!("a != {}", 10_000 + 2 * at));
    let all: Vec<_> = excluded.chain((1..300).map(|least| format!("a >= {least}"))).collect();
    let all: Vec<_> = all.iter().map(String::as_str).chain(["a == 10000"]).collect();
    assert!(!shape_infer::infer(&graph(&needs(&all)), &toy()).is_valid());
}

#[test]
fn a_solution_that_overflows_is_reported_as_it_was_required() {
    let found = summary(&shape_infer::infer(&graph(&needs(&["a == 4000000000*b", "b == 4000000000"])), &toy()));
    assert!(found.contains("a == 4000000000*b; b == 4000000000"), "{found}");
}
