//! Long programs cost no stack, and deep or explosive ones are refused. Tests run on a 2 MiB stack.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{check_faults, check_types, findings};

const LONG: usize = 3_000;

/// One piece of text for each step from `%0` to `%count`.
fn steps(count: usize, step: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|from| step(from, from + 1)).collect()
}

#[test]
fn chains_are_loops() {
    let numbered = steps(LONG, |from, to| format!("%{to} = exp(%{from});"));
    let lets = "let %x = exp(%x);".repeat(LONG);
    check_types(&[
        (&format!("fn (%x: T(2)) {{ %0 = %x; {numbered} %{LONG} }}"), "@main", "T(2)"),
        (&format!("fn (%x: T(2)) {{ {lets} %x }}"), "@main", "T(2)"),
        (&format!("fn (%x: T(2)) {{ %x {} }}", "+ %x ".repeat(LONG)), "@main", "T(2)"),
        (&format!("fn () {{ if (True) {{ %0 = 1f; {numbered} 2f }} else {{ %{LONG} }} }}"), "@main", "float32"),
        (&format!("fn () {{ {}1 }}", "-".repeat(1_000_000)), "@main", "int32"),
    ]);
    check_faults(&[(&format!("fn () {{ {}x }}", "-".repeat(1_000_000)), &["1: expected an expression"])]);
}

#[test]
fn nesting_is_bounded() {
    let wrappers = [
        ("exp(", ")"),
        ("(", ",).0"),
        ("{ ", " }"),
        ("1f + (", ")"),
        ("if (True) { 1f } else { ", " }"),
        ("match (1) { _ => ", " }"),
        ("fn () { ", " }()"),
    ];
    for (open, close) in wrappers {
        let nested = |depth: usize| format!("fn () {{ {}1f{} }}", open.repeat(depth), close.repeat(depth));
        let found = findings(&nested(120));
        assert_eq!((&found.errors[..], &*found.types["@main"]), (&[][..], "float32"), "{open}");
        check_faults(&[(&nested(LONG), &["1: the nesting limit"])]);
    }
    let deep = |open: &str, close: &str| format!("{}{}", open.repeat(LONG), close.repeat(LONG));
    check_faults(&[
        (&format!("fn (%x: {}) {{ 1 }}", deep("(", ")")), &["1: the nesting limit"]),
        (&format!("fn () {{ sum(1, axis={}) }}", deep("[", "]")), &["1: the nesting limit"]),
        (&format!("fn () {{ match (1) {{ {} => 1 }} }}", deep("(", ")")), &["1: the nesting limit"]),
    ]);
}

#[test]
fn explosions_are_refused() {
    let doubling = steps(30, |from, to| format!("%{to} = (%{from}, %{from});"));
    let calls = steps(6, |from, to| format!("def @f{to}[A](%a: A) {{ @f{from}(@f{from}(%a)) }}"));
    let closures = steps(LONG, |from, to| format!("%{to} = fn () {{ %{from}() }};"));
    let wide = "1, ".repeat(65);
    check_faults(&[
        (
            &format!("def @f() {{ %0 = fn () {{ 1 }}; {closures} 1 }} def @main() {{ %{LONG} }}"),
            &["1: the nesting limit"],
        ),
        (&format!("fn (%x: T({wide})) {{ 1 }}"), &["1: the rank limit"]),
    ]);
    for text in [format!("fn () {{ %0 = 1; {doubling} %30 }}"), format!("def @f0[A](%a: A) {{ (%a, %a) }} {calls}")] {
        let errors = findings(&text).errors;
        assert!(!errors.is_empty() && errors.iter().all(|error| error.contains("type-size limit")), "{errors:?}");
    }
}

const TOUR: &str = include_str!("../fixtures/tour.relay");

#[test]
fn a_truncated_function_is_refused() {
    let code = TOUR.find("def @main").unwrap()..TOUR.find("\n}\n\n#[metadata]").unwrap();
    for end in code.skip(1).step_by(3) {
        assert!(!findings(&TOUR[..end]).errors.is_empty(), "{}", &TOUR[..end]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_spliced_file_is_refused_or_reads_back(from in 0..TOUR.len(), to in 0..TOUR.len(), taken in 0..12_usize, cut in 0..12_usize) {
        let piece = |start: usize, length: usize| &TOUR[start.min(TOUR.len())..(start + length).min(TOUR.len())];
        let text = [piece(0, to), piece(from, taken), piece(to + cut, TOUR.len())].concat();
        if findings(&text).errors.is_empty() {
            prop_assert_eq!(findings(&crate::print(&text)).errors, [""; 0]);
        }
    }
}

#[test]
fn programs_that_are_inferred_over_and_over_run_out_of_steps() {
    // Each closure is inferred again once its call has typed it, and each call deepens the type of all before it.
    let closures = format!("fn (%y: T(2)) {{ {}%y{} }}", "fn (%y) { ".repeat(100), " }(%y)".repeat(100));
    let calls = format!("fn (%f) {{ %f{} }}", "()".repeat(80));
    let limits = ir_core::Limits::default().with(ir_core::Limit::Expansion, 60_000);
    let options = shape_infer::InferOptions::default().with_limits(limits);
    for text in [closures, calls] {
        let (_, model) = crate::read(&text);
        let shapes = shape_infer::infer_with(&model.graph, &dialect_relay::Relay, &options);
        assert!(shapes.diagnostics()[0].message.ends_with("the expansion limit of 60000 is exceeded"));
        assert!(shapes.visits() < 30_000, "{} visits", shapes.visits());
    }
}
