//! Documents that would cost unbounded time, memory or stack. Test threads have 2 MiB of stack.

use dialect_nnef::{ReadOptions, read};
use ir_core::{Limit, Limits};
use ir_syntax::Source;

use crate::{check, document, for_tract, outcome, standard};

fn nest(open: &str, middle: &str, close: &str, depth: usize) -> String {
    format!("{}{middle}{}", open.repeat(depth), close.repeat(depth))
}

/// A fragment `f` with this body, and a call of it.
fn calling(body: &str) -> String {
    format!("fragment f(x: tensor<scalar>, n: integer) -> (y: tensor<scalar>) {{ {body} }} ||| y = f(x, n = 100);")
}

/// `step` for each of 200 names, with `A` for the name before and `B` for the next.
fn chain(first: &str, step: &str) -> String {
    let steps = (0..200).map(|at| step.replace('A', &format!("a{at}")).replace('B', &format!("a{}", at + 1)));
    calling(&format!("a0 = {first}; {} y = x;", steps.collect::<String>()))
}

#[test]
fn real_depths_and_any_length_are_fine() {
    let cases = [
        format!("y = {};", nest("concat([", "x", "], axis = 0)", 100)),
        format!("y = {};", nest("(x + ", "x", ")", 100)),
        format!("y = x{};", " + x".repeat(20_000)),
        calling("y = concat([relu(f(x, n = n - 1))], axis = 0) if n > 0 else x;"),
    ];
    check(standard, &cases.each_ref().map(|case| (case.as_str(), "f32[2, 6, 12, 20]")));
}

#[test]
fn nesting_is_bounded() {
    let cases = [
        format!("y = {};", nest("(", "x", ")", 5000)),
        format!("y = {};", nest("relu(", "x", ")", 5000)),
        format!("y = {};", nest("f([for i in ", "x", " yield i])", 5000)),
        format!("y = {};", nest("x in x && x < x + x * x ^ (", "x", ")", 5000)),
        format!("y = {};", nest("x * (", "x", ") ^ x * x + x < x && x in x", 5000)),
        format!("y = {}x;", "-".repeat(5000)),
        format!("y = {}x;", "x if true else ".repeat(5000)),
        format!("y = x{};", "[0]".repeat(5000)),
        format!("{} = x;", nest("[", "y", "]", 5000)),
        format!("fragment f(k: integer{}) -> (y: tensor<scalar>); ||| y = x;", "[]".repeat(5000)),
        calling("y = f(x, n = n);"),
        calling("y = f(x, n = n) + f(x, n = n);"),
        calling(&format!("y = {};", nest("relu(", "f(x, n = n)", ")", 100))),
        calling(&format!("y = {};", nest("add_n([for i in [1] yield ", "f(x, n = n)", "])", 100))),
        calling(&format!("y = {};", nest("tile(x, repeats = shape_of(", "f(x, n = n)", "))", 50))),
        chain("1", "B = [A];"),
    ];
    let cases = cases.each_ref().map(|case| (case.as_str(), "error: the nesting limit of 128 is exceeded"));
    check(standard, &cases);
    check(for_tract, &cases);
}

#[test]
fn the_deepest_expression_that_parses_fits_the_stack() {
    let text = format!("y = {};", nest("(", "x", ") ^ x * x + x < x && x in x", 125));
    check(standard, &[(&text, "error: does not apply to")]);
    check(for_tract, &[(&text, "error: the nesting limit of 128 is exceeded")]);
}

#[test]
fn expansion_is_bounded() {
    let options = ReadOptions::default().with_limits(Limits::default().with(Limit::Expansion, 20_000));
    let cases = [
        calling("y = f(x, n = n - 1) + f(x, n = n - 1) if n > 0 else x;"),
        "y = tile(x, repeats = [1] * 9000000000000000000);".to_owned(),
        "y = variable(shape = [1], label = 'ab' * 9000000000000000000);".to_owned(),
        "y = add_n(copy_n(x, times = 9000000000000000000));".to_owned(),
        calling("a = [0] * 999; y = x if [] in [for i in a yield [for j in a yield j]] else x;"),
        chain("[1]", "B = A + A;"),
        chain("'a'", "B = A + A;"),
    ];
    for text in cases.iter().flat_map(|case| [standard(case), document("version 1.0;", "external(shape = [N])", case)])
    {
        let found = outcome(&read(&Source::new("model", &text).into(), &options));
        assert!(found.starts_with("error: the expansion limit of 20000 is exceeded"), "{text:.400}\n{found:.400}");
    }
}

#[test]
fn long_names_and_large_declarations_count_as_expansion() {
    let options = ReadOptions::default().with_limits(Limits::default().with(Limit::Expansion, 20_000));
    let (long, many) = ("k".repeat(100_000), (0..2000).map(|at| format!(", k{at}: integer = 1")).collect::<String>());
    let custom = |parameters: &str| format!("fragment c(x: tensor<scalar>{parameters}) -> (y: tensor<scalar>);");
    let calls: String = (0..50).map(|at| format!("z{at} = c(x);")).collect();
    let cases = [
        calling(&format!("{long} = x; y = f(x, n = n - 1) if n > 0 else x;")),
        calling(&format!("a = [for {long} in [{}0] yield 1]; y = x;", "0, ".repeat(99))),
        format!("{} ||| {calls} y = x;", custom(&many)),
        format!("{} ||| {calls} y = x;", custom(&format!(", {long}: integer = 1"))),
        format!("{} {}", custom(&many), calling(&format!("{calls} y = x;"))),
    ];
    for text in cases.iter().flat_map(|case| [standard(case), for_tract(case)]) {
        let found = outcome(&read(&Source::new("model", &text).into(), &options));
        assert!(found.starts_with("error: the expansion limit of 20000 is exceeded"), "{text:.400}\n{found:.400}");
    }
}

#[test]
fn a_tuple_cannot_double_without_end() {
    check(standard, &[(&chain("1", "B = (A, A);"), "error: the type-size limit")]);
}

#[test]
fn a_flat_document_costs_no_expansion() {
    let options = ReadOptions::default().with_limits(Limits::default().with(Limit::Expansion, 0));
    let text = for_tract(
        "k = [[1.0, 2.0]]; [a, b] = split(x, axis = 1, ratios = [1, 1]); y = reshape(a, shape = [3 * N, S]);",
    );
    assert_eq!(outcome(&read(&Source::new("model", text).into(), &options)), "f32[3*N, S]");
}

#[test]
fn only_the_first_faults_get_a_suggestion() {
    for call in ["relu(xx)", "reluu(x)"] {
        let body: String = (0..300).map(|at| format!("value{at} = {call};")).collect();
        let faults = crate::read_text(&standard(&format!("{body} y = x;"))).diagnostics;
        assert_eq!((faults.len(), faults.iter().filter(|fault| !fault.notes.is_empty()).count()), (300, 100));
    }
}

#[test]
fn long_tokens_and_many_comments_fit_the_stack() {
    let cases = [
        format!("{}y = x;", "# a remark\n".repeat(100_000)),
        format!("# {}\ny = x;", "é".repeat(100_000)),
        format!("w = variable(shape = [1], label = '{}'); y = x;", "é\\'".repeat(100_000)),
    ];
    check(standard, &cases.each_ref().map(|case| (case.as_str(), "f32[2, 6, 12, 20]")));
}
