//! Long programs cost no stack, and deep or explosive ones are refused. Tests run on a 2 MiB stack.

use dialect_relay::{ReadOptions, Relay};
use ir_core::{Diagnostic, Limit, Limits};
use ir_syntax::Source;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use shape_infer::{InferOptions, infer_with};

use crate::metadata::module;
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

fn small_limits() -> Limits {
    Limits::default().with(Limit::Expansion, 60_000)
}

/// Each case is a program that must run out of steps, and the most visits that it may get through first.
fn check_exhausts(cases: &[(String, usize)]) {
    for (text, most_visits) in cases {
        let (_, model) = crate::read(text);
        let shapes = infer_with(&model.graph, &Relay, &InferOptions::default().with_limits(small_limits()));
        let is_exhausted = |error: &Diagnostic| error.message.ends_with("the expansion limit of 60000 is exceeded");
        assert!(shapes.diagnostics().iter().any(is_exhausted), "{text:.200}");
        assert!(shapes.visits() < *most_visits, "{} visits of {text:.200}", shapes.visits());
    }
}

#[test]
fn programs_that_are_inferred_over_and_over_run_out_of_steps() {
    // Each closure is inferred again once its call has typed it, and each link deepens the type of all before it.
    let chain = |link: &str| steps(500, |from, to| format!("%{to} = {};", link.replace('#', &format!("%{from}"))));
    let chained = |link| (format!("fn (%f) {{ %0 = %f; {} %500 }}", chain(link)), 6_000);
    check_exhausts(&[
        (format!("fn (%y: T(2)) {{ {}%y{} }}", "fn (%y) { ".repeat(100), " }(%y)".repeat(100)), 30_000),
        chained("#()"),
        chained("#(1, %f)"),
        chained("ref_read(#)"),
        chained("ref_read(#())"),
    ]);
}

#[test]
fn each_use_of_a_large_type_costs_steps() {
    let doubling = steps(10, |from, to| format!("%{to} = (%{from}, %{from});"));
    let wide = "%x, ".repeat(2_000);
    let program =
        |body: String| (format!("fn (%x: T(2), %f) {{ %0 = 1; {doubling} let %w = ({wide}); {body} %10 }}"), 2_000);
    check_exhausts(&[
        program("if (True) { %10 } else { %10 };".repeat(100)),
        program("match (%10) { _ => 1 };".repeat(100)),
        program(format!("match (1) {{ {} }};", "_ => %10,".repeat(100))),
        program(format!("%f({});", "%10, ".repeat(100))),
        program("concatenate(%w);".repeat(100)),
    ]);
}

#[test]
fn a_type_cannot_explode_inside_one_call() {
    let names = steps(60, |_, to| format!("A{to}, "));
    let stages = steps(60, |from, to| format!("%f{to}: fn (A{from}) -> A{to}, "));
    let piped = |result: &str| {
        format!(
            "def @stage[A](%a: A) {{ {result} }} def @pipe[A0, {names}](%x: A0, {stages}) {{ 1 }}
             def @main() {{ @pipe(1, {}) }}",
            "@stage, ".repeat(60)
        )
    };
    check_faults(&[
        (&piped("(%a, %a)"), &["2: the type-size limit"]),
        (&piped("(((%a,),),)"), &["2: the nesting limit"]),
    ]);
}

#[test]
fn what_the_reader_does_again_costs_steps() {
    let wide = "1, ".repeat(1_000);
    let shared = format!("def @f() {{ %0 = ({wide}); 1 }} {}", steps(100, |_, to| format!("def @f{to}() {{ %0 }}")));
    let cases = steps(1_000, |_, to| format!("C{to}, "));
    let matches = format!("type A {{ {cases} }} def @main(%a: A) {{ {} 1 }}", "match (%a) { C1 => 1 };".repeat(100));
    let list = json!([{"type_key": "Array", "data": vec![4; 1_000]}, {"type_key": "IntImm", "attrs": {"value": "0"}}]);
    let sums = format!("fn (%x: T(2)) {{ {} 1 }}", "sum(%x, axis=meta[Array][0]);".repeat(100));
    for text in [shared, matches, module(&sums, "Array", &[3], list, &[])] {
        let source = Source::new("test.relay", crate::expand(&text));
        let model = dialect_relay::read(&source, &ReadOptions::default().with_limits(small_limits()));
        let is_exhausted = |error: &Diagnostic| error.message == "the expansion limit of 60000 is exceeded";
        assert!(model.diagnostics.iter().any(is_exhausted), "{text:.200}");
    }
}

#[test]
fn names_and_lists_that_messages_or_searches_repeat_are_bounded() {
    let listed = |item: &str| steps(300, |_, to| item.replace('#', &to.to_string()));
    let name = json!({"type_key": "runtime.String", "repr_str": "n".repeat(1_001)});
    let size = json!([{"type_key": "tir.Var", "attrs": {"name": "4"}}, name]);
    check_faults(&[
        (&module("fn (%x: T(meta[tir.Var][0])) { 1 }", "tir.Var", &[3], size, &[]), &["1: at most 1000 bytes"]),
        (&format!("type A {{ {} }}", "C".repeat(1_001)), &["1: at most 1000 bytes"]),
        (&format!("def @{}() {{ 1 }}", "f".repeat(1_000)), &["1: at most 1000 bytes"]),
        (&format!("fn (%{}) {{ 1 }}", "x".repeat(1_000)), &["1: at most 1000 bytes"]),
        (&format!("fn () {{ %{} = 1; 1 }}", "7".repeat(1_000)), &["1: at most 1000 bytes"]),
        (&format!("def @f[{}]() {{ 1 }}", listed("A#, ")), &["1: at most 256 type parameters"]),
        (&format!("fn () {{ sum(1, {}) }}", listed("a#=1, ")), &["1: at most 64 attributes"]),
    ]);
}

#[test]
fn leading_comments_cost_no_stack_and_are_not_read_again_for_each_constant() {
    let constants = steps(LONG, |index, _| format!("meta[relay.Constant][{index}] /* ty=int8 */;"));
    let text = format!("{}fn () {{ {constants} 1 }}", "// a long licence\n".repeat(100_000));
    check_types(&[(&text, "@main", "int32")]);
}
