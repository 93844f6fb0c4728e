//! Where faults are reported, and that one run finds each of them once.

use dialect_nnef::{print, rules};
use ir_core::Span;
use ir_syntax::Source;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use shape_infer::infer;

use crate::tract::RUNNING_SUM;
use crate::{STANDARD, diagnostics, for_tract, outcome, read_text};

fn line(text: &str, span: Option<Span>) -> usize {
    Source::new("model", text).position(span.expect("the fault has a place").start()).line
}

/// Expects one error on each line that has `# fault`, and no other.
#[track_caller]
fn check_lines(text: &str) {
    let said = diagnostics(&read_text(text));
    let mut found: Vec<_> = said.iter().map(|error| line(text, error.span)).collect();
    found.sort_unstable();
    let marked: Vec<_> =
        (1..).zip(text.lines()).filter(|(_, line)| line.contains("# fault")).map(|(at, _)| at).collect();
    assert_eq!(found, marked, "{text}\n{said:#?}");
}

#[test]
fn a_faulty_statement_hides_no_other_and_has_no_echo() {
    let statements = [
        "a = add(x x); # fault",
        "a = relu(x; # fault",
        "a = relu(x) # fault",
        "a = exp(x)); # fault",
        "a relu(x); # fault",
        "a, 1.0 = moments(x, axes = [1]); # fault",
        "a = variable(shape = [1], label = 'w); # fault",
        "a = add(x, $); # fault",
        "a = relu(x); // remark # fault",
        "a = box(x,\n    size = [1; 1], # fault\n    border = 'ignore');",
        "a = nothing(x); # fault",
        "a = relu(nothing); # fault",
        "a = tile(x, repeats = [1 / 0]); # fault",
        "a = reshape(x, shape = [7]); # fault",
    ];
    for statement in statements {
        check_lines(&format!(
            "{STANDARD}\ngraph g(x) -> (y) {{\nx = external(shape = [2, 3]);\n{statement}
b = transpose(x, axes = [5]); # fault\nc = copy(a);\nd = relu(; # fault\ny = add(c, copy(d));\n}}"
        ));
    }
}

#[test]
fn faults_before_the_body_leave_the_body_checked() {
    let heads = [
        "version one; # fault\nextension KHR_enable_fragment_definitions;\nfragment f(x: tensor<scalar>) -> (y: tensor<scalar>) { y = x; }\ngraph g(x) -> (y)",
        "version 2.0; # fault\nfragment f(x: tensor<scalar>) -> (y: tensor<scalar>) { y = x; }\ngraph g(x) -> (y)",
        "version 1.0;\nfragment f(x) -> (y: tensor<scalar>) # fault\n{ y = x; }\ngraph g(x) -> (y)",
        "version 1.0;\nfragment f(x: tensor<scalar>) -> (y: tensor<scalar>) { y = x;\ngraph g(x) -> (y) # fault",
        "version 1.0;\nfragment f(x: tensor<scalar>) -> (y: tensor<scalar>) { y = x; }\ngraph g(x) (y) # fault",
    ];
    for head in heads {
        check_lines(&format!(
            "{head}\n{{\nx = external(shape = [2]);\ny = f(x);\nz = squeeze(x, axes = [0]); # fault\n}}"
        ));
    }
}

#[test]
fn a_fault_in_a_fragment_shows_the_chain_of_calls() {
    for inner in ["reshape(x, shape = [n])", "tile(x, repeats = [[1][n]])"] {
        let text = format!(
            "{STANDARD}
            fragment inner(x: tensor<scalar>, n: integer) -> (y: tensor<scalar>) {{ y = {inner}; }}
            fragment outer(x: tensor<scalar>) -> (y: tensor<scalar>) {{ y = inner(x, n = 7); }}
            graph g(x) -> (y) {{ x = external(shape = [2]);
                y = outer(x); }}"
        );
        let [error] = &diagnostics(&read_text(&text))[..] else { panic!("{inner} must give one error") };
        let mut chain: Vec<_> = error
            .notes
            .iter()
            .filter(|note| note.message.contains("`inner`") || note.message.contains("`outer`"))
            .map(|note| line(&text, note.span))
            .collect();
        chain.sort_unstable();
        assert_eq!((line(&text, error.span), chain), (5, vec![2, 3]), "{error}");
    }
}

#[test]
fn a_missing_brace_is_due_after_the_last_statement() {
    for last in ["y = relu(x);", "y = x + x;"] {
        let text = format!("{STANDARD} graph g(x) -> (y) {{ x = external(shape = [2]); {last}");
        let places: Vec<_> = read_text(&format!("{text}\n")).diagnostics.iter().map(|error| error.span).collect();
        assert_eq!(places, [Some(Span::new(text.len(), text.len()))], "{last}");
    }
}

#[test]
fn every_truncation_of_a_document_is_invalid() {
    let text = include_str!("../fixtures/block.nnef").trim_end();
    for (end, _) in text.char_indices() {
        assert!(outcome(&read_text(&text[..end])).starts_with("error"), "{}", &text[..end]);
    }
}

/// Words that are apt to break an index, a division or an assumption about a value's kind.
const AWKWARD: &[&str] =
    &["0", "-1", "9223372036854775807", "-9223372036854775808", "[]", "[[]]", "x", "S", "1.5", "''", "(0, 0)", "true"];

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_mutated_document_is_refused_or_writes_a_valid_one(
        text in select(vec![include_str!("../fixtures/block.nnef").to_owned(), for_tract(RUNNING_SUM)]),
        place: Index,
        word in select(AWKWARD),
    ) {
        let digits: Vec<_> = text.match_indices(|c: char| c.is_ascii_digit()).map(|(at, _)| at).collect();
        let at = *place.get(&digits);
        let model = read_text(&format!("{}{word}{}", &text[..at], &text[at + 1..]));
        if !outcome(&model).starts_with("error") && let Ok(written) = print(&infer(&model.graph, &rules())) {
            prop_assert_eq!(outcome(&read_text(&written)), outcome(&model), "{}", written);
        }
    }
}
