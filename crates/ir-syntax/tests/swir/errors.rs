//! Each fault is reported once, and leaves a graph in which the verifier finds no other.

use ir_core::{Limit, Limits};
use ir_syntax::{Source, swir};

/// Asserts that the errors, each as `line: message`, start with the `expected` texts.
#[track_caller]
fn check(text: &str, expected: &[&str]) {
    let source = Source::new("test", text);
    let swir::Model { graph, diagnostics, .. } = swir::read(&source, &swir::ReadOptions::default());
    let line = |said: &ir_core::Diagnostic| source.position(said.span.unwrap().start()).line;
    let found: Vec<String> = diagnostics.iter().map(|said| format!("{}: {}", line(said), said.message)).collect();
    let agree = found.iter().zip(expected).all(|(found, expected)| found.starts_with(expected));
    assert!(agree && found.len() == expected.len(), "{found:#?} for\n{text:.500}");
    assert_eq!(ir_core::verify(&graph, &Limits::default()), [], "{text:.500}");
}

#[test]
fn one_run_reports_each_independent_fault() {
    let text = "swir 1\ndialect t\ninput %x: f33[2]\n%a = t.f(%x, k = [1,, 2])\n%b = t.g(%a, %nowhere)\n\
                %c = u.h() region() {\n}\n%b = t.f(%c)";
    let expected = [
        "3: expected a type",
        "4: expected a",
        "6: `u.h` is in no known dialect; did you mean `t`?",
        "8: `%b` is defined twice",
        "5: `%nowhere` is not defined",
    ];
    check(text, &expected);
}

#[test]
fn an_error_causes_no_others() {
    let cases = [
        ("%a = t.f(%u)\n%b = t.f(%u)", "4: `%u` is not defined"),
        ("output %a\n%a = t.f()", "4: `%a` is not defined above"),
        ("%a: f33[2], %b = t.f()\nt.f(%a, %b)\noutput %b", "4: expected a type"),
        ("%a = t.f(%x\n%b = t.f(%a)\noutput %b", "5: expected `,` or `)`, found `%b`"),
        ("input %i as 3\noutput %i", "4: expected a name, found `3`"),
        ("t.f() region() { t.g(,) }\nt.f(%x)", "4: expected an operand or an attribute"),
        ("t.f() region() {\nt.g(k = i64[1] {=})\nyield(%x)\n}", "5: expected a"),
        ("t.f(%later) region() {\nt.g(%x)", "5: expected `}`, found the end of the file"),
        ("t.f() region() {\nt.g(%x)\n} region(3) {\n}", "6: expected a value, found `3`"),
        ("function @f(%p) {\nyield(%p\n}\nt.call(callee = @\"f\")", "6: expected `,` or `)`"),
        ("function @f() {\nyield(%u)\n}", "5: `%u` is not defined above"),
        ("}}}\nt.f(%x)", "4: expected a statement, found `}`"),
    ];
    for (statements, expected) in cases {
        check(&format!("swir 1\ndialect t\ninput %x\n{statements}"), &[expected]);
    }
}

#[test]
fn files_that_cannot_be_read_say_why() {
    let deep = format!("swir 1\ndialect t\n{}", "t.f() region() {".repeat(10_000));
    let wide = format!("swir 1\nrequire n == 0{}", " or n == 1".repeat(1000));
    let cases = [
        ("", "1: expected the header `swir 2`, found the end of the file"),
        ("swir 0", "1: there is no version 0 of .swir"),
        ("swir 3\nanything at all", "1: this is version 3 of .swir, and this release reads up to version 2"),
        ("swir 1 {\ndialect t\nt.f(%later)", "3: the file is cut short"),
        ("swir 1 {\n}\ninput %x\n}", "2: expected a statement, found `}`"),
        ("swir 1.5", "1: expected the end of the line, found `.`"),
        ("swir\u{a0}1", r"1: expected a number, found `\u{a0}`"),
        ("swir 1\ndialect t 1\ndialect t 2", "3: dialect `t` is listed twice"),
        ("swir 1\ndialect swir", "2: `swir` is reserved"),
        ("swir 1\n\"odd name\".f()", "2: `\"odd name\".f` is in no known dialect; list it in a `dialect` line"),
        ("swir 1\nimput %x", "2: `imput` starts no statement; did you mean `input`?"),
        ("swir 1\nrequire n >= 1 and n <= 4", "2: expected the end of the line, found `and`"),
        (&wide, "2: the expression-size limit of 256 is exceeded"),
        (&deep, "3: the nesting limit of 128 is exceeded"),
    ];
    for (text, expected) in cases {
        check(text, &[expected]);
    }
}

#[test]
fn the_sizes_of_a_file_share_one_limit() {
    let sum: Vec<String> = (0..20).map(|at| format!("n{at}")).collect();
    let errors = |lines: usize| {
        let source =
            Source::new("test", format!("swir 1\n{}", format!("require {} > 0\n", sum.join("+")).repeat(lines)));
        let limits = Limits::default().with(Limit::Expansion, 500);
        let diagnostics = swir::read(&source, &swir::ReadOptions::default().with_limits(limits)).diagnostics;
        diagnostics.into_iter().map(|said| said.message).collect::<Vec<_>>()
    };
    assert!(errors(1).is_empty());
    assert_eq!(errors(100), ["the expansion limit of 500 is exceeded"]);
}

#[test]
fn a_flood_of_errors_ends() {
    let source = Source::new("test", format!("swir 1\n{}", "=\n".repeat(20_000)));
    let diagnostics = swir::read(&source, &swir::ReadOptions::default()).diagnostics;
    assert_eq!((diagnostics.len(), &*diagnostics[10_000].message), (10_001, "further errors are not listed"));
}
