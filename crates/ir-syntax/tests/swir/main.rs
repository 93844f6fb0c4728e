//! `.swir` reads back what it prints, and version 1 always opens.

use ir_core::{Attribute, Graph, Limits, Type};
use ir_syntax::{Source, swir};

/// Never change this file: it stands for what users have stored.
const VERSION_1: &str = include_str!("v1/everything.swir");

fn errors(text: &str) -> Vec<String> {
    let source = Source::new("test", text);
    let diagnostics = swir::read(&source, &swir::ReadOptions::default()).diagnostics;
    diagnostics
        .iter()
        .map(|said| format!("{}: {}", source.position(said.span.unwrap().start()).line, said.message))
        .collect()
}

#[test]
fn version_1_opens_whole() {
    let graph = swir::parse(VERSION_1, &[]).unwrap();
    assert_eq!(swir::print(&graph), VERSION_1);
    assert_eq!(graph.inputs().map(|(name, _)| name).collect::<Vec<_>>(), ["image", "mask", "untyped"]);
    assert_eq!(graph.dialects().next(), Some(("toy", Some(3))));
    let producer = |name| graph.find_value(name).unwrap().producer().unwrap();
    assert_eq!((producer("feature").op().dialect(), producer("7").op().name()), ("toy.extra", "extra.op"));
    assert_eq!(producer("left").attr("axis"), Some(&Attribute::Int(-1)));
    assert_eq!(graph.preconditions()[1].symbols()[0].value(), graph.inputs().nth(1).map(|(_, mask)| mask.id()));
    assert!(ir_core::verify(&graph, &Limits::default()).is_empty());
}

#[test]
fn any_way_of_saving_gives_the_same_graph() {
    let variants = [
        VERSION_1.replace('\n', "\r\n"),
        VERSION_1.replace('\n', " # größe\n"),
        VERSION_1.replace("  ", "\t"),
        format!("\u{feff}{}", VERSION_1.trim_end()),
    ];
    for text in variants {
        assert_eq!(swir::print(&swir::parse(&text, &[]).unwrap()), VERSION_1);
    }
}

#[test]
fn nodes_may_stand_in_any_order() {
    let graph = swir::parse("swir 1\ndialect t\n%b = t.g(%a)\n%a = t.f()", &[]).unwrap();
    assert!(swir::print(&graph).ends_with("%a = t.f()\n%b = t.g(%a)\n"));
}

#[test]
fn comments_stay_comments() {
    let mut graph = Graph::new();
    graph.input("x", Type::Unknown);
    let text = swir::print_with_comments(&graph, |_| Some("line\ninput %y".into()));
    assert_eq!(swir::parse(&text, &[]).unwrap().inputs().count(), 1);
}

#[test]
fn one_run_reports_each_independent_fault() {
    let text = "swir 1\ndialect t\ninput %x: f33[2]\n%a = t.f(%x, k = [1,, 2])\n%b = t.g(%a, %nowhere)\n%c = u.h() region() {\n}\n%b = t.f(%c)";
    let expected = [
        "3: expected a type, found `f`",
        "4: expected a type, found `,`",
        "6: `u.h` is in no known dialect; did you mean `t`?",
        "8: `%b` is defined twice; write `%b~1` for another value of that name",
        "5: `%nowhere` is not defined",
    ];
    assert_eq!(errors(text), expected);
}

#[test]
fn files_that_cannot_be_read_say_why() {
    let deep = format!("swir 1\ndialect t\n{}", "t.f() region() {".repeat(10_000));
    let wide = format!("swir 1\nrequire n == 0{}", " or n == 1".repeat(1000));
    let cases = [
        (&*wide, "2: the expression-size limit of 256 is exceeded"),
        ("", "1: expected the header `swir 1`, found the end of the file"),
        ("swir 2\nanything at all", "1: this is version 2 of .swir, and this release reads up to version 1"),
        ("swir 1\ndialect t\nt.f() region() {", "3: expected `}`, found the end of the file"),
        ("swir\u{a0}1", r"1: expected a number, found `\u{a0}`"),
        (&deep, "3: the nesting limit of 128 is exceeded"),
    ];
    for (text, expected) in cases {
        assert_eq!(errors(text), [expected]);
    }
}
